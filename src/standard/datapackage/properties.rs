//! Tools have written a descriptor's properties in several ways. The functions here read a property in
//! every way that we tolerate, so that the rules, the claims and the description all see the same value.
//! They report nothing: a value of the wrong type counts as absent, and the rules say what is wrong.

use serde_json::Value;

/// Each of these properties of a resource is either an object, or the location of a file that holds one.
pub const TABLE_DESCRIPTORS: [&str; 2] = ["schema", "dialect"];

/// Returns a property. An empty string counts as absent.
pub fn property<'v>(object: &'v Value, key: &str) -> Option<&'v Value> {
    object.get(key).filter(|value| value.as_str() != Some(""))
}

/// Returns a property that is a string, and not empty.
pub fn text_of<'v>(object: &'v Value, key: &str) -> Option<&'v str> {
    property(object, key)?.as_str()
}

/// Returns the items of a property, or none if the property is not an array.
pub fn items_of<'v>(object: &'v Value, key: &str) -> &'v [Value] {
    match object.get(key) {
        Some(Value::Array(items)) => items,
        _ => &[],
    }
}

/// Returns the columns of a resource whose Table Schema stands in the descriptor itself.
pub fn columns_of(resource: &Value) -> &[Value] {
    match resource.get("schema") {
        Some(schema) => items_of(schema, "fields"),
        None => &[],
    }
}

/// Returns a resource's one or several locations. Before 1.0, `url` stood for `path` (Data Resource,
/// "path or data").
pub fn paths_of(resource: &Value) -> Vec<&str> {
    match property(resource, "path").or(property(resource, "url")) {
        Some(Value::String(path)) => vec![path],
        Some(Value::Array(parts)) => parts.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

/// Returns a resource's `hash` or `bytes`. Older descriptors keep them under `stats`.
pub fn statistic<'v>(resource: &'v Value, key: &str) -> Option<&'v Value> {
    if let Some(value) = property(resource, key) {
        return Some(value);
    }
    property(resource.get("stats")?, key)
}

/// Returns a resource's size, also where the size is wrongly written as text or as `12.0`.
pub fn size_of(resource: &Value) -> Option<u64> {
    let bytes = statistic(resource, "bytes")?;
    if let Some(size) = bytes.as_u64() {
        return Some(size);
    }
    if let Some(text) = bytes.as_str() {
        return text.trim().parse().ok();
    }
    let number = bytes.as_f64()?;
    let is_whole = number.fract() == 0.0 && number >= 0.0;
    if is_whole { Some(number as u64) } else { None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_size_is_read_in_every_tolerated_form() {
        let cases = [
            (json!({ "bytes": 12 }), Some(12)),
            (json!({ "bytes": 12.0 }), Some(12)),
            (json!({ "bytes": " 12" }), Some(12)),
            (json!({ "bytes": "", "stats": { "bytes": 12 } }), Some(12)),
            (json!({ "bytes": 12.5 }), None),
            (json!({ "bytes": -12 }), None),
        ];
        for (resource, expected) in cases {
            assert_eq!(size_of(&resource), expected, "{resource}");
        }
    }
}
