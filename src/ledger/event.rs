//! One entry in a package's history.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::{
    Fate,
    columns::{json_at, name_at, optional_name_at, path_at, text_at, time_of},
    stored::{self, is_default},
};
use crate::{
    model::{Algorithms, Digest, Finding, Fingerprint, Stamp, Verdict},
    standard::{Check, receipt::known_findings},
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
    /// It is held to the baseline of another path, which is not retired by that.
    Inherited,
    /// It is gone, and its content has turned up at a path that does not settle the loss.
    FoundAt,
    /// It was never seen, and nothing calls for it any more.
    Release,
    /// A list still names it, though it has been moved, migrated or retired.
    Excuse,
    /// It is a list that names nothing here, and that was accepted.
    AcceptList,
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
    pub stamp: Option<Stamp>,
    pub facts: Facts,
}

/// What later verdicts rest on, besides an event's content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    #[serde(skip_serializing_if = "is_default")]
    pub is_loose: bool,
    /// The checks that failed, and were not open yet.
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    pub failed: Vec<Check>,
    /// The fingerprint of what was read, if it fails any check.
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    pub failed_content: Option<Fingerprint>,
    /// All the checks that were open have passed.
    #[serde(skip_serializing_if = "is_default")]
    pub has_cleared: bool,
    /// The digests in outside lists that it matched, or whose absence is accepted.
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    pub passed: Vec<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub is_vouched_for: bool,
    /// The baseline that it takes over has failed a record, and has never matched one.
    #[serde(skip_serializing_if = "is_default")]
    pub is_contradicted: bool,
    /// Of a migration: the fingerprint of the zip's members.
    #[serde(with = "stored", skip_serializing_if = "is_default")]
    pub zip_content: Option<Fingerprint>,
    /// It is not what was at this path before: a zip that was just written, or another file that a list names.
    #[serde(skip_serializing_if = "is_default")]
    pub is_new: bool,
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
    pub(super) const COLUMNS: &str =
        "path, time, kind, verdict, content, other_path, size, algorithms, stamp, facts";
    /// The number of those columns.
    pub(super) const WIDTH: usize = 10;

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
            stamp: None,
            facts: Facts::default(),
        }
    }

    /// Whether it shows that something was at its path.
    pub(super) fn shows_presence(&self) -> bool {
        match self.kind {
            EventKind::Audit => self.verdict != Some(Verdict::Missing),
            EventKind::Accept | EventKind::MovedFrom | EventKind::MigratedTo | EventKind::MigratedFrom => {
                true
            }
            _ => false,
        }
    }

    /// Whether it starts something new at a path that was vacated in this way. A report of the old package as
    /// missing does not: it comes from a ledger that had not heard yet.
    pub(super) fn takes_path_from(&self, fate: Fate) -> bool {
        self.shows_presence()
            || self.kind == EventKind::Inherited
            || (self.kind == EventKind::Audit && (self.facts.is_new || fate == Fate::Released))
    }

    /// From a row that starts with [`Self::COLUMNS`].
    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Self::from_columns(row, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
    }

    /// From a row with all the columns of the table.
    pub(super) fn from_whole_row(row: &Row) -> rusqlite::Result<Self> {
        Self::from_columns(row, [0, 3, 4, 5, 6, 7, 8, 9, 11, 12])
    }

    fn from_columns(row: &Row, columns: [usize; Self::WIDTH]) -> rusqlite::Result<Self> {
        let [path, time, kind, verdict, content, other_path, size, algorithms, stamp, facts] = columns;
        Ok(Self {
            path: path_at(row, path)?.unwrap_or_default(),
            time: time_of(row.get(time)?),
            kind: name_at(row, kind)?,
            verdict: optional_name_at(row, verdict)?,
            content: row.get(content)?,
            other_path: path_at(row, other_path)?,
            size: row.get::<_, i64>(size)? as u64,
            algorithms: Algorithms::parse(text_at(row, algorithms)?),
            stamp: row.get::<_, Option<i64>>(stamp)?.map(Stamp),
            facts: json_at(row, facts)?.unwrap_or_default(),
        })
    }
}
