//! After a relocation, the rest of the old folder is expected in the new one. Several new folders may
//! continue one old folder: they have either shared it out, or are replicas of it.
//!
//! A package that is in none of the shares is missing once. A package that is in one replica is still missing
//! from each other replica.

use std::path::{Path, PathBuf};

use super::{
    index::Relocations,
    old_folder::{destination, has_vanished, is_superseded, same_place, was_expected, was_vacated_since},
};
use crate::{
    engine::error::Error,
    ledger::{Ledger, PackageState, Relocation},
    model::{Map, Set},
};

/// Finds the packages that should have come along to a path under `root`, and of which nothing is known there
/// yet. Returns the old state of each by that path. `is_found` says whether the search has met a path.
pub fn expected_under(
    relocations: &Relocations,
    ledger: &Ledger,
    root: &Path,
    is_found: &dyn Fn(&Path) -> bool,
) -> Result<Map<PathBuf, PackageState>, Error> {
    let mut by_old: Map<&Path, Vec<&Relocation>> = Map::default();
    for relocation in relocations.all() {
        by_old.entry(&relocation.old).or_default().push(relocation);
    }
    let mut expected = Map::default();
    for (old_folder, of_folder) in by_old {
        if !of_folder.iter().any(|relocation| overlap(&relocation.new, root)) {
            continue;
        }
        let successors = Successors::new(ledger, old_folder, of_folder)?;
        ledger.for_each_state_under(old_folder, |old| -> Result<(), Error> {
            for path in successors.paths_that_miss(&old, root, is_found)? {
                expected.insert(path, old.clone());
            }
            Ok(())
        })?;
    }
    Ok(expected)
}

fn overlap(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

/// The folders that continue one old folder. Each successor is known by its index in `relocations`.
struct Successors<'a> {
    ledger: &'a Ledger,
    old_folder: &'a Path,
    /// There is at least one relocation, and the oldest is first.
    relocations: Vec<&'a Relocation>,
    index_by_folder: Map<&'a Path, usize>,
    /// For each successor, the others that hold some of the same packages.
    replicas: Vec<Set<usize>>,
}

impl<'a> Successors<'a> {
    fn new(
        ledger: &'a Ledger,
        old_folder: &'a Path,
        mut relocations: Vec<&'a Relocation>,
    ) -> Result<Self, Error> {
        relocations.sort_by_key(|relocation| (relocation.time, &relocation.new));
        let mut index_by_folder = Map::default();
        for (index, relocation) in relocations.iter().enumerate() {
            index_by_folder.insert(relocation.new.as_path(), index);
        }
        let replicas = find_replicas(ledger, old_folder, &relocations)?;
        Ok(Self { ledger, old_folder, relocations, index_by_folder, replicas })
    }

    /// Returns the successors in which a package of the old folder should be, in order. A package that has
    /// turned up is expected only in the replicas of the successor that holds it.
    fn expecting(&self, old: &PackageState) -> Vec<usize> {
        let mut indices: Vec<usize> = match destination(old, self.relocations[0]) {
            Some(path) => self.replicas_of_folder_around(path),
            None => (0..self.relocations.len()).collect(),
        };
        indices.retain(|&index| was_expected(old, self.relocations[index]));
        indices.sort_unstable();
        indices
    }

    fn replicas_of_folder_around(&self, path: &Path) -> Vec<usize> {
        match path.ancestors().find_map(|folder| self.index_by_folder.get(folder)) {
            Some(&holder) => self.replicas[holder].iter().copied().collect(),
            None => Vec::new(),
        }
    }

    /// Returns the paths under `root` at which a package of the old folder is to be reported as missing.
    fn paths_that_miss(
        &self,
        old: &PackageState,
        root: &Path,
        is_found: &dyn Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut accounted_for = Vec::new();
        let mut lacking = Vec::new();
        for index in self.expecting(old) {
            let relocation = self.relocations[index];
            let Some(path) = same_place(&old.path, self.old_folder, &relocation.new) else { continue };
            if is_found(&path) || self.has_own_history(&path, relocation)? {
                accounted_for.push(index);
            } else if path.starts_with(root) && is_superseded(&old.path, relocation) {
                lacking.push((index, path));
            }
        }
        // One loss gets one row, unless each replica should have had its own copy.
        let mut missing = Vec::new();
        for (index, path) in lacking {
            if accounted_for.iter().all(|other| self.replicas[index].contains(other)) {
                accounted_for.push(index);
                missing.push(path);
            }
        }
        Ok(missing)
    }

    /// Whether a path in a successor is known in its own right, or has been vacated since the relocation.
    fn has_own_history(&self, path: &Path, relocation: &Relocation) -> Result<bool, Error> {
        let state = self.ledger.read(|ledger| ledger.state(path))?;
        Ok(state.is_some_and(|state| state.is_known() || was_vacated_since(&state, relocation)))
    }
}

/// Returns, for each successor, the others that hold one of the same packages of the old folder.
fn find_replicas(
    ledger: &Ledger,
    old_folder: &Path,
    relocations: &[&Relocation],
) -> Result<Vec<Set<usize>>, Error> {
    let mut replicas = vec![Set::default(); relocations.len()];
    if relocations.len() < 2 {
        return Ok(replicas);
    }
    // This maps each path of the old folder to the first successor that holds its package.
    let mut first_holders: Map<PathBuf, usize> = Map::default();
    for (index, relocation) in relocations.iter().enumerate() {
        // A successor that has vanished in its turn was an earlier stage of the same collection.
        if has_vanished(&relocation.new) {
            continue;
        }
        ledger.for_each_state_under(&relocation.new, |state| -> Result<(), Error> {
            if !state.is_known() {
                return Ok(());
            }
            let Some(old_path) = same_place(&state.path, &relocation.new, old_folder) else { return Ok(()) };
            let old = ledger.read(|ledger| ledger.state(&old_path))?;
            if old.is_none_or(|old| old.baseline != state.baseline) {
                return Ok(());
            }
            let first = *first_holders.entry(old_path).or_insert(index);
            if relocations[first].new != relocation.new {
                replicas[first].insert(index);
                replicas[index].insert(first);
            }
            Ok(())
        })?;
    }
    Ok(replicas)
}
