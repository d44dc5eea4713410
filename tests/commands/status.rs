//! How a collection stands, from the ledger and a listing.

use serde_json::json;

use crate::{common::*, place::*};

#[test]
fn each_state_has_its_exit_status() {
    let scratch = Scratch::new();
    scratch.package("a/1.tar", &bag("1")).bare("a/2.tar", "2").exits("verify a", 3);
    scratch.stands("a", 0, &["a/1.tar 1", "a/2.tar 1"]).stands("a --due 1d", 0, &["a/1.tar 1", "a/2.tar 1"]);
    scratch.stands("a --due 0s", 3, &["a/1.tar 1 overdue", "a/2.tar 1 overdue"]);
    scratch.then("touch -d 2001-01-01 a/1.tar").stands("a --due 1d", 3, &["a/1.tar 1 overdue", "a/2.tar 1"]);
    scratch.stands("a/1.tar --min-copies 2", 1, &["a/1.tar 1 too-few-copies"]);

    scratch.package("a/3.tar", &damaged_bag()).stands("a/3.tar", 3, &["a/3.tar 0 never-audited"]);
    assert_eq!(scratch.json("status a/3.tar").only()["audited"], json!(null));
    scratch.exits("verify a", 1).then("rm a/1.tar; echo more >> a/2.tar");
    scratch.stands("a", 1, &["a/1.tar 0 gone", "a/2.tar 0 other-size", "a/3.tar 0 failed"]);
    scratch.expect("status a", 1, &["a/1.tar missing", "a/2.tar unchanged", "a/3.tar damaged"]);
}

pub fn a_loose_file_counts_and_has_a_row_only_if_it_needs_attention(store: &Store) {
    let place = store.place();
    place.write("a/deed.txt", "deed").write("a/.hidden", "litter");
    place.copy("a", "b").exits("verify a", 3);
    place.stands("a", 0, &[]).stands("a b", 3, &["b/deed.txt 0 never-audited"]);
    place.exits("verify b", 3).stands("a b --min-copies 2", 0, &[]);
    assert_eq!(place.json("status a b").document()["summary"]["loose_files"], 2);
    place.remove("b/deed.txt");
    place.stands(
        "a b --min-copies 2",
        1,
        &["a/deed.txt 1 too-few-copies", "b/deed.txt 1 gone too-few-copies"],
    );
}

pub fn a_hidden_file_that_a_list_names_counts_only_while_it_fails(store: &Store) {
    let place = store.place();
    place.package("a/x.tar", &bag("1")).write("a/.hidden", "1").list_of(
        "a/all.md5",
        "a",
        &[".hidden", "x.tar"],
    );
    place.exits("verify a", 0).stands("a --min-copies 1 --due 1d", 0, &["a/x.tar 1"]);
    place.write("a/.hidden", "2").exits("verify a", 1).stands("a", 1, &["a/.hidden 0 failed", "a/x.tar 1"]);
}

#[test]
fn an_unpacked_package_has_the_size_of_its_files() {
    let scratch = Scratch::new();
    scratch.package("a/bag", &bag("1")).exits("verify a", 0).stands("a --due 1d", 0, &["a/bag 1"]);
    scratch.stands("a/bag/data", 0, &[&format!("{} 1", scratch.path("a/bag").display())]);
    scratch.then("rm a/bag/bagit.txt").stands("a", 1, &["a/bag 0 other-size"]);
}

pub fn what_a_list_names_and_an_unmounted_disk_are_gone(store: &Store) {
    let place = store.place();
    place.bare("a/1.tar", "1").bare("a/2.tar", "2").copy("a", "b").exits("verify b", 3);
    place.list_of("a/all.md5", "a", &["1.tar", "2.tar"]).remove("a/2.tar").remove("b");
    place.stands("a", 1, &["a/1.tar 0 never-audited", "a/2.tar 0 gone"]);
    let question = if place.is_bucket() { "Is the endpoint the right one?" } else { "Is the disk mounted?" };
    holds(&place.words("status b").exits(1).stdout, &format!("gone from b. {question}"));
}

#[test]
fn copies_are_counted_in_any_container_and_wrapper() {
    let scratch = Scratch::new();
    scratch.package("a/x", &bag("1")).then("mkdir b e; tar cf b/x.tar -C a x");
    scratch.exits("repack b --to c", 0).exits("repack b --to d --strip-root", 0);
    // A proven zip has a baseline, though it has had no audit of its own.
    scratch.stands("b d", 3, &["b/x.tar 2", "d/x.zip 2 never-audited"]);
    scratch.package("e/x.zip", &bag("2")).exits("verify a c d e", 0);
    scratch.stands("a b c d e", 0, &["a/x 4", "b/x.tar 4", "c/x.zip 4", "d/x.zip 4", "e/x.zip 1"]);
}

