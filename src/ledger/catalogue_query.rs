//! `fonds list --where` looks for a text in any case, among titles, identifiers, keywords, member names and
//! digests. The catalogue stores the searchable words of each package, so that it can rule most packages out
//! without decoding their listings. [`Query::search`] then gives the exact answer for the rest.

use memchr::memmem::Finder;

use crate::{
    audit::{Listed, Listing},
    model::text::fold_for_search,
};

/// A text of fewer hex digits than make this many bytes is not taken for the start of a digest.
const SHORTEST_DIGEST_PREFIX: usize = 4;

/// Text to find, in any case, among titles, identifiers, keywords, member names and digests.
pub struct Query {
    /// Finds the text, with its case folded.
    pub(super) words: Finder<'static>,
    pub(super) digest: Option<DigestPrefix>,
}

/// The text of a query, taken as the start of a digest.
pub struct DigestPrefix {
    /// A colon and the hex digits, as they stand in a digest that is written `algorithm:hex`.
    written: String,
    /// Finds the bytes that the digits stand for, in an encoded listing.
    pub bytes: Finder<'static>,
}

impl DigestPrefix {
    fn parse(text: &str) -> Option<Self> {
        let after_algorithm = text.rsplit(':').next().unwrap_or(text);
        let digits = after_algorithm.trim().to_ascii_lowercase();
        // An odd last digit is half a byte, and counts only in the written form.
        let even_length = digits.len() - digits.len() % 2;
        let bytes = const_hex::decode(digits.get(..even_length)?).ok()?;
        if bytes.len() < SHORTEST_DIGEST_PREFIX {
            return None;
        }
        Some(Self { written: format!(":{digits}"), bytes: Finder::new(&bytes).into_owned() })
    }
}

impl Query {
    /// Eight hex digits or more, with or without an algorithm before them, also find digests.
    pub fn new(text: &str) -> Self {
        let mut folded = Vec::new();
        fold_for_search(text.as_bytes(), &mut folded);
        Self { words: Finder::new(&folded).into_owned(), digest: DigestPrefix::parse(text) }
    }

    /// The indices of the members that match, or `None` if nothing in the package does.
    pub fn search(&self, listing: &Listing) -> Option<Vec<usize>> {
        let mut found = Vec::new();
        let mut folded_name = Vec::new();
        for (index, member) in listing.members.iter().enumerate() {
            folded_name.clear();
            fold_for_search(member.path.bytes(), &mut folded_name);
            if self.words.find(&folded_name).is_some() || self.matches_digest_of(member) {
                found.push(index);
            }
        }
        // If no member matches, the description still may.
        if found.is_empty() && self.words.find(&searchable_words(listing)).is_none() {
            return None;
        }
        Some(found)
    }

    fn matches_digest_of(&self, member: &Listed) -> bool {
        let Some(prefix) = &self.digest else { return false };
        member.digests().any(|digest| digest.contains(&prefix.written))
    }
}

/// The identifier, name, title, keywords and member names of a package, a line each, with their case folded.
pub fn searchable_words(listing: &Listing) -> Vec<u8> {
    let description = &listing.description;
    let mut words = Vec::new();
    for text in [&description.id, &description.name, &description.title].into_iter().flatten() {
        add_line(text.as_bytes(), &mut words);
    }
    for keyword in &description.keywords {
        add_line(keyword.as_bytes(), &mut words);
    }
    for member in &listing.members {
        add_line(member.path.bytes(), &mut words);
    }
    words
}

fn add_line(text: &[u8], words: &mut Vec<u8>) {
    fold_for_search(text, words);
    words.push(b'\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_hex_digits_or_more_are_the_start_of_a_digest() {
        let cases = [
            ("0123abcd", Some(":0123abcd")),
            ("md5:0123ABCD ", Some(":0123abcd")),
            ("0123abcde", Some(":0123abcde")),
            ("0123abc", None),
            ("parish records", None),
            ("", None),
        ];
        for (text, expected) in cases {
            let written = DigestPrefix::parse(text).map(|prefix| prefix.written);
            assert_eq!(written.as_deref(), expected, "{text}");
        }
    }
}
