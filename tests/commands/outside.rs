//! Lists and receipts that lie outside packages: no line of one goes unchecked, and none raises a false alarm.

use crate::{common::*, place::*};

fn list(lines: &[(&str, &[u8])]) -> String {
    lines.iter().map(|(name, bytes)| format!("{}  {name}\n", packing::hex("md5", bytes))).collect()
}

fn tar(text: &str) -> Vec<u8> {
    packing::tar(&plain(text))
}

#[track_caller]
fn verdicts(scratch: &impl Steps, path: &str) -> Vec<String> {
    scratch.json(&format!("verify {path} --no-ledger")).each("verdict")
}

#[test]
fn paths_from_anywhere_find_their_archives_and_miss_the_absent() {
    for start in ["", "./", "c/", "old/c/", "/mnt/old/", "D:\\out\\", "../c/", "@/origin/"] {
        let scratch = Scratch::new();
        let start = start.replace('@', scratch.path("").to_str().unwrap());
        let names = ["1850/aip.tar", "1851/aip.tar", "1852/aip.tar"];
        let lines = names.map(|name| list(&[(&format!("{start}{name}"), &tar(name))]));
        names.iter().for_each(|name| _ = scratch.write(&format!("origin/{name}"), tar(name)));
        scratch
            .write("c/MD5SUMS", lines.concat())
            .write("c/1850/aip.tar", tar(names[0]))
            .write("c/1851/aip.tar", tar("other"));
        assert_eq!(
            verdicts(&scratch, "c"),
            ["c/1850/aip.tar intact", "c/1851/aip.tar damaged", "c/1852/aip.tar missing"],
            "{start}"
        );
    }
}

pub fn an_archive_is_found_under_another_spelling_of_its_name(store: &Store) {
    let place = store.place();
    let lines = list(&[("A\u{30a}bo.tar", &tar("one")), ("B.TAR", &tar("two"))]);
    let latin = [packing::hex("md5", &tar("three")).as_bytes(), b"  caf\xe9.tar\n"].concat();
    place.write("c/MD5SUMS", [lines.as_bytes(), &latin].concat());
    place.write("c/Åbo.tar", tar("one")).write("c/b.tar", tar("wrong")).write("c/café.tar", tar("three"));
    assert_eq!(
        verdicts(&place, "c --name-encoding latin1"),
        ["c/b.tar damaged", "c/café.tar intact", "c/Åbo.tar intact"]
    );
}

pub fn a_list_may_be_named_after_its_archive_less_the_extension(store: &Store) {
    let place = store.place();
    place.write("c/a.tar", tar("one")).write("c/a.md5", packing::hex("md5", &tar("one")));
    place.write("c/b.tar", tar("wrong")).write("c/b.md5", packing::hex("md5", &tar("two")));
    let members = packing::files(&[("x.zip", "one"), ("y.zip", "two")]);
    place.package("c/d.tar.gz", &members).write("c/d.md5", packing::checksum_list("md5", &members));
    assert_eq!(verdicts(&place, "c"), ["c/a.tar intact", "c/b.tar damaged", "c/d.tar.gz intact"]);
    assert_eq!(verdicts(&place, "c/b.tar"), ["c/b.tar damaged"]);
    place.exits("repack c/a.tar --to c", 0).remove("c/a.tar");
    assert_eq!(verdicts(&place, "c/a.zip"), ["c/a.zip intact"]);
}

pub fn lists_may_lie_in_a_folder_of_their_own(store: &Store) {
    let place = store.place();
    place.write("c/aips/a.tar", tar("one")).write("c/sums/a.tar.md5", list(&[("a.tar", &tar("one"))]));
    place.write("c/aips/b.tar", tar("wrong")).write("c/sums/b.tar.md5", packing::hex("md5", &tar("two")));
    assert_eq!(verdicts(&place, "c"), ["c/aips/a.tar intact", "c/aips/b.tar damaged"]);
    for name in ["objects/a.tif", "../objects/a.tif"] {
        place.write("t/metadata/checksum.md5", list(&[(name, b"scan")])).write("t/objects/a.tif", "scan");
        assert_eq!(verdicts(&place, "t"), ["t intact"]);
        assert_eq!(verdicts(place.write("t/objects/a.tif", "scam"), "t"), ["t damaged"]);
    }
}

