//! Zstd and LZ4 have the same skippable frame: a magic number, a size, and that many bytes of anything
//! (RFC 8878, section 3.1.2). A file that starts with one shows its codec only in a later frame.

use std::ops::RangeInclusive;

use super::{concatenated::skip_zeros, decoder::MAGIC_BYTES};
use crate::{
    container::fields::FieldReader,
    model::Fault,
    store::{Source, Span},
};

const MAGIC: RangeInclusive<u32> = 0x184d_2a50..=0x184d_2a5f;
/// A skippable frame starts with its `Magic_Number` and its `Frame_Size`.
pub const HEADER_BYTES: u64 = 8;

pub fn starts_frame(head: &[u8]) -> bool {
    head.first_chunk().is_some_and(|&magic| MAGIC.contains(&u32::from_le_bytes(magic)))
}

/// The size of the data in the skippable frame that starts here. Returns `None` if no such frame starts
/// here, or if it is cut off. The position of `input` stays as it is.
pub fn data_bytes(input: &mut Span) -> Result<Option<u64>, Fault> {
    let header = input.peek(HEADER_BYTES as usize)?;
    let mut fields = FieldReader::new(&header);
    let magic = fields.u32();
    let data_bytes = u64::from(fields.u32());
    let is_whole = HEADER_BYTES + data_bytes <= input.remaining();
    Ok((MAGIC.contains(&magic) && is_whole).then_some(data_bytes))
}

/// pzstd and lz4mt put a skippable frame in front of each data frame, with that frame's size in it. This says
/// whether such a frame starts here, in front of one with this magic number.
pub fn is_size_of_next_frame(input: &mut Span, data_frame_magic: &[u8; 4]) -> Result<bool, Fault> {
    const SIZE_BYTES: usize = 4;
    let ahead = input.peek(HEADER_BYTES as usize + SIZE_BYTES + data_frame_magic.len())?;
    let mut fields = FieldReader::new(&ahead);
    let magic = fields.u32();
    let data_bytes = fields.u32();
    let _size_of_next_frame = fields.u32();
    let next_magic = fields.u32();
    Ok(magic == *MAGIC.start()
        && data_bytes as usize == SIZE_BYTES
        && next_magic.to_le_bytes() == *data_frame_magic)
}

/// Passes over the skippable frame that starts here, and says whether there was a whole one.
pub fn skip_frame(input: &mut Span) -> Result<bool, Fault> {
    let Some(data_bytes) = data_bytes(input)? else { return Ok(false) };
    input.jump_to(input.position() + HEADER_BYTES + data_bytes);
    Ok(true)
}

/// The first bytes behind the skippable frames with which the file starts.
pub fn head_behind_frames(source: &Source) -> Result<Vec<u8>, Fault> {
    let mut input = Span::of(source);
    while skip_frame(&mut input)? {
        source.meter.control.check()?;
        skip_zeros(&mut input)?;
    }
    Ok(input.peek(MAGIC_BYTES)?)
}
