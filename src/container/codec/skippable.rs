//! zstd's skippable frames (RFC 8878, section 3.1.2), which a decoder passes over whatever they hold.

use crate::{container::zip::format::Fields, model::Fault, store::Span};

const SKIPPABLE_MAGIC: std::ops::RangeInclusive<u64> = 0x184d_2a50..=0x184d_2a5f;
const FRAME_MAGIC: u64 = 0xfd2f_b528;
/// The magic number and the size.
const HEADER_BYTES: u64 = 8;

const PZSTD_MAGIC: u64 = 0x184d_2a50;
const SEEK_TABLE_MAGIC: u64 = 0x184d_2a5e;
const SEEK_TABLE_FOOTER_MAGIC: u64 = 0x8f92_eab1;
const SEEK_TABLE_FOOTER_BYTES: u64 = 9;

/// The size of the skippable frame that starts here, unless it merely describes other frames.
pub fn stray_bytes(input: &mut Span, earlier_frames: u64) -> Result<u64, Fault> {
    let start = input.peek(16)?;
    let mut fields = Fields(&start);
    let magic = fields.number(4);
    let size = fields.number(4);
    let is_index = match magic {
        // pzstd puts the size of each frame before it.
        PZSTD_MAGIC => {
            let _frame_size = fields.number(4);
            size == 4 && fields.number(4) == FRAME_MAGIC
        }
        SEEK_TABLE_MAGIC => is_seek_table(input, size, earlier_frames)?,
        _ => false,
    };
    let is_whole = HEADER_BYTES + size <= input.remaining();
    Ok(if SKIPPABLE_MAGIC.contains(&magic) && is_whole && !is_index { size } else { 0 })
}

/// The Zstandard Seekable Format ends in one entry for each frame, and a footer that counts them.
fn is_seek_table(input: &Span, size: u64, earlier_frames: u64) -> Result<bool, Fault> {
    let Some(table_bytes) = size.checked_sub(SEEK_TABLE_FOOTER_BYTES) else { return Ok(false) };
    let footer_start = input.position() + HEADER_BYTES + table_bytes;
    let footer = input.source.read_range(footer_start, SEEK_TABLE_FOOTER_BYTES as usize)?;
    let mut fields = Fields(&footer);
    let frames = fields.number(4);
    let has_checksums = fields.number(1) & 0x80 != 0;
    let magic = fields.number(4);
    let entry_bytes = if has_checksums { 12 } else { 8 };
    Ok(magic == SEEK_TABLE_FOOTER_MAGIC && frames <= earlier_frames && table_bytes == frames * entry_bytes)
}
