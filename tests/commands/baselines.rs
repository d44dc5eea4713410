//! What the ledger makes of changes, moves, copies, migrations and removals.

use crate::common::*;

fn audited(packages: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    packages.iter().for_each(|(path, text)| _ = scratch.package(path, &plain(text)));
    scratch.json("verify in").exits(3);
    scratch
}

#[test]
fn a_change_is_named_until_it_is_accepted() {
    let scratch = audited(&[("in/a.tar", "one")]);
    assert_eq!(scratch.json("verify in").exits(0).each("verdict"), ["in/a.tar unchanged"]);
    scratch.package("in/a.tar", &packing::files(&[("page.txt", "two"), ("new", "x")]));
    for _ in 0..2 {
        assert_eq!(
            findings(&scratch.json("verify in").exits(1).only(), "error"),
            ["member-changed page.txt", "member-added new"]
        );
    }
    scratch.fonds(&["accept", "in", "--reason", " "]).exits(2);
    assert_eq!(scratch.json("accept in/a.tar --reason rescan").exits(0).only()["outcome"], "accepted");
    scratch.json("verify in").exits(0);
    let events = [
        "audit unverified",
        "audit unchanged",
        "audit changed",
        "audit changed",
        "accept unverified",
        "audit unchanged",
    ];
    assert_eq!(scratch.events("in"), events);
    let accept = &scratch.json("history").only()["events"][4];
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

#[test]
fn damage_is_never_a_baseline() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &damaged_bag()).json("verify a.tar").exits(1);
    assert_eq!(scratch.json("accept a.tar --reason none").exits(1).only()["outcome"], "refused");
    assert_eq!(
        scratch.package("a.tar", &bag("sound")).json("verify a.tar").exits(0).only()["verdict"],
        "intact"
    );
}

#[test]
fn packages_that_swap_names_are_both_changed() {
    let scratch = audited(&[("in/a.tar", "one"), ("in/b.tar", "two")]);
    scratch.sh("cd in; mv a.tar c; mv b.tar a.tar; mv c b.tar");
    assert_eq!(scratch.json("verify in").exits(1).each("verdict"), ["in/a.tar changed", "in/b.tar changed"]);
}

#[test]
fn a_move_keeps_the_history_also_on_the_way_back() {
    let scratch = audited(&[("in/a.tar", "one")]);
    for (from, to) in [("a", "b"), ("b", "c"), ("c", "a"), ("a", "b")] {
        scratch.sh(&format!("mv in/{from}.tar in/{to}.tar"));
        let ran = scratch.json("verify in").exits(0);
        assert_eq!(ran.each("verdict"), [format!("in/{to}.tar unchanged")]);
        assert_eq!(findings(&ran.only(), "note"), ["moved"]);
        assert_eq!(scratch.events("in")[0], "audit unverified");
    }
    assert_eq!(scratch.events("in").iter().filter(|event| event.starts_with("audit")).count(), 5);
}

#[test]
fn two_copies_stay_two() {
    for copy_is_later in [false, true] {
        let scratch = audited(&[("in/a.tar", "one"), ("in/b.tar", "one")][..2 - usize::from(copy_is_later)]);
        scratch.package("in/b.tar", &plain("one")).json("verify in/b.tar");
        scratch.sh("rm in/a.tar");
        assert_eq!(
            scratch.json("verify in").exits(1).each("verdict"),
            ["in/a.tar missing", "in/b.tar unchanged"]
        );
    }
}

#[test]
fn one_arrival_accounts_for_one_of_two_vanished_copies() {
    let scratch = audited(&[("in/a.tar", "one"), ("in/b.tar", "one")]);
    scratch.sh("mkdir in/new; mv in/b.tar in/new; rm in/a.tar");
    assert_eq!(
        scratch.json("verify in").exits(1).each("verdict"),
        ["in/a.tar missing", "in/new/b.tar unchanged"]
    );
}

#[test]
fn a_package_is_missing_until_its_removal_is_accepted() {
    let scratch = audited(&[("in/a.tar", "one"), ("in-other/b.tar", "two")]);
    scratch.sh("fonds verify in-other || true; rm in/a.tar in-other/b.tar");
    for _ in 0..2 {
        assert_eq!(scratch.json("verify in --due 1y").exits(1).each("verdict"), ["in/a.tar missing"]);
    }
    scratch.json("accept in/typo.tar --reason gone").exits(2);
    assert_eq!(scratch.json("accept in/a.tar --reason gone").exits(0).only()["outcome"], "retired");
    assert_eq!(scratch.events("in/a.tar"), ["audit unverified", "audit missing", "audit missing", "retire"]);
    assert_eq!(
        scratch.package("in/a.tar", &plain("new")).json("verify in").each("verdict"),
        ["in/a.tar unverified"]
    );
}

#[test]
fn a_bag_that_loses_its_records_is_not_passed_over() {
    let scratch = Scratch::new();
    scratch.package("in/bag", &bag("one")).sh("fonds verify in; rm in/bag/*.txt");
    assert_eq!(scratch.json("verify in").exits(1).each("verdict"), ["in/bag changed"]);
}

#[test]
fn a_zip_inherits_the_history_and_its_deleted_tar_is_retired() {
    for (then, paths) in [("true", "in out"), ("mv out/* in", "in")] {
        let scratch = audited(&[("in/a.tar", "one")]);
        scratch.sh(&format!("fonds repack in --to out; rm in/a.tar; {then}"));
        let ran = scratch.json(&format!("verify {paths}")).exits(0);
        assert_eq!(ran.document()["summary"]["retired_as_migrated"], 1);
        let events = scratch.events(ran.only()["path"].as_str().unwrap());
        assert_eq!(events[..3], ["audit unverified", "audit unchanged", "migrated-from"]);
        assert_eq!(scratch.json("history in/a.tar").only()["state"], "migrated");
    }
}

#[test]
fn a_tar_is_missing_if_its_zip_is_gone_or_wrong() {
    for harm in ["rm out/a.zip", "echo > out/a.zip"] {
        let scratch = audited(&[("in/a.tar", "one")]);
        scratch.sh(&format!("fonds repack in --to out; rm in/a.tar; {harm}"));
        assert_eq!(scratch.json("verify in out").exits(1).each("verdict")[0], "in/a.tar missing");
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

#[test]
fn a_source_is_not_retired_if_its_zip_does_not_stand_in_for_it() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("one")).package("in/b.tar", &bag("two")).sh("fonds repack in --to out");
    scratch.package("in/a.tar", &bag("one, corrected")).json("verify in").exits(1);
    scratch.sh("rm in/*.tar; : > out/b.zip");
    for _ in 0..2 {
        assert_eq!(
            scratch.json("verify in").exits(1).each("verdict"),
            ["in/a.tar missing", "in/b.tar missing"]
        );
    }
}
