//! Reads and joins ledgers.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{Collection, Engine, Error, verify::worklist::outermost};
use crate::{
    collection::Root,
    ledger::{Fate, Ledger, PackageState},
    model::{Set, Verdict},
    report::{Activity, History},
};

/// Whether a path has a history of its own in a report on these roots.
fn is_told(state: &PackageState, roots: &Set<&Path>) -> bool {
    if roots.contains(&*state.path) {
        return true;
    }
    let is_told_elsewhere = |next: &PathBuf| next.ancestors().any(|folder| roots.contains(folder));
    match state.fate {
        // A package's earlier path is told as part of its present one.
        Fate::Moved => !state.successor.as_ref().is_some_and(is_told_elsewhere),
        Fate::Present => !state.is_loose || state.verdict.is_some_and(Verdict::is_failure),
        Fate::Released => false,
        Fate::Migrated | Fate::Removed | Fate::Unchecked => true,
    }
}

impl Engine {
    /// Visits the state of each path at or below these roots once, in path order.
    fn for_each_state(
        &self,
        roots: &[Root],
        mut visit: impl FnMut(&Ledger, PackageState) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(ledger) = self.readable_ledger()? else { return Ok(()) };
        outermost(roots)
            .into_iter()
            .try_for_each(|root| ledger.for_each_state_under(&root.key, |state| visit(&ledger, state)))
    }

    /// The history of each package that is or was at or below these paths. A loose file's is among them if it is
    /// named itself, has failed, or was retired.
    pub fn history(&self, paths: &[PathBuf]) -> Result<Vec<History>, Error> {
        let mut histories = Vec::new();
        self.for_each_history(paths, &mut |history| {
            histories.push(history);
            Ok(())
        })?;
        Ok(histories)
    }

    /// The same, one at a time. The ledger is locked only while one is read.
    pub fn for_each_history(
        &self,
        paths: &[PathBuf],
        visit: &mut dyn FnMut(History) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let roots = self.roots(paths);
        let keys: Set<&Path> = roots.iter().map(|root| &*root.key).collect();
        self.for_each_state(&roots, |ledger, state| {
            if !is_told(&state, &keys) {
                return Ok(());
            }
            let events =
                ledger.read(|ledger| ledger.history(&state.path))?.into_iter().map(Into::into).collect();
            let PackageState { path, fate, verdict, audited, size, .. } = state;
            visit(History { path, state: fate.into(), verdict, audited, size, events })
        })
    }

    /// Whether the ledger has any history at or below a path.
    pub(crate) fn has_history(&self, path: &Path) -> Result<bool, Error> {
        let key = self.known_name(path);
        self.consult(|ledger| ledger.any_under(&key, |_| Ok(true)))
    }

    /// How the packages at and below these paths have been audited. Those in `found` that the ledger lacks never were.
    pub fn activity(&self, paths: &[PathBuf], found: &Collection) -> Result<Activity, Error> {
        let mut unknown: Set<&Path> = found.packages.iter().map(|package| &*package.key).collect();
        let (mut by_day, mut last_audits) = (BTreeMap::new(), Vec::new());
        self.for_each_state(&self.roots(paths), |ledger, state| {
            if state.is_loose {
                return Ok(());
            }
            for day in ledger.read(|ledger| ledger.audits_by_day(&state.path))? {
                *by_day.entry((day.start, day.verdict.is_some_and(Verdict::is_failure))).or_default() +=
                    day.audits;
            }
            if state.is_expected() {
                unknown.remove(&*state.path);
                last_audits.push(state.audited);
            }
            Ok(())
        })?;
        last_audits.extend(unknown.iter().map(|_| None));
        let audits =
            by_day.into_iter().map(|((day, has_failed), audits)| (day, has_failed, audits)).collect();
        Ok(Activity { audits, last_audits })
    }

    /// Joins other ledgers into this engine's, and leaves them as they are. Returns the number of new events.
    pub fn merge(&self, others: &[PathBuf]) -> Result<u64, Error> {
        others.iter().try_for_each(|path| Ledger::open_to_read(path).map(drop))?;
        let ledger = self.required_ledger("merging")?;
        others.iter().map(|path| Ok(ledger.merge(&Ledger::open_to_read(path)?)?)).sum()
    }
}
