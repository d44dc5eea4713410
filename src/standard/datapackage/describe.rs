//! A descriptor is turned into a description here, for a person to read. Properties that the standard
//! does not define are shown too. Nothing here is checked, and nothing affects the verdict.

use serde_json::Value;

use super::properties::{columns_of, items_of, paths_of, size_of, text_of};
use crate::model::{Description, Resource};

/// A description has a place of its own for each of these properties. All others become its fields.
const OWN_PROPERTIES: [&str; 6] = ["id", "name", "title", "description", "keywords", "resources"];

/// Describes a package without its resources.
pub fn package(package: &Value) -> Description {
    Description {
        id: owned_text(package, "id"),
        name: owned_text(package, "name"),
        title: title_of(package),
        text: owned_text(package, "description"),
        keywords: strings_in(package, "keywords").map(String::from).collect(),
        fields: other_properties(package),
        ..Description::default()
    }
}

pub fn resource(resource: &Value) -> Resource {
    let mut columns = Vec::with_capacity(columns_of(resource).len());
    for column in columns_of(resource) {
        let name = owned_text(column, "name").unwrap_or_default();
        let data_type = owned_text(column, "type").unwrap_or_default();
        columns.push((name, data_type));
    }
    Resource {
        name: owned_text(resource, "name").unwrap_or_default(),
        title: owned_text(resource, "title"),
        paths: paths_of(resource).into_iter().map(String::from).collect(),
        format: owned_text(resource, "mediatype").or_else(|| owned_text(resource, "format")),
        bytes: size_of(resource),
        fields: columns,
    }
}

fn title_of(package: &Value) -> Option<String> {
    if let Some(title) = owned_text(package, "title") {
        return Some(title);
    }
    // Early WACZ files keep the title under `metadata`.
    owned_text(package.get("metadata")?, "title")
}

/// Returns a label and a value for each further property, in the descriptor's order.
fn other_properties(package: &Value) -> Vec<(String, String)> {
    let Some(properties) = package.as_object() else { return Vec::new() };
    let mut fields = Vec::new();
    for (key, value) in properties {
        if OWN_PROPERTIES.contains(&key.as_str()) {
            continue;
        }
        if let Some(label) = label_for_each_item(key) {
            for item in items_of(package, key) {
                fields.push((label.into(), item_in_one_line(item)));
            }
        } else if let Some(text) = value.as_str() {
            fields.push((key.clone(), text.to_string()));
        } else {
            fields.push((key.clone(), value.to_string()));
        }
    }
    fields.retain(|(_, value)| !value.is_empty());
    fields
}

/// Each item of these arrays is shown as a field of its own.
fn label_for_each_item(key: &str) -> Option<&'static str> {
    match key {
        "licenses" => Some("licence"),
        "contributors" => Some("contributor"),
        "sources" => Some("source"),
        _ => None,
    }
}

/// Puts a licence, a contributor or a source in one line.
fn item_in_one_line(item: &Value) -> String {
    if let Some(text) = item.as_str() {
        return text.into();
    }
    let name = match text_of(item, "title") {
        Some(title) => title.into(),
        None => join_texts(item, &["givenName", "familyName"], " "),
    };
    let details = join_texts(item, &["name", "organization", "version", "email", "path"], ", ");
    let mut parts = vec![name, roles_of(item), details];
    parts.retain(|part| !part.is_empty());
    parts.join(", ")
}

/// Without `roles`, the single `role` of version 1.0 counts (Data Package, "contributors").
fn roles_of(contributor: &Value) -> String {
    if contributor.get("roles").is_none() {
        return owned_text(contributor, "role").unwrap_or_default();
    }
    let roles: Vec<&str> = strings_in(contributor, "roles").collect();
    roles.join(", ")
}

fn join_texts(object: &Value, keys: &[&str], separator: &str) -> String {
    let texts: Vec<&str> = keys.iter().filter_map(|key| text_of(object, key)).collect();
    texts.join(separator)
}

fn strings_in<'v>(object: &'v Value, key: &str) -> impl Iterator<Item = &'v str> {
    items_of(object, key).iter().filter_map(Value::as_str)
}

fn owned_text(object: &Value, key: &str) -> Option<String> {
    text_of(object, key).map(String::from)
}
