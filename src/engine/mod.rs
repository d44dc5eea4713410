//! The jobs behind both front ends. Each call blocks, is watched and cancelled through a
//! [`Control`], and hands over reports as they are settled.

mod accept;
mod browse;
mod compare;
mod discover;
mod history;
mod item;
mod knowledge;
mod list;
mod pack;
mod plan;
mod reading;
mod recording;
mod repack;
mod schedule;
mod unpack;
mod verify;
mod workers;

use std::{
    fmt,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use crate::collection::{Collection, Package};
pub use accept::AcceptOptions;
pub(crate) use browse::Remembered;
use parking_lot::Mutex;
pub use plan::RepackOptions;
pub use schedule::{Schedule, Shard};
use workers::Workers;
pub(crate) use workers::guarded;

use crate::{
    ledger::{Catalogue, Ledger, LedgerError, LedgerFault, Transaction},
    model::{Algorithms, Fault, NameEncoding, text},
    report::{Report, Summary},
    standard::Schema,
    store::Location,
    threads::{Control, Cores, Meter},
};

/// Takes each batch of reports as it is settled. With a ledger, they are on disk by then.
pub type Sink<'a> = &'a mut dyn FnMut(Vec<Report>);

/// Counts reports in the job's summary, and hands them over.
fn deliver(reports: Vec<Report>, summary: &mut Summary, sink: Sink) {
    reports.iter().for_each(|report| summary.add(report));
    sink(reports);
}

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
    /// Whether reports of audits carry their [`Listing`](crate::Listing).
    pub keep_listings: bool,
}

/// Scans, audits and migrates collections. It can be shared between threads.
pub struct Engine {
    settings: Settings,
    ledger: OnceLock<Arc<Ledger>>,
    catalogue: OnceLock<Option<Catalogue>>,
    /// What the last package's records used, and the next one's probably do.
    recent_algorithms: Mutex<Algorithms>,
}

/// Why a job could not be done. What is wrong with one package is a finding, never this.
#[derive(Debug)]
pub enum Error {
    /// The request cannot be met as it stands.
    Usage(String),
    /// The ledger cannot be used.
    Ledger(LedgerError),
    /// Reading or writing stopped, or was cancelled.
    Fault(Fault),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Usage(message) => f.write_str(message),
            Self::Ledger(error) => error.fmt(f),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<LedgerError> for Error {
    fn from(error: LedgerError) -> Self {
        Self::Ledger(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl Error {
    fn about(path: &Path, cause: impl fmt::Display) -> Self {
        Self::Usage(format!("{}: {cause}", text::from_path(path)))
    }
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

    /// The settings that it was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    fn cores(&self) -> Cores {
        Cores::new(
            self.settings
                .jobs
                .or_else(|| std::thread::available_parallelism().ok())
                .map_or(1, NonZeroUsize::get),
        )
    }

    fn workers<'a>(&self, control: &'a Control) -> Workers<'a> {
        Workers { cores: self.cores(), control, deadline: None, overlaps_waits: false }
    }

    /// Runs a job on a single package, with all cores.
    fn alone<T>(
        &self,
        size: u64,
        control: &Control,
        job: impl FnOnce(&Meter) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let cores = self.cores();
        let _core = cores.acquire();
        control.expect(1, size);
        let result = guarded(|| job(&Meter::new(control, &cores, size)));
        control.package_done();
        result
    }

    /// Whether this engine has made its ledger, which did not exist or was empty.
    pub fn has_made_ledger(&self) -> bool {
        self.ledger.get().is_some_and(|ledger| ledger.is_new)
    }

    /// The ledger to write to, which is made if need be.
    fn ledger(&self) -> Result<Option<Arc<Ledger>>, Error> {
        let Some(path) = &self.settings.ledger else { return Ok(None) };
        if self.ledger.get().is_none() {
            let _ = self.ledger.set(Arc::new(Ledger::open(path)?));
        }
        Ok(self.ledger.get().cloned())
    }

    fn required_ledger(&self, purpose: &str) -> Result<Arc<Ledger>, Error> {
        self.ledger()?.ok_or_else(|| Error::Usage(format!("{purpose} needs a ledger")))
    }

    /// The ledger, without making it or needing to write to it. None if it does not exist yet.
    fn readable_ledger(&self) -> Result<Option<Arc<Ledger>>, Error> {
        match (self.ledger.get(), &self.settings.ledger) {
            (Some(ledger), _) => Ok(Some(ledger.clone())),
            (None, Some(path)) if !Location::of(path).is_gone() => {
                Ok(Some(Arc::new(Ledger::open_to_read(path)?)))
            }
            _ => Ok(None),
        }
    }

    /// Asks the ledger one question. One that does not exist yet knows nothing.
    fn consult<T: Default>(
        &self,
        question: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, Error> {
        match self.readable_ledger()? {
            Some(ledger) => Ok(ledger.read(question)?),
            None => Ok(T::default()),
        }
    }

    /// An engine like this one, for a dry run: what it writes to the ledger never reaches the file.
    fn rehearsal(&self) -> Result<Self, Error> {
        let engine = Self::new(self.settings.clone());
        if let Some(path) = &self.settings.ledger {
            let ledger = if Location::of(path).is_gone() {
                Ledger::unmade(path)
            } else {
                Ledger::open_to_rehearse(path)
            };
            let _ = engine.ledger.set(Arc::new(ledger?));
        }
        let _ = engine.catalogue.set(None);
        Ok(engine)
    }

    fn catalogue(&self) -> Option<&Catalogue> {
        self.catalogue.get_or_init(|| Catalogue::open(self.settings.ledger.as_ref()?)).as_ref()
    }
}
