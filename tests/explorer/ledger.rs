//! Past verdicts, and that none of them is shown as better or fresher than it is.

use crate::{
    journey::{Journey, SMALL, small_bag},
    support::{Scratch, packing, payload},
};

fn rotten_bag() -> packing::Files {
    let mut bag = small_bag();
    packing::content_of(&mut bag, "data/two.txt")[0] ^= 1;
    bag
}

fn audited(packages: &[(&str, packing::Files)]) -> Scratch {
    let scratch = Scratch::new();
    packages.iter().for_each(|(name, files)| _ = scratch.package(&format!("aips/{name}"), files));
    scratch.fonds(&["verify", "aips"]);
    scratch
}

/// A file's clock is coarser than the audit's, so a write that follows at once could seem to precede it.
fn replace(scratch: &Scratch, name: &str, files: &packing::Files) {
    let audited = std::time::SystemTime::now();
    while scratch.package(name, files).path(name).metadata().unwrap().modified().unwrap() <= audited {}
}

#[test]
fn past_verdicts_come_with_their_time_and_their_findings() {
    let scratch = audited(&[("bad.tar.gz", rotten_bag()), ("good.zip", small_bag())]);
    let mut journey = Journey::through(&scratch, SMALL);
    journey.line(&["intact", "good.zip", " 20"]).shows(&["damaged on 20", "says the ledger", "data/two.txt"]);
    journey.keys("⏎").shows(&["checksum-mismatch"]).keys("2").line(&["two.txt", "damaged"]).lacks("verified");
    journey.keys("v4").shows(&["audit", "damaged", "audit", "damaged"]);
}

#[test]
fn a_package_that_was_written_to_is_no_longer_shown_as_intact() {
    let scratch = audited(&[("a.tar", small_bag())]);
    replace(&scratch, "aips/a.tar", &rotten_bag());
    let mut journey = Journey::through(&scratch, SMALL);
    journey.line(&["outdated", "a.tar"]).lacks("✓").shows(&["It was intact on"]);
    journey.keys("e").plans(scratch.path("view.json")).keys("⏎");
    let report: serde_json::Value = serde_json::from_slice(&scratch.read("view.json")).unwrap();
    assert!(report["packages"][0]["verdict"].is_null(), "{report}");
    journey.keys("v").line(&["damaged", "a.tar"]);
}

#[test]
fn members_lose_their_marks_when_the_package_is_replaced_while_the_explorer_is_open() {
    let scratch = audited(&[("a.tar", small_bag()), ("b.tar", small_bag())]);
    let mut journey = Journey::through(&scratch, SMALL);
    journey.keys("v⏎2").line(&["two.txt", "verified"]).keys("⎋j");
    replace(&scratch, "aips/a.tar", &rotten_bag());
    journey.keys("k⏎2").shows(&["outdated", "two.txt"]).lacks("verified");
}

#[test]
fn a_package_that_is_gone_is_a_row_until_its_removal_is_accepted() {
    let scratch = audited(&[("a.zip", small_bag()), ("b.zip", payload())]);
    std::fs::remove_file(scratch.path("aips/a.zip")).unwrap();
    let mut journey = Journey::through(&scratch, SMALL);
    journey.line(&["gone", "a.zip"]).keys("v").line(&["missing", "a.zip"]);
    journey
        .keys("adeaccessioned⏎")
        .line(&["a.zip is retired"])
        .keys("⏎")
        .shows(&["1 package ", "1 retired"])
        .lacks("a.zip");
    assert!(scratch.fonds(&["history", "aips"]).stdout.contains("deaccessioned"));
}

#[test]
fn a_package_that_was_only_moved_loses_its_old_row() {
    let scratch = audited(&[("a.zip", small_bag())]);
    let mut journey = Journey::through(&scratch, SMALL);
    std::fs::rename(scratch.path("aips/a.zip"), scratch.path("aips/b.zip")).unwrap();
    journey.keys("V").shows(&["1 package ", "1 intact"]).line(&["intact", "b.zip"]).lacks("missing");
}

#[test]
fn a_change_stays_through_an_extraction_until_it_is_accepted_with_a_reason() {
    let scratch = audited(&[("a.zip", small_bag())]);
    replace(&scratch, "aips/a.zip", &packing::bag(&packing::files(&[("new.txt", "new")]), &["md5"], ""));
    let mut journey = Journey::through(&scratch, SMALL);
    journey.keys("v").line(&["changed", "a.zip"]);
    journey.keys("x").plans(scratch.path("out")).keys("⏎").shows(&["1 refused"]).line(&["changed", "a.zip"]);
    journey
        .keys("a⏎")
        .shows(&["Say why"])
        .keys("rescanned⏎⏎")
        .shows(&["1 accepted"])
        .line(&["intact", "a.zip"]);
    scratch.fonds(&["verify", "aips"]).exits(0);
}

#[test]
fn a_ledger_that_cannot_be_used_is_an_error_and_no_audit_goes_without_it() {
    let scratch = Scratch::new();
    scratch.package("aips/a.zip", &small_bag());
    std::fs::write(scratch.ledger(), "not a database, but long enough to be looked at").unwrap();
    let mut journey = Journey::through(&scratch, SMALL);
    journey
        .shows(&["a.zip", "The ledger cannot be used"])
        .keys("v")
        .shows(&["Verify: the ledger"])
        .lacks("intact");
    journey.keys("o").shows(&["--no-ledger"]);
}

#[test]
fn browsing_alone_makes_no_ledger() {
    let scratch = Scratch::new();
    scratch.package("aips/a.zip", &small_bag());
    Journey::through(&scratch, SMALL).keys("⏎4").shows(&["no record of it"]);
    assert!(!scratch.ledger().exists());
}

#[test]
fn an_archive_that_only_a_list_names_is_a_row_too() {
    let scratch = Scratch::new();
    scratch.package("aips/b.zip", &small_bag()).write("aips/a.tar.md5", "0".repeat(32));
    let mut journey = Journey::through(&scratch, SMALL);
    journey.keys("g").line(&["gone", "a.tar"]).keys("v").line(&["missing", "a.tar"]);
    journey.shows(&["a record names it"]);
}

#[test]
fn a_loose_file_that_fails_is_a_row_and_stops_no_job_on_the_others() {
    let scratch = Scratch::new();
    scratch
        .package("aips/a.zip", &small_bag())
        .write("aips/n.txt", "note")
        .write("aips/n.txt.md5", "0".repeat(32));
    let mut journey = Journey::through(&scratch, SMALL);
    journey.keys("V").line(&["damaged", "n.txt"]).keys("⎋*v").shows(&["Verify: 1 intact"]);
}
