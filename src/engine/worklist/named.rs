//! An absentee is a file that a list or a receipt names, and that the search did not meet. The steps here add
//! each absentee to the worklist, unless the ledger knows what became of it or reports its loss under another
//! path.
//!
//! A package that we never saw, and know only from a record, stays missing until that record is corrected.

use std::path::{Path, PathBuf};

use super::{
    builder::{NamedDigest, WorklistBuilder, claimed_digests, expected_package},
    contents::{ExcusedPath, GoneTarget},
};
use crate::{
    collection::{AbsentPath, Package, UntiedList},
    engine::{
        error::Error,
        knowledge::{Knowledge, last_found},
        schedule::LastAudit,
    },
    judge::{self, Expectation, Purpose},
    ledger::{Fate, LedgerFault, PackageState, Transaction},
    model::Digest,
    standard::Check,
    store::Location,
    threads::Meter,
};

impl WorklistBuilder<'_, '_> {
    /// Adds what the records that the search found name.
    pub fn add_named(&mut self) -> Result<(), Error> {
        let collection = self.collection;
        for absentee in &collection.absent_paths {
            self.add_absentee(absentee)?;
        }
        for list in &collection.untied_lists {
            if !self.belongs_here(list)? {
                self.list.untied_lists.push(list);
                continue;
            }
            for absentee in &list.absent_paths {
                self.add_absentee(absentee)?;
            }
        }
        Ok(())
    }

