//! Checks content that a METS holds itself, as Base64 in a `binData` element.

use base64::{
    Engine,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

use crate::model::{Code, Digest, Finding, Hasher};

/// The digest decides whether the bytes are right, so the padding need not be exact.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
/// Four Base64 digits stand for three bytes.
const GROUP: usize = 4;
const DIGITS_AT_ONCE: usize = 64 << 10;

/// One `binData` element, which is decoded and hashed as its text comes.
pub struct Embedded {
    recorded_digests: Vec<Digest>,
    recorded_sizes: Vec<u64>,
    hashers: Vec<Hasher>,
    size: u64,
    /// The digits that are not yet decoded.
    digits: Vec<u8>,
    is_base64: bool,
}

impl Embedded {
    pub fn new(recorded_digests: Vec<Digest>, recorded_sizes: Vec<u64>) -> Self {
        let hashers = Hasher::each(recorded_digests.iter().map(|digest| digest.algorithm).collect());
        Self { recorded_digests, recorded_sizes, hashers, size: 0, digits: Vec::new(), is_base64: true }
    }

    pub fn add_text(&mut self, text: &str) {
        for piece in text.as_bytes().chunks(DIGITS_AT_ONCE) {
            self.digits.extend(piece.iter().filter(|byte| !byte.is_ascii_whitespace()));
            self.decode(self.digits.len() / GROUP * GROUP);
        }
    }

    fn decode(&mut self, digits: usize) {
        match BASE64.decode(self.digits.drain(..digits).as_slice()) {
            Ok(bytes) => {
                self.size += bytes.len() as u64;
                self.hashers.iter_mut().for_each(|hasher| hasher.update(&bytes));
            }
            Err(_) => self.is_base64 = false,
        }
    }

    /// How the content differs from what is recorded for it, if it does.
    pub fn mismatch(mut self) -> Option<Finding> {
        self.decode(self.digits.len());
        if !self.is_base64 {
            let message = "the content of a binData is not Base64, so it cannot be what is recorded";
            return Some(Finding::new(Code::ChecksumMismatch, message));
        }
        if let Some(recorded) = self.recorded_sizes.iter().find(|&&recorded| recorded != self.size) {
            let message = "the content of a binData does not have its recorded size";
            return Some(Finding::new(Code::SizeMismatch, message).values(recorded, self.size));
        }
        let digests = Hasher::finish(self.hashers);
        for recorded in self.recorded_digests {
            let actual = digests.digest(recorded.algorithm)?;
            if actual != recorded {
                let message = "the content of a binData does not match its recorded checksum";
                return Some(Finding::new(Code::ChecksumMismatch, message).values(recorded, actual));
            }
        }
        None
    }
}
