//! Finds what a search has met by the ways in which a record may name it.

use std::{
    cell::OnceCell,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::Found;
use crate::{
    container::Container,
    engine::{Collection, Package},
    model::{Map, MemberPath, NameEncoding, Set, file_name, text, unambiguous},
    standard::{Claim, beside::claimed_path},
};

const DEEPEST_RESPELLED: usize = 64;

pub struct Index<'a> {
    packages: &'a [Package],
    /// Each PATH as it was given, by its key.
    roots: Map<&'a Path, &'a Path>,
    by_key: Map<&'a Path, usize>,
    /// The keys of packages and of loose files, in path order, so that those below one folder are neighbours.
    keys: Vec<&'a Path>,
    records: &'a [Found],
    claimed: OnceCell<Map<PathBuf, Vec<&'a Claim>>>,
    /// The zips that have a receipt.
    migrated: Set<PathBuf>,
    encoding: Option<NameEncoding>,
    by_name: OnceCell<Map<Vec<u8>, Vec<&'a Path>>>,
    by_spelling: OnceCell<Map<Vec<u8>, Option<&'a Path>>>,
    by_stem: OnceCell<Map<PathBuf, Option<&'a Path>>>,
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

fn among<'i, 'p>(ordered: &'i [&'p Path], folder: &Path) -> &'i [&'p Path] {
    let rest = &ordered[ordered.partition_point(|&key| key < folder)..];
    &rest[..rest.partition_point(|key| key.starts_with(folder))]
}

impl<'a> Index<'a> {
    pub(super) fn new(
        collection: &'a Collection,
        loose: &'a [PathBuf],
        records: &'a [Found],
        encoding: Option<NameEncoding>,
    ) -> Self {
        let packages = &collection.packages;
        let mut keys: Vec<&Path> =
            packages.iter().map(|package| &package.key).chain(loose).map(PathBuf::as_path).collect();
        keys.sort();
        keys.dedup();
        Self {
            packages,
            roots: collection.roots.iter().map(|(path, key)| (&**key, &**path)).collect(),
            by_key: packages.iter().enumerate().map(|(index, package)| (&*package.key, index)).collect(),
            keys,
            records,
            migrated: records
                .iter()
                .filter(|found| found.record.is_none())
                .map(|found| zip_of(&found.key))
                .collect(),
            claimed: OnceCell::new(),
            encoding,
            by_name: OnceCell::new(),
            by_spelling: OnceCell::new(),
            by_stem: OnceCell::new(),
        }
    }

    /// The innermost PATH around a key, as it was given and as a key.
    pub fn root_of<'k>(&self, key: &'k Path) -> Option<(&Path, &'k Path)> {
        key.ancestors().find_map(|root| Some((*self.roots.get(root)?, root)))
    }

    pub fn package(&self, index: usize) -> &Package {
        &self.packages[index]
    }

    pub fn is_package(&self, key: &Path) -> bool {
        self.by_key.contains_key(key)
    }

    pub fn archive(&self, key: &Path) -> Option<usize> {
        self.by_key.get(key).copied().filter(|&index| !self.packages[index].is_folder())
    }

    pub fn is_migrated(&self, zip: &Path) -> bool {
        self.migrated.contains(zip) && self.is_package(zip)
    }

    /// The lines that name this file by its path from their own folder.
    pub fn claims_on(&self, key: &Path) -> &[&'a Claim] {
        let claimed = self.claimed.get_or_init(|| {
            let mut claimed: Map<_, Vec<_>> = Map::default();
            for found in self.records {
                for claim in found.record.iter().flat_map(|record| &record.witness.claims) {
                    claimed
                        .entry(found.folder().join(claimed_path(claim).as_path()))
                        .or_default()
                        .push(claim);
                }
            }
            claimed
        });
        claimed.get(key).map_or(&[], Vec::as_slice)
    }

    /// The unpacked package around a path, and the path from there.
    pub fn folder_around(&self, key: &Path) -> Option<(usize, MemberPath)> {
        let index = key.ancestors().skip(1).find_map(|folder| self.by_key.get(folder).copied())?;
        let inside =
            key.strip_prefix(&self.packages[index].key).ok().filter(|_| self.packages[index].is_folder())?;
        Some((index, MemberPath::new(inside.as_os_str().as_bytes())))
    }

    pub fn packages_below(&self, folder: &Path) -> impl Iterator<Item = (usize, &Package)> {
        let indices = among(&self.keys, folder).iter().filter_map(|key| self.by_key.get(key));
        indices.map(|&index| (index, &self.packages[index]))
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
    pub fn respelled(&self, key: &Path) -> Option<PathBuf> {
        let by_spelling = self
            .by_spelling
            .get_or_init(|| unambiguous(self.keys.iter().map(|&key| (self.folded(key), key))));
        let (written, actual) = key
            .ancestors()
            .take(DEEPEST_RESPELLED)
            .find_map(|written| Some((written, (*by_spelling.get(&self.folded(written))?)?)))?;
        Some(actual.components().chain(key.strip_prefix(written).ok()?.components()).collect())
    }

    /// What has this base name below a folder, in any spelling.
    pub fn named(&self, key: &Path, folder: &Path) -> &[&'a Path] {
        let name = |key: &Path| self.folded(Path::new(key.file_name().unwrap_or_default()));
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: Map<_, Vec<_>> = Map::default();
            self.keys.iter().for_each(|&key| by_name.entry(name(key)).or_default().push(key));
            by_name
        });
        by_name.get(&name(key)).map_or(&[], |alike| among(alike, folder))
    }

    /// The one file at this path plus an extension. A migrated zip is not what older records mean.
    pub fn with_stem(&self, stem: &Path) -> Option<&'a Path> {
        let is_file = |key: &&Path| {
            !self.migrated.contains(*key) && (!self.is_package(key) || self.archive(key).is_some())
        };
        let files = self.keys.iter().copied().filter(is_file);
        *self.by_stem.get_or_init(|| unambiguous(files.map(|key| (without_extension(key), key)))).get(stem)?
    }
}
