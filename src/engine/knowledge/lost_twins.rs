//! When known content turns up at a new path, it has either been moved or copied. A move is a lost path and a
//! new path with the same content. Two paths that were ever there together are two copies.
//!
//! The search here starts from the new path, and picks the lost package that it continues.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    job_roots::JobRoots,
    moves::{last_lost_at, was_there_with},
    relocations::Relocations,
};
use crate::{
    collection::AuditedAs,
    judge::{LedgerKnowledge, Origin, Purpose, Reading},
    ledger::{LedgerFault, PackageState, Transaction},
    model::{Fingerprint, Map},
    store::Location,
};

/// Of several lost packages with one content, a new path continues the first in this order that it can.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TwinRank {
    /// The package was lost under one of the job's PATHs.
    Here,
    /// The package was lost under one of the job's PATHs, and has turned up somewhere already.
    HereAndFoundBefore,
    Elsewhere,
    ElsewhereAndFoundBefore,
}

impl TwinRank {
    const ALL: [Self; 4] =
        [Self::Here, Self::HereAndFoundBefore, Self::Elsewhere, Self::ElsewhereAndFoundBefore];
}

/// The fields are in the order of sorting, so the twins of one rank, one size and one name lie together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct TwinKey {
    rank: TwinRank,
    size: u64,
    name: OsString,
    path: PathBuf,
}

impl TwinKey {
    fn of(twin: &PackageState, rank: TwinRank) -> Self {
        Self { rank, size: twin.size, name: name_of(&twin.path), path: twin.path.clone() }
    }

    /// Returns the lowest key with this rank, size and name.
    fn lowest(rank: TwinRank, size: u64, name: OsString) -> Self {
        Self { rank, size, name, path: PathBuf::new() }
    }
}

/// The lost packages of one content.
type RankedTwins = BTreeMap<TwinKey, PackageState>;

/// The lost packages of each content that has turned up at a new path during this job.
#[derive(Default)]
pub struct LostTwins(Map<Fingerprint, RankedTwins>);

/// The search for the lost twin of one reading.
pub struct TwinSearch<'a> {
    pub ledger: &'a Transaction<'a>,
    pub roots: &'a JobRoots,
    pub relocations: &'a Mutex<Relocations>,
    pub job_started: Timestamp,
    pub reading: &'a Reading,
}

impl LostTwins {
    /// Finds the lost package that a reading continues, if the reading's content is new at its path.
    pub fn take_origin(
        &mut self,
        search: &TwinSearch,
        known: &LedgerKnowledge,
        purpose: Purpose,
    ) -> Result<Option<PackageState>, LedgerFault> {
        let Some(content) = search.reading.fingerprint() else { return Ok(None) };
        if search.reading.form == AuditedAs::Incidental {
            return Ok(None);
        }
        let own = known.state.as_ref().filter(|state| state.is_expected());
        let inherited = known.origin.as_ref().map(Origin::state);
        let baseline = inherited.or(own).and_then(|state| state.baseline);
        if baseline.is_some_and(|baseline| baseline != content) {
            // The package has changed. If that is accepted, it becomes a copy of whatever has this content.
            if purpose != Purpose::Audit {
                self.look_up(search, &content)?;
            }
            return Ok(None);
        }
        if let Some(own) = own {
            if own.is_known() && own.baseline.is_some() && inherited.is_none() {
                // The content is not new here, but the package may have come back from another path.
                return last_lost_at(search.ledger, own);
            }
            if search.has_been_traced_here(own)? {
                return Ok(None);
            }
        }
        self.look_up(search, &content)?;
        self.take_likeliest(search, &content, known)
    }

    fn take_likeliest(
        &mut self,
        search: &TwinSearch,
        content: &Fingerprint,
        known: &LedgerKnowledge,
    ) -> Result<Option<PackageState>, LedgerFault> {
        let Some(twins) = self.0.get_mut(content) else { return Ok(None) };
        let inherited = known.origin.as_ref().map(Origin::state);
        let may_continue = |lost: &PackageState| search.may_continue(lost, known.state.as_ref());
        let Some(key) = likeliest(twins, search.reading, inherited, may_continue)? else { return Ok(None) };
        let chosen = twins.remove(&key);
        // After a remount every file has a lost twin, so the empty maps would add up.
        if twins.is_empty() {
            self.0.remove(content);
        }
        Ok(chosen)
    }

    /// Looks up the known packages of this content. The lost ones are kept here. The others get a sighting in
    /// the ledger, which shows later that they were there together with this reading.
    fn look_up(&mut self, search: &TwinSearch, content: &Fingerprint) -> Result<(), LedgerFault> {
        if self.0.contains_key(content) {
            return Ok(());
        }
        let is_loose = search.reading.form != AuditedAs::Package;
        let mut twins = search.ledger.twins(content)?;
        twins.retain(|twin| twin.path != search.reading.key && twin.is_loose == is_loose);
        let is_common = twins.len() > 1;
        let mut lost = RankedTwins::new();
        for twin in twins {
            if Location::of(&twin.path).is_gone() {
                if let Some(rank) = search.rank_of(&twin)? {
                    lost.insert(TwinKey::of(&twin, rank), twin);
                }
            } else if twin.last_seen < search.job_started {
                search.ledger.note_sighting(&twin.path, search.job_started)?;
            }
        }
        // Rare content costs nothing to look up again, and there can be millions of such files.
        if is_common || !lost.is_empty() {
            self.0.insert(*content, lost);
        }
        Ok(())
    }
}

