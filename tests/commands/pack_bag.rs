//! New bags.

use serde_json::{Value, json};

use crate::common::*;

fn scans() -> Scratch {
    let scratch = Scratch::new();
    scratch.package("scans", &payload());
    scratch
}

fn names(scratch: &Scratch, zip: &str) -> Vec<String> {
    scratch.unzipped(zip).into_iter().map(|(name, _)| name).collect()
}

fn manifests(scratch: &Scratch, zip: &str) -> Vec<String> {
    let names = names(scratch, zip);
    names.iter().filter(|name| name.contains("manifest-")).map(|name| name[2..].replace(".txt", "")).collect()
}

fn text(scratch: &Scratch, zip: &str, name: &str) -> String {
    String::from_utf8(packing::content_of(&mut scratch.unzipped(zip), name).clone()).unwrap()
}

fn write_profile(scratch: &Scratch, mut rules: Value) {
    rules["BagIt-Profile-Info"] = json!({ "BagIt-Profile-Identifier": "urn:example:profile" });
    scratch.write("p.json", rules.to_string());
}

#[track_caller]
fn refuses(scratch: &Scratch, words: &str, cause: &str) {
    let before = scratch.tree("out");
    let report = scratch.json(words).exits(1).only();
    assert_eq!(report["outcome"], "refused");
    says(&report, cause);
    assert_eq!(scratch.tree("out"), before);
}

