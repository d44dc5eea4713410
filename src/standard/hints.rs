//! Guesses which algorithms a package's records use, before they can be parsed.
//! A wrong guess costs a second reading, never a check.

use bstr::ByteSlice;

use crate::model::{Algorithm, Algorithms};

const SAMPLE: usize = 256 << 10;

/// The algorithms of the manifests that `text` names, and of the digests in it.
/// A zero byte counts as unknown text.
pub fn algorithms_in(text: &[u8]) -> Algorithms {
    let text = &text[text.len().saturating_sub(SAMPLE)..];
    let named = text.find_iter("manifest-").filter_map(|at| {
        let rest = &text[at + "manifest-".len()..];
        Algorithm::named(&rest[..rest.get(..16).unwrap_or(rest).find(".txt")?])
    });
    let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != 0);
    let digests = words.filter(|word| {
        word.len() >= 32 && super::lines::is_hex(word) && !word.iter().all(u8::is_ascii_digit)
    });
    named.chain(digests.filter_map(|word| Algorithm::with_hex_length(word.len()))).collect()
}
