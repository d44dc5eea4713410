//! A member is cut into chunks, and libdeflate deflates each chunk without regard to the others. The
//! results, put end to end, are one deflate stream (RFC 1951). So any number of threads can work on one
//! member, and the stream is the same for every number.

use libdeflater::{CompressionLvl, Compressor};

use super::splice::leave_open;

/// The size of a chunk is fixed, so that the output does not depend on the number of threads.
pub const CHUNK_BYTES: usize = 4 << 20;

/// A stored block holds at most this many bytes (RFC 1951, section 3.2.4).
const STORED_BLOCK_BYTES: usize = u16::MAX as usize;
/// Its header is a byte with the final-block bit and the type, then the length, then the length inverted.
const STORED_HEADER_BYTES: u64 = 5;
const STORED_AND_FINAL: u8 = 1;
const STORED_AND_NOT_FINAL: u8 = 0;

/// A chunk counts as nearly blank if it has at least this many bytes, and shrinks by more than this factor.
const NEARLY_BLANK_BYTES: usize = 192 << 10;
const NEARLY_BLANK_FACTOR: usize = 40;

/// The test for incompressible data counts the byte values in each stretch of this length.
const STRETCH_BYTES: usize = 32 << 10;
/// That test also looks for repeats in this much of the start of a chunk.
const SAMPLE_BYTES: usize = 2 * STRETCH_BYTES;
const BYTE_VALUES: usize = 256;
/// Random bytes give a chi-squared of 255. Up to this value, coding the bytes would save less than the
/// table of codes costs.
const RANDOM_CHI_SQUARED: u64 = 512;

/// Whether a chunk ends its member. Only the last chunk may end the deflate stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChunkPosition {
    NotLast,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Chunks are deflated at level 9, and nearly blank chunks also at level 10.
    Usual,
    /// Every chunk is deflated at level 10.
    Smallest,
}

/// One level of libdeflate. Its compressor is made on first use.
struct Level {
    number: i32,
    compressor: Option<Compressor>,
}

impl Level {
    fn new(number: i32) -> Self {
        Self { number, compressor: None }
    }

    /// Returns one whole deflate stream, or `None` if the stream would be longer than its input.
    fn deflate(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut stream = vec![0; bytes.len()];
        let level = CompressionLvl::new(self.number).unwrap_or_default();
        let compressor = self.compressor.get_or_insert_with(|| Compressor::new(level));
        let length = compressor.deflate_compress(bytes, &mut stream).ok()?;
        stream.truncate(length);
        Some(stream)
    }
}

pub struct Deflater {
    effort: Effort,
    level_1: Level,
    level_9: Level,
    level_10: Level,
}

impl Deflater {
    pub fn new(effort: Effort) -> Self {
        Self { effort, level_1: Level::new(1), level_9: Level::new(9), level_10: Level::new(10) }
    }

    /// Returns the chunk as deflate blocks, or `None` if those are no smaller than the chunk.
    /// More blocks can follow them, unless the chunk is the last.
    pub fn deflate_chunk(&mut self, bytes: &[u8], position: ChunkPosition) -> Option<Vec<u8>> {
        if self.is_incompressible(bytes) {
            return None;
        }
        let mut blocks = match self.effort {
            Effort::Usual => self.deflate_with_usual_effort(bytes)?,
            Effort::Smallest => self.level_10.deflate(bytes)?,
        };
        if position == ChunkPosition::NotLast {
            blocks = leave_open(&blocks, bytes.len())?;
        }
        if blocks.len() >= bytes.len() {
            return None;
        }
        blocks.shrink_to_fit();
        Some(blocks)
    }

    /// On nearly blank pages, libdeflate at level 9 is 3% larger than `zip -9`. So such a chunk is tried
    /// again at level 10, and the smaller stream is kept.
    fn deflate_with_usual_effort(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let stream = self.level_9.deflate(bytes)?;
        let is_nearly_blank =
            bytes.len() >= NEARLY_BLANK_BYTES && stream.len() < bytes.len() / NEARLY_BLANK_FACTOR;
        if is_nearly_blank
            && let Some(second_stream) = self.level_10.deflate(bytes)
            && second_stream.len() < stream.len()
        {
            return Some(second_stream);
        }
        Some(stream)
    }

