//! Two packages, or two collections.

use serde_json::json;

use crate::{common::*, place::*};

pub fn each_difference_is_named(store: &Store) {
    let place = store.place();
    place.package("a.tar", &packing::files(&[("changed", "1"), ("gone", "2"), ("old", "3"), ("same", "4")]));
    place.package("b.7z", &packing::files(&[("changed", "5"), ("added", "6"), ("new", "3"), ("same", "4")]));
    let table = place.words("compare a.tar b.7z").exits(1).stdout;
    for line in
        ["only in B  added", "changed    changed", "only in A  gone", "renamed    old -> new", "do not tell"]
    {
        holds(&table, line);
    }
    assert_eq!(place.words("compare a.tar b.7z --format csv").stdout.lines().count(), 5);
}

pub fn the_records_tell_the_good_copy(store: &Store) {
    let place = store.place();
    place.package("good.zip", &bag("sound")).package("bad.tar", &damaged_bag());
    assert_eq!(place.json("compare good.zip bad.tar").exits(1).only()["good"], "a");
    assert_eq!(place.json("compare bad.tar good.zip").exits(1).only()["good"], "b");
    holds(&place.words("compare good.zip bad.tar").stdout, "next: fonds repair ");
}

pub fn a_loose_file_beside_the_only_package_is_not_overlooked(store: &Store) {
    let place = store.place();
    place.package("x.tar", &bag("1")).package("b/other.zip", &bag("1")).exits("compare x.tar b", 0);
    place.write("b/note.txt", "note").write("note.txt", "note");
    holds(&place.words("compare x.tar b").exits(1).stdout, "only in B  b/note.txt");
    holds(&place.words("compare b x.tar").exits(1).stdout, "only in A  b/note.txt");
    assert_eq!(place.json("compare note.txt b").exits(1).only()["result"], "added");
}

pub fn the_shards_together_give_the_rows_of_one_run(store: &Store) {
    let place = store.place();
    for number in 0..6 {
        let (paired, renamed) = (format!("paired {number}"), format!("renamed {number}"));
        place.bare(&format!("a/{number}.tar"), &paired).bare(&format!("b/{number}.zip"), &paired);
        place.bare(&format!("a/old{number}.tar"), &renamed).bare(&format!("b/new{number}.tar"), &renamed);
    }
    let rows = |shard: &str| place.json(&format!("compare a b --shard {shard}")).exits(0).packages();
    let shares = [rows("1/2"), rows("2/2")];
    assert!(shares.iter().all(|share| !share.is_empty()));
    let mut together = shares.concat();
    together.sort_by_key(|row| row["a"]["path"].to_string());
    assert_eq!(together, place.json("compare a b").packages());
}

pub fn collections_are_paired_by_name_and_then_by_content(store: &Store) {
    let place = store.place();
    for (path, text) in [
        ("a/1.tar", "1"),
        ("b/1.zip", "1"),
        ("a/2.tar", "2"),
        ("b/two.zip", "2"),
        ("a/3.tar", "3"),
        ("b/4.zip", "4"),
    ] {
        place.package(path, &plain(text));
    }
    let results = &place.json("compare a b").exits(1).document()["summary"]["results"];
    assert_eq!(*results, json!({ "same": 1, "renamed": 1, "gone": 1, "added": 1 }));
    let table = place.words("compare a b").stdout;
    for words in ["only in A  a/3.tar", "only in B  b/4.zip", "1 only in A, 1 only in B."] {
        holds(&table, words);
    }
    place.remove("a/3.tar").remove("b/4.zip").exits("compare a b", 0);
}

pub fn what_cannot_be_read_to_its_end_is_never_the_same(store: &Store) {
    let place = store.place();
    let tar = packing::tar(&heavy_bag(9000));
    place.write("a.tar", &tar[..8000]).write("b.tar", &tar[..8000]);
    assert_eq!(place.json("compare a.tar b.tar").exits(1).only()["result"], "unknown");
}

