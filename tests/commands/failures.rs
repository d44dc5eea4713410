//! No failure is forgotten, and every command that reads content holds it to the ledger.

use crate::common::*;

/// A tar that has failed the list above it, and has never been seen sound.
fn failed_tar() -> Scratch {
    let scratch = Scratch::new();
    scratch.bare("c/s/a.tar", "good").list_of("c/MD5SUMS", "c", &["s/a.tar"]).bare("c/s/a.tar", "evil");
    scratch.expect("verify c", 1, &["c/s/a.tar damaged"]);
    scratch
}

#[test]
fn known_damage_fails_under_every_name_and_is_never_migrated() {
    let scratch = failed_tar();
    scratch
        .then("ln -s c/s/a.tar soft.tar; ln c/s/a.tar hard.tar; ln -s c/s t; mkdir copy; cp c/s/a.tar copy");
    for path in ["c/s/a.tar", "c/s/a.tar", "soft.tar", "hard.tar", "t/a.tar", "copy/a.tar"] {
        scratch.expect(&format!("verify {path}"), 1, &[&format!("{path} damaged")]);
        for command in ["repack @ --to o", "repack @ --to o --dry-run", "cat @ page.txt", "extract @ --to x"]
        {
            scratch.then("rm -rf x").exits(&command.replace('@', path), 1);
        }
    }
    assert!(scratch.tree("o").is_empty());
    scratch.then("mv c/s/a.tar c/s/z.tar").fails("verify c/s/z.tar", &["c/s/z.tar damaged"]);
}

#[test]
fn a_failure_outlives_its_record_until_it_passes() {
    let scratch = failed_tar();
    scratch.then("rm c/MD5SUMS").expect("verify c", 1, &["c/s/a.tar damaged"]);
    assert_eq!(findings(&scratch.json("verify c").only(), "error"), ["failed-before"]);
    scratch.bare("c/s/a.tar", "good").expect("verify c", 3, &["c/s/a.tar unverified"]).exits("verify c", 0);
}

#[test]
fn accept_clears_a_failure_only_once_its_record_is_corrected_or_gone() {
    for is_corrected in [false, true] {
        let scratch = failed_tar();
        scratch.exits("accept c --reason r", 1).exits("accept c/s/a.tar --reason r", 1).then("rm c/MD5SUMS");
        if is_corrected {
            scratch.list_of("c/MD5SUMS", "c", &["s/a.tar"]);
        }
        scratch.exits("verify c", 1).exits("accept c/s/a.tar --reason r", 0).exits("verify c", 0);
    }
}

#[test]
fn a_manifest_that_is_written_anew_hides_no_failure() {
    let scratch = Scratch::new();
    scratch.package("bag", &damaged_bag()).exits("verify bag", 1).package("bag", &bag("wrong"));
    assert_eq!(
        findings(&scratch.json("verify bag").exits(1).only(), "error"),
        ["failed-before data/page.txt"]
    );
    scratch.exits("cat bag data/page.txt", 1).exits("accept bag --reason r", 0).exits("verify bag", 0);
}

#[test]
fn a_record_that_went_wrong_and_is_restored_needs_no_accept() {
    let scratch = Scratch::new();
    scratch.bare("c/s/a.tar", "good").list_of("c/MD5SUMS", "c", &["s/a.tar"]).package("c/bag", &bag("one"));
    scratch.then("fonds verify c; cp -a c sound; for f in c/MD5SUMS c/bag/manifest-sha256.txt; do tr 0-8 1-9 < $f > t; sed s/a256/x/ t > $f; done");
    scratch.then("rm t").fails("verify c", &["c/bag damaged", "c/s/a.tar damaged"]);
    scratch.then("cp -a sound/* c").exits("verify c/s/a.tar", 0).exits("verify c", 0);
}

#[test]
fn bytes_that_were_taken_in_good_faith_give_way_to_those_that_the_list_has() {
    let scratch = Scratch::new();
    scratch.bare("c/s/a.tar", "good").list_of("c/MD5SUMS", "c", &["s/a.tar"]).bare("c/s/a.tar", "evil");
    scratch.exits("repack c/s/a.tar --to o", 0).exits("verify c", 1);
    scratch.expect("verify o", 1, &["o/a.zip damaged"]).exits("repack c/s/a.tar --to o", 1);
    scratch.bare("c/s/a.tar", "good").expect("verify c", 0, &["c/s/a.tar intact"]).exits("verify o", 1);
}

