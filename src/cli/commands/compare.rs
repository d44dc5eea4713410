//! `fonds compare` holds two packages or two collections against each other.
//! It fails if any pair fails, and it names what was not compared.

use std::{path::PathBuf, slice};

use clap::Args;

use crate::{
    cli::{invocation::Invocation, output::print, progress::with_progress_bar},
    engine::{Collection, Error, Shard},
    process::Outlet,
    report::{self, ComparedCollections, PassedOver},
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
        let Invocation { engine, control, format, presentation } = invocation;
        let a = invocation.discover(slice::from_ref(&self.a))?;
        let b = invocation.discover(slice::from_ref(&self.b))?;
        let comparisons = with_progress_bar(control, |_| engine.compare(&a, &b, self.shard, control))?;
        let compared = ComparedCollections {
            paths: [self.a, self.b],
            comparisons,
            passed_over: [not_compared(&a), not_compared(&b)].concat(),
            excluded: a.excluded + b.excluded,
            object_storage: Traffic::so_far(),
        };
        print(|output| {
            report::write_comparisons(output, *format, presentation, &compared, &mut Outlet::error())
        })?;
        Ok(compared.exit_status())
    }
}

/// What the search passed over, and the loose files that are not content.
fn not_compared(collection: &Collection) -> Vec<PassedOver> {
    collection.passed_over_with(|_, file| if file.is_content() { None } else { Some(file.description) })
}
