//! [`Knowledge`] builds the [`LedgerKnowledge`] that the judge needs for a reading, in up to three steps:
//!
//! 1. `recall_place` adds what follows from the path alone, and can run before the package is read.
//! 2. `take_lost_twin` looks for a lost package of the same content. It runs only when a reading is entered.
//! 3. `recall_content` adds what depends on the bytes that were read.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use super::{
    job_roots::JobRoots,
    lost_twins::{LostTwins, TwinSearch},
    open_failures::OpenFailures,
    relocations::{self, Relocations},
    reread_records::RereadRecords,
};
use crate::{
    collection::{AuditedAs, Collection, Package},
    engine::{error::Error, instance::Engine},
    judge::{self, Judgement, LedgerKnowledge, Origin, Purpose, ReadContent, Reading},
    ledger::{Ledger, LedgerFault, PackageState, Relocation, Run, Transaction},
    model::{Finding, Fingerprint, Map},
    standard::Check,
    store::{FileId, Location},
};

/// What one job knows of the past, and what it finds out while it runs.
pub struct Knowledge {
    pub run: Run,
    /// This is `None` if no ledger existed when the job began.
    pub ledger: Option<Arc<Ledger>>,
    pub roots: JobRoots,
    pub records: RereadRecords,
    pub relocations: Mutex<Relocations>,
    failures: OpenFailures,
    lost_twins: Mutex<LostTwins>,
    /// For a new path, another path that leads to the same file.
    same_files: Map<PathBuf, PathBuf>,
}

/// A package that should have come along with its folder, and is not at its place in the new folder.
pub struct RelocatedLoss<'a> {
    /// The place in the new folder.
    pub key: &'a Path,
    /// The package's state in the old folder.
    pub old: &'a PackageState,
}

impl Engine {
    /// Gathers the knowledge for a job that writes to the ledger. A new ledger knows nothing, so the reading
    /// need not wait for it to be made.
    pub(in crate::engine) fn knowledge_to_record(&self, collection: &Collection) -> Result<Knowledge, Error> {
        let ledger = if self.ledger_exists() { self.writable_ledger()? } else { None };
        Knowledge::load(ledger, collection)
    }

    /// Gathers the knowledge for a job that only asks the ledger.
    pub(in crate::engine) fn knowledge_to_consult(
        &self,
        collection: &Collection,
    ) -> Result<Knowledge, Error> {
        Knowledge::load(self.readable_ledger()?, collection)
    }
}

impl Knowledge {
    fn load(ledger: Option<Arc<Ledger>>, collection: &Collection) -> Result<Self, Error> {
        let run = Run::start();
        let (failing, relocations) = match &ledger {
            Some(ledger) => ledger.read(|ledger| {
                Ok((ledger.failing()?, Relocations::load(ledger, &collection.roots, run.started)?))
            })?,
            None => (Vec::new(), Relocations::without_ledger(&collection.roots, run.started)),
        };
        Ok(Self {
            run,
            ledger,
            roots: JobRoots::new(&collection.roots),
            records: RereadRecords::new(collection.resolved_records.clone()),
            relocations: Mutex::new(relocations),
            failures: OpenFailures::new(failing),
            lost_twins: Mutex::default(),
            same_files: Map::default(),
        })
    }

