//! The steps here hold the search against the ledger. What the search found gets its last audit, and what the
//! ledger expects and the search did not find is added to the worklist.

use std::path::Path;

use super::{
    builder::{NamedDigest, WorklistBuilder, all_absentees, expected_package, holds_package},
    contents::{EnclosedFile, GoneTarget},
};
use crate::{
    collection::{AbsentPath, AuditedAs, Collection, Package, SearchRoot},
    engine::{
        error::Error, remembered::StatesUnderRoot, roots::outermost, schedule::LastAudit, target::AuditTarget,
    },
    ledger::PackageState,
    model::Map,
    store::Location,
};

fn absentees_by_key(collection: &Collection) -> Map<&Path, &AbsentPath> {
    all_absentees(collection).map(|absentee| (absentee.package.key.as_path(), absentee)).collect()
}

impl WorklistBuilder<'_, '_> {
    /// Goes through every path that the ledger has under the PATHs.
    pub fn add_known(&mut self) -> Result<(), Error> {
        let Some(ledger) = self.knowledge.ledger.clone() else { return Ok(()) };
        let absent_paths = absentees_by_key(self.collection);
        for root in outermost(&self.collection.roots) {
            ledger.for_each_state_under(&root.key, |state| -> Result<(), Error> {
                self.note_state(root, &absent_paths, &state);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Like [`Self::add_known`], for a job that has read the states already.
    pub fn add_remembered(&mut self, remembered: &[StatesUnderRoot]) {
        let absent_paths = absentees_by_key(self.collection);
        for StatesUnderRoot { root, states } in remembered {
            for state in states {
                self.note_state(root, &absent_paths, state);
            }
        }
    }

    fn note_state(
        &mut self,
        root: &SearchRoot,
        absent_paths: &Map<&Path, &AbsentPath>,
        state: &PackageState,
    ) {
        // The keys of objects lie below `/` too, but no search of a disk covers them.
        if Location::of(&state.path).is_remote() != Location::of(&root.key).is_remote() {
            return;
        }
        match self.position_of_found(&state.path) {
            Some(index) => self.note_found(index, state),
            None => self.note_not_found(root, absent_paths.get(state.path.as_path()).copied(), state.clone()),
        }
    }

    fn note_found(&mut self, index: usize, state: &PackageState) {
        if !state.is_known() {
            return;
        }
        let present = &mut self.list.present[index];
        present.last_audit = Some(LastAudit::of(state));
        // An archive without an extension looks like a loose file once its first bytes are lost.
        if let AuditTarget::Loose(file) = present.target
            && !state.is_loose
        {
            let package = Package { form: AuditedAs::Package, ..self.collection.as_package(file) };
            present.target = AuditTarget::Recalled(Box::new(package.refreshed()));
        }
    }

    /// `absentee` holds the lines that name the same path, if there are any.
    fn note_not_found(&mut self, root: &SearchRoot, absentee: Option<&AbsentPath>, state: PackageState) {
        if absentee.is_none() && !self.departed.is_empty() {
            self.note_departure(&state);
        }
        if !state.is_expected() {
            return;
        }
        let Some(mut package) = expected_package(self.collection, root, &state.path, &state) else { return };
        package.outside_claims = absentee.and_then(|absentee| absentee.package.outside_claims.clone());
        if state.was_never_seen() {
            self.never_seen.insert(state.path.clone(), state);
        } else if state.is_loose
            && let Some(around) = self.found_package_around(&state.path)
        {
            self.list.enclosed.push(EnclosedFile { state, file: package, package: around });
        } else {
            self.add_expected(GoneTarget::known(package, &state));
        }
    }

    /// Notes a path that is gone, because a list may name the same file by an older path.
    fn note_departure(&mut self, state: &PackageState) {
        for digest in &state.checksums {
            if let Some(paths) = self.departed.get_mut(&NamedDigest::new(&state.path, digest)) {
                paths.push(state.path.clone());
            }
        }
    }

    /// A PATH inside a known unpacked package has no baselines of its own, so the package is audited in its
    /// place.
    pub fn add_packages_around_roots(&mut self) -> Result<(), Error> {
        for root in outermost(&self.collection.roots) {
            if self.position_of_found(&root.key).is_some()
                || holds_package(self.collection, &root.key)
                || Location::of(&root.key).is_gone()
            {
                continue;
            }
            if let Some(state) = self.knowledge.package_around(&root.key)? {
                self.add_expected(GoneTarget::known(Package::at(&state.path), &state));
            }
        }
        Ok(())
    }
}
