//! Decodes one block. The three usual methods go to the decoders that tars use, which are faster than the crate's.

use std::io::{BufRead, BufReader, Read};

use sevenz_rust2::{Archive, ArchiveEntry, BlockDecoder, Coder, EncoderMethod, Password};

use super::{MEMORY_KIB, START_HEADER_BYTES, SevenZ, fault};
use crate::{
    container::{
        Content, Visitor, Want,
        codec::{self, Codec, Concatenated, Decoded, Decoder},
    },
    model::{Code, Fault, FaultKind, Finding, Member},
    store::{Source, Span},
};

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
    /// The packed bytes that follow the end of the block's compressed stream.
    stray_bytes: u64,
}

pub(super) fn is_bzip2(coder: &Coder) -> bool {
    coder.encoder_method_id() == EncoderMethod::ID_BZIP2
}

/// The blocks of an archive, apart from its members.
pub(super) struct Blocks<'a> {
    pub source: &'a Source<'a>,
    pub archive: &'a Archive,
}

impl<'a> Blocks<'a> {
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

    /// Of a block of one coder.
    fn packed_bytes(&self, block: usize) -> Option<Span<'a>> {
        let map = &self.archive.stream_map;
        let stream = *map.block_first_pack_stream_index().get(block)?;
        let start = START_HEADER_BYTES
            .checked_add(self.archive.pack_pos())?
            .checked_add(*map.pack_stream_offsets().get(stream)?)?;
        let (mut span, end) =
            (self.source.span(), start.checked_add(*self.archive.pack_sizes().get(stream)?)?);
        span.plan_until(end);
        span.select(start, end);
        Some(span)
    }

    /// What all its packed streams take of the file.
    pub fn packed_size(&self, block: usize) -> u64 {
        let (first_streams, sizes) =
            (self.archive.stream_map.block_first_pack_stream_index(), self.archive.pack_sizes());
        let first_of = |block: usize| first_streams.get(block).copied().unwrap_or(sizes.len());
        let own_sizes = sizes.get(first_of(block)..first_of(block + 1)).unwrap_or_default();
        own_sizes.iter().fold(0, |sum, &size| sum.saturating_add(size))
    }

    /// Gives `read` the content of a block that holds one file.
    pub fn read_whole(
        &self,
        block: usize,
        read: &mut dyn FnMut(&mut dyn Read) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if let (Some(Ok(mut decoder)), Some(mut span)) = (self.own_decoder(block), self.packed_bytes(block)) {
            return read(&mut Decoded::new(&mut *decoder, &mut span));
        }
        let mut outcome = Ok(());
        let decoded = self.each_entry_by_crate(block, &mut |_, input| {
            outcome = read(input);
            false
        });
        outcome.and(decoded)
    }

    /// Calls `each` for as long as it returns true.
    fn each_entry_by_crate(
        &self,
        block: usize,
        each: &mut dyn FnMut(&ArchiveEntry, &mut dyn Read) -> bool,
    ) -> Result<(), Fault> {
        let (password, mut span) = (Password::empty(), self.source.span());
        let decoder =
            BlockDecoder::new_with_memory_limit(1, MEMORY_KIB, block, self.archive, &password, &mut span);
        let decoded = decoder.for_each_entries(&mut |entry, input| Ok(each(entry, &mut Translated(input))));
        decoded.map(drop).map_err(fault)
    }
}

impl SevenZ<'_> {
    pub(super) fn blocks(&self) -> Blocks<'_> {
        Blocks { source: self.source, archive: &self.archive }
    }

    pub(super) fn offer(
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

    /// The outer error is the visitor's, the inner one the block's.
    fn decode(
        &self,
        block: usize,
        decoder: &mut dyn Decoder,
        run: &mut Run,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        let Some(mut span) = self.blocks().packed_bytes(block) else {
            return Ok(Err(Fault::malformed("the 7z does not say where its data lies")));
        };
        let mut input = Decoded::new(decoder, &mut span);
        for member in run.members {
            let crc = self.entry(member).crc as u32;
            if let Err(fault) =
                self.offer(member, &mut input.by_ref().take(member.size), Some(crc), visitor)?
            {
                return Ok(Err(fault));
            }
            run.sound += 1;
        }
        if !run.ends_block {
            return Ok(Ok(()));
        }
        match input.fill_buf() {
            Ok([]) => run.stray_bytes = span.remaining(),
            Ok(_) => return Ok(Err(Fault::malformed("a block of the 7z holds more than its members"))),
            Err(error) => return Ok(Err(error.into())),
        }
        Ok(Ok(()))
    }

    /// Like [`Self::decode`]. The crate checks the CRCs itself.
    fn decode_by_crate(
        &self,
        block: usize,
        run: &mut Run,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        let mut outcome = Ok(Ok(()));
        let decoded = self.blocks().each_entry_by_crate(block, &mut |entry, reader| {
            let Some(member) = run.members.get(run.sound).filter(|_| entry.has_stream) else {
                return true;
            };
            let mut input = BufReader::with_capacity(member.size.clamp(1, 128 << 10) as usize, reader);
            outcome = self.offer(member, &mut input, None, visitor);
            let is_sound = matches!(outcome, Ok(Ok(())));
            run.sound += usize::from(is_sound);
            is_sound && (run.sound < run.members.len() || run.ends_block)
        });
        Ok(outcome?.and(decoded))
    }

    /// Decodes a block as far as its last wanted member. Damage costs only the rest of this block.
    pub(super) fn read_block(
        &self,
        block: usize,
        members: &[&Member],
        visitor: &mut dyn Visitor,
    ) -> Result<Option<Finding>, Fault> {
        let Some(last_wanted) = members.iter().rposition(|member| visitor.want(member) == Want::Read) else {
            return Ok(None);
        };
        let ends_block = last_wanted + 1 == members.len();
        let mut run = Run { members: &members[..=last_wanted], ends_block, sound: 0, stray_bytes: 0 };
        let has_crc = |member: &&Member| self.entry(member).has_crc;
        let outcome = match members.iter().all(has_crc).then(|| self.blocks().own_decoder(block)).flatten() {
            Some(Ok(mut decoder)) => self.decode(block, &mut *decoder, &mut run, visitor)?,
            Some(Err(fault)) if fault.kind != FaultKind::Unsupported => Err(fault),
            _ => self.decode_by_crate(block, &mut run, visitor)?,
        };
        match outcome {
            Ok(()) if run.stray_bytes > 0 => {
                let message =
                    format!("{} bytes that belong to no member end a block of the 7z", run.stray_bytes);
                Ok(Some(Finding::new(Code::StrayBytes, message)))
            }
            Ok(()) => Ok(None),
            Err(fault) if fault.is_damage() => Ok(Some(Finding {
                member: members.get(run.sound).map(|member| member.path.clone()),
                ..fault.into()
            })),
            Err(fault) => Err(fault),
        }
    }
}
