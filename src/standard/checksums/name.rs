//! A checksum list is first known by its name, such as `MD5SUMS`, `x.tar.sha256` or `checksums.csv`. The
//! name may also give the list's algorithm, and the file that the list is about. The test here runs for
//! every member, so it allocates nothing for a name that is plainly no list's.

use bstr::ByteSlice;

use crate::model::Algorithm;

/// These extensions say only that a file is text, so the part of the name before them is looked at.
const TEXT_EXTENSIONS: [&str; 6] = ["txt", "csv", "tsv", "lst", "list", "asc"];
/// These words suggest a list without naming an algorithm.
const LIST_WORDS: [&str; 12] = [
    "checksum",
    "checksums",
    "hash",
    "hashes",
    "hashdeep",
    "sum",
    "sums",
    "digest",
    "digests",
    "exf",
    "fixity",
    "manifest",
];
/// Any other word that we take for an algorithm has a digit among its first [`DIGIT_WITHIN`] bytes.
const ALGORITHM_WORDS_WITHOUT_DIGIT: [&str; 4] = ["sfv", "sha", "shasum", "shasums"];
const DIGIT_WITHIN: usize = 6;
const SHORTEST_ALGORITHM_WORD: usize = 2;
const LONGEST_ALGORITHM_WORD: usize = 15;

/// What the name of a possible checksum list says.
pub struct ListName<'a> {
    pub algorithm: Option<Algorithm>,
    /// The name alone makes the file a list. Otherwise the file's content has to.
    pub is_certain: bool,
    /// The file that the list is named after, which a lone digest covers.
    pub subject: Option<&'a [u8]>,
}

impl<'a> ListName<'a> {
    /// Returns `None` if a file of this name is no list.
    pub fn of(name: &'a [u8]) -> Option<Self> {
        let parts = NameParts::of(name);
        let algorithm_of_whole_label = algorithm_named_by(parts.label);
        let algorithm = algorithm_of_whole_label.or_else(|| parts.label_words().find_map(algorithm_named_by));
        if algorithm.is_none() && !parts.label_words().any(|word| is_among(word, &LIST_WORDS)) {
            return None;
        }
        let is_ocfl_sidecar = parts.subject == Some(b"inventory.json");
        let is_bag_manifest = algorithm.is_some() && is_named_like_bag_manifest(name);
        if is_ocfl_sidecar || is_bag_manifest {
            return None;
        }
        let is_certain = algorithm_of_whole_label.is_some() && !parts.may_mean_something_else();
        Some(Self { algorithm, is_certain, subject: parts.subject })
    }
}

/// A name such as `scan.tif.md5.txt` has the subject `scan.tif`, the label `md5` and a text extension.
struct NameParts<'a> {
    subject: Option<&'a [u8]>,
    label: &'a [u8],
    has_text_extension: bool,
}

impl<'a> NameParts<'a> {
    fn of(name: &'a [u8]) -> Self {
        let (stem, has_text_extension) = match name.rsplit_once_str(".") {
            Some((stem, extension)) if is_among(extension, &TEXT_EXTENSIONS) => (stem, true),
            _ => (name, false),
        };
        match stem.rsplit_once_str(".") {
            Some((subject, label)) => Self { subject: Some(subject), label, has_text_extension },
            None => Self { subject: None, label: stem, has_text_extension },
        }
    }

    fn label_words(&self) -> impl Iterator<Item = &'a [u8]> {
        self.label.split(|byte| !byte.is_ascii_alphanumeric())
    }

    /// Other files have short extensions such as `.b2` and `.sha` too, and `md5.txt` may be a text about MD5.
    fn may_mean_something_else(&self) -> bool {
        let is_ambiguous_label = self.label.len() <= 2 || self.label.eq_ignore_ascii_case(b"sha");
        is_ambiguous_label || (self.has_text_extension && self.subject.is_none())
    }
}

fn is_named_like_bag_manifest(name: &[u8]) -> bool {
    name.ends_with(b".txt") && (name.starts_with(b"manifest-") || name.starts_with(b"tagmanifest-"))
}

/// Reads a word such as `md5`, `md5sum` or `MD5SUMS`.
fn algorithm_named_by(word: &[u8]) -> Option<Algorithm> {
    if !may_name_algorithm(word) {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let name = word.strip_suffix(b"sums").or(word.strip_suffix(b"sum")).unwrap_or(&word);
    Algorithm::named(name)
}

/// This quick test settles nearly every word, before the slower look-up. A new algorithm must pass it.
fn may_name_algorithm(word: &[u8]) -> bool {
    let Some(first) = word.first() else { return false };
    if !matches!(first.to_ascii_lowercase(), b'b' | b'c' | b'd' | b'f' | b'h' | b'm' | b's') {
        return false;
    }
    if !(SHORTEST_ALGORITHM_WORD..=LONGEST_ALGORITHM_WORD).contains(&word.len()) {
        return false;
    }
    let has_early_digit = word.iter().take(DIGIT_WITHIN).any(u8::is_ascii_digit);
    has_early_digit || is_among(word, &ALGORITHM_WORDS_WITHOUT_DIGIT)
}

pub fn is_among(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_told_from_other_files() {
        let of = |name: &str| ListName::of(name.as_bytes()).map(|list| (list.algorithm, list.is_certain));
        assert_eq!(of("MD5SUMS"), Some((Some(Algorithm::Md5), true)));
        assert_eq!(of("x.tar.gz.SHA3-256"), Some((Some(Algorithm::Sha3_256), true)));
        assert_eq!(of("disc.sfv"), Some((Some(Algorithm::Crc32), true)));
        assert_eq!(of("box1_sha256.txt"), Some((Some(Algorithm::Sha256), false)));
        assert_eq!(of("checksums.csv"), Some((None, false)));
        for other in ["manifest-md5.txt", "inventory.json.sha512", "md5.tif", "notes.txt", "hashes.pdf"] {
            assert_eq!(of(other), None, "{other}");
        }
    }
}
