//! Data Package 1.0 and 2.0.

use serde_json::{Value, json};

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, Files, files, hex},
        payload,
    },
};

const DESCRIPTOR: &str = "datapackage.json";

pub fn package() -> Files {
    packing::data_package(
        &payload(),
        json!({ "id": "box-1", "name": "letters", "licenses": [{ "name": "CC0-1.0" }] }),
    )
}

/// Sets each property, or removes it for `null`.
pub fn changed(package: &Files, changes: &[(&str, Value)]) -> Files {
    let mut descriptor: Value = serde_json::from_str(&text(package, DESCRIPTOR)).unwrap();
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let object = descriptor.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        if value.is_null() {
            object.remove(key)
        } else {
            object.insert(key.into(), value.clone())
        };
    }
    with(package, DESCRIPTOR, descriptor.to_string())
}

fn with_resource(resource: Value, content: &Files) -> Files {
    changed(&[&package()[..1], content].concat(), &[("/resources", json!([resource]))])
}

#[test]
fn each_must_is_reported_at_its_pointer() {
    let cases = [
        ("/resources", Value::Null, ""),
        ("/resources", json!([]), ""),
        ("/resources", json!({}), ""),
        ("/resources", json!([1]), "/0"),
        ("/resources/0/name", Value::Null, ""),
        ("/resources/1/name", json!("letters-one.txt"), ""),
        ("/resources/0/bytes", json!("31"), ""),
        ("/resources/0/hash", json!(7), ""),
        ("/resources/0/mediatype", json!("text"), ""),
        ("/resources/0/path", json!([]), ""),
        ("/resources/0/type", json!("map"), ""),
        ("/resources/0/schema", json!(1), ""),
        ("/resources/0/dialect", json!("s3://bucket/dialect.json"), ""),
        ("/$schema", json!("profile.json"), ""),
        ("/licenses", json!("CC0"), ""),
        ("/licenses", json!([{ "title": "Free" }]), "/0"),
        ("/licenses", json!([{ "name": "CC 0" }]), "/0/name"),
        ("/created", json!("2004-11-09"), ""),
        ("/created", json!("2004-02-30T00:00:00Z"), ""),
        ("/contributors", json!([{}]), "/0"),
        ("/contributors", json!([{ "roles": "author" }]), "/0/roles"),
        ("/sources", json!(["a"]), "/0"),
        ("/title", json!(1), ""),
        ("/description", json!([]), ""),
        ("/keywords", json!([1]), "/0"),
        ("/id", json!(1), ""),
        ("/version", json!(1), ""),
    ];
    for (pointer, value, below) in cases {
        let report = audit("p", &changed(&package(), &[(pointer, value)]));
        assert_eq!(
            report.is("invalid", &["rule-broken"]).values("rule-broken", "pointer"),
            [format!("{pointer}{below}")]
        );
    }
    for change in [("/resources/0/data", json!([])), ("/resources/0/path", Value::Null)] {
        assert_eq!(
            audit("p", &changed(&package(), &[change])).values("rule-broken", "pointer"),
            ["/resources/0"]
        );
    }
}

#[test]
fn each_should_is_a_warning_at_its_pointer() {
    audit("p", &package()).intact().warns(&[]);
    let cases = [
        ("/name", Value::Null),
        ("/name", json!("Letters Home")),
        ("/id", json!("")),
        ("/licenses", Value::Null),
        ("/version", json!("first")),
        ("/$schema", Value::Null),
    ];
    for (pointer, value) in cases {
        assert_eq!(
            audit("p", &changed(&package(), &[(pointer, value)]))
                .intact()
                .values("advice-ignored", "pointer"),
            [pointer]
        );
    }
}

#[test]
fn a_profile_brings_the_rules_of_version_one() {
    let one = changed(
        &package(),
        &[("/$schema", Value::Null), ("/profile", json!("data-package")), ("/name", json!("Letters"))],
    );
    assert_eq!(audit("p", &one).values("rule-broken", "pointer"), ["/name"]);
}

#[test]
fn a_path_may_not_leave_the_package() {
    for key in ["path", "url"] {
        for path in ["../x", "/etc/x", "a/../../x", "C:\\x"] {
            let outside = changed(
                &package(),
                &[("/resources/1/path", Value::Null), (&format!("/resources/1/{key}"), json!(path))],
            );
            let report = audit("p", &without(&outside, "two.txt"));
            assert_eq!(
                report.is("invalid", &["unsafe-path"]).values("unsafe-path", "pointer"),
                [format!("/resources/1/{key}")]
            );
        }
    }
}

#[test]
fn every_shape_of_hash_is_checked_in_every_place() {
    let (md5, sha1) = (hex("md5", b"abc"), hex("sha1", b"abc"));
    let shapes = [
        json!({ "path": "a", "hash": md5 }),
        json!({ "path": "a", "hash": md5.to_uppercase() }),
        json!({ "path": "a", "hash": format!("sha1:{sha1}") }),
        json!({ "path": "a", "hashing": "sha1", "stats": { "hash": sha1, "bytes": 3 } }),
        json!({ "path": "a", "stats": { "md5": md5 } }),
        json!({ "url": "a", "hash": md5 }),
    ];
    for mut resource in shapes {
        resource["name"] = "a".into();
        let package = packing::under("top/folder", &with_resource(resource, &files(&[("a", "abc")])));
        for name in ["p.tar.gz", "p.zip"] {
            audit(name, &package).intact();
            audit(name, &spoiled(&package, "top/folder/a")).is("damaged", &["checksum-mismatch a"]);
        }
    }
}

