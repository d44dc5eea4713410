//! Tells a move from a copy. A move is a lost path and a new one with the same content; two paths that were
//! ever there together are two copies.

use std::{
    collections::{BTreeMap, hash_map::Entry},
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::Knowledge;
use crate::{
    collection::Form,
    judge::{Memory, Origin, Purpose, Reading, Whereabouts},
    ledger::{Fate, LedgerFault, PackageState, Transaction},
    model::{Fingerprint, Map, Verdict},
    store::Location,
};

/// Moves in a row, beyond which a chain is taken for a loop.
const LONGEST_CHAIN: usize = 1000;

/// Of several lost packages with one content, a new one continues the first in this order that it can.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    UnderOurRoots,
    /// The same, but it has turned up somewhere already.
    FoundBefore,
    Elsewhere,
    ElsewhereAndFoundBefore,
}

/// Among those of one rank, the most alike in size and name is the one that moved.
type Looks = (Rank, u64, OsString, PathBuf);

/// The lost packages of each content that has turned up at a new path.
#[derive(Default)]
pub struct Twins(Map<Fingerprint, BTreeMap<Looks, PackageState>>);

/// The same for the packages that are there, for a job that misses many of one content.
#[derive(Default)]
pub struct Survivors(Map<Fingerprint, Vec<PackageState>>);

fn name_of(path: &Path) -> OsString {
    path.file_name().unwrap_or_default().into()
}

fn shared_folders(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(one, other)| one == other).count()
}

impl Twins {
    /// The lost package that a reading continues, if its content is new at its path.
    pub fn lost_twin(
        &mut self,
        ledger: &Transaction,
        knowledge: &Knowledge,
        reading: &Reading,
        memory: &Memory,
        purpose: Purpose,
    ) -> Result<Option<PackageState>, LedgerFault> {
        let Some(content) = reading.fingerprint().filter(|_| reading.form != Form::Incidental) else {
            return Ok(None);
        };
        let own = memory.state.as_ref().filter(|state| state.is_expected());
        let held_to = memory.origin.as_ref().map(Origin::state).or(own).and_then(|state| state.baseline);
        if held_to.is_some_and(|baseline| baseline != content) {
            // Accepted, this content is a copy of whatever has it now.
            if purpose != Purpose::Audit {
                self.meet(ledger, knowledge, &content, reading)?;
            }
            return Ok(None);
        }
        if let Some(own) =
            own.filter(|own| own.is_known() && own.baseline.is_some() && memory.origin.is_none())
        {
            return returned_from(ledger, own);
        }
        // A shard that missed a package has found it here, before this path had its own audit.
        if let Some(origin) = own.and_then(|own| own.predecessor.as_deref())
            && ledger.state(origin)?.is_some_and(|origin| origin.found_at.as_ref() == Some(&reading.key))
        {
            return Ok(None);
        }
        self.meet(ledger, knowledge, &content, reading)?;
        let Some(lost) = self.0.get_mut(&content) else { return Ok(None) };
        let mut chosen = None;
        for looks in candidates(lost, reading, memory.origin.as_ref().map(Origin::state)) {
            if may_continue(ledger, &lost[looks], memory.state.as_ref(), reading)? {
                chosen = Some(looks.clone());
                break;
            }
        }
        let chosen = chosen.and_then(|looks| lost.remove(&looks));
        // After a remount there is one of these for each file.
        if chosen.is_some() && lost.is_empty() {
            self.0.remove(&content);
        }
        Ok(chosen)
    }

