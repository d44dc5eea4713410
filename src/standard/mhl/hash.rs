//! In an entry of a Media Hash List, each hash is an element that is named after its algorithm. The name also
//! says how the digest is written.

use super::super::{ParsedRecords, Place, lines};
use crate::model::{Algorithm, Code, Digest, MemberPath};

const XXH64_DIGITS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum HashFormat {
    Hex(Algorithm),
    C4,
    /// MHL 1 writes an XXH32 as a decimal number, in `xxhash`.
    Decimal,
    /// MHL 1 has the bytes of `xxhash64` in reverse. Many tools write them as in `xxhash64be` all the same.
    Reversed,
}

impl HashFormat {
    pub fn of_element(name: &str) -> Option<Self> {
        match name {
            "c4" => Some(Self::C4),
            "xxh64" | "xxhash64be" => Some(Self::Hex(Algorithm::Xxh64)),
            "xxhash64" => Some(Self::Reversed),
            "xxhash" => Some(Self::Decimal),
            _ => Algorithm::named(name).map(Self::Hex),
        }
    }

    /// A digest that cannot be read is reported, and gives `None`.
    pub fn read(
        self,
        text: &str,
        record: &MemberPath,
        place: Place,
        parsed: &mut ParsedRecords,
    ) -> Option<Digest> {
        let digest = self.decode(text);
        if digest.is_none() {
            let message = format!("{} is no {}", lines::quoted(text.as_bytes()), self.description());
            parsed.report(record, place, Code::RecordMalformed, message);
        }
        digest
    }

    fn decode(self, text: &str) -> Option<Digest> {
        match self {
            Self::Hex(algorithm) => Digest::from_hex(algorithm, text),
            Self::C4 => Digest::from_c4(text),
            Self::Reversed => Digest::from_hex(Algorithm::Xxh64Le, text),
            // No XXH32 is so long, and a tool that knows only one xxHash means the 64 bits.
            Self::Decimal if text.len() == XXH64_DIGITS => Self::Reversed.decode(text),
            Self::Decimal => Some(Digest::new(Algorithm::Xxh32, &text.parse::<u32>().ok()?.to_be_bytes())),
        }
    }

    fn description(self) -> String {
        match self {
            Self::Hex(algorithm) => {
                format!("{} digest, which has {} hex digits", algorithm.name(), algorithm.length() * 2)
            }
            Self::C4 => "C4 ID, which is c4 and 88 digits in base 58".into(),
            Self::Reversed => Self::Hex(Algorithm::Xxh64).description(),
            Self::Decimal => "xxhash, which is a decimal number of 32 bits".into(),
        }
    }
}