#[test]
fn a_size_alone_can_fail_but_confirms_nothing() {
    let sized = changed(&package(), &[("/resources/1/hash", json!(""))]);
    audit("p", &sized).is("unverified", &[]).warns(&["no-checksum two.txt"]).verified(1, 2);
    audit("p", &with(&sized, "two.txt", "short")).is("damaged", &["size-mismatch two.txt"]);
}

#[test]
fn the_hash_none_of_frictionless_counts_as_absent() {
    let unhashed = changed(&package(), &[("/resources/1/hash", json!("sha256:None"))]);
    audit("p", &unhashed).is("unverified", &[]).verified(1, 2);
    let inline = changed(&unhashed, &[("/resources/1/path", Value::Null), ("/resources/1/data", json!([]))]);
    audit("p", &without(&inline, "two.txt")).intact().warns(&["record-tolerated"]);
}

#[test]
fn what_needs_no_checksum() {
    audit("p", &[package(), files(&[("README.md", ""), ("LICENSE", ""), (".DS_Store", "")])].concat())
        .intact()
        .warns(&["system-file .DS_Store"]);
    audit("p", &with(&package(), "scripts/README.md", "")).is("unverified", &[]).verified(2, 3);
}

#[test]
fn inline_and_remote_resources() {
    let second = |key, value| {
        without(&changed(&package(), &[("/resources/1/path", Value::Null), (key, value)]), "two.txt")
    };
    audit("p", &second("/resources/1/data", json!([[1]]))).intact();
    audit("p", &second("/resources/1/path", json!("https://example.org/two")))
        .is("unverified", &[])
        .warns(&["content-elsewhere"]);
}

/// The pointers of the MUSTs that a package of this one resource breaks.
fn broken_by(mut resource: Value) -> Vec<Value> {
    resource["name"] = "a".into();
    audit("p", &with_resource(resource, &Files::new())).values("rule-broken", "pointer")
}

#[test]
fn inline_data_is_json_or_text_of_a_stated_format() {
    for resource in [
        json!({ "data": { "a": 1 } }),
        json!({ "data": [1, 2] }),
        json!({ "data": "a,b", "format": "csv" }),
        json!({ "data": "a,b", "mediatype": "text/csv" }),
        json!({ "data": [["a"], { "a": 1 }], "type": "table" }),
    ] {
        assert_eq!(broken_by(resource.clone()), [""; 0], "{resource}");
    }
    for resource in [
        json!({ "data": 5 }),
        json!({ "data": true }),
        json!({ "data": null }),
        json!({ "data": "a,b" }),
        json!({ "data": { "a": 1 }, "type": "table" }),
        json!({ "data": [["a"], 1], "profile": "tabular-data-resource" }),
    ] {
        assert_eq!(broken_by(resource.clone()), ["/resources/0/data"], "{resource}");
    }
    audit("p", &changed(&package(), &[("/resources/0/data", json!(""))])).intact();
}

#[test]
fn only_the_schema_of_a_table_must_have_named_fields() {
    for (schema, below) in [
        (json!({}), ""),
        (json!({ "fields": {} }), ""),
        (json!({ "fields": ["a"] }), "/0"),
        (json!({ "fields": [{ "name": "a" }, { "type": "date" }] }), "/1/name"),
    ] {
        let pointers = broken_by(json!({ "data": [], "type": "table", "schema": schema }));
        assert_eq!(pointers, [format!("/resources/0/schema/fields{below}")]);
        assert_eq!(broken_by(json!({ "data": [], "schema": schema })), [""; 0]);
    }
}

#[test]
fn a_schema_or_a_dialect_in_a_file_must_be_in_the_package() {
    for key in ["schema", "dialect"] {
        let pointers = [format!("/resources/0/{key}"), format!("/resources/1/{key}")];
        let naming =
            |path: &str| changed(&package(), &[(&pointers[0], json!(path)), (&pointers[1], json!(path))]);
        for path in ["../../x.json", "/x.json", "file:///x.json"] {
            let report = audit("p", &naming(path));
            assert_eq!(report.is("invalid", &["unsafe-path"; 2]).values("unsafe-path", "pointer"), pointers);
        }
        audit("p", &naming("x.json")).is("damaged", &["member-missing x.json"]);
        audit("p", &with(&naming("x.json"), "x.json", "{}")).is("unverified", &[]);
        audit("p", &with(&naming("x.json"), "json/x.json", "{}")).is("unverified", &[]);
        for path in ["https://example.org/x.json", "two.txt#/a", "#/a"] {
            audit("p", &naming(path)).intact().warns(&[]);
        }
    }
    let shared = [("/schemas", json!({ "a": {} })), ("/resources/0/schema", json!("a"))];
    audit("p", &changed(&package(), &shared)).intact();
}

