//! A [`Footprint`] lists what a package or a file takes up in storage. It is taken before the reading, and
//! afterwards shows whether these are still the files that were read.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use super::cause::{Cause, cannot_be, cause_at};
use crate::{
    model::{Algorithm, Fingerprint, Inventory, Kind, Map, file_name, text},
    standard::role_of,
    store::{Extent, FileId, Location, Source, Status, is_changed_since_read},
    threads::{Control, Meter},
};

pub struct Footprint {
    /// The path as it was found.
    pub path: PathBuf,
    /// The absolute path without links.
    pub real_path: PathBuf,
    /// Everything by its path from the top, which is the empty path. A folder comes before what it holds.
    entries: BTreeMap<PathBuf, Entry>,
}

struct Entry {
    status: Status,
    /// The BLAKE3 of a file, once it has been read.
    blake3: Option<Fingerprint>,
}

impl Footprint {
    /// Lists the file or the folder at `path`, whose last `depth` components lie below a PATH. Fails if one of
    /// those is a link, or if a disk is mounted at the path or below it.
    pub fn take(path: &Path, depth: usize) -> Result<Self, Cause> {
        let absolute = Location::of(path).absolute();
        for step in absolute.ancestors().take(depth.max(1)) {
            if Location::of(step).stat_name().map_err(cannot_be("looked at", step))?.kind == Kind::Symlink {
                return Err(cause_at(step, "is a link, and a link is neither a copy nor deleted"));
            }
        }
        let real_path = Location::of(path).resolve().map_err(cannot_be("looked at", path))?;
        let statuses = list_all(&real_path).map_err(cannot_be("listed", path))?;
        let entries = statuses.into_iter().map(|(name, status)| (name, Entry { status, blake3: None }));
        let footprint = Self { path: path.into(), real_path, entries: entries.collect() };
        footprint.check_one_disk()?;
        Ok(footprint)
    }

    /// The folder that holds the package or the file.
    pub fn folder(&self) -> &Path {
        self.real_path.parent().unwrap_or(&self.real_path)
    }

    pub fn is_folder(&self) -> bool {
        self.entries.values().next().is_some_and(|top| top.status.is_folder())
    }

    /// Returns the path of everything below one top and below another, with its kind.
    pub(in crate::migrate) fn paths_in(&self, one: &Path, other: &Path) -> Vec<(PathBuf, PathBuf, Kind)> {
        self.entries
            .iter()
            .map(|(name, entry)| (below(one, name), below(other, name), entry.status.kind))
            .collect()
    }

    /// A mount of a folder goes on working when that folder is renamed, so renaming cannot show it to be another.
    fn check_one_disk(&self) -> Result<(), Cause> {
        let around = Location::of(self.folder()).stat().map_err(cannot_be("looked at", self.folder()))?;
        for (name, entry) in &self.entries {
            if entry.status.is_folder() && !entry.status.id.is_on_disk_of(around.id) {
                return Err(cause_at(
                    &below(&self.path, name),
                    "is a mount point, and may lead to the other side",
                ));
            }
        }
        Ok(())
    }

    /// Fails if a file has a name on both sides.
    pub fn check_separate_from(&self, source: &Self) -> Result<(), Cause> {
        let of_source: Map<FileId, &PathBuf> =
            source.entries.iter().map(|(name, entry)| (entry.status.id, name)).collect();
        for (name, entry) in &self.entries {
            if let Some(source_name) = of_source.get(&entry.status.id) {
                let same = below(&source.path, source_name);
                let predicate = format!(
                    "is the same file as {}, by a hard link or a second mount",
                    text::from_path(&same)
                );
                return Err(cause_at(&below(&self.path, name), predicate));
            }
        }
        Ok(())
    }

    /// Fails unless every name may be removed, since a package goes whole or not at all.
    pub fn check_removable(&self) -> Result<(), Cause> {
        let own_folders = self.entries.iter().filter(|(_, entry)| entry.status.is_folder());
        let own_folders = own_folders.map(|(name, _)| below(&self.real_path, name));
        for folder in own_folders.chain([self.folder().into()]) {
            Location::of(&folder).check_removable().map_err(cannot_be("written to", &folder))?;
        }
        Ok(())
    }

    /// Makes the files and their names safe from a power cut, and has the next reading come from storage.
    /// `depth` is that of [`Self::take`].
    pub fn flush(&self, depth: usize) -> Result<(), Cause> {
        let own = self.entries.iter().filter(|(_, entry)| entry.status.is_file() || entry.status.is_folder());
        let above = self.folder().ancestors().take(depth).map(PathBuf::from);
        for path in own.map(|(name, _)| below(&self.real_path, name)).chain(above) {
            Location::of(&path).flush().map_err(cannot_be("synced", &path))?;
        }
        Ok(())
    }

