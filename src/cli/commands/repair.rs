//! `fonds repair` audits as `verify` does, and puts back from other copies what has failed.

use std::{path::PathBuf, time::Duration};

use clap::{Args, ValueHint};

use crate::{
    cli::{
        arguments::BatchArguments,
        config::Defaults,
        invocation::Invocation,
        values::{OrOff, Profile, parse_time_or_off},
    },
    engine::{Error, RepairOptions},
    report::JobKind,
};

/// Put back what is damaged or missing, with proven bytes from other copies
#[derive(Args)]
#[command(after_help = "Examples:
  fonds repair /archive --from /mnt/replica --dry-run
  fonds repair /archive --from /mnt/replica --from /mnt/offsite
  fonds repair /archive --from /mnt/replica --due 90d
  fonds repair /archive/0001.zip --from /mnt/replica --changed
  fonds repair --collection dark    Mend each copy from the others")]
pub struct RepairCommand {
    #[command(flatten)]
    batch: BatchArguments,
    /// Another copy of the collection or the package, which is only read; may be repeated [default: the other copies of --collection]
    #[arg(long, value_name = "COPY")]
    from: Vec<PathBuf>,
    /// Whether `from` holds all the copies of a collection, so that the PATHs may lie in them.
    #[arg(skip)]
    is_mutual: bool,
    /// Also put back what is changed, and move files that were added to a package to the quarantine
    #[arg(long)]
    changed: bool,
    /// Audit only what failed, what was not checked in this time, and what has a new size or time
    #[arg(long, value_name = "TIME", value_parser = parse_time_or_off)]
    due: Option<OrOff<Duration>>,
    /// Also hold each package to a profile, as verify does; no copy can mend a broken rule
    #[arg(long, value_name = "FILE|aip|off", value_hint = ValueHint::FilePath)]
    pub profile: Option<Profile>,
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
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        self.due = self.due.or(defaults.due);
        // An audit without the profile would pass what has broken it, and that would then not be due.
        self.profile = defaults.profile_unless(self.profile.take());
        self.batch.default_bandwidth(defaults.bandwidth);
        if self.yes {
            // The user has looked at one empty folder, and another copy may be unmounted too.
            defaults.withhold_copies(&self.batch.paths, "repair --yes")?;
        }
        if self.from.is_empty() {
            if defaults.copies.len() < 2 {
                return Err(Error::Usage(
                    "repair needs --from COPY, or a collection of several copies".into(),
                ));
            }
            self.from.clone_from(&defaults.copies);
            self.is_mutual = true;
        }
        defaults.give_copies(&mut self.batch.paths)
    }

    pub fn only_reads_ledger(&self) -> bool {
        self.batch.only_reads_ledger(self.dry_run)
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let options = RepairOptions {
            from: self.from,
            changed: self.changed,
            due: OrOff::value(self.due),
            shard: self.batch.shard,
            quarantine: self.quarantine,
            is_confirmed: self.yes,
            dry_run: self.dry_run,
        };
        if !self.is_mutual {
            return invocation.run_batch(JobKind::Repair, &self.batch, |collection, sink| {
                engine.repair(collection, &options, control, sink)
            });
        }
        invocation.run_job_that_searches(JobKind::Repair, &self.batch, |sink| {
            engine.repair_mutually(&self.batch.paths, &options, control, sink)
        })
    }
}