    /// Whether every stretch looks random, and a sample holds no repeats either.
    ///
    /// On two cores, 100 MB of random bytes take 0.14 s with this test, and 0.60 s without it.
    fn is_incompressible(&mut self, bytes: &[u8]) -> bool {
        if !bytes.chunks(STRETCH_BYTES).all(looks_random) {
            return false;
        }
        let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
        self.level_1.deflate(sample).is_none()
    }
}

/// Whether all byte values occur about equally often, by a chi-squared test.
fn looks_random(stretch: &[u8]) -> bool {
    // Four tables let the processor count four bytes at once. Up to three bytes at the end are left out.
    let (quartets, _) = stretch.as_chunks::<4>();
    let mut tables = [[0u32; BYTE_VALUES]; 4];
    for quartet in quartets {
        for (table, &byte) in tables.iter_mut().zip(quartet) {
            table[usize::from(byte)] += 1;
        }
    }

    let mut sum_of_squares = 0;
    for value in 0..BYTE_VALUES {
        let count: u64 = tables.iter().map(|table| u64::from(table[value])).sum();
        sum_of_squares += count * count;
    }

    // Chi-squared is `sum_of_squares * 256 / length - length`. The comparison is rearranged to need only
    // whole numbers, so that every machine agrees.
    let length = quartets.as_flattened().len() as u64;
    sum_of_squares * BYTE_VALUES as u64 <= length * (length + RANDOM_CHI_SQUARED)
}

/// The bytes that [`stored_blocks`] adds to a member of this size, over all its chunks.
pub fn stored_block_overhead(member_size: u64) -> u64 {
    let whole_chunks = member_size / CHUNK_BYTES as u64;
    let blocks_per_chunk = CHUNK_BYTES.div_ceil(STORED_BLOCK_BYTES) as u64;
    let rest = member_size % CHUNK_BYTES as u64;
    let blocks = whole_chunks * blocks_per_chunk + rest.div_ceil(STORED_BLOCK_BYTES as u64);
    blocks * STORED_HEADER_BYTES
}

/// Returns a chunk as stored deflate blocks, which hold its bytes uncompressed.
pub fn stored_blocks(bytes: &[u8], position: ChunkPosition) -> Vec<u8> {
    let mut blocks = Vec::with_capacity(bytes.len() + stored_block_overhead(bytes.len() as u64) as usize);
    let mut contents = bytes.chunks(STORED_BLOCK_BYTES).peekable();
    while let Some(content) = contents.next() {
        let is_final = position == ChunkPosition::Last && contents.peek().is_none();
        let length = content.len() as u16;
        blocks.push(if is_final { STORED_AND_FINAL } else { STORED_AND_NOT_FINAL });
        blocks.extend(length.to_le_bytes());
        blocks.extend((!length).to_le_bytes());
        blocks.extend(content);
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_of_every_kind_join_into_one_stream() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut deflater = Deflater::new(Effort::Usual);
        let (mut whole, mut stream) = (Vec::new(), Vec::new());
        for round in (0..60).rev() {
            let longest = if round % 6 == 0 { 400_000 } else { 3000 };
            let length = random.usize(1..longest);
            let alphabet = [0, 1, 15, 200, 255][round % 5];
            let chunk: Vec<u8> = (0..length).map(|_| random.u8(..=alphabet)).collect();
            let position = if round == 0 { ChunkPosition::Last } else { ChunkPosition::NotLast };

            let deflated = deflater.deflate_chunk(&chunk, position);
            assert!(deflated.is_some() || alphabet >= 200 || length < 100, "{length} bytes below {alphabet}");
            stream.extend(deflated.unwrap_or_else(|| stored_blocks(&chunk, position)));
            whole.extend(chunk);
        }
        assert_eq!(sirocco::decompress(sirocco::Format::Deflate, &stream, whole.len()).unwrap(), whole);
    }
}
