//! Files that earlier versions wrote must open whole. `fixtures/formats/make.sh` makes them.

use serde_json::json;

use crate::{common::*, support::project};

fn version_1() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("cp '{}'/* .; chmod u+w *", project("fixtures/formats/v1").display()));
    scratch
}

#[test]
fn a_zip_and_its_receipt() {
    let scratch = version_1();
    let report = scratch.audit("letters.zip");
    assert_eq!((&report["verdict"], &report["verified"]), (&json!("intact"), &json!(2)));
    let report = scratch.json("repack letters.tar --to .").exits(0).only();
    assert_eq!([&report["outcome"], &report["verdict"]], ["done-before", "unverified"]);
    assert_eq!(findings(&scratch.audit("salvaged.zip"), "error"), ["migrated-damaged"]);
}

#[test]
fn a_receipt_with_keys_and_codes_of_a_later_version() {
    let scratch = version_1();
    let mut receipt = scratch.receipt("letters.zip");
    receipt["later"] = json!(true);
    receipt["source"]["findings"] = json!([{ "severity": "note", "code": "later", "message": "" }]);
    scratch.write("letters.zip.receipt.json", receipt.to_string());
    assert_eq!(scratch.audit("letters.zip")["verdict"], "intact");
}

#[test]
fn a_ledger_with_every_kind_of_event() {
    let scratch = version_1();
    let history = scratch.json("history --ledger ledger.sqlite").exits(0);
    let states = [
        "/archive/new/letters.zip present",
        "/archive/old/gone.tar removed",
        "/archive/old/letters.tar migrated",
        "/archive/old/moved.tar present",
    ];
    assert_eq!(history.each("state"), states);
    scratch.words("ledger merge ledger.sqlite").exits(0);
    assert_eq!(scratch.json("history").stdout, history.stdout);
    assert_eq!(
        scratch.events("/archive/old/moved.tar"),
        ["audit unverified", "audit changed", "accept unverified", "moved-from", "audit unchanged"]
    );
}

#[test]
fn the_baselines_of_a_ledger() {
    let scratch = version_1();
    let here = scratch.path("").canonicalize().unwrap().join("letters.zip");
    let ledger = rusqlite::Connection::open(scratch.path("ledger.sqlite")).unwrap();
    let relocate = "UPDATE package SET path = ?1 WHERE path = CAST('/archive/new/letters.zip' AS BLOB)";
    assert_eq!(ledger.execute(relocate, [here.as_os_str().as_encoded_bytes()]).unwrap(), 1);
    scratch.sh("rm *.json");
    let verify = || scratch.json("verify letters.zip --ledger ledger.sqlite").only();
    assert_eq!(verify()["verdict"], "unchanged");
    scratch.package("letters.zip", &packing::files(&[("one.txt", "One.\n"), ("two.txt", "Other.\n")]));
    assert_eq!(findings(&verify(), "error"), ["member-changed two.txt"]);
}
