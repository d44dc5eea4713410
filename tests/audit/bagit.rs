//! BagIt 0.93 to 1.0.

use crate::{
    check::*,
    support::{
        packing::{self, Files, files},
        payload,
    },
};

const MANIFEST: &str = "manifest-md5.txt";

/// Without tag manifests, so that its records can be edited.
fn bag_of(payload: &Files) -> Files {
    without(&packing::bag(payload, &["md5", "sha256"], ""), "tagmanifest")
}

fn bag() -> Files {
    bag_of(&payload())
}

fn draft(bag: &Files) -> Files {
    edited(bag, "bagit.txt", "1.0", "0.97")
}

#[test]
fn every_manifest_and_tag_manifest_is_checked() {
    let sound = packing::bag(&payload(), &["md5", "sha1", "sha256", "sha512"], "Title: Letters\n");
    audit("p", &sound).intact().warns(&[]).verified(2, 2);
    audit("p", &edited(&sound, "bag-info.txt", "Letters", "Lettres"))
        .is("damaged", &["checksum-mismatch bag-info.txt"]);
    let wrong =
        edited(&bag(), "manifest-sha256.txt", &packing::hex("sha256", b"The second.\n"), &"0".repeat(64));
    audit("p", &wrong)
        .is("damaged", &["checksum-mismatch data/two.txt"])
        .says("it matches manifest-md5.txt, but not manifest-sha256.txt");
}

#[test]
fn a_shortened_file_is_named_despite_the_oxum() {
    audit("p", &with(&bag(), "data/two.txt", "The"))
        .is("damaged", &["checksum-mismatch data/two.txt", "oxum-mismatch"]);
    audit("p", &with(&bag(), "bag-info.txt", "Payload-Oxum: 1.1\n"))
        .is("invalid", &["oxum-mismatch"])
        .verified(2, 2);
}

#[test]
fn unlisted_payload_is_invalid() {
    let bag = without(&bag(), "bag-info");
    audit("p", &with(&bag, "data/new", "")).is("invalid", &["member-unlisted data/new"]);
    audit("p", &with(&bag, "data/.DS_Store", ""))
        .is("invalid", &["member-unlisted data/.DS_Store"])
        .says("Finder");

    audit("p", &with(&bag, "notes/tag-file.txt", "")).intact();
}

#[test]
fn only_version_one_needs_each_file_in_each_manifest() {
    let partial = with(&bag(), MANIFEST, text(&bag(), MANIFEST).lines().next().unwrap());
    audit("p", &partial).is("invalid", &["member-unlisted data/two.txt"]);
    audit("p", &draft(&partial)).intact();
    let twice = with(&bag(), MANIFEST, text(&bag(), MANIFEST).repeat(2));
    audit("p", &twice).is("invalid", &["rule-broken", "rule-broken"]);
    audit("p", &draft(&twice)).intact();
}

#[test]
fn manifests_as_people_save_them() {
    let clean = text(&bag(), MANIFEST);
    let upper: String =
        clean.lines().map(|line| format!("{}{}\n", line[..32].to_uppercase(), &line[32..])).collect();
    let typed = [
        upper,
        clean.replace("  ", "\t"),
        clean.replace('\n', "  \n"),
        clean.replace("  ", " *"),
        clean.replace("  ", " ./"),
        clean.replace('/', "\\"),
    ];
    for manifest in as_saved(&clean).into_iter().chain(typed.map(Vec::from)) {
        let bag = without(&with(&bag(), MANIFEST, manifest), "manifest-sha256");
        audit("p", &bag).intact().verified(2, 2);
        audit("p", &spoiled(&bag, "data/two.txt")).is("damaged", &["checksum-mismatch data/two.txt"]);
    }
}

#[test]
fn a_malformed_line_is_reported_and_the_rest_is_checked() {
    let report = audit(
        "p",
        &spoiled(&with(&bag(), MANIFEST, format!("\nnonsense\n{}", text(&bag(), MANIFEST))), "data/two.txt"),
    );
    report.is("damaged", &["checksum-mismatch data/two.txt", "record-malformed"]);
    assert_eq!(report.values("record-malformed", "line"), [2]);
    assert_eq!(report.values("record-malformed", "record"), [MANIFEST]);
}

