//! The configuration file names the ledger, and collections with their copies and options.
//!
//! It gives only [`Defaults`]: the command line and the environment win. The whole file is checked whenever it
//! is read, since a key that was passed over could send an audit to another ledger.

mod defaults;
mod document;
mod keys;
#[cfg(test)]
mod tests;

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

pub use self::{defaults::Defaults, document::suggestion};
use self::{document::Document, keys::ConfigKeys};
use super::{arguments::CommonOptions, named_file, user_folders};
use crate::{engine::Error, model::text, store::Location};

const MOST_BYTES: u64 = 1 << 20;

pub struct Config {
    /// Where the file is, or would be. A user without a home folder has no such place.
    path: Option<PathBuf>,
    /// This is `None` if there is no file.
    keys: Option<ConfigKeys>,
}

impl Config {
    /// Reads the file that is named, which must exist, or else the user's own if there is one.
    pub fn load(options: &CommonOptions) -> Result<Self, Error> {
        if let Some(named) = options.config.as_ref().filter(|name| !name.is_empty()) {
            return Self::read(Path::new(named));
        }
        match user_folders::config().map(|folder| folder.join("fonds/config.toml")) {
            Some(path) if may_exist(&path) => Self::read(&path),
            path => Ok(Self { path, keys: None }),
        }
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let bytes = named_file::read(path, MOST_BYTES)
            .map_err(|cause| Error::Usage(format!("the configuration {}: {cause}", text::from_path(path))))?;
        Self::parse(path, &bytes)
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let keys = keys::read(&Document::decode(path, bytes)?)?;
        Ok(Self { path: Some(path.into()), keys: Some(keys) })
    }

    /// The defaults of the collection with this name, or without a name those of every command.
    pub fn defaults(&self, name: Option<&str>) -> Result<Defaults, Error> {
        let Some(name) = name else {
            return Ok(self.keys.as_ref().map(|keys| keys.general.clone()).unwrap_or_default());
        };
        let mut collections = self.collections().iter();
        collections.find(|collection| collection.name == name).cloned().ok_or_else(|| self.lacks(name))
    }

    /// Fails if one of the paths lies in a collection whose baselines are not in this ledger, where a change
    /// would pass for a first sight.
    pub fn check_ledger_suits(&self, ledger: &Path, paths: &[PathBuf]) -> Result<(), Error> {
        for collection in self.collections() {
            if collection.ledger.as_deref().is_none_or(|own| own == ledger) {
                continue;
            }
            if let Some(path) = collection.first_within(paths) {
                let (path, name) = (text::from_path(path), &collection.name);
                return Err(Error::Usage(format!(
                    "{path} lies in the collection {name}, which has a ledger of its own; \
                     add --collection {name}, or name another with --ledger FILE"
                )));
            }
        }
        Ok(())
    }

    fn collections(&self) -> &[Defaults] {
        self.keys.as_ref().map_or(&[], |keys| &keys.collections)
    }

    fn lacks(&self, name: &str) -> Error {
        let names: Vec<&str> = self.collections().iter().map(|collection| collection.name.as_str()).collect();
        let cause = match self.path.as_deref().map(text::from_path) {
            None => ", and no configuration folder; give --config FILE".into(),
            Some(path) if self.keys.is_none() => format!(
                ", since {path} does not exist; make it with the two lines `[collections.{name}]` and \
                 `copies = [\"/mnt/a\", \"/mnt/b\"]`, as `fonds --help` shows"
            ),
            Some(path) if names.is_empty() => format!(" in {path}, which has no [collections.NAME] at all"),
            Some(path) => format!(" in {path}; {}", suggestion(name, &names)),
        };
        Error::Usage(format!("there is no collection \"{name}\"{cause}"))
    }
}

/// A home folder that cannot be entered is somebody else's, as after `su`. Any other fault is reported by
/// the reading.
fn may_exist(path: &Path) -> bool {
    use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    let status = Location::of(path).stat_name();
    !status.is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory | PermissionDenied))
}