    /// Asks the ledger one question. If no ledger existed when the job began, the answer is the default.
    pub fn ask<T: Default>(
        &self,
        question: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, Error> {
        match &self.ledger {
            Some(ledger) => Ok(ledger.read(question)?),
            None => Ok(T::default()),
        }
    }

    pub fn state_of(&self, key: &Path) -> Result<Option<PackageState>, Error> {
        self.ask(|ledger| ledger.state(key))
    }

    /// The nearest unpacked package that holds this path, and that has a baseline or an open check.
    pub fn package_around(&self, key: &Path) -> Result<Option<PackageState>, Error> {
        for folder in key.ancestors().skip(1) {
            let Some(state) = self.state_of(folder)? else { continue };
            let has_expectations = state.baseline.is_some() || !state.open_checks.is_empty();
            if state.is_known() && !state.is_loose && has_expectations {
                return Ok(Some(state));
            }
        }
        Ok(None)
    }

    /// Whether something was seen at this path, and should still be there.
    pub fn is_known(&self, key: &Path) -> Result<bool, Error> {
        Ok(self.state_of(key)?.is_some_and(|state| state.is_known()))
    }

    /// Notes that a new path leads to the same file as `other_name`.
    pub fn note_same_file(&mut self, key: &Path, other_name: PathBuf) {
        self.same_files.insert(key.into(), other_name);
    }

    /// Returns the checks that a reading of this package must repeat, whichever of its paths failed them.
    pub fn open_checks(&self, package: &Package) -> Vec<Check> {
        if self.failures.is_empty() {
            return Vec::new();
        }
        let old_paths = self.old_paths_of(&package.key);
        let status = package.status().or_else(|| Location::of(&package.path).stat().ok());
        self.failures.checks_of(&package.key, &old_paths, status.map(|status| status.id))
    }

    /// Whether a check was open at this very path when the job began.
    pub fn has_open_checks(&self, key: &Path) -> bool {
        !self.failures.checks_at(key).is_empty()
    }

    /// Recalls the state of a path, and what the path inherits by its place, whatever its content.
    pub fn recall_place(&self, ledger: &Transaction, key: &Path) -> Result<LedgerKnowledge, LedgerFault> {
        let state = ledger.state(key)?;
        let predecessor = self.relocations.lock().predecessor(ledger, key, state.as_ref())?;
        let mut origin = predecessor.map(Origin::SamePlace);
        let is_new = !state.as_ref().is_some_and(PackageState::is_known);
        if is_new
            && let Some(other_name) = self.same_files.get(key)
            && let Some(other) = ledger.state(other_name)?
            && other.is_known()
        {
            origin = Some(Origin::SameFile(other));
        }
        Ok(LedgerKnowledge { state, origin, ..LedgerKnowledge::default() })
    }

    /// Adds to a memory what depends on the bytes that were read.
    pub fn recall_content(
        &self,
        ledger: &Transaction,
        mut known: LedgerKnowledge,
        reading: &Reading,
        file: Option<FileId>,
    ) -> Result<LedgerKnowledge, LedgerFault> {
        known.other_names = self.failures.other_names(ledger, &reading.key, file)?;
        if self.failures.is_empty() && matches_own_baseline(&known, reading) {
            return Ok(known);
        }
        let state = known.state_for(reading);
        known.failed_twin = self.failures.failed_twin(ledger, reading, state.as_ref())?;
        // The judge needs the baseline's members only to say how the reading differs from them.
        let has_members = matches!(reading.content, ReadContent::Members(..) | ReadContent::Part { .. });
        if has_members
            && let Some(state) = state
            && !state.is_loose
            && let Some(baseline) = state.baseline
            && reading.fingerprint() != Some(baseline)
        {
            known.baseline_members = Some(ledger.inventory(&baseline)?);
        }
        Ok(known)
    }

    /// Whether [`Self::recall_content`] would add nothing, so that a worker need not wait for the ledger.
    pub fn is_complete(&self, known: &LedgerKnowledge, reading: &Reading) -> bool {
        let baseline = known.state_for(reading).and_then(|state| state.baseline);
        self.failures.is_empty() && (baseline.is_none() || baseline == reading.fingerprint())
    }

    /// Judges a reading, and enters nothing.
    pub fn judge(&self, reading: &Reading, file: Option<FileId>) -> Result<Judgement, Error> {
        let known = self.ask(|ledger| {
            let known = self.recall_place(ledger, &reading.key)?;
            self.recall_content(ledger, known, reading, file)
        })?;
        Ok(judge::judge(reading, &known, Purpose::Audit))
    }

    /// Recalls all that bears on a reading that is about to be entered. If the content is new at its path,
    /// that includes the lost package that it continues, and the twins that are still there are noted as
    /// copies.
    pub fn recall_and_trace(
        &self,
        ledger: &Transaction,
        reading: &Reading,
        file: Option<FileId>,
        purpose: Purpose,
    ) -> Result<LedgerKnowledge, LedgerFault> {
        let mut known = self.recall_place(ledger, &reading.key)?;
        if let Some(lost) = self.take_lost_twin(ledger, reading, &known, purpose)? {
            if twin_shows_relocation(ledger, &lost, reading)? {
                self.relocations.lock().add_shown_by(ledger, &lost, &reading.key)?;
            }
            let is_settled = self.roots.one_covers_both(&lost.path, &reading.key);
            known.origin = Some(if is_settled { Origin::Moved(lost) } else { Origin::Followed(lost) });
        }
        self.recall_content(ledger, known, reading, file)
    }

    fn take_lost_twin(
        &self,
        ledger: &Transaction,
        reading: &Reading,
        known: &LedgerKnowledge,
        purpose: Purpose,
    ) -> Result<Option<PackageState>, LedgerFault> {
        // A ledger that this job has made has lost nothing.
        if self.ledger.is_none() {
            return Ok(None);
        }
        let search = TwinSearch {
            ledger,
            roots: &self.roots,
            relocations: &self.relocations,
            job_started: self.run.started,
            reading,
        };
        self.lost_twins.lock().take_origin(&search, known, purpose)
    }

    /// Returns what the ledger expects at a path, either in its own right or by what the path inherits.
    pub fn expected_at(&self, ledger: &Transaction, key: &Path) -> Result<Option<PackageState>, LedgerFault> {
        let known = self.recall_place(ledger, key)?;
        match known.origin {
            Some(origin) => Ok(Some(origin.state().clone())),
            None => Ok(known.state.filter(PackageState::is_expected)),
        }
    }

    /// Says why a zip of this content must not be written to a path. A damaged zip has no `content`.
    pub fn objection_to_writing(
        &self,
        zip: &Path,
        content: Option<&Fingerprint>,
        source: Option<&Path>,
    ) -> Result<Option<Finding>, Error> {
        self.ask(|ledger| {
            let source = match source {
                Some(source) => ledger.state(source)?,
                None => None,
            };
            let Some(expected) = self.expected_at(ledger, zip)? else { return Ok(None) };
            Ok(judge::objection_to_writing(&expected, content, source.as_ref()))
        })
    }

    /// Returns the paths at the same place as `key` in the folders that its own folder continues.
    pub fn old_paths_of(&self, key: &Path) -> Vec<PathBuf> {
        self.relocations.lock().old_paths_of(key)
    }

    /// Takes a folder or a package to continue another, for this job alone.
    pub fn suppose_move(&self, old: &Path, new: &Path) {
        let relocation =
            Relocation { new: new.into(), old: old.into(), time: self.run.started, by_link: false };
        self.relocations.lock().suppose(relocation);
    }

    /// Enters the relocations and links that this job has found.
    pub fn save_relocations(&self, ledger: &Transaction) -> Result<(), LedgerFault> {
        self.relocations.lock().save(ledger)
    }

    pub fn number_of_relocations(&self) -> usize {
        self.relocations.lock().len()
    }

    /// Finds the losses that a twin at another path in the new folder makes up for. All `losses` must have
    /// one content. Returns the key of each such loss, with a twin under the same PATH.
    pub fn substitutes_for<'k>(&self, losses: &[RelocatedLoss<'k>]) -> Result<Map<&'k Path, PathBuf>, Error> {
        let mut substitutes = Map::default();
        let Some(first) = losses.first() else { return Ok(substitutes) };
        let count = self.ask(|ledger| self.relocations.lock().count_twins(ledger, first.old, first.key))?;
        let Some(count) = count else { return Ok(substitutes) };
        // One loss remains for each twin that the new folder lacks.
        for loss in losses.iter().skip(count.shortfall) {
            if let Some(twin) = count.arrived.iter().find(|twin| self.roots.one_covers_both(loss.key, twin)) {
                substitutes.insert(loss.key, twin.clone());
            }
        }
        Ok(substitutes)
    }

    /// Finds the packages that should have come along with their folder to a path under `root`, and are not
    /// found there. Returns the old state of each by that path.
    pub fn expected_by_relocation(
        &self,
        root: &Path,
        is_found: &dyn Fn(&Path) -> bool,
    ) -> Result<Map<PathBuf, PackageState>, Error> {
        let Some(ledger) = &self.ledger else { return Ok(Map::default()) };
        // The search works on a copy, because a reading must not wait for the lock while the ledger is
        // searched.
        let copy = self.relocations.lock().clone();
        relocations::expected_under(&copy, ledger, root, is_found)
    }
}

