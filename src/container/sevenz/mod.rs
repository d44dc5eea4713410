//! 7z. Its blocks are usually solid, so it is read as a stream.

mod block;
mod header;

use std::io::Read;

use sevenz_rust2::{Archive, ArchiveEntry, Error, Password};

use self::block::is_bzip2;
use super::{
    Access, Contents, Stream, Visitor,
    codec::window_too_large,
    walk::check_member_count,
    zip::format::{Fields, from_nt_time},
};
use crate::{
    model::{Code, Fault, FaultKind, Finding, Kind, Member, MemberPath, limits},
    store::Source,
};

const MAGIC: &[u8] = b"7z\xbc\xaf\x27\x1c";
const START_HEADER_BYTES: u64 = 32;
const MEMORY_KIB: usize = (limits::DECODER_WINDOW_BYTES / limits::KIB) as usize;
const HAS_UNIX_MODE: u32 = 0x8000;

struct SevenZ<'a> {
    source: &'a Source<'a>,
    archive: Archive,
    header_start: u64,
    end: u64,
}

pub(super) fn starts_7z(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

pub(super) fn open<'a>(source: &'a Source<'a>, _attributes: bool) -> Result<Access<'a>, Fault> {
    let start = source.read_range(0, START_HEADER_BYTES as usize)?;
    let mut fields = Fields(start.get(8..).unwrap_or_default());
    if fields.number(4) != u64::from(crc32fast::hash(fields.0)) {
        return Err(Fault::new(FaultKind::Crc, "the 7z start header does not match its CRC"));
    }
    let header_start = START_HEADER_BYTES.saturating_add(fields.number(8));
    let end = header_start.saturating_add(fields.number(8));
    if end > source.size() {
        return Err(Fault::truncated("the archive, before its list of members"));
    }
    let archive =
        Archive::read_with_memory_limit(&mut source.span(), &Password::empty(), MEMORY_KIB).map_err(fault)?;
    check_member_count(archive.files.len() as u64)?;
    Ok(Access::Stream(Box::new(SevenZ { source, archive, header_start, end })))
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

fn member(entry: &ArchiveEntry, ordinal: usize) -> Member {
    let mode = (entry.has_windows_attributes && entry.windows_attributes & HAS_UNIX_MODE != 0)
        .then_some(entry.windows_attributes >> 16);
    let kind = match mode.map(Kind::of_mode) {
        _ if entry.is_directory && !entry.has_stream => Kind::Folder,
        Some(Kind::Symlink) => Kind::Symlink,
        _ => Kind::File,
    };
    Member {
        ordinal,
        path: MemberPath::new(&entry.name),
        kind,
        size: entry.size,
        modified: from_nt_time(entry.last_modified_date.into()).filter(|_| entry.has_last_modified_date),
        mode: mode.map(|mode| mode as u16 & 0o7777),
        ..Member::default()
    }
}

impl Stream for SevenZ<'_> {
    /// The names at the top and one folder down, where records lie.
    fn glimpse(&self) -> Option<Vec<u8>> {
        let names = self.archive.files.iter().map(|entry| &entry.name);
        Some(bstr::join("\n", names.filter(|name| name.matches('/').nth(1).is_none())))
    }

    fn needs_cores(&self) -> bool {
        self.archive.blocks.iter().any(|block| block.coders.iter().any(is_bzip2))
    }

    fn walk(&self, visitor: &mut dyn Visitor) -> Result<Contents, Fault> {
        let mut contents = Contents::default();
        for (ordinal, entry) in self.archive.files.iter().enumerate() {
            contents.add(member(entry, ordinal))?;
        }
        let block_of = |member: &Member| {
            let block = self.archive.stream_map.file_block_index.get(member.ordinal).copied().flatten();
            block.filter(|_| self.archive.files[member.ordinal].has_stream)
        };
        let (streamed, empty): (Vec<&Member>, Vec<&Member>) =
            contents.members.iter().partition(|member| block_of(member).is_some());
        let mut findings = match self.check_packed_header() {
            Err(fault) if fault.is_damage() => vec![fault.into()],
            checked => checked.map(|()| Vec::new())?,
        };
        for member in empty {
            findings.extend(
                self.offer(member, &mut std::io::empty(), None, visitor)?
                    .err()
                    .map(|fault| Finding::from(fault).about(&member.path)),
            );
        }
        for members in streamed.chunk_by(|a, b| block_of(a) == block_of(b)) {
            findings.extend(self.read_block(block_of(members[0]).unwrap_or(0), members, visitor)?);
        }
        if self.end < self.source.size() {
            let mut rest = self.source.span();
            rest.select(self.end, u64::MAX);
            if rest.bytes().find(|byte| !matches!(byte, Ok(0))).is_some() {
                findings.push(Finding::new(
                    Code::TrailingBytes,
                    format!("{} bytes follow the end of the 7z", self.source.size() - self.end),
                ));
            }
        }
        contents.findings = findings;
        Ok(contents)
    }
}
