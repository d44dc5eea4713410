//! `fonds pack` makes a new package from a folder of files, which stay as they are.
//! Its options give the metadata for the package's descriptor.

use std::path::PathBuf;

use clap::Args;

use crate::{cli::invocation::Invocation, engine::Error, migrate::pack::Metadata};

/// Make a new package from a folder of files
#[derive(Args)]
#[command(after_help = "Examples:
  fonds pack scans --to /archive --title 'Parish maps, 1850' --license CC0-1.0")]
pub struct PackCommand {
    /// The files to pack, which stay as they are
    folder: PathBuf,
    /// Where the zip goes
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// The identifier [default: the descriptor's, or a new UUID]
    #[arg(long)]
    id: Option<String>,
    /// The short name [default: the descriptor's, or the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The title
    #[arg(long)]
    title: Option<String>,
    /// The description, in Markdown
    #[arg(long)]
    description: Option<String>,
    /// A licence's identifier or URL; can be repeated
    #[arg(long, visible_alias = "licence")]
    license: Vec<String>,
    /// A contributor's name; can be repeated
    #[arg(long)]
    contributor: Vec<String>,
    /// A source's title; can be repeated
    #[arg(long)]
    source: Vec<String>,
    /// A keyword; can be repeated
    #[arg(long)]
    keyword: Vec<String>,
    /// Spend more time for fewer bytes, still in plain deflate
    #[arg(long)]
    smallest: bool,
}

impl PackCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let metadata = Metadata {
            id: self.id,
            name: self.name,
            title: self.title,
            description: self.description,
            licences: self.license,
            contributors: self.contributor,
            sources: self.source,
            keywords: self.keyword,
        };
        let summary = invocation
            .print_single_change(|| engine.pack(&self.folder, &self.to, &metadata, self.smallest, control))?;
        Ok(summary.exit_status())
    }
}
