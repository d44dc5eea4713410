//! A zstd file is a row of frames (RFC 8878, section 3.1), and each frame counts here as one stream.
//! The `zstd` crate decodes a frame, and checks its checksum if the frame has one.

mod index;

use std::io;

use zstd::stream::raw::{self, DParameter, Operation};

use super::{
    decoder::{Codec, Decoder, StreamState, window_too_large},
    skippable,
    stepped::{SliceDecoder, SliceStep, stepped_decoder},
};
use crate::{
    model::{Fault, limits::DECODER_WINDOW_BYTES},
    store::Span,
    threads::Meter,
};

/// This is a bit of the `Frame_Header_Descriptor`, which follows the magic number (section 3.1.1.1.1).
const CONTENT_CHECKSUM_FLAG: u8 = 0x04;

pub struct Zstd;

impl Codec for Zstd {
    fn extension(&self) -> &'static str {
        "zst"
    }

    fn starts_stream(&self, head: &[u8]) -> bool {
        let Some(&magic) = head.first_chunk() else { return false };
        let magic = u32::from_le_bytes(magic);
        magic == index::DATA_FRAME_MAGIC || skippable::starts_frame(head)
    }

    fn has_checksum(&self, head: &[u8]) -> bool {
        skippable::starts_frame(head)
            || matches!(head, [_, _, _, _, descriptor, ..] if descriptor & CONTENT_CHECKSUM_FLAG != 0)
    }

    fn decoder(&self, _meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        let mut library = raw::Decoder::new().map_err(Fault::io)?;
        library.set_parameter(DParameter::WindowLogMax(DECODER_WINDOW_BYTES.ilog2())).map_err(Fault::io)?;
        Ok(stepped_decoder(FrameDecoder { library, wanted_bytes: 1 }))
    }

    fn stray_bytes_ahead(&self, input: &mut Span, earlier_streams: u64) -> Result<u64, Fault> {
        index::stray_bytes(input, earlier_streams)
    }

    fn place_of_stray_bytes(&self) -> &'static str {
        "skippable zstd frames"
    }
}

struct FrameDecoder {
    library: raw::Decoder<'static>,
    /// How much input the library has asked for. It asks for none at the end of the frame.
    wanted_bytes: usize,
}

impl SliceDecoder for FrameDecoder {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> SliceStep {
        // A call that fails loses its output, so each call gets only the input that the library asked for.
        let input = &input[..input.len().min(self.wanted_bytes)];
        match self.library.run_on_buffers(input, output) {
            Ok(status) => {
                self.wanted_bytes = status.remaining;
                let state = if self.wanted_bytes == 0 { StreamState::Ended } else { StreamState::Open };
                SliceStep { bytes_read: status.bytes_read, bytes_written: status.bytes_written, state }
            }
            Err(error) => {
                SliceStep { bytes_read: 0, bytes_written: 0, state: StreamState::Failed(fault_of(&error)) }
            }
        }
    }
}

fn fault_of(error: &io::Error) -> Fault {
    // The crate gives the library's error as text only.
    if error.to_string().contains("memory") {
        window_too_large()
    } else {
        Fault::malformed(format!("the compressed data is corrupt ({error})"))
    }
}
