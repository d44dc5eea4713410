//! A [`Digest`] is one checksum with its algorithm, as a record claims it. [`Digests`] holds all the checksums
//! of one file. A package can have millions of members, so those are packed into a single allocation.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::algorithm::{Algorithm, Algorithms};

/// A checksum, shown as `algorithm:hex`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest {
    pub algorithm: Algorithm,
    pub bytes: Box<[u8]>,
}

impl Digest {
    pub fn new(algorithm: Algorithm, bytes: &[u8]) -> Self {
        Self { algorithm, bytes: bytes.into() }
    }

    /// Reads hex digits in either case. Gives `None` unless they have the algorithm's length.
    pub fn from_hex(algorithm: Algorithm, digits: impl AsRef<[u8]>) -> Option<Self> {
        let mut bytes: Box<[u8]> = vec![0; algorithm.length()].into();
        const_hex::decode_to_slice(digits, &mut bytes).ok()?;
        Some(Self { algorithm, bytes })
    }

    /// Reads a C4 ID, which is `c4` and a SHA-512 as 88 digits in base 58 (SMPTE ST 2114).
    pub fn from_c4(id: &str) -> Option<Self> {
        const DIGITS: usize = 88;
        let digits = id.strip_prefix("c4").filter(|digits| digits.len() == DIGITS)?;
        // The digit `1` is zero. Here it only pads the number, while the library takes it for a zero byte.
        let number = bs58::decode(digits.trim_start_matches('1')).into_vec().ok()?;
        let padding = Algorithm::Sha512.length().checked_sub(number.len())?;
        Some(Self::new(Algorithm::Sha512, &[vec![0; padding], number].concat()))
    }

    /// Reads the form that `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, digits) = text.split_once(':')?;
        Self::from_hex(Algorithm::named(name)?, digits)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.algorithm.name(), const_hex::encode(&self.bytes))
    }
}

/// The digests of one file, packed into one row of bytes. Each takes one byte for its algorithm's position in
/// [`Algorithm::ALL`], and then its value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests(#[serde(with = "serde_bytes")] Vec<u8>);

impl Digests {
    /// Appends a digest. An earlier digest of the same algorithm stays.
    pub fn insert(&mut self, algorithm: Algorithm, bytes: &[u8]) {
        self.0.reserve_exact(1 + bytes.len());
        self.0.push(algorithm as u8);
        self.0.extend_from_slice(bytes);
    }

    /// Appends all the digests of `other`.
    pub fn merge(&mut self, other: Self) {
        if self.0.is_empty() {
            *self = other;
        } else {
            self.0.reserve_exact(other.0.len());
            self.0.extend(other.0);
        }
    }

    /// Each algorithm with its value, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = (Algorithm, &[u8])> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let position = *rest.split_off_first()?;
            let algorithm = *Algorithm::ALL.get(usize::from(position))?;
            let value = rest.split_off(..algorithm.length())?;
            Some((algorithm, value))
        })
    }

    /// The value of the first digest of this algorithm.
    pub fn get(&self, wanted: Algorithm) -> Option<&[u8]> {
        let (_, value) = self.iter().find(|(algorithm, _)| *algorithm == wanted)?;
        Some(value)
    }

    /// Whether the digest's algorithm is among these, and has the same value.
    pub fn confirms(&self, digest: &Digest) -> bool {
        self.get(digest.algorithm) == Some(&digest.bytes)
    }

    pub fn digest(&self, algorithm: Algorithm) -> Option<Digest> {
        self.get(algorithm).map(|bytes| Digest::new(algorithm, bytes))
    }

    /// The algorithm whose digest has this value.
    pub fn algorithm_giving(&self, wanted: &[u8]) -> Option<Algorithm> {
        let (algorithm, _) = self.iter().find(|(_, value)| *value == wanted)?;
        Some(algorithm)
    }

    pub fn algorithms(&self) -> Algorithms {
        self.iter().map(|(algorithm, _)| algorithm).collect()
    }

    pub fn blake3(&self) -> Option<[u8; 32]> {
        self.get(Algorithm::Blake3)?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_c4_id_is_a_padded_number_of_at_most_64_bytes() {
        let mut bytes = [0; 64];
        bytes[63] = 58;
        let padded = format!("c4{:1>88}", "21");
        assert_eq!(Digest::from_c4(&padded), Some(Digest::new(Algorithm::Sha512, &bytes)));
        for wrong in [format!("c4{}", "z".repeat(88)), padded.replace('2', "0"), "c421".into()] {
            assert_eq!(Digest::from_c4(&wrong), None, "{wrong}");
        }
    }
}
