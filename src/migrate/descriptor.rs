//! Writes or completes the Data Package 2.0 descriptor of a new package.

use serde_json::{Map as Object, Value, json};

use crate::model::{Digest, MemberPath, Set};

const PROFILE: &str = "https://datapackage.org/profiles/2.0/datapackage.json";

/// What the user says about a new package. Each value replaces an existing descriptor's.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// Its identifier; a new UUID if there is none.
    pub id: Option<String>,
    /// Its short name; made from the folder's if there is none.
    pub name: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// Its description, in CommonMark.
    pub description: Option<String>,
    /// Licence identifiers or URLs.
    pub licences: Vec<String>,
    /// The names of contributors.
    pub contributors: Vec<String>,
    /// The titles of sources.
    pub sources: Vec<String>,
    /// Keywords.
    pub keywords: Vec<String>,
}

pub struct File<'a> {
    pub path: &'a str,
    pub size: u64,
    pub sha256: Digest,
}

/// Lower-case letters, digits, `.`, `-` and `_`, as names must be.
fn slug(text: &str) -> String {
    let plain = unicode_normalization::UnicodeNormalization::nfd(text)
        .filter(|c| !unicode_normalization::char::is_combining_mark(*c));
    let words: String = plain
        .map(|c| if c.is_ascii_alphanumeric() || "._".contains(c) { c.to_ascii_lowercase() } else { ' ' })
        .collect();
    Some(words.split_whitespace().collect::<Vec<_>>().join("-"))
        .filter(|slug| !slug.is_empty())
        .unwrap_or_else(|| "item".into())
}

fn fill(object: &mut Object<String, Value>, key: &str, value: impl FnOnce() -> Value) {
    if object.get(key).is_none_or(|present| present == "") {
        object.insert(key.into(), value());
    }
}

pub fn complete(
    mut package: Object<String, Value>,
    folder_name: &str,
    metadata: &Metadata,
    files: &[File],
) -> Value {
    if package.get("$schema").and_then(Value::as_str).is_none_or(|schema| schema.contains("/profiles/1.0/")) {
        package.shift_insert(0, "$schema".into(), PROFILE.into());
    }
    if package.get("profile").is_some_and(|profile| profile == "data-package") {
        package.shift_remove("profile");
    }
    let texts = [
        ("id", &metadata.id),
        ("name", &metadata.name),
        ("title", &metadata.title),
        ("description", &metadata.description),
    ];
    package.extend(texts.into_iter().filter_map(|(key, text)| Some((key.into(), text.clone()?.into()))));
    fill(&mut package, "id", || uuid::Uuid::new_v4().to_string().into());
    fill(&mut package, "name", || slug(folder_name).into());
    fill(&mut package, "created", || {
        jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into()
    });
    let licence =
        |text: &String| if text.contains("://") { json!({ "path": text }) } else { json!({ "name": text }) };
    let titled = |titles: &[String]| titles.iter().map(|title| json!({ "title": title })).collect();
    let lists: [(&str, Vec<Value>); 4] = [
        ("licenses", metadata.licences.iter().map(licence).collect()),
        ("contributors", titled(&metadata.contributors)),
        ("sources", titled(&metadata.sources)),
        ("keywords", metadata.keywords.iter().map(|word| json!(word)).collect()),
    ];
    package.extend(
        lists
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(key, items)| (key.into(), items.into())),
    );
    let existing = match package.shift_remove("resources") {
        Some(Value::Array(resources)) => resources,
        other => other.into_iter().collect(),
    };
    package.insert("resources".into(), resources(existing, files).into());
    package.into()
}

fn resources(mut resources: Vec<Value>, files: &[File]) -> Vec<Value> {
    let path_of = |resource: &Value| resource.get("path")?.as_str().map(MemberPath::new);
    let described: Set<MemberPath> = resources.iter().filter_map(path_of).collect();
    resources.extend(
        files
            .iter()
            .filter(|file| !described.contains(file.path.as_bytes()))
            .map(|file| json!({ "name": "", "path": file.path })),
    );
    let by_path: crate::model::Map<&[u8], &File> =
        files.iter().map(|file| (file.path.as_bytes(), file)).collect();
    let mut names: Set<String> =
        resources.iter().filter_map(|resource| resource.get("name")?.as_str().map(String::from)).collect();
    let mut count = 0;
    for resource in &mut resources {
        let (Some(file), Some(resource)) =
            (path_of(resource).and_then(|path| by_path.get(path.bytes())), resource.as_object_mut())
        else {
            continue;
        };
        fill(resource, "name", || {
            let mut name = slug(file.path);
            while !names.insert(name.clone()) {
                count += 1;
                name = format!("{}-{count}", slug(file.path));
            }
            name.into()
        });
        fill(resource, "mediatype", || {
            mime_guess::from_path(file.path).first_or_octet_stream().essence_str().into()
        });
        resource.insert("bytes".into(), file.size.into());
        let hash = file.sha256.to_string();
        let earlier = resource.insert("hash".into(), hash.clone().into());
        if let Some(earlier) = earlier.filter(|earlier| {
            earlier
                .as_str()
                .is_some_and(|earlier| !earlier.is_empty() && !earlier.eq_ignore_ascii_case(&hash))
        }) {
            resource.insert("previousHash".into(), earlier);
        }
    }
    resources
}
