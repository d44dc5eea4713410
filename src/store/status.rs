//! What a store says of a file without reading it. None of it is evidence of fixity.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Kind, Stamp};

#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub kind: Kind,
    pub size: u64,
    pub modified: Option<Timestamp>,
    /// When it was last written to or replaced. Unlike `modified`, a copy cannot carry this over.
    pub touched: Option<Timestamp>,
    /// The permission bits.
    pub mode: u16,
    /// The user's and the group's number.
    pub owner: (u32, u32),
    pub id: FileId,
    pub version: Version,
}

/// Equal for two names of one file, at one time on one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub(super) device: u64,
    pub(super) inode: u64,
}

/// Differs once a file has been written to or replaced. Only its store knows what is in it.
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
