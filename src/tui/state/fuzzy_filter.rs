//! The fuzzy filter narrows a list as the user types. An item passes if it holds every word of the query, in
//! any order, whatever their case and accents. A word may leave out up to three letters at a time.
//!
//! A key must be answered in 16 ms. At 100,000 packages the slowest filter key takes 6 ms with this filter,
//! against 53 ms with the crate `nucleo-matcher`. Each item remembers how much of the query it matches, so a
//! new character tests only the items that have matched so far, and a deletion tests none.

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::tui::text::start_of;

/// This many bytes of a text may lie between two letters of a word.
const LONGEST_GAP: usize = 3;
/// These bytes follow each field. They are longer than a gap, so no word reaches from one field into the
/// next.
const SEPARATOR: [u8; LONGEST_GAP + 1] = [0; LONGEST_GAP + 1];
const MOST_FIELDS: usize = 4;
/// Only this many bytes of a field are searched, so that its normalised length fits in a `u16`.
const LONGEST_FIELD: usize = 1024;
/// Only this many characters of a query are kept, so that their count fits in a `u8`.
const LONGEST_QUERY: usize = 200;

/// The items are numbered from zero. Their data lies in one vector for each purpose, so that a pass over all
/// items reads no more memory than it needs.
#[derive(Default)]
pub struct FuzzyFilter {
    /// The normalised texts of all items, end to end, so that a pass over them stays in the cache.
    texts: Vec<u8>,
    /// For each item, where its text lies in `texts`.
    text_ranges: Vec<Range<usize>>,
    /// For each item, the length of each of its fields.
    field_lengths: Vec<[u16; MOST_FIELDS]>,
    /// For each item, how many characters from the start of the query it matches.
    matched_characters: Vec<u8>,
    query: String,
    /// For each character of the query, the normalised word that ends with that character. For the query
    /// `Ab c`, these are `a`, `ab`, an empty word and `c`.
    partial_words: Vec<Vec<u8>>,
}

impl FuzzyFilter {
    /// Adds the next item, or replaces the fields of an earlier item. Returns whether the item's text
    /// changed.
    pub fn set_item<'f>(&mut self, item: usize, fields: impl IntoIterator<Item = &'f str>) -> bool {
        let start = self.texts.len();
        let field_lengths = self.append_fields(fields);
        if item == self.text_ranges.len() {
            self.text_ranges.push(0..0);
            self.field_lengths.push(field_lengths);
            self.matched_characters.push(0);
        }

        let new_text = &self.texts[start..];
        let old_text = &self.texts[self.text_ranges[item].clone()];
        if new_text == old_text {
            self.texts.truncate(start);
            return false;
        }
        let matched = self.partial_words.iter().take_while(|word| holds_word(new_text, word)).count();
        self.matched_characters[item] = matched as u8;
        self.text_ranges[item] = start..self.texts.len();
        self.field_lengths[item] = field_lengths;
        true
    }

    /// Appends the normalised fields to `texts`, and returns their lengths.
    fn append_fields<'f>(&mut self, fields: impl IntoIterator<Item = &'f str>) -> [u16; MOST_FIELDS] {
        let mut lengths = [0; MOST_FIELDS];
        for (field, length) in fields.into_iter().zip(&mut lengths) {
            let start = self.texts.len();
            append_normalised(start_of(field, LONGEST_FIELD), &mut self.texts);
            *length = (self.texts.len() - start) as u16;
            self.texts.extend(SEPARATOR);
        }
        lengths
    }

    /// Returns one field of an item, in lower case and without accents.
    pub fn field(&self, item: usize, field: usize) -> &[u8] {
        let lengths = &self.field_lengths[item];
        let mut start = self.text_ranges[item].start;
        for &earlier_length in &lengths[..field] {
            start += usize::from(earlier_length) + SEPARATOR.len();
        }
        &self.texts[start..start + usize::from(lengths[field])]
    }

    pub fn passes(&self, item: usize) -> bool {
        usize::from(self.matched_characters[item]) == self.partial_words.len()
    }

    pub fn query(&self) -> &str {
        &self.query
    }

    /// Changes the query. Items are tested only for the characters after those that the old query shares.
    pub fn set_query(&mut self, query: &str) {
        let query: String = query.chars().take(LONGEST_QUERY).collect();
        let unchanged = self.query.chars().zip(query.chars()).take_while(|(old, new)| old == new).count();
        self.forget_characters_after(unchanged);
        for (offset, character) in query.char_indices().skip(unchanged) {
            let typed_so_far = &query[..offset + character.len_utf8()];
            let last_word = typed_so_far.rsplit(' ').next().unwrap_or_default();
            self.add_partial_word(last_word);
        }
        self.query = query;
    }

    fn forget_characters_after(&mut self, kept: usize) {
        self.partial_words.truncate(kept);
        for matched in &mut self.matched_characters {
            *matched = (*matched).min(kept as u8);
        }
    }

    /// Takes one more character of the query, given as the word that ends with that character.
    fn add_partial_word(&mut self, typed: &str) {
        let mut word = Vec::new();
        append_normalised(typed, &mut word);
        let earlier_characters = self.partial_words.len();
        for (matched, range) in self.matched_characters.iter_mut().zip(&self.text_ranges) {
            let has_passed_so_far = usize::from(*matched) == earlier_characters;
            if has_passed_so_far && holds_word(&self.texts[range.clone()], &word) {
                *matched += 1;
            }
        }
        self.partial_words.push(word);
    }
}

