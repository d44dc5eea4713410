//! Finds what a search has met, by the ways in which a record may name it. It never asks the disk.

use std::{
    cell::OnceCell,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{FoundRecord, key_at, tree_path};
use crate::{
    collection::{Collection, Package, Root},
    container::Container,
    model::{Map, MemberPath, NameEncoding, Set, file_name, text, unambiguous},
};

const DEEPEST_RESPELLED: usize = 64;

/// Something that a line can name. The numbers are positions in the collection.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Archive(usize),
    /// An unpacked package as a whole, which has no digest.
    Folder(usize),
    /// A path in an unpacked package. Whether it exists shows when that is read.
    Member(usize, MemberPath),
    Loose(usize),
    /// A file beside a PATH, which is not audited.
    Neighbour(usize),
}

impl Target {
    pub fn package(&self) -> Option<usize> {
        match self {
            Self::Archive(package) | Self::Member(package, _) => Some(*package),
            _ => None,
        }
    }
}

pub struct Listing<'a> {
    pub collection: &'a Collection,
    neighbours: &'a [PathBuf],
    /// All but the loose files, which the collection finds without an index.
    by_key: Map<&'a Path, Target>,
    /// The packages' keys and positions, in path order, so that those below one folder are neighbours.
    packages: Vec<(&'a Path, usize)>,
    roots: Map<&'a Path, &'a Root>,
    /// The zips that have a receipt.
    migrated: Set<PathBuf>,
    encoding: Option<NameEncoding>,
    by_spelling: OnceCell<Map<Vec<u8>, Option<&'a Path>>>,
    by_name: OnceCell<Map<Vec<u8>, Vec<&'a Path>>>,
    by_stem: OnceCell<Map<PathBuf, Vec<&'a Path>>>,
}

/// The zip that a receipt belongs to.
pub fn zip_of(receipt: &Path) -> PathBuf {
    receipt.with_extension("").with_extension("")
}

pub fn without_extension(file: &Path) -> PathBuf {
    match Container::stem(file_name(file)) {
        stem if stem == file_name(file) => file.with_extension(""),
        stem => file.with_file_name(OsStr::from_bytes(stem)),
    }
}

/// The run of an ordered slice that lies at or below a folder.
fn below<'s, T>(ordered: &'s [T], folder: &Path, key: impl Fn(&T) -> &Path) -> &'s [T] {
    let rest = &ordered[ordered.partition_point(|item| key(item) < folder)..];
    &rest[..rest.partition_point(|item| key(item).starts_with(folder))]
}

impl<'a> Listing<'a> {
    pub(super) fn new(
        collection: &'a Collection,
        neighbours: &'a [PathBuf],
        records: &[FoundRecord],
        encoding: Option<NameEncoding>,
    ) -> Self {
        let mut by_key = Map::default();
        for (index, key) in
            neighbours.iter().enumerate().filter(|(_, key)| collection.find_loose(key).is_none())
        {
            by_key.insert(&**key, Target::Neighbour(index));
        }
        let mut packages = Vec::new();
        for (index, package) in collection.packages.iter().enumerate() {
            let target = if package.is_folder() { Target::Folder(index) } else { Target::Archive(index) };
            by_key.insert(&*package.key, target);
            packages.push((&*package.key, index));
        }
        packages.sort();
        let receipts = records.iter().filter(|found| found.record.is_none());
        Self {
            collection,
            neighbours,
            by_key,
            packages,
            roots: collection.roots.iter().map(|root| (&*root.key, root)).collect(),
            migrated: receipts.map(|found| zip_of(&found.key)).collect(),
            encoding,
            by_spelling: OnceCell::new(),
            by_name: OnceCell::new(),
            by_stem: OnceCell::new(),
        }
    }

