//! `fonds repair` audits as `verify` does, and puts back from other copies what has failed.

use std::{path::PathBuf, time::Duration};

use clap::Args;

use crate::{
    cli::{arguments::BatchArguments, invocation::Invocation, values::parse_duration},
    engine::{Error, RepairOptions},
    report::JobKind,
};

/// Put back what is damaged or missing, with proven bytes from other copies
#[derive(Args)]
#[command(after_help = "Examples:
  fonds repair /archive --from /mnt/replica --dry-run
  fonds repair /archive --from /mnt/replica --from /mnt/offsite
  fonds repair /archive --from /mnt/replica --due 90d
  fonds repair /archive/0001.zip --from /mnt/replica --changed")]
pub struct RepairCommand {
    #[command(flatten)]
    batch: BatchArguments,
    /// Another copy of the collection or the package, which is only read; may be repeated
    #[arg(long, required = true, value_name = "COPY")]
    from: Vec<PathBuf>,
    /// Also put back what is changed, and move files that were added to a package to the quarantine
    #[arg(long)]
    changed: bool,
    /// Audit only what failed, what was not checked in this time, and what has a new size or time
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    due: Option<Duration>,
    /// Where replaced files go [default: .fonds-quarantine at the top of the collection]
    #[arg(long, value_name = "DIR")]
    quarantine: Option<PathBuf>,
    /// Also fill a known folder that is now empty
    #[arg(long)]
    yes: bool,
    /// Show what would be put back, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl RepairCommand {
    pub fn only_reads_ledger(&self) -> bool {
        self.batch.only_reads_ledger(self.dry_run)
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let options = RepairOptions {
            from: self.from,
            changed: self.changed,
            due: self.due,
            shard: self.batch.shard,
            quarantine: self.quarantine,
            is_confirmed: self.yes,
            dry_run: self.dry_run,
        };
        invocation.run_batch(JobKind::Repair, &self.batch, |collection, sink| {
            engine.repair(collection, &options, control, sink)
        })
    }
}
