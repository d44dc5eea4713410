//! 7z. Its blocks are usually solid, so it is read as a stream.
//!
//! sevenz-rust2 reads the header, and decodes every block but those in one of the three usual methods,
//! for which the decoders that tars use are faster.

use std::io::{BufRead, BufReader, Read};

use sevenz_rust2::{Archive, ArchiveEntry, BlockDecoder, Coder, EncoderMethod, Error, Password};

use super::{
    Access, Content, Contents, Stream, Visitor, Want,
    codec::{self, Codec, Concatenated, Decoded, Decoder, window_too_large},
    walk::too_many_members,
    zip::format::{Fields, from_nt_time},
};
use crate::{
    model::{Code, Fault, FaultKind, Finding, Kind, Member, MemberPath, limits},
    source::Source,
};

const START_HEADER_BYTES: u64 = 32;
const MEMORY_KIB: usize = (limits::DECODER_WINDOW_BYTES / limits::KIB) as usize;
const HAS_UNIX_MODE: u32 = 0x8000;

struct SevenZ<'a> {
    source: &'a Source<'a>,
    archive: Archive,
    end: u64,
}

pub(super) fn starts_7z(head: &[u8]) -> bool {
    head.starts_with(b"7z\xbc\xaf\x27\x1c")
}

pub(super) fn open<'a>(source: &'a Source<'a>, _attributes: bool) -> Result<Access<'a>, Fault> {
    let start = source.read_range(0, START_HEADER_BYTES as usize)?;
    let mut fields = Fields(start.get(8..).unwrap_or_default());
    if fields.number(4) != u64::from(crc32fast::hash(fields.0)) {
        return Err(Fault::new(FaultKind::Crc, "the 7z start header does not match its CRC"));
    }
    let end = START_HEADER_BYTES.saturating_add(fields.number(8)).saturating_add(fields.number(8));
    if end > source.size() {
        return Err(Fault::truncated("the archive, before its list of members"));
    }
    let archive =
        Archive::read_with_memory_limit(&mut source.span(), &Password::empty(), MEMORY_KIB).map_err(fault)?;
    if archive.files.len() > limits::MEMBERS {
        return Err(too_many_members());
    }
    Ok(Access::Stream(Box::new(SevenZ { source, archive, end })))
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

/// Gives the crate's errors their meaning as they pass through `Read`.
struct Translated<'a>(&'a mut dyn Read);

impl Read for Translated<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).map_err(|error| fault(error.into()).into())
    }
}

/// The first members of a block, as they are decoded.
struct Run<'a> {
    members: &'a [&'a Member],
    ends_block: bool,
    /// How many have come out right.
    sound: usize,
}

fn is_bzip2(coder: &Coder) -> bool {
    coder.encoder_method_id() == EncoderMethod::ID_BZIP2
}