#[test]
fn the_declaration_is_strict_but_the_payload_is_verified() {
    for (from, to) in
        [("BagIt-V", "\u{feff}BagIt-V"), ("1.0", "one"), ("UTF-8", "Klingon"), ("Version:", "Version :")]
    {
        audit("p", &edited(&bag(), "bagit.txt", from, to)).is("invalid", &["rule-broken"]).verified(2, 2);
    }
    audit("p", &without(&bag(), "bagit.txt")).is("invalid", &["record-missing bagit.txt"]);
    audit("p", &without(&bag(), "manifest")).is("invalid", &["record-missing manifest-*.txt"]);
}

#[test]
fn tag_files_are_read_in_the_declared_encoding() {
    let bag = without(&bag_of(&files(&[("Häme", "text")])), "manifest-sha256");
    let latin1: Vec<u8> = text(&bag, MANIFEST).chars().map(|character| character as u8).collect();
    audit("p", &with(&edited(&bag, "bagit.txt", "UTF-8", "ISO-8859-1"), MANIFEST, latin1))
        .intact()
        .warns(&[]);
    let wide =
        with(&without(&bag, "bag-info"), MANIFEST, &utf16(&text(&bag, MANIFEST), u16::to_be_bytes)[2..]);
    audit("p", &edited(&wide, "bagit.txt", "UTF-8", "UTF-16")).intact().warns(&[]);
    audit("p", &with(&bag, "bag-info.txt", b"Title: H\xe4me\n")).intact().warns(&["record-tolerated"]);
}

#[test]
fn awkward_names() {
    for name in ["p", "p.tar", "p.zip"] {
        let bag =
            without(&bag_of(&files(&[("Icon\r", "a"), ("100%", "b"), ("space ", "c")])), "manifest-sha256");
        let encoded = edited(&edited(&bag, MANIFEST, "%", "%25"), MANIFEST, "\r", "%0D");
        audit(name, &encoded).intact().warns(&[]);
        audit(name, &draft(&edited(&bag, MANIFEST, "\r", "%0D"))).intact();
        audit(name, &bag).intact().warns(&["name-tolerated data/Icon\r"]);
    }
}

#[test]
fn a_path_that_leaves_the_bag_is_invalid() {
    for path in ["../x", "/etc/x", "data/../../x", "~/x", "C:\\x"] {
        let manifest = format!("{}{} {path}\n", text(&bag(), MANIFEST), "0".repeat(32));
        audit("p", &with(&bag(), MANIFEST, manifest)).is("invalid", &["unsafe-path"]);
    }
}

#[test]
fn a_file_to_be_fetched_is_no_damage() {
    let holey = with(&bag(), "fetch.txt", "https://example.org/two 12 data/two.txt\n");
    audit("p", &holey).intact();
    audit("p", &edited(&holey, "fetch.txt", "\n", "  \r\n")).intact();
    audit("p", &without(&holey, "data/two")).is("unverified", &[]).warns(&["content-elsewhere data/two.txt"]);
    audit("p", &without(&holey, "data/letters")).has("damaged", "member-missing data/letters/one.txt");
}

#[test]
fn a_bag_in_the_payload_is_payload() {
    audit("p.tar", &bag_of(&packing::under("inner", &spoiled(&bag(), "data/two.txt"))))
        .intact()
        .verified(6, 6);
}

#[test]
fn an_unknown_algorithm_confirms_nothing() {
    let unknown = with(&without(&bag(), "manifest"), "manifest-whirlpool.txt", text(&bag(), MANIFEST));
    audit("p", &unknown).has("unverified", "unknown-algorithm").says("whirlpool").verified(0, 2);
}

#[test]
fn metadata_repeats_and_continues() {
    let info = "External-Identifier: box-1\nTitle: Letters\n  home\nContact-Name: A\nContact-Name: B\n";
    let report = audit(
        "p",
        &with(&edited(&without(&bag(), "bag-info"), "bagit.txt", "1.0", "0.95"), "package-info.txt", info),
    );
    assert_eq!([&report.intact().0["id"], &report.0["title"]], ["box-1", "Letters home"]);
}
