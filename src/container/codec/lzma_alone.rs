//! An `.lzma` file, also called "LZMA alone", is a header and one LZMA stream (`lzma-specification.txt` in the
//! LZMA SDK). It has no checksum and no magic number.
//!
//! Many other files start with what could be its header. So [`Codec::starts_stream`] knows no such stream, and
//! `recognition.rs` asks [`may_start_stream`] and [`first_content`] instead. Nor is a second stream looked for
//! behind the first, which `xz` refuses too.

use super::{
    decoder::{Advanced, Codec, Decoder},
    fields::{read_array, read_u64},
    lzma::{LZMA_PROPERTIES_BYTES, UNKNOWN_SIZE, decode_start, lzma1_decoder},
};
use crate::{
    model::Fault,
    store::{Source, Span},
    threads::Meter,
};

/// The properties, and eight bytes for the size of the content.
const HEADER_BYTES: usize = LZMA_PROPERTIES_BYTES + 8;
/// The model with `lc` 8, `lp` 4 and `pb` 4.
const LARGEST_MODEL: u8 = 224;
/// No encoder writes a smaller dictionary.
const SMALLEST_DICTIONARY_BYTES: u32 = 4 << 10;

pub struct LzmaAlone;

impl Codec for LzmaAlone {
    fn extension(&self) -> &'static str {
        "lzma"
    }

    fn starts_stream(&self, _head: &[u8]) -> bool {
        false
    }

    fn decoder(&self, _meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        Ok(Box::new(AloneDecoder { body: None }))
    }
}

/// Whether nothing in these first bytes rules out a stream. That holds for many other files too.
pub fn may_start_stream(head: &[u8]) -> bool {
    let Some(&[model, a, b, c, d, .., first_of_stream]) = head.first_chunk::<{ HEADER_BYTES + 1 }>() else {
        return false;
    };
    let dictionary_bytes = u32::from_le_bytes([a, b, c, d]);
    // The range coder always begins with a zero.
    model <= LARGEST_MODEL && dictionary_bytes >= SMALLEST_DICTIONARY_BYTES && first_of_stream == 0
}

/// Up to `length` bytes of what the file decodes to, where `length` is at most 4 KiB. The dictionary that the
/// header asks for is not allocated, since the header may be any other file's bytes.
pub fn first_content(source: &Source, length: usize) -> Result<Vec<u8>, Fault> {
    // LZMA makes nothing twice as long.
    let mut start = source.read_range(0, HEADER_BYTES + 2 * length)?;
    let Some(dictionary_bytes) = start.get_mut(1..LZMA_PROPERTIES_BYTES) else { return Ok(Vec::new()) };
    dictionary_bytes.copy_from_slice(&SMALLEST_DICTIONARY_BYTES.to_le_bytes());
    decode_start(&start, length)
}

struct AloneDecoder {
    /// This is `None` until the header is read.
    body: Option<Box<dyn Decoder>>,
}

impl Decoder for AloneDecoder {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        if let Some(body) = &mut self.body {
            return body.advance(input);
        }
        let properties: [u8; LZMA_PROPERTIES_BYTES] = read_array(input)?;
        let size = Some(read_u64(input)?).filter(|&size| size != UNKNOWN_SIZE);
        self.body = Some(lzma1_decoder(&properties, size)?);
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        self.body.as_ref().map_or(&[], |body| body.output())
    }
}
