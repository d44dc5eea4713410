//! Opens a ledger's file, makes a new one, and brings one of version 1 up to date.

use std::{fs, path::Path, time::Duration};

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::{Access, LedgerFault, PATIENCE, Transaction, columns::bytes_of};
use crate::model::{Verdict, file_name};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"fnds");
const VERSION: i32 = 2;
const SCHEMA: &str = include_str!("schema.sql");
const UPGRADE: &str = include_str!("upgrade.sql");
/// A waiting process tries this often, so that it finds the pauses in another's long work.
const RETRY: Duration = Duration::from_millis(2);

/// What a file holds.
#[derive(PartialEq)]
enum Contents {
    Nothing,
    Version1,
    Current,
}

/// Returns also whether the ledger was made just now.
pub fn to_write(path: &Path) -> Result<(Connection, bool), LedgerFault> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(LedgerFault::Io)?;
    // Root could write to it all the same, but somebody meant it to be left alone.
    if fs::metadata(path).is_ok_and(|status| status.permissions().readonly()) {
        return Err(LedgerFault::ReadOnly);
    }
    let mut connection = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    // A commit deletes the journal, and survives a power cut only once the folder is synced too.
    // SQLite fails where a folder cannot be synced, so there it is not asked to.
    if fs::File::open(folder).and_then(|folder| folder.sync_all()).is_ok() {
        connection.execute_batch("PRAGMA synchronous = EXTRA")?;
    }
    // Taking the write lock now shows a locked ledger before any work is done.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if transaction.is_readonly(rusqlite::MAIN_DB)? {
        return Err(LedgerFault::ReadOnly);
    }
    let contents = contents_of(&transaction)?;
    if contents == Contents::Nothing {
        transaction.execute_batch(SCHEMA)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    }
    if contents != Contents::Current {
        transaction.execute_batch(UPGRADE)?;
        complete_states(&transaction)?;
        transaction.pragma_update(None, "user_version", VERSION)?;
    }
    transaction.commit()?;
    Ok((connection, contents == Contents::Nothing))
}

/// The file must exist, may be read-only, and stays as it is.
pub fn to_read(path: &Path) -> Result<Connection, LedgerFault> {
    fs::metadata(path).map_err(LedgerFault::Io)?;
    let connection = connect(path, OpenFlags::empty())?;
    match contents_of(&connection)? {
        Contents::Current => {}
        Contents::Nothing => return empty(),
        Contents::Version1 => {
            shadow_states(&connection, Contents::Version1)?;
            connection
                .execute_batch("DROP TABLE temp.run; DROP TABLE temp.event; DROP TABLE temp.sighting")?;
            connection.execute_batch(
                "CREATE TEMP VIEW event AS SELECT *, NULL AS stamp, NULL AS facts FROM main.event",
            )?;
            complete_states(&connection)?;
        }
    }
    Ok(connection)
}

/// Like [`to_read`], but it can be written to. All that is written is lost with the connection.
pub fn to_rehearse(path: &Path) -> Result<Connection, LedgerFault> {
    let connection = to_read(path)?;
    if connection.path().is_none_or(str::is_empty) {
        return Ok(connection);
    }
    match contents_of(&connection)? {
        Contents::Version1 => connection.execute_batch(
            "DROP VIEW temp.event; \
             CREATE TEMP TABLE event AS SELECT *, NULL AS stamp, NULL AS facts FROM main.event WHERE false; \
             CREATE TEMP TABLE run AS SELECT * FROM main.run WHERE false; \
             CREATE TEMP TABLE sighting (path BLOB PRIMARY KEY, earliest, latest)",
        )?,
        contents => {
            shadow_states(&connection, contents)?;
            connection.execute_batch(
                "INSERT INTO temp.relocation SELECT * FROM main.relocation; INSERT INTO temp.link SELECT * FROM main.link",
            )?;
        }
    }
    connection.execute_batch("INSERT INTO temp.sighting SELECT * FROM main.sighting")?;
    Ok(connection)
}

pub fn empty() -> Result<Connection, LedgerFault> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(SCHEMA)?;
    connection.execute_batch(UPGRADE)?;
    Ok(connection)
}

/// Makes temporary tables of the current version, which hide the file's own, and copies the states into them.
/// Inventories are still read from the file.
fn shadow_states(connection: &Connection, contents: Contents) -> Result<(), LedgerFault> {
    for script in [SCHEMA, UPGRADE] {
        connection.execute_batch(&script.replace("CREATE TABLE", "CREATE TEMP TABLE"))?;
    }
    let added = if contents == Contents::Version1 { ", NULL, NULL, NULL, NULL" } else { "" };
    let copy =
        format!("INSERT INTO temp.package SELECT *{added} FROM main.package; DROP TABLE temp.inventory");
    Ok(connection.execute_batch(&copy)?)
}

/// Fills in what version 2 keeps of each path. Only a failure, a change, a move or a migration needs its events.
fn complete_states(connection: &Connection) -> Result<(), LedgerFault> {
    let ledger = Transaction::new(connection, Access::Write, None);
    let mut name = connection.prepare("UPDATE package SET name = ?2 WHERE path = ?1")?;
    let replay_or_name = |state: &super::PackageState| {
        name.execute([bytes_of(&state.path), file_name(&state.path)])?;
        if state.successor.is_some() || state.verdict.is_some_and(|verdict| verdict <= Verdict::Changed) {
            ledger.replay(&state.path)?;
        }
        Ok(false)
    };
    ledger.any_under(Path::new("/"), replay_or_name).map(drop)
}

/// The rollback journal is SQLite's default, and stays: WAL does not work on NFS.
fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, LedgerFault> {
    // SQLite takes a file of one byte for an empty database, and would write over it.
    if fs::metadata(path).is_ok_and(|status| status.len() == 1) {
        return Err(LedgerFault::corrupt("it is one byte long".into()));
    }
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_handler(Some(|tries: i32| {
        std::thread::sleep(RETRY);
        RETRY * tries.unsigned_abs() < PATIENCE
    }))?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch("PRAGMA cache_size = -8192")?;
    Ok(connection)
}

/// Fails if the database is not ours.
fn contents_of(connection: &Connection) -> Result<Contents, LedgerFault> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM main.sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(i32, i32, i64)>::try_from(row))? {
        (0, 0, 0) => Ok(Contents::Nothing),
        (APPLICATION_ID, 1, _) => Ok(Contents::Version1),
        (APPLICATION_ID, VERSION, _) => Ok(Contents::Current),
        (APPLICATION_ID, version, _) if version > VERSION => Err(LedgerFault::Newer(version)),
        _ => Err(LedgerFault::Foreign),
    }
}
