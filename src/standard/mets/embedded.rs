//! A METS can hold content itself, as Base64 in a `binData` element. Such content is no member, so the
//! audit never sees it. It is decoded and hashed here as its text comes, and is never held as a whole.

use base64::{
    Engine,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

use super::fixity::RecordedFixity;
use crate::model::{Code, Digest, Finding, Hasher, limits};

/// The digest decides whether the bytes are right, so the padding need not be exact.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
/// Four Base64 digits stand for three bytes (RFC 4648, section 4).
const DIGITS_PER_GROUP: usize = 4;
const DIGITS_AT_ONCE: usize = 64 << 10;

/// The content of one `binData` element, as far as it has been read.
pub struct EmbeddedContent {
    recorded_digests: Vec<Digest>,
    recorded_sizes: Vec<u64>,
    hashers: Vec<Hasher>,
    decoded_bytes: u64,
    /// The digits that are not yet decoded.
    digits: Vec<u8>,
    is_base64: bool,
}

impl EmbeddedContent {
    /// Prepares to check content against the first digests and sizes that are recorded for it. Returns
    /// `None` if nothing is recorded.
    pub fn expecting<'f>(fixities: impl Iterator<Item = &'f RecordedFixity>) -> Option<Self> {
        let mut recorded_digests = Vec::new();
        let mut recorded_sizes = Vec::new();
        for fixity in fixities {
            let room = limits::CLAIMS_PER_ENTRY - recorded_digests.len();
            recorded_digests.extend(fixity.digests.iter().take(room).cloned());
            if let Some(size) = fixity.size
                && recorded_sizes.len() < limits::CLAIMS_PER_ENTRY
            {
                recorded_sizes.push(size);
            }
        }
        if recorded_digests.is_empty() && recorded_sizes.is_empty() {
            return None;
        }
        let hashers = Hasher::each(recorded_digests.iter().map(|digest| digest.algorithm).collect());
        Some(Self {
            recorded_digests,
            recorded_sizes,
            hashers,
            decoded_bytes: 0,
            digits: Vec::new(),
            is_base64: true,
        })
    }

    pub fn add_text(&mut self, text: &str) {
        for piece in text.as_bytes().chunks(DIGITS_AT_ONCE) {
            self.digits.extend(piece.iter().filter(|byte| !byte.is_ascii_whitespace()));
            let whole_groups = self.digits.len() / DIGITS_PER_GROUP;
            self.decode(whole_groups * DIGITS_PER_GROUP);
        }
    }

    /// Decodes and hashes the first `count` of the digits that are waiting.
    fn decode(&mut self, count: usize) {
        let Ok(bytes) = BASE64.decode(self.digits.drain(..count).as_slice()) else {
            self.is_base64 = false;
            return;
        };
        self.decoded_bytes += bytes.len() as u64;
        for hasher in &mut self.hashers {
            hasher.update(&bytes);
        }
    }

    /// Ends the content, and returns the first way in which it differs from what is recorded for it.
    pub fn mismatch(mut self) -> Option<Finding> {
        self.decode(self.digits.len());
        if !self.is_base64 {
            let message = "the content of a binData is not Base64, so it cannot be what is recorded";
            return Some(Finding::new(Code::ChecksumMismatch, message));
        }
        for recorded in self.recorded_sizes {
            if recorded != self.decoded_bytes {
                let message = format!(
                    "the content of a binData has {} bytes, and {recorded} are recorded",
                    self.decoded_bytes
                );
                return Some(Finding::new(Code::SizeMismatch, message).values(recorded, self.decoded_bytes));
            }
        }
        let digests = Hasher::finish(self.hashers);
        for recorded in self.recorded_digests {
            // Each recorded algorithm was given a hasher, so its digest is always there.
            let actual = digests.digest(recorded.algorithm)?;
            if actual != recorded {
                let message = "the content of a binData does not match its recorded checksum";
                return Some(Finding::new(Code::ChecksumMismatch, message).values(recorded, actual));
            }
        }
        None
    }
}
