//! The ledger links the old path of a package to the path at which it turned up, and that path to the next.
//! The functions here follow those links in both directions, and always end, even if the links form a loop.

use std::path::{Path, PathBuf};

use crate::{
    ledger::{Fate, LedgerFault, PackageState, Transaction},
    store::Location,
};

/// A chain of more moves than this is taken for a loop.
const LONGEST_CHAIN: usize = 1000;

/// Returns the path to which a package has moved, or at which it has turned up.
fn next_path(state: &PackageState) -> Option<&PathBuf> {
    if state.fate == Fate::Moved { state.successor.as_ref() } else { state.found_at.as_ref() }
}

/// Returns the states of the paths that a lost package has gone through since, in that order.
pub fn later_states(ledger: &Transaction, lost: &PackageState) -> Result<Vec<PackageState>, LedgerFault> {
    let mut chain: Vec<PackageState> = Vec::new();
    while chain.len() < LONGEST_CHAIN {
        let from = chain.last().unwrap_or(lost);
        let Some(path) = next_path(from) else { break };
        let Some(next) = ledger.state(path)? else { break };
        let is_same_package = from.fate == Fate::Moved || next.predecessor.as_ref() == Some(&from.path);
        let is_loop = next.path == lost.path || chain.iter().any(|earlier| earlier.path == next.path);
        if !is_same_package || is_loop {
            break;
        }
        chain.push(next);
    }
    Ok(chain)
}

/// Returns the state of the path at which a lost package was last found, however far it has moved.
pub fn last_found(ledger: &Transaction, lost: &PackageState) -> Result<Option<PackageState>, LedgerFault> {
    Ok(later_states(ledger, lost)?.pop())
}

/// Returns the state of the last path at which a package had turned up, and from which it is gone again.
pub fn last_lost_at(ledger: &Transaction, state: &PackageState) -> Result<Option<PackageState>, LedgerFault> {
    let chain = later_states(ledger, state)?;
    Ok(chain.into_iter().rfind(|later| later.is_expected() && Location::of(&later.path).is_gone()))
}

/// Returns a path that a lost package had come from, if that path has been expected ever since and is back.
pub fn returned_to(ledger: &Transaction, lost: &PackageState) -> Result<Option<PathBuf>, LedgerFault> {
    let mut state = lost.clone();
    for _ in 0..LONGEST_CHAIN {
        let Some(path) = &state.predecessor else { break };
        let Some(before) = ledger.state(path)? else { break };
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

/// Whether the file at `path` was sighted while `lost` was still there. The file is then a copy, and no heir.
pub fn was_there_with(ledger: &Transaction, path: &Path, lost: &PackageState) -> Result<bool, LedgerFault> {
    let Some((earliest, latest)) = ledger.sightings(path)? else { return Ok(false) };
    if earliest > ledger.last_seen(lost)? || latest < lost.first_seen {
        return Ok(false);
    }
    // The sightings of a vacated path are those of its earlier package.
    Ok(!ledger.was_vacated_after(path, earliest)?)
}
