//! `fonds list --where` and the explorer's filter both match by the rules here. A package matches if it holds
//! every word of the query, in any order, whatever their case and accents.
//!
//! Its *fields* are short: its path, title, identifier and keywords. There a word may leave out up to three
//! letters at a time. The rest of its description is its *prose*, where a word must stand as it was typed, since
//! a long text holds almost any short word with letters left out.

use std::{collections::BTreeSet, os::unix::ffi::OsStrExt, path::Path, sync::Arc};

use memchr::memmem::Finder;

use super::{description::Description, text};

/// This many bytes of a text may lie between two letters of a word.
const LONGEST_GAP: usize = 3;
/// These bytes follow each field. They are longer than a gap, so no word reaches from one field into the
/// next.
pub const SEPARATOR: [u8; LONGEST_GAP + 1] = [0; LONGEST_GAP + 1];
pub const MOST_FIELDS: usize = 4;
/// Only this many bytes of a field count as one, so that its folded length fits in a `u16`.
const LONGEST_FIELD: usize = 1024;

/// What is searched of one package.
pub struct PackageText<'a> {
    /// The path, the title, the identifier and the keywords, each folded and followed by the separator.
    pub fields: Vec<u8>,
    pub field_lengths: [u16; MOST_FIELDS],
    pub prose: &'a [u8],
}

impl<'a> PackageText<'a> {
    /// `prose` must come from [`prose_of`].
    pub fn new(
        path: &Path,
        title: Option<&str>,
        id: Option<&str>,
        keywords: &[String],
        prose: &'a str,
    ) -> Self {
        let path_text = text::from_path(path);
        // A name that is not UTF-8 is folded from its bytes, and not from the escapes that show it.
        let path = if path.to_str().is_some() { path_text.as_bytes() } else { path.as_os_str().as_bytes() };
        let (title, id, keywords) = (title.unwrap_or_default(), id.unwrap_or_default(), keywords.join(" "));
        Self::of_fields(&[path, title.as_bytes(), id.as_bytes(), keywords.as_bytes()], prose)
    }

    pub fn of_fields(texts: &[&[u8]], prose: &'a str) -> Self {
        let mut fields = Vec::with_capacity(
            texts.iter().map(|text| text.len().min(LONGEST_FIELD) + SEPARATOR.len()).sum(),
        );
        let mut field_lengths = [0; MOST_FIELDS];
        for (text, length) in texts.iter().zip(&mut field_lengths) {
            let start = fields.len();
            append_folded(&text[..text.len().min(LONGEST_FIELD)], &mut fields);
            *length = (fields.len() - start) as u16;
            fields.extend(SEPARATOR);
        }
        Self { fields, field_lengths, prose: prose.as_bytes() }
    }

    pub fn holds(&self, word: &Word) -> bool {
        word.is_in(&self.fields, self.prose)
    }
}

/// Every value of a description that the fields do not hold in full, folded, each once and on a line of its own.
pub fn prose_of(description: &Description) -> Arc<str> {
    let Description { id, name, title, text, keywords, fields, .. } = description;
    let keywords = keywords.join(" ");
    let mut values: BTreeSet<&str> = fields.iter().map(|(_, value)| value.as_str()).collect();
    values.extend([name, text].into_iter().filter_map(Option::as_deref));
    for field in [title.as_deref().or(name.as_deref()), id.as_deref(), Some(&keywords)].into_iter().flatten()
    {
        if field.len() > LONGEST_FIELD {
            values.insert(field);
        } else {
            values.remove(field);
        }
    }
    let mut prose = Vec::new();
    for value in values {
        append_folded(value.as_bytes(), &mut prose);
        prose.push(b'\n');
    }
    String::from_utf8_lossy(&prose).into()
}

/// The part of a package's path that is searched. Every path starts with the only PATH, so that part would match
/// them all. A package that is itself that PATH keeps its whole path.
pub fn searched_path<'p>(path: &'p Path, only_root: &Path) -> &'p Path {
    match path.strip_prefix(only_root) {
        Ok(rest) if !rest.as_os_str().is_empty() => rest,
        _ => path,
    }
}

/// One word of a query, folded.
pub struct Word(Finder<'static>);

impl Word {
    /// The words of a query. The last is empty if the query ends in a space, and every text holds an empty word.
    pub fn all_in(query: &str) -> Vec<Self> {
        let mut folded = Vec::new();
        append_folded(query.as_bytes(), &mut folded);
        folded.split(|&byte| byte == b' ').map(|word| Self(Finder::new(word).into_owned())).collect()
    }

    /// Finds the word as it stands, in a folded text.
    pub fn finder(&self) -> &Finder<'static> {
        &self.0
    }

    /// The arguments are those parts of a [`PackageText`].
    pub fn is_in(&self, fields: &[u8], prose: &[u8]) -> bool {
        holds_word(fields, self.0.needle()) || (!prose.is_empty() && self.0.find(prose).is_some())
    }
}

