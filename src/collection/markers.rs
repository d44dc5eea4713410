//! A marker is a record, such as `bagit.txt`, that makes a package of its folder. The standards say which
//! records are markers. The functions here put that question for a folder in a store.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::outside;
use crate::{
    standard,
    store::{FolderEntry, Location, Source},
    threads::Meter,
};

/// How much of a record is read to see whether it marks its folder as a package.
const MARKER_HEAD_BYTES: usize = 1 << 20;

/// A folder that may be the root of a package.
pub(super) struct PossibleRoot<'a> {
    pub path: &'a Path,
    pub key: &'a Path,
    pub meter: &'a Meter,
}

/// The nearest folder above a key that a standard marks as a package.
pub fn marked_package_around(key: &Path, meter: &Meter) -> Option<PathBuf> {
    let is_marked = |key: &&Path| {
        let folder = PossibleRoot { path: key, key, meter };
        Location::of(key).list().is_ok_and(|entries| folder.holds_marker(&entries))
    };
    key.ancestors().skip(1).find(is_marked).map(PathBuf::from)
}

impl PossibleRoot<'_> {
    /// Tries first what is named after the folder, as the marker among a great many OPEX records is.
    pub fn holds_marker(&self, entries: &[FolderEntry]) -> bool {
        let is_namesake = |entry: &&FolderEntry| Path::new(&entry.name).file_stem() == self.key.file_name();
        let others = entries.iter().filter(|entry| !is_namesake(entry));
        entries.iter().filter(is_namesake).chain(others).any(|entry| self.is_marked_by(entry))
    }

    /// Whether the entry is a marker, or a folder of records with one, such as `ascmhl`.
    fn is_marked_by(&self, entry: &FolderEntry) -> bool {
        if !entry.is_folder() || !standard::is_record_folder(entry.name.as_bytes()) {
            return self.is_marker(Path::new(""), entry);
        }
        // If this folder cannot be listed, the search reports that when it gets there.
        let records = Location::of(&self.path.join(&entry.name)).list().unwrap_or_default();
        records.iter().any(|record| self.is_marker(Path::new(&entry.name), record))
    }

    /// `folder` holds the entry, and is relative to the root.
    fn is_marker(&self, folder: &Path, entry: &FolderEntry) -> bool {
        if entry.is_folder() || standard::role_of(entry.name.as_bytes()).is_none() {
            return false;
        }
        let file = folder.join(&entry.name);
        let head = || Source::read_start(&self.path.join(&file), MARKER_HEAD_BYTES, self.meter);
        let (root, path) = (outside::tree_path(self.key), outside::tree_path(&self.key.join(&file)));
        standard::is_marker_of(&root, &path, &outside::kind_on_disk, head)
    }
}