impl SevenZ<'_> {
    fn offer(
        &self,
        member: &Member,
        input: &mut dyn BufRead,
        crc: Option<u32>,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        let mut content = Content::new(input, member.size, crc, &self.source.meter.control);
        if visitor.want(member) == Want::Read {
            content.deliver(member, visitor)
        } else {
            Ok(content.finish())
        }
    }

    fn own_decoder(&self, block: usize) -> Option<Result<Box<dyn Decoder>, Fault>> {
        let block = self.archive.blocks.get(block)?;
        let [coder] = &block.coders[..] else { return None };
        Some(match (coder.encoder_method_id(), coder.properties()) {
            (EncoderMethod::ID_LZMA2, &[property]) => codec::lzma2(property),
            (EncoderMethod::ID_LZMA, properties @ [_, _, _, _, _]) => {
                codec::lzma1(properties, Some(block.get_unpack_size()))
            }
            _ if is_bzip2(coder) => {
                Concatenated::new(Codec::Bzip2, self.source.meter).map(|decoder| Box::new(decoder) as _)
            }
            _ => return None,
        })
    }

    /// Where a block of one coder lies in the file.
    fn place_of(&self, block: usize) -> Option<(u64, u64)> {
        let map = &self.archive.stream_map;
        let stream = *map.block_first_pack_stream_index().get(block)?;
        let start = START_HEADER_BYTES
            .checked_add(self.archive.pack_pos())?
            .checked_add(*map.pack_stream_offsets().get(stream)?)?;
        Some((start, start.checked_add(*self.archive.pack_sizes().get(stream)?)?))
    }

    /// The outer error is the visitor's, the inner one the block's.
    fn decode(
        &self,
        block: usize,
        decoder: &mut dyn Decoder,
        run: &mut Run,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        let Some((start, end)) = self.place_of(block) else {
            return Ok(Err(Fault::malformed("the 7z does not say where its data lies")));
        };
        let mut span = self.source.span();
        span.plan_until(end);
        span.select(start, end);
        let mut input = Decoded::new(decoder, &mut span);
        for member in run.members {
            let crc = self.archive.files[member.ordinal].crc as u32;
            if let Err(fault) =
                self.offer(member, &mut input.by_ref().take(member.size), Some(crc), visitor)?
            {
                return Ok(Err(fault));
            }
            run.sound += 1;
        }
        Ok(match run.ends_block.then(|| input.fill_buf()) {
            None | Some(Ok([])) => Ok(()),
            Some(Ok(_)) => Err(Fault::malformed("a block of the 7z holds more than its members")),
            Some(Err(error)) => Err(error.into()),
        })
    }

    /// Like [`Self::decode`]. The crate checks the CRCs itself.
    fn decode_by_crate(
        &self,
        block: usize,
        run: &mut Run,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        let (password, mut span) = (Password::empty(), self.source.span());
        let decoder =
            BlockDecoder::new_with_memory_limit(1, MEMORY_KIB, block, &self.archive, &password, &mut span);
        let mut outcome = Ok(Ok(()));
        let decoded = decoder.for_each_entries(&mut |entry, reader| {
            let Some(member) = run.members.get(run.sound).filter(|_| entry.has_stream) else {
                return Ok(true);
            };
            let mut input =
                BufReader::with_capacity(member.size.clamp(1, 128 << 10) as usize, Translated(reader));
            outcome = self.offer(member, &mut input, None, visitor);
            let is_sound = matches!(outcome, Ok(Ok(())));
            run.sound += usize::from(is_sound);
            Ok(is_sound && (run.sound < run.members.len() || run.ends_block))
        });
        Ok(outcome?.and(decoded.map(drop).map_err(fault)))
    }

    /// Decodes a block as far as its last wanted member. Damage costs only the rest of this block.
    fn read_block(
        &self,
        block: usize,
        members: &[&Member],
        visitor: &mut dyn Visitor,
    ) -> Result<Option<Finding>, Fault> {
        let Some(last_wanted) = members.iter().rposition(|member| visitor.want(member) == Want::Read) else {
            return Ok(None);
        };
        let mut run =
            Run { members: &members[..=last_wanted], ends_block: last_wanted + 1 == members.len(), sound: 0 };
        let has_crc = |member: &&Member| self.archive.files[member.ordinal].has_crc;
        let outcome = match members.iter().all(has_crc).then(|| self.own_decoder(block)).flatten() {
            Some(Ok(mut decoder)) => self.decode(block, &mut *decoder, &mut run, visitor)?,
            Some(Err(fault)) => Err(fault),
            None => self.decode_by_crate(block, &mut run, visitor)?,
        };
        match outcome {
            Ok(()) => Ok(None),
            Err(fault) if fault.is_damage() => Ok(Some(Finding {
                member: members.get(run.sound).map(|member| member.path.clone()),
                ..fault.into()
            })),
            Err(fault) => Err(fault),
        }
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
        let mut findings = Vec::new();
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
