//! A [`Codec`] knows its streams and makes a [`Decoder`] for each. [`Decoded`] makes a reader of a decoder.
//!
//! A decoder gives out all that it could decode before it reports damage, so that the members in front of
//! the damage can still be checked.

use std::{
    io::{self, BufRead, Read},
    ops::Range,
};

use crate::{
    model::{Fault, Finding, limits, text},
    store::{Source, Span, read_buffered},
    threads::Meter,
};

/// The number of bytes by which [`Codec::starts_stream`] must be able to know a stream.
pub const MAGIC_BYTES: usize = 6;
/// The number of a stream's first bytes that show its options.
pub const HEAD_BYTES: usize = 8;
/// The number of last bytes that show whether a stream ends properly.
pub const TAIL_BYTES: usize = 12;

/// A stream whose decoder has come to the end of the input, and wants more.
pub struct UnendedStream {
    /// The last bytes of the input.
    pub tail: [u8; TAIL_BYTES],
    /// The distance from the start of the stream to the end of the input.
    pub packed_bytes: u64,
    pub decoded_bytes: u64,
}

/// A kind of compression in which a tar can be wrapped.
pub trait Codec: Sync {
    /// The extension of any file in this codec, such as `gz`.
    fn extension(&self) -> &'static str;

    /// Whether a stream starts with these bytes. Only the first [`MAGIC_BYTES`] may decide it, and a short
    /// file has fewer. A codec without a magic number says no, and gets a rule in `recognition.rs`.
    fn starts_stream(&self, head: &[u8]) -> bool;

    /// A decoder for one stream, from its magic number to its last byte.
    fn decoder(&self, meter: &Meter) -> Result<Box<dyn Decoder>, Fault>;

    /// Whether the stream that starts with these [`HEAD_BYTES`] has no content without a checksum that the
    /// decoder checks. Only then can a finding say that a mismatch predates the packing.
    fn has_checksum(&self, _head: &[u8]) -> bool {
        false
    }

    /// Whether the input ends as this stream should, although its decoder wants more. The stream is then
    /// corrupt, and not cut off. A codec whose streams have no telling end says no.
    fn has_proper_end(&self, _stream: &UnendedStream) -> bool {
        false
    }

    /// The end of the file's content, where that can be had without decoding what comes before.
    fn decode_tail(&self, _source: &Source) -> Option<Vec<u8>> {
        None
    }

    /// Whether the decoder has more use for spare cores than any hash has.
    fn needs_cores(&self) -> bool {
        false
    }

    /// How many bytes of the stream that starts here the decoder will pass over, although they may hold
    /// something. This must leave the position of `input` as it is.
    fn stray_bytes_ahead(&self, _input: &mut Span, _earlier_streams: u64) -> Result<u64, Fault> {
        Ok(0)
    }

    /// Where this codec can hold bytes that belong to no member, in the words of a finding.
    fn place_of_stray_bytes(&self) -> &'static str {
        "the compressed data"
    }
}

/// Decodes one stream, a piece at a time.
pub trait Decoder {
    /// Replaces the output with the next piece.
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault>;

    /// The piece that the last call of [`Self::advance`] decoded. It is empty before the first call.
    fn output(&self) -> &[u8];

    /// The optional fields of the stream's header, once the header is read. They are given only once.
    fn take_header_fields(&mut self) -> Vec<HeaderField> {
        Vec::new()
    }

    /// How many bytes within the stream were passed over, although they may hold something.
    fn skipped_bytes(&self) -> u64 {
        0
    }

    /// Says which bytes of the input so far were passed over, although they may hold something.
    fn passed_over(&self) -> Vec<Finding> {
        Vec::new()
    }
}

/// How far a call of [`Decoder::advance`] got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Advanced {
    /// There is a new piece of output, which may be empty.
    ToOutput,
    /// The stream has ended soundly, and there is no output.
    ToEnd,
}

/// An optional field of a stream's header, which can hold anything.
pub struct HeaderField {
    /// The key under which the field becomes an attribute of the archive.
    pub key: &'static str,
    pub length: u64,
    /// The value is `None` if it is too long to keep.
    pub value: Option<Vec<u8>>,
}

/// Where the decoding of a stream stands.
pub enum StreamState {
    Open,
    Ended,
    Failed(Fault),
}

/// The fault for a stream whose window or dictionary exceeds the limit.
pub fn window_too_large() -> Fault {
    let most = text::size(limits::DECODER_WINDOW_BYTES);
    Fault::limit(format!("its decoder would need more than {most} of memory"))
}

/// A decoder's output as a reader. An error repeats on every later read, and never turns into an end.
pub struct Decoded<'a, 's> {
    decoder: &'a mut dyn Decoder,
    input: &'a mut Span<'s>,
    /// The part of the decoder's output that has not been consumed.
    unread: Range<usize>,
    state: StreamState,
}

impl<'a, 's> Decoded<'a, 's> {
    pub fn new(decoder: &'a mut dyn Decoder, input: &'a mut Span<'s>) -> Self {
        Self { decoder, input, unread: 0..0, state: StreamState::Open }
    }

    /// The output that is decoded and not yet consumed.
    pub fn at_hand(&self) -> &[u8] {
        self.decoder.output().get(self.unread.clone()).unwrap_or_default()
    }

    fn advance_unless_cancelled(&mut self) -> Result<Advanced, Fault> {
        self.input.source.meter.control.check()?;
        self.decoder.advance(self.input)
    }
}

impl BufRead for Decoded<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() {
            match &self.state {
                StreamState::Open => {}
                StreamState::Ended => return Ok(&[]),
                StreamState::Failed(fault) => return Err(fault.clone().into()),
            }
            match self.advance_unless_cancelled() {
                Ok(Advanced::ToOutput) => self.unread = 0..self.decoder.output().len(),
                Ok(Advanced::ToEnd) => self.state = StreamState::Ended,
                Err(fault) => self.state = StreamState::Failed(fault),
            }
        }
        Ok(&self.decoder.output()[self.unread.clone()])
    }

    fn consume(&mut self, amount: usize) {
        self.unread.start += amount;
    }
}

impl Read for Decoded<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
