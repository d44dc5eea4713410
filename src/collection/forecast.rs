//! On a remote store, each file that the search opens costs a round trip. So the search first goes through the
//! listing, which costs nothing, and tells the store which files it expects to open. The store then opens several
//! at once. A wrong forecast costs time or a few requests, and changes nothing that is found.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    exclusions::Exclusions,
    package::AuditedAs,
    reserved_names::{QUARANTINE_FOLDER, is_set_aside},
    root::SearchRoot,
};
use crate::{
    container::Container,
    standard::{self, RecordRole, receipt},
    store::{FolderEntry, Location, is_partial_name},
};

/// Returns the files below a root that the search is likely to open, in its order.
pub fn files_to_open(
    root: &SearchRoot,
    exclusions: &Exclusions,
    known_form: &dyn Fn(&Path) -> Option<AuditedAs>,
) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![(root.key.clone(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        let entries = Location::of(&folder).list().unwrap_or_default();
        // The search does not go into a package, and reads its marker only if the name leaves doubt.
        if let Some((marker, role)) = likely_marker(&folder, &entries) {
            if role != RecordRole::Marker {
                files.push(folder.join(&marker.name));
            }
            continue;
        }
        let mut subfolders = Vec::new();
        for entry in entries.iter().filter(|entry| !is_passed_over(entry)) {
            let key = folder.join(&entry.name);
            let is_known = matches!(known_form(&key), Some(AuditedAs::Package | AuditedAs::Loose));
            if is_known || exclusions.matches(&key, depth + 1, entry.is_folder()) {
                continue;
            }
            if entry.is_folder() {
                subfolders.push((key, depth + 1));
            } else if Container::promised_by(&key).is_none() {
                files.push(key);
            }
        }
        folders.extend(subfolders.into_iter().rev());
    }
    files
}

/// Whether the name alone tells the search all that it needs.
fn is_passed_over(entry: &FolderEntry) -> bool {
    let name = entry.name.as_bytes();
    is_set_aside(name)
        || is_partial_name(name)
        || entry.name == QUARANTINE_FOLDER
        || name.ends_with(receipt::SUFFIX.as_bytes())
}

/// Returns a file that by its name marks the folder as a package, or is likely to.
fn likely_marker<'e>(folder: &Path, entries: &'e [FolderEntry]) -> Option<(&'e FolderEntry, RecordRole)> {
    entries.iter().filter(|entry| !entry.is_folder()).find_map(|entry| {
        let (_standard, role) = standard::role_of(entry.name.as_bytes())?;
        let is_likely = match role {
            // Such records can be as many as the files, and the marker among them is named after the folder.
            RecordRole::MarkerIfConfirmed => Path::new(&entry.name).file_stem() == folder.file_name(),
            RecordRole::Marker | RecordRole::MarkerIfHolding(_) => true,
            RecordRole::Record => false,
        };
        is_likely.then_some((entry, role))
    })
}
