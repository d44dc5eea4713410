//! `fonds history` prints what the ledger remembers of some paths, and reads no package.
//! It succeeds whatever the past verdicts were. A path that neither exists nor has a history is an error.

use std::{
    cell::Cell,
    io,
    path::{Path, PathBuf},
};

use clap::Args;

use crate::{
    cli::{
        invocation::Invocation,
        output::{output_failed, print},
    },
    engine::{Collection, Engine, Error},
    model::{exit_status, text},
    report::{self, Activity, Format, HistoryVisitor},
    store::Location,
};

/// Every key in the ledger is below this path.
const EVERYTHING: &str = "/";

/// Show past audits and migrations, from the ledger
#[derive(Args)]
#[command(after_help = "Examples:
  fonds history /archive/0001.zip
  fonds history /archive --format premis > events.xml")]
pub struct HistoryCommand {
    /// Packages or folders, which may be gone [default: everything]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

impl HistoryCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let engine = &invocation.engine;
        if engine.settings().ledger.is_none() {
            return Err(Error::Usage("history needs a ledger".into()));
        }
        for path in &self.paths {
            check_is_known(engine, path)?;
        }
        // This query reports a ledger that cannot be used, before anything is printed.
        engine.has_history(Path::new(EVERYTHING))?;

        // The page counts the packages that were never audited, which only a search of the named paths can find.
        let found = if invocation.format == Format::Html {
            engine.discover_by_ledger(&self.paths, &invocation.control)?
        } else {
            Collection::default()
        };
        let paths = if self.paths.is_empty() { vec![PathBuf::from(EVERYTHING)] } else { self.paths };
        let activity = invocation.activity(&paths, &found)?;
        print_histories(invocation, &paths, &activity)?;
        Ok(exit_status::SUCCESS)
    }
}

fn check_is_known(engine: &Engine, path: &Path) -> Result<(), Error> {
    // The ledger is asked first, so that the history of a store can be read while the store is out of reach.
    if engine.has_history(path)? || Location::of(path).stat().is_ok() {
        return Ok(());
    }
    Err(Error::Usage(format!("{}: it does not exist, and has no history", text::from_path(path))))
}

fn print_histories(invocation: &Invocation, paths: &[PathBuf], activity: &Activity) -> Result<(), Error> {
    // The writers can pass on only an I/O error, which would make a fault of the ledger look like a fault of the
    // output. So the engine's own error is kept here, and a stand-in stops the writer.
    let engine_error = Cell::new(None);
    let for_each_history = |visit: HistoryVisitor| {
        let visited =
            invocation.engine.for_each_history(paths, &mut |history| visit(history).map_err(output_failed));
        if let Err(error) = visited {
            engine_error.set(Some(error));
            return Err(io::Error::from(io::ErrorKind::Other));
        }
        Ok(())
    };
    let printed =
        print(|output| report::write_history(output, invocation.format, &for_each_history, activity));
    match engine_error.take() {
        Some(error) => Err(error),
        None => printed,
    }
}
