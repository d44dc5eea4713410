//! `fonds list --where` matches a package as the explorer's filter does, by `model::search`, and also by its
//! members. The words that the package's own text lacks must all be in the name of one member.
//!
//! The catalogue stores the member names of each package, so that it can rule most packages out without decoding
//! their listings. [`Query::search`] then gives the exact answer for the rest.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use crate::{
    audit::{Listed, Listing},
    model::{
        Set,
        search::{PackageText, Word},
        text::fold_for_search,
    },
};

/// A text of fewer hex digits than make this many bytes is not taken for the start of a digest.
const SHORTEST_DIGEST_PREFIX: usize = 4;

/// Words to find in packages' paths, descriptions and member names, in any order and whatever their case and accents.
pub struct Query {
    pub(super) words: Vec<Word>,
    pub(super) digest: Option<DigestPrefix>,
}

/// The catalogued packages whose members may match a query.
#[derive(Default)]
pub struct Candidates {
    /// For each word of the query, the packages in which some member's name holds it.
    pub(super) by_word: Vec<Set<PathBuf>>,
    pub(super) by_digest: Set<PathBuf>,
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
        Self { words: Word::all_in(text.trim()), digest: DigestPrefix::parse(text) }
    }

    /// Whether a catalogued package is worth a search.
    pub(crate) fn may_match(&self, key: &Path, text: &PackageText, candidates: &Candidates) -> bool {
        let mut words = self.words.iter().zip(&candidates.by_word);
        candidates.by_digest.contains(key)
            || words.all(|(word, naming)| text.holds(word) || naming.contains(key))
    }

    /// The indices of the members that match, or `None` if the package does not match.
    ///
    /// These are the members whose names hold every word, or else those that hold what the package's text lacks.
    pub(crate) fn search(&self, text: &PackageText, listing: &Listing) -> Option<Vec<usize>> {
        let lacking: Vec<&Word> = self.words.iter().filter(|word| !text.holds(word)).collect();
        let (mut with_all, mut with_lacking) = (Vec::new(), Vec::new());
        let mut name = Vec::new();
        for (index, member) in listing.members.iter().enumerate() {
            name.clear();
            fold_for_search(member.path.bytes(), &mut name);
            let is_in_name = |word: &Word| word.finder().find(&name).is_some();
            if self.words.iter().all(is_in_name) || self.matches_digest_of(member) {
                with_all.push(index);
            } else if !lacking.is_empty() && lacking.iter().copied().all(is_in_name) {
                with_lacking.push(index);
            }
        }
        let found = if with_all.is_empty() { with_lacking } else { with_all };
        if found.is_empty() && !lacking.is_empty() { None } else { Some(found) }
    }

    fn matches_digest_of(&self, member: &Listed) -> bool {
        let Some(prefix) = &self.digest else { return false };
        member.digests().any(|digest| digest.contains(&prefix.written))
    }
}

/// The member names of a package, folded, a line each.
pub fn searchable_words(listing: &Listing) -> Vec<u8> {
    let mut words = Vec::new();
    for member in &listing.members {
        fold_for_search(member.path.bytes(), &mut words);
        words.push(b'\n');
    }
    words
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
