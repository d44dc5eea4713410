//! Text that came from a package, made safe to show.

use std::{borrow::Cow, fmt::Write, os::unix::ffi::OsStrExt, path::Path};

use unicode_normalization::UnicodeNormalization;

/// Bytes as text, with `\xNN` for whatever is not UTF-8.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        let _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    Cow::Owned(text)
}

/// A file system path as text, spelled like [`from_bytes`].
pub fn from_path(path: &Path) -> Cow<'_, str> {
    from_bytes(path.as_os_str().as_bytes())
}

/// For serde's `serialize_with`: a path that is not UTF-8 must not fail a report.
pub fn serialize_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&from_path(path))
}

/// Whether a character could drive a terminal, reorder a line or hide in one.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}')
}

/// One line that is safe for a terminal: unprintable characters become escapes such as `\r`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_unprintable(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    Cow::Owned(safe)
}

/// Appends the text in lower case and NFC, so that its spellings are equal.
pub fn fold_case(text: &[u8], into: &mut Vec<u8>) {
    match str::from_utf8(text) {
        Ok(text) if !text.is_ascii() => into.extend(text.nfc().collect::<String>().to_lowercase().bytes()),
        _ => into.extend(text.iter().map(u8::to_ascii_lowercase)),
    }
}

/// The start of a long value, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// An identifier as a file name that every file system takes.
pub fn file_name_for(id: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let name: String = id.trim().chars().map(safe).collect();
    let name = name.trim_start_matches(['.', '-']);
    name[..name.floor_char_boundary(200)].into()
}

/// A size such as `1.50 MiB`.
pub fn size(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}

/// A count with its noun: `1 member`, `2 members`.
pub fn count<N: TryInto<u64>>(number: N, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_could_drive_a_terminal() {
        assert_eq!(printable("Icon\r\x1b[2J\u{9b}\u{202e}é"), r"Icon\r\u{1b}[2J\u{9b}\u{202e}é");
        assert_eq!(from_bytes(b"caf\xe9"), r"caf\xe9");
    }
}
