//! `find`, and the globs of `extract`.

use serde_json::{Value, json};

use crate::{common::*, place::*};

/// Each row as `path member`, with its group before it if it has one.
fn rows(ran: &Ran) -> Vec<String> {
    let row = |file: &Value| {
        let group = file.get("group").map(Value::to_string);
        let names = ["path", "member"].map(|key| file[key].as_str().map(String::from));
        [group].into_iter().chain(names).flatten().collect::<Vec<_>>().join(" ")
    };
    ran.packages().iter().map(row).collect()
}

#[track_caller]
fn finds(steps: &impl Steps, words: &str, expected: &[&str]) -> Value {
    let ran = steps.json(&format!("find {words}")).exits(if expected.is_empty() { 1 } else { 0 });
    assert_eq!(rows(&ran), expected, "{words}");
    ran.document()
}

fn letters() -> Files {
    let files = [("1921/Mu\u{308}ller.txt", "Sehr geehrter Herr\nMÜLLER"), ("1921/smith.txt", "Dear Sir")];
    packing::under("top", &packing::bag(&packing::files(&files), &["md5"], ""))
}

const MULLER: &str = "data/1921/Mu\u{308}ller.txt";

pub fn a_name_is_found_with_and_without_the_catalogue(store: &Store) {
    let place = store.place();
    place.package("in/a.tar.gz", &letters()).bare("in/c.zip", "one").write("in/b/MÜLLER.jpg", "a face");
    let letter = format!("in/a.tar.gz {MULLER}");
    for ledger in [" --no-ledger", "", ""] {
        for glob in ["muller*", "Mueller*", "*üll*.{txt,jpg}"] {
            finds(&place, &format!("in --name {glob}{ledger}"), &[&letter, "in/b/MÜLLER.jpg"]);
        }
        finds(&place, &format!("in --name data/*/m*{ledger}"), &[&letter]);
        finds(&place, &format!("in --name b/*{ledger}"), &["in/b/MÜLLER.jpg"]);
        finds(&place, &format!("in --name 1921{ledger}"), &[]);
    }
    finds(&place, "in/c.zip", &["in/c.zip page.txt"]);

    // A package that has changed is read again, and an audit makes the digests known.
    place.package("in/c.zip", &packing::files(&[("muller.md", "a face")]));
    let expected = ["in/b/MÜLLER.jpg", "in/c.zip muller.md"];
    assert_eq!(finds(&place, "in --name muller.[jm]*", &expected)["packages"][1]["digest"], Value::Null);
    place.json("verify in").exits(3);
    for file in finds(&place, "in --name muller.[jm]*", &expected)["packages"].as_array().unwrap() {
        assert_eq!(file["digest"], format!("blake3:{}", blake3::hash(b"a face")));
        assert_eq!(file["size"], 6);
    }
}

pub fn a_phrase_is_found_in_every_container_and_in_loose_files(store: &Store) {
    let place = store.place();
    let mut names = Vec::from(packing::ARCHIVES.map(|extension| format!("in/a.{extension}")));
    names.push("in/b".into());
    names.sort();
    for name in &names {
        let files = letters().into_iter().map(|(path, bytes)| (path.replace("top/", ""), bytes)).collect();
        place.package(name, &files);
    }
    // The phrase lies across the end of the first mebibyte.
    let mut utf16 = noise(1, (1 << 20) - 5);
    utf16.extend("Herr Müller".encode_utf16().flat_map(u16::to_le_bytes));
    place.write("in/c.doc", utf16).write("in/d.txt", b"Herr M\xfcller").write("in/e.txt", "Herr Miller");

    let mut expected: Vec<String> = names.iter().map(|name| format!("{name} {MULLER}")).collect();
    expected.extend(["in/c.doc".into(), "in/d.txt".into()]);
    let folder = place.argument("in");
    for glob in ["*", "*.txt", "s*"] {
        let words = ["find", &folder, "--containing", "herr muller", "--format", "json", "--name", glob];
        let ran = place.fonds(if glob == "*" { &words[..6] } else { &words });
        let found: Vec<String> = rows(&ran).iter().map(|row| row.replace(&folder, "in")).collect();
        expected.retain(|row| glob == "*" || row.ends_with(&glob[1..]) && glob != "s*");
        assert_eq!(found, expected, "{glob}");
        ran.exits(if expected.is_empty() { 1 } else { 0 });
    }
}

#[test]
fn a_phrase_is_found_in_a_record_a_hard_link_and_any_part_of_a_large_zip() {
    let scratch = Scratch::new();
    scratch.package("a.tar.gz", &letters());
    finds(&scratch, "a.tar.gz --containing bagit-version", &["a.tar.gz bagit.txt"]);
    scratch
        .write("b.tar", odd_tar(&[(Regular, b"a", "needle"), (Link, b"b", "a"), (Symlink, b"c", "needle")]));
    finds(&scratch, "b.tar --containing needle", &["b.tar a", "b.tar b"]);
    finds(&scratch, "b.tar --containing needle --name b", &["b.tar b"]);

    let member = |index: u64| (format!("{index}"), [&noise(index, 600_000)[..], b"needle"].concat());
    scratch.package("c.zip", &(1..5).map(member).collect());
    finds(&scratch, "c.zip --containing needle --jobs 3", &["c.zip 1", "c.zip 2", "c.zip 3", "c.zip 4"]);
}