pub fn loose_files_that_a_list_names_get_a_row_if_they_fail(store: &Store) {
    let place = store.place();
    let lines = list(&[
        ("MD5SUMS", b""),
        ("a.tar", &tar("one")),
        ("s.tif", b"s"),
        ("t.tif", b"t"),
        ("tape", &tar("two")),
    ]);
    place.write("c/MD5SUMS", lines).write("c/a.tar", tar("one")).write("c/tape", tar("two"));
    place
        .write("c/s.tif", "s")
        .write("c/t.tif", "t")
        .write("c/u.tif", "u")
        .write("c/u.tif.md5", packing::hex("md5", b"u"));
    let sound = place.json("verify c").exits(0);
    assert_eq!(sound.each("verdict"), ["c/a.tar intact", "c/tape intact"]);
    assert_eq!(sound.document()["summary"]["loose_files"]["matched"], 3);

    place
        .copy("c", "sound")
        .write("c/s.tif", "\n")
        .remove("c/t.tif")
        .write("c/u.tif", "\n")
        .write("c/tape", "\n");
    let rows = ["c/a.tar intact", "c/s.tif damaged", "c/t.tif missing", "c/tape damaged", "c/u.tif damaged"];
    assert_eq!(verdicts(&place, "c"), rows);
    assert_eq!(place.json("verify c").exits(1).each("verdict"), rows);
    place.copy("sound", "c");
    assert_eq!(place.json("verify c").exits(0).each("verdict"), ["c/a.tar intact", "c/tape intact"]);
}

pub fn a_list_above_unpacked_packages_covers_their_members(store: &Store) {
    let place = store.place();
    let bags = [packing::under("one", &bag("one")), packing::under("two", &bag("two"))].concat();
    place.package("c", &bags).write("c/MD5SUMS", packing::checksum_list("md5", &bags));
    assert_eq!(verdicts(&place, "c"), ["c/one intact", "c/two intact"]);
    place.package("c/one", &bag("swapped")).remove("c/two");
    assert_eq!(verdicts(&place, "c"), ["c/one damaged", "c/two missing"]);
}

pub fn a_list_that_is_lost_fails_the_packages_below_it(store: &Store) {
    let place = store.place();
    place.package("c/box/a.tar", &bag("one")).write("c/MD5SUMS", [0; 100]);
    assert_eq!(verdicts(&place, "c"), ["c/box/a.tar invalid"]);
    place.write(
        "c/MD5SUMS",
        list(&[("box/a.tar", &place.read("c/box/a.tar"))]) + "0123456789abcdef0123 box/b.t",
    );
    assert_eq!(findings(&place.json("verify c").exits(0).only(), "warning"), ["record-malformed"]);
}

#[test]
fn a_folder_whose_archives_were_migrated_away_is_no_package() {
    for start in ["", "c/", "@/c/"] {
        let scratch = Scratch::new();
        let start = start.replace('@', scratch.path("").canonicalize().unwrap().to_str().unwrap());
        scratch
            .write("c/a.tar", tar("one"))
            .write("c/MD5SUMS", list(&[(&format!("{start}a.tar"), &tar("one"))]));
        scratch.sh("fonds repack c --to new; rm c/a.tar");
        for _ in 0..2 {
            assert_eq!(
                scratch.json("verify c new").exits(0).each("verdict"),
                ["new/a.zip intact"],
                "{start}"
            );
        }
    }
}

