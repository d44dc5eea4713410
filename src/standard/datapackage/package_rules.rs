//! These are the MUSTs and SHOULDs for a package's own properties. The headings that they cite are those
//! of the Data Package specification, version 2.0. The resources are checked apart, one at a time.

use serde_json::Value;

use super::{
    checker::{Checker, JsonNode, MUST, SHOULD},
    edition::WaczKind,
    time::is_rfc_3339,
};
use crate::{
    model::Code,
    standard::{Schema, datapackage::profile_name::is_standard_profile, paths::is_url},
};

/// Checks a package. Its array of resources was left unparsed and looks empty, so `resource_count` says
/// how many there really are.
pub fn check(checker: &mut Checker, package: &Value, resource_count: usize, custom_profile: Option<&Schema>) {
    let package = &JsonNode { value: package, pointer: String::new() };
    if !package.value.is_object() {
        checker.report(MUST, package, "the descriptor must be an object");
        return;
    }
    if custom_profile.is_none() {
        note_profile_not_applied(checker, package);
    }
    checker.check_shared_properties(package);
    checker.check_strings(package, &["id", "created", "image"]);
    checker.check_array_of_strings(package, "keywords");
    if !checker.edition.is_wacz() {
        check_recommended_properties(checker, package);
    }
    if package.text("$schema").is_some_and(|profile| !is_url(profile)) {
        checker.report_property(MUST, package, "$schema", "$schema must be the URL of a profile");
    }
    check_created(checker, package);
    check_version(checker, package);
    checker.check_location(package, "image");
    check_contributors(checker, package);

    // A package must have at least one resource ("resources").
    if !package.has("resources") {
        checker.report_property(MUST, package, "resources", "the descriptor must have resources");
    }
    if resource_count == 0 {
        checker.check_filled_array(package, "resources");
    }
}

/// A descriptor may name a profile with further rules ("$schema"), which we never fetch.
fn note_profile_not_applied(checker: &mut Checker, package: &JsonNode) {
    let key = if package.text("$schema").is_some() { "$schema" } else { "profile" };
    let Some(profile) = package.text(key) else { return };
    if !is_standard_profile(profile) && WaczKind::of_profile(profile).is_none() {
        let message = format!("the profile {profile} was not fetched or applied");
        checker.report_property(Code::ProfileNotApplied, package, key, message);
    }
}

/// The standard recommends these properties ("Properties"), and the profile of 2.0 ("$schema").
fn check_recommended_properties(checker: &mut Checker, package: &JsonNode) {
    for key in ["name", "id", "licenses"] {
        if !package.has(key) {
            checker.report_property(
                SHOULD,
                package,
                key,
                format!("the descriptor should have the property {key}"),
            );
        }
    }
    if !checker.edition.is_version_two() {
        checker.report_property(SHOULD, package, "$schema", "the descriptor should declare Data Package 2.0");
    }
}

/// The time must be written as in RFC 3339 ("created").
fn check_created(checker: &mut Checker, package: &JsonNode) {
    let Some(created) = package.text("created") else { return };
    if !is_rfc_3339(created) {
        let message = format!("\"{created}\" is not an RFC 3339 time such as 1985-04-12T23:20:50Z");
        checker.report_property(MUST, package, "created", message);
    }
}

/// A version should be semantic ("version"). Only 2.0 requires that it be a string.
fn check_version(checker: &mut Checker, package: &JsonNode) {
    let Some(version) = package.property("version") else { return };
    if !version.is_string() && checker.edition.is_version_two() {
        checker.report_property(MUST, package, "version", "version must be a string");
        return;
    }
    let is_semantic = version.as_str().is_some_and(|text| semver::Version::parse(text).is_ok());
    if !is_semantic {
        checker.report_property(SHOULD, package, "version", "the version should be semantic, such as 1.0.0");
    }
}

/// Each contributor is an object of strings, apart from its array of roles ("contributors").
fn check_contributors(checker: &mut Checker, package: &JsonNode) {
    let items = checker.check_filled_array(package, "contributors");
    for contributor in checker.keep_objects(items, "contributors") {
        let strings = ["title", "path", "givenName", "familyName", "email", "organization", "role"];
        checker.check_strings(&contributor, &strings);
        checker.check_contributor_or_source(&contributor);
        checker.check_array_of_strings(&contributor, "roles");
    }
}
