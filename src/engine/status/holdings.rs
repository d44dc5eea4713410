//! A holding is a package or a loose file that is under the PATHs, or should be. The steps here gather for each
//! what the ledger remembers and what a listing shows. Unpacked packages are listed in full, for their size.

use std::path::PathBuf;

use jiff::Timestamp;

use super::named_paths::NamedPaths;
use crate::{
    collection::{AuditedAs, Collection, Package},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        remembered::StateIndex,
        schedule::Schedule,
        worklist::{GoneTarget, PresentTarget, Worklist},
    },
    judge::{OnStorage, StatusEvidence},
    ledger::PackageState,
    model::{Fault, Fingerprint, Map, Verdict},
    store::{FileId, Location},
    threads::Control,
};

/// A baseline. That of a loose file is a hash of other bytes than that of a package, so the two never match.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Content {
    pub fingerprint: Fingerprint,
    pub is_loose: bool,
}

impl Content {
    pub fn of(state: &PackageState) -> Option<Self> {
        Some(Self { fingerprint: state.baseline?, is_loose: state.is_loose })
    }
}

pub struct Holding {
    pub path: PathBuf,
    pub is_loose: bool,
    pub is_in_shard: bool,
    /// The positions of the PATHs that it lies under.
    pub named_paths: Vec<usize>,
    /// What the path should hold. That is not known before its first audit.
    pub content: Option<Content>,
    pub audited: Option<Timestamp>,
    /// The file itself, or an unpacked package's folder and every file in it.
    pub files: Vec<FileId>,
    pub evidence: StatusEvidence,
}

impl Holding {
    /// The size on storage, or else the size that the holding should have.
    pub fn size(&self) -> Option<u64> {
        match self.evidence.on_storage {
            OnStorage::Present { size } => Some(size),
            OnStorage::Gone | OnStorage::Inaccessible => self.evidence.baseline_size,
        }
    }
}

/// A collection, with the states of its paths.
pub struct ListedCollection<'a> {
    pub collection: &'a Collection,
    pub index: &'a StateIndex<'a>,
    pub named: &'a NamedPaths<'a>,
}

struct HoldingGatherer<'a> {
    listed: &'a ListedCollection<'a>,
    knowledge: &'a Knowledge,
    schedule: &'a Schedule,
    control: &'a Control,
}

/// The holdings are shared among the threads in batches of this many, since each takes only microseconds.
const HOLDINGS_PER_TASK: usize = 256;

impl Engine {
    /// Returns the holdings of every shard, in no particular order.
    pub(super) fn holdings(
        &self,
        listed: &ListedCollection,
        worklist: &Worklist,
        knowledge: &Knowledge,
        schedule: &Schedule,
        control: &Control,
    ) -> Result<Vec<Holding>, Error> {
        let gatherer = HoldingGatherer { listed, knowledge, schedule, control };
        let mut holdings = Vec::with_capacity(worklist.present.len() + worklist.gone.len());
        // A remote store answers this thread from one listing.
        let (remote, local): (Vec<_>, Vec<_>) =
            worklist.present.iter().partition(|present| Location::of(present.target.key()).is_remote());
        holdings.extend(gatherer.all_present(&remote)?);
        let tasks: Vec<&[&PresentTarget]> = local.chunks(HOLDINGS_PER_TASK).collect();
        self.workers(&control.without_progress()).run(
            &tasks,
            |_| 0,
            |targets, _| Ok(gatherer.all_present(targets)),
            |batch| {
                for finished in batch {
                    holdings.extend(finished.result??);
                }
                Ok(())
            },
        )?;
        control.check()?;
        for gone in &worklist.gone {
            // Only an audit can tell whether a line of a list means a file under other folders.
            if gone.namesakes.is_empty() || gone.last_audit.is_some() {
                holdings.push(gatherer.gone(gone));
            }
        }
        for enclosed in &worklist.enclosed {
            holdings.push(gatherer.look_at(&enclosed.file, Some(&enclosed.state))?);
        }
        fail_other_names(&mut holdings, knowledge)?;
        Ok(holdings)
    }
}