    /// Notes that the twins which are there were there with this one, and keeps those that are gone.
    fn meet(
        &mut self,
        ledger: &Transaction,
        knowledge: &Knowledge,
        content: &Fingerprint,
        reading: &Reading,
    ) -> Result<(), LedgerFault> {
        if self.0.contains_key(content) {
            return Ok(());
        }
        let mut twins = ledger.twins(content)?;
        twins.retain(|twin| twin.path != reading.key && twin.is_loose == (reading.form != Form::Package));
        // A twin in a replica does not keep a package from being found nearer home.
        let is_nearer = |lost: &PackageState, found_at: &Path| {
            shared_folders(&lost.path, &reading.key) > shared_folders(&lost.path, found_at)
        };
        let (is_common, mut lost) = (twins.len() > 1, BTreeMap::new());
        for twin in twins
            .into_iter()
            .filter(|twin| twin.last_seen < knowledge.run.started || Location::of(&twin.path).is_gone())
        {
            if !Location::of(&twin.path).is_gone() {
                ledger.note_sighting(&twin.path, knowledge.run.started)?;
                continue;
            }
            // A package that was last found at another path here is sought from there.
            if returned_from(ledger, &twin)?
                .is_some_and(|later| knowledge.share_a_root(&twin.path, &later.path))
            {
                continue;
            }
            let rank = match (knowledge.share_a_root(&twin.path, &twin.path), &twin.found_at) {
                (true, None) => Rank::UnderOurRoots,
                (true, Some(_)) => Rank::FoundBefore,
                (false, None)
                    if !knowledge.relocations.lock().has_moved_on(ledger, &twin, &reading.key)? =>
                {
                    Rank::Elsewhere
                }
                (false, Some(path)) if Location::of(path).is_taken() && is_nearer(&twin, path) => {
                    Rank::ElsewhereAndFoundBefore
                }
                (false, _) => continue,
            };
            lost.insert((rank, twin.size, name_of(&twin.path), twin.path.clone()), twin);
        }
        // Content that is rare costs nothing to look up again, and there can be millions of such files.
        if is_common || !lost.is_empty() {
            self.0.insert(*content, lost);
        }
        Ok(())
    }
}

/// The lost twins, the likeliest first. `in_its_place` lay at the same place in a relocated folder.
fn candidates<'a>(
    lost: &'a BTreeMap<Looks, PackageState>,
    reading: &Reading,
    in_its_place: Option<&PackageState>,
) -> impl Iterator<Item = &'a Looks> {
    let (size, name) = (reading.size, name_of(&reading.key));
    let ranks = [Rank::UnderOurRoots, Rank::FoundBefore, Rank::Elsewhere, Rank::ElsewhereAndFoundBefore];
    let exact = in_its_place
        .into_iter()
        .flat_map(|old| ranks.map(|rank| (rank, old.size, name_of(&old.path), old.path.clone())));
    let exact: Vec<&Looks> = exact.filter_map(|looks| Some(lost.get_key_value(&looks)?.0)).collect();
    let by_rank = ranks.into_iter().flat_map(move |rank| {
        let from = |size, name| lost.range((rank, size, name, PathBuf::new())..).map(|(looks, _)| looks);
        let wanted = name.clone();
        let same_name = from(size, name.clone())
            .take_while(move |looks| (looks.0, looks.1, &looks.2) == (rank, size, &wanted));
        let same_size =
            from(size, OsString::new()).take_while(move |looks| (looks.0, looks.1) == (rank, size));
        same_name.chain(same_size).chain(from(0, OsString::new()).take_while(move |looks| looks.0 == rank))
    });
    // What has come along with its folder has a duty of its own, and stands for no other.
    let has_duty = in_its_place.is_some_and(|old| old.baseline.is_some() && old.found_at.is_none());
    exact.into_iter().chain(by_rank.take(if has_duty { 0 } else { usize::MAX }))
}

fn may_continue(
    ledger: &Transaction,
    lost: &PackageState,
    own: Option<&PackageState>,
    reading: &Reading,
) -> Result<bool, LedgerFault> {
    // A migrated tar that is gone did not become some copy of its zip.
    if lost.successor.is_some() && lost.size != reading.size {
        return Ok(false);
    }
    match own {
        Some(own) if own.is_known() => Ok(!own.is_heir() && own.first_seen > ledger.last_seen(lost)?),
        _ => came_after(ledger, &reading.key, lost),
    }
}

/// False for a path that was sighted while `lost` was still there.
fn came_after(ledger: &Transaction, path: &Path, lost: &PackageState) -> Result<bool, LedgerFault> {
    let Some((earliest, latest)) = ledger.sightings(path)? else { return Ok(true) };
    if earliest > ledger.last_seen(lost)? || latest < lost.first_seen {
        return Ok(true);
    }
    // The sightings of a vacated path are those of its earlier package.
    ledger.was_vacated_after(path, earliest)
}

/// The path at which a package had turned up, if it has now come back from there.
fn returned_from(ledger: &Transaction, own: &PackageState) -> Result<Option<PackageState>, LedgerFault> {
    Ok(follow(ledger, own)?
        .into_iter()
        .rfind(|state| state.is_expected() && Location::of(&state.path).is_gone()))
}

