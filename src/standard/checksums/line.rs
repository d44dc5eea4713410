//! A line of a checksum list holds a name and one or more digests, in a form that depends on the tool
//! that wrote it. Each form has a parser here, and they are tried in turn. `docs/standards/checksum-lists.md` shows the
//! forms under "Checksum lists". A list with a header is read by `table.rs`.

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE},
};
use bstr::ByteSlice;

use crate::{
    model::{Algorithm, limits},
    standard::lines::{SHORTEST_DIGEST_DIGITS, first_word, is_hex},
};

/// These bytes can stand between a name and a digest.
const SEPARATORS: &[u8] = b" \t,;";
const CRC_DIGITS: usize = 8;
/// A longer first word is not looked up as the name of an algorithm.
const LONGEST_LEADING_ALGORITHM: usize = 11;
/// Longer text before a `(` is not taken for the name of an algorithm.
const LONGEST_TAG: usize = 23;
/// md5deep pads a size to so many digits, and writes [`SIZE_TOO_LARGE`] for any size that has more.
const SIZE_WIDTH: usize = 10;
const SIZE_TOO_LARGE: u64 = 9_999_999_999;
/// The shape of the time that `md5deep -t` writes after a digest.
const TIME_SHAPE: &[u8] = b"0000:00:00:00:00:00";
/// rclone writes these in place of a digest that it could not get.
const PLACEHOLDERS: [&[u8]; 2] = [b"UNSUPPORTED  ", b"ERROR  "];

/// What one line, or one row of a table, says of a file.
#[derive(Default)]
pub struct ListEntry {
    /// The name is empty for a lone digest.
    pub name: Vec<u8>,
    pub digests: Vec<WrittenDigest>,
    pub size: Option<u64>,
    /// The line surely names a file, but has no digest of that file's bytes.
    pub is_placeholder: bool,
    /// The name's first letter may be the `U` of `shasum -U`.
    pub may_have_mode_letter: bool,
}

/// A digest as a list writes it. Its digits have not been checked against its algorithm.
pub struct WrittenDigest {
    /// The algorithm, if the line or its column names one.
    pub algorithm: Option<String>,
    pub hex: Vec<u8>,
}

impl WrittenDigest {
    /// Returns the digest in hex, if it is written in base64 and has the length of its algorithm.
    pub fn hex_of_base64(&self) -> Option<String> {
        if is_hex(&self.hex) {
            return None;
        }
        let algorithm = Algorithm::named(self.algorithm.as_ref()?)?;
        let bytes = decode_base64(&self.hex)?;
        (bytes.len() == algorithm.length()).then(|| const_hex::encode(bytes))
    }
}

impl ListEntry {
    fn with_one_digest(name: &[u8], algorithm: Option<&[u8]>, hex: &[u8]) -> Self {
        let algorithm = algorithm.map(|name| name.to_str_lossy().into_owned());
        Self {
            name: name.into(),
            digests: vec![WrittenDigest { algorithm, hex: hex.into() }],
            ..Self::default()
        }
    }

