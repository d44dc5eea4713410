//! Each MUST and SHOULD that a descriptor breaks is reported at the JSON pointer of its property. The
//! checker here does that reporting, and has the rules that a package and a resource share. The other
//! rules are in `package_rules.rs` and `resource_rules.rs`.

use serde_json::Value;

use super::{
    edition::{Edition, StandardVersion},
    properties::{items_of, property, text_of},
};
use crate::{
    model::{Code, Finding, MemberPath},
    standard::{
        ParsedRecords,
        paths::{is_url, leaves_package},
    },
};

pub const MUST: Code = Code::RuleBroken;
pub const SHOULD: Code = Code::AdviceIgnored;

/// A value in a descriptor, with its JSON pointer.
pub struct JsonNode<'v> {
    pub value: &'v Value,
    pub pointer: String,
}

impl<'v> JsonNode<'v> {
    pub fn property(&self, key: &str) -> Option<&'v Value> {
        property(self.value, key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.property(key).is_some()
    }

    pub fn text(&self, key: &str) -> Option<&'v str> {
        text_of(self.value, key)
    }
}

/// Checks the values of one descriptor, and reports each broken rule.
pub struct Checker<'a> {
    pub edition: Edition,
    record: &'a MemberPath,
    parsed: &'a mut ParsedRecords,
}

impl<'a> Checker<'a> {
    pub fn new(edition: Edition, record: &'a MemberPath, parsed: &'a mut ParsedRecords) -> Self {
        Self { edition, record, parsed }
    }

    /// Returns the code for something that only version 1.0 forbids.
    fn must_in_version_one(&self) -> Code {
        if self.edition.version == StandardVersion::One && !self.edition.is_wacz() { MUST } else { SHOULD }
    }

    /// Reports a value as a whole.
    pub fn report(&mut self, code: Code, node: &JsonNode, message: impl Into<String>) {
        self.add(Finding::new(code, message), node.pointer.clone());
    }

    /// Reports one property of an object. The property need not be there.
    pub fn report_property(&mut self, code: Code, object: &JsonNode, key: &str, message: impl Into<String>) {
        self.add(Finding::new(code, message), format!("{}/{key}", object.pointer));
    }

    fn add(&mut self, finding: Finding, pointer: String) {
        self.parsed.add_finding(finding.at_pointer(pointer).in_record(self.record));
    }

    /// Checks that each of these optional properties is a string.
    pub fn check_strings(&mut self, object: &JsonNode, keys: &[&str]) {
        for key in keys {
            if object.property(key).is_some_and(|value| !value.is_string()) {
                self.report_property(MUST, object, key, format!("{key} must be a string"));
            }
        }
    }

