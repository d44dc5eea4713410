//! Packages as a search finds them, before any is opened.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::Error;
use crate::{
    container::Container,
    model::{Fault, Finding, text},
    report::PassedOver,
    standard::beside::Beside,
    store::{Location, Status},
};

/// An archive file or an unpacked package, found but not yet opened.
#[derive(Clone)]
pub struct Package {
    /// As it was found.
    pub path: PathBuf,
    /// What its name or its first bytes promise.
    pub container: Option<Container>,
    /// Its absolute path, by which the ledger knows it.
    pub(super) key: PathBuf,
    /// How many of the path's last components lie below the PATH that was searched.
    pub(super) depth: usize,
    pub(super) status: Option<Status>,
    pub(super) beside: Option<Arc<Beside>>,
    /// For one that is not there.
    pub(super) named_by: Option<Arc<Mention>>,
    /// Why it cannot even be opened, or why a folder cannot be searched.
    pub(super) obstacle: Option<Fault>,
}

/// What a record says of a package that is not there.
pub(super) struct Mention {
    pub finding: Finding,
    /// The record's path for it may be out of date: it can mean a package of that name anywhere below this.
    pub reach: PathBuf,
}

/// What a search found.
#[derive(Clone, Default)]
pub struct Collection {
    /// In path order.
    pub packages: Vec<Package>,
    /// What is no package.
    pub passed_over: Vec<PassedOver>,
    /// What a record here names, and is not there. Each is also among what is passed over.
    pub(super) named_absent: Vec<Package>,
    /// Likewise the loose files that a record names, with its claims.
    pub(super) named_loose: Vec<Package>,
    /// Each PATH, as given and as the ledger knows it.
    pub(super) roots: Vec<(PathBuf, PathBuf)>,
}

impl Package {
    pub(super) fn new(path: PathBuf, key: PathBuf, depth: usize, status: io::Result<Status>) -> Self {
        let is_folder = status.as_ref().is_ok_and(Status::is_folder);
        let container = if is_folder { Some(Container::Folder) } else { Container::promised_by(&path) };
        Self {
            path,
            container,
            key,
            depth,
            status: status.as_ref().ok().copied().filter(|_| !is_folder),
            beside: None,
            named_by: None,
            obstacle: status.err().map(Fault::io),
        }
    }

    /// Its size on disk; zero for a folder, whose size is known only once it is read.
    pub fn size(&self) -> u64 {
        self.status.map_or(0, |status| status.size)
    }

    /// One that should be at this path, and is not.
    pub(super) fn absent(path: PathBuf, key: PathBuf, depth: usize) -> Self {
        Self { obstacle: None, ..Self::new(path, key, depth, Err(io::ErrorKind::NotFound.into())) }
    }

    pub(super) fn is_folder(&self) -> bool {
        self.container == Some(Container::Folder)
    }

    /// Its path from the folder that was searched, or its name if it was named itself.
    pub(super) fn relative(&self) -> PathBuf {
        let components = self.key.components();
        components.clone().skip(components.count().saturating_sub(self.depth.max(1)).max(1)).collect()
    }

    pub(super) fn was_named(&self) -> bool {
        self.depth == 0
    }
}

impl Collection {
    /// Just these of its packages. Each keeps its place below the searched folder, and nothing counts as missing.
    pub fn only(packages: Vec<Package>) -> Self {
        let mut collection = Self {
            roots: packages.iter().map(|package| (package.path.clone(), package.key.clone())).collect(),
            packages,
            ..Self::default()
        };
        collection.sort();
        collection
    }

    pub(super) fn sort(&mut self) {
        self.packages.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        self.passed_over.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        self.passed_over.dedup_by(|a, b| a.path == b.path);
    }

    pub(super) fn nothing_found(&self) -> Error {
        let roots: Vec<_> = self.roots.iter().map(|(root, _)| text::from_path(root)).collect();
        let passed = self.passed_over.first().map(|first| {
            format!(
                "; {} passed over, such as {} ({})",
                self.passed_over.len(),
                text::from_path(&first.path),
                first.reason
            )
        });
        Error::Usage(format!("no package found in {}{}", roots.join(", "), passed.unwrap_or_default()))
    }

    /// No command writes to a package that it reads.
    pub(super) fn keep_out(&self, path: &Path, what: &str) -> Result<(), Error> {
        let key = key_of(path);
        match self.packages.iter().find(|package| {
            package.is_folder() && package.obstacle.is_none() && key.starts_with(&package.key)
        }) {
            Some(package) => Err(Error::about(
                &package.path,
                format!("{what} would lie inside this package; choose a place outside it"),
            )),
            None => Ok(()),
        }
    }
}

pub(super) fn is_gone(path: &Path) -> bool {
    Location::of(path).is_gone()
}

pub(super) fn key_of(path: &Path) -> PathBuf {
    Location::of(path).key()
}
