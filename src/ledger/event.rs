//! An event is one entry in the history of a path, and is never changed once it is stored. Later verdicts
//! rest on its fields and its [`EventFacts`]. Its [`Details`] are only for people. Both are stored as JSON,
//! so the names of their fields must not change.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stored_json::{self, is_default};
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
    /// The package was verified, or found missing.
    Audit,
    /// The package's content was accepted as the new baseline.
    Accept,
    /// The package's removal was accepted.
    Retire,
    /// Proven bytes from another copy were about to be put back. The audit that follows says how the package then stood.
    Repair,
    /// The package left this path for another.
    MovedTo,
    /// The package came to this path from another.
    MovedFrom,
    /// The package was migrated to a zip.
    MigratedTo,
    /// The package is the proven migration of another package.
    MigratedFrom,
    /// The package is the proven copy of another package, which stays expected.
    CopiedFrom,
    /// The package was deleted after its migration.
    RetiredMigrated,
    /// The package was deleted, since another path was proven to hold all of it.
    Dispose,
    /// The package is held to the baseline of another path, which is not retired by that.
    Inherited,
    /// The package is gone, and its content has turned up at a path that does not settle the loss.
    FoundAt,
    /// The package was never seen, and nothing calls for it any more.
    Release,
    /// A list still names the package, though it has been moved, migrated or retired.
    Excuse,
    /// The path holds a list that names nothing here, and the user has accepted that.
    AcceptList,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub path: PathBuf,
    pub time: Timestamp,
    pub kind: EventKind,
    pub verdict: Option<Verdict>,
    /// The fingerprint of the content, where it can serve as a baseline.
    pub content: Option<Fingerprint>,
    /// The other end of a move, a migration or an inheritance, or the copy that a repair took.
    pub other_path: Option<PathBuf>,
    pub size: u64,
    pub algorithms: Algorithms,
    pub stamp: Option<Stamp>,
    pub facts: EventFacts,
}

/// What later verdicts rest on, besides an event's content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EventFacts {
    #[serde(skip_serializing_if = "is_default")]
    pub is_loose: bool,
    /// The checks that failed, and were not open yet.
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    pub failed: Vec<Check>,
    /// The fingerprint of what was read, if it fails any check.
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    pub failed_content: Option<Fingerprint>,
    /// A baseline that has the event's content in another form, and that the event's content replaces.
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    pub restated: Option<Fingerprint>,
    /// All the checks that were open have passed in this reading.
    #[serde(skip_serializing_if = "is_default")]
    pub has_cleared: bool,
    /// The digests in outside lists that the file matched, or whose absence is accepted.
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    pub passed: Vec<Digest>,
    /// A record outside the package has confirmed the package, or a member of it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_vouched_for: bool,
    /// The baseline that the path takes over has failed a record, and has never matched one.
    #[serde(skip_serializing_if = "is_default")]
    pub is_contradicted: bool,
    /// The event of a migration holds the fingerprint of the zip's members here, and that of a disposal
    /// the fingerprint of what is kept.
    #[serde(with = "stored_json", skip_serializing_if = "is_default")]
    pub zip_content: Option<Fingerprint>,
    /// The CRC-32 of the archive file that has the event's content and stamp.
    #[serde(skip_serializing_if = "is_default")]
    pub file_crc32: Option<u32>,
    /// The event is not about the package that was at this path before. It is about a zip that was just
    /// written, or about another file that a list names.
    #[serde(skip_serializing_if = "is_default")]
    pub is_new: bool,
}

/// What an event holds for people to read. No decision rests on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The package's identifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The number of regular files in the package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<u64>,
    /// The number of members that are content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<u64>,
    /// The number of content members that matched a recorded checksum.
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
    /// An event that happens at this moment, and holds nothing more yet.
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
            facts: EventFacts::default(),
        }
    }

    /// Whether the event shows that something was at its path.
    pub(super) fn shows_presence(&self) -> bool {
        match self.kind {
            EventKind::Audit => self.verdict != Some(Verdict::Missing),
            EventKind::CopiedFrom => true,
            EventKind::Accept | EventKind::MovedFrom | EventKind::MigratedTo | EventKind::MigratedFrom => {
                true
            }
            EventKind::Retire
            | EventKind::Repair
            | EventKind::MovedTo
            | EventKind::RetiredMigrated
            | EventKind::Dispose
            | EventKind::Inherited
            | EventKind::FoundAt
            | EventKind::Release
            | EventKind::Excuse
            | EventKind::AcceptList => false,
        }
    }
}
