//! A member's bytes, for a terminal.

use std::io::{self, Write};

use crate::model::text;

/// Passes text on, with line ends and tabs, and escapes whatever else could drive the terminal.
pub struct TerminalText<W> {
    output: W,
    /// The start of a character, or of a CRLF, that the next write may complete.
    pending: Vec<u8>,
}

impl<W: Write> TerminalText<W> {
    pub fn new(output: W) -> Self {
        Self { output, pending: Vec::new() }
    }

    fn emit(&mut self, end: usize) -> io::Result<()> {
        let bytes: Vec<u8> = self.pending.drain(..end).collect();
        for piece in text::from_bytes(&bytes).replace("\r\n", "\n").split_inclusive(['\n', '\t']) {
            let (words, separator) = piece.split_at(piece.trim_end_matches(['\n', '\t']).len());
            write!(self.output, "{}{separator}", text::printable(words))?;
        }
        Ok(())
    }
}

impl<W: Write> Write for TerminalText<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        let unfinished = self.pending.iter().rev().take(3).position(|&byte| byte >= 0xc0 || byte == b'\r');
        self.emit(self.pending.len() - unfinished.map_or(0, |back| back + 1)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.emit(self.pending.len())?;
        self.output.flush()
    }
}
