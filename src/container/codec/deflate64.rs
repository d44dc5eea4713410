//! Deflate64 is deflate with a window of 64 KiB. The `deflate64` crate decodes it for zips and 7z.

use deflate64::InflaterManaged;

use super::{
    decoder::{Decoder, StreamState},
    stepped::{SliceDecoder, SliceStep, stepped_decoder},
};
use crate::model::Fault;

pub fn deflate64_decoder() -> Box<dyn Decoder> {
    stepped_decoder(Box::new(InflaterManaged::new()))
}

impl SliceDecoder for Box<InflaterManaged> {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> SliceStep {
        let result = self.inflate(input, output);
        let state = if result.data_error {
            StreamState::Failed(Fault::malformed("the compressed data is corrupt"))
        } else if self.finished() {
            StreamState::Ended
        } else {
            StreamState::Open
        };
        SliceStep { bytes_read: result.bytes_consumed, bytes_written: result.bytes_written, state }
    }
}
