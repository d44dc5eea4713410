//! RO-Crates: what their entities claim, and what their root dataset says.

use serde_json::{Value, json};

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, Files},
        payload,
    },
};

const RECORD: &str = "ro-crate-metadata.json";
const SECOND: &str = "two.txt";
const MISMATCH: &str = "checksum-mismatch two.txt";

fn sound() -> Files {
    packing::ro_crate(&payload(), "ark:/1/2", "Letters")
}

/// The graph has the metadata descriptor, the root dataset, `letters/one.txt` and `two.txt`, in that order.
fn changed(change: impl FnOnce(&mut Vec<Value>)) -> Files {
    let mut record: Value = serde_json::from_str(&text(&sound(), RECORD)).unwrap();
    change(record["@graph"].as_array_mut().unwrap());
    with(&sound(), RECORD, record.to_string())
}

fn with_entity(entity: Value) -> Files {
    changed(|graph| graph.push(entity))
}

fn with_preview(files: &Files) -> Files {
    with(&with(files, "ro-crate-preview.html", "<html>"), "ro-crate-preview_files/a.css", "p {}")
}

#[test]
fn files_must_match_and_be_there_but_need_not_be_listed() {
    for name in containers() {
        assert_eq!(
            audit(&name, &sound()).intact().warns(&[]).verified(2, 2).0["standards"],
            json!(["rocrate"])
        );
    }
    let report = audit("p", &spoiled(&sound(), SECOND));
    assert_eq!(report.is("damaged", &[MISMATCH]).values("checksum-mismatch", "pointer"), ["/@graph/3"]);
    audit("p", &without(&sound(), SECOND)).is("damaged", &["member-missing two.txt"]);
    audit("p", &with(&sound(), "new", "x")).is("unverified", &[]).warns(&["no-checksum new"]);
}

#[test]
fn digests_and_sizes_are_optional() {
    let sized = |size: Value| {
        changed(|graph| graph[3] = json!({ "@id": SECOND, "@type": "File", "contentSize": size }))
    };
    for size in [json!(12), json!("12"), json!("1.2 MB"), json!(null)] {
        audit("p", &sized(size)).is("unverified", &[]).verified(1, 2);
    }
    audit("p", &sized(json!("13"))).is("damaged", &["size-mismatch two.txt"]);
    audit("p", &without(&sized(json!(null)), SECOND)).is("damaged", &["member-missing two.txt"]);
    audit("p", &edited(&sound(), RECORD, "sha256", "comment")).is("unverified", &[]).verified(0, 2);
}

#[test]
fn a_digest_is_checked_in_any_form_and_on_any_type() {
    for kind in [json!(["SoftwareSourceCode", "File"]), json!("ImageObject"), json!(null)] {
        let files = changed(|graph| {
            graph[3]["@type"] = kind;
            graph[3]["sha256"] = json!([{ "@value": graph[3]["sha256"] }]);
        });
        audit("p", &spoiled(&files, SECOND)).is("damaged", &[MISMATCH]);
    }
    audit("p", &with_entity(json!({ "@id": SECOND, "sha256": "ab".repeat(32) }))).is("damaged", &[MISMATCH]);
}

#[test]
fn ids_are_percent_encoded() {
    let names = [("a b", "1"), ("a%20b", "2"), ("no#1", "3"), ("Häme", "4"), ("~a", "5"), ("to:do", "6")];
    let files = packing::ro_crate(&packing::files(&names), "i", "t");
    audit("p.zip", &files).intact().warns(&[]).verified(6, 6);
    audit("p.zip", &without(&files, "a b")).is("damaged", &["member-missing a b"]);
}

#[test]
fn ids_that_name_no_member() {
    let file = |id: &str| audit("p", &with_entity(json!({ "@id": id, "@type": "File" })));
    for id in ["https://example.org/a.tif", "urn:uuid:1", "file:///data/a.tif"] {
        file(id).is("unverified", &[]).warns(&["content-elsewhere"]);
    }
    for id in ["../a", "%2E%2E/a", "/two.txt", "C:/a"] {
        file(id).is("invalid", &["unsafe-path"]);
    }
    for id in ["#planned", "_:b0", "two.txt#line=1"] {
        file(id).intact().warns(&[]);
    }
}

#[test]
fn a_folder_must_be_there() {
    let folder = |id: &str| with_entity(json!({ "@id": id, "@type": "Dataset", "contentSize": "31" }));
    audit("p.zip", &folder("letters/")).intact().warns(&[]);
    audit("p.zip", &folder("https://example.org/other-crate/")).intact().warns(&[]);
    audit("p.zip", &folder("maps/")).is("damaged", &["member-missing maps"]);
    audit("p.zip", &edited(&sound(), RECORD, "\"./\"", "\"letters-1794/\"")).intact();
}

