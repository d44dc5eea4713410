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

fn version_of(scratch: &Scratch, ledger: &str) -> i32 {
    let ledger = rusqlite::Connection::open(scratch.path(ledger)).unwrap();
    ledger.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

#[test]
fn a_ledger_of_version_1_is_upgraded_by_the_first_write_with_all_its_history() {
    let scratch = version_1();
    let (bytes, history) =
        (scratch.read("ledger.sqlite"), scratch.json("history --ledger ledger.sqlite").stdout);
    for command in
        ["cat letters.zip one.txt", "accept letters.zip --dry-run", "repack letters.tar --to o --dry-run"]
    {
        scratch.exits(&format!("{command} --ledger ledger.sqlite"), 0);
    }
    scratch.exits("verify letters.zip --baselines ledger.sqlite", 0);
    assert!(scratch.read("ledger.sqlite") == bytes && version_of(&scratch, "ledger.sqlite") == 1);
    scratch.exits("verify salvaged.zip --ledger ledger.sqlite", 1);
    assert_eq!(version_of(&scratch, "ledger.sqlite"), 2);
    assert_eq!(scratch.json("history /archive --ledger ledger.sqlite").stdout, history);
    scratch.fails(
        "verify /archive --ledger ledger.sqlite",
        &["/archive/new/letters.zip missing", "/archive/old/moved.tar missing"],
    );
}

#[test]
fn an_upgrade_that_fails_leaves_the_ledger_as_it_was() {
    let scratch = version_1();
    rusqlite::Connection::open(scratch.path("ledger.sqlite"))
        .unwrap()
        .execute_batch("CREATE TABLE link (taken)")
        .unwrap();
    let bytes = scratch.read("ledger.sqlite");
    scratch.exits("verify letters.zip --ledger ledger.sqlite", 2);
    assert!(scratch.read("ledger.sqlite") == bytes);
}

/// Takes a ledger back to what version 1 would have written.
fn downgrade(scratch: &Scratch) {
    let columns = [
        ("event", "stamp"),
        ("event", "facts"),
        ("package", "name"),
        ("package", "stamp"),
        ("package", "failed_content"),
        ("package", "more"),
    ];
    let drops = columns.map(|(table, column)| format!("ALTER TABLE {table} DROP COLUMN {column};")).concat();
    let script = format!(
        "DROP INDEX package_by_name; DROP INDEX package_by_failure; DROP TABLE link; DROP TABLE relocation; {drops} PRAGMA user_version = 1"
    );
    rusqlite::Connection::open(scratch.ledger()).unwrap().execute_batch(&script).unwrap();
}

#[test]
fn the_failures_and_migrations_of_version_1_carry_over() {
    for options in ["", " --ledger merged --baselines ../ledger.sqlite"] {
        let scratch = Scratch::new();
        scratch.bare("c/s/a.tar", "good").list_of("c/MD5SUMS", "c", &["s/a.tar"]).bare("c/s/a.tar", "evil");
        scratch
            .package("c/b.tar", &packing::under("box", &bag("b")))
            .package("c/d.tar", &bag("d"))
            .exits("verify c", 1);
        downgrade(scratch.then("fonds repack c/b.tar --to o --strip-root; rm c/b.tar c/MD5SUMS"));
        scratch.expect(&format!("verify c --due 1y{options}"), 1, &["c/s/a.tar damaged"]);
    }
}

#[test]
fn a_ledger_of_version_2_with_every_kind_of_event() {
    let scratch = Scratch::new();
    scratch.sh(&format!("cp '{}'/* .; chmod u+w *", project("fixtures/formats/v2").display()));
    let history = scratch.json("history --ledger ledger.sqlite").exits(0).stdout;
    scratch.exits("ledger merge ledger.sqlite", 0);
    assert_eq!(scratch.json("history").stdout, history);
    let kinds = "audit accept retire moved-from migrated-to migrated-from retired-migrated inherited found-at accept-list";
    kinds.split(' ').for_each(|kind| holds(&history, &format!(r#""event":"{kind}""#)));
    assert_eq!(scratch.events("/archive/kept/typo.tar"), ["audit missing", "release"]);
    assert_eq!(
        scratch.events("/archive/mounted/rotten.tar"),
        ["audit damaged", "inherited", "audit damaged"]
    );
    assert_eq!(scratch.audit("letters.zip")["verdict"], "intact");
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

/// Makes a ledger that knows `c/a.tar.lz4` as a loose file, as a version without that codec would have.
fn a_package_with_the_baseline_of_a_loose_file() -> Scratch {
    let scratch = Scratch::new();
    scratch.package("a.tar.lz4", &packing::files(&[("one.txt", "One.\n")]));
    scratch.sh("mkdir c; mv a.tar.lz4 c/a.docx");
    scratch.exits("verify c", 3);
    scratch.sh("mv c/a.docx c/a.tar.lz4");

    let path = scratch.path("c/a.tar.lz4").canonicalize().unwrap();
    let ledger = rusqlite::Connection::open(scratch.ledger()).unwrap();
    let rename = "UPDATE package SET path = ?1, name = CAST('a.tar.lz4' AS BLOB)";
    assert_eq!(ledger.execute(rename, [path.as_os_str().as_encoded_bytes()]).unwrap(), 1);
    scratch
}

#[test]
fn a_loose_file_that_is_now_read_as_a_package_has_not_changed() {
    let scratch = a_package_with_the_baseline_of_a_loose_file();
    assert_eq!(scratch.words("cat c/a.tar.lz4 one.txt").exits(0).stdout, "One.\n");
    for _ in 0..2 {
        scratch.expect("verify c", 0, &["c/a.tar.lz4 unchanged"]);
    }

    // The baseline now has the members, so a change is told by member.
    scratch.package("c/a.tar.lz4", &packing::files(&[("one.txt", "Other.\n")]));
    assert_eq!(findings(&scratch.json("verify c").exits(1).only(), "error"), ["member-changed one.txt"]);
}

#[test]
fn a_loose_file_that_changed_before_it_was_read_as_a_package_fails() {
    let scratch = a_package_with_the_baseline_of_a_loose_file();
    scratch.package("c/a.tar.lz4", &packing::files(&[("one.txt", "Other.\n")]));
    for _ in 0..2 {
        scratch.expect("verify c", 1, &["c/a.tar.lz4 changed"]);
    }
}

#[test]
fn loose_files_and_packages_are_not_missing_when_a_record_makes_one_package_of_their_folder() {
    let scratch = Scratch::new();
    scratch.package("c/crate/a.tar", &bag("a")).write("c/crate/notes.txt", "Notes.\n");
    scratch.exits("verify c", 0);
    let graph = json!({ "@context": "https://w3id.org/ro/crate/1.1/context", "@graph": [
        { "@id": "ro-crate-metadata.json", "@type": "CreativeWork", "about": { "@id": "./" } },
        { "@id": "./", "@type": "Dataset", "name": "A crate" },
    ] });
    scratch.write("c/crate/ro-crate-metadata.json", graph.to_string());
    scratch.expect("verify c", 3, &["c/crate unverified", "c/crate/a.tar intact"]);
    scratch.expect("verify c", 0, &["c/crate unchanged", "c/crate/a.tar intact"]);
}
