//! `fonds verify` audits the packages that it finds, against their own records and against the ledger.
//! Its options can limit the run to the packages that are due, to a length of time, or to one shard.

use std::{path::Path, time::Duration};

use clap::{Args, ValueHint};

use crate::{
    cli::{
        arguments::BatchArguments,
        config::Defaults,
        invocation::Invocation,
        output::say,
        values::{OrOff, Profile, parse_time_or_off},
    },
    engine::{Collection, Error, Schedule},
    model::{Set, exit_status, text},
    report::{JobKind, Summary},
    store::Location,
};

/// Read every byte and check every member
#[derive(Args)]
#[command(after_help = "Examples:
  fonds verify /archive
  fonds verify /archive --due 90d --for 6h --bandwidth 200M
  fonds verify --collection dark
  fonds verify --collection dark --due off --for off
  fonds verify /deposits --profile btr-bagit-profile.json
  fonds verify /archive --format html > report.html
  fonds verify /archive --shard 2/8 --ledger shard-2.sqlite --baselines main.sqlite")]
pub struct VerifyCommand {
    #[command(flatten)]
    batch: BatchArguments,
    /// Take only what was not checked in this time, oldest first, what failed, and what has a new size or time; "off" takes everything
    #[arg(long, value_name = "TIME", value_parser = parse_time_or_off)]
    due: Option<OrOff<Duration>>,
    /// Start no package after this time, such as 6h or 45m, or "off"
    #[arg(long = "for", value_name = "TIME", value_parser = parse_time_or_off)]
    time_limit: Option<OrOff<Duration>>,
    /// Also hold each package to the BagIt profile in this file, or with "aip" to the AIP profile
    #[arg(long, value_name = "FILE|aip|off", value_hint = ValueHint::FilePath)]
    pub profile: Option<Profile>,
}

impl VerifyCommand {
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        self.due = self.due.or(defaults.due);
        self.time_limit = self.time_limit.or(defaults.time_limit);
        self.profile = defaults.profile_unless(self.profile.take());
        self.batch.default_bandwidth(defaults.bandwidth);
        defaults.give_copies(&mut self.batch.paths)
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let collection = invocation.prepare_batch(&self.batch)?;
        let schedule = Schedule {
            due: OrOff::value(self.due),
            time_limit: OrOff::value(self.time_limit),
            shard: self.batch.shard,
        };
        let summary = invocation.print_job_with_charts(
            JobKind::Verify,
            &self.batch.paths,
            |sink| engine.verify(&collection, &schedule, control, sink),
            || invocation.activity(&self.batch.paths, &collection),
        )?;
        let status = summary.exit_status();
        let Some(option) = self.option_with_rules(invocation) else { return Ok(status) };
        // This comes after the audit, since packages that have gone must be reported as missing.
        if status != exit_status::FAILURE
            && let Some(path) = path_without_package(&collection)
        {
            let path = text::from_path(path);
            return Err(Error::Usage(format!(
                "{path}: no package was found there, so {option} checked nothing"
            )));
        }
        say_what_escaped(option, &summary);
        Ok(status)
    }

    /// The option that adds the user's own rules to the audit. The ledger does not remember such rules.
    fn option_with_rules(&self, invocation: &Invocation) -> Option<&'static str> {
        if self.profile.is_some() {
            Some("--profile")
        } else if invocation.engine.settings().schema.is_some() {
            Some("--schema")
        } else {
            None
        }
    }
}

/// A file that is named beside packages is let through, since a shell's `*` also names their checksum lists.
fn path_without_package(collection: &Collection) -> Option<&Path> {
    let with_package: Set<&Path> =
        collection.packages.iter().flat_map(|package| package.key.ancestors()).collect();
    let is_folder = |path: &Path| Location::of(path).stat().is_ok_and(|status| status.is_folder());
    let root = collection.roots.iter().find(|root| {
        with_package.is_empty() || (is_folder(&root.path) && !with_package.contains(root.key.as_path()))
    })?;
    Some(&root.path)
}

/// A deposit that is a plain folder, or that was audited lately without the option, would seem to have passed.
fn say_what_escaped(option: &str, summary: &Summary) {
    let loose = summary.loose_files;
    let loose_files = loose.matched + loose.new + loose.not_due;
    if loose_files > 0 {
        say(&format!("{option} was not applied to {} outside any package", text::count(loose_files, "file")));
    }
    if summary.not_due > 0 {
        say(&format!(
            "{option} was not applied to {} that --due skipped",
            text::count(summary.not_due, "package")
        ));
    }
}
