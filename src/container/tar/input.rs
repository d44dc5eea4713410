//! The bytes of a tar come straight from a file or out of a decoder. A few blocks can be understood only from
//! those around them, so both kinds of input can look a little way ahead and back.

use std::{
    collections::VecDeque,
    io::{self, BufRead, Read},
};

use super::header::TAR_RECORD_BYTES;
use crate::{
    container::codec::Decoded,
    model::Fault,
    store::{Span, read_buffered},
};

pub trait TarInput: BufRead {
    /// Moves on by `length` bytes, and fails if the tar ends first.
    fn skip(&mut self, length: u64) -> Result<(), Fault>;

    /// The next `length` bytes, without moving on. They are fewer if the tar ends or breaks first.
    fn look_ahead(&mut self, length: usize) -> Result<Vec<u8>, Fault>;

    /// The last [`TAR_RECORD_BYTES`] that were passed, or all of them if they are fewer.
    fn look_back(&self) -> Result<Vec<u8>, Fault>;
}

impl TarInput for Span<'_> {
    fn skip(&mut self, length: u64) -> Result<(), Fault> {
        if length > self.remaining() {
            return Err(Fault::truncated("a member"));
        }
        self.jump_to(self.position() + length);
        Ok(())
    }

    fn look_ahead(&mut self, length: usize) -> Result<Vec<u8>, Fault> {
        Ok(self.peek(length)?)
    }

    fn look_back(&self) -> Result<Vec<u8>, Fault> {
        let length = self.position().min(TAR_RECORD_BYTES as u64);
        self.source.read_range(self.position() - length, length as usize)
    }
}

/// A decoder's output, with the bytes around the position kept at hand.
pub struct DecodedTar<'a, 's> {
    decoded: Decoded<'a, 's>,
    /// These bytes have left the decoder, but have not been passed.
    ahead: VecDeque<u8>,
    behind: VecDeque<u8>,
}

impl<'a, 's> DecodedTar<'a, 's> {
    pub fn new(decoded: Decoded<'a, 's>) -> Self {
        Self { decoded, ahead: VecDeque::new(), behind: VecDeque::with_capacity(TAR_RECORD_BYTES) }
    }
}

/// Adds bytes that were passed, and forgets those that then lie more than a record back.
fn remember(behind: &mut VecDeque<u8>, passed: &[u8]) {
    let kept = &passed[passed.len().saturating_sub(TAR_RECORD_BYTES)..];
    let excess = (behind.len() + kept.len()).saturating_sub(TAR_RECORD_BYTES);
    behind.drain(..excess);
    behind.extend(kept);
}

impl BufRead for DecodedTar<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.ahead.is_empty() { self.decoded.fill_buf() } else { self.ahead.fill_buf() }
    }

    fn consume(&mut self, amount: usize) {
        if self.ahead.is_empty() {
            remember(&mut self.behind, &self.decoded.at_hand()[..amount]);
            self.decoded.consume(amount);
        } else {
            remember(&mut self.behind, &self.ahead.as_slices().0[..amount]);
            self.ahead.consume(amount);
        }
    }
}

impl Read for DecodedTar<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

impl TarInput for DecodedTar<'_, '_> {
    fn skip(&mut self, length: u64) -> Result<(), Fault> {
        let mut left = length;
        while left > 0 {
            let available = self.fill_buf()?.len() as u64;
            if available == 0 {
                return Err(Fault::truncated("a member"));
            }
            let step = left.min(available);
            self.consume(step as usize);
            left -= step;
        }
        Ok(())
    }

    fn look_ahead(&mut self, length: usize) -> Result<Vec<u8>, Fault> {
        // An error is left for the reading that comes to it, since the decoder repeats it.
        while self.ahead.len() < length
            && let Ok(available @ [_, ..]) = self.decoded.fill_buf()
        {
            let step = available.len().min(length - self.ahead.len());
            self.ahead.extend(&available[..step]);
            self.decoded.consume(step);
        }
        Ok(self.ahead.iter().take(length).copied().collect())
    }

    fn look_back(&self) -> Result<Vec<u8>, Fault> {
        Ok(self.behind.iter().copied().collect())
    }
}