impl HoldingGatherer<'_> {
    fn all_present(&self, targets: &[&PresentTarget]) -> Result<Vec<Holding>, Error> {
        // No audit remembers a hidden file that passes, so such a file must not wait for its first audit.
        let counted = targets.iter().filter(|present| present.target.is_content() || !present.is_new());
        counted.map(|present| self.present(present)).collect()
    }

    fn present(&self, present: &PresentTarget) -> Result<Holding, Error> {
        let collection = self.listed.collection;
        let package = present.target.package(collection);
        let Some(last_audit) = present.last_audit else {
            // A path that was found missing before anything was seen there has failed until it is audited.
            return Ok(self.look_at(&package, self.listed.index.expected_at(&package.key))?);
        };
        let mut holding = match self.listed.index.expected_at(&package.key) {
            Some(state) => self.look_at(&package, Some(state))?,
            // The package lies around a PATH, and not under one.
            None => self.look_at(&package, self.knowledge.state_of(&package.key)?.as_ref())?,
        };
        if let Some(period) = self.schedule.due {
            holding.evidence.is_due =
                last_audit.is_due(period, Timestamp::now(), &present.target, collection, self.control);
        }
        Ok(holding)
    }

    fn gone(&self, gone: &GoneTarget) -> Holding {
        let state = self.listed.index.expected_at(&gone.package.key).or(gone.state_in_old_folder());
        self.holding(&gone.package, state, OnStorage::Gone, Vec::new())
    }

    fn look_at(&self, package: &Package, state: Option<&PackageState>) -> Result<Holding, Fault> {
        let mut files = Vec::new();
        let on_storage = match size_on_storage(package, &mut files, self.control) {
            Some(size) => OnStorage::Present { size },
            None if package.is_gone() => OnStorage::Gone,
            None => OnStorage::Inaccessible,
        };
        self.control.check()?;
        Ok(self.holding(package, state, on_storage, files))
    }

    fn holding(
        &self,
        package: &Package,
        state: Option<&PackageState>,
        on_storage: OnStorage,
        files: Vec<FileId>,
    ) -> Holding {
        let content = state.and_then(Content::of);
        Holding {
            path: package.path.clone(),
            is_loose: package.form != AuditedAs::Package,
            is_in_shard: package.is_in_shard(self.schedule.shard),
            named_paths: self.listed.named.holding(&package.key),
            content,
            audited: state.and_then(|state| state.audited),
            files,
            evidence: StatusEvidence {
                on_storage,
                last_verdict: state.and_then(|state| state.verdict),
                baseline_size: content.and(state).map(|state| state.size),
                has_failed: state.is_some_and(has_failed),
                is_due: false,
            },
        }
    }
}

fn has_failed(state: &PackageState) -> bool {
    state.verdict.is_some_and(Verdict::is_failure) || state.has_changed || !state.open_checks.is_empty()
}

/// Returns the size as an audit would give it, and adds the files that make it up to `files`. Returns `None` if
/// any of it cannot be looked at, or if the job is cancelled.
fn size_on_storage(package: &Package, files: &mut Vec<FileId>, control: &Control) -> Option<u64> {
    if package.is_blocked() {
        return None;
    }
    let status = package.status().or_else(|| Location::of(&package.path).stat().ok())?;
    files.push(status.id);
    if !package.is_folder() {
        return status.is_file().then_some(status.size);
    }
    let mut size: u64 = 0;
    let mut folders = vec![package.path.clone()];
    while let Some(folder) = folders.pop() {
        control.check().ok()?;
        for entry in Location::of(&folder).list().ok()? {
            let status = entry.status.ok()?;
            if status.is_folder() {
                folders.push(folder.join(&entry.name));
            } else if status.is_file() {
                size = size.saturating_add(status.size);
                files.push(status.id);
            }
        }
    }
    Some(size)
}

/// A file that has failed under one name has failed under all, unless it has been audited since.
fn fail_other_names(holdings: &mut [Holding], knowledge: &Knowledge) -> Result<(), Error> {
    let mut last_failures: Map<FileId, Option<Timestamp>> = Map::default();
    let mut note_failure = |file: FileId, time: Option<Timestamp>| {
        let last = last_failures.entry(file).or_default();
        *last = time.max(*last);
    };
    // That a name was missing says nothing of the file that is there now.
    let is_about_the_file = |verdict: Option<Verdict>| verdict != Some(Verdict::Missing);
    for holding in holdings.iter() {
        if holding.evidence.has_failed
            && is_about_the_file(holding.evidence.last_verdict)
            && let Some(&file) = holding.files.first()
        {
            note_failure(file, holding.audited);
        }
    }
    // A checksum may also have failed under a name outside the PATHs.
    for state in knowledge.ask(|ledger| ledger.failing())? {
        if !is_about_the_file(state.verdict) {
            continue;
        }
        if let Ok(status) = Location::of(&state.path).stat() {
            note_failure(status.id, state.audited);
        }
        // The failed members of an unpacked package are files too, which a hard link may share.
        for member in state.open_checks.iter().filter_map(|check| check.member.as_ref()) {
            if let Ok(status) = Location::of(&state.path.join(member.as_path())).stat_name() {
                note_failure(status.id, state.audited);
            }
        }
    }
    for holding in holdings {
        let mut failures = holding.files.iter().filter_map(|file| last_failures.get(file));
        if failures.any(|failed| *failed >= holding.audited) {
            holding.evidence.has_failed = true;
        }
    }
    Ok(())
}
