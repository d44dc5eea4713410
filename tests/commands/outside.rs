//! Lists and receipts that lie outside packages: no line of one goes unchecked, and none raises a false alarm.

use crate::common::*;

fn list(lines: &[(&str, &[u8])]) -> String {
    lines.iter().map(|(name, bytes)| format!("{}  {name}\n", packing::hex("md5", bytes))).collect()
}

fn tar(text: &str) -> Vec<u8> {
    packing::tar(&plain(text))
}

#[track_caller]
fn verdicts(scratch: &Scratch, path: &str) -> Vec<String> {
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

#[test]
fn an_archive_is_found_under_another_spelling_of_its_name() {
    let scratch = Scratch::new();
    let lines = list(&[("A\u{30a}bo.tar", &tar("one")), ("B.TAR", &tar("two"))]);
    let latin = [packing::hex("md5", &tar("three")).as_bytes(), b"  caf\xe9.tar\n"].concat();
    scratch.write("c/MD5SUMS", [lines.as_bytes(), &latin].concat());
    scratch.write("c/Åbo.tar", tar("one")).write("c/b.tar", tar("wrong")).write("c/café.tar", tar("three"));
    assert_eq!(
        verdicts(&scratch, "c --name-encoding latin1"),
        ["c/b.tar damaged", "c/café.tar intact", "c/Åbo.tar intact"]
    );
}

#[test]
fn a_list_may_be_named_after_its_archive_less_the_extension() {
    let scratch = Scratch::new();
    scratch.write("c/a.tar", tar("one")).write("c/a.md5", packing::hex("md5", &tar("one")));
    scratch.write("c/b.tar", tar("wrong")).write("c/b.md5", packing::hex("md5", &tar("two")));
    let members = packing::files(&[("x.zip", "one"), ("y.zip", "two")]);
    scratch.package("c/d.tar.gz", &members).write("c/d.md5", packing::checksum_list("md5", &members));
    assert_eq!(verdicts(&scratch, "c"), ["c/a.tar intact", "c/b.tar damaged", "c/d.tar.gz intact"]);
    assert_eq!(verdicts(&scratch, "c/b.tar"), ["c/b.tar damaged"]);
    scratch.sh("fonds repack c/a.tar --to c; rm c/a.tar");
    assert_eq!(verdicts(&scratch, "c/a.zip"), ["c/a.zip intact"]);
}

#[test]
fn lists_may_lie_in_a_folder_of_their_own() {
    let scratch = Scratch::new();
    scratch.write("c/aips/a.tar", tar("one")).write("c/sums/a.tar.md5", list(&[("a.tar", &tar("one"))]));
    scratch.write("c/aips/b.tar", tar("wrong")).write("c/sums/b.tar.md5", packing::hex("md5", &tar("two")));
    assert_eq!(verdicts(&scratch, "c"), ["c/aips/a.tar intact", "c/aips/b.tar damaged"]);
    for name in ["objects/a.tif", "../objects/a.tif"] {
        scratch.write("t/metadata/checksum.md5", list(&[(name, b"scan")])).write("t/objects/a.tif", "scan");
        assert_eq!(verdicts(&scratch, "t"), ["t intact"]);
        assert_eq!(verdicts(scratch.write("t/objects/a.tif", "scam"), "t"), ["t damaged"]);
    }
}

#[test]
fn loose_files_that_a_list_names_get_a_row_if_they_fail() {
    let scratch = Scratch::new();
    let lines = list(&[
        ("MD5SUMS", b""),
        ("a.tar", &tar("one")),
        ("s.tif", b"s"),
        ("t.tif", b"t"),
        ("tape", &tar("two")),
    ]);
    scratch.write("c/MD5SUMS", lines).write("c/a.tar", tar("one")).write("c/tape", tar("two"));
    scratch
        .write("c/s.tif", "s")
        .write("c/t.tif", "t")
        .write("c/u.tif", "u")
        .write("c/u.tif.md5", packing::hex("md5", b"u"));
    let sound = scratch.json("verify c").exits(0);
    assert_eq!(sound.each("verdict"), ["c/a.tar intact", "c/tape intact"]);
    assert_eq!(sound.document()["summary"]["loose_files"]["matched"], 3);

    scratch.sh("cp -R c sound; echo > c/s.tif; rm c/t.tif; echo > c/u.tif; echo > c/tape");
    let rows = ["c/a.tar intact", "c/s.tif damaged", "c/t.tif missing", "c/tape damaged", "c/u.tif damaged"];
    assert_eq!(verdicts(&scratch, "c"), rows);
    assert_eq!(scratch.json("verify c").exits(1).each("verdict"), rows);
    scratch.sh("cp sound/* c");
    assert_eq!(scratch.json("verify c").exits(0).each("verdict"), ["c/a.tar intact", "c/tape intact"]);
}

#[test]
fn a_list_above_unpacked_packages_covers_their_members() {
    let scratch = Scratch::new();
    let bags = [packing::under("one", &bag("one")), packing::under("two", &bag("two"))].concat();
    scratch.package("c", &bags).write("c/MD5SUMS", packing::checksum_list("md5", &bags));
    assert_eq!(verdicts(&scratch, "c"), ["c/one intact", "c/two intact"]);
    scratch.package("c/one", &bag("swapped")).sh("rm -r c/two");
    assert_eq!(verdicts(&scratch, "c"), ["c/one damaged", "c/two missing"]);
}

#[test]
fn a_list_that_is_lost_fails_the_packages_below_it() {
    let scratch = Scratch::new();
    scratch.package("c/box/a.tar", &bag("one")).write("c/MD5SUMS", [0; 100]);
    assert_eq!(verdicts(&scratch, "c"), ["c/box/a.tar invalid"]);
    scratch.write(
        "c/MD5SUMS",
        list(&[("box/a.tar", &scratch.read("c/box/a.tar"))]) + "0123456789abcdef0123 box/b.t",
    );
    assert_eq!(findings(&scratch.json("verify c").exits(0).only(), "warning"), ["record-malformed"]);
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

#[test]
fn what_only_a_list_named_is_no_longer_missing_once_the_list_is_corrected() {
    let scratch = Scratch::new();
    scratch.write("c/a.tar", tar("one")).write("c/MD5SUMS", list(&[("typo.tar", &tar("one"))]));
    assert_eq!(
        scratch.json("verify c").exits(1).each("verdict"),
        ["c/a.tar unverified", "c/typo.tar missing"]
    );
    scratch.write("c/MD5SUMS", list(&[("a.tar", &tar("one"))]));
    assert_eq!(scratch.json("verify c").exits(0).each("verdict"), ["c/a.tar intact"]);
}

#[test]
fn an_archive_that_a_list_names_is_missing_until_that_is_accepted() {
    let scratch = Scratch::new();
    let tars = ["a.tar", "box/b.tar"].map(|name| (name.to_owned(), packing::tar(&plain(name))));
    scratch.write("in/a.tar", &tars[0].1).write("in/MD5SUMS", packing::checksum_list("md5", &tars.to_vec()));
    for command in ["verify in --no-ledger", "verify in", "verify in"] {
        assert_eq!(
            scratch.json(command).exits(1).each("verdict"),
            ["in/a.tar intact", "in/box/b.tar missing"]
        );
    }
    let finding = &scratch.json("verify in --no-ledger").packages()[1]["findings"][0];
    assert!(finding["record"] == "MD5SUMS" && finding["line"] == 2, "{finding}");
    let shares = ["1/2", "2/2"]
        .map(|share| scratch.json(&format!("verify in --no-ledger --shard {share}")).packages());
    assert_eq!(shares.concat().len(), 2);
    scratch.json("verify in/a.tar").exits(0);
    scratch.json("accept in/box/b.tar --reason Returned").exits(0);
    assert_eq!(scratch.json("verify in").exits(0).each("verdict"), ["in/a.tar intact"]);
}

#[test]
fn a_list_that_still_names_a_migrated_tar_makes_nothing_missing() {
    let scratch = Scratch::new();
    let tar = packing::tar(&plain("one"));
    scratch.write("in/a.tar.md5", packing::hex("md5", &tar)).write("in/a.tar", tar);
    scratch.sh("fonds repack in --to in; rm in/a.tar");
    for command in ["verify in", "verify in", "verify in --no-ledger"] {
        assert_eq!(scratch.json(command).exits(0).each("verdict"), ["in/a.zip intact"]);
    }
}

#[test]
fn a_list_of_members_makes_nothing_missing() {
    let scratch = Scratch::new();
    let files = packing::files(&[("inner.zip", "payload"), ("page.txt", "text")]);
    scratch.package("in/a.tar", &bag("one")).write("in/contents.md5", packing::checksum_list("md5", &files));
    assert_eq!(scratch.json("verify in").exits(3).each("verdict"), ["in/a.tar intact"]);
}

#[test]
fn a_receipt_without_its_zip_makes_it_missing() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one")).sh("fonds repack a.tar --to out --no-ledger; rm out/a.zip");
    assert_eq!(scratch.json("verify out").exits(1).each("verdict"), ["out/a.zip missing"]);
    scratch.json("repack a.tar --to out").exits(0);
    assert_eq!(scratch.json("verify out").exits(0).each("verdict"), ["out/a.zip intact"]);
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

#[test]
fn the_order_and_the_form_of_the_paths_hide_no_failure() {
    let scratch = Scratch::new();
    scratch.write("c/s/a.tar", tar("one")).write("c/u/n.txt", "wrong").write("c/s/m.txt", "wrong");
    scratch.write(
        "c/s/MD5SUMS",
        list(&[("a.tar", &tar("one")), ("m.txt", b"m"), ("../u/b.tar", b""), ("../u/n.txt", b"n")]),
    );
    for paths in ["c c/s", "c/s c", "c/s c/u", "c/s/MD5SUMS c/s/a.tar c/s/m.txt c/u"] {
        assert_eq!(
            verdicts(&scratch, paths),
            ["c/s/a.tar intact", "c/s/m.txt damaged", "c/u/b.tar missing", "c/u/n.txt damaged"],
            "{paths}"
        );
    }
}

#[test]
fn a_lost_file_is_missing_whatever_became_of_its_neighbours() {
    let scratch = Scratch::new();
    scratch
        .write("c/s/a.tar", tar("one"))
        .write("c/s/m.tif", "m")
        .write("c/MD5SUMS", list(&[("s/a.tar", &tar("one")), ("s/m.tif", b"m"), ("k", b"")]));
    scratch.write("c/k", "");
    scratch.sh("fonds verify c; mv c/s/a.tar c; rm -r c/s");
    scratch
        .write("c/t/MD5SUMS", list(&[("x.zip", b""), ("y.tif", b"")]))
        .write("c/z.tif.md5", packing::hex("md5", b""));
    assert_eq!(
        scratch.json("verify c").exits(1).each("verdict"),
        ["c/a.tar intact", "c/s/m.tif missing", "c/t/x.zip missing", "c/t/y.tif missing", "c/z.tif missing"]
    );
}

#[test]
fn a_zip_takes_the_place_of_its_own_source_only() {
    let scratch = Scratch::new();
    scratch
        .write("c/a.tar", tar("one"))
        .write("c/MD5SUMS", list(&[("a.tar", &tar("one")), ("a.tar.gz", b"")]));
    scratch.sh("fonds repack c/a.tar --to c; rm c/a.tar");
    assert_eq!(verdicts(&scratch, "c"), ["c/a.tar.gz missing", "c/a.zip intact"]);
}

#[test]
fn a_name_that_is_there_by_chance_does_not_turn_a_list_of_members() {
    for name in ["acc.md5", "acc.tar.md5"] {
        let scratch = Scratch::new();
        let members = packing::files(&[("README.txt", "inner"), ("scans.zip", "inner"), ("s.tif", "s")]);
        scratch
            .package("c/acc.tar", &members)
            .write(&format!("c/{name}"), packing::checksum_list("md5", &members));
        scratch.write("c/README.txt", "outer").package("c/other/scans.zip", &bag("one"));
        assert_eq!(verdicts(&scratch, "c"), ["c/acc.tar intact", "c/other/scans.zip intact"], "{name}");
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

#[test]
fn many_faulty_lists_give_each_package_few_findings() {
    let scratch = Scratch::new();
    (0..20).for_each(|index| _ = scratch.write(&format!("c/old-{index}.md5"), ""));
    scratch.package("c/a.tar", &bag("one")).package("c/box/b.tar", &bag("two"));
    let packages = scratch.json("verify c").exits(1).packages();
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

#[test]
fn a_file_with_a_record_of_its_own_does_not_stand_in_for_a_lost_one() {
    let scratch = Scratch::new();
    scratch.write("c/a.tar", tar("one")).write("c/a.tar.md5", list(&[("a.tar", &tar("one"))]));
    scratch
        .write("c/backup/MD5SUMS", list(&[("a.tar", &tar("one"))]))
        .write("c/2019.md5", list(&[("2019/a.tar", &tar("two"))]));
    assert_eq!(verdicts(&scratch, "c"), ["c/2019/a.tar missing", "c/a.tar intact", "c/backup/a.tar missing"]);
    scratch.sh("mv c/a.tar c/backup; rm c/2019.md5");
    assert_eq!(verdicts(&scratch, "c"), ["c/a.tar missing", "c/backup/a.tar intact"]);
}

#[test]
fn a_list_that_shares_an_archives_stem_may_be_about_other_files() {
    for line in [list(&[("a.pdf", b"pdf")]), packing::hex("md5", b"pdf")] {
        let scratch = Scratch::new();
        scratch.package("c/a.tar", &bag("one")).write("c/a.pdf", "pdf").write("c/a.md5", line);
        assert_eq!([verdicts(&scratch, "c"), verdicts(&scratch, "c/a.tar")], [["c/a.tar intact"]; 2]);
    }
    let scratch = Scratch::new();
    scratch
        .package("c/a.zip", &bag("one"))
        .write("c/a.md5", list(&[("a.tar.gz", b"")]))
        .write("c/n.tif.md5", list(&[("./n.tif", b"")]));
    assert_eq!(verdicts(&scratch, "c"), ["c/a.tar.gz missing", "c/a.zip intact", "c/n.tif missing"]);
}

#[test]
fn paths_may_start_in_a_folder_beside_the_list() {
    for (record, folder) in [("metadata/checksum.md5", "objects"), ("scans.md5", "scans")] {
        let files = [
            packing::under(folder, &payload()),
            vec![(record.into(), packing::checksum_list("md5", &payload()))],
        ]
        .concat();
        for name in ["t", "t.tar"] {
            assert_eq!(
                verdicts(Scratch::new().package(name, &files), name),
                [format!("{name} intact")],
                "{record}"
            );
        }
    }
}

#[test]
fn more_loss_never_gives_a_pass() {
    let scratch = Scratch::new();
    scratch.package("c/k.tar", &bag("k")).write("c/a", "a").write("c/b", "b").write("c/d", "d");
    scratch
        .list_of("c/MD5SUMS", "c", &["a", "b", "d"])
        .then("rm c/a")
        .fails("verify c --no-ledger", &["c/a missing"]);
    scratch.then("rm c/b").write("c/d", "x");
    scratch
        .fails("verify c --no-ledger", &["c/a missing", "c/b missing", "c/d damaged"])
        .exits("verify c", 1);
    scratch.then("rm c/d").exits("verify c --no-ledger", 3).exits("verify c", 1);
}

#[test]
fn a_namesake_is_not_blamed_for_a_loss() {
    for other in ["c/2020/aip.tar", "c/aip.tar"] {
        let scratch = Scratch::new();
        scratch.package("c/2019/aip.tar", &bag("a")).package(other, &bag("b")).list_of(
            "c/MD5SUMS",
            "c",
            &["2019/aip.tar"],
        );
        scratch.then("rm c/2019/aip.tar").expect(
            "verify c",
            1,
            &["c/2019/aip.tar missing", &format!("{other} intact")],
        );
        scratch.package("c/2019/aip.tar", &bag("a")).exits("verify c", 0);
    }
}

#[test]
fn a_file_under_other_folders_is_tied_by_its_digest_to_one_line() {
    let scratch = Scratch::new();
    scratch.write("c/x/a.tar", tar("one")).write("c/MD5SUMS", list(&[("2019/a.tar", &tar("one"))]));
    for options in ["", " --due 1y", " --shard 1/2", " --shard 2/2"] {
        scratch.exits(&format!("verify c{options}"), 0);
    }
    scratch.write("c/MD5SUMS", list(&[("2019/a.tar", &tar("one")), ("2020/a.tar", &tar("one"))]));
    scratch.fails("verify c --no-ledger", &["c/2020/a.tar missing"]);
}

#[test]
fn a_lost_folder_is_not_matched_to_its_twins() {
    for start in ["", "/mnt/p/"] {
        let scratch = Scratch::new();
        scratch.write("p/a", "a").write("p/b", "b").list_of("p/t.md5", "p", &["a", "b"]);
        scratch.write("p/k.md5", list(&[(&format!("{start}k/a"), b"a"), (&format!("{start}k/b"), b"b")]));
        scratch.expect("verify p", 1, &["p damaged"]);
    }
}

#[test]
fn a_file_that_fails_its_only_checksum_is_damaged() {
    let list = list(&[("a", b"good")]);
    for hash in [String::new(), format!(r#","hash":"{}""#, packing::hex("md5", list.as_bytes()))] {
        let scratch = Scratch::new();
        let descriptor = format!(r#"{{"resources":[{{"name":"s","path":"d/MD5SUMS"{hash}}}]}}"#);
        scratch.write("p/d/a", "evil").write("p/d/MD5SUMS", &list).write("p/datapackage.json", descriptor);
        scratch.expect("verify p", 1, &["p damaged"]).expect("verify p", 1, &["p damaged"]);
    }
}

#[test]
fn a_file_that_only_has_a_lists_name_is_content_where_a_record_vouches_for_it() {
    let scratch = Scratch::new();
    scratch.write("p/bin/md5sum", noise(1, 5000)).list_of("p/MD5SUMS", "p", &["bin/md5sum"]);
    scratch.expect("verify p --no-ledger", 0, &["p intact"]).package("p/bin/a.tar", &bag("one"));
    scratch.expect("verify p --no-ledger", 0, &["p/bin/a.tar intact"]);
    scratch.write("p/bin/md5sum", noise(2, 5000)).fails("verify p --no-ledger", &["p/bin/md5sum damaged"]);
}