impl TwinSearch<'_> {
    /// Whether a shard that missed a package has found it at this path, before the path had its own audit.
    fn has_been_traced_here(&self, own: &PackageState) -> Result<bool, LedgerFault> {
        let Some(path) = &own.predecessor else { return Ok(false) };
        let Some(predecessor) = self.ledger.state(path)? else { return Ok(false) };
        Ok(predecessor.found_at.as_ref() == Some(&self.reading.key))
    }

    /// Ranks a lost twin. Returns `None` if the reading cannot continue that twin.
    fn rank_of(&self, lost: &PackageState) -> Result<Option<TwinRank>, LedgerFault> {
        // A package that was last found at another path under the same PATH is sought from that path.
        if let Some(later) = last_lost_at(self.ledger, lost)?
            && self.roots.one_covers_both(&lost.path, &later.path)
        {
            return Ok(None);
        }
        if self.roots.cover(&lost.path) {
            let rank = if lost.found_at.is_some() { TwinRank::HereAndFoundBefore } else { TwinRank::Here };
            return Ok(Some(rank));
        }
        let key = &self.reading.key;
        let Some(found_at) = &lost.found_at else {
            let has_moved_on = self.relocations.lock().has_moved_on(self.ledger, lost, key)?;
            return Ok(if has_moved_on { None } else { Some(TwinRank::Elsewhere) });
        };
        // A twin in a replica does not keep a package from being found nearer to its old path.
        let is_nearer = shared_folders(&lost.path, key) > shared_folders(&lost.path, found_at);
        if Location::of(found_at).is_taken() && is_nearer {
            return Ok(Some(TwinRank::ElsewhereAndFoundBefore));
        }
        Ok(None)
    }

    /// Whether the reading can be `lost`, and is not a copy of it. `own` is the state of the reading's path.
    fn may_continue(&self, lost: &PackageState, own: Option<&PackageState>) -> Result<bool, LedgerFault> {
        // A migrated tar that is gone did not become some copy of its zip.
        if lost.successor.is_some() && lost.size != self.reading.size {
            return Ok(false);
        }
        if let Some(own) = own
            && own.is_known()
        {
            return Ok(!own.is_heir() && own.first_seen > self.ledger.last_seen(lost)?);
        }
        Ok(!was_there_with(self.ledger, &self.reading.key, lost)?)
    }
}

/// Picks the likeliest of the lost twins that the reading may continue.
///
/// The package that the reading's path inherits from, as in a relocated folder, comes first. The others go by
/// rank, and within a rank the twin that is most alike in size and name is the one that moved.
fn likeliest(
    twins: &RankedTwins,
    reading: &Reading,
    inherited: Option<&PackageState>,
    may_continue: impl Fn(&PackageState) -> Result<bool, LedgerFault>,
) -> Result<Option<TwinKey>, LedgerFault> {
    if let Some(old) = inherited {
        for rank in TwinRank::ALL {
            let key = TwinKey::of(old, rank);
            if let Some(twin) = twins.get(&key)
                && may_continue(twin)?
            {
                return Ok(Some(key));
            }
        }
        // A file that has come along with its folder answers for its own old path, and for no other.
        if old.baseline.is_some() && old.found_at.is_none() {
            return Ok(None);
        }
    }
    let size = reading.size;
    let name = name_of(&reading.key);
    for rank in TwinRank::ALL {
        let same_size_and_name = twins
            .range(TwinKey::lowest(rank, size, name.clone())..)
            .take_while(|(key, _)| key.rank == rank && key.size == size && key.name == name);
        let same_size = twins
            .range(TwinKey::lowest(rank, size, OsString::new())..)
            .take_while(|(key, _)| key.rank == rank && key.size == size);
        let same_rank =
            twins.range(TwinKey::lowest(rank, 0, OsString::new())..).take_while(|(key, _)| key.rank == rank);
        for (key, twin) in same_size_and_name.chain(same_size).chain(same_rank) {
            if may_continue(twin)? {
                return Ok(Some(key.clone()));
            }
        }
    }
    Ok(None)
}

fn name_of(path: &Path) -> OsString {
    path.file_name().unwrap_or_default().into()
}

/// Counts the leading components that two paths have in common.
fn shared_folders(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(one, other)| one == other).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn twin(path: &str, size: u64) -> PackageState {
        PackageState { path: path.into(), size, baseline: Some([1; 32]), ..PackageState::default() }
    }

    /// Returns the paths that a file `b.zip` of 10 bytes would continue, the likeliest first.
    fn order_of_choice(inherited: Option<&PackageState>) -> Vec<PathBuf> {
        let lost = [
            (twin("/here/a.tar", 5), TwinRank::Here),
            (twin("/here/a.zip", 10), TwinRank::Here),
            (twin("/here/b.zip", 10), TwinRank::Here),
            (twin("/there/b.zip", 10), TwinRank::Elsewhere),
        ];
        let mut twins: RankedTwins =
            lost.into_iter().map(|(twin, rank)| (TwinKey::of(&twin, rank), twin)).collect();
        let reading = Reading { key: "/here/new/b.zip".into(), size: 10, ..Reading::default() };
        let mut order = Vec::new();
        while let Some(key) = likeliest(&twins, &reading, inherited, |_| Ok(true)).unwrap() {
            twins.remove(&key);
            order.push(key.path);
        }
        order
    }

    #[test]
    fn twins_are_chosen_by_rank_and_then_by_likeness() {
        let expected = ["/here/b.zip", "/here/a.zip", "/here/a.tar", "/there/b.zip"];
        assert_eq!(order_of_choice(None), expected.map(PathBuf::from));
    }

    #[test]
    fn a_file_in_a_relocated_folder_continues_only_its_own_old_path() {
        assert_eq!(order_of_choice(Some(&twin("/there/b.zip", 10))), [PathBuf::from("/there/b.zip")]);
    }
}
