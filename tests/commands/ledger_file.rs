//! A ledger that cannot be used stops the command, and stays as it is.

use rusqlite::Connection;

use crate::common::*;

fn with_ledger() -> Scratch {
    let scratch = Scratch::new();
    scratch.package("a.tar", &plain("one")).json("verify a.tar").exits(3);
    scratch
}

#[track_caller]
fn stops(scratch: &Scratch, commands: &[&str], cause: &str) {
    let before = std::fs::read(scratch.ledger()).unwrap();
    for command in commands {
        let ran = scratch.words(command).exits(2);
        [cause, "ledger.sqlite", "--no-ledger"].iter().for_each(|words| holds(&ran.stderr, words));
        assert_eq!(ran.stdout, "");
    }
    assert!(std::fs::read(scratch.ledger()).unwrap() == before && scratch.tree("out").is_empty());
}

const WRITERS: [&str; 3] = ["verify a.tar", "repack a.tar --to out", "accept a.tar --reason x"];

#[test]
fn a_newer_or_foreign_ledger() {
    for (change, cause) in
        [("PRAGMA user_version = 3", "newer fonds"), ("PRAGMA application_id = 0", "other program")]
    {
        let scratch = with_ledger();
        Connection::open(scratch.ledger()).unwrap().execute_batch(change).unwrap();
        stops(&scratch, &WRITERS, cause);
        stops(&scratch, &["history", "ledger merge ../ledger.sqlite --ledger other"], cause);
    }
}

#[test]
fn a_corrupt_ledger() {
    let scratch = with_ledger();
    let sound = std::fs::read(scratch.ledger()).unwrap();
    for bytes in [
        noise(1, 9000),
        b"x".into(),
        sound[..5000].into(),
        [&sound[..4096], &noise(2, sound.len() - 4096)].concat(),
    ] {
        std::fs::write(scratch.ledger(), bytes).unwrap();
        stops(&scratch, &WRITERS, "corrupt");
        stops(&scratch, &["history", "ledger merge ../ledger.sqlite --ledger other"], "corrupt");
    }
}

#[test]
fn a_corrupt_baseline() {
    let scratch = with_ledger();
    Connection::open(scratch.ledger()).unwrap().execute_batch("UPDATE inventory SET packed = x'00'").unwrap();
    stops(scratch.package("a.tar", &plain("two")), &WRITERS[..1], "baseline does not match");
}

#[test]
fn a_read_only_ledger() {
    let scratch = with_ledger();
    scratch.sh("chmod 444 ../ledger.sqlite");
    stops(&scratch, &WRITERS, "read-only");
    assert_eq!(scratch.events("a.tar"), ["audit unverified"]);
}

#[test]
fn a_locked_ledger() {
    let scratch = with_ledger();
    let holder = Connection::open(scratch.ledger()).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    holds(&scratch.words("verify a.tar").exits(2).stderr, "ledger.sqlite has been locked");
    drop(holder);
    assert_eq!(scratch.events("a.tar"), ["audit unverified"]);
}

#[test]
fn a_history_that_waits_for_its_reader_locks_no_audit_out() {
    let scratch = with_ledger();
    for index in 0..2000 {
        scratch.write(&format!("scans/{index}.tif"), index.to_string());
    }
    scratch.words("verify scans").exits(3);
    scratch.sh("fonds history scans --format json | { head -c 1 > /dev/null; fonds verify a.tar; }");
    assert_eq!(scratch.events("a.tar"), ["audit unverified", "audit unchanged"]);
}

#[test]
fn history_is_append_only_and_the_journal_suits_nfs() {
    let scratch = with_ledger();
    let ledger = Connection::open(scratch.ledger()).unwrap();
    assert!(
        ledger.execute_batch("DELETE FROM event").is_err()
            && ledger.execute_batch("UPDATE event SET time = 0").is_err()
    );
    assert_eq!(ledger.query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0)).unwrap(), "delete");
}

#[test]
fn the_default_lies_in_the_data_folder() {
    let scratch = Scratch::new();
    scratch
        .package("a.tar", &bag("one"))
        .sh("unset FONDS_LEDGER; export HOME=$PWD/home XDG_DATA_HOME=$PWD/home/data; fonds verify a.tar");
    assert!(scratch.tree("home").iter().any(|path| path.ends_with("fonds/ledger.sqlite")));
}
