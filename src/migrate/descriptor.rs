//! A new package describes itself in a Data Package 2.0 descriptor. The code here completes the
//! descriptor that the folder had, or an empty descriptor, so that it lists every file with its size and
//! SHA-256. Properties that we do not know are kept, in their order.

use serde_json::{Value, json};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::model::{Digest, Map, MemberPath, Set};

const PROFILE: &str = "https://datapackage.org/profiles/2.0/datapackage.json";

pub type JsonObject = serde_json::Map<String, Value>;

/// What the user says about a new package. Each value replaces an existing descriptor's.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// The package's identifier. A package without one gets a new UUID.
    pub id: Option<String>,
    /// The package's short name. A package without one is named after its folder.
    pub name: Option<String>,
    /// The package's title.
    pub title: Option<String>,
    /// The package's description, in CommonMark.
    pub description: Option<String>,
    /// The identifiers or URLs of licences.
    pub licences: Vec<String>,
    /// The names of contributors.
    pub contributors: Vec<String>,
    /// The titles of sources.
    pub sources: Vec<String>,
    /// The package's keywords.
    pub keywords: Vec<String>,
}

/// A file of the new package, with the path that it has there.
pub struct PackedFile<'a> {
    pub path: &'a str,
    pub size: u64,
    pub sha256: Digest,
}

/// Returns the descriptor of the new package. `package` is the descriptor that the folder had.
pub fn complete(
    mut package: JsonObject,
    folder_name: &str,
    metadata: &Metadata,
    files: &[PackedFile],
) -> Value {
    declare_version_2(&mut package);
    set_texts(&mut package, metadata);
    fill_in_defaults(&mut package, folder_name);
    set_lists(&mut package, metadata);

    // The resources are taken out and put back, so that they come last.
    let mut resources = match package.shift_remove("resources") {
        Some(Value::Array(resources)) => resources,
        Some(single_resource) => vec![single_resource],
        None => Vec::new(),
    };
    add_missing_resources(&mut resources, files);
    complete_resources(&mut resources, files);
    package.insert("resources".into(), resources.into());
    package.into()
}

/// Replaces the marks of version 1. A profile of the depositor's own is kept.
fn declare_version_2(package: &mut JsonObject) {
    let schema = package.get("$schema").and_then(Value::as_str);
    if schema.is_none_or(|schema| schema.contains("/profiles/1.0/")) {
        package.shift_insert(0, "$schema".into(), PROFILE.into());
    }
    if package.get("profile").is_some_and(|profile| profile == "data-package") {
        package.shift_remove("profile");
    }
}

fn set_texts(package: &mut JsonObject, metadata: &Metadata) {
    let texts = [
        ("id", &metadata.id),
        ("name", &metadata.name),
        ("title", &metadata.title),
        ("description", &metadata.description),
    ];
    for (property, text) in texts {
        if let Some(text) = text {
            package.insert(property.into(), text.as_str().into());
        }
    }
}

fn fill_in_defaults(package: &mut JsonObject, folder_name: &str) {
    if lacks(package, "id") {
        package.insert("id".into(), uuid::Uuid::new_v4().to_string().into());
    }
    if lacks(package, "name") {
        package.insert("name".into(), slug(folder_name).into());
    }
    if lacks(package, "created") {
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        package.insert("created".into(), now.into());
    }
}

/// Whether the property is absent, or is an empty string.
fn lacks(object: &JsonObject, property: &str) -> bool {
    object.get(property).is_none_or(|value| value == "")
}

fn set_lists(package: &mut JsonObject, metadata: &Metadata) {
    set_list(package, "licenses", &metadata.licences, licence);
    set_list(package, "contributors", &metadata.contributors, |name| json!({ "title": name }));
    set_list(package, "sources", &metadata.sources, |title| json!({ "title": title }));
    set_list(package, "keywords", &metadata.keywords, |keyword| json!(keyword));
}