/// Whether a reading inherits nothing, and has the content of its own path's baseline.
fn matches_own_baseline(known: &LedgerKnowledge, reading: &Reading) -> bool {
    let Some(state) = &known.state else { return false };
    known.origin.is_none()
        && state.is_expected()
        && state.baseline.is_some()
        && state.baseline == reading.fingerprint()
}

/// Whether finding the content of `lost` in this reading shows where the lost package's folder has gone.
fn twin_shows_relocation(
    ledger: &Transaction,
    lost: &PackageState,
    reading: &Reading,
) -> Result<bool, LedgerFault> {
    if !is_evidence_of_relocation(lost, reading) {
        return Ok(false);
    }
    if lost.path.file_name() == reading.key.file_name() {
        return Ok(true);
    }
    // Under another name, the file may as well be a copy of one of the lost package's twins.
    Ok(!ledger.has_twins(&lost.baseline.unwrap_or_default())?)
}

/// Whether a reading with the content of `lost` can speak for a whole folder. Any folder may hold the same
/// licence or form, so a loose file counts only with its old name and time.
pub fn is_evidence_of_relocation(lost: &PackageState, reading: &Reading) -> bool {
    match reading.form {
        AuditedAs::Package => true,
        AuditedAs::Loose => {
            reading.size > 0
                && lost.stamp == reading.stamp
                && lost.path.file_name() == reading.key.file_name()
        }
        AuditedAs::Incidental => false,
    }
}
