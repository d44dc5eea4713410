//! The options and the terminal decide how a report is shown.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use console::Term;

use super::{arguments::CommonOptions, commands::Command, ledger_path::LedgerNaming, output};
use crate::{
    engine::Error,
    report::{Format, Presentation},
};

/// The width of a terminal that does not tell its own.
const USUAL_WIDTH: usize = 80;

/// With `--problems` and a table, this also holds back all messages until the exit status is known.
pub fn choose(
    options: &CommonOptions,
    command: Option<&Command>,
    ledger_naming: LedgerNaming,
) -> Result<Presentation, Error> {
    if options.problems && !command.is_some_and(Command::judges) {
        let commands = "verify, status, compare, repair, repack, copy, dispose, pack, extract and accept";
        return Err(Error::Usage(format!("--problems is for {commands}")));
    }
    if options.problems && options.format == Format::Table {
        output::hold_messages();
    }
    let named_ledger = options.ledger.as_ref().filter(|_| ledger_naming == LedgerNaming::CommandLine);
    Ok(Presentation {
        width: terminal_width(),
        is_coloured: console::colors_enabled(),
        is_verbose: options.verbose,
        only_problems: options.problems,
        ledger: named_ledger.map(PathBuf::from),
    })
}

fn terminal_width() -> Option<usize> {
    if !io::stdout().is_terminal() {
        return None;
    }
    Some(Term::stdout().size_checked().map_or(USUAL_WIDTH, |(_rows, columns)| columns.into()))
}
