//! A zip is read from its end, where the end record says where the directory lies. A large zip also has a
//! zip64 end record with wider fields, and a locator that points to it:
//!
//! ```text
//! members | directory | zip64 end record | zip64 locator | end record | comment
//! ```
//!
//! An end record is accepted only if it agrees with the zip64 record, and a directory starts where it says.

use std::ops::Range;

use memchr::memmem;

use super::format;
use crate::{
    container::fields::FieldReader,
    model::{Fault, FaultKind},
    store::Source,
};

/// Most zips end with their end record, so a short search comes first. A comment or padding can push the
/// record further back.
const SEARCH_LENGTHS: [usize; 2] = [1 << 10, 2 << 20];
/// Other bytes can look like an end record. One search tries no more places than this.
const MOST_CANDIDATES: usize = 64;

/// What the end of a zip says about the zip.
pub struct ZipEnd {
    /// Where the directory lies in the file.
    pub directory: Range<u64>,
    /// The number of entries that the directory should have.
    pub entries: u64,
    pub is_zip64: bool,
    /// The number of bytes that were put in front of the zip without correcting its offsets.
    pub offset_shift: u64,
    pub comment: Vec<u8>,
    /// The number of bytes in the file after the comment.
    pub bytes_after: u64,
}

impl ZipEnd {
    /// Whether the end record fits a directory of so many entries. Without zip64, writers let a count that
    /// exceeds 16 bits wrap round, or stop at the largest value.
    pub fn fits_entry_count(&self, found: u64) -> bool {
        const LARGEST: u64 = u16::MAX as u64;
        if self.is_zip64 || found <= LARGEST {
            return self.entries == found;
        }
        self.entries == LARGEST || self.entries == found & LARGEST
    }
}

/// The fields that the end record and the zip64 end record both have, in their order.
#[derive(Clone, Copy)]
struct DirectoryFields {
    this_disk: u64,
    /// The disk on which the directory starts.
    directory_disk: u64,
    entries_on_this_disk: u64,
    entries: u64,
    directory_size: u64,
    directory_offset: u64,
}

/// The end of central directory record (APPNOTE 4.3.16).
struct EndRecord<'a> {
    fields: DirectoryFields,
    comment: &'a [u8],
    bytes_after: u64,
}

impl<'a> EndRecord<'a> {
    /// The size of the record without its comment.
    const FIXED_BYTES: usize = 22;

    /// `bytes` run from the record's signature to the end of the file.
    fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let mut record = FieldReader::new(bytes);
        let _signature = record.u32();
        let fields = DirectoryFields {
            this_disk: record.u16().into(),
            directory_disk: record.u16().into(),
            entries_on_this_disk: record.u16().into(),
            entries: record.u16().into(),
            directory_size: record.u32().into(),
            directory_offset: record.u32().into(),
        };
        let comment_length = usize::from(record.u16());
        if bytes.len() == Self::FIXED_BYTES && comment_length > 0 {
            // A cut is unlikely to fall on this very byte, and a flipped bit in the length does just this.
            return Err(Fault::malformed("the zip's end record announces a comment, but none follows"));
        }
        if bytes.len() < Self::FIXED_BYTES + comment_length {
            return Err(Fault::truncated("the zip's end record"));
        }
        let comment = record.bytes(comment_length);
        Ok(Self { fields, comment, bytes_after: record.rest().len() as u64 })
    }

    /// Whether each field holds the low bits of the zip64 record's field, or else its own largest value.
    fn agrees_with(&self, zip64: &DirectoryFields) -> bool {
        let own = &self.fields;
        stands_for(own.this_disk, zip64.this_disk, u16::MAX.into())
            && stands_for(own.directory_disk, zip64.directory_disk, u16::MAX.into())
            && stands_for(own.entries_on_this_disk, zip64.entries_on_this_disk, u16::MAX.into())
            && stands_for(own.entries, zip64.entries, u16::MAX.into())
            && stands_for(own.directory_size, zip64.directory_size, u32::MAX.into())
            && stands_for(own.directory_offset, zip64.directory_offset, u32::MAX.into())
    }
}

fn stands_for(narrow: u64, wide: u64, largest_narrow: u64) -> bool {
    narrow == largest_narrow || narrow == wide & largest_narrow
}

/// The zip64 end of central directory locator (APPNOTE 4.3.15).
struct Zip64Locator {
    record_offset: u64,
}

impl Zip64Locator {
    const BYTES: usize = 20;

    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut locator = FieldReader::after_signature(bytes, format::END64_LOCATOR)?;
        let _record_disk = locator.u32();
        let record_offset = locator.u64();
        let _disks = locator.u32();
        Some(Self { record_offset })
    }
}

/// The zip64 end of central directory record (APPNOTE 4.3.14).
struct Zip64EndRecord {
    /// Where the record starts in the file.
    start: u64,
    /// The size of the record without its signature and this field.
    size_of_rest: u64,
    fields: DirectoryFields,
}

impl Zip64EndRecord {
    /// The size of the record without its extensible data, which few zips have.
    const FIXED_BYTES: usize = 56;
    const SIGNATURE_AND_SIZE_BYTES: u64 = 12;

