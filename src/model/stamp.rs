//! A summary of sizes and times of modification. It decides what is due, and is never evidence of fixity.

use jiff::Timestamp;

use super::{Kind, Member, padded_start};

/// Ledgers store it, so the way in which it is made must not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub i64);

fn add(hasher: &mut blake3::Hasher, size: u64, modified: Option<Timestamp>) {
    hasher.update(&size.to_le_bytes());
    hasher.update(&modified.unwrap_or_default().as_nanosecond().to_le_bytes());
}

impl Stamp {
    pub fn of_file(size: u64, modified: Option<Timestamp>) -> Self {
        let mut hasher = blake3::Hasher::new();
        add(&mut hasher, size, modified);
        Self::finish(&hasher)
    }

    /// Of an unpacked package. A folder's own time changes whenever a file manager looks at it.
    pub fn of_members(members: &[Member]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for member in members {
            hasher.update(member.path.bytes()).update(b"\0");
            add(&mut hasher, member.size, member.modified.filter(|_| member.kind != Kind::Folder));
        }
        Self::finish(&hasher)
    }

    fn finish(hasher: &blake3::Hasher) -> Self {
        Self(i64::from_le_bytes(padded_start(hasher.finalize().as_bytes())))
    }
}
