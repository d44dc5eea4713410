//! The cache behind `list`, and its search.

use serde_json::json;

use crate::{common::*, place::*};

fn collection(store: &Store) -> Place {
    let place = store.place();
    let properties =
        json!({ "name": "maps", "id": "ark:/77", "title": "Åbo Harbour", "keywords": ["shipping"] });
    place
        .package("in/a.tar.gz", &packing::data_package(&payload(), properties))
        .package("in/b.zip", &bag("one"));
    place
}

pub fn the_search_finds_the_same_with_and_without_the_cache(store: &Store) {
    let place = collection(store);
    let digest = format!("sha256:{}", packing::hex("sha256", b"one"));
    let cases = [
        ("åbo", "maps"),
        ("ARK:/77", "maps"),
        ("shipping", "maps"),
        ("one.txt", "maps"),
        ("page.txt", "null"),
        (&digest, "null"),
        (&digest[7..18], "null"),
    ];
    for (text, name) in cases {
        for ledger in [" --no-ledger", "", ""] {
            let found = place.json(&format!("list in --where {text}{ledger}")).exits(0).only();
            assert_eq!(found["name"].as_str().unwrap_or("null"), name, "{text}");
        }
    }
    assert_eq!(place.json("list in --where one.txt").only()["matches"], json!(["letters/one.txt"]));
    assert!(place.json("list in --where nowhere").exits(0).packages().is_empty());
}

pub fn words_match_in_any_order_across_the_path_the_tags_and_one_member(store: &Store) {
    let place = collection(store);
    let letters = packing::files(&[("Mu\u{308}ller 1851.txt", "a"), ("Weiß 1852.txt", "b")]);
    place.package("in/deeds/Kraków.zip", &packing::bag(&letters, &["sha256"], "Contact-Name: Søren Ibsen\n"));
    let path = place.argument("in");
    // Each case has the number of members that are named, if the package is found.
    let cases = [
        ("KRAKOW deeds", Some(0)),
        ("ibsen soren krkw", Some(0)),
        ("1851 müller", Some(1)),
        ("weiss ibsen", Some(1)),
        ("muller 1852", None),
        ("ibsen harbour", None),
        ("in/deeds", None),
    ];
    for ledger in [&["--no-ledger"][..], &[], &[]] {
        for (words, expected) in cases {
            let arguments = [&["list", &path, "--format", "json", "--where", words], ledger].concat();
            let found = place.fonds(&arguments).exits(0).packages();
            let members = found.iter().map(|package| package["matches"].as_array().map_or(0, Vec::len));
            assert_eq!(members.collect::<Vec<_>>(), Vec::from_iter(expected), "{words} {ledger:?}");
        }
    }
}

#[test]
fn the_cache_follows_a_change_that_keeps_the_size_and_the_time() {
    let scratch = Scratch::new();
    let titled = |title| packing::data_package(&payload(), json!({ "name": "a", "title": title }));
    scratch.package("a.tar", &titled("old")).sh("fonds list a.tar; touch -r a.tar stamp");
    scratch.package("a.tar", &titled("new")).sh("touch -r stamp a.tar");
    assert_eq!(scratch.json("list a.tar").only()["title"], "new");
}

#[test]
#[ignore = "needs strace"]
fn a_second_list_opens_no_package() {
    let scratch = collection(&Store::Disk).scratch;
    let list = || {
        scratch.sh("strace -f -o trace -e trace=%file fonds list in > /dev/null; grep -c 'open.*a.tar.gz' trace || true")
    };
    assert_ne!(list(), "0\n");
    assert_eq!(list(), "0\n");
}

#[test]
fn the_cache_can_be_lost_or_spoilt() {
    let scratch = collection(&Store::Disk).scratch;
    let first = scratch.json("list in").exits(0).stdout;
    let catalogue = scratch.ledger().with_added_extension("catalogue");
    let sound = std::fs::read(&catalogue).unwrap();
    for bytes in [
        sound.clone(),
        Vec::new(),
        noise(1, 50_000),
        sound[..20_000].into(),
        bstr::ByteSlice::replace(&sound[..], "Harbour", "Harpour"),
    ] {
        std::fs::write(&catalogue, bytes).unwrap();
        assert_eq!(scratch.json("list in").exits(0).stdout, first);
    }
}

pub fn a_package_that_cannot_be_read_is_never_hidden(store: &Store) {
    let place = collection(store);
    place.write("in/c.zip", [0; 100]);
    for _ in 0..2 {
        assert_eq!(place.json("list in --where nowhere").exits(1).only()["path"], "in/c.zip");
    }
}
