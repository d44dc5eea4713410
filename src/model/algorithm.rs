//! One table lists every checksum algorithm that a record may use, with the names that records give it.
//! [`Algorithms`] is a set of them, which is small enough to keep for each member of a package.

use std::ops::BitOr;

/// Makes [`Algorithm`] and its methods from one table.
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

            /// Roughly how many nanoseconds a KiB takes to hash. Work is shared between threads by this figure.
            pub fn cost(self) -> u64 {
                match self { $(Self::$variant => $cost),* }
            }

            /// The names that records use for it, in lower case and without punctuation.
            fn aliases(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($alias),*]),* }
            }
        }
    };
}

// Each row gives the variant, its name, the length of its digests in bytes, its cost, and its aliases.
// Of several algorithms with one length, the first is taken for a digest that names no algorithm.
// The catalogue stores an algorithm as its position in this table, so a new one goes at the end.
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
    Xxh32 "xxh32" 4 170 ["xxh32"]
    Xxh64 "xxh64" 8 90 ["xxh64"]
    Xxh64Le "xxh64-le" 8 90 ["xxh64le"]
    Xxh3 "xxh3" 8 50 ["xxh3", "xxh364"]
    Xxh128 "xxh128" 16 50 ["xxh128", "xxh3128"]
}

impl Algorithm {
    /// The algorithm that a record names, in any case and punctuation.
    pub fn named(name: impl AsRef<[u8]>) -> Option<Self> {
        let name = name.as_ref();
        Self::ALL.iter().copied().find(|algorithm| algorithm.is_named(name))
    }

    fn is_named(self, name: &[u8]) -> bool {
        let letters = name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase);
        self.aliases().iter().any(|alias| alias.bytes().eq(letters.clone()))
    }

    /// This algorithm, and every other that its digests could be mistaken for.
    pub fn of_same_length(self) -> Algorithms {
        let is_alike =
            |other: &Self| other.length() == self.length() && other.is_xxhash() == self.is_xxhash();
        Self::ALL.iter().copied().filter(is_alike).collect()
    }

    /// The usual algorithm behind a digest of this many hex digits.
    pub fn with_hex_length(digits: usize) -> Option<Self> {
        Self::ALL.iter().copied().find(|algorithm| algorithm.length() * 2 == digits && !algorithm.is_xxhash())
    }

    /// A record must name an xxHash. Guessing one would cost each failing list of MD5s another reading.
    fn is_xxhash(self) -> bool {
        matches!(self, Self::Xxh32 | Self::Xxh64 | Self::Xxh64Le | Self::Xxh3 | Self::Xxh128)
    }
}

/// A set of algorithms, with one bit for each. The operator `|` gives the union.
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

    /// Adds one algorithm, or a set of them.
    pub fn insert(&mut self, others: impl Into<Self>) {
        self.0 |= others.into().0;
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

    /// Reads names that are separated by spaces, and skips those that are unknown.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_in_any_case_and_punctuation() {
        let cases = [
            ("MD5", Some(Algorithm::Md5)),
            ("SHA-256", Some(Algorithm::Sha256)),
            ("sha2_256", Some(Algorithm::Sha256)),
            ("SHA-512/256", Some(Algorithm::Sha512_256)),
            ("sha25", None),
            ("", None),
        ];
        for (name, expected) in cases {
            assert_eq!(Algorithm::named(name), expected, "{name}");
        }
    }

    #[test]
    fn an_xxhash_is_never_guessed_from_a_length() {
        assert_eq!(Algorithm::with_hex_length(16), None);
        assert_eq!(Algorithm::Md5.of_same_length().names(), "md5");
        assert_eq!(Algorithm::Crc32.of_same_length().names(), "crc32");
        assert_eq!(Algorithm::Xxh64Le.of_same_length().names(), "xxh64 xxh64-le xxh3");
    }

    #[test]
    fn the_stored_positions_stay() {
        let algorithms = [Algorithm::Md5, Algorithm::Blake3, Algorithm::Crc32, Algorithm::Xxh128];
        assert_eq!(algorithms.map(|algorithm| algorithm as u8), [0, 16, 17, 22]);
    }

    #[test]
    fn every_algorithm_survives_being_stored_by_name() {
        let all: Algorithms = Algorithm::ALL.iter().copied().collect();
        assert_eq!(Algorithms::parse(&all.names()), all);
    }
}