#[test]
fn a_folder_becomes_the_payload_of_a_bag() {
    let scratch = scans();
    scratch.sh(
        "mkdir scans/empty; fonds pack scans --to out --bag --id b --title Maps --description 'One\n\nTwo' \
         --info Contact-Name=A=B --info Contact-Name=C",
    );
    let mut entries = names(&scratch, "out/b.zip");
    entries.sort();
    let expected = "b/ b/bag-info.txt b/bagit.txt b/data/ b/data/empty/ b/data/letters/ b/data/letters/one.txt \
                    b/data/two.txt b/manifest-sha512.txt b/tagmanifest-sha512.txt";
    assert_eq!(entries.join(" "), expected);
    let text = |name| text(&scratch, "out/b.zip", name);
    assert_eq!(text("b/bagit.txt"), "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
    for lines in [
        "External-Identifier: b\nTitle: Maps\nExternal-Description: One\n  Two\n",
        "Contact-Name: A=B\nContact-Name: C\nBagging-Date: 20",
        "Bag-Software-Agent: fonds ",
        "Payload-Oxum: 43.2\n",
    ] {
        holds(&text("b/bag-info.txt"), lines);
    }
    assert_eq!(text("b/tagmanifest-sha512.txt").lines().count(), 3);
    assert_eq!(scratch.events("out/b.zip"), ["audit intact"]);
    let report = scratch.json("verify out").exits(0).only();
    assert_eq!([&report["title"], &report["findings"]], [&json!("Maps"), &json!([])]);
    assert_eq!(scratch.tree("scans"), ["letters/one.txt", "two.txt"]);
}

#[test]
fn the_identifier_names_the_zip() {
    let scratch = scans();
    let report = scratch.json("pack scans --to out --bag").exits(0).only();
    let id = uuid::Uuid::parse_str(report["id"].as_str().unwrap()).unwrap();
    assert_eq!(report["output"], format!("out/{id}.zip"));
    scratch
        .exits("pack scans --to out --bag --info External-Identifier=a/1 --info Bagging-Date=1999-01-01", 0);
    let info = text(&scratch, "out/a_1.zip", "a_1/bag-info.txt");
    assert_eq!([info.matches("External-Identifier").count(), info.matches("Bagging-Date").count()], [1, 1]);
}

#[test]
fn odd_names_are_kept_and_escaped() {
    let scratch = Scratch::new();
    let odd = [
        "100%",
        "a%0Ab",
        "a\nb",
        "c\r",
        "ka\u{308}si",
        "k\u{e4}si",
        " edge ",
        "*star",
        ".hidden",
        "x\\y",
        "data/bagit",
    ];
    scratch.package("odd", &packing::files(&odd.map(|name| (name, name))));
    let report =
        scratch.json("pack odd --to out --bag --id b --algorithm MD5 --algorithm sha-256").exits(0).only();
    let findings = report["findings"].as_array().unwrap().iter();
    let warned = findings.filter(|finding| finding["code"] == "name-not-portable");
    let warned: Vec<&Value> = warned.map(|finding| &finding["member"]).collect();
    assert_eq!(warned, ["data/ edge ", "data/100%", "data/a%0Ab"]);
    let manifest = text(&scratch, "out/b.zip", "b/manifest-md5.txt");
    for written in ["100%25", "a%250Ab", "a%0Ab", "c%0D", "ka\u{308}si", " edge "] {
        holds(&manifest, &format!("  data/{written}\n"));
    }
    for name in odd {
        assert_eq!(text(&scratch, "out/b.zip", &format!("b/data/{name}")), name);
    }
    assert_eq!(
        manifests(&scratch, "out/b.zip"),
        ["manifest-md5", "manifest-sha256", "tagmanifest-md5", "tagmanifest-sha256"]
    );
    assert_eq!(scratch.json("verify out").exits(0).only()["verified"], odd.len());
}

#[test]
fn what_no_zip_of_ours_may_hold_is_refused() {
    for (harm, cause) in [
        ("ln -s two.txt scans/link", "symlink"),
        ("mkfifo scans/pipe", "fifo"),
        ("touch \"scans/$(printf 'k\\344si')\"", "not UTF-8"),
        ("touch 'scans/..\\x'", "Windows"),
        ("rm -r scans/*", "no files"),
        ("mkdir out; touch out/b.zip", "exists"),
        ("cd scans; md5sum two.txt > list.md5; echo more >> two.txt", "damaged"),
        ("fonds verify scans || true; echo more >> scans/two.txt", "changed"),
        ("fonds pack scans --to out --bag --id b --title Old; rm out/b.zip", "b.zip"),
    ] {
        refuses(scans().then(harm), "pack scans --to out --bag --id b", cause);
    }
    refuses(&scans(), "pack scans --to out --bag --id ..", "file name");
    scans().exits("pack scans --to scans/out --bag", 2);
}

#[test]
fn a_bag_is_not_bagged_again_but_a_folder_of_bags_is() {
    let scratch = Scratch::new();
    scratch.package("bags/one", &bag("text"));
    refuses(&scratch, "pack bags/one --to out --bag", "fonds repack");
    scratch.exits("repack bags/one --to zipped", 0).expect("verify zipped", 0, &["zipped/one.zip intact"]);
    scratch.exits("pack bags/one/data --to out --bag", 0).exits("pack bags --to out --bag", 0);
    scratch
        .exits("verify out", 0)
        .then("for file in $(find bags/one/data -type f); do echo rot >> $file; done");
    refuses(&scratch, "pack bags/one/data --to out --bag", "bags/one, which is damaged");
    refuses(&scratch, "pack bags/one/data/ --to out", "bags/one, which is damaged");
}

#[test]
fn a_folder_inside_a_damaged_package_gets_no_new_checksums() {
    let scratch = Scratch::new();
    scratch.package("bag", &packing::bag(&payload(), &["sha256"], ""));
    scratch.exits("pack bag/data/letters --to out --bag", 0).then("echo rot >> bag/data/letters/one.txt");
    refuses(&scratch, "pack bag/data/letters --to out --bag", "bag, which is damaged");

    scratch.sh("mkdir -p p/d; cd p; echo good > d/a; md5sum d/a > MD5SUMS; echo evil > d/a");
    scratch.exits("verify p", 1);
    refuses(&scratch, "pack p/d --to out --bag", "p, which is damaged");
    refuses(&scratch, "pack p/d --to out", "p, which is damaged");
    assert_eq!(scratch.json("verify p/d").exits(1).only()["verdict"], "damaged");
}

#[test]
fn an_option_that_cannot_apply_is_an_error() {
    let scratch = scans();
    write_profile(&scratch, json!({}));
    for (options, cause) in [
        ("--algorithm md5", "need --bag"),
        ("--info A=B --name n", "need --bag"),
        ("--profile p.json", "need --bag"),
        ("--bag --profile aip", "AIP"),
        ("--bag --name n", "cannot be used with"),
        ("--bag --license CC0-1.0", "cannot be used with"),
        ("--bag --contributor c", "cannot be used with"),
        ("--bag --source s", "cannot be used with"),
        ("--bag --keyword k", "cannot be used with"),
        ("--bag --algorithm crc32", "take sha512"),
        ("--bag --info A", "a label and its value"),
        ("--bag --info A:B=C", "no label"),
        ("--bag --info =C", "no label"),
        ("--bag --info payload-oxum=1.1", "itself"),
    ] {
        holds(&scratch.words(&format!("pack scans --to out {options}")).exits(2).stderr, cause);
    }
    assert!(!scratch.path("out").exists());
    holds(&scratch.words("pack scans --to out --bag --exclude two.txt").exits(0).stderr, "has no effect");
}

#[test]
fn a_profile_gives_the_algorithms_and_its_identifier() {
    for (rules, options, expected) in [
        (json!({}), "", "manifest-sha512 tagmanifest-sha512"),
        (json!({ "Manifests-Required": ["md5"] }), "", "manifest-md5 tagmanifest-md5"),
        (
            json!({ "Manifests-Allowed": ["md5", "sha256"], "Tag-Manifests-Allowed": [] }),
            "",
            "manifest-sha256",
        ),
        (
            json!({ "Manifests-Required": ["md5"], "Tag-Manifests-Required": ["sha1"], "Tag-Manifests-Allowed": ["sha1"] }),
            " --algorithm sha256",
            "manifest-md5 manifest-sha256 tagmanifest-sha1",
        ),
        (
            json!({ "Bag-Info": { "Bag-Size": { "required": true } } }),
            "",
            "manifest-sha512 tagmanifest-sha512",
        ),
    ] {
        let scratch = scans();
        write_profile(&scratch, rules);
        scratch.exits(&format!("pack scans --to out --bag --id b --profile p.json{options}"), 0);
        assert_eq!(manifests(&scratch, "out/b.zip").join(" "), expected);
        scratch.expect("verify out --profile p.json", 0, &["out/b.zip intact"]);
    }
}

#[test]
fn a_tag_goes_into_the_file_where_a_dart_profile_expects_it() {
    let scratch = scans();
    let tags = ["Title", "Access"]
        .map(|name| json!({ "tagFile": "meta/own.txt", "tagName": name, "required": true }));
    scratch.write("p.json", json!({ "bagItProfileInfo": {}, "tags": tags }).to_string());
    scratch.exits("pack scans --to out --bag --id b --profile p.json --title Maps --info Access=Open", 0);
    assert_eq!(text(&scratch, "out/b.zip", "b/meta/own.txt"), "Title: Maps\nAccess: Open\n");
    holds(&text(&scratch, "out/b.zip", "b/tagmanifest-sha512.txt"), "  meta/own.txt\n");
}

#[test]
fn a_bag_that_would_break_the_profile_is_refused_before_the_payload_is_read() {
    let scratch = scans();
    // A reading of the payload would find this, and give that as the cause.
    scratch.sh("cd scans; md5sum two.txt > list.md5; echo more >> two.txt");
    for (key, value) in [
        ("Accept-BagIt-Version", json!(["0.97"])),
        ("Accept-Serialization", json!(["application/tar"])),
        ("Serialization", json!("forbidden")),
        ("Bag-Info", json!({ "Contact-Name": { "required": true } })),
        ("Manifests-Allowed", json!(["sha256"])),
        ("Manifests-Required", json!(["whirlpool"])),
        ("Fetch.txt-Required", json!(true)),
        ("Data-Empty", json!(true)),
        ("Tag-Files-Required", json!(["own.txt"])),
        ("Payload-Files-Required", json!(["data/README"])),
        ("Payload-Files-Allowed", json!(["data/*.tif"])),
    ] {
        write_profile(&scratch, json!({ key: value }));
        refuses(&scratch, "pack scans --to out --bag --algorithm md5 --profile p.json", key);
    }
}

#[test]
#[ignore = "needs bagit.py and unzip"]
fn bagit_python_accepts_our_bags() {
    // bagit.py does not decode `%25`, so no name here has a percent sign.
    let stems = [
        "plain",
        "with space",
        "k\u{e4}si",
        "ka\u{308}si",
        "地図",
        "line\nfeed",
        "carriage\rreturn",
        "-dash",
    ];
    for seed in 0..8 {
        let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(seed));
        for index in 0..20 {
            let [folder, name] = [(); 2].map(|()| stems[random.usize(..stems.len())]);
            scratch.write(&format!("tree/{folder}/{name}{index}"), noise(index, random.usize(..3) * 5000));
        }
        let algorithm = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"][seed as usize % 6];
        scratch.sh(&format!(
            "mkdir tree/empty
             fonds pack tree --to out --bag --id b --algorithm {algorithm} --algorithm sha256 --description 'A\nB'
             unzip -q -^ out/b.zip; diff -r tree b/data; bagit.py --validate b"
        ));
    }
}
