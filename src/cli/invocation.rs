//! An [`Invocation`] is what every command works with: the engine, the job's control and the output format.
//! It runs a job and prints the reports as they come. If they cannot be printed, it cancels the job and fails.

use std::{
    io::{self, Write},
    path::PathBuf,
    slice,
};

use super::{
    arguments::BatchArguments,
    output::{output_failed, print_histories, standard_output},
    progress::with_progress_bar,
    values::OrOff,
};
use crate::{
    engine::{Collection, Engine, Error, Sink},
    process::Outlet,
    report::{Activity, Format, JobKind, Presentation, Printer, Report, Summary, write_premis},
    store::Traffic,
    threads::Control,
};

pub struct Invocation {
    pub engine: Engine,
    pub control: Control,
    pub format: Format,
    pub presentation: Presentation,
}

impl Invocation {
    pub fn discover(&self, paths: &[PathBuf]) -> Result<Collection, Error> {
        self.engine.discover(paths, &self.control, &mut |_| ())
    }

    /// Finds the packages of a batch, and then applies its `--bandwidth` and its `--baselines`.
    pub fn prepare_batch(&self, batch: &BatchArguments) -> Result<Collection, Error> {
        let collection = self.discover(&batch.paths)?;
        self.apply_batch_options(batch)?;
        Ok(collection)
    }

    fn apply_batch_options(&self, batch: &BatchArguments) -> Result<(), Error> {
        if let Some(bytes_per_second) = OrOff::value(batch.bandwidth) {
            self.control.limit_bandwidth(bytes_per_second);
        }
        if let Some(baselines) = &batch.baselines {
            self.engine.merge(slice::from_ref(baselines))?;
        }
        Ok(())
    }

    /// The numbers for the charts of the HTML page. For any other format, the ledger is not asked for them.
    pub fn activity(&self, paths: &[PathBuf], found: &Collection) -> Result<Activity, Error> {
        if self.format == Format::Html { self.engine.activity(paths, found) } else { Ok(Activity::default()) }
    }

    /// Finds the packages of a batch, runs and prints a job that acts on them, and returns the exit status.
    pub fn run_batch(
        &self,
        job_kind: JobKind,
        batch: &BatchArguments,
        job: impl FnOnce(&Collection, Sink) -> Result<Summary, Error>,
    ) -> Result<u8, Error> {
        let collection = self.prepare_batch(batch)?;
        let summary = self.print_job_with_charts(
            job_kind,
            &batch.paths,
            |sink| job(&collection, sink),
            || self.activity(&batch.paths, &collection),
        )?;
        Ok(summary.exit_status())
    }

    /// Like [`Self::run_batch`], for a job that finds the packages itself.
    pub fn run_job_that_searches(
        &self,
        job_kind: JobKind,
        batch: &BatchArguments,
        job: impl FnOnce(Sink) -> Result<Summary, Error>,
    ) -> Result<u8, Error> {
        self.apply_batch_options(batch)?;
        let activity = || self.activity(&batch.paths, &Collection::default());
        Ok(self.print_job_with_charts(job_kind, &batch.paths, job, activity)?.exit_status())
    }

    /// Runs a job that yields a single report, and prints that report and its summary.
    pub fn print_single_change(&self, job: impl FnOnce() -> Result<Report, Error>) -> Result<Summary, Error> {
        self.print_job(JobKind::Change, &[], |sink| {
            let report = job()?;
            let summary = Summary::of_report(&report);
            sink(vec![report]);
            Ok(summary)
        })
    }

    /// Runs a job, and prints its reports and its summary.
    pub fn print_job(
        &self,
        job_kind: JobKind,
        paths: &[PathBuf],
        job: impl FnOnce(Sink) -> Result<Summary, Error>,
    ) -> Result<Summary, Error> {
        self.print_job_with_charts(job_kind, paths, job, || Ok(Activity::default()))
    }

    /// Runs and prints a job that can be written as an HTML page.
    /// `activity` is called after the job, so that the page's charts include the job's own audits.
    pub fn print_job_with_charts(
        &self,
        job_kind: JobKind,
        paths: &[PathBuf],
        job: impl FnOnce(Sink) -> Result<Summary, Error>,
        activity: impl FnOnce() -> Result<Activity, Error>,
    ) -> Result<Summary, Error> {
        let mut printer =
            Printer::new(standard_output(), self.format, job_kind, paths, self.presentation.clone());
        // A sink cannot return an error, so the first failure to print is kept here.
        let mut printed = Ok(());
        let job_result = with_progress_bar(&self.control, |bar| {
            job(&mut |reports| {
                if printed.is_ok() {
                    printed = bar.suspend(|| print_reports(&mut printer, reports));
                }
                if printed.is_err() {
                    self.control.cancel();
                }
            })
        });
        // A failure to print is reported first, since it is why the job was cancelled.
        printed.map_err(output_failed)?;
        let summary = Summary { object_storage: Traffic::so_far(), ..job_result? };
        if self.format == Format::Premis {
            let reports = printer.take_reports();
            let only_reported = self.presentation.only_problems;
            print_histories(
                |visit| self.engine.for_each_history_of_job(&reports, only_reported, visit),
                write_premis,
            )?;
        }
        printer.finish(&summary, &activity()?, &mut Outlet::error()).map_err(output_failed)?;
        Ok(summary)
    }
}

fn print_reports(printer: &mut Printer<impl Write>, reports: Vec<Report>) -> io::Result<()> {
    for report in reports {
        printer.add(report)?;
    }
    printer.flush()
}
