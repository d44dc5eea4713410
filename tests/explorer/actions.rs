//! Jobs: their plans, their results, and stopping them.

use fonds::tui::Request;

use crate::{
    journey::{Journey, LARGE, SMALL, small_bag},
    support::{Scratch, packing, payload},
    vast::write_vast_tar,
};

fn three_tars() -> Scratch {
    let scratch = Scratch::new();
    let mut rotten = small_bag();
    packing::content_of(&mut rotten, "data/two.txt")[0] ^= 1;
    scratch
        .package("aips/a.tar", &small_bag())
        .package("aips/b.tar.gz", &rotten)
        .package("aips/x/c.tar", &small_bag());
    scratch
}

#[test]
fn verifying_takes_the_marked_packages_or_else_the_current_one() {
    let scratch = three_tars();
    let mut journey = Journey::through(&scratch, SMALL);
    journey.keys(" j ").line(&["●", "a.tar"]).shows(&["2 marked"]);
    journey.keys("kv").shows(&["Verify: 2 intact"]).line(&["unaudited", "b.tar.gz"]);
    journey.keys("⎋v").shows(&["Verify: 1 damaged"]);
    let recorded: Vec<_> =
        scratch.json("history aips").packages().iter().map(|past| past["verdict"].clone()).collect();
    assert_eq!(recorded, ["intact", "damaged", "intact"]);
}

#[test]
fn a_checksum_list_beside_a_package_counts() {
    let scratch = Scratch::new();
    scratch
        .package("aips/a.tar", &small_bag())
        .write("aips/a.tar.md5", format!("{}  a.tar\n", "0".repeat(32)));
    Journey::through(&scratch, SMALL).keys("v").line(&["damaged", "a.tar"]);
}

#[test]
fn repacking_shows_its_plan_first_and_refuses_damage() {
    let scratch = three_tars();
    let mut journey = Journey::through(&scratch, LARGE);
    journey.keys("*r").plans(scratch.path("out")).shows(&[
        "Repack 3 packages",
        "3 planned",
        "Nothing was written",
    ]);
    journey.line(&["c.tar →", "out/x/c.zip"]);
    assert!(!scratch.path("out").exists());
    journey.keys("⏎").shows(&["Repack: 1 refused, 2 repacked"]).line(&["damaged", "b.tar.gz"]);
    journey.keys("o").shows(&["refused   ", "data/two.txt"]);
    assert_eq!(scratch.json("verify out").each("verdict"), ["out/a.zip intact", "out/x/c.zip intact"]);
}

#[test]
fn keys_typed_ahead_of_the_plan_start_nothing() {
    let scratch = three_tars();
    let mut journey = Journey::through(&scratch, SMALL);
    journey.hurry(&format!("r{}⏎⏎⏎", scratch.path("out").display())).settle().shows(&["1 planned"]);
    journey.keys("2").lacks("planned").keys("⎋");
    assert!(!scratch.path("out").exists() && !scratch.path("out2").exists());
}

#[test]
fn extracting_takes_whole_packages_or_the_current_member_and_overwrites_nothing() {
    let scratch = three_tars();
    let mut journey = Journey::through(&scratch, SMALL);
    journey
        .keys("⏎2/two⏎x")
        .shows(&["Extract data/two.txt"])
        .plans(scratch.path("out"))
        .keys("⏎")
        .shows(&["1 extracted"]);
    assert_eq!(scratch.read("out/a/data/two.txt"), b"The second.\n");
    assert!(!scratch.path("out/a/bagit.txt").exists());
    scratch.write("out/a/data/two.txt", "mine");
    journey
        .keys("⎋⎋*x")
        .plans(scratch.path("out"))
        .shows(&["(exists)"])
        .keys("⏎")
        .shows(&["2 refused, 1 extracted"]);
    assert_eq!(scratch.read("out/a/data/two.txt"), b"mine");
    assert_eq!(scratch.audit("out/x/c")["verdict"], "intact");
    journey.line(&["damaged", "b.tar.gz"]);
}

#[test]
fn nothing_is_written_inside_any_package() {
    let scratch = Scratch::new();
    scratch.package("aips/a.tar", &small_bag()).package("aips/a", &small_bag());
    let mut journey = Journey::through(&scratch, LARGE);
    for (key, place) in [("r", "aips/a/data"), ("x", "aips"), ("e", "aips/a/view.csv")] {
        journey
            .keys("G")
            .keys(key)
            .plans(scratch.path(place))
            .keys("⏎")
            .shows(&["would lie inside"])
            .keys("⎋");
    }
}

#[test]
fn the_view_is_exported_in_each_format_and_never_over_a_file() {
    let scratch = three_tars();
    scratch.fonds(&["verify", "aips/b.tar.gz"]);
    let mut journey = Journey::through(&scratch, LARGE);
    journey.keys("/tar⏎").keys("vS");
    for name in ["view.html", "view.csv", "view.jsonl", "view.txt", "view.json"] {
        journey.keys("e").plans(scratch.path(name)).keys("⏎").shows(&["3 packages written"]);
        let text = String::from_utf8(scratch.read(name)).unwrap();
        assert!(["c.tar", "damaged", "two.txt"].iter().all(|word| text.contains(word)), "{text}");
    }
    let before = scratch.read("view.json");
    let report: serde_json::Value = serde_json::from_slice(&before).unwrap();
    let verdicts: Vec<_> = (0..3).map(|row| report["packages"][row]["verdict"].as_str()).collect();
    assert_eq!(verdicts, [None, Some("damaged"), Some("intact")]);
    assert!(report["packages"][1]["findings"].to_string().contains("the audit of 20"));
    journey.keys("e").plans(scratch.path("view.json")).keys("⏎").shows(&["overwritten"]);
    assert_eq!(scratch.read("view.json"), before);
    journey.keys("⎋⎋/c.tar⏎e").plans(scratch.path("late.csv"));
    scratch.write("late.csv", "mine");
    journey.keys("⏎").shows(&["Export: ", "overwritten"]);
    assert_eq!(scratch.read("late.csv"), b"mine");
}

#[test]
fn a_job_shows_its_pace_lets_browsing_go_on_and_can_be_cancelled() {
    let scratch = Scratch::new();
    scratch.package("aips/a.zip", &payload());
    write_vast_tar(&scratch.path("aips/vast.tar"));
    let mut journey = Journey::through(&scratch, SMALL);
    journey.hurry("jv").awaits(" left").line(&["Verify", "%", "0/1", "iB/s", "c cancel"]);
    journey.hurry("k⏎2").awaits("two.txt").hurry("G⏎").awaits("The second.");
    journey.hurry("q").shows(&["1 job still running"]).hurry("n").lacks("still running");
    assert!(journey.requests().is_empty());
    journey.keys("c").shows(&["Verify: cancelled"]).keys("⎋⎋").line(&["unaudited", "vast.tar"]);
    journey.hurry("jvqy");
    assert!(matches!(journey.requests()[..], [Request::Quit]));
}
