//! A zip's members are listed from its central directory (APPNOTE 4.3.12). If the directory is lost, the
//! damage is reported, and as many members as possible are listed from their local headers.
//!
//! Each member is given a part of the file that ends where the next member starts, and is never read past it.

use std::{ops::Range, sync::Arc};

use super::{
    end::{self, ZipEnd},
    entry::DirectoryEntry,
    format,
    header::{HeaderKind, ZipHeader},
    member,
    names::NameChecker,
    separators, stray, wrapped,
};
use crate::{
    container::{
        access::Attributes,
        contents::{ContainerContents, check_member_count},
    },
    model::{Code, Fault, Finding, Member, Owner},
    store::{Source, Span},
};

/// One wrong size or offset makes at most this many entries overlap. More are the sign of a zip bomb.
const MOST_OVERLAPS_BY_DAMAGE: usize = 2;

/// The members of a zip, with an entry for each.
pub struct ZipListing {
    /// Each member's entry lies at the member's ordinal.
    pub entries: Vec<DirectoryEntry>,
    pub contents: ContainerContents,
    /// The zip is larger than 4 GiB, and has only the low 32 bits of its offsets.
    pub is_wrapped: bool,
    pub names: NameChecker,
    /// Some header has shown that the writer parts folders with slashes.
    uses_slashes: bool,
    attributes: Attributes,
    previous_owner: Option<Arc<Owner>>,
}

pub fn list(source: &Source, attributes: Attributes) -> Result<ZipListing, Fault> {
    match list_from_directory(source, attributes) {
        Ok(listing) => Ok(listing),
        Err(fault) => {
            let mut listing = ZipListing::new(attributes);
            listing.contents.break_off(explain_lost_directory(source, fault)?, None)?;
            listing.read_local_headers(source)?;
            Ok(listing)
        }
    }
}

fn list_from_directory(source: &Source, attributes: Attributes) -> Result<ZipListing, Fault> {
    let end = end::find(source)?;
    let mut listing = ZipListing::new(attributes);
    listing.read_central_headers(source, &end)?;
    listing.check_entry_count(&end);
    listing.names = NameChecker::new(&end);
    listing.is_wrapped = wrapped::recover_offsets(source, &end, &mut listing.contents.members)?;
    listing.limit_members_to_their_parts()?;
    if listing.is_wrapped {
        listing.recover_sizes();
    }
    if !listing.uses_slashes {
        separators::part_at_backslashes(&mut listing.contents)?;
    }
    listing.note_bytes_around_zip(source, &end)?;
    if !end.comment.is_empty() {
        listing.contents.attributes.push((b"comment".into(), end.comment));
    }
    Ok(listing)
}

/// Returns the fault to report for a directory that cannot be read. If the file does not start like a zip
/// either, that says more than what is wrong with the directory.
fn explain_lost_directory(source: &Source, fault: Fault) -> Result<Fault, Fault> {
    let head = source.read_range(0, format::SIGNATURE_BYTES)?;
    if !fault.is_damage() || format::starts_zip(&head) {
        Ok(fault)
    } else if head == [0; format::SIGNATURE_BYTES] {
        Ok(Fault::malformed("it should be a zip, but starts with zeros and has no sound directory"))
    } else {
        Ok(Fault::malformed("it should be a zip, but neither starts nor ends like one"))
    }
}

/// Whether the first `length` bytes of the file are the mark of a split zip, and nothing else.
fn is_split_mark(source: &Source, length: u64) -> Result<bool, Fault> {
    if length != format::SIGNATURE_BYTES as u64 {
        return Ok(false);
    }
    Ok(format::SPLIT_MARKS.contains(&&source.read_range(0, format::SIGNATURE_BYTES)?[..]))
}

impl ZipListing {
    fn new(attributes: Attributes) -> Self {
        Self {
            entries: Vec::new(),
            contents: ContainerContents::default(),
            is_wrapped: false,
            names: NameChecker::default(),
            uses_slashes: false,
            attributes,
            previous_owner: None,
        }
    }

