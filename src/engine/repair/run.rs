//! A [`RepairRun`] holds what the repairs of one job share. Every change to the collection goes through it,
//! so that none reaches a copy, and none destroys a file.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use super::{copies::Copies, doubted_copies::DoubtedCopies, options::RepairOptions, target::RepairTarget};
use crate::{
    collection::{Package, QUARANTINE_FOLDER},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        reading::{PreparedReading, UnjudgedReading},
    },
    judge::Reading,
    migrate::{quarantine::Quarantine, staged_copy::ProvenCopy},
    model::{Fault, FaultKind, Inventory, Map, Set, Verdict, text},
    store::Location,
    threads::Meter,
};

pub struct RepairRun<'a> {
    pub engine: &'a Engine,
    pub knowledge: &'a Knowledge,
    pub copies: &'a Copies,
    pub options: &'a RepairOptions,
    pub doubted_copies: DoubtedCopies,
    /// The quarantine of each collection, by the collection's top folder.
    quarantines: Mutex<Map<PathBuf, Arc<Quarantine>>>,
    /// The folders that were made to stage a file in.
    made_folders: Mutex<BTreeSet<PathBuf>>,
}

/// A worker can end only its own repair. A ledger that stays unusable ends the job when that is entered.
pub fn ledger_failed(error: Error) -> Fault {
    Fault::new(FaultKind::Internal, error)
}

impl<'a> RepairRun<'a> {
    pub fn new(
        engine: &'a Engine,
        knowledge: &'a Knowledge,
        copies: &'a Copies,
        options: &'a RepairOptions,
    ) -> Self {
        Self {
            engine,
            knowledge,
            copies,
            options,
            doubted_copies: DoubtedCopies::default(),
            quarantines: Mutex::default(),
            made_folders: Mutex::default(),
        }
    }

    pub fn baseline_members(&self, target: &RepairTarget) -> Result<Option<Inventory>, Fault> {
        let state = target.trusted_state().filter(|state| !state.is_loose);
        let Some(baseline) = state.and_then(|state| state.baseline) else { return Ok(None) };
        self.knowledge.ask(|ledger| ledger.inventory(&baseline).map(Some)).map_err(ledger_failed)
    }

    /// Returns what lies at the target's place in the copies, and then what the ledger knows there with the
    /// same baseline.
    pub fn likely_copies(&self, target: &RepairTarget) -> Result<Vec<PathBuf>, Fault> {
        let mut paths = self.copies.at_place_of(&target.package);
        if let Some(baseline) = target.baseline() {
            let twins = self.knowledge.ask(|ledger| ledger.twins(&baseline)).map_err(ledger_failed)?;
            let twins = twins.into_iter().map(|twin| twin.path);
            paths.extend(twins.filter(|twin| self.copies.contains(twin) && Location::of(twin).is_taken()));
        }
        let mut seen = Set::default();
        paths.retain(|path| seen.insert(path.clone()));
        Ok(paths)
    }

    /// Whether the ledger knows a file of a copy with another baseline than the target's.
    pub fn is_known_as_another(&self, file: &Path, target: &RepairTarget) -> Result<bool, Fault> {
        let state = self.knowledge.state_of(file).map_err(ledger_failed)?;
        let known = state.filter(|state| state.is_known()).and_then(|state| state.baseline);
        Ok(known.is_some() && target.baseline().is_some() && known != target.baseline())
    }

    /// See [`DoubtedCopies::note`].
    pub fn doubt(&self, copy: &Path, target: &RepairTarget) -> Result<(), Fault> {
        self.doubted_copies.note(copy, target, self.knowledge).map_err(ledger_failed)
    }

    /// Says why the judge fails a reading. Breaking a rule of its standard is no sign of wrong bytes.
    pub fn objection_of_judge(&self, reading: &Reading) -> Result<Option<String>, Fault> {
        let judgement = self.knowledge.judge(reading, None).map_err(ledger_failed)?;
        let Some(verdict) = judgement.verdict.filter(|&verdict| verdict <= Verdict::Changed) else {
            return Ok(None);
        };
        let cause = judgement.findings.first().map(|finding| finding.sentence()).unwrap_or_default();
        Ok(Some(format!("in this place it would be {verdict} ({cause})")))
    }

