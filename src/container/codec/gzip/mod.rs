//! A gzip stream is a header, a deflate stream and a trailer. RFC 1952, section 2.3, calls it a member.
//!
//! We read the header and the trailer ourselves. A library that meets a bad trailer throws away the output
//! of that call, and with it the tar's members that were sound.

mod header;
mod tail;

pub use header::read as read_header;
pub use tail::may_start_block;

use self::header::GzipTrailer;
use super::{
    decoder::{Advanced, Codec, Decoder, HeaderField, UnendedStream},
    deflate::Inflate,
};
use crate::{
    model::{Fault, FaultKind},
    store::{Source, Span},
    threads::Meter,
};

pub struct Gzip;

impl Codec for Gzip {
    fn extension(&self) -> &'static str {
        "gz"
    }

    fn starts_stream(&self, head: &[u8]) -> bool {
        head.starts_with(header::MAGIC)
    }

    fn has_checksum(&self, _head: &[u8]) -> bool {
        true
    }

    /// The trailer has no magic number. It ends with the size of the content, which for a tar is a number of
    /// whole blocks, and is close to what a decoder that runs on has given.
    fn has_proper_end(&self, stream: &UnendedStream) -> bool {
        const TAR_BLOCK_BYTES: u32 = 512;
        const LARGEST_DIFFERENCE: u32 = 64 << 10;
        let [.., a, b, c, d] = stream.tail;
        let size = u32::from_le_bytes([a, b, c, d]);
        let is_close = size.abs_diff(stream.decoded_bytes as u32) <= LARGEST_DIFFERENCE;
        size > 0 && size.is_multiple_of(TAR_BLOCK_BYTES) && is_close
    }

    fn decoder(&self, _meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        Ok(Box::new(GzipDecoder {
            body: Inflate::with_recovery(),
            is_past_header: false,
            header_fields: Vec::new(),
            crc: flate2::Crc::new(),
        }))
    }

    fn decode_tail(&self, source: &Source) -> Option<Vec<u8>> {
        tail::decode_tail(source)
    }

    fn place_of_stray_bytes(&self) -> &'static str {
        "gzip headers"
    }
}

struct GzipDecoder {
    body: Inflate,
    is_past_header: bool,
    header_fields: Vec<HeaderField>,
    /// The CRC and the length of the output so far.
    crc: flate2::Crc,
}

impl GzipDecoder {
    fn check_trailer(&self, input: &mut Span) -> Result<(), Fault> {
        let trailer = GzipTrailer::read(input)?;
        if trailer.crc != self.crc.sum() {
            return Err(Fault::new(FaultKind::Crc, "the data does not match the CRC-32 in the gzip trailer"));
        }
        if trailer.size != self.crc.amount() {
            return Err(Fault::new(FaultKind::Crc, "the data does not have the length in the gzip trailer"));
        }
        Ok(())
    }
}

impl Decoder for GzipDecoder {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        if !self.is_past_header {
            self.is_past_header = true;
            self.header_fields = header::read(input)?;
        }
        let advanced = self.body.advance(input)?;
        match advanced {
            Advanced::ToOutput => self.crc.update(self.body.output()),
            Advanced::ToEnd => self.check_trailer(input)?,
        }
        Ok(advanced)
    }

    fn output(&self) -> &[u8] {
        self.body.output()
    }

    fn take_header_fields(&mut self) -> Vec<HeaderField> {
        std::mem::take(&mut self.header_fields)
    }
}