pub fn what_only_a_list_named_is_no_longer_missing_once_the_list_is_corrected(store: &Store) {
    let place = store.place();
    place.write("c/a.tar", tar("one")).write("c/MD5SUMS", list(&[("typo.tar", &tar("one"))]));
    assert_eq!(place.json("verify c").exits(1).each("verdict"), ["c/a.tar unverified", "c/typo.tar missing"]);
    place.write("c/MD5SUMS", list(&[("a.tar", &tar("one"))]));
    assert_eq!(place.json("verify c").exits(0).each("verdict"), ["c/a.tar intact"]);
}

pub fn an_archive_that_a_list_names_is_missing_until_that_is_accepted(store: &Store) {
    let place = store.place();
    let tars = ["a.tar", "box/b.tar"].map(|name| (name.to_owned(), packing::tar(&plain(name))));
    place.write("in/a.tar", &tars[0].1).write("in/MD5SUMS", packing::checksum_list("md5", &tars.to_vec()));
    for command in ["verify in --no-ledger", "verify in", "verify in"] {
        assert_eq!(place.json(command).exits(1).each("verdict"), ["in/a.tar intact", "in/box/b.tar missing"]);
    }
    let finding = &place.json("verify in --no-ledger").packages()[1]["findings"][0];
    assert!(finding["record"] == "MD5SUMS" && finding["line"] == 2, "{finding}");
    let shares =
        ["1/2", "2/2"].map(|share| place.json(&format!("verify in --no-ledger --shard {share}")).packages());
    assert_eq!(shares.concat().len(), 2);
    place.json("verify in/a.tar").exits(0);
    place.json("accept in/box/b.tar --reason Returned").exits(0);
    assert_eq!(place.json("verify in").exits(0).each("verdict"), ["in/a.tar intact"]);
}

pub fn a_list_that_still_names_a_migrated_tar_makes_nothing_missing(store: &Store) {
    let place = store.place();
    let tar = packing::tar(&plain("one"));
    place.write("in/a.tar.md5", packing::hex("md5", &tar)).write("in/a.tar", tar);
    place.exits("repack in --to in", 0).remove("in/a.tar");
    for command in ["verify in", "verify in", "verify in --no-ledger"] {
        assert_eq!(place.json(command).exits(0).each("verdict"), ["in/a.zip intact"]);
    }
}

pub fn a_list_of_members_makes_nothing_missing(store: &Store) {
    let place = store.place();
    let files = packing::files(&[("inner.zip", "payload"), ("page.txt", "text")]);
    place.package("in/a.tar", &bag("one")).write("in/contents.md5", packing::checksum_list("md5", &files));
    assert_eq!(place.json("verify in").exits(3).each("verdict"), ["in/a.tar intact"]);
}

pub fn a_receipt_without_its_zip_makes_it_missing(store: &Store) {
    let place = store.place();
    place.package("a.tar", &bag("one")).exits("repack a.tar --to out --no-ledger", 0).remove("out/a.zip");
    assert_eq!(place.json("verify out").exits(1).each("verdict"), ["out/a.zip missing"]);
    place.json("repack a.tar --to out").exits(0);
    assert_eq!(place.json("verify out").exits(0).each("verdict"), ["out/a.zip intact"]);
}

#[test]
fn a_list_further_down_speaks_of_the_folder_where_its_paths_are_found() {
    for (place, start) in [("notes", "/mnt/old/"), ("notes/2020", ""), ("notes", "@/origin/"), ("logs", "")] {
        let scratch = Scratch::new();
        let start = start.replace('@', scratch.path("").to_str().unwrap());
        let files = [("a.tar", tar("one")), ("b.tar", tar("two")), ("n.txt", b"n".into())];
        for (name, bytes) in &files {
            scratch.write(&format!("origin/{name}"), bytes).write(&format!("c/{name}"), bytes);
        }
        let lines = files.map(|(name, bytes)| list(&[(&format!("{start}{name}"), &bytes)]));
        scratch
            .write(&format!("c/{place}/all.md5"), lines.concat())
            .write("c/b.tar", tar("wrong"))
            .sh("rm c/n.txt");
        assert_eq!(
            verdicts(&scratch, "c"),
            ["c/a.tar intact", "c/b.tar damaged", "c/n.txt missing"],
            "{place} {start}"
        );
    }
}

