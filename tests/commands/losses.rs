//! Nothing known is lost: no twin, namesake or zip excuses a loss that it does not make up for.

use crate::common::*;

fn two_bags() -> Scratch {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &bag("a")).package("c/b.tar", &bag("b"));
    scratch
}

#[test]
fn an_audit_of_a_replica_erases_no_loss() {
    let scratch = two_bags();
    scratch.then("cp -a c replica; fonds verify c; rm c/a.tar").fails("verify c", &["c/a.tar missing"]);
    scratch.exits("verify replica", 0).fails("verify c", &["c/a.tar missing"]);
    says(&scratch.json("verify c").packages()[0], "replica/a.tar");
    scratch.fails("verify c replica", &["c/a.tar missing"]);
    scratch.then("cp replica/a.tar c").exits("verify c replica", 0).exits("verify .", 0);
}

#[test]
fn a_move_within_a_path_is_settled_for_every_folder() {
    let scratch = two_bags();
    scratch.then("mkdir c/x c/y; cp c/b.tar c/x; mv c/a.tar c/x; fonds verify c; mv c/x/a.tar c/y");
    scratch.fails("verify c/x", &["c/x/a.tar missing"]).exits("verify c/y", 0);
    scratch.fails("verify c/x c/y", &["c/x/a.tar missing"]).exits("verify c", 0).exits("verify c/x", 0);
}

#[test]
fn a_package_that_went_out_and_came_back_is_not_missing_where_it_stayed() {
    let scratch = two_bags();
    scratch.then(
        "fonds verify c; mkdir desk; mv c/a.tar desk; fonds verify desk; mv desk/a.tar c; fonds verify c",
    );
    scratch.expect("verify .", 0, &["./c/a.tar intact", "./c/b.tar intact"]);
}

#[test]
fn one_file_is_the_heir_of_one_package_also_across_shards() {
    for options in ["", " --baselines L"] {
        let scratch = two_bags();
        scratch
            .then("mkdir c/x; for n in 1 2 3 4; do cp c/a.tar c/x/$n.tar; done; fonds verify c --ledger L");
        scratch.then(
            "for i in 1 2; do fonds verify c --shard $i/2 --ledger s$i; done; rm c/x/*; mv c/a.tar c/z.tar",
        );
        let shard = |index| {
            scratch.json(&format!("verify c --shard {index}/2 --ledger s{index}{options}")).each("verdict")
        };
        let missing = |rows: Vec<String>| rows.iter().filter(|row| row.ends_with("missing")).count();
        assert!(missing([shard(1), shard(2)].concat()) >= 3 + usize::from(!options.is_empty()));
        scratch.exits("ledger merge s1 s2 --ledger L", 0);
        assert_eq!(missing(scratch.json("verify c --ledger L").each("verdict")), 4, "{options}");
    }
}

#[test]
fn an_old_namesake_hides_no_absence() {
    for place in ["2021", "in"] {
        let scratch = Scratch::new();
        let listed = format!("{place}/aip.tar");
        scratch
            .package("c/in/aip.tar", &bag("a"))
            .then("fonds verify c; mv c/in/aip.tar c/2019.tar; fonds verify c");
        scratch.package(&format!("c/{listed}"), &bag("b")).list_of("c/MD5SUMS", "c", &["2019.tar", &listed]);
        scratch.then(&format!("rm c/{listed}")).fails("verify c", &[&format!("c/{listed} missing")]);
    }
}

#[test]
fn a_list_may_be_added_to_after_a_file_that_it_names_has_moved() {
    let scratch = two_bags();
    scratch
        .list_of("c/MD5SUMS", "c", &["a.tar", "b.tar"])
        .then("fonds verify c; mv c/a.tar c/z.tar; fonds verify c");
    scratch.then("echo >> c/MD5SUMS").exits("verify c", 0);
}

