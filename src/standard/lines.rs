//! Many records are lines of text. The functions here read them whatever system wrote them: with or
//! without a byte order mark, and with any line ending. Lines stay bytes, since the names in them need
//! not be UTF-8.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::model::text;

/// MD5 has the shortest digests that can be told from other words by their look alone.
pub const SHORTEST_DIGEST_DIGITS: usize = 32;

/// Converts a record to UTF-8, from the encoding of its byte order mark or else from `declared`.
///
/// UTF-8 input is not validated, since the names in it are bytes.
pub fn decode<'a>(bytes: &'a [u8], declared: &'static Encoding) -> Cow<'a, [u8]> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((declared, 0));
    if encoding == UTF_8 {
        return Cow::Borrowed(&bytes[mark_length..]);
    }
    let (decoded, _, _) = encoding.decode(bytes);
    Cow::Owned(decoded.into_owned().into_bytes())
}

/// Returns the lines that are not blank, each after its number. A line ends in LF, CRLF or CR.
pub fn numbered(mut text: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let lines = std::iter::from_fn(move || take_line(&mut text));
    (1..=u32::MAX).zip(lines).filter(|(_, line)| !line.trim_ascii_start().is_empty())
}

/// Removes the first line from `text`, and returns that line without its ending.
fn take_line<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    if text.is_empty() {
        return None;
    }
    let end = memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len());
    let (line, from_ending) = text.split_at(end);
    *text = match from_ending {
        [b'\r', b'\n', rest @ ..] => rest,
        [_, rest @ ..] => rest,
        [] => &[],
    };
    Some(line)
}

/// Splits a line into its first word and the rest. The spaces or tabs between them are dropped.
pub fn first_word(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.trim_ascii_start();
    let end = memchr::memchr2(b' ', b'\t', line).unwrap_or(line.len());
    let (word, rest) = line.split_at(end);
    (word, rest.trim_ascii_start())
}

pub fn is_hex(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_hexdigit)
}

/// Returns the start of a line or a name in double quotes, for a message.
pub fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", text::excerpt(&text::from_bytes(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ending_counts_as_one_line_and_blank_lines_are_left_out() {
        let lines: Vec<_> = numbered(b"a\r\nb\r \nc\n\nd").collect();
        assert_eq!(lines, [(1, &b"a"[..]), (2, b"b"), (4, b"c"), (6, b"d")]);
    }
}
