//! Finds each header in a tar, and accounts for every block that is neither header nor data.

use std::io::{BufRead, Read};

use tar::Header;

use super::header::{BLOCK, is_header};
use crate::{
    container::{Contents, codec::Decoded},
    model::{Code, Fault, Finding, limits, text},
    store::Span,
};

/// Tar's usual record of twenty blocks.
const RECORD: u64 = 20 * BLOCK as u64;

pub trait Input: BufRead {
    fn skip(&mut self, length: u64) -> Result<(), Fault>;
}

impl Input for Span<'_> {
    fn skip(&mut self, length: u64) -> Result<(), Fault> {
        if length > self.remaining() {
            return Err(Fault::truncated("a member"));
        }
        self.jump_to(self.position() + length);
        Ok(())
    }
}

impl Input for Decoded<'_, '_> {
    fn skip(&mut self, mut length: u64) -> Result<(), Fault> {
        while length > 0 {
            let step = length.min(self.fill_buf()?.len() as u64);
            if step == 0 {
                return Err(Fault::truncated("a member"));
            }
            self.consume(step as usize);
            length -= step;
        }
        Ok(())
    }
}

pub struct Blocks<'a, I> {
    pub input: &'a mut I,
    pub position: u64,
    gap: Gap,
}

/// What lay between the last entry and here.
#[derive(Default)]
struct Gap {
    start: u64,
    /// Whole zero blocks before the first other byte.
    zero_blocks: u64,
    /// From the first block that is neither zeros nor a header, to the end of the last.
    junk: Option<std::ops::Range<u64>>,
}

impl<'a, I: Input> Blocks<'a, I> {
    pub fn new(input: &'a mut I) -> Self {
        Self { input, position: 0, gap: Gap::default() }
    }

    pub fn is_past_end_marker(&self) -> bool {
        self.gap.zero_blocks > 0 && self.gap.start > 0
    }

    /// Notes that the caller has read `length` bytes of data, and moves past their padding.
    pub fn passed(&mut self, length: u64) -> Result<(), Fault> {
        let padding = length.wrapping_neg() % BLOCK as u64;
        self.position += length + padding;
        self.input.skip(padding)
    }

    /// The data of a long name, a pax header or a sparse map.
    pub fn read_data(&mut self, length: u64) -> Result<Vec<u8>, Fault> {
        if length > limits::HEADER_BYTES {
            return Err(Fault::limit(format!(
                "a tar header is larger than {}",
                text::size(limits::HEADER_BYTES)
            )));
        }
        let mut data = Vec::with_capacity(length.min(1 << 16) as usize);
        if (self.input.take(length).read_to_end(&mut data)? as u64) < length {
            return Err(Fault::truncated("a tar header"));
        }
        self.passed(length)?;
        Ok(data)
    }

    fn read_block(&mut self, block: &mut [u8; BLOCK]) -> Result<usize, Fault> {
        let mut filled = 0;
        while filled < BLOCK
            && let length @ 1.. = self.input.read(&mut block[filled..])?
        {
            filled += length;
        }
        self.position += filled as u64;
        Ok(filled)
    }

    /// The next header, also one behind an end marker or a destroyed header.
    pub fn next_header(&mut self, contents: &mut Contents) -> Result<Option<Header>, Fault> {
        self.gap = Gap { start: self.position, ..Gap::default() };
        let mut header = Header::new_old();
        loop {
            let start = self.position;
            let length = self.read_block(header.as_mut_bytes())?;
            let block = &header.as_bytes()[..length];
            if is_header(block) {
                contents.findings.extend(self.gap.before_header());
                self.gap = Gap::default();
                return Ok(Some(header));
            }
            if block.iter().any(|&byte| byte != 0) {
                self.gap.junk.get_or_insert(start..start).end = self.position;
            } else if length == BLOCK && self.gap.junk.is_none() {
                self.gap.zero_blocks += 1;
            }
            if length < BLOCK {
                return self.gap.at_end(self.position, contents).map(|()| None);
            }
        }
    }
}

impl Gap {
    fn destroyed_header(&self) -> Fault {
        Fault::malformed(match (self.start, self.zero_blocks) {
            (0, 0) => "it should hold a tar, but does not start with a tar header".into(),
            (start, 0) => format!("the header at byte {start} of the tar is corrupt"),
            (start, _) => format!("the header at byte {start} of the tar is overwritten with zeros"),
        })
    }

    /// Only a whole end marker may stand between two members, as in joined tars.
    fn before_header(&self) -> Option<Finding> {
        if self.junk.is_some() || self.zero_blocks == 1 || (self.start == 0 && self.zero_blocks > 0) {
            return Some(self.destroyed_header().into());
        }
        let message = || {
            format!(
                "members follow an end marker at byte {} of the tar: either two tars were joined, and plain tar unpacks only the first, or zeros have overwritten a member",
                self.start
            )
        };
        (self.zero_blocks > 0).then(|| Finding::new(Code::JoinedTars, message()))
    }

    fn at_end(&self, end: u64, contents: &mut Contents) -> Result<(), Fault> {
        let marker_end = self.start + 2 * BLOCK as u64;
        match &self.junk {
            None if self.start == 0 => return Err(Fault::malformed("it holds nothing but zeros")),
            None if end == self.start => contents.lacks_end_marker = true,
            _ if self.zero_blocks == 0 && self.start > 0 && end < self.start + BLOCK as u64 => {
                return Err(Fault::truncated("a tar header"));
            }
            None => {}
            Some(_) if self.zero_blocks < 2 || self.start == 0 => {
                contents.findings.push(self.destroyed_header().into())
            }
            Some(junk) if junk.end <= marker_end.next_multiple_of(RECORD) => {
                contents.findings.push(Finding::new(
                    Code::EndPadding,
                    "the record that holds the tar's end marker is padded with bytes other than zeros",
                ));
            }
            Some(junk) => {
                let message = format!(
                    "{} bytes that belong to no member follow the tar's end marker",
                    junk.end - junk.start
                );
                contents.findings.push(Finding::new(Code::TrailingBytes, message));
            }
        }
        Ok(())
    }
}