    /// Checks that an optional property is an array, and returns its items.
    pub fn check_array<'v>(&mut self, object: &JsonNode<'v>, key: &str) -> Vec<JsonNode<'v>> {
        if object.property(key).is_some_and(|value| !value.is_array()) {
            self.report_property(MUST, object, key, format!("{key} must be an array"));
        }
        let mut items = Vec::new();
        for (index, value) in items_of(object.value, key).iter().enumerate() {
            items.push(JsonNode { value, pointer: format!("{}/{key}/{index}", object.pointer) });
        }
        items
    }

    /// Checks that an optional property is an array with at least one item, and returns its items.
    pub fn check_filled_array<'v>(&mut self, object: &JsonNode<'v>, key: &str) -> Vec<JsonNode<'v>> {
        if let Some(Value::Array(items)) = object.property(key)
            && items.is_empty()
        {
            self.report_property(MUST, object, key, format!("{key} must have at least one item"));
        }
        self.check_array(object, key)
    }

    /// Checks that an optional property is an array of one or more strings.
    pub fn check_array_of_strings(&mut self, object: &JsonNode, key: &str) {
        for item in self.check_filled_array(object, key) {
            if !item.value.is_string() {
                self.report(MUST, &item, format!("each of the {key} must be a string"));
            }
        }
    }

    /// Reports the items of the array `key` that are not objects, and returns the other items.
    pub fn keep_objects<'v>(&mut self, items: Vec<JsonNode<'v>>, key: &str) -> Vec<JsonNode<'v>> {
        let mut objects = Vec::new();
        for item in items {
            if item.value.is_object() {
                objects.push(item);
            } else {
                self.report(MUST, &item, format!("each of the {key} must be an object"));
            }
        }
        objects
    }

    /// Checks that a property is a URL or a path, if it is a string.
    pub fn check_location(&mut self, object: &JsonNode, key: &str) {
        let Some(location) = object.text(key) else { return };
        if let Some(finding) = self.flaw_in_location(location) {
            self.add(finding, format!("{}/{key}", object.pointer));
        }
    }

    /// Checks that one part of a resource's `path` is a URL or a path.
    pub fn check_location_of_part(&mut self, part: &JsonNode, location: &str) {
        if let Some(finding) = self.flaw_in_location(location) {
            self.add(finding, part.pointer.clone());
        }
    }

    /// A location is a URL, or a relative path that stays in the package (Glossary, "URL or Path").
    fn flaw_in_location(&self, location: &str) -> Option<Finding> {
        if is_url(location) {
            return self.flaw_in_url(location);
        }
        if leaves_package(location.as_bytes()) || location.starts_with("file:") {
            let message = format!("\"{location}\" must be a relative path that stays in the package");
            return Some(Finding::new(Code::UnsafePath, message));
        }
        let path = location.strip_prefix("./").unwrap_or(location);
        let is_hidden = path.starts_with('.') && !path.starts_with(".\\");
        if path.is_empty() || is_hidden {
            return Some(Finding::new(MUST, "a path must not be empty or start with a dot"));
        }
        if path != location {
            return Some(Finding::new(Code::RecordTolerated, "the path starts with \"./\""));
        }
        None
    }

    /// Version 1.0 allows two schemes, and 2.0 adds two more.
    fn flaw_in_url(&self, url: &str) -> Option<Finding> {
        let (scheme, _) = url.split_once(':')?;
        let is_version_two = self.edition.is_version_two();
        match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" => None,
            "ftp" | "ftps" if is_version_two => None,
            _ if is_version_two => Some(Finding::new(MUST, "a URL must be http, https, ftp or ftps")),
            _ => Some(Finding::new(self.must_in_version_one(), "Data Package 1.0 asks for http or https")),
        }
    }

    /// Checks the properties that both a package and a resource can have.
    pub fn check_shared_properties(&mut self, object: &JsonNode) {
        self.check_strings(object, &["$schema", "profile", "name", "title", "description", "homepage"]);
        self.check_name(object);
        if object.text("homepage").is_some_and(|homepage| !is_url(homepage)) {
            self.report_property(SHOULD, object, "homepage", "the homepage should be a URL");
        }
        let licences = self.check_filled_array(object, "licenses");
        for licence in self.keep_objects(licences, "licenses") {
            self.check_licence(&licence);
        }
        let sources = self.check_array(object, "sources");
        for source in self.keep_objects(sources, "sources") {
            self.check_strings(&source, &["title", "path", "email", "version"]);
            self.check_contributor_or_source(&source);
        }
    }

    /// The characters of a name are a MUST in 1.0, and a SHOULD in 2.0 (Data Package, "name"). The schemas
    /// of 1.0 also let a `/` pass.
    fn check_name(&mut self, object: &JsonNode) {
        let Some(name) = object.text("name") else { return };
        if name.chars().all(is_name_character) {
            return;
        }
        let only_slashes_are_wrong =
            name.chars().all(|character| is_name_character(character) || character == '/');
        let code = if only_slashes_are_wrong { SHOULD } else { self.must_in_version_one() };
        let message = "a name takes only lower-case letters, digits, \".\", \"-\" and \"_\"";
        self.report_property(code, object, "name", message);
    }

    /// A licence has an Open Definition identifier as its name, or a path (Data Package, "licenses").
    fn check_licence(&mut self, licence: &JsonNode) {
        self.check_strings(licence, &["title", "path", "name"]);
        self.check_location(licence, "path");
        if !licence.has("name") && !licence.has("path") {
            self.report(MUST, licence, "a licence must have a name or a path");
        }
        if licence.text("name").is_some_and(|name| !is_licence_identifier(name)) {
            let message = "a licence's name must be an identifier such as CC-BY-4.0";
            self.report_property(MUST, licence, "name", message);
        }
    }

    /// Version 2.0 asks for any one property, where 1.0 asks for a title (Data Package, "contributors" and
    /// "sources").
    pub fn check_contributor_or_source(&mut self, object: &JsonNode) {
        self.check_location(object, "path");
        if object.value.as_object().is_some_and(serde_json::Map::is_empty) {
            self.report(MUST, object, "it must have at least one property");
        } else if !self.edition.is_version_two() && object.value.get("title").is_none() {
            let code = self.must_in_version_one();
            self.report_property(code, object, "title", "Data Package 1.0 asks for a title here");
        }
    }
}

fn is_name_character(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '.' | '-' | '_')
}

fn is_licence_identifier(name: &str) -> bool {
    name.chars().all(|character| character.is_ascii_alphanumeric() || matches!(character, '.' | '-' | '_'))
}
