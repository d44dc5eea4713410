//! Of each central header, the reader keeps only what it needs to find and check the member.

use super::format;

/// What the directory says of a member beyond its path and sizes. The member's local header must agree with it.
pub struct DirectoryEntry {
    pub flags: u16,
    pub method: u16,
    pub crc: u32,
    /// The CRC-32 of the name as the header spells it, which takes less memory than the name.
    pub name_crc: u32,
    /// Whether the header has a zip64 field, without which its sizes may have wrapped round.
    pub is_zip64: bool,
    /// Where the header lies from which this entry was read.
    pub header_offset: u64,
    /// Where the next member, or the directory, starts.
    pub limit: u64,
}

impl DirectoryEntry {
    pub fn has_descriptor(&self) -> bool {
        self.flags & format::FLAG_DESCRIPTOR != 0
    }
}
