//! Shrink, reduce and implode are the methods of PKZIP before 1993 (APPNOTE 5.1 to 5.3). The `compcol` crate
//! decodes them in flat memory. None of their streams has an end mark, so each decoder is told the size.

use compcol::{Status, zip_implode, zip_reduce, zip_shrink};

use super::format;
use crate::{
    container::codec::{Decoder, SliceDecoder, SliceStep, StreamState, stepped_decoder},
    model::Fault,
};

pub fn shrink_decoder(size: u64) -> Box<dyn Decoder> {
    bytewise(zip_shrink::Decoder::raw(size))
}

/// The four methods of reduce differ in their compression factor, which is from 1 to 4.
pub fn reduce_decoder(method: u16, size: u64) -> Result<Box<dyn Decoder>, Fault> {
    let factor = method - format::REDUCED_LEAST + 1;
    Ok(bytewise(zip_reduce::Decoder::raw(factor as u8, size).map_err(corrupt)?))
}

/// The member's flags give the size of the window and the number of trees.
pub fn implode_decoder(flags: u16, size: u64) -> Box<dyn Decoder> {
    bytewise(zip_implode::Decoder::raw_from_gp_flags(flags, size))
}

fn bytewise(library: impl compcol::Decoder + 'static) -> Box<dyn Decoder> {
    stepped_decoder(Bytewise { library, may_have_output: false })
}

/// The decoders for reduce and implode swallow all the input that they are offered, even past the end of
/// their stream. So they get one byte at a time, and only once they have given out all that they can.
struct Bytewise<L> {
    library: L,
    may_have_output: bool,
}

impl<L: compcol::Decoder> SliceDecoder for Bytewise<L> {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> SliceStep {
        let mut step = SliceStep { bytes_read: 0, bytes_written: 0, state: StreamState::Open };
        while step.bytes_written < output.len() {
            let length = if self.may_have_output { 0 } else { 1 };
            let Some(offered) = input.get(step.bytes_read..step.bytes_read + length) else { break };
            let (progress, status) = match self.library.decode(offered, &mut output[step.bytes_written..]) {
                Ok(decoded) => decoded,
                Err(error) => return SliceStep { state: StreamState::Failed(corrupt(error)), ..step },
            };
            step.bytes_read += progress.consumed;
            step.bytes_written += progress.written;
            if status == Status::StreamEnd {
                return SliceStep { state: StreamState::Ended, ..step };
            }
            self.may_have_output = step.bytes_written == output.len();
        }
        step
    }
}

fn corrupt(_: compcol::Error) -> Fault {
    Fault::malformed("the compressed data is corrupt")
}
