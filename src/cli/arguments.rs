//! Some arguments belong to more than one command, and are declared here.
//! clap prints the doc comment of each field as its help, so those comments are part of the program's output.

use std::{ffi::OsString, num::NonZeroUsize, path::PathBuf};

use clap::{Args, builder::OsStringValueParser};

use super::values::{OrOff, parse_jobs, parse_rate_or_off};
use crate::{engine::Shard, model::NameEncoding, report::Format};

/// The options that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct CommonOptions {
    /// The form of the output
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Show only what needs attention; as a table, nothing at all if the exit status is 0
    #[arg(long, global = true)]
    pub problems: bool,
    /// Show every finding, with its digests, and name all that was passed over
    #[arg(long, short, global = true)]
    pub verbose: bool,
    /// The threads to keep busy [default: all cores]
    #[arg(long, short, global = true, value_name = "N", value_parser = parse_jobs)]
    pub jobs: Option<NonZeroUsize>,
    /// Use this collection of the configuration file: its options, and its copies if no PATH is given
    #[arg(long, global = true, value_name = "NAME")]
    pub collection: Option<String>,
    /// The configuration file [default: ~/.config/fonds/config.toml]
    #[arg(long, global = true, value_name = "FILE", env = "FONDS_CONFIG", value_parser = OsStringValueParser::new())]
    pub config: Option<OsString>,
    /// The ledger [default: the configuration's, or fonds/ledger.sqlite in the user's data folder]
    // The parser of a `PathBuf` would refuse an empty value, which here means the default.
    #[arg(long, global = true, value_name = "FILE", env = "FONDS_LEDGER", value_parser = OsStringValueParser::new())]
    pub ledger: Option<OsString>,
    /// Remember nothing, and compare with no baseline
    #[arg(long, global = true)]
    pub no_ledger: bool,
    /// Leave files and folders out of the search, by a gitignore pattern; may be repeated
    #[arg(long, global = true, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// The encoding of member names that are not UTF-8, such as latin1 or cp437
    #[arg(long, global = true, value_name = "NAME")]
    pub name_encoding: Option<NameEncoding>,
    /// Also hold Data Package descriptors against this JSON Schema
    #[arg(long, global = true, value_name = "FILE")]
    pub schema: Option<PathBuf>,
}

/// The arguments that `verify` and `repack` share.
#[derive(Args)]
pub struct BatchArguments {
    /// Packages or folders, on a disk or at s3://BUCKET/PREFIX
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Take only share I of N, the same on every machine
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// First take in this ledger's baselines and history; it is only read
    #[arg(long, value_name = "FILE", conflicts_with = "no_ledger")]
    pub baselines: Option<PathBuf>,
    /// Read at most this many bytes a second, such as 50M or 1GiB, or "off"
    #[arg(long, value_name = "RATE", value_parser = parse_rate_or_off)]
    pub bandwidth: Option<OrOff<u64>>,
}

impl BatchArguments {
    /// Takes the collection's `bandwidth`, unless the option is given.
    pub fn default_bandwidth(&mut self, bandwidth: Option<OrOff<u64>>) {
        self.bandwidth = self.bandwidth.or(bandwidth);
    }

    /// Whether the command writes nothing to the ledger. Even a dry run takes `--baselines` into the ledger.
    pub fn only_reads_ledger(&self, is_dry_run: bool) -> bool {
        is_dry_run && self.baselines.is_none()
    }
}
