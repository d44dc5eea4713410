//! Baselines and history, in one SQLite file, and the catalogue that caches listings beside it.
//!
//! History is a set of events that only grows. Each package's [`Standing`] is a fold over its events,
//! so merging ledgers is a union followed by the same fold.

mod book;
mod catalogue;
mod columns;
mod event;
mod history;
mod merge;
mod moves;
mod standing;

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

pub use book::Book;
pub use catalogue::{Catalogue, Entry, Heading, Query};
pub use event::{Details, Event, EventKind};
pub use history::Past;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
pub use standing::{Fate, Standing};

use crate::model::text;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"fnds");
const VERSION: i32 = 1;
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Ledger {
    pub path: PathBuf,
    connection: Mutex<Connection>,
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
    problem: Problem,
}

#[derive(Debug)]
pub enum Problem {
    Sql(rusqlite::Error),
    Io(std::io::Error),
    Foreign,
    Newer(i32),
    ReadOnly,
    BaselineCorrupt,
}

impl Problem {
    fn corrupt(cause: String) -> Self {
        let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
        Self::Sql(rusqlite::Error::SqliteFailure(code, Some(cause)))
    }
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sql(error)
    }
}

impl fmt::Display for LedgerError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const RESTORE: &str = "It was left as it is: restore it from a backup";
        write!(f, "the ledger {} ", text::from_path(&self.path))?;
        let code = if let Problem::Sql(error) = &self.problem { error.sqlite_error_code() } else { None };
        match (&self.problem, code) {
            (Problem::Newer(version), _) => {
                write!(f, "has format {version}, from a newer fonds. Upgrade fonds")
            }
            (Problem::Foreign, _) => write!(f, "is some other program's database. Leave it alone"),
            (Problem::BaselineCorrupt, _) => {
                write!(f, "is corrupt: a baseline does not match its fingerprint. {RESTORE}")
            }
            (Problem::ReadOnly, _) | (_, Some(ErrorCode::ReadOnly)) => {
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
                Problem::Sql(error),
                Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure | ErrorCode::PermissionDenied),
            ) => {
                write!(
                    f,
                    "cannot be opened or written ({error}). Check its folder's permissions and free space"
                )
            }
            (Problem::Io(error), _) => {
                write!(f, "cannot be opened ({error}). Check its path and permissions")
            }
            (Problem::Sql(error), _) => write!(f, "is corrupt or no ledger ({error}). {RESTORE}"),
        }?;
        write!(f, ", or name another with --ledger FILE, or do without by --no-ledger")
    }
}

impl std::error::Error for LedgerError {}

impl Ledger {
    /// Opens a ledger to write to, and makes it on first use.
    pub fn open(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, |path| {
            std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(Problem::Io)?;
            // Root could write to it all the same, but somebody meant it to be left alone.
            if std::fs::metadata(path).is_ok_and(|status| status.permissions().readonly()) {
                return Err(Problem::ReadOnly);
            }
            let mut connection = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
            // Taking the write lock now shows a locked ledger before any work is done.
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if transaction.is_readonly(rusqlite::MAIN_DB)? {
                return Err(Problem::ReadOnly);
            }
            if is_blank(&transaction)? {
                transaction.execute_batch(include_str!("schema.sql"))?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", VERSION)?;
            }
            transaction.commit()?;
            Ok(connection)
        })
    }

    /// Opens a ledger that must exist. It may be read-only.
    pub fn open_to_read(path: &Path) -> Result<Self, LedgerError> {
        Self::open_with(path, |path| {
            std::fs::metadata(path).map_err(Problem::Io)?;
            let connection = connect(path, OpenFlags::empty())?;
            if !is_blank(&connection)? {
                return Ok(connection);
            }
            let empty = Connection::open_in_memory()?;
            empty.execute_batch(include_str!("schema.sql"))?;
            Ok(empty)
        })
    }

    fn open_with(
        path: &Path,
        connect: impl FnOnce(&Path) -> Result<Connection, Problem>,
    ) -> Result<Self, LedgerError> {
        // An absolute path is also never taken for a URI or for `:memory:`.
        let connected =
            std::path::absolute(path).map_err(Problem::Io).and_then(|absolute| connect(&absolute));
        let connection = connected.map_err(|problem| LedgerError { path: path.into(), problem })?;
        Ok(Self { path: path.into(), connection: Mutex::new(connection) })
    }

    /// Runs `work` on one consistent state of the ledger.
    pub fn read<T>(&self, work: impl FnOnce(&Book) -> Result<T, Problem>) -> Result<T, LedgerError> {
        self.transact(TransactionBehavior::Deferred, |connection| work(&Book::new(connection, None)))
    }

    /// Runs `work` in one transaction, which is on disk when this returns.
    pub fn write<T>(
        &self,
        run: &Run,
        work: impl FnOnce(&Book) -> Result<T, Problem>,
    ) -> Result<T, LedgerError> {
        self.transact(TransactionBehavior::Immediate, |connection| work(&Book::new(connection, Some(run))))
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T, Problem>,
    ) -> Result<T, LedgerError> {
        let mut connection = self.connection.lock();
        let attempt = || -> Result<T, Problem> {
            let transaction = connection.transaction_with_behavior(behavior)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().map_err(|problem| LedgerError { path: self.path.clone(), problem })
    }
}

/// The rollback journal is SQLite's default, and stays: WAL does not work on NFS.
fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, Problem> {
    // SQLite takes a file of one byte for an empty database, and would write over it.
    if std::fs::metadata(path).is_ok_and(|status| status.len() == 1) {
        return Err(Problem::corrupt("it is one byte long".into()));
    }
    let connection = Connection::open_with_flags(
        path,
        flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    connection.busy_timeout(PATIENCE)?;
    connection.execute_batch("PRAGMA cache_size = -8192")?;
    Ok(connection)
}

/// Whether the database is still empty. Fails if it is not ours.
fn is_blank(connection: &Connection) -> Result<bool, Problem> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(i32, i32, i64)>::try_from(row))? {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, VERSION, _) => Ok(false),
        (APPLICATION_ID, version, _) if version > VERSION => Err(Problem::Newer(version)),
        _ => Err(Problem::Foreign),
    }
}
