//! `fonds status` prints how a collection stands, from the ledger and a listing. It reads no content.

use std::{path::PathBuf, time::Duration};

use clap::Args;

use crate::{
    cli::{
        config::Defaults,
        invocation::Invocation,
        output::print,
        values::{OrOff, parse_time_or_off},
    },
    engine::{Collection, Error, Shard, StatusOptions},
    process::Outlet,
    report,
    store::Traffic,
};

/// Tell what has failed, is gone, is overdue or has too few copies; reads no content
#[derive(Args)]
#[command(after_help = "Examples:
  fonds status /archive
  fonds status /archive /replica /offsite --min-copies 2 --due 90d
  fonds status --collection dark
  fonds status /archive /replica --format prometheus > fonds.prom")]
pub struct StatusCommand {
    /// Packages or folders, on a disk or at s3://BUCKET/PREFIX; each counts as one copy
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail whatever has a good copy in fewer than this many of the PATHs
    #[arg(long, value_name = "N")]
    min_copies: Option<usize>,
    /// Report as overdue what was not checked in this time, or has a new time of modification
    #[arg(long, value_name = "TIME", value_parser = parse_time_or_off)]
    due: Option<OrOff<Duration>>,
    /// Report only share I of N, the same on every machine
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl StatusCommand {
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        self.due = self.due.or(defaults.due);
        self.min_copies = self.min_copies.or(defaults.min_copies);
        defaults.give_copies(&mut self.paths)
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, format, presentation } = invocation;
        let options = StatusOptions {
            min_copies: self.min_copies.unwrap_or(0),
            due: OrOff::value(self.due),
            shard: self.shard,
        };
        let mut status = engine.status(&self.paths, &options, control)?;
        let activity = invocation.activity(&self.paths, &Collection::default())?;
        status.summary.object_storage = Traffic::so_far();
        print(|output| {
            report::write_status(output, *format, presentation, &status, &activity, &mut Outlet::error())
        })?;
        Ok(status.summary.exit_status())
    }
}
