//! Nothing known is lost: no twin, namesake or zip excuses a loss that it does not make up for.

use crate::{common::*, place::*};

fn two_bags(store: &Store) -> Place {
    let place = store.place();
    place.package("c/a.tar", &bag("a")).package("c/b.tar", &bag("b"));
    place
}

pub fn an_audit_of_a_replica_erases_no_loss(store: &Store) {
    let place = two_bags(store);
    place.copy("c", "replica").exits("verify c", 0).remove("c/a.tar").fails("verify c", &["c/a.tar missing"]);
    place.exits("verify replica", 0).fails("verify c", &["c/a.tar missing"]);
    says(&place.json("verify c").packages()[0], "replica/a.tar");
    place.fails("verify c replica", &["c/a.tar missing"]);
    place.copy("replica/a.tar", "c/a.tar").exits("verify c replica", 0).exits("verify .", 0);
}

pub fn a_move_within_a_path_is_settled_for_every_folder(store: &Store) {
    let place = two_bags(store);
    place
        .copy("c/b.tar", "c/x/b.tar")
        .rename("c/a.tar", "c/x/a.tar")
        .exits("verify c", 0)
        .rename("c/x/a.tar", "c/y/a.tar");
    place.fails("verify c/x", &["c/x/a.tar missing"]).exits("verify c/y", 0);
    place.fails("verify c/x c/y", &["c/x/a.tar missing"]).exits("verify c", 0).exits("verify c/x", 0);
}

pub fn a_package_that_went_out_and_came_back_is_not_missing_where_it_stayed(store: &Store) {
    let place = two_bags(store);
    place
        .exits("verify c", 0)
        .rename("c/a.tar", "desk/a.tar")
        .exits("verify desk", 0)
        .rename("desk/a.tar", "c/a.tar")
        .exits("verify c", 0);
    place.expect("verify .", 0, &["./c/a.tar intact", "./c/b.tar intact"]);
}

pub fn one_file_is_the_heir_of_one_package_also_across_shards(store: &Store) {
    for options in ["", " --baselines L"] {
        let place = two_bags(store);
        place
            .copy("c/a.tar", "c/x/1.tar")
            .copy("c/a.tar", "c/x/2.tar")
            .copy("c/a.tar", "c/x/3.tar")
            .copy("c/a.tar", "c/x/4.tar")
            .exits("verify c --ledger L", 0);
        place
            .exits("verify c --shard 1/2 --ledger s1", 0)
            .exits("verify c --shard 2/2 --ledger s2", 0)
            .empty("c/x")
            .rename("c/a.tar", "c/z.tar");
        let shard = |index| {
            place.json(&format!("verify c --shard {index}/2 --ledger s{index}{options}")).each("verdict")
        };
        let missing = |rows: Vec<String>| rows.iter().filter(|row| row.ends_with("missing")).count();
        assert!(missing([shard(1), shard(2)].concat()) >= 3 + usize::from(!options.is_empty()));
        place.exits("ledger merge s1 s2 --ledger L", 0);
        assert_eq!(missing(place.json("verify c --ledger L").each("verdict")), 4, "{options}");
    }
}

pub fn an_old_namesake_hides_no_absence(store: &Store) {
    for folder in ["2021", "in"] {
        let place = store.place();
        let listed = format!("{folder}/aip.tar");
        place
            .package("c/in/aip.tar", &bag("a"))
            .exits("verify c", 0)
            .rename("c/in/aip.tar", "c/2019.tar")
            .exits("verify c", 0);
        place.package(&format!("c/{listed}"), &bag("b")).list_of("c/MD5SUMS", "c", &["2019.tar", &listed]);
        place.remove(&format!("c/{listed}")).fails("verify c", &[&format!("c/{listed} missing")]);
    }
}

