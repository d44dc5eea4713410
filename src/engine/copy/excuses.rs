//! A list is copied as it is, and may name files that are rightly absent from the replica. The steps here tell
//! the ledger so. They never excuse a file that is missing from the sources.

use std::path::{Path, PathBuf};

use super::proof::Copier;
use crate::{
    collection::{Collection, Package},
    engine::{error::Error, worklist::expected_by_relocation},
    judge,
    ledger::{Event, EventKind, Fate, LedgerFault, PackageState, Transaction},
    model::Set,
    standard::outside::FileClaim,
    store::Location,
};

impl Copier<'_> {
    /// The lists in the replica name what those of the source do. This carries over what the ledger knows of
    /// why such a file is rightly absent, and which lists were accepted. `migrated` were replaced by zips.
    pub fn excuse_lines(&self, collection: &Collection, migrated: &[&Package]) -> Result<(), Error> {
        let Some(ledger) = self.engine.writable_ledger()? else { return Ok(()) };
        let untied = collection.untied_lists.iter().flat_map(|list| &list.absent_paths);
        let absentees: Vec<&Package> =
            collection.absent_paths.iter().chain(untied).map(|absent| &absent.package).collect();
        let is_named = |package: &&&Package| package.outside_claims().records().next().is_some();
        let migrated: Vec<&Package> = migrated.iter().filter(is_named).copied().collect();
        if absentees.is_empty() && migrated.is_empty() {
            return Ok(());
        }
        let left_behind = expected_by_relocation(collection, self.knowledge)?;
        let left_behind: Set<&Path> = left_behind.iter().map(|gone| gone.package.key.as_path()).collect();
        Ok(ledger.write(&self.knowledge.run, |ledger| {
            for package in &migrated {
                self.excuse(ledger, package)?;
            }
            for package in &absentees {
                if self.has_left_on_record(ledger, package, &left_behind)? {
                    self.excuse(ledger, package)?;
                }
            }
            for list in &collection.untied_lists {
                self.carry_acceptance(ledger, &list.key, self.replica.key_of(&list.relative))?;
            }
            Ok(())
        })?)
    }

    /// Whether the file that a record names, or the unpacked package around it, was moved, migrated or retired,
    /// here or in a folder that this one continues. `left_behind` has not come along from such a folder.
    fn has_left_on_record(
        &self,
        ledger: &Transaction,
        named: &Package,
        left_behind: &Set<&Path>,
    ) -> Result<bool, LedgerFault> {
        let claims = &named.outside_claims().whole;
        let is_excused = |state: &PackageState| !state.is_expected() && judge::is_excused(state, claims);
        for path in named.key.ancestors().take(named.depth) {
            match ledger.state(path)? {
                Some(state) if is_excused(&state) => return Ok(true),
                Some(state) if state.is_expected() => return Ok(false),
                _ if left_behind.contains(path) => return Ok(false),
                _ => {}
            }
            for old_path in self.knowledge.old_paths_of(path) {
                // An old path is never retired. If it is known and was not left behind, its file has moved.
                if Location::of(&old_path).is_gone()
                    && ledger.state(&old_path)?.is_some_and(|state| state.is_known() || is_excused(&state))
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn excuse(&self, ledger: &Transaction, package: &Package) -> Result<(), LedgerFault> {
        let key = self.replica.key_of(&package.relative());
        let claims = &package.outside_claims().whole;
        // What was once seen in the replica has its own history there.
        let is_settled = ledger.state(&key)?.is_some_and(|state| {
            state.is_known()
                || state.baseline.is_some()
                || (!state.is_expected() && judge::is_excused(&state, claims))
        });
        if is_settled || !Location::of(&key).is_gone() {
            return Ok(());
        }
        let digests = claims.iter().filter_map(FileClaim::digest).cloned().collect();
        ledger.append_all(&judge::events_of_excuse(&key, digests))
    }

    fn carry_acceptance(&self, ledger: &Transaction, list: &Path, copy: PathBuf) -> Result<(), LedgerFault> {
        let Some(accepted) = ledger.state(list)?.filter(|state| state.fate == Fate::Unchecked) else {
            return Ok(());
        };
        if ledger
            .state(&copy)?
            .is_some_and(|state| state.is_expected() || state.baseline == accepted.baseline)
        {
            return Ok(());
        }
        ledger.append_all(&[Event { content: accepted.baseline, ..Event::new(&copy, EventKind::AcceptList) }])
    }
}
