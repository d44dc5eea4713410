//! `--profile aip`, one case for each rule.

use serde_json::{Value, json};

use crate::{
    check::*,
    craft,
    support::{
        Scratch,
        packing::{self, Files, files},
    },
};

fn aip(names: &[&str], properties: Value) -> Files {
    packing::data_package(&files(&Vec::from_iter(names.iter().map(|name| (*name, "text")))), properties)
}

fn profiled(name: &str, bytes: &[u8]) -> Audited {
    let scratch = Scratch::new();
    Audited(scratch.write(name, bytes).audit(name)).intact();
    Audited(scratch.json(&format!("verify {name} --profile aip")).only())
}

#[test]
fn each_rule_has_its_code() {
    let id = || json!({ "id": "urn:uuid:1234" });
    let sound = aip(&["txt/1.txt"], id());
    let zipped = |files: &Files| profiled("maps-1234.zip", &packing::zip(files));
    zipped(&sound).intact();
    profiled("1234.tar", &packing::tar(&sound)).is("invalid", &["aip-container"]);
    profiled("1234.zip", &[b"MZ", &packing::zip(&sound)[..]].concat())
        .is("invalid", &["aip-self-extracting"]);
    profiled("maps.zip", &packing::zip(&sound)).is("invalid", &["aip-name"]);
    zipped(&packing::under("box", &sound)).is("invalid", &["aip-layout"]);
    zipped(&aip(&["1.txt"], id())).is("invalid", &["aip-layout 1.txt"]);
    zipped(&aip(&["txt/1"], id())).is("invalid", &["aip-member-name txt/1"]);
    zipped(&aip(&["tiff/1.tiff", "tiff/2.tif"], id())).is("invalid", &["aip-member-name tiff/2.tif"]);
    zipped(&aip(&["txt/1.txt"], json!({ "id": "1234", "last_audit": "2004" })))
        .is("invalid", &["aip-mutable-metadata"]);
    zipped(&aip(&["txt/1.txt"], json!({}))).is("invalid", &["aip-metadata"]);

    let mut entries =
        craft::stored(&packing::data_package(&files(&[("txt/1.txt", &"text ".repeat(500))]), id()));
    profiled("1234.zip", &craft::zip_of(&entries)).has("invalid", "aip-compression txt/1.txt");
    (entries[1].method, entries[1].packed) = (12, packing::bzip2(&entries[1].packed));
    profiled("1234.zip", &craft::zip_of(&entries)).has("invalid", "aip-container txt/1.txt");
}
