//! `fonds history` prints what the ledger remembers of some paths, and reads no package.
//! It succeeds whatever the past verdicts were. A path that neither exists nor has a history is an error.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::{
    cli::{
        dates::{NamedTime, parse_time},
        invocation::Invocation,
        output::print_histories,
    },
    engine::{Collection, Engine, Error},
    model::{Period, exit_status, text},
    report::{self, Activity, Format, HistoryOptions},
    store::Location,
};

/// Every key in the ledger is below this path.
const EVERYTHING: &str = "/";

/// Show past audits and migrations, from the ledger
#[derive(Args)]
#[command(after_help = "Examples:
  fonds history /archive/0001.zip
  fonds history /archive --since 90d
  fonds history --since 1y --format html > year.html
  fonds history /archive --since 2026 --until 2026 --format premis > events.xml")]
pub struct HistoryCommand {
    /// Packages or folders, which may be gone [default: everything]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only events from this time on, such as 2026-03-31, 'March 2026', yesterday or 90d
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<NamedTime>,
    /// Only events up to the end of this day, month or year, or up to this time
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    until: Option<NamedTime>,
}

impl HistoryCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let engine = &invocation.engine;
        let period = self.period()?;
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
        let activity = if invocation.format == Format::Html {
            engine.activity_in(period, &paths, &found)?
        } else {
            Activity::default()
        };
        let terminal_width = console::Term::stdout().size_checked().map(|(_, columns)| columns.into());
        let options = HistoryOptions { format: invocation.format, period, terminal_width };
        print_histories(
            |visit| engine.for_each_history(&paths, visit),
            |output, histories| report::write_history(output, options, histories, &activity),
        )?;
        Ok(exit_status::SUCCESS)
    }

    fn period(&self) -> Result<Period, Error> {
        let period =
            Period { since: self.since.map(|time| time.first), until: self.until.map(|time| time.last) };
        if period.until.is_some() && period.since > period.until {
            return Err(Error::Usage(format!("--since is later than --until: {}", period.in_words())));
        }
        Ok(period)
    }
}

fn check_is_known(engine: &Engine, path: &Path) -> Result<(), Error> {
    // The ledger is asked first, so that the history of a store can be read while the store is out of reach.
    if engine.has_history(path)? || Location::of(path).stat().is_ok() {
        return Ok(());
    }
    Err(Error::Usage(format!("{}: it does not exist, and has no history", text::from_path(path))))
}
