//! Duplicates are files with one content that each take room of their own. Only files of one size can be
//! duplicates, so only those need a digest. It comes from the ledger where that is current, and else from a reading.
//!
//! Nothing is called a duplicate whose removal would save nothing or lose a replica: an empty file, a record, a
//! further name of one file, or the file at the same place under another PATH.

use std::{cmp::Reverse, path::PathBuf};

use super::{
    hits::{Blake3, Hit, Hits, Selection},
    search::{FindTask, Search, Searched, Settled},
};
use crate::{
    collection::{Collection, Package},
    engine::{error::Error, target::AuditTarget, workers::Load},
    model::{Fault, Map, MemberPath, Set, file_name, unambiguous},
    report::{DuplicateTotals, FindSummary, FoundFile},
    standard,
    store::{FileId, Location},
    threads::Meter,
};

/// One hit, with the package that it is in.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    holder: &'a Settled<'a>,
    hit: &'a Hit,
}

impl Candidate<'_> {
    /// Where the file lies below its PATH. Its replicas lie at the same place below theirs.
    fn place(&self, collection: &Collection) -> (PathBuf, &MemberPath) {
        (self.holder.task.target.package(collection).relative(), &self.hit.path)
    }

    /// What all the names of one file share: the file on the disk, and the member in it that holds the bytes. A
    /// remote store has no links, so it is not asked.
    fn storage(&self, package: &Package) -> Option<(FileId, usize)> {
        if package.is_folder() || package.status().is_none() {
            let mut path = package.path.clone();
            path.extend(self.hit.path.as_path());
            let location = Location::of(&path);
            return if location.is_remote() { None } else { Some((location.stat().ok()?.id, 0)) };
        }
        Some((package.status()?.id, self.hit.origin))
    }

    /// Records are alike by design, as the `bagit.txt` of all bags are.
    fn may_be_duplicate(&self) -> bool {
        let name = match self.holder.task.target {
            AuditTarget::Loose(file) => file_name(&file.key),
            AuditTarget::Package(_) | AuditTarget::Recalled(_) => self.hit.path.name(),
        };
        self.hit.size > 0 && standard::role_of(name).is_none()
    }
}

fn candidates<'a>(holders: &'a [Settled<'a>]) -> Vec<Candidate<'a>> {
    let all =
        holders.iter().flat_map(|holder| holder.hits.files.iter().map(move |hit| Candidate { holder, hit }));
    all.filter(Candidate::may_be_duplicate).collect()
}

impl Search<'_> {
    /// Takes the hits of listings, and returns those that have the size of another, with their digests.
    pub fn add_digests<'t>(
        &self,
        listed: Vec<Settled<'t>>,
        selection: Selection,
        summary: &mut FindSummary,
    ) -> Result<Vec<Settled<'t>>, Error> {
        let sizes = self.shared_sizes(&listed);
        let selection = Selection { sizes: Some(&sizes), ..selection };
        let mut tasks = Vec::new();
        let mut hits_by_rank = Map::default();
        for Settled { task, mut hits, .. } in listed {
            hits.files.retain(|hit| sizes.contains(&hit.size));
            if !hits.files.is_empty() {
                tasks.push(task);
                hits_by_rank.insert(task.rank, hits);
            }
        }
        let work = |task: &FindTask, meter: &Meter| -> Result<Searched, Fault> {
            match hits_by_rank.get(&task.rank).and_then(|hits| self.with_ledgers_digests(task, hits, meter)) {
                Some(hits) => Ok(hits.into()),
                None => self.read(task, selection, None, meter),
            }
        };
        let load = |task: &FindTask| Load::at([task.target.key()], task.target.size());
        let mut hashed = Vec::new();
        self.run(&tasks, load, work, summary, |batch| hashed.extend(batch))?;
        Ok(hashed)
    }

    /// The sizes that files at more than one place have.
    fn shared_sizes(&self, listed: &[Settled]) -> Set<u64> {
        let mut candidates = candidates(listed);
        candidates.sort_unstable_by_key(|candidate| candidate.hit.size);
        let mut sizes = Set::default();
        for alike in candidates.chunk_by(|a, b| a.hit.size == b.hit.size) {
            let [first, others @ ..] = alike else { continue };
            if others.iter().any(|other| other.place(self.collection) != first.place(self.collection)) {
                sizes.insert(first.hit.size);
            }
        }
        sizes
    }

    /// Returns `None` unless the ledger has a current digest for each of the hits.
    fn with_ledgers_digests(&self, task: &FindTask, hits: &Hits, meter: &Meter) -> Option<Hits> {
        if let AuditTarget::Loose(file) = task.target {
            return Some(Hits::of_loose_file(file.size, Some(self.loose_digest(&file.key, file.stamp)?)));
        }
        let baseline = self.current_baseline(&task.target.package(self.collection), meter)?;
        let inventory = self.knowledge.ask(|ledger| ledger.inventory(&baseline)).ok()?;
        let digests = unambiguous(inventory.items().map(|item| (item.path, item.blake3)));
        let mut files = Vec::new();
        for hit in &hits.files {
            let blake3 = (*digests.get(&hit.path)?)?;
            files.push(Hit { path: hit.path.clone(), blake3: Some(blake3), ..*hit });
        }
        Some(Hits { root: hits.root.clone(), files })
    }

    /// Gives each group of duplicates to `take`, those that could save most first, and returns the totals.
    pub fn group_duplicates(
        &self,
        hashed: &[Settled],
        mut take: impl FnMut(Vec<FoundFile>),
    ) -> DuplicateTotals {
        let mut totals = DuplicateTotals::default();
        let content = |candidate: &Candidate| -> Option<Blake3> { candidate.hit.blake3 };
        let mut candidates = candidates(hashed);
        candidates.retain(|candidate| content(candidate).is_some());
        // The sorts are stable, so each group stays in path order.
        candidates.sort_by_key(content);
        let mut groups = Vec::new();
        for alike in candidates.chunk_by(|a, b| content(a) == content(b)).filter(|alike| alike.len() > 1) {
            let group = self.separate_files(alike);
            if group.len() > 1 {
                groups.push(group);
            }
        }
        groups.sort_by_key(|group| Reverse(could_save(group)));

        for group in groups {
            totals.groups += 1;
            totals.could_save = totals.could_save.saturating_add(could_save(&group));
            let row = |Candidate { holder, hit }: Candidate| FoundFile {
                group: Some(totals.groups),
                ..holder.hits.row(hit, &holder.task.target.package(self.collection))
            };
            take(group.into_iter().map(row).collect());
        }
        totals
    }

    /// Leaves out each file that is a replica or a further name of an earlier one.
    fn separate_files<'a>(&self, alike: &[Candidate<'a>]) -> Vec<Candidate<'a>> {
        let mut places = Set::default();
        let mut storages = Set::default();
        let mut separate = Vec::new();
        for candidate in alike {
            let package = candidate.holder.task.target.package(self.collection);
            let is_new_place = places.insert(candidate.place(self.collection));
            let is_new_storage = candidate.storage(&package).is_none_or(|storage| storages.insert(storage));
            if is_new_place && is_new_storage {
                separate.push(*candidate);
            }
        }
        separate
    }
}

fn could_save(group: &[Candidate]) -> u64 {
    group.iter().skip(1).map(|candidate| candidate.hit.size).fold(0, u64::saturating_add)
}
