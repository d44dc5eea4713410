//! Parses JSON into a tree of bounded size, and notices repeated keys on the way.

use std::fmt::{self, Write};

use serde::{
    Deserializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

use super::JsonError;

/// Repeated keys are looked for down to this depth.
const DEEPEST_POINTER: usize = 4;

pub struct Tree<'j> {
    pub value: Value,
    /// The text of the array that was set aside. The tree has an empty one in its place.
    pub bulk: Option<&'j str>,
    /// How many values the tree has.
    pub size: usize,
}

pub struct TreeParser<'a> {
    pub most_values: usize,
    /// If the outermost object has an array under this key, that is left unparsed.
    pub bulk_key: Option<&'a str>,
    /// Where the JSON lies in its record.
    pub pointer: String,
    /// Gets the pointer of each key that is repeated with another value. The last value counts.
    pub on_repeated_key: &'a mut dyn FnMut(&str),
}

impl TreeParser<'_> {
    pub fn parse(self, json: &[u8]) -> Result<Tree<'_>, JsonError> {
        let (top, most_values) = (self.pointer.matches('/').count(), self.most_values);
        let mut walk = Walk { parser: self, top, depth: top, values: 0, bulk: None };
        let mut deserializer = serde_json::Deserializer::from_slice(json);
        let parsed = walk.deserialize(&mut deserializer).and_then(|value| deserializer.end().map(|()| value));
        match parsed {
            Ok(value) => Ok(Tree { value, bulk: walk.bulk, size: walk.values }),
            Err(_) if walk.values > most_values => Err(JsonError::TooLarge { most_values }),
            Err(error) => Err(JsonError::Malformed(error)),
        }
    }
}

struct Walk<'a, 'j> {
    parser: TreeParser<'a>,
    /// The depth of the outermost value in its record, and that of the current one.
    top: usize,
    depth: usize,
    values: usize,
    bulk: Option<&'j str>,
}

impl<'j> Walk<'_, 'j> {
    /// Runs `parse` one level down, under this key or index.
    fn inside<T>(&mut self, step: impl fmt::Display, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.parser.pointer.len();
        self.depth += 1;
        if self.depth <= DEEPEST_POINTER {
            // Writing to a string cannot fail.
            let _ = write!(self.parser.pointer, "/{step}");
        }
        let parsed = parse(self);
        self.depth -= 1;
        self.parser.pointer.truncate(outer);
        parsed
    }

    fn repeated_key(&mut self) {
        if self.depth <= DEEPEST_POINTER {
            (self.parser.on_repeated_key)(&self.parser.pointer);
        }
    }

    /// Parses the value of `key` into the object.
    fn property<A: MapAccess<'j>>(
        &mut self,
        key: &str,
        map: &mut A,
        object: &mut Map<String, Value>,
    ) -> Result<(), A::Error> {
        let earlier_bulk = self.bulk;
        let is_bulk = self.depth == self.top + 1 && self.parser.bulk_key == Some(key);
        let value = if is_bulk {
            self.set_aside(map.next_value()?).map_err(A::Error::custom)?
        } else {
            map.next_value_seed(&mut *self)?
        };
        if object.get(key).is_some_and(|earlier| *earlier != value || (is_bulk && earlier_bulk != self.bulk))
        {
            self.repeated_key();
        }
        object.insert(key.into(), value);
        Ok(())
    }

    /// Returns what stands for the value in the tree. Of an array or an object, that is only its type.
    fn set_aside(&mut self, raw: &'j RawValue) -> serde_json::Result<Value> {
        let json = raw.get();
        self.bulk = json.starts_with('[').then_some(json);
        match json.as_bytes().first() {
            Some(b'[') => Ok(Value::Array(Vec::new())),
            Some(b'{') => Ok(Value::Object(Map::new())),
            _ => serde_json::from_str(json),
        }
    }
}

/// A key as a step of a JSON pointer (RFC 6901).
struct Escaped<'k>(&'k str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '~' => f.write_str("~0"),
            '/' => f.write_str("~1"),
            _ => f.write_char(character),
        })
    }
}

impl<'j> DeserializeSeed<'j> for &mut Walk<'_, 'j> {
    type Value = Value;

    fn deserialize<D: Deserializer<'j>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.values += 1;
        if self.values > self.parser.most_values {
            return Err(D::Error::custom("too many values"));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'j> Visitor<'j> for &mut Walk<'_, 'j> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'j>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = self.inside(items.len(), |walk| sequence.next_element_seed(walk))? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'j>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            self.inside(Escaped(&key), |walk| walk.property(&key, &mut map, &mut object))?;
        }
        Ok(Value::Object(object))
    }
}
