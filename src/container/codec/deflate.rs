//! Deflate and gzip, on sirocco.
//!
//! The gzip wrapper is read here, since a decoder that meets a bad trailer throws away the output
//! of that call, and with it the members that matched.

use std::{io::BufRead, ops::Range};

use sirocco::{Format, inflate};

use super::{Decoder, HeaderField, gzip_header};
use crate::{
    model::{Fault, FaultKind},
    store::Span,
};

const BUFFER: usize = 256 << 10;
/// After an error the last step is repeated in pieces of this size, to keep what precedes the error.
const CAREFUL_STEP: usize = 8;

pub struct Inflate {
    state: Box<inflate::Decoder>,
    /// The state before the current step, where every byte before an error counts.
    checkpoint: Option<Box<inflate::Decoder>>,
    step: usize,
    buffer: Vec<u8>,
    output: Range<usize>,
    full: bool,
    done: bool,
}

impl Default for Inflate {
    fn default() -> Self {
        let state = Box::new(inflate::Decoder::new(Format::Deflate));
        Self {
            state,
            checkpoint: None,
            step: usize::MAX,
            buffer: Vec::new(),
            output: 0..0,
            full: false,
            done: false,
        }
    }
}

impl Inflate {
    /// Starts on another stream, and keeps the buffers.
    pub fn restart(&mut self) {
        self.state.reset();
        (self.output, self.full, self.done) = (0..0, false, false);
    }
}

impl Decoder for Inflate {
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault> {
        self.output = 0..0;
        if self.done {
            return Ok(false);
        }
        // Clearing a whole buffer takes longer than decoding a small record.
        let wanted = if input.remaining() < 8 << 10 { BUFFER / 4 } else { BUFFER };
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        if std::mem::take(&mut self.full) {
            self.state.make_room(&mut self.buffer);
        }
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.clone_from(&self.state);
        }
        let bytes = input.fill_buf()?;
        let bytes = &bytes[..bytes.len().min(self.step)];
        let base = self.buffer.as_ptr().addr();
        match self.state.decompress(bytes, &mut self.buffer, bytes.is_empty()) {
            Ok(progress) => {
                let start = progress.output.as_ptr().addr().saturating_sub(base);
                self.output = start..start + progress.output.len();
                (self.full, self.done) = (progress.full, progress.done);
                input.consume(progress.consumed);
                Ok(true)
            }
            Err(inflate::Error::Truncated) => Err(Fault::truncated("the compressed data")),
            Err(_) => {
                let Some(checkpoint) = self.checkpoint.take() else {
                    return Err(Fault::malformed(format!(
                        "the compressed data is corrupt after byte {} of the file",
                        input.position()
                    )));
                };
                (self.state, self.step) = (checkpoint, CAREFUL_STEP);
                Ok(true)
            }
        }
    }

    fn output(&self) -> &[u8] {
        self.buffer.get(self.output.clone()).unwrap_or_default()
    }
}

/// One gzip member (RFC 1952).
pub struct Gzip {
    body: Inflate,
    started: bool,
    header_fields: Vec<HeaderField>,
    crc: flate2::Crc,
}

impl Default for Gzip {
    fn default() -> Self {
        let mut body = Inflate::default();
        body.checkpoint = Some(body.state.clone());
        Self { body, started: false, header_fields: Vec::new(), crc: flate2::Crc::new() }
    }
}

impl Decoder for Gzip {
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault> {
        if !std::mem::replace(&mut self.started, true) {
            self.header_fields = gzip_header::read(input)?;
        }
        if self.body.advance(input)? {
            self.crc.update(self.body.output());
            return Ok(true);
        }
        let trailer: [u8; 8] = gzip_header::take(input, "the gzip trailer")?;
        if trailer[..4] != self.crc.sum().to_le_bytes() {
            Err(Fault::new(FaultKind::Crc, "the data does not match the CRC-32 in the gzip trailer"))
        } else if trailer[4..] != self.crc.amount().to_le_bytes() {
            Err(Fault::new(FaultKind::Crc, "the data does not have the length in the gzip trailer"))
        } else {
            Ok(false)
        }
    }

    fn output(&self) -> &[u8] {
        self.body.output()
    }

    fn take_header_fields(&mut self) -> Vec<HeaderField> {
        std::mem::take(&mut self.header_fields)
    }
}
