//! An LZ4 file is a row of frames (LZ4 Frame Format Description), and each frame counts here as one stream.
//! A frame is a standard one, a legacy one as `lz4 -l` writes it, or a skippable one.
//!
//! `lz4_flex` decodes the blocks, and we read the frames around them. The crate's own frame reader takes
//! whatever follows a legacy frame for a block, and gives out nothing of a block that is cut off.

mod block;
mod descriptor;
mod legacy;
mod standard;

use self::{legacy::LegacyFrame, standard::StandardFrame};
use super::{
    decoder::{Advanced, Codec, Decoder},
    fields, skippable,
};
use crate::{model::Fault, store::Span, threads::Meter};

pub struct Lz4;

impl Codec for Lz4 {
    fn extension(&self) -> &'static str {
        "lz4"
    }

    fn starts_stream(&self, head: &[u8]) -> bool {
        head.starts_with(standard::MAGIC) || head.starts_with(legacy::MAGIC) || skippable::starts_frame(head)
    }

    fn has_checksum(&self, head: &[u8]) -> bool {
        skippable::starts_frame(head) || standard::has_checksum(head)
    }

    fn decoder(&self, _meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        Ok(Box::new(FrameDecoder { frame: None }))
    }

    fn stray_bytes_ahead(&self, input: &mut Span, _earlier_streams: u64) -> Result<u64, Fault> {
        if skippable::is_size_of_next_frame(input, standard::MAGIC)? {
            return Ok(0);
        }
        Ok(skippable::data_bytes(input)?.unwrap_or(0))
    }

    fn place_of_stray_bytes(&self) -> &'static str {
        "skippable LZ4 frames"
    }
}

/// Decodes a frame of any kind.
struct FrameDecoder {
    /// This is `None` until the magic number has shown the kind, and for a skippable frame.
    frame: Option<Box<dyn Decoder>>,
}

impl Decoder for FrameDecoder {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        if let Some(frame) = &mut self.frame {
            return frame.advance(input);
        }
        if skippable::skip_frame(input)? {
            return Ok(Advanced::ToEnd);
        }
        self.frame = Some(match &fields::read_array(input)? {
            standard::MAGIC => Box::new(StandardFrame::start(input)?),
            legacy::MAGIC => Box::new(LegacyFrame::new()),
            magic if skippable::starts_frame(magic) => return Err(fields::cut_off()),
            _ => return Err(fields::corrupt("no LZ4 frame starts here")),
        });
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        self.frame.as_ref().map_or(&[], |frame| frame.output())
    }
}
