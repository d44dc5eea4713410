//! The state of a path is stored as one row of the table `package`. The functions here write that row and
//! read it back. Columns are read by position, because looking up their names would be repeated for every
//! row.

use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, params};
use serde::{Deserialize, Serialize};

use super::{
    columns::{
        bytes_of, json_at, json_of, name_at, nanoseconds, optional_name_at, path_at, size_at, text_at,
        time_at, time_of,
    },
    state::{PackageState, Trust},
    stored_json::{self, is_default},
};
use crate::{
    model::{Algorithms, Digest, Fingerprint, Stamp, file_name},
    standard::Check,
};

/// The columns to select for [`read`].
pub const COLUMNS: &str = "path, fate, baseline, verdict, audited, sequence, first_seen, last_seen, size, \
    algorithms, predecessor, successor, stamp, failed_content, more";

/// The position of each of [`COLUMNS`].
mod column {
    pub const PATH: usize = 0;
    pub const FATE: usize = 1;
    pub const BASELINE: usize = 2;
    pub const VERDICT: usize = 3;
    pub const AUDITED: usize = 4;
    pub const SEQUENCE: usize = 5;
    pub const FIRST_SEEN: usize = 6;
    pub const LAST_SEEN: usize = 7;
    pub const SIZE: usize = 8;
    pub const ALGORITHMS: usize = 9;
    pub const PREDECESSOR: usize = 10;
    pub const SUCCESSOR: usize = 11;
    pub const STAMP: usize = 12;
    pub const FAILED_CONTENT: usize = 13;
    pub const MORE: usize = 14;
}

/// The fields of a state by which no query selects. They are stored together, as JSON, in the column `more`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct MoreColumn {
    #[serde(skip_serializing_if = "is_default")]
    is_loose: bool,
    #[serde(skip_serializing_if = "is_default")]
    trust: Trust,
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    checksums: Vec<Digest>,
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    failed: Vec<Check>,
    #[serde(skip_serializing_if = "is_default")]
    has_changed: bool,
    #[serde(skip_serializing_if = "is_default")]
    is_inherited: bool,
    #[serde(skip_serializing_if = "is_default")]
    settled: Option<Timestamp>,
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    found_at: Option<PathBuf>,
    #[serde(skip_serializing_if = "is_default")]
    found: Option<Timestamp>,
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    zip_content: Option<Fingerprint>,
    #[serde(skip_serializing_if = "is_default")]
    file_crc32: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    crc32_stamp: Option<i64>,
}

impl MoreColumn {
    fn of(state: &PackageState) -> Self {
        Self {
            is_loose: state.is_loose,
            trust: state.trust,
            checksums: state.checksums.clone(),
            failed: state.open_checks.clone(),
            has_changed: state.has_changed,
            is_inherited: state.is_inherited,
            settled: state.baseline_set,
            found_at: state.found_at.clone(),
            found: state.found_time,
            zip_content: state.zip_content,
            file_crc32: state.file_crc32,
            crc32_stamp: state.crc32_stamp.map(|stamp| stamp.0),
        }
    }
}

/// The values in a state's row that an index covers, apart from its path and name, which never change.
#[derive(PartialEq)]
pub struct IndexedValues {
    baseline: Option<Fingerprint>,
    first_seen: Timestamp,
    failed_content: Option<Fingerprint>,
}

impl IndexedValues {
    pub fn of(state: &PackageState) -> Self {
        Self { baseline: state.baseline, first_seen: state.first_seen, failed_content: state.failed_content }
    }
}

pub fn read(row: &Row) -> Result<PackageState> {
    let more: MoreColumn = json_at(row, column::MORE)?.unwrap_or_default();
    Ok(PackageState {
        path: path_at(row, column::PATH)?.unwrap_or_default(),
        fate: name_at(row, column::FATE)?,
        baseline: row.get(column::BASELINE)?,
        verdict: optional_name_at(row, column::VERDICT)?,
        audited: row.get::<_, Option<i64>>(column::AUDITED)?.map(time_of),
        sequence: row.get(column::SEQUENCE)?,
        first_seen: time_at(row, column::FIRST_SEEN)?,
        last_seen: time_at(row, column::LAST_SEEN)?,
        size: size_at(row, column::SIZE)?,
        algorithms: Algorithms::parse(text_at(row, column::ALGORITHMS)?),
        predecessor: path_at(row, column::PREDECESSOR)?,
        successor: path_at(row, column::SUCCESSOR)?,
        stamp: row.get::<_, Option<i64>>(column::STAMP)?.map(Stamp),
        failed_content: row.get(column::FAILED_CONTENT)?,
        is_loose: more.is_loose,
        trust: more.trust,
        checksums: more.checksums,
        open_checks: more.failed,
        has_changed: more.has_changed,
        is_inherited: more.is_inherited,
        baseline_set: more.settled,
        found_at: more.found_at,
        found_time: more.found,
        zip_content: more.zip_content,
        file_crc32: more.file_crc32,
        crc32_stamp: more.crc32_stamp.map(Stamp),
    })
}

/// Writes the whole row, whether or not the path has one already.
pub fn replace(connection: &Connection, state: &PackageState) -> Result<()> {
    let statement =
        "REPLACE INTO package VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)";
    write(connection, statement, state)
}

/// Updates an existing row whose [`IndexedValues`] stay the same. Most audits change none of those, and
/// leaving the indexes alone saves most of their writing.
pub fn update_unindexed(connection: &Connection, state: &PackageState) -> Result<()> {
    let statement = "UPDATE package SET fate = ?2, verdict = ?4, audited = ?5, sequence = ?6, last_seen = ?8, \
        size = ?9, algorithms = ?10, predecessor = ?11, successor = ?12, stamp = ?14, more = ?16 WHERE path = ?1";
    write(connection, statement, state)
}

/// Runs a statement whose parameters are all the columns of the table, in the table's order.
fn write(connection: &Connection, statement: &str, state: &PackageState) -> Result<()> {
    let mut statement = connection.prepare_cached(statement)?;
    let more = MoreColumn::of(state);
    let more_json = if is_default(&more) { None } else { Some(json_of(&more)?) };
    statement.execute(params![
        bytes_of(&state.path),
        <&str>::from(state.fate),
        state.baseline,
        state.verdict.map(<&str>::from),
        state.audited.map(nanoseconds),
        state.sequence,
        nanoseconds(state.first_seen),
        nanoseconds(state.last_seen),
        state.size as i64,
        state.algorithms.names(),
        state.predecessor.as_deref().map(bytes_of),
        state.successor.as_deref().map(bytes_of),
        file_name(&state.path),
        state.stamp.map(|stamp| stamp.0),
        state.failed_content,
        more_json,
    ])?;
    Ok(())
}
