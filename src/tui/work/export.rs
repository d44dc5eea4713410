//! An export writes the rows that are shown to a file, as `fonds verify` would report them. It verifies
//! nothing, so each row gets a note on the age of its verdict, and a verdict that no longer holds is left
//! out. The file appears only when it is complete, and never replaces another.

use std::{
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

use super::context::WorkContext;
use crate::{
    engine::Error,
    judge::Judgement,
    model::{Fault, text},
    report::{Activity, Format, JobKind, Presentation, Printer, Report, Summary},
    store::{Location, StagedWriter},
    threads::Control,
    tui::{
        message::JobEnding,
        state::{Health, LedgerHistory, PackageRow, Task},
    },
};

pub struct ExportTarget {
    pub path: PathBuf,
    pub format: Format,
}

/// Checks the path that the user typed. The plan and the job both use this.
pub fn export_target(context: &WorkContext, task: &Task) -> Result<ExportTarget, Error> {
    let path = context.packages.destination(&task.text)?;
    let Some(format) = format_of(&path) else {
        return Err(refusal(&path, "the name must end in .html, .csv, .json, .jsonl or .txt"));
    };
    if Location::of(&path).is_taken() {
        return Err(refusal(&path, "it exists, and is never overwritten"));
    }
    Ok(ExportTarget { path, format })
}

fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_ascii_lowercase().as_encoded_bytes() {
        b"html" => Some(Format::Html),
        b"csv" => Some(Format::Csv),
        b"json" => Some(Format::Json),
        b"jsonl" => Some(Format::Jsonl),
        b"txt" => Some(Format::Table),
        _ => None,
    }
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::Usage(format!("{}: {cause}", text::from_path(path)))
}

pub fn export(context: &WorkContext, task: &Task, control: &Control) -> Result<JobEnding, Error> {
    let ExportTarget { path, format } = export_target(context, task)?;
    let path_text = text::from_path(&path);
    let cannot_write = |error: io::Error| Fault::output(format!("{path_text} cannot be written: {error}"));

    let file = Location::of(&path).stage(control).map_err(cannot_write)?;
    let mut printer = Printer::new(
        BufWriter::new(StagedWriter::new(&*file)),
        format,
        JobKind::Verify,
        &[],
        Presentation::default(),
    );
    let mut summary = Summary { passed_over: context.packages.passed_over()?.to_vec(), ..Summary::default() };
    control.add_to_totals(task.rows.len(), 0);
    for (rank, row) in task.rows.iter().enumerate() {
        control.check()?;
        let report = Report { rank, ..report_of(context, row)? };
        summary.add(&report);
        printer.add(report).map_err(cannot_write)?;
        control.package_done();
    }
    let activity = if format == Format::Html { activity_of(context, task)? } else { Activity::default() };
    printer.finish(&summary, &activity, &mut io::sink()).map_err(cannot_write)?;
    file.publish().map_err(cannot_write)?;

    let headline = format!("{} written to {path_text}.", text::count(summary.packages, "package"));
    Ok(JobEnding::without_trouble(headline))
}

fn activity_of(context: &WorkContext, task: &Task) -> Result<Activity, Error> {
    let paths: Vec<PathBuf> = task.rows.iter().map(|row| row.report.path.clone()).collect();
    let collection = context.packages.of_rows(&task.rows).unwrap_or_default();
    context.engine.activity(&paths, &collection)
}

/// Makes a report of a row that cannot be taken for a fresher or a better one than it is.
fn report_of(context: &WorkContext, row: &PackageRow) -> Result<Report, Error> {
    let history = findings_from_ledger(context, row)?;
    let mut report = row.report.clone();
    let mut verdict = row.report.audit.verdict;
    if !verdict_still_holds(row) {
        verdict = None;
        report.audit.time = None;
        report.audit.coverage = None;
    }
    let judgement = Judgement::remembered(verdict, row.findings(&history).to_vec());
    Ok(report.with(judgement.with_age(note_on_age(row))))
}

/// Reads the findings of a failure that only the ledger knows of. For any other row the history stays empty.
fn findings_from_ledger(context: &WorkContext, row: &PackageRow) -> Result<LedgerHistory, Error> {
    if row.was_audited_in_this_run() || !row.has_failed_its_audit() {
        return Ok(LedgerHistory::default());
    }
    let package = context.packages.get(&row.report.path)?;
    let findings = match context.engine.history_of(&package)? {
        Some(history) => history.last_report().findings,
        None => Vec::new(),
    };
    Ok(LedgerHistory { findings, ..LedgerHistory::default() })
}

fn verdict_still_holds(row: &PackageRow) -> bool {
    row.report.audit.verdict.is_some_and(|verdict| Health::from(verdict) == row.health)
}

fn note_on_age(row: &PackageRow) -> String {
    let (Some(verdict), Some(time)) = (row.report.audit.verdict, row.report.audit.time) else {
        let note = if row.health == Health::Gone { "it is gone" } else { "it has not been audited" };
        return note.into();
    };
    let audit = format!("the audit of {time:.0} found it {verdict}");
    if verdict_still_holds(row) {
        audit
    } else if row.health == Health::Outdated {
        format!("{audit}, but it has been written to since")
    } else {
        format!("{audit}, but it is now {}", row.health)
    }
}
