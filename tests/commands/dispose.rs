//! `dispose` deletes what is proven to be kept, and nothing else.

use crate::common::*;

const DISPOSE: &str = "dispose in --kept-in out --yes";

/// An archive with a list, an unpacked bag and a loose file.
pub fn collection(scratch: &Scratch) -> &Scratch {
    scratch.package("in/box/a.tar", &bag("one")).package("in/bag", &bag("two")).write("in/deed.txt", "deed");
    scratch.list_of("in/MD5SUMS", "in", &["box/a.tar", "deed.txt"])
}

/// The command must refuse its one source for this cause, and leave `in` as it is.
#[track_caller]
pub fn refuses(scratch: &Scratch, cause: &str) {
    let before = scratch.tree("in");
    let row = scratch.json(DISPOSE).exits(1).only();
    assert_eq!(row["outcome"], "refused");
    says(&row, cause);
    assert_eq!(scratch.tree("in"), before);
}

#[test]
fn a_plan_deletes_nothing_and_makes_no_ledger() {
    let scratch = Scratch::new();
    let before = collection(&scratch).then("cp -a in out").tree("in");
    for command in ["dispose in --kept-in out", "dispose in --kept-in out --yes --dry-run"] {
        assert_eq!(
            scratch.json(command).exits(0).each("outcome"),
            ["in/MD5SUMS planned", "in/bag planned", "in/box/a.tar planned", "in/deed.txt planned"]
        );
    }
    holds(&scratch.words("dispose in --kept-in out").stdout, "Nothing was deleted");
    assert_eq!(scratch.tree("in"), before);
    assert!(!scratch.ledger().exists());
}

#[test]
fn a_copy_takes_over_the_duty() {
    let scratch = Scratch::new();
    let all = collection(&scratch).exits("verify in", 0).then("cp -a in out").tree("in");
    assert_eq!(scratch.json(DISPOSE).exits(0).document()["summary"]["outcomes"]["disposed"], 4);
    assert_eq!((scratch.sh("ls -A in"), scratch.tree("out")), (String::new(), all));
    scratch.expect("verify in", 0, &[]).exits(DISPOSE, 0);

    assert_eq!(scratch.events("in/box/a.tar"), ["audit intact", "audit intact", "dispose"]);
    let history = scratch.json("history in/box/a.tar").only();
    assert_eq!(history["state"], "disposed");
    holds(history["events"][2]["other_path"].as_str().unwrap(), "out/box/a.tar");
    holds(&scratch.words("history in/bag --format premis").stdout, "deletion");

    scratch
        .then("rm -r out/*")
        .fails("verify out", &["out/bag missing", "out/box/a.tar missing", "out/deed.txt missing"]);
}

#[test]
fn a_zip_stands_for_its_source_under_any_name() {
    let files = packing::bag(&plain("one"), &["sha256"], "External-Identifier: first\n");
    let wrapped: Files = files.iter().map(|(name, bytes)| (format!("top/{name}"), bytes.clone())).collect();
    for options in ["", " --strip-root", " --name-by-id", " --strip-root --name-by-id --recompress"] {
        let scratch = Scratch::new();
        scratch.package("in/x/a.tar.gz", &wrapped).package("in/y/bag", &files).then("mkdir in/y/bag/empty");
        if options.contains("recompress") {
            scratch.package("in/z/first.zip", &wrapped);
        }
        scratch
            .exits(&format!("repack in --to out{options}"), 0)
            .then("rm ../ledger.sqlite*")
            .exits(DISPOSE, 0);
        assert!(scratch.tree("in").is_empty(), "{options}");
        scratch.exits("verify in out", 0).then("rm out/x/*");
        says(&scratch.json("verify out/x").exits(1).only(), "package-missing");
    }
}

#[test]
fn a_named_source_goes_alone_and_its_list_is_excused() {
    let scratch = Scratch::new();
    collection(&scratch).exits("repack in --to out", 0);
    scratch.exits("dispose in/box/a.tar in/bag --kept-in out --yes", 0).exits("verify in", 0);
    assert_eq!(scratch.tree("in"), ["MD5SUMS", "deed.txt"]);
}

