//! A look at the end of a gzip file without decoding what lies before it.
//!
//! A deflate block can be decoded by itself, except for what it copies from earlier blocks. That is
//! enough to see which checksums a manifest at the end of a tar holds. It is only ever a hint.

use miniz_oxide::inflate::{
    TINFLStatus,
    core::{DecompressorOxide, decompress, inflate_flags},
};

use super::low_first_bits;
use crate::store::Source;

const SEARCHED: usize = 192 << 10;
const WINDOW: usize = 32 << 10;
const MOST_OUTPUT: usize = 4 << 20;

/// The text of the last blocks, with zeros for the bytes that cannot be known.
pub fn decode_tail(source: &Source) -> Option<Vec<u8>> {
    let tail = source.read_range(source.size().saturating_sub(SEARCHED as u64), SEARCHED).ok()?;
    let mut output = vec![0; WINDOW + MOST_OUTPUT];
    // The earliest block is best: what is unknown fades as the text goes on.
    let length = (0..tail.len() * 8)
        .filter(|&bit| may_start_block(&tail, bit))
        .take(4096)
        .find_map(|bit| decode_from(&tail, bit, &mut output))?;
    output.truncate(WINDOW + length);
    Some(output)
}

/// Whether a block with dynamic codes could start here: its code for code lengths must be complete.
pub fn may_start_block(bytes: &[u8], bit: usize) -> bool {
    let header = low_first_bits(bytes, bit, 17);
    if header & 6 != 4 || (header >> 3) & 31 > 29 || (header >> 8) & 31 > 29 {
        return false;
    }
    let lengths =
        (0..(header >> 13) as usize + 4).map(|index| low_first_bits(bytes, bit + 17 + 3 * index, 3));
    lengths.filter(|&length| length > 0).map(|length| 128 >> length).sum::<u32>() == 128
}

fn decode_from(bytes: &[u8], bit: usize, output: &mut [u8]) -> Option<usize> {
    let boundary = miniz_oxide::inflate::core::BlockBoundaryState {
        num_bits: 8 - (bit % 8) as u8,
        bit_buf: bytes.get(bit / 8)? >> (bit % 8),
        ..Default::default()
    };
    let mut state = DecompressorOxide::from_block_boundary_state(&boundary);
    let flags = inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let (status, read, written) = decompress(&mut state, &bytes[bit / 8 + 1..], output, WINDOW, flags);
    (status as i8 >= 0 && (read > 1 << 10 || status == TINFLStatus::HasMoreOutput)).then_some(written)
}
