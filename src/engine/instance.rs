//! An [`Engine`] holds what outlasts a job: the settings, the ledger and the catalogue. Each command adds its
//! methods in a file of its own.
//!
//! The ledger and the catalogue are opened when a job first needs them. A job that only asks the ledger never
//! makes one.

use std::{
    num::NonZeroUsize,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;

use super::{
    error::Error,
    workers::{Workers, guarded},
};
use crate::{
    audit::AuditOptions,
    ledger::{Catalogue, CatalogueEntry, Ledger, LedgerFault, Transaction},
    model::{Algorithms, Fault, NameEncoding},
    profile::BagProfile,
    standard::Schema,
    store::Location,
    threads::{Control, Cores, Meter},
};

/// Work that mostly waits for a remote store gets this many threads even on a few cores.
const WAITING_THREADS: usize = 24;

/// What holds for every job of an [`Engine`].
#[derive(Clone, Default)]
pub struct Settings {
    /// The threads that a job keeps busy; by default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// The ledger's file. Without one, nothing is remembered or cached.
    pub ledger: Option<PathBuf>,
    /// The encoding of names that are not UTF-8.
    pub name_encoding: Option<NameEncoding>,
    /// A custom Data Package profile.
    pub schema: Option<Arc<Schema>>,
    /// Gitignore patterns for what searches leave out.
    pub exclude: Vec<String>,
    /// Whether audits also check the AIP profile.
    pub aip_profile: bool,
    /// A BagIt profile that every audited package, and every new bag, must meet.
    pub bag_profile: Option<Arc<BagProfile>>,
    /// Whether reports of audits carry their [`Listing`](crate::Listing).
    pub keep_listings: bool,
}

/// Scans, audits and migrates collections. An engine can be shared between threads.
pub struct Engine {
    pub(super) settings: Settings,
    /// The ledger, once it has been opened for writing.
    ledger: OnceLock<Arc<Ledger>>,
    /// The result of the one attempt to open the catalogue. Jobs do without a catalogue that cannot be
    /// opened.
    catalogue: OnceLock<Option<Catalogue>>,
    /// The algorithms that the last package's records used. The next package probably uses the same.
    recent_algorithms: Mutex<Algorithms>,
}

impl Engine {
    /// Opens nothing yet: the ledger is made when a job first needs it.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            ledger: OnceLock::new(),
            catalogue: OnceLock::new(),
            recent_algorithms: Mutex::default(),
        }
    }

    /// The settings that the engine was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether this engine has made its ledger, which did not exist or was empty.
    pub fn has_made_ledger(&self) -> bool {
        self.ledger.get().is_some_and(|ledger| ledger.is_new)
    }

    /// Makes a new budget of cores for one job.
    pub(super) fn cores(&self) -> Cores {
        let jobs = self.settings.jobs.or_else(|| std::thread::available_parallelism().ok());
        Cores::new(jobs.map_or(1, NonZeroUsize::get))
    }

    pub(super) fn workers<'a>(&self, control: &'a Control) -> Workers<'a> {
        let cores = self.cores();
        let waiting_threads = match self.settings.jobs {
            Some(jobs) => jobs.get(),
            None => cores.total().max(WAITING_THREADS),
        };
        Workers { cores, waiting_threads, control, deadline: None, overlaps_waits: false }
    }

    /// Runs a job on a single package of `size` bytes, with all cores.
    pub(super) fn run_alone<T>(
        &self,
        size: u64,
        control: &Control,
        job: impl FnOnce(&Meter) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let cores = self.cores();
        let _core = cores.acquire();
        control.add_to_totals(1, size);
        let result = guarded(|| job(&Meter::new(control, &cores, size)));
        control.package_done();
        result
    }

    /// Returns the options for examining a package of which nothing is known.
    pub(super) fn audit_options(&self) -> AuditOptions<'_> {
        AuditOptions {
            name_encoding: self.settings.name_encoding,
            schema: self.settings.schema.as_deref(),
            aip_profile: self.settings.aip_profile,
            bag_profile: self.settings.bag_profile.as_deref(),
            likely_algorithms: *self.recent_algorithms.lock(),
            ..AuditOptions::default()
        }
    }

    /// Keeps the algorithms of a package's records as the guess for the next package.
    pub(super) fn remember_algorithms(&self, algorithms: Algorithms) {
        if !algorithms.is_empty() {
            *self.recent_algorithms.lock() = algorithms;
        }
    }

    /// Returns the ledger to write to, and makes it if need be. Returns `None` if the settings name no
    /// ledger.
    pub(super) fn writable_ledger(&self) -> Result<Option<Arc<Ledger>>, Error> {
        let Some(path) = &self.settings.ledger else { return Ok(None) };
        if self.ledger.get().is_none() {
            // If another thread has opened the ledger meanwhile, both threads use that connection.
            let _ = self.ledger.set(Arc::new(Ledger::open(path)?));
        }
        Ok(self.ledger.get().cloned())
    }

    /// Returns the ledger if it has been opened for writing.
    pub(super) fn ledger_if_open(&self) -> Option<&Ledger> {
        self.ledger.get().map(Arc::as_ref)
    }

    /// Returns the ledger to write to, or an error that names the command or option which needs it.
    pub(super) fn required_ledger(&self, needed_by: &str) -> Result<Arc<Ledger>, Error> {
        self.writable_ledger()?.ok_or_else(|| Error::Usage(format!("{needed_by} needs a ledger")))
    }

    /// Returns the ledger without making it or needing to write to it. Returns `None` if it does not exist.
    pub(super) fn readable_ledger(&self) -> Result<Option<Arc<Ledger>>, Error> {
        if let Some(ledger) = self.ledger.get() {
            return Ok(Some(ledger.clone()));
        }
        let Some(path) = &self.settings.ledger else { return Ok(None) };
        Ledger::check_path(path)?;
        if Location::of(path).is_gone() {
            return Ok(None);
        }
        Ok(Some(Arc::new(Ledger::open_to_read(path)?)))
    }

    /// Whether the ledger is open already, or its file is there to be opened.
    pub(super) fn ledger_exists(&self) -> bool {
        self.ledger.get().is_some()
            || self.settings.ledger.as_deref().is_some_and(|path| !Location::of(path).is_gone())
    }

    /// Asks the ledger one question. A ledger that does not exist yet knows nothing, and gives the default.
    pub(super) fn ask_ledger<T: Default>(
        &self,
        question: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, Error> {
        match self.readable_ledger()? {
            Some(ledger) => Ok(ledger.read(question)?),
            None => Ok(T::default()),
        }
    }

    /// Makes an engine with the same settings for a dry run. What that engine writes to the ledger never
    /// reaches the file, and it has no catalogue.
    pub(super) fn for_dry_run(&self) -> Result<Self, Error> {
        let mut engine = Self::new(self.settings.clone());
        if let Some(path) = &self.settings.ledger {
            let ledger = if Location::of(path).is_gone() {
                Ledger::unmade(path)?
            } else {
                Ledger::open_to_rehearse(path)?
            };
            engine.ledger = OnceLock::from(Arc::new(ledger));
        }
        engine.catalogue = OnceLock::from(None);
        Ok(engine)
    }

    /// Returns the catalogue, and makes it if need be.
    pub(super) fn catalogue(&self) -> Option<&Catalogue> {
        let ledger = self.settings.ledger.as_deref().filter(|path| Ledger::check_path(path).is_ok())?;
        self.catalogue.get_or_init(|| Catalogue::open(ledger)).as_ref()
    }

    /// Returns the catalogue only if its file is there already.
    pub(super) fn existing_catalogue(&self) -> Option<&Catalogue> {
        let path = Catalogue::path_beside(self.settings.ledger.as_deref()?);
        if Location::of(&path).is_taken() { self.catalogue() } else { None }
    }

    pub(super) fn store_in_catalogue(&self, entries: &[CatalogueEntry]) {
        if let Some(catalogue) = self.catalogue() {
            catalogue.store(entries);
        }
    }
}
