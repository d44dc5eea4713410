//! A record stays while anything that it names stays, so it waits for its turn. A `.fondsignore` waits for all
//! else in its folder, since what it excludes would otherwise be searched.

use std::path::{Path, PathBuf};

use super::job::{DisposalJob, DisposalTask, Ending};
use crate::{
    collection::{IGNORE_FILE, LooseFileRole, Package, read_record},
    engine::{target::AuditTarget, workers::uncounted_meter},
    model::{Map, MemberPath, Set, file_name, text},
    standard::{
        receipt,
        resolve::{claimed_path, is_folder_of_records},
    },
    store::Location,
};

pub struct RecordsInWaiting<'a> {
    job: &'a DisposalJob<'a>,
    waiting: Vec<WaitingRecord<'a>>,
    /// In a plan, the keys of what would be gone by now.
    planned: Set<PathBuf>,
}

struct WaitingRecord<'a> {
    task: DisposalTask<'a>,
    /// The keys of what the record names, less some that have gone.
    named: Vec<PathBuf>,
}

impl<'a> RecordsInWaiting<'a> {
    pub fn new(job: &'a DisposalJob<'a>) -> Self {
        Self { job, waiting: Vec::new(), planned: Set::default() }
    }

    /// Keeps the records among these tasks, and returns the rest.
    pub fn hold_back(&mut self, tasks: Vec<DisposalTask<'a>>) -> Vec<DisposalTask<'a>> {
        let (records, others): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|task| match task.source {
            AuditTarget::Loose(file) => file.role == LooseFileRole::Record || is_ignore_file(&file.key),
            AuditTarget::Package(_) | AuditTarget::Recalled(_) => false,
        });
        let mut tied = self.tied_by_search();
        for task in records {
            let key = task.source.key();
            let mut named = tied.remove(key).unwrap_or_default();
            named.extend(self.named_as_written(key));
            named.retain(|named| named != key);
            self.waiting.push(WaitingRecord { task, named });
        }
        others
    }

    /// Returns, for each record, what the search has tied it to. That takes in every shard.
    fn tied_by_search(&self) -> Map<PathBuf, Vec<PathBuf>> {
        let sources = self.job.sources;
        let mut tied: Map<PathBuf, Vec<PathBuf>> = Map::default();
        let mut add = |package: &Package| {
            let claims = package.outside_claims();
            let sought = claims.sought.iter().flat_map(|claims| claims.iter()).map(|claim| &*claim.record);
            for record in claims.records().chain(sought) {
                tied.entry(record.key.clone()).or_default().push(package.key.clone());
            }
        };
        sources.packages.iter().for_each(&mut add);
        sources.absent_paths.iter().for_each(|absent| add(&absent.package));
        sources.loose.iter().filter(|file| file.is_listed()).for_each(|file| add(&sources.as_package(file)));
        tied
    }

    /// Returns what a record may name by its own words. The search does not tie a line to what is excluded, or
    /// lies outside the PATHs.
    fn named_as_written(&self, key: &Path) -> Vec<PathBuf> {
        let Some(folder) = key.parent() else { return Vec::new() };
        if is_ignore_file(key) {
            return files_below(folder);
        }
        if let Some(zip) = file_name(key).strip_suffix(receipt::SUFFIX.as_bytes()) {
            return vec![folder.join(MemberPath::new(zip).as_path())];
        }
        let Some(record) = read_record(key, &uncounted_meter(self.job.control)) else { return Vec::new() };
        let reach = folder.parent().filter(|_| is_folder_of_records(file_name(folder)));
        let mut names: Vec<_> = record.claims().iter().map(claimed_path).collect();
        names.extend(record.subject().map(MemberPath::new));
        let mut named = Vec::new();
        for name in names.iter().filter(|name| !name.is_top()) {
            named.extend([folder].into_iter().chain(reach).map(|base| base.join(name.as_path())));
        }
        // The record of a folder may name the folders in it, which go only at the end.
        named.retain(|path| !Location::of(path).stat_name().is_ok_and(|status| status.is_folder()));
        named
    }

    pub fn note_planned(&mut self, task: &DisposalTask) {
        self.planned.insert(task.source.key().into());
    }

    /// Returns the records of which nothing that they name is left.
    pub fn release(&mut self) -> Vec<DisposalTask<'a>> {
        let has_gone = |key: &mut PathBuf| {
            key.ancestors().any(|key| self.planned.contains(key)) || Location::of(key).is_gone()
        };
        for record in &mut self.waiting {
            while record.named.pop_if(has_gone).is_some() {}
        }
        self.waiting.extract_if(.., |record| record.named.is_empty()).map(|record| record.task).collect()
    }

    /// Says of each record that is still waiting why it stays. That is no failure if the rest of the work may
    /// be another shard's or is left over, or for a `.fondsignore`.
    pub fn into_endings(self, is_any_left_over: bool) -> Vec<(DisposalTask<'a>, Ending)> {
        let mut endings = Vec::new();
        for WaitingRecord { task, mut named } in self.waiting {
            let staying = named.pop().unwrap_or_default();
            let staying = text::from_path(&staying);
            let ending = if is_any_left_over || is_ignore_file(task.source.key()) {
                Ending::Skipped(format!("it stays while {staying} stays"))
            } else if self.job.options.shard.is_some() {
                Ending::Skipped(format!(
                    "it names {staying}, which stays; run again when all shards are done"
                ))
            } else {
                Ending::Refused(format!("it names {staying}, which stays"))
            };
            endings.push((task, ending));
        }
        endings
    }
}

fn is_ignore_file(key: &Path) -> bool {
    file_name(key) == IGNORE_FILE.as_bytes()
}

/// Returns all that lies below a folder and is no folder. A folder that cannot be listed stands for its files.
fn files_below(top: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![top.to_path_buf()];
    while let Some(folder) = folders.pop() {
        let Ok(entries) = Location::of(&folder).list() else { return vec![folder] };
        for entry in entries {
            if entry.status.is_ok_and(|status| status.is_folder()) {
                folders.push(folder.join(entry.name));
            } else {
                files.push(folder.join(entry.name));
            }
        }
    }
    files
}
