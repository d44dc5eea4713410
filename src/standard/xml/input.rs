//! quick-xml gives no line numbers, and would hold a tag or a text of any length in memory. The input
//! here lies between the record and quick-xml. It counts the lines, and fails once a token is too long.

use std::io::{self, BufRead, Read};

use crate::{
    model::{Fault, limits, text},
    store::read_buffered,
};

pub struct CountedInput<R> {
    pub inner: R,
    /// The line of the next byte, counted from 1.
    pub line: u32,
    /// The bytes that have been consumed since the current token started.
    token_bytes: u64,
}

impl<R> CountedInput<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, line: 1, token_bytes: 0 }
    }

    /// The parser calls this before it asks quick-xml for the next event.
    pub fn start_token(&mut self) {
        self.token_bytes = 0;
    }
}

impl<R: BufRead> BufRead for CountedInput<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.token_bytes > limits::XML_TOKEN_BYTES {
            let message = format!("one tag or text in it exceeds {}", text::size(limits::XML_TOKEN_BYTES));
            return Err(Fault::limit(message).into());
        }
        self.inner.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        if amount == 0 {
            return;
        }
        // The bytes to consume are still in the buffer, so this call reads nothing.
        let buffered = self.inner.fill_buf().unwrap_or_default();
        let consumed = buffered.get(..amount).unwrap_or_default();
        let line_feeds = memchr::memchr_iter(b'\n', consumed).count();
        self.line = self.line.saturating_add(line_feeds as u32);
        self.token_bytes += amount as u64;
        self.inner.consume(amount);
    }
}

impl<R: BufRead> Read for CountedInput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
