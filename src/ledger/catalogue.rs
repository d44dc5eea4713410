//! A cache of listings. It holds nothing that the packages do not, so it is never synced, and any
//! fault in it only means reading the package again.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::columns::{UNDER_ROOT, bounds_of, bytes_of, path_at};
use crate::{
    audit::Listing,
    container::Container,
    model::{Map, Set, TOOL, text::fold_case},
    store::Version,
};

/// Goes up whenever a listing's form or meaning changes. Another version's catalogue is emptied.
const VERSION: u32 = 2;

const SCHEMA: &str = "
    DROP TABLE IF EXISTS heading; DROP TABLE IF EXISTS words; DROP TABLE IF EXISTS listing;
    CREATE TABLE heading (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, heading BLOB NOT NULL);
    CREATE TABLE words (id INTEGER PRIMARY KEY, words BLOB NOT NULL);
    CREATE TABLE listing (id INTEGER PRIMARY KEY, listing BLOB NOT NULL);";

/// What a row of `list` needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub version: Version,
    /// On disk.
    pub size: u64,
    pub container: Container,
    pub standards: Vec<String>,
    pub id: Option<String>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub keywords: Vec<String>,
    pub members: u64,
    pub bytes: u64,
}

/// A package as the catalogue stores it, encoded by whichever thread read the package.
pub struct Entry {
    path: PathBuf,
    heading: Vec<u8>,
    words: Vec<u8>,
    listing: Vec<u8>,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(value).unwrap_or_default();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, crc) = bytes.split_last_chunk()?;
    postcard::from_bytes(value).ok().filter(|_| crc32fast::hash(value).to_le_bytes() == *crc)
}

/// Titles, identifiers, keywords and member names, a line each, in lower case.
fn words_of(listing: &Listing) -> Vec<u8> {
    let description = &listing.description;
    let texts = [&description.id, &description.name, &description.title]
        .into_iter()
        .flatten()
        .chain(&description.keywords);
    let mut words = Vec::new();
    for text in texts.map(String::as_bytes).chain(listing.members.iter().map(|member| member.path.bytes())) {
        fold_case(text, &mut words);
        words.push(b'\n');
    }
    words
}

impl Entry {
    pub fn new(path: &Path, heading: &Heading, listing: &Listing) -> Self {
        Self {
            path: path.into(),
            heading: encode(heading),
            words: words_of(listing),
            listing: encode(listing),
        }
    }
}

/// Text to find, in any case, among titles, identifiers, keywords, member names and digests.
pub struct Query {
    words: Finder<'static>,
    /// The text as the start of a digest, and that in bytes.
    digest: Option<(String, Finder<'static>)>,
}

impl Query {
    /// Eight hex digits or more, with or without an algorithm before them, also find digests.
    pub fn new(text: &str) -> Self {
        let mut words = Vec::new();
        fold_case(text.as_bytes(), &mut words);
        let hex = text.rsplit(':').next().unwrap_or(text).trim().to_ascii_lowercase();
        let bytes = hex
            .get(..hex.len() & !1)
            .and_then(|even| const_hex::decode(even).ok())
            .filter(|bytes| bytes.len() >= 4);
        Self {
            words: Finder::new(&words).into_owned(),
            digest: bytes.map(|bytes| (format!(":{hex}"), Finder::new(&bytes).into_owned())),
        }
    }

