//! The fuzzy filter narrows a list as the user types. An item passes if it holds every word of the query, by
//! the rules of `model::search`.
//!
//! A key must be answered in 16 ms. At 100,000 packages the slowest filter key takes 6 ms with this filter,
//! against 53 ms with the crate `nucleo-matcher`. Each item remembers how much of the query it matches, so a
//! new character tests only the items that have matched so far, and a deletion tests none.

use std::ops::Range;

use crate::model::search::{MOST_FIELDS, PackageText, SEPARATOR, Word};

/// Only this many characters of a query are kept, so that their count fits in a `u8`.
const LONGEST_QUERY: usize = 200;

/// The items are numbered from zero. Their data lies in one vector for each purpose, so that a pass over all
/// items reads no more memory than it needs.
#[derive(Default)]
pub struct FuzzyFilter {
    fields: PackedTexts,
    prose: PackedTexts,
    /// For each item, the length of each of its fields.
    field_lengths: Vec<[u16; MOST_FIELDS]>,
    /// For each item, how many characters from the start of the query it matches.
    matched_characters: Vec<u8>,
    query: String,
    /// For each character of the query, the folded word that ends with that character. For the query
    /// `Ab c`, these are `a`, `ab`, an empty word and `c`.
    partial_words: Vec<Word>,
}

/// A text for each item. They lie end to end, so that a pass over them reads the memory in order.
#[derive(Default)]
struct PackedTexts {
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
}

impl PackedTexts {
    fn get(&self, item: usize) -> &[u8] {
        &self.bytes[self.ranges[item].clone()]
    }

    /// Returns whether the item's text changed. That of the next item was empty.
    fn set(&mut self, item: usize, text: &[u8]) -> bool {
        if item == self.ranges.len() {
            self.ranges.push(0..0);
        }
        if self.get(item) == text {
            return false;
        }
        self.ranges[item] = self.bytes.len()..self.bytes.len() + text.len();
        self.bytes.extend_from_slice(text);
        true
    }
}

impl FuzzyFilter {
    /// Adds the next item, or replaces the fields of an earlier item. Returns whether they changed.
    pub fn set_item(&mut self, item: usize, fields: &[&[u8]]) -> bool {
        self.set_text(item, &PackageText::of_fields(fields, ""))
    }

    /// Like [`Self::set_item`], for an item that also has prose.
    pub fn set_text(&mut self, item: usize, text: &PackageText) -> bool {
        if item == self.matched_characters.len() {
            self.field_lengths.push(text.field_lengths);
            self.matched_characters.push(0);
        }
        let has_new_fields = self.fields.set(item, &text.fields);
        let has_new_prose = self.prose.set(item, text.prose);
        if has_new_fields || has_new_prose {
            let matched = self.partial_words.iter().take_while(|word| text.holds(word)).count();
            self.matched_characters[item] = matched as u8;
            self.field_lengths[item] = text.field_lengths;
        }
        has_new_fields
    }

    /// Returns one field of an item, in lower case and without accents.
    pub fn field(&self, item: usize, field: usize) -> &[u8] {
        let lengths = &self.field_lengths[item];
        let mut start = 0;
        for &earlier_length in &lengths[..field] {
            start += usize::from(earlier_length) + SEPARATOR.len();
        }
        &self.fields.get(item)[start..start + usize::from(lengths[field])]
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
            if let Some(last_word) = Word::all_in(typed_so_far).pop() {
                self.add_partial_word(last_word);
            }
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
    fn add_partial_word(&mut self, word: Word) {
        let earlier_characters = self.partial_words.len();
        for (item, matched) in self.matched_characters.iter_mut().enumerate() {
            let has_passed_so_far = usize::from(*matched) == earlier_characters;
            if has_passed_so_far && word.is_in(self.fields.get(item), self.prose.get(item)) {
                *matched += 1;
            }
        }
        self.partial_words.push(word);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_words_with_letters_left_out_in_any_order_and_case() {
        let mut filter = FuzzyFilter::default();
        for (item, title) in ["Parish maps, 1850", "Procès-verbaux 18-50", "地図"].into_iter().enumerate()
        {
            filter.set_item(item, &[title.as_bytes()]);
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
            filter.set_item(0, &[text.as_bytes()]);
            assert_eq!(filter.passes(0), passes, "{text}");
        }
    }

    #[test]
    fn no_word_reaches_from_one_field_into_the_next() {
        let mut filter = FuzzyFilter::default();
        filter.set_item(0, &[b"Maps", "Éire".as_bytes()]);
        assert_eq!(filter.field(0, 1), b"eire");
        for (query, passes) in [("maps eire", true), ("se", false), ("mapse", false)] {
            filter.set_query(query);
            assert_eq!(filter.passes(0), passes, "{query}");
        }
    }
}
