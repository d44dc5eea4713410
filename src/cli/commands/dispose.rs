//! `fonds dispose` deletes what another folder is proven to hold. Without `--yes` it shows the plan for that.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{arguments::BatchArguments, config::Defaults, invocation::Invocation},
    engine::{DisposeOptions, Error},
    report::JobKind,
};

/// Delete what another folder is proven to hold, as a copy or as a zip with its receipt
#[derive(Args)]
#[command(after_help = "Examples:
  fonds dispose /archive --kept-in /new          Read both sides, and show the plan
  fonds dispose /archive --kept-in /new --yes    Read both sides, and delete
  fonds dispose old.tar --kept-in /new --yes")]
pub struct DisposeCommand {
    #[command(flatten)]
    batch: BatchArguments,
    /// The folder that holds the copies, or the zips and their receipts
    #[arg(long, value_name = "DIR")]
    kept_in: PathBuf,
    /// Delete what is proven
    #[arg(long)]
    yes: bool,
    /// Show the plan and delete nothing, even with --yes
    #[arg(long)]
    dry_run: bool,
}

impl DisposeCommand {
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        self.batch.default_bandwidth(defaults.bandwidth);
        defaults.withhold_copies(&self.batch.paths, "dispose")
    }

    fn may_delete(&self) -> bool {
        self.yes && !self.dry_run
    }

    pub fn only_reads_ledger(&self) -> bool {
        self.batch.only_reads_ledger(!self.may_delete())
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let options =
            DisposeOptions { may_delete: self.may_delete(), kept_in: self.kept_in, shard: self.batch.shard };
        invocation.run_job_that_searches(JobKind::Change, &self.batch, |sink| {
            engine.dispose(&self.batch.paths, &options, control, sink)
        })
    }
}
