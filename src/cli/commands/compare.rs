//! `fonds compare` holds two packages or two collections against each other.
//! It fails if any pair fails, and it names what was not compared.

use std::{path::PathBuf, slice};

use clap::Args;

use crate::{
    cli::{config::Defaults, invocation::Invocation, output::print, progress::with_progress_bar},
    engine::{Collection, Error, Shard},
    model::text,
    process::Outlet,
    report::{self, ComparedCollections, PassedOver},
    store::Traffic,
};

const NEEDS_TWO: &str = "compare needs two PATHs, or a collection of two copies";

/// Tell whether two packages, or two collections, hold the same content
#[derive(Args)]
#[command(after_help = "Examples:
  fonds compare 0001.tar.gz 0001.zip
  fonds compare /archive /replica
  fonds compare --collection dark")]
pub struct CompareCommand {
    /// Two packages or two folders, A and B, on a disk or at s3://BUCKET/PREFIX
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take only share I of N, the same on every machine
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl CompareCommand {
    pub fn configure(&mut self, defaults: &Defaults) -> Result<(), Error> {
        if self.paths.is_empty() && defaults.copies.len() > 2 {
            let copies: Vec<_> = defaults.copies.iter().map(|copy| text::from_path(copy)).collect();
            return Err(Error::Usage(format!("{NEEDS_TWO}; {} has {}", defaults.name, copies.join(", "))));
        }
        defaults.offer_copies(&mut self.paths);
        Ok(())
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, format, presentation } = invocation;
        let [a, b] = &self.paths[..] else { return Err(Error::Usage(NEEDS_TWO.into())) };
        let paths = [a.clone(), b.clone()];
        let a = invocation.discover(slice::from_ref(a))?;
        let b = invocation.discover(slice::from_ref(b))?;
        let comparisons = with_progress_bar(control, |_| engine.compare(&a, &b, self.shard, control))?;
        let compared = ComparedCollections {
            paths,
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
