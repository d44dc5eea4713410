//! JSON as people save it, without serde_json's silence on repeated keys.

mod tree;

use std::{fmt, marker::PhantomData};

use encoding_rs::UTF_8;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, MapAccess, Visitor},
};
use serde_json::Value;

pub use self::tree::{Tree, TreeParser};
use super::{
    ParsedRecords, Place,
    budget::{BYTES_PER_VALUE, MemoryBudget},
    lines,
};
use crate::model::{Code, Finding, MemberPath};

pub enum JsonError {
    Malformed(serde_json::Error),
    TooLarge { most_values: usize },
}

impl JsonError {
    pub fn finding(self, record: &MemberPath) -> Finding {
        match self {
            Self::Malformed(error) => {
                let message = format!("the JSON cannot be read: {error}");
                Place::Line(error.line() as u32).finding(record, Code::RecordMalformed, message)
            }
            Self::TooLarge { most_values } => {
                let message = format!("more than {most_values} of its values would have to be held at once");
                Place::Unknown.finding(record, Code::LimitExceeded, message)
            }
        }
    }

    pub fn report(self, record: &MemberPath, parsed: &mut ParsedRecords) {
        parsed.add_finding(self.finding(record));
    }
}

/// For JSON that does not come from inside a package. Nothing bounds its memory.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(&lines::decode(bytes, UTF_8))
}

/// Parses a record if the budget has room for its values, and reports where that fails.
pub fn parse_record<T: DeserializeOwned>(
    record: &MemberPath,
    bytes: &[u8],
    budget: &MemoryBudget,
    parsed: &mut ParsedRecords,
) -> Option<T> {
    budget.add_text(bytes.len());
    // Each value but the outermost follows one of these.
    let values = memchr::memchr3_iter(b',', b'[', b'{', bytes).count();
    if let Err(fault) = budget.spend(values, BYTES_PER_VALUE) {
        parsed.add_finding(Finding::from(fault).in_record(record));
        return None;
    }
    parse(bytes).map_err(|error| JsonError::Malformed(error).report(record, parsed)).ok()
}

/// Parses a record of any shape, and reports where that fails.
pub fn parse_value(
    record: &MemberPath,
    bytes: &[u8],
    most_values: usize,
    parsed: &mut ParsedRecords,
) -> Option<Value> {
    let parser =
        TreeParser { most_values, bulk_key: None, pointer: String::new(), on_repeated_key: &mut |_| () };
    let result = parser.parse(&lines::decode(bytes, UTF_8)).map(|tree| tree.value);
    result.map_err(|error| error.report(record, parsed)).ok()
}

/// An object's members in their order, repeated keys included.
pub struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<K, V>(PhantomData<(K, V)>);
        impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for Collect<K, V> {
            type Value = Pairs<K, V>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Pairs)
            }
        }
        deserializer.deserialize_map(Collect(PhantomData))
    }
}
