//! Record files as lines.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// The text as UTF-8, by its byte order mark or else by `declared`. UTF-8 input is not validated,
/// since the names in it are bytes.
pub fn decode<'a>(bytes: &'a [u8], declared: &'static Encoding) -> Cow<'a, [u8]> {
    match Encoding::for_bom(bytes).unwrap_or((declared, 0)) {
        (encoding, mark) if encoding == UTF_8 => bytes[mark..].into(),
        (encoding, _) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

/// The lines that are not blank, with their numbers. A line ends in LF, CRLF or CR.
pub fn numbered(mut text: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let lines = std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len());
        let (line, rest) = Some(text.split_at(end)).filter(|_| !text.is_empty())?;
        text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
        Some(line)
    });
    (1..=u32::MAX).zip(lines).filter(|(_, line)| !line.trim_ascii_start().is_empty())
}

/// The first word of a line, and the rest after the spaces or tabs that follow it.
pub fn first_word(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.trim_ascii_start();
    let (word, rest) = line.split_at(memchr::memchr2(b' ', b'\t', line).unwrap_or(line.len()));
    (word, rest.trim_ascii_start())
}

pub fn is_hex(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_hexdigit)
}
