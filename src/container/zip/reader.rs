//! A zip's members are read in any order, once they are listed. A member is sound only if its content has the
//! directory's size and CRC, and its local header and data descriptor agree with the directory too.
//! Damage to one member is a finding about that member, and the other members are still read.

use std::io::BufRead;

use super::{
    descriptor::{self, DataDescriptor},
    directory,
    entry::DirectoryEntry,
    format,
    header::{HeaderKind, ZipHeader},
    methods::{self, Unpacking},
    names::NameChecker,
    stray, wrapped,
};
use crate::{
    container::{
        access::{Attributes, Indexed, MemberAccess},
        codec::{Decoded, Inflate},
        runs::Runs,
        visitor::{Content, FailingInput, Soundness, Visitor},
    },
    model::{Fault, FaultKind, Finding, Member},
    store::{Source, Span},
    threads::Control,
};

struct ListedZip<'a> {
    source: &'a Source<'a>,
    /// Each member's entry lies at the member's ordinal.
    entries: Vec<DirectoryEntry>,
    is_wrapped: bool,
    names: NameChecker,
}

pub fn open<'a>(source: &'a Source<'a>, attributes: Attributes) -> Result<MemberAccess<'a>, Fault> {
    let listing = directory::list(source, attributes)?;
    let zip =
        ListedZip { source, entries: listing.entries, is_wrapped: listing.is_wrapped, names: listing.names };
    Ok(MemberAccess::Indexed(Box::new(zip), listing.contents))
}

impl ListedZip<'_> {
    fn entry(&self, member: &Member) -> &DirectoryEntry {
        &self.entries[member.ordinal]
    }

    fn runs<'m>(&'m self, members: &'m [&'m Member]) -> Runs<'m> {
        Runs::new(self.source, members, 0, |member| self.entry(member).limit)
    }
}

impl Indexed for ListedZip<'_> {
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault> {
        let mut findings = Vec::new();
        let mut reader = ZipMemberReader::new(self);
        self.runs(members).read_each(&mut reader, visitor.wants_only_start(), |reader, member| {
            let about_member = reader.read_member(member, self.entry(member), visitor)?;
            self.source.check_reads().map_err(|fault| fault.in_member(&member.path))?;
            findings.extend(about_member.into_iter().map(|finding| finding.about(&member.path)));
            Ok(())
        })?;
        Ok(findings)
    }

    fn read_ahead(&self, members: &[&Member]) {
        self.runs(members).read_ahead();
    }

    /// The writers that let sizes wrap round also write data descriptors.
    fn doubts_size(&self, member: &Member) -> bool {
        let entry = self.entry(member);
        wrapped::may_be_larger(member, entry) && (self.is_wrapped || entry.has_descriptor())
    }

    fn corrected_size(&self, member: &Member) -> Result<Option<u64>, Fault> {
        let entry = self.entry(member);
        if !wrapped::may_be_larger(member, entry) {
            return Ok(None);
        }
        let measured = ZipMemberReader::new(self).inflated_size(member, entry);
        self.source.meter.control.check()?;
        self.source.check_reads().map_err(|fault| fault.in_member(&member.path))?;
        // Whatever else is wrong with the member is reported when it is read.
        Ok(measured.ok().filter(|&size| size != member.size && wrapped::have_same_field(size, member.size)))
    }
}

/// What one thread reuses from one member to the next.
struct ZipMemberReader<'a> {
    span: Span<'a>,
    /// The local header of the member that is being read.
    local: ZipHeader,
    inflate: Inflate,
    /// This serves to read a central header again, which few members need.
    directory: Span<'a>,
    names: &'a NameChecker,
}

impl<'a> AsMut<Span<'a>> for ZipMemberReader<'a> {
    fn as_mut(&mut self) -> &mut Span<'a> {
        &mut self.span
    }
}

