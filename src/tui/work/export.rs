//! Writes the rows that are shown as a report.

use std::{
    io::{self, BufWriter},
    path::PathBuf,
};

use super::Context;
use crate::{
    engine::Error,
    judge::Judgement,
    model::{Fault, Verdict, text},
    report::{Activity, Command, Format, Printer, Report, Summary},
    store::{Location, StagedWriter},
    threads::Control,
    tui::{
        message::Ending,
        state::{Basis, Health, Past, Row, Task},
    },
};

const FORMATS: [(&str, Format); 5] = [
    ("html", Format::Html),
    ("csv", Format::Csv),
    ("json", Format::Json),
    ("jsonl", Format::Jsonl),
    ("txt", Format::Table),
];

impl Context {
    pub(super) fn export_target(&self, task: &Task) -> Result<(PathBuf, Format), Error> {
        let path = self.holdings.destination(&task.text)?;
        let refuse = |cause: &str| Err(Error::Usage(format!("{}: {cause}", text::from_path(&path))));
        let extension = path.extension().unwrap_or_default();
        match FORMATS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)) {
            None => refuse("the name must end in .html, .csv, .json, .jsonl or .txt"),
            Some(_) if Location::of(&path).is_taken() => refuse("it exists, and is never overwritten"),
            Some(&(_, format)) => Ok((path, format)),
        }
    }

    /// A report that cannot be taken for a fresher or a better one than it is.
    fn exported(&self, row: &Row) -> Result<Report, Error> {
        let mut past = Past::default();
        if row.basis != Basis::Audited && row.report.audit.verdict.is_some_and(Verdict::is_failure) {
            let history = self.engine.history_of(&self.holdings.get(&row.report.path)?)?;
            past.findings = history.map(|history| history.last_report().findings).unwrap_or_default();
        }
        let mut report = row.report.clone();
        let audit = report
            .audit
            .verdict
            .zip(report.audit.time)
            .map(|(verdict, time)| format!("the audit of {time:.0} found it {verdict}"));
        let still_holds = report.audit.verdict.map(Health::from) == Some(row.health);
        let note = match (audit, row.health) {
            (None, Health::Gone) => "it is gone".into(),
            (None, _) => "it has not been audited".into(),
            (Some(audit), _) if still_holds => audit,
            (Some(audit), Health::Outdated) => format!("{audit}, but it has been written to since"),
            (Some(audit), health) => format!("{audit}, but it is now {health}"),
        };
        if !still_holds {
            (report.audit.time, report.audit.coverage) = (None, None);
        }
        let judgement =
            Judgement::remembered(report.audit.verdict.filter(|_| still_holds), row.findings(&past).to_vec());
        Ok(report.with(judgement.with_age(note)))
    }

    pub(super) fn export(&self, task: &Task, control: &Control) -> Result<Ending, Error> {
        let (path, format) = self.export_target(task)?;
        let failed = |error: io::Error| {
            Fault::output(format!("{} cannot be written: {error}", text::from_path(&path)))
        };
        let file = Location::of(&path).stage().map_err(failed)?;
        let mut printer =
            Printer::new(BufWriter::new(StagedWriter::new(&*file)), format, Command::Verify, false);
        let mut summary =
            Summary { passed_over: self.holdings.passed_over()?.to_vec(), ..Summary::default() };
        control.expect(task.rows.len(), 0);
        for (rank, row) in task.rows.iter().enumerate() {
            control.check()?;
            let report = Report { rank, ..self.exported(row)? };
            summary.add(&report);
            printer.add(report).map_err(failed)?;
            control.package_done();
        }
        let activity = match format {
            Format::Html => {
                let paths: Vec<PathBuf> = task.rows.iter().map(|row| row.report.path.clone()).collect();
                self.engine.activity(&paths, &self.holdings.chosen(&task.rows).unwrap_or_default())?
            }
            _ => Activity::default(),
        };
        printer.finish(&summary, &activity, &mut io::sink()).map_err(failed)?;
        file.publish().map_err(failed)?;
        Ok(Ending::plain(format!(
            "{} written to {}.",
            text::count(summary.packages, "package"),
            text::from_path(&path)
        )))
    }
}
