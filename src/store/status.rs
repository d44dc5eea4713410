//! A [`Status`] is what a store says of a file without reading it. It can show that a file was written
//! to, or that two names are one file. None of it is evidence of fixity.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Kind, Stamp, padded_start};

#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub kind: Kind,
    pub size: u64,
    pub modified: Option<Timestamp>,
    /// The file was last written to or replaced at this time. A copy can carry `modified` over, but not this.
    pub touched: Option<Timestamp>,
    /// These are the permissions, with the setuid, setgid and sticky bits.
    pub mode: u16,
    /// The first number is the user's, and the second is the group's.
    pub owner: (u32, u32),
    pub id: FileId,
    pub version: Version,
    /// See [`Store::is_remote`](super::Store::is_remote).
    pub is_remote: bool,
}

/// Two names of one file have the same ID, at one time and on one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub(super) device: u64,
    pub(super) inode: u64,
}

impl FileId {
    /// A bucket counts as a device.
    pub(super) fn of_object(bucket: &str, key: &str) -> Self {
        Self { device: lasting_hash(bucket), inode: lasting_hash(key) }
    }

    pub fn is_on_disk_of(self, other: Self) -> bool {
        self.device == other.device
    }
}

/// A file's version changes when the file is written to or replaced. Only the store knows what goes into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version(u64);

impl Version {
    /// Makes a version that no later release computes differently, so that a ledger may keep it.
    pub(super) fn lasting(parts: &str) -> Self {
        Self(lasting_hash(parts))
    }

    pub(super) fn of(parts: impl std::hash::Hash) -> Self {
        use std::hash::BuildHasher;
        // The seed is fixed, because the catalogue compares versions from different runs.
        Self(foldhash::quality::FixedState::default().hash_one(parts))
    }
}

fn lasting_hash(text: &str) -> u64 {
    u64::from_le_bytes(padded_start(blake3::hash(text.as_bytes()).as_bytes()))
}

impl Status {
    pub fn stamp(&self) -> Stamp {
        // An object's time is exact only to the second, and its version also shows a quicker change.
        if self.is_remote {
            Stamp::of_version(self.version.0)
        } else {
            Stamp::of_file(self.size, self.modified)
        }
    }

    pub fn has_size_and_time_of(&self, other: &Self) -> bool {
        (self.kind, self.size, self.modified) == (other.kind, other.size, other.modified)
    }

    pub fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}
