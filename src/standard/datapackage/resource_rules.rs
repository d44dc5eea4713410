//! These are the MUSTs and SHOULDs for one resource of a package. The headings that they cite are those of
//! the Data Resource specification, version 2.0. Those for tables are in `table_rules.rs`.

use super::{
    checker::{Checker, JsonNode, MUST, SHOULD},
    descriptor::resource_pointer,
    properties::size_of,
    table_rules,
};
use crate::{
    model::{Algorithm, Code, Set},
    standard::{json::JsonTree, lines::is_hex, paths::is_url},
};

/// The names of the resources that have been checked so far.
pub type ResourceNames = Set<Box<str>>;

/// Checks the resource at `index`, and adds its name to `names`.
pub fn check(checker: &mut Checker, index: usize, tree: &JsonTree, names: &mut ResourceNames) {
    let resource = &JsonNode { value: &tree.value, pointer: resource_pointer(index) };
    if !resource.value.is_object() {
        checker.report(MUST, resource, "each of the resources must be an object");
        return;
    }
    checker.check_shared_properties(resource);
    checker.check_strings(resource, &["format", "mediatype", "encoding", "hash"]);
    check_has_name(checker, resource);
    check_path_or_data(checker, resource);
    check_inline_data(checker, resource);
    if resource.text("path").is_some() {
        checker.check_location(resource, "path");
    } else {
        check_parts(checker, resource);
    }
    check_bytes(checker, resource);
    check_hash(checker, resource);
    check_media_type(checker, resource);
    table_rules::check(checker, resource, tree.unparsed_array);
    check_name_is_unique(checker, resource, names);
}

/// A resource must have a name ("name").
fn check_has_name(checker: &mut Checker, resource: &JsonNode) {
    if !resource.has("name") {
        let code = if checker.edition.is_wacz() { Code::RecordTolerated } else { MUST };
        checker.report_property(code, resource, "name", "a resource must have a name");
    }
}

/// No two resources of a package may have the same name ("name").
fn check_name_is_unique(checker: &mut Checker, resource: &JsonNode, names: &mut ResourceNames) {
    let Some(name) = resource.text("name") else { return };
    let is_new = names.insert(name.into());
    if !is_new {
        let code = if checker.edition.is_wacz() { SHOULD } else { MUST };
        checker.report_property(code, resource, "name", "another resource has this name");
    }
}

/// A resource has exactly one of `path` and `data`, and the older `url` counts as `path` ("path or data").
fn check_path_or_data(checker: &mut Checker, resource: &JsonNode) {
    let has_path = resource.has("path");
    let has_data = resource.value.get("data").is_some();
    if has_path && resource.has("data") {
        checker.report(MUST, resource, "a resource must not have both a path and inline data");
    }
    if has_path || has_data {
        return;
    }
    if resource.text("url").is_some() {
        checker.report_property(Code::RecordTolerated, resource, "url", "url was read as path");
        checker.check_location(resource, "url");
    } else {
        checker.report(MUST, resource, "a resource must have a path or inline data");
    }
}

/// Inline data is JSON, or text in a stated format ("Inline Data").
fn check_inline_data(checker: &mut Checker, resource: &JsonNode) {
    let Some(data) = resource.property("data") else { return };
    if data.is_string() {
        if !resource.has("format") && !resource.has("mediatype") {
            checker.report_property(MUST, resource, "data", "inline text must have a format or a media type");
        }
    } else if !data.is_array() && !data.is_object() {
        checker.report_property(
            MUST,
            resource,
            "data",
            "inline data must be an array, an object or a string",
        );
    }
}

/// A `path` that is not a string must be an array, either of URLs or of paths ("Multiple Files").
fn check_parts(checker: &mut Checker, resource: &JsonNode) {
    let mut has_url = false;
    let mut has_file = false;
    for part in checker.check_filled_array(resource, "path") {
        let Some(location) = part.value.as_str() else {
            checker.report(MUST, &part, "each part of a path must be a string");
            continue;
        };
        checker.check_location_of_part(&part, location);
        if is_url(location) {
            has_url = true;
        } else {
            has_file = true;
        }
    }
    if has_url && has_file {
        checker.report_property(MUST, resource, "path", "a path must not mix URLs and files");
    }
}

fn check_bytes(checker: &mut Checker, resource: &JsonNode) {
    let Some(bytes) = resource.property("bytes") else { return };
    if !bytes.is_number() || size_of(resource.value).is_none() {
        checker.report_property(MUST, resource, "bytes", "bytes must be a whole number");
    }
}

/// A hash is MD5, unless it starts with the name of another algorithm ("hash").
fn check_hash(checker: &mut Checker, resource: &JsonNode) {
    let Some(hash) = resource.text("hash") else { return };
    let Some((algorithm, digits)) = hash.split_once(':') else {
        let has_md5_length = hash.len() == Algorithm::Md5.length() * 2;
        if !has_md5_length && !resource.has("hashing") {
            let message = "a hash other than MD5 must start with its algorithm, such as \"sha256:\"";
            // Browsertrix has written bare SHA-256 digests.
            let code = if checker.edition.is_wacz() { Code::RecordTolerated } else { MUST };
            checker.report_property(code, resource, "hash", message);
        }
        return;
    };
    // The digits of a known algorithm are checked when its claim is made.
    if Algorithm::named(algorithm).is_none() && !is_hex(digits.as_bytes()) {
        checker.report_property(MUST, resource, "hash", "a hash must be written in hex digits");
    }
}

/// A media type has a `/` between its type and its subtype ("mediatype").
fn check_media_type(checker: &mut Checker, resource: &JsonNode) {
    let Some(media_type) = resource.text("mediatype") else { return };
    if !media_type.trim_matches('/').contains('/') {
        checker.report_property(MUST, resource, "mediatype", "a media type must have the form text/csv");
    }
}
