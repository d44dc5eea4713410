//! liblzma decodes three formats for us: xz, and the bare LZMA and LZMA2 streams that lie in a zip, a 7z,
//! an lzip or an `.lzma` file. A stream whose dictionary exceeds the limit is refused before the dictionary is
//! allocated.

use liblzma::stream::{Action, Error as LzmaError, Filters, Status, Stream};

use super::{
    decoder::{Codec, Decoder, StreamState, UnendedStream, window_too_large},
    stepped::{SliceDecoder, SliceStep, stepped_decoder},
};
use crate::{
    model::{Fault, FaultKind, limits::DECODER_WINDOW_BYTES},
    threads::Meter,
};

/// The Header Magic Bytes (The .xz File Format, section 2.1.1.1).
const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";
/// The Check IDs that are defined (section 2.1.1.2).
const CHECK_CRC32: u8 = 0x01;
const CHECK_CRC64: u8 = 0x04;
const CHECK_SHA256: u8 = 0x0a;
/// The properties of an LZMA stream are a byte for its model, and four for the size of its dictionary.
pub const LZMA_PROPERTIES_BYTES: usize = 5;
/// In the header of an `.lzma` file, this size says that the stream has an end mark.
pub const UNKNOWN_SIZE: u64 = u64::MAX;

pub struct Xz;

impl Codec for Xz {
    fn extension(&self) -> &'static str {
        "xz"
    }

    fn starts_stream(&self, head: &[u8]) -> bool {
        head.starts_with(XZ_MAGIC)
    }

    /// The second byte of the Stream Flags names the check, and liblzma passes over one that it does not know.
    fn has_checksum(&self, head: &[u8]) -> bool {
        matches!(head.strip_prefix(XZ_MAGIC), Some(&[_, CHECK_CRC32 | CHECK_CRC64 | CHECK_SHA256, ..]))
    }

    /// The Stream Footer is a CRC, the six bytes that it covers, and a magic number (section 2.1.2).
    fn has_proper_end(&self, stream: &UnendedStream) -> bool {
        let [a, b, c, d, ref covered @ .., b'Y', b'Z'] = stream.tail else { return false };
        crc32fast::hash(covered) == u32::from_le_bytes([a, b, c, d])
    }

    fn decoder(&self, _meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        let no_flags = 0;
        let stream = Stream::new_stream_decoder(DECODER_WINDOW_BYTES, no_flags).map_err(fault_of)?;
        Ok(stepped_decoder(stream))
    }
}

impl SliceDecoder for Stream {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> SliceStep {
        let read_before = self.total_in();
        let written_before = self.total_out();
        let state = match self.process(input, output, Action::Run) {
            Ok(Status::StreamEnd) => StreamState::Ended,
            Ok(_) => StreamState::Open,
            Err(error) => StreamState::Failed(fault_of(error)),
        };
        SliceStep {
            bytes_read: (self.total_in() - read_before) as usize,
            bytes_written: (self.total_out() - written_before) as usize,
            state,
        }
    }
}

/// A decoder for a bare LZMA stream. `size` is the size of the content, which a stream without an end mark
/// needs.
pub fn lzma1_decoder(properties: &[u8], size: Option<u64>) -> Result<Box<dyn Decoder>, Fault> {
    if properties.first().is_some_and(|&model| exceeds_liblzma(model)) {
        return Err(fault_of(LzmaError::Options));
    }
    // liblzma is first given the header that the stream would have in an `.lzma` file.
    let header = [properties, &size.unwrap_or(UNKNOWN_SIZE).to_le_bytes()].concat();
    let mut stream = Stream::new_lzma_decoder(DECODER_WINDOW_BYTES).map_err(fault_of)?;
    stream.process(&header, &mut [0], Action::Run).map_err(fault_of)?;
    Ok(stepped_decoder(stream))
}

/// Up to `length` bytes of content from the start of an `.lzma` file. They are fewer if the stream ends or
/// breaks, or is none.
pub fn decode_start(file_start: &[u8], length: usize) -> Result<Vec<u8>, Fault> {
    let mut stream = Stream::new_lzma_decoder(DECODER_WINDOW_BYTES).map_err(fault_of)?;
    let mut content = vec![0; length];
    let step = stream.step(file_start, &mut content);
    content.truncate(step.bytes_written);
    Ok(content)
}

/// Whether the model is valid, but has more than the four bits of context that liblzma takes. liblzma would
/// call such a stream corrupt.
///
/// The byte is `(pb * 5 + lp) * 9 + lc` (`lzma-specification.txt` in the LZMA SDK).
fn exceeds_liblzma(model: u8) -> bool {
    let literal_context_bits = model % 9;
    let literal_position_bits = model / 9 % 5;
    let position_bits = model / 9 / 5;
    let is_valid = position_bits <= 4;
    is_valid && literal_context_bits + literal_position_bits > 4
}

/// A decoder for a bare LZMA2 stream, whose one property gives the size of its dictionary.
pub fn lzma2_decoder(property: u8) -> Result<Box<dyn Decoder>, Fault> {
    if lzma2_dictionary_bytes(property) > DECODER_WINDOW_BYTES {
        return Err(window_too_large());
    }
    let mut filters = Filters::new();
    filters.lzma2_properties(&[property]).map_err(fault_of)?;
    let stream = Stream::new_raw_decoder(&filters).map_err(fault_of)?;
    Ok(stepped_decoder(stream))
}

/// The size is 2 or 3, times a power of two (The .xz File Format, section 5.3.1).
fn lzma2_dictionary_bytes(property: u8) -> u64 {
    /// This is far above the limit, and keeps the shift from overflowing.
    const LARGEST_EXPONENT: u8 = 40;
    let mantissa = 2 + u64::from(property % 2);
    let exponent = property / 2 + 11;
    mantissa << exponent.min(LARGEST_EXPONENT)
}

fn fault_of(error: LzmaError) -> Fault {
    match error {
        LzmaError::MemLimit | LzmaError::Mem => window_too_large(),
        LzmaError::Options => {
            Fault::new(FaultKind::Unsupported, "it is compressed with options that fonds cannot read")
        }
        error => Fault::malformed(format!("the compressed data is corrupt ({error})")),
    }
}

#[cfg(test)]
mod tests {
    use super::lzma2_dictionary_bytes;

    #[test]
    fn dictionary_sizes() {
        for (property, bytes) in [(0, 4 << 10), (1, 6 << 10), (24, 16 << 20), (39, 3 << 30), (255, 3 << 40)] {
            assert_eq!(lzma2_dictionary_bytes(property), bytes);
        }
    }
}
