//! Every file is covered: loose files have baselines, and what is excluded is counted.

use serde_json::json;

use crate::{common::*, place::*};

fn counts(ran: &Ran) -> serde_json::Value {
    ran.document()["summary"]["loose_files"].clone()
}

pub fn a_loose_file_gets_a_row_only_when_it_fails(store: &Store) {
    let place = store.place();
    place.package("c/a.tar", &bag("one")).write("c/deed.txt", "good").write("c/x/map.tif", "map");
    let first = place.json("verify c").exits(0);
    assert_eq!(
        (first.packages().len(), counts(&first)),
        (1, json!({ "matched": 0, "new": 2, "not_due": 0 }))
    );
    holds(&place.words("verify c").exits(0).stdout, "2 loose files: 2 matched.");
    place.write("c/deed.txt", "evil").remove("c/x/map.tif");
    place.expect("verify c", 1, &["c/a.tar intact", "c/deed.txt changed", "c/x/map.tif missing"]);
    place.exits("verify c/deed.txt", 1).write("c/map.tif", "map");
    assert_eq!(
        place.json("accept c --reason r").exits(0).each("outcome"),
        ["c/a.tar skipped", "c/deed.txt accepted"]
    );
    // The history keeps the failures and the accept, though both files are well again.
    let states = place.exits("verify c", 0).json("history c").each("state");
    assert_eq!(states.len(), 3, "{states:?}");
    for (state, ending) in states.iter().zip(["a.tar present", "deed.txt present", "x/map.tif moved"]) {
        assert!(state.ends_with(ending), "{states:?}");
    }
    assert_eq!(place.events("c/map.tif")[..2], ["audit unverified", "audit unchanged"]);
}

pub fn a_folder_of_nothing_but_new_files_exits_3_once(store: &Store) {
    let place = store.place();
    place.write("new/1.tif", "one").package("c/a.tar", &bag("one"));
    place.exits("verify new --no-ledger", 2).exits("verify c new", 3).exits("verify new", 0);
    place.write("new/2.tif", "two").exits("verify new", 0);
}

#[test]
fn records_litter_and_our_own_files_get_no_baseline() {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &bag("one")).list_of("c/MD5SUMS", "c", &["a.tar"]);
    let names = "Thumbs.db @eaDir/x '#recycle/y' '~$d.docx' f.part g.TMP .hidden .git/config";
    let scribble = format!(
        "cd c; mkdir -p @eaDir '#recycle' .git; for f in {names}; do echo $$ >> \"$f\"; done; echo >> MD5SUMS"
    );
    for _ in 0..2 {
        scratch.then(&scribble).then("fonds verify c --ledger c/other.db; fonds verify c --ledger c/own > c/report.txt; rm c/report.txt");
    }
    scratch.then(&format!("cd c; rm -r {names} MD5SUMS other.db")).exits("verify c --ledger c/own", 0);
}

pub fn a_schedule_and_shards_take_loose_files_too(store: &Store) {
    let place = store.place();
    place.write("p/a.tif", "good").package("p/e.zip", &plain("e")).list_of(
        "p/MD5SUMS",
        "p",
        &["a.tif", "e.zip"],
    );
    place.write("p/a.tif", "evil").fails("verify p --due 90d", &["p/a.tif damaged"]);
    (0..9).for_each(|index| _ = place.write(&format!("q/{index}.tif"), index.to_string()));
    let new = |share| counts(&place.json(&format!("verify q --shard {share}/2")))["new"].as_u64().unwrap();
    assert!(matches!((new(1), new(2)), (one @ 1..9, two) if one + two == 9));
    assert_eq!(counts(&place.json("verify q --due 90d").exits(0))["not_due"], 9);
}

#[test]
fn what_differs_in_size_or_time_is_due() {
    let scratch = Scratch::new();
    scratch
        .package("e/a.tar", &bag("a"))
        .package("e/bag", &bag("b"))
        .package("e/c.tar", &bag("c"))
        .write("e/deed", "good");
    scratch.exits("verify e", 0).expect("verify e --due 90d", 0, &[]);
    scratch.then(": > e/a.tar; printf x > e/bag/data/page.txt; printf evil > e/deed; touch -t 200101010000 e/bag/data/* e/deed");
    scratch.expect("verify e --due 90d", 1, &["e/a.tar damaged", "e/bag damaged", "e/deed changed"]);
}

