//! What lies at and below some paths: packages, loose files, and what the records among them say.
//!
//! A search reads no package, and no ledger. It accounts for everything that it meets.

mod exclusions;
mod litter;
mod outside;
mod package;
mod search;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use exclusions::Exclusions;
pub use litter::is_litter;
pub use outside::{Absentee, UntiedList, read_record};
pub use package::{Form, LooseFile, Package, Presence, Role};
pub use search::{SearchOptions, search};
use serde::Serialize;

use crate::{
    model::{Set, text},
    store::Location,
};

/// What a search found.
#[derive(Clone, Default)]
pub struct Collection {
    /// In path order.
    pub packages: Vec<Package>,
    /// What is neither a package nor a regular file, and the records that name nothing.
    pub passed_over: Vec<PassedOver>,
    /// The regular files that belong to no package, in the order of their keys' bytes.
    pub(crate) loose: Vec<LooseFile>,
    /// What a record names, and the search did not meet.
    pub(crate) absentees: Vec<Absentee>,
    pub(crate) untied_lists: Vec<UntiedList>,
    /// The outside records of which every line was read, and tied to a file or to its absence.
    pub(crate) resolved_records: Set<PathBuf>,
    pub(crate) roots: Vec<Root>,
    pub(crate) exclusions: Arc<Exclusions>,
    /// How many files and folders were left out.
    pub(crate) excluded: u64,
}

/// One PATH of a command.
#[derive(Clone, Debug)]
pub struct Root {
    /// As it was given.
    pub path: PathBuf,
    /// The absolute path by which the ledger knows it.
    pub key: PathBuf,
}

/// Something that the search met and that is not audited, so that nobody takes it for audited.
#[derive(Clone, Debug, Serialize)]
pub struct PassedOver {
    /// As it was found.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// What it is instead.
    pub reason: &'static str,
}

impl Root {
    /// The path that a search of this root gives to a key, and how many folders down that is.
    pub fn locate(&self, key: &Path) -> Option<(PathBuf, usize)> {
        let relative = key.strip_prefix(&self.key).ok()?;
        match relative.components().count() {
            0 => Some((self.path.clone(), 0)),
            depth => Some((self.path.join(relative), depth)),
        }
    }
}

impl Collection {
    /// Just these of its packages. Each keeps its place below the searched folder, and nothing else is expected.
    pub fn only(mut packages: Vec<Package>) -> Self {
        packages.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        let root = |package: &Package| Root { path: package.path.clone(), key: package.key.clone() };
        Self { roots: packages.iter().map(root).collect(), packages, ..Self::default() }
    }

    /// Everything that is no package, for a job that leaves loose files alone. In path order.
    pub fn all_but_packages(&self) -> Vec<PassedOver> {
        let absent = self
            .absentees
            .iter()
            .map(|absentee| (&absentee.package.path, "what a record names, and is not there"));
        let untied = self.untied_lists.iter().map(|list| (&list.path, "a record that names no package here"));
        let mut all = self.passed_over_with(|_, file| Some(file.description));
        all.extend(absent.chain(untied).map(|(path, reason)| PassedOver { path: path.clone(), reason }));
        all.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        all
    }

    /// What was passed over, with each loose file for which `reason`, given its position, has one. In path order.
    pub(crate) fn passed_over_with(
        &self,
        reason: impl Fn(usize, &LooseFile) -> Option<&'static str>,
    ) -> Vec<PassedOver> {
        let files = self.loose.iter().enumerate().filter(|(_, file)| file.role != Role::Record);
        let loose = files.filter_map(|(index, file)| {
            Some(PassedOver { reason: reason(index, file)?, path: self.path_of(file) })
        });
        let mut all: Vec<PassedOver> = self.passed_over.iter().cloned().chain(loose).collect();
        all.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        all.dedup_by(|a, b| a.path == b.path);
        all
    }

    pub(crate) fn path_of(&self, file: &LooseFile) -> PathBuf {
        self.roots[file.root].locate(&file.key).map_or_else(|| file.key.to_path_buf(), |(path, _)| path)
    }

    /// The position of the loose file of this key.
    pub(crate) fn find_loose(&self, key: &Path) -> Option<usize> {
        self.loose.binary_search_by(|file| file.key.as_os_str().cmp(key.as_os_str())).ok()
    }

    /// The unpacked package that a path lies in, by whatever links either is named.
    pub(crate) fn package_around(&self, path: &Path) -> Option<&Package> {
        let key = Location::of(path).key();
        let folders: Vec<_> = key.ancestors().filter_map(|folder| Location::of(folder).stat().ok()).collect();
        self.packages.iter().find(|package| {
            let status = package.status().filter(|status| status.is_folder() && !package.is_blocked());
            status.is_some_and(|status| folders.iter().any(|folder| folder.id == status.id))
        })
    }
}
