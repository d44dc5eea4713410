//! A package's state as a row of the table `package`.

use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::{
    PackageState, Trust,
    columns::{json_at, name_at, optional_name_at, path_at, text_at, time_of},
    stored::{self, is_default},
};
use crate::{
    model::{Algorithms, Digest, Fingerprint, Stamp},
    standard::Check,
};

/// The fields of a state by which no query selects. They are stored together in the column `more`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct JsonColumn {
    #[serde(skip_serializing_if = "is_default")]
    is_loose: bool,
    #[serde(skip_serializing_if = "is_default")]
    trust: Trust,
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    checksums: Vec<Digest>,
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    failed: Vec<Check>,
    #[serde(skip_serializing_if = "is_default")]
    has_changed: bool,
    #[serde(skip_serializing_if = "is_default")]
    is_inherited: bool,
    #[serde(skip_serializing_if = "is_default")]
    settled: Option<Timestamp>,
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    found_at: Option<PathBuf>,
    #[serde(skip_serializing_if = "is_default")]
    found: Option<Timestamp>,
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    zip_content: Option<Fingerprint>,
}

impl JsonColumn {
    pub(super) fn of(state: &PackageState) -> Self {
        Self {
            is_loose: state.is_loose,
            trust: state.trust,
            checksums: state.checksums.clone(),
            failed: state.failed.clone(),
            has_changed: state.has_changed,
            is_inherited: state.is_inherited,
            settled: state.settled,
            found_at: state.found_at.clone(),
            found: state.found,
            zip_content: state.zip_content,
        }
    }
}

impl PackageState {
    pub(super) const COLUMNS: &str = "path, fate, baseline, verdict, audited, sequence, first_seen, last_seen, size, \
        algorithms, predecessor, successor, stamp, failed_content, more";

    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let json: JsonColumn = json_at(row, 14)?.unwrap_or_default();
        Ok(Self {
            path: path_at(row, 0)?.unwrap_or_default(),
            fate: name_at(row, 1)?,
            baseline: row.get(2)?,
            verdict: optional_name_at(row, 3)?,
            audited: row.get::<_, Option<i64>>(4)?.map(time_of),
            sequence: row.get(5)?,
            first_seen: time_of(row.get(6)?),
            last_seen: time_of(row.get(7)?),
            size: row.get::<_, i64>(8)? as u64,
            algorithms: Algorithms::parse(text_at(row, 9)?),
            predecessor: path_at(row, 10)?,
            successor: path_at(row, 11)?,
            stamp: row.get::<_, Option<i64>>(12)?.map(Stamp),
            failed_content: row.get(13)?,
            is_loose: json.is_loose,
            trust: json.trust,
            checksums: json.checksums,
            failed: json.failed,
            has_changed: json.has_changed,
            is_inherited: json.is_inherited,
            settled: json.settled,
            found_at: json.found_at,
            found: json.found,
            zip_content: json.zip_content,
        })
    }
}
