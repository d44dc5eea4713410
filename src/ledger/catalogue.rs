//! The catalogue is a cache of listings, in a SQLite file beside the ledger. It holds nothing that the
//! packages do not. So it is never synced, no fault in it is reported, and a corrupt catalogue is deleted:
//! the only cost is that packages are read again.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use memchr::memmem::Finder;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    catalogue_query::{Candidates, Query, searchable_words},
    columns::{PathRange, bytes_of, path_at},
    opening::make_file,
};
use crate::{
    audit::Listing,
    container::Container,
    model::{Map, Set, TOOL},
    store::Version,
};

/// Raise this whenever the form or the meaning of a listing changes. Another version's catalogue is emptied.
const FORMAT_VERSION: u32 = 5;

const SCHEMA: &str = "
    DROP TABLE IF EXISTS heading; DROP TABLE IF EXISTS words; DROP TABLE IF EXISTS listing;
    CREATE TABLE heading (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, heading BLOB NOT NULL);
    CREATE TABLE words (id INTEGER PRIMARY KEY, words BLOB NOT NULL);
    CREATE TABLE listing (id INTEGER PRIMARY KEY, listing BLOB NOT NULL);";

/// How long to wait for a catalogue that another process has locked.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// A listing of this size or more is not cached, because SQLite takes no value over a gigabyte.
const LISTING_BYTES_LIMIT: usize = 900 << 20;

/// What a row of `fonds list` shows of a package. The order of the fields is part of the stored form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CatalogueHeading {
    /// The version of the package's file that was read.
    pub version: Version,
    /// The size of the package on disk.
    pub size: u64,
    pub container: Container,
    pub standards: Vec<String>,
    pub id: Option<String>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub keywords: Vec<String>,
    /// The rest of the description, folded for searches.
    pub prose: Arc<str>,
    pub members: u64,
    pub bytes: u64,
}

/// A package as the catalogue stores it. The thread that read the package also encodes it.
pub struct CatalogueEntry {
    path: PathBuf,
    heading: Vec<u8>,
    words: Vec<u8>,
    listing: Vec<u8>,
}

impl CatalogueEntry {
    pub fn new(path: &Path, heading: &CatalogueHeading, listing: &Listing) -> Self {
        Self {
            path: path.into(),
            heading: encode(heading),
            words: with_crc(searchable_words(listing)),
            listing: encode(listing),
        }
    }
}

pub struct Catalogue {
    path: PathBuf,
    connection: Mutex<Connection>,
}

impl Catalogue {
    pub fn path_beside(ledger: &Path) -> PathBuf {
        ledger.with_added_extension("catalogue")
    }

    /// Opens or makes the catalogue beside a ledger. Returns `None` if that cannot be done.
    pub fn open(ledger: &Path) -> Option<Self> {
        let path = std::path::absolute(Self::path_beside(ledger)).ok()?;
        std::fs::create_dir_all(path.parent()?).ok()?;
        let connection = match connect(&path) {
            Ok(connection) => connection,
            Err(error) if is_corruption(&error) => {
                std::fs::remove_file(&path).ok()?;
                connect(&path).ok()?
            }
            Err(_) => return None,
        };
        Some(Self { path, connection: Mutex::new(connection) })
    }

    /// Adds the headings at and below `root` to `headings`. The caller must check the version of each.
    pub fn headings_under(&self, root: &Path, headings: &mut Map<PathBuf, CatalogueHeading>) {
        self.attempt(|connection| add_headings(connection, root, headings));
    }

    /// The listing of a package, if the catalogue has it for this version of the package's file.
    pub fn listing(&self, path: &Path, version: Version) -> Option<(CatalogueHeading, Listing)> {
        self.attempt(|connection| read_listing(connection, path, version)).flatten()
    }

    /// The packages at and below these roots whose members may match. Returns `None` if the catalogue cannot tell.
    pub fn candidates(&self, roots: &[&Path], wanted: &Query) -> Option<Candidates> {
        self.attempt(|connection| {
            let mut found =
                Candidates { by_word: vec![Set::default(); wanted.words.len()], ..Candidates::default() };
            for root in roots {
                for (word, naming) in wanted.words.iter().zip(&mut found.by_word) {
                    add_matches(connection, "words", word.finder(), root, naming)?;
                }
                if let Some(prefix) = &wanted.digest {
                    add_matches(connection, "listing", &prefix.bytes, root, &mut found.by_digest)?;
                }
            }
            Ok(found)
        })
    }

    /// Adds to `ruled_out` each package at or below `root` whose searchable words lack one of these folded texts,
    /// with the version of its file. Those words include the paths of its members.
    pub fn rule_out(&self, root: &Path, texts: &[String], ruled_out: &mut Map<OsString, Version>) {
        if !texts.is_empty() {
            let finders: Vec<Finder> = texts.iter().map(Finder::new).collect();
            self.attempt(|connection| add_lacking(connection, root, &finders, ruled_out));
        }
    }

    pub fn store(&self, entries: &[CatalogueEntry]) {
        if entries.is_empty() {
            return;
        }
        self.attempt(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            insert_entries(&transaction, entries)?;
            transaction.commit()
        });
    }

    /// Runs `work`, and gives `None` if it fails. A corrupt catalogue is deleted, so the next command starts
    /// anew.
    fn attempt<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let mut connection = self.connection.lock();
        let result = work(&mut connection);
        if result.as_ref().is_err_and(is_corruption) {
            let _ = std::fs::remove_file(&self.path);
        }
        result.ok()
    }
}