#[test]
fn each_version_has_its_own_schemes() {
    let source = |schema: Value, url: &str| {
        audit(
            "p",
            &changed(
                &package(),
                &[("/$schema", schema), ("/sources", json!([{ "title": "A", "path": url }]))],
            ),
        )
    };
    let two = || json!("https://datapackage.org/profiles/2.0/datapackage.json");
    source(two(), "FTP://example.org/a").intact();
    source(two(), "s3://example/a").is("invalid", &["rule-broken"]);
    source(json!("https://specs.frictionlessdata.io/schemas/data-package.json"), "ftp://example.org/a")
        .is("invalid", &["rule-broken"]);
    source(Value::Null, "s3://example/a").intact().says("http or https");
}

#[test]
fn parts_are_joined_either_way_in_any_order() {
    let parts = files(&[("c.csv", "id\n3\n"), ("a.csv", "id\n1\n"), ("b.csv", "id\n2\n")]);
    let package = |whole: &str| {
        with_resource(
            json!({ "name": "r", "path": ["a.csv", "b.csv", "c.csv"], "hash": hex("md5", whole.as_bytes()) }),
            &parts,
        )
    };
    for name in ["p.tar.gz", "p.zip"] {
        audit(name, &package("id\n1\nid\n2\nid\n3\n")).intact().says("one after another");
        let headless = package("id\n1\n2\n3\n");
        audit(name, &headless).intact().says("without the first line").verified(3, 3);
        audit(name, &with(&headless, "b.csv", "id\n7\n")).has("damaged", "checksum-mismatch b.csv");
        audit(name, &without(&headless, "b.csv")).is("damaged", &["member-missing b.csv"]);
        // The hash leaves this line out, so it cannot vouch for it.
        audit(name, &spoiled(&headless, "b.csv")).has("unverified", "no-checksum b.csv").verified(2, 3);
    }
}

#[test]
fn descriptors_as_people_save_them() {
    for bytes in as_saved(&text(&package(), DESCRIPTOR)) {
        audit("p", &with(&package(), DESCRIPTOR, bytes)).intact().verified(2, 2);
    }
    let yaml = format!("resources:\n  - name: a\n    path: a\n    hash: md5:{}\n", hex("md5", b"abc"));
    audit("p", &files(&[("datapackage.yaml", &yaml), ("a", "abc")])).has("intact", "record-tolerated");
}

#[test]
fn a_malformed_descriptor_is_reported_with_its_line() {
    let report = audit("p", &with(&package(), DESCRIPTOR, "{\n\"name\": \"a\",\n}"));
    assert_eq!(report.is("invalid", &["record-malformed"]).values("record-malformed", "line"), [3]);
}

#[test]
fn a_repeated_key_cannot_hide_a_claim() {
    let report =
        audit("p", &edited(&package(), DESCRIPTOR, "\"bytes\": 12,", "\"bytes\": 12, \"hash\": \"md5:00\","));
    assert_eq!(
        report.is("invalid", &["record-malformed"]).values("record-malformed", "pointer"),
        ["/resources/1/hash"]
    );
    audit("p", &edited(&package(), DESCRIPTOR, "\"id\":", "\"id\": \"old\", \"id\":"))
        .intact()
        .warns(&["record-tolerated"]);
}

#[test]
fn one_id_on_different_content_is_reported() {
    let scratch = Scratch::new();
    scratch.package("c/a.zip", &package()).package("c/b.tar", &packing::under("box", &package()));
    assert!(!scratch.json("verify c --no-ledger").exits(0).stdout.contains("duplicate-id"));
    scratch.package("c/c.zip", &with(&package(), "README", "Another."));
    assert!(scratch.json("verify c --no-ledger").exits(0).stdout.contains("duplicate-id"));
}

#[test]
#[cfg(not(feature = "json-schema"))]
fn a_build_without_json_schema_refuses_a_schema() {
    let scratch = Scratch::new();
    scratch.package("p", &package()).write("s.json", "{}");
    assert!(scratch.json("verify p --schema s.json").exits(2).stderr.contains("built without"));
}

#[test]
#[cfg(feature = "json-schema")]
fn a_custom_profile_is_applied_only_from_a_file() {
    let scratch = Scratch::new();
    scratch.package("p", &changed(&package(), &[("/$schema", json!("https://example.org/profile.json"))]));
    Audited(scratch.audit("p")).has("intact", "profile-not-applied");
    let schema = json!({ "allOf": [{ "$ref": "https://datapackage.org/profiles/2.0/datapackage.json" }], "properties": { "id": { "pattern": "^urn:" } } });
    let report = Audited(scratch.write("s.json", schema.to_string()).json("verify p --schema s.json").only());
    assert_eq!(report.is("invalid", &["schema-violation"]).values("schema-violation", "pointer"), ["/id"]);
    let reference = json!({ "$ref": format!("file://{}", scratch.path("s.json").display()) });
    assert!(
        scratch
            .write("r.json", reference.to_string())
            .json("verify p --schema r.json")
            .exits(2)
            .stderr
            .contains("never fetches")
    );
}
