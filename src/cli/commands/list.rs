//! `fonds list` describes each package that it finds, or each that matches `--where`. It verifies nothing.
//! The program also falls back on this command where it cannot open the explorer.

use std::path::PathBuf;

use clap::Args;

use crate::{cli::invocation::Invocation, engine::Error, ledger::Query, report::JobKind};

/// Show one row per package, from its descriptor; verifies nothing
#[derive(Args)]
#[command(after_help = "Examples:
  fonds list /archive
  fonds list /archive --where 'muller 1850'
  fonds list /archive --where 0007.tiff --format csv")]
pub struct ListCommand {
    /// Packages or folders, on a disk or at s3://BUCKET/PREFIX
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only packages with all these words in their path, description or a member's name, or with this digest
    #[arg(long = "where", value_name = "WORDS")]
    query: Option<String>,
}

impl ListCommand {
    /// The list of every package at these paths.
    pub fn of_all(paths: Vec<PathBuf>) -> Self {
        Self { paths, query: None }
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let collection = invocation.discover(&self.paths)?;
        let query = self.query.as_deref().map(Query::new);
        let summary = invocation.print_job(JobKind::List, &self.paths, |sink| {
            engine.list(&collection, query.as_ref(), control, sink)
        })?;
        Ok(summary.exit_status())
    }
}
