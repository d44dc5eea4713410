//! Decodes the blocks of one bzip2 stream side by side.
//!
//! Blocks start with a 48-bit mark at any bit. Each is cut out, wrapped as a stream of its own and
//! given to the `bzip2` crate, which checks its CRC. Data can look like a mark, so a piece that fails
//! is tried once more together with the next.

use std::io::{BufRead, Read};

use bzip2::{Decompress, Status};

use super::Decoder;
use crate::{
    model::{Fault, FaultKind, padded_start},
    store::{Source, Span},
    threads::{Cores, OrderedPool},
};

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
/// 900,000 symbols of at most 20 bits, and their tables.
const LARGEST_BLOCK: usize = 2_400_000;
/// A block of runs can grow to 45 MB, so it is decoded this much at a time.
const STEP: usize = 2 << 20;

/// The bits from one mark up to the next, moved to a byte boundary.
struct Piece {
    /// In the file, in bits.
    start: u64,
    bits: usize,
    bytes: Vec<u8>,
}

fn high_first_bits(bytes: &[u8], offset: usize, count: u32) -> u64 {
    u64::from_be_bytes(padded_start(bytes.get(offset / 8..).unwrap_or_default())) << (offset % 8)
        >> (64 - count)
}

impl Piece {
    fn mark(&self) -> u64 {
        high_first_bits(&self.bytes, 0, 48)
    }

    fn crc(&self) -> u32 {
        high_first_bits(&self.bytes, 48, 32) as u32
    }

    fn append(&mut self, bytes: &[u8], bits: std::ops::Range<usize>) {
        let used = self.bits % 8;
        let mut from = bits.start;
        if let Some(last) = self.bytes.last_mut().filter(|_| used > 0) {
            *last = (*last & !(0xff >> used)) | high_first_bits(bytes, from, 8 - used as u32) as u8;
            from += 8 - used;
        }
        for offset in (from..bits.end).step_by(56) {
            self.bytes.extend_from_slice(&high_first_bits(bytes, offset, 56).to_be_bytes()[1..]);
        }
        self.bits += bits.len();
        self.bytes.truncate(self.bits.div_ceil(8));
    }

    fn into_block(self, header: [u8; 4]) -> Block {
        let mut stream = Piece { start: 0, bits: 32, bytes: header.into() };
        stream.append(&self.bytes, 0..self.bits);
        stream.append(&END_MARK.to_be_bytes(), 16..64);
        stream.append(&self.crc().to_be_bytes(), 0..32);
        let mut block =
            Block { state: None, stream: stream.bytes, piece: self, output: Vec::new(), failed: false };
        if block.piece.mark() == BLOCK_MARK {
            block.state = Some(Decompress::new(false));
            block.step();
        }
        block
    }
}

struct Block {
    piece: Piece,
    stream: Vec<u8>,
    /// Present while there is more to decode.
    state: Option<Decompress>,
    output: Vec<u8>,
    failed: bool,
}

impl Block {
    fn step(&mut self) {
        let Some(mut state) = self.state.take() else { return };
        self.output.clear();
        self.output.reserve(STEP);
        match state.decompress_vec(&self.stream[state.total_in() as usize..], &mut self.output) {
            Ok(Status::StreamEnd) if state.total_in() as usize == self.stream.len() => {}
            Ok(Status::Ok) if self.output.len() == self.output.capacity() => self.state = Some(state),
            _ => self.failed = true,
        }
    }
}

/// Cuts the input into pieces.
#[derive(Default)]
struct Cutter {
    held: Vec<u8>,
    /// The bit in `held` at which the next piece starts.
    start: usize,
    searched: usize,
}

/// Which bytes can be the second and third of a mark, for each of its eight alignments.
const MAY_BE_MARK: [[u16; 256]; 2] = {
    let mut table = [[0; 256]; 2];
    let mut case = 0;
    while case < 16 {
        let shifted = [BLOCK_MARK, END_MARK][case / 8] << (16 - case % 8);
        table[0][(shifted >> 48) as u8 as usize] |= 1 << case;
        table[1][(shifted >> 40) as u8 as usize] |= 1 << case;
        case += 1;
    }
    table
};

impl Cutter {
    fn find_mark(&self) -> Option<usize> {
        let candidates = self.held.windows(7).enumerate().skip(self.searched);
        let mut candidates = candidates.filter(|(_, bytes)| {
            MAY_BE_MARK[0][usize::from(bytes[1])] & MAY_BE_MARK[1][usize::from(bytes[2])] != 0
        });
        candidates.find_map(|(at, _)| {
            let is_mark = |&bit: &usize| {
                bit >= self.start + 80
                    && matches!(high_first_bits(&self.held, bit, 48), BLOCK_MARK | END_MARK)
            };
            (at * 8..at * 8 + 8).find(is_mark)
        })
    }

