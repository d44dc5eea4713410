//! Lets more blocks follow a finished deflate stream, since libdeflate cannot leave one open.

use miniz_oxide::inflate::{
    TINFLStatus,
    core::{BlockBoundaryState, DecompressorOxide, decompress, inflate_flags},
};

use crate::container::codec::may_start_block;

/// The stream of `length` bytes without its final-block bit, and ended on a byte by an empty stored block.
pub fn leave_open(stream: &[u8], length: usize) -> Option<Vec<u8>> {
    // The last block is near the end, and looking for it there is far quicker than walking to it.
    let lookalikes = (0..stream.len() * 8)
        .rev()
        .take(4 << 20)
        .filter(|&bit| is_set(stream, bit) && may_start_block(stream, bit));
    let mut window = vec![0; 1 << 17];
    lookalikes
        .chain([0])
        .find_map(|bit| open_from(stream, bit, &mut window).filter(|open| is_open(open, length)))
}

fn is_set(stream: &[u8], bit: usize) -> bool {
    stream.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
}

/// Walks the blocks from the one at bit `start`, and opens the final one.
fn open_from(stream: &[u8], mut start: usize, window: &mut [u8]) -> Option<Vec<u8>> {
    let mut end = end_of_block(stream, start, window)?;
    while !is_set(stream, start) {
        (start, end) = (end, end_of_block(stream, end, window)?);
    }
    let mut open = (end.div_ceil(8) == stream.len()).then(|| [stream, &[0; 5]].concat())?;
    open[start / 8] &= !(1 << (start % 8));
    open[end / 8] &= (1 << (end % 8)) - 1;
    open.truncate((end + 3).div_ceil(8));
    open.extend([0, 0, 0xff, 0xff]);
    Some(open)
}

fn end_of_block(stream: &[u8], start: usize, window: &mut [u8]) -> Option<usize> {
    // Without its final-block bit, the last block too ends at a boundary that the decoder reports.
    let first = BlockBoundaryState {
        num_bits: 8 - (start % 8) as u8,
        bit_buf: stream.get(start / 8)? >> (start % 8) & !1,
        ..Default::default()
    };
    let mut state = DecompressorOxide::from_block_boundary_state(&first);
    let mut read = start / 8 + 1;
    loop {
        let (status, consumed, _) = decompress(
            &mut state,
            &stream[read..],
            window,
            0,
            inflate_flags::TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY,
        );
        read += consumed;
        match status {
            TINFLStatus::HasMoreOutput => {}
            TINFLStatus::BlockBoundary => {
                return Some(read * 8 - usize::from(state.block_boundary_state()?.num_bits));
            }
            _ => return None,
        }
    }
}

/// Whether all of it decodes, and an empty final block after it is what ends it.
fn is_open(stream: &[u8], length: usize) -> bool {
    let mut scanner = Box::new(sirocco::inflate::Scanner::new(sirocco::Format::Deflate));
    scanner.scan(stream, false) == Ok(None)
        && scanner.scan(&[3, 0], true) == Ok(Some(2))
        && scanner.total_out() == length as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_inside_the_last_stored_block_is_not_taken_for_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let inner =
            miniz_oxide::deflate::compress_to_vec(&(0..5000).map(|_| random.u8(..16)).collect::<Vec<_>>(), 9);
        assert!(is_set(&inner, 0) && may_start_block(&inner, 0));
        let outer = crate::migrate::deflate::stored_blocks(&inner, true);
        let joined = [leave_open(&outer, inner.len()).unwrap(), vec![3, 0]].concat();
        assert_eq!(miniz_oxide::inflate::decompress_to_vec(&joined).unwrap(), inner);
    }
}