#[test]
fn what_is_no_separate_and_equal_file_is_no_copy() {
    let cases = [
        ("true", "is not there"),
        ("mkdir out/box; ln -s ../../in/box/a.tar out/box", "is a link"),
        ("cp -a in/box elsewhere; mkdir out/box; ln -s ../../elsewhere/a.tar out/box", "is a link"),
        ("ln -s ../in/box out/box", "behind a link"),
        ("cp -al in/box out", "same file"),
        ("cp -a in/box out; head -c 512 /dev/zero >> out/box/a.tar", "differs"),
        ("cp -a in/box out; echo '00000000000000000000000000000000  a.tar' > out/box/MD5SUMS", "is damaged"),
        ("cp -a in/box out; echo box > out/.fondsignore", "excluded"),
        ("fonds repack in --to out --no-ledger; rm out/box/*.json", "is not there"),
        ("fonds repack in --to out; rm out/box/*.json", "differs"),
        ("fonds repack in --to out; echo >> out/box/a.zip", "is damaged"),
        (
            "fonds repack in --to out; mv out/box/*.json r; ln -s ../../r out/box/a.zip.receipt.json",
            "is a link",
        ),
        ("fonds repack in --to out; head -c 512 /dev/zero >> in/box/a.tar", "other bytes"),
    ];
    for (script, cause) in cases {
        let scratch = Scratch::new();
        refuses(scratch.package("in/box/a.tar", &bag("one")).then("mkdir out").then(script), cause);
    }
}

#[test]
fn an_unpacked_package_goes_whole_or_not_at_all() {
    let cases = [
        ("ln -f in/bag/data/page.txt out/bag/data/page.txt", "same file"),
        ("ln -sf \"$PWD/in/bag/data/page.txt\" out/bag/data/page.txt", "out/bag"),
        ("rm -r out/bag/data; ln -s ../../in/bag/data out/bag/data", "out/bag"),
        ("echo note > in/bag/.note", "differs"),
        ("mkdir in/bag/empty", "differs"),
    ];
    for (script, cause) in cases {
        let scratch = Scratch::new();
        refuses(scratch.package("in/bag", &bag("one")).then("cp -a in out").then(script), cause);
    }
    let scratch = Scratch::new();
    scratch.package("in/bag", &bag("one")).then("cp -a in out");
    holds(
        &scratch.words("dispose in/bag/data --kept-in out/bag/data --yes").exits(2).stderr,
        "whole or not at all",
    );
    scratch.exits("verify in", 0).then("rm in/bag/*.txt out/bag/*.txt");
    refuses(&scratch, "whole or not at all");
}

#[test]
fn a_loose_file_inside_a_package_goes_with_it_unless_it_has_changed() {
    for (known_text, losses) in [("one", &[][..]), ("older", &["in/bag/data/page.txt missing"])] {
        let scratch = Scratch::new();
        scratch.write("in/bag/data/page.txt", known_text).exits("verify in", 3);
        scratch.package("in/bag", &bag("one")).then("cp -a in out").exits(DISPOSE, 0);
        scratch.expect("verify in", i32::from(!losses.is_empty()), losses);
    }
}

#[test]
fn a_named_source_that_another_shard_has_disposed_of_is_no_error() {
    for shards in [[1, 2], [2, 1]] {
        let scratch = Scratch::new();
        scratch.package("in/a.tar", &bag("one")).then("cp -a in out");
        let dispose = |name: &str, shard| {
            let words =
                format!("dispose in/{name} --kept-in out --yes --shard {shard}/2 --ledger {shard}.sqlite");
            scratch.words(&words).status.unwrap()
        };
        assert_eq!(shards.map(|shard| dispose("a.tar", shard)), [0, 0]);
        assert!(scratch.tree("in").is_empty());
        assert!(shards.map(|shard| dispose("mistyped.tar", shard)).contains(&2));
    }
}