pub fn the_order_and_the_form_of_the_paths_hide_no_failure(store: &Store) {
    let place = store.place();
    place.write("c/s/a.tar", tar("one")).write("c/u/n.txt", "wrong").write("c/s/m.txt", "wrong");
    place.write(
        "c/s/MD5SUMS",
        list(&[("a.tar", &tar("one")), ("m.txt", b"m"), ("../u/b.tar", b""), ("../u/n.txt", b"n")]),
    );
    for paths in ["c c/s", "c/s c", "c/s c/u", "c/s/MD5SUMS c/s/a.tar c/s/m.txt c/u"] {
        assert_eq!(
            verdicts(&place, paths),
            ["c/s/a.tar intact", "c/s/m.txt damaged", "c/u/b.tar missing", "c/u/n.txt damaged"],
            "{paths}"
        );
    }
}

pub fn a_lost_file_is_missing_whatever_became_of_its_neighbours(store: &Store) {
    let place = store.place();
    place
        .write("c/s/a.tar", tar("one"))
        .write("c/s/m.tif", "m")
        .write("c/MD5SUMS", list(&[("s/a.tar", &tar("one")), ("s/m.tif", b"m"), ("k", b"")]));
    place.write("c/k", "");
    place.exits("verify c", 0).rename("c/s/a.tar", "c/a.tar").remove("c/s");
    place
        .write("c/t/MD5SUMS", list(&[("x.zip", b""), ("y.tif", b"")]))
        .write("c/z.tif.md5", packing::hex("md5", b""));
    assert_eq!(
        place.json("verify c").exits(1).each("verdict"),
        ["c/a.tar intact", "c/s/m.tif missing", "c/t/x.zip missing", "c/t/y.tif missing", "c/z.tif missing"]
    );
}

pub fn a_zip_takes_the_place_of_its_own_source_only(store: &Store) {
    let place = store.place();
    place.write("c/a.tar", tar("one")).write("c/MD5SUMS", list(&[("a.tar", &tar("one")), ("a.tar.gz", b"")]));
    place.exits("repack c/a.tar --to c", 0).remove("c/a.tar");
    assert_eq!(verdicts(&place, "c"), ["c/a.tar.gz missing", "c/a.zip intact"]);
}

pub fn a_name_that_is_there_by_chance_does_not_turn_a_list_of_members(store: &Store) {
    for name in ["acc.md5", "acc.tar.md5"] {
        let place = store.place();
        let members = packing::files(&[("README.txt", "inner"), ("scans.zip", "inner"), ("s.tif", "s")]);
        place
            .package("c/acc.tar", &members)
            .write(&format!("c/{name}"), packing::checksum_list("md5", &members));
        place.write("c/README.txt", "outer").package("c/other/scans.zip", &bag("one"));
        assert_eq!(verdicts(&place, "c"), ["c/acc.tar intact", "c/other/scans.zip intact"], "{name}");
    }
}

#[test]
fn loose_files_and_folders_are_found_by_their_exact_names_and_then_by_others() {
    let scratch = Scratch::new();
    let odd = ["a\\b.txt", "sp ", "*star"];
    odd.iter().for_each(|name| _ = scratch.write(&format!("c/{name}"), ""));
    scratch
        .write("c/Pérez.txt", "")
        .write("c/n.tif", "wrong")
        .write("c/n.md5", packing::hex("md5", b""))
        .package("c/bé", &bag("one"));
    let others = list(&[("Pe\u{301}rez.txt", b""), ("be\u{301}/data/page.txt", b"one")]);
    scratch.write("c/MD5SUMS", list(&odd.map(|name| (name, &b""[..]))) + &others);
    assert_eq!(verdicts(&scratch, "c"), ["c/bé intact", "c/n.tif damaged"]);
    scratch.sh("rm c/Pérez.txt c/n.*; mkdir c/Pérez.txt; rm 'c/sp '; ln -s nowhere 'c/sp '");
    assert_eq!(scratch.json("verify c").exits(1).document()["summary"]["packages"], 3);
}

