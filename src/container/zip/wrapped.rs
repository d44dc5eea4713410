//! Past 4 GiB a zip needs zip64. The Archive Utility of macOS long did without, as did old versions of Java:
//! they wrote the low 32 bits of each size and offset, so that the numbers *wrap* round.
//!
//! The high bits are recovered from the file itself. A local header lies at one of the few places that fit its
//! offset, the data reaches up to the next header, and the content is as long as the data unpacks to. Every
//! check of the reader then applies to the recovered numbers, so a wrong one cannot pass.

use super::{end::ZipEnd, entry::DirectoryEntry, format};
use crate::{
    model::{Fault, Member},
    store::Source,
};

/// A 32-bit field wraps round at this value.
const WRAP: u64 = 1 << 32;
/// Deflate can spend as little as two bits on 258 bytes.
const BEST_DEFLATE_RATIO: u64 = 1032;

/// Whether `value` is what a 32-bit field that holds `field` may stand for.
pub fn fits(field: u64, value: u64) -> bool {
    field == value % WRAP
}

/// Whether a 32-bit field would hold the same for both values.
pub fn have_same_field(one: u64, other: u64) -> bool {
    fits(one % WRAP, other)
}

/// Moves each member to the place where its local header lies, and returns whether any has moved.
///
/// If the directory's own offset has wrapped, it looks as if a multiple of 4 GiB had been put in front of the
/// zip. Where that is what happened, the members are found where they are already thought to be.
pub fn recover_offsets(source: &Source, end: &ZipEnd, members: &mut [Member]) -> Result<bool, Fault> {
    if end.is_zip64 || end.offset_shift < WRAP {
        return Ok(false);
    }
    let mut has_moved = false;
    let mut after_previous = 0;
    for member in members {
        let lowest = member.offset % WRAP;
        // The directory is nearly always in the order of the file, so the first place is mostly the right one.
        let likeliest = least_that_fits(lowest, after_previous);
        let later = (likeliest..end.directory.start).step_by(WRAP as usize);
        let earlier = (lowest..likeliest).step_by(WRAP as usize);
        let found = first_local_header(source, later.chain(earlier))?;
        if let Some(offset) = found {
            has_moved |= offset != member.offset;
            after_previous = offset + 1;
        }
        member.offset = found.unwrap_or(likeliest);
    }
    Ok(has_moved)
}

fn first_local_header(source: &Source, places: impl Iterator<Item = u64>) -> Result<Option<u64>, Fault> {
    for place in places {
        if source.read_range(place, format::SIGNATURE_BYTES)? == format::LOCAL_HEADER {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

/// Gives the member's data every whole 4 GiB that its part of the file has to spare. The size of a deflated
/// member is then only the least that is possible, until the member is measured.
pub fn recover_sizes(member: &mut Member, entry: &DirectoryEntry) {
    let recorded = member.packed.unwrap_or(0);
    let spare = entry.limit.saturating_sub(member.offset).saturating_sub(recorded);
    if entry.is_zip64 || spare < WRAP {
        return;
    }
    let packed = recorded + spare / WRAP * WRAP;
    // Deflate spends at most nine bits on a byte, unless it wastes them.
    let least_size = if entry.method == format::STORED { packed } else { packed / 8 * 7 };
    member.packed = Some(packed);
    member.size = least_that_fits(member.size, least_size);
}

/// Whether the member's data could unpack to 4 GiB more than the member's size.
pub fn may_be_larger(member: &Member, entry: &DirectoryEntry) -> bool {
    let most = member.packed.unwrap_or(0).saturating_mul(BEST_DEFLATE_RATIO);
    entry.method == format::DEFLATED && !entry.is_zip64 && most.saturating_sub(member.size) >= WRAP
}

/// The least number from `least` on that [`fits`] the field.
fn least_that_fits(field: u64, least: u64) -> u64 {
    field + least.saturating_sub(field).next_multiple_of(WRAP)
}