    fn keys(&self) -> impl Iterator<Item = &'a Path> {
        self.by_key.keys().copied().chain(self.collection.loose.iter().map(|file| &*file.key))
    }

    /// What is at exactly this key.
    pub fn at(&self, key: &Path) -> Option<Target> {
        if let Some(target) =
            self.collection.find_loose(key).map(Target::Loose).or(self.by_key.get(key).cloned())
        {
            return Some(target);
        }
        key.ancestors().skip(1).find_map(|folder| match self.by_key.get(folder)? {
            Target::Folder(package) => {
                Some(Target::Member(*package, tree_path(key.strip_prefix(folder).ok()?)))
            }
            _ => None,
        })
    }

    pub fn key_of(&self, target: &Target) -> PathBuf {
        match target {
            Target::Archive(package) | Target::Folder(package) => {
                self.collection.packages[*package].key.clone()
            }
            Target::Member(package, member) => self.collection.packages[*package].key.join(member.as_path()),
            Target::Loose(file) => self.collection.loose[*file].key.to_path_buf(),
            Target::Neighbour(neighbour) => self.neighbours[*neighbour].clone(),
        }
    }

    /// As a file system that ignores case and normalisation takes it.
    fn folded(&self, path: &Path) -> Vec<u8> {
        let mut folded = Vec::new();
        for name in path.iter().map(OsStr::as_bytes) {
            let converted = self.encoding.and_then(|encoding| encoding.convert_bytes(name));
            text::fold_case(converted.as_ref().map_or(name, String::as_bytes), &mut folded);
            folded.push(b'/');
        }
        folded
    }

    /// The one path that differs from this only in spelling, as far down as the search went.
    pub fn respelled(&self, path: &MemberPath) -> Option<PathBuf> {
        let by_spelling =
            self.by_spelling.get_or_init(|| unambiguous(self.keys().map(|key| (self.folded(key), key))));
        let key = key_at(path);
        let (written, actual) = key
            .ancestors()
            .take(DEEPEST_RESPELLED)
            .find_map(|written| Some((written, (*by_spelling.get(&self.folded(written))?)?)))?;
        Some(actual.components().chain(key.strip_prefix(written).ok()?.components()).collect())
    }

    /// What has this base name, in any spelling, at or below a folder.
    pub fn named(&self, name: &[u8], folder: &Path) -> &[&'a Path] {
        let folded = |name: &[u8]| self.folded(Path::new(OsStr::from_bytes(name)));
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: Map<_, Vec<_>> = Map::default();
            self.keys().for_each(|key| by_name.entry(folded(file_name(key))).or_default().push(key));
            by_name.values_mut().for_each(|keys| keys.sort());
            by_name
        });
        by_name.get(&folded(name)).map_or(&[], |alike| below(alike, folder, |key| key))
    }

    /// The files at this path plus an extension. Records, and zips that a migration made, are not meant by it.
    pub fn with_stem(&self, stem: &Path) -> &[&'a Path] {
        let by_stem = self.by_stem.get_or_init(|| {
            let is_content = |key: &&Path| match self.at(key) {
                Some(Target::Loose(file)) => {
                    self.collection.loose[file].role != crate::collection::Role::Record
                }
                Some(Target::Folder(_)) => false,
                _ => !self.migrated.contains(*key),
            };
            let mut by_stem: Map<_, Vec<_>> = Map::default();
            for key in self.keys().filter(is_content) {
                by_stem.entry(without_extension(key)).or_default().push(key);
            }
            by_stem
        });
        by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    pub fn is_migrated(&self, zip: &Path) -> bool {
        self.migrated.contains(zip) && matches!(self.at(zip), Some(Target::Archive(_)))
    }

    pub fn packages_below(&self, folder: &Path) -> impl Iterator<Item = (usize, &'a Package)> {
        let packages = &self.collection.packages;
        below(&self.packages, folder, |(key, _)| key).iter().map(|&(_, index)| (index, &packages[index]))
    }

    /// The outermost PATH around a key.
    pub fn root_around(&self, key: &Path) -> Option<&'a Root> {
        key.ancestors().filter_map(|folder| self.roots.get(folder).copied()).last()
    }
}