/// The data of a member, ready to be read.
struct OpenedData {
    unpacking: Unpacking,
    /// Where the data ends in the file.
    end: u64,
}

impl<'a> ZipMemberReader<'a> {
    fn new(zip: &'a ListedZip<'a>) -> Self {
        let source = zip.source;
        Self {
            span: Span::of(source),
            local: ZipHeader::default(),
            inflate: Inflate::new(),
            directory: Span::of(source),
            names: &zip.names,
        }
    }

    /// Gives the member to the visitor, and returns what is wrong with the member. This fails only if the
    /// visitor fails or the user cancels.
    fn read_member(
        &mut self,
        member: &Member,
        entry: &DirectoryEntry,
        visitor: &mut dyn Visitor,
    ) -> Result<Vec<Finding>, Fault> {
        let source = self.span.source;
        let control = &source.meter.control;
        let mut data = match self.open_data(member, entry) {
            Ok(data) => data,
            Err(fault) => {
                return deliver_unopened(
                    member,
                    truncated_only_if_cut(fault, entry, source),
                    visitor,
                    control,
                );
            }
        };
        let mut deliver = |input: &mut dyn BufRead| {
            Content::new(input, member.size, Some(entry.crc), control).deliver(member, visitor)
        };
        let soundness = match &mut data.unpacking {
            Unpacking::AsStored => deliver(&mut self.span)?,
            Unpacking::Inflate => {
                self.inflate.restart();
                deliver(&mut Decoded::new(&mut self.inflate, &mut self.span))?
            }
            Unpacking::Rare(decoder) => deliver(&mut Decoded::new(decoder.as_mut(), &mut self.span))?,
            Unpacking::Ppmd => match methods::ppmd_content(&mut self.span) {
                Ok(mut content) => deliver(&mut content)?,
                Err(fault) => deliver(&mut FailingInput(fault))?,
            },
        };
        if let Soundness::Faulty(fault) = soundness {
            return Ok(vec![truncated_only_if_cut(fault, entry, source).into()]);
        }
        match self.check_after_content(member, entry, &data) {
            Ok(findings) => Ok(findings),
            Err(fault) => Ok(vec![fault.into()]),
        }
    }

    /// The length of a deflated member's content, whatever its headers say.
    fn inflated_size(&mut self, member: &Member, entry: &DirectoryEntry) -> Result<u64, Fault> {
        self.span.plan_until(entry.limit);
        self.open_data(member, entry)?;
        let mut content = Decoded::new(&mut self.inflate, &mut self.span);
        let mut size = 0;
        loop {
            let length = content.fill_buf()?.len();
            if length == 0 {
                return Ok(size);
            }
            content.consume(length);
            size += length as u64;
        }
    }

    /// Reads the member's local header, and narrows the span to the member's data.
    fn open_data(&mut self, member: &Member, entry: &DirectoryEntry) -> Result<OpenedData, Fault> {
        self.span.select(member.offset, entry.limit);
        let is_header = self.local.read(&mut self.span, HeaderKind::Local)?;
        if !is_header {
            let offset = member.offset;
            let message = format!("its local header is not at byte {offset}, where the directory puts it");
            return Err(Fault::malformed(message));
        }
        if self.local.method != entry.method || is_encrypted(self.local.flags) != is_encrypted(entry.flags) {
            return Err(disagreement("how it is packed"));
        }
        if is_encrypted(entry.flags) {
            return Err(Fault::new(FaultKind::Encrypted, "it is encrypted"));
        }
        let start = self.span.position();
        let end = start.saturating_add(packed_size(member));
        if end > entry.limit {
            return Err(Fault::malformed("by its recorded size it overlaps what follows it"));
        }
        self.span.select(start, end);
        let unpacking = methods::unpacking_of(member, entry, &mut self.span)?;
        Ok(OpenedData { unpacking, end })
    }

