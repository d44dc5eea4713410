//! Each action, as the engine call of its command.

use std::{ffi::OsString, path::PathBuf};

use super::Context;
use crate::{
    engine::{Collection, Error, Package, RepackOptions, Schedule, Sink},
    ledger::Query,
    model::{MemberPath, Set, Verdict, text},
    report::{Outcome, Report, Summary},
    threads::Control,
    tui::{
        look::{BAD, MUTED, PLAIN},
        message::{Ending, Message},
        state::{Action, MemberStates, Task, Ticket},
        text::{Passage, number, pad, span},
    },
};

/// The log names no more packages than this for one job.
const MOST_DETAILS: usize = 200;
const CANCELLED: &str = "cancelled.";

impl Ending {
    pub fn plain(headline: String) -> Self {
        Self { headline, details: Vec::new(), is_trouble: false }
    }
}

/// Why a package came to no good, or where its output went.
pub fn remark(report: &Report) -> Option<String> {
    let cause = report
        .errors()
        .next()
        .or(report.findings.last().filter(|_| report.outcome() == Some(Outcome::Skipped)));
    let output =
        report.output().map(|output| &output.path).filter(|_| report.outcome() != Some(Outcome::Refused));
    let name = report.file_name();
    match (output, cause) {
        (Some(output), _) => Some(format!("{name} → {}", text::from_path(output))),
        (None, Some(cause)) => Some(format!("{}: {}", report.path_text(), cause.sentence())),
        (None, None) => None,
    }
}

/// The worst first, so that a narrow screen never cuts it off.
fn headline(summary: &Summary) -> String {
    let counts: Vec<String> = if summary.outcomes.is_empty() {
        summary.verdicts.iter().map(|(verdict, &count)| format!("{} {verdict}", number(count))).collect()
    } else {
        summary
            .outcomes
            .iter()
            .rev()
            .map(|(outcome, &count)| format!("{} {outcome}", number(count)))
            .collect()
    };
    match (summary.interrupted, counts.join(", ")) {
        (true, counts) if counts.is_empty() => CANCELLED.into(),
        (false, counts) if counts.is_empty() => "nothing is left to report.".into(),
        (true, counts) => format!("cancelled after {counts}."),
        (false, counts) => format!("{counts}."),
    }
}

impl Context {
    pub(super) fn run(&self, ticket: Ticket, task: &Task, control: &Control) -> Result<Ending, Error> {
        let (engine, schedule) = (&self.engine, Schedule::default());
        let ending = match &task.action {
            Action::Scan => self.scan(control).map(|()| Ending::plain(String::new())),
            Action::VerifyAll => self.audit(&self.holdings.all()?, |sink| {
                let collection = engine.discover(&self.paths, control, &mut |_| ())?;
                self.adopt(&collection);
                engine.verify(&collection, &schedule, control, sink)
            }),
            Action::Verify => {
                let chosen = self.holdings.chosen(&task.rows)?;
                let present = engine.without_absent(chosen.clone())?;
                self.audit(&chosen.packages, |sink| engine.verify(&present, &schedule, control, sink))
            }
            Action::Accept => {
                let chosen = self.holdings.chosen(&task.rows)?.packages;
                let paths: Vec<PathBuf> = chosen.iter().map(|package| package.path.clone()).collect();
                self.audit(&chosen, |sink| engine.accept(&paths, &task.text, control, sink))
            }
            Action::Repack => self.audit(&[], |sink| self.repack(task, false, control, sink)),
            Action::Extract(member) => {
                self.audit(&[], |sink| self.extract(task, member.as_slice(), control, sink))
            }
            Action::Export => self.export(task, control),
            Action::Search => self.search_members(ticket, &task.text, control),
        };
        match ending {
            Err(Error::Fault(fault)) if fault.is_cancelled() => Ok(Ending::plain(CANCELLED.into())),
            ending => ending,
        }
    }

