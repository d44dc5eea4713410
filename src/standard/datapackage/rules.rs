//! The MUSTs and SHOULDs of a descriptor, each reported at the JSON pointer of its property.

use serde_json::Value;

use super::{items_of, property, size_of, text_of};
use crate::{
    model::{Algorithm, Code, Finding, Set},
    standard::{
        lines,
        parsed_records::{is_url, leaves_package},
    },
};

const MUST: Code = Code::RuleBroken;
const SHOULD: Code = Code::AdviceIgnored;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    /// Declared by `$schema` or by `profile`.
    One,
    /// 1.0 by default. What 2.0 allows is only advised against.
    Undeclared,
    Two,
}

struct Checker<'a> {
    version: Version,
    is_wacz: bool,
    found: &'a mut dyn FnMut(Finding),
}

pub fn is_standard_profile(profile: &str) -> bool {
    let name = profile.trim_end_matches('#').rsplit('/').next().unwrap_or_default().trim_end_matches(".json");
    let is_home = !profile.contains('/')
        || ["://datapackage.org/", "frictionlessdata.io/"].iter().any(|host| profile.contains(host));
    is_home && matches!(name, "datapackage" | "data-package")
}

/// The rules for one descriptor, whose resources come one at a time.
pub struct Rules {
    version: Version,
    is_wacz: bool,
    resource_names: Set<Box<str>>,
}

impl Rules {
    pub fn for_package(package: &Value) -> Self {
        let version = match (text_of(package, "$schema"), property(package, "profile")) {
            (Some(schema), _) if schema.contains("/profiles/1.0/") => Version::One,
            (Some(_), _) => Version::Two,
            (None, Some(_)) => Version::One,
            (None, None) => Version::Undeclared,
        };
        Self { version, is_wacz: package.get("wacz_version").is_some(), resource_names: Set::default() }
    }

    /// The package's array of resources is empty here, and `has_resources` says whether it really is.
    pub fn check_package(
        &self,
        package: &Value,
        has_resources: bool,
        has_custom_schema: bool,
        found: &mut dyn FnMut(Finding),
    ) {
        let mut checker = Checker { version: self.version, is_wacz: self.is_wacz, found };
        if !package.is_object() {
            return checker.report(MUST, "", "", "the descriptor must be an object");
        }
        let key = if text_of(package, "$schema").is_some() { "$schema" } else { "profile" };
        if let Some(profile) =
            text_of(package, key).filter(|profile| !is_standard_profile(profile) && !has_custom_schema)
        {
            let message = format!("the profile {profile} was not fetched or applied");
            checker.report(Code::ProfileNotApplied, "", key, message);
        }
        checker.package(package);
        if property(package, "resources").is_none() {
            checker.report(MUST, "", "resources", "the descriptor must have resources");
        }
        if !has_resources {
            checker.array(package, "", "resources", false);
        }
    }

    pub fn check_resource(&mut self, index: usize, resource: &Value, found: &mut dyn FnMut(Finding)) {
        let mut checker = Checker { version: self.version, is_wacz: self.is_wacz, found };
        let at = format!("/resources/{index}");
        if !resource.is_object() {
            return checker.report(MUST, &at, "", "each of the resources must be an object");
        }
        checker.resource(resource, &at);
        if text_of(resource, "name").is_some_and(|name| !self.resource_names.insert(name.into())) {
            let code = if self.is_wacz { SHOULD } else { MUST };
            checker.report(code, &at, "name", "another resource has this name");
        }
    }
}

fn is_rfc_3339(text: &str) -> bool {
    let shape: String =
        text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c.to_ascii_uppercase() }).collect();
    let zone = shape
        .strip_prefix("0000-00-00T00:00:00")
        .map(|rest| rest.strip_prefix(".0").map_or(rest, |rest| rest.trim_start_matches('0')));
    matches!(zone, Some("Z" | "+00:00" | "-00:00")) && jiff::fmt::temporal::Pieces::parse(text).is_ok()
}

