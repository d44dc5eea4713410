//! `fonds compare` holds two packages or two collections against each other.
//! It fails if any pair fails, and it names what was not compared.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::{invocation::Invocation, output::print, progress::with_progress_bar},
    engine::{Collection, Error, Shard},
    model::exit_status,
    process::Outlet,
    report::{self, ComparedCollections, Comparison, PassedOver},
    store::Traffic,
};

/// Tell whether two packages, or two collections, hold the same content
#[derive(Args)]
#[command(after_help = "Examples:
  fonds compare 0001.tar.gz 0001.zip
  fonds compare /archive /replica")]
pub struct CompareCommand {
    /// A package or a folder, on a disk or at s3://BUCKET/PREFIX
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// Take only share I of N, the same on every machine
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl CompareCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, format } = invocation;
        let a = invocation.discover(&[self.a])?;
        let b = invocation.discover(&[self.b])?;
        let comparisons = with_progress_bar(control, |_| engine.compare(&a, &b, self.shard, control))?;
        let status = if comparisons.iter().any(Comparison::is_failure) {
            exit_status::FAILURE
        } else if comparisons.iter().any(Comparison::is_left_over) {
            exit_status::UNVERIFIED
        } else {
            exit_status::SUCCESS
        };
        let compared = ComparedCollections {
            comparisons,
            passed_over: [not_compared(&a), not_compared(&b)].concat(),
            excluded: a.excluded + b.excluded,
            object_storage: Traffic::so_far(),
        };
        print(|output| report::write_comparisons(output, *format, &compared, &mut Outlet::error()))?;
        Ok(status)
    }
}

/// What the search passed over, and the loose files that are not content.
fn not_compared(collection: &Collection) -> Vec<PassedOver> {
    collection.passed_over_with(|_, file| if file.is_content() { None } else { Some(file.description) })
}