fn is_corruption(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// Opens the file, and empties it if another version has written it.
fn connect(path: &Path) -> rusqlite::Result<Connection> {
    make_file(path);
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    connection
        .execute_batch("PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA cache_size = -4096")?;
    let version = our_version();
    if stored_version(&connection)? != version {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have done this while we waited for the lock.
        if stored_version(&transaction)? != version {
            transaction.execute_batch(&format!("{SCHEMA} PRAGMA user_version = {version}"))?;
        }
        transaction.commit()?;
    }
    Ok(connection)
}

/// A number that changes with each release of fonds and with [`FORMAT_VERSION`]. The shift keeps it within
/// the signed 32 bits of SQLite's `user_version`.
fn our_version() -> u32 {
    (crc32fast::hash(TOOL.as_bytes()) >> 2) + FORMAT_VERSION
}

fn stored_version(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn add_headings(
    connection: &Connection,
    root: &Path,
    headings: &mut Map<PathBuf, CatalogueHeading>,
) -> rusqlite::Result<()> {
    let mut query = connection
        .prepare_cached(&format!("SELECT path, heading FROM heading WHERE {}", PathRange::CONDITION))?;
    let mut rows = query.query(PathRange::under(root).parameters())?;
    while let Some(row) = rows.next()? {
        let path = path_at(row, 0)?;
        let heading = decode(row.get_ref(1)?.as_blob()?);
        if let (Some(path), Some(heading)) = (path, heading) {
            headings.insert(path, heading);
        }
    }
    Ok(())
}

fn read_listing(
    connection: &Connection,
    path: &Path,
    version: Version,
) -> rusqlite::Result<Option<(CatalogueHeading, Listing)>> {
    let mut query = connection
        .prepare_cached("SELECT heading, listing FROM heading JOIN listing USING (id) WHERE path = ?1")?;
    let mut rows = query.query([bytes_of(path)])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let Some(heading) = decode::<CatalogueHeading>(row.get_ref(0)?.as_blob()?) else { return Ok(None) };
    if heading.version != version {
        return Ok(None);
    }
    let Some(listing) = decode(row.get_ref(1)?.as_blob()?) else { return Ok(None) };
    Ok(Some((heading, listing)))
}

/// Adds each path at or below `root` in whose blob `finder` finds its text. The blob's column has the name of
/// its `table`.
fn add_matches(
    connection: &Connection,
    table: &str,
    finder: &Finder,
    root: &Path,
    found: &mut Set<PathBuf>,
) -> rusqlite::Result<()> {
    let mut query = connection.prepare(&format!(
        "SELECT path, {table} FROM heading JOIN {table} USING (id) WHERE {}",
        PathRange::CONDITION
    ))?;
    let mut rows = query.query(PathRange::under(root).parameters())?;
    while let Some(row) = rows.next()? {
        let blob = row.get_ref(1)?.as_blob()?;
        if finder.find(blob).is_some()
            && let Some(path) = path_at(row, 0)?
        {
            found.insert(path);
        }
    }
    Ok(())
}

fn add_lacking(
    connection: &Connection,
    root: &Path,
    finders: &[Finder],
    lacking: &mut Map<OsString, Version>,
) -> rusqlite::Result<()> {
    let mut query = connection.prepare(&format!(
        "SELECT path, heading, words FROM heading JOIN words USING (id) WHERE {}",
        PathRange::CONDITION
    ))?;
    let mut rows = query.query(PathRange::under(root).parameters())?;
    while let Some(row) = rows.next()? {
        // Damaged words rule nothing out.
        if let Some(words) = checked(row.get_ref(2)?.as_blob()?)
            && finders.iter().any(|finder| finder.find(words).is_none())
            && let Some(heading) = decode::<CatalogueHeading>(row.get_ref(1)?.as_blob()?)
            && let Some(path) = path_at(row, 0)?
        {
            lacking.insert(path.into_os_string(), heading.version);
        }
    }
    Ok(())
}

fn insert_entries(connection: &Connection, entries: &[CatalogueEntry]) -> rusqlite::Result<()> {
    let mut insert_heading = connection.prepare_cached(
        "INSERT INTO heading (path, heading) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET heading = ?2 RETURNING id",
    )?;
    let mut insert_words = connection.prepare_cached("REPLACE INTO words VALUES (?1, ?2)")?;
    let mut insert_listing = connection.prepare_cached("REPLACE INTO listing VALUES (?1, ?2)")?;
    for entry in entries {
        if entry.listing.len() >= LISTING_BYTES_LIMIT {
            continue;
        }
        let id: i64 =
            insert_heading.query_row(params![bytes_of(&entry.path), entry.heading], |row| row.get(0))?;
        insert_words.execute(params![id, entry.words])?;
        insert_listing.execute(params![id, entry.listing])?;
    }
    Ok(())
}

/// A value is stored in postcard's encoding.
fn encode(value: &impl Serialize) -> Vec<u8> {
    with_crc(postcard::to_stdvec(value).unwrap_or_default())
}

/// Whatever is stored is followed by its CRC-32, in little-endian.
fn with_crc(mut bytes: Vec<u8>) -> Vec<u8> {
    let crc = crc32fast::hash(&bytes);
    bytes.extend(crc.to_le_bytes());
    bytes
}

/// Returns `None` if the bytes are damaged.
fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(checked(bytes)?).ok()
}

/// Returns the bytes without their CRC-32, or `None` if they do not match it.
fn checked(bytes: &[u8]) -> Option<&[u8]> {
    let (stored, crc) = bytes.split_last_chunk()?;
    if crc32fast::hash(stored) == u32::from_le_bytes(*crc) { Some(stored) } else { None }
}
