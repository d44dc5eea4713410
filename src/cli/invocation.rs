//! One command's engine, its progress bar and its output.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::{
    engine::{Collection, Engine, Error, Sink},
    model::Fault,
    process::Outlet,
    report::{Activity, Command, Format, Printer, Summary},
    threads::Control,
};

const TICK: Duration = Duration::from_millis(150);
const BAR: &str = "{msg} [{wide_bar}] {bytes}/{total_bytes}, {binary_bytes_per_sec}, {eta} left";

pub struct Invocation {
    pub engine: Engine,
    pub control: Control,
    pub format: Format,
}

fn standard_output() -> BufWriter<Outlet> {
    BufWriter::new(Outlet::output())
}

/// A closed pipe is no success either: a report that was cut off is no pass.
pub fn output_failed(error: io::Error) -> Error {
    Fault::output(format!("the output cannot be written: {error}")).into()
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut output = standard_output();
    write(&mut output).and_then(|()| output.flush()).map_err(output_failed)
}

impl Invocation {
    pub fn discover(&self, paths: &[PathBuf]) -> Result<Collection, Error> {
        self.engine.discover(paths, &self.control, &mut |_| ())
    }

    /// Shows the job's progress by bytes on standard error, if that is a terminal and the job takes a while.
    pub fn with_progress<T>(&self, job: impl FnOnce(&ProgressBar) -> T) -> T {
        let bar = ProgressBar::hidden();
        if !io::stderr().is_terminal() {
            return job(&bar);
        }
        bar.set_style(
            ProgressStyle::with_template(BAR)
                .unwrap_or_else(|_| ProgressStyle::default_bar())
                .progress_chars("=> "),
        );
        let (running, finished) = crossbeam_channel::bounded::<()>(0);
        std::thread::scope(|scope| {
            let _ = std::thread::Builder::new().spawn_scoped(scope, || {
                while finished.recv_timeout(TICK).is_err_and(|error| error.is_timeout()) {
                    let progress = self.control.progress();
                    bar.set_length(progress.bytes_total);
                    bar.set_message(format!(
                        "{}/{} packages",
                        progress.packages_done, progress.packages_total
                    ));
                    bar.set_position(progress.bytes_done);
                    if bar.is_hidden() {
                        bar.set_draw_target(ProgressDrawTarget::stderr());
                    }
                }
                bar.finish_and_clear();
            });
            let _running = running;
            job(&bar)
        })
    }

    /// Runs a job, prints its reports and its summary, and returns its exit status.
    pub fn report(
        &self,
        command: Command,
        job: impl FnOnce(Sink) -> Result<Summary, Error>,
        activity: impl FnOnce() -> Result<Activity, Error>,
    ) -> Result<u8, Error> {
        let mut printer = Printer::new(standard_output(), self.format, command, console::colors_enabled());
        let mut printed = Ok(());
        let summary = self.with_progress(|bar| {
            job(&mut |reports| {
                if printed.is_ok() {
                    printed = bar.suspend(|| {
                        reports
                            .into_iter()
                            .try_for_each(|report| printer.add(report))
                            .and_then(|()| printer.flush())
                    });
                }
                if printed.is_err() {
                    self.control.cancel();
                }
            })
        });
        printed.map_err(output_failed)?;
        let summary = summary?;
        let activity = if self.format == Format::Html { activity()? } else { Activity::default() };
        printer.finish(&summary, &activity, &mut Outlet::error()).map_err(output_failed)?;
        Ok(summary.exit_status())
    }
}
