//! An outside record can name a path at which the search met nothing. The types here report such paths to the
//! engine, which asks the ledger and the judge whether each is `missing`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    collection::{AuditedAs, Package},
    model::{Set, file_name},
    standard::{
        self,
        outside::{FileClaim, OutsideClaims, OutsideRecord},
    },
    store::Location,
};

/// A path that a record names, and at which the search met nothing.
#[derive(Clone)]
pub struct AbsentPath {
    /// What should be at the path, with the claims that name it.
    pub package: Package,
    /// The files of the same name under other folders. The record means one of them if that has its digest.
    pub namesakes: Arc<[PathBuf]>,
    /// The folder in which the record may mean the file under an older path.
    pub reach: PathBuf,
}

/// A list of which no line leads to a file by its path.
#[derive(Clone)]
pub struct UntiedList {
    pub path: PathBuf,
    pub key: PathBuf,
    /// The list's path from the PATH that it was found under.
    pub relative: PathBuf,
    /// The paths that the list names. They count as missing only if the digest of one of them turns up.
    pub absent_paths: Vec<AbsentPath>,
}

/// An unpacked package that is gone gets one row, though a list above it names each of its members.
/// So the members are replaced by their package here.
pub fn group_into_lost_packages(mut absent_paths: Vec<AbsentPath>) -> Vec<AbsentPath> {
    let mut lost_packages: BTreeMap<PathBuf, AbsentPath> = BTreeMap::new();
    for absent in &absent_paths {
        if let Some(lost) = lost_package_marked_by(absent) {
            lost_packages.insert(lost.package.key.clone(), lost);
        }
    }
    let lost_folders: Set<PathBuf> = lost_packages.keys().cloned().collect();
    absent_paths.extend(lost_packages.into_values());
    absent_paths.retain(|absent| !lies_in_any(&absent.package.key, &lost_folders));
    absent_paths
}

/// If the absent file marks its folder as a package, as `bagit.txt` does, and that folder is gone too, this
/// returns the folder.
fn lost_package_marked_by(absent: &AbsentPath) -> Option<AbsentPath> {
    let marker = &absent.package;
    let (_standard, role) = standard::role_of(file_name(&marker.key))?;
    let folder_is_below_root = marker.depth > 1;
    if role != standard::RecordRole::Marker || !folder_is_below_root {
        return None;
    }
    let key = marker.key.parent()?;
    let path = marker.path.parent()?;
    if !Location::of(key).is_gone() {
        return None;
    }

    // No line names the folder itself, so the list is made to say that the folder exists.
    let list =
        marker.outside_claims().whole.first().map(|claim| claim.record.key.clone()).unwrap_or_default();
    let record = Arc::new(OutsideRecord::naming(&list, file_name(key)));
    let claims = OutsideClaims { whole: vec![FileClaim::new(&record, 0)], ..OutsideClaims::default() };
    let package = Package {
        path: path.into(),
        key: key.into(),
        depth: marker.depth - 1,
        form: AuditedAs::Package,
        outside_claims: Some(Arc::new(claims)),
        ..marker.clone()
    };
    Some(AbsentPath { package, namesakes: Arc::default(), reach: absent.reach.clone() })
}

fn lies_in_any(key: &Path, folders: &Set<PathBuf>) -> bool {
    key.ancestors().skip(1).any(|folder| folders.contains(folder))
}
