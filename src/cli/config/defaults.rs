//! [`Defaults`] fill in what the command line leaves out. Each command takes only the options that it has,
//! and says by its choice of method here which copies may stand for its PATHs.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    cli::values::{OrOff, Profile},
    engine::Error,
    model::NameEncoding,
    store::Location,
};

/// The values of one collection, or those that hold without `--collection`.
#[derive(Clone, Default)]
pub struct Defaults {
    pub name: String,
    /// This is empty only without `--collection`.
    pub copies: Vec<PathBuf>,
    pub ledger: Option<PathBuf>,
    pub jobs: Option<NonZeroUsize>,
    pub exclude: Vec<String>,
    pub name_encoding: Option<NameEncoding>,
    pub min_copies: Option<usize>,
    pub due: Option<OrOff<Duration>>,
    pub time_limit: Option<OrOff<Duration>>,
    pub bandwidth: Option<OrOff<u64>>,
    pub profile: Option<Profile>,
}

impl Defaults {
    pub fn is_collection(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Lets the copies stand for the PATHs, if none are given and a collection is named.
    pub fn offer_copies(&self, paths: &mut Vec<PathBuf>) {
        if paths.is_empty() {
            paths.clone_from(&self.copies);
        }
    }

    /// Like [`Self::offer_copies`], for a command that needs a PATH.
    pub fn give_copies(&self, paths: &mut Vec<PathBuf>) -> Result<(), Error> {
        self.offer_copies(paths);
        if paths.is_empty() {
            return Err(Error::Usage("name a PATH, or a collection with --collection NAME".into()));
        }
        Ok(())
    }

    /// Like [`Self::give_copies`], for a command that would write every copy to the same place.
    pub fn give_first_copy(&self, paths: &mut Vec<PathBuf>) -> Result<(), Error> {
        if paths.is_empty() {
            self.give_copies(paths)?;
            paths.truncate(1);
        }
        Ok(())
    }

    /// Fails if no PATH is given, for a step that is too grave to take on whatever the file names.
    pub fn withhold_copies(&self, paths: &[PathBuf], step: &str) -> Result<(), Error> {
        if !paths.is_empty() {
            return Ok(());
        }
        let remark = if self.is_collection() { ", and never takes one from a collection" } else { "" };
        Err(Error::Usage(format!("{step} needs a PATH{remark}")))
    }

    /// The profile that holds, given the value of `--profile`.
    pub fn profile_unless(&self, given: Option<Profile>) -> Option<Profile> {
        given.or_else(|| self.profile.clone()).filter(|profile| *profile != Profile::Off)
    }

    /// The first of the paths that is one of the copies, or lies in one.
    pub(super) fn first_within<'p>(&self, paths: &'p [PathBuf]) -> Option<&'p PathBuf> {
        paths.iter().find(|path| self.holds(path))
    }

    /// Whether each of the paths is one of the copies, or lies in one.
    pub fn holds_all(&self, paths: &[PathBuf]) -> bool {
        paths.iter().all(|path| self.holds(path))
    }

    fn holds(&self, path: &Path) -> bool {
        let key = Location::of(path).key();
        self.copies.iter().any(|copy| key.starts_with(Location::of(copy).key()))
    }
}
