//! A [`Status`] is what a store says of a file without reading it. It can show that a file was written
//! to, or that two names are one file. None of it is evidence of fixity.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Kind, Stamp};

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
}

/// Two names of one file have the same ID, at one time and on one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub(super) device: u64,
    pub(super) inode: u64,
}

impl FileId {
    pub fn is_on_disk_of(self, other: Self) -> bool {
        self.device == other.device
    }
}

/// A file's version changes when the file is written to or replaced. Only the store knows what goes into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version(u64);

impl Version {
    pub(super) fn of(parts: impl std::hash::Hash) -> Self {
        use std::hash::BuildHasher;
        // The seed is fixed, because the catalogue compares versions from different runs.
        Self(foldhash::quality::FixedState::default().hash_one(parts))
    }
}

impl Status {
    pub fn stamp(&self) -> Stamp {
        Stamp::of_file(self.size, self.modified)
    }

    pub fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}
