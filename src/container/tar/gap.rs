//! A gap is what lies between one member's data and the next header, or the end of the tar. In a sound tar
//! the only gap is the end marker of two zero blocks, with its padding. The code here says what any other
//! gap means.

use std::ops::Range;

use super::header::{BLOCK, TAR_RECORD_BYTES, is_zeros};
use crate::{
    container::contents::ContainerContents,
    model::{Code, Fault, Finding},
};

const END_MARKER_BLOCKS: u64 = 2;

#[derive(Default)]
pub struct Gap {
    /// Where a header was expected.
    start: u64,
    /// The number of whole zero blocks before the first other byte.
    zero_blocks: u64,
    /// The bytes from the first block that is neither zeros nor a header, to the end of the last such block.
    junk: Option<Range<u64>>,
}

impl Gap {
    pub fn starting_at(start: u64) -> Self {
        Self { start, zero_blocks: 0, junk: None }
    }

    /// Adds a block that is not a header. The last block of the tar may be short, or empty.
    pub fn add_block(&mut self, block: &[u8], block_start: u64) {
        if !is_zeros(block) {
            let junk_start = self.junk.as_ref().map_or(block_start, |junk| junk.start);
            self.junk = Some(junk_start..block_start + block.len() as u64);
        } else if block.len() == BLOCK && self.junk.is_none() {
            self.zero_blocks += 1;
        }
    }

    /// Whether the gap follows a member, and starts as an end marker does.
    pub fn starts_like_end_marker(&self) -> bool {
        self.zero_blocks > 0 && !self.is_at_start_of_tar()
    }

    fn is_at_start_of_tar(&self) -> bool {
        self.start == 0
    }

    pub fn starts_with_whole_end_marker(&self) -> bool {
        self.zero_blocks >= END_MARKER_BLOCKS && !self.is_at_start_of_tar()
    }

    /// Whether one or two zero blocks follow a member and end at `position`, in the middle of a record.
    pub fn may_go_on_with_leftovers(&self, position: u64) -> bool {
        let is_marker = self.junk.is_none() && (1..=END_MARKER_BLOCKS).contains(&self.zero_blocks);
        is_marker && !position.is_multiple_of(TAR_RECORD_BYTES as u64)
    }

    pub fn note_leftovers(&self, contents: &mut ContainerContents) {
        let message = format!(
            "the end marker at byte {} of the tar is followed by leftovers that repeat earlier bytes",
            self.start
        );
        contents.findings.push(Finding::new(Code::EndPadding, message));
    }

    /// Notes what the gap means if a header follows it. Only a whole end marker may stand between two members,
    /// as it does in joined tars.
    pub fn note_before_header(&self, contents: &mut ContainerContents) {
        if self.junk.is_none() && self.zero_blocks == 0 {
            return;
        }
        if self.junk.is_some() || !self.starts_with_whole_end_marker() {
            self.note_destroyed_header(contents);
            return;
        }
        let message = format!(
            "members follow an end marker at byte {}: two tars were joined, or zeros have overwritten a member",
            self.start
        );
        contents.findings.push(Finding::new(Code::JoinedTars, message));
    }

    /// Notes what the gap means if the tar ends with it, at byte `end`.
    pub fn note_end_of_tar(&self, end: u64, contents: &mut ContainerContents) -> Result<(), Fault> {
        if self.is_at_start_of_tar() && self.junk.is_none() {
            return Err(Fault::malformed("it holds nothing but zeros"));
        }
        let length = end - self.start;
        if length == 0 {
            contents.lacks_end_marker = true;
            return Ok(());
        }
        if length < BLOCK as u64 && !self.is_at_start_of_tar() {
            return Err(Fault::truncated("a tar header"));
        }
        let Some(junk) = &self.junk else { return Ok(()) };
        if self.starts_with_whole_end_marker() {
            contents.findings.push(self.junk_behind_marker(junk));
        } else {
            self.note_destroyed_header(contents);
        }
        Ok(())
    }

    fn junk_behind_marker(&self, junk: &Range<u64>) -> Finding {
        let marker_end = self.start + END_MARKER_BLOCKS * BLOCK as u64;
        if junk.end <= marker_end.next_multiple_of(TAR_RECORD_BYTES as u64) {
            let message = "the record that holds the tar's end marker is padded with bytes other than zeros";
            return Finding::new(Code::EndPadding, message);
        }
        let length = junk.end - junk.start;
        let message = format!("{length} bytes that belong to no member follow the tar's end marker");
        Finding::new(Code::TrailingBytes, message)
    }

    fn note_destroyed_header(&self, contents: &mut ContainerContents) {
        let message = if self.zero_blocks > 0 {
            format!("the header at byte {} of the tar is overwritten with zeros", self.start)
        } else if self.is_at_start_of_tar() {
            "it should hold a tar, but does not start with a tar header".to_owned()
        } else {
            format!("the header at byte {} of the tar is corrupt", self.start)
        };
        contents.findings.push(Fault::malformed(message).into());
        contents.has_destroyed_header = true;
    }
}
