//! OCFL objects: fixity and completeness.

use serde_json::{Value, json};

use crate::{
    check::*,
    support::{
        packing::{self, Files},
        payload,
    },
};

const INVENTORY: &str = "inventory.json";
const SECOND: &str = "v1/content/two.txt";

fn object() -> Files {
    packing::ocfl(&payload(), "ark:/1/2")
}

fn changed(change: impl FnOnce(&mut Value)) -> Files {
    let mut inventory = serde_json::from_str(&text(&object(), INVENTORY)).unwrap();
    change(&mut inventory);
    let sidecar = format!("{} {INVENTORY}\n", packing::hex("sha512", inventory.to_string().as_bytes()));
    with(&with(&object(), INVENTORY, inventory.to_string()), "inventory.json.sha512", sidecar)
}

#[test]
fn content_must_match_be_there_and_be_listed() {
    assert_eq!(
        audit("p", &with(&with(&object(), "logs/audit.log", ""), "extensions/x/config.json", ""))
            .intact()
            .verified(2, 2)
            .0["id"],
        "ark:/1/2"
    );
    audit("p", &spoiled(&object(), SECOND)).is("damaged", &["checksum-mismatch v1/content/two.txt"]);
    audit("p", &without(&object(), SECOND)).is("damaged", &["member-missing v1/content/two.txt"]);
    audit("p", &with(&object(), "v1/content/new", "")).is("invalid", &["member-unlisted v1/content/new"]);
    audit("p", &with(&object(), "v2/content/new", "")).has("unverified", "no-checksum v2/content/new");
}

#[test]
fn each_inventory_is_held_to_its_own_digest() {
    audit("p", &edited(&object(), INVENTORY, "Ingest", "ingest"))
        .is("damaged", &["checksum-mismatch inventory.json"]);
    let versioned = [object(), packing::under("v1", &object()[1..3].into())].concat();
    audit("p", &versioned).intact();
    audit("p", &edited(&versioned, "v1/inventory.json", "Ingest", "ingest"))
        .is("damaged", &["checksum-mismatch v1/inventory.json"]);
}

#[test]
fn required_files() {
    for name in ["inventory.json.sha512", "0=ocfl_object_1.1", INVENTORY] {
        audit("p", &without(&object(), name)).is("invalid", &[&format!("record-missing {name}")]);
    }
}

#[test]
fn the_fixity_block_is_checked_too() {
    let with_md5 = |bytes: &[u8]| {
        changed(|inventory| inventory["fixity"] = json!({ "md5": { packing::hex("md5", bytes): [SECOND] } }))
    };
    audit("p", &with_md5(b"The second.\n")).intact();
    audit("p", &with_md5(b"other")).is("damaged", &["checksum-mismatch v1/content/two.txt"]);
}

#[test]
fn a_state_may_name_only_stored_content() {
    audit("p", &changed(|inventory| inventory["versions"]["v1"]["state"]["ab".repeat(64)] = json!(["lost"])))
        .is("invalid", &["rule-broken"]);
}

#[test]
fn another_inventory_makes_no_object() {
    assert_eq!(
        audit("p.zip", &listed(&packing::files(&[(INVENTORY, "{\"shelves\": 3}")]))).intact().0["standards"],
        json!(["checksums"])
    );
}
