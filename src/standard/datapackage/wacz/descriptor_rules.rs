//! These are the rules for the two records of a WACZ: its descriptor, and the digest of that descriptor.

use serde_json::Value;

use crate::{
    model::{Code, limits},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Root,
        datapackage::{
            checker::{Checker, JsonNode, MUST, SHOULD},
            descriptor::{DESCRIPTOR, resource_pointer},
            properties::{paths_of, statistic, text_of},
            time::is_rfc_3339,
        },
        json,
    },
};

pub const DIGEST: &str = "datapackage-digest.json";

/// Checks the descriptor's own properties ("datapackage.json").
pub fn check_package(checker: &mut Checker, package: &Value) {
    let package = &JsonNode { value: package, pointer: String::new() };
    checker.check_strings(package, &["wacz_version"]);
    let message = "the profile of a WACZ must be \"data-package\", or \"wacz\" from 1.2 on";
    match package.text("profile") {
        Some("data-package") => {}
        Some("wacz") => check_home(checker, package),
        Some(_) => checker.report_property(MUST, package, "profile", message),
        // Browsertrix Crawler writes no profile.
        None => checker.report_property(Code::RecordTolerated, package, "profile", message),
    }
    if package.has("modified") && !package.text("modified").is_some_and(is_rfc_3339) {
        checker.report_property(SHOULD, package, "modified", "modified should be an RFC 3339 time");
    }
}

/// Version 1.2 may name the page at which a replay starts.
fn check_home(checker: &mut Checker, package: &JsonNode) {
    let Some(value) = package.property("home") else { return };
    let home = &JsonNode { value, pointer: "/home".into() };
    if home.text("url").is_none() {
        checker.report_property(MUST, home, "url", "the home page must have a url");
    }
    // The specification says "date" here, and "datetime" elsewhere.
    let is_time_or_date = |text: &str| is_rfc_3339(text) || is_rfc_3339(&format!("{text}T00:00:00Z"));
    if !home.text("ts").is_some_and(is_time_or_date) {
        checker.report_property(MUST, home, "ts", "the home page must have an RFC 3339 time");
    }
}

/// Each file has its size and its fixity, which a Data Package leaves optional ("datapackage.json").
pub fn check_resource(checker: &mut Checker, index: usize, resource: &Value) {
    if paths_of(resource).is_empty() {
        return;
    }
    let node = &JsonNode { value: resource, pointer: resource_pointer(index) };
    for key in ["hash", "bytes"] {
        if statistic(resource, key).is_none() {
            checker.report_property(
                MUST,
                node,
                key,
                format!("a file of a WACZ must have the property {key}"),
            );
        }
    }
}

/// Reads the root's `{"path": "datapackage.json", "hash": "sha256:…"}`, if it has one.
pub fn read_digest(root: &Root, parsed: &mut ParsedRecords) {
    let Some(path) = &root.find(DIGEST) else { return };
    let Some(bytes) = root.open(path, parsed) else { return };
    let Some(record) = json::parse_value(path, bytes, limits::JSON_VALUES, parsed) else { return };
    if text_of(&record, "path") != Some(DESCRIPTOR) {
        let finding = Place::Unknown.finding(path, MUST, format!("the path must be \"{DESCRIPTOR}\""));
        parsed.add_finding(finding.at_pointer("/path"));
    }
    let hash = text_of(&record, "hash").unwrap_or_default();
    // A hash of any other form is reported as a SHA-256 digest without digits.
    let (algorithm, hex) = hash.split_once(':').unwrap_or(("sha256", ""));
    let digest = parsed.read_digest(path, Place::Unknown, algorithm, hex.as_bytes());
    let claim = Claim::new(DESCRIPTOR, digest, Place::Unknown);
    parsed.add_manifest(Manifest { claims: vec![claim], ..Manifest::new(path) });
}
