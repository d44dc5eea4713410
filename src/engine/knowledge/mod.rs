//! What one job asks of the ledger and the disk so that the judge need not: open failures, earlier paths,
//! and the folders that continue others.

mod failing;
mod newcomers;
mod relocations;
mod twins;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
pub use relocations::has_vanished;
pub use twins::Survivors;

use self::{failing::Failing, relocations::Relocations, twins::Twins};
use super::{Engine, Error, item::Item};
use crate::{
    collection::{Collection, Form, Package},
    judge::{self, Content, Judgement, Memory, Origin, Purpose, Reading},
    ledger::{Ledger, LedgerFault, PackageState, Relocation, Run, Transaction},
    model::{Finding, Fingerprint, Map, Set},
    standard::Check,
    store::{FileId, Location},
    threads::Control,
};

pub struct Knowledge {
    pub run: Run,
    /// None if the ledger knew nothing when the job began, or if there is none.
    pub ledger: Option<Arc<Ledger>>,
    /// The keys of the job's PATHs.
    roots: Set<PathBuf>,
    failing: Failing,
    relocations: Mutex<Relocations>,
    twins: Mutex<Twins>,
    /// For a new path, the known one that leads to the same file.
    same_files: Map<PathBuf, PathBuf>,
}

impl Engine {
    /// For a job that writes to the ledger. A new one knows nothing, so the reading need not wait for it to be made.
    pub(super) fn knowledge_to_record(&self, collection: &Collection) -> Result<Knowledge, Error> {
        let is_unmade = self.ledger.get().is_none()
            && self.settings.ledger.as_deref().is_none_or(|path| Location::of(path).is_gone());
        Knowledge::new(if is_unmade { None } else { self.ledger()? }, collection)
    }

    /// For a job that only reads it.
    pub(super) fn knowledge_to_consult(&self, collection: &Collection) -> Result<Knowledge, Error> {
        Knowledge::new(self.readable_ledger()?, collection)
    }

    /// The same for a job on the one package of this collection.
    pub(super) fn knowledge_of_one(
        &self,
        collection: &Collection,
        control: &Control,
    ) -> Result<Knowledge, Error> {
        let mut knowledge = self.knowledge_to_consult(collection)?;
        self.meet_items(
            &mut knowledge,
            collection,
            &Vec::from_iter(collection.packages.iter().map(Item::Package)),
            control,
        )?;
        Ok(knowledge)
    }
}

impl Knowledge {
    fn new(ledger: Option<Arc<Ledger>>, collection: &Collection) -> Result<Self, Error> {
        let run = Run::start();
        let load = |ledger: Option<&Transaction>| -> Result<_, LedgerFault> {
            let failing = ledger.map(Transaction::failing).transpose()?.unwrap_or_default();
            Ok((failing, Relocations::load(ledger, &collection.roots, run.started)?))
        };
        let (failing, relocations) = match &ledger {
            Some(ledger) => ledger.read(|ledger| load(Some(ledger)))?,
            None => load(None).unwrap_or_default(),
        };
        Ok(Self {
            run,
            ledger,
            roots: collection.roots.iter().map(|root| root.key.clone()).collect(),
            failing: Failing::new(failing, collection.resolved_records.clone()),
            relocations: Mutex::new(relocations),
            twins: Mutex::default(),
            same_files: Map::default(),
        })
    }