#[test]
fn a_list_that_has_appeared_since_the_audit_is_heard_under_a_schedule() {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &bag("a")).exits("verify c", 0);
    scratch.write("c/a.tar.md5", packing::hex("md5", b"other")).then("touch -t 200101010000 c/a.tar.md5");
    scratch.expect("verify c --due 90d", 1, &["c/a.tar damaged"]);
}

pub fn compare_takes_loose_files(store: &Store) {
    let place = store.place();
    place
        .package("c/a.tar", &bag("one"))
        .write("c/deed.txt", "good")
        .write("c/.hidden", "")
        .copy("c", "d")
        .remove("d/.hidden");
    let same = place.json("compare c d").exits(0);
    assert_eq!((same.packages().len(), counts(&same)), (1, json!({ "matched": 1 })));
    assert_eq!(
        place.write("c/deed.txt", "evil").json("compare c d").exits(1).packages()[1]["result"],
        "different"
    );
    assert_eq!(
        place.exits("repack d --to o", 0).json("compare d o").exits(1).packages()[1]["result"],
        "gone"
    );
}

pub fn loose_files_that_are_bagged_in_place_are_handed_over_unless_they_have_changed(store: &Store) {
    for (text, rows) in
        [("one", &["c/box intact"][..]), ("other", &["c/box intact", "c/box/page.txt missing"])]
    {
        let place = store.place();
        place.write("c/box/page.txt", "one").exits("verify c", 3).empty("c/box").package("c/box", &bag(text));
        place.expect("verify c", i32::from(rows.len() > 1), rows);
    }
    let place = store.place();
    place.write("c/a", "good").write("c/b", "b").exits("verify c", 3).write("c/a", "evil").list_of(
        "c/MD5SUMS",
        "c",
        &["a", "b"],
    );
    place.expect("verify c", 1, &["c intact", "c/a changed"]);
}

pub fn a_folder_inside_a_known_package_is_held_to_that(store: &Store) {
    let place = store.place();
    place.package("bag", &bag("one")).exits("verify bag", 0).exits("verify bag/data", 0);
    place.write("bag/data/page.txt", "evil").exits("verify bag/data", 1);
}

pub fn what_is_excluded_is_outside_every_rule_and_is_counted(store: &Store) {
    let place = store.place();
    place
        .package("c/a.tar", &bag("a"))
        .package("c/incoming/b.tar", &bag("b"))
        .write("c/incoming/note.txt", "note")
        .write("c/x/run.log", "1")
        .write("c/x/keep.log", "1");
    place.list_of("c/MD5SUMS", "c", &["a.tar", "incoming/b.tar"]).exits("verify c", 0);
    place
        .remove("c/incoming/b.tar")
        .write("c/x/run.log", "2")
        .write("c/x/.fondsignore", "\u{feff}# logs\r\n*.log\r\n!keep.log\r\n");
    place.fails("verify c", &["c/incoming/b.tar missing"]);
    for command in ["verify c", "list c", "repack c --to o", "accept c --reason r"] {
        assert_eq!(
            place.json(&format!("{command} --exclude /incoming/")).exits(0).document()["summary"]["excluded"],
            2,
            "{command}"
        );
    }
    holds(&place.words("compare c c --exclude incoming").exits(0).stdout, "4 items excluded");
    place.write("c/x/keep.log", "2").fails("verify c --exclude incoming", &["c/x/keep.log changed"]);
    place.exits("verify c --exclude {", 2);
}

pub fn nothing_is_excluded_from_a_package(store: &Store) {
    let place = store.place();
    place
        .package("c/bag", &damaged_bag())
        .write("c/p/a.txt", "good")
        .list_of("c/p/MD5SUMS", "c/p", &["a.txt"])
        .write("c/p/a.txt", "evil");
    place.expect("verify c --exclude *.txt", 1, &["c/bag damaged", "c/p damaged"]);
}
