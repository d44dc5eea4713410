//! Every stream of a file, one after another, and what lies in and around them that is not their content.

use std::io::BufRead;

use super::{Codec, Decoder, HeaderField, skippable};
use crate::{
    model::{Code, Fault, Finding, limits},
    store::Span,
    threads::Meter,
};

/// About what an attribute takes in memory besides its value.
const ATTRIBUTE_BYTES: u64 = 128;

/// Zeros between and after the streams are tape padding.
pub struct Concatenated {
    codec: Codec,
    current: Box<dyn Decoder>,
    is_at_start_of_stream: bool,
    finished_streams: u64,
    /// Names, comments and extra fields from the streams' headers.
    pub attributes: Vec<(Vec<u8>, Vec<u8>)>,
    attribute_bytes: u64,
    /// The bytes of skippable frames, and of header fields that are too large to keep.
    stray_bytes: u64,
    /// The bytes after the last stream, if they are not all zeros.
    trailing_bytes: u64,
}

impl Concatenated {
    pub fn new(codec: Codec, meter: &Meter) -> Result<Self, Fault> {
        Ok(Self {
            codec,
            current: codec.decoder(meter)?,
            is_at_start_of_stream: true,
            finished_streams: 0,
            attributes: Vec::new(),
            attribute_bytes: 0,
            stray_bytes: 0,
            trailing_bytes: 0,
        })
    }

    fn keep(&mut self, field: HeaderField) {
        let total = self.attribute_bytes + field.length + ATTRIBUTE_BYTES;
        match field.value {
            Some(value) if total <= limits::HEADER_BYTES => {
                self.attribute_bytes = total;
                self.attributes.push((field.key.into(), value));
            }
            _ => self.stray_bytes += field.length,
        }
    }
}

impl Decoder for Concatenated {
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault> {
        let is_at_start = std::mem::take(&mut self.is_at_start_of_stream);
        if is_at_start && self.codec == Codec::Zstd {
            self.stray_bytes += skippable::stray_bytes(input, self.finished_streams)?;
        }
        let has_more = self.current.advance(input)?;
        for field in self.current.take_header_fields() {
            self.keep(field);
        }
        if has_more {
            return Ok(true);
        }
        self.finished_streams += 1;
        while let zeros @ 1.. = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
            input.consume(zeros);
        }
        if Codec::of_head(&input.peek(6)?) != Some(self.codec) {
            self.trailing_bytes = input.remaining();
            return Ok(false);
        }
        self.current = self.codec.decoder(input.source.meter)?;
        self.is_at_start_of_stream = true;
        Ok(true)
    }

    fn output(&self) -> &[u8] {
        self.current.output()
    }

    fn passed_over(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.stray_bytes > 0 {
            let place = if self.codec == Codec::Zstd { "skippable zstd frames" } else { "gzip headers" };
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
