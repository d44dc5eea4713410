//! One event is told alike by every PREMIS report, and every report is valid.

use std::collections::BTreeMap;

use crate::{
    common::*,
    place::*,
    reports::{HOSTILE, hostile},
    support::corpus,
};

const UNRECORDED: &str = "not entered in a ledger";

fn texts_of<'x>(xml: &'x str, element: &str) -> Vec<&'x str> {
    let end = format!("</{element}>");
    xml.split(&format!("<{element}>")).skip(1).map(|rest| rest.split_once(&end).unwrap().0).collect()
}

/// The whole markup of each event, by its identifier. No event may come twice, or link an object that is not there.
fn events_in(xml: &str) -> BTreeMap<String, String> {
    let objects = texts_of(xml, "objectIdentifierValue");
    assert!(texts_of(xml, "linkingObjectIdentifierValue").iter().all(|link| objects.contains(link)), "{xml}");
    let mut events = BTreeMap::new();
    for event in texts_of(xml, "event") {
        assert_eq!(events.insert(texts_of(event, "eventIdentifierValue")[0].into(), event.into()), None);
    }
    events
}

fn report(place: &Place, words: &str) -> String {
    place.words(&format!("{words} --format premis")).stdout
}

pub fn every_job_tells_its_events_as_history_does(store: &Store) {
    let place = store.place();
    place.package("in/a.tar", &bag("sound"));
    let mut told = BTreeMap::new();
    let mut job = |words: &str, expected: &[&str]| {
        let xml = report(&place, words);
        let mut kinds = texts_of(&xml, "eventType");
        kinds.sort();
        assert_eq!(kinds, expected, "{words}");
        told.extend(events_in(&xml));
    };
    job("verify in", &["fixity check"]);
    place.rename("in/a.tar", "in/b.tar");
    job("verify in", &["filename change", "fixity check"]);
    job("copy in --to replica", &["fixity check", "replication"]);
    place.package("in/b.tar", &damaged_bag());
    job("repair in --from replica", &["fixity check", "fixity check", "recovery"]);
    job("repack in --to out", &["fixity check", "migration"]);
    job("dispose in --kept-in out --yes", &["deletion", "fixity check", "fixity check"]);

    assert_eq!(events_in(&report(&place, "history")), told);
    // Each of these has one end of a move, a copy or a migration.
    for path in ["in/a.tar", "in", "replica", "out"] {
        for (id, event) in events_in(&report(&place, &format!("history {path}"))) {
            assert_eq!(told.get(&id), Some(&event), "{path}");
        }
    }
    place.exits("ledger merge ../ledger.sqlite --ledger merged.sqlite", 0);
    assert_eq!(events_in(&report(&place, "history --ledger merged.sqlite")), told);
}

pub fn events_that_no_ledger_holds_say_so_and_have_the_same_paths(store: &Store) {
    let place = store.place();
    place.package("in/a.tar", &bag("sound")).package("in/bad.tar", &damaged_bag());
    let recorded = report(&place, "verify in");
    assert!(!recorded.contains(UNRECORDED));
    place.package("in2/a.tar", &bag("sound")).package("in2/bad.tar", &bag("sound"));
    for words in ["verify in --no-ledger", "repair in --from in2 --dry-run", "dispose in --kept-in in2"] {
        let xml = report(&place, words);
        assert_eq!(
            texts_of(&xml, "objectIdentifierValue"),
            texts_of(&recorded, "objectIdentifierValue"),
            "{words}"
        );
        assert_eq!(texts_of(&xml, "eventOutcome"), ["success", "fail"], "{words}");
        assert_eq!(xml.matches(UNRECORDED).count(), 2, "{words}");
    }
    assert!(!report(&place, "copy in --to out --dry-run").contains("replication"));
    let copied = report(&place, "copy in/a.tar --to out --no-ledger");
    assert_eq!(texts_of(&copied, "eventType"), ["fixity check", "replication"]);
    let audited = report(&place, "verify in/a.tar out");
    assert_eq!(texts_of(&copied, "objectIdentifierValue"), texts_of(&audited, "objectIdentifierValue"));
}

#[test]
fn a_loose_file_is_told_of_unless_it_only_passed() {
    let place = Store::Disk.place();
    place.package("in/a.tar", &bag("one")).write("in/deed.txt", "one");
    assert!(!report(&place, "verify in").contains("deed.txt"));
    assert_eq!(report(&place, "copy in --to out").matches(">replication<").count(), 2);
    holds(&report(place.write("in/deed.txt", "two"), "verify in"), "deed.txt");
}

#[test]
#[ignore = "needs xmllint and the corpus"]
fn every_report_is_valid_against_the_schema() {
    let scratch = hostile();
    let schema = corpus("premis/premis.xsd");
    let validate = |words: &str, kind: &str| {
        let ran = scratch.words(&format!("{words} --format premis"));
        holds(&ran.stdout, kind);
        events_in(&ran.stdout);
        scratch.write("events.xml", ran.bytes);
        scratch.sh(&format!("xmllint --nonet --noout --schema '{}' events.xml", schema.display()));
    };
    let named = format!("new/{HOSTILE}.tar");
    scratch.package(&named, &bag("sound")).write("empty", "");
    scratch.sh(r#"cp in/good.tar "$(printf 'new/caf\351\001.tar')""#);
    validate("verify in new", ">fail<");
    validate("verify in new --no-ledger", UNRECORDED);
    validate("copy new --to replica --dry-run", "<object");
    validate("copy new --to replica", ">replication<");
    scratch.package(&named, &damaged_bag());
    validate("repair new --from replica --dry-run", ">fail<");
    validate("repair new --from replica", ">recovery<");
    validate("repack new --to zips --dry-run", "<object");
    validate("repack new --to zips", ">migration<");
    validate("dispose new --kept-in zips", UNRECORDED);
    validate("dispose new --kept-in zips --yes", ">deletion<");
    validate("history", ">message digest calculation<");
    validate("history --until 2001", "<object");
    validate("history --ledger empty", "<object");
}
