//! A gap is what lies between one member's data and the next header, or the end of the tar. In a sound tar
//! the only gap is the end marker of two zero blocks, with its padding. The code here says what any other
//! gap means.

use std::ops::Range;

use super::header::BLOCK;
use crate::{
    container::contents::ContainerContents,
    model::{Code, Fault, Finding},
};

const END_MARKER_BLOCKS: u64 = 2;
/// Tar usually writes twenty blocks at a time, which it calls a record, and pads the last record.
const TAR_RECORD_BYTES: u64 = 20 * BLOCK as u64;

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
        let is_zeros = block.iter().all(|&byte| byte == 0);
        if !is_zeros {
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

    fn starts_with_whole_end_marker(&self) -> bool {
        self.zero_blocks >= END_MARKER_BLOCKS && !self.is_at_start_of_tar()
    }

    /// What the gap means if a header follows it. Only a whole end marker may stand between two members,
    /// as it does in joined tars.
    pub fn finding_before_header(&self) -> Option<Finding> {
        if self.junk.is_none() && self.zero_blocks == 0 {
            return None;
        }
        if self.junk.is_some() || !self.starts_with_whole_end_marker() {
            return Some(self.destroyed_header());
        }
        let message = format!(
            "members follow an end marker at byte {} of the tar: either two tars were joined, and plain tar \
             unpacks only the first, or zeros have overwritten a member",
            self.start
        );
        Some(Finding::new(Code::JoinedTars, message))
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
        if let Some(junk) = &self.junk {
            contents.findings.push(self.junk_at_end(junk));
        }
        Ok(())
    }

    fn junk_at_end(&self, junk: &Range<u64>) -> Finding {
        if !self.starts_with_whole_end_marker() {
            return self.destroyed_header();
        }
        let marker_end = self.start + END_MARKER_BLOCKS * BLOCK as u64;
        if junk.end <= marker_end.next_multiple_of(TAR_RECORD_BYTES) {
            let message = "the record that holds the tar's end marker is padded with bytes other than zeros";
            return Finding::new(Code::EndPadding, message);
        }
        let length = junk.end - junk.start;
        let message = format!("{length} bytes that belong to no member follow the tar's end marker");
        Finding::new(Code::TrailingBytes, message)
    }

    fn destroyed_header(&self) -> Finding {
        let message = if self.zero_blocks > 0 {
            format!("the header at byte {} of the tar is overwritten with zeros", self.start)
        } else if self.is_at_start_of_tar() {
            "it should hold a tar, but does not start with a tar header".to_owned()
        } else {
            format!("the header at byte {} of the tar is corrupt", self.start)
        };
        Fault::malformed(message).into()
    }
}