    /// Reads the whole directory, however many entries the end record counts.
    fn read_central_headers(&mut self, source: &Source, end: &ZipEnd) -> Result<(), Fault> {
        // A count that the directory has no room for is damage, and must not be taken for a limit.
        let room = (end.directory.end - end.directory.start) / format::CENTRAL_HEADER_BYTES;
        check_member_count(end.entries.min(room))?;
        let mut span = Span::of(source);
        span.select(end.directory.start, end.directory.end);
        let mut header = ZipHeader::default();
        while span.remaining() > 0 {
            let header_offset = span.position();
            let is_header = header.read(&mut span, HeaderKind::Central)?;
            if !is_header {
                let number = self.entries.len() + 1;
                return Err(Fault::malformed(format!("entry {number} of the zip's directory is corrupt")));
            }
            let offset = header.central.local_header_offset.saturating_add(end.offset_shift);
            self.add(&header, header_offset, offset..end.directory.start)?;
        }
        Ok(())
    }

    fn check_entry_count(&mut self, end: &ZipEnd) {
        let found = self.entries.len() as u64;
        if !end.fits_entry_count(found) {
            let message =
                format!("the zip's end record counts {} entries, but its directory has {found}", end.entries);
            self.contents.findings.push(Fault::malformed(message).into());
        } else if end.entries != found {
            let message =
                format!("it has {found} entries but no zip64, so its end record counts {}", end.entries);
            self.contents.findings.push(Finding::new(Code::Zip64Missing, message));
        }
    }

    fn recover_sizes(&mut self) {
        for (member, entry) in self.contents.members.iter_mut().zip(&self.entries) {
            wrapped::recover_sizes(member, entry);
        }
        let message = "it is larger than 4 GiB but has no zip64, so its offsets and sizes wrap round";
        self.contents.findings.push(Finding::new(Code::Zip64Missing, message));
    }

    /// Ends each member's part of the file where the next member starts.
    fn limit_members_to_their_parts(&mut self) -> Result<(), Fault> {
        let mut in_file_order: Vec<&Member> = self.contents.members.iter().collect();
        in_file_order.sort_by_key(|member| member.offset);
        let mut overlaps = 0;
        for [member, next] in in_file_order.array_windows() {
            let entry = &mut self.entries[member.ordinal];
            entry.limit = entry.limit.min(next.offset);
            let room = next.offset - member.offset;
            if room == 0 || room < member.packed.unwrap_or(0) {
                overlaps += 1;
            }
        }
        if overlaps > MOST_OVERLAPS_BY_DAMAGE {
            return Err(Fault::limit(format!("{overlaps} of its entries overlap, as in a zip bomb")));
        }
        Ok(())
    }

    fn note_bytes_around_zip(&mut self, source: &Source, end: &ZipEnd) -> Result<(), Fault> {
        let first_member_start = self.contents.members.iter().map(|member| member.offset).min();
        let zip_start = first_member_start.unwrap_or(end.directory.start);
        let zip_end = source.size() - end.bytes_after;
        self.contents.has_prefix = zip_start > 0 && !is_split_mark(source, zip_start)?;
        if self.contents.has_prefix
            && let Some(finding) = stray::finding_for(source, 0..zip_start, "before the first entry")?
        {
            self.contents.findings.push(finding);
        }
        if let Some(finding) = stray::finding_for(source, zip_end..source.size(), "after the end record")? {
            self.contents.findings.push(finding);
        }
        Ok(())
    }

    /// Follows the local headers from the start of the file, for as long as they state their sizes.
    fn read_local_headers(&mut self, source: &Source) -> Result<(), Fault> {
        let mut span = Span::of(source);
        let mut header = ZipHeader::default();
        loop {
            let offset = span.position();
            let is_header = header.read(&mut span, HeaderKind::Local)?;
            if !is_header || header.has_descriptor() {
                return Ok(());
            }
            let data_end = span.position().saturating_add(header.packed_size);
            self.add(&header, offset, offset..data_end)?;
            span.jump_to(data_end);
        }
    }

    /// Adds the member that has this part of the file.
    fn add(&mut self, header: &ZipHeader, header_offset: u64, part: Range<u64>) -> Result<(), Fault> {
        let ordinal = self.entries.len();
        let mut member = member::member_of(header, ordinal, part.start);
        self.uses_slashes = self.uses_slashes || separators::shows_slashes(header);
        if self.attributes == Attributes::Keep {
            member::add_attributes(&mut member, header, &mut self.previous_owner);
        }
        if !matches!(header.method, format::STORED | format::DEFLATED) {
            self.contents.in_other_methods.push(ordinal);
        }
        self.contents.crc32s.push(header.crc);
        self.entries.push(DirectoryEntry {
            flags: header.flags,
            method: header.method,
            crc: header.crc,
            name_crc: crc32fast::hash(header.name()),
            is_zip64: header.has_zip64_field(),
            header_offset,
            limit: part.end,
        });
        self.contents.add(member)
    }
}
