//! Each job is the same engine call as its command, with the default options. Its reports are passed to the
//! table as they come, and only the report of a real audit may change a row's verdict.

use std::{ffi::OsString, path::PathBuf};

use super::{
    context::WorkContext,
    export::export,
    job_log::{CANCELLED, PackageRemarks},
    scan,
};
use crate::{
    engine::{Error, Package, RepackOptions, Schedule, Sink},
    ledger::Query,
    model::{MemberPath, Set, Verdict, text},
    report::{Outcome, Report, Summary},
    threads::Control,
    tui::{
        message::{AuditedPackage, JobEnding, Message},
        state::{JobAction, MemberStates, Task, Ticket},
    },
};

pub fn run(
    context: &WorkContext,
    ticket: Ticket,
    task: &Task,
    control: &Control,
) -> Result<JobEnding, Error> {
    let ending = match &task.action {
        JobAction::Scan => scan::scan(context, control).map(|()| JobEnding::without_trouble(String::new())),
        JobAction::VerifyAll => verify_all(context, control),
        JobAction::Verify => verify(context, task, control),
        JobAction::Accept => accept(context, task, control),
        JobAction::Repack => repack(context, task, control),
        JobAction::Extract(member) => extract(context, task, member.as_slice(), control),
        JobAction::Export => export(context, task, control),
        JobAction::Search => search_members(context, ticket, &task.text, control),
    };
    match ending {
        Err(Error::Fault(fault)) if fault.is_cancelled() => Ok(JobEnding::without_trouble(CANCELLED.into())),
        ending => ending,
    }
}

/// Takes the reports of a job that reaches verdicts. It sends them to the table, and gathers the job's log.
struct ReportRelay<'c> {
    context: &'c WorkContext,
    reported_paths: Set<OsString>,
    remarks: PackageRemarks,
}

impl<'c> ReportRelay<'c> {
    fn new(context: &'c WorkContext) -> Self {
        Self { context, reported_paths: Set::default(), remarks: PackageRemarks::default() }
    }

    fn take(&mut self, reports: Vec<Report>) {
        for report in &reports {
            self.reported_paths.insert(report.path.clone().into());
            self.remarks.add(report);
        }
        let audits = reports.into_iter().filter(changes_its_row).map(without_listing);
        self.context.send_in_batches(audits, Message::Audited);
    }

    /// Ends a job that should have reported on each `expected` package. Any such package that got no report,
    /// and is gone, is sent as vanished.
    fn finish_expecting(self, expected: &[Package], summary: &Summary) -> JobEnding {
        if !summary.interrupted {
            let vanished = expected.iter().filter(|package| !self.has_reported(package) && package.is_gone());
            self.context.send_in_batches(vanished.map(|package| package.path.clone()), Message::Vanished);
        }
        self.finish(summary)
    }

    fn has_reported(&self, package: &Package) -> bool {
        self.reported_paths.contains(package.path.as_os_str())
    }

    fn finish(self, summary: &Summary) -> JobEnding {
        self.remarks.into_ending(summary)
    }
}

/// A verdict that was copied from a receipt has no time, and is no audit.
fn changes_its_row(report: &Report) -> bool {
    report.audit.time.is_some() || report.outcome() == Some(Outcome::Retired)
}

/// Replaces a report's listing with the states of its members, which take far less memory.
fn without_listing(mut report: Report) -> AuditedPackage {
    let member_states = report.listing.take().map(|listing| MemberStates::of(&listing));
    AuditedPackage { report, member_states }
}

/// Searches the folders again, and audits all that is there.
fn verify_all(context: &WorkContext, control: &Control) -> Result<JobEnding, Error> {
    let known = context.packages.all()?;
    let collection = context.engine.discover(&context.paths, control, &mut |_| ())?;
    scan::adopt(context, &collection);
    let mut relay = ReportRelay::new(context);
    let summary = context
        .engine
        .verify(&collection, &Schedule::default(), control, &mut |reports| relay.take(reports))?;
    Ok(relay.finish_expecting(&known, &summary))
}

