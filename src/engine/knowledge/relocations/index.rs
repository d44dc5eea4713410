//! A job keeps all relocations in memory: those from the ledger, and those that it finds itself. The index
//! here looks them up by path, and enters the new ones in the ledger with the next batch of readings.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::old_folder::same_place;
use crate::{
    collection::SearchRoot,
    ledger::{LedgerFault, PackageState, Relocation, Transaction},
    model::{Kind, Map, Set},
    store::Location,
};

/// The relocations that one job knows.
#[derive(Clone, Default)]
pub struct Relocations {
    /// The relocations of each new folder, oldest first.
    by_new: Map<PathBuf, Vec<Relocation>>,
    /// The relocations of each old folder. Only those of earlier jobs are here.
    by_old: Map<PathBuf, Vec<Relocation>>,
    /// When this job began. Each relocation that the job finds gets this time.
    pub(super) job_started: Timestamp,
    /// For each new folder, the relocations that only a file's name speaks for so far.
    pub(super) suggested: Map<PathBuf, Vec<Relocation>>,
    /// For two folders, the relocation that it would show if a package had gone from one to the other.
    pub(super) proposals: Map<FolderPair, Option<Relocation>>,
    unsaved: Vec<Relocation>,
    unsaved_links: Vec<FolderInPath>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FolderPair {
    pub old: PathBuf,
    pub new: PathBuf,
}

/// A folder that a PATH passes through. It may be a link, or may have been one.
#[derive(Clone)]
struct FolderInPath {
    /// The folder's own name, under the key of its parent.
    name: PathBuf,
    /// Where that name leads.
    target: PathBuf,
    is_link: bool,
}

/// The place that a path had before a relocation.
pub struct OldPlace<'a> {
    pub relocation: &'a Relocation,
    pub path: PathBuf,
}

impl Relocations {
    /// Loads the ledger's relocations, and adds one for each link in the PATHs whose target has changed.
    pub fn load(
        ledger: &Transaction,
        roots: &[SearchRoot],
        job_started: Timestamp,
    ) -> Result<Self, LedgerFault> {
        let mut relocations = Self { job_started, ..Self::default() };
        for relocation in ledger.relocations()? {
            relocations.by_old.entry(relocation.old.clone()).or_default().push(relocation.clone());
            relocations.suppose(relocation);
        }
        for folder in folders_in_paths(roots) {
            let earlier_target = ledger.link_target(&folder.name)?;
            relocations.note_target(folder, earlier_target);
        }
        Ok(relocations)
    }

    /// Starts without any relocation. The links in the PATHs are noted for the ledger that the job may make.
    pub fn without_ledger(roots: &[SearchRoot], job_started: Timestamp) -> Self {
        let mut relocations = Self { job_started, ..Self::default() };
        for folder in folders_in_paths(roots) {
            relocations.note_target(folder, None);
        }
        relocations
    }

    /// Notes where a folder leads, if it is a new link or leads somewhere else than it did.
    fn note_target(&mut self, folder: FolderInPath, earlier_target: Option<PathBuf>) {
        let Some(old) = earlier_target else {
            if folder.is_link {
                self.unsaved_links.push(folder);
            }
            return;
        };
        if old != folder.target {
            self.add(Relocation { new: folder.target.clone(), old, time: self.job_started, by_link: true });
            self.unsaved_links.push(folder);
        }
    }

    pub fn len(&self) -> usize {
        self.by_new.values().map(Vec::len).sum()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Relocation> {
        self.by_new.values().flatten()
    }

    /// Makes a relocation hold for this job, without entering it in the ledger.
    pub fn suppose(&mut self, relocation: Relocation) {
        self.by_new.entry(relocation.new.clone()).or_default().push(relocation);
    }

    /// Adds a relocation that is to be entered in the ledger. It replaces the unsaved relocations inside it,
    /// which were only moves within the collection.
    pub fn add(&mut self, relocation: Relocation) {
        if self.by_new.get(&relocation.new).is_some_and(|known| known.contains(&relocation)) {
            return;
        }
        let is_inside = |other: &mut Relocation| {
            other.new.starts_with(&relocation.new) && other.old.starts_with(&relocation.old)
        };
        for narrower in self.unsaved.extract_if(.., is_inside) {
            self.by_new.entry(narrower.new.clone()).or_default().retain(|other| *other != narrower);
        }
        self.unsaved.push(relocation.clone());
        self.suppose(relocation);
    }

    pub fn save(&mut self, ledger: &Transaction) -> Result<(), LedgerFault> {
        for relocation in self.unsaved.drain(..) {
            ledger.note_relocation(&relocation)?;
        }
        for link in self.unsaved_links.drain(..) {
            ledger.note_link(&link.name, &link.target, self.job_started)?;
        }
        Ok(())
    }

    /// Returns the old place of a path for each relocation that it lies in, the innermost and latest first.
    pub(super) fn old_places(&self, key: &Path) -> Vec<OldPlace<'_>> {
        let mut places = Vec::new();
        // Most ledgers have no relocation, and this is asked for every file.
        if self.by_new.is_empty() {
            return places;
        }
        for folder in key.ancestors() {
            let Some(oldest_first) = self.by_new.get(folder) else { continue };
            for relocation in oldest_first.iter().rev() {
                if let Some(path) = same_place(key, &relocation.new, &relocation.old) {
                    places.push(OldPlace { relocation, path });
                }
            }
        }
        places
    }

