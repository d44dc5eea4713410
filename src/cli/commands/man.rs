//! `fonds man` prints or writes the manual pages, which clap generates from the command line's definition.

use std::path::PathBuf;

use clap::Args;

use crate::{
    cli::output::{output_failed, print},
    engine::Error,
    model::{exit_status, text},
    store::Location,
};

/// Print the manual page, or write one for each command
#[derive(Args)]
#[command(after_help = "Examples:
  fonds man | man -l -
  fonds man --to ~/.local/share/man/man1")]
pub struct ManCommand {
    /// The folder for all pages
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
}

impl ManCommand {
    pub fn run(self, definition: clap::Command) -> Result<u8, Error> {
        match self.to {
            Some(folder) if Location::of(&folder).is_remote() => {
                let folder = text::from_path(&folder);
                return Err(Error::Usage(format!("{folder}: manual pages can be written only to a disk")));
            }
            Some(folder) => {
                Location::of(&folder).make_folder().map_err(output_failed)?;
                clap_mangen::generate_to(definition, folder).map_err(output_failed)?;
            }
            None => print(|output| clap_mangen::Man::new(definition).render(output))?,
        }
        Ok(exit_status::SUCCESS)
    }
}
