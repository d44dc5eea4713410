//! `repair --collection` mends each copy from the others.

use crate::{
    common::*,
    place::{Place, Store},
};

/// Three audited copies of two bags, and a collection that names `copies`.
fn collection_of(store: &Store, copies: &[&str]) -> Place {
    let place = store.place();
    for copy in ["a", "b", "c"] {
        place.package(&format!("{copy}/1.tar"), &bag("sound")).package(&format!("{copy}/2.tar"), &bag("two"));
    }
    let copies: Vec<String> = copies.iter().map(|copy| place.argument(copy)).collect();
    place.scratch.write("fonds.toml", format!("[collections.dark]\ncopies = {copies:?}\n"));
    place.exits("verify a b c", 0);
    place
}

const DARK: &str = "--config fonds.toml --collection dark";

/// Each row as `copy/name outcome`, and the summary.
#[track_caller]
fn repair(place: &Place, words: &str, status: i32) -> (Vec<String>, serde_json::Value) {
    let ran = place.json(&format!("{words} {DARK}")).exits(status);
    let short = |row: &String| {
        let parts: Vec<&str> = row.split('/').collect();
        parts[parts.len() - 2..].join("/")
    };
    (ran.each("outcome").iter().map(short).collect(), ran.document()["summary"].clone())
}

pub fn each_copy_is_mended_from_the_others_in_one_report(store: &Store) {
    let place = collection_of(store, &["a", "b", "c"]);
    place.package("a/1.tar", &damaged_bag()).package("b/1.tar", &damaged_bag()).remove("c/2.tar");
    place.list_of("a/all.md5", "c", &["1.tar"]);
    let (planned, _) = repair(&place, "repair --dry-run", 1);
    assert!(planned.contains(&"c/2.tar planned".into()) && place.tree("c") == ["1.tar"], "{planned:?}");

    let (rows, summary) = repair(&place, "repair", 0);
    let expected = [
        "a/1.tar repaired",
        "a/2.tar null",
        "b/1.tar repaired",
        "b/2.tar null",
        "c/1.tar null",
        "c/2.tar repaired",
        "b/all.md5 repaired",
        "c/all.md5 repaired",
    ];
    assert_eq!(rows, expected);
    assert!(summary["outcomes"]["repaired"] == 5 && summary["failing_copies"].is_null(), "{summary}");
    place.exits(&format!("verify {DARK}"), 0);
    assert_eq!(repair(&place, "repair --due 1y", 0).1["not_due"], 6);
}

pub fn a_copy_that_cannot_be_used_fails_the_run_and_stops_no_other(store: &Store) {
    let place = collection_of(store, &["never", "a", "b"]);
    place.package("b/1.tar", &damaged_bag());
    let (rows, summary) = repair(&place, "repair", 1);
    assert_eq!(rows, ["a/1.tar null", "a/2.tar null", "b/1.tar repaired", "b/2.tar null"]);
    assert_eq!(summary["unusable_copies"].as_object().unwrap().len(), 1);
    holds(&place.words(&format!("repair {DARK}")).exits(1).stdout, "never was left out");

    // A known copy that is gone may only be unmounted, so it is filled only when it is named.
    let place = collection_of(store, &["a", "b", "c"]);
    place.remove("a").package("b/1.tar", &damaged_bag());
    let (rows, _) = repair(&place, "repair", 1);
    assert_eq!(rows[..3], ["a/1.tar refused", "a/2.tar refused", "b/1.tar repaired"]);
    place.exits(&format!("repair --yes {DARK}"), 2);
    assert!(place.tree("a").is_empty());
    assert_eq!(repair(&place, "repair a --yes", 0).0, ["a/1.tar repaired", "a/2.tar repaired"]);
}

pub fn a_path_is_mended_from_the_other_copies_and_they_stay_as_they_are(store: &Store) {
    let place = collection_of(store, &["a", "b", "c"]);
    place.package("a/1.tar", &damaged_bag()).package("b/1.tar", &damaged_bag());
    let damaged = place.read("b/1.tar");
    let (rows, summary) = repair(&place, "repair a/1.tar a/2.tar", 0);
    assert_eq!(rows, ["a/1.tar repaired", "a/2.tar null"]);
    holds(&summary["failing_copies"].to_string(), "b/1.tar");
    // A COPY that is named is never written to, even if it is one of the collection's.
    place.exits(&format!("repair --from b {DARK}"), 2);
    assert!(place.read("b/1.tar") == damaged);
}
