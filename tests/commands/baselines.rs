//! What the ledger makes of changes, moves, copies, migrations and removals.

use crate::{common::*, place::*};

fn audited(store: &Store, packages: &[(&str, &str)]) -> Place {
    let place = store.place();
    packages.iter().for_each(|(path, text)| _ = place.package(path, &plain(text)));
    place.json("verify in").exits(3);
    place
}

pub fn a_change_is_named_until_it_is_accepted(store: &Store) {
    let place = audited(store, &[("in/a.tar", "one")]);
    assert_eq!(place.json("verify in").exits(0).each("verdict"), ["in/a.tar unchanged"]);
    place.package("in/a.tar", &packing::files(&[("page.txt", "two"), ("new", "x")]));
    for _ in 0..2 {
        assert_eq!(
            findings(&place.json("verify in").exits(1).only(), "error"),
            ["member-changed page.txt", "member-added new"]
        );
    }
    place.words("accept in --reason \t").exits(2);
    assert_eq!(place.json("accept in/a.tar --reason rescan").exits(0).only()["outcome"], "accepted");
    place.json("verify in").exits(0);
    let events = [
        "audit unverified",
        "audit unchanged",
        "audit changed",
        "audit changed",
        "accept unverified",
        "audit unchanged",
    ];
    assert_eq!(place.events("in"), events);
    let accept = &place.json("history").only()["events"][4];
    assert_eq!(
        [&accept["reason"], &accept["tool"]],
        ["rescan", concat!("fonds ", env!("CARGO_PKG_VERSION"))]
    );
    assert!(accept["user"] != "" && accept["host"] != "");
}

#[test]
fn a_rewritten_manifest_and_a_kept_timestamp_hide_nothing() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one")).sh("fonds verify a.tar; touch -r a.tar stamp");
    scratch.package("a.tar", &bag("two")).sh("touch -r stamp a.tar");
    assert_eq!(scratch.json("verify a.tar").exits(1).only()["verdict"], "changed");
}

pub fn damage_is_never_a_baseline(store: &Store) {
    let place = store.place();
    place.package("a.tar", &damaged_bag()).json("verify a.tar").exits(1);
    assert_eq!(place.json("accept a.tar --reason none").exits(1).only()["outcome"], "refused");
    assert_eq!(
        place.package("a.tar", &bag("sound")).json("verify a.tar").exits(0).only()["verdict"],
        "intact"
    );
}

pub fn packages_that_swap_names_are_both_changed(store: &Store) {
    let place = audited(store, &[("in/a.tar", "one"), ("in/b.tar", "two")]);
    place.rename("in/a.tar", "in/c.tar").rename("in/b.tar", "in/a.tar").rename("in/c.tar", "in/b.tar");
    assert_eq!(place.json("verify in").exits(1).each("verdict"), ["in/a.tar changed", "in/b.tar changed"]);
}

pub fn a_move_keeps_the_history_also_on_the_way_back(store: &Store) {
    let place = audited(store, &[("in/a.tar", "one")]);
    for (from, to) in [("a", "b"), ("b", "c"), ("c", "a"), ("a", "b")] {
        place.rename(&format!("in/{from}.tar"), &format!("in/{to}.tar"));
        let ran = place.json("verify in").exits(0);
        assert_eq!(ran.each("verdict"), [format!("in/{to}.tar unchanged")]);
        assert_eq!(findings(&ran.only(), "note"), ["moved"]);
        assert_eq!(place.events("in")[0], "audit unverified");
    }
    assert_eq!(place.events("in").iter().filter(|event| event.starts_with("audit")).count(), 5);
}

pub fn two_copies_stay_two(store: &Store) {
    for copy_is_later in [false, true] {
        let place =
            audited(store, &[("in/a.tar", "one"), ("in/b.tar", "one")][..2 - usize::from(copy_is_later)]);
        place.package("in/b.tar", &plain("one")).json("verify in/b.tar");
        place.remove("in/a.tar");
        assert_eq!(
            place.json("verify in").exits(1).each("verdict"),
            ["in/a.tar missing", "in/b.tar unchanged"]
        );
    }
}

