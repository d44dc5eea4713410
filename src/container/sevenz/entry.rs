//! What a 7z says of one member.

use sevenz_rust2::ArchiveEntry;

use crate::{
    container::zip::format::{NT_EPOCH, from_nt_time},
    model::{Kind, Member, MemberPath},
};

/// Among the Windows attributes, this says that the upper half is a Unix mode.
const HAS_UNIX_MODE: u32 = 0x8000;
/// Windows counts time in steps of 100 nanoseconds.
const TICKS_PER_SECOND: u128 = 10_000_000;

/// With `attributes`, the member also carries what only a receipt can hold.
pub(super) fn member(entry: &ArchiveEntry, ordinal: usize, attributes: bool) -> Member {
    let mode = (entry.has_windows_attributes && entry.windows_attributes & HAS_UNIX_MODE != 0)
        .then_some(entry.windows_attributes >> 16);
    let kind = match mode.map(Kind::of_mode) {
        _ if entry.is_directory && !entry.has_stream => Kind::Folder,
        Some(Kind::Symlink) => Kind::Symlink,
        _ => Kind::File,
    };
    let mut member = Member {
        ordinal,
        path: MemberPath::new(&entry.name),
        kind,
        size: entry.size,
        modified: from_nt_time(entry.last_modified_date.into()).filter(|_| entry.has_last_modified_date),
        mode: mode.map(|mode| mode as u16 & 0o7777),
        ..Member::default()
    };
    if attributes {
        add_attributes(&mut member, entry);
    }
    member
}

fn add_attributes(member: &mut Member, entry: &ArchiveEntry) {
    if entry.has_creation_date {
        member.add_attribute("LIBARCHIVE.creationtime", pax_time(entry.creation_date.into()));
    }
    if entry.has_access_date {
        member.add_attribute("atime", pax_time(entry.access_date.into()));
    }
    let is_past_year_9999 = entry.has_last_modified_date && member.modified.is_none();
    if is_past_year_9999 {
        member.add_attribute("mtime", pax_time(entry.last_modified_date.into()));
    }
    if entry.has_windows_attributes {
        member.add_attribute("7z.attributes", format!("{:08x}", entry.windows_attributes));
    }
}

/// Seconds since 1970, with a sign and a fraction, as a pax header has them.
fn pax_time(nt_ticks: u64) -> String {
    let ticks = i128::from(nt_ticks) - NT_EPOCH;
    let sign = if ticks < 0 { "-" } else { "" };
    let ticks = ticks.unsigned_abs();
    format!("{sign}{}.{:07}", ticks / TICKS_PER_SECOND, ticks % TICKS_PER_SECOND)
}