#[test]
fn a_restored_list_is_excused_again_in_an_audit_that_does_not_search_it() {
    let scratch = Scratch::new();
    collection(&scratch).package("in/box/b.tar", &bag("three")).then("cp -a in out");
    scratch.exits("verify in", 0).exits("dispose in/box/a.tar --kept-in out/box --yes", 0);
    let edited = [&b"00000000"[..], &scratch.read("in/MD5SUMS")[8..]].concat();
    scratch.write("in/MD5SUMS", &edited);
    scratch.fails("verify in", &["in/box/a.tar missing"]).fails("verify in/box", &["in/box/a.tar missing"]);
    scratch.then("cp out/MD5SUMS in").exits("verify in/box", 0).exits("verify in", 0);

    scratch.then("mv in new").write("new/MD5SUMS", edited).fails("verify new", &["new/box/a.tar missing"]);
    scratch.then("cp out/MD5SUMS new").exits("verify new/box", 0);
}

#[test]
fn what_fails_on_either_side_stays() {
    let scratch = Scratch::new();
    refuses(scratch.package("in/a.tar", &damaged_bag()).then("cp -a in out"), "it is damaged");
    refuses(scratch.then("rm -r out; fonds repack in --to out --keep-damaged"), "it is damaged");

    for (audited, cause) in [("in", "it is changed"), ("out", "out/a.tar is changed")] {
        let scratch = Scratch::new();
        scratch.bare(&format!("{audited}/a.tar"), "old").exits(&format!("verify {audited}"), 3);
        refuses(scratch.bare("in/a.tar", "new").bare("out/a.tar", "new"), cause);
    }
}

#[test]
fn a_copy_that_differs_gets_no_baseline() {
    let scratch = Scratch::new();
    refuses(scratch.write("in/deed.txt", "deed").write("out/deed.txt", "dead"), "differs");
    scratch.then("cp in/deed.txt out").exits(DISPOSE, 0);
}

#[test]
fn a_zip_stands_for_nothing_that_it_lacks() {
    let cases = [
        (odd_tar(&[(Regular, b"a", "first"), (Regular, b"a", "second")]), "lacks its member a,"),
        (odd_tar(&[(Regular, b"a", "first"), (Fifo, b"pipe", "")]), "lacks its member pipe"),
    ];
    for (tar, cause) in cases {
        let scratch = Scratch::new();
        scratch.write("in/a.tar", tar).exits("repack in --to out --keep-last", 0);
        refuses(&scratch, cause);
    }
    let scratch = Scratch::new();
    let held = [
        (Directory, b"./".as_slice(), ""),
        (Regular, b"a", "same"),
        (Regular, b"a", "same"),
        (Link, b"b", "a"),
        (Symlink, b"c", "a"),
        (Regular, b"caf\xe9", "latin"),
    ];
    scratch
        .write("in/a.tar", odd_tar(&held))
        .exits("repack in --to out --name-encoding latin1", 0)
        .exits(DISPOSE, 0);
}

#[test]
fn a_record_stays_while_what_it_names_stays_and_needs_a_copy() {
    let scratch = Scratch::new();
    collection(&scratch).then("cp -a in out; mv out/deed.txt out/MD5SUMS .");
    says(&scratch.json(DISPOSE).exits(1).packages()[0], "deed.txt, which stays");
    assert_eq!(scratch.tree("in"), ["MD5SUMS", "deed.txt"]);
    scratch.exits("verify in", 0).then("mv deed.txt out");
    assert_eq!(
        scratch.json(DISPOSE).exits(1).each("outcome"),
        ["in/MD5SUMS refused", "in/deed.txt disposed"]
    );
    scratch.exits("verify in", 0).then("mv MD5SUMS out").exits(DISPOSE, 0);
    assert!(scratch.tree("in").is_empty());
}