/// Appends a text in lower case and without accents. A character below the space becomes a space, so that no
/// text holds the bytes of the separator.
fn append_normalised(text: &str, output: &mut Vec<u8>) {
    if text.is_ascii() {
        output.extend(text.bytes().map(|byte| byte.to_ascii_lowercase().max(b' ')));
        return;
    }
    let without_accents = text.nfd().filter(|&character| !is_combining_mark(character));
    for character in without_accents.flat_map(char::to_lowercase) {
        let mut buffer = [0; 4];
        let encoded = character.max(' ').encode_utf8(&mut buffer);
        output.extend_from_slice(encoded.as_bytes());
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
    fn finds_words_with_letters_left_out_in_any_order_and_case() {
        let mut filter = FuzzyFilter::default();
        for (item, title) in ["Parish maps, 1850", "Procès-verbaux 18-50", "地図"].into_iter().enumerate()
        {
            filter.set_item(item, [title]);
        }
        let cases: [(&str, &[usize]); 6] = [
            ("prsh", &[0]),
            ("1850 MAP", &[0]),
            ("18", &[0, 1]),
            ("proces", &[1]),
            ("図", &[2]),
            ("p0", &[]),
        ];
        for (query, expected) in cases {
            filter.set_query(query);
            assert_eq!((0..3).filter(|&item| filter.passes(item)).collect::<Vec<_>>(), expected, "{query}");
        }
    }

    #[test]
    fn a_letter_need_not_be_its_nearest_occurrence() {
        let mut filter = FuzzyFilter::default();
        filter.set_query("abc");
        for (text, passes) in
            [("axxbxxxc", true), ("abxbxxxc", true), ("abxxxxc", false), ("abxxxbxxxc", false)]
        {
            filter.set_item(0, [text]);
            assert_eq!(filter.passes(0), passes, "{text}");
        }
    }

    #[test]
    fn no_word_reaches_from_one_field_into_the_next() {
        let mut filter = FuzzyFilter::default();
        filter.set_item(0, ["Maps", "Éire"]);
        assert_eq!(filter.field(0, 1), b"eire");
        for (query, passes) in [("maps eire", true), ("se", false), ("mapse", false)] {
            filter.set_query(query);
            assert_eq!(filter.passes(0), passes, "{query}");
        }
    }
}
