//! After everything that is there has been read, a job asks where each lost package has gone. The search here
//! starts from the lost path. Only a path under the same PATH settles the loss, and one file is the heir of
//! at most one package.

use std::collections::hash_map;

use super::{
    job_roots::JobRoots,
    moves::{later_states, returned_to, was_there_with},
};
use crate::{
    judge::Whereabouts,
    ledger::{LedgerFault, PackageState, Transaction},
    model::{Fingerprint, Map, Verdict},
    store::Location,
};

/// The sound packages of each content that are there, and that this search has not yet made heirs. They are
/// kept because a job may miss many packages of one content.
#[derive(Default)]
pub struct Survivors(Map<Fingerprint, Vec<PackageState>>);

impl Survivors {
    /// Says what the ledger can tell of a known package that is gone.
    pub fn whereabouts_of(
        &mut self,
        ledger: &Transaction,
        roots: &JobRoots,
        lost: &PackageState,
    ) -> Result<Whereabouts, LedgerFault> {
        if let Some(whereabouts) = by_recorded_moves(ledger, roots, lost)? {
            return Ok(whereabouts);
        }
        if let Some(path) = returned_to(ledger, lost)?
            && roots.one_covers_both(&lost.path, &path)
        {
            return Ok(Whereabouts::Heir(path));
        }
        let Some(content) = lost.baseline else { return Ok(Whereabouts::Unknown) };
        let twins = match self.0.entry(content) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(place) => place.insert(sound_twins(ledger, &content, lost)?),
        };
        if let Some(index) = position_of_heir(ledger, roots, lost, twins)? {
            return Ok(Whereabouts::Heir(twins.remove(index).path));
        }
        match twins.first() {
            Some(twin) if twin.first_seen <= ledger.last_seen(lost)? => {
                Ok(Whereabouts::Replica(twin.path.clone()))
            }
            Some(twin) => Ok(Whereabouts::Twin(twin.path.clone())),
            None => Ok(Whereabouts::Unknown),
        }
    }
}

/// Follows the moves that are on record. They count if they end under the same PATH, at a path that is there
/// or has been accounted for.
fn by_recorded_moves(
    ledger: &Transaction,
    roots: &JobRoots,
    lost: &PackageState,
) -> Result<Option<Whereabouts>, LedgerFault> {
    let chain = later_states(ledger, lost)?;
    let (Some(first), Some(last)) = (chain.first(), chain.last()) else { return Ok(None) };
    if !roots.one_covers_both(&lost.path, &last.path) {
        return Ok(None);
    }
    if last.is_expected() && !Location::of(&last.path).is_taken() {
        return Ok(None);
    }
    if chain.len() == 1 && last.is_expected() {
        Ok(Some(Whereabouts::Heir(last.path.clone())))
    } else {
        Ok(Some(Whereabouts::PassedOn(first.path.clone())))
    }
}

/// Returns the packages of this content that are there and have not failed, the newest first.
fn sound_twins(
    ledger: &Transaction,
    content: &Fingerprint,
    lost: &PackageState,
) -> Result<Vec<PackageState>, LedgerFault> {
    let mut twins = ledger.twins(content)?;
    twins.retain(|twin| twin.verdict.is_none_or(|verdict| verdict > Verdict::Changed));
    twins.retain(|twin| twin.is_loose == lost.is_loose && Location::of(&twin.path).is_taken());
    twins.sort_by(|a, b| b.first_seen.cmp(&a.first_seen).then_with(|| a.path.cmp(&b.path)));
    Ok(twins)
}

/// Finds a twin under the same PATH that appeared after `lost` was last seen, and that is nobody's heir yet.
fn position_of_heir(
    ledger: &Transaction,
    roots: &JobRoots,
    lost: &PackageState,
    newest_first: &[PackageState],
) -> Result<Option<usize>, LedgerFault> {
    let last_seen = ledger.last_seen(lost)?;
    for (index, twin) in newest_first.iter().enumerate() {
        if twin.first_seen <= last_seen {
            break;
        }
        if twin.is_heir() || !roots.one_covers_both(&lost.path, &twin.path) {
            continue;
        }
        // The twin may have become an heir since it was looked up.
        let is_still_free = ledger.state(&twin.path)?.is_some_and(|current| !current.is_heir());
        if is_still_free && !was_there_with(ledger, &twin.path, lost)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
