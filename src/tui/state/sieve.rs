//! The fuzzy filter. A key tests only the entries that matched so far, and a deletion tests none.

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// How many bytes may lie between two letters of a word.
const GAP: usize = 3;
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

/// Whether the word's letters come in order and close together. Numbers must be whole, or any identifier would do.
fn holds(text: &[u8], word: &[u8]) -> bool {
    let Some(&first) = word.first() else { return true };
    let step = |at: usize, pair: &[u8]| {
        let is_joined = !pair[1].is_ascii() || (pair[0].is_ascii_digit() && pair[1].is_ascii_digit());
        let ahead = text[at + 1..].iter().take(if is_joined { 1 } else { GAP + 1 });
        Some(at + 1 + ahead.take_while(|&&byte| byte != b'\n').position(|&byte| byte == pair[1])?)
    };
    memchr::memchr_iter(first, text).any(|start| word.windows(2).try_fold(start, step).is_some())
}

#[derive(Default)]
pub struct Sieve {
    /// The folded entries, end to end, so that a pass over them stays in the cache.
    texts: Vec<u8>,
    places: Vec<Range<usize>>,
    /// For each entry, how many characters of the query it matches.
    reach: Vec<u8>,
    query: String,
    /// For each character of the query, the folded word that ends with it.
    words: Vec<Vec<u8>>,
}

impl Sieve {
    /// Adds the next entry, or replaces one. Returns whether that changed anything.
    pub fn set<'f>(&mut self, entry: usize, fields: impl IntoIterator<Item = &'f str>) -> bool {
        let start = self.texts.len();
        for field in fields {
            fold(crate::tui::text::start_of(field, LONGEST_FIELD), &mut self.texts);
            self.texts.push(b'\n');
        }
        if entry == self.places.len() {
            self.places.push(0..0);
            self.reach.push(0);
        }
        let text = &self.texts[start..];
        if *text == self.texts[self.places[entry].clone()] {
            self.texts.truncate(start);
            return false;
        }
        self.reach[entry] = self.words.iter().take_while(|word| holds(text, word)).count() as u8;
        self.places[entry] = start..self.texts.len();
        true
    }

    /// One folded field of an entry.
    pub fn field(&self, entry: usize, field: usize) -> &[u8] {
        bstr::ByteSlice::lines(&self.texts[self.places[entry].clone()]).nth(field).unwrap_or_default()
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
        let mut sieve = Sieve::default();
        for (entry, title) in ["Parish maps, 1850", "Procès-verbaux 18-50", "地図"].into_iter().enumerate()
        {
            sieve.set(entry, [title]);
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
            sieve.set_query(query);
            assert_eq!((0..3).filter(|&entry| sieve.passes(entry)).collect::<Vec<_>>(), expected, "{query}");
        }
    }
}
