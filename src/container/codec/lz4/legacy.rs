//! A legacy frame is a row of independent, compressed blocks, each behind its size. It has no checksum and no
//! end mark, so it ends where the next bytes cannot be a size: at a magic number, at zeros, or with the file.

use super::block::Block;
use crate::{
    container::{
        codec::{
            decoder::{Advanced, Decoder},
            fields::{cut_off, read_u32},
        },
        fields::FieldReader,
    },
    model::Fault,
    store::Span,
};

pub const MAGIC: &[u8; 4] = b"\x02\x21\x4c\x18";
const LARGEST_CONTENT: usize = 8 << 20;
/// `LZ4_COMPRESSBOUND` of the largest content. Every magic number is above it.
const LARGEST_PACKED: usize = LARGEST_CONTENT + LARGEST_CONTENT / 255 + 16;
const SIZE_BYTES: usize = 4;

pub struct LegacyFrame {
    block: Block,
}

impl LegacyFrame {
    /// Starts behind the magic number.
    pub fn new() -> Self {
        Self { block: Block::new(LARGEST_CONTENT) }
    }
}

impl Decoder for LegacyFrame {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        self.block.clear();
        if self.block.is_cut_off() {
            return Err(cut_off());
        }
        let next_size = FieldReader::new(&input.peek(SIZE_BYTES)?).u32() as usize;
        if !(1..=LARGEST_PACKED).contains(&next_size) {
            return Ok(Advanced::ToEnd);
        }
        let size = read_u32(input)? as usize;
        self.block.read(input, size)?;
        self.block.decompress(&[])?;
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        self.block.content()
    }
}