#[test]
fn a_failure_that_another_command_found_is_kept_too() {
    for command in ["cat c/a.tar page.txt", "extract c/a.tar --to x", "compare c/a.tar c/a.tar"] {
        let scratch = Scratch::new();
        scratch.bare("c/a.tar", "good").list_of("c/a.tar.md5", "c", &["a.tar"]).bare("c/a.tar", "evil");
        scratch.exits(command, 1).then("rm c/a.tar.md5").expect("verify c", 1, &["c/a.tar damaged"]);
    }
}

#[test]
fn a_failure_survives_a_merge_with_a_ledger_that_never_saw_it() {
    let scratch = failed_tar();
    scratch
        .exits("verify c/s --ledger blind", 3)
        .exits("verify c/s --ledger blind", 0)
        .exits("ledger merge blind", 0);
    scratch.expect("verify c/s --due 1y", 1, &["c/s/a.tar damaged"]);
}

#[test]
fn what_a_list_named_stays_missing_when_the_list_is_lost_too() {
    let scratch = Scratch::new();
    scratch.bare("c/s/a.tar", "good").package("c/s/b.tar", &bag("b")).list_of("c/MD5SUMS", "c", &["s/a.tar"]);
    scratch
        .then("rm c/s/a.tar")
        .fails("verify c", &["c/s/a.tar missing"])
        .fails("verify c/s", &["c/s/a.tar missing"]);
    scratch.then("rm c/MD5SUMS").fails("verify c", &["c/s/a.tar missing"]);
    scratch.bare("c/s/a.tar", "evil").fails("verify c", &["c/s/a.tar damaged"]);
}

#[test]
fn cat_extract_compare_and_pack_hold_what_they_read_to_the_baseline() {
    let scratch = Scratch::new();
    let files = |text| packing::files(&[("f", text), ("g", "same")]);
    scratch.package("c/a.tar", &files("good")).write("scans/1.tif", "good").exits("verify c scans", 3);
    scratch.package("c/a.tar", &files("evil")).write("scans/1.tif", "evil");
    holds(&scratch.words("cat c/a.tar f").exits(1).stderr, "differs from the baseline");
    scratch
        .exits("cat c/a.tar g", 0)
        .exits("extract c/a.tar g --to x", 0)
        .exits("extract c/a.tar f --to y", 1);
    scratch
        .exits("extract c/a.tar --to z", 1)
        .exits("repack c --to o --dry-run", 1)
        .exits("pack scans --to o", 1);
    scratch.then("cp -a c copy").exits("compare c copy", 1).exits("compare c copy --no-ledger", 0);
    scratch.package("copy/a.tar", &files("good")).exits("verify copy", 3);
    assert_eq!(scratch.json("compare c copy").exits(1).only()["good"], "b");
}

#[test]
fn a_profile_is_not_held_against_a_later_audit() {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &bag("one")).exits("verify c --profile aip", 1).exits("verify c --due 1y", 0);
}

#[test]
fn a_tar_that_may_be_cut_is_not_laundered_by_a_migration() {
    let scratch = Scratch::new();
    let list = String::from_utf8(packing::checksum_list("md5", &packing::files(&[("a", "a")]))).unwrap();
    scratch
        .write("t.tar", &packing::tar(&packing::files(&[("a", "a"), ("a.md5", &list), ("b", "b")]))[..2048]);
    says(&scratch.json("repack t.tar --to o").exits(1).only(), "cut short");
    scratch.exits("repack t.tar --to o --keep-damaged", 0).expect("verify o", 1, &["o/t.zip invalid"]);
}

#[test]
fn a_restored_file_passes_however_its_record_spells_its_name() {
    for (written, name) in [("50%25.txt", "50%.txt"), ("e\u{301}.txt", "\u{e9}.txt"), ("a\\b.txt", "a/b.txt")]
    {
        let scratch = Scratch::new();
        let (digest, path) = (packing::hex("md5", b"text"), format!("bag/data/{name}"));
        scratch
            .write("bag/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
            .write("bag/manifest-md5.txt", format!("{digest}  data/kept\n{digest}  data/{written}\n"))
            .write("bag/data/kept", "text")
            .expect("verify bag", 1, &["bag damaged"]);
        scratch.write(&path, "texT").expect("verify bag", 1, &["bag damaged"]);
        scratch.write(&path, "text").expect("verify bag", 0, &["bag intact"]);
    }
}
