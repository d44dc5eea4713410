//! Baselines and history, in one SQLite file, and the catalogue that caches listings beside it.
//!
//! History is a set of events that only grows. Each package's [`PackageState`] is a fold over its events,
//! so merging ledgers is a union followed by the same fold.

mod catalogue;
mod columns;
mod event;
mod history;
mod merge;
mod moves;
mod opening;
mod replay;
mod state;
mod state_row;
mod stored;
mod transaction;

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

pub use catalogue::{Catalogue, Entry, Heading, Query};
pub use event::{Details, Event, EventKind, Facts};
pub use history::Past;
use jiff::Timestamp;
pub use moves::Relocation;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
pub use state::{Fate, PackageState, Trust};
pub use transaction::Transaction;

use crate::model::text;

const PATIENCE: Duration = Duration::from_secs(20);
/// The states that are read in one transaction. Between two, other processes get their turn.
const PAGE: usize = 2048;

pub struct Ledger {
    pub path: PathBuf,
    /// It was made when it was opened, and so knew nothing.
    pub is_new: bool,
    access: Access,
    connection: Mutex<Connection>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Write,
    Read,
    /// What is written never reaches the file.
    Rehearsal,
}

/// One command's part in the history.
#[derive(Clone, Copy)]
pub struct Run {
    id: i64,
    pub started: Timestamp,
}

impl Run {
    pub fn start() -> Self {
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self { id: (high ^ low) as i64, started: Timestamp::now() }
    }
}

/// Names the file, what is wrong with it, and the way out.
#[derive(Debug)]
pub struct LedgerError {
    path: PathBuf,
    problem: LedgerFault,
}

#[derive(Debug)]
pub enum LedgerFault {
    Sql(rusqlite::Error),
    Io(std::io::Error),
    Foreign,
    Newer(i32),
    ReadOnly,
    BaselineCorrupt,
}

impl LedgerFault {
    fn corrupt(cause: String) -> Self {
        let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
        Self::Sql(rusqlite::Error::SqliteFailure(code, Some(cause)))
    }
}

impl From<rusqlite::Error> for LedgerFault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sql(error)
    }
}

impl fmt::Display for LedgerError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const RESTORE: &str = "It was left as it is: restore it from a backup";
        write!(f, "the ledger {} ", text::from_path(&self.path))?;
        let code = if let LedgerFault::Sql(error) = &self.problem { error.sqlite_error_code() } else { None };
        match (&self.problem, code) {
            (LedgerFault::Newer(version), _) => {
                write!(f, "has format {version}, from a newer fonds. Upgrade fonds")
            }
            (LedgerFault::Foreign, _) => write!(f, "is some other program's database. Leave it alone"),
            (LedgerFault::BaselineCorrupt, _) => {
                write!(f, "is corrupt: a baseline does not match its fingerprint. {RESTORE}")
            }
            (LedgerFault::ReadOnly, _) | (_, Some(ErrorCode::ReadOnly)) => {
                write!(f, "is read-only. Make it and its folder writable")
            }
            (_, Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) => {
                write!(
                    f,
                    "has been locked by another process for {} seconds. Let that finish and run this again",
                    PATIENCE.as_secs()
                )
            }
            (_, Some(ErrorCode::DiskFull)) => write!(f, "lies on a full disk. Free some space"),
            (
                LedgerFault::Sql(error),
                Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure | ErrorCode::PermissionDenied),
            ) => {
                write!(
                    f,
                    "cannot be opened or written ({error}). Check its folder's permissions and free space"
                )
            }
            (LedgerFault::Io(error), _) => {
                write!(f, "cannot be opened ({error}). Check its path and permissions")
            }
            (LedgerFault::Sql(error), _) => write!(f, "is corrupt or no ledger ({error}). {RESTORE}"),
        }?;
        write!(f, ", or name another with --ledger FILE, or do without by --no-ledger")
    }
}

impl std::error::Error for LedgerError {}

impl Ledger {
    /// Opens a ledger to write to. It is made, or brought up to date, on first use.
    pub fn open(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Write, opening::to_write)
    }

    /// Opens a ledger that must exist. It may be read-only, and stays as it is.
    pub fn open_to_read(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Read, |path| Ok((opening::to_read(path)?, false)))
    }

    /// Opens a ledger that must exist for a dry run, which can write to it without changing the file.
    pub fn open_to_rehearse(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Rehearsal, |path| Ok((opening::to_rehearse(path)?, false)))
    }

    /// Stands in, during a dry run, for a ledger that has not been made yet.
    pub fn unmade(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, Access::Rehearsal, |_| Ok((opening::empty()?, false)))
    }

    fn open_with(
        path: &Path,
        access: Access,
        connect: impl FnOnce(&Path) -> Result<(Connection, bool), LedgerFault>,
    ) -> Result<Self, LedgerError> {
        // An absolute path is also never taken for a URI or for `:memory:`.
        let connected =
            std::path::absolute(path).map_err(LedgerFault::Io).and_then(|absolute| connect(&absolute));
        let (connection, is_new) = connected.map_err(|problem| LedgerError { path: path.into(), problem })?;
        Ok(Self { path: path.into(), is_new, access, connection: Mutex::new(connection) })
    }

    /// Runs `work` on one consistent state of the ledger.
    pub fn read<T>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, LedgerError> {
        self.transact(TransactionBehavior::Deferred, None, work)
    }

    /// Runs `work` in one transaction, which is on disk when this returns, unless it is part of a longer one.
    pub fn write<T>(
        &self,
        run: &Run,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, LedgerError> {
        match self.access {
            Access::Write => self.transact(TransactionBehavior::Immediate, Some(run), work),
            Access::Rehearsal => self.transact(TransactionBehavior::Deferred, Some(run), work),
            Access::Read => Err(LedgerError { path: self.path.clone(), problem: LedgerFault::ReadOnly }),
        }
    }

    /// Makes one transaction of all that `work` reads and writes. Each page of an index is then written once,
    /// and not once for each batch, which takes a first audit of 500,000 files from 17 s to 10 s.
    pub fn in_one_transaction<E: From<LedgerError>>(
        &self,
        work: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let execute = |statement| {
            let result = self.connection.lock().execute_batch(statement);
            result.map_err(|error| LedgerError { path: self.path.clone(), problem: error.into() })
        };
        if self.access != Access::Write || !self.connection.lock().is_autocommit() {
            return work();
        }
        execute("BEGIN IMMEDIATE")?;
        let result = work().and_then(|()| Ok(execute("COMMIT")?));
        if result.is_err() {
            let _ = execute("ROLLBACK");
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
            let page = self.read(|ledger| ledger.states_under(root, after.as_deref(), PAGE))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = Some(last.path.clone());
            page.into_iter().try_for_each(&mut visit)?;
        }
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        run: Option<&Run>,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, LedgerError> {
        let mut connection = self.connection.lock();
        let attempt = || -> Result<T, LedgerFault> {
            if !connection.is_autocommit() {
                return work(&Transaction::new(&connection, self.access, run));
            }
            let transaction = connection.transaction_with_behavior(behavior)?;
            let result = work(&Transaction::new(&transaction, self.access, run))?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().map_err(|problem| LedgerError { path: self.path.clone(), problem })
    }
}
