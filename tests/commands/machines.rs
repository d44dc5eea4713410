//! Shards, merging, and several processes on one ledger.

use crate::common::*;

fn collection() -> Scratch {
    let scratch = Scratch::new();
    (0..9).for_each(|index| _ = scratch.package(&format!("in/{index}.tar"), &bag(&index.to_string())));
    scratch
}

/// The verdicts of three shards, each with a ledger of its own.
fn sharded(scratch: &Scratch, options: &str) -> Vec<String> {
    let shard = |index| {
        scratch.json(&format!("verify in --shard {index}/3 --ledger s{index}{options}")).each("verdict")
    };
    let mut verdicts: Vec<String> = (1..=3).flat_map(shard).collect();
    verdicts.sort();
    verdicts
}

#[test]
fn shards_cover_a_collection_once_wherever_it_is_mounted() {
    let scratch = collection();
    assert_eq!(sharded(&scratch, ""), scratch.json("verify in").each("verdict"));
    let here = scratch.json("verify in --shard 2/3").each("verdict");
    scratch.sh("mkdir mount; cp -R in mount");
    let there = scratch.json("verify mount/in --shard 2/3").each("verdict");
    assert!(!here.is_empty() && there.iter().map(|line| &line[6..]).eq(&here));
    let repacked = (1..=3).flat_map(|index| {
        scratch.json(&format!("repack in --to out --shard {index}/3")).exits(0).each("outcome")
    });
    assert_eq!((repacked.count(), scratch.tree("out").len()), (9, 18));
}

#[test]
fn shards_check_against_the_main_baselines() {
    let scratch = collection();
    scratch.sh("fonds verify in --ledger main; rm in/0.tar");
    scratch.package("in/1.tar", &bag("other"));
    let main = scratch.read("main");
    let verdicts = sharded(&scratch, " --baselines main");
    assert_eq!(verdicts[..3], ["in/0.tar missing", "in/1.tar changed", "in/2.tar intact"]);
    assert!(verdicts.len() == 9 && scratch.read("main") == main);
    scratch.words("verify in --baselines typo").exits(2);
}

#[test]
fn moves_between_shards_are_not_lost() {
    for options in [" --baselines main", ""] {
        let scratch = collection();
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

#[test]
fn a_copy_in_another_share_does_not_hide_a_loss() {
    let scratch = Scratch::new();
    (0..9).for_each(|index| _ = scratch.package(&format!("in/{index}.tar"), &bag("same")));
    sharded(&scratch, "");
    scratch.sh("rm in/0.tar");
    assert_eq!(sharded(&scratch, "")[0], "in/0.tar missing");
    scratch.sh("fonds ledger merge s1 s2 s3");
    assert_eq!(scratch.json("verify in").exits(1).each("verdict")[0], "in/0.tar missing");
}

#[test]
fn merging_gives_one_result_in_any_order_and_any_number_of_times() {
    let scratch = collection();
    sharded(&scratch, "");
    scratch.package("in/1.tar", &bag("other")).sh("fonds verify in --ledger blind");
    scratch.sh("fonds ledger merge s1 s2 s3 blind --ledger a; for f in blind s3 s1 blind s2 a b; do fonds ledger merge $f --ledger b; done");
    let history = scratch.json("history --ledger a");
    assert_eq!(history.stdout, scratch.json("history --ledger b").stdout);
    assert_eq!(history.packages()[1]["verdict"], "changed");
    holds(&scratch.words("ledger merge b --ledger a").exits(0).stdout, "0 new events");
    assert_eq!(scratch.json("ledger merge a").exits(0).document()["events"], 18);
}

#[test]
fn a_change_that_was_migrated_without_baselines_does_not_go_quiet() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("one")).json("verify in").exits(0);
    scratch
        .package("in/a.tar", &bag("two"))
        .sh("fonds repack in --to out --ledger blind; fonds ledger merge blind; rm in/a.tar");
    assert_eq!(scratch.json("verify in").exits(1).each("verdict"), ["in/a.tar missing"]);
}

#[test]
fn processes_share_a_new_ledger() {
    let scratch = collection();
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
    let scratch = collection();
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
