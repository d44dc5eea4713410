//! A tar header is one block of fields with fixed places (POSIX, "ustar Interchange Format"; the GNU tar
//! manual, "Basic Tar Format"). The `tar` crate names the fields. Their values are read here, since the crate
//! rejects empty numbers and misreads negative ones.

use std::ops::Range;

use bstr::ByteSlice;
use tar::GnuHeader;

/// The size of a block, in bytes.
pub const BLOCK: usize = 512;
/// Tar usually writes twenty blocks at a time, which it calls a record, and pads the last record.
pub const TAR_RECORD_BYTES: usize = 20 * BLOCK;

/// The fields `chksum`, `devmajor` and `devminor`, which are read at these places in every dialect.
const CHECKSUM: Range<usize> = 148..156;
const DEVICE_MAJOR: Range<usize> = 329..337;
const DEVICE_MINOR: Range<usize> = 337..345;

/// The fields `magic` and `prefix`. The version between them is ignored, since not every writer sets it.
const MAGIC: Range<usize> = 257..263;
const PREFIX: Range<usize> = 345..500;
const USTAR_MAGIC: &[u8] = b"ustar\0";

/// star ends its headers with this signature. It keeps two times at the end of the field `prefix`, and
/// so has only this many bytes for the prefix itself.
const STAR_SIGNATURE: &[u8] = b"tar\0";
const STAR_PREFIX_BYTES: usize = 131;

/// The values of the field `typeflag`. Any other value stands for a regular file.
pub mod type_flag {
    pub const HARD_LINK: u8 = b'1';
    pub const SYMLINK: u8 = b'2';
    pub const CHARACTER_DEVICE: u8 = b'3';
    pub const BLOCK_DEVICE: u8 = b'4';
    pub const FOLDER: u8 = b'5';
    pub const FIFO: u8 = b'6';
    /// The data is a pax header for the next member.
    pub const PAX: u8 = b'x';
    /// The data is a pax header for all later members.
    pub const PAX_GLOBAL: u8 = b'g';
    /// Solaris has this flag for a pax header.
    pub const SOLARIS_PAX: u8 = b'X';
    /// The member is a folder of an incremental backup, and the data lists the names in it.
    pub const GNU_DUMP_FOLDER: u8 = b'D';
    /// The data is the link target of the next member.
    pub const GNU_LONG_LINK: u8 = b'K';
    /// The data is the name of the next member.
    pub const GNU_LONG_NAME: u8 = b'L';
    /// The data is the rest of a file that started on another volume.
    pub const GNU_CONTINUED_FILE: u8 = b'M';
    pub const GNU_SPARSE_FILE: u8 = b'S';
    /// The name is the label of the archive.
    pub const GNU_VOLUME_LABEL: u8 = b'V';
}

/// One header block. A field that should be a number, and is not, reads as `None`.
pub struct TarHeader(tar::Header);

impl TarHeader {
    pub fn blank() -> Self {
        Self(tar::Header::new_old())
    }

    pub fn block_mut(&mut self) -> &mut [u8; BLOCK] {
        self.0.as_mut_bytes()
    }

    pub fn type_flag(&self) -> u8 {
        self.0.as_old().linkflag[0]
    }

    /// The field `name`, behind the field `prefix` in a ustar header.
    pub fn path(&self) -> Vec<u8> {
        let name = text(&self.0.as_old().name);
        let prefix = self.prefix();
        if prefix.is_empty() { name.into() } else { [prefix, b"/", name].concat() }
    }

    fn prefix(&self) -> &[u8] {
        let block = self.0.as_bytes();
        if !has_ustar_magic(block) {
            return b"";
        }
        let prefix = &block[PREFIX];
        if block.ends_with(STAR_SIGNATURE) { text(&prefix[..STAR_PREFIX_BYTES]) } else { text(prefix) }
    }

    pub fn link_target(&self) -> &[u8] {
        text(&self.0.as_old().linkname)
    }

    pub fn size(&self) -> Option<u64> {
        unsigned(&self.0.as_old().size)
    }

    pub fn mode(&self) -> Option<u64> {
        unsigned(&self.0.as_old().mode)
    }

    /// The time of the last change, in seconds since 1970.
    pub fn modified(&self) -> Option<i64> {
        number(&self.0.as_old().mtime)
    }

    pub fn uid(&self) -> Option<u64> {
        unsigned(&self.0.as_old().uid)
    }

    pub fn gid(&self) -> Option<u64> {
        unsigned(&self.0.as_old().gid)
    }

