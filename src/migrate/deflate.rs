//! Deflates chunks independently, so that they can be joined into one stream in any number of threads.

use libdeflater::{CompressionLvl, Compressor};

use super::splice::leave_open;

/// Fixed, so that the output does not depend on the number of threads.
pub const CHUNK: usize = 4 << 20;
const STORED_BLOCK: usize = u16::MAX as usize;
/// A chunk counts as nearly blank if it has at least this many bytes, and shrinks by more than this factor.
const NEARLY_BLANK_BYTES: usize = 192 << 10;
const NEARLY_BLANK_FACTOR: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    #[default]
    Nine,
    Smallest,
}

pub struct Deflater {
    effort: Effort,
    /// By level, made on first use.
    compressors: [Option<Compressor>; 13],
}

impl Deflater {
    pub fn new(effort: Effort) -> Self {
        Self { effort, compressors: Default::default() }
    }

    /// The chunk as deflate blocks, or `None` if that is no smaller. Unless it `is_last`, more blocks can follow.
    pub fn chunk(&mut self, bytes: &[u8], is_last: bool) -> Option<Vec<u8>> {
        if self.is_incompressible(bytes) {
            return None;
        }
        let level = if self.effort == Effort::Smallest { 10 } else { 9 };
        let mut blocks = self.encode(level, bytes)?;
        // On a nearly blank page, level 9 comes out 3% larger than `zip -9`.
        if level < 10
            && bytes.len() >= NEARLY_BLANK_BYTES
            && blocks.len() < bytes.len() / NEARLY_BLANK_FACTOR
            && let Some(second) = self.encode(10, bytes)
            && second.len() < blocks.len()
        {
            blocks = second;
        }
        if !is_last {
            blocks = leave_open(&blocks, bytes.len())?;
        }
        blocks.shrink_to_fit();
        Some(blocks).filter(|blocks| blocks.len() < bytes.len())
    }

    /// One whole stream, if it fits in the length of its input.
    fn encode(&mut self, level: i32, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut output = vec![0; bytes.len()];
        let make = || Compressor::new(CompressionLvl::new(level).unwrap_or_default());
        let compressor = self.compressors[level as usize].get_or_insert_with(make);
        let length = compressor.deflate_compress(bytes, &mut output).ok()?;
        output.truncate(length);
        Some(output)
    }

    /// Whether every stretch looks random, and a sample holds no repeats either.
    ///
    /// 100 MB of random bytes take 0.14 s with this test, and 0.60 s without it.
    fn is_incompressible(&mut self, bytes: &[u8]) -> bool {
        const STRETCH: usize = 32 << 10;
        let looks_random = |stretch: &[u8]| {
            let mut counts = [[0u32; 256]; 4];
            for quartet in stretch.as_chunks::<4>().0 {
                counts.iter_mut().zip(quartet).for_each(|(counts, &byte)| counts[usize::from(byte)] += 1);
            }
            // Chi-squared, in whole numbers so that every machine agrees. Random bytes give 255;
            // at 512, coding them would save less than its own table costs.
            let squares: u64 = (0..256)
                .map(|byte| counts.iter().map(|counts| u64::from(counts[byte])).sum::<u64>().pow(2))
                .sum();
            let length = (stretch.len() & !3) as u64;
            squares * 256 <= length * (length + 512)
        };
        let sample = &bytes[..bytes.len().min(2 * STRETCH)];
        bytes.chunks(STRETCH).all(looks_random) && self.encode(1, sample).is_none()
    }
}

/// The bytes that [`stored_blocks`] adds to a member of this size.
pub fn framing(size: u64) -> u64 {
    let blocks = |length: u64| length.div_ceil(STORED_BLOCK as u64);
    5 * (size / CHUNK as u64 * blocks(CHUNK as u64) + blocks(size % CHUNK as u64))
}

/// A chunk as uncompressed deflate blocks.
pub fn stored_blocks(bytes: &[u8], is_last: bool) -> Vec<u8> {
    let mut blocks = Vec::with_capacity(bytes.len() + framing(bytes.len() as u64) as usize);
    let mut pieces = bytes.chunks(STORED_BLOCK).peekable();
    while let Some(piece) = pieces.next() {
        blocks.push(u8::from(is_last && pieces.peek().is_none()));
        blocks.extend((piece.len() as u16).to_le_bytes());
        blocks.extend((!(piece.len() as u16)).to_le_bytes());
        blocks.extend(piece);
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_of_every_kind_join_into_one_stream() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut deflater = Deflater::new(Effort::Nine);
        let (mut whole, mut stream) = (Vec::new(), Vec::new());
        for round in (0..60).rev() {
            let (length, alphabet) = (
                random.usize(1..if round % 6 == 0 { 400_000 } else { 3000 }),
                [0, 1, 15, 200, 255][round % 5],
            );
            let chunk: Vec<u8> = (0..length).map(|_| random.u8(..=alphabet)).collect();
            let deflated = deflater.chunk(&chunk, round == 0);
            assert!(deflated.is_some() || alphabet >= 200 || length < 100, "{length} bytes below {alphabet}");
            stream.extend(deflated.unwrap_or_else(|| stored_blocks(&chunk, round == 0)));
            whole.extend(chunk);
        }
        assert_eq!(sirocco::decompress(sirocco::Format::Deflate, &stream, whole.len()).unwrap(), whole);
    }
}