pub fn a_copy_that_has_failed_does_not_count_until_it_passes(store: &Store) {
    let place = store.place();
    place.package("a/x.tar", &bag("sound")).copy("a", "b").exits("verify a b", 0);
    place.package("b/x.tar", &damaged_bag()).exits("verify b", 1).copy("a/x.tar", "b/x.tar");
    place.stands("a b", 1, &["a/x.tar 1", "b/x.tar 1 failed"]);
    place.exits("verify b", 0).stands("a b --min-copies 2", 0, &["a/x.tar 2", "b/x.tar 2"]);
}

#[test]
fn one_file_is_one_copy_however_it_is_reached() {
    let scratch = Scratch::new();
    scratch.package("a/sub/x.tar", &bag("1")).package("a/sub/y", &bag("2"));
    scratch.then(
        "cp a/sub/x.tar a/sub/twin.tar; cp -al a hard; ln -s a link; mkdir soft; ln -s ../a/sub/x.tar soft",
    );
    scratch.exits("verify a hard soft", 0);
    for paths in ["a", "a a", "a link", "a a/sub", "a hard", "hard a", "a/sub/x.tar soft"] {
        let packages = scratch.json(&format!("status {paths}")).exits(0).packages();
        assert!(
            packages.len() > 1 && packages.iter().all(|package| package["copies"] == 1),
            "{paths}: {packages:#?}"
        );
    }
}

#[test]
fn a_failure_under_one_name_holds_for_the_others() {
    let scratch = Scratch::new();
    scratch.package("a/x.tar", &bag("sound")).then("cp -al a b").exits("verify a b", 0);
    scratch.package("bad.tar", &damaged_bag()).then("cat bad.tar > b/x.tar").exits("verify b", 1);
    scratch.stands("a", 1, &["a/x.tar 0 failed"]);
}

#[test]
fn a_failed_member_fails_each_package_that_shares_it() {
    let scratch = Scratch::new();
    scratch.package("a/x", &bag("sound")).then("cp -R a b; cp -R a c; ln -f b/x/data/page.txt c/x/data");
    scratch.exits("verify a b c", 0).then("printf SOUND > c/x/data/page.txt").exits("verify c", 1);
    scratch.stands("a b", 1, &["a/x 1", "b/x 1 failed"]);
}

pub fn wrong_bytes_that_any_command_has_read_are_no_good_copy(store: &Store) {
    let commands = [
        "compare a b",
        "dispose b --kept-in a",
        "dispose a --kept-in b",
        "extract b/x.zip --to out",
        "cat b/x.zip page.txt",
    ];
    for command in commands {
        // Neither a change nor a wrong CRC fails a recorded checksum.
        for breaks_crc in [false, true] {
            let place = store.place();
            place.bare("a/x.zip", "good").copy("a", "b").exits("verify a b", 3);
            if breaks_crc {
                let crc = crc32fast::hash(b"good").to_le_bytes();
                place.write("b/x.zip", bstr::ByteSlice::replace(&place.read("a/x.zip")[..], crc, [1; 4]));
            } else {
                place.bare("b/x.zip", "evil");
            }
            place.exits(command, 1).stands("a b", 1, &["a/x.zip 1", "b/x.zip 1 failed"]);
            place.copy("a/x.zip", "b/x.zip").exits("verify b", 0).stands(
                "a b",
                0,
                &["a/x.zip 2", "b/x.zip 2"],
            );
        }
    }
}

#[test]
fn an_empty_path_and_a_list_that_names_nothing_are_pointed_out() {
    let scratch = Scratch::new();
    scratch.package("a/x.tar", &bag("1")).then("mkdir b").exits("verify a", 0);
    holds(&scratch.words("status a b").exits(0).stdout, "Nothing is in b,");
    for shard in ["1/2", "2/2"] {
        assert!(!scratch.words(&format!("status a --shard {shard}")).stdout.contains("Nothing is in"));
    }
    scratch.write("a/other.md5", format!("{}  elsewhere.tif\n", "0".repeat(32)));
    holds(
        &scratch.words("status a --verbose").exits(0).stdout,
        "a list that names nothing here: a/other.md5",
    );
}

