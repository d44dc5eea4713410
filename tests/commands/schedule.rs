//! `--due`, `--for` and `--bandwidth`.

use rustix::process::Signal;

use crate::{common::*, place::*};

pub fn due_takes_the_new_and_the_failed(store: &Store) {
    let place = store.place();
    place.package("in/a.tar", &bag("one")).json("verify in --due 90d").exits(0);
    let nothing = place.json("verify in --due 90d").exits(0);
    assert!(nothing.packages().is_empty() && nothing.document()["summary"]["not_due"] == 1);
    place.package("in/bad.tar", &damaged_bag()).package("in/c.tar", &bag("two"));
    assert_eq!(
        place.json("verify in --due 90d").exits(1).each("verdict"),
        ["in/bad.tar damaged", "in/c.tar intact"]
    );
    assert_eq!(place.json("verify in --due 90d").exits(1).each("verdict"), ["in/bad.tar damaged"]);
    assert_eq!(place.json("verify in --due 0").packages().len(), 3);
}

pub fn the_oldest_goes_first(store: &Store) {
    let place = store.place();
    for name in ["c", "a", "b"] {
        place.package(&format!("in/{name}.tar"), &bag(name)).json(&format!("verify in/{name}.tar")).exits(0);
    }
    place.json("verify in --due 0 --jobs 1").exits(0);
    let times: Vec<jiff::Timestamp> = place
        .json("history")
        .packages()
        .iter()
        .map(|package| package["audited"].as_str().unwrap().parse().unwrap())
        .collect();
    assert!(times[2] < times[0] && times[0] < times[1], "{times:?}");
}

pub fn what_is_left_over_is_counted_and_is_no_pass(store: &Store) {
    let place = store.place();
    place.package("in/a.tar", &bag("one")).package("in/b.tar", &bag("two"));
    assert_eq!(place.json("verify in --for 0").exits(3).document()["summary"]["left_over"], 2);
    holds(&place.words("verify in --for 0 --format html").stdout, "headline s3");
    assert_eq!(place.json("verify in --for 6h").exits(0).packages().len(), 2);
}

pub fn a_copy_that_was_left_over_does_not_hide_a_loss(store: &Store) {
    let place = store.place();
    place.package("in/a.tar", &bag("one")).json("verify in").exits(0);
    place.package("in/b.tar", &bag("one")).json("verify in --for 0").exits(3);
    place.remove("in/a.tar");
    for (options, verdicts) in
        [(" --for 0", &["in/a.tar missing"][..]), ("", &["in/a.tar missing", "in/b.tar intact"])]
    {
        assert_eq!(place.json(&format!("verify in{options}")).exits(1).each("verdict"), verdicts);
    }
}

#[test]
fn a_killed_audit_resumes_with_what_was_in_flight() {
    let scratch = Scratch::new();
    scratch.package("in/a.zip", &bag("one")).package("in/b.tar", &heavy_bag(2_000_000));
    let running = scratch.start("verify in --jobs 1 --bandwidth 10K");
    wait_until(|| scratch.ledger().exists() && scratch.json("history").packages().len() == 1);
    running.signal(Signal::KILL);
    assert_eq!(running.finish().status, None);
    assert_eq!(scratch.json("verify in --due 1d").exits(0).each("verdict"), ["in/b.tar intact"]);
}

#[test]
fn wrong_values_are_usage_errors() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one"));
    for options in [
        "--due 90",
        "--due=-1d",
        "--due 1d --no-ledger",
        "--for soon",
        "--bandwidth 0",
        "--shard 0/2",
        "--shard 3/2",
        "--jobs 0",
    ] {
        scratch.words(&format!("verify a.tar {options}")).exits(2);
    }
}