pub fn many_faulty_lists_give_each_package_few_findings(store: &Store) {
    let place = store.place();
    (0..20).for_each(|index| _ = place.write(&format!("c/old-{index}.md5"), ""));
    place.package("c/a.tar", &bag("one")).package("c/box/b.tar", &bag("two"));
    let packages = place.json("verify c").exits(1).packages();
    assert_eq!([0, 1].map(|index| findings(&packages[index], "error").len()), [3, 0]);
}

#[test]
fn a_list_with_older_paths_misses_nothing_after_a_migration_and_a_lost_archive_once() {
    for (record, name) in
        [("MD5SUMS", "a.tar"), ("checksums/2019/MD5SUMS", "a.tar"), ("x/a.tar.md5", "staging/old.tar")]
    {
        for to in ["c", "new", ""] {
            let scratch = Scratch::new();
            scratch
                .write("c/x/a.tar", tar("one"))
                .write(&format!("c/{record}"), list(&[(name, &tar("one"))]));
            scratch.package("c/b.zip", &bag("two")).sh("fonds verify c");
            let migration = if to.is_empty() { String::new() } else { format!("fonds repack c --to {to};") };
            scratch.sh(&format!("{migration} rm c/x/a.tar"));
            let failures = |options| {
                let rows = scratch.json(&format!("verify c{options}")).each("verdict");
                Vec::from_iter(rows.into_iter().filter(|row| !row.ends_with("intact")))
            };
            assert_eq!(failures(""), ["c/x/a.tar missing"][..to.is_empty().into()], "{record} {to}");
            assert_eq!(failures(" --no-ledger").is_empty(), to == "c", "{record} {to}");
        }
    }
}

pub fn a_file_with_a_record_of_its_own_does_not_stand_in_for_a_lost_one(store: &Store) {
    let place = store.place();
    place.write("c/a.tar", tar("one")).write("c/a.tar.md5", list(&[("a.tar", &tar("one"))]));
    place
        .write("c/backup/MD5SUMS", list(&[("a.tar", &tar("one"))]))
        .write("c/2019.md5", list(&[("2019/a.tar", &tar("two"))]));
    assert_eq!(verdicts(&place, "c"), ["c/2019/a.tar missing", "c/a.tar intact", "c/backup/a.tar missing"]);
    place.rename("c/a.tar", "c/backup/a.tar").remove("c/2019.md5");
    assert_eq!(verdicts(&place, "c"), ["c/a.tar missing", "c/backup/a.tar intact"]);
}

pub fn a_list_that_shares_an_archives_stem_may_be_about_other_files(store: &Store) {
    for line in [list(&[("a.pdf", b"pdf")]), packing::hex("md5", b"pdf")] {
        let place = store.place();
        place.package("c/a.tar", &bag("one")).write("c/a.pdf", "pdf").write("c/a.md5", line);
        assert_eq!([verdicts(&place, "c"), verdicts(&place, "c/a.tar")], [["c/a.tar intact"]; 2]);
    }
    let place = store.place();
    place
        .package("c/a.zip", &bag("one"))
        .write("c/a.md5", list(&[("a.tar.gz", b"")]))
        .write("c/n.tif.md5", list(&[("./n.tif", b"")]));
    assert_eq!(verdicts(&place, "c"), ["c/a.tar.gz missing", "c/a.zip intact", "c/n.tif missing"]);
}

pub fn paths_may_start_in_a_folder_beside_the_list(store: &Store) {
    for (record, folder) in [("metadata/checksum.md5", "objects"), ("scans.md5", "scans")] {
        let files = [
            packing::under(folder, &payload()),
            vec![(record.into(), packing::checksum_list("md5", &payload()))],
        ]
        .concat();
        for name in ["t", "t.tar"] {
            assert_eq!(
                verdicts(store.place().package(name, &files), name),
                [format!("{name} intact")],
                "{record}"
            );
        }
    }
}