pub fn a_list_may_be_added_to_after_a_file_that_it_names_has_moved(store: &Store) {
    let place = two_bags(store);
    place
        .list_of("c/MD5SUMS", "c", &["a.tar", "b.tar"])
        .exits("verify c", 0)
        .rename("c/a.tar", "c/z.tar")
        .exits("verify c", 0);
    place.append("c/MD5SUMS", "\n").exits("verify c", 0);
}

pub fn a_source_is_not_retired_against_another_sources_zip(store: &Store) {
    let place = store.place();
    place.package("c/x/a.tar", &bag("one")).package("c/y/a.tar", &bag("two"));
    place
        .exits("repack c/x --to o", 0)
        .empty("o")
        .exits("accept o/a.zip --reason trial", 0)
        .exits("repack c/y --to o", 0)
        .remove("c/x/a.tar");
    place.fails("verify c o", &["c/x/a.tar missing"]);
}

pub fn a_source_is_not_retired_against_a_zip_that_has_rotted(store: &Store) {
    let place = two_bags(store);
    place.exits("repack c --to o", 0).remove("c/a.tar");
    let mut zip = place.read("o/a.zip");
    zip[50] ^= 1;
    place.write("o/a.zip", zip).fails("verify c", &["c/a.tar missing"]);
}

pub fn the_zip_carries_the_duty_once_its_source_is_retired(store: &Store) {
    let place = two_bags(store);
    place.exits("repack c --to o", 0).remove("c/a.tar").exits("verify c", 0);
    place.remove("o/a.zip").remove("o/a.zip.receipt.json");
    place.exits("verify c", 0).fails("verify o", &["o/a.zip missing"]);
}

pub fn a_migration_is_done_again_from_its_accepted_source(store: &Store) {
    let place = store.place();
    place.package("c/a.tar", &bag("one")).exits("repack c --to o", 0).package("c/a.tar", &bag("two"));
    place
        .exits("accept c --reason new", 0)
        .empty("o")
        .exits("repack c --to o --dry-run", 0)
        .exits("repack c --to o", 0);
    place.expect("verify o", 0, &["o/a.zip intact"]).remove("c/a.tar").exits("verify c o", 0);
}

pub fn nothing_else_is_written_to_a_known_path_that_is_absent(store: &Store) {
    let place = store.place();
    place.package("x/a.tar", &bag("one")).package("y/a.tar", &bag("two")).package("scans", &plain("three"));
    place.exits("repack x --to o", 0).empty("o");
    for command in ["repack y --to o --dry-run", "repack y --to o", "pack scans --to o --id a"] {
        says(&place.json(command).exits(1).only(), "expects another package");
    }
    assert!(place.tree("o").is_empty());
    place.copy("x/a.tar", "a.tar").exits("repack a.tar --to o", 0).expect("verify o", 0, &["o/a.zip intact"]);

    place.exits("extract x/a.tar --to c/bag", 0).exits("verify c", 0).remove("c/bag");
    place.exits("extract y/a.tar --to c/bag", 1).exits("extract x/a.tar --to c/bag", 0).exits("verify c", 0);
}

pub fn a_vacated_path_is_new(store: &Store) {
    let place = two_bags(store);
    place
        .exits("verify c", 0)
        .rename("c/a.tar", "c/z.tar")
        .exits("verify c", 0)
        .package("c/a.tar", &bag("new"));
    place.exits("verify c", 0);
}

pub fn a_folder_that_is_empty_or_gone_keeps_its_rows_and_gets_one_advice(store: &Store) {
    let harms: [Harm; 2] = [|place| place.empty("c"), |place| place.remove("c")];
    for harm in harms {
        let place = two_bags(store);
        place.write("c/sub/deed.txt", "deed").exits("verify c", 0);
        harm(&place);
        place.fails("verify c", &["c/a.tar missing", "c/b.tar missing", "c/sub/deed.txt missing"]);
        assert_eq!(place.words("verify c").stdout.matches("Everything known is gone").count(), 1);
        place.exits("list c", 2).exits("verify typo", 2);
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