pub fn what_cannot_be_searched_is_never_said_to_hold_nothing(store: &Store) {
    let place = store.place();
    place.package("in/a.zip", &letters()).write("in/b.zip", [0; 100]);
    place.write("in/c.tar", &packing::tar(&vec![("scan".into(), noise(1, 9000))])[..5000]);
    for options in
        ["--name nowhere", "--name nowhere", "--name smith*", "--containing nowhere", "--duplicates"]
    {
        let summary = &place.json(&format!("find in {options}")).exits(2).document()["summary"];
        let paths: Vec<&Value> =
            summary["problems"].as_array().unwrap().iter().map(|it| &it["path"]).collect();
        assert_eq!(paths, ["in/b.zip", "in/c.tar"], "{options}");
    }
    let table = place.words("find in --name smith*").exits(2).stdout;
    holds(&table, "data/1921/smith.txt");
    holds(&table, "The search is not complete");
    holds(&place.words("find in --name nowhere --format csv").exits(2).stderr, "in/c.tar");

    place.package("bad.zip", &damaged_bag());
    for options in ["", " --name page.txt"] {
        holds(
            &place.words(&format!("find bad.zip --containing nowhere{options}")).exits(2).stdout,
            "page.txt",
        );
    }
}

pub fn what_is_read_is_held_to_the_baseline(store: &Store) {
    for (name, options) in
        [("a.zip", ""), ("a.zip", " --name page.txt"), ("a.tar.gz", " --name *"), ("a.txt", "")]
    {
        let place = store.place();
        let put = |text| match name {
            "a.txt" => place.write("in/a.txt", text),
            _ => place.bare(&format!("in/{name}"), text),
        };
        put("needle").json("verify in").exits(3);
        place.json(&format!("find in --containing needle{options}")).exits(0);
        put("noodle");
        holds(
            &place.words(&format!("find in --containing needle{options}")).exits(2).stdout,
            "member-changed",
        );
        holds(&place.json("status in").exits(1).stdout, "changed");
    }
}

fn with_duplicates(place: &Place, folder: &str) {
    let (scan, other) = ("s".repeat(1000), "o".repeat(1000));
    let bag = |files: &[(&str, &str)]| packing::bag(&packing::files(files), &["md5"], "");
    place
        .package(
            &format!("{folder}/a.tar.gz"),
            &bag(&[("scan.tif", &scan), ("empty", ""), ("1.txt", "twin")]),
        )
        .package(&format!("{folder}/b.zip"), &bag(&[("empty", ""), ("2.txt", "twin"), ("x.tif", &other)]))
        .package(&format!("{folder}/c"), &bag(&[("copy.tif", &scan)]))
        .write(&format!("{folder}/d.tif"), &scan);
}

const SCANS: [&str; 3] = ["1 in/a.tar.gz data/scan.tif", "1 in/c data/copy.tif", "1 in/d.tif"];
const TWINS: [&str; 2] = ["2 in/a.tar.gz data/1.txt", "2 in/b.zip data/2.txt"];

pub fn duplicates_are_the_same_from_the_ledger_and_from_reading(store: &Store) {
    let place = store.place();
    with_duplicates(&place, "in");
    for _ in 0..2 {
        let summary = &finds(&place, "in --duplicates", &[&SCANS[..], &TWINS].concat())["summary"];
        assert_eq!(summary["duplicates"], json!({ "groups": 2, "could_save": 2004 }));
        assert_eq!(summary["bytes"], 3008);
        finds(&place, "in --duplicates --name *.tif", &SCANS);
        finds(&place, "in --duplicates --containing ssssssss", &SCANS);
        finds(&place, "in --duplicates --name scan*", &[]);
        place.json("verify in").exits(0);
    }
    // The ledger's digest is not taken for a file that has been written to since.
    place.write("in/d.tif", "d".repeat(1000));
    assert_eq!(rows(&place.json("find in --duplicates --name *.tif").exits(2)), SCANS[..2]);
}

pub fn replicas_are_no_duplicates(store: &Store) {
    let place = store.place();
    with_duplicates(&place, "in");
    with_duplicates(&place, "replica");
    finds(&place, "in replica --duplicates --name *.tif", &SCANS);
    place.write("replica/e.tif", "s".repeat(1000));
    finds(&place, "in replica --duplicates --name *.tif", &[&SCANS[..], &["1 replica/e.tif"]].concat());
}