    fn placeholder(name: &[u8]) -> Self {
        Self { name: name.into(), is_placeholder: true, ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ListKind {
    /// The list's name says that it holds CRCs. Its lines usually have the name first.
    Sfv,
    /// In any other list, eight hex digits would be a date rather than a digest.
    General,
}

impl ListKind {
    fn accepts(self, word: &[u8]) -> bool {
        is_digest(word) || (self == Self::Sfv && is_crc(word))
    }
}

fn is_digest(word: &[u8]) -> bool {
    word.len() >= SHORTEST_DIGEST_DIGITS && word.len().is_multiple_of(2) && is_hex(word)
}

fn is_crc(word: &[u8]) -> bool {
    word.len() == CRC_DIGITS && is_hex(word)
}

fn unquoted(word: &[u8]) -> &[u8] {
    match word {
        [b'"', inner @ .., b'"'] => inner,
        _ => word,
    }
}

/// Reads a line in whichever form fits it.
pub fn parse(line: &[u8], kind: ListKind) -> Option<ListEntry> {
    // GNU's tools start a line with a backslash if they have escaped its name.
    let Some(escaped_line) = line.strip_prefix(b"\\") else { return parse_any_form(line, kind) };
    let mut entry = parse_any_form(escaped_line, kind)?;
    entry.name = unescaped(&entry.name);
    Some(entry)
}

fn parse_any_form(line: &[u8], kind: ListKind) -> Option<ListEntry> {
    if let Some(entry) = parse_placeholder(line).or_else(|| parse_tagged(line)).or_else(|| parse_hinted(line))
    {
        return Some(entry);
    }
    match kind {
        ListKind::Sfv => parse_digests_last(line, kind).or_else(|| parse_digest_first(line, kind)),
        ListKind::General => parse_digest_first(line, kind)
            .or_else(|| parse_size_first(line))
            .or_else(|| parse_digests_last(line, kind))
            .or_else(|| parse_base64_first(line)),
    }
}

/// Undoes `\\`, `\n` and `\r`. The name is split at `\\` first, so that `\\n` gives no line feed.
fn unescaped(name: &[u8]) -> Vec<u8> {
    let pieces = name.split_str(r"\\").map(|piece| piece.replace(r"\n", "\n").replace(r"\r", "\r"));
    bstr::join(r"\", pieces)
}

/// Reads rclone's `UNSUPPORTED  name` and `ERROR  name`, and a name after blanks as wide as a digest.
fn parse_placeholder(line: &[u8]) -> Option<ListEntry> {
    let text = line.trim_ascii_start();
    if let Some(name) = PLACEHOLDERS.iter().find_map(|word| text.strip_prefix(*word)) {
        return Some(ListEntry::placeholder(name));
    }
    let blank_digits = (line.len() - text.len()).checked_sub("  ".len())?;
    let is_digest_wide =
        blank_digits >= SHORTEST_DIGEST_DIGITS && Algorithm::with_hex_length(blank_digits).is_some();
    is_digest_wide.then(|| ListEntry::placeholder(text))
}

/// Reads `hex ?SHA1*name`, as ExactFile and fsum write it.
fn parse_hinted(line: &[u8]) -> Option<ListEntry> {
    let (hex, rest) = first_word(line);
    let (algorithm, name) = rest.strip_prefix(b"?")?.split_once_str("*")?;
    (is_hex(hex) && is_one_word(algorithm)).then(|| ListEntry::with_one_digest(name, Some(algorithm), hex))
}

/// Reads `size  hex  name` and `size, hex,name`, as `md5deep -z` writes them.
fn parse_size_first(line: &[u8]) -> Option<ListEntry> {
    let (padded_size, rest) = line.split_at(
        line.find_not_byteset(" ")
            .and_then(|start| line[start..].find_not_byteset("0123456789").map(|digits| start + digits))?,
    );
    let size: u64 = padded_size.to_str().ok()?.trim().parse().ok()?;
    let entry = parse_digest_first(rest.strip_prefix(b",").unwrap_or(rest), ListKind::General)?;
    // A number without md5deep's padding may be a name that is followed by its digests, or a row's number.
    let is_padded = padded_size.len() == SIZE_WIDTH && padded_size.starts_with(b" ");
    let has_name = !entry.name.is_empty() && !is_digest(first_word(&entry.name).0);
    let is_spaced = rest.starts_with(b"  ") || (rest.starts_with(b", ") && padded_size.len() >= SIZE_WIDTH);
    if !(is_padded || (is_spaced && has_name)) {
        return None;
    }
    Some(ListEntry { size: (size != SIZE_TOO_LARGE).then_some(size), ..entry })
}

/// Reads `base64  name`, as rclone and `cksum --untagged` write it. Only its padding tells a digest from a word.
fn parse_base64_first(line: &[u8]) -> Option<ListEntry> {
    let (word, after_word) = line.split_at(line.find_byte(b' ')?);
    if !word.ends_with(b"=") {
        return None;
    }
    let hex = const_hex::encode(decode_base64(word)?);
    let is_known = is_digest(hex.as_bytes()) && Algorithm::with_hex_length(hex.len()).is_some();
    is_known.then(|| ListEntry::with_one_digest(name_after_digest(after_word), None, hex.as_bytes()))
}

fn decode_base64(text: &[u8]) -> Option<Vec<u8>> {
    STANDARD.decode(text).or_else(|_| URL_SAFE.decode(text)).ok()
}

/// Reads BSD's `SHA256 (name) = hex` and OpenSSL's `SHA2-256(name)= hex`.
fn parse_tagged(line: &[u8]) -> Option<ListEntry> {
    let (before_name, rest) = line.split_once_str("(")?;
    // A digest in base64 may end in `=` itself.
    let equals = rest.trim_ascii_end().trim_end_with(|c| c == '=').rfind_byte(b'=')?;
    let (before_equals, after_equals) = (&rest[..equals], &rest[equals + 1..]);
    let algorithm = before_name.trim_ascii();
    let name = before_equals.trim_ascii_end().strip_suffix(b")")?;
    let hex = after_equals.trim_ascii();
    if algorithm.len() > LONGEST_TAG || !is_one_word(algorithm) || !is_one_word(hex) {
        return None;
    }
    // A digest of standard input names no file.
    let name = if name == b"stdin" { b"" } else { name };
    Some(ListEntry::with_one_digest(name, Some(algorithm), hex))
}

fn is_one_word(text: &[u8]) -> bool {
    !text.is_empty() && !text.contains(&b' ')
}

/// Reads `hex  name`, `hex *name`, `hex,name`, a lone `hex`, and PowerShell's `SHA256 hex name`.
fn parse_digest_first(line: &[u8], kind: ListKind) -> Option<ListEntry> {
    let (word, after_word) = first_word(line);
    let starts_with_algorithm = word.len() <= LONGEST_LEADING_ALGORITHM && Algorithm::named(word).is_some();
    let algorithm = if starts_with_algorithm { Some(word) } else { None };
    let from_digest = if starts_with_algorithm { after_word } else { line.trim_ascii_start() };

    let digest_end = from_digest.find_byteset(SEPARATORS).unwrap_or(from_digest.len());
    let (hex, after_digest) = from_digest.split_at(digest_end);
    let hex = unquoted(hex);
    if !kind.accepts(hex) {
        return None;
    }

    // `shasum -0` takes a digest of the zeros and ones that a file spells out.
    if let Some(name) = after_digest.strip_prefix(b" ^") {
        return Some(ListEntry::placeholder(name));
    }
    let mut name = name_after_digest(without_time(after_digest));
    if let Some(name) = name_of_piece(name) {
        return Some(ListEntry::placeholder(name));
    }
    // PowerShell pads its columns with spaces, and a blank name is no name.
    if starts_with_algorithm || name.trim_ascii().is_empty() {
        name = name.trim_ascii();
    }
    // A digest of standard input names no file.
    if name == b"-" {
        name = b"";
    }
    let may_have_mode_letter = after_digest.starts_with(b" U");
    Some(ListEntry { may_have_mode_letter, ..ListEntry::with_one_digest(name, algorithm, hex) })
}

/// Removes the time of `md5deep -t`, with its separator, from the text that follows a digest.
fn without_time(text: &[u8]) -> &[u8] {
    let Some((time, rest)) = text.get(1..).and_then(|text| text.split_at_checked(TIME_SHAPE.len())) else {
        return text;
    };
    let shape = time.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte });
    if shape.eq(TIME_SHAPE.iter().copied()) { rest } else { text }
}

/// `md5deep -p` writes `name offset 0-8191` for the digest of one piece of a file.
fn name_of_piece(text: &[u8]) -> Option<&[u8]> {
    let is_in_range = |c: char| c.is_ascii_digit() || c == '-';
    let before_range = text.trim_end_with(is_in_range);
    before_range.strip_suffix(b" offset ").filter(|_| text[before_range.len()..].contains(&b'-'))
}

/// Removes the separator from the text that follows a digest.
fn name_after_digest(text: &[u8]) -> &[u8] {
    match text {
        [b' ', b'*' | b'?', name @ ..] | [b',' | b';', name @ ..] => name,
        // GNU's form has exactly two spaces, so a third belongs to the name. Four or more are padding.
        [b' ', b' ', name @ ..] if !name.starts_with(b"  ") => name,
        _ => text.trim_ascii_start(),
    }
}

/// Reads SFV's `name crc`, and `name hex hex` as rhash and spreadsheets write it. The digests are taken
/// from the end of the line, and whatever is left is the name.
fn parse_digests_last(line: &[u8], kind: ListKind) -> Option<ListEntry> {
    let mut digests: Vec<WrittenDigest> = Vec::new();
    let mut rest = line.trim_ascii_end();
    while let Some(separator) = rest.rfind_byteset(SEPARATORS) {
        let word = unquoted(&rest[separator + 1..]);
        let is_further_digest = match digests.first() {
            None => kind.accepts(word),
            // A line that ends in a CRC has no other digest, so a word before the CRC belongs to the name.
            Some(last_in_line) => is_digest(&last_in_line.hex) && (is_digest(word) || is_crc(word)),
        };
        if !is_further_digest || digests.len() == limits::CLAIMS_PER_ENTRY {
            break;
        }
        digests.push(WrittenDigest { algorithm: None, hex: word.into() });
        rest = rest[..separator].trim_ascii_end();
    }
    if digests.is_empty() || rest.is_empty() {
        return None;
    }
    Some(ListEntry { name: rest.into(), digests, ..ListEntry::default() })
}

/// The first of certutil's three lines, `SHA256 hash of name:`. The digest follows on the second line.
pub struct CertutilHeading<'a> {
    algorithm: &'a [u8],
    name: &'a [u8],
}

impl<'a> CertutilHeading<'a> {
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let (algorithm, rest) = first_word(line);
        let name = rest.strip_prefix(b"hash of ")?.trim_ascii_end().strip_suffix(b":")?;
        Some(Self { algorithm, name })
    }

