//! Each command has a file here, with its arguments, its help and a `run` that returns the exit status.
//! To add a command, write such a file, give it a variant of [`Command`], and go through the methods of that enum.
//!
//! clap prints the doc comments of these structs and their fields as the help, so those comments are part of the
//! program's output.

mod accept;
mod cat;
mod compare;
mod completions;
mod copy;
mod dispose;
mod extract;
mod find;
mod history;
mod ledger;
mod list;
mod man;
mod pack;
mod repack;
mod repair;
mod show;
mod status;
mod verify;

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use super::{
    arguments::CommonOptions, config::Defaults, invocation::Invocation, ledger_path::LedgerNaming,
    values::Profile,
};
use crate::engine::Error;

const EXAMPLES: &str = "Examples:
  fonds /archive                        Browse a collection
  fonds verify /archive                 Check every member of every package
  fonds verify s3://vault/archive       Do the same in object storage
  fonds verify --collection dark        Audit the copies that the configuration file names
  fonds repack /archive --to /new       Migrate the tars to proven zips

Exit status: 0 all is well, 1 something failed, 2 the command could not do its job,
3 something stays unverified.";

const SCHEDULE_EXAMPLE: &str = r#"To name a collection, write this in ~/.config/fonds/config.toml:
  [collections.dark]
  copies = ["/mnt/a", "/mnt/b"]
  min-copies = 2
  due = "90d"

To audit it every night, with mail only about trouble, add this by `crontab -e`:
  0 1 * * * /usr/local/bin/fonds verify --collection dark --problems"#;

/// Audit, browse and migrate archival packages without unpacking them
///
/// A PATH is a package or a folder, which is searched to any depth. It may be s3://BUCKET/PREFIX,
/// and so may a DIR or a COPY; the usual AWS_* variables and ~/.aws give the keys and the endpoint.
/// Nothing else uses the network. Without a command, fonds opens the explorer. Only `dispose`
/// deletes anything.
#[derive(Parser)]
#[command(
    name = "fonds",
    version,
    max_term_width = 100,
    after_help = EXAMPLES,
    after_long_help = format!("{EXAMPLES}\n\n{SCHEDULE_EXAMPLE}")
)]
pub struct CommandLine {
    /// Packages or folders to explore, on a disk or at s3://BUCKET/PREFIX [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: CommonOptions,
}

// The help lists the commands in this order. A doc comment on a variant would replace that command's own help.
#[derive(Subcommand)]
pub enum Command {
    List(list::ListCommand),
    Show(show::ShowCommand),
    Find(find::FindCommand),
    Verify(verify::VerifyCommand),
    Status(status::StatusCommand),
    Repair(repair::RepairCommand),
    Repack(repack::RepackCommand),
    Copy(copy::CopyCommand),
    Dispose(dispose::DisposeCommand),
    Pack(pack::PackCommand),
    Compare(compare::CompareCommand),
    Extract(extract::ExtractCommand),
    Cat(cat::CatCommand),
    History(history::HistoryCommand),
    Accept(accept::AcceptCommand),
    #[command(subcommand)]
    Ledger(ledger::LedgerCommand),
    Completions(completions::CompletionsCommand),
    Man(man::ManCommand),
}

impl Command {
    /// The command that lists every package at these paths.
    pub fn list(paths: Vec<PathBuf>) -> Self {
        Self::List(list::ListCommand::of_all(paths))
    }

