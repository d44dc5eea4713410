//! A path in a relocated folder inherits the baseline and the open failures of the same place in the old
//! folder. The rules here say when it does, so that damage on the way is found, and yet a name can be used
//! again later.

use std::path::Path;

use super::{
    index::{OldPlace, Relocations},
    old_folder::{destination, has_vanished, is_superseded, same_place, was_expected, was_vacated_since},
};
use crate::ledger::{Fate, LedgerFault, PackageState, Relocation, Transaction};

impl Relocations {
    /// Finds the package at the same place in an old folder, if `key` is yet to be held to its baseline.
    /// `own` is the state of `key`. Of several such packages, the one with the latest event counts.
    pub fn predecessor(
        &self,
        ledger: &Transaction,
        key: &Path,
        own: Option<&PackageState>,
    ) -> Result<Option<PackageState>, LedgerFault> {
        let mut latest: Option<PackageState> = None;
        for OldPlace { relocation, path } in self.old_places(key) {
            let Some(old) = ledger.state(&path)? else { continue };
            if !was_expected(&old, relocation) {
                continue;
            }
            // Years later, a new file may take the name of a package that went elsewhere.
            let is_still_sought =
                destination(&old, relocation).is_none() || relocation.time == self.job_started;
            let inherits = is_still_sought
                && may_inherit(ledger, key, own, &old, relocation)?
                && is_superseded(&path, relocation);
            if inherits && latest.as_ref().is_none_or(|other| old.last_event() >= other.last_event()) {
                latest = Some(old);
            }
        }
        Ok(latest)
    }

    /// Whether a lost package was continued in the folder around `key`, or in a folder that has vanished in
    /// its turn. The package is then followed from that later path, whose state knows what has become of it.
    pub fn has_moved_on(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<bool, LedgerFault> {
        for relocation in self.since_last_seen(lost) {
            if !key.starts_with(&relocation.new) && !has_vanished(&relocation.new) {
                continue;
            }
            let Some(path) = same_place(&lost.path, &relocation.old, &relocation.new) else { continue };
            let Some(later) = ledger.state(&path)? else { continue };
            if !later.was_never_seen() || later.fate == Fate::Removed {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether the history of the path `key`, whose state is `own`, leaves room for the baseline of `old`.
fn may_inherit(
    ledger: &Transaction,
    key: &Path,
    own: Option<&PackageState>,
    old: &PackageState,
    relocation: &Relocation,
) -> Result<bool, LedgerFault> {
    let Some(own) = own else { return Ok(true) };
    if own.is_known() {
        return Ok(yields_to(own, old, relocation) && !ledger.was_vacated_after(key, relocation.time)?);
    }
    if own.is_expected() {
        // The path has only ever been missing. If it has a predecessor, it has inherited already.
        return Ok(own.predecessor.is_none());
    }
    Ok(!was_vacated_since(own, relocation))
}

/// Whether a path's own baseline gives way to that of the old folder. It does if it was only taken because
/// the relocation had not been found yet, or if a link has made the new folder the collection.
fn yields_to(own: &PackageState, old: &PackageState, relocation: &Relocation) -> bool {
    let has_other_baseline = old.baseline.is_some() && old.baseline != own.baseline;
    if !has_other_baseline && old.open_checks.is_empty() {
        return false;
    }
    if relocation.by_link {
        own.baseline_set.is_none_or(|settled| settled < relocation.time)
    } else {
        own.baseline_set.is_none() && own.first_seen > old.last_seen
    }
}
