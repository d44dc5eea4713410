//! A job's PREMIS report tells the events that the job has entered, as the ledger gives them back. So each has the
//! identifier, the time and the path that any later `history` gives it.
//!
//! A job enters nothing in a dry run or without a ledger, and it does not enter every reading that fails. Such
//! events are told from the job's reports, and say that they are in no ledger.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{error::Error, instance::Engine};
use crate::{
    ledger::{EventKind, RecordedEvent},
    model::Verdict,
    report::{History, HistoryEvent, Report},
};

impl Engine {
    /// Visits each path at which this engine's job did something, with only the events of that job.
    /// With `only_reported`, a path without one of these reports is left out.
    pub(crate) fn for_each_history_of_job(
        &self,
        reports: &[Report],
        only_reported: bool,
        visit: &mut dyn FnMut(History) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let ledger = self.ledger_if_open();
        let mut rows: BTreeMap<PathBuf, Option<&Report>> = BTreeMap::new();
        if let Some(ledger) = ledger.filter(|_| !only_reported) {
            rows.extend(ledger.paths_with_new_events()?.into_iter().map(|path| (path, None)));
        }
        for report in reports {
            let key = report.audit.key.clone().unwrap_or_else(|| self.key_of(&report.path));
            rows.insert(key, Some(report));
        }
        for (key, row) in rows {
            let entered = match ledger {
                Some(ledger) => ledger.own_events(&key)?,
                None => Vec::new(),
            };
            // This also leaves out a path that only another process has written to.
            if row.is_none() && entered.iter().all(is_passed_audit_of_loose_file) {
                continue;
            }
            let mut events: Vec<HistoryEvent> = entered.into_iter().map(Into::into).collect();
            if let Some(report) = row {
                self.add_unrecorded_events(report, &key, &mut events);
            }
            visit(History::of_events(key, events))?;
        }
        Ok(())
    }

    fn add_unrecorded_events(&self, report: &Report, key: &Path, events: &mut Vec<HistoryEvent>) {
        if events.iter().any(|event| event.verdict.is_some()) {
            return;
        }
        let output_key = report.output().map(|output| self.key_of(&output.path));
        events.extend(HistoryEvent::all_of_report(report, key, output_key.as_deref()));
    }
}

/// There can be millions of these, and neither the job's table nor `history` shows them.
fn is_passed_audit_of_loose_file(recorded: &RecordedEvent) -> bool {
    let event = &recorded.event;
    event.kind == EventKind::Audit && event.facts.is_loose && !event.verdict.is_some_and(Verdict::is_failure)
}