fn verify(context: &WorkContext, task: &Task, control: &Control) -> Result<JobEnding, Error> {
    let chosen = context.packages.of_rows(&task.rows)?;
    let present = context.engine.without_absent(chosen.clone())?;
    let mut relay = ReportRelay::new(context);
    let summary =
        context.engine.verify(&present, &Schedule::default(), control, &mut |reports| relay.take(reports))?;
    Ok(relay.finish_expecting(&chosen.packages, &summary))
}

fn accept(context: &WorkContext, task: &Task, control: &Control) -> Result<JobEnding, Error> {
    let chosen = context.packages.of_rows(&task.rows)?.packages;
    let paths: Vec<PathBuf> = chosen.iter().map(|package| package.path.clone()).collect();
    let reason = &task.text;
    let mut relay = ReportRelay::new(context);
    let summary = context.engine.accept(&paths, reason, control, &mut |reports| relay.take(reports))?;
    Ok(relay.finish_expecting(&chosen, &summary))
}

/// Returns the options of a repack. The plan and the job both use these.
pub fn repack_options(context: &WorkContext, task: &Task) -> Result<RepackOptions, Error> {
    Ok(RepackOptions { to: context.packages.destination(&task.text)?, ..RepackOptions::default() })
}

fn repack(context: &WorkContext, task: &Task, control: &Control) -> Result<JobEnding, Error> {
    let options = repack_options(context, task)?;
    let chosen = context.packages.of_rows(&task.rows)?;
    let mut relay = ReportRelay::new(context);
    let summary = context.engine.repack(&chosen, &options, control, &mut |reports| relay.take(reports))?;
    Ok(relay.finish(&summary))
}

/// A package, and the folder into which it is to be extracted.
pub struct Extraction {
    pub package: Package,
    pub folder: PathBuf,
}

/// Gives each package of a task its folder. The plan and the job both use these.
pub fn extractions(context: &WorkContext, task: &Task) -> Result<Vec<Extraction>, Error> {
    let chosen = context.packages.of_rows(&task.rows)?;
    let folders = chosen.folders_below(&context.packages.destination(&task.text)?);
    context.packages.require_outside_packages(&folders)?;
    let pairs = chosen.packages.into_iter().zip(folders);
    Ok(pairs.map(|(package, folder)| Extraction { package, folder }).collect())
}

/// Extracts these members of each package, or every member if none is named.
fn extract(
    context: &WorkContext,
    task: &Task,
    members: &[MemberPath],
    control: &Control,
) -> Result<JobEnding, Error> {
    let mut relay = ReportRelay::new(context);
    let mut summary = Summary::default();
    for Extraction { package, folder } in extractions(context, task)? {
        let mut report = match context.engine.extract(&package, members, &folder, control) {
            Ok(report) => report,
            Err(_) if control.is_cancelled() => {
                summary.interrupted = true;
                break;
            }
            Err(error) => return Err(error),
        };
        summary.add(&report);
        // An extraction is not entered as an audit, so it may add a failure to a row but never clear one.
        // Without a time, the report leaves its row alone.
        let has_found_harm = report.audit.verdict.is_some_and(|verdict| verdict <= Verdict::Changed);
        if !has_found_harm {
            report.audit.time = None;
        }
        relay.take(vec![report]);
    }
    Ok(relay.finish(&summary))
}

fn search_members(
    context: &WorkContext,
    ticket: Ticket,
    words: &str,
    control: &Control,
) -> Result<JobEnding, Error> {
    let mut packages = context.packages.all()?;
    packages.retain(|package| !package.is_gone());
    let collection = context.engine.chosen_under(&context.paths, packages);

    let mut members_found = 0;
    let sink: Sink = &mut |mut reports| {
        reports.retain(|report| report.matches().is_some() || report.errors().next().is_some());
        for members in reports.iter().filter_map(Report::matches) {
            members_found += members.len();
        }
        context.send_in_batches(reports, |batch| Message::Matched(ticket, batch));
    };
    let summary = context.engine.list(&collection, Some(&Query::new(words)), control, sink)?;

    let mut headline = format!("{} found.", text::count(members_found, "member"));
    if summary.not_read > 0 {
        headline += &format!(" {} could not be searched in full.", text::count(summary.not_read, "package"));
    }
    if summary.interrupted {
        headline = format!("cancelled after {headline}");
    }
    Ok(JobEnding::without_trouble(headline))
}
