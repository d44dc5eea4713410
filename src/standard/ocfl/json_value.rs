//! A value of the wrong type must not spoil the rest of an inventory, so an inventory is first parsed into a
//! tree of any shape. Unlike serde_json's tree, this one keeps repeated keys, and borrows its texts, since an
//! inventory has two long digests for each file.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};

use super::reporter::{Reporter, quoted};
use crate::standard::json::Pairs;

pub enum JsonValue<'j> {
    Null,
    Text(Cow<'j, str>),
    Array(Vec<JsonValue<'j>>),
    Object(JsonObject<'j>),
    /// No key of an inventory takes a number or a Boolean.
    Other,
}

pub struct JsonObject<'j>(Pairs<Key<'j>, JsonValue<'j>>);

#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'j>(#[serde(borrow)] Cow<'j, str>);

impl<'j> JsonValue<'j> {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// Returns the text, or reports that the rule asks for one.
    pub fn expect_text(&self, rule: &str, reporter: &mut Reporter) -> Option<&str> {
        let text = self.as_text();
        if text.is_none() {
            reporter.broken(rule, "the value must be a string");
        }
        text
    }

    /// Returns the object, or reports that the rule asks for one.
    pub fn expect_object(&self, rule: &str, reporter: &mut Reporter) -> Option<&JsonObject<'j>> {
        let Self::Object(object) = self else {
            reporter.broken(rule, "the value must be an object");
            return None;
        };
        Some(object)
    }
}

impl<'j> JsonObject<'j> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &JsonValue<'j>)> {
        self.0.iter().map(|(Key(key), value)| (key.as_ref(), value))
    }

    /// Returns the value of a key. Some tools write `null` for a key that they have no value for, so that
    /// counts as absent.
    pub fn get(&self, wanted: &str) -> Option<&JsonValue<'j>> {
        let (_, value) = self.iter().find(|(key, _)| *key == wanted)?;
        if matches!(value, JsonValue::Null) { None } else { Some(value) }
    }

    /// Returns the value of a key, or reports that the rule asks for it.
    pub fn require(&self, key: &str, rule: &str, reporter: &mut Reporter) -> Option<&JsonValue<'j>> {
        let value = self.get(key);
        if value.is_none() {
            reporter.broken(rule, format!("the key \"{key}\" is absent"));
        }
        value
    }

    /// An object may have only the keys that the specification describes (section 3.5), and each only once.
    pub fn check_keys(&self, allowed: &[&str], reporter: &mut Reporter) {
        let mut seen = Vec::new();
        for (key, _) in self.iter() {
            if !allowed.contains(&key) {
                reporter.broken("E102", format!("OCFL has no key {} here", quoted(key)));
            } else if seen.contains(&key) {
                reporter.broken("E033", format!("the key {} stands twice", quoted(key)));
            } else {
                seen.push(key);
            }
        }
    }
}

impl<'j> Deserialize<'j> for JsonValue<'j> {
    fn deserialize<D: Deserializer<'j>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'j> Visitor<'j> for ValueVisitor {
    type Value = JsonValue<'j>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(JsonValue::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self::Value, E> {
        Ok(JsonValue::Other)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self::Value, E> {
        Ok(JsonValue::Other)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self::Value, E> {
        Ok(JsonValue::Other)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self::Value, E> {
        Ok(JsonValue::Other)
    }

    fn visit_borrowed_str<E>(self, text: &'j str) -> Result<Self::Value, E> {
        Ok(JsonValue::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(JsonValue::Text(Cow::Owned(text.into())))
    }

    fn visit_seq<A: SeqAccess<'j>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        // Nearly every array holds one path, and an empty `Vec` would grow to room for four.
        let mut items = Vec::with_capacity(1);
        while let Some(item) = sequence.next_element()? {
            items.push(item);
        }
        Ok(JsonValue::Array(items))
    }

    fn visit_map<A: MapAccess<'j>>(self, map: A) -> Result<Self::Value, A::Error> {
        let pairs = Pairs::deserialize(MapAccessDeserializer::new(map))?;
        Ok(JsonValue::Object(JsonObject(pairs)))
    }
}
