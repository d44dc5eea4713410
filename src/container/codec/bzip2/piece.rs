//! A bzip2 stream is cut into pieces at its marks. The format has no official specification, so the names
//! in brackets are those of Joe Tsai's "BZIP2: Format Specification". Bits run from the highest of each byte.
//!
//! | part | fields |
//! | --- | --- |
//! | header (`StreamHeader`) | `BZh`, and a digit for the size of the blocks |
//! | each block (`StreamBlock`) | [`BLOCK_MARK`], the CRC of the block's content, the compressed data |
//! | trailer (`StreamFooter`) | [`END_MARK`], the CRC of the stream, padding up to a whole byte |
//!
//! Blocks have no recorded length and no padding, so a mark can start at any bit.

use std::ops::Range;

use crate::container::codec::bits::{MOST_BITS, high_first_bits};

pub type StreamHeader = [u8; 4];
pub const STREAM_HEADER_BITS: usize = 32;

pub const BLOCK_MARK: u64 = 0x3141_5926_5359;
pub const END_MARK: u64 = 0x1772_4538_5090;
pub const MARK_BITS: usize = 48;
pub const CRC_BITS: usize = 32;
/// Every block starts with a mark and a CRC, and so does the trailer.
pub const MARK_AND_CRC_BITS: usize = MARK_BITS + CRC_BITS;

/// The bits from one mark up to the next. They are a block or a trailer, unless data looked like a mark.
pub struct Piece {
    /// Where the piece starts in the file, in bits.
    pub start_bit: u64,
    pub bits: BitString,
}

impl Piece {
    pub fn mark(&self) -> u64 {
        self.bits.field(0, MARK_BITS)
    }

    pub fn crc(&self) -> u32 {
        self.bits.field(MARK_BITS, CRC_BITS) as u32
    }

    /// Wraps the piece as a whole stream of one block. The CRC of such a stream is that of its block.
    pub fn as_stream(&self, header: StreamHeader) -> Vec<u8> {
        let mut stream = BitString::default();
        stream.append_bits(&header, 0..STREAM_HEADER_BITS);
        stream.append(&self.bits);
        stream.append_bits(&END_MARK.to_be_bytes(), 64 - MARK_BITS..64);
        stream.append_bits(&self.crc().to_be_bytes(), 0..CRC_BITS);
        stream.bytes
    }
}

/// A row of bits that starts at a byte boundary. The spare bits of its last byte can have any value.
#[derive(Default)]
pub struct BitString {
    bytes: Vec<u8>,
    length: usize,
}

impl BitString {
    /// The number of bits.
    pub fn len(&self) -> usize {
        self.length
    }

    /// The `count` bits from `offset` on, as a number.
    pub fn field(&self, offset: usize, count: usize) -> u64 {
        high_first_bits(&self.bytes, offset, count as u32)
    }

    pub fn append(&mut self, other: &Self) {
        self.append_bits(&other.bytes, 0..other.length);
    }

    /// Appends this range of the bits in `source`.
    pub fn append_bits(&mut self, source: &[u8], range: Range<usize>) {
        let mut next_bit = range.start;
        // The last byte is filled up first, so that the rest can be copied in whole bytes.
        let used_bits = self.length % 8;
        if used_bits > 0
            && let Some(last) = self.bytes.last_mut()
        {
            let spare_bits = 8 - used_bits;
            let spare_mask = 0xff >> used_bits;
            let filling = high_first_bits(source, next_bit, spare_bits as u32) as u8;
            *last = (*last & !spare_mask) | filling;
            next_bit += spare_bits;
        }
        for offset in (next_bit..range.end).step_by(MOST_BITS as usize) {
            let [_, seven_bytes @ ..] = high_first_bits(source, offset, MOST_BITS).to_be_bytes();
            self.bytes.extend_from_slice(&seven_bytes);
        }
        self.length += range.len();
        self.bytes.truncate(self.length.div_ceil(8));
    }
}

#[cfg(test)]
mod tests {
    use super::BitString;

    #[test]
    fn bits_join_across_byte_boundaries() {
        let mut bits = BitString::default();
        bits.append_bits(&[0b0001_0111], 3..6);
        bits.append_bits(&[0b0011_0011, 0b0100_0000], 1..10);
        assert_eq!(bits.len(), 12);
        assert_eq!(bits.field(0, 12), 0b1010_1100_1101);
    }
}