pub fn a_folder_that_was_disposed_of_is_in_order(store: &Store) {
    let place = store.place();
    place.package("a/x.tar", &bag("1")).exits("copy a --to b", 0).exits("dispose a --kept-in b --yes", 0);
    place.stands("a", 0, &[]).stands("a b", 0, &["b/x.tar 1"]).expect("verify a", 0, &[]);
}

pub fn the_shards_share_the_rows_and_count_all_copies(store: &Store) {
    let place = store.place();
    for number in 0..6 {
        let files = bag(&number.to_string());
        place.package(&format!("a/{number}.tar"), &files).package(&format!("b/{number}.zip"), &files);
    }
    place.exits("verify a b", 0);
    let rows = |shard: &str| {
        place.json(&format!("status a b --min-copies 2 --shard {shard}")).exits(0).packages().len()
    };
    assert!(rows("1/2") < 12);
    assert_eq!(rows("1/2") + rows("2/2"), 12);
}

#[test]
fn it_needs_a_ledger_and_leaves_that_as_it_is() {
    let scratch = Scratch::new();
    scratch.package("a/x.tar", &bag("1")).then("mkdir empty").exits("status a", 2);
    assert!(!scratch.ledger().exists());
    scratch.exits("verify a", 0).then("rm a/x.tar");
    let before = std::fs::read(scratch.ledger()).unwrap();
    for words in ["a --no-ledger", "nowhere", "empty", "a --format premis", "a --min-copies x"] {
        scratch.exits(&format!("status {words}"), 2);
    }
    scratch.exits("status a", 1).exits("verify a --format prometheus", 2);
    assert_eq!(std::fs::read(scratch.ledger()).unwrap(), before);
}

fn audited_and_new(store: &Store) -> Place {
    let place = store.place();
    place.package("a/old.tar", &bag("1")).package("a/<b>.tar", &damaged_bag()).exits("verify a", 1);
    place.bare("a/new.tar", "2").bare("q\"\\\n/new.tar", "3");
    place
}

#[test]
fn every_format_tells_the_same() {
    let scratch = audited_and_new(&Store::Disk).scratch;
    let output = |format: &str| scratch.words(&format!("status a --format {format}")).exits(1).stdout;
    holds(&output("table"), "next: fonds verify a/new.tar");
    assert_eq!(output("jsonl").lines().count(), 3);
    holds(&output("csv"), ",,,0,never-audited,");
    holds(&output("prometheus"), "\nfonds_attention{path=\"a\",reason=\"failed\"} 1\n");
    holds(&output("prometheus"), "\nfonds_attention{path=\"a\",reason=\"gone\"} 0\n");
    holds(&output("html"), "1 of 3 packages needs attention.");
    assert!(!output("html").contains("<b>"));
}

#[test]
fn the_pages_count_what_was_never_audited() {
    let scratch = audited_and_new(&Store::Disk).scratch;
    for command in ["status", "history"] {
        holds(
            &scratch.words(&format!("{command} a --format html")).stdout,
            "<td>never</td><td class=\"number\">1</td><td class=\"track\">",
        );
    }
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics() {
    let scratch = audited_and_new(&Store::Disk).scratch;
    scratch.sh("fonds status a ./a q* --format prometheus > metrics || test $? = 1; promtool check metrics < metrics");
    holds(&String::from_utf8_lossy(&scratch.read("metrics")), r#"fonds_packages{path="q\"\\\\n"} 1"#);
}

#[test]
#[ignore = "needs strace"]
fn nothing_that_the_ledger_knows_is_opened() {
    let scratch = Scratch::new();
    scratch.package("a/known-bag", &bag("1")).bare("a/known.tar", "2").then("cp a/known.tar a/known-archive");
    for name in ["known.txt", "known.xml", "known.csv", "known.json", "known.bin"] {
        scratch.write(&format!("a/{name}"), name);
    }
    // A folder that seems to have moved makes an audit read what is in it.
    scratch.bare("old/moved.tar", "3").exits("verify a old", 3).then("mv old a/new");
    scratch.sh("strace -f -e trace=open,openat -o calls fonds status a --due 1d || test $? = 3");
    let calls = String::from_utf8_lossy(&scratch.read("calls")).into_owned();
    holds(&calls, "known-bag");
    let is_content =
        |call: &&str| (call.contains("/known") || call.contains("/moved")) && !call.contains("O_DIRECTORY");
    assert_eq!(calls.lines().find(is_content), None);
}
