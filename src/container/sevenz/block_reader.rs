//! The members of a 7z block lie in one compressed stream, so each can be reached only through those before
//! it. A block is decoded as far as its last wanted member, and every member on the way is checked.
//! Damage costs only the rest of that block.

use std::{
    io::{BufRead, BufReader, Read},
    ops::ControlFlow,
};

use super::{
    blocks::{OwnDecoder, SevenZBlocks},
    errors::in_whole_file,
    members::SevenZEntries,
};
use crate::{
    container::{
        codec::Decoded,
        visitor::{Content, Soundness, Visitor, Want},
    },
    model::{Code, Fault, FaultKind, Finding, Member},
    store::Source,
};

/// The output of the crate or of a filter is read through a buffer of at most this size.
const LARGEST_BUFFER_BYTES: u64 = 128 << 10;

/// Gives the content to the visitor if the visitor wants it, and checks the content either way.
pub fn offer(member: &Member, content: Content, visitor: &mut dyn Visitor) -> Result<Soundness, Fault> {
    if visitor.want(member) == Want::Read { content.deliver(member, visitor) } else { content.check_rest() }
}

/// Reads one block, whose members are `members`, and returns what is wrong with the block.
pub fn read_block(
    source: &Source,
    entries: &SevenZEntries,
    block: usize,
    members: &[&Member],
    visitor: &mut dyn Visitor,
) -> Result<Option<Finding>, Fault> {
    let Some(last_wanted) = members.iter().rposition(|member| visitor.want(member) == Want::Read) else {
        return Ok(None);
    };
    let mut reader = BlockReader {
        blocks: SevenZBlocks { source, archive: &entries.archive },
        entries,
        block,
        members,
        members_to_read: last_wanted + 1,
        sound_members: 0,
        stray_bytes: 0,
    };
    match reader.decode(visitor)? {
        Soundness::Sound => Ok(reader.stray_bytes_finding()),
        Soundness::Faulty(fault) if fault.is_damage() => {
            let damaged_member = members.get(reader.sound_members).map(|member| member.path.clone());
            Ok(Some(Finding { member: damaged_member, ..in_whole_file(fault).into() }))
        }
        Soundness::Faulty(fault) => Err(fault),
    }
}

/// The reading of one block. Its methods fail only if the visitor fails or the user cancels.
struct BlockReader<'a> {
    blocks: SevenZBlocks<'a>,
    entries: &'a SevenZEntries,
    block: usize,
    /// All members of the block, in their order.
    members: &'a [&'a Member],
    /// The number of members up to and including the last that the visitor wants.
    members_to_read: usize,
    /// The number of members that have come out right so far.
    sound_members: usize,
    /// The number of packed bytes that follow the end of the block's compressed stream, or that it skips.
    stray_bytes: u64,
}

