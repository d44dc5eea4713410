//! A repair enters two events: the repair itself, and the audit of what is now there. The package's row is
//! that audit's, with what was wrong before and what was done about it.

use super::{log::RepairLog, run::RepairRun, target::RepairTarget};
use crate::{
    engine::{error::Error, recording::Occasion},
    ledger::{Details, Event, EventKind},
    model::{Finding, Outcome, Severity, Verdict},
    report::Report,
};

/// The event of a repair keeps at most this many of its steps.
const MOST_STEPS_KEPT: usize = 1000;

/// Enters a batch of repairs, and returns their rows.
pub fn enter(run: &RepairRun, logs: Vec<(&RepairTarget, RepairLog)>) -> Result<Vec<Report>, Error> {
    let done: Vec<_> = logs.iter().filter(|(_, log)| !log.steps.is_empty()).collect();
    if !done.is_empty()
        && !run.options.dry_run
        && let Some(ledger) = run.engine.writable_ledger()?
    {
        ledger.write(&run.knowledge.run, |ledger| {
            for (target, log) in done {
                let event = Event::new(&target.package.key, EventKind::Repair);
                ledger
                    .append(&Event { other_path: log.source.clone(), ..event }, &details_of(target, log))?;
            }
            Ok(())
        })?;
    }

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
    for ((target, mut log), report) in read_again.into_iter().zip(reports) {
        let mended = target.report.errors().filter(|error| !report.findings.contains(error));
        log.remarks.extend(mended.map(Finding::as_warning));
        if report.audit.verdict.is_some_and(|verdict| verdict <= Verdict::Damaged) && !has_refusal(&log) {
            log.refuse("it still fails, though all that could be proven was put back");
        }
        rows.push(row_of(Report { rank: target.report.rank, ..report }, log, run.options.dry_run));
    }
    Ok(rows)
}

/// What was wrong, and then where the bytes came from.
fn details_of(target: &RepairTarget, log: &RepairLog) -> Details {
    let Details { id, mut findings, .. } = target.report.details();
    findings.extend(log.steps.iter().chain(&log.remarks).take(MOST_STEPS_KEPT).cloned());
    Details { id, findings, ..Details::default() }
}

fn has_refusal(log: &RepairLog) -> bool {
    log.remarks.iter().any(|remark| remark.severity == Severity::Error)
}

fn row_of(mut report: Report, log: RepairLog, is_dry_run: bool) -> Report {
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
