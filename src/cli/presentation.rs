//! The options and the terminal decide how a report is shown.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::{ArgMatches, parser::ValueSource};
use console::Term;

use super::{
    arguments::CommonOptions,
    commands::Command,
    config::Defaults,
    ledger_path::{LedgerNaming, LedgerPath},
    output,
};
use crate::{
    engine::Error,
    report::{Format, NamedCollection, Presentation},
};

/// The width of a terminal that does not tell its own.
const USUAL_WIDTH: usize = 80;

/// Refuses `--problems` where it means nothing. With a table, holds back all messages until the exit status is known.
pub fn apply_problems(options: &CommonOptions, command: Option<&Command>) -> Result<(), Error> {
    if options.problems && !command.is_some_and(Command::judges) {
        let commands = "verify, status, compare, repair, repack, copy, dispose, pack, extract and accept";
        return Err(Error::Usage(format!("--problems is for {commands}")));
    }
    if options.problems && options.format == Format::Table {
        output::hold_messages();
    }
    Ok(())
}

/// The collection that a next step can repair as a whole, given the paths that the command line has `named`.
pub fn collection_to_repair(
    options: &CommonOptions,
    matches: &ArgMatches,
    defaults: &Defaults,
    ledger: Option<&LedgerPath>,
    named: &[PathBuf],
) -> Option<NamedCollection> {
    // Only the ledger tells a repair that a failed package is due.
    let ledger = ledger?;
    if defaults.copies.len() < 2 || !defaults.holds_all(named) {
        return None;
    }
    let is_config_chosen = matches.value_source("config") == Some(ValueSource::CommandLine);
    Some(NamedCollection {
        name: defaults.name.clone(),
        config: options.config.as_ref().filter(|_| is_config_chosen).map(PathBuf::from),
        ledger: (ledger.naming == LedgerNaming::CommandLine).then(|| ledger.path.clone()),
    })
}

pub fn choose(
    options: &CommonOptions,
    ledger: Option<&LedgerPath>,
    collection: Option<NamedCollection>,
) -> Presentation {
    // A pasted command lacks the options of this one, so it must name a ledger that they have chosen.
    let is_chosen_by_options = |ledger: &&LedgerPath| match ledger.naming {
        LedgerNaming::CommandLine => true,
        LedgerNaming::ConfigFile => options.collection.is_some() || options.config.is_some(),
        LedgerNaming::Default | LedgerNaming::Environment => false,
    };
    Presentation {
        width: terminal_width(),
        is_coloured: console::colors_enabled(),
        is_verbose: options.verbose,
        only_problems: options.problems,
        ledger: ledger.filter(is_chosen_by_options).map(|ledger| ledger.path.clone()),
        lacks_ledger: ledger.is_none(),
        collection,
    }
}

fn terminal_width() -> Option<usize> {
    if !io::stdout().is_terminal() {
        return None;
    }
    Some(Term::stdout().size_checked().map_or(USUAL_WIDTH, |(_rows, columns)| columns.into()))
}
