//! An lzip file is a row of streams, which the lzip manual calls members (chapter "File format"). Each is a
//! header, an LZMA stream with an end mark, and a trailer.
//!
//! We read the header and the trailer ourselves, so that a finding can say which of the trailer's three
//! checks has failed.

use super::{
    decoder::{Advanced, Codec, Decoder, UnendedStream},
    fields::{corrupt, read_array, read_u32, read_u64},
    lzma::lzma1_decoder,
};
use crate::{
    model::{Fault, FaultKind},
    store::Span,
    threads::Meter,
};

const MAGIC: &[u8; 4] = b"LZIP";
const VERSION: u8 = 1;
/// Every stream has the model `lc` 3, `lp` 0, `pb` 2.
const MODEL: u8 = 0x5d;
const SMALLEST_DICTIONARY_BYTES: u32 = 4 << 10;
const LARGEST_DICTIONARY_BYTES: u32 = 512 << 20;

pub struct Lzip;

impl Codec for Lzip {
    fn extension(&self) -> &'static str {
        "lz"
    }

    /// A text can start with the magic number too, but then goes on with a character in place of the version.
    fn starts_stream(&self, head: &[u8]) -> bool {
        matches!(head.strip_prefix(MAGIC), Some([version, ..]) if *version < b'\t')
    }

    fn has_checksum(&self, _head: &[u8]) -> bool {
        true
    }

    /// The trailer ends with the size of the whole stream.
    fn has_proper_end(&self, stream: &UnendedStream) -> bool {
        stream.tail.ends_with(&stream.packed_bytes.to_le_bytes())
    }

    fn decoder(&self, _meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        Ok(Box::new(LzipDecoder {
            body: None,
            remaining_at_start: 0,
            crc: crc32fast::Hasher::new(),
            content_bytes: 0,
        }))
    }
}

struct LzipDecoder {
    /// This is `None` until the header is read.
    body: Option<Box<dyn Decoder>>,
    /// How much of the input was left in front of the header.
    remaining_at_start: u64,
    /// The CRC of the output so far.
    crc: crc32fast::Hasher,
    content_bytes: u64,
}

impl LzipDecoder {
    fn check_trailer(&self, input: &mut Span) -> Result<(), Fault> {
        let (crc, content_bytes, stream_bytes) = (read_u32(input)?, read_u64(input)?, read_u64(input)?);
        let mismatch = if crc != self.crc.clone().finalize() {
            "the data does not match the CRC-32 in the lzip trailer"
        } else if content_bytes != self.content_bytes {
            "the data does not have the length in the lzip trailer"
        } else if stream_bytes != self.remaining_at_start - input.remaining() {
            "the compressed data does not have the size in the lzip trailer"
        } else {
            return Ok(());
        };
        Err(Fault::new(FaultKind::Crc, mismatch))
    }
}

impl Decoder for LzipDecoder {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        let Some(body) = &mut self.body else {
            self.remaining_at_start = input.remaining();
            self.body = Some(read_header(input)?);
            return Ok(Advanced::ToOutput);
        };
        let advanced = body.advance(input)?;
        match advanced {
            Advanced::ToOutput => {
                self.crc.update(body.output());
                self.content_bytes += body.output().len() as u64;
            }
            Advanced::ToEnd => self.check_trailer(input)?,
        }
        Ok(advanced)
    }

    fn output(&self) -> &[u8] {
        self.body.as_ref().map_or(&[], |body| body.output())
    }
}

/// Returns the decoder for the LZMA stream behind the header.
fn read_header(input: &mut Span) -> Result<Box<dyn Decoder>, Fault> {
    let [magic @ .., version, coded_size] = read_array::<6>(input)?;
    if &magic != MAGIC {
        return Err(corrupt("no lzip header starts here"));
    }
    if version != VERSION {
        let message = format!("it is in version {version} of the lzip format, which fonds cannot read");
        return Err(Fault::new(FaultKind::Unsupported, message));
    }
    let size = dictionary_bytes(coded_size).ok_or_else(|| corrupt("lzip has no dictionary of that size"))?;
    lzma1_decoder(&[&[MODEL][..], &size.to_le_bytes()].concat(), None)
}

/// The low five bits give a power of two, and the high three say how many sixteenths of it to take away.
fn dictionary_bytes(coded_size: u8) -> Option<u32> {
    let power = 1_u32 << (coded_size & 0x1f);
    // The `lzip` program takes nothing away from the smallest size.
    let sixteenths = if power > SMALLEST_DICTIONARY_BYTES { u32::from(coded_size >> 5) } else { 0 };
    let size = power - power / 16 * sixteenths;
    (SMALLEST_DICTIONARY_BYTES..=LARGEST_DICTIONARY_BYTES).contains(&size).then_some(size)
}

#[cfg(test)]
mod tests {
    use super::dictionary_bytes;

    #[test]
    fn dictionary_sizes() {
        for (coded_size, bytes) in [(0x0c, 4 << 10), (0x2c, 4 << 10), (0xd3, 320 << 10), (0x1d, 512 << 20)] {
            assert_eq!(dictionary_bytes(coded_size), Some(bytes));
        }
        for coded_size in [0x00, 0x0b, 0x1e, 0xfe, 0xff] {
            assert_eq!(dictionary_bytes(coded_size), None);
        }
    }
}
