//! Two packages, or two collections.

use serde_json::json;

use crate::common::*;

#[test]
fn each_difference_is_named() {
    let scratch = Scratch::new();
    scratch
        .package("a.tar", &packing::files(&[("changed", "1"), ("gone", "2"), ("old", "3"), ("same", "4")]));
    scratch
        .package("b.7z", &packing::files(&[("changed", "5"), ("added", "6"), ("new", "3"), ("same", "4")]));
    let table = scratch.words("compare a.tar b.7z").exits(1).stdout;
    for line in ["added    added", "changed  changed", "gone     gone", "renamed  old -> new", "do not tell"]
    {
        holds(&table, line);
    }
    assert_eq!(scratch.words("compare a.tar b.7z --format csv").stdout.lines().count(), 5);
}

#[test]
fn the_records_tell_the_good_copy() {
    let scratch = Scratch::new();
    scratch.package("good.zip", &bag("sound")).package("bad.tar", &damaged_bag());
    assert_eq!(scratch.json("compare good.zip bad.tar").exits(1).only()["good"], "a");
    assert_eq!(scratch.json("compare bad.tar good.zip").exits(1).only()["good"], "b");
}

#[test]
fn collections_are_paired_by_name_and_then_by_content() {
    let scratch = Scratch::new();
    for (path, text) in [
        ("a/1.tar", "1"),
        ("b/1.zip", "1"),
        ("a/2.tar", "2"),
        ("b/two.zip", "2"),
        ("a/3.tar", "3"),
        ("b/4.zip", "4"),
    ] {
        scratch.package(path, &plain(text));
    }
    let results = &scratch.json("compare a b").exits(1).document()["summary"]["results"];
    assert_eq!(*results, json!({ "same": 1, "renamed": 1, "gone": 1, "added": 1 }));
    scratch.sh("rm a/3.tar b/4.zip; fonds compare a b");
}

#[test]
fn what_cannot_be_read_to_its_end_is_never_the_same() {
    let scratch = Scratch::new();
    let tar = packing::tar(&heavy_bag(9000));
    scratch.write("a.tar", &tar[..8000]).write("b.tar", &tar[..8000]);
    assert_eq!(scratch.json("compare a.tar b.tar").exits(1).only()["result"], "unknown");
}

#[test]
fn a_copy_whose_container_is_damaged_is_not_the_same() {
    let (scratch, mut gzip) = (Scratch::new(), packing::archive("tar.gz", &payload()));
    scratch.write("a.tar.gz", &gzip);
    let crc = gzip.len() - 6;
    gzip[crc] ^= 1;
    scratch.write("b.tar.gz", gzip).json("compare a.tar.gz b.tar.gz").exits(1);
    scratch.json("repack a.tar.gz --to out").exits(0);
    let right = crc32fast::hash(&payload()[1].1).to_le_bytes();
    scratch.write("b.zip", bstr::ByteSlice::replace(&scratch.read("out/a.zip")[..], right, [1; 4]));
    assert_eq!(scratch.json("compare a.tar.gz b.zip").exits(1).only()["good"], "a");
}
