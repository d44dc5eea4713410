//! A dry run of `accept` does all that a real one does, in a ledger that is thrown away. The functions here
//! reword its results, so that no report says that anything was accepted or retired.

use crate::{
    model::Outcome,
    report::{Report, Summary},
};

fn as_planned(outcome: Outcome) -> Outcome {
    match outcome {
        Outcome::Accepted | Outcome::Retired => Outcome::Planned,
        other => other,
    }
}

pub fn planned_reports(mut reports: Vec<Report>) -> Vec<Report> {
    for report in &mut reports {
        if let Some(outcome) = report.outcome() {
            report.set_outcome(as_planned(outcome));
        }
    }
    reports
}

pub fn planned_summary(mut summary: Summary) -> Summary {
    for (outcome, count) in std::mem::take(&mut summary.outcomes) {
        *summary.outcomes.entry(as_planned(outcome)).or_default() += count;
    }
    Summary { is_dry_run: true, ..summary }
}