/// If the user gave no texts, the list that the descriptor has is kept.
fn set_list(package: &mut JsonObject, property: &str, texts: &[String], to_item: fn(&str) -> Value) {
    if !texts.is_empty() {
        let items = texts.iter().map(|text| to_item(text)).collect();
        package.insert(property.into(), Value::Array(items));
    }
}

fn licence(name_or_url: &str) -> Value {
    if name_or_url.contains("://") { json!({ "path": name_or_url }) } else { json!({ "name": name_or_url }) }
}

/// Returns the path of a resource that has exactly one.
fn path_of(resource: &Value) -> Option<MemberPath> {
    resource.get("path")?.as_str().map(MemberPath::new)
}

fn add_missing_resources(resources: &mut Vec<Value>, files: &[PackedFile]) {
    let described: Set<MemberPath> = resources.iter().filter_map(path_of).collect();
    for file in files {
        if !described.contains(file.path.as_bytes()) {
            // The empty name is filled in later. It is here so that the name is the first property.
            resources.push(json!({ "name": "", "path": file.path }));
        }
    }
}

/// Completes each resource that is a file of the package, and leaves the other resources as they are.
fn complete_resources(resources: &mut [Value], files: &[PackedFile]) {
    let files_by_path: Map<&[u8], &PackedFile> =
        files.iter().map(|file| (file.path.as_bytes(), file)).collect();
    let mut names = ResourceNames::taken_by(resources);
    for resource in resources {
        let Some(path) = path_of(resource) else { continue };
        let Some(file) = files_by_path.get(path.bytes()) else { continue };
        let Some(resource) = resource.as_object_mut() else { continue };
        if lacks(resource, "name") {
            resource.insert("name".into(), names.new_name_for(file.path).into());
        }
        if lacks(resource, "mediatype") {
            let media_type = mime_guess::from_path(file.path).first_or_octet_stream();
            resource.insert("mediatype".into(), media_type.essence_str().into());
        }
        resource.insert("bytes".into(), file.size.into());
        set_hash(resource, &file.sha256.to_string());
    }
}

/// A different hash that the resource had, such as one of another algorithm, moves to `previousHash`.
fn set_hash(resource: &mut JsonObject, hash: &str) {
    let earlier = resource.insert("hash".into(), hash.into());
    if let Some(Value::String(earlier)) = earlier
        && !earlier.is_empty()
        && !earlier.eq_ignore_ascii_case(hash)
    {
        resource.insert("previousHash".into(), earlier.into());
    }
}

/// Gives out names for resources, which must be unique in their package.
struct ResourceNames {
    taken: Set<String>,
    /// A name that is taken gets the next number. One count serves the whole package.
    last_number: usize,
}

impl ResourceNames {
    fn taken_by(resources: &[Value]) -> Self {
        let names = resources.iter().filter_map(|resource| resource.get("name")?.as_str());
        Self { taken: names.map(String::from).collect(), last_number: 0 }
    }

    fn new_name_for(&mut self, path: &str) -> String {
        let mut name = slug(path);
        while self.taken.contains(&name) {
            self.last_number += 1;
            name = format!("{}-{}", slug(path), self.last_number);
        }
        self.taken.insert(name.clone());
        name
    }
}

/// Reduces a text to lower-case letters, digits, `.`, `-` and `_`, as names must be. Letters lose their
/// accents, and each run of other characters between two words becomes one hyphen.
fn slug(text: &str) -> String {
    let mut words = String::new();
    for character in text.nfd() {
        if character.is_ascii_alphanumeric() || character == '.' || character == '_' {
            words.push(character.to_ascii_lowercase());
        } else if !is_combining_mark(character) {
            words.push(' ');
        }
    }
    let slug = words.split_whitespace().collect::<Vec<_>>().join("-");
    if slug.is_empty() { "item".into() } else { slug }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_holds_only_what_a_name_may_hold() {
        for (text, expected) in [
            ("txt/Register 1850.TXT", "txt-register-1850.txt"),
            ("Caf\u{e9}s_2", "cafes_2"),
            (" a -- b ", "a-b"),
            ("\u{65e5}\u{672c}", "item"),
        ] {
            assert_eq!(slug(text), expected);
        }
    }
}
