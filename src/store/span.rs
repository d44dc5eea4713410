//! A [`Span`] is a buffered cursor on a [`Source`], which can be confined to a part of the file. Each
//! thread has a span of its own, whereas the clones of a `File` would share one cursor. Reads are large
//! while the cursor moves straight on, and small after a jump. A store that fetches ahead is told
//! how far the cursor is likely to go.

use std::{
    io::{self, BufRead, Read, Seek, SeekFrom},
    ops::Range,
};

use super::{Extent, Source, blake3_tree::BLOCK_BYTES};

const LARGEST_READ: u64 = 1 << 20;
/// After a jump only a header may be wanted, so reads start small and then grow.
const SMALLEST_READ: u64 = 1 << 13;
const READ_GROWTH_FACTOR: u64 = 4;
const RUN_TO_THE_END: u64 = u64::MAX;

pub struct Span<'s> {
    pub source: &'s Source<'s>,
    buffer: Vec<u8>,
    /// The buffer holds this part of the file.
    held: Range<u64>,
    position: u64,
    /// Reads end here, as if the file did.
    limit: u64,
    /// The buffer may be filled past the limit up to here. No later byte will be wanted.
    planned_end: u64,
    /// The cursor is expected to move straight on for so many bytes.
    expected_run: u64,
}

impl<'s> Span<'s> {
    /// Returns a cursor at the start of the file.
    pub fn of(source: &'s Source<'s>) -> Self {
        Self::with_buffer(source, Vec::new())
    }

    /// The buffer comes from [`Self::into_buffer`], which saves an allocation.
    pub fn with_buffer(source: &'s Source<'s>, buffer: Vec<u8>) -> Self {
        let end = source.size();
        Self {
            source,
            buffer,
            held: 0..0,
            position: 0,
            limit: end,
            planned_end: end,
            expected_run: if source.extent == Extent::Whole { RUN_TO_THE_END } else { LARGEST_READ },
        }
    }

    pub fn into_buffer(self) -> Vec<u8> {
        self.buffer
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn remaining(&self) -> u64 {
        self.limit.saturating_sub(self.position)
    }

    /// Goes to `start` and makes the file seem to end at `end`.
    pub fn select(&mut self, start: u64, end: u64) {
        self.position = start;
        self.limit = end.min(self.source.size());
    }

    /// Says that everything up to `end` is about to be read, and nothing after it.
    pub fn plan_until(&mut self, end: u64) {
        self.planned_end = end;
        self.expected_run = RUN_TO_THE_END;
    }

    /// Says that only the next few bytes may be wanted.
    pub fn start_small(&mut self) {
        self.expected_run = SMALLEST_READ;
    }

    /// Goes to `position`. A short step forwards does not make the reads small again.
    pub fn jump_to(&mut self, position: u64) {
        let is_far_ahead = position > self.held.end.saturating_add(BLOCK_BYTES);
        let is_behind = position < self.held.start;
        if is_far_ahead || is_behind {
            self.expected_run = SMALLEST_READ;
        }
        self.position = position;
    }

    /// Returns the next `length` bytes without moving on, or fewer if the limit comes before that.
    pub fn peek(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let start = self.position;
        let mut bytes = Vec::with_capacity(length);
        self.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        self.position = start;
        Ok(bytes)
    }

    /// Fills the buffer from the current position, which must be before the limit.
    fn refill(&mut self) -> io::Result<()> {
        let end = self.end_of_next_read();
        let length = (end - self.position) as usize;
        if self.buffer.len() < length {
            let doubled = self.buffer.len() * 2;
            self.buffer = vec![0; length.max(doubled).min(LARGEST_READ as usize)];
        }
        if self.expected_run > LARGEST_READ {
            let end_of_run = self.position.saturating_add(self.expected_run);
            self.source.read_ahead(self.position..end_of_run.min(self.end_of_wanted_bytes()));
        }
        // A read that fails may have overwritten a part of the buffer.
        self.held = 0..0;
        self.source.read_exact_at(&mut self.buffer[..length], self.position)?;
        self.held = self.position..end;
        self.expected_run = self.expected_run.saturating_mul(READ_GROWTH_FACTOR);
        Ok(())
    }

    fn end_of_next_read(&self) -> u64 {
        let mut end = self.position + self.expected_run.min(LARGEST_READ);
        if self.expected_run > BLOCK_BYTES {
            // Aligned reads suit the storage and the hasher.
            end -= end % BLOCK_BYTES;
        }
        end.min(self.end_of_wanted_bytes())
    }

    fn end_of_wanted_bytes(&self) -> u64 {
        self.planned_end.max(self.limit).min(self.source.size())
    }
}

impl BufRead for Span<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.remaining() == 0 {
            return Ok(&[]);
        }
        if !self.held.contains(&self.position) {
            self.refill()?;
        }
        let start_in_buffer = (self.position - self.held.start) as usize;
        let end_in_buffer = (self.held.end.min(self.limit) - self.held.start) as usize;
        Ok(&self.buffer[start_in_buffer..end_in_buffer])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount as u64;
    }
}

impl Read for Span<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

/// Implements `Read::read` for a type whose real interface is `BufRead`.
pub fn read_buffered(input: &mut impl BufRead, buffer: &mut [u8]) -> io::Result<usize> {
    let length = input.fill_buf()?.read(buffer)?;
    input.consume(length);
    Ok(length)
}

impl Seek for Span<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(delta) => self.limit.checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.jump_to(position.ok_or(io::ErrorKind::InvalidInput)?);
        Ok(self.position)
    }
}

impl<'s> AsMut<Span<'s>> for Span<'s> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

/// A clone starts with an empty buffer at the same place.
impl Clone for Span<'_> {
    fn clone(&self) -> Self {
        Self { buffer: Vec::new(), held: 0..0, ..*self }
    }
}
