//! Finds a collection's packages by the ways in which a record may name them.

use std::{
    cell::OnceCell,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    container::Container,
    engine::Package,
    model::{Map, MemberPath, NameEncoding, Set, file_name, text},
};

pub struct Index<'a> {
    packages: &'a [Package],
    encoding: Option<NameEncoding>,
    by_key: Map<&'a Path, usize>,
    /// In path order, so that those below one folder are neighbours.
    in_order: Vec<usize>,
    /// The archives, in that order, by their folded names.
    by_name: OnceCell<Map<Vec<u8>, Vec<usize>>>,
    /// By their paths less the extension; `None` where several share that.
    by_stem: OnceCell<Map<PathBuf, Option<usize>>>,
    /// The zips that have a receipt.
    migrated: Set<PathBuf>,
}

/// The zip that a receipt belongs to.
pub fn zip_of(receipt: &Path) -> PathBuf {
    receipt.with_extension("").with_extension("")
}

fn without_extension(archive: &Path) -> PathBuf {
    archive.with_file_name(OsStr::from_bytes(Container::stem(file_name(archive))))
}

impl<'a> Index<'a> {
    pub fn new<'r>(
        packages: &'a [Package],
        receipts: impl Iterator<Item = &'r Path>,
        encoding: Option<NameEncoding>,
    ) -> Self {
        let mut in_order: Vec<usize> = (0..packages.len()).collect();
        in_order.sort_by_key(|&index| &packages[index].key);
        Self {
            packages,
            encoding,
            by_key: packages.iter().enumerate().map(|(index, package)| (&*package.key, index)).collect(),
            in_order,
            by_name: OnceCell::new(),
            by_stem: OnceCell::new(),
            migrated: receipts.map(zip_of).collect(),
        }
    }

    pub fn package(&self, index: usize) -> &Package {
        &self.packages[index]
    }

    pub fn archive(&self, key: &Path) -> Option<usize> {
        self.by_key.get(key).copied().filter(|&index| !self.packages[index].is_folder())
    }

    /// The unpacked package around a path, and the path from there.
    pub fn folder_around(&self, key: &Path) -> Option<(usize, MemberPath)> {
        let index = key.ancestors().skip(1).find_map(|folder| self.by_key.get(folder).copied())?;
        let inside =
            key.strip_prefix(&self.packages[index].key).ok().filter(|_| self.packages[index].is_folder())?;
        Some((index, MemberPath::new(inside.as_os_str().as_bytes())))
    }

    fn among<'i>(&self, ordered: &'i [usize], folder: &Path) -> &'i [usize] {
        let rest = &ordered[ordered.partition_point(|&index| *self.packages[index].key < *folder)..];
        &rest[..rest.partition_point(|&index| self.packages[index].key.starts_with(folder))]
    }

    pub fn below(&self, folder: &Path) -> &[usize] {
        self.among(&self.in_order, folder)
    }

    fn archives(&self) -> impl Iterator<Item = (usize, &Path)> {
        let all = self.in_order.iter().map(|&index| (index, &self.packages[index]));
        all.filter(|(_, package)| !package.is_folder()).map(|(index, package)| (index, &*package.key))
    }

    /// A name as a file system that ignores case and normalisation takes it.
    pub fn folded(&self, name: &[u8]) -> Vec<u8> {
        let converted = self.encoding.and_then(|encoding| encoding.convert_bytes(name));
        let mut folded = Vec::new();
        text::fold_case(converted.as_ref().map_or(name, String::as_bytes), &mut folded);
        folded
    }

    /// The archives below a folder that have this name, in any spelling.
    pub fn named(&self, name: &[u8], folder: &Path) -> &[usize] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: Map<_, Vec<_>> = Map::default();
            self.archives()
                .for_each(|(index, key)| by_name.entry(self.folded(file_name(key))).or_default().push(index));
            by_name
        });
        by_name.get(&self.folded(name)).map_or(&[], |alike| self.among(alike, folder))
    }

    /// The one archive at this path plus an extension. A migrated zip is not what older records mean.
    pub fn with_stem(&self, stem: &Path) -> Option<usize> {
        let by_stem = self.by_stem.get_or_init(|| {
            let mut by_stem = Map::default();
            for (index, key) in self.archives().filter(|(_, key)| !self.migrated.contains(*key)) {
                by_stem
                    .entry(without_extension(key))
                    .and_modify(|shared| *shared = None)
                    .or_insert(Some(index));
            }
            by_stem
        });
        *by_stem.get(stem)?
    }

    /// Whether a zip with its receipt stands in the place of this archive.
    pub fn is_replaced(&self, key: &Path) -> bool {
        let zip = without_extension(key).with_added_extension("zip");
        self.migrated.contains(&zip) && self.archive(&zip).is_some()
    }
}
