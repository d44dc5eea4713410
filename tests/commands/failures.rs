//! No failure is forgotten, and every command that reads content holds it to the ledger.

use crate::{common::*, place::*};

/// A tar that has failed the list above it, and has never been seen sound.
fn failed_tar(store: &Store) -> Place {
    let place = store.place();
    place.bare("c/s/a.tar", "good").list_of("c/MD5SUMS", "c", &["s/a.tar"]).bare("c/s/a.tar", "evil");
    place.expect("verify c", 1, &["c/s/a.tar damaged"]);
    place
}

#[test]
fn known_damage_fails_under_every_name_and_is_never_migrated() {
    let scratch = failed_tar(&Store::Disk).scratch;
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

pub fn a_failure_outlives_its_record_until_it_passes(store: &Store) {
    let place = failed_tar(store);
    place.remove("c/MD5SUMS").expect("verify c", 1, &["c/s/a.tar damaged"]);
    assert_eq!(findings(&place.json("verify c").only(), "error"), ["failed-before"]);
    place.bare("c/s/a.tar", "good").expect("verify c", 3, &["c/s/a.tar unverified"]).exits("verify c", 0);
}

pub fn accept_clears_a_failure_only_once_its_record_is_corrected_or_gone(store: &Store) {
    for is_corrected in [false, true] {
        let place = failed_tar(store);
        place.exits("accept c --reason r", 1).exits("accept c/s/a.tar --reason r", 1).remove("c/MD5SUMS");
        if is_corrected {
            place.list_of("c/MD5SUMS", "c", &["s/a.tar"]);
        }
        place.exits("verify c", 1).exits("accept c/s/a.tar --reason r", 0).exits("verify c", 0);
    }
}

pub fn a_manifest_that_is_written_anew_hides_no_failure(store: &Store) {
    let place = store.place();
    place.package("bag", &damaged_bag()).exits("verify bag", 1).package("bag", &bag("wrong"));
    assert_eq!(findings(&place.json("verify bag").exits(1).only(), "error"), ["failed-before data/page.txt"]);
    place.exits("cat bag data/page.txt", 1).exits("accept bag --reason r", 0).exits("verify bag", 0);
}

#[test]
fn a_record_that_went_wrong_and_is_restored_needs_no_accept() {
    let scratch = Scratch::new();
    scratch.bare("c/s/a.tar", "good").list_of("c/MD5SUMS", "c", &["s/a.tar"]).package("c/bag", &bag("one"));
    scratch.then("fonds verify c; cp -a c sound; for f in c/MD5SUMS c/bag/manifest-sha256.txt; do tr 0-8 1-9 < $f > t; sed s/a256/x/ t > $f; done");
    scratch.then("rm t").fails("verify c", &["c/bag damaged", "c/s/a.tar damaged"]);
    scratch.then("cp -a sound/* c").exits("verify c/s/a.tar", 0).exits("verify c", 0);
}

pub fn bytes_that_were_taken_in_good_faith_give_way_to_those_that_the_list_has(store: &Store) {
    let place = store.place();
    place.bare("c/s/a.tar", "good").list_of("c/MD5SUMS", "c", &["s/a.tar"]).bare("c/s/a.tar", "evil");
    place.exits("repack c/s/a.tar --to o", 0).exits("verify c", 1);
    place.expect("verify o", 1, &["o/a.zip damaged"]).exits("repack c/s/a.tar --to o", 1);
    place.bare("c/s/a.tar", "good").expect("verify c", 0, &["c/s/a.tar intact"]).exits("verify o", 1);
}

pub fn a_failure_that_another_command_found_is_kept_too(store: &Store) {
    for command in ["cat c/a.tar page.txt", "extract c/a.tar --to x", "compare c/a.tar c/a.tar"] {
        let place = store.place();
        place.bare("c/a.tar", "good").list_of("c/a.tar.md5", "c", &["a.tar"]).bare("c/a.tar", "evil");
        place.exits(command, 1).remove("c/a.tar.md5").expect("verify c", 1, &["c/a.tar damaged"]);
    }
}

pub fn a_failure_survives_a_merge_with_a_ledger_that_never_saw_it(store: &Store) {
    let place = failed_tar(store);
    place
        .exits("verify c/s --ledger blind", 3)
        .exits("verify c/s --ledger blind", 0)
        .exits("ledger merge blind", 0);
    place.expect("verify c/s --due 1y", 1, &["c/s/a.tar damaged"]);
}

pub fn what_a_list_named_stays_missing_when_the_list_is_lost_too(store: &Store) {
    let place = store.place();
    place.bare("c/s/a.tar", "good").package("c/s/b.tar", &bag("b")).list_of("c/MD5SUMS", "c", &["s/a.tar"]);
    place
        .remove("c/s/a.tar")
        .fails("verify c", &["c/s/a.tar missing"])
        .fails("verify c/s", &["c/s/a.tar missing"]);
    place.remove("c/MD5SUMS").fails("verify c", &["c/s/a.tar missing"]);
    place.bare("c/s/a.tar", "evil").fails("verify c", &["c/s/a.tar damaged"]);
}

pub fn cat_extract_compare_and_pack_hold_what_they_read_to_the_baseline(store: &Store) {
    let place = store.place();
    let files = |text| packing::files(&[("f", text), ("g", "same")]);
    place.package("c/a.tar", &files("good")).write("scans/1.tif", "good").exits("verify c scans", 3);
    place.package("c/a.tar", &files("evil")).write("scans/1.tif", "evil");
    holds(&place.words("cat c/a.tar f").exits(1).stderr, "differs from the baseline");
    place.exits("cat c/a.tar g", 0).exits("extract c/a.tar g --to x", 0).exits("extract c/a.tar f --to y", 1);
    place
        .exits("extract c/a.tar --to z", 1)
        .exits("repack c --to o --dry-run", 1)
        .exits("pack scans --to o", 1);
    place.copy("c", "copy").exits("compare c copy", 1).exits("compare c copy --no-ledger", 0);
    place.package("copy/a.tar", &files("good")).exits("verify copy", 3);
    assert_eq!(place.json("compare c copy").exits(1).only()["good"], "b");
}

pub fn a_profile_is_not_held_against_a_later_audit(store: &Store) {
    let place = store.place();
    place.package("c/a.tar", &bag("one")).exits("verify c --profile aip", 1).exits("verify c --due 1y", 0);
}

pub fn a_tar_that_may_be_cut_is_not_laundered_by_a_migration(store: &Store) {
    let place = store.place();
    let list = String::from_utf8(packing::checksum_list("md5", &packing::files(&[("a", "a")]))).unwrap();
    place.write("t.tar", &packing::tar(&packing::files(&[("a", "a"), ("a.md5", &list), ("b", "b")]))[..2048]);
    says(&place.json("repack t.tar --to o").exits(1).only(), "cut short");
    place.exits("repack t.tar --to o --keep-damaged", 0).expect("verify o", 1, &["o/t.zip invalid"]);
}

pub fn a_restored_file_passes_however_its_record_spells_its_name(store: &Store) {
    for (written, name) in [("50%25.txt", "50%.txt"), ("e\u{301}.txt", "\u{e9}.txt"), ("a\\b.txt", "a/b.txt")]
    {
        let place = store.place();
        let (digest, path) = (packing::hex("md5", b"text"), format!("bag/data/{name}"));
        place
            .write("bag/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
            .write("bag/manifest-md5.txt", format!("{digest}  data/kept\n{digest}  data/{written}\n"))
            .write("bag/data/kept", "text")
            .expect("verify bag", 1, &["bag damaged"]);
        place.write(&path, "texT").expect("verify bag", 1, &["bag damaged"]);
        place.write(&path, "text").expect("verify bag", 0, &["bag intact"]);
    }
}
