//! The forms in which one line can hold a name and its digests.

use bstr::ByteSlice;

use crate::{
    model::{Algorithm, limits},
    standard::lines::{first_word, is_hex},
};

#[derive(Default)]
pub struct Line {
    /// Empty for a lone digest.
    pub name: Vec<u8>,
    /// Each with its algorithm, where the list names one.
    pub digests: Vec<(Option<String>, Vec<u8>)>,
    pub size: Option<u64>,
}

impl Line {
    pub fn new(name: &[u8], algorithm: Option<&[u8]>, hex: &[u8]) -> Self {
        Self {
            name: name.into(),
            digests: vec![(algorithm.map(|name| name.to_str_lossy().into()), hex.into())],
            size: None,
        }
    }
}

fn is_digest(word: &[u8]) -> bool {
    word.len() >= 32 && word.len().is_multiple_of(2) && is_hex(word)
}

fn is_crc(word: &[u8]) -> bool {
    word.len() == 8 && is_hex(word)
}

fn unquoted(word: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = word { inner } else { word }
}

/// `expects_crc` lets eight hex digits pass for a digest, which in other lists would be a date.
pub fn parse(line: &[u8], expects_crc: bool) -> Option<Line> {
    let is_value = |word: &[u8]| is_digest(word) || (expects_crc && is_crc(word));
    let escaped = line.strip_prefix(b"\\");
    let line = escaped.unwrap_or(line);
    let last = || digests_last(line, &is_value);
    let first = || digest_first(line, &is_value);
    let mut parsed =
        tagged(line).or_else(|| if expects_crc { last().or_else(first) } else { first().or_else(last) })?;
    if escaped.is_some() {
        let pieces =
            parsed.name.split_str(r"\\").map(|piece| piece.replace(r"\n", "\n").replace(r"\r", "\r"));
        parsed.name = bstr::join(r"\", pieces);
    }
    Some(parsed)
}

/// `hex  name`, `hex *name`, `hex,name`, a lone `hex`, or PowerShell's `SHA256 hex name`.
fn digest_first(line: &[u8], is_value: &dyn Fn(&[u8]) -> bool) -> Option<Line> {
    let (word, rest) = first_word(line);
    let (algorithm, line) = if word.len() < 12 && Algorithm::named(word).is_some() {
        (Some(word), rest)
    } else {
        (None, line.trim_ascii_start())
    };
    let (hex, rest) = line.split_at(line.find_byteset(b" \t,;").unwrap_or(line.len()));
    let hex = unquoted(hex);
    let name = match rest {
        [b' ', b'*', name @ ..] | [b',' | b';', name @ ..] => name,
        // Exactly GNU's form, so any further space belongs to the name.
        [b' ', b' ', name @ ..] if algorithm.is_none() && !name.starts_with(b"  ") => name,
        rest => rest.trim_ascii_start(),
    };
    let name = if algorithm.is_some() || name.trim_ascii().is_empty() { name.trim_ascii() } else { name };
    is_value(hex).then(|| Line::new(if name == b"-" { b"" } else { name }, algorithm, hex))
}

/// `SHA256 (name) = hex` or `SHA2-256(name)= hex`.
fn tagged(line: &[u8]) -> Option<Line> {
    let (algorithm, rest) = line.split_once_str("(")?;
    let (name, hex) = rest.rsplit_once_str("=")?;
    let (algorithm, name, hex) =
        (algorithm.trim_ascii(), name.trim_ascii_end().strip_suffix(b")")?, hex.trim_ascii());
    let is_word = algorithm.len() < 24 && !algorithm.contains(&b' ') && !algorithm.is_empty();
    (is_word && !hex.is_empty() && !hex.contains(&b' '))
        .then(|| Line::new(if name == b"stdin" { b"" } else { name }, Some(algorithm), hex))
}

/// SFV's `name crc`, and `name hex hex` as rhash and spreadsheets write it.
fn digests_last(line: &[u8], is_value: &dyn Fn(&[u8]) -> bool) -> Option<Line> {
    let (mut parsed, mut name) = (Line::default(), line.trim_ascii_end());
    while let Some(at) = name.rfind_byteset(b" \t,;") {
        let word = unquoted(&name[at + 1..]);
        let fits = if parsed.digests.is_empty() {
            is_value(word)
        } else {
            is_digest(&parsed.digests[0].1) && (is_digest(word) || is_crc(word))
        };
        if !fits || parsed.digests.len() == limits::CLAIMS_PER_ENTRY {
            break;
        }
        parsed.digests.push((None, word.into()));
        name = name[..at].trim_ascii_end();
    }
    parsed.name = name.into();
    (!parsed.digests.is_empty() && !name.is_empty()).then_some(parsed)
}

/// The first of certutil's three lines: `SHA256 hash of name:`.
pub fn certutil_heading(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (algorithm, rest) = first_word(line);
    Some((algorithm, rest.strip_prefix(b"hash of ")?.trim_ascii_end().strip_suffix(b":")?))
}
