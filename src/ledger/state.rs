//! A [`PackageState`] is what the ledger knows of one path after all its events. It holds nothing that does
//! not follow from those events, so it can always be worked out again. `transitions.rs` has the rules.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::columns::time_of;
use crate::{
    model::{Algorithms, Digest, Fingerprint, Stamp, Verdict},
    standard::Check,
};

/// Whether something is expected at a path. Any fate but `Present` leaves the path free for another package.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    /// The package should be at its path.
    #[default]
    Present,
    /// The package has left for another path.
    Moved,
    /// The package was deleted after its migration.
    Migrated,
    /// The package was deleted, since another path was proven to hold all of it.
    Disposed,
    /// The package's removal was accepted.
    Removed,
    /// The package was never seen, and the reason to expect it has gone.
    Released,
    /// The path holds a list that names nothing here, and the user has accepted that.
    Unchecked,
}

/// What outside records have said of a baseline's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// No record has spoken of the bytes. They were taken as they were found.
    #[default]
    AsFound,
    /// The bytes have matched a record.
    VouchedFor,
    /// The bytes have failed a record, and have never matched any. They may have been wrong from the start.
    Contradicted,
}

/// What is known of the package or the loose file at one path.
#[derive(Clone, Debug, Default)]
pub struct PackageState {
    pub path: PathBuf,
    pub fate: Fate,
    pub baseline: Option<Fingerprint>,
    /// The verdict of the last audit.
    pub verdict: Option<Verdict>,
    /// The time of the last audit.
    pub audited: Option<Timestamp>,
    /// The sequence number of the last event. That is its time in nanoseconds, but always past the event
    /// before.
    pub sequence: i64,
    /// When the run that first met the package started.
    pub first_seen: Timestamp,
    /// When an event last showed the package at its path. The start of 1970 stands for never.
    pub last_seen: Timestamp,
    pub size: u64,
    pub stamp: Option<Stamp>,
    /// The CRC-32 of the archive file that held the baseline. It guides a rebuild, and gives no verdict.
    pub file_crc32: Option<u32>,
    /// The stamp that the file had when its CRC-32 was taken.
    pub crc32_stamp: Option<Stamp>,
    pub algorithms: Algorithms,
    /// The path that the package was moved or migrated from, or whose baseline it has inherited.
    pub predecessor: Option<PathBuf>,
    /// The path that the package was moved to, or the zip that holds its baseline's content.
    pub successor: Option<PathBuf>,
    /// While a check is open: the fingerprint of the bytes that last failed, or zeros if that is not known.
    pub failed_content: Option<Fingerprint>,
    pub is_loose: bool,
    pub trust: Trust,
    /// The digests in outside lists that the package's own file has matched, or whose absence was accepted.
    pub checksums: Vec<Digest>,
    /// The open checks, which have failed and have not passed since.
    pub open_checks: Vec<Check>,
    /// The last reading that was whole and sound found other content than the baseline's.
    pub has_changed: bool,
    /// The package has only taken over its predecessor's baseline. The predecessor is still expected at its
    /// path.
    pub is_inherited: bool,
    /// When an accept, a move, a migration or an inheritance last set the baseline.
    pub baseline_set: Option<Timestamp>,
    /// Where the package's content has turned up while the package was gone.
    pub found_at: Option<PathBuf>,
    /// When the content turned up at `found_at`.
    pub found_time: Option<Timestamp>,
    /// The fingerprint of the zip that was made of the package.
    pub zip_content: Option<Fingerprint>,
}

impl PackageState {
    /// Whether a package should be at the path, even if it was never seen there.
    pub fn is_expected(&self) -> bool {
        self.fate == Fate::Present
    }

    /// Whether the package has only ever been missing, as one that is known only from a checksum list can be.
    pub fn was_never_seen(&self) -> bool {
        self.last_seen == Timestamp::default()
    }

    /// Whether the package was seen at its path, and should still be there.
    pub fn is_known(&self) -> bool {
        self.is_expected() && !self.was_never_seen()
    }

    /// The time of the path's last event.
    pub fn last_event(&self) -> Timestamp {
        time_of(self.sequence)
    }

    /// Whether the package came to this path by a move or a migration, and so accounts for another path.
    pub fn is_heir(&self) -> bool {
        self.predecessor.is_some() && !self.is_inherited
    }
}
