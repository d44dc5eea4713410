//! `fonds show` describes one package in full. It verifies nothing, and fails if the package cannot be read.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{invocation::Invocation, output::print, progress::with_progress_bar},
    engine::Error,
    report::{self, Summary},
    store::Traffic,
};

/// Show one package's descriptor, resources and members
#[derive(Args)]
#[command(after_help = "Examples:
  fonds show /archive/0001.tar.gz
  fonds show /archive/0001.zip --format json")]
pub struct ShowCommand {
    /// An archive file or an unpacked package, on a disk or at s3://BUCKET/KEY
    package: PathBuf,
}

impl ShowCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, format, presentation } = invocation;
        let package = engine.package(&self.package, control)?;
        let report = with_progress_bar(control, |_| engine.open(&package, control))?;
        let summary = Summary { object_storage: Traffic::so_far(), ..Summary::of_report(&report) };
        print(|output| report::write_package(output, *format, presentation, &report, &summary))?;
        Ok(summary.exit_status())
    }
}
