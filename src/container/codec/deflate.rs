//! Deflate and gzip, on sirocco.
//!
//! The gzip wrapper is read here, since a decoder that meets a bad trailer throws away the output
//! of that call, and with it the members that matched.

use std::{
    io::{BufRead, Read},
    ops::Range,
};

use sirocco::{Format, inflate};

use super::Decoder;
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
    crc: flate2::Crc,
}

impl Default for Gzip {
    fn default() -> Self {
        let mut body = Inflate::default();
        body.checkpoint = Some(body.state.clone());
        Self { body, started: false, crc: flate2::Crc::new() }
    }
}

impl Decoder for Gzip {
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault> {
        if !std::mem::replace(&mut self.started, true) {
            skip_header(input)?;
        }
        if self.body.advance(input)? {
            self.crc.update(self.body.output());
            return Ok(true);
        }
        let trailer: [u8; 8] = take(input, "the gzip trailer")?;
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
}

fn take<const N: usize>(input: &mut Span, what: &str) -> Result<[u8; N], Fault> {
    if input.remaining() < N as u64 {
        return Err(Fault::truncated(what));
    }
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn skip_header(input: &mut Span) -> Result<(), Fault> {
    const WHAT: &str = "the gzip header";
    let [has_crc, has_extra, has_name, has_comment] = [2, 4, 8, 16];
    let start = input.position();
    let [_, _, method, flags, ..] = take::<10>(input, WHAT)?;
    if method != 8 || flags >= 32 {
        return Err(Fault::malformed("the gzip header is corrupt"));
    }
    if flags & has_extra != 0 {
        let length = u16::from_le_bytes(take(input, WHAT)?);
        input.consume(length.into());
    }
    for _ in [has_name, has_comment].iter().filter(|&flag| flags & flag != 0) {
        input.skip_until(0)?;
    }
    if flags & has_crc != 0 {
        let header = input.source.read_range(start, (input.position() - start).min(1 << 20) as usize)?;
        if crc32fast::hash(&header) as u16 != u16::from_le_bytes(take(input, WHAT)?) {
            return Err(Fault::new(FaultKind::Crc, "the gzip header does not match its CRC"));
        }
    }
    Ok(())
}
