//! Copies are counted, and totals are given, for each PATH of the command. PATHs may overlap, so a package can
//! lie under several. A PATH that is given twice, in any spelling, is one PATH.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use crate::{collection::SearchRoot, model::Map};

pub struct NamedPaths<'c> {
    roots: Vec<&'c SearchRoot>,
    positions: Map<&'c OsStr, usize>,
}

impl<'c> NamedPaths<'c> {
    pub fn new(all: &'c [SearchRoot]) -> Self {
        let mut roots = Vec::new();
        let mut positions = Map::default();
        for root in all {
            positions.entry(root.key.as_os_str()).or_insert_with(|| {
                roots.push(root);
                roots.len() - 1
            });
        }
        Self { roots, positions }
    }

    pub fn count(&self) -> usize {
        self.roots.len()
    }

    pub fn as_given(&self) -> Vec<PathBuf> {
        self.roots.iter().map(|root| root.path.clone()).collect()
    }

    /// The positions of the PATHs that hold this key.
    pub fn holding(&self, key: &Path) -> Vec<usize> {
        let around: Vec<usize> =
            key.ancestors().filter_map(|folder| self.positions.get(folder.as_os_str()).copied()).collect();
        if !around.is_empty() {
            return around;
        }
        // A PATH inside an unpacked package stands for that package.
        (0..self.count()).filter(|&position| self.roots[position].key.starts_with(key)).collect()
    }
}