pub fn a_copy_whose_container_is_damaged_is_not_the_same(store: &Store) {
    let (place, mut gzip) = (store.place(), packing::archive("tar.gz", &payload()));
    place.write("a.tar.gz", &gzip);
    let crc = gzip.len() - 6;
    gzip[crc] ^= 1;
    place.write("b.tar.gz", gzip).json("compare a.tar.gz b.tar.gz").exits(1);
    place.json("repack a.tar.gz --to out").exits(0);
    let right = crc32fast::hash(&payload()[1].1).to_le_bytes();
    place.write("b.zip", bstr::ByteSlice::replace(&place.read("out/a.zip")[..], right, [1; 4]));
    assert_eq!(place.json("compare a.tar.gz b.zip").exits(1).only()["good"], "a");
}

/// The good copy of the one pair, and then `member side` for each difference.
fn good_sides(scratch: &impl Steps, words: &str) -> Vec<String> {
    let pair = scratch.json(words).exits(1).only();
    let side = |item: &serde_json::Value| item["good"].as_str().unwrap_or("none").to_owned();
    let differences = pair["differences"].as_array().unwrap().iter();
    let of_members = differences.map(|item| format!("{} {}", item["member"].as_str().unwrap(), side(item)));
    [side(&pair)].into_iter().chain(of_members).collect()
}

fn pages(one: &str, two: &str) -> Files {
    packing::files(&[("one", one), ("two", two)])
}

pub fn the_baseline_of_either_side_tells_the_good_copy(store: &Store) {
    let place = store.place();
    place.package("a.tar", &pages("1", "2")).package("b.zip", &pages("1", "x")).exits("verify a.tar", 3);
    assert_eq!(good_sides(&place, "compare a.tar b.zip"), ["a", "two a"]);
    place
        .package("a.tar", &pages("x", "2"))
        .package("b.zip", &packing::files(&[("w/one", "1"), ("w/two", "2")]));
    assert_eq!(good_sides(&place, "compare a.tar b.zip"), ["b", "one b"]);
    place.write("a.tar", &place.read("a.tar")[..700]);
    assert_eq!(good_sides(&place, "compare a.tar b.zip")[0], "b");

    place.write("a.txt", "1").exits("verify a.txt", 3).write("a.txt", "x").write("b.txt", "1");
    assert_eq!(good_sides(&place, "compare a.txt b.txt"), ["b"]);
}

pub fn each_member_has_its_own_good_side(store: &Store) {
    let place = store.place();
    place.package("a.tar", &pages("1", "2")).exits("verify a.tar", 3);
    place
        .package("a.tar", &pages("x", "2"))
        .package("b.tar", &packing::files(&[("one", "1"), ("stray", "3")]));
    assert_eq!(good_sides(&place, "compare a.tar b.tar"), ["none", "one b", "stray a", "two a"]);
    holds(&place.words("compare a.tar b.tar").stdout, "only in A  two  (A is right)");

    for (path, member) in [("c.tar", "data/one"), ("d.tar", "data/two")] {
        let mut files = packing::bag(&pages("1", "2"), &["sha256"], "");
        *packing::content_of(&mut files, member) = b"x".into();
        place.package(path, &files);
    }
    assert_eq!(good_sides(&place, "compare c.tar d.tar"), ["none", "data/one b", "data/two a"]);
}

pub fn no_side_is_named_if_both_may_be_right(store: &Store) {
    let place = store.place();
    place
        .package("a.tar", &pages("1", "2"))
        .package("b.tar", &pages("1", "x"))
        .exits("verify a.tar b.tar", 3);
    assert_eq!(good_sides(&place, "compare a.tar b.tar"), ["none", "two none"]);
    place.package("c.tar", &bag("1")).package("d.tar", &bag("2")).exits("verify c.tar", 0);
    assert!(good_sides(&place, "compare c.tar d.tar").iter().all(|side| side.ends_with("none")));
}
