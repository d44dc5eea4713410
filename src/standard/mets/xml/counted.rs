//! The input of the XML parser.

use std::io::{self, BufRead, Read};

use crate::{
    model::{Fault, limits, text},
    store::read_buffered,
};

/// Counts lines, and refuses a token that quick-xml would buffer without limit.
pub struct Counted<R> {
    pub inner: R,
    pub line: u32,
    pub token_bytes: u64,
}

impl<R: BufRead> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.token_bytes > limits::XML_TOKEN_BYTES {
            return Err(Fault::limit(format!(
                "one tag or text in it exceeds {}",
                text::size(limits::XML_TOKEN_BYTES)
            ))
            .into());
        }
        self.inner.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        if amount > 0 {
            let consumed =
                self.inner.fill_buf().ok().and_then(|bytes| bytes.get(..amount)).unwrap_or_default();
            self.line = self.line.saturating_add(memchr::memchr_iter(b'\n', consumed).count() as u32);
            self.token_bytes += amount as u64;
            self.inner.consume(amount);
        }
    }
}

impl<R: BufRead> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
