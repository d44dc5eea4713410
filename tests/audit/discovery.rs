//! What a search takes for a package, and what it says it passed over.

use crate::{
    check::*,
    support::{
        Ran, Scratch,
        packing::{self, files},
        payload,
    },
};

fn passed_over(ran: &Ran) -> Vec<String> {
    let all = ran.document()["summary"]["passed_over"].as_array().unwrap().clone();
    all.iter()
        .map(|item| format!("{}: {}", item["path"].as_str().unwrap(), item["reason"].as_str().unwrap()))
        .collect()
}

#[test]
fn every_marker_makes_a_folder_one_package() {
    let scratch = Scratch::new();
    let content = with(&payload(), "inner.zip", "payload, not a package");
    scratch
        .package("c/1/2/3/bag", &packing::bag(&content, &["md5"], ""))
        .package("c/data", &packing::data_package(&content, serde_json::json!({})));
    scratch
        .package("c/list", &sample())
        .package("c/mets", &packing::mets(&content, "id", "title"))
        .package("c/mhl", &packing::mhl(&content, 1))
        .package("c/ocfl", &packing::ocfl(&content, "id"))
        .package("c/opex", &packing::opex(&content, "opex", "id", "title"))
        .package("c/rocrate", &packing::ro_crate(&content, "id", "title"));
    let ran = scratch.json("verify c").exits(0);
    assert_eq!(
        ran.each("verdict"),
        [
            "c/1/2/3/bag intact",
            "c/data intact",
            "c/list intact",
            "c/mets intact",
            "c/mhl intact",
            "c/ocfl intact",
            "c/opex intact",
            "c/rocrate intact"
        ]
    );
    assert!(passed_over(&ran).is_empty());
}

#[test]
fn all_that_is_passed_over_is_listed() {
    let scratch = Scratch::new();
    let zip = packing::zip(&payload());
    scratch.package("c/a.zip", &sample()).package("elsewhere/b.tar", &sample());
    scratch
        .write("c/b.docx", &zip)
        .write("c/c.rar", "Rar!\x1a\x07")
        .write("c/d.zip.001", &zip)
        .write("c/e.csv.gz", packing::gzip(b"a,b"))
        .write("c/f.txt", "");
    scratch
        .write("c/g", packing::zip(&files(&[("mimetype", "application/epub+zip")])))
        .write("c/._a.zip", "\0\x05\x16\x07");
    scratch.sh("ln -s ../elsewhere c/h; ln -s ../elsewhere/b.tar c/i.tar; ln -s nowhere c/j; mkfifo c/k");
    // With a ledger the loose files have baselines, but the members of an archive among them stay unchecked.
    let with_baselines = passed_over(&scratch.json("verify c").exits(0));
    let names: Vec<&str> = with_baselines.iter().map(|item| item.split(':').next().unwrap()).collect();
    assert_eq!(names, ["c/._a.zip", "c/c.rar", "c/d.zip.001", "c/h", "c/j", "c/k"]);
    let ran = scratch.json("verify c --no-ledger").exits(0);
    assert_eq!(ran.each("verdict"), ["c/a.zip intact", "c/i.tar intact"]);
    assert_eq!(
        passed_over(&ran),
        [
            "c/._a.zip: a loose file",
            "c/b.docx: a document in zip form",
            "c/c.rar: a rar archive, which fonds cannot read",
            "c/d.zip.001: a part of a split archive",
            "c/e.csv.gz: a compressed file that holds no tar",
            "c/f.txt: a loose file",
            "c/g: a document in zip form",
            "c/h: a link to a folder",
            "c/j: a link that leads nowhere",
            "c/k: a device, a pipe or a socket",
        ]
    );
}

#[test]
fn a_list_makes_no_package_of_a_folder_that_holds_one() {
    let scratch = Scratch::new();
    let both = vec![
        ("a.tar".into(), packing::tar(&payload())),
        ("gone.tar".into(), Vec::new()),
        ("notes.txt".into(), Vec::new()),
    ];
    let ran = scratch.package("c", &without(&listed(&both), "gone")).json("verify c").exits(1);
    assert_eq!(ran.each("verdict"), ["c/a.tar intact", "c/gone.tar missing"]);
    assert_eq!(ran.document()["summary"]["loose_files"]["matched"], 1);
}

#[test]
fn a_base_name_matches_only_below_its_list_and_where_its_digest_does() {
    let scratch = Scratch::new();
    for folder in ["c/a", "c/a-b", "c/b"] {
        let tar = packing::tar(&files(&[("name", folder)]));
        scratch
            .write(&format!("{folder}/MD5SUMS"), format!("{}  /old/p.tar\n", packing::hex("md5", &tar)))
            .write(&format!("{folder}/x/p.tar"), tar);
    }
    scratch.package("c/b/y/p.tar", &payload());
    assert_eq!(
        scratch.json("verify c").exits(3).each("verdict"),
        ["c/a-b/x/p.tar intact", "c/a/x/p.tar intact", "c/b/x/p.tar intact", "c/b/y/p.tar unverified"]
    );
}

#[test]
fn what_cannot_be_opened_is_unreadable_and_the_run_goes_on() {
    let scratch = Scratch::new();
    scratch.package("c/d.zip", &sample()).sh("mkfifo c/a.zip; ln -s b.zip c/b.zip; ln -s gone c/c.zip");
    assert_eq!(
        scratch.json("verify c").exits(1).each("verdict"),
        ["c/a.zip unreadable", "c/b.zip unreadable", "c/c.zip unreadable", "c/d.zip intact"]
    );
}

#[test]
fn no_package_is_no_pass() {
    let scratch = Scratch::new();
    assert!(
        scratch
            .write("c/notes.txt", "")
            .json("verify c --no-ledger")
            .exits(2)
            .stderr
            .contains("no package found")
    );
    scratch.sh("mkdir empty");
    scratch.json("verify empty").exits(2);
    scratch.json("verify absent").exits(2);
}

#[test]
fn a_package_reached_twice_is_audited_once() {
    assert_eq!(
        Scratch::new().package("c/a.zip", &sample()).json("verify c c/a.zip ./c").each("verdict"),
        ["c/a.zip intact"]
    );
}
