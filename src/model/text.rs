//! Names and descriptions come from packages, so they may hold any bytes, even some that would drive a terminal.
//! [`from_bytes`] turns such bytes into text, and [`printable`] makes text safe to show. The other functions
//! here spell sizes, counts and excerpts in the same way for every message.

use std::{borrow::Cow, fmt::Write, os::unix::ffi::OsStrExt, path::Path};

use unicode_normalization::{UnicodeNormalization, char::decompose_compatible};

use super::object_url;

/// A quoted value is cut after this many characters.
const EXCERPT_CHARACTERS: usize = 80;
/// A file name that is made from an identifier is cut to this length, which leaves room for extensions.
const FILE_NAME_BYTES: usize = 200;

/// Bytes as text, with `\xNN` for whatever is not UTF-8.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        // Writing to a string cannot fail.
        let _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    Cow::Owned(text)
}

/// A path as text, spelled like [`from_bytes`]. One in an object store is written as `s3://bucket/key`.
pub fn from_path(path: &Path) -> Cow<'_, str> {
    match object_url::bucket_and_key(path) {
        Some(rest) => format!("s3://{}", from_bytes(rest.as_os_str().as_bytes())).into(),
        None => from_bytes(path.as_os_str().as_bytes()),
    }
}

/// Serves as serde's `serialize_with` for a path, so that a path that is not UTF-8 cannot fail a report.
pub fn serialize_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&from_path(path))
}

/// Whether a character could drive a terminal, reorder a line or hide in one.
pub fn is_unprintable(character: char) -> bool {
    match character {
        // These set the direction of writing.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => true,
        // These separate lines and paragraphs.
        '\u{2028}' | '\u{2029}' => true,
        // These have no width. The range also holds the directional isolates.
        '\u{200b}' | '\u{2060}'..='\u{206f}' | '\u{feff}' => true,
        // These mark annotations, or are no characters at all.
        '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}' => true,
        _ => character.is_control(),
    }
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

/// Appends the text in lower case and NFC, so that different spellings of one name become equal.
pub fn fold_case(text: &[u8], into: &mut Vec<u8>) {
    match str::from_utf8(text) {
        Ok(text) if !text.is_ascii() => into.extend(text.nfc().collect::<String>().to_lowercase().bytes()),
        _ => into.extend(text.iter().map(u8::to_ascii_lowercase)),
    }
}

/// Appends the text without case and accents, so that a search for `muller` finds `Müller` and `MÜLLER`.
///
/// Letters of other scripts stay in their script. A byte that is not UTF-8 is read as Latin-1, as old names often
/// are. What is appended is always UTF-8. Each character is folded alone, so a long text may be given in pieces
/// that end between characters.
pub fn fold_for_search(text: &[u8], into: &mut Vec<u8>) {
    if text.is_ascii() {
        into.extend(text.iter().map(u8::to_ascii_lowercase));
        return;
    }
    for chunk in text.utf8_chunks() {
        let latin_1 = chunk.invalid().iter().copied().map(char::from);
        for character in chunk.valid().chars().chain(latin_1) {
            if character.is_ascii() {
                into.push(character.to_ascii_lowercase() as u8);
            } else {
                decompose_compatible(character, |part| fold_decomposed(part, into));
            }
        }
    }
}

fn fold_decomposed(character: char, into: &mut Vec<u8>) {
    if is_accent(character) {
        return;
    }
    // The way through upper case joins the letters that share a capital, such as the two forms of sigma.
    for letter in character.to_uppercase().flat_map(char::to_lowercase) {
        match plain_spelling(letter) {
            Some(plain) => into.extend_from_slice(plain.as_bytes()),
            None => into.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

/// Whether people leave this mark out when they type a word. Indic vowels and Japanese voicing marks are not such.
fn is_accent(character: char) -> bool {
    match character {
        // These are the blocks of combining diacritical marks.
        '\u{300}'..='\u{36f}'
        | '\u{1ab0}'..='\u{1aff}'
        | '\u{1dc0}'..='\u{1dff}'
        | '\u{fe20}'..='\u{fe2f}' => true,
        // These are the points of Hebrew and the vowel marks of Arabic.
        '\u{591}'..='\u{5bd}' | '\u{5bf}' | '\u{5c1}' | '\u{5c2}' | '\u{5c7}' => true,
        '\u{64b}'..='\u{65f}' | '\u{670}' => true,
        _ => false,
    }
}

/// How a plain keyboard spells a lower-case character that Unicode does not decompose.
fn plain_spelling(character: char) -> Option<&'static str> {
    Some(match character {
        'æ' => "ae",
        'ð' | 'đ' => "d",
        'ħ' => "h",
        'ł' => "l",
        'ŋ' => "n",
        'ø' => "o",
        'œ' => "oe",
        'ß' => "ss",
        'ŧ' => "t",
        'þ' => "th",
        '‘' | '’' | 'ʼ' => "'",
        _ => return None,
    })
}

/// The start of a long value, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    start_of(text, EXCERPT_CHARACTERS)
}

/// An excerpt of another length than the usual one.
pub fn start_of(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// An identifier as a file name that every file system takes.
pub fn file_name_for(id: &str) -> String {
    let name: String = id.trim().chars().map(safe_in_file_name).collect();
    // A leading dot would hide the file, and a leading hyphen would pass for an option.
    let name = name.trim_start_matches(['.', '-']);
    name[..name.floor_char_boundary(FILE_NAME_BYTES)].into()
}

fn safe_in_file_name(character: char) -> char {
    if character.is_alphanumeric() || matches!(character, '-' | '_' | '.') { character } else { '_' }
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

    fn folded(text: impl AsRef<[u8]>) -> String {
        let mut folded = Vec::new();
        fold_for_search(text.as_ref(), &mut folded);
        String::from_utf8(folded).unwrap()
    }

    #[test]
    fn a_search_ignores_case_and_accents() {
        for (text, expected) in [
            ("Box 7/README.txt", "box 7/readme.txt"),
            ("MÜLLER Mu\u{308}ller", "muller muller"),
            ("Straße STRAẞE", "strasse strasse"),
            ("Łódź Ærø Þórð Œuvre Đặng", "lodz aero thord oeuvre dang"),
            ("İstanbul Diyarbakır", "istanbul diyarbakir"),
            ("ﬁle Ａ１ O’Brien", "file a1 o'brien"),
            ("ΟΔΌΣ οδός", "οδοσ οδοσ"),
            ("Ёлка МОСКВА", "елка москва"),
            ("שָׁלוֹם كِتَاب", "שלום كتاب"),
            ("東京 किताब", "東京 किताब"),
        ] {
            assert_eq!(folded(text), expected);
        }
        assert_eq!(folded(b"CAF\xc9 M\xfcller"), "cafe muller");
        assert_eq!(folded("が한"), folded("か\u{3099}\u{1112}\u{1161}\u{11ab}"));
        assert_ne!(folded("が"), folded("か"));
    }
}
