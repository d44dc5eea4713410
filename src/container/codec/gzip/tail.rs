//! The end of a gzip file can be looked at without decoding what lies before.
//!
//! A deflate block can be decoded by itself, except for what it copies from earlier blocks. That is
//! enough to see which checksums a record at the end of a tar holds. The result is only ever a hint.

use miniz_oxide::inflate::{
    TINFLStatus,
    core::{BlockBoundaryState, DecompressorOxide, decompress, inflate_flags},
};

use crate::{container::codec::bits::low_first_bits, store::Source};

/// So much of the end of the file is searched for a block.
const SEARCHED_BYTES: usize = 192 << 10;
/// No more places than this are tried.
const MOST_ATTEMPTS: usize = 4096;
/// A block can copy from this far back.
const WINDOW_BYTES: usize = 32 << 10;
const MOST_OUTPUT_BYTES: usize = 4 << 20;
/// Data that only looks like a block seldom decodes for longer than this.
const CONVINCING_INPUT_BYTES: usize = 1 << 10;

/// The text of the last blocks, with zeros for the bytes that cannot be known.
pub fn decode_tail(source: &Source) -> Option<Vec<u8>> {
    let start = source.size().saturating_sub(SEARCHED_BYTES as u64);
    let tail = source.read_range(start, SEARCHED_BYTES).ok()?;
    let mut output = vec![0; WINDOW_BYTES + MOST_OUTPUT_BYTES];
    // The earliest block is best, since the share of unknown bytes falls as the text goes on.
    let candidates = (0..tail.len() * 8).filter(|&bit| may_start_block(&tail, bit));
    for bit in candidates.take(MOST_ATTEMPTS) {
        if let Some(length) = decode_from(&tail, bit, &mut output) {
            output.truncate(WINDOW_BYTES + length);
            return Some(output);
        }
    }
    None
}

/// The first bits of a block with dynamic Huffman codes (RFC 1951, sections 3.2.3 and 3.2.7).
struct DynamicBlockHeader {
    /// The field `BTYPE`.
    block_type: u64,
    /// The field `HLIT`, plus 257.
    literal_codes: u64,
    /// The field `HDIST`, plus 1.
    distance_codes: u64,
    /// The field `HCLEN`, plus 4. So many lengths follow the header.
    code_length_codes: usize,
}

impl DynamicBlockHeader {
    const BITS: u32 = 17;
    const TYPE_DYNAMIC: u64 = 2;
    const MOST_LITERAL_CODES: u64 = 286;
    const MOST_DISTANCE_CODES: u64 = 30;

    fn at(bytes: &[u8], bit: usize) -> Self {
        // The lowest bit is `BFINAL`, which may have either value.
        let bits = low_first_bits(bytes, bit, Self::BITS);
        Self {
            block_type: (bits >> 1) & 0b11,
            literal_codes: ((bits >> 3) & 0b1_1111) + 257,
            distance_codes: ((bits >> 8) & 0b1_1111) + 1,
            code_length_codes: (bits >> 13) as usize + 4,
        }
    }

    fn is_valid(&self) -> bool {
        self.block_type == Self::TYPE_DYNAMIC
            && self.literal_codes <= Self::MOST_LITERAL_CODES
            && self.distance_codes <= Self::MOST_DISTANCE_CODES
    }
}

/// Whether a block with dynamic codes could start at this bit.
pub fn may_start_block(bytes: &[u8], bit: usize) -> bool {
    let header = DynamicBlockHeader::at(bytes, bit);
    let first_length_bit = bit + DynamicBlockHeader::BITS as usize;
    header.is_valid() && is_complete_code(bytes, first_length_bit, header.code_length_codes)
}

/// Whether the `count` code lengths from this bit on make a Huffman code that leaves no pattern unused.
fn is_complete_code(bytes: &[u8], first_bit: usize, count: usize) -> bool {
    const BITS_PER_LENGTH: u32 = 3;
    /// No code is longer than seven bits. A code of n bits starts one in 2ⁿ of the seven-bit patterns.
    const ALL_PATTERNS: u32 = 1 << 7;
    let mut used_patterns = 0;
    for index in 0..count {
        let length = low_first_bits(bytes, first_bit + index * BITS_PER_LENGTH as usize, BITS_PER_LENGTH);
        if length > 0 {
            used_patterns += ALL_PATTERNS >> length;
        }
    }
    used_patterns == ALL_PATTERNS
}

/// Decodes from this bit into `output`, behind an unknown window. Returns the number of bytes written,
/// unless no block seems to start here after all.
fn decode_from(bytes: &[u8], bit: usize, output: &mut [u8]) -> Option<usize> {
    let (first_byte, rest) = bytes.get(bit / 8..)?.split_first()?;
    let earlier_bits = (bit % 8) as u8;
    let boundary = BlockBoundaryState {
        num_bits: 8 - earlier_bits,
        bit_buf: first_byte >> earlier_bits,
        ..Default::default()
    };
    let mut state = DecompressorOxide::from_block_boundary_state(&boundary);
    let flags = inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let (status, bytes_read, bytes_written) = decompress(&mut state, rest, output, WINDOW_BYTES, flags);
    // miniz gives every failure a negative status.
    let has_failed = (status as i8) < 0;
    let is_convincing = bytes_read > CONVINCING_INPUT_BYTES || status == TINFLStatus::HasMoreOutput;
    if has_failed || !is_convincing {
        return None;
    }
    Some(bytes_written)
}
