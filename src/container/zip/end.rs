//! Finds a zip's end record, and from it the central directory.

use std::ops::Range;

use memchr::memmem;

use super::format::{self, Fields};
use crate::{
    model::{Fault, FaultKind},
    store::Source,
};

const END_BYTES: usize = 22;
const LOCATOR_BYTES: usize = 20;
const END64_BYTES: usize = 56;
/// Most zips end with their end record; a comment or padding can push it this far back.
const SEARCHES: [usize; 2] = [1 << 10, 2 << 20];

pub struct End {
    pub directory: Range<u64>,
    pub entries: u64,
    /// Without zip64, writers let the count wrap or saturate.
    pub count_is_exact: bool,
    /// What was put in front of the zip without correcting its offsets.
    pub shift: u64,
    pub comment: Vec<u8>,
    pub bytes_after: u64,
}

pub fn ends_zip(source: &Source) -> Result<bool, Fault> {
    let found = find(source).is_ok();
    source.check_reads().map(|()| found)
}

pub fn find(source: &Source) -> Result<End, Fault> {
    let mut first_fault = None;
    for length in SEARCHES {
        let start = source.size().saturating_sub(length as u64);
        let tail = source.read_range(start, length)?;
        for at in memmem::rfind_iter(&tail, format::END).take(64) {
            match read_at(source, start + at as u64, &tail[at..]) {
                Err(fault) if fault.is_damage() => _ = first_fault.get_or_insert(fault),
                found => return found,
            }
        }
    }
    Err(first_fault.unwrap_or_else(|| {
        Fault::new(FaultKind::Truncated, "the zip's directory is gone: the file has no end record")
    }))
}

fn read_at(source: &Source, position: u64, bytes: &[u8]) -> Result<End, Fault> {
    let corrupt = || Fault::malformed("the zip's end record disagrees with its directory");
    let mut fields = Fields(&bytes[4..]);
    let short = [2, 2, 2, 2, 4, 4].map(|length| fields.number(length));
    let comment_length = usize::from(fields.short());
    if bytes.len() < END_BYTES + comment_length {
        return Err(Fault::truncated("the zip's end record"));
    }
    let comment = fields.bytes(comment_length).into();
    let wide = read_zip64(source, position)?;
    let (directory_end, values) = wide.unwrap_or((position, short));
    let saturated = [0xffff, 0xffff, 0xffff, 0xffff, format::IN_ZIP64, format::IN_ZIP64];
    let agrees =
        |index: usize| short[index] == saturated[index] || short[index] == values[index] & saturated[index];
    let [disk, directory_disk, entries_here, entries, size, offset] = values;
    if disk > 0 && directory_disk > 0 {
        return Err(Fault::new(
            FaultKind::Unsupported,
            "it is the last part of a split zip; join the parts with `zip -s 0`",
        ));
    }
    let start = directory_end.checked_sub(size).ok_or_else(corrupt)?;
    let shift = start.checked_sub(offset).ok_or_else(corrupt)?;
    let starts_directory = size == 0 || source.read_range(start, 4)? == format::CENTRAL_HEADER;
    if !(0..6).all(agrees) || entries_here != entries || disk != directory_disk || !starts_directory {
        return Err(corrupt());
    }
    let bytes_after = fields.0.len() as u64;
    Ok(End {
        directory: start..directory_end,
        entries,
        count_is_exact: wide.is_some(),
        shift,
        comment,
        bytes_after,
    })
}

/// The place and the values of the zip64 end record, if a locator precedes `position`.
fn read_zip64(source: &Source, position: u64) -> Result<Option<(u64, [u64; 6])>, Fault> {
    let Some(locator_at) = position.checked_sub(LOCATOR_BYTES as u64) else { return Ok(None) };
    let locator = source.read_range(locator_at, LOCATOR_BYTES)?;
    let Some(locator) = locator.strip_prefix(format::END64_LOCATOR) else { return Ok(None) };
    // The second place is where it lies when something was put in front of the zip.
    for start in [Fields(&locator[4..]).number(8), locator_at.saturating_sub(END64_BYTES as u64)] {
        let record = source.read_range(start, END64_BYTES)?;
        let Some(mut fields) = record.strip_prefix(format::END64).map(Fields) else { continue };
        if fields.number(8).checked_add(start + 12) == Some(locator_at) {
            let _versions = fields.bytes(4);
            return Ok(Some((start, [4, 4, 8, 8, 8, 8].map(|length| fields.number(length)))));
        }
    }
    Err(Fault::malformed("the zip64 end record is corrupt"))
}