    /// The name is empty in a v7 header, which lacks the field.
    pub fn user_name(&self) -> &[u8] {
        self.0.username_bytes().unwrap_or_default()
    }

    /// The name is empty in a v7 header, which lacks the field.
    pub fn group_name(&self) -> &[u8] {
        self.0.groupname_bytes().unwrap_or_default()
    }

    pub fn device_major(&self) -> Option<u64> {
        unsigned(&self.0.as_bytes()[DEVICE_MAJOR])
    }

    pub fn device_minor(&self) -> Option<u64> {
        unsigned(&self.0.as_bytes()[DEVICE_MINOR])
    }

    /// The further fields of a header in the GNU dialect.
    pub fn as_gnu(&self) -> Option<&GnuHeader> {
        self.0.as_gnu()
    }
}

pub fn has_ustar_magic(block: &[u8]) -> bool {
    block.get(MAGIC) == Some(USTAR_MAGIC)
}

pub fn is_zeros(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

/// Whether `bytes` start with a block that matches its own checksum.
pub fn is_header(bytes: &[u8]) -> bool {
    let Some(block) = bytes.first_chunk::<BLOCK>() else { return false };
    // A header that comes one byte late can keep its sum. Its name then starts behind a zero of the padding.
    if block[0] == 0 && block[1] != 0 {
        return false;
    }
    let field = &block[CHECKSUM];
    // GNU tar reads no digit behind zero bytes.
    if !text(field).iter().any(u8::is_ascii_digit) {
        return false;
    }
    let Some(recorded) = number(field) else { return false };
    // Some old tars summed signed bytes.
    recorded == checksum(block, i32::from) || recorded == checksum(block, |byte| byte.cast_signed().into())
}

/// The field `size` of a header.
pub fn size_in_header(block: &[u8; BLOCK]) -> Option<u64> {
    unsigned(&tar::Header::from_byte_slice(block).as_old().size)
}

/// The sum of a block's bytes, in which the checksum's own field counts as spaces.
fn checksum(block: &[u8; BLOCK], value_of: impl Fn(u8) -> i32) -> i64 {
    let of_block: i32 = block.iter().map(|&byte| value_of(byte)).sum();
    let of_field: i32 = block[CHECKSUM].iter().map(|&byte| value_of(byte)).sum();
    let of_spaces = CHECKSUM.len() as i32 * i32::from(b' ');
    i64::from(of_block - of_field + of_spaces)
}

/// The value of a numeric field, which has at most 12 bytes.
pub fn number(field: &[u8]) -> Option<i64> {
    const BASE_256_FLAG: u8 = 0x80;
    match field {
        [first, rest @ ..] if first & BASE_256_FLAG != 0 => base_256(*first, rest),
        _ => octal(field),
    }
}

/// The value of a numeric field that may not be negative.
pub fn unsigned(field: &[u8]) -> Option<u64> {
    number(field)?.try_into().ok()
}

/// GNU tar writes a number that octal cannot hold in two's complement, highest byte first.
fn base_256(first: u8, rest: &[u8]) -> Option<i64> {
    // The first bit only flags the form. The two shifts replace it with a copy of the sign bit after it.
    let highest = (first << 1).cast_signed() >> 1;
    let mut value = i128::from(highest);
    for &byte in rest {
        value = (value << 8) | i128::from(byte);
    }
    value.try_into().ok()
}

/// Spaces and zero bytes may surround the digits. A field without digits is 0.
fn octal(field: &[u8]) -> Option<i64> {
    let padding = field.iter().take_while(|&&byte| byte == b' ' || byte == 0).count();
    let mut value = 0;
    for &digit in text(&field[padding..]).trim_ascii_end() {
        if !matches!(digit, b'0'..=b'7') {
            return None;
        }
        value = value * 8 + i64::from(digit - b'0');
    }
    Some(value)
}

/// A field up to its first zero byte.
pub fn text(field: &[u8]) -> &[u8] {
    match field.find_byte(0) {
        Some(end) => &field[..end],
        None => field,
    }
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn numbers_in_every_spelling() {
        assert_eq!(number(b"0000644\0"), Some(0o644));
        assert_eq!(number(b"   644 \0"), Some(0o644));
        assert_eq!(number(b"\0\0\0\0\0\0\0\0"), Some(0));
        assert_eq!(number(b"\x80\0\0\0\0\0\0\x02\0\0\0\0"), Some(1 << 33));
        assert_eq!(number(&[0xff; 12]), Some(-1));
        assert_eq!(number(b"0000648\0"), None);
        assert_eq!(number(b"\x80\x01\0\0\0\0\0\0\0\0\0\0"), None);
    }
}
