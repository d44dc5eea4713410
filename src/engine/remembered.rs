//! A job that reads no content takes the ledger's word for what is at each known path. It reads the states
//! under its PATHs once, and its search then opens nothing that the ledger knows.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use super::{error::Error, instance::Engine, roots::outermost, target};
use crate::{
    collection::{AuditedAs, Collection, SearchRoot},
    ledger::PackageState,
    model::Map,
    threads::Control,
};

/// The states of all the paths that were ever known under one of the outermost PATHs.
pub struct StatesUnderRoot {
    pub root: SearchRoot,
    pub states: Vec<PackageState>,
}

/// Finds states by their keys. Bytes hash much faster than paths do, and a key has only one spelling.
pub struct StateIndex<'s>(Map<&'s OsStr, &'s PackageState>);

impl<'s> StateIndex<'s> {
    pub fn new(remembered: &'s [StatesUnderRoot]) -> Self {
        let mut by_key = Map::default();
        for StatesUnderRoot { states, .. } in remembered {
            by_key.reserve(states.len());
            by_key.extend(states.iter().map(|state| (state.path.as_os_str(), state)));
        }
        Self(by_key)
    }

    /// The state of a path at which something should be.
    pub fn expected_at(&self, key: &Path) -> Option<&'s PackageState> {
        self.0.get(key.as_os_str()).copied().filter(|state| state.is_expected())
    }

    /// A loose file without a baseline may be a record or a hidden file, which only the search can tell.
    fn known_form(&self, key: &Path) -> Option<AuditedAs> {
        let state = self.expected_at(key)?;
        let is_settled = state.is_known() && (!state.is_loose || state.baseline.is_some());
        is_settled.then(|| target::form_of(state))
    }
}

impl Engine {
    pub(super) fn states_under(
        &self,
        roots: &[SearchRoot],
        control: &Control,
    ) -> Result<Vec<StatesUnderRoot>, Error> {
        let Some(ledger) = self.readable_ledger()? else { return Ok(Vec::new()) };
        let mut remembered = Vec::new();
        for root in outermost(roots) {
            let mut states = Vec::new();
            ledger.for_each_state_under(&root.key, |state| -> Result<(), Error> {
                states.push(state);
                Ok(control.check()?)
            })?;
            remembered.push(StatesUnderRoot { root: root.clone(), states });
        }
        Ok(remembered)
    }

    /// Searches these roots, and opens only records and what the ledger does not know.
    pub(super) fn search_by_ledger(
        &self,
        roots: Vec<SearchRoot>,
        index: &StateIndex,
        control: &Control,
    ) -> Result<Collection, Error> {
        self.search_knowing(roots, &|key| index.known_form(key), control, &mut |_| ())
    }

    /// Finds what lies at or below these paths, which need not exist, without opening what the ledger knows.
    pub(crate) fn discover_by_ledger(
        &self,
        paths: &[PathBuf],
        control: &Control,
    ) -> Result<Collection, Error> {
        let roots = self.roots(paths);
        let remembered = self.states_under(&roots, control)?;
        self.search_by_ledger(roots, &StateIndex::new(&remembered), control)
    }
}