    /// The indices of the members that match, or `None` if nothing in the package does.
    pub fn search(&self, listing: &Listing) -> Option<Vec<usize>> {
        let mut name = Vec::new();
        let mut matches = |member: &crate::audit::Listed| {
            name.clear();
            fold_case(member.path.bytes(), &mut name);
            self.words.find(&name).is_some()
                || self
                    .digest
                    .as_ref()
                    .is_some_and(|(hex, _)| member.digests().any(|digest| digest.contains(hex)))
        };
        let found: Vec<usize> =
            (0..listing.members.len()).filter(|&index| matches(&listing.members[index])).collect();
        (!found.is_empty() || self.words.find(&words_of(listing)).is_some()).then_some(found)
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

    pub fn open(ledger: &Path) -> Option<Self> {
        let path = std::path::absolute(Self::path_beside(ledger)).ok()?;
        std::fs::create_dir_all(path.parent()?).ok()?;
        let connect = || {
            let mut connection = Connection::open(&path)?;
            connection.busy_timeout(std::time::Duration::from_secs(2))?;
            connection.execute_batch(
                "PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA cache_size = -4096",
            )?;
            let version = (crc32fast::hash(TOOL.as_bytes()) >> 2) + VERSION;
            let is_current = |connection: &Connection| {
                connection
                    .pragma_query_value(None, "user_version", |row| row.get(0))
                    .map(|found: u32| found == version)
            };
            if !is_current(&connection)? {
                let transaction =
                    connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
                if !is_current(&transaction)? {
                    transaction.execute_batch(&format!("{SCHEMA} PRAGMA user_version = {version}"))?;
                }
                transaction.commit()?;
            }
            Ok(connection)
        };
        let connection = connect()
            .or_else(|error| if discard_if_corrupt(&path, &error) { connect() } else { Err(error) })
            .ok()?;
        Some(Self { path, connection: Mutex::new(connection) })
    }

    fn attempt<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        work(&mut self.connection.lock()).inspect_err(|error| _ = discard_if_corrupt(&self.path, error)).ok()
    }

    /// The headings at and below `root`. Whether each is current is for the caller to see by its version.
    pub fn headings_under(&self, root: &Path, headings: &mut Map<PathBuf, Heading>) {
        self.attempt(|connection| {
            let mut query = connection
                .prepare_cached(&format!("SELECT path, heading FROM heading WHERE {UNDER_ROOT}"))?;
            let mut rows = query.query(bounds_of(root))?;
            while let Some(row) = rows.next()? {
                headings.extend(path_at(row, 0)?.zip(decode(row.get_ref(1)?.as_blob()?)));
            }
            Ok(())
        });
    }

    pub fn listing(&self, path: &Path, version: Version) -> Option<(Heading, Listing)> {
        let read = |row: &rusqlite::Row| {
            let heading =
                decode::<Heading>(row.get_ref(0)?.as_blob()?).filter(|heading| heading.version == version);
            let listing = row.get_ref(1)?.as_blob()?;
            Ok(heading.and_then(|heading| Some((heading, decode(listing)?))))
        };
        let query = "SELECT heading, listing FROM heading JOIN listing USING (id) WHERE path = ?1";
        self.attempt(|connection| {
            connection.prepare_cached(query)?.query_row([bytes_of(path)], read).optional()
        })??
    }

    /// The packages at and below `root` that may match. `None` if that cannot be told.
    pub fn candidates(&self, root: &Path, wanted: &Query) -> Option<Set<PathBuf>> {
        self.attempt(|connection| {
            let mut found = Set::default();
            for (table, finder) in std::iter::once(("words", &wanted.words))
                .chain(wanted.digest.as_ref().map(|(_, finder)| ("listing", finder)))
            {
                let mut query = connection.prepare(&format!(
                    "SELECT path, {table} FROM heading JOIN {table} USING (id) WHERE {UNDER_ROOT}"
                ))?;
                let mut rows = query.query(bounds_of(root))?;
                while let Some(row) = rows.next()? {
                    if finder.find(row.get_ref(1)?.as_blob()?).is_some() {
                        found.extend(path_at(row, 0)?);
                    }
                }
            }
            Ok(found)
        })
    }

    pub fn store(&self, entries: &[Entry]) {
        if entries.is_empty() {
            return;
        }
        self.attempt(|connection| {
            let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
            {
                let mut heading = transaction.prepare_cached("INSERT INTO heading (path, heading) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET heading = ?2 RETURNING id")?;
                let mut words = transaction.prepare_cached("REPLACE INTO words VALUES (?1, ?2)")?;
                let mut listing = transaction.prepare_cached("REPLACE INTO listing VALUES (?1, ?2)")?;
                // SQLite takes no value over a gigabyte.
                for entry in entries.iter().filter(|entry| entry.listing.len() < 900 << 20) {
                    let id: i64 = heading.query_row(params![bytes_of(&entry.path), entry.heading], |row| row.get(0))?;
                    words.execute(params![id, entry.words])?;
                    listing.execute(params![id, entry.listing])?;
                }
            }
            transaction.commit()
        });
    }
}

fn discard_if_corrupt(path: &Path, error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        && std::fs::remove_file(path).is_ok()
}
