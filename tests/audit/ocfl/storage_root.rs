//! A storage root in an archive gets the verdict that its objects get in the folder.

use serde_json::json;

use super::*;
use crate::support::Scratch;

fn storage_root() -> Files {
    let own = packing::files(&[
        ("0=ocfl_1.1", "ocfl_1.1\n"),
        ("ocfl_1.1.md", "The specification."),
        ("0003-hash-and-id-n-tuple-storage-layout.md", "The extension."),
        ("ocfl_layout.json", r#"{"extension":"0003-hash-and-id-n-tuple-storage-layout","description":""}"#),
        ("extensions/0003-hash-and-id-n-tuple-storage-layout/config.json", "{}"),
    ]);
    let second = packing::ocfl(&payload(), "ark:/1/3");
    [own, packing::under("a1/b2/first", &three_versions()), packing::under("a1/c3/second", &second)].concat()
}

#[test]
fn a_sound_storage_root_is_intact_in_every_archive() {
    let ran = Scratch::new().package("p", &storage_root()).json("verify p").exits(0);
    assert_eq!(ran.each("verdict"), ["p/a1/b2/first intact", "p/a1/c3/second intact"]);
    for extension in packing::ARCHIVES {
        for files in [storage_root(), packing::under("backup/root", &storage_root())] {
            let report = audit(&format!("p.{extension}"), &files);
            assert_eq!(report.intact().warns(&[]).verified(5, 5).0["standards"], json!(["ocfl"]));
            assert!(report.0["id"].is_null(), "{}", report.0);
        }
    }
}

#[test]
fn one_bad_object_fails_the_archive() {
    let rotten = "a1/c3/second/v1/content/two.txt";
    audit("p.zip", &spoiled(&storage_root(), rotten))
        .is("damaged", &[&format!("checksum-mismatch {rotten}")]);
    audit("p.zip", &without(&storage_root(), "a1/b2/first/v3/"))
        .is("invalid", &["record-missing a1/b2/first/v3"]);
}

#[test]
fn a_file_outside_the_objects_is_not_vouched_for() {
    let stray = audit("p.zip", &with(&storage_root(), "a1/letter.txt", "text"));
    assert_eq!(cited(stray.has("unverified", "no-checksum a1/letter.txt"), "warning"), "E072 E084");
    audit("p.zip", &with(&storage_root(), "third.zip", "PK")).has("unverified", "no-checksum third.zip");
    let list = packing::checksum_list("md5", &packing::files(&[("ocfl_1.1.md", "other")]));
    audit("p.zip", &with(&storage_root(), "md5sums.txt", list))
        .is("damaged", &["checksum-mismatch ocfl_1.1.md"]);
}

#[test]
fn its_own_rules_give_warnings() {
    let of_1_0 = with(&without(&storage_root(), "0="), "0=ocfl_1.0", "ocfl_1.0\n");
    for (files, codes) in [
        (with(&storage_root(), "0=ocfl_1.1", ""), "E080"),
        (with(&storage_root(), "ocfl_layout.json", "[]"), "E070"),
        (with(&storage_root(), "extensions/config.json", "{}"), "E112"),
        (with(&of_1_0, "0=ocfl_1.1", "ocfl_1.1\n"), "E076 E081"),
        (of_1_0, "E081"),
    ] {
        assert_eq!(cited(audit("p.zip", &files).intact(), "warning"), codes);
    }
    let scratch = Scratch::new();
    scratch.package("p", &storage_root()).sh("mkdir p/a1/empty p/extensions/locks; tar -cf p.tar p");
    assert_eq!(cited(Audited(scratch.audit("p.tar")).intact(), "warning"), "E073 E085");
}
