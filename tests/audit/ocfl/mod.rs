//! OCFL objects and storage roots. This file has what their tests share.

mod inventories;
mod layout;
mod mutable_head;
mod peers;
mod storage_root;

use serde_json::Value;

use crate::{
    check::*,
    support::{
        packing::{self, Files},
        payload,
    },
};

const INVENTORY: &str = "inventory.json";
const SECOND: &str = "v1/content/two.txt";

/// One version, with an inventory only in the root.
fn object() -> Files {
    packing::ocfl(&payload(), "ark:/1/2")
}

/// The second version adds a file, and the third only removes one. Each has its inventory.
fn three_versions() -> Files {
    let second = with(&payload(), "three.txt", "The third.\n");
    packing::ocfl_versions(&[payload(), second.clone(), without(&second, "two.txt")], "ark:/1/2")
}

/// The digest of [`SECOND`].
fn second_digest() -> String {
    packing::hex("sha512", b"The second.\n")
}

/// The object with the inventory in one folder changed, and a sidecar to match. `folder` ends in a slash, or is
/// empty for the root.
fn changed(object: &Files, folder: &str, change: impl FnOnce(&mut Value)) -> Files {
    let path = format!("{folder}{INVENTORY}");
    let mut inventory = serde_json::from_str(&text(object, &path)).unwrap();
    change(&mut inventory);
    let records = packing::ocfl_inventory(&inventory).into_iter();
    let mut object = without(object, &path);
    object.extend(records.map(|(name, bytes)| (format!("{folder}{name}"), bytes)));
    object
}

/// The object with a root inventory of these bytes, and a sidecar to match.
fn with_inventory(object: &Files, bytes: impl AsRef<[u8]>) -> Files {
    let sidecar = format!("{} {INVENTORY}\n", packing::hex("sha512", bytes.as_ref()));
    with(&with(object, INVENTORY, bytes), "inventory.json.sha512", sidecar)
}

fn remove(object: &mut Value, key: &str) -> Value {
    object.as_object_mut().unwrap().remove(key).unwrap()
}

/// The validation codes that the findings of one severity start with, sorted and each once.
fn cited(report: &Audited, severity: &str) -> String {
    let mut codes = std::collections::BTreeSet::new();
    for finding in report.0["findings"].as_array().unwrap() {
        let message = finding["message"].as_str().unwrap();
        match message.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((cited, _)) if finding["severity"] == severity => codes.extend(cited.split(", ")),
            Some(_) => {}
            None => assert_ne!(finding["severity"], "error", "an error without a code: {finding}"),
        }
    }
    Vec::from_iter(codes).join(" ")
}

/// The verdict, and the codes of all the errors.
#[track_caller]
fn fails(object: &Files, verdict: &str, codes: &str) {
    let report = audit("p", object);
    let outcome = (report.0["verdict"].as_str().unwrap(), cited(&report, "error"));
    assert_eq!(outcome, (verdict, codes.into()), "{}", report.0);
}