    /// Returns the relocations that a path lies in, the innermost and latest first.
    pub(super) fn around(&self, key: &Path) -> impl Iterator<Item = &Relocation> {
        self.old_places(key).into_iter().map(|place| place.relocation)
    }

    /// Whether this job has found that a folder around `key` continues a folder around `old`.
    pub fn is_new_place_of(&self, key: &Path, old: &Path) -> bool {
        self.around(key)
            .any(|relocation| relocation.time == self.job_started && old.starts_with(&relocation.old))
    }

    /// Returns the paths at the same place as `key` in the folders that its own folder continues, and in the
    /// folders that those continue.
    pub fn old_paths_of(&self, key: &Path) -> Vec<PathBuf> {
        let mut places = self.old_places(key);
        let mut next = 0;
        while let Some(place) = places.get(next) {
            let time = place.relocation.time;
            for earlier in self.old_places(&place.path) {
                if earlier.relocation.time < time && places.iter().all(|known| known.path != earlier.path) {
                    places.push(earlier);
                }
            }
            next += 1;
        }
        places.into_iter().map(|place| place.path).collect()
    }

    /// Returns the relocations of a lost package's folder that earlier jobs have found since it was last
    /// seen.
    pub(super) fn since_last_seen<'a>(
        &'a self,
        lost: &'a PackageState,
    ) -> impl Iterator<Item = &'a Relocation> {
        let relocations = lost.path.ancestors().filter_map(|folder| self.by_old.get(folder)).flatten();
        relocations.filter(|relocation| lost.last_seen < relocation.time)
    }

    /// Finds the relocation around `key` that continues the folder of a lost package.
    pub(super) fn continuing(&self, lost: &PackageState, key: &Path) -> Option<&Relocation> {
        self.around(key)
            .find(|relocation| lost.path.starts_with(&relocation.old) && lost.first_seen < relocation.time)
    }
}

/// Returns each folder that one of the PATHs passes through or ends in.
fn folders_in_paths(roots: &[SearchRoot]) -> Vec<FolderInPath> {
    let absolute: Vec<PathBuf> = roots.iter().map(|root| Location::of(&root.path).absolute()).collect();
    let paths: Set<&Path> = absolute.iter().flat_map(|path| path.ancestors()).collect();
    let mut folders = Vec::new();
    for path in paths {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { continue };
        let location = Location::of(path);
        // A remote store has no links, so there is nothing to learn for its round trips.
        if !location.is_remote() && location.stat().is_ok_and(|status| status.is_folder()) {
            folders.push(FolderInPath {
                name: Location::of(parent).key().join(name),
                target: location.key(),
                is_link: location.stat_name().is_ok_and(|status| status.kind == Kind::Symlink),
            });
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relocation(old: &str, new: &str, second: i64) -> Relocation {
        let time = Timestamp::from_second(second).unwrap();
        Relocation { old: old.into(), new: new.into(), time, by_link: false }
    }

    #[test]
    fn old_paths_lead_back_through_earlier_relocations_only() {
        let mut relocations = Relocations::default();
        relocations.suppose(relocation("/a", "/b", 1));
        relocations.suppose(relocation("/b", "/c", 2));
        relocations.suppose(relocation("/z", "/b", 3));
        let cases: [(&str, &[&str]); 3] =
            [("/c/x", &["/b/x", "/a/x"]), ("/b/x", &["/z/x", "/a/x"]), ("/a/x", &[])];
        for (key, expected) in cases {
            let expected: Vec<PathBuf> = expected.iter().map(PathBuf::from).collect();
            assert_eq!(relocations.old_paths_of(Path::new(key)), expected, "{key}");
        }
    }

    #[test]
    fn a_wider_relocation_replaces_an_unsaved_one_inside_it() {
        let mut relocations = Relocations::default();
        relocations.add(relocation("/old/x", "/new/y", 1));
        relocations.add(relocation("/old", "/new", 1));
        assert_eq!(relocations.all().collect::<Vec<_>>(), [&relocation("/old", "/new", 1)]);
    }
}