    /// Makes the folder in which a file is to be staged.
    pub fn make_folder_for(&self, path: &Path) -> Result<(), Fault> {
        self.require_outside_copies(path)?;
        let Some(folder) = path.parent() else { return Ok(()) };
        let absent = folder.ancestors().take_while(|folder| Location::of(folder).is_gone());
        self.made_folders.lock().extend(absent.map(Path::to_path_buf));
        Location::of(folder)
            .make_folder()
            .map_err(|error| Fault::output(format!("making {} failed: {error}", text::from_path(folder))))
    }

    /// Takes back the folders that were made for files which then failed their proof.
    pub fn remove_unused_folders(&self) {
        for folder in self.made_folders.lock().iter().rev() {
            // This fails for each folder that got its file.
            let _ = Location::of(folder).remove_empty_folder();
        }
    }

    /// Reads the target as it is now.
    pub fn read_again(&self, target: &RepairTarget, meter: &Meter) -> Result<UnjudgedReading, Fault> {
        let package = target.package.clone().refreshed();
        self.engine.read(&PreparedReading::new(&package, self.knowledge), meter)
    }

    /// Returns where the file at `path` will be kept once it is replaced, if there is one.
    pub fn place_to_keep(&self, package: &Package, path: &Path) -> Result<Option<PathBuf>, Fault> {
        if self.options.dry_run || Location::of(path).is_gone() {
            return Ok(None);
        }
        let (quarantine, relative) = self.quarantine_for(package, path)?;
        Ok(Some(quarantine.path_of(relative)))
    }

    /// Gives a proven file the name `path`, in the package or as the package. Returns where the old file is kept.
    pub fn publish(
        &self,
        package: &Package,
        path: &Path,
        new: ProvenCopy,
        meter: &Meter,
    ) -> Result<Option<PathBuf>, Fault> {
        if Location::of(path).is_gone() {
            new.publish()?;
            return Ok(None);
        }
        let (quarantine, relative) = self.quarantine_for(package, path)?;
        quarantine.replace(path, relative, new, meter).map(Some)
    }

    /// Moves a member of an unpacked package to the quarantine. Returns where it is kept.
    pub fn move_to_quarantine(
        &self,
        package: &Package,
        path: &Path,
        meter: &Meter,
    ) -> Result<PathBuf, Fault> {
        self.require_outside_copies(path)?;
        let (quarantine, relative) = self.quarantine_for(package, path)?;
        quarantine.take(path, relative, meter)
    }

    /// Returns the quarantine of the package's collection, and the place of `path` in that collection.
    fn quarantine_for<'p>(
        &self,
        package: &Package,
        path: &'p Path,
    ) -> Result<(Arc<Quarantine>, &'p Path), Fault> {
        let top = package.key.ancestors().nth(package.depth.max(1));
        let Some((top, Ok(relative))) = top.map(|top| (top, path.strip_prefix(top))) else {
            return Err(Fault::output("it has no folder above it for a quarantine"));
        };
        let folder = match &self.options.quarantine {
            Some(folder) => Location::of(folder).absolute(),
            None => top.join(QUARANTINE_FOLDER),
        };
        self.copies.require_outside(&folder, "the quarantine").map_err(Fault::output)?;
        let mut quarantines = self.quarantines.lock();
        let make = || Arc::new(Quarantine::for_run(&folder, self.knowledge.run.started));
        Ok((quarantines.entry(top.into()).or_insert_with(make).clone(), relative))
    }

    fn require_outside_copies(&self, path: &Path) -> Result<(), Fault> {
        match self.copies.objection_to_writing(path) {
            Some(cause) => Err(Fault::output(cause)),
            None => Ok(()),
        }
    }
}
