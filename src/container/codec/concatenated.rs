//! A compressed file may hold several streams, whose contents join up. [`Concatenated`] decodes them all,
//! and accounts for every byte in and around them that is not content. Zeros between and after the streams
//! are tape padding. Any other such byte becomes an attribute or a finding.

use std::io::BufRead;

use super::{
    decoder::{Advanced, Codec, Decoder, HEAD_BYTES, HeaderField, MAGIC_BYTES, TAIL_BYTES, UnendedStream},
    fields::corrupt,
};
use crate::{
    container::contents::Attribute,
    model::{Code, Fault, FaultKind, Finding, limits},
    store::Span,
    threads::Meter,
};

/// About what an attribute takes in memory besides its value.
const BYTES_PER_ATTRIBUTE: u64 = 128;

/// Decodes every stream of a file, one after another.
pub struct Concatenated {
    codec: &'static dyn Codec,
    current: Box<dyn Decoder>,
    is_at_start_of_stream: bool,
    /// Where the current stream starts in the file, and how much it has given so far.
    stream_start: u64,
    decoded_bytes: u64,
    finished_streams: u64,
    has_ended: bool,
    has_stream_without_checksum: bool,
    /// Names, comments and extra fields from the streams' headers.
    pub attributes: Vec<Attribute>,
    /// About what `attributes` takes in memory.
    attribute_bytes: u64,
    /// The bytes of skippable frames, and of header fields that are too large to keep.
    stray_bytes: u64,
    /// The bytes after the last stream, if they are not all zeros.
    trailing_bytes: u64,
}

impl Concatenated {
    pub fn new(codec: &'static dyn Codec, meter: &Meter) -> Result<Self, Fault> {
        Ok(Self {
            codec,
            current: codec.decoder(meter)?,
            is_at_start_of_stream: true,
            stream_start: 0,
            decoded_bytes: 0,
            finished_streams: 0,
            has_ended: false,
            has_stream_without_checksum: false,
            attributes: Vec::new(),
            attribute_bytes: 0,
            stray_bytes: 0,
            trailing_bytes: 0,
        })
    }

    /// Whether the last stream has ended, and every stream had a checksum that held.
    pub fn has_checked_all_content(&self) -> bool {
        self.has_ended && !self.has_stream_without_checksum
    }

    /// Whether so much follows the last stream that it may be another, whose magic number is destroyed.
    pub fn may_have_missed_stream(&self) -> bool {
        self.trailing_bytes >= MAGIC_BYTES as u64
    }

    fn note_start_of_stream(&mut self, input: &mut Span) -> Result<(), Fault> {
        self.stream_start = input.position();
        self.decoded_bytes = 0;
        if !self.codec.has_checksum(&input.peek(HEAD_BYTES)?) {
            self.has_stream_without_checksum = true;
        }
        self.stray_bytes += self.codec.stray_bytes_ahead(input, self.finished_streams)?;
        Ok(())
    }

    /// Damage can make a decoder miss the end of its stream, and run on to the end of a file that is whole.
    fn has_proper_end(&self, input: &Span) -> Result<bool, Fault> {
        let end = input.position() + input.remaining();
        let packed_bytes = end.saturating_sub(self.stream_start);
        if packed_bytes < (HEAD_BYTES + TAIL_BYTES) as u64 {
            return Ok(false);
        }
        let last_bytes = input.source.read_range(end - TAIL_BYTES as u64, TAIL_BYTES)?;
        let Ok(tail) = last_bytes.try_into() else { return Ok(false) };
        let stream = UnendedStream { tail, packed_bytes, decoded_bytes: self.decoded_bytes };
        Ok(self.codec.has_proper_end(&stream))
    }

    /// Keeps the field as an attribute if there is room, and otherwise counts it as stray bytes.
    fn note_header_field(&mut self, field: HeaderField) {
        let total = self.attribute_bytes + field.length + BYTES_PER_ATTRIBUTE;
        if let Some(value) = field.value
            && total <= limits::HEADER_BYTES
        {
            self.attribute_bytes = total;
            self.attributes.push((field.key.into(), value));
        } else {
            self.stray_bytes += field.length;
        }
    }

    /// Goes on to the next stream, if another follows.
    fn start_next_stream(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        skip_zeros(input)?;
        if !self.codec.starts_stream(&input.peek(MAGIC_BYTES)?) {
            self.trailing_bytes = input.remaining();
            self.has_ended = true;
            return Ok(Advanced::ToEnd);
        }
        self.current = self.codec.decoder(input.source.meter)?;
        self.is_at_start_of_stream = true;
        Ok(Advanced::ToOutput)
    }
}

pub(super) fn skip_zeros(input: &mut Span) -> Result<(), Fault> {
    loop {
        let zeros = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(());
        }
        input.consume(zeros);
    }
}

impl Decoder for Concatenated {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        if self.is_at_start_of_stream {
            self.is_at_start_of_stream = false;
            self.note_start_of_stream(input)?;
        }
        let advanced = match self.current.advance(input) {
            Err(fault) if fault.kind == FaultKind::Truncated && self.has_proper_end(input)? => {
                return Err(corrupt("it does not end where its trailer stands"));
            }
            result => result?,
        };
        for field in self.current.take_header_fields() {
            self.note_header_field(field);
        }
        if advanced == Advanced::ToOutput {
            self.decoded_bytes += self.current.output().len() as u64;
            return Ok(Advanced::ToOutput);
        }
        self.finished_streams += 1;
        self.start_next_stream(input)
    }

    fn output(&self) -> &[u8] {
        self.current.output()
    }

    fn skipped_bytes(&self) -> u64 {
        self.stray_bytes
    }

    fn passed_over(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.stray_bytes > 0 {
            let place = self.codec.place_of_stray_bytes();
            let message = format!("{} bytes that belong to no member lie in {place}", self.stray_bytes);
            findings.push(Finding::new(Code::StrayBytes, message));
        }
        if self.trailing_bytes > 0 {
            let message = format!("{} bytes follow the end of the compressed data", self.trailing_bytes);
            findings.push(Finding::new(Code::TrailingBytes, message));
        }
        findings
    }
}