    pub fn entry(&self, digest_line: &[u8]) -> ListEntry {
        let mut name = self.name;
        // Only the certutil that puts spaces between its digits writes the word "file" before the name.
        if digest_line.trim_ascii().contains(&b' ') {
            name = name.strip_prefix(b"file ").unwrap_or(name);
        }
        ListEntry::with_one_digest(name, Some(self.algorithm), &digest_line.replace(" ", ""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each line, `HEX` stands for a digest.
    #[test]
    fn each_form_gives_its_name_and_its_digests() {
        let cases = [
            ("HEX  a b", Some(("a b", 1))),
            ("HEX   a", Some((" a", 1))),
            ("HEX     a", Some(("a", 1))),
            ("HEX *a", Some(("a", 1))),
            ("\"HEX\",a", Some(("a", 1))),
            ("HEX  -", Some(("", 1))),
            ("\\HEX  a\\nb\\\\n", Some(("a\nb\\n", 1))),
            ("MD5   HEX   a  ", Some(("a", 1))),
            ("MD5 (a (1)) = HEX", Some(("a (1)", 1))),
            ("MD5(stdin)= HEX", Some(("", 1))),
            ("a 0123abcd HEX", Some(("a", 2))),
            ("a 20240101", None),
            ("1850  HEX  HEX", Some(("1850", 2))),
            ("1850  HEX", Some(("1850", 1))),
            ("        12  HEX  ", Some(("", 1))),
            ("HEX  a offset 0-8191", Some(("a", 0))),
            ("HEX  a offset 7", Some(("a offset 7", 1))),
            ("HEX ^a", Some(("a", 0))),
            ("HEX  ^a", Some(("^a", 1))),
        ];
        for (line, expected) in cases {
            let entry = parse(line.replace("HEX", &"ab".repeat(16)).as_bytes(), ListKind::General);
            let found = entry.as_ref().map(|entry| (entry.name.to_str().unwrap(), entry.digests.len()));
            assert_eq!(found, expected, "{line}");
        }
    }

    #[test]
    fn an_sfv_line_has_one_crc() {
        let entry = parse(b"scan 20240101 0123abcd", ListKind::Sfv).unwrap();
        assert_eq!(entry.name, b"scan 20240101");
    }
}