impl Checker<'_> {
    fn report(&mut self, code: Code, at: &str, key: &str, message: impl Into<String>) {
        let pointer = if key.is_empty() { at.into() } else { format!("{at}/{key}") };
        (self.found)(Finding::new(code, message).at_pointer(pointer));
    }

    /// The code for what only 1.0 forbids.
    fn in_one(&self) -> Code {
        if self.version == Version::One && !self.is_wacz { MUST } else { SHOULD }
    }

    fn strings(&mut self, object: &Value, at: &str, keys: &[&str]) {
        for key in keys.iter().filter(|key| property(object, key).is_some_and(|value| !value.is_string())) {
            self.report(MUST, at, key, format!("{key} must be a string"));
        }
    }

    /// Checks that an optional property is an array, and gives its items with their pointers.
    fn array<'v>(
        &mut self,
        object: &'v Value,
        at: &str,
        key: &str,
        may_be_empty: bool,
    ) -> Vec<(String, &'v Value)> {
        match property(object, key).map(Value::as_array) {
            Some(None) => self.report(MUST, at, key, format!("{key} must be an array")),
            Some(Some(items)) if items.is_empty() && !may_be_empty => {
                self.report(MUST, at, key, format!("{key} must have at least one item"))
            }
            _ => {}
        }
        items_of(object, key)
            .iter()
            .enumerate()
            .map(|(index, item)| (format!("{at}/{key}/{index}"), item))
            .collect()
    }

    fn string_array(&mut self, object: &Value, at: &str, key: &str) {
        for (at, _) in self.array(object, at, key, false).iter().filter(|(_, item)| !item.is_string()) {
            self.report(MUST, at, "", format!("each of the {key} must be a string"));
        }
    }

    fn object_array<'v>(&mut self, object: &'v Value, at: &str, key: &str) -> Vec<(String, &'v Value)> {
        let (objects, others): (Vec<_>, Vec<_>) =
            self.array(object, at, key, key == "sources").into_iter().partition(|(_, item)| item.is_object());
        for (at, _) in others {
            self.report(MUST, &at, "", format!("each of the {key} must be an object"));
        }
        objects
    }

    fn location(&mut self, path: &str, at: &str, key: &str) {
        let plain = path.strip_prefix("./").unwrap_or(path);
        if is_url(path) {
            if self.version == Version::Two
                && !["http:", "https:", "ftp:", "ftps:"].iter().any(|scheme| path.starts_with(scheme))
            {
                self.report(MUST, at, key, "a URL must be http, https, ftp or ftps");
            }
        } else if leaves_package(path.as_bytes()) || path.starts_with("file:") {
            self.report(
                Code::UnsafePath,
                at,
                key,
                format!("\"{path}\" must be a relative path that stays in the package"),
            );
        } else if plain.is_empty() || plain.starts_with('.') && !plain.starts_with(".\\") {
            self.report(MUST, at, key, "a path must not be empty or start with a dot");
        } else if plain != path {
            self.report(Code::RecordTolerated, at, key, "the path starts with \"./\"");
        }
    }

    fn name(&mut self, object: &Value, at: &str) {
        let Some(name) = text_of(object, "name") else { return };
        let is_allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '.' | '-' | '_');
        if !name.chars().all(is_allowed) {
            let code = if name.chars().all(|c| is_allowed(c) || c == '/') { SHOULD } else { self.in_one() };
            self.report(
                code,
                at,
                "name",
                "a name takes only lower-case letters, digits, \".\", \"-\" and \"_\"",
            );
        }
    }

    /// What a package and a resource have in common.
    fn common(&mut self, object: &Value, at: &str) {
        self.strings(object, at, &["$schema", "profile", "name", "title", "description", "homepage"]);
        self.name(object, at);
        if text_of(object, "homepage").is_some_and(|homepage| !is_url(homepage)) {
            self.report(SHOULD, at, "homepage", "the homepage should be a URL");
        }
        for (at, licence) in self.object_array(object, at, "licenses") {
            self.party(licence, &at, &["name"]);
            if property(licence, "name").or(property(licence, "path")).is_none() {
                self.report(MUST, &at, "", "a licence must have a name or a path");
            }
            if text_of(licence, "name")
                .is_some_and(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)))
            {
                self.report(MUST, &at, "name", "a licence's name must be an identifier such as CC-BY-4.0");
            }
        }
        for (at, source) in self.object_array(object, at, "sources") {
            self.credited(source, &at, &["email", "version"]);
        }
    }

    fn party(&mut self, party: &Value, at: &str, strings: &[&str]) {
        self.strings(party, at, &["title", "path"]);
        self.strings(party, at, strings);
        if let Some(path) = text_of(party, "path") {
            self.location(path, at, "path");
        }
    }

    /// A contributor or a source.
    fn credited(&mut self, party: &Value, at: &str, strings: &[&str]) {
        self.party(party, at, strings);
        if party.as_object().is_some_and(serde_json::Map::is_empty) {
            self.report(MUST, at, "", "it must have at least one property");
        } else if self.version != Version::Two && party.get("title").is_none() {
            self.report(self.in_one(), at, "title", "Data Package 1.0 asks for a title here");
        }
    }

    fn package(&mut self, package: &Value) {
        self.common(package, "");
        self.strings(package, "", &["id", "created", "image"]);
        self.string_array(package, "", "keywords");
        if !self.is_wacz {
            for key in ["name", "id", "licenses"].into_iter().filter(|key| property(package, key).is_none()) {
                self.report(SHOULD, "", key, format!("the descriptor should have the property {key}"));
            }
            if self.version != Version::Two {
                self.report(SHOULD, "", "$schema", "the descriptor should declare Data Package 2.0");
            }
        }
        if let Some(created) = text_of(package, "created").filter(|created| !is_rfc_3339(created)) {
            self.report(
                MUST,
                "",
                "created",
                format!("\"{created}\" is not an RFC 3339 time such as 1985-04-12T23:20:50Z"),
            );
        }
        match property(package, "version").map(Value::as_str) {
            Some(None) if self.version == Version::Two => {
                self.report(MUST, "", "version", "version must be a string")
            }
            Some(version) if version.is_none_or(|version| semver::Version::parse(version).is_err()) => {
                self.report(SHOULD, "", "version", "the version should be semantic, such as 1.0.0");
            }
            _ => {}
        }
        if let Some(image) = text_of(package, "image") {
            self.location(image, "", "image");
        }
        for (at, contributor) in self.object_array(package, "", "contributors") {
            self.credited(contributor, &at, &["givenName", "familyName", "email", "organization", "role"]);
            self.string_array(contributor, &at, "roles");
        }
    }

    fn resource(&mut self, resource: &Value, at: &str) {
        self.common(resource, at);
        self.strings(resource, at, &["format", "mediatype", "encoding", "hash"]);
        if property(resource, "name").is_none() {
            self.report(
                if self.is_wacz { Code::RecordTolerated } else { MUST },
                at,
                "name",
                "a resource must have a name",
            );
        }
        match (property(resource, "path"), resource.get("data")) {
            (Some(_), Some(_)) => {
                self.report(MUST, at, "", "a resource must not have both a path and inline data")
            }
            (None, None) if text_of(resource, "url").is_some() => {
                self.report(Code::RecordTolerated, at, "url", "url was read as path");
                self.location(text_of(resource, "url").unwrap_or_default(), at, "url");
            }
            (None, None) => self.report(MUST, at, "", "a resource must have a path or inline data"),
            _ => {}
        }
        if let Some(path) = text_of(resource, "path") {
            self.location(path, at, "path");
        } else {
            self.parts(resource, at);
        }
        if property(resource, "bytes").is_some_and(|bytes| !bytes.is_number() || size_of(resource).is_none())
        {
            self.report(MUST, at, "bytes", "bytes must be a whole number");
        }
        if text_of(resource, "hash").is_some_and(|hash| !hash.contains(':') && hash.len() != 32)
            && property(resource, "hashing").is_none()
        {
            self.report(
                MUST,
                at,
                "hash",
                "a hash other than MD5 must start with its algorithm, such as \"sha256:\"",
            );
        }
        // The digits of a known algorithm are checked with its claim.
        if let Some((algorithm, digits)) = text_of(resource, "hash").and_then(|hash| hash.split_once(':'))
            && Algorithm::named(algorithm).is_none()
            && !lines::is_hex(digits.as_bytes())
        {
            self.report(MUST, at, "hash", "a hash must be written in hex digits");
        }
        if text_of(resource, "mediatype").is_some_and(|mediatype| !mediatype.trim_matches('/').contains('/'))
        {
            self.report(MUST, at, "mediatype", "a media type must have the form text/csv");
        }
        if self.version == Version::Two && property(resource, "type").is_some_and(|kind| kind != "table") {
            self.report(MUST, at, "type", "the only type is \"table\"");
        }
        for key in ["schema", "dialect"].into_iter().filter(|key| {
            property(resource, key).is_some_and(|value| !value.is_object() && !value.is_string())
        }) {
            self.report(MUST, at, key, format!("{key} must be an object or a path"));
        }
    }

    fn parts(&mut self, resource: &Value, at: &str) {
        let mut kinds = Set::default();
        for (at, part) in self.array(resource, at, "path", false) {
            match part.as_str() {
                Some(path) => self.location(path, &at, ""),
                None => self.report(MUST, &at, "", "each part of a path must be a string"),
            }
            kinds.extend(part.as_str().map(is_url));
        }
        if kinds.len() > 1 {
            self.report(MUST, at, "path", "a path must not mix URLs and files");
        }
    }
}
