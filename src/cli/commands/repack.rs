//! `fonds repack` migrates packages to proven zips, or with `--dry-run` shows the plan for that.
//! The sources stay as they are.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{arguments::BatchArguments, config::Defaults, invocation::Invocation},
    container::Container,
    engine::{Error, RepackOptions},
    report::JobKind,
};

/// Migrate each package that is not yet a zip to a proven deflate-9 zip
#[derive(Args)]
#[command(after_help = "Examples:
  fonds repack /archive --to /new --dry-run
  fonds repack /archive --to /new
  fonds repack /archive --to /new --only tar --copy-rest
  fonds repack old.tar --to /new --strip-root --name-by-id")]
pub struct RepackCommand {
    #[command(flatten)]
    batch: BatchArguments,
    /// Where the zips and their receipts go
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Show the plan and the space needed, and write no zip
    #[arg(long)]
    dry_run: bool,
    /// Also take zips, but never a WACZ
    #[arg(long)]
    recompress: bool,
    /// Of two different members with one name, take the later, as tar does
    #[arg(long)]
    keep_last: bool,
    /// Migrate what can be read of a damaged source; its zip stays damaged
    #[arg(long)]
    keep_damaged: bool,
    /// Lift a single wrapper folder, so that the descriptor is at the top
    #[arg(long)]
    strip_root: bool,
    /// Name each zip after its package's identifier
    #[arg(long)]
    name_by_id: bool,
    /// Spend more time for fewer bytes, still in plain deflate
    #[arg(long)]
    smallest: bool,
    /// Repack only these containers, such as tar (compressed or not), tar.gz, 7z or folder
    #[arg(long, value_name = "CONTAINER", value_delimiter = ',', value_parser = parse_container)]
    only: Vec<Container>,
    /// Also copy all that is not repacked, so that DIR is the whole collection
    #[arg(long)]
    copy_rest: bool,
    /// With --copy-rest, also fill a known folder that is now empty
    #[arg(long, requires = "copy_rest")]
    yes: bool,
}

fn parse_container(name: &str) -> Result<Container, String> {
    Container::all().find(|container| container.name() == name).ok_or_else(|| {
        let names: Vec<&str> = Container::all().map(Container::name).collect();
        format!("expected one of {}", names.join(", "))
    })
}

impl RepackCommand {
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        self.batch.default_bandwidth(defaults.bandwidth);
        defaults.give_first_copy(&mut self.batch.paths)
    }

    pub fn only_reads_ledger(&self) -> bool {
        self.batch.only_reads_ledger(self.dry_run)
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let options = RepackOptions {
            to: self.to,
            recompress: self.recompress,
            keep_last: self.keep_last,
            keep_damaged: self.keep_damaged,
            strip_root: self.strip_root,
            name_by_id: self.name_by_id,
            smallest: self.smallest,
            only: self.only,
            copy_rest: self.copy_rest,
            is_confirmed: self.yes,
            dry_run: self.dry_run,
            shard: self.batch.shard,
        };
        invocation.run_batch(JobKind::Change, &self.batch, |collection, sink| {
            engine.repack(collection, &options, control, sink)
        })
    }
}
