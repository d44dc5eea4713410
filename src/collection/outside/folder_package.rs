//! A folder of plain files with a checksum list is an unpacked package, though no standard marks it as one.
//! A folder whose lists name archives is not: it is a part of the collection, and each archive is a package.

use std::path::Path;

use bstr::ByteSlice;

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
    let own_lists: Vec<FoundList> = checksum_lists(own)
        .filter(|&list| {
            folder_described_by(list) == Some(folder) && !is_content_of_list_above(list, folder, earlier)
        })
        .collect();
    if own_lists.is_empty() {
        return false;
    }
    // An export may be a report on some other folder, so it does not undo what another list says of this one.
    let has_only_exports = own_lists.iter().all(|list| list.record.manifest.is_export);
    let has_a_say = |list: &FoundList| {
        !list.record.manifest.is_export
            || folder_described_by(*list)
                .is_some_and(|described| has_only_exports || !described.starts_with(folder))
    };
    // A folder whose archives are gone is no more a package than it was while it held them.
    let names_archives =
        checksum_lists(own).filter(has_a_say).any(|list| list.record.claims().iter().any(names_archive));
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

/// The nearest folder that holds both a list and its files. An export that finds no file describes none.
fn folder_described_by(list: FoundList<'_>) -> Option<&Path> {
    list.found.described_folder.get_or_init(|| look_for_files_of(list).map(Path::to_path_buf)).as_deref()
}

fn look_for_files_of(list: FoundList<'_>) -> Option<&Path> {
    let own_folder = list.found.folder();
    let claims = list.record.claims();
    let all_lines_climb = !claims.is_empty() && claims.iter().all(|claim| claim.name.starts_with(b".."));
    if all_lines_climb {
        return Some(own_folder.parent().unwrap_or(own_folder));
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
        let stat = |name: &[u8]| Location::of(&key_at(&base.join(name))).stat_name().ok();
        stat(name).or_else(|| name.contains(&b'\\').then(|| stat(&name.replace("\\", "/")))?)
    };
    let Some(base) = resolve::base_of(&to_resolve, &find_on_disk) else {
        return if list.record.manifest.is_export { None } else { Some(own_folder) };
    };
    let folder_of_files = key_at(&base);
    own_folder.ancestors().find(|above| folder_of_files.starts_with(above))
}