#[test]
fn what_is_restored_passes_again() {
    let mut files = packing::ro_crate(&packing::files(&[("a b", "1")]), "i", "t");
    files = edited(&files, RECORD, "\"@graph\": [", r#""@graph": [{"@id": "maps/", "@type": "Dataset"},"#);
    let scratch = Scratch::new();
    scratch.package("p.zip", &without(&files, "a b")).json("verify p.zip --ledger l.sqlite").exits(1);
    scratch.package("p.zip", &with(&files, "maps/1.tif", "2"));
    let report = Audited(scratch.json("verify p.zip --ledger l.sqlite").only());
    assert!(report.values("failed-before", "member").is_empty(), "{}", report.0);
}

#[test]
fn the_preview_is_not_content() {
    audit("p", &with_preview(&sound())).intact().warns(&[]).verified(2, 2);
    audit("p", &with(&sound(), "letters/ro-crate-preview.html", "x")).is("unverified", &[]);
}

#[test]
fn the_root_dataset_describes_the_package() {
    let files = changed(|graph| {
        graph[1]["keywords"] = json!(["ferries, tolls,", "1820"]);
        graph.push(json!({ "@id": "letters/", "@type": "Dataset", "name": "Not the root" }));
        graph.reverse();
    });
    let scratch = Scratch::new();
    let shown = scratch.package("p", &files).json("show p").only();
    assert_eq!([&shown["id"], &shown["title"]], ["ark:/1/2", "Letters"]);
    assert_eq!(shown["keywords"], json!(["ferries", "tolls", "1820"]));
    assert_eq!(shown["description"], "A crate for tests.");
}

#[test]
fn an_identifier_has_several_forms() {
    let doi = "https://doi.org/10.1000/1";
    let referring = |id: &str| {
        changed(|graph| {
            graph[1]["identifier"] = json!({ "@id": id });
            graph.push(json!({ "@id": "#id", "@type": "PropertyValue", "value": "doi:10.1000/1" }));
        })
    };
    assert_eq!(audit("p", &referring("#id")).intact().0["id"], "doi:10.1000/1");
    assert_eq!(audit("p", &referring(doi)).intact().0["id"], doi);
    let without_identifier = changed(|graph| graph[1]["identifier"] = json!(null));
    assert_eq!(audit("p", &without_identifier).intact().0["id"], json!(null));
    assert_eq!(audit("p", &edited(&without_identifier, RECORD, "./", doi)).intact().0["id"], doi);
}

#[test]
fn version_1_0_has_another_name() {
    let legacy = "ro-crate-metadata.jsonld";
    let files = with(&payload(), legacy, text(&sound(), RECORD).replace(RECORD, legacy));
    assert_eq!(audit("p", &files).intact().0["title"], "Letters");
    audit("p", &with(&sound(), legacy, "{")).is("unverified", &[]).verified(2, 3);
}

#[test]
fn a_crate_may_be_the_payload_of_a_bag() {
    let bag = packing::bag(&with_preview(&sound()), &["md5"], "");
    let report = audit("p.tar.gz", &bag);
    assert_eq!(report.intact().warns(&[]).0["standards"], json!(["rocrate", "bagit"]));
    assert_eq!(report.0["title"], "Letters");
    audit("p", &with(&bag, "data/ro-crate-preview_files/new", ""))
        .has("invalid", "member-unlisted data/ro-crate-preview_files/new");
    audit("p", &packing::bag(&spoiled(&sound(), SECOND), &["md5"], ""))
        .is("damaged", &["checksum-mismatch data/two.txt"]);
}

#[test]
fn a_bad_entity_is_pointed_to_and_the_others_are_checked() {
    let deep = format!(r#"{{"@id":"a","b":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    for (entity, pointer) in [
        ("3", "/@graph/0"),
        (r#"{"@type":"File"}"#, "/@graph/0"),
        (r#"{"@id":"two.txt","sha256":"abc"}"#, "/@graph/0"),
        (r#"{"@id":"two.txt","sha256":7}"#, "/@graph/0"),
        (r#"{"@id":"two.txt","sha256":["a","b"]}"#, "/@graph/0"),
        (r#"{"@id":"lost","@id":"two.txt"}"#, "/@graph/0/@id"),
        (&deep, "/@graph/0"),
    ] {
        let files = edited(&sound(), RECORD, "\"@graph\": [", &format!("\"@graph\": [{entity},"));
        let report = audit("p", &files);
        report.is("invalid", &["record-malformed"]).verified(2, 2);
        assert_eq!(report.values("record-malformed", "record"), [RECORD]);
        assert_eq!(report.values("record-malformed", "pointer"), [pointer]);
    }
}

#[test]
fn the_root_dataset_must_be_found() {
    for (files, pointer) in [
        (changed(|graph| _ = graph.remove(0)), "/@graph"),
        (changed(|graph| _ = graph.remove(1)), "/@graph/0"),
        (changed(|graph| graph[1]["@type"] = json!("Person")), "/@graph/1"),
    ] {
        let report = audit("p", &files);
        report.is("invalid", &["rule-broken"]).verified(2, 2);
        assert_eq!(report.values("rule-broken", "pointer"), [pointer]);
    }
}

#[test]
fn an_unreadable_record_leaves_the_other_records_in_force() {
    for (record, key, place) in [
        ("{\n\"@graph\": [\n{]}", "line", json!(3)),
        ("{\"@graph\": {}}", "pointer", json!("/@graph")),
        ("[]", "pointer", json!("/@graph")),
    ] {
        let report = audit("p", &with(&sample(), RECORD, record));
        report.is("invalid", &["record-malformed"]).verified(2, 2);
        assert_eq!(report.values("record-malformed", key), [place]);
    }
}

#[test]
fn the_way_it_was_saved_changes_nothing() {
    for saved in as_saved(&text(&sound(), RECORD)) {
        audit("p", &with(&sound(), RECORD, saved)).intact().warns(&[]).verified(2, 2);
    }
}
