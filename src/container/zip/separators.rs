//! A zip must part its folders with slashes (APPNOTE 4.4.17), but PowerShell and other tools write backslashes.
//! On Unix a backslash can also be a part of a name, so it counts as a separator only in these cases:
//!
//! - The member was packed on Windows, and its name is UTF-8 and has no slash.
//! - No name in the whole zip has a slash, and fonds did not write the zip.

use bstr::ByteSlice;

use super::{format, header::ZipHeader};
use crate::{
    container::contents::ContainerContents,
    model::{Fault, Kind, MemberPath},
};

const WINDOWS_HOSTS: [u8; 4] =
    [format::HOST_DOS, format::HOST_NTFS, format::HOST_NTFS_OF_INFO_ZIP, format::HOST_VFAT];

/// The member's name, as far as its own header can tell.
pub fn name_of(header: &ZipHeader) -> Vec<u8> {
    let name = header.unicode_or_plain_name();
    let is_from_windows = WINDOWS_HOSTS.contains(&header.central.host);
    if is_from_windows && !name.contains(&b'/') && name.is_utf8() { with_slashes(name) } else { name.into() }
}

/// Whether this header shows that its writer parts folders with slashes.
pub fn shows_slashes(header: &ZipHeader) -> bool {
    let made_by = u16::from_le_bytes([header.central.version, header.central.host]);
    made_by == format::MADE_BY_FONDS || header.unicode_or_plain_name().contains(&b'/')
}

/// Takes the backslashes for separators, in a zip of which no header [`shows_slashes`].
pub fn part_at_backslashes(contents: &mut ContainerContents) -> Result<(), Fault> {
    for ordinal in 0..contents.members.len() {
        let member = &contents.members[ordinal];
        if !member.path.bytes().contains(&b'\\') {
            continue;
        }
        let name = with_slashes(member.path.bytes());
        let kind = if member.size == 0 && name.ends_with(b"/") { Kind::Folder } else { member.kind };
        contents.respell(ordinal, MemberPath::new(name), kind)?;
    }
    Ok(())
}

/// In Shift JIS and its like, the byte of a backslash can be the second half of a character. The first half is
/// never ASCII, so in a name that is not UTF-8 only a backslash behind ASCII is sure to be one.
fn with_slashes(name: &[u8]) -> Vec<u8> {
    let is_utf8 = name.is_utf8();
    let mut converted = name.to_vec();
    for index in memchr::memchr_iter(b'\\', name) {
        if is_utf8 || name[..index].last().is_none_or(u8::is_ascii) {
            converted[index] = b'/';
        }
    }
    converted
}

#[cfg(test)]
mod tests {
    use super::with_slashes;

    #[test]
    fn half_of_a_character_is_no_separator() {
        assert_eq!(with_slashes("表\\a\\".as_bytes()), "表/a/".as_bytes());
        assert_eq!(with_slashes(b"data\\\x95\\.txt"), b"data/\x95\\.txt");
    }
}
