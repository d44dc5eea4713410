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

/// The bag, with a tag manifest of those of its files whose names start in one of these ways.
fn with_tag_manifest(bag: &Files, algorithm: &str, starts: &[&str]) -> Files {
    let mut listed = bag.clone();
    listed.retain(|file| starts.iter().any(|start| file.0.starts_with(start)));
    with(bag, &format!("tagmanifest-{algorithm}.txt"), packing::checksum_list(algorithm, &listed))
}

/// The change makes a 1.0 bag invalid, and gives an older bag a warning.
#[track_caller]
fn forbidden_from_version_one(change: impl Fn(&Files) -> Files, words: &str) {
    audit("p", &change(&bag())).is("invalid", &["rule-broken"]).says(words).verified(2, 2);
    audit("p", &change(&draft(&bag()))).has("intact", "record-tolerated").says(words);
}

#[test]
fn a_tag_manifest_lists_every_payload_manifest_and_no_tag_manifest_or_payload() {
    let tagged = |bag: &Files| with_tag_manifest(bag, "md5", &["manifest"]);
    audit("p", &tagged(&bag())).intact().warns(&[]);
    for (from, to) in [("  ", " *"), ("  ", " ./"), ("\n", " \r\n")] {
        audit("p", &edited(&tagged(&bag()), "tagmanifest-md5.txt", from, to)).intact();
    }
    forbidden_from_version_one(
        |bag| with_tag_manifest(bag, "md5", &["bag", MANIFEST]),
        "manifest-sha256.txt",
    );
    forbidden_from_version_one(
        |bag| with_tag_manifest(&tagged(bag), "sha1", &["manifest", "tag"]),
        "must not list a tag manifest",
    );
    for bag in [bag(), draft(&bag())] {
        audit("p", &with_tag_manifest(&bag, "md5", &["manifest", "data/two"]))
            .is("invalid", &["rule-broken"]);
    }
}

#[test]
fn there_is_one_oxum_and_it_has_two_numbers() {
    let oxum = text(&bag(), "bag-info.txt");
    forbidden_from_version_one(|bag| with(bag, "bag-info.txt", oxum.repeat(2)), "already given");
    forbidden_from_version_one(|bag| with(bag, "bag-info.txt", "Payload-Oxum:\n"), "a dot");
    for info in [format!("{oxum}payload-oxum: 1.1\n"), oxum.replace(' ', " +")] {
        for bag in [bag(), draft(&bag())] {
            audit("p", &with(&bag, "bag-info.txt", &info)).is("invalid", &["rule-broken"]);
        }
    }
}

#[test]
fn the_declaration_has_two_lines_in_order() {
    for bag in [bag(), draft(&bag())] {
        audit("p", &edited(&bag, "bagit.txt", "UTF-8\n", "UTF-8\nTitle: A\n"))
            .is("invalid", &["rule-broken"])
            .says("two lines");
    }
    let reversed = |bag: &Files| {
        let declaration = text(bag, "bagit.txt");
        with(bag, "bagit.txt", declaration.lines().rev().collect::<Vec<_>>().join("\n"))
    };
    forbidden_from_version_one(reversed, "first line");
}

#[test]
fn only_version_one_prescribes_the_space_around_a_colon() {
    for info in ["Title : A\n", "Title:A\n", " Title: A\n", ": A\n"] {
        audit("p", &with(&bag(), "bag-info.txt", info)).is("invalid", &["rule-broken"]);
        audit("p", &with(&draft(&bag()), "bag-info.txt", info)).intact().warns(&[]);
    }
    audit("p", &with(&bag(), "bag-info.txt", "Bag-Count:\nBag-Size: \nMy Label:\ta:b\n")).intact().warns(&[]);
}

#[test]
fn a_manifests_name_has_the_plain_name_of_its_algorithm() {
    let renamed =
        |bag: &Files, name| with(&without(bag, "manifest-sha256"), name, text(bag, "manifest-sha256.txt"));
    forbidden_from_version_one(|bag| renamed(bag, "manifest-SHA-256.txt"), "sha256");
    audit("p", &renamed(&bag(), "manifest-sha_256.txt")).intact().warns(&["record-tolerated"]);
}

