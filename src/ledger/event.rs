//! One entry in a package's history.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::columns::{name_at, optional_name_at, path_at, text_at, time_of, unreadable};
use crate::{
    model::{Algorithms, Finding, Fingerprint, Verdict},
    standard::receipt::known_findings,
};

/// What happened to a package.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumString, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EventKind {
    /// It was verified, or found missing.
    Audit,
    /// Its content was accepted as the new baseline.
    Accept,
    /// Its removal was accepted.
    Retire,
    /// It left this path for another.
    MovedTo,
    /// It came to this path from another.
    MovedFrom,
    /// It was migrated to a zip.
    MigratedTo,
    /// It is the proven migration of another package.
    MigratedFrom,
    /// It was deleted after its migration.
    RetiredMigrated,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub path: PathBuf,
    pub time: Timestamp,
    pub kind: EventKind,
    pub verdict: Option<Verdict>,
    pub content: Option<Fingerprint>,
    pub other_path: Option<PathBuf>,
    pub size: u64,
    pub algorithms: Algorithms,
}

/// What an event holds for people, and no decision rests on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The package's identifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Its regular files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<u64>,
    /// Its content members.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<u64>,
    /// Those of them that matched a recorded checksum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<u64>,
    /// The errors that were found.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "known_findings")]
    pub findings: Vec<Finding>,
    /// Why a change or a removal was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Event {
    pub(super) const COLUMNS: &str = "path, time, kind, verdict, content, other_path, size, algorithms";

    pub fn new(path: &Path, kind: EventKind) -> Self {
        Self {
            path: path.into(),
            time: Timestamp::now(),
            kind,
            verdict: None,
            content: None,
            other_path: None,
            size: 0,
            algorithms: Algorithms::NONE,
        }
    }

    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            path: path_at(row, 0)?.unwrap_or_default(),
            time: time_of(row.get(1)?),
            kind: name_at(row, 2)?,
            verdict: optional_name_at(row, 3)?,
            content: row.get(4)?,
            other_path: path_at(row, 5)?,
            size: row.get::<_, i64>(6)? as u64,
            algorithms: Algorithms::parse(text_at(row, 7)?),
        })
    }
}

impl Details {
    pub(super) fn at(row: &Row, index: usize) -> rusqlite::Result<Self> {
        serde_json::from_str(text_at(row, index)?).map_err(|error| unreadable(index, error))
    }
}
