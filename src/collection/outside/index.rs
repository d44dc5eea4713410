//! A record may name a file by its exact path, in another spelling, by its bare name, or without its
//! extension. The [`SearchIndex`] finds what the search has met in each of these ways, and never asks the
//! disk. The tables for the inexact ways are built on first use, since most collections need none of them.

use std::{
    cell::OnceCell,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    found_record::FoundRecord,
    paths::{key_at, tree_path, without_extension, zip_of},
};
use crate::{
    collection::{Collection, LooseFileRole, Package, SearchRoot},
    model::{Map, MemberPath, NameEncoding, Set, file_name, text, unambiguous},
};

/// How many of a path's ancestors are tried in another spelling. The limit keeps the work for one line
/// constant.
const MOST_ANCESTORS_RESPELLED: usize = 64;

/// Something that a line can name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LineTarget {
    /// An archive file, by its index in the collection's packages.
    Archive(usize),
    /// An unpacked package as a whole, which has no digest.
    Folder(usize),
    /// A path in an unpacked package. Whether the member exists shows only when the package is read.
    Member { package: usize, member: MemberPath },
    /// A loose file, by its index in the collection.
    Loose(usize),
    /// A file beside a PATH, which is not audited, by its index among the neighbours.
    Neighbour(usize),
}

impl LineTarget {
    /// The index of the package that a line with this target checks.
    pub fn package(&self) -> Option<usize> {
        match self {
            Self::Archive(package) | Self::Member { package, .. } => Some(*package),
            Self::Folder(_) | Self::Loose(_) | Self::Neighbour(_) => None,
        }
    }

    /// Whether the target is a file that this job audits as a whole.
    pub fn is_audited_file(&self) -> bool {
        matches!(self, Self::Archive(_) | Self::Loose(_))
    }
}

/// A package, and its index in the collection.
#[derive(Clone, Copy)]
pub struct IndexedPackage<'a> {
    pub index: usize,
    pub package: &'a Package,
}

pub struct SearchIndex<'a> {
    pub collection: &'a Collection,
    neighbours: &'a [PathBuf],
    /// The packages and the neighbours. The collection finds its loose files without a table.
    by_key: Map<&'a Path, LineTarget>,
    /// The packages in the order of their keys' components, so that those below one folder form one run.
    sorted_packages: Vec<IndexedPackage<'a>>,
    roots: Map<&'a Path, &'a SearchRoot>,
    zips_with_receipt: Set<PathBuf>,
    encoding: Option<NameEncoding>,
    /// Each key by its folded form. The value is `None` where several keys fold to the same.
    by_spelling: OnceCell<Map<Vec<u8>, Option<&'a Path>>>,
    /// The keys that have each folded file name, sorted.
    by_name: OnceCell<Map<Vec<u8>, Vec<&'a Path>>>,
    /// The keys that give each path when their extension is dropped.
    by_stem: OnceCell<Map<PathBuf, Vec<&'a Path>>>,
}

impl<'a> SearchIndex<'a> {
    pub fn new(
        collection: &'a Collection,
        neighbours: &'a [PathBuf],
        records: &[FoundRecord],
        encoding: Option<NameEncoding>,
    ) -> Self {
        let mut by_key = Map::default();
        for (index, key) in neighbours.iter().enumerate() {
            if collection.find_loose(key).is_none() {
                by_key.insert(key.as_path(), LineTarget::Neighbour(index));
            }
        }
        // A package takes the place of a neighbour of the same key.
        let mut sorted_packages = Vec::new();
        for (index, package) in collection.packages.iter().enumerate() {
            let target =
                if package.is_folder() { LineTarget::Folder(index) } else { LineTarget::Archive(index) };
            by_key.insert(package.key.as_path(), target);
            sorted_packages.push(IndexedPackage { index, package });
        }
        sorted_packages.sort_by(|a, b| a.package.key.cmp(&b.package.key));
        let receipts = records.iter().filter(|found| found.is_receipt());
        Self {
            collection,
            neighbours,
            by_key,
            sorted_packages,
            roots: collection.roots.iter().map(|root| (root.key.as_path(), root)).collect(),
            zips_with_receipt: receipts.map(|receipt| zip_of(&receipt.key)).collect(),
            encoding,
            by_spelling: OnceCell::new(),
            by_name: OnceCell::new(),
            by_stem: OnceCell::new(),
        }
    }

    /// What is at exactly this key. Any key inside an unpacked package counts as a member of it.
    pub fn at(&self, key: &Path) -> Option<LineTarget> {
        if let Some(file) = self.collection.find_loose(key) {
            return Some(LineTarget::Loose(file));
        }
        if let Some(target) = self.by_key.get(key) {
            return Some(target.clone());
        }
        for folder in key.ancestors().skip(1) {
            if let Some(LineTarget::Folder(package)) = self.by_key.get(folder)
                && let Ok(member) = key.strip_prefix(folder)
            {
                return Some(LineTarget::Member { package: *package, member: tree_path(member) });
            }
        }
        None
    }

