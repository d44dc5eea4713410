//! `fonds history` tells what the ledger knows of each package that is or was under some PATHs. It reads no
//! package, and never makes or writes to a ledger.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{error::Error, instance::Engine, roots::outermost};
use crate::{
    collection::{Collection, SearchRoot},
    ledger::{Fate, Ledger, PackageState},
    model::{Period, Set, Verdict},
    report::{Activity, AuditCount, History},
};

impl Engine {
    /// The history of each package that is or was at or below these paths. A loose file's history is among
    /// them if the file is named itself, has ever failed or been accepted, or was retired.
    pub fn history(&self, paths: &[PathBuf]) -> Result<Vec<History>, Error> {
        let mut histories = Vec::new();
        self.for_each_history(paths, &mut |history| {
            histories.push(history);
            Ok(())
        })?;
        Ok(histories)
    }

    /// Like [`Self::history`], one history at a time. The ledger is locked only while a history is read.
    pub fn for_each_history(
        &self,
        paths: &[PathBuf],
        visit: &mut dyn FnMut(History) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let roots = self.roots(paths);
        let root_keys: Set<&Path> = roots.iter().map(|root| root.key.as_path()).collect();
        self.for_each_state(&roots, |ledger, state| {
            // A loose file that is well again is told too, or a report on the year would lack its repair.
            let may_have_recovered = state.is_loose && matches!(state.fate, Fate::Present | Fate::Moved);
            let is_told = gets_own_history(&state, &root_keys)
                || (may_have_recovered && ledger.read(|ledger| ledger.has_had_trouble(&state.path))?);
            if !is_told {
                return Ok(());
            }
            let past = ledger.read(|ledger| ledger.history(&state.path))?;
            let events = past.into_iter().map(Into::into).collect();
            let PackageState { path, fate, verdict, audited, size, .. } = state;
            visit(History { path, state: fate, verdict, audited, size, events })
        })
    }

    /// Whether the ledger has any history at or below a path.
    pub(crate) fn has_history(&self, path: &Path) -> Result<bool, Error> {
        let key = self.key_of(path);
        self.ask_ledger(|ledger| ledger.any_under(&key, |_| Ok(true)))
    }

    /// How the packages at and below these paths have been audited. A package in `found` that the ledger does
    /// not expect counts as never audited.
    pub fn activity(&self, paths: &[PathBuf], found: &Collection) -> Result<Activity, Error> {
        self.activity_in(Period::default(), paths, found)
    }

    /// Like [`Self::activity`], and counts only the audits of a period.
    pub(crate) fn activity_in(
        &self,
        period: Period,
        paths: &[PathBuf],
        found: &Collection,
    ) -> Result<Activity, Error> {
        let mut never_audited: Set<&Path> =
            found.packages.iter().map(|package| package.key.as_path()).collect();
        let mut audits_by_day = BTreeMap::new();
        let mut last_audits = Vec::new();
        self.for_each_state(&self.roots(paths), |ledger, state| {
            if state.is_loose {
                return Ok(());
            }
            for day in ledger.read(|ledger| ledger.audits_by_day(&state.path, period))? {
                let has_failed = day.verdict.is_some_and(Verdict::is_failure);
                *audits_by_day.entry((day.start, has_failed)).or_default() += day.audits;
            }
            if state.is_expected() {
                never_audited.remove(state.path.as_path());
                last_audits.push(state.audited);
            }
            Ok(())
        })?;
        last_audits.extend(std::iter::repeat_n(None, never_audited.len()));
        let audits = audits_by_day
            .into_iter()
            .map(|((time, has_failed), count)| AuditCount { time, has_failed, count })
            .collect();
        Ok(Activity { audits, last_audits })
    }

    /// Visits the state of each path at or below these roots once, in path order.
    fn for_each_state(
        &self,
        roots: &[SearchRoot],
        mut visit: impl FnMut(&Ledger, PackageState) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(ledger) = self.readable_ledger()? else { return Ok(()) };
        for root in outermost(roots) {
            ledger.for_each_state_under(&root.key, |state| visit(&ledger, state))?;
        }
        Ok(())
    }
}

/// Whether a path has a history of its own in a report on these roots.
fn gets_own_history(state: &PackageState, root_keys: &Set<&Path>) -> bool {
    if root_keys.contains(state.path.as_path()) {
        return true;
    }
    match state.fate {
        // A package's earlier path is told as part of its later path, if the report covers that.
        Fate::Moved => match &state.successor {
            Some(later) => !later.ancestors().any(|folder| root_keys.contains(folder)),
            None => true,
        },
        Fate::Present => !state.is_loose || state.verdict.is_some_and(Verdict::is_failure),
        Fate::Released => false,
        Fate::Migrated | Fate::Disposed | Fate::Removed | Fate::Unchecked => true,
    }
}
