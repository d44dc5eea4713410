//! A compressed block is a row of sequences: some literal bytes, and then a match that repeats earlier
//! content. The last sequence has no match (LZ4 Block Format Description).
//!
//! A block holds up to 8 MiB, and so perhaps a whole tar. One that is cut off is therefore decoded as far
//! as it goes.

use std::io::Read;

use crate::{container::codec::fields::corrupt, model::Fault, store::Span};

/// No byte of a compressed block stands for more content than this.
const LARGEST_RATIO: usize = 255;
/// In either half of a sequence's token, this says that more bytes of the length follow.
const LENGTH_GOES_ON: u8 = 15;
const MATCH_OFFSET_BYTES: usize = 2;

/// The current block of a frame. Its buffers serve for the next one too.
pub struct Block {
    largest_content: usize,
    packed: Vec<u8>,
    is_cut_off: bool,
    /// The content lies at the start of this.
    buffer: Vec<u8>,
    content_length: usize,
}

impl Block {
    pub fn new(largest_content: usize) -> Self {
        Self { largest_content, packed: Vec::new(), is_cut_off: false, buffer: Vec::new(), content_length: 0 }
    }

    /// Reads a block of this size, or as much of it as the file has.
    pub fn read(&mut self, input: &mut Span, size: usize) -> Result<(), Fault> {
        self.packed.clear();
        self.is_cut_off = input.take(size as u64).read_to_end(&mut self.packed)? < size;
        Ok(())
    }

    /// The bytes that were read.
    pub fn packed(&self) -> &[u8] {
        &self.packed
    }

    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    pub fn content(&self) -> &[u8] {
        &self.buffer[..self.content_length]
    }

    /// Forgets the content.
    pub fn clear(&mut self) {
        self.content_length = 0;
    }

    /// Makes the content of a block that is not compressed.
    pub fn take_as_it_is(&mut self) {
        self.content_length = self.packed.len();
        self.make_room(self.content_length);
        self.buffer[..self.content_length].copy_from_slice(&self.packed);
    }

    /// Makes the content of a compressed block. `window` is the earlier content to which it may refer.
    pub fn decompress(&mut self, window: &[u8]) -> Result<(), Fault> {
        let mut invented_bytes = 0;
        if self.is_cut_off {
            // The library takes only whole blocks, so this one is made to end with its last literals. Those
            // that are missing become zeros, and are dropped from the content.
            let Some(end) = end_of_last_literals(&self.packed) else { return Ok(()) };
            invented_bytes = end.saturating_sub(self.packed.len());
            if invented_bytes > self.largest_content {
                return Err(corrupt("a block is larger than its frame allows"));
            }
            self.packed.resize(end, 0);
        }
        // A small block gets little room, so that a file of many small frames is quick to read.
        let room = self.largest_content.min(self.packed.len() * LARGEST_RATIO);
        self.make_room(room);
        let output = &mut self.buffer[..room];
        let decoded = if window.is_empty() {
            lz4_flex::block::decompress_into(&self.packed, output)
        } else {
            lz4_flex::block::decompress_into_with_dict(&self.packed, output, window)
        };
        self.content_length = decoded.map_err(corrupt)?.saturating_sub(invented_bytes);
        Ok(())
    }

    fn make_room(&mut self, length: usize) {
        if self.buffer.len() < length {
            self.buffer = vec![0; length];
        }
    }
}

/// Where the literals end in the last sequence that has their whole length in these bytes. That may be past
/// the end of the bytes.
fn end_of_last_literals(packed: &[u8]) -> Option<usize> {
    let mut last_end = None;
    let mut position = 0;
    while let Some(&token) = packed.get(position) {
        position += 1;
        let Some(literals) = read_length(token >> 4, packed, &mut position) else { break };
        position += literals;
        last_end = Some(position);
        position += MATCH_OFFSET_BYTES;
        if read_length(token & 0x0f, packed, &mut position).is_none() {
            break;
        }
    }
    last_end
}

/// Completes the length that starts in one half of a token. Returns `None` if the bytes end first.
fn read_length(in_token: u8, packed: &[u8], position: &mut usize) -> Option<usize> {
    let mut length = usize::from(in_token);
    let mut goes_on = in_token == LENGTH_GOES_ON;
    while goes_on {
        let byte = *packed.get(*position)?;
        *position += 1;
        length += usize::from(byte);
        goes_on = byte == u8::MAX;
    }
    Some(length)
}

#[cfg(test)]
mod tests {
    use super::Block;

    #[test]
    fn a_block_that_is_cut_anywhere_gives_a_growing_start_of_its_content() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise: Vec<u8> = (0..700).map(|_| random.u8(..)).collect();
        let content =
            [&b"map of the parish, map of the "[..], &[0; 900], &noise, &noise, b"the end"].concat();
        let packed = lz4_flex::block::compress(&content);
        let mut longest = 0;
        for length in 0..=packed.len() {
            let mut block =
                Block { packed: packed[..length].into(), is_cut_off: true, ..Block::new(64 << 10) };
            block.decompress(&[]).unwrap();
            assert!(content.starts_with(block.content()), "{length}");
            assert!(block.content().len() >= longest, "{length}");
            longest = block.content().len();
        }
        assert_eq!(longest, content.len());
    }
}