    /// Asks the ledger, if it knew anything.
    pub fn ask<T: Default>(
        &self,
        question: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, Error> {
        match &self.ledger {
            Some(ledger) => Ok(ledger.read(question)?),
            None => Ok(T::default()),
        }
    }

    /// Whether both lie under one of the job's PATHs. Only such a move is settled without being accepted.
    pub fn share_a_root(&self, one: &Path, other: &Path) -> bool {
        one.ancestors().any(|folder| self.roots.contains(folder) && other.starts_with(folder))
    }

    /// The checks that a reading of this package must repeat, whichever of its paths or names failed them.
    pub fn open_checks(&self, package: &Package) -> Vec<Check> {
        if self.failing.is_empty() {
            return Vec::new();
        }
        let old_paths = self.old_paths_of(&package.key);
        let file =
            package.status().or_else(|| Location::of(&package.path).stat().ok()).map(|status| status.id);
        self.failing.checks_of(&package.key, &old_paths, file)
    }

    /// The same place in the folders that a path's own folder continues.
    pub fn old_paths_of(&self, key: &Path) -> Vec<PathBuf> {
        self.relocations.lock().old_paths_of(key)
    }

    /// For this job alone, takes a folder or a package to continue another.
    pub fn suppose_move(&self, old: &Path, new: &Path) {
        let relocation =
            Relocation { new: new.into(), old: old.into(), time: self.run.started, by_link: false };
        self.relocations.lock().suppose(relocation);
    }

    /// The state of a path, and what it inherits by its place, whatever its content.
    pub fn recall_place(&self, ledger: &Transaction, key: &Path) -> Result<Memory, LedgerFault> {
        let state = ledger.state(key)?;
        let mut origin =
            self.relocations.lock().predecessor(ledger, key, state.as_ref())?.map(Origin::SamePlace);
        if let Some(other_name) =
            self.same_files.get(key).filter(|_| !state.as_ref().is_some_and(PackageState::is_known))
        {
            origin =
                ledger.state(other_name)?.filter(PackageState::is_known).map(Origin::SameFile).or(origin);
        }
        Ok(Memory { state, origin, ..Memory::default() })
    }

    /// Adds to a memory what depends on the bytes that were read.
    pub fn complete(
        &self,
        ledger: &Transaction,
        mut memory: Memory,
        reading: &Reading,
        file: Option<FileId>,
    ) -> Result<Memory, LedgerFault> {
        memory.other_names = self.failing.other_names(ledger, &reading.key, file)?;
        let is_as_it_was = memory.origin.is_none()
            && memory.state.as_ref().is_some_and(|state| {
                state.is_expected() && state.baseline.is_some() && state.baseline == reading.fingerprint()
            });
        if is_as_it_was && self.failing.is_empty() {
            return Ok(memory);
        }
        let state = memory.state_for(reading);
        memory.failed_twin = self.failing.twin_of(ledger, reading, state.as_ref())?;
        let baseline = state.filter(|state| !state.is_loose).and_then(|state| state.baseline);
        let has_members = matches!(reading.content, Content::Members(..) | Content::Part { .. });
        if let Some(baseline) =
            baseline.filter(|baseline| has_members && Some(*baseline) != reading.fingerprint())
        {
            memory.baseline = Some(ledger.inventory(&baseline)?);
        }
        Ok(memory)
    }

    /// Whether [`Self::complete`] would add nothing, so that a worker need not wait for the ledger.
    pub fn is_complete(&self, memory: &Memory, reading: &Reading) -> bool {
        let baseline = memory.state_for(reading).and_then(|state| state.baseline);
        self.failing.is_empty() && (baseline.is_none() || baseline == reading.fingerprint())
    }

    /// Judges a reading, and enters nothing.
    pub fn judge(&self, reading: &Reading, file: Option<FileId>) -> Result<Judgement, Error> {
        let memory = self
            .ask(|ledger| self.complete(ledger, self.recall_place(ledger, &reading.key)?, reading, file))?;
        Ok(judge::judge(reading, &memory, Purpose::Audit))
    }

    /// All that bears on a reading that is about to be entered. For content that is new at its path, that includes
    /// the lost package that it continues, and the twins that are still there are noted as copies.
    pub fn recall_and_trace(
        &self,
        ledger: &Transaction,
        reading: &Reading,
        file: Option<FileId>,
        purpose: Purpose,
    ) -> Result<Memory, LedgerFault> {
        let mut memory = self.recall_place(ledger, &reading.key)?;
        // A ledger that knew nothing has lost nothing.
        if self.ledger.is_some()
            && let Some(lost) = self.twins.lock().lost_twin(ledger, self, reading, &memory, purpose)?
        {
            // Under another name, it may as well be a copy of one of that package's twins.
            let is_renamed = lost.path.file_name() != reading.key.file_name();
            if is_evidence_of_relocation(&lost, reading)
                && !(is_renamed && ledger.has_twins(&lost.baseline.unwrap_or_default())?)
            {
                self.relocations.lock().discover(ledger, &lost, &reading.key)?;
            }
            let is_settled = self.share_a_root(&lost.path, &reading.key);
            memory.origin = Some(if is_settled { Origin::Moved(lost) } else { Origin::Followed(lost) });
        }
        self.complete(ledger, memory, reading, file)
    }

    /// What the ledger expects at a path, be it by the folder that its own continues.
    pub fn expected_at(&self, ledger: &Transaction, key: &Path) -> Result<Option<PackageState>, LedgerFault> {
        let Memory { state, origin, .. } = self.recall_place(ledger, key)?;
        Ok(origin.map(|origin| origin.state().clone()).or(state.filter(PackageState::is_expected)))
    }

    /// Why a zip of this content must not be written to a path. `content` is None for one that is damaged.
    pub fn objection_to_writing(
        &self,
        zip: &Path,
        content: Option<&Fingerprint>,
        source: Option<&Path>,
    ) -> Result<Option<Finding>, Error> {
        self.ask(|ledger| {
            let source = source.map(|source| ledger.state(source)).transpose()?.flatten();
            Ok(self
                .expected_at(ledger, zip)?
                .and_then(|expected| judge::objection_to_writing(&expected, content, source.as_ref())))
        })
    }

    /// Enters the relocations and links that this job has found.
    pub fn save(&self, ledger: &Transaction) -> Result<(), LedgerFault> {
        self.relocations.lock().save(ledger)
    }

    /// Whether a path lies in a folder that this job has found to continue one around `old`.
    fn is_relocated_now(&self, key: &Path, old: &Path) -> bool {
        self.relocations.lock().is_new_place_of(key, old)
    }

    pub fn number_of_relocations(&self) -> usize {
        self.relocations.lock().len()
    }

    /// Which of these paths, to which packages of one content should have come along, are made up for by that
    /// content at other paths under the same PATH. Each comes with one such path.
    pub fn made_up_for<'k>(
        &self,
        lost: &[(&'k Path, &PackageState)],
    ) -> Result<Vec<(&'k Path, PathBuf)>, Error> {
        let Some((key, old)) = lost.first() else { return Ok(Vec::new()) };
        let counted = self.ask(|ledger| self.relocations.lock().count_twins(ledger, old, key))?;
        let Some((shortfall, found)) = counted else { return Ok(Vec::new()) };
        let with_twin = |&(key, _): &(&'k Path, _)| {
            Some((key, found.iter().find(|path| self.share_a_root(key, path))?.clone()))
        };
        Ok(lost.iter().skip(shortfall).filter_map(with_twin).collect())
    }

    /// What should have come along to a path under `root` with its folder and is not found there, by that path.
    pub fn expected_by_relocation(
        &self,
        root: &Path,
        is_found: &dyn Fn(&Path) -> bool,
    ) -> Result<Map<PathBuf, PackageState>, Error> {
        match &self.ledger {
            Some(ledger) => {
                // A copy, because a reading must not wait for the relocations while the ledger is searched.
                let relocations = self.relocations.lock().clone();
                relocations.expected_under(ledger, root, is_found)
            }
            None => Ok(Map::default()),
        }
    }
}

/// Any folder may hold the same licence or form, so a loose file counts only with its old name and time.
fn is_evidence_of_relocation(lost: &PackageState, reading: &Reading) -> bool {
    match reading.form {
        Form::Package => true,
        Form::Loose => {
            reading.size > 0
                && lost.stamp == reading.stamp
                && lost.path.file_name() == reading.key.file_name()
        }
        Form::Incidental => false,
    }
}
