//! The ledger's path comes from `--ledger`, else from `FONDS_LEDGER`, else from the configuration file, else from
//! the user's data folder. An empty name counts as no name, and `--no-ledger` overrides them all.

use std::path::PathBuf;

use clap::{ArgMatches, parser::ValueSource};

use super::{arguments::CommonOptions, config::Defaults, user_folders};
use crate::{engine::Error, ledger::Ledger, model::text, store::Location};

/// Where the ledger's path comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum LedgerNaming {
    /// The user named no ledger.
    Default,
    /// The configuration file names the ledger.
    ConfigFile,
    /// The variable `FONDS_LEDGER` names the ledger.
    Environment,
    /// The option `--ledger` names the ledger.
    CommandLine,
}

pub struct LedgerPath {
    pub path: PathBuf,
    pub naming: LedgerNaming,
}

impl LedgerPath {
    /// The ledger to use, or `None` under `--no-ledger`.
    pub fn choose(
        options: &CommonOptions,
        matches: &ArgMatches,
        defaults: &Defaults,
    ) -> Result<Option<Self>, Error> {
        if options.no_ledger {
            return Ok(None);
        }
        if let Some(name) = options.ledger.as_ref().filter(|name| !name.is_empty()) {
            let path = PathBuf::from(name);
            Ledger::check_path(&path)?;
            let naming = match matches.value_source("ledger") {
                Some(ValueSource::EnvVariable) => LedgerNaming::Environment,
                _ => LedgerNaming::CommandLine,
            };
            return Ok(Some(Self { path, naming }));
        }
        if let Some(path) = defaults.ledger.clone() {
            return Ok(Some(Self { path, naming: LedgerNaming::ConfigFile }));
        }
        let Some(folder) = user_folders::data() else {
            return Err(Error::Usage(
                "there is no data folder for the ledger; give --ledger FILE or --no-ledger".into(),
            ));
        };
        Ok(Some(Self { path: folder.join("fonds/ledger.sqlite"), naming: LedgerNaming::Default }))
    }

    /// Whether `--ledger` or `FONDS_LEDGER` has overridden whatever the configuration file says.
    pub fn overrides_config(&self) -> bool {
        matches!(self.naming, LedgerNaming::CommandLine | LedgerNaming::Environment)
    }

    pub fn check_exists(&self) -> Result<(), Error> {
        if Location::of(&self.path).is_gone() {
            return Err(Error::Usage(format!("the ledger {} does not exist", text::from_path(&self.path))));
        }
        Ok(())
    }
}