    /// Whether a list that the search could tie to no file names something that is there after all, or that
    /// the ledger has heard of.
    fn belongs_here(&self, list: &UntiedList) -> Result<bool, Error> {
        for absentee in &list.absent_paths {
            let state = self.knowledge.state_of(&absentee.package.key)?;
            let is_in_ledger = state.is_some_and(|state| state.fate != Fate::Released);
            if is_in_ledger || !absentee.package.is_gone() || self.is_accounted_for(absentee)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn add_absentee(&mut self, absentee: &AbsentPath) -> Result<(), Error> {
        if absentee.package.is_gone() && self.is_accounted_for(absentee)? {
            return self.note_excuse(absentee);
        }
        let package = absentee.package.clone();
        let last_audit = self.take_never_seen(&package.key);
        let mut namesakes = absentee.namesakes.clone();
        // The line may mean a file that has moved away from that path, and was never held against the line.
        if let Some(heir) = self.heir_of(&package.key)? {
            namesakes = namesakes.iter().cloned().chain([heir]).collect();
        }
        self.add_expected(GoneTarget { package, expectation: Expectation::Named, last_audit, namesakes });
        Ok(())
    }

    /// Returns the path at which the package that has moved away from `key` was last found.
    fn heir_of(&self, key: &Path) -> Result<Option<PathBuf>, Error> {
        self.knowledge.ask(|ledger| {
            let Some(state) = ledger.state(key)? else { return Ok(None) };
            if state.fate != Fate::Moved {
                return Ok(None);
            }
            Ok(last_found(ledger, &state)?.map(|heir| heir.path))
        })
    }

    /// Notes what the ledger is to learn from an absentee that is accounted for.
    fn note_excuse(&mut self, absentee: &AbsentPath) -> Result<(), Error> {
        let key = &absentee.package.key;
        let was_only_named = self.never_seen.get(key).is_some_and(|state| state.predecessor.is_none());
        if was_only_named {
            self.never_seen.remove(key);
            self.list.released.push(key.clone());
        }
        let digests: Vec<Digest> = claimed_digests(absentee).cloned().collect();
        if digests.is_empty() {
            return Ok(());
        }
        let Some(state) = self.knowledge.state_of(key)? else { return Ok(()) };
        if !state.is_expected() && state.checksums.is_empty() && excuses(&state, absentee) {
            self.list.excused.push(ExcusedPath { key: key.clone(), digests });
        }
        Ok(())
    }

    /// Whether the ledger knows what became of an absentee, or reports its loss under another path.
    fn is_accounted_for(&self, absentee: &AbsentPath) -> Result<bool, Error> {
        if self.has_departed_from_another_path(absentee) {
            return Ok(true);
        }
        self.knowledge.ask(|ledger| {
            Ok(has_left_on_record(ledger, absentee)?
                || self.is_accounted_for_in_old_folder(ledger, absentee)?
                || is_member_of_known_package(ledger, absentee)?)
        })
    }

    /// Whether a file of the absentee's name and digest was known within the reach of its record, and is
    /// gone.
    fn has_departed_from_another_path(&self, absentee: &AbsentPath) -> bool {
        for digest in claimed_digests(absentee) {
            if let Some(paths) = self.departed.get(&NamedDigest::new(&absentee.package.key, digest))
                && paths.iter().any(|path| path.starts_with(&absentee.reach))
            {
                return true;
            }
        }
        false
    }

    fn is_accounted_for_in_old_folder(
        &self,
        ledger: &Transaction,
        absentee: &AbsentPath,
    ) -> Result<bool, LedgerFault> {
        for old_path in self.knowledge.old_paths_of(&absentee.package.key) {
            if Location::of(&old_path).is_gone()
                && let Some(state) = ledger.state(&old_path)?
                && (state.is_known() || excuses(&state, absentee))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deals with the paths that have only ever been missing, and for which no earlier step has found a
    /// reason. What a list named stays missing until the list is corrected. Losing the list too is no
    /// correction.
    pub fn add_named_before(&mut self, meter: &Meter) -> Result<(), Error> {
        for (key, state) in std::mem::take(&mut self.never_seen) {
            let is_still_named = self.is_still_named(&state, meter)?;
            let mut roots = self.collection.roots.iter();
            let package = roots.find_map(|root| expected_package(self.collection, root, &key, &state));
            if let Some(package) = package
                && (is_still_named || self.is_accepted_by_name(&package))
            {
                let last_audit = Some(LastAudit::of(&state));
                self.add_expected(GoneTarget::new(package, Expectation::NamedBefore, last_audit));
            } else {
                self.list.released.push(key);
            }
        }
        Ok(())
    }

    /// Whether a path was expected because of a record, and that record has not been corrected.
    fn is_still_named(&self, state: &PackageState, meter: &Meter) -> Result<bool, Error> {
        Ok(state.predecessor.is_none()
            && !are_corrected(&state.open_checks, &state.path, self.knowledge, meter)?)
    }

    /// A path that the user accepts by name is retired and not merely released, so that it stays excused.
    fn is_accepted_by_name(&self, package: &Package) -> bool {
        self.purpose != Purpose::Audit && package.was_named()
    }
}

/// Whether the lines that named a file at `key`, which was never seen, are all corrected. A line is also
/// corrected if it again names the file that has left on record, from this path or from its old folder.
pub fn are_corrected(
    lines: &[Check],
    key: &Path,
    knowledge: &Knowledge,
    meter: &Meter,
) -> Result<bool, Error> {
    let mut departed = Vec::new();
    for path in [key.to_path_buf()].into_iter().chain(knowledge.old_paths_of(key)) {
        if let Some(state) = knowledge.state_of(&path)? {
            departed.extend(state.checksums);
        }
    }
    let records = &knowledge.records;
    Ok(lines
        .iter()
        .all(|line| records.is_withdrawn(line, meter) || records.is_corrected_to(line, &departed, meter)))
}

/// Whether the lines that name an absentee mean what has left the path of `state` on record.
fn excuses(state: &PackageState, absentee: &AbsentPath) -> bool {
    judge::is_excused(state, &absentee.package.outside_claims().whole)
}

/// Whether the absentee was moved, migrated or retired from its own path.
fn has_left_on_record(ledger: &Transaction, absentee: &AbsentPath) -> Result<bool, LedgerFault> {
    let state = ledger.state(&absentee.package.key)?;
    Ok(state.is_some_and(|state| !state.is_known() && excuses(&state, absentee)))
}

/// Whether the absentee lies in an unpacked package that the ledger accounts for. The row of that package
/// stands for its members.
fn is_member_of_known_package(ledger: &Transaction, absentee: &AbsentPath) -> Result<bool, LedgerFault> {
    let Package { key, depth, .. } = &absentee.package;
    for folder in key.ancestors().skip(1).take(*depth) {
        let Some(state) = ledger.state(folder)? else { continue };
        if !state.is_loose && (state.is_known() || excuses(&state, absentee)) {
            return Ok(true);
        }
    }
    Ok(false)
}
