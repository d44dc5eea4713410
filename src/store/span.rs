//! A buffered cursor on a [`Source`]. Each thread has its own, since clones of a `File` share one.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use super::{Source, whole_file_hasher::BLOCK};

const LARGEST_READ: u64 = 1 << 20;
/// After a jump only a header may be wanted, so reads start small and then grow.
const SMALLEST_READ: u64 = 1 << 13;

pub struct Span<'s> {
    pub source: &'s Source<'s>,
    buffer: Vec<u8>,
    /// The part of the file that the buffer holds.
    held: std::ops::Range<u64>,
    position: u64,
    /// Reads end here, as if the file did.
    limit: u64,
    /// No byte past this will be wanted, so none is fetched.
    horizon: u64,
    read_size: u64,
}

impl<'s> Span<'s> {
    pub fn new(source: &'s Source<'s>, buffer: Vec<u8>) -> Self {
        let end = source.size();
        Self { source, buffer, held: 0..0, position: 0, limit: end, horizon: end, read_size: LARGEST_READ }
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
        self.horizon = end;
        self.read_size = LARGEST_READ;
    }

    pub fn jump_to(&mut self, position: u64) {
        if position > self.held.end.saturating_add(BLOCK) || position < self.held.start {
            self.read_size = SMALLEST_READ;
        }
        self.position = position;
    }

    /// The next bytes, without moving on; fewer only at the limit.
    pub fn peek(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let (start, mut bytes) = (self.position, Vec::with_capacity(length));
        self.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        self.position = start;
        Ok(bytes)
    }

    fn fetch(&mut self) -> io::Result<()> {
        let furthest = self.horizon.max(self.limit).min(self.source.size());
        let mut end = self.position + self.read_size;
        if self.read_size > BLOCK {
            // Aligned reads suit the storage and the hasher.
            end -= end % BLOCK;
        }
        let length = (end.min(furthest) - self.position) as usize;
        if self.buffer.len() < length {
            self.buffer = vec![0; length.max(self.buffer.len() * 2).min(LARGEST_READ as usize)];
        }
        self.held = 0..0;
        self.source.read_exact_at(&mut self.buffer[..length], self.position)?;
        self.held = self.position..self.position + length as u64;
        self.read_size = (self.read_size * 4).min(LARGEST_READ);
        Ok(())
    }
}

impl BufRead for Span<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.remaining() == 0 {
            return Ok(&[]);
        }
        if !self.held.contains(&self.position) {
            self.fetch()?;
        }
        let end = self.held.end.min(self.limit);
        Ok(&self.buffer[(self.position - self.held.start) as usize..(end - self.held.start) as usize])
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

/// `Read::read` for a type whose real interface is `BufRead`.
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

/// A clone starts with an empty buffer at the same place.
impl Clone for Span<'_> {
    fn clone(&self) -> Self {
        Self { buffer: Vec::new(), held: 0..0, ..*self }
    }
}