    /// Fills in the PATHs and options that the command line has left out. Fails if a PATH is still lacking.
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        match self {
            Self::List(command) => defaults.give_copies(&mut command.paths)?,
            Self::Find(command) => defaults.give_copies(&mut command.paths)?,
            Self::History(command) => defaults.offer_copies(&mut command.paths),
            Self::Verify(command) => command.configure(defaults)?,
            Self::Status(command) => command.configure(defaults)?,
            Self::Repair(command) => command.configure(defaults)?,
            Self::Repack(command) => command.configure(defaults)?,
            Self::Copy(command) => command.configure(defaults)?,
            Self::Dispose(command) => command.configure(defaults)?,
            Self::Pack(command) => command.configure(defaults),
            Self::Compare(command) => command.configure(defaults)?,
            Self::Accept(command) => command.configure(defaults)?,
            // These take only the common options from a collection, such as its ledger.
            Self::Show(_)
            | Self::Extract(_)
            | Self::Cat(_)
            | Self::Ledger(_)
            | Self::Completions(_)
            | Self::Man(_) => {}
        }
        Ok(())
    }

    /// Runs the command, and returns its exit status.
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        match self {
            Self::List(command) => command.run(invocation),
            Self::Show(command) => command.run(invocation),
            Self::Find(command) => command.run(invocation),
            Self::Verify(command) => command.run(invocation),
            Self::Status(command) => command.run(invocation),
            Self::Repair(command) => command.run(invocation),
            Self::Repack(command) => command.run(invocation),
            Self::Copy(command) => command.run(invocation),
            Self::Dispose(command) => command.run(invocation),
            Self::Pack(command) => command.run(invocation),
            Self::Compare(command) => command.run(invocation),
            Self::Extract(command) => command.run(invocation),
            Self::Cat(command) => command.run(invocation),
            Self::History(command) => command.run(invocation),
            Self::Accept(command) => command.run(invocation),
            Self::Ledger(command) => command.run(invocation),
            Self::Completions(command) => command.run(CommandLine::command()),
            Self::Man(command) => command.run(CommandLine::command()),
        }
    }

    pub fn can_write_html_and_premis(&self) -> bool {
        matches!(
            self,
            Self::Verify(_)
                | Self::Repair(_)
                | Self::Repack(_)
                | Self::Copy(_)
                | Self::Dispose(_)
                | Self::History(_)
        )
    }

    /// Whether the command tells what needs attention from what does not, as `--problems` requires.
    pub fn judges(&self) -> bool {
        matches!(
            self,
            Self::Verify(_)
                | Self::Status(_)
                | Self::Repair(_)
                | Self::Repack(_)
                | Self::Copy(_)
                | Self::Dispose(_)
                | Self::Pack(_)
                | Self::Compare(_)
                | Self::Extract(_)
                | Self::Accept(_)
        )
    }

    pub fn profile(&self) -> Option<&Profile> {
        match self {
            Self::Verify(verify) => verify.profile.as_ref(),
            Self::Repair(repair) => repair.profile.as_ref(),
            Self::Pack(pack) => pack.profile.as_ref(),
            _ => None,
        }
    }

    /// Whether the command audits descriptors. Any other would seem to have applied `--schema`.
    pub fn can_apply_schema(&self) -> bool {
        match self {
            Self::Verify(_)
            | Self::Repair(_)
            | Self::Repack(_)
            | Self::Copy(_)
            | Self::Dispose(_)
            | Self::Compare(_)
            | Self::Extract(_)
            | Self::Cat(_)
            | Self::Accept(_) => true,
            Self::Pack(pack) => !pack.bag,
            Self::List(_)
            | Self::Show(_)
            | Self::Find(_)
            | Self::Status(_)
            | Self::History(_)
            | Self::Ledger(_)
            | Self::Completions(_)
            | Self::Man(_) => false,
        }
    }

    /// Whether the command makes or unpacks a package, which `--exclude` would seem to filter.
    pub fn writes_one_package(&self) -> bool {
        matches!(self, Self::Pack(_) | Self::Extract(_))
    }

    /// Whether a signal may end the command at once, because the command has nothing to save or clear away.
    pub fn may_end_at_once(&self) -> bool {
        matches!(self, Self::Cat(_) | Self::History(_) | Self::Status(_))
    }

    /// Whether the command must stop if the ledger that the user named does not exist.
    ///
    /// A typing error in the name must not pass for a ledger that knows of nothing wrong. `FONDS_LEDGER` and the
    /// configuration file are standing defaults, so they stop only the commands that have no answer without a ledger.
    pub fn requires_existing_ledger(&self, naming: LedgerNaming) -> bool {
        let is_named = naming != LedgerNaming::Default;
        let is_named_by_option = naming == LedgerNaming::CommandLine;
        match self {
            Self::History(_) | Self::Status(_) => is_named,
            Self::Accept(accept) => accept.only_reads_ledger() && is_named,
            Self::Repair(repair) => repair.only_reads_ledger() && is_named_by_option,
            Self::Repack(repack) => repack.only_reads_ledger() && is_named_by_option,
            Self::Copy(copy) => copy.only_reads_ledger() && is_named_by_option,
            Self::Dispose(dispose) => dispose.only_reads_ledger() && is_named_by_option,
            Self::Find(find) => find.reads_content() && is_named_by_option,
            Self::Cat(_) | Self::Extract(_) | Self::Compare(_) => is_named_by_option,
            Self::List(_)
            | Self::Show(_)
            | Self::Verify(_)
            | Self::Pack(_)
            | Self::Ledger(_)
            | Self::Completions(_)
            | Self::Man(_) => false,
        }
    }
}
