//! The members of a stream are hashed before the package's records can be parsed. The guess here says
//! which algorithms those records are likely to use. A wrong guess costs a second reading, never a check.

use bstr::ByteSlice;

use super::lines::{SHORTEST_DIGEST_DIGITS, is_hex};
use crate::model::{Algorithm, Algorithms};

/// Only so much of the end of a text is looked at.
const SAMPLE_BYTES: usize = 256 << 10;
const MANIFEST_START: &str = "manifest-";
/// In the name of a bag's manifest, the algorithm and `.txt` together are no longer than this.
const LONGEST_MANIFEST_END: usize = 16;

/// Returns the algorithms of the bag manifests that `text` names, and of the digests that it holds.
///
/// A zero byte stands for text that is unknown.
pub fn algorithms_in(text: &[u8]) -> Algorithms {
    let sample = &text[text.len().saturating_sub(SAMPLE_BYTES)..];
    let of_manifests: Algorithms =
        sample.split_str(MANIFEST_START).skip(1).filter_map(algorithm_before_extension).collect();
    let of_digests: Algorithms =
        sample.split(|&byte| ends_word(byte)).filter_map(algorithm_of_digest).collect();
    of_manifests | of_digests
}

/// Reads the algorithm from text that starts like `sha256.txt`.
fn algorithm_before_extension(text: &[u8]) -> Option<Algorithm> {
    let start = text.get(..LONGEST_MANIFEST_END).unwrap_or(text);
    let (name, _) = start.split_once_str(".txt")?;
    Algorithm::named(name)
}

/// Unknown text does not end a word, or a part of a long digest would pass for a short digest.
fn ends_word(byte: u8) -> bool {
    !byte.is_ascii_alphanumeric() && byte != 0
}

fn algorithm_of_digest(word: &[u8]) -> Option<Algorithm> {
    if word.len() < SHORTEST_DIGEST_DIGITS || !is_hex(word) {
        return None;
    }
    let is_decimal_number = word.iter().all(u8::is_ascii_digit);
    if is_decimal_number {
        return None;
    }
    Algorithm::with_hex_length(word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_digests_give_their_algorithms() {
        let md5 = "a1".repeat(16);
        let cases = [
            ("bag/tagmanifest-sha512.txt manifest-md5.txt".to_string(), "md5 sha512"),
            ("manifest-md5.csv".to_string(), ""),
            (format!("{md5}  a.txt"), "md5"),
            (format!("\0{md5}  a.txt"), ""),
            ("12".repeat(16), ""),
        ];
        for (text, expected) in cases {
            assert_eq!(algorithms_in(text.as_bytes()).names(), expected, "{text:?}");
        }
    }
}
