//! An audit's summary says what was not checked, so that nobody takes it for checked. The functions here work
//! out which files were passed over, and whether a PATH had nothing to be checked against.

use std::path::Path;

use crate::{
    collection::{Collection, LooseFileRole, PassedOver},
    engine::{
        target::AuditTarget,
        worklist::{GoneTarget, PresentTarget},
    },
    model::Set,
};

/// Returns what the search met and the audit does not read.
pub fn passed_over(collection: &Collection, all: &[PresentTarget]) -> Vec<PassedOver> {
    let mut is_read = vec![false; collection.loose.len()];
    let mut recalled: Set<&Path> = Set::default();
    let mut takes_baselines = false;
    for PresentTarget { target, .. } in all {
        match target {
            AuditTarget::Package(_) => continue,
            AuditTarget::Loose(file) => {
                // A loose file that no list names is read only for its baseline.
                if !file.is_listed() {
                    takes_baselines = true;
                }
            }
            AuditTarget::Recalled(package) => {
                recalled.insert(&package.path);
            }
        }
        if let Some(index) = collection.find_loose(target.key()) {
            is_read[index] = true;
        }
    }
    let mut passed_over = collection.passed_over_with(|index, file| {
        // The bytes of an archive that we cannot open are checked, but nobody must take its members for
        // audited.
        if is_read[index] && file.role != LooseFileRole::OtherArchive {
            return None;
        }
        match file.role {
            LooseFileRole::Ours => Some("a file of fonds itself"),
            LooseFileRole::HiddenOrTemporary if takes_baselines => Some("a hidden or temporary file"),
            _ => Some(file.description),
        }
    });
    // Whatever lies in a recalled package is read as a member of it.
    if !recalled.is_empty() {
        passed_over.retain(|other| !other.path.ancestors().any(|path| recalled.contains(path)));
    }
    passed_over
}

/// Whether some PATH holds nothing but loose files of which nothing was known or recorded.
pub fn has_root_of_only_new_files(
    collection: &Collection,
    all: &[PresentTarget],
    gone: &[GoneTarget],
) -> bool {
    let mut has_new_file = vec![false; collection.roots.len()];
    let mut has_checked_file = vec![false; collection.roots.len()];
    for present in all {
        let AuditTarget::Loose(file) = present.target else { continue };
        if present.is_new() && !file.is_listed() {
            has_new_file[file.root] = true;
        } else {
            has_checked_file[file.root] = true;
        }
    }
    for (index, root) in collection.roots.iter().enumerate() {
        if has_new_file[index] && !has_checked_file[index] && !has_package_or_loss(&root.key, all, gone) {
            return true;
        }
    }
    false
}

fn has_package_or_loss(root: &Path, all: &[PresentTarget], gone: &[GoneTarget]) -> bool {
    let mut packages = all.iter().filter(|present| !matches!(present.target, AuditTarget::Loose(_)));
    packages.any(|present| present.target.key().starts_with(root))
        || gone.iter().any(|gone| gone.package.key.starts_with(root))
}
