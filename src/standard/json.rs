//! JSON as people save it, without serde_json's silence on repeated keys.

use std::{borrow::Cow, fmt, marker::PhantomData};

use encoding_rs::UTF_8;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Place, Testimony, lines};
use crate::model::{Code, MemberPath};

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(&lines::decode(bytes, UTF_8))
}

/// Parses a record, and reports where that fails.
pub fn parse_record<T: DeserializeOwned>(
    record: &MemberPath,
    bytes: &[u8],
    testimony: &mut Testimony,
) -> Option<T> {
    let report = |error: serde_json::Error| {
        testimony.report(
            record,
            Place::Line(error.line() as u32),
            Code::RecordMalformed,
            format!("the JSON cannot be read: {error}"),
        );
    };
    parse(bytes).map_err(report).ok()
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

/// Gives the pointer of each key that is repeated with another value, down to `depth` levels.
pub fn repeated_keys(bytes: &[u8], depth: usize, found: &mut dyn FnMut(&str)) {
    fn search(json: &str, pointer: &mut String, depth: usize, found: &mut dyn FnMut(&str)) {
        let children: Vec<(Cow<str>, &RawValue)> = match json.trim_start().as_bytes().first() {
            Some(b'{') if depth > 0 => serde_json::from_str::<Pairs<_, _>>(json).unwrap_or_default().0,
            Some(b'[') if depth > 0 => {
                let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
                items.into_iter().enumerate().map(|(index, item)| (index.to_string().into(), item)).collect()
            }
            _ => return,
        };
        let mut seen = crate::model::Map::default();
        for (key, value) in &children {
            let outer = pointer.len();
            pointer.extend(["/", &key.replace('~', "~0").replace('/', "~1")]);
            let is_repeated = seen.insert(key, value.get()).is_some_and(|earlier| earlier != value.get());
            if is_repeated {
                found(pointer);
            }
            if value.get().starts_with(['{', '[']) {
                search(value.get(), pointer, depth - 1, found);
            }
            pointer.truncate(outer);
        }
    }
    search(&String::from_utf8_lossy(&lines::decode(bytes, UTF_8)), &mut String::new(), depth, found);
}