    /// Checks all else in the member's part of the file, once its content has proved sound. The findings are
    /// about bytes there that belong to no member.
    fn check_after_content(
        &mut self,
        member: &Member,
        entry: &DirectoryEntry,
        data: &OpenedData,
    ) -> Result<Vec<Finding>, Fault> {
        if self.span.position() != data.end {
            return Err(Fault::malformed("its compressed data is shorter than the directory says"));
        }
        // Some writers announce a descriptor in both headers and write none. Their local header is complete.
        let omits_descriptor = entry.has_descriptor() && data.end == entry.limit;
        let expects_descriptor = self.local.has_descriptor() && !omits_descriptor;
        self.check_local_name(entry)?;
        self.check_local_values(member, entry, expects_descriptor)?;
        self.span.select(data.end, entry.limit);
        if expects_descriptor {
            let expected =
                DataDescriptor { crc: entry.crc, packed_size: packed_size(member), size: member.size };
            descriptor::check_and_skip(&mut self.span, &expected)?;
        }
        let mut findings = match &data.unpacking {
            Unpacking::Rare(decoder) => decoder.passed_over(),
            Unpacking::AsStored | Unpacking::Inflate | Unpacking::Ppmd => Vec::new(),
        };
        let rest = self.span.position()..entry.limit;
        if let Some(finding) = stray::finding_for(self.span.source, rest, "after this member")? {
            findings.push(finding);
        }
        Ok(findings)
    }

    fn check_local_name(&mut self, entry: &DirectoryEntry) -> Result<(), Fault> {
        if crc32fast::hash(self.local.name()) == entry.name_crc {
            return Ok(());
        }
        let mut central = ZipHeader::default();
        self.directory.jump_to(entry.header_offset);
        let is_header = central.read(&mut self.directory, HeaderKind::Central)?;
        if is_header && self.names.agree(&self.local, &central, self.span.source) {
            Ok(())
        } else {
            Err(disagreement("its name"))
        }
    }

    /// A local header may leave a value open if a data descriptor gives it.
    fn check_local_values(
        &self,
        member: &Member,
        entry: &DirectoryEntry,
        expects_descriptor: bool,
    ) -> Result<(), Fault> {
        let local = &self.local;
        let agrees = |field: u64, value: u64| {
            field == value
                || (expects_descriptor && matches!(field, 0 | format::IN_ZIP64))
                || (wrapped::fits(field, value) && !local.has_zip64_field())
        };
        if !agrees(local.crc.into(), entry.crc.into()) {
            return Err(disagreement("its CRC-32"));
        }
        if !agrees(local.size, member.size) || !agrees(local.packed_size, packed_size(member)) {
            return Err(disagreement("its size"));
        }
        Ok(())
    }
}

/// A flipped bit can make a member's data end too early, just as a cut does. But a member whose part of the
/// file is all there has not been cut.
fn truncated_only_if_cut(fault: Fault, entry: &DirectoryEntry, source: &Source) -> Fault {
    if fault.kind == FaultKind::Truncated && entry.limit <= source.size() {
        Fault::malformed("its data has the recorded length, but ends too early when it is unpacked")
    } else {
        fault
    }
}

/// Lets the visitor meet a member that could not be opened, and returns the finding that says why.
fn deliver_unopened(
    member: &Member,
    fault: Fault,
    visitor: &mut dyn Visitor,
    control: &Control,
) -> Result<Vec<Finding>, Fault> {
    let mut input = FailingInput(fault.clone());
    let _always_faulty = Content::new(&mut input, member.size, None, control).deliver(member, visitor)?;
    Ok(vec![fault.into()])
}

fn packed_size(member: &Member) -> u64 {
    member.packed.unwrap_or(0)
}

fn is_encrypted(flags: u16) -> bool {
    flags & format::FLAG_ENCRYPTED != 0
}

fn disagreement(what: &str) -> Fault {
    Fault::malformed(format!("its local header and the zip's directory disagree on {what}"))
}
