//! `fonds pack` makes a new package from a folder of files, which stay as they are.
//! Its options give the metadata for the package's descriptor, or for a bag's tags.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::{
    cli::{
        config::Defaults,
        invocation::Invocation,
        values::{Profile, parse_tag},
    },
    engine::Error,
    migrate::pack::{BagOptions, Metadata},
    report::Report,
};

/// Make a new package from a folder of files
#[derive(Args)]
#[command(after_help = "Examples:
  fonds pack scans --to /archive --title 'Parish maps, 1850' --license CC0-1.0
  fonds pack scans --to /outgoing --bag --algorithm sha256 --info 'Source-Organization=City Archives'")]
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
    #[arg(long, conflicts_with = "bag")]
    name: Option<String>,
    /// The title
    #[arg(long)]
    title: Option<String>,
    /// The description, in Markdown
    #[arg(long)]
    description: Option<String>,
    /// A licence's identifier or URL; can be repeated
    #[arg(long, visible_alias = "licence", conflicts_with = "bag")]
    license: Vec<String>,
    /// A contributor's name; can be repeated
    #[arg(long, conflicts_with = "bag")]
    contributor: Vec<String>,
    /// A source's title; can be repeated
    #[arg(long, conflicts_with = "bag")]
    source: Vec<String>,
    /// A keyword; can be repeated
    #[arg(long, conflicts_with = "bag")]
    keyword: Vec<String>,
    /// Spend more time for fewer bytes, still in plain deflate
    #[arg(long)]
    smallest: bool,
    /// Make a BagIt 1.0 bag, not a Data Package
    #[arg(long)]
    pub bag: bool,
    /// An algorithm for the bag's manifests; can be repeated [default: the profile's, or sha512]
    #[arg(long, value_name = "NAME")]
    algorithm: Vec<String>,
    /// A tag for bag-info.txt; can be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_tag)]
    info: Vec<(String, String)>,
    /// Make the bag meet the BagIt profile in this file, or refuse it
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub profile: Option<Profile>,
}

impl PackCommand {
    pub fn configure(&mut self, defaults: &Defaults) {
        // Only a bag can meet a BagIt profile, and any other package follows the AIP profile anyway.
        let for_bags = defaults.profile.clone().filter(|profile| self.bag && *profile != Profile::Aip);
        self.profile = self.profile.take().or(for_bags).filter(|profile| *profile != Profile::Off);
    }

    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        self.check_bag_options()?;
        let summary = invocation.print_single_change(|| {
            if self.bag { self.pack_bag(invocation) } else { self.pack_data_package(invocation) }
        })?;
        Ok(summary.exit_status())
    }

    fn check_bag_options(&self) -> Result<(), Error> {
        if self.profile == Some(Profile::Aip) {
            return Err(Error::Usage(
                "pack follows the AIP profile unless it makes a bag; leave out --profile aip".into(),
            ));
        }
        if !self.bag && (self.profile.is_some() || !self.algorithm.is_empty() || !self.info.is_empty()) {
            return Err(Error::Usage("--algorithm, --info and --profile need --bag".into()));
        }
        Ok(())
    }

    fn pack_bag(self, invocation: &Invocation) -> Result<Report, Error> {
        let Invocation { engine, control, .. } = invocation;
        let options = BagOptions {
            id: self.id,
            title: self.title,
            description: self.description,
            algorithms: self.algorithm,
            tags: self.info,
        };
        engine.pack_bag(&self.folder, &self.to, &options, self.smallest, control)
    }

    fn pack_data_package(self, invocation: &Invocation) -> Result<Report, Error> {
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
        engine.pack(&self.folder, &self.to, &metadata, self.smallest, control)
    }
}
