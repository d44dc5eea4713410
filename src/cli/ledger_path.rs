//! The ledger's path comes from `--ledger`, else from `FONDS_LEDGER`, else from the user's data folder.
//! An empty name counts as no name, and `--no-ledger` overrides all three.

use std::{
    env,
    path::{Path, PathBuf},
};

use clap::{ArgMatches, parser::ValueSource};

use super::arguments::CommonOptions;
use crate::{engine::Error, ledger::Ledger, model::text, store::Location};

/// Where the ledger's path comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum LedgerNaming {
    /// The user named no ledger.
    Default,
    /// The variable `FONDS_LEDGER` names the ledger.
    Environment,
    /// The option `--ledger` names the ledger.
    CommandLine,
}

impl LedgerNaming {
    pub fn of(matches: &ArgMatches) -> Self {
        match matches.value_source("ledger") {
            Some(ValueSource::CommandLine) => Self::CommandLine,
            Some(ValueSource::EnvVariable) => Self::Environment,
            _ => Self::Default,
        }
    }
}

/// The path of the ledger to use, or `None` under `--no-ledger`.
pub fn choose(options: &CommonOptions) -> Result<Option<PathBuf>, Error> {
    if options.no_ledger {
        return Ok(None);
    }
    if let Some(path) = named_path(options) {
        Ledger::check_path(path)?;
        return Ok(Some(path.into()));
    }
    match data_folder() {
        Some(folder) => Ok(Some(folder.join("fonds/ledger.sqlite"))),
        None => Err(Error::Usage(
            "there is no data folder for the ledger; give --ledger FILE or --no-ledger".into(),
        )),
    }
}

/// Fails if the user named a ledger that does not exist.
pub fn check_exists(options: &CommonOptions) -> Result<(), Error> {
    if options.no_ledger {
        return Ok(());
    }
    if let Some(path) = named_path(options)
        && Location::of(path).is_gone()
    {
        return Err(Error::Usage(format!("the ledger {} does not exist", text::from_path(path))));
    }
    Ok(())
}

fn named_path(options: &CommonOptions) -> Option<&Path> {
    let name = options.ledger.as_ref()?;
    if name.is_empty() { None } else { Some(Path::new(name)) }
}

/// The user's data folder, by the XDG convention, in which a relative path in the variable is ignored.
fn data_folder() -> Option<PathBuf> {
    if let Some(folder) = env::var_os("XDG_DATA_HOME")
        && Path::new(&folder).is_absolute()
    {
        return Some(folder.into());
    }
    let home = env::home_dir()?;
    Some(home.join(".local/share"))
}
