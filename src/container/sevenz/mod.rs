//! 7z. Its blocks are usually solid, so it is read as a stream.

mod block;
mod entry;
mod header;
mod outline;

use std::io::Read;

use sevenz_rust2::{Archive, ArchiveEntry, Error, Password};

use self::{block::is_bzip2, header::Header};
use super::{Access, Contents, Stream, Visitor, codec::window_too_large};
use crate::{
    model::{Code, Fault, FaultKind, Finding, Member, limits},
    store::Source,
};

const MAGIC: &[u8] = b"7z\xbc\xaf\x27\x1c";
const START_HEADER_BYTES: u64 = 32;
const MEMORY_KIB: usize = (limits::DECODER_WINDOW_BYTES / limits::KIB) as usize;

struct SevenZ<'a> {
    source: &'a Source<'a>,
    archive: Archive,
    header: Header,
    /// For each member, its index among the archive's entries. Anti-items are entries, but no members.
    entry_indices: Vec<usize>,
    attributes: bool,
}

pub(super) fn starts_7z(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

pub(super) fn open<'a>(source: &'a Source<'a>, attributes: bool) -> Result<Access<'a>, Fault> {
    let header = header::read(source)?;
    let archive =
        Archive::read_with_memory_limit(&mut source.span(), &Password::empty(), MEMORY_KIB).map_err(fault)?;
    let entry_indices =
        (0..archive.files.len()).filter(|&index| !archive.files[index].is_anti_item).collect();
    Ok(Access::Stream(Box::new(SevenZ { source, archive, header, entry_indices, attributes })))
}

fn fault(error: Error) -> Fault {
    let encrypted = || Fault::new(FaultKind::Encrypted, "it is encrypted");
    match error {
        Error::PasswordRequired => encrypted(),
        Error::UnsupportedCompressionMethod(method) if method.contains("AES") => encrypted(),
        Error::UnsupportedCompressionMethod(method) => Fault::new(
            FaultKind::Unsupported,
            format!("it is packed with the 7z method {method}, which fonds cannot read"),
        ),
        Error::Unsupported(_) | Error::ExternalUnsupported | Error::UnsupportedVersion { .. } => {
            Fault::new(FaultKind::Unsupported, error)
        }
        Error::MaxMemLimited { .. } => window_too_large(),
        // The crate tells this from corruption by its text alone.
        Error::Other(cause) if cause.contains("cannot allocate") => {
            Fault::limit("its list of members needs more memory than there is")
        }
        Error::ChecksumVerificationFailed | Error::NextHeaderCrcMismatch => {
            Fault::new(FaultKind::Crc, "the data does not match the CRC that the 7z records")
        }
        Error::Io(error, _) | Error::MaybeBadPassword(error) => {
            error.downcast().map_or_else(Fault::from, fault)
        }
        error => Fault::malformed(format!("the 7z is corrupt ({error})")),
    }
}

impl SevenZ<'_> {
    fn entry(&self, member: &Member) -> &ArchiveEntry {
        &self.archive.files[self.entry_indices[member.ordinal]]
    }

    /// An empty member lies in no block.
    fn block_of(&self, member: &Member) -> Option<usize> {
        let block = self.archive.stream_map.file_block_index.get(self.entry_indices[member.ordinal])?;
        block.filter(|_| self.entry(member).has_stream)
    }

    fn list(&self) -> Result<Contents, Fault> {
        let mut contents = Contents::default();
        for entry in &self.archive.files {
            if !entry.is_anti_item {
                contents.add(entry::member(entry, contents.members.len(), self.attributes))?;
            } else if self.attributes {
                contents.anti_items.push(entry::member(entry, contents.anti_items.len(), true));
            }
        }
        if self.attributes {
            contents.attributes.clone_from(&self.header.attributes);
        }
        Ok(contents)
    }

    /// `block_bytes` is what the blocks with members take of the file.
    fn stray_bytes(&self, block_bytes: u64) -> Option<Finding> {
        let stray = self.header.end.saturating_sub(self.header.stored_bytes).saturating_sub(block_bytes);
        let message = format!("{stray} bytes that belong to no member lie before the 7z's header");
        (stray > 0).then(|| Finding::new(Code::StrayBytes, message))
    }

    fn trailing_bytes(&self) -> Option<Finding> {
        let mut rest = self.source.span();
        rest.select(self.header.end, u64::MAX);
        let message = format!("{} bytes follow the end of the 7z", rest.remaining());
        let is_padding = rest.bytes().all(|byte| matches!(byte, Ok(0)));
        (!is_padding).then(|| Finding::new(Code::TrailingBytes, message))
    }
}

impl Stream for SevenZ<'_> {
    /// The names at the top and one folder down, where records lie.
    fn tail(&self) -> Option<Vec<u8>> {
        let names = self.archive.files.iter().map(|entry| &entry.name);
        Some(bstr::join("\n", names.filter(|name| name.matches('/').nth(1).is_none())))
    }

    fn needs_cores(&self) -> bool {
        self.archive.blocks.iter().any(|block| block.coders.iter().any(is_bzip2))
    }

    fn walk(&self, visitor: &mut dyn Visitor) -> Result<Contents, Fault> {
        let mut contents = self.list()?;
        let (streamed, empty): (Vec<&Member>, Vec<&Member>) =
            contents.members.iter().partition(|member| self.block_of(member).is_some());
        let mut findings = Vec::from_iter(self.header.damage.clone());
        for member in empty {
            findings.extend(
                self.offer(member, &mut std::io::empty(), None, visitor)?
                    .err()
                    .map(|fault| Finding::from(fault).about(&member.path)),
            );
        }
        let mut block_bytes = 0u64;
        for members in streamed.chunk_by(|a, b| self.block_of(a) == self.block_of(b)) {
            let block = self.block_of(members[0]).unwrap_or(0);
            block_bytes = block_bytes.saturating_add(self.blocks().packed_size(block));
            findings.extend(self.read_block(block, members, visitor)?);
        }
        findings.extend(self.stray_bytes(block_bytes));
        findings.extend(self.trailing_bytes());
        contents.findings = findings;
        Ok(contents)
    }
}
