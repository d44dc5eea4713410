//! A ledger is opened to write, to read or for a dry run. Only opening it to write makes a new ledger, or
//! brings one of version 1 up to date. A file that is corrupt, newer or another program's is never written
//! over.
//!
//! The other two ways leave the file as it is. Where they need tables that can be changed, they make
//! temporary tables of the same names, which SQLite prefers to the file's own.

use std::{fs, path::Path, time::Duration};

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::{
    columns::bytes_of,
    error::{LOCK_TIMEOUT, LedgerFault},
    transaction::{Access, Transaction},
};
use crate::model::{Verdict, file_name};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"fnds");
const CURRENT_VERSION: i32 = 2;
const SCHEMA: &str = include_str!("schema.sql");
const UPGRADE: &str = include_str!("upgrade.sql");
/// A waiting process tries this often, so that it finds the pauses in another process's long work.
const RETRY_INTERVAL: Duration = Duration::from_millis(2);
const CACHED_STATEMENTS: usize = 64;

pub struct OpenedLedger {
    pub connection: Connection,
    /// The ledger was made while it was opened.
    pub is_new: bool,
}

impl OpenedLedger {
    pub fn not_new(connection: Connection) -> Self {
        Self { connection, is_new: false }
    }
}

/// Which of our formats a database has.
#[derive(Clone, Copy, PartialEq)]
enum LedgerFormat {
    /// The database has no tables yet.
    Blank,
    Version1,
    Current,
}

/// Opens a ledger to write to, and makes it if there is none.
pub fn to_write(path: &Path) -> Result<OpenedLedger, LedgerFault> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(LedgerFault::Io)?;
    // Root could write to a read-only file all the same, but somebody meant it to be left alone.
    if fs::metadata(path).is_ok_and(|status| status.permissions().readonly()) {
        return Err(LedgerFault::ReadOnly);
    }
    make_file(path);
    let mut connection = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    // A commit deletes the journal, and survives a power cut only once the folder is synced too.
    // SQLite fails where a folder cannot be synced, so there it is not asked to.
    let can_sync_folder = fs::File::open(folder).and_then(|folder| folder.sync_all()).is_ok();
    if can_sync_folder {
        connection.execute_batch("PRAGMA synchronous = EXTRA")?;
    }
    // Taking the write lock here shows a locked ledger before any work is done.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if transaction.is_readonly(rusqlite::MAIN_DB)? {
        return Err(LedgerFault::ReadOnly);
    }
    // A new ledger is made as version 1, and then upgraded like any other.
    let format = format_of(&transaction)?;
    if format == LedgerFormat::Blank {
        transaction.execute_batch(SCHEMA)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    }
    if format != LedgerFormat::Current {
        transaction.execute_batch(UPGRADE)?;
        upgrade_states(&transaction)?;
        transaction.pragma_update(None, "user_version", CURRENT_VERSION)?;
    }
    transaction.commit()?;
    Ok(OpenedLedger { connection, is_new: format == LedgerFormat::Blank })
}

/// Makes the empty file of a new database with the mode that the umask allows. SQLite would never let the
/// group write to it. A journal gets the mode of its database.
pub fn make_file(path: &Path) {
    // Closing a file drops all the locks that this process has on it, so no other thread may connect before that.
    static MAKING: Mutex<()> = Mutex::new(());
    let _making = MAKING.lock();
    if matches!(path.try_exists(), Ok(false)) {
        // If this fails, so does SQLite, which then says why.
        let _ = fs::File::options().append(true).create(true).open(path);
    }
}

/// Opens a ledger to read. The file must exist, may be read-only, and stays as it is.
pub fn to_read(path: &Path) -> Result<Connection, LedgerFault> {
    fs::metadata(path).map_err(LedgerFault::Io)?;
    let connection = connect(path, OpenFlags::empty())?;
    match format_of(&connection)? {
        LedgerFormat::Blank => return empty_in_memory(),
        LedgerFormat::Version1 => show_version_1_as_current(&connection)?,
        LedgerFormat::Current => {}
    }
    Ok(connection)
}

/// Like [`to_read`], but the ledger can be written to. All that is written is lost with the connection.
pub fn to_rehearse(path: &Path) -> Result<Connection, LedgerFault> {
    let connection = to_read(path)?;
    let is_in_memory = connection.path().is_none_or(str::is_empty);
    if is_in_memory {
        return Ok(connection);
    }
    let format = format_of(&connection)?;
    if format == LedgerFormat::Version1 {
        // The states are in a temporary table already.
        connection.execute_batch(
            "DROP VIEW temp.event; \
             CREATE TEMP TABLE event AS SELECT *, NULL AS stamp, NULL AS facts FROM main.event WHERE false; \
             CREATE TEMP TABLE run AS SELECT * FROM main.run WHERE false; \
             CREATE TEMP TABLE sighting (path BLOB PRIMARY KEY, earliest, latest)",
        )?;
    } else {
        make_temporary_tables(&connection, format)?;
        connection.execute_batch(
            "INSERT INTO temp.relocation SELECT * FROM main.relocation; \
             INSERT INTO temp.link SELECT * FROM main.link",
        )?;
    }
    connection.execute_batch("INSERT INTO temp.sighting SELECT * FROM main.sighting")?;
    Ok(connection)
}