/// A character below the space becomes a space, so that no text holds the bytes of the separator.
fn append_folded(text: &[u8], output: &mut Vec<u8>) {
    let start = output.len();
    text::fold_for_search(text, output);
    for byte in &mut output[start..] {
        *byte = (*byte).max(b' ');
    }
}

/// Whether the text holds the word's bytes in order and close together.
fn holds_word(text: &[u8], word: &[u8]) -> bool {
    match *word {
        [] => true,
        [only] => memchr::memchr(only, text).is_some(),
        [first, second] => holds_pair(text, first, second),
        [first, .., last_but_one, last] => {
            // The quick test of the two newest bytes rules out most texts.
            if !holds_pair(text, last_but_one, last) {
                return false;
            }
            memchr::memchr_iter(first, text).any(|start| word_goes_on_from(text, start, word))
        }
    }
}

/// Whether the rest of the word follows its first byte, which lies at `start`.
///
/// The nearest occurrence of a byte may be too far from the next byte while a later one is not, as with `abc`
/// in `abxbxxxc`. So all the places where the word so far can end are kept.
fn word_goes_on_from(text: &[u8], start: usize, word: &[u8]) -> bool {
    let mut rest = &text[start..];
    // Bit `n` is set if the word so far can end at `rest[n]`.
    let mut ends = 1_u64;
    for pair in word.windows(2) {
        let (previous, wanted) = (pair[0], pair[1]);
        let mut in_reach = ends << 1;
        if !must_be_adjacent(previous, wanted) {
            for gap in 1..=LONGEST_GAP {
                in_reach |= ends << (1 + gap);
            }
        }
        let reach = (u64::BITS - in_reach.leading_zeros()) as usize;
        ends = in_reach & places_of(wanted, &rest[..reach.min(rest.len())]);
        if ends == 0 {
            return false;
        }
        // The bytes before the first end are of no more use, and their bits make room for later ones.
        let unused = ends.trailing_zeros();
        rest = &rest[unused as usize..];
        ends >>= unused;
    }
    true
}

/// Sets bit `n` where `bytes[n]` is the wanted byte. There must be at most 64 bytes.
fn places_of(wanted: u8, bytes: &[u8]) -> u64 {
    let mut places = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == wanted {
            places |= 1 << at;
        }
    }
    places
}

/// Digits must stand together, or a number would match nearly any identifier. The bytes of a character
/// outside ASCII must stand together too.
fn must_be_adjacent(first: u8, second: u8) -> bool {
    !second.is_ascii() || (first.is_ascii_digit() && second.is_ascii_digit())
}

/// Whether the text holds `first` with `second` close behind.
///
/// A key may run this on every item. The loop has no branch, no `&&` or `||` and no early exit, so that
/// the compiler can make it test many bytes at once.
fn holds_pair(text: &[u8], first: u8, second: u8) -> bool {
    let allows_gap = !must_be_adjacent(first, second);
    // Every text ends in a separator, so no pair can start in its last four bytes.
    let Some(length) = text.len().checked_sub(SEPARATOR.len()) else { return false };
    // These slices have the same length, which lets the compiler drop the bounds checks.
    let here = &text[..length];
    let one_ahead = &text[1..][..length];
    let two_ahead = &text[2..][..length];
    let three_ahead = &text[3..][..length];
    let four_ahead = &text[4..][..length];

    let mut found = 0_u8;
    for at in 0..length {
        let is_adjacent = one_ahead[at] == second;
        let is_after_gap =
            (two_ahead[at] == second) | (three_ahead[at] == second) | (four_ahead[at] == second);
        let is_pair = (here[at] == first) & (is_adjacent | (allows_gap & is_after_gap));
        found |= u8::from(is_pair);
    }
    found != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_may_be_left_out_of_fields_and_not_of_prose() {
        let description = Description {
            title: Some(format!("Parish maps {} appendix", "x".repeat(LONGEST_FIELD))),
            text: Some("Drawn by\nSøren Müller".into()),
            fields: vec![("Source-Organization".into(), "Łódź Record Office".into())],
            ..Description::default()
        };
        let prose = prose_of(&description);
        let text =
            PackageText::new(Path::new("box-7/Straße.zip"), description.title.as_deref(), None, &[], &prose);
        for (query, matches) in [
            ("prsh STRASSE", true),
            ("muller\u{3000}soren lodz box-7 ", true),
            ("appendix", true),
            ("mllr", false),
            ("organization", false),
            ("parish nowhere", false),
        ] {
            assert_eq!(Word::all_in(query).iter().all(|word| text.holds(word)), matches, "{query}");
        }
    }
}
