//! `list` and `show` describe, and verify nothing.

use serde_json::json;

use crate::{
    check::*,
    craft,
    support::{Scratch, packing, payload},
};

fn package() -> packing::Files {
    let properties = json!({ "id": "box-1", "name": "letters", "title": "Letters", "shelf": 7, "contributors": [{ "title": "A. Clerk", "role": "author" }] });
    packing::data_package(&payload(), properties)
}

#[test]
fn every_container_is_described_alike() {
    for name in containers() {
        let scratch = Scratch::new();
        let mut wrapped = packing::under("box", &spoiled(&package(), "two.txt"));
        wrapped.reverse();
        let listed = scratch.package(&name, &wrapped).json(&format!("list {name}")).exits(0).only();
        assert_eq!(
            json!([listed["id"], listed["name"], listed["title"], listed["standards"], listed["verdict"]]),
            json!(["box-1", "letters", "Letters", ["datapackage"], null])
        );
        let path = listed["path"].as_str().unwrap();
        let shown = scratch.json(&format!("show {path}")).exits(0).only();
        assert_eq!(shown["resources"][1]["paths"], json!(["two.txt"]));
        assert_eq!(
            shown["properties"].as_array().unwrap()[1..],
            [json!(["shelf", "7"]), json!(["contributor", "A. Clerk, author"])]
        );
        assert!(scratch.fonds(&["show", path]).exits(0).stdout.contains("letters/one.txt"));
    }
}

#[test]
fn a_zip_is_described_without_its_payload() {
    let mut entries = craft::stored(&package());
    entries[1].packed[0] ^= 1;
    let scratch = Scratch::new();
    assert_eq!(
        scratch.write("p.zip", craft::zip_of(&entries)).json("list p.zip").exits(0).only()["title"],
        "Letters"
    );
    scratch.json("verify p.zip").exits(1);
}

#[test]
fn only_what_cannot_be_read_fails_a_listing() {
    let scratch = Scratch::new();
    scratch.write("empty.zip", "").package("malformed.zip", &with(&package(), "datapackage.json", "{"));
    for command in ["list empty.zip", "show empty.zip"] {
        scratch.json(command).exits(1);
    }
    assert_eq!(
        crate::support::findings(&scratch.json("list malformed.zip").exits(0).only(), "error"),
        ["record-malformed"]
    );
}