    fn parse(bytes: &[u8], start: u64) -> Option<Self> {
        let mut record = FieldReader::after_signature(bytes, format::END64)?;
        let size_of_rest = record.u64();
        let _version_made_by = record.u16();
        let _version_needed = record.u16();
        let fields = DirectoryFields {
            this_disk: record.u32().into(),
            directory_disk: record.u32().into(),
            entries_on_this_disk: record.u64(),
            entries: record.u64(),
            directory_size: record.u64(),
            directory_offset: record.u64(),
        };
        Some(Self { start, size_of_rest, fields })
    }

    fn ends_at(&self, position: u64) -> bool {
        self.size_of_rest.checked_add(self.start + Self::SIGNATURE_AND_SIZE_BYTES) == Some(position)
    }
}

/// Whether the file ends as a zip does.
pub fn ends_zip(source: &Source) -> Result<bool, Fault> {
    let is_found = find(source).is_ok();
    source.check_reads()?;
    Ok(is_found)
}

/// Finds the last sound end record. If there is none, the fault is that of the last unsound record.
pub fn find(source: &Source) -> Result<ZipEnd, Fault> {
    let mut first_fault = None;
    for length in SEARCH_LENGTHS {
        let tail_start = source.size().saturating_sub(length as u64);
        let tail = source.read_range(tail_start, length)?;
        for index in memmem::rfind_iter(&tail, format::END).take(MOST_CANDIDATES) {
            match read_end_at(source, tail_start + index as u64, &tail[index..]) {
                Ok(end) => return Ok(end),
                Err(fault) if fault.is_damage() => first_fault = first_fault.or(Some(fault)),
                Err(fault) => return Err(fault),
            }
        }
    }
    if ends_in_record_without_signature(source)? {
        return Err(Fault::malformed("the signature of the zip's end record is corrupt"));
    }
    Err(first_fault.unwrap_or_else(|| {
        Fault::new(FaultKind::Truncated, "the zip's directory is gone: the file has no end record")
    }))
}

/// Whether the last bytes of the file lead to a directory as an end record would. Such a file is not cut off.
fn ends_in_record_without_signature(source: &Source) -> Result<bool, Fault> {
    let position = source.size().saturating_sub(EndRecord::FIXED_BYTES as u64);
    let bytes = source.read_range(position, EndRecord::FIXED_BYTES)?;
    Ok(read_end_at(source, position, &bytes).is_ok_and(|end| !end.directory.is_empty()))
}

/// Reads and checks the end record at `position`. `bytes` are those of the file from there on.
fn read_end_at(source: &Source, position: u64, bytes: &[u8]) -> Result<ZipEnd, Fault> {
    let record = EndRecord::parse(bytes)?;
    let zip64 = find_zip64_record(source, position)?;
    let (fields, directory_end) = match &zip64 {
        Some(zip64) => (zip64.fields, zip64.start),
        None => (record.fields, position),
    };
    if fields.this_disk > 0 && fields.directory_disk > 0 {
        let message = "it is the last part of a split zip; join the parts with `zip -s 0`";
        return Err(Fault::new(FaultKind::Unsupported, message));
    }

    // The directory is found by its size, since its offset is too low if something was put in front.
    let directory_start = directory_end.checked_sub(fields.directory_size).ok_or_else(disagreement)?;
    let offset_shift = directory_start.checked_sub(fields.directory_offset).ok_or_else(disagreement)?;
    let directory = directory_start..directory_end;
    if !directory.is_empty() && !starts_central_header(source, directory.start)? {
        return Err(disagreement());
    }
    let is_on_one_disk =
        fields.entries_on_this_disk == fields.entries && fields.this_disk == fields.directory_disk;
    if !is_on_one_disk || !record.agrees_with(&fields) {
        return Err(disagreement());
    }
    Ok(ZipEnd {
        directory,
        entries: fields.entries,
        is_zip64: zip64.is_some(),
        offset_shift,
        comment: record.comment.into(),
        bytes_after: record.bytes_after,
    })
}

fn starts_central_header(source: &Source, position: u64) -> Result<bool, Fault> {
    Ok(source.read_range(position, format::SIGNATURE_BYTES)? == format::CENTRAL_HEADER)
}

fn disagreement() -> Fault {
    Fault::malformed("the zip's end record disagrees with its directory")
}

/// Returns the zip64 end record, or `None` if no locator precedes the end record.
fn find_zip64_record(source: &Source, end_record_start: u64) -> Result<Option<Zip64EndRecord>, Fault> {
    let Some(locator_start) = end_record_start.checked_sub(Zip64Locator::BYTES as u64) else {
        return Ok(None);
    };
    let locator_bytes = source.read_range(locator_start, Zip64Locator::BYTES)?;
    let Some(locator) = Zip64Locator::parse(&locator_bytes) else { return Ok(None) };
    // Bytes put in front of the zip make the locator's offset wrong, so the usual place is tried too.
    let usual_start = locator_start.saturating_sub(Zip64EndRecord::FIXED_BYTES as u64);
    for start in [locator.record_offset, usual_start] {
        let bytes = source.read_range(start, Zip64EndRecord::FIXED_BYTES)?;
        if let Some(record) = Zip64EndRecord::parse(&bytes, start)
            && record.ends_at(locator_start)
        {
            return Ok(Some(record));
        }
    }
    Err(Fault::malformed("the zip64 end record is corrupt"))
}
