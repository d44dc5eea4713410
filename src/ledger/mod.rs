//! The ledger keeps baselines and history in one SQLite file. The catalogue beside it caches listings.
//!
//! History is a set of events that only grows. The [`PackageState`] of a path is what its events come to when
//! they are applied in order. So two ledgers are merged by taking the union of their events, and applying
//! those again. All reading and writing goes through a [`Transaction`].

mod catalogue;
mod catalogue_query;
mod columns;
mod error;
mod event;
mod event_row;
mod history;
mod merge;
mod moves;
mod opening;
mod own_events;
mod replay;
mod state;
mod state_row;
mod stored_json;
mod table_copy;
mod transaction;
mod transitions;

use std::path::{Path, PathBuf};

pub use catalogue::{Catalogue, CatalogueEntry, CatalogueHeading};
pub use catalogue_query::{Candidates, Query};
pub use error::{LedgerError, LedgerFault};
pub use event::{Details, Event, EventFacts, EventKind};
pub use history::RecordedEvent;
pub use moves::Relocation;
use parking_lot::Mutex;
use rusqlite::{Connection, TransactionBehavior};
pub use state::{Fate, PackageState, Trust};
pub use transaction::{Run, Transaction};

use self::{
    opening::OpenedLedger,
    transaction::{Access, OwnRuns},
};
use crate::store::Location;

/// How many states are read in one transaction. Between two transactions, other processes get their turn.
const STATES_PER_PAGE: usize = 2048;

pub struct Ledger {
    pub path: PathBuf,
    /// The ledger was made when it was opened, and so knew nothing.
    pub is_new: bool,
    access: Access,
    connection: Mutex<Connection>,
    own_runs: Mutex<OwnRuns>,
}

impl Ledger {
    /// Opens a ledger to write to. It is made, or brought up to date, on first use.
    pub fn open(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Write, opening::to_write)
    }

    /// Opens a ledger that must exist. It may be read-only, and stays as it is.
    pub fn open_to_read(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Read, |path| opening::to_read(path).map(OpenedLedger::not_new))
    }

    /// Opens a ledger that must exist, for a dry run. The run can write to it without changing the file.
    pub fn open_to_rehearse(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Rehearsal, |path| opening::to_rehearse(path).map(OpenedLedger::not_new))
    }

    /// Stands in, during a dry run, for a ledger that has not been made yet.
    pub fn unmade(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Rehearsal, |_| opening::empty_in_memory().map(OpenedLedger::not_new))
    }

    /// Fails if no ledger can be at this path. It asks no store.
    pub fn check_path(path: &Path) -> Result<(), LedgerError> {
        if Location::of(path).is_remote() {
            return Err(LedgerError::new(path, LedgerFault::Remote));
        }
        Ok(())
    }

    fn open_with(
        path: &Path,
        access: Access,
        open: impl FnOnce(&Path) -> Result<OpenedLedger, LedgerFault>,
    ) -> Result<Self, LedgerError> {
        Self::check_path(path)?;
        // SQLite never takes an absolute path for a URI or for `:memory:`.
        let absolute =
            std::path::absolute(path).map_err(|error| LedgerError::new(path, LedgerFault::Io(error)))?;
        let opened = open(&absolute).map_err(|fault| LedgerError::new(path, fault))?;
        Ok(Self {
            path: path.into(),
            is_new: opened.is_new,
            access,
            connection: Mutex::new(opened.connection),
            own_runs: Mutex::default(),
        })
    }

    /// Runs `work` on one consistent state of the ledger.
    pub fn read<T>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, LedgerError> {
        self.transact(TransactionBehavior::Deferred, None, work).map_err(|fault| self.error(fault))
    }

    /// Runs `work` in one transaction. That is on disk when this returns, unless it is part of a longer one.
    pub fn write<T>(
        &self,
        run: &Run,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, LedgerError> {
        let behavior = match self.access {
            Access::Write => TransactionBehavior::Immediate,
            Access::Rehearsal => TransactionBehavior::Deferred,
            Access::Read => return Err(self.error(LedgerFault::ReadOnly)),
        };
        self.transact(behavior, Some(run), work).map_err(|fault| self.error(fault))
    }

    /// Makes one transaction of all that `work` reads and writes. Each page of an index is then written once,
    /// and not once for each batch, which takes a first audit of 500,000 files from 17 s to 10 s.
    pub fn in_one_transaction<E: From<LedgerError>>(
        &self,
        work: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        if self.access != Access::Write || is_in_transaction(&self.connection.lock()) {
            return work();
        }
        self.execute("BEGIN IMMEDIATE")?;
        let mut result = work();
        if result.is_ok() {
            result = self.execute("COMMIT").map_err(E::from);
        }
        if result.is_err() {
            // The first error is the one to report.
            let _ = self.execute("ROLLBACK");
        }
        result
    }

    /// Visits every path that was ever known at or below `root`, in the order of their bytes.
    /// The ledger is not locked during a visit.
    pub fn for_each_state_under<E: From<LedgerError>>(
        &self,
        root: &Path,
        mut visit: impl FnMut(PackageState) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut after: Option<PathBuf> = None;
        loop {
            let page = self.read(|ledger| ledger.states_under(root, after.as_deref(), STATES_PER_PAGE))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = Some(last.path.clone());
            for state in page {
                visit(state)?;
            }
        }
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        run: Option<&Run>,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, LedgerFault> {
        let run = run.map(|run| (run, &self.own_runs));
        let mut connection = self.connection.lock();
        // Inside `in_one_transaction`, the work joins the transaction that is under way.
        if is_in_transaction(&connection) {
            return work(&Transaction::new(&connection, self.access, run));
        }
        let transaction = connection.transaction_with_behavior(behavior)?;
        let result = work(&Transaction::new(&transaction, self.access, run))?;
        transaction.commit()?;
        Ok(result)
    }

    fn execute(&self, statement: &str) -> Result<(), LedgerError> {
        self.connection.lock().execute_batch(statement).map_err(|error| self.error(error.into()))
    }

    fn error(&self, fault: LedgerFault) -> LedgerError {
        LedgerError::new(&self.path, fault)
    }
}

fn is_in_transaction(connection: &Connection) -> bool {
    !connection.is_autocommit()
}
