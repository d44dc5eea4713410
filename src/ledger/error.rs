//! A ledger that cannot be used stops the command. Each message here names the file, says what is wrong with
//! it, and gives the way out.

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::ErrorCode;

use crate::model::text;

/// How long a process waits for a ledger that another process has locked.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(20);

const RESTORE: &str = "It was left as it is: restore it from a backup";

/// Why a ledger cannot be used. The message names the file, what is wrong with it, and the way out.
#[derive(Debug)]
pub struct LedgerError {
    path: PathBuf,
    problem: LedgerFault,
}

/// What is wrong with a ledger, without the name of its file.
#[derive(Debug)]
pub enum LedgerFault {
    Sql(rusqlite::Error),
    Io(std::io::Error),
    /// The file is another program's database.
    Foreign,
    /// The ledger has this format version, which is newer than ours.
    Newer(i32),
    ReadOnly,
    /// The path is in an object store, where SQLite can neither lock nor change a file.
    Remote,
    /// A stored inventory does not match its fingerprint.
    BaselineCorrupt,
}

impl LedgerError {
    pub(super) fn new(path: &Path, problem: LedgerFault) -> Self {
        Self { path: path.into(), problem }
    }
}

impl LedgerFault {
    /// Corruption that we have found ourselves is reported as SQLite would report it.
    pub(super) fn corrupt(cause: String) -> Self {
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
        write!(f, "the ledger {} ", text::from_path(&self.path))?;
        describe_fault(&self.problem, f)?;
        write!(f, ", or name another with --ledger FILE, or do without by --no-ledger")
    }
}

impl std::error::Error for LedgerError {}

fn describe_fault(fault: &LedgerFault, f: &mut fmt::Formatter) -> fmt::Result {
    match fault {
        LedgerFault::Sql(error) => describe_sql_error(error, f),
        LedgerFault::Io(error) => write!(f, "cannot be opened ({error}). Check its path and permissions"),
        LedgerFault::Foreign => write!(f, "is some other program's database. Leave it alone"),
        LedgerFault::Newer(version) => write!(f, "has format {version}, from a newer fonds. Upgrade fonds"),
        LedgerFault::ReadOnly => write!(f, "is read-only. Make it and its folder writable"),
        LedgerFault::Remote => {
            write!(f, "is in an object store, but must be a local file. Keep it on a disk")
        }
        LedgerFault::BaselineCorrupt => {
            write!(f, "is corrupt: a baseline does not match its fingerprint. {RESTORE}")
        }
    }
}

fn describe_sql_error(error: &rusqlite::Error, f: &mut fmt::Formatter) -> fmt::Result {
    match error.sqlite_error_code() {
        Some(ErrorCode::ReadOnly) => describe_fault(&LedgerFault::ReadOnly, f),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => write!(
            f,
            "has been locked by another process for {} seconds. Let that finish and run this again",
            LOCK_TIMEOUT.as_secs()
        ),
        Some(ErrorCode::DiskFull) => write!(f, "lies on a full disk. Free some space"),
        Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure | ErrorCode::PermissionDenied) => {
            write!(f, "cannot be opened or written ({error}). Check its folder's permissions and free space")
        }
        _ => write!(f, "is corrupt or no ledger ({error}). {RESTORE}"),
    }
}
