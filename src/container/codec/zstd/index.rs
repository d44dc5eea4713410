//! A zstd decoder passes over a skippable frame, whatever the frame holds (RFC 8878, section 3.1.2).
//! A migration would lose those bytes, so they count as stray. The exceptions are the two kinds of index,
//! which merely describe the other frames.

use crate::{
    container::{
        codec::skippable::{self, HEADER_BYTES},
        fields::FieldReader,
    },
    model::Fault,
    store::Span,
};

/// The magic number of a frame with compressed data (RFC 8878, section 3.1.1).
pub const DATA_FRAME_MAGIC: u32 = 0xfd2f_b528;

const SEEK_TABLE_MAGIC: u32 = 0x184d_2a5e;

/// The size of the data in the skippable frame that starts here. It is 0 for an index, and for any other
/// kind of frame.
pub fn stray_bytes(input: &mut Span, earlier_frames: u64) -> Result<u64, Fault> {
    // The decoder reports a frame that is cut off.
    let Some(data_bytes) = skippable::data_bytes(input)? else { return Ok(0) };
    let is_index = if input.peek(size_of::<u32>())? == SEEK_TABLE_MAGIC.to_le_bytes() {
        is_seek_table(input, data_bytes, earlier_frames)?
    } else {
        skippable::is_size_of_next_frame(input, &DATA_FRAME_MAGIC.to_le_bytes())?
    };
    if is_index { Ok(0) } else { Ok(data_bytes) }
}

/// A seek table has one entry for each frame, and then a footer that counts the entries.
fn is_seek_table(input: &Span, data_bytes: u64, earlier_frames: u64) -> Result<bool, Fault> {
    let Some(entries_bytes) = data_bytes.checked_sub(SeekTableFooter::BYTES) else { return Ok(false) };
    let footer_start = input.position() + HEADER_BYTES + entries_bytes;
    let footer_bytes = input.source.read_range(footer_start, SeekTableFooter::BYTES as usize)?;
    let footer = SeekTableFooter::parse(&footer_bytes);
    Ok(footer.magic == SeekTableFooter::MAGIC
        && footer.frames <= earlier_frames
        && entries_bytes == footer.frames * footer.bytes_per_entry())
}

/// The `Seek_Table_Footer` of the Zstandard Seekable Format.
struct SeekTableFooter {
    frames: u64,
    descriptor: u8,
    magic: u32,
}

impl SeekTableFooter {
    const BYTES: u64 = 9;
    const MAGIC: u32 = 0x8f92_eab1;
    const CHECKSUM_FLAG: u8 = 0x80;

    fn parse(bytes: &[u8]) -> Self {
        let mut fields = FieldReader::new(bytes);
        Self { frames: fields.u32().into(), descriptor: fields.u8(), magic: fields.u32() }
    }

    /// An entry holds two sizes and perhaps a checksum, of four bytes each.
    fn bytes_per_entry(&self) -> u64 {
        if self.descriptor & Self::CHECKSUM_FLAG != 0 { 12 } else { 8 }
    }
}
