//! Tells checksum lists by their names.

use bstr::ByteSlice;

use crate::model::Algorithm;

const TEXT_EXTENSIONS: [&[u8]; 6] = [b"txt", b"csv", b"tsv", b"lst", b"list", b"asc"];
const LIST_WORDS: [&[u8]; 11] = [
    b"checksum",
    b"checksums",
    b"hash",
    b"hashes",
    b"hashdeep",
    b"sum",
    b"sums",
    b"digest",
    b"digests",
    b"fixity",
    b"manifest",
];

pub struct ListName<'a> {
    pub algorithm: Option<Algorithm>,
    /// The name alone makes it a list. Otherwise its content has to.
    pub is_certain: bool,
    /// The file that it is named after, which a lone digest covers.
    pub subject: Option<&'a [u8]>,
}

/// `md5`, `md5sum` or `MD5SUMS`.
fn algorithm_of(word: &[u8]) -> Option<Algorithm> {
    let word = Some(word).filter(|word| (2..16).contains(&word.len()))?.to_ascii_lowercase();
    Algorithm::named(word.strip_suffix(b"sums").or(word.strip_suffix(b"sum")).unwrap_or(&word))
}

fn is_among(word: &[u8], words: &[&[u8]]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known))
}

impl<'a> ListName<'a> {
    pub fn of(name: &'a [u8]) -> Option<Self> {
        let without_text =
            name.rsplit_once_str(".").filter(|(_, extension)| is_among(extension, &TEXT_EXTENSIONS));
        let stem = without_text.map_or(name, |(stem, _)| stem);
        let (subject, last) =
            stem.rsplit_once_str(".").map_or((None, stem), |(subject, last)| (Some(subject), last));
        // This runs for every member, and nearly all are settled here.
        let hints = |word: &[u8]| {
            matches!(
                word.first().map(u8::to_ascii_lowercase),
                Some(b'b' | b'c' | b'd' | b'f' | b'h' | b'm' | b's')
            )
        };
        let may_name_algorithm = |word: &[u8]| {
            hints(word)
                && (word.iter().take(6).any(u8::is_ascii_digit)
                    || is_among(word, &[b"sfv", b"sha", b"shasum", b"shasums"]))
        };
        let algorithm = |word: &[u8]| may_name_algorithm(word).then(|| algorithm_of(word)).flatten();
        let words = || last.split(|byte| !byte.is_ascii_alphanumeric());
        let whole = algorithm(last);
        let found = whole.or_else(|| words().find_map(algorithm));
        let is_list = found.is_some() || words().any(|word| is_among(word, &LIST_WORDS));
        let belongs_to_others = || {
            subject == Some(b"inventory.json")
                || (name.ends_with(b".txt")
                    && found.is_some()
                    && (name.starts_with(b"manifest-") || name.starts_with(b"tagmanifest-")))
        };
        let is_certain = whole.is_some()
            && last.len() > 2
            && !last.eq_ignore_ascii_case(b"sha")
            && (without_text.is_none() || subject.is_some());
        (is_list && !belongs_to_others()).then_some(Self { algorithm: found, is_certain, subject })
    }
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
