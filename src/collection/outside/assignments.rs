//! The collection cannot be changed while its index borrows it. So what the records say of each package and
//! loose file is first gathered in [`Assignments`], and entered into the collection at the end.

use std::{path::PathBuf, sync::Arc};

use super::{
    absent::{AbsentPath, UntiedList},
    found_record::FoundRecord,
    index::LineTarget,
};
use crate::{
    collection::{Collection, LooseFileRole, PassedOver},
    model::{Map, Set},
    standard::outside::{FileClaim, OutsideClaims},
};

/// Packages and loose files go by their indices in the collection.
#[derive(Default)]
pub struct Assignments {
    of_packages: Map<usize, OutsideClaims>,
    /// The claims on loose files are kept apart, because there can be millions and `OutsideClaims` is large.
    claims_on_loose_files: Vec<LooseFileClaim>,
    /// Whatever else is said of loose files.
    of_loose_files: Map<usize, OutsideClaims>,
    /// The loose files that only have the name of a list, and are content.
    pub mistaken_for_lists: Vec<usize>,
    pub absent_paths: Vec<AbsentPath>,
    pub untied_lists: Vec<UntiedList>,
    /// The records of which every line was read, and tied to a file or to its absence.
    pub resolved_records: Set<PathBuf>,
    passed_over: Vec<PassedOver>,
}

struct LooseFileClaim {
    file: usize,
    claim: FileClaim,
}

impl Assignments {
    /// What has been assigned to a package so far.
    pub fn of_package(&mut self, package: usize) -> &mut OutsideClaims {
        self.of_packages.entry(package).or_default()
    }

    /// What has been assigned to an archive or a loose file so far. No other target is audited as one file.
    pub fn of_file(&mut self, target: &LineTarget) -> Option<&mut OutsideClaims> {
        match target {
            LineTarget::Archive(package) => Some(self.of_package(*package)),
            LineTarget::Loose(file) => Some(self.of_loose_files.entry(*file).or_default()),
            LineTarget::Folder(_) | LineTarget::Member { .. } | LineTarget::Neighbour(_) => None,
        }
    }

    /// Assigns a claim on a whole file. It is dropped unless the target is an archive or a loose file.
    pub fn add_claim(&mut self, target: &LineTarget, claim: FileClaim) {
        match target {
            LineTarget::Archive(package) => self.of_package(*package).add_claim(claim),
            LineTarget::Loose(file) => self.claims_on_loose_files.push(LooseFileClaim { file: *file, claim }),
            LineTarget::Folder(_) | LineTarget::Member { .. } | LineTarget::Neighbour(_) => {}
        }
    }

    /// Assigns claims that count for the target only if its digest matches them.
    pub fn add_possible_claims(&mut self, target: &LineTarget, claims: Arc<[FileClaim]>) {
        if let Some(assigned) = self.of_file(target) {
            assigned.sought.push(claims);
        }
    }

    /// Lists a record as passed over, unless it lies only beside a PATH.
    pub fn pass_over(&mut self, found: &FoundRecord, reason: &'static str) {
        if found.is_under_a_root() {
            self.passed_over.push(PassedOver { path: found.path.clone(), reason });
        }
    }

    /// The archives and loose files that have been assigned a claim on their own bytes.
    pub fn files_with_claims(&self) -> Set<LineTarget> {
        let mut files = Set::default();
        for (package, assigned) in &self.of_packages {
            if !assigned.whole.is_empty() {
                files.insert(LineTarget::Archive(*package));
            }
        }
        for assigned in &self.claims_on_loose_files {
            files.insert(LineTarget::Loose(assigned.file));
        }
        files
    }

    pub fn enter_into(mut self, collection: &mut Collection) {
        for (package, assigned) in self.of_packages {
            collection.packages[package].outside_claims = Some(Arc::new(assigned));
        }
        self.claims_on_loose_files.sort_by_key(|assigned| assigned.file);
        for of_one_file in self.claims_on_loose_files.chunk_by(|a, b| a.file == b.file) {
            let Some(first) = of_one_file.first() else { continue };
            collection.loose[first.file].claims =
                of_one_file.iter().map(|assigned| assigned.claim.clone()).collect();
        }
        for (file, assigned) in self.of_loose_files {
            collection.loose[file].outside_claims = Some(Box::new(assigned));
        }
        for file in self.mistaken_for_lists {
            collection.loose[file].role = LooseFileRole::Content;
        }
        collection.absent_paths = self.absent_paths;
        collection.untied_lists = self.untied_lists;
        collection.resolved_records = self.resolved_records;
        collection.passed_over.extend(self.passed_over);
    }
}
