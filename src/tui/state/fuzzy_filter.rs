//! The fuzzy filter. A key tests only the entries that matched so far, and a deletion tests none.

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::tui::text::start_of;

/// How many bytes may lie between two letters of a word.
const GAP: usize = 3;
/// Follows each field, so that no word reaches from one into the next.
const FENCE: [u8; GAP + 1] = [0; GAP + 1];
const FIELDS: usize = 4;
const LONGEST_FIELD: usize = 1024;
const LONGEST_QUERY: usize = 200;

/// Appends the text in lower case and without accents.
fn fold(text: &str, folded: &mut Vec<u8>) {
    if text.is_ascii() {
        return folded.extend(text.bytes().map(|byte| byte.to_ascii_lowercase().max(b' ')));
    }
    for letter in text.nfd().filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase) {
        folded.extend(letter.max(' ').encode_utf8(&mut [0; 4]).bytes());
    }
}

/// Numbers must be whole, or any identifier would do. So must characters of several bytes.
fn is_joined(first: u8, second: u8) -> bool {
    !second.is_ascii() || (first.is_ascii_digit() && second.is_ascii_digit())
}

/// Has no branches, so that it is compiled to test many bytes at once.
fn holds_pair(text: &[u8], first: u8, second: u8) -> bool {
    let is_loose = !is_joined(first, second);
    let Some(length) = text.len().checked_sub(FENCE.len()) else { return false };
    let from = |start| &text[start..][..length];
    let (here, next, later) = (from(0), from(1), [from(2), from(3), from(4)]);
    let is_pair = |at: usize| {
        let is_later = (later[0][at] == second) | (later[1][at] == second) | (later[2][at] == second);
        (here[at] == first) & ((next[at] == second) | (is_loose & is_later))
    };
    (0..length).fold(0, |any, at| any | u8::from(is_pair(at))) != 0
}

/// Whether the word's letters come in order and close together.
fn holds(text: &[u8], word: &[u8]) -> bool {
    let step = |at: usize, pair: &[u8]| {
        let mut ahead = text[at + 1..].iter().take(if is_joined(pair[0], pair[1]) { 1 } else { GAP + 1 });
        Some(at + 1 + ahead.position(|&byte| byte == pair[1])?)
    };
    let starts_at = |start| word.windows(2).try_fold(start, step).is_some();
    match *word {
        [] => true,
        [only] => memchr::memchr(only, text).is_some(),
        [first, second] => holds_pair(text, first, second),
        [.., first, second] => {
            holds_pair(text, first, second) && memchr::memchr_iter(word[0], text).any(starts_at)
        }
    }
}

#[derive(Default)]
pub struct FuzzyFilter {
    /// The folded entries, end to end, so that a pass over them stays in the cache.
    texts: Vec<u8>,
    places: Vec<Range<usize>>,
    lengths: Vec<[u16; FIELDS]>,
    /// For each entry, how many characters of the query it matches.
    reach: Vec<u8>,
    query: String,
    /// For each character of the query, the folded word that ends with it.
    words: Vec<Vec<u8>>,
}

impl FuzzyFilter {
    /// Adds the next entry, or replaces one. Returns whether that changed anything.
    pub fn set<'f>(&mut self, entry: usize, fields: impl IntoIterator<Item = &'f str>) -> bool {
        let start = self.texts.len();
        let mut lengths = [0; FIELDS];
        for (field, length) in fields.into_iter().zip(&mut lengths) {
            let before = self.texts.len();
            fold(start_of(field, LONGEST_FIELD), &mut self.texts);
            *length = (self.texts.len() - before) as u16;
            self.texts.extend(FENCE);
        }
        if entry == self.places.len() {
            self.places.push(0..0);
            self.reach.push(0);
            self.lengths.push(lengths);
        }
        let text = &self.texts[start..];
        if *text == self.texts[self.places[entry].clone()] {
            self.texts.truncate(start);
            return false;
        }
        self.reach[entry] = self.words.iter().take_while(|word| holds(text, word)).count() as u8;
        (self.places[entry], self.lengths[entry]) = (start..self.texts.len(), lengths);
        true
    }

    /// One folded field of an entry.
    pub fn field(&self, entry: usize, field: usize) -> &[u8] {
        let lengths = self.lengths[entry].map(usize::from);
        let start = self.places[entry].start + lengths[..field].iter().sum::<usize>() + field * FENCE.len();
        &self.texts[start..start + lengths[field]]
    }

    pub fn query(&self) -> &str {
        &self.query
    }

    pub fn passes(&self, entry: usize) -> bool {
        usize::from(self.reach[entry]) == self.words.len()
    }

    pub fn set_query(&mut self, query: &str) {
        let query: String = query.chars().take(LONGEST_QUERY).collect();
        let kept = self.query.chars().zip(query.chars()).take_while(|(old, new)| old == new).count();
        self.words.truncate(kept);
        self.reach.iter_mut().for_each(|reach| *reach = (*reach).min(kept as u8));
        for (at, character) in query.char_indices().skip(kept) {
            let mut word = Vec::new();
            fold(query[..at + character.len_utf8()].rsplit(' ').next().unwrap_or_default(), &mut word);
            for (reach, place) in self.reach.iter_mut().zip(&self.places) {
                let is_in = usize::from(*reach) == self.words.len();
                *reach += u8::from(is_in && holds(&self.texts[place.clone()], &word));
            }
            self.words.push(word);
        }
        self.query = query;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_words_with_letters_left_out_in_any_order_and_case() {
        let mut filter = FuzzyFilter::default();
        for (entry, title) in ["Parish maps, 1850", "Procès-verbaux 18-50", "地図"].into_iter().enumerate()
        {
            filter.set(entry, [title]);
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
            assert_eq!((0..3).filter(|&entry| filter.passes(entry)).collect::<Vec<_>>(), expected, "{query}");
        }
    }
}
