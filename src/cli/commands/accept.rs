//! `fonds accept` tells the ledger that a change, a removal or a move was deliberate.
//! A folder from which everything is gone may only be unmounted, so accepting that loss also takes `--yes`.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{config::Defaults, invocation::Invocation, output::say},
    engine::{AcceptOptions, Error},
    report::JobKind,
};

/// Take a deliberate change, removal or move into the ledger
#[derive(Args)]
#[command(after_help = "Examples:
  fonds accept /archive/0001.zip --reason 'Page 7 was scanned again'
  fonds accept /archive/0002.zip --reason 'Deaccessioned'
  fonds accept /archive --dry-run
  fonds accept /mnt/old --moved-to /mnt/new")]
pub struct AcceptCommand {
    /// Packages, loose files, lists or folders, which may be gone
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Why, for the history
    #[arg(long, value_name = "TEXT", required_unless_present_any = ["moved_to", "dry_run"])]
    reason: Option<String>,
    /// PATH has moved here; whatever matches its baseline here is settled
    #[arg(long, value_name = "NEW")]
    moved_to: Option<PathBuf>,
    /// Show what would be accepted, and leave the ledger as it is
    #[arg(long)]
    dry_run: bool,
    /// Also accept a folder from which everything known is gone
    #[arg(long)]
    yes: bool,
}

impl AcceptCommand {
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        if self.dry_run {
            return defaults.give_copies(&mut self.paths);
        }
        // One reason would otherwise cover whatever has changed in any copy, and make its rot a baseline.
        defaults.withhold_copies(&self.paths, "accept")
    }

    pub fn only_reads_ledger(&self) -> bool {
        self.dry_run
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let options = AcceptOptions {
            reason: self.reason,
            moved_to: self.moved_to,
            is_confirmed: self.yes,
            dry_run: self.dry_run,
        };
        let summary = invocation.print_job(JobKind::Change, &self.paths, |sink| {
            engine.accept_with(&self.paths, &options, control, sink)
        })?;
        if !summary.vanished_folders.is_empty() {
            say(
                "nothing in that folder was retired. If it is the right place and its loss is real, add --yes",
            );
        }
        Ok(summary.exit_status())
    }
}
