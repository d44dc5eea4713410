//! Web archives in the WACZ format.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::{
    check::*,
    datapackage::changed,
    support::{
        Scratch,
        packing::{self, Files, files, hex},
    },
};

const DESCRIPTOR: &str = "datapackage.json";
const DIGEST: &str = "datapackage-digest.json";
const WARC: &str = "archive/Crawl-1.warc.gz";
const PAGES: &str = "pages/pages.jsonl";
const HEADING: &str = r#"{"format": "json-pages-1.0", "id": "pages"}"#;
const PAGE: &str = r#"{"url": "https://example.org/", "ts": "2020-10-07T21:22:36Z"}"#;

fn content() -> Files {
    let index = "org,example)/ 20201007212236 {}\n";
    let content = files(&[("indexes/index.cdxj", index), (PAGES, &format!("{HEADING}\n{PAGE}\n"))]);
    with(&content, WARC, packing::gzip(b"WARC/1.1\r\n"))
}

fn wacz_of(content: &Files) -> Files {
    packing::wacz(content, json!({}))
}

fn wacz() -> Files {
    wacz_of(&content())
}

/// The WACZ with another descriptor, and without the digest of the old one.
fn redescribed(changes: &[(&str, Value)]) -> Files {
    without(&changed(&wacz(), changes), DIGEST)
}

