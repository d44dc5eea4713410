//! Shards, merging, and several processes on one ledger.

use crate::{common::*, place::*};

fn collection(store: &Store) -> Place {
    let place = store.place();
    (0..9).for_each(|index| _ = place.package(&format!("in/{index}.tar"), &bag(&index.to_string())));
    place
}

/// The verdicts of three shards, each with a ledger of its own.
fn sharded(scratch: &impl Steps, options: &str) -> Vec<String> {
    let shard = |index| {
        scratch.json(&format!("verify in --shard {index}/3 --ledger s{index}{options}")).each("verdict")
    };
    let mut verdicts: Vec<String> = (1..=3).flat_map(shard).collect();
    verdicts.sort();
    verdicts
}

pub fn shards_cover_a_collection_once_wherever_it_is_mounted(store: &Store) {
    let place = collection(store);
    assert_eq!(sharded(&place, ""), place.json("verify in").each("verdict"));
    let here = place.json("verify in --shard 2/3").each("verdict");
    place.copy("in", "mount/in");
    let there = place.json("verify mount/in --shard 2/3").each("verdict");
    assert!(!here.is_empty() && there.iter().map(|line| &line[6..]).eq(&here));
    let repacked = (1..=3).flat_map(|index| {
        place.json(&format!("repack in --to out --shard {index}/3")).exits(0).each("outcome")
    });
    assert_eq!((repacked.count(), place.tree("out").len()), (9, 18));
}

pub fn shards_check_against_the_main_baselines(store: &Store) {
    let place = collection(store);
    place.exits("verify in --ledger main", 0).remove("in/0.tar");
    place.package("in/1.tar", &bag("other"));
    let main = place.scratch.read("main");
    let verdicts = sharded(&place, " --baselines main");
    assert_eq!(verdicts[..3], ["in/0.tar missing", "in/1.tar changed", "in/2.tar intact"]);
    assert!(verdicts.len() == 9 && place.scratch.read("main") == main);
    place.words("verify in --baselines typo").exits(2);
}

#[test]
fn moves_between_shards_are_not_lost() {
    for options in [" --baselines main", ""] {
        let scratch = collection(&Store::Disk).scratch;
        sharded(&scratch, "");
        for (from, to) in [("", "new-"), ("new-", "")] {
            scratch.sh(&format!("fonds ledger merge s1 s2 s3 --ledger main; for n in 0 1 2 3 4 5 6 7 8; do mv in/{from}$n.tar in/{to}$n.tar; done"));
            let verdicts = sharded(&scratch, options);
            assert!(
                verdicts.len() == 9 && verdicts.iter().all(|line| line.ends_with("intact")),
                "{options} {verdicts:?}"
            );
        }
        scratch.sh("fonds ledger merge s1 s2 s3; fonds verify in");
        assert_eq!(scratch.json("history").packages().len(), 9);
        assert_eq!(scratch.events("in/0.tar").iter().filter(|event| *event == "audit intact").count(), 4);
    }
}

pub fn a_copy_in_another_share_does_not_hide_a_loss(store: &Store) {
    let place = store.place();
    (0..9).for_each(|index| _ = place.package(&format!("in/{index}.tar"), &bag("same")));
    sharded(&place, "");
    place.remove("in/0.tar");
    assert_eq!(sharded(&place, "")[0], "in/0.tar missing");
    place.exits("ledger merge s1 s2 s3", 0);
    assert_eq!(place.json("verify in").exits(1).each("verdict")[0], "in/0.tar missing");
}

#[test]
fn merging_gives_one_result_in_any_order_and_any_number_of_times() {
    let scratch = collection(&Store::Disk).scratch;
    sharded(&scratch, "");
    scratch.package("in/1.tar", &bag("other")).sh("fonds verify in --ledger blind");
    scratch.sh("fonds ledger merge s1 s2 s3 blind --ledger a; for f in blind s3 s1 blind s2 a b; do fonds ledger merge $f --ledger b; done");
    let history = scratch.json("history --ledger a");
    assert_eq!(history.stdout, scratch.json("history --ledger b").stdout);
    assert_eq!(history.packages()[1]["verdict"], "changed");
    holds(&scratch.words("ledger merge b --ledger a").exits(0).stdout, "0 new events");
    assert_eq!(scratch.json("ledger merge a").exits(0).document()["events"], 18);
}

pub fn a_change_that_was_migrated_without_baselines_does_not_go_quiet(store: &Store) {
    let place = store.place();
    place.package("in/a.tar", &bag("one")).json("verify in").exits(0);
    place
        .package("in/a.tar", &bag("two"))
        .exits("repack in --to out --ledger blind", 0)
        .exits("ledger merge blind", 0)
        .remove("in/a.tar");
    assert_eq!(place.json("verify in").exits(1).each("verdict"), ["in/a.tar missing"]);
}

#[test]
fn processes_share_a_new_ledger() {
    let scratch = collection(&Store::Disk).scratch;
    for running in [(); 6].map(|()| scratch.start("verify in")) {
        running.finish().exits(0);
    }
    (0..9).for_each(|index| assert_eq!(scratch.events(&format!("in/{index}.tar")), ["audit intact"; 6]));
}

#[test]
#[ignore = "needs GNU parallel"]
fn the_documented_parallel_recipe_works() {
    let page = std::fs::read_to_string(crate::support::project("docs/machines.md")).unwrap();
    let recipe = page
        .split("```bash\n")
        .find(|block| block.split("```").next().unwrap().contains("\nparallel "))
        .unwrap();
    let scratch = collection(&Store::Disk).scratch;
    let run = || {
        Ran::from(
            scratch
                .command("bash")
                .args(["-c", recipe.split("```").next().unwrap()])
                .env("ARCHIVE", "in")
                .env("HOME", scratch.path(""))
                .output()
                .unwrap(),
        )
    };
    run().exits(0);
    scratch.package("in/1.tar", &bag("other"));
    run().exits(1);
    assert_eq!(
        scratch.json("history --ledger main.sqlite").document()["summary"]["verdicts"],
        serde_json::json!({ "changed": 1, "intact": 8 })
    );
}
