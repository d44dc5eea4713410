//! The same `repack` again: after an end, a kill or a change, and at the same time.

use rustix::process::Signal;

use crate::common::*;

const REPACK: &str = "repack in --to out";

fn migrated() -> Scratch {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &plain("one")).json(REPACK).exits(0);
    scratch
}

#[test]
fn what_is_done_is_left_alone() {
    let scratch = migrated();
    let (receipt, history) = (scratch.receipt("out/a.zip"), scratch.events("out/a.zip"));
    scratch.package("in/b.tar", &plain("two"));
    assert_eq!(scratch.json(REPACK).exits(0).each("outcome"), ["in/a.tar done-before", "in/b.tar repacked"]);
    assert_eq!((scratch.receipt("out/a.zip"), scratch.events("out/a.zip")), (receipt, history));
}

#[test]
fn a_change_to_the_source_the_zip_or_the_receipt_is_noticed() {
    let digest = packing::hex("blake3", b"one");
    let cases = [
        ("in/a.tar", "one", "two", "the source has changed"),
        ("out/a.zip", "one", "two", "has changed since it was proven"),
        ("out/a.zip.receipt.json", &digest[..16], "0000000000000000", "its receipt has changed"),
        ("out/a.zip.receipt.json", "\"version\": 1", "\"version\": 2", "newer fonds"),
        ("out/a.zip.receipt.json", "{", "[", "cannot be read"),
    ];
    for (file, old, new, cause) in cases {
        let scratch = migrated();
        scratch.write(file, bstr::ByteSlice::replace(&scratch.read(file)[..], old, new));
        let zip = scratch.read("out/a.zip");
        says(&scratch.json(REPACK).exits(1).only(), cause);
        assert_eq!(scratch.read("out/a.zip"), zip);
    }
}

#[test]
fn a_lost_zip_is_made_again_and_foreign_files_stay() {
    let scratch = migrated();
    scratch.sh("rm out/a.zip");
    assert_eq!(scratch.json(REPACK).exits(0).only()["outcome"], "repacked");
    scratch.sh("rm out/*.json");
    says(&scratch.json(REPACK).exits(1).only(), "has no receipt");
    scratch.sh("rm out/a.zip; echo mine > out/a.zip.receipt.json");
    says(&scratch.json(REPACK).exits(1).only(), "is not this source's");
    assert_eq!(scratch.read("out/a.zip.receipt.json"), b"mine\n");
}

#[test]
fn a_killed_run_leaves_no_zip_and_its_leftover_is_cleared() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &heavy_bag(500_000));
    let running = scratch.start("repack in --to out --bandwidth 1K");
    wait_until(|| scratch.tree("out").len() == 2);
    running.signal(Signal::KILL);
    assert_eq!(running.finish().status, None);
    for name in scratch.tree("out") {
        assert!(name.starts_with(".a.zip.") && name.ends_with(".fonds-partial"), "{name}");
        scratch.write(&format!("out/{name}"), noise(9, 900_000));
    }
    scratch.json(REPACK).exits(0);
    assert_eq!(scratch.tree("out"), ["a.zip", "a.zip.receipt.json"]);
    assert_eq!(scratch.audit("out/a.zip")["verdict"], "intact");
}

#[test]
fn runs_at_once_make_each_zip_once() {
    let scratch = Scratch::new();
    for index in 0..12 {
        scratch.package(&format!("in/{}/{index}.tar", index % 3), &heavy_bag(40_000 + index));
    }
    let runs = [(); 3].map(|()| scratch.start(REPACK));
    let outcomes: Vec<String> =
        runs.into_iter().flat_map(|run| run.finish().exits(0).each("outcome")).collect();
    assert_eq!(outcomes.iter().filter(|outcome| outcome.ends_with("repacked")).count(), 12);
    assert_eq!(scratch.tree("out").len(), 24);
    scratch.json("verify out").exits(0);
}

#[test]
fn zips_can_lie_beside_or_below_their_sources() {
    for to in ["in", "in/new"] {
        let scratch = Scratch::new();
        scratch.package("in/a.tar", &plain("one"));
        for outcome in ["in/a.tar repacked", "in/a.tar done-before"] {
            assert_eq!(scratch.json(&format!("repack in --to {to}")).exits(0).each("outcome")[0], outcome);
        }
        assert_eq!(scratch.tree("in").len(), 3);
    }
}
