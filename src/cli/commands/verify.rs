//! `fonds verify` audits the packages that it finds, against their own records and against the ledger.
//! Its options can limit the run to the packages that are due, to a length of time, or to one shard.

use std::time::Duration;

use clap::{Args, ValueEnum};

use crate::{
    cli::{arguments::BatchArguments, invocation::Invocation, values::parse_duration},
    engine::{Error, Schedule},
    report::JobKind,
};

/// Read every byte and check every member
#[derive(Args)]
#[command(after_help = "Examples:
  fonds verify /archive
  fonds verify /archive --due 90d --for 6h --bandwidth 200M
  fonds verify /archive --format html > report.html
  fonds verify /archive --shard 2/8 --ledger shard-2.sqlite --baselines main.sqlite")]
pub struct VerifyCommand {
    #[command(flatten)]
    batch: BatchArguments,
    /// Take only what was not checked in this time, oldest first, what failed, and what has a new size or time
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    due: Option<Duration>,
    /// Start no package after this time, such as 6h or 45m
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Also check each package against a profile
    #[arg(long, value_enum)]
    profile: Option<Profile>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Profile {
    /// A plain deflated zip, named by its identifier, with its metadata at the top
    Aip,
}

impl VerifyCommand {
    pub fn checks_aip_profile(&self) -> bool {
        self.profile == Some(Profile::Aip)
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let collection = invocation.prepare_batch(&self.batch)?;
        let schedule = Schedule { due: self.due, time_limit: self.time_limit, shard: self.batch.shard };
        let summary = invocation.print_job_with_charts(
            JobKind::Verify,
            |sink| engine.verify(&collection, &schedule, control, sink),
            || invocation.activity(&self.batch.paths, &collection),
        )?;
        Ok(summary.exit_status())
    }
}
