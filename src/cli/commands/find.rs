//! `fonds find` prints the members and loose files that match a name, hold a phrase or are duplicates.

use std::{io::Write, path::PathBuf};

use clap::Args;

use crate::{
    cli::{
        invocation::Invocation,
        output::{output_failed, say, standard_output},
        progress::with_progress_bar,
    },
    engine::{Error, FindOptions},
    process::Outlet,
    report::{FindPrinter, FindSummary, Format},
    store::Traffic,
};

/// Find files by name or by a phrase in them, and duplicates; unpacks nothing
#[derive(Args)]
#[command(after_help = "Examples:
  fonds find /archive --name '*muller*'
  fonds find /archive --name '*.txt' --containing 'harbour dues'
  fonds find /archive --duplicates --format csv

Case and accents do not matter. Exit status: 0 something was found, 1 there is nothing,
2 something could not be searched or is damaged.")]
pub struct FindCommand {
    /// Packages or folders, on a disk or at s3://BUCKET/PREFIX
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only files of this name, with * ? [a-z] {a,b}; with a /, of this path
    #[arg(long, value_name = "GLOB")]
    name: Option<String>,
    /// Only files with this phrase in them, as UTF-8, UTF-16 or Latin-1 text
    #[arg(long, value_name = "TEXT")]
    containing: Option<String>,
    /// Only files with the content of another, in groups
    #[arg(long)]
    duplicates: bool,
}

impl FindCommand {
    /// Whether the command holds what it reads to the ledger's baselines.
    pub fn reads_content(&self) -> bool {
        self.containing.is_some() || self.duplicates
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, format, presentation } = invocation;
        let options =
            FindOptions { name: self.name, containing: self.containing, duplicates: self.duplicates };
        let query = engine.find_query(&options)?;
        let collection = invocation.discover(&self.paths)?;

        let mut output = standard_output();
        let mut printer = FindPrinter::start(&mut output, *format, presentation, options.duplicates)
            .map_err(output_failed)?;
        // A sink cannot return an error, so the first failure to print is kept here.
        let mut printed = Ok(());
        let result = with_progress_bar(control, |bar| {
            engine.find(&collection, &query, control, &mut |files| {
                if printed.is_ok() {
                    printed = bar.suspend(|| printer.add(&files));
                }
                if printed.is_err() {
                    control.cancel();
                }
            })
        });
        printed.map_err(output_failed)?;
        let summary = FindSummary { object_storage: Traffic::so_far(), ..result? };
        printer.finish(&summary, &mut Outlet::error()).map_err(output_failed)?;
        output.flush().map_err(output_failed)?;
        if summary.found == 0 && *format == Format::Table {
            say_what_else_to_try(&options);
        }
        Ok(summary.exit_status())
    }
}

fn say_what_else_to_try(options: &FindOptions) {
    if let Some(name) = &options.name
        && !name.contains(['*', '/'])
    {
        say(&format!("a glob must match the whole name; for a part, try '*{name}*'"));
    }
    if options.containing.is_some() {
        say("text in compressed files, such as DOCX and most PDFs, is not seen");
    }
}
