//! A descriptor as a person wants to read it.

use serde_json::Value;

use super::{columns_of, items_of, paths_of, size_of, text_of};
use crate::model::{Description, Resource};

const OWN_FIELDS: [&str; 6] = ["id", "name", "title", "description", "keywords", "resources"];

/// All but its resources.
pub fn package(descriptor: &Value) -> Description {
    let text = |key| text_of(descriptor, key).map(String::from);
    let mut fields = Vec::new();
    for (key, value) in
        descriptor.as_object().into_iter().flatten().filter(|(key, _)| !OWN_FIELDS.contains(&key.as_str()))
    {
        let label = match key.as_str() {
            "licenses" => "licence",
            "contributors" => "contributor",
            "sources" => "source",
            _ => {
                fields.push((key.clone(), value.as_str().map_or_else(|| value.to_string(), String::from)));
                continue;
            }
        };
        fields.extend(items_of(descriptor, key).iter().map(|item| (label.into(), party(item))));
    }
    fields.retain(|(_, value)| !value.is_empty());
    Description {
        id: text("id"),
        name: text("name"),
        // Early WACZ files keep it under `metadata`.
        title: text("title").or_else(|| text_of(descriptor.get("metadata")?, "title").map(String::from)),
        text: text("description"),
        keywords: items_of(descriptor, "keywords")
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect(),
        fields,
        ..Description::default()
    }
}

/// A licence, a contributor or a source in one line.
fn party(item: &Value) -> String {
    let joined = |keys: &[&str], separator| {
        keys.iter().filter_map(|key| text_of(item, key)).collect::<Vec<_>>().join(separator)
    };
    let mut roles: Vec<&str> = items_of(item, "roles").iter().filter_map(Value::as_str).collect();
    roles.extend(text_of(item, "role").filter(|_| item.get("roles").is_none()));
    let who = text_of(item, "title").map_or_else(|| joined(&["givenName", "familyName"], " "), String::from);
    let parts = [
        item.as_str().unwrap_or_default().into(),
        who,
        roles.join(", "),
        joined(&["name", "organization", "version", "email", "path"], ", "),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

pub fn resource(resource: &Value) -> Resource {
    let text = |object, key| text_of(object, key).map(String::from);
    Resource {
        name: text(resource, "name").unwrap_or_default(),
        title: text(resource, "title"),
        paths: paths_of(resource).into_iter().map(String::from).collect(),
        format: text(resource, "mediatype").or(text(resource, "format")),
        bytes: size_of(resource),
        fields: columns_of(resource)
            .iter()
            .map(|field| (text(field, "name").unwrap_or_default(), text(field, "type").unwrap_or_default()))
            .collect(),
    }
}
