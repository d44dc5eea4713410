//! Checksum algorithms and their values.

use std::{fmt, ops::BitOr};

macro_rules! algorithms {
    ($($variant:ident $name:literal $bytes:literal $cost:literal [$($alias:literal),*])*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Algorithm { $($variant),* }

        impl Algorithm {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The length of a digest in bytes.
            pub fn length(self) -> usize {
                match self { $(Self::$variant => $bytes),* }
            }

            /// Rough nanoseconds per KiB, for sharing work between threads.
            pub fn cost(self) -> u64 {
                match self { $(Self::$variant => $cost),* }
            }

            fn aliases(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($alias),*]),* }
            }
        }
    };
}

// Where two share a length, the first is the one that a bare digest means.
algorithms! {
    Md5 "md5" 16 1400 ["md5"]
    Sha512 "sha512" 64 1400 ["sha512", "sha2512"]
    Sha384 "sha384" 48 1400 ["sha384", "sha2384"]
    Sha256 "sha256" 32 630 ["sha256", "sha2256"]
    Sha224 "sha224" 28 630 ["sha224", "sha2224"]
    Sha1 "sha1" 20 600 ["sha1", "sha"]
    Sha512_256 "sha512/256" 32 1400 ["sha512256", "sha2512256", "sha512t256"]
    Sha512_224 "sha512/224" 28 1700 ["sha512224", "sha2512224", "sha512t224"]
    Sha3_512 "sha3-512" 64 4000 ["sha3512"]
    Sha3_384 "sha3-384" 48 3000 ["sha3384"]
    Sha3_256 "sha3-256" 32 2200 ["sha3256"]
    Sha3_224 "sha3-224" 28 2200 ["sha3224"]
    Blake2b512 "blake2b-512" 64 1100 ["blake2b512", "blake2b", "b2"]
    Blake2b384 "blake2b-384" 48 1100 ["blake2b384"]
    Blake2b256 "blake2b-256" 32 1100 ["blake2b256"]
    Blake2b160 "blake2b-160" 20 1100 ["blake2b160"]
    Blake3 "blake3" 32 250 ["blake3", "b3"]
    Crc32 "crc32" 4 50 ["crc32", "sfv"]
}

impl Algorithm {
    /// The algorithm that a record names, in any case and punctuation.
    pub fn named(name: impl AsRef<[u8]>) -> Option<Self> {
        let letters =
            || name.as_ref().iter().filter(|b| b.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase);
        let is_alias = |alias: &&str| alias.bytes().eq(letters());
        Self::ALL.iter().copied().find(|algorithm| algorithm.aliases().iter().any(is_alias))
    }

    /// Every algorithm whose digests have this one's length.
    pub fn and_lookalikes(self) -> Algorithms {
        Self::ALL.iter().copied().filter(|other| other.length() == self.length()).collect()
    }

    /// The usual algorithm behind a digest of this many hex digits.
    pub fn with_hex_length(digits: usize) -> Option<Self> {
        Self::ALL.iter().copied().find(|algorithm| algorithm.length() * 2 == digits)
    }
}

/// A set of algorithms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Algorithms(u32);

impl Algorithms {
    pub const NONE: Self = Self(0);

    pub fn contains(self, algorithm: Algorithm) -> bool {
        self.0 & Self::from(algorithm).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn without(self, others: impl Into<Self>) -> Self {
        Self(self.0 & !others.into().0)
    }

    pub fn iter(self) -> impl Iterator<Item = Algorithm> {
        Algorithm::ALL.iter().copied().filter(move |&algorithm| self.contains(algorithm))
    }

    /// The names, separated by spaces, as [`Self::parse`] reads them.
    pub fn names(self) -> String {
        self.iter().map(Algorithm::name).collect::<Vec<_>>().join(" ")
    }

    pub fn parse(names: &str) -> Self {
        names.split(' ').filter_map(Algorithm::named).collect()
    }
}

impl From<Algorithm> for Algorithms {
    fn from(algorithm: Algorithm) -> Self {
        Self(1 << algorithm as u32)
    }
}

impl<T: Into<Self>> BitOr<T> for Algorithms {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Self>> FromIterator<T> for Algorithms {
    fn from_iter<I: IntoIterator<Item = T>>(algorithms: I) -> Self {
        algorithms.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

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

    /// Reads hex in either case, which must have the algorithm's length.
    pub fn from_hex(algorithm: Algorithm, digits: impl AsRef<[u8]>) -> Option<Self> {
        let mut bytes: Box<[u8]> = vec![0; algorithm.length()].into();
        const_hex::decode_to_slice(digits, &mut bytes).ok()?;
        Some(Self { algorithm, bytes })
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

/// The digests of one member, packed as an algorithm's number before each value.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Digests(#[serde(with = "serde_bytes")] Vec<u8>);

impl Digests {
    pub fn insert(&mut self, algorithm: Algorithm, bytes: &[u8]) {
        self.0.reserve_exact(1 + bytes.len());
        self.0.push(algorithm as u8);
        self.0.extend_from_slice(bytes);
    }

    pub fn merge(&mut self, other: Self) {
        if self.0.is_empty() {
            *self = other;
        } else {
            self.0.reserve_exact(other.0.len());
            self.0.extend(other.0);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Algorithm, &[u8])> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let algorithm = *Algorithm::ALL.get(usize::from(*rest.split_off_first()?))?;
            Some((algorithm, rest.split_off(..algorithm.length())?))
        })
    }

    pub fn get(&self, wanted: Algorithm) -> Option<&[u8]> {
        self.iter().find_map(|(algorithm, bytes)| (algorithm == wanted).then_some(bytes))
    }

    pub fn digest(&self, algorithm: Algorithm) -> Option<Digest> {
        self.get(algorithm).map(|bytes| Digest::new(algorithm, bytes))
    }

    pub fn algorithm_giving(&self, value: &[u8]) -> Option<Algorithm> {
        self.iter().find_map(|(algorithm, bytes)| (bytes == value).then_some(algorithm))
    }

    pub fn algorithms(&self) -> Algorithms {
        self.iter().map(|(algorithm, _)| algorithm).collect()
    }

    pub fn blake3(&self) -> Option<[u8; 32]> {
        self.get(Algorithm::Blake3)?.try_into().ok()
    }
}