#[test]
fn further_names_of_one_file_are_no_duplicates() {
    let scratch = Scratch::new();
    scratch.write("in/a.tar", odd_tar(&[(Regular, b"a", "one"), (Link, b"b", "a")]));
    scratch.write("in/x.txt", "two").package("in/bag", &bag("three"));
    scratch.sh("cd in; ln a.tar b.tar; ln -s a.tar c.tar; ln x.txt y.txt; ln bag/data/page.txt z.txt");
    for _ in 0..2 {
        finds(&scratch, "in in/a.tar --duplicates", &[]);
        scratch.json("verify in");
    }
}

#[test]
fn a_file_of_the_same_size_and_time_is_not_taken_for_the_old_one() {
    let scratch = Scratch::new();
    scratch.write("in/a.txt", "one").write("in/b.txt", "one").json("verify in");
    scratch.sh("touch -r in/b.txt stamp; sleep 0.05; printf two > in/b.txt; touch -r stamp in/b.txt");
    assert!(rows(&scratch.json("find in --duplicates").exits(2)).is_empty());
}

#[test]
#[ignore = "needs strace"]
fn names_and_duplicates_open_no_archive_after_an_audit() {
    let place = Store::Disk.place();
    with_duplicates(&place, "in");
    place.json("verify in").exits(0);
    for options in ["--name 'scan*'", "--duplicates"] {
        let trace =
            place.scratch.sh(&format!("strace -f -e trace=openat fonds find in {options} 2>&1 > /dev/null"));
        assert!(
            trace.contains("catalogue") && !trace.contains("a.tar.gz") && !trace.contains("b.zip"),
            "{trace}"
        );
    }
}

#[test]
fn a_spoilt_catalogue_hides_no_name() {
    let scratch = Scratch::new();
    scratch.package("a.zip", &letters());
    finds(&scratch, "a.zip --name smith*", &["a.zip data/1921/smith.txt"]);
    let catalogue = scratch.ledger().with_added_extension("catalogue");
    let spoilt = bstr::ByteSlice::replace(&std::fs::read(&catalogue).unwrap()[..], "smith", "smyth");
    std::fs::write(&catalogue, spoilt).unwrap();
    finds(&scratch, "a.zip --name smith*", &["a.zip data/1921/smith.txt"]);
}

#[test]
fn every_format_has_the_rows_and_keeps_a_name_as_text() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &packing::files(&[("=\x1b[2J", "12345")]));
    let output = |format| scratch.words(&format!("find a.tar --format {format}")).exits(0).stdout;
    assert_eq!(output("csv"), "\u{feff}path,member,size,digest\r\na.tar,'=\\u{1b}[2J,5,\r\n");
    assert_eq!(
        output("jsonl"),
        "{\"path\":\"a.tar\",\"member\":\"=\\u001b[2J\",\"size\":5,\"digest\":null}\n"
    );
    holds(&output("table"), "5 B  a.tar  =\\u{1b}[2J\n");
    holds(&output("table"), "Found 1 file (5 B) in 1 package.");
}

#[test]
fn bad_input_is_named() {
    let scratch = Scratch::new();
    scratch.bare("a.tar", "one").sh("mkdir empty");
    for (words, message) in [
        ("find a.tar --name page[", "the glob 'page[' cannot be used"),
        ("find a.tar --containing=", "nothing to look for"),
        ("find nowhere", "nowhere"),
        ("find empty", "no package found"),
    ] {
        let ran = scratch.json(words).exits(2);
        holds(&ran.stderr, message);
    }
}

pub fn extract_takes_globs_and_prefers_an_exact_name(store: &Store) {
    let place = store.place();
    let names = ["a[1].txt", "a1.txt", "b[", "box/Müller.txt", "box/page.txt", "page.txt"];
    for package in ["a.zip", "a.tar.gz"] {
        place.package(package, &packing::files(&names.map(|name| (name, name))));
        place.json(&format!("verify {package}")).exits(3);
        let cases: [(&str, &[&str]); 5] = [
            ("muller*", &["box/Müller.txt"]),
            ("p*.txt", &["box/page.txt", "page.txt"]),
            ("page.txt", &["page.txt"]),
            ("a[1].txt", &["a[1].txt"]),
            ("b[", &["b["]),
        ];
        for (index, (name, expected)) in cases.into_iter().enumerate() {
            place.json(&format!("extract {package} {name} --to out-{package}/{index}")).exits(0);
            assert_eq!(place.tree(&format!("out-{package}/{index}")), expected, "{name}");
        }
        says(&place.json(&format!("extract {package} c[ --to none")).exits(1).only(), "the glob 'c['");
        holds(&place.words(&format!("cat {package} p*")).exits(1).stderr, "no such member");
    }
    place.package("a.zip", &packing::files(&names.map(|name| (name, "other"))));
    says(&place.json("extract a.zip muller* --to changed").exits(1).only(), "member-changed");
}