fn stored_zip(files: &Files) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in files {
        writer.start_file(name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn audit_wacz(files: &Files) -> Audited {
    audit_bytes("p.wacz", &stored_zip(files))
}

#[test]
fn both_versions_are_intact_and_every_file_is_checked() {
    let home = json!({ "url": "https://example.org/", "ts": "2020-10-07" });
    for properties in [json!({}), json!({ "profile": "wacz", "wacz_version": null, "home": home })] {
        let wacz = packing::wacz(&content(), properties);
        let report = audit_wacz(&wacz);
        assert_eq!(report.intact().verified(3, 3).0["standards"], json!(["datapackage", "wacz"]));
        assert!(!report.mentions("not fetched"));
        audit_wacz(&spoiled(&wacz, WARC)).is("damaged", &[&format!("checksum-mismatch {WARC}")]);
        for name in containers() {
            audit(&name, &packing::under("top", &wacz)).intact().verified(3, 3);
        }
    }
}

#[test]
fn a_wacz_holds_the_digest_of_its_descriptor() {
    audit_wacz(&edited(&wacz(), DESCRIPTOR, "1.1.1", "1.1.0"))
        .is("damaged", &["checksum-mismatch datapackage.json"]);
    audit("p", &without(&wacz(), DESCRIPTOR)).is("damaged", &["member-missing datapackage.json"]);
    audit_wacz(&without(&wacz(), DIGEST)).intact();
    let report = audit_wacz(&edited(&wacz(), DIGEST, DESCRIPTOR, "other.json"));
    assert_eq!(report.is("invalid", &["rule-broken"]).values("rule-broken", "pointer"), ["/path"]);
}

#[test]
fn each_folder_holds_its_own_kind_of_file_and_no_other() {
    for (folder, required) in [("archive", "*.warc"), ("indexes", "*.cdx"), ("pages", "pages.jsonl")] {
        audit_wacz(&wacz_of(&without(&content(), folder)))
            .is("invalid", &[&format!("record-missing {folder}/{required}")]);
        let custom = format!("{folder}/notes.txt");
        audit_wacz(&wacz_of(&with(&content(), &custom, "a")))
            .is("invalid", &[&format!("rule-broken {custom}")]);
    }
    let only_lookup = with(&without(&content(), "indexes"), "indexes/index.idx", "");
    audit_wacz(&wacz_of(&only_lookup)).is("invalid", &["record-missing indexes/*.cdx"]);
    audit_wacz(&wacz_of(&with(&content(), "archive/a.gz", "a"))).is("invalid", &["rule-broken archive/a.gz"]);
    let further =
        ["archive/b.WARC", "indexes/index.cdx.gz", "indexes/index.idx", "pages/b.jsonl", "logs/a.log"];
    audit_wacz(&wacz_of(&[content(), files(&further.map(|name| (name, "")))].concat())).intact();
}

#[test]
fn every_file_is_listed_with_its_hash_and_size() {
    for name in ["logs/a.log", "README.md", "archive/b.warc"] {
        audit_wacz(&with(&wacz(), name, "a")).is("invalid", &[&format!("member-unlisted {name}")]);
    }
    audit("p", &with(&wacz(), "archive/.DS_Store", "")).has("intact", "system-file archive/.DS_Store");
    for pointer in ["/resources/0/hash", "/resources/0/bytes"] {
        let report = audit_wacz(&redescribed(&[(pointer, Value::Null)]));
        assert_eq!(report.is("invalid", &["rule-broken"]).values("rule-broken", "pointer"), [pointer]);
    }
}

#[test]
fn each_must_of_the_descriptor_is_reported_at_its_pointer() {
    let home = |home| json!({ "profile": "wacz", "home": home });
    for (properties, pointer) in [
        (json!({ "profile": "other" }), "/profile"),
        (json!({ "wacz_version": 1.1 }), "/wacz_version"),
        (home(json!({ "ts": "2020-10-07T21:22:36Z" })), "/home/url"),
        (home(json!({ "url": "https://example.org/", "ts": "20201007" })), "/home/ts"),
    ] {
        let report = audit_wacz(&packing::wacz(&content(), properties));
        assert_eq!(report.is("invalid", &["rule-broken"]).values("rule-broken", "pointer"), [pointer]);
    }
}

#[test]
fn what_real_tools_write_is_tolerated() {
    for pointer in ["/profile", "/resources/0/name"] {
        let report = audit_wacz(&redescribed(&[(pointer, Value::Null)]));
        assert_eq!(report.intact().values("record-tolerated", "pointer"), [pointer]);
    }
    let inner = stored_zip(&wacz());
    let resource = json!({ "name": "Crawl.wacz", "path": "Crawl.wacz", "hash": hex("sha256", &inner) });
    let descriptor = json!({ "profile": "multi-wacz-package", "resources": [resource] }).to_string();
    audit_wacz(&with(&files(&[(DESCRIPTOR, &descriptor)]), "Crawl.wacz", inner)).intact().verified(1, 1);
}

#[test]
fn each_page_has_a_url() {
    let listing = |name, lines: &str| wacz_of(&with(&content(), name, lines));
    for name in [PAGES, "pages/extraPages.jsonl"] {
        for (line, code) in [
            ("{", "record-malformed"),
            ("[1, 2, 3]", "record-malformed"),
            (r#"{"title": "A"}"#, "rule-broken"),
            (r#"{"url": 1}"#, "rule-broken"),
        ] {
            let report = audit("p.tar.gz", &listing(name, &format!("{HEADING}\n{line}\n{PAGE}")));
            assert_eq!(report.is("invalid", &[code]).values(code, "line"), [2]);
        }
    }
    for lines in [String::new(), HEADING.into(), format!("\u{feff}{PAGE}\r\n\r\n{PAGE}\r\n")] {
        assert!(!audit_wacz(&listing(PAGES, &lines)).intact().mentions("page"));
    }
    let untimed = format!("{PAGE}\n{{\"url\": \"a\"}}\n{{\"url\": \"a\", \"ts\": 2020}}");
    assert_eq!(audit_wacz(&listing(PAGES, &untimed)).intact().values("record-tolerated", "line"), [2]);
    // Outside a WACZ, a file of that name is only content.
    audit("p", &packing::data_package(&files(&[(PAGES, "{")]), json!({}))).intact().verified(1, 1);
}

#[test]
fn a_page_past_the_limit_is_refused_and_the_rest_is_checked() {
    let long = with(&wacz(), "pages/extraPages.jsonl", vec![b' '; (256 << 20) + 1]);
    audit("p", &long).has("unreadable", "limit-exceeded").says("longer than 256").verified(3, 4);
}

#[test]
fn a_file_named_as_a_wacz_is_one_that_can_be_replayed() {
    audit_bytes("p.wacz", &packing::zip(&wacz())).is("invalid", &[&format!("rule-broken {WARC}")]);
    let plain = wacz_of(&with(&without(&content(), WARC), "archive/a.warc", "WARC/1.1\r\n".repeat(9)));
    audit_bytes("p.wacz", &packing::zip(&plain)).intact().warns(&["advice-ignored archive/a.warc"]);
    audit_bytes("p.wacz", &packing::tar(&wacz())).is("invalid", &["rule-broken"]).says("must be a zip");
    audit_wacz(&packing::under("top", &wacz())).has("invalid", "record-missing datapackage.json");
    audit_wacz(&content()).is("invalid", &["record-missing datapackage.json"]);
    audit_wacz(&packing::wacz(&content(), json!({ "wacz_version": null })))
        .has("invalid", "rule-broken")
        .says("wacz_version");
    audit_wacz(&with(&content(), "webarchive.yaml", "")).is("unverified", &[]);
}

#[test]
fn a_wacz_may_be_the_payload_of_a_bag() {
    audit("p", &packing::bag(&wacz(), &["md5"], "")).intact().verified(5, 5);
    audit("p", &packing::bag(&wacz_of(&without(&content(), "pages")), &["md5"], ""))
        .is("invalid", &["record-missing data/pages/pages.jsonl"]);
}

#[test]
fn a_wacz_under_another_name_is_not_recompressed() {
    let scratch = Scratch::new();
    let wacz = packing::wacz(&content(), json!({ "profile": "wacz", "wacz_version": null }));
    scratch.write("in/a.zip", stored_zip(&wacz)).package("in/b.tar", &wacz);
    let ran = scratch.json("repack in --to out --recompress").exits(0);
    assert_eq!(ran.each("outcome"), ["in/a.zip skipped", "in/b.tar repacked"]);
    Audited(scratch.audit("out/b.zip")).intact();
}
