//! A tree of JSON values takes many times the memory of its text. The parser here stops at a given number
//! of values, and can leave one large array as text for its caller to take piece by piece. It also tells
//! of each key near the top that an object repeats with another value.

use std::fmt::{self, Write};

use serde::{
    Deserializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

use crate::{
    model::{Code, Finding, MemberPath},
    standard::Place,
};

/// Repeated keys are told of down to this depth, which is that of `/resources/0/stats/hash`.
const DEEPEST_POINTER: usize = 4;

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
}

pub struct JsonTree<'j> {
    pub value: Value,
    /// The text of the array that was left unparsed. The tree has an empty array in its place.
    pub unparsed_array: Option<&'j str>,
    pub value_count: usize,
}

pub struct TreeParser<'a> {
    /// The parsing fails if the tree would have more values than this.
    pub most_values: usize,
    /// An array or an object under this key of the outermost object is left unparsed.
    pub unparsed_key: Option<&'a str>,
    /// Where the JSON lies in its record, as a JSON pointer. It is empty for a whole record.
    pub pointer: String,
    /// This is called with the pointer of each key that is repeated with another value. The last value counts.
    pub on_repeated_key: &'a mut dyn FnMut(&str),
}

impl TreeParser<'_> {
    pub fn parse(self, json: &[u8]) -> Result<JsonTree<'_>, JsonError> {
        let most_values = self.most_values;
        let depth = self.pointer.matches('/').count();
        let mut builder =
            TreeBuilder { parser: self, outermost_depth: depth, depth, value_count: 0, unparsed_array: None };
        match builder.build(json) {
            Ok(value) => Ok(JsonTree {
                value,
                unparsed_array: builder.unparsed_array,
                value_count: builder.value_count,
            }),
            Err(_) if builder.value_count > most_values => Err(JsonError::TooLarge { most_values }),
            Err(error) => Err(JsonError::Malformed(error)),
        }
    }
}

/// serde_json calls this visitor for each value. The parser's pointer follows the current value.
struct TreeBuilder<'a, 'j> {
    parser: TreeParser<'a>,
    /// The depth at which the outermost value lies in its record.
    outermost_depth: usize,
    /// The depth at which the current value lies in its record.
    depth: usize,
    value_count: usize,
    unparsed_array: Option<&'j str>,
}

impl<'j> TreeBuilder<'_, 'j> {
    fn build(&mut self, json: &'j [u8]) -> serde_json::Result<Value> {
        let mut deserializer = serde_json::Deserializer::from_slice(json);
        let value = self.deserialize(&mut deserializer)?;
        deserializer.end()?;
        Ok(value)
    }

    /// Runs `parse` one level down, under this key or index.
    fn inside<T>(&mut self, step: impl fmt::Display, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer_length = self.parser.pointer.len();
        self.depth += 1;
        if self.depth <= DEEPEST_POINTER {
            // Writing to a string cannot fail.
            let _ = write!(self.parser.pointer, "/{step}");
        }
        let result = parse(self);
        self.depth -= 1;
        self.parser.pointer.truncate(outer_length);
        result
    }

    /// Parses the value of `key`, and puts it into the object.
    fn add_property<A: MapAccess<'j>>(
        &mut self,
        key: &str,
        map: &mut A,
        object: &mut Map<String, Value>,
    ) -> Result<(), A::Error> {
        let stays_unparsed = self.depth == self.outermost_depth + 1 && self.parser.unparsed_key == Some(key);
        let earlier_array = self.unparsed_array;
        let value = if stays_unparsed {
            self.leave_unparsed(map.next_value()?).map_err(A::Error::custom)?
        } else {
            map.next_value_seed(&mut *self)?
        };
        if let Some(earlier) = object.get(key) {
            // Two unparsed arrays look alike in the tree, so their texts are compared.
            let differs = *earlier != value || (stays_unparsed && earlier_array != self.unparsed_array);
            if differs && self.depth <= DEEPEST_POINTER {
                (self.parser.on_repeated_key)(&self.parser.pointer);
            }
        }
        object.insert(key.into(), value);
        Ok(())
    }

    /// Returns what stands for the value in the tree. An array or an object keeps only its type there.
    fn leave_unparsed(&mut self, raw: &'j RawValue) -> serde_json::Result<Value> {
        let json = raw.get();
        if json.starts_with('[') {
            self.unparsed_array = Some(json);
            return Ok(Value::Array(Vec::new()));
        }
        self.unparsed_array = None;
        if json.starts_with('{') {
            return Ok(Value::Object(Map::new()));
        }
        serde_json::from_str(json)
    }
}

/// Shows a key as one step of a JSON pointer (RFC 6901, section 3).
struct PointerStep<'k>(&'k str);

impl fmt::Display for PointerStep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for character in self.0.chars() {
            match character {
                '~' => f.write_str("~0")?,
                '/' => f.write_str("~1")?,
                _ => f.write_char(character)?,
            }
        }
        Ok(())
    }
}

impl<'j> DeserializeSeed<'j> for &mut TreeBuilder<'_, 'j> {
    type Value = Value;

    fn deserialize<D: Deserializer<'j>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.value_count += 1;
        if self.value_count > self.parser.most_values {
            return Err(D::Error::custom("too many values"));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'j> Visitor<'j> for &mut TreeBuilder<'_, 'j> {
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
        while let Some(item) = self.inside(items.len(), |builder| sequence.next_element_seed(builder))? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'j>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            self.inside(PointerStep(&key), |builder| builder.add_property(&key, &mut map, &mut object))?;
        }
        Ok(Value::Object(object))
    }
}
