//! A [`Collection`] holds what a search found, in path order, and answers questions about it.

use std::{
    cmp::Ordering,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Serialize;

use super::{
    Exclusions, LooseFile, LooseFileRole, Package, SearchRoot,
    outside::{AbsentPath, UntiedList},
};
use crate::{
    model::{Set, text},
    store::{self, HeldListing, Location},
    threads::Control,
};

/// Why a record is passed over when nothing that it names is here.
pub(super) const NAMES_NO_PACKAGE: &str = "a record that names no package here";

/// What a search found.
#[derive(Clone, Default)]
pub struct Collection {
    /// The packages, in path order.
    pub packages: Vec<Package>,
    /// What is neither a package nor a regular file, and the records that name nothing.
    pub passed_over: Vec<PassedOver>,
    /// The regular files that belong to no package, in the order of their keys' bytes.
    pub(crate) loose: Vec<LooseFile>,
    /// The paths that a record names, and at which the search met nothing.
    pub(crate) absent_paths: Vec<AbsentPath>,
    pub(crate) untied_lists: Vec<UntiedList>,
    /// The outside records of which every line was read, and tied to a file or to its absence.
    pub(crate) resolved_records: Set<PathBuf>,
    /// The folders outside packages that hold nothing, by their paths below their PATHs.
    pub(crate) empty_folders: Vec<PathBuf>,
    pub(crate) roots: Vec<SearchRoot>,
    pub(crate) exclusions: Arc<Exclusions>,
    /// How many files and folders were left out.
    pub(crate) excluded: u64,
}

/// Something that the search met and that is not audited. It is listed so that nobody takes it for audited.
#[derive(Clone, Debug, Serialize)]
pub struct PassedOver {
    /// The path as it was found.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// What is at the path, such as "a link to a folder".
    pub reason: &'static str,
}

/// Orders paths by their bytes. The order of [`Path`] itself goes by components.
pub(super) fn byte_order(a: &Path, b: &Path) -> Ordering {
    a.as_os_str().cmp(b.as_os_str())
}

impl Collection {
    /// Says that this thread may ask about many paths, most of them below the PATHs. While it holds the result,
    /// it must not write to a store.
    pub(crate) fn expect_questions(&self, control: &Control) -> Vec<HeldListing> {
        let below_roots = self.roots.iter().map(|root| Location::of(&root.key).expect_questions(control));
        below_roots.chain([store::expect_many_stats(control)]).collect()
    }

    /// A collection of just these packages. Each keeps its place below the searched folder, and nothing else
    /// is expected.
    pub fn only(mut packages: Vec<Package>) -> Self {
        packages.sort_by(|a, b| byte_order(&a.path, &b.path));
        let roots = packages
            .iter()
            .map(|package| SearchRoot { path: package.path.clone(), key: package.key.clone() })
            .collect();
        Self { roots, packages, ..Self::default() }
    }

    /// Everything that is no package, in path order, for a job that leaves loose files alone.
    pub fn all_but_packages(&self) -> Vec<PassedOver> {
        let mut all = self.passed_over_with(|_, file| Some(file.description));
        for absent in &self.absent_paths {
            let path = absent.package.path.clone();
            all.push(PassedOver { path, reason: "what a record names, and is not there" });
        }
        for list in &self.untied_lists {
            all.push(PassedOver { path: list.path.clone(), reason: NAMES_NO_PACKAGE });
        }
        all.sort_by(|a, b| byte_order(&a.path, &b.path));
        all
    }

    /// What was passed over, together with each loose file for which `reason_for` gives a reason, in path
    /// order. `reason_for` gets the file and its index, and is not asked about records.
    pub(crate) fn passed_over_with(
        &self,
        reason_for: impl Fn(usize, &LooseFile) -> Option<&'static str>,
    ) -> Vec<PassedOver> {
        let mut all = self.passed_over.clone();
        for (index, file) in self.loose.iter().enumerate() {
            if file.role == LooseFileRole::Record {
                continue;
            }
            if let Some(reason) = reason_for(index, file) {
                all.push(PassedOver { path: self.path_of(file), reason });
            }
        }
        all.sort_by(|a, b| byte_order(&a.path, &b.path));
        all.dedup_by(|a, b| a.path == b.path);
        all
    }

    /// The path of a loose file as it was found.
    pub(crate) fn path_of(&self, file: &LooseFile) -> PathBuf {
        match self.roots[file.root].locate(&file.key) {
            Some((path, _depth)) => path,
            None => file.key.to_path_buf(),
        }
    }

    /// A loose file in the form in which it is audited.
    pub(crate) fn as_package(&self, file: &LooseFile) -> Package {
        file.to_package(&self.roots[file.root])
    }

    /// The index of the loose file that has this key.
    pub(crate) fn find_loose(&self, key: &Path) -> Option<usize> {
        self.loose.binary_search_by(|file| byte_order(&file.key, key)).ok()
    }

    /// Whether the file that has this key is a record outside packages.
    pub(crate) fn has_record(&self, key: &Path) -> bool {
        self.find_loose(key).is_some_and(|index| self.loose[index].role == LooseFileRole::Record)
    }

    /// The unpacked package that a path lies in. Folders are compared by their identity on disk, so either
    /// path may go through links.
    pub(crate) fn package_around(&self, path: &Path) -> Option<&Package> {
        let key = Location::of(path).key();
        let folders: Vec<_> = key.ancestors().filter_map(|folder| Location::of(folder).stat().ok()).collect();
        for package in &self.packages {
            let Some(status) = package.status() else { continue };
            let is_unpacked_package = status.is_folder() && !package.is_blocked();
            if is_unpacked_package && folders.iter().any(|folder| folder.id == status.id) {
                return Some(package);
            }
        }
        None
    }
}