pub fn more_loss_never_gives_a_pass(store: &Store) {
    let place = store.place();
    place.package("c/k.tar", &bag("k")).write("c/a", "a").write("c/b", "b").write("c/d", "d");
    place
        .list_of("c/MD5SUMS", "c", &["a", "b", "d"])
        .remove("c/a")
        .fails("verify c --no-ledger", &["c/a missing"]);
    place.remove("c/b").write("c/d", "x");
    place.fails("verify c --no-ledger", &["c/a missing", "c/b missing", "c/d damaged"]).exits("verify c", 1);
    place.remove("c/d").exits("verify c --no-ledger", 3).exits("verify c", 1);
}

pub fn a_namesake_is_not_blamed_for_a_loss(store: &Store) {
    for other in ["c/2020/aip.tar", "c/aip.tar"] {
        let place = store.place();
        place.package("c/2019/aip.tar", &bag("a")).package(other, &bag("b")).list_of(
            "c/MD5SUMS",
            "c",
            &["2019/aip.tar"],
        );
        place.remove("c/2019/aip.tar").expect(
            "verify c",
            1,
            &["c/2019/aip.tar missing", &format!("{other} intact")],
        );
        place.package("c/2019/aip.tar", &bag("a")).exits("verify c", 0);
    }
}

pub fn a_file_under_other_folders_is_tied_by_its_digest_to_one_line(store: &Store) {
    let place = store.place();
    place.write("c/x/a.tar", tar("one")).write("c/MD5SUMS", list(&[("2019/a.tar", &tar("one"))]));
    for options in ["", " --due 1y", " --shard 1/2", " --shard 2/2"] {
        place.exits(&format!("verify c{options}"), 0);
    }
    place.write("c/MD5SUMS", list(&[("2019/a.tar", &tar("one")), ("2020/a.tar", &tar("one"))]));
    place.fails("verify c --no-ledger", &["c/2020/a.tar missing"]);
}

pub fn a_lost_folder_is_not_matched_to_its_twins(store: &Store) {
    for start in ["", "/mnt/p/"] {
        let place = store.place();
        place.write("p/a", "a").write("p/b", "b").list_of("p/t.md5", "p", &["a", "b"]);
        place.write("p/k.md5", list(&[(&format!("{start}k/a"), b"a"), (&format!("{start}k/b"), b"b")]));
        place.expect("verify p", 1, &["p damaged"]);
    }
}

pub fn a_file_that_fails_its_only_checksum_is_damaged(store: &Store) {
    let list = list(&[("a", b"good")]);
    for hash in [String::new(), format!(r#","hash":"{}""#, packing::hex("md5", list.as_bytes()))] {
        let place = store.place();
        let descriptor = format!(r#"{{"resources":[{{"name":"s","path":"d/MD5SUMS"{hash}}}]}}"#);
        place.write("p/d/a", "evil").write("p/d/MD5SUMS", &list).write("p/datapackage.json", descriptor);
        place.expect("verify p", 1, &["p damaged"]).expect("verify p", 1, &["p damaged"]);
    }
}

pub fn a_file_that_only_has_a_lists_name_is_content_where_a_record_vouches_for_it(store: &Store) {
    let place = store.place();
    place.write("p/bin/md5sum", noise(1, 5000)).list_of("p/MD5SUMS", "p", &["bin/md5sum"]);
    place.expect("verify p --no-ledger", 0, &["p intact"]).package("p/bin/a.tar", &bag("one"));
    place.expect("verify p --no-ledger", 0, &["p/bin/a.tar intact"]);
    place.write("p/bin/md5sum", noise(2, 5000)).fails("verify p --no-ledger", &["p/bin/md5sum damaged"]);
}
