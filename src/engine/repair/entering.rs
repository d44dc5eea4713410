//! A repair enters two events: the repair itself, and the audit of what is then there. The first is entered
//! once the new bytes are proven and before they get their name, so no kill can leave a change off the record.
//! The package's row is that audit's, with what was wrong before and what was done about it.

use super::{
    log::RepairLog,
    run::{RepairRun, ledger_failed},
    target::RepairTarget,
};
use crate::{
    engine::{error::Error, recording::Occasion},
    ledger::{Details, Event, EventKind},
    model::{Fault, Finding, Outcome, Severity, Verdict},
    report::Report,
};

/// The event of a repair keeps at most this many of its steps.
const MOST_STEPS_KEPT: usize = 1000;

/// Enters the event for the steps that are about to be taken. If this fails, they must not be taken.
pub fn begin(
    run: &RepairRun,
    target: &RepairTarget,
    planned: &RepairLog,
    log: &mut RepairLog,
) -> Result<(), Fault> {
    if planned.steps.is_empty() || run.options.dry_run {
        return Ok(());
    }
    // The event says what was wrong, where the bytes come from, and what cannot be mended.
    let Details { id, mut findings, .. } = target.report.details();
    findings.extend(planned.steps.iter().chain(&log.remarks).take(MOST_STEPS_KEPT).cloned());
    let event =
        Event { other_path: planned.source.clone(), ..Event::new(&target.package.key, EventKind::Repair) };
    enter_events(run, &[event], &Details { id, findings, ..Details::default() })?;
    log.has_begun = true;
    Ok(())
}

/// Enters events that have the same details in one transaction, if there is a ledger.
pub fn enter_events(run: &RepairRun, events: &[Event], details: &Details) -> Result<(), Fault> {
    let enter = || -> Result<(), Error> {
        let Some(ledger) = run.engine.writable_ledger()? else { return Ok(()) };
        ledger.write(&run.knowledge.run, |ledger| {
            for event in events {
                ledger.append(event, details)?;
            }
            Ok(())
        })?;
        Ok(())
    };
    enter().map_err(ledger_failed)
}

/// Enters the audits that end a batch of repairs, and returns their rows.
pub fn finish(run: &RepairRun, logs: Vec<(&RepairTarget, RepairLog)>) -> Result<Vec<Report>, Error> {
    let (mut rows, mut read_again, mut readings) = (Vec::new(), Vec::new(), Vec::new());
    for (target, mut log) in logs {
        match log.reading.take() {
            Some(reading) => {
                readings.push(reading);
                read_again.push((target, log));
            }
            None => rows.push(row_of(target.report.clone(), log, run.options.dry_run)),
        }
    }
    if readings.is_empty() {
        return Ok(rows);
    }
    let reports = run.engine.record(run.knowledge, readings, Occasion::AUDIT)?;
    for ((target, mut log), mut report) in read_again.into_iter().zip(reports) {
        let mended = target.report.errors().filter(|error| !report.findings.contains(error));
        report.audit.mended = mended.map(Finding::as_warning).collect();
        log.remarks.extend_from_slice(&report.audit.mended);
        if report.audit.verdict.is_some_and(|verdict| verdict <= Verdict::Damaged) && !has_refusal(&log) {
            log.refuse("it still fails, though all that could be proven was put back");
        }
        rows.push(row_of(Report { rank: target.report.rank, ..report }, log, run.options.dry_run));
    }
    Ok(rows)
}

fn has_refusal(log: &RepairLog) -> bool {
    log.remarks.iter().any(|remark| remark.severity == Severity::Error)
}

pub fn row_of(mut report: Report, log: RepairLog, is_dry_run: bool) -> Report {
    let outcome = if log.has_failed {
        Outcome::Failed
    } else if has_refusal(&log) {
        Outcome::Refused
    } else if log.steps.is_empty() {
        Outcome::Skipped
    } else if is_dry_run {
        Outcome::Planned
    } else {
        Outcome::Repaired
    };
    report.amend(|judgement| judgement.with_outcome(outcome, log.steps.into_iter().chain(log.remarks)));
    report
}
