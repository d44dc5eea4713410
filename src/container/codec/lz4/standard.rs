//! A standard frame is a descriptor, a row of blocks and an end mark. It may have a checksum after each
//! block, and one of all its content after the end mark. A block that fails its checksum is not given out.

use std::hash::Hasher;

use twox_hash::XxHash32;

use super::{
    block::Block,
    descriptor::{BLOCK_CHECKSUMS, CHECKSUM_SEED, CONTENT_CHECKSUM, Descriptor},
};
use crate::{
    container::codec::{
        decoder::{Advanced, Decoder},
        fields::{corrupt, cut_off, read_u32},
    },
    model::{Fault, FaultKind},
    store::Span,
};

pub const MAGIC: &[u8; 4] = b"\x04\x22\x4d\x18";
/// This stands in the place of a block's size.
const END_MARK: u32 = 0;
/// This bit of a block's size says that the block is not compressed.
const UNCOMPRESSED: u32 = 1 << 31;
const CHECKSUM_BYTES: u64 = 4;
/// A match reaches back no further than this.
const WINDOW_BYTES: usize = 64 << 10;

/// Whether a standard frame with either kind of checksum starts with these bytes.
pub fn has_checksum(head: &[u8]) -> bool {
    matches!(head.strip_prefix(MAGIC), Some([flags, ..]) if flags & (BLOCK_CHECKSUMS | CONTENT_CHECKSUM) != 0)
}

pub struct StandardFrame {
    descriptor: Descriptor,
    block: Block,
    /// The end of the content so far, if the blocks are linked.
    window: Vec<u8>,
    content_hash: XxHash32,
    content_size: u64,
    /// The file has ended in the last block or its checksum.
    is_cut_off: bool,
}

impl StandardFrame {
    /// Starts behind the magic number.
    pub fn start(input: &mut Span) -> Result<Self, Fault> {
        let descriptor = Descriptor::read(input)?;
        Ok(Self {
            block: Block::new(descriptor.largest_block),
            descriptor,
            window: Vec::new(),
            content_hash: XxHash32::with_seed(CHECKSUM_SEED),
            content_size: 0,
            is_cut_off: false,
        })
    }

    fn read_block(&mut self, input: &mut Span, size: usize) -> Result<(), Fault> {
        if size > self.descriptor.largest_block {
            return Err(corrupt("a block is larger than its frame allows"));
        }
        self.block.read(input, size)?;
        if !self.descriptor.has_block_checksums {
            return Ok(());
        }
        if input.remaining() < CHECKSUM_BYTES {
            self.is_cut_off = true;
        } else if read_u32(input)? != XxHash32::oneshot(CHECKSUM_SEED, self.block.packed()) {
            return Err(Fault::new(FaultKind::Crc, "an LZ4 block does not match its checksum"));
        }
        Ok(())
    }

    fn note_content(&mut self) {
        let content = self.block.content();
        self.content_size += content.len() as u64;
        if self.descriptor.has_content_checksum {
            self.content_hash.write(content);
        }
        if self.descriptor.has_linked_blocks {
            self.window.extend_from_slice(&content[content.len().saturating_sub(WINDOW_BYTES)..]);
            // Trimming seldom keeps a row of tiny blocks from moving the whole window each time.
            if self.window.len() >= 2 * WINDOW_BYTES {
                self.window.drain(..self.window.len() - WINDOW_BYTES);
            }
        }
    }

    fn check_content(&self, input: &mut Span) -> Result<(), Fault> {
        if self.descriptor.has_content_checksum && read_u32(input)? != self.content_hash.finish_32() {
            return Err(Fault::new(FaultKind::Crc, "the data does not match the checksum of its LZ4 frame"));
        }
        if self.descriptor.content_size.is_some_and(|size| size != self.content_size) {
            return Err(Fault::new(FaultKind::Crc, "the data does not have the length in its LZ4 header"));
        }
        Ok(())
    }
}

impl Decoder for StandardFrame {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        self.block.clear();
        if self.is_cut_off {
            return Err(cut_off());
        }
        let size_field = read_u32(input)?;
        if size_field == END_MARK {
            self.check_content(input)?;
            return Ok(Advanced::ToEnd);
        }
        self.read_block(input, (size_field & !UNCOMPRESSED) as usize)?;
        self.is_cut_off |= self.block.is_cut_off();
        if size_field & UNCOMPRESSED == 0 {
            self.block.decompress(&self.window)?;
        } else {
            self.block.take_as_it_is();
        }
        self.note_content();
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        self.block.content()
    }
}
