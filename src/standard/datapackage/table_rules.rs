//! These are the MUSTs for a resource that is a table (Data Resource, "Tabular"). A Table Schema and a Table
//! Dialect have specifications of their own, of which only the list of fields is checked.

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Value, value::RawValue};

use super::{
    checker::{Checker, JsonNode, MUST},
    properties::TABLE_DESCRIPTORS,
};

/// In 1.0, a table had one of these profiles in place of a type ("type").
const TABLE_PROFILES: [&str; 2] =
    ["tabular-data-resource", "https://specs.frictionlessdata.io/schemas/tabular-data-resource.json"];

/// Checks any resource. `inline_rows` is the text of its `data`, if that is an array.
pub fn check(checker: &mut Checker, resource: &JsonNode, inline_rows: Option<&str>) {
    if checker.edition.is_version_two() && resource.property("type").is_some_and(|kind| kind != "table") {
        checker.report_property(MUST, resource, "type", "the only type is \"table\"");
    }
    for key in TABLE_DESCRIPTORS {
        if resource.property(key).is_some_and(|value| !value.is_object() && !value.is_string()) {
            checker.report_property(MUST, resource, key, format!("{key} must be an object or a path"));
        }
        checker.check_location(resource, key);
    }
    if is_table(resource) {
        check_inline_rows(checker, resource, inline_rows);
        check_fields(checker, resource);
    }
}

fn is_table(resource: &JsonNode) -> bool {
    resource.text("type") == Some("table")
        || resource.text("profile").is_some_and(|profile| TABLE_PROFILES.contains(&profile))
}

fn check_inline_rows(checker: &mut Checker, table: &JsonNode, inline_rows: Option<&str>) {
    let are_rows = inline_rows.is_some_and(|json| serde_json::from_str::<Vec<Row>>(json).is_ok());
    if table.has("data") && !are_rows {
        let message = "a table's inline data must be an array of arrays or of objects";
        checker.report_property(MUST, table, "data", message);
    }
}

/// A row is any array or object. It keeps nothing, so a table of any length is checked without memory.
struct Row;

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        if json.starts_with(['[', '{']) { Ok(Self) } else { Err(D::Error::custom("no row")) }
    }
}

/// A Table Schema has an array of fields, and each field has a name.
fn check_fields(checker: &mut Checker, table: &JsonNode) {
    let Some(value) = table.property("schema").filter(|schema| schema.is_object()) else { return };
    let schema = &JsonNode { value, pointer: format!("{}/schema", table.pointer) };
    if !schema.has("fields") {
        checker.report_property(MUST, schema, "fields", "a table's schema must have fields");
    }
    let fields = checker.check_array(schema, "fields");
    for field in checker.keep_objects(fields, "fields") {
        if !field.value.get("name").is_some_and(Value::is_string) {
            checker.report_property(MUST, &field, "name", "a field must have a name");
        }
    }
}
