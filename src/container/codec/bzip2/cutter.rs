//! The [`Cutter`] finds the marks in a bzip2 stream without decoding it, and cuts the stream there.
//! Every bit of the input ends up in exactly one piece.

use std::io::BufRead;

use super::piece::{BLOCK_MARK, BitString, END_MARK, MARK_AND_CRC_BITS, MARK_BITS, Piece};
use crate::{container::codec::bits::high_first_bits, model::Fault, store::Span};

/// A block holds 900,000 symbols of at most 20 bits, and their tables.
const LARGEST_BLOCK_BYTES: usize = 2_400_000;
/// The input is taken in portions of this size.
const PORTION_BYTES: usize = 64 << 10;
/// A mark that does not start at a byte boundary touches this many bytes.
const BYTES_PER_MARK: usize = MARK_BITS / 8 + 1;

/// Two marks at eight bit offsets make 16 cases. For each value of a byte, these tables have a bit set for
/// each case in which the second, or the third, byte that the mark touches has that value.
const CASES_BY_SECOND_BYTE: [u16; 256] = cases_by_byte(1);
const CASES_BY_THIRD_BYTE: [u16; 256] = cases_by_byte(2);

const fn cases_by_byte(byte_index: usize) -> [u16; 256] {
    let mut table = [0; 256];
    let mut case = 0;
    while case < 16 {
        let mark = if case < 8 { BLOCK_MARK } else { END_MARK };
        let bit_offset = case % 8;
        let touched_bytes = (mark << (64 - MARK_BITS - bit_offset)).to_be_bytes();
        table[touched_bytes[byte_index] as usize] |= 1 << case;
        case += 1;
    }
    table
}

/// Cuts the input into pieces.
#[derive(Default)]
pub struct Cutter {
    /// The input that has been taken, and is not yet part of a piece.
    held: Vec<u8>,
    /// The bit in `held` at which the next piece starts.
    piece_start: usize,
    /// No mark starts in this many bytes at the front of `held`, apart from the piece's own.
    searched_bytes: usize,
}

impl Cutter {
    /// Returns `None` at the end of the input.
    pub fn next_piece(&mut self, input: &mut Span) -> Result<Option<Piece>, Fault> {
        let piece_end = self.read_to_next_mark(input)?;
        let held_start = input.position() - self.held.len() as u64;
        let start_bit = held_start * 8 + self.piece_start as u64;
        let mut bits = BitString::default();
        bits.append_bits(&self.held, self.piece_start..piece_end);

        self.held.drain(..piece_end / 8);
        self.piece_start = piece_end % 8;
        self.searched_bytes = 0;
        if bits.len() == 0 {
            return Ok(None);
        }
        Ok(Some(Piece { start_bit, bits }))
    }

    /// Takes input until `held` has another mark, and returns the bit at which that mark starts. If the input
    /// ends first, or no block can be so long, this returns the end of `held`.
    fn read_to_next_mark(&mut self, input: &mut Span) -> Result<usize, Fault> {
        loop {
            if let Some(bit) = self.find_mark() {
                return Ok(bit);
            }
            // A mark may start in the last bytes, and go on in the next portion.
            self.searched_bytes = self.held.len().saturating_sub(BYTES_PER_MARK - 1);
            let available = input.fill_buf()?;
            if available.is_empty() || self.held.len() > LARGEST_BLOCK_BYTES {
                return Ok(self.held.len() * 8);
            }
            let length = available.len().min(PORTION_BYTES);
            self.held.extend_from_slice(&available[..length]);
            input.consume(length);
        }
    }

    /// The first bit in `held` at which a mark starts, behind the piece's own mark and CRC.
    fn find_mark(&self) -> Option<usize> {
        let earliest_bit = self.piece_start + MARK_AND_CRC_BITS;
        for (index, bytes) in self.held.windows(BYTES_PER_MARK).enumerate().skip(self.searched_bytes) {
            // Two look-ups rule out nearly every place.
            let cases =
                CASES_BY_SECOND_BYTE[usize::from(bytes[1])] & CASES_BY_THIRD_BYTE[usize::from(bytes[2])];
            if cases == 0 {
                continue;
            }
            for bit in index * 8..(index + 1) * 8 {
                if bit >= earliest_bit && self.is_mark_at(bit) {
                    return Some(bit);
                }
            }
        }
        None
    }

    fn is_mark_at(&self, bit: usize) -> bool {
        matches!(high_first_bits(&self.held, bit, MARK_BITS as u32), BLOCK_MARK | END_MARK)
    }
}