    pub fn key_of(&self, target: &LineTarget) -> PathBuf {
        let packages = &self.collection.packages;
        match target {
            LineTarget::Archive(package) | LineTarget::Folder(package) => packages[*package].key.clone(),
            LineTarget::Member { package, member } => packages[*package].key.join(member.as_path()),
            LineTarget::Loose(file) => self.collection.loose[*file].key.to_path_buf(),
            LineTarget::Neighbour(neighbour) => self.neighbours[*neighbour].clone(),
        }
    }

    /// The one key that differs from this path only in case or Unicode form. The search has not seen the
    /// members of an unpacked package, so that part of the path stays as it is written.
    pub fn respelled(&self, path: &MemberPath) -> Option<PathBuf> {
        let by_spelling =
            self.by_spelling.get_or_init(|| unambiguous(self.all_keys().map(|key| (self.folded(key), key))));
        let key = key_at(path);
        for written in key.ancestors().take(MOST_ANCESTORS_RESPELLED) {
            if let Some(Some(actual)) = by_spelling.get(&self.folded(written)) {
                let rest = key.strip_prefix(written).ok()?;
                return Some(actual.components().chain(rest.components()).collect());
            }
        }
        None
    }

    /// The keys at or below a folder that have this file name, in any spelling.
    pub fn with_name(&self, name: &[u8], folder: &Path) -> &[&'a Path] {
        let by_name = self.by_name.get_or_init(|| self.keys_by_name());
        match by_name.get(&self.folded_name(name)) {
            Some(keys) => run_below(keys, folder, |key| key),
            None => &[],
        }
    }

    /// The keys that are this path plus an extension.
    pub fn with_stem(&self, stem: &Path) -> &[&'a Path] {
        let by_stem = self.by_stem.get_or_init(|| self.keys_by_stem());
        by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    /// Whether an archive is at this key, and has a receipt beside it.
    pub fn is_zip_with_receipt(&self, key: &Path) -> bool {
        self.zips_with_receipt.contains(key) && matches!(self.at(key), Some(LineTarget::Archive(_)))
    }

    /// The packages at or below a folder.
    pub fn packages_below(&self, folder: &Path) -> &[IndexedPackage<'a>] {
        run_below(&self.sorted_packages, folder, |indexed| &indexed.package.key)
    }

    /// The outermost PATH that a key lies in.
    pub fn root_around(&self, key: &Path) -> Option<&'a SearchRoot> {
        key.ancestors().filter_map(|folder| self.roots.get(folder).copied()).last()
    }

    fn all_keys(&self) -> impl Iterator<Item = &'a Path> {
        let loose = self.collection.loose.iter().map(|file| &*file.key);
        self.by_key.keys().copied().chain(loose)
    }

    fn keys_by_name(&self) -> Map<Vec<u8>, Vec<&'a Path>> {
        let mut by_name: Map<_, Vec<_>> = Map::default();
        for key in self.all_keys() {
            by_name.entry(self.folded_name(file_name(key))).or_default().push(key);
        }
        for keys in by_name.values_mut() {
            keys.sort();
        }
        by_name
    }

    fn keys_by_stem(&self) -> Map<PathBuf, Vec<&'a Path>> {
        let mut by_stem: Map<_, Vec<_>> = Map::default();
        for key in self.all_keys() {
            if self.can_be_meant_by_stem(key) {
                by_stem.entry(without_extension(key)).or_default().push(key);
            }
        }
        by_stem
    }

    /// A list such as `a.md5` never means a record, a folder, or a zip that a migration has made.
    fn can_be_meant_by_stem(&self, key: &Path) -> bool {
        match self.at(key) {
            Some(LineTarget::Loose(file)) => self.collection.loose[file].role != LooseFileRole::Record,
            Some(LineTarget::Folder(_)) => false,
            _ => !self.zips_with_receipt.contains(key),
        }
    }

    /// A path as a file system takes it that ignores case and Unicode form.
    fn folded(&self, path: &Path) -> Vec<u8> {
        let mut folded = Vec::new();
        for name in path.iter().map(OsStr::as_bytes) {
            let converted = self.encoding.and_then(|encoding| encoding.convert_bytes(name));
            text::fold_case(converted.as_ref().map_or(name, String::as_bytes), &mut folded);
            folded.push(b'/');
        }
        folded
    }

    fn folded_name(&self, name: &[u8]) -> Vec<u8> {
        self.folded(Path::new(OsStr::from_bytes(name)))
    }
}

/// The items that lie at or below a folder. They must be sorted by the components of their keys.
fn run_below<'s, T>(sorted: &'s [T], folder: &Path, key_of: impl Fn(&T) -> &Path) -> &'s [T] {
    let start = sorted.partition_point(|item| key_of(item) < folder);
    let rest = &sorted[start..];
    let length = rest.partition_point(|item| key_of(item).starts_with(folder));
    &rest[..length]
}
