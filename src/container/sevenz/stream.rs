//! A walk over a 7z offers the empty members first, and then the members of each block.
//! Bytes that lie neither in a block with members nor in the header get a finding.

use std::{
    io::{self, Read},
    path::Path,
};

use sevenz_rust2::{Archive, Password};

use super::{
    block_reader::{offer, read_block},
    blocks::{MEMORY_LIMIT_KIB, SevenZBlocks},
    errors::{fault_of, in_whole_file},
    header::CheckedHeader,
    members::SevenZEntries,
};
use crate::{
    container::{
        access::{Attributes, MemberAccess, Stream},
        contents::ContainerContents,
        visitor::{Content, Soundness, Visitor},
    },
    model::{Code, Fault, Finding, Member},
    store::{Source, Span},
};

struct SevenZStream<'a> {
    source: &'a Source<'a>,
    header: CheckedHeader,
    entries: SevenZEntries,
    attributes: Attributes,
}

pub fn open<'a>(
    path: &Path,
    source: &'a Source<'a>,
    attributes: Attributes,
) -> Result<MemberAccess<'a>, Fault> {
    let header = CheckedHeader::read(source)?;
    let archive = if header.is_absent {
        Archive::default()
    } else {
        Archive::read_with_memory_limit(&mut Span::of(source), &Password::empty(), MEMORY_LIMIT_KIB)
            .map_err(|error| in_whole_file(fault_of(error)))?
    };
    let entries = SevenZEntries::new(archive, path);
    Ok(MemberAccess::Stream(Box::new(SevenZStream { source, header, entries, attributes })))
}

impl Stream for SevenZStream<'_> {
    fn walk(&self, visitor: &mut dyn Visitor) -> Result<ContainerContents, Fault> {
        let mut contents = self.entries.list(self.attributes)?;
        if self.attributes == Attributes::Keep {
            contents.attributes.clone_from(&self.header.attributes);
        }
        let findings = &mut contents.findings;
        if let Some(damage) = &self.header.damage {
            findings.push(damage.clone());
        }
        let (in_blocks, empty): (Vec<&Member>, Vec<&Member>) =
            contents.members.iter().partition(|member| self.entries.block_of(member).is_some());
        self.read_empty_members(&empty, visitor, findings)?;
        let block_bytes = self.read_blocks(&in_blocks, visitor, findings)?;
        self.note_stray_bytes(block_bytes, findings);
        self.note_trailing_bytes(findings);
        Ok(contents)
    }

    /// The names at the top and one folder down, where records lie.
    fn preview_of_end(&self) -> Option<Vec<u8>> {
        let names = self.entries.archive.files.iter().map(|entry| &entry.name);
        let shallow_names = names.filter(|name| name.matches('/').count() <= 1);
        Some(bstr::join("\n", shallow_names))
    }

    fn needs_cores(&self) -> bool {
        self.blocks().any_uses_bzip2()
    }
}

impl SevenZStream<'_> {
    fn blocks(&self) -> SevenZBlocks<'_> {
        SevenZBlocks { source: self.source, archive: &self.entries.archive }
    }

    fn read_empty_members(
        &self,
        members: &[&Member],
        visitor: &mut dyn Visitor,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Fault> {
        for member in members {
            let mut nothing = io::empty();
            let content = Content::new(&mut nothing, member.size, None, &self.source.meter.control);
            if let Soundness::Faulty(fault) = offer(member, content, visitor)? {
                findings.push(Finding::from(fault).about(&member.path));
            }
        }
        Ok(())
    }

    /// Reads the blocks in which these members lie, and returns how many bytes of the file those blocks take.
    fn read_blocks(
        &self,
        members: &[&Member],
        visitor: &mut dyn Visitor,
        findings: &mut Vec<Finding>,
    ) -> Result<u64, Fault> {
        let entries = &self.entries;
        let mut block_bytes: u64 = 0;
        for in_block in members.chunk_by(|member, next| entries.block_of(member) == entries.block_of(next)) {
            // No chunk is empty, and each of these members lies in a block.
            let block = entries.block_of(in_block[0]).unwrap_or(0);
            block_bytes = block_bytes.saturating_add(self.blocks().packed_size(block));
            if let Some(finding) = read_block(self.source, entries, block, in_block, visitor)? {
                findings.push(finding);
            }
        }
        Ok(block_bytes)
    }

    /// `block_bytes` is what the blocks with members take of the file.
    fn note_stray_bytes(&self, block_bytes: u64, findings: &mut Vec<Finding>) {
        let stray = self.header.end.saturating_sub(self.header.stored_bytes).saturating_sub(block_bytes);
        if stray > 0 {
            let message = format!("{stray} bytes that belong to no member lie before the 7z's header");
            findings.push(Finding::new(Code::StrayBytes, message));
        }
    }

    /// Zeros after the end of the 7z are padding.
    fn note_trailing_bytes(&self, findings: &mut Vec<Finding>) {
        let mut rest = Span::of(self.source);
        rest.select(self.header.end, self.source.size());
        let length = rest.remaining();
        let is_padding = rest.bytes().all(|byte| matches!(byte, Ok(0)));
        if !is_padding {
            let message = format!("{length} bytes follow the end of the 7z");
            findings.push(Finding::new(Code::TrailingBytes, message));
        }
    }
}