pub fn one_arrival_accounts_for_one_of_two_vanished_copies(store: &Store) {
    let place = audited(store, &[("in/a.tar", "one"), ("in/b.tar", "one")]);
    place.rename("in/b.tar", "in/new/b.tar").remove("in/a.tar");
    assert_eq!(
        place.json("verify in").exits(1).each("verdict"),
        ["in/a.tar missing", "in/new/b.tar unchanged"]
    );
}

pub fn a_package_is_missing_until_its_removal_is_accepted(store: &Store) {
    let place = audited(store, &[("in/a.tar", "one"), ("in-other/b.tar", "two")]);
    place.exits("verify in-other", 3).remove("in/a.tar").remove("in-other/b.tar");
    for _ in 0..2 {
        assert_eq!(place.json("verify in --due 1y").exits(1).each("verdict"), ["in/a.tar missing"]);
    }
    place.json("accept in/typo.tar --reason gone").exits(2);
    assert_eq!(place.json("accept in/a.tar --reason gone").exits(0).only()["outcome"], "retired");
    assert_eq!(place.events("in/a.tar"), ["audit unverified", "audit missing", "audit missing", "retire"]);
    assert_eq!(
        place.package("in/a.tar", &plain("new")).json("verify in").each("verdict"),
        ["in/a.tar unverified"]
    );
}

pub fn a_bag_that_loses_its_records_is_not_passed_over(store: &Store) {
    let place = store.place();
    place.package("in/bag", &bag("one")).exits("verify in", 0);
    for record in place.tree("in/bag").iter().filter(|name| !name.starts_with("data/")) {
        place.remove(&format!("in/bag/{record}"));
    }
    assert_eq!(place.json("verify in").exits(1).each("verdict"), ["in/bag changed"]);
}

#[test]
fn a_zip_inherits_the_history_and_its_deleted_tar_is_retired() {
    for (then, paths) in [("true", "in out"), ("mv out/* in", "in")] {
        let scratch = audited(&Store::Disk, &[("in/a.tar", "one")]).scratch;
        scratch.sh(&format!("fonds repack in --to out; rm in/a.tar; {then}"));
        let ran = scratch.json(&format!("verify {paths}")).exits(0);
        assert_eq!(ran.document()["summary"]["retired_as_migrated"], 1);
        let events = scratch.events(ran.only()["path"].as_str().unwrap());
        assert_eq!(events[..3], ["audit unverified", "audit unchanged", "migrated-from"]);
        assert_eq!(scratch.json("history in/a.tar").only()["state"], "migrated");
    }
}

pub fn a_tar_is_missing_if_its_zip_is_gone_or_wrong(store: &Store) {
    let harms: [Harm; 2] = [|place| place.remove("out/a.zip"), |place| place.write("out/a.zip", "\n")];
    for harm in harms {
        let place = audited(store, &[("in/a.tar", "one")]);
        harm(place.exits("repack in --to out", 0).remove("in/a.tar"));
        assert_eq!(place.json("verify in out").exits(1).each("verdict")[0], "in/a.tar missing");
    }
}

#[test]
fn history_needs_a_ledger_and_a_known_path() {
    let scratch = Scratch::new();
    scratch.words("history --no-ledger").exits(2);
    scratch.words("history nothing").exits(2);
    holds(&scratch.words("history").exits(2).stderr, "does not exist");
    scratch.package("a.tar", &bag("one"));
    for command in [
        "cat a.tar data/page.txt",
        "extract a.tar --to x",
        "compare a.tar a.tar",
        "repack a.tar --to o --dry-run",
    ] {
        scratch.exits(&format!("{command} --ledger typo"), 2).exits(command, 0);
    }
    assert!(!scratch.ledger().exists());
    holds(&scratch.words("verify a.tar").stderr, "made a new ledger");
    assert_eq!(scratch.words("verify a.tar").stderr, "");
    scratch.words("history nothing").exits(2);
}

pub fn a_source_is_not_retired_if_its_zip_does_not_stand_in_for_it(store: &Store) {
    let place = store.place();
    place.package("in/a.tar", &bag("one")).package("in/b.tar", &bag("two")).exits("repack in --to out", 0);
    place.package("in/a.tar", &bag("one, corrected")).json("verify in").exits(1);
    place.empty("in").write("out/b.zip", "");
    for _ in 0..2 {
        assert_eq!(
            place.json("verify in").exits(1).each("verdict"),
            ["in/a.tar missing", "in/b.tar missing"]
        );
    }
}
