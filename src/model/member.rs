//! One entry of a container.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::MemberPath;

/// What sort of entry a member is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// A regular file.
    #[default]
    File,
    /// A folder.
    Folder,
    /// A symbolic link. Its content is its target's name; it is never followed.
    Symlink,
    /// A second name for an earlier member.
    HardLink,
    /// A character device.
    CharacterDevice,
    /// A block device.
    BlockDevice,
    /// A named pipe.
    Fifo,
    /// A socket.
    Socket,
}

/// The file type bits of a Unix mode.
const TYPE_BITS: [(Kind, u32); 7] = [
    (Kind::File, 0o100_000),
    (Kind::Folder, 0o040_000),
    (Kind::Symlink, 0o120_000),
    (Kind::CharacterDevice, 0o020_000),
    (Kind::BlockDevice, 0o060_000),
    (Kind::Fifo, 0o010_000),
    (Kind::Socket, 0o140_000),
];

impl Kind {
    /// Whether unpacking gives a regular file.
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::HardLink)
    }

    /// Whether it has bytes to check.
    pub fn has_content(self) -> bool {
        self.is_file() || self == Self::Symlink
    }

    /// What unpacking gives: a hard link is a file like any other.
    pub(crate) fn unpacked(self) -> Self {
        if self.is_file() { Self::File } else { self }
    }

    pub(crate) fn of_mode(mode: u32) -> Self {
        let found = TYPE_BITS.iter().find(|(_, bits)| mode & 0o170_000 == *bits);
        found.map_or(Self::File, |(kind, _)| *kind)
    }

    pub(crate) fn mode_bits(self) -> u32 {
        TYPE_BITS.iter().find(|(kind, _)| *kind == self).unwrap_or(&TYPE_BITS[0]).1
    }
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    /// Its position in the container, and its identity, since names can repeat.
    pub ordinal: usize,
    pub path: MemberPath,
    pub kind: Kind,
    pub size: u64,
    /// Where a container with random access keeps it.
    pub offset: u64,
    /// The bytes that it takes up there.
    pub packed: Option<u64>,
    pub modified: Option<Timestamp>,
    /// Permissions, with the setuid, setgid and sticky bits.
    pub mode: Option<u16>,
    pub owner: Option<Arc<Owner>>,
    pub extra: Option<Box<Extra>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub uid: u64,
    pub gid: u64,
    pub user: Vec<u8>,
    pub group: Vec<u8>,
}

/// What few members have.
#[derive(Clone, Debug, Default)]
pub struct Extra {
    /// The member that a hard link names.
    pub link: Option<MemberPath>,
    /// Extended attributes, device numbers, further times and comments, under their pax keywords.
    pub attributes: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Member {
    pub fn link(&self) -> Option<&MemberPath> {
        self.extra.as_ref()?.link.as_ref()
    }

    pub fn attributes(&self) -> &[(Vec<u8>, Vec<u8>)] {
        self.extra.as_ref().map_or(&[], |extra| &extra.attributes)
    }

    pub fn add_attribute(&mut self, key: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) {
        self.extra.get_or_insert_default().attributes.push((key.into(), value.into()));
    }
}

impl Owner {
    /// Shares the previous member's owner where it is the same, as it nearly always is.
    pub fn shared(
        previous: &mut Option<Arc<Self>>,
        ids: (u64, u64),
        user: &[u8],
        group: &[u8],
    ) -> Option<Arc<Self>> {
        let same =
            |owner: &Arc<Self>| (owner.uid, owner.gid) == ids && owner.user == user && owner.group == group;
        if !previous.as_ref().is_some_and(same) {
            *previous =
                Some(Arc::new(Self { uid: ids.0, gid: ids.1, user: user.into(), group: group.into() }));
        }
        previous.clone()
    }
}
