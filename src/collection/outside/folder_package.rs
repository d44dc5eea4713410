//! A folder of plain files with a checksum list is an unpacked package, though no standard marks it as one.
//! A folder whose lists name archives is not: it is a part of the collection, and each archive is a package.

use std::path::Path;

use super::{
    found_record::{FoundList, FoundRecord},
    paths::{key_at, names_archive, tree_path},
};
use crate::{
    model::{MemberPath, file_name},
    standard::resolve::{self, ListInTree, claimed_path},
    store::Location,
};

/// Whether checksum lists make a package of a folder that holds no package.
///
/// `own` are the records in and below the folder. `earlier` are those that the search met before the folder,
/// which include all in the folders above it.
pub fn lists_make_a_package(folder: &Path, own: &[FoundRecord], earlier: &[FoundRecord]) -> bool {
    let has_own_list = checksum_lists(own)
        .any(|list| folder_described_by(list) == folder && !is_content_of_list_above(list, folder, earlier));
    if !has_own_list {
        return false;
    }
    // A folder whose archives are gone is no more a package than it was while it held them.
    let names_archives = checksum_lists(own).any(|list| list.record.claims().iter().any(names_archive));
    !names_archives
}

/// Leaves out receipts and pointer files.
fn checksum_lists(records: &[FoundRecord]) -> impl Iterator<Item = FoundList<'_>> {
    records.iter().filter_map(FoundRecord::as_list).filter(|list| list.record.is_list)
}

/// A file without a single claim is no list, but content, if a list above it has a line for it.
fn is_content_of_list_above(list: FoundList, folder: &Path, earlier: &[FoundRecord]) -> bool {
    if !list.record.claims().is_empty() {
        return false;
    }
    let name = file_name(&list.found.key);
    for other in earlier.iter().filter_map(FoundRecord::as_list) {
        let is_above = folder.starts_with(other.found.folder());
        if is_above && other.record.claims().iter().any(|claim| claimed_path(claim).name() == name) {
            return true;
        }
    }
    false
}

/// The nearest folder that holds both a list and its files.
fn folder_described_by(list: FoundList<'_>) -> &Path {
    let own_folder = list.found.folder();
    let claims = list.record.claims();
    let all_lines_climb = !claims.is_empty() && claims.iter().all(|claim| claim.name.starts_with(b".."));
    if all_lines_climb {
        return own_folder.parent().unwrap_or(own_folder);
    }

    let path = tree_path(&list.found.key);
    let folder = tree_path(own_folder);
    let to_resolve = ListInTree {
        path: &path,
        folder: &folder,
        folder_name: folder.name(),
        above: list.found.folders_above().map(tree_path).collect(),
        claims,
    };
    // The search has not yet listed all that lies around the list, so the names are looked up on disk.
    let find_on_disk = |_list_index, base: &MemberPath, name: &[u8]| {
        Location::of(&key_at(&base.join(name))).stat_name().ok()
    };
    let folder_of_files = key_at(&resolve::base_of(&to_resolve, &find_on_disk));
    own_folder.ancestors().find(|above| folder_of_files.starts_with(above)).unwrap_or(own_folder)
}