#[test]
fn a_source_is_not_retired_against_another_sources_zip() {
    let scratch = Scratch::new();
    scratch.package("c/x/a.tar", &bag("one")).package("c/y/a.tar", &bag("two"));
    scratch.then("fonds repack c/x --to o; rm o/*; fonds accept o/a.zip --reason trial; fonds repack c/y --to o; rm c/x/a.tar");
    scratch.fails("verify c o", &["c/x/a.tar missing"]);
}

#[test]
fn a_source_is_not_retired_against_a_zip_that_has_rotted() {
    let scratch = two_bags();
    scratch.then("fonds repack c --to o; rm c/a.tar");
    let mut zip = scratch.read("o/a.zip");
    zip[50] ^= 1;
    scratch.write("o/a.zip", zip).fails("verify c", &["c/a.tar missing"]);
}

#[test]
fn the_zip_carries_the_duty_once_its_source_is_retired() {
    let scratch = two_bags();
    scratch.then("fonds repack c --to o; rm c/a.tar; fonds verify c; rm o/a.zip*");
    scratch.exits("verify c", 0).fails("verify o", &["o/a.zip missing"]);
}

#[test]
fn a_migration_is_done_again_from_its_accepted_source() {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &bag("one")).exits("repack c --to o", 0).package("c/a.tar", &bag("two"));
    scratch
        .then("fonds accept c --reason new; rm o/*; fonds repack c --to o --dry-run; fonds repack c --to o");
    scratch.expect("verify o", 0, &["o/a.zip intact"]).then("rm c/a.tar").exits("verify c o", 0);
}

#[test]
fn nothing_else_is_written_to_a_known_path_that_is_absent() {
    let scratch = Scratch::new();
    scratch.package("x/a.tar", &bag("one")).package("y/a.tar", &bag("two")).package("scans", &plain("three"));
    scratch.then("fonds repack x --to o; rm o/*");
    for command in ["repack y --to o --dry-run", "repack y --to o", "pack scans --to o --id a"] {
        says(&scratch.json(command).exits(1).only(), "expects another package");
    }
    assert!(scratch.tree("o").is_empty());
    scratch.then("cp x/a.tar a.tar; fonds repack a.tar --to o").expect("verify o", 0, &["o/a.zip intact"]);

    scratch.then("fonds extract x/a.tar --to c/bag; fonds verify c; rm -r c/bag");
    scratch
        .exits("extract y/a.tar --to c/bag", 1)
        .exits("extract x/a.tar --to c/bag", 0)
        .exits("verify c", 0);
}

#[test]
fn a_vacated_path_is_new() {
    let scratch = two_bags();
    scratch.then("fonds verify c; mv c/a.tar c/z.tar; fonds verify c").package("c/a.tar", &bag("new"));
    scratch.exits("verify c", 0);
}

#[test]
fn a_folder_that_is_empty_or_gone_keeps_its_rows_and_gets_one_advice() {
    for harm in ["rm -r c/*", "rm -r c"] {
        let scratch = two_bags();
        scratch.write("c/sub/deed.txt", "deed").then("fonds verify c").then(harm);
        scratch.fails("verify c", &["c/a.tar missing", "c/b.tar missing", "c/sub/deed.txt missing"]);
        assert_eq!(scratch.words("verify c").stdout.matches("mounted").count(), 1);
        scratch.exits("list c", 2).exits("verify typo", 2);
    }
}

#[test]
fn a_long_audit_does_not_undo_an_accept() {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &heavy_bag(1_000_000)).package("c/b.tar", &bag("b")).exits("verify c", 0);
    let running = scratch.start("verify c --jobs 1 --bandwidth 500K");
    running.wait_for_open("a.tar");
    scratch.then("rm c/b.tar; fonds accept c/b.tar --reason gone");
    assert_eq!(running.finish().exits(0).each("verdict"), ["c/a.tar intact"]);
    scratch.expect("verify c", 0, &["c/a.tar intact"]);
}
