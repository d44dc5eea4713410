//! [`TarBlocks`] steps through the blocks of a tar, and finds each header, even one behind an end marker or
//! a destroyed header. Every block that is neither a header nor data is accounted for, as part of a [`Gap`].

use std::io::Read;

use super::{
    gap::Gap,
    header::{BLOCK, TAR_RECORD_BYTES, TarHeader, is_header, is_zeros},
    input::TarInput,
};
use crate::{
    container::contents::ContainerContents,
    model::{Fault, limits, text},
};

/// No more room than this is made for a header's data before the data has been read.
const MOST_RESERVED_BYTES: u64 = 64 << 10;

pub struct TarBlocks<'a, I> {
    /// A caller that reads a member's data from here must then call [`Self::finish_data`].
    pub input: &'a mut I,
    position: u64,
    /// What lies between the last member and here.
    gap: Gap,
}

impl<'a, I: TarInput> TarBlocks<'a, I> {
    pub fn new(input: &'a mut I) -> Self {
        Self { input, position: 0, gap: Gap::default() }
    }

    /// The number of the tar's bytes that have been passed.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Whether an end marker has begun since the last member.
    pub fn is_past_end_marker(&self) -> bool {
        self.gap.starts_like_end_marker()
    }

    /// Returns the next header, or `None` at the end of the tar. What lay before it is noted in `contents`.
    pub fn next_header(&mut self, contents: &mut ContainerContents) -> Result<Option<TarHeader>, Fault> {
        self.gap = Gap::starting_at(self.position);
        let mut header = TarHeader::blank();
        loop {
            let block_start = self.position;
            let block = self.read_block(header.block_mut())?;
            if is_header(block) {
                self.gap.note_before_header(contents);
                self.gap = Gap::default();
                return Ok(Some(header));
            }
            self.gap.add_block(block, block_start);
            if block.len() < BLOCK {
                self.gap.note_end_of_tar(self.position, contents)?;
                return Ok(None);
            }
            if self.gap.may_go_on_with_leftovers(self.position) {
                self.pass_leftovers(contents)?;
            }
        }
    }

    /// Old Ant and its offspring never clear their buffer, so behind the end marker their last record repeats
    /// the record before, headers and all. This moves past such leftovers, which hold nothing of their own.
    fn pass_leftovers(&mut self, contents: &mut ContainerContents) -> Result<(), Fault> {
        let length = (self.position.next_multiple_of(TAR_RECORD_BYTES as u64) - self.position) as usize;
        let ahead = self.input.look_ahead(length + BLOCK)?;
        let Some((rest_of_record, next_block)) = ahead.split_at_checked(length) else { return Ok(()) };
        if is_zeros(rest_of_record) || !self.input.look_back()?.starts_with(rest_of_record) {
            return Ok(());
        }
        // One zero block may also be a destroyed header, and a tar that is joined to a short one may start just as
        // that does. In both cases the bytes count as leftovers only if nothing follows them.
        let is_beyond_doubt =
            self.gap.starts_with_whole_end_marker() && self.position > TAR_RECORD_BYTES as u64;
        let is_padded_or_joined = is_zeros(next_block) || is_header(next_block);
        if next_block.is_empty() || (is_beyond_doubt && is_padded_or_joined) {
            self.input.skip(length as u64)?;
            self.position += length as u64;
            self.gap.note_leftovers(contents);
        }
        Ok(())
    }

    /// Notes that `length` bytes of data were taken from the input, and moves past their padding.
    pub fn finish_data(&mut self, length: u64) -> Result<(), Fault> {
        let padded_length = length.next_multiple_of(BLOCK as u64);
        self.position += padded_length;
        self.input.skip(padded_length - length)
    }

    /// Reads data that belongs to a header: a long name, a pax header or a sparse map.
    pub fn read_header_data(&mut self, length: u64) -> Result<Vec<u8>, Fault> {
        if length > limits::HEADER_BYTES {
            let most = text::size(limits::HEADER_BYTES);
            return Err(Fault::limit(format!("a tar header is larger than {most}")));
        }
        let mut data = Vec::with_capacity(length.min(MOST_RESERVED_BYTES) as usize);
        self.input.take(length).read_to_end(&mut data)?;
        if (data.len() as u64) < length {
            return Err(Fault::truncated("a tar header"));
        }
        self.finish_data(length)?;
        Ok(data)
    }

    /// Returns the part of `buffer` that was filled, which is short only at the end of the tar.
    fn read_block<'b>(&mut self, buffer: &'b mut [u8; BLOCK]) -> Result<&'b [u8], Fault> {
        let mut filled = 0;
        while filled < BLOCK {
            let length = self.input.read(&mut buffer[filled..])?;
            if length == 0 {
                break;
            }
            filled += length;
        }
        self.position += filled as u64;
        Ok(&buffer[..filled])
    }
}
