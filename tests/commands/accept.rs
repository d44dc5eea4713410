//! `accept`: moves, dry runs, folders that may be unmounted, and lists that name nothing.

use crate::common::*;

fn audited() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .bare("c/a.tar", "a")
        .bare("c/x/b.tar", "b")
        .bare("c/x/d.tar", "d")
        .write("c/x/deed", "deed")
        .exits("verify c", 3);
    scratch
}

#[test]
fn a_move_out_of_the_path_is_settled_by_naming_where_it_went() {
    for new in ["cold/a.tar", "cold"] {
        let scratch = audited();
        scratch.then("mkdir cold; mv c/a.tar cold").fails("verify c", &["c/a.tar missing"]);
        scratch.exits(&format!("accept c/a.tar --moved-to {new} --dry-run"), 0).exits("verify c", 1);
        let row = scratch.json(&format!("accept c/a.tar --moved-to {new}")).exits(0).only();
        assert_eq!([&row["path"], &row["outcome"], &row["output"]], ["c/a.tar", "accepted", "cold/a.tar"]);
        scratch.exits("verify c", 0).expect("verify cold", 0, &["cold/a.tar unchanged"]);
        assert_eq!(scratch.events("cold")[0], "audit unverified");
    }
}

#[test]
fn what_does_not_match_at_the_new_place_stays_missing() {
    let scratch = audited();
    scratch.then("mv c/x cold; mv cold/deed cold/deed.txt").bare("cold/b.tar", "evil");
    let outcomes = scratch.json("accept c/x --moved-to cold --reason r").exits(1).each("outcome");
    assert_eq!(outcomes, ["c/x/b.tar refused", "c/x/d.tar accepted", "c/x/deed accepted"]);
    scratch.fails("verify c", &["c/x/b.tar missing"]).bare("cold/b.tar", "b");
    scratch.exits("accept c/x --moved-to cold", 0).exits("verify c cold", 0);
}

#[test]
fn a_move_takes_a_path_that_is_gone_and_a_file_that_is_nobodys_heir() {
    let scratch = audited();
    scratch
        .then("cp c/a.tar c/twin.tar; fonds verify c || true; cp c/a.tar z.tar")
        .exits("accept c/a.tar --moved-to z.tar", 1);
    scratch
        .then("rm c/a.tar c/twin.tar")
        .exits("accept c/a.tar --moved-to nowhere", 2)
        .exits("accept typo --moved-to z.tar", 2);
    scratch.exits("accept c/a.tar --moved-to z.tar", 0).exits("accept c/twin.tar --moved-to z.tar", 1);
}

#[test]
fn a_dry_run_shows_the_plan_and_leaves_the_ledger_as_it_is() {
    let scratch = audited();
    scratch.bare("c/a.tar", "new").then("rm c/x/b.tar; mv c/x/d.tar c/e.tar");
    let before = std::fs::read(scratch.ledger()).unwrap();
    let planned = scratch.json("accept c --dry-run").exits(0).each("outcome");
    assert_eq!(planned, ["c/a.tar planned", "c/e.tar skipped", "c/x/b.tar planned"]);
    assert!(std::fs::read(scratch.ledger()).unwrap() == before);
    scratch.exits("accept c", 2);
}

#[test]
fn a_folder_from_which_everything_is_gone_takes_a_yes() {
    for harm in ["rm -r c/*", "rm -r c", "rm -r c/*; echo > c/stray"] {
        let scratch = audited();
        let refused = scratch.then(harm).words("accept c --reason gone").exits(1);
        holds(&refused.stdout, "mounted");
        holds(&refused.stderr, "--yes");
        assert_eq!(scratch.json("verify c").exits(1).packages().len(), 4);
        assert_eq!(
            scratch.json("accept c --reason gone --yes").exits(0).document()["summary"]["outcomes"]["retired"],
            4
        );
    }
    let scratch = Scratch::new();
    scratch.package("bag", &bag("one")).then("fonds verify bag; rm -r bag/*");
    scratch.exits("accept bag --reason gone", 1).exits("accept bag --reason gone --yes", 0);
}

#[test]
fn a_list_that_names_nothing_is_unchecked_until_it_is_accepted() {
    let scratch = Scratch::new();
    scratch
        .package("c/a.tar", &bag("one"))
        .write("c/contents.md5", packing::checksum_list("md5", &payload()));
    for options in ["", " --due 1y", " --no-ledger"] {
        let ran = scratch.json(&format!("verify c{options}")).exits(3);
        assert_eq!(ran.document()["summary"]["unchecked_lists"][0], "c/contents.md5");
    }
    assert_eq!(scratch.json("accept c/contents.md5 --reason r").exits(0).only()["outcome"], "accepted");
    scratch
        .exits("verify c", 0)
        .write("c/contents.md5", packing::checksum_list("md5", &plain("x")))
        .exits("verify c", 3);
    scratch.then("rm c/contents.md5").exits("verify c", 0).list_of("c/MD5SUMS", "c", &["a.tar"]);
    assert_eq!(scratch.json("accept c/MD5SUMS --reason r").only()["outcome"], "skipped");
}