    fn next(&mut self, input: &mut Span) -> Result<Option<Piece>, Fault> {
        let end = loop {
            if let Some(mark) = self.find_mark() {
                break mark;
            }
            self.searched = self.held.len().saturating_sub(6);
            let more = input.fill_buf()?;
            let more = &more[..more.len().min(64 << 10)];
            if more.is_empty() || self.held.len() > LARGEST_BLOCK {
                break self.held.len() * 8;
            }
            self.held.extend_from_slice(more);
            let length = more.len();
            input.consume(length);
        };
        let start = (input.position() - self.held.len() as u64) * 8 + self.start as u64;
        let mut piece = Piece { start, bits: 0, bytes: Vec::new() };
        piece.append(&self.held, self.start..end);
        self.held.drain(..end / 8);
        (self.start, self.searched) = (end % 8, 0);
        Ok((piece.bits > 0).then_some(piece))
    }
}

/// The text of the file's last block, as a hint at what its manifest holds.
pub fn decode_tail(source: &Source) -> Option<Vec<u8>> {
    const SEARCHED: u64 = 1 << 20;
    /// Less than this may be just the tar's end marker.
    const TELLING_BITS: usize = 8 << 10;
    let (mut input, mut cutter) = (source.span(), Cutter::default());
    // In a smaller file, a block's time is more than the hint can save.
    input.select(source.size().checked_sub(SEARCHED).filter(|&start| start > 4 * SEARCHED)?, u64::MAX);
    let pieces = std::iter::from_fn(|| cutter.next(&mut input).ok()?);
    let last = pieces.filter(|piece| piece.mark() == BLOCK_MARK && piece.bits > TELLING_BITS).last()?;
    Some(last.into_block(*b"BZh9").output)
}

pub struct Bzip2 {
    header: Option<[u8; 4]>,
    cutter: Cutter,
    pool: OrderedPool<Block>,
    current: Option<Block>,
    crc: u32,
}

impl Bzip2 {
    pub fn new(cores: &Cores) -> Self {
        Self { header: None, cutter: Cutter::default(), pool: OrderedPool::new(cores), current: None, crc: 0 }
    }

    fn next_block(&mut self, input: &mut Span, header: [u8; 4]) -> Result<Option<Block>, Fault> {
        while self.pool.has_room()
            && let Some(piece) = self.cutter.next(input)?
        {
            self.pool.submit(move || piece.into_block(header));
        }
        Ok(self.pool.take())
    }

    /// Checks the stream's CRC. Returns whether the stream of a parallel compressor follows directly,
    /// whose blocks are then already under way.
    fn end_stream(&mut self, end: &Piece, input: &mut Span, header: [u8; 4]) -> Result<bool, Fault> {
        if end.bits < 80 {
            return Err(Fault::truncated("the bzip2 trailer"));
        }
        if end.crc() != std::mem::take(&mut self.crc) {
            return Err(Fault::new(FaultKind::Crc, "the data does not match the CRC in the bzip2 trailer"));
        }
        let after = (end.start + 80).div_ceil(8);
        let gap = (after * 8 - end.start) as usize;
        let follows = end.bits == gap + 32
            && high_first_bits(&end.bytes, gap, 32) == u64::from(u32::from_be_bytes(header));
        if !follows {
            input.jump_to(after);
        }
        Ok(follows)
    }
}

impl Decoder for Bzip2 {
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault> {
        let header = match self.header {
            Some(header) => header,
            None => {
                let mut header = [0; 4];
                input.read_exact(&mut header)?;
                *self.header.insert(header)
            }
        };
        let corrupt = |block: &Block| {
            Fault::malformed(format!(
                "the bzip2 block at byte {} of the file is corrupt",
                block.piece.start / 8
            ))
        };
        if let Some(block) = self.current.as_mut().filter(|block| block.state.is_some()) {
            block.step();
            return if block.failed { Err(corrupt(block)) } else { Ok(true) };
        }
        self.current = None;
        let cut_short = || Fault::truncated("the compressed data");
        let mut block = self.next_block(input, header)?.ok_or_else(cut_short)?;
        if block.piece.mark() == END_MARK {
            return self.end_stream(&block.piece, input, header);
        }
        if block.failed || block.piece.mark() != BLOCK_MARK {
            let rest = self.next_block(input, header)?.ok_or_else(cut_short)?.piece;
            block.piece.append(&rest.bytes, 0..rest.bits);
            block = block.piece.into_block(header);
            if block.failed || block.piece.mark() != BLOCK_MARK {
                return Err(corrupt(&block));
            }
        }
        self.crc = self.crc.rotate_left(1) ^ block.piece.crc();
        self.current = Some(block);
        Ok(true)
    }

    fn output(&self) -> &[u8] {
        self.current.as_ref().map_or(&[], |block| &block.output)
    }
}
