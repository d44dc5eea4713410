//! Zip writers differ in where they put a member's name, time and mode. The functions here turn a header
//! into a member, and hold all the rules for which field counts.

use std::sync::Arc;

use jiff::Timestamp;

use super::{format, header::ZipHeader, separators};
use crate::{
    container::{contents::permissions_of, nt_time::from_nt_time},
    model::{Kind, Member, MemberPath, Owner},
};

/// These extra fields become fields of a member. The others are its attributes.
const EXTRAS_IN_MEMBER: [u16; 4] =
    [format::EXTRA_ZIP64, format::EXTRA_TIME, format::EXTRA_UNICODE_PATH, format::EXTRA_OWNER];
const UNIX_HOSTS: [u8; 2] = [format::HOST_UNIX, format::HOST_MACOS];
/// In this year, seconds since 1970 outgrow a signed 32-bit number.
const YEAR_OF_UNIX_OVERFLOW: i16 = 2038;

/// The member that a header describes. `offset` is where its local header lies in the file.
pub fn member_of(header: &ZipHeader, ordinal: usize, offset: u64) -> Member {
    let name = separators::name_of(header);
    let mode = unix_mode_of(header);
    let kind = if header.size == 0 && name.ends_with(b"/") {
        Kind::Folder
    } else if mode.map(Kind::of_mode) == Some(Kind::Symlink) {
        Kind::Symlink
    } else {
        Kind::File
    };
    Member {
        ordinal,
        path: MemberPath::new(name),
        kind,
        size: header.size,
        offset,
        packed: Some(header.packed_size),
        modified: modified_time_of(header),
        mode: mode.map(|mode| permissions_of(mode.into())),
        ..Member::default()
    }
}

/// Gives the member its owner, its comment and the extra fields that have no other place.
pub fn add_attributes(member: &mut Member, header: &ZipHeader, previous_owner: &mut Option<Arc<Owner>>) {
    if let Some(ids) = header.extra_fields().owner() {
        member.owner = Owner::shared(previous_owner, (ids.uid, ids.gid), b"", b"");
    }
    if !header.comment().is_empty() {
        member.add_attribute("comment", header.comment());
    }
    for field in header.extra_fields() {
        if !EXTRAS_IN_MEMBER.contains(&field.id) {
            member.add_attribute(format!("zip.extra.{:04x}", field.id), field.data);
        }
    }
}

/// A Unix host puts the mode in the high half of the external attributes. Windows tools leave that half zero.
fn unix_mode_of(header: &ZipHeader) -> Option<u32> {
    let mode = header.central.external_attributes >> 16;
    if mode == 0 || !UNIX_HOSTS.contains(&header.central.host) {
        return None;
    }
    Some(mode)
}

/// The most exact of the times that the header has.
fn modified_time_of(header: &ZipHeader) -> Option<Timestamp> {
    if let Some(time) = header.extra_fields().modified_in_nt_ticks().and_then(from_nt_time) {
        return Some(time);
    }
    unix_time_of(header).or_else(|| format::from_dos_time(header.dos_time))
}

fn unix_time_of(header: &ZipHeader) -> Option<Timestamp> {
    let seconds = header.extra_fields().modified_in_unix_seconds()?;
    // As in Info-ZIP, the DOS time settles whether the top bit is a sign.
    let seconds = if format::year_of_dos_time(header.dos_time) >= YEAR_OF_UNIX_OVERFLOW {
        i64::from(seconds)
    } else {
        i64::from(seconds.cast_signed())
    };
    Timestamp::from_second(seconds).ok()
}
