//! A check that has failed stays open until it passes. The index here finds the open checks that bear on a
//! file: by its path, by its earlier paths, by its other names and by its content. So neither a link, a
//! rename, a copy nor a migration makes a failure go away.

use std::path::{Path, PathBuf};

use crate::{
    container::Container,
    judge::Reading,
    ledger::{LedgerFault, PackageState, Transaction, Trust},
    model::{Fingerprint, Map, file_name},
    standard::Check,
    store::{FileId, Location},
};

/// The paths with open checks, as they were when the job began.
pub struct OpenFailures {
    by_path: Map<PathBuf, PackageState>,
    by_file: Map<FileId, Vec<PathBuf>>,
    /// The key is the content that failed, which need not be the baseline.
    by_content: Map<Fingerprint, Vec<PathBuf>>,
}

impl OpenFailures {
    pub fn new(states: Vec<PackageState>) -> Self {
        let mut by_file: Map<FileId, Vec<PathBuf>> = Map::default();
        let mut by_content: Map<Fingerprint, Vec<PathBuf>> = Map::default();
        for state in states.iter().filter(|state| state.is_known()) {
            if let Ok(status) = Location::of(&state.path).stat() {
                by_file.entry(status.id).or_default().push(state.path.clone());
            }
            by_content.entry(state.failed_content.unwrap_or_default()).or_default().push(state.path.clone());
        }
        let by_path = states.into_iter().map(|state| (state.path.clone(), state)).collect();
        Self { by_path, by_file, by_content }
    }

    pub fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    /// Returns the failing paths that lead to this file.
    fn names_of(&self, file: Option<FileId>) -> &[PathBuf] {
        match file.and_then(|file| self.by_file.get(&file)) {
            Some(names) => names,
            None => &[],
        }
    }

    pub fn checks_at(&self, path: &Path) -> &[Check] {
        match self.by_path.get(path) {
            Some(state) => &state.open_checks,
            None => &[],
        }
    }

    /// Returns the open checks of a path, of the old paths that it continues, and of the file's other names.
    pub fn checks_of(&self, key: &Path, old_paths: &[PathBuf], file: Option<FileId>) -> Vec<Check> {
        let mut checks = self.checks_at(key).to_vec();
        // Once a path has taken over the checks of its old paths, they are among its own.
        if checks.is_empty() {
            for old in old_paths {
                checks.extend(self.checks_at(old).iter().map(|check| check.carried(old, key)));
            }
        }
        for name in self.names_of(file) {
            checks.extend_from_slice(self.checks_at(name));
        }
        checks.sort();
        checks.dedup();
        checks
    }

    /// Returns the current states of the file's other names that still have open checks.
    pub fn other_names(
        &self,
        ledger: &Transaction,
        key: &Path,
        file: Option<FileId>,
    ) -> Result<Vec<PackageState>, LedgerFault> {
        let mut states = Vec::new();
        for name in self.names_of(file) {
            if name != key
                && let Some(state) = ledger.state(name)?
                && !state.open_checks.is_empty()
            {
                states.push(state);
            }
        }
        Ok(states)
    }

    /// Finds the failing package of which this reading is a zip, a renamed file or a copy. `state` is the
    /// state that the reading is held to.
    pub fn failed_twin(
        &self,
        ledger: &Transaction,
        reading: &Reading,
        state: Option<&PackageState>,
    ) -> Result<Option<PackageState>, LedgerFault> {
        let Some(content) = reading.fingerprint() else { return Ok(None) };
        if reading.size == 0 {
            return Ok(None);
        }
        let twin = match state {
            Some(state) if state.baseline.is_some() => self.failed_source_of(state, content),
            _ => self.failed_original_of(ledger, reading, content)?,
        };
        Ok(twin.cloned())
    }

    /// Finds the source from which a zip of this content was made, if a record has contradicted that source.
    fn failed_source_of(&self, zip: &PackageState, content: Fingerprint) -> Option<&PackageState> {
        if !zip.is_heir() {
            return None;
        }
        let source = self.by_path.get(zip.predecessor.as_ref()?)?;
        let zip_has_failed_bytes = source.trust == Trust::Contradicted && source.zip_content == Some(content);
        zip_has_failed_bytes.then_some(source)
    }

    /// Finds the failing package that was copied or renamed to give this reading, which has no baseline.
    fn failed_original_of(
        &self,
        ledger: &Transaction,
        reading: &Reading,
        content: Fingerprint,
    ) -> Result<Option<&PackageState>, LedgerFault> {
        let Some(failing_paths) = self.by_content.get(&content) else { return Ok(None) };
        // The bytes that failed may be another package's own good bytes, which were put in the wrong place.
        let twins = ledger.twins(&content)?;
        if twins.iter().any(|twin| twin.trust == Trust::VouchedFor) {
            return Ok(None);
        }
        // A file of another name may be the failing file renamed, unless its records or a sound twin speak
        // for it.
        let may_be_renamed =
            !reading.audit.is_complete && twins.iter().all(|twin| failing_paths.contains(&twin.path));
        for path in failing_paths {
            if *path == reading.key {
                continue;
            }
            if have_same_stem(path, &reading.key) || (may_be_renamed && Location::of(path).is_gone()) {
                return Ok(self.by_path.get(path));
            }
        }
        Ok(None)
    }
}

/// Whether two files have one name, apart from the extensions of their containers.
fn have_same_stem(one: &Path, other: &Path) -> bool {
    Container::stem(file_name(one)) == Container::stem(file_name(other))
}
