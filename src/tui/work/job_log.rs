//! When a job that reaches verdicts ends, it gets a headline and an entry in the log, which are written here.
//! Both put the worst news first, so that neither a narrow screen nor a long list can hide it.

use crate::{
    model::text,
    report::{Outcome, Report, Summary},
    tui::{
        message::JobEnding,
        passage::Passage,
        style::{BAD, MUTED, PLAIN},
        text::{number, pad, span},
    },
};

/// The headline of a job that was cancelled before it had a result.
pub const CANCELLED: &str = "cancelled.";
/// The log names no more packages than this for one job.
const MOST_REMARKS: usize = 200;
const RESULT_WORD_WIDTH: usize = 12;

/// What the log is going to say of single packages. It is gathered while the job runs.
#[derive(Default)]
pub struct PackageRemarks {
    with_errors: Vec<Passage>,
    others: Vec<Passage>,
}

impl PackageRemarks {
    pub fn add(&mut self, report: &Report) {
        let has_errors = report.errors().next().is_some();
        let remarks = if has_errors { &mut self.with_errors } else { &mut self.others };
        if remarks.len() >= MOST_REMARKS {
            return;
        }
        let Some(remark) = remark(report) else { return };
        let style = if has_errors { BAD } else { MUTED };
        let lead = span(pad(&result_word(report), RESULT_WORD_WIDTH), style);
        remarks.push(Passage::new(remark, PLAIN).led_by(lead));
    }

    pub fn into_ending(self, summary: &Summary) -> JobEnding {
        let mut details: Vec<Passage> =
            summary.lines().iter().map(|line| Passage::new(line, PLAIN)).collect();
        details.extend(self.with_errors.into_iter().chain(self.others).take(MOST_REMARKS));
        JobEnding { headline: headline(summary), details, is_trouble: summary.has_failure() }
    }
}

/// Returns a report's outcome, or else its verdict.
fn result_word(report: &Report) -> String {
    match (report.outcome(), report.audit.verdict) {
        (Some(outcome), _) => outcome.to_string(),
        (None, Some(verdict)) => verdict.to_string(),
        (None, None) => String::new(),
    }
}

/// Says where a package's output went, or else why the package failed or was skipped.
pub fn remark(report: &Report) -> Option<String> {
    if let Some(output) = report.output()
        && report.outcome() != Some(Outcome::Refused)
    {
        return Some(format!("{} → {}", report.file_name(), text::from_path(&output.path)));
    }
    let cause = match report.errors().next() {
        Some(error) => error,
        None if report.outcome() == Some(Outcome::Skipped) => report.findings.last()?,
        None => return None,
    };
    Some(format!("{}: {}", report.path_text(), cause.sentence()))
}

fn headline(summary: &Summary) -> String {
    let counts = counts_worst_first(summary).join(", ");
    if counts.is_empty() {
        let headline = if summary.interrupted { CANCELLED } else { "nothing is left to report." };
        return headline.into();
    }
    if summary.interrupted { format!("cancelled after {counts}.") } else { format!("{counts}.") }
}

/// Counts the outcomes of a job that has any, and otherwise its verdicts.
fn counts_worst_first(summary: &Summary) -> Vec<String> {
    if summary.outcomes.is_empty() {
        return summary
            .verdicts
            .iter()
            .map(|(verdict, &count)| format!("{} {verdict}", number(count)))
            .collect();
    }
    // Unlike verdicts, outcomes sort with the worst last.
    summary.outcomes.iter().rev().map(|(outcome, &count)| format!("{} {outcome}", number(count))).collect()
}
