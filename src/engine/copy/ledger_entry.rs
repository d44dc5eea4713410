//! Batches are entered in one transaction: first the audits of the sources, and then the event that gives
//! each proven copy its baseline and links it to its source's history.

use super::{ending::Ending, plan::CopyItem, proof::Copier};
use crate::{
    collection::{AuditedAs, Package},
    engine::{error::Error, reading::PreparedReading, recording::Occasion, target::form_of},
    judge::{self, Purpose},
    ledger::{LedgerFault, Transaction},
    model::{Code, Finding, Fingerprint, Outcome, Stamp, Verdict},
    report::{Output, Report},
    threads::Control,
};

/// A copy that is yet to be entered.
struct CopyToEnter<'i> {
    item: &'i CopyItem<'i>,
    content: Option<Fingerprint>,
    stamp: Option<Stamp>,
    was_there: bool,
}

impl Copier<'_> {
    /// Enters these endings, and returns their reports in the same order.
    pub fn record(
        &self,
        mut ended: Vec<(&CopyItem, Ending)>,
        control: &Control,
    ) -> Result<Vec<Report>, Error> {
        let mut readings = Vec::new();
        let mut proven = Vec::new();
        // This is `None` for a source whose report comes from its entry.
        let mut own_reports = Vec::new();
        for (item, ending) in &mut ended {
            let Some(source) = ending.source.take() else {
                own_reports.push(Some(item.source().blank_report()));
                continue;
            };
            if ending.has_proven_copy() && item.source().form != AuditedAs::Incidental {
                let was_there = ending.outcome == Outcome::DoneBefore;
                proven.push(CopyToEnter {
                    item,
                    content: source.reading.sound_content(),
                    stamp: ending.stamp,
                    was_there,
                });
            }
            // As in an audit, a new path of which nothing could be read does not become known.
            let is_unread =
                source.reading.fingerprint().is_none() && (!item.is_package() || item.source().is_blocked());
            if is_unread && item.last_audit.is_none() {
                own_reports.push(Some(source.judge_without_ledger(Purpose::Audit)));
            } else {
                own_reports.push(None);
                readings.push(source);
            }
        }
        let entered = self.engine.record_with(self.knowledge, readings, Occasion::AUDIT, |ledger| {
            proven.iter().try_for_each(|copy| self.enter_copy(ledger, copy))
        })?;

        let mut entered = entered.into_iter();
        let mut reports = Vec::new();
        for ((item, mut ending), own_report) in ended.into_iter().zip(own_reports) {
            let mut report = own_report.or_else(|| entered.next()).unwrap_or_default();
            if ending.has_proven_copy()
                && let Some(failure) = self.repeat_open_checks(item, control)?
            {
                ending.outcome = Outcome::Failed;
                ending.remarks.push(failure);
            }
            if ending.is_obstructed {
                self.audit_obstacle(item, control)?;
            }
            let has_output = ending.has_proven_copy() || ending.outcome == Outcome::Planned;
            report.amend(|judgement| judgement.with_outcome(ending.outcome, ending.remarks));
            if has_output {
                report = report.with_output(Output::new(self.replica.path_of(&item.relative), None));
            }
            reports.push(report);
        }
        Ok(reports)
    }

    fn enter_copy(&self, ledger: &Transaction, copy: &CopyToEnter) -> Result<(), LedgerFault> {
        let Some(source) = ledger.state(&copy.item.source().key)? else { return Ok(()) };
        // Another process may have moved or accepted the source since it was read.
        if !source.is_known() || source.baseline != copy.content {
            return Ok(());
        }
        let key = self.replica.key_of(&copy.item.relative);
        let before = ledger.state(&key)?;
        let event = judge::event_of_copy(&source, &key, before.as_ref(), copy.stamp, copy.was_there);
        ledger.append_after(before, &event, &Default::default())
    }

    /// A check that has failed at the path of a copy is closed only by a reading that passes it. So such a
    /// copy gets an audit of its own. Returns a finding if it fails.
    fn repeat_open_checks(&self, item: &CopyItem, control: &Control) -> Result<Option<Finding>, Error> {
        let key = self.replica.key_of(&item.relative);
        if !self.knowledge.has_open_checks(&key) {
            return Ok(None);
        }
        let path = self.replica.path_of(&item.relative);
        let copy = Package { path, key, ..item.source().clone() }.refreshed();
        let Ok(reading) = self.engine.read_alone(&PreparedReading::new(&copy, self.knowledge), control)
        else {
            return Ok(None);
        };
        let reports = self.engine.record(self.knowledge, vec![reading], Occasion::AUDIT)?;
        let has_failed = reports.iter().any(|report| report.audit.verdict.is_some_and(Verdict::is_failure));
        let message = "the copy has the source's bytes, but fails a check that failed at its path before";
        Ok(has_failed.then(|| Finding::new(Code::FailedBefore, message)))
    }

    /// What is in the way may be a known copy that has gone bad. It must not go on counting as good, so it
    /// is audited, and entered if it fails.
    fn audit_obstacle(&self, item: &CopyItem, control: &Control) -> Result<(), Error> {
        let key = self.replica.key_of(&item.relative);
        let Some(state) = self.knowledge.state_of(&key)?.filter(|state| state.is_known()) else {
            return Ok(());
        };
        let obstacle =
            Package { key, form: form_of(&state), ..Package::at(&self.replica.path_of(&item.relative)) };
        let prepared = PreparedReading::new(&obstacle, self.knowledge);
        let Ok(unjudged) = self.engine.read_alone(&prepared, control) else { return Ok(()) };
        if self.knowledge.judge(&unjudged.reading, unjudged.file)?.verdict.is_some_and(Verdict::is_failure) {
            self.engine.record(self.knowledge, vec![unjudged], Occasion::AUDIT)?;
        }
        Ok(())
    }
}
