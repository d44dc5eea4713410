//! `accept`: moves, dry runs, folders that may be unmounted, and lists that name nothing.

use crate::{common::*, place::*};

fn audited(store: &Store) -> Place {
    let place = store.place();
    place
        .bare("c/a.tar", "a")
        .bare("c/x/b.tar", "b")
        .bare("c/x/d.tar", "d")
        .write("c/x/deed", "deed")
        .exits("verify c", 3);
    place
}

pub fn a_move_out_of_the_path_is_settled_by_naming_where_it_went(store: &Store) {
    for new in ["cold/a.tar", "cold"] {
        let place = audited(store);
        place.rename("c/a.tar", "cold/a.tar").fails("verify c", &["c/a.tar missing"]);
        place.exits(&format!("accept c/a.tar --moved-to {new} --dry-run"), 0).exits("verify c", 1);
        let row = place.json(&format!("accept c/a.tar --moved-to {new}")).exits(0).only();
        assert_eq!([&row["path"], &row["outcome"], &row["output"]], ["c/a.tar", "accepted", "cold/a.tar"]);
        place.exits("verify c", 0).expect("verify cold", 0, &["cold/a.tar unchanged"]);
        assert_eq!(place.events("cold")[0], "audit unverified");
    }
}

pub fn what_does_not_match_at_the_new_place_stays_missing(store: &Store) {
    let place = audited(store);
    place.rename("c/x", "cold").rename("cold/deed", "cold/deed.txt").bare("cold/b.tar", "evil");
    let outcomes = place.json("accept c/x --moved-to cold --reason r").exits(1).each("outcome");
    assert_eq!(outcomes, ["c/x/b.tar refused", "c/x/d.tar accepted", "c/x/deed accepted"]);
    place.fails("verify c", &["c/x/b.tar missing"]).bare("cold/b.tar", "b");
    place.exits("accept c/x --moved-to cold", 0).exits("verify c cold", 0);
}

pub fn a_move_takes_a_path_that_is_gone_and_a_file_that_is_nobodys_heir(store: &Store) {
    let place = audited(store);
    place
        .copy("c/a.tar", "c/twin.tar")
        .exits("verify c", 3)
        .copy("c/a.tar", "z.tar")
        .exits("accept c/a.tar --moved-to z.tar", 1);
    place
        .remove("c/a.tar")
        .remove("c/twin.tar")
        .exits("accept c/a.tar --moved-to nowhere", 2)
        .exits("accept typo --moved-to z.tar", 2);
    place.exits("accept c/a.tar --moved-to z.tar", 0).exits("accept c/twin.tar --moved-to z.tar", 1);
}

#[test]
fn a_dry_run_shows_the_plan_and_leaves_the_ledger_as_it_is() {
    let scratch = audited(&Store::Disk).scratch;
    scratch.bare("c/a.tar", "new").then("rm c/x/b.tar; mv c/x/d.tar c/e.tar");
    let before = std::fs::read(scratch.ledger()).unwrap();
    let planned = scratch.json("accept c --dry-run").exits(0).each("outcome");
    assert_eq!(planned, ["c/a.tar planned", "c/e.tar skipped", "c/x/b.tar planned"]);
    assert!(std::fs::read(scratch.ledger()).unwrap() == before);
    scratch.exits("accept c", 2);
}

pub fn a_folder_from_which_everything_is_gone_takes_a_yes(store: &Store) {
    let harms: [Harm; 3] = [
        |place| place.empty("c"),
        |place| place.remove("c"),
        |place| place.empty("c").write("c/stray", "\n"),
    ];
    for harm in harms {
        let place = audited(store);
        let refused = harm(&place).words("accept c --reason gone").exits(1);
        holds(&refused.stdout, "Everything known is gone from c");
        holds(&refused.stderr, "--yes");
        assert_eq!(place.json("verify c").exits(1).packages().len(), 4);
        assert_eq!(
            place.json("accept c --reason gone --yes").exits(0).document()["summary"]["outcomes"]["retired"],
            4
        );
    }
}

#[test]
fn a_package_of_which_only_the_folder_is_left_takes_a_yes() {
    let place = Store::Disk.place();
    place.package("bag", &bag("one")).exits("verify bag", 0).empty("bag");
    place.exits("accept bag --reason gone", 1).exits("accept bag --reason gone --yes", 0);
}

pub fn a_list_that_names_nothing_is_unchecked_until_it_is_accepted(store: &Store) {
    let place = store.place();
    place.package("c/a.tar", &bag("one")).write("c/contents.md5", packing::checksum_list("md5", &payload()));
    for options in ["", " --due 1y", " --no-ledger"] {
        let ran = place.json(&format!("verify c{options}")).exits(3);
        assert_eq!(ran.document()["summary"]["unchecked_lists"][0], "c/contents.md5");
    }
    assert_eq!(place.json("accept c/contents.md5 --reason r").exits(0).only()["outcome"], "accepted");
    place
        .exits("verify c", 0)
        .write("c/contents.md5", packing::checksum_list("md5", &plain("x")))
        .exits("verify c", 3);
    place.remove("c/contents.md5").exits("verify c", 0).list_of("c/MD5SUMS", "c", &["a.tar"]);
    assert_eq!(place.json("accept c/MD5SUMS --reason r").only()["outcome"], "skipped");
}
