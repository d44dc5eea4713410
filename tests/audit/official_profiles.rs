//! Our Data Package rules, held against the standard's own JSON Schema profiles.

use serde_json::{Value, json};

use crate::{
    check::*,
    datapackage::{changed, package},
    support::{Scratch, corpus},
};

/// Where the standard's text, or a stated tolerance, differs from its profiles.
fn departs_from_the_profile(version: &str, pointer: &str, value: &Value) -> bool {
    let key = pointer.rsplit('/').next().unwrap();
    // An empty string counts as absent.
    value == ""
        // The profiles leave these untyped; the text does not.
        || (key == "contributors" && value.as_array().is_some_and(|items| items.iter().any(|item| !item.is_object())))
        || (version == "1.0" && key == "$schema")
        || (version == "2.0" && key == "profile")
        // The text allows a path here, as in 1.0.
        || (version == "2.0" && key == "dialect" && value.is_string())
        // The profiles give only a format, which asserts nothing, or no pattern at all.
        || (key == "created" && value.is_string())
        || (key == "image" && (value == "../a" || value == "/a" || value == ".a"))
        || (matches!(key, "schema" | "dialect") && (value == "../a" || value == "/a" || value == ".a"))
        || (pointer == "/$schema" && value.is_string())
        // Table schemas and dialects describe the data, which is not validated.
        || (matches!(key, "schema" | "dialect") && value.is_object())
        // A size cannot be negative.
        || (key == "bytes" && value == -1)
}

#[test]
#[ignore = "needs the public corpus"]
fn descriptors_are_invalid_where_the_official_profiles_say_so() {
    let keys = "$schema profile name id title description homepage version created contributors keywords image licenses sources resources custom";
    let resource_keys = "$schema profile name path data type title description homepage sources licenses format mediatype encoding bytes hash dialect schema custom";
    let pointers: Vec<String> = keys
        .split(' ')
        .map(|key| format!("/{key}"))
        .chain(resource_keys.split(' ').map(|key| format!("/resources/0/{key}")))
        .collect();
    let values = json!([
        null, "", "a", "A b", "table", "text/csv", "../a", "/a", ".a", "https://example.org/a", "2004-11-09T11:33:21Z", "0123456789abcdef0123456789abcdef", 0, -1, 1.5, true, {}, [], ["a"], [1], ["a", "../b"], [{}],
        [{ "title": "A" }], [{ "title": 1 }], [{ "name": "MIT" }], [{ "name": "M I T", "title": "A" }], [{ "path": "https://example.org" }], [{ "title": "A", "path": "/a" }], [{ "name": "a", "data": [] }], [{ "name": "a", "path": "a", "data": [] }],
    ]);
    let (scratch, mut disagreements) = (Scratch::new(), Vec::new());
    for version in ["1.0", "2.0"] {
        let profile =
            std::fs::read(corpus(&format!("datapackage-spec/profiles/{version}/datapackage.json"))).unwrap();
        let official = jsonschema::options()
            .should_validate_formats(false)
            .build(&serde_json::from_slice(&profile).unwrap())
            .unwrap();
        let declared = json!(format!("https://datapackage.org/profiles/{version}/datapackage.json"));
        let sound = changed(&package(), &[("/$schema", declared)]);
        for (pointer, value) in pointers
            .iter()
            .flat_map(|pointer| values.as_array().unwrap().iter().map(move |value| (pointer, value)))
        {
            let package = changed(&sound, &[(pointer, value.clone())]);
            let report = audit_in_process(&scratch.package("p", &package).path("p")).unwrap();
            let is_invalid =
                report.findings.iter().any(|finding| finding.verdict() == fonds::Verdict::Invalid);
            if is_invalid == official.is_valid(&serde_json::from_slice(&package[0].1).unwrap())
                && !departs_from_the_profile(version, pointer, value)
            {
                disagreements.push(format!("{version} {pointer} = {value}: invalid to us: {is_invalid}"));
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
