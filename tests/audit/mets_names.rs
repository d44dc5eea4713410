//! A METS is known by its root element, and other XML stays content.

use crate::{
    check::*,
    mets::{checksum, document, file},
    support::{
        Scratch,
        packing::{self, Files, files},
        payload,
    },
};

fn named(name: &str) -> Files {
    let body = file(&checksum(b"abc"), "a.txt") + &file(&checksum(b"def"), "scans/b.txt");
    files(&[("a.txt", "abc"), ("scans/b.txt", "def"), (name, &document(&body))])
}

#[test]
fn a_mets_at_the_top_may_have_any_name() {
    for name in ["dias-mets.xml", "39015.mets.xml", "sip.xml", "UF0001.XML", "box.mets"] {
        for container in ["p", "p.zip", "p.tar.gz"] {
            let sound = named(name);
            assert_eq!(audit(container, &sound).intact().verified(2, 2).0["title"], "A & B");
            audit(container, &spoiled(&sound, "a.txt")).is("damaged", &["checksum-mismatch a.txt"]);
            audit(container, &without(&sound, "scans")).is("damaged", &["member-missing scans/b.txt"]);
        }
    }
    for container in containers() {
        audit(&container, &named("box.xml")).intact();
    }
    audit("p.zip", &packing::under("outer/inner", &named("box.xml"))).intact();
    audit("p.zip", &with(&packing::under("p", &named("box.xml")), ".DS_Store", "")).intact();
    for bytes in as_saved(&text(&named("box.xml"), "box.xml")) {
        audit("p", &with(&named("box.xml"), "box.xml", bytes)).intact();
    }
}

#[test]
fn the_loss_of_all_files_is_damage() {
    for container in ["p", "p.zip"] {
        audit(container, &without(&without(&named("sip.xml"), "a.txt"), "scans"))
            .is("damaged", &["member-missing a.txt", "member-missing scans/b.txt"]);
    }
}

#[test]
fn a_checksum_of_the_mets_does_not_hide_the_loss_of_all_files() {
    let mets = text(&named("box.xml"), "box.xml");
    let digest = packing::hex("md5", mets.as_bytes());
    let line = format!("{digest}  ./box.xml\n");
    for list in [("box.xml.md5", &digest), ("box.md5", &digest), ("MD5SUMS", &line)] {
        for container in ["p", "p.zip"] {
            audit(container, &with(&named("box.xml"), list.0, list.1)).intact();
            audit(container, &files(&[("box.xml", &mets), (list.0, list.1)]))
                .is("damaged", &["member-missing a.txt", "member-missing scans/b.txt"]);
        }
    }
}

#[test]
fn a_mets_is_known_by_the_ends_of_its_absolute_paths() {
    for start in ["file:///opt/work/", r"D:\work\"] {
        let body = file(&checksum(b"abc"), &format!("{start}a.txt"));
        let sound = files(&[("box.xml", &document(&body)), ("a.txt", "abc")]);
        let with_list = [sound.clone(), listed(&files(&[("notes", "Notes")]))].concat();
        for (container, package) in [("p", &sound), ("p.zip", &with_list)] {
            audit(container, package).intact();
            audit(container, &spoiled(package, "a.txt")).is("damaged", &["checksum-mismatch a.txt"]);
        }
    }
}

#[test]
fn a_mets_that_a_bag_carries_fails_only_files_that_are_there() {
    for href in ["thumbs/a.jpg", "../../a.jpg", "https://example.org/a.jpg", "file:///opt/master/a.txt"] {
        let body = file(&checksum(b"abc"), "a.txt") + &file(&checksum(b"other"), href);
        let content = files(&[("box.xml", &document(&body)), ("a.txt", "abc")]);
        let bag = packing::bag(&content, &["md5"], "");
        for container in ["p", "p.zip", "p.tar.gz"] {
            audit(container, &bag).intact().warns(&["record-tolerated"]);
            audit(container, &without(&bag, "data/a.txt")).has("damaged", "member-missing data/a.txt");
        }
    }
    let malformed = edited(&named("box.xml"), "box.xml", "</m:mets>", "");
    audit("p.zip", &packing::bag(&malformed, &["md5"], "")).intact().warns(&["record-malformed"]);
}

#[test]
fn a_mets_is_found_among_many_pages() {
    let pages = (0..100).map(|page| (format!("{page:04}.xml"), b"<alto/>".to_vec()));
    let package = [Vec::from_iter(pages), spoiled(&named("issue-1900-01-01.xml"), "a.txt")].concat();
    for container in ["p", "p.tar.gz"] {
        audit(container, &package).is("damaged", &["checksum-mismatch a.txt"]);
    }
}

#[test]
fn a_mets_at_the_top_of_a_payload_is_checked() {
    let bag = packing::bag(&spoiled(&named("box.xml"), "a.txt"), &["sha256"], "");
    audit("p.zip", &bag).is("damaged", &["checksum-mismatch data/a.txt"]);
}

#[test]
fn a_mets_that_describes_something_else_is_content() {
    let exported = document(&file(&checksum(b"scan"), "master/1.tif"));
    let one = with(&payload(), "record.xml", &exported);
    let several = files(&[("1.mets.xml", &exported), ("2.mets.xml", &exported), ("3.xml", &exported)]);
    let deep = [payload(), packing::under("old", &spoiled(&named("sip.xml"), "a.txt"))].concat();
    for content in [&one, &several, &deep] {
        audit("p.zip", &listed(content)).intact();
        audit("p.zip", &packing::bag(content, &["md5"], "")).intact();
    }
    for content in [&several, &deep] {
        audit("p.zip", content).is("unverified", &[]);
    }
    let earlier = with(&named("METS.xml"), "old.xml", document(&file(&checksum(b"old"), "a.txt")));
    audit("p.zip", &earlier).is("unverified", &[]);
}

#[test]
fn a_mets_does_not_swallow_the_archives_of_a_collection() {
    let zip = packing::zip(&sample());
    let delivery_note = files(&[("info.xml", &document(&file(&checksum(&zip), "p.zip")))]);
    let several = [named("1.mets.xml"), files(&[("2.xml", &text(&named("2.xml"), "2.xml"))])].concat();
    let index =
        files(&[("index.xml", &document(r#"<m:mptr x:href="items/a.xml"/>"#)), ("items/a.xml", "<a/>")]);
    for (beside, archive) in [
        (index, "items/p.zip"),
        (named("sip.xml"), "p.zip"),
        (named("sip.xml"), "more/p.zip"),
        (several, "p.zip"),
        (delivery_note, "p.zip"),
    ] {
        let scratch = Scratch::new();
        scratch.package("c", &with(&beside, archive, &zip));
        let report = audit_in_process(&scratch.path("c")).unwrap();
        assert!(report.path.ends_with("p.zip"), "{archive}");
    }
}

#[test]
fn a_mets_beside_other_packages_is_still_checked() {
    let scratch = Scratch::new();
    scratch.package("c", &with(&named("sip.xml"), "p.zip", packing::zip(&sample())));
    assert_eq!(scratch.json("verify c --no-ledger").exits(0).each("verdict"), ["c/p.zip intact"]);
    scratch.write("c/scans/b.txt", "rot");
    let verdicts = ["c/p.zip intact", "c/scans/b.txt damaged"];
    assert_eq!(scratch.json("verify c --no-ledger").exits(1).each("verdict"), verdicts);
    assert_eq!(scratch.json("verify c").exits(1).each("verdict"), verdicts);
    scratch.write("c/scans/b.txt", "def").json("verify c").exits(0);
}
