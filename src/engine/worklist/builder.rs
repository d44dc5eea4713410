//! A worklist starts as everything that the search found, and the steps in the neighbouring files add what
//! else is expected. The builder here holds what those steps share, and sees to it that no path is added
//! twice.

use std::path::{Path, PathBuf};

use super::contents::{GoneTarget, PresentTarget, Worklist};
use crate::{
    collection::{AbsentPath, AuditedAs, Collection, LooseFileRole, Package, SearchRoot},
    engine::{
        instance::Settings,
        knowledge::Knowledge,
        schedule::LastAudit,
        target::{self, AuditTarget},
    },
    judge::Purpose,
    ledger::PackageState,
    model::{Digest, Map, Set, file_name},
};

pub struct WorklistBuilder<'a, 'c> {
    pub collection: &'c Collection,
    pub knowledge: &'a mut Knowledge,
    pub purpose: Purpose,
    pub list: Worklist<'c>,
    /// The paths that have only ever been missing. A step takes a path out when it finds a reason to expect
    /// it.
    pub never_seen: Map<PathBuf, PackageState>,
    /// For each line of a list that leads to no file, the known paths that had its name and digest and are
    /// gone.
    pub departed: Map<NamedDigest, Vec<PathBuf>>,
    /// The position of each package in the collection, by its key.
    package_positions: Map<&'c Path, usize>,
    /// The paths that were added to the worklist, other than those that the search found.
    added: Set<PathBuf>,
}

/// A file's name without its folders, and one of its digests.
#[derive(PartialEq, Eq, Hash)]
pub struct NamedDigest {
    name: Vec<u8>,
    digest: Digest,
}

impl NamedDigest {
    pub fn new(path: &Path, digest: &Digest) -> Self {
        Self { name: file_name(path).to_vec(), digest: digest.clone() }
    }
}

impl<'a, 'c> WorklistBuilder<'a, 'c> {
    pub fn new(collection: &'c Collection, knowledge: &'a mut Knowledge, purpose: Purpose) -> Self {
        let targets = target::packages_of(collection).chain(collection.loose.iter().map(AuditTarget::Loose));
        let present = targets.map(|target| PresentTarget { target, last_audit: None }).collect();
        let positions = collection.packages.iter().enumerate();
        let package_positions = positions.map(|(index, package)| (package.key.as_path(), index)).collect();
        let mut departed = Map::default();
        for absentee in all_absentees(collection) {
            for digest in claimed_digests(absentee) {
                departed.insert(NamedDigest::new(&absentee.package.key, digest), Vec::new());
            }
        }
        Self {
            collection,
            knowledge,
            purpose,
            list: Worklist { present, ..Worklist::default() },
            never_seen: Map::default(),
            departed,
            package_positions,
            added: Set::default(),
        }
    }

    /// Returns the position in `list.present` of what the search found at this key.
    pub fn position_of_found(&self, key: &Path) -> Option<usize> {
        if let Some(&index) = self.package_positions.get(key) {
            return Some(index);
        }
        // The loose files follow the packages.
        Some(self.collection.packages.len() + self.collection.find_loose(key)?)
    }

    /// Returns the unpacked package that the search found around this key.
    pub fn found_package_around(&self, key: &Path) -> Option<&'c Package> {
        let index = key.ancestors().skip(1).find_map(|folder| self.package_positions.get(folder))?;
        let package = &self.collection.packages[*index];
        if package.is_folder() && !package.is_blocked() { Some(package) } else { None }
    }

    /// Takes a path out of `never_seen`. Returns the audit that last found it missing.
    pub fn take_never_seen(&mut self, key: &Path) -> Option<LastAudit> {
        let state = self.never_seen.remove(key)?;
        Some(LastAudit::of(&state))
    }

    /// Adds something that the search did not find. If it is there after all, it is added to be read.
    pub fn add_expected(&mut self, expected: GoneTarget) {
        let is_first_mention = self.added.insert(expected.package.key.clone());
        if !is_first_mention {
            return;
        }
        if expected.package.is_gone() {
            self.list.gone.push(expected);
            return;
        }
        let last_audit = if expected.was_seen_at_its_path() { expected.last_audit } else { None };
        let target = AuditTarget::Recalled(Box::new(expected.package.refreshed()));
        self.list.present.push(PresentTarget { target, last_audit });
    }

    /// Takes out the known unpacked packages that have become folders of packages, so that `accept` retires
    /// them.
    pub fn set_aside_dissolved_packages(&mut self) {
        let collection = self.collection;
        let is_dissolved = |present: &mut PresentTarget| {
            is_recalled_folder(present) && holds_package(collection, present.target.key())
        };
        for present in self.list.present.extract_if(.., is_dissolved) {
            self.list.dissolved.push(present.target.package(collection).into_owned());
        }
    }

    /// Drops our own files, and the loose files that have nothing to be checked against and get no baseline.
    pub fn drop_what_needs_no_reading(&mut self, settings: &Settings) {
        let recalled = self.list.present.iter().filter(|present| is_recalled_folder(present));
        let recalled_folders: Set<PathBuf> = recalled.map(|present| present.target.key().into()).collect();
        self.list.present.retain(|present| {
            let AuditTarget::Loose(file) = present.target else { return true };
            if file.role == LooseFileRole::Ours {
                return false;
            }
            if !present.is_new() || file.is_listed() {
                return true;
            }
            // The search takes the members of a package that has lost its records for loose files.
            let is_member = !recalled_folders.is_empty()
                && file.key.ancestors().any(|folder| recalled_folders.contains(folder));
            settings.ledger.is_some() && file.is_content() && !is_member
        });
    }
}

fn is_recalled_folder(present: &PresentTarget) -> bool {
    matches!(&present.target, AuditTarget::Recalled(package) if package.is_folder())
}

/// Whether the search found a package at or below this path.
pub fn holds_package(collection: &Collection, folder: &Path) -> bool {
    collection.packages.iter().any(|package| package.key.starts_with(folder))
}

/// Returns what should be at `key`, by its `state`. Returns `None` if the key is excluded or is not under
/// `root`.
pub fn expected_package(
    collection: &Collection,
    root: &SearchRoot,
    key: &Path,
    state: &PackageState,
) -> Option<Package> {
    let package = Package::expected(root, key, target::form_of(state))?;
    let may_be_folder = package.form == AuditedAs::Package && package.container.is_none();
    if collection.exclusions.covers(key, package.depth, may_be_folder) { None } else { Some(package) }
}

/// Returns everything that a record names and the search did not meet, whether or not the record is tied to a
/// file.
pub fn all_absentees(collection: &Collection) -> impl Iterator<Item = &AbsentPath> {
    collection.absent_paths.iter().chain(collection.untied_lists.iter().flat_map(|list| &list.absent_paths))
}

/// Returns the digests that records give for an absentee.
pub fn claimed_digests(absentee: &AbsentPath) -> impl Iterator<Item = &Digest> {
    absentee.package.outside_claims().whole.iter().filter_map(|claim| claim.digest())
}
