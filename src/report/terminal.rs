//! `fonds cat` may write a member to a terminal, and a member may hold anything.
//! [`TerminalText`] passes on text, line ends and tabs, and escapes every other byte, so that nothing in a
//! package can drive the terminal.

use std::io::{self, Write};

use crate::model::text;

/// A UTF-8 character has at most four bytes, so an unfinished character has at most three.
const LONGEST_UNFINISHED: usize = 3;
/// In UTF-8, a byte from this value up starts a character of several bytes.
const FIRST_LEAD_BYTE: u8 = 0xc0;
/// These control characters are passed on as they are.
const LAYOUT_CHARACTERS: [char; 2] = ['\n', '\t'];

/// A writer that makes any bytes safe for a terminal. It must be flushed after the last write.
pub struct TerminalText<W> {
    output: W,
    /// The start of a character, or of a CRLF, that the next write may complete.
    pending: Vec<u8>,
}

impl<W: Write> TerminalText<W> {
    pub fn new(output: W) -> Self {
        Self { output, pending: Vec::new() }
    }

    /// How many of the pending bytes can be written without knowing the bytes that follow.
    fn finished_length(&self) -> usize {
        let length = self.pending.len();
        for index in (length.saturating_sub(LONGEST_UNFINISHED)..length).rev() {
            let byte = self.pending[index];
            if byte >= FIRST_LEAD_BYTE || byte == b'\r' {
                return index;
            }
        }
        length
    }

    /// Writes the first `length` of the pending bytes.
    fn write_pending(&mut self, length: usize) -> io::Result<()> {
        let bytes: Vec<u8> = self.pending.drain(..length).collect();
        let decoded = text::from_bytes(&bytes).replace("\r\n", "\n");
        for piece in decoded.split_inclusive(LAYOUT_CHARACTERS) {
            let words = piece.trim_end_matches(LAYOUT_CHARACTERS);
            let layout = &piece[words.len()..];
            write!(self.output, "{}{layout}", text::printable(words))?;
        }
        Ok(())
    }
}

impl<W: Write> Write for TerminalText<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        self.write_pending(self.finished_length())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_pending(self.pending.len())?;
        self.output.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_same_however_the_bytes_are_cut() -> io::Result<()> {
        let cases: [(&[u8], &str); 4] = [
            (b"a\tb\r\nc\n", "a\tb\nc\n"),
            ("é地𝄞".as_bytes(), "é地𝄞"),
            (b"\x1b[2J\r", r"\u{1b}[2J\r"),
            (b"caf\xe9", r"caf\xe9"),
        ];
        for (bytes, expected) in cases {
            for write_size in 1..=bytes.len() {
                let mut terminal = TerminalText::new(Vec::new());
                for chunk in bytes.chunks(write_size) {
                    terminal.write_all(chunk)?;
                }
                terminal.flush()?;
                assert_eq!(String::from_utf8_lossy(&terminal.output), expected);
            }
        }
        Ok(())
    }
}
