//! A stamp sums up a package's sizes and times of modification in one number. A changed stamp makes a package
//! due for an audit. An unchanged stamp is never evidence of fixity, since bytes can rot without changing it.

use jiff::Timestamp;

use super::{
    member::{Kind, Member},
    padded_start,
};

/// The first eight bytes of a BLAKE3. Ledgers store stamps, so the way in which they are made must not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub i64);

impl Stamp {
    /// The stamp of an archive or a loose file.
    pub fn of_file(size: u64, modified: Option<Timestamp>) -> Self {
        let mut hasher = blake3::Hasher::new();
        hash_size_and_time(&mut hasher, size, modified);
        Self::from_hasher(&hasher)
    }

    /// The stamp of an object in a store that tells its versions apart better than its times do.
    pub fn of_version(version: u64) -> Self {
        Self(version.cast_signed())
    }

    /// The stamp of an unpacked package.
    pub fn of_members(members: &[Member]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for member in members {
            // A folder's own time changes whenever a file manager looks at the folder, so it is left out.
            let modified = if member.kind == Kind::Folder { None } else { member.modified };
            hasher.update(member.path.bytes());
            hasher.update(b"\0");
            hash_size_and_time(&mut hasher, member.size, modified);
        }
        Self::from_hasher(&hasher)
    }

    fn from_hasher(hasher: &blake3::Hasher) -> Self {
        Self(i64::from_le_bytes(padded_start(hasher.finalize().as_bytes())))
    }
}

fn hash_size_and_time(hasher: &mut blake3::Hasher, size: u64, modified: Option<Timestamp>) {
    hasher.update(&size.to_le_bytes());
    hasher.update(&modified.unwrap_or_default().as_nanosecond().to_le_bytes());
}
