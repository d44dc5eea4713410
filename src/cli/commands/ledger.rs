//! `fonds ledger` holds the commands that work on ledgers and read no package.
//! `fonds ledger merge` joins other ledgers into this run's ledger, and leaves them as they are.

use std::path::PathBuf;

use clap::Subcommand;

use crate::{
    cli::{invocation::Invocation, output::print},
    engine::Error,
    model::{exit_status, text},
    report::Format,
};

/// Work on ledgers
#[derive(Subcommand)]
#[command(after_help = "Examples:
  fonds ledger merge shard-*.sqlite --ledger main.sqlite")]
pub enum LedgerCommand {
    /// Join other ledgers into this one, in any order and any number of times
    #[command(after_help = "Examples:
  fonds ledger merge shard-*.sqlite --ledger main.sqlite")]
    Merge {
        /// The ledgers to take in, which stay as they are
        #[arg(required = true, value_name = "FILE")]
        others: Vec<PathBuf>,
    },
}

impl LedgerCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        match self {
            Self::Merge { others } => merge(invocation, &others),
        }
    }
}

fn merge(invocation: &Invocation, others: &[PathBuf]) -> Result<u8, Error> {
    let events = invocation.engine.merge(others)?;
    let ledgers = others.len();
    let line = match invocation.format {
        Format::Json | Format::Jsonl => {
            serde_json::json!({ "ledgers": ledgers, "events": events }).to_string()
        }
        _ => format!("{} merged: {}.", text::count(ledgers, "ledger"), text::count(events, "new event")),
    };
    print(|output| writeln!(output, "{line}"))?;
    Ok(exit_status::SUCCESS)
}
