//! [`Inflate`] decodes a bare deflate stream (RFC 1951) with the `sirocco` crate, for zips and for gzip.
//! zlib-rs takes 2.6 times as long.
//!
//! A step of `sirocco` that meets an error throws away its output. In a tar that output may hold whole
//! members, so the decoder can go back and repeat the step in small pieces.

use std::{io::BufRead, ops::Range};

use sirocco::{Format, inflate};

use super::decoder::{Advanced, Decoder};
use crate::{model::Fault, store::Span};

const BUFFER_BYTES: usize = 256 << 10;
/// Less input than this gets a smaller buffer, since clearing the whole buffer takes longer than decoding it.
const SMALL_INPUT_BYTES: u64 = 8 << 10;
const SMALL_BUFFER_BYTES: usize = 64 << 10;
/// A step that failed is repeated with this much input at a time.
const CAREFUL_STEP_BYTES: usize = 8;

pub struct Inflate {
    state: Box<inflate::Decoder>,
    recovery: Recovery,
    buffer: Vec<u8>,
    /// The part of the buffer that the last step wrote.
    output: Range<usize>,
    is_buffer_full: bool,
    has_ended: bool,
}

/// What the decoder does about the output that precedes an error.
enum Recovery {
    /// That output is given up.
    Off,
    /// This is the state before the current step, to which the decoder returns at an error.
    Checkpoint(Box<inflate::Decoder>),
    /// The decoder has returned to its checkpoint, and is nearing the error again in small steps.
    Repeating,
}

impl Inflate {
    /// A decoder for a single member, which an error spoils as a whole.
    pub fn new() -> Self {
        Self {
            state: Box::new(inflate::Decoder::new(Format::Deflate)),
            recovery: Recovery::Off,
            buffer: Vec::new(),
            output: 0..0,
            is_buffer_full: false,
            has_ended: false,
        }
    }

    /// A decoder for a stream in which every byte before an error counts.
    pub fn with_recovery() -> Self {
        let mut inflate = Self::new();
        inflate.recovery = Recovery::Checkpoint(inflate.state.clone());
        inflate
    }

    /// Starts on another stream, and keeps the buffers.
    pub fn restart(&mut self) {
        self.state.reset();
        self.output = 0..0;
        self.is_buffer_full = false;
        self.has_ended = false;
    }

    fn prepare_buffer(&mut self, input_bytes: u64) {
        let wanted = if input_bytes < SMALL_INPUT_BYTES { SMALL_BUFFER_BYTES } else { BUFFER_BYTES };
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        if self.is_buffer_full {
            self.state.make_room(&mut self.buffer);
            self.is_buffer_full = false;
        }
    }

    /// Returns to the checkpoint after an error, or fails if there is no checkpoint.
    fn recover(&mut self, position: u64) -> Result<(), Fault> {
        let Recovery::Checkpoint(checkpoint) = &mut self.recovery else {
            let message = format!("the compressed data is corrupt after byte {position} of the file");
            return Err(Fault::malformed(message));
        };
        std::mem::swap(&mut self.state, checkpoint);
        self.recovery = Recovery::Repeating;
        Ok(())
    }
}

impl Decoder for Inflate {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        self.output = 0..0;
        if self.has_ended {
            return Ok(Advanced::ToEnd);
        }
        self.prepare_buffer(input.remaining());
        if let Recovery::Checkpoint(checkpoint) = &mut self.recovery {
            checkpoint.clone_from(&self.state);
        }
        let mut bytes = input.fill_buf()?;
        if matches!(self.recovery, Recovery::Repeating) {
            bytes = &bytes[..bytes.len().min(CAREFUL_STEP_BYTES)];
        }
        let is_end_of_input = bytes.is_empty();
        let buffer_address = self.buffer.as_ptr().addr();
        match self.state.decompress(bytes, &mut self.buffer, is_end_of_input) {
            Ok(progress) => {
                // The output is a slice of the buffer, and only its address says where in the buffer it lies.
                let start = progress.output.as_ptr().addr().saturating_sub(buffer_address);
                self.output = start..start + progress.output.len();
                self.is_buffer_full = progress.full;
                self.has_ended = progress.done;
                input.consume(progress.consumed);
            }
            Err(inflate::Error::Truncated) => return Err(Fault::truncated("the compressed data")),
            Err(_) => self.recover(input.position())?,
        }
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        self.buffer.get(self.output.clone()).unwrap_or_default()
    }
}