/// The path that a lost package had come from, if that has been gone ever since and is now back.
fn returned_to(ledger: &Transaction, lost: &PackageState) -> Result<Option<PathBuf>, LedgerFault> {
    let mut state = lost.clone();
    for _ in 0..LONGEST_CHAIN {
        let Some(before) = state.predecessor.as_deref().map(|path| ledger.state(path)).transpose()?.flatten()
        else {
            break;
        };
        if next_path(&before) != Some(&state.path) || before.baseline != lost.baseline {
            break;
        }
        if before.is_expected() && Location::of(&before.path).is_taken() {
            return Ok(Some(before.path));
        }
        state = before;
    }
    Ok(None)
}

fn next_path(state: &PackageState) -> Option<&PathBuf> {
    if state.fate == Fate::Moved { state.successor.as_ref() } else { state.found_at.as_ref() }
}

/// The paths at which a lost package has turned up and to which it has moved on, in that order.
fn follow(ledger: &Transaction, lost: &PackageState) -> Result<Vec<PackageState>, LedgerFault> {
    let mut chain: Vec<PackageState> = Vec::new();
    while chain.len() < LONGEST_CHAIN {
        let from = chain.last().unwrap_or(lost);
        let Some(next) = next_path(from).map(|path| ledger.state(path)).transpose()?.flatten() else { break };
        let is_its_own = from.fate == Fate::Moved || next.predecessor.as_ref() == Some(&from.path);
        let is_loop = next.path == lost.path || chain.iter().any(|earlier| earlier.path == next.path);
        if !is_its_own || is_loop {
            break;
        }
        chain.push(next);
    }
    Ok(chain)
}

/// The packages of this content that are there and have not failed, the newest first.
fn sound_twins(
    ledger: &Transaction,
    content: &Fingerprint,
    lost: &PackageState,
) -> Result<Vec<PackageState>, LedgerFault> {
    let mut twins = ledger.twins(content)?;
    twins.retain(|twin| twin.verdict.is_none_or(|verdict| verdict > Verdict::Changed));
    twins.retain(|twin| twin.is_loose == lost.is_loose && Location::of(&twin.path).is_taken());
    twins.sort_by(|a, b| (b.first_seen, &a.path).cmp(&(a.first_seen, &b.path)));
    Ok(twins)
}

impl Knowledge {
    /// Where a package that is gone was last found, however far it has moved.
    pub fn last_found(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
    ) -> Result<Option<PackageState>, LedgerFault> {
        Ok(follow(ledger, lost)?.pop())
    }

    /// What the ledger can tell of a known package that is gone.
    pub fn whereabouts(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        survivors: &mut Survivors,
    ) -> Result<Whereabouts, LedgerFault> {
        let chain = follow(ledger, lost)?;
        if let Some((first, last)) = chain.first().zip(chain.last())
            && self.share_a_root(&lost.path, &last.path)
            && (!last.is_expected() || Location::of(&last.path).is_taken())
        {
            let is_direct = chain.len() == 1 && last.is_expected();
            return Ok(if is_direct {
                Whereabouts::Heir(last.path.clone())
            } else {
                Whereabouts::PassedOn(first.path.clone())
            });
        }
        if let Some(path) = returned_to(ledger, lost)?.filter(|path| self.share_a_root(&lost.path, path)) {
            return Ok(Whereabouts::Heir(path));
        }
        let Some(content) = lost.baseline else { return Ok(Whereabouts::Unknown) };
        let twins = match survivors.0.entry(content) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(sound_twins(ledger, &content, lost)?),
        };
        let last_seen = ledger.last_seen(lost)?;
        for (index, twin) in twins.iter().enumerate().take_while(|(_, twin)| twin.first_seen > last_seen) {
            let is_free =
                || Ok::<_, LedgerFault>(ledger.state(&twin.path)?.is_some_and(|now| !now.is_heir()));
            if !twin.is_heir()
                && self.share_a_root(&lost.path, &twin.path)
                && is_free()?
                && came_after(ledger, &twin.path, lost)?
            {
                return Ok(Whereabouts::Heir(twins.remove(index).path));
            }
        }
        Ok(twins.first().map_or(Whereabouts::Unknown, |twin| Whereabouts::Twin(twin.path.clone())))
    }
}