/// A ledger that knows nothing, and has no file.
pub fn empty_in_memory() -> Result<Connection, LedgerFault> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(SCHEMA)?;
    connection.execute_batch(UPGRADE)?;
    Ok(connection)
}

/// Upgrades a temporary copy of the states. The runs, events and sightings are still read from the file.
fn show_version_1_as_current(connection: &Connection) -> Result<(), LedgerFault> {
    make_temporary_tables(connection, LedgerFormat::Version1)?;
    connection.execute_batch("DROP TABLE temp.run; DROP TABLE temp.event; DROP TABLE temp.sighting")?;
    connection
        .execute_batch("CREATE TEMP VIEW event AS SELECT *, NULL AS stamp, NULL AS facts FROM main.event")?;
    upgrade_states(connection)
}

/// Makes temporary tables of the current version, which hide the file's own, and copies the states into them.
/// Inventories are still read from the file.
fn make_temporary_tables(connection: &Connection, format: LedgerFormat) -> Result<(), LedgerFault> {
    for script in [SCHEMA, UPGRADE] {
        connection.execute_batch(&script.replace("CREATE TABLE", "CREATE TEMP TABLE"))?;
    }
    // Version 1 lacks the columns `name`, `stamp`, `failed_content` and `more`.
    let columns = if format == LedgerFormat::Version1 { "*, NULL, NULL, NULL, NULL" } else { "*" };
    connection.execute_batch(&format!("INSERT INTO temp.package SELECT {columns} FROM main.package"))?;
    connection.execute_batch("DROP TABLE temp.inventory")?;
    Ok(())
}

/// Fills in what version 2 keeps of each path. Only a failure, a change, a move or a migration needs its
/// events.
fn upgrade_states(connection: &Connection) -> Result<(), LedgerFault> {
    const STATES_PER_PAGE: usize = 256;
    let ledger = Transaction::new(connection, Access::Write, None);
    let everything = Path::new("/");
    let mut set_name = connection.prepare("UPDATE package SET name = ?2 WHERE path = ?1")?;
    let mut page = ledger.states_under(everything, None, STATES_PER_PAGE)?;
    while let Some(last) = page.last() {
        for state in &page {
            set_name.execute([bytes_of(&state.path), file_name(&state.path)])?;
            let has_failed_or_changed = state.verdict.is_some_and(|verdict| verdict <= Verdict::Changed);
            if has_failed_or_changed || state.successor.is_some() {
                ledger.replay(&state.path)?;
            }
        }
        page = ledger.states_under(everything, Some(&last.path), STATES_PER_PAGE)?;
    }
    Ok(())
}

/// The connection keeps SQLite's default, the rollback journal, because WAL does not work on NFS.
fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, LedgerFault> {
    // SQLite takes a file of one byte for an empty database, and would write over it.
    if fs::metadata(path).is_ok_and(|status| status.len() == 1) {
        return Err(LedgerFault::corrupt("it is one byte long".into()));
    }
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_handler(Some(wait_for_lock))?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // A negative size is in KiB.
    connection.execute_batch("PRAGMA cache_size = -8192")?;
    Ok(connection)
}

/// SQLite calls this while another process holds the lock. Returns whether to try again.
fn wait_for_lock(tries: i32) -> bool {
    std::thread::sleep(RETRY_INTERVAL);
    RETRY_INTERVAL * tries.unsigned_abs() < LOCK_TIMEOUT
}

/// Fails if the database is another program's, or is newer than this program.
fn format_of(connection: &Connection) -> Result<LedgerFormat, LedgerFault> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM main.sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    let (application_id, version, schema_entries): (i32, i32, i64) =
        connection.query_row(query, [], |row| row.try_into())?;
    if application_id == 0 && version == 0 && schema_entries == 0 {
        return Ok(LedgerFormat::Blank);
    }
    if application_id != APPLICATION_ID {
        return Err(LedgerFault::Foreign);
    }
    match version {
        1 => Ok(LedgerFormat::Version1),
        CURRENT_VERSION => Ok(LedgerFormat::Current),
        newer if newer > CURRENT_VERSION => Err(LedgerFault::Newer(newer)),
        _ => Err(LedgerFault::Foreign),
    }
}
