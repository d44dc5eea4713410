//! `fonds copy` makes or completes a proven replica, or with `--dry-run` shows the plan for that.
//! The sources stay as they are.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{arguments::BatchArguments, config::Defaults, invocation::Invocation},
    engine::{CopyOptions, Error},
    report::JobKind,
};

/// Make or complete a proven replica, byte for byte, with its records and loose files
#[derive(Args)]
#[command(after_help = "Examples:
  fonds copy /archive --to /mnt/b --dry-run
  fonds copy /archive --to /mnt/b
  fonds copy /archive --to /mnt/b --update
  fonds copy --collection dark --to /mnt/b    From its first copy")]
pub struct CopyCommand {
    #[command(flatten)]
    batch: BatchArguments,
    /// The folder that is to be the replica
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Move a different file that is in the way to the quarantine, if the source passes its audit
    #[arg(long)]
    update: bool,
    /// Where replaced files are kept [default: .fonds-quarantine in the replica]
    #[arg(long, value_name = "DIR")]
    quarantine: Option<PathBuf>,
    /// Also fill a known folder that is now empty, and so may be a bare mount point
    #[arg(long)]
    yes: bool,
    /// Show the plan and the space needed, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl CopyCommand {
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        self.batch.default_bandwidth(defaults.bandwidth);
        if self.update {
            // Only the user knows which copy has the version that is to replace the other.
            return defaults.withhold_copies(&self.batch.paths, "copy --update");
        }
        defaults.give_first_copy(&mut self.batch.paths)
    }

    pub fn only_reads_ledger(&self) -> bool {
        self.batch.only_reads_ledger(self.dry_run)
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let options = CopyOptions {
            to: self.to,
            update: self.update,
            quarantine: self.quarantine,
            is_confirmed: self.yes,
            dry_run: self.dry_run,
            shard: self.batch.shard,
        };
        invocation.run_batch(JobKind::Change, &self.batch, |collection, sink| {
            engine.copy(collection, &options, control, sink)
        })
    }
}
