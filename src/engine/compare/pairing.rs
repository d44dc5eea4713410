//! Before anything is read, the packages and loose files of two collections are paired by their paths below
//! the two PATHs. A package also pairs with a package of its stem, so that a tar is compared with its zip.
//! Every target is in at least one pair, if need be without a partner.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    collection::Collection,
    container::Container,
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        preconditions::{nothing_found, require_paths},
        shard::Shard,
        target::{self, AuditTarget},
    },
    model::{Map, Set, file_name},
    threads::Control,
};

/// One of the two collections, with what is compared of it.
pub struct ComparedCollection<'c> {
    pub collection: &'c Collection,
    /// There is at least one target, and the packages come first.
    pub targets: Vec<AuditTarget<'c>>,
    pub knowledge: Knowledge,
}

/// A position among the targets of each collection. A target without a partner leaves the other position
/// empty.
pub struct TargetPair {
    pub a: Option<usize>,
    pub b: Option<usize>,
}

impl TargetPair {
    /// A pair goes by its path in `a`. All targets without a partner go to one shard, since only their content
    /// can show that two of them are the same under other names.
    pub fn is_in_shard(&self, a: &ComparedCollection, shard: Option<Shard>) -> bool {
        match (self.a, self.b) {
            (Some(position), Some(_)) => a.targets[position].package(a.collection).is_in_shard(shard),
            _ => shard.is_none_or(|shard| shard.contains(Path::new(""))),
        }
    }
}

impl<'c> ComparedCollection<'c> {
    pub fn new(engine: &Engine, collection: &'c Collection, control: &Control) -> Result<Self, Error> {
        require_paths(collection)?;
        let targets: Vec<AuditTarget> = target::content_of(collection).collect();
        if targets.is_empty() {
            return Err(nothing_found(collection));
        }
        let _listings = collection.expect_questions(control);
        let mut knowledge = engine.knowledge_to_consult(collection)?;
        engine.trace_newcomers_among(&mut knowledge, collection, &targets, control)?;
        Ok(Self { collection, targets, knowledge })
    }

    pub fn key_at(&self, position: Option<usize>) -> Option<&Path> {
        position.map(|position| self.targets[position].key())
    }

    pub fn size_at(&self, position: Option<usize>) -> u64 {
        position.map_or(0, |position| self.targets[position].size())
    }

    fn first_was_named(&self) -> bool {
        self.targets[0].package(self.collection).was_named()
    }

    /// Returns a target's path below the PATH.
    fn name_of(&self, target: &AuditTarget) -> PathBuf {
        target.package(self.collection).relative()
    }

    /// Returns a package's path below the PATH, without its container's extension. A loose file has no stem.
    fn stem_of(&self, target: &AuditTarget) -> Option<PathBuf> {
        if !target.is_package() {
            return None;
        }
        let package = target.package(self.collection);
        let relative = package.relative();
        if package.is_folder() {
            return Some(relative);
        }
        Some(relative.with_file_name(OsStr::from_bytes(Container::stem(file_name(&relative)))))
    }

    /// Returns for each target the position in `other` of the target with its name, or else of a package with
    /// its stem.
    fn partners_in(&self, other: &ComparedCollection) -> Vec<Option<usize>> {
        let mut by_name: Map<PathBuf, usize> = Map::default();
        let mut by_stem: Map<PathBuf, usize> = Map::default();
        for (position, target) in other.targets.iter().enumerate() {
            by_name.insert(other.name_of(target), position);
            if let Some(stem) = other.stem_of(target) {
                by_stem.insert(stem, position);
            }
        }
        let mut partners = Vec::new();
        for target in &self.targets {
            let partner = match by_name.get(&self.name_of(target)) {
                Some(position) => Some(position),
                None => self.stem_of(target).and_then(|stem| by_stem.get(&stem)),
            };
            partners.push(partner.copied());
        }
        partners
    }
}

/// Pairs the targets of two collections. A tar and its zip on one side are both held against the other side's
/// copy.
pub fn pair_up(a: &ComparedCollection, b: &ComparedCollection) -> Vec<TargetPair> {
    let mut pairs = Vec::new();
    // What the user has named is compared with the only one on the other side, whatever their names.
    let are_two_files = a.targets.len() == 1 && b.targets.len() == 1;
    let are_two_packages = a.collection.packages.len() == 1 && b.collection.packages.len() == 1;
    if (are_two_files || are_two_packages) && (a.first_was_named() || b.first_was_named()) {
        pairs.push(TargetPair { a: Some(0), b: Some(0) });
        pairs.extend((1..a.targets.len()).map(|loose| TargetPair { a: Some(loose), b: None }));
        pairs.extend((1..b.targets.len()).map(|loose| TargetPair { a: None, b: Some(loose) }));
        return pairs;
    }
    for (position, partner) in a.partners_in(b).into_iter().enumerate() {
        pairs.push(TargetPair { a: Some(position), b: partner });
    }
    let paired_in_b: Set<usize> = pairs.iter().filter_map(|pair| pair.b).collect();
    for (position, partner) in b.partners_in(a).into_iter().enumerate() {
        if !paired_in_b.contains(&position) {
            pairs.push(TargetPair { a: partner, b: Some(position) });
        }
    }
    pairs
}
