//! A deflate stream is a row of blocks, and the first bit of each block says whether it is the final
//! block (RFC 1951, section 3.2.3). libdeflate always sets that bit in its last block, so nothing can
//! follow its output. The code here finds the bit and clears it. It returns a changed stream only after
//! a second decoder has checked the whole of it.
//!
//! Blocks need not start on a byte, so positions here are counted in bits, lowest bit first.

use miniz_oxide::inflate::{
    TINFLStatus,
    core::{BlockBoundaryState, DecompressorOxide, decompress, inflate_flags},
};

use crate::container::codec::may_start_block;

/// The final block is looked for among this many bits at the end of the stream.
const SEARCHED_BITS: usize = 4 << 20;
/// The decoder writes its output, which nobody reads, to a ring of this size.
const WINDOW_BYTES: usize = 1 << 17;
/// A block starts with the final-block bit and two bits for its type. Three zeros start a stored block.
const BLOCK_HEADER_BITS: usize = 3;
/// From the next whole byte on, a stored block has its length and then its length inverted.
const EMPTY_STORED_LENGTHS: [u8; 4] = [0, 0, 0xff, 0xff];
/// This is a final block with the fixed codes, which holds only its end code.
const EMPTY_FINAL_BLOCK: [u8; 2] = [3, 0];

/// Returns the stream without its final-block bit, and with an empty stored block that ends it on a
/// whole byte. The stream must inflate to `inflated_length` bytes.
pub fn leave_open(stream: &[u8], inflated_length: usize) -> Option<Vec<u8>> {
    // The final block is near the end, and looking for it there is far quicker than walking to it.
    // Bits may look like a block by chance, so the last resort is to walk from the first block.
    let last_bits = (0..stream.len() * 8).rev().take(SEARCHED_BITS);
    let likely_starts = last_bits.filter(|&bit| is_set(stream, bit) && may_start_block(stream, bit));
    let first_block = 0;

    let mut window = vec![0; WINDOW_BYTES];
    for start in likely_starts.chain([first_block]) {
        let Some(final_block) = find_final_block(stream, start, &mut window) else { continue };
        let opened = with_block_opened(stream, final_block);
        if is_open(&opened, inflated_length) {
            return Some(opened);
        }
    }
    None
}

#[derive(Clone, Copy)]
struct BlockBits {
    start: usize,
    end: usize,
}

fn is_set(stream: &[u8], bit: usize) -> bool {
    stream.get(bit / 8).is_some_and(|byte| byte & (1 << (bit % 8)) != 0)
}

/// Walks from the block at `start` to the final block, which must end in the stream's last byte.
fn find_final_block(stream: &[u8], mut start: usize, window: &mut [u8]) -> Option<BlockBits> {
    let mut end = end_of_block(stream, start, window)?;
    while !is_set(stream, start) {
        start = end;
        end = end_of_block(stream, start, window)?;
    }
    if end.div_ceil(8) != stream.len() {
        return None;
    }
    Some(BlockBits { start, end })
}

/// Copies the stream, clears the final-block bit, and appends an empty stored block.
fn with_block_opened(stream: &[u8], final_block: BlockBits) -> Vec<u8> {
    let BlockBits { start, end } = final_block;
    let mut opened = Vec::with_capacity(stream.len() + 1 + EMPTY_STORED_LENGTHS.len());
    opened.extend_from_slice(stream);
    let final_block_bit = 1 << (start % 8);
    opened[start / 8] &= !final_block_bit;

    // The stored block's header is all zeros, and may reach into one more byte.
    opened.resize((end + BLOCK_HEADER_BITS).div_ceil(8), 0);
    let bits_before_end = (1 << (end % 8)) - 1;
    opened[end / 8] &= bits_before_end;
    opened.extend(EMPTY_STORED_LENGTHS);
    opened
}

/// Decodes the block at `start`, and returns the first bit after it.
fn end_of_block(stream: &[u8], start: usize, window: &mut [u8]) -> Option<usize> {
    // The decoder reports no boundary after a final block, so it is given the block without that bit.
    let first_bits = stream.get(start / 8)? >> (start % 8);
    let boundary = BlockBoundaryState {
        num_bits: 8 - (start % 8) as u8,
        bit_buf: first_bits & !1,
        ..Default::default()
    };
    let mut decoder = DecompressorOxide::from_block_boundary_state(&boundary);
    let flags = inflate_flags::TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY;
    let mut next_byte = start / 8 + 1;
    loop {
        let (status, bytes_read, _) = decompress(&mut decoder, &stream[next_byte..], window, 0, flags);
        next_byte += bytes_read;
        match status {
            TINFLStatus::HasMoreOutput => {}
            TINFLStatus::BlockBoundary => {
                let unused_bits = usize::from(decoder.block_boundary_state()?.num_bits);
                return Some(next_byte * 8 - unused_bits);
            }
            _ => return None,
        }
    }
}

/// Whether the whole stream decodes without ending, and an empty final block after it then ends it.
fn is_open(stream: &[u8], inflated_length: usize) -> bool {
    const MORE_INPUT_FOLLOWS: bool = false;
    const INPUT_ENDS: bool = true;
    let mut scanner = Box::new(sirocco::inflate::Scanner::new(sirocco::Format::Deflate));
    scanner.scan(stream, MORE_INPUT_FOLLOWS) == Ok(None)
        && scanner.scan(&EMPTY_FINAL_BLOCK, INPUT_ENDS) == Ok(Some(EMPTY_FINAL_BLOCK.len()))
        && scanner.total_out() == inflated_length as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::migrate::deflate::{ChunkPosition, stored_blocks};

    #[test]
    fn a_stream_inside_the_last_stored_block_is_not_taken_for_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let content: Vec<u8> = (0..5000).map(|_| random.u8(..16)).collect();
        let inner = miniz_oxide::deflate::compress_to_vec(&content, 9);
        assert!(is_set(&inner, 0) && may_start_block(&inner, 0));
        let outer = stored_blocks(&inner, ChunkPosition::Last);
        let mut joined = leave_open(&outer, inner.len()).unwrap();
        joined.extend(EMPTY_FINAL_BLOCK);
        assert_eq!(miniz_oxide::inflate::decompress_to_vec(&joined).unwrap(), inner);
    }
}
