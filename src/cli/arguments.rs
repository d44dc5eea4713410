//! The command line, and its help.

use std::{ffi::OsString, num::NonZeroUsize, path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::{engine::Shard, model::NameEncoding, report::Format};

/// Audit, browse and migrate archival packages without unpacking them
///
/// A PATH is a package or a folder, which is searched to any depth. Without a command, fonds opens
/// the explorer. No command changes a package that it reads, or uses the network.
#[derive(Parser)]
#[command(
    name = "fonds",
    version,
    max_term_width = 100,
    after_help = "Examples:
  fonds /archive                        Browse a collection
  fonds verify /archive                 Check every member of every package
  fonds repack /archive --to /new       Migrate the tars to proven zips

Exit status: 0 all is well, 1 something failed, 2 the command could not do its job,
3 something stays unverified."
)]
pub struct Arguments {
    /// Packages or folders to explore [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The form of the output
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// The threads to keep busy [default: all cores]
    #[arg(long, short, global = true, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZeroUsize>,
    /// The ledger [default: fonds/ledger.sqlite in the user's data folder]
    #[arg(long, global = true, value_name = "FILE", env = "FONDS_LEDGER", value_parser = clap::builder::OsStringValueParser::new())]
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

#[derive(Subcommand)]
pub enum Command {
    /// Show one row per package, from its descriptor; verifies nothing
    #[command(after_help = "Examples:
  fonds list /archive
  fonds list /archive --where 0007.tiff --format csv")]
    List {
        /// Packages or folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Only packages with this in a title, identifier, keyword, member name or digest
        #[arg(long = "where", value_name = "TEXT")]
        query: Option<String>,
    },
    /// Show one package's descriptor, resources and members
    #[command(after_help = "Examples:
  fonds show /archive/0001.tar.gz
  fonds show /archive/0001.zip --format json")]
    Show {
        /// An archive file or an unpacked package
        package: PathBuf,
    },
    /// Read every byte and check every member
    #[command(after_help = "Examples:
  fonds verify /archive
  fonds verify /archive --due 90d --for 6h --bandwidth 200M
  fonds verify /archive --format html > report.html
  fonds verify /archive --shard 2/8 --ledger shard-2.sqlite --baselines main.sqlite")]
    Verify(Verify),
    /// Migrate each package that is not yet a zip to a proven deflate-9 zip
    #[command(after_help = "Examples:
  fonds repack /archive --to /new --dry-run
  fonds repack /archive --to /new
  fonds repack old.tar --to /new --strip-root --name-by-id")]
    Repack(Repack),
    /// Make a new package from a folder of files
    #[command(after_help = "Examples:
  fonds pack scans --to /archive --title 'Parish maps, 1850' --license CC0-1.0")]
    Pack(Pack),
    /// Tell whether two packages, or two collections, hold the same content
    #[command(after_help = "Examples:
  fonds compare 0001.tar.gz 0001.zip
  fonds compare /archive /replica")]
    Compare {
        /// A package or a folder
        a: PathBuf,
        /// Another
        b: PathBuf,
    },
    /// Unpack, verifying on the way
    #[command(after_help = "Examples:
  fonds extract 0001.tar.gz --to work
  fonds extract 0001.zip tiff/0007.tiff txt --to work")]
    Extract {
        /// An archive file or an unpacked package
        package: PathBuf,
        /// Files or folders in it [default: everything]
        #[arg(value_name = "MEMBER")]
        members: Vec<OsString>,
        /// Where to unpack; nothing there is overwritten
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
    },
    /// Write one member's bytes to standard output, verifying them
    #[command(after_help = "Examples:
  fonds cat 0001.zip datapackage.json
  fonds cat 0001.tar.gz tiff/0007.tiff > page.tiff")]
    Cat {
        /// An archive file or an unpacked package
        package: PathBuf,
        /// A file in it, from the package's root
        member: OsString,
    },
    /// Show past audits and migrations, from the ledger
    #[command(after_help = "Examples:
  fonds history /archive/0001.zip
  fonds history /archive --format premis > events.xml")]
    History {
        /// Packages or folders, which may be gone [default: everything]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Take a deliberate change, removal or move into the ledger
    #[command(after_help = "Examples:
  fonds accept /archive/0001.zip --reason 'Page 7 was scanned again'
  fonds accept /archive/0002.zip --reason 'Deaccessioned'
  fonds accept /archive --dry-run
  fonds accept /mnt/old --moved-to /mnt/new")]
    Accept(Accept),
    /// Work on ledgers
    #[command(
        subcommand,
        after_help = "Examples:
  fonds ledger merge shard-*.sqlite --ledger main.sqlite"
    )]
    Ledger(Ledger),
    /// Print a shell's completion script
    #[command(after_help = "Examples:
  fonds completions bash > ~/.local/share/bash-completion/completions/fonds")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, or write one for each command
    #[command(after_help = "Examples:
  fonds man | man -l -
  fonds man --to ~/.local/share/man/man1")]
    Man {
        /// The folder for all pages
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum Ledger {
    /// Join other ledgers into this one, in any order and any number of times
    #[command(after_help = "Examples:
  fonds ledger merge shard-*.sqlite --ledger main.sqlite")]
    Merge {
        /// The ledgers to take in, which stay as they are
        #[arg(required = true, value_name = "FILE")]
        others: Vec<PathBuf>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Profile {
    /// A plain deflated zip, named by its identifier, with its metadata at the top
    Aip,
}

/// What `verify` and `repack` share.
#[derive(Args)]
pub struct Batch {
    /// Packages or folders
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Take only share I of N, the same on every machine
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// First take in this ledger's baselines and history; it is only read
    #[arg(long, value_name = "FILE", conflicts_with = "no_ledger")]
    pub baselines: Option<PathBuf>,
    /// Read at most this many bytes a second, such as 50M or 1GiB
    #[arg(long, value_name = "RATE", value_parser = rate)]
    pub bandwidth: Option<u64>,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub batch: Batch,
    /// Take only what was not checked in this time, oldest first, what failed, and what has a new size or time
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub due: Option<Duration>,
    /// Start no package after this time, such as 6h or 45m
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    pub time_limit: Option<Duration>,
    /// Also check each package against a profile
    #[arg(long, value_enum)]
    pub profile: Option<Profile>,
}

#[derive(Args)]
pub struct Accept {
    /// Packages, loose files, lists or folders, which may be gone
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Why, for the history
    #[arg(long, value_name = "TEXT", required_unless_present_any = ["moved_to", "dry_run"])]
    pub reason: Option<String>,
    /// PATH has moved here; whatever matches its baseline here is settled
    #[arg(long, value_name = "NEW")]
    pub moved_to: Option<PathBuf>,
    /// Show what would be accepted, and leave the ledger as it is
    #[arg(long)]
    pub dry_run: bool,
    /// Also accept a folder from which everything known is gone
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Repack {
    #[command(flatten)]
    pub batch: Batch,
    /// Where the zips and their receipts go
    #[arg(long, value_name = "DIR")]
    pub to: PathBuf,
    /// Show the plan and the space needed, and write no zip
    #[arg(long)]
    pub dry_run: bool,
    /// Also take zips, but never a WACZ
    #[arg(long)]
    pub recompress: bool,
    /// Of two different members with one name, take the later, as tar does
    #[arg(long)]
    pub keep_last: bool,
    /// Migrate what can be read of a damaged source; its zip stays damaged
    #[arg(long)]
    pub keep_damaged: bool,
    /// Lift a single wrapper folder, so that the descriptor is at the top
    #[arg(long)]
    pub strip_root: bool,
    /// Name each zip after its package's identifier
    #[arg(long)]
    pub name_by_id: bool,
    /// Spend more time for fewer bytes, still in plain deflate
    #[arg(long)]
    pub smallest: bool,
}

#[derive(Args)]
pub struct Pack {
    /// The files to pack, which stay as they are
    pub folder: PathBuf,
    /// Where the zip goes
    #[arg(long, value_name = "DIR")]
    pub to: PathBuf,
    /// The identifier [default: the descriptor's, or a new UUID]
    #[arg(long)]
    pub id: Option<String>,
    /// The short name [default: the descriptor's, or the folder's]
    #[arg(long)]
    pub name: Option<String>,
    /// The title
    #[arg(long)]
    pub title: Option<String>,
    /// The description, in Markdown
    #[arg(long)]
    pub description: Option<String>,
    /// A licence's identifier or URL; can be repeated
    #[arg(long, visible_alias = "licence")]
    pub license: Vec<String>,
    /// A contributor's name; can be repeated
    #[arg(long)]
    pub contributor: Vec<String>,
    /// A source's title; can be repeated
    #[arg(long)]
    pub source: Vec<String>,
    /// A keyword; can be repeated
    #[arg(long)]
    pub keyword: Vec<String>,
    /// Spend more time for fewer bytes, still in plain deflate
    #[arg(long)]
    pub smallest: bool,
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse()
        .ok()
        .filter(|jobs: &NonZeroUsize| jobs.get() <= 4096)
        .ok_or("expected a number from 1 to 4096")
}

/// Months and years are counted back from today.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let span: Option<jiff::Span> = if text == "0" { Some(jiff::Span::new()) } else { text.parse().ok() };
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    let length = span
        .and_then(|span| now.checked_sub(span).ok())
        .and_then(|then| now.duration_since(&then).try_into().ok());
    length.ok_or("expected a time with its unit, such as 90d, 6h, 45m, 3mo or 1y")
}

fn rate(text: &str) -> Result<u64, &'static str> {
    let bytes = text.trim_end_matches("/s").parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64());
    bytes
        .filter(|&bytes| bytes >= 1000)
        .ok_or("expected at least 1000 bytes a second, such as 500K, 50M or 1GiB")
}