impl BlockReader<'_> {
    fn reads_whole_block(&self) -> bool {
        self.members_to_read == self.members.len()
    }

    fn decode(&mut self, visitor: &mut dyn Visitor) -> Result<Soundness, Fault> {
        // Only the crate checks the CRC of a whole block, which matters where a member has none.
        let all_have_crc = self.members.iter().all(|member| self.entries.entry_of(member).has_crc);
        if !all_have_crc && self.blocks.has_crc(self.block) {
            return self.decode_by_crate(visitor);
        }
        match self.blocks.own_decoder(self.block) {
            Ok(Some(decoder)) => self.decode_with(decoder, visitor),
            Ok(None) => self.decode_by_crate(visitor),
            // The crate takes some options that our decoders do not.
            Err(fault) if fault.kind == FaultKind::Unsupported => self.decode_by_crate(visitor),
            Err(fault) => Ok(Soundness::Faulty(fault)),
        }
    }

    fn decode_with(&mut self, own: OwnDecoder, visitor: &mut dyn Visitor) -> Result<Soundness, Fault> {
        let OwnDecoder { mut decoder, filter } = own;
        let Some(mut packed) = self.blocks.packed_bytes(self.block) else {
            return Ok(Soundness::Faulty(Fault::malformed("the 7z does not say where its data lies")));
        };
        let mut decoded = Decoded::new(decoder.as_mut(), &mut packed);
        let soundness = match filter {
            None => self.offer_all(&mut decoded, visitor)?,
            Some(filter) => {
                let largest_member = self.members.iter().map(|member| member.size).max().unwrap_or(0);
                self.offer_all(&mut buffered(filter.undo(&mut decoded), largest_member), visitor)?
            }
        };
        if self.reads_whole_block() {
            self.stray_bytes = packed.remaining() + decoder.skipped_bytes();
        }
        Ok(soundness)
    }

    /// Offers the members in the block's content, and checks their CRCs.
    fn offer_all(
        &mut self,
        content: &mut dyn BufRead,
        visitor: &mut dyn Visitor,
    ) -> Result<Soundness, Fault> {
        for member in &self.members[..self.members_to_read] {
            let entry = self.entries.entry_of(member);
            let crc = entry.has_crc.then_some(entry.crc as u32);
            let mut input = content.take(member.size);
            if let Soundness::Faulty(fault) = self.offer_next(member, &mut input, crc, visitor)? {
                return Ok(Soundness::Faulty(fault));
            }
        }
        Ok(if self.reads_whole_block() { check_ended(content).into() } else { Soundness::Sound })
    }

    /// The crate checks the CRCs itself.
    fn decode_by_crate(&mut self, visitor: &mut dyn Visitor) -> Result<Soundness, Fault> {
        let blocks = self.blocks;
        let to_read = &self.members[..self.members_to_read];
        let mut last_offer = Ok(Soundness::Sound);
        let result_of_crate = blocks.decode_by_crate(self.block, &mut |entry, reader| {
            if !entry.has_stream {
                return ControlFlow::Continue(());
            }
            let Some(member) = to_read.get(self.sound_members) else { return ControlFlow::Continue(()) };
            let mut input = buffered(reader, member.size);
            last_offer = self.offer_next(member, &mut input, None, visitor);

            let is_sound = matches!(last_offer, Ok(Soundness::Sound));
            let has_more_to_read = self.sound_members < to_read.len() || self.reads_whole_block();
            if is_sound && has_more_to_read { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        match last_offer? {
            Soundness::Sound => Ok(result_of_crate.into()),
            Soundness::Faulty(fault) => Ok(Soundness::Faulty(fault)),
        }
    }

    /// Offers the block's next member to the visitor, and counts the member if it is sound.
    fn offer_next(
        &mut self,
        member: &Member,
        input: &mut dyn BufRead,
        crc: Option<u32>,
        visitor: &mut dyn Visitor,
    ) -> Result<Soundness, Fault> {
        let content = Content::new(input, member.size, crc, &self.blocks.source.meter.control);
        let soundness = offer(member, content, visitor)?;
        if matches!(soundness, Soundness::Sound) {
            self.sound_members += 1;
        }
        Ok(soundness)
    }

    fn stray_bytes_finding(&self) -> Option<Finding> {
        if self.stray_bytes == 0 {
            return None;
        }
        let message = format!("{} bytes that belong to no member lie in a block of the 7z", self.stray_bytes);
        Some(Finding::new(Code::StrayBytes, message))
    }
}

fn buffered<R: Read>(reader: R, member_bytes: u64) -> BufReader<R> {
    BufReader::with_capacity(member_bytes.clamp(1, LARGEST_BUFFER_BYTES) as usize, reader)
}

/// Fails unless the block's stream ends soundly after its last member.
fn check_ended(decoded: &mut dyn BufRead) -> Result<(), Fault> {
    if !decoded.fill_buf()?.is_empty() {
        return Err(Fault::malformed("a block of the 7z holds more than its members"));
    }
    Ok(())
}
