//! A job hands over its reports in any order, and a [`Printer`] writes them in path order.
//! JSON Lines, CSV and the table of an audit get each report as soon as all those before it have come.
//! The other formats need every report, so for them the printer holds the reports until the job ends.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    mem,
    path::PathBuf,
};

use super::{
    activity::Activity,
    audit_table::AuditTable,
    csv,
    format::{Format, JobKind},
    html,
    json::{self, JsonReport},
    package::Report,
    presentation::Presentation,
    summary::Summary,
    table,
};
use crate::{judge::Identifiers, model::exit_status};

/// Writes the reports and the summary of one job.
pub struct Printer<W> {
    output: W,
    format: Format,
    job_kind: JobKind,
    presentation: Presentation,
    audit_table: AuditTable,
    has_written_header: bool,
    /// The reports that came before their turn, by rank.
    early: BTreeMap<usize, Report>,
    /// The rank of the report whose turn is next.
    next_rank: usize,
    /// The reports so far, in order, if the format is written at the end.
    held: Vec<Report>,
    identifiers: Identifiers,
}

impl<W: Write> Printer<W> {
    /// `paths` are the PATHs of the command, from which a table on a terminal names its rows.
    pub fn new(
        output: W,
        format: Format,
        job_kind: JobKind,
        paths: &[PathBuf],
        presentation: Presentation,
    ) -> Self {
        Self {
            output,
            format,
            job_kind,
            audit_table: AuditTable::new(job_kind, paths, presentation.clone()),
            presentation,
            has_written_header: false,
            early: BTreeMap::new(),
            next_rank: 0,
            held: Vec::new(),
            identifiers: Identifiers::default(),
        }
    }

    /// Adds one report, and writes all whose turn has come.
    pub fn add(&mut self, report: Report) -> io::Result<()> {
        self.early.insert(report.rank, report);
        while let Some(report) = self.early.remove(&self.next_rank) {
            self.next_rank += 1;
            self.write_or_hold(report)?;
        }
        Ok(())
    }

    /// Passes on what has been written so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    /// Takes the reports that are wanted, and have not been written.
    pub fn take_reports(&mut self) -> Vec<Report> {
        let mut reports = mem::take(&mut self.held);
        reports.extend(mem::take(&mut self.early).into_values());
        reports.retain(|report| is_wanted(report, self.job_kind, &self.presentation));
        reports
    }

    /// Writes the remaining reports and the summary. If the format has no place for the summary, that goes to
    /// `summary_output`. Only the HTML page uses `activity`.
    pub fn finish(
        mut self,
        summary: &Summary,
        activity: &Activity,
        summary_output: &mut dyn Write,
    ) -> io::Result<()> {
        // These reports still wait for a rank that never came.
        for report in mem::take(&mut self.early).into_values() {
            self.write_or_hold(report)?;
        }
        let is_wanted = |report: &Report| is_wanted(report, self.job_kind, &self.presentation);
        // The page counts the packages that it leaves out.
        if self.format != Format::Html {
            self.held.retain(is_wanted);
        }
        match self.format {
            // The command line refuses metrics for every job that has reports.
            Format::Table | Format::Prometheus => self.finish_table(summary)?,
            Format::Json => self.write_json(summary)?,
            Format::Jsonl => {}
            // A CSV file has its header even if it has no rows.
            Format::Csv => self.write_csv_header_once()?,
            Format::Html => html::write_some(&mut self.output, &self.held, summary, activity, &is_wanted)?,
            // PREMIS is written from the ledger's events, before the printer finishes.
            Format::Premis => {}
        }
        self.output.flush()?;
        if matches!(self.format, Format::Jsonl | Format::Csv | Format::Premis) {
            table::write_aside(summary_output, &summary.lines());
        }
        Ok(())
    }

    /// Takes the report whose turn has come.
    fn write_or_hold(&mut self, mut report: Report) -> io::Result<()> {
        self.note_duplicate_identifier(&mut report);
        let job_kind = self.job_kind;
        let is_unwanted = !is_wanted(&report, job_kind, &self.presentation);
        match (self.format, job_kind) {
            (Format::Jsonl | Format::Csv | Format::Table, _) if is_unwanted => Ok(()),
            (Format::Jsonl, _) => {
                json::write_line(&mut self.output, &JsonReport { report: &report, job_kind })
            }
            (Format::Csv, _) => {
                self.write_csv_header_once()?;
                csv::write_report(&mut self.output, &report, job_kind)
            }
            (Format::Table, JobKind::Verify | JobKind::Change | JobKind::Repair) => {
                self.audit_table.write_row(&mut self.output, &report)
            }
            (Format::Table, JobKind::List)
            | (Format::Json | Format::Html | Format::Premis | Format::Prometheus, _) => {
                self.held.push(report);
                Ok(())
            }
        }
    }

    /// Adds a finding if an earlier package has the same identifier and other content.
    /// The earlier report gets a finding too, unless it has already been written.
    fn note_duplicate_identifier(&mut self, report: &mut Report) {
        let Some(id) = &report.identity.id else { return };
        let Some(fingerprint) = report.audit.fingerprint else { return };
        let place_in_held = self.held.len();
        let Some(clash) = self.identifiers.add(id, &report.path_text(), fingerprint, place_in_held) else {
            return;
        };
        if let Some(earlier) = self.held.get_mut(clash.first) {
            earlier.amend(|judgement| judgement.with_clash(clash.of_first));
        }
        report.amend(|judgement| judgement.with_clash(clash.of_this));
    }

    fn write_csv_header_once(&mut self) -> io::Result<()> {
        if self.has_written_header {
            return Ok(());
        }
        self.has_written_header = true;
        csv::write_report_header(&mut self.output, self.job_kind)
    }

    fn finish_table(&mut self, summary: &Summary) -> io::Result<()> {
        if self.job_kind == JobKind::List {
            table::write_list(&mut self.output, &self.held, summary, &self.presentation)
        } else {
            self.audit_table.finish(&mut self.output, summary)
        }
    }

    fn write_json(&mut self, summary: &Summary) -> io::Result<()> {
        let packages = self.held.iter().map(|report| JsonReport { report, job_kind: self.job_kind });
        json::write_document(&mut self.output, packages, summary)
    }
}

fn is_wanted(report: &Report, job_kind: JobKind, presentation: &Presentation) -> bool {
    !presentation.only_problems || Summary::exit_status_of(report, job_kind) != exit_status::SUCCESS
}