#[test]
fn a_folder_that_has_lost_its_archives_does_not_become_a_package() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("one")).write("in/deed.txt", "deed").list_of(
        "in/MD5SUMS",
        "in",
        &["deed.txt"],
    );
    scratch.then("cp -a in out; mv out/MD5SUMS .").exits(DISPOSE, 1).expect("verify in", 0, &[]);
    assert_eq!(
        scratch.then("mv MD5SUMS out").json(DISPOSE).exits(0).each("outcome"),
        ["in/MD5SUMS disposed"]
    );
}

#[test]
fn what_is_excluded_stays_with_its_records() {
    let scratch = Scratch::new();
    collection(&scratch).write("in/.fondsignore", "deed.txt").then("cp -a in out").exits(DISPOSE, 1);
    scratch.exits("dispose in/MD5SUMS --kept-in out --yes", 1);
    assert_eq!(scratch.tree("in"), [".fondsignore", "MD5SUMS", "deed.txt"]);
}

#[test]
fn the_two_sides_may_not_overlap() {
    let scratch = Scratch::new();
    let before = collection(&scratch).then("ln -s in link").tree("in");
    for sides in [
        "in --kept-in in",
        "in --kept-in in/box",
        "in/box --kept-in in",
        "in --kept-in link",
        "link/bag --kept-in in",
    ] {
        holds(&scratch.words(&format!("dispose {sides} --yes")).exits(2).stderr, "overlap");
    }
    scratch.exits("dispose in --kept-in absent --yes", 2).exits("dispose absent --kept-in in --yes", 2);
    assert_eq!(scratch.tree("in"), before);
}

#[test]
fn shards_share_the_work_and_their_ledgers_merge() {
    let scratch = Scratch::new();
    collection(&scratch).exits("verify in", 0).then("cp -a in out");
    for shard in ["1/2 --ledger one", "2/2 --ledger two", "1/2 --ledger one"] {
        scratch.exits(&format!("{DISPOSE} --shard {shard}"), 0);
    }
    assert!(scratch.tree("in").is_empty());
    scratch.exits("verify in", 1).exits("ledger merge one two", 0).exits("verify in out", 0);
}

#[test]
fn two_names_of_one_source_and_a_long_name_go_too() {
    let scratch = Scratch::new();
    scratch.write(&format!("in/{}", "n".repeat(255)), "long").write("in/a.txt", "text");
    scratch.then("ln in/a.txt in/b.txt; cp -R in out").exits(DISPOSE, 0);
    assert!(scratch.tree("in").is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_source_that_is_written_to_after_its_reading_stays() {
    let scratch = Scratch::new();
    scratch.package("in/bag", &heavy_bag(300_000)).exits("repack in --to out", 0);
    let running = scratch.start(&format!("{DISPOSE} --bandwidth 200K"));
    running.wait_for_open("scan.bin");
    scratch.write("in/bag/data/new.txt", "new");
    assert_eq!(running.finish().exits(1).only()["outcome"], "refused");
    assert!(scratch.path("in/bag/data/new.txt").exists() && scratch.path("in/bag/data/scan.bin").exists());
}

#[test]
fn what_remains_of_a_package_is_proven_again() {
    let scratch = Scratch::new();
    scratch.package("out/bag", &bag("one")).write("in/.1.fonds-remains/bag/data/page.txt", "other");
    refuses(&scratch, "what remains of it lies at");
    scratch
        .write("in/.1.fonds-remains/bag/data/page.txt", "one")
        .exits("dispose in/bag --kept-in out --yes", 0);
    assert_eq!(scratch.sh("ls -A in"), "");
}

#[test]
fn a_source_that_lies_aside_is_missing_until_it_is_put_back() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("one")).exits("verify in", 0);
    scratch.then("mkdir out in/.1.fonds-aside; mv in/a.tar in/.1.fonds-aside");
    holds(&scratch.words("verify in").exits(1).stdout, "set aside");
    says(&scratch.json("dispose in --kept-in out").only(), "puts it back");
    scratch.exits("dispose in/a.tar --kept-in out --yes", 1).expect("verify in", 0, &["in/a.tar intact"]);
}
