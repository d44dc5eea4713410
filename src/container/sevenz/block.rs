//! Decodes one block. The three usual methods go to the decoders that tars use, which are faster than the crate's.

use std::io::{BufRead, BufReader, Read};

use sevenz_rust2::{BlockDecoder, Coder, EncoderMethod, Password};

use super::{MEMORY_KIB, START_HEADER_BYTES, SevenZ, fault};
use crate::{
    container::{
        Content, Visitor, Want,
        codec::{self, Codec, Concatenated, Decoded, Decoder},
    },
    model::{Fault, FaultKind, Finding, Member},
    store::Span,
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
}

pub(super) fn is_bzip2(coder: &Coder) -> bool {
    coder.encoder_method_id() == EncoderMethod::ID_BZIP2
}

impl SevenZ<'_> {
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

    pub(super) fn own_decoder(&self, block: usize) -> Option<Result<Box<dyn Decoder>, Fault>> {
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
    pub(super) fn packed_bytes(&self, block: usize) -> Option<Span<'_>> {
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

    /// The outer error is the visitor's, the inner one the block's.
    fn decode(
        &self,
        block: usize,
        decoder: &mut dyn Decoder,
        run: &mut Run,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        let Some(mut span) = self.packed_bytes(block) else {
            return Ok(Err(Fault::malformed("the 7z does not say where its data lies")));
        };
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
    pub(super) fn read_block(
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
            Some(Err(fault)) if fault.kind != FaultKind::Unsupported => Err(fault),
            _ => self.decode_by_crate(block, &mut run, visitor)?,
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
