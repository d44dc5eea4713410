//! Most libraries decode in steps, from one slice into another. [`stepped_decoder`] makes a [`Decoder`] of
//! such a library. It gives out the output of a step before any error of that step, and it reports a stream
//! that stops short of its end as truncated.

use std::io::BufRead;

use super::decoder::{Advanced, Decoder, StreamState};
use crate::{model::Fault, store::Span};

const BUFFER_BYTES: usize = 64 << 10;

/// A library's decoder for one stream.
pub trait SliceDecoder {
    /// Decodes some of `input` into `output`. `input` is empty only at the end of the file.
    /// No byte past the end of the stream may count as read.
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> SliceStep;
}

/// What one call of [`SliceDecoder::step`] did.
pub struct SliceStep {
    pub bytes_read: usize,
    pub bytes_written: usize,
    /// Where the stream stands after the bytes that were written.
    pub state: StreamState,
}

pub fn stepped_decoder(library: impl SliceDecoder + 'static) -> Box<dyn Decoder> {
    let buffer = vec![0; BUFFER_BYTES];
    Box::new(SteppedDecoder { library, buffer, output_length: 0, state: StreamState::Open })
}

struct SteppedDecoder<L> {
    library: L,
    buffer: Vec<u8>,
    output_length: usize,
    state: StreamState,
}

impl<L: SliceDecoder> Decoder for SteppedDecoder<L> {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        self.output_length = 0;
        match &self.state {
            StreamState::Open => {}
            StreamState::Ended => return Ok(Advanced::ToEnd),
            StreamState::Failed(fault) => return Err(fault.clone()),
        }
        let step = self.library.step(input.fill_buf()?, &mut self.buffer);
        input.consume(step.bytes_read);
        self.output_length = step.bytes_written;
        self.state = step.state;
        let is_stuck = step.bytes_read == 0 && step.bytes_written == 0;
        if is_stuck && matches!(self.state, StreamState::Open) {
            return Err(Fault::truncated("the compressed data"));
        }
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        &self.buffer[..self.output_length]
    }
}