    /// Notes what was read: the BLAKE3 of a file, or the members of a folder.
    pub fn note_reading(&mut self, file: Option<Fingerprint>, members: &Inventory) {
        let mut note = |name: &Path, blake3| {
            if let Some(entry) = self.entries.get_mut(name) {
                entry.blake3 = blake3;
            }
        };
        match file {
            Some(_) => note(Path::new(""), file),
            None => members.items().for_each(|item| note(item.path.as_path(), Some(item.blake3))),
        }
    }

    /// Fails unless `top` holds exactly what was read.
    pub fn check_unchanged_at(&self, top: &Path, meter: &Meter) -> Result<(), Cause> {
        let now = list_all(top).map_err(cannot_be("found again", &self.path))?;
        if let Some(name) = now.keys().find(|name| !self.entries.contains_key(*name)) {
            return Err(cause_at(&below(&self.path, name), "has appeared since the package was read"));
        }
        for (name, entry) in &self.entries {
            if !now.get(name).is_some_and(|status| entry.is_as_read(&below(top, name), status, meter)) {
                return Err(cause_at(&below(&self.path, name), "has changed since it was read"));
            }
        }
        Ok(())
    }

    /// Takes the version that renaming has given to a file, so that it need not be read again for that alone.
    pub(super) fn note_renaming(&mut self, new_path: &Path) {
        if let Some(top) = self.entries.values_mut().next()
            && let Ok(now) = Location::of(new_path).stat_name()
            && top.status.has_size_and_time_of(&now)
        {
            top.status = now;
        }
    }

    /// Opens every file anew by its name, and reads from it, since some mounts open a file only then.
    pub fn open_afresh(&self, meter: &Meter) -> Result<(), Cause> {
        for (name, _) in self.entries.iter().filter(|(_, entry)| entry.status.is_file()) {
            let path = below(&self.real_path, name);
            let opened = Source::open_without_following(&path, Extent::Parts, meter)
                .and_then(|file| file.read_range(0, 1));
            opened.map_err(cannot_be("opened again", &below(&self.path, name)))?;
        }
        Ok(())
    }

    /// Deletes from `top` what was read and has not been written to since. Anything else stays, with the folders
    /// around it, and gives [`io::ErrorKind::DirectoryNotEmpty`] if it lies in a folder.
    ///
    /// The records go last, so that a package which is half deleted does not pass for loose files.
    pub(in crate::migrate) fn delete_at(&self, top: &Path) -> io::Result<()> {
        let (folders, mut files): (Vec<_>, Vec<_>) =
            self.entries.iter().rev().partition(|(_, entry)| entry.status.is_folder());
        files.sort_by_cached_key(|(name, _)| role_of(file_name(name)).map(|(_, role)| role));
        let mut result = Ok(());
        for (name, entry) in files {
            match Location::of(&below(top, name)).remove_as_read(&entry.status) {
                Err(error) if is_changed_since_read(&error) => result = Err(error),
                removed => removed?,
            }
        }
        for (name, _) in folders {
            match Location::of(&below(top, name)).remove_empty_folder() {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => result = Err(error),
                removed => removed?,
            }
        }
        result
    }
}

impl Entry {
    fn is_as_read(&self, path: &Path, now: &Status, meter: &Meter) -> bool {
        if self.status.is_folder() {
            return now.is_folder();
        }
        if now.version == self.status.version {
            return true;
        }
        // A file also gets a new version when another of its names is removed. Only its bytes can tell.
        self.status.has_size_and_time_of(now)
            && self.blake3.is_some()
            && Source::digests(path, Algorithm::Blake3.into(), meter)
                .is_ok_and(|(digests, _)| digests.blake3() == self.blake3)
    }
}

/// Joining an empty name would add a slash.
fn below(top: &Path, name: &Path) -> PathBuf {
    if name.as_os_str().is_empty() { top.into() } else { top.join(name) }
}

/// Lists `top` and all below it, and follows no link.
fn list_all(top: &Path) -> io::Result<BTreeMap<PathBuf, Status>> {
    let mut all = BTreeMap::new();
    let status = Location::of(top).stat_name()?;
    let _listing =
        status.is_folder().then(|| Location::of(top).list_ahead(&Control::default())).transpose()?;
    let mut pending = vec![(PathBuf::new(), status)];
    while let Some((name, status)) = pending.pop() {
        if status.is_folder() {
            for entry in Location::of(&below(top, &name)).list()? {
                pending.push((name.join(entry.name), entry.status?));
            }
        }
        all.insert(name, status);
    }
    Ok(all)
}