#[test]
fn a_manifest_lists_files_by_hex_digests() {
    let folder = format!("{}{} data/letters\n", text(&bag(), MANIFEST), "0".repeat(32));
    audit("p.zip", &with(&bag(), MANIFEST, folder)).has("damaged", "member-missing data/letters");
    audit("p", &with(&draft(&bag()), "manifest-whirlpool.txt", "n/a data/two.txt\n"))
        .is("invalid", &["record-malformed"]);
}

#[test]
fn a_file_to_be_fetched_has_a_uri_and_is_in_every_manifest() {
    forbidden_from_version_one(
        |bag| with(bag, "fetch.txt", "example.org/two - data/two.txt\n"),
        "absolute URI",
    );
    let holey = without(&with(&bag(), "fetch.txt", "ark:/1/two - data/two.txt\n"), "data/two");
    let partial = with(&holey, MANIFEST, text(&holey, MANIFEST).lines().next().unwrap());
    audit("p", &partial).is("invalid", &["rule-broken"]).says("not every manifest");
    audit("p", &draft(&partial)).is("unverified", &[]);
    let rooted = edited(&holey, "fetch.txt", "data/", "/data/");
    audit("p", &draft(&rooted)).is("unverified", &[]);
    audit("p", &rooted).has("damaged", "unsafe-path");
}

#[test]
fn tag_files_may_be_in_a_code_page_of_dos() {
    let in_850 = |text: &str| bstr::ByteSlice::replace(text.as_bytes(), "ä", b"\x84");
    let bag = without(&bag_of(&files(&[("Häme", "text")])), "manifest-sha256");
    let bag =
        with(&with(&bag, MANIFEST, in_850(&text(&bag, MANIFEST))), "bag-info.txt", in_850("Title: Häme\n"));
    for label in ["IBM850", "cp437", "csPC850Multilingual", "IBM00858"] {
        let bag = edited(&bag, "bagit.txt", "UTF-8", label);
        assert_eq!(audit("p", &bag).intact().warns(&[]).0["title"], "Häme");
        audit("p", &spoiled(&bag, "data/Häme")).is("damaged", &["checksum-mismatch data/Häme"]);
    }
    // The member's name may be in that code page too.
    let mut zip = packing::zip(&with(
        &without(&edited(&bag, "bagit.txt", "UTF-8", "IBM850"), "data/"),
        "data/H_me",
        "text",
    ));
    zip = bstr::ByteSlice::replace(&zip[..], "H_me", b"H\x84me");
    audit_bytes("p.zip", &zip).intact();
}

#[test]
fn no_registered_character_set_is_called_invalid() {
    let declaring = |bag: &Files, label| edited(bag, "bagit.txt", "UTF-8", label);
    for label in ["US-ASCII", "csUTF8", "utf_8", "latin-1", "ISO_8859-1:1987", "cswindows1252", "KOI8-R"] {
        audit("p", &declaring(&bag(), label)).intact().warns(&[]);
    }
    audit("p", &declaring(&bag(), "viscii")).intact().warns(&["record-tolerated"]);
    audit("p", &declaring(&bag(), "IBM037")).has("unreadable", "unsupported");

    let bag = without(&without(&bag_of(&files(&[("Häme", "text")])), "manifest-sha256"), "bag-info");
    for order in [u32::to_be_bytes, u32::to_le_bytes] {
        for mark in ["", "\u{feff}"] {
            let manifest = format!("{mark}{}", text(&bag, MANIFEST));
            let wide: Vec<u8> = manifest.chars().flat_map(|character| order(character.into())).collect();
            audit("p", &with(&declaring(&bag, "UTF-32"), MANIFEST, wide)).intact().warns(&[]).verified(1, 1);
        }
    }
}

#[test]
fn other_tag_files_and_labels_describe_a_bag_and_never_fail_it() {
    let described = with(&bag(), "bag-info.txt", "Internal-Sender-Description: Two letters\n");
    for bytes in as_saved("Title: Letters\nAccess:Institution\nno tag\nPayload-Oxum: 1.1\n") {
        let report = audit("p.tar", &with(&described, "aptrust-info.txt", bytes));
        assert_eq!(report.intact().warns(&[]).0["title"], "Letters");
    }
    assert_eq!(audit("p", &with(&bag(), "dpn-tags/dpn-info.txt", "DPN-Object-ID: 7\n")).0["id"], "7");
    assert_eq!(audit("p", &with(&bag(), "bag-info.txt", "dc.title: Letters\n")).0["title"], "Letters");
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