    /// Runs a job that reaches verdicts, and passes them on. It should account for each `expected` package.
    fn audit(
        &self,
        expected: &[Package],
        job: impl FnOnce(Sink) -> Result<Summary, Error>,
    ) -> Result<Ending, Error> {
        let (mut reported, mut troubles, mut others) = (Set::<OsString>::default(), Vec::new(), Vec::new());
        let summary = job(&mut |reports| {
            for report in &reports {
                reported.insert(report.path.clone().into());
                let (remarks, style) = if report.errors().next().is_some() {
                    (&mut troubles, BAD)
                } else {
                    (&mut others, MUTED)
                };
                let outcome = report.outcome().map(|outcome| outcome.to_string());
                let word =
                    outcome.or(report.audit.verdict.map(|verdict| verdict.to_string())).unwrap_or_default();
                if remarks.len() < MOST_DETAILS {
                    remarks.extend(
                        remark(report)
                            .map(|remark| Passage::new(remark, PLAIN).led_by(span(pad(&word, 12), style))),
                    );
                }
            }
            // A verdict copied from a receipt has no time, and is no audit.
            let audits = reports
                .into_iter()
                .filter(|report| report.audit.time.is_some() || report.outcome() == Some(Outcome::Retired));
            let with_states = audits.map(|mut report| {
                let states = report.listing.take().map(|listing| MemberStates::of(&listing));
                (report, states)
            });
            self.send_all(with_states, Message::Audited);
        })?;
        if !summary.interrupted {
            let vanished = expected
                .iter()
                .filter(|package| !reported.contains(package.path.as_os_str()) && package.is_gone());
            self.send_all(vanished.map(|package| package.path.clone()), Message::Vanished);
        }
        let mut details: Vec<_> = summary.lines().iter().map(|line| Passage::new(line, PLAIN)).collect();
        let headline = headline(&summary);
        details.extend(troubles.into_iter().chain(others).take(MOST_DETAILS));
        Ok(Ending { headline, details, is_trouble: summary.exit_status() == 1 })
    }

    pub(super) fn repack(
        &self,
        task: &Task,
        dry_run: bool,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let options =
            RepackOptions { to: self.holdings.destination(&task.text)?, dry_run, ..RepackOptions::default() };
        self.engine.repack(&self.holdings.chosen(&task.rows)?, &options, control, sink)
    }

    /// Each package with the folder that it is extracted to.
    pub(super) fn extractions(&self, task: &Task) -> Result<Vec<(Package, PathBuf)>, Error> {
        let chosen = self.holdings.chosen(&task.rows)?;
        let folders = chosen.folders_below(&self.holdings.destination(&task.text)?);
        self.holdings.admit(&folders)?;
        Ok(chosen.packages.into_iter().zip(folders).collect())
    }

    fn extract(
        &self,
        task: &Task,
        members: &[MemberPath],
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let mut summary = Summary::default();
        for (package, folder) in self.extractions(task)? {
            let mut report = match self.engine.extract(&package, members, &folder, control) {
                Err(_) if control.is_cancelled() => return Ok(Summary { interrupted: true, ..summary }),
                report => report?,
            };
            summary.add(&report);
            // It was not entered as an audit, so it may add a failure but never clear one.
            report
                .audit
                .time
                .take_if(|_| report.audit.verdict.is_none_or(|verdict| verdict > Verdict::Changed));
            sink(vec![report]);
        }
        Ok(summary)
    }

    fn search_members(&self, ticket: Ticket, words: &str, control: &Control) -> Result<Ending, Error> {
        let present = self.holdings.all()?.into_iter().filter(|package| !package.is_gone());
        let (collection, mut members) = (Collection::chosen(present.collect()), 0);
        let summary =
            self.engine.list(&collection, Some(&Query::new(words)), control, &mut |mut reports| {
                reports.retain(|report| report.matches().is_some() || report.errors().next().is_some());
                members += reports.iter().filter_map(Report::matches).map(<[_]>::len).sum::<usize>();
                self.send_all(reports, |reports| Message::Matched(ticket, reports));
            })?;
        let mut headline = format!("{} found.", text::count(members, "member"));
        if summary.not_read > 0 {
            headline +=
                &format!(" {} could not be searched in full.", text::count(summary.not_read, "package"));
        }
        Ok(Ending::plain(if summary.interrupted { format!("cancelled after {headline}") } else { headline }))
    }
}
