//! Writes a job's reports in path order, as soon as the format allows.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use super::{Activity, Format, History, Report, Summary, csv, html, json, package::Keyed, premis, table};
use crate::judge::Identifiers;

/// The sort of job, which decides the keys and columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Nothing was verified.
    List,
    /// Packages got verdicts.
    Verify,
    /// Packages also have outcomes.
    Change,
}

/// Takes reports in any order.
pub struct Printer<W> {
    output: W,
    format: Format,
    command: Command,
    colour: bool,
    has_started: bool,
    /// Reports that came before their turn.
    early: BTreeMap<usize, Report>,
    next_rank: usize,
    /// For formats that are written at the end.
    held: Vec<Report>,
    identifiers: Identifiers,
}

impl<W: Write> Printer<W> {
    /// `colour` applies to tables.
    pub fn new(output: W, format: Format, command: Command, colour: bool) -> Self {
        Self {
            output,
            format,
            command,
            colour,
            has_started: false,
            early: BTreeMap::new(),
            next_rank: 0,
            held: Vec::new(),
            identifiers: Identifiers::default(),
        }
    }

    fn streams(&self) -> bool {
        matches!(self.format, Format::Jsonl | Format::Csv)
            || (self.format == Format::Table && self.command != Command::List)
    }

    /// Adds one report, and writes all whose turn has come.
    pub fn add(&mut self, report: Report) -> io::Result<()> {
        self.early.insert(report.rank, report);
        while let Some(report) = self.early.remove(&self.next_rank) {
            self.next_rank += 1;
            self.emit(report)?;
        }
        Ok(())
    }

    /// Passes on what has been written so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    fn check_id(&mut self, report: &mut Report) {
        let (Some(id), Some(content)) = (&report.identity.id, report.audit.fingerprint) else { return };
        let Some(clash) = self.identifiers.add(id, &report.path_text(), content, self.held.len()) else {
            return;
        };
        if let Some(first) = self.held.get_mut(clash.first) {
            first.amend(|judgement| judgement.with_clash(clash.of_first));
        }
        report.amend(|judgement| judgement.with_clash(clash.of_this));
    }

    fn start(&mut self) -> io::Result<()> {
        match self.format {
            _ if std::mem::replace(&mut self.has_started, true) => Ok(()),
            Format::Csv => csv::write_header(&mut self.output, csv::columns(self.command)),
            Format::Table => table::write_audit_headings(&mut self.output, self.command),
            _ => Ok(()),
        }
    }

    fn emit(&mut self, mut report: Report) -> io::Result<()> {
        self.check_id(&mut report);
        if !self.streams() {
            self.held.push(report);
            return Ok(());
        }
        self.start()?;
        match self.format {
            Format::Jsonl => json::write_line(&mut self.output, &Keyed(&report, self.command)),
            Format::Csv => csv::write_report(&mut self.output, &report, self.command),
            _ => table::write_audit(&mut self.output, &report, self.command, self.colour),
        }
    }

    /// Writes the rest. A format that has no place for the summary puts it on `aside`.
    /// `activity` feeds the charts of the HTML page.
    pub fn finish(mut self, summary: &Summary, activity: &Activity, aside: &mut dyn Write) -> io::Result<()> {
        for report in std::mem::take(&mut self.early).into_values() {
            self.emit(report)?;
        }
        if self.format == Format::Csv {
            self.start()?;
        }
        let output = &mut self.output;
        match self.format {
            Format::Table => {
                if !self.held.is_empty() {
                    table::write_list(output, &self.held)?;
                }
                let gap = (summary.packages > 0).then(String::new);
                let caveat = (self.command == Command::List).then(|| "Nothing was verified.".into());
                table::write_lines(output, gap.into_iter().chain(summary.lines()).chain(caveat))?;
            }
            Format::Json => json::write_document(
                output,
                self.held.iter().map(|report| Keyed(report, self.command)),
                summary,
            )?,
            Format::Html => html::write(output, &self.held, summary, activity)?,
            Format::Premis => {
                premis::write(output, &|visit| self.held.iter().map(History::of_report).try_for_each(visit))?
            }
            Format::Jsonl | Format::Csv => {}
        }
        output.flush()?;
        if matches!(self.format, Format::Jsonl | Format::Csv | Format::Premis) {
            // The report is whole even if nobody hears this.
            let _ = table::write_lines(aside, summary.lines());
        }
        Ok(())
    }
}
