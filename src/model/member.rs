//! A member is one entry of a container: a file, a folder, a link or a special file. Every container lists its
//! members in this one shape. A package can have millions, so a [`Member`] is kept small and holds no content.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::path::MemberPath;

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

/// The bits of a Unix mode that give the file's type (`S_IFMT`).
const TYPE_MASK: u32 = 0o170_000;
/// The value of those bits for a regular file (`S_IFREG`).
const REGULAR_FILE_BITS: u32 = 0o100_000;
/// The value of those bits for each kind. Unix does not tell a hard link from a regular file.
const TYPE_BITS: [(Kind, u32); 7] = [
    (Kind::File, REGULAR_FILE_BITS),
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

    /// The kind that a Unix mode gives. An unknown type counts as a regular file.
    pub(crate) fn of_mode(mode: u32) -> Self {
        match TYPE_BITS.iter().find(|(_, bits)| *bits == mode & TYPE_MASK) {
            Some(&(kind, _)) => kind,
            None => Self::File,
        }
    }

    /// The type bits of a Unix mode for this kind.
    pub(crate) fn mode_bits(self) -> u32 {
        match TYPE_BITS.iter().find(|(kind, _)| *kind == self) {
            Some(&(_, bits)) => bits,
            None => REGULAR_FILE_BITS,
        }
    }
}

/// One member, as its container lists it.
#[derive(Clone, Debug, Default)]
pub struct Member {
    /// Its position in the container. Names can repeat, so this is what identifies a member.
    pub ordinal: usize,
    pub path: MemberPath,
    pub kind: Kind,
    /// Its size in bytes when it is unpacked.
    pub size: u64,
    /// Where a container with random access keeps it.
    pub offset: u64,
    /// The bytes that it takes up in the container, if the container tells.
    pub packed: Option<u64>,
    pub modified: Option<Timestamp>,
    /// Its permissions, with the setuid, setgid and sticky bits.
    pub mode: Option<u16>,
    pub owner: Option<Arc<Owner>>,
    pub extra: Option<Box<Extra>>,
}

/// A member's user and group, by number and by name. A name is empty if the container gives none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub uid: u64,
    pub gid: u64,
    pub user: Vec<u8>,
    pub group: Vec<u8>,
}

/// The properties that few members have. They are boxed, so that the other members stay small.
#[derive(Clone, Debug, Default)]
pub struct Extra {
    /// The member that a hard link names.
    pub link: Option<MemberPath>,
    /// Extended attributes, device numbers, further times and comments, under their pax keywords.
    pub attributes: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Member {
    /// The path that this member names, if it is a hard link.
    pub fn link(&self) -> Option<&MemberPath> {
        self.extra.as_ref()?.link.as_ref()
    }

    pub fn attributes(&self) -> &[(Vec<u8>, Vec<u8>)] {
        match &self.extra {
            Some(extra) => &extra.attributes,
            None => &[],
        }
    }

    pub fn add_attribute(&mut self, key: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) {
        self.extra.get_or_insert_default().attributes.push((key.into(), value.into()));
    }
}

impl Owner {
    /// The owner with these numbers and names. It is nearly always the previous member's owner, and then
    /// shares that allocation. `previous` is updated for the next member.
    pub fn shared(
        previous: &mut Option<Arc<Self>>,
        (uid, gid): (u64, u64),
        user: &[u8],
        group: &[u8],
    ) -> Option<Arc<Self>> {
        let is_same = previous.as_ref().is_some_and(|owner| {
            owner.uid == uid && owner.gid == gid && owner.user == user && owner.group == group
        });
        if !is_same {
            *previous = Some(Arc::new(Self { uid, gid, user: user.into(), group: group.into() }));
        }
        previous.clone()
    }
}
