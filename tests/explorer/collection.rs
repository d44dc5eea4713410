//! The table: what it shows, and finding one's way in it.

use crossterm::event::KeyCode;
use fonds::tui::Request;

use crate::{
    journey::{Journey, LARGE, SMALL, small_bag},
    support::{Scratch, packing},
};

#[test]
fn three_kinds_of_key_lead_from_the_start_to_the_damaged_files_and_the_next_step() {
    let mut journey = Journey::through_fixtures(SMALL);
    journey.shows(&["17 packages", "11 still tar", "unaudited", "V all"]).lacks("intact");
    journey.keys("V").line(&["6 damaged", "1 invalid", "1 unverified", "9 intact"]);
    journey.keys("n").line(&["─ bit-rot.zip ─"]).keys("nnnn").line(&["─ two-bad-files.tar.gz ─"]);
    journey.shows(&[
        "3 of 5",
        "✗ csv/plots.csv",
        "✗ tiff/sheet-02.tiff",
        "Run `fonds repair PATH --from COPY`",
    ]);
    journey.keys("N").line(&["─ renamed-file.tar ─"]);
}

#[test]
fn a_wide_screen_has_every_column_and_the_descriptor_and_the_members() {
    let mut journey = Journey::through_fixtures(LARGE);
    journey.line(&[
        "unaudited",
        "vestry-1861.tar",
        "Vestry minutes, 1861",
        "ERO/1861",
        " tar ",
        "KiB",
        " 8 ",
        "never",
    ]);
    journey.keys("jjj").line(&["Descriptor", "Members"]).shows(&["tithe survey"]).shows(&["sheet-03.tiff"]);
}

#[test]
fn the_cursor_moves_by_rows_pages_and_to_the_ends() {
    let mut journey = Journey::through_fixtures(SMALL);
    journey.keys("G").shows(&["zero-filled.zip", "17/17"]).lacks("estate-1794").keys("jk").shows(&["16/17"]);
    journey.keys("g").press(KeyCode::PageDown).shows(&["13/17"]).press(KeyCode::Up).shows(&["12/17"]);
    journey.press(KeyCode::PageUp).shows(&[" 1/17"]);
}

#[test]
fn the_filter_is_fuzzy_and_covers_titles_identifiers_keywords_and_paths() {
    let scratch = Scratch::new();
    let described = |properties| packing::data_package(&crate::support::payload(), properties);
    scratch.package("aips/one.zip", &described(serde_json::json!({ "title": "Harbour régisters" })));
    scratch
        .package("aips/two.zip", &described(serde_json::json!({ "id": "ark:/777", "keywords": ["tithes"] })));
    scratch.package("aips/deeds/three.zip", &small_bag());
    let mut journey = Journey::through(&scratch, SMALL);
    for (query, name) in
        [("hrbr REGIS", "one.zip"), ("777", "two.zip"), ("tthes", "two.zip"), ("deeds", "three.zip")]
    {
        journey.keys(&format!("/{query}")).shows(&[name, query, "1 shown"]).keys("⎋").lacks("shown");
    }
    journey.keys("/777q").shows(&["No package matches"]).keys("⌫⏎").shows(&["two.zip", "1 shown"]);
    journey.keys("⎋").shows(&["three.zip", "one.zip", "two.zip", "3/3"]);
    assert!(journey.requests().is_empty(), "the q was text");
}

#[test]
fn the_filter_shows_what_list_finds_in_names_and_tags() {
    let scratch = Scratch::new();
    let tags = "Contact-Name: Søren Ibsen\nSource-Organization: Łódź Record Office\n";
    scratch.package("aips/Straße.zip", &packing::bag(&crate::support::payload(), &["sha256"], tags));
    scratch.package("aips/other.zip", &small_bag());
    let mut journey = Journey::through(&scratch, SMALL);
    for (query, count) in
        [("lodz SOREN", 1), ("ibsen strasse", 1), ("zip", 2), ("ibsen other", 0), ("ibsn", 0)]
    {
        journey.keys(&format!("/{query}")).shows(&[&format!("{count} shown")]).keys("⎋");
        assert_eq!(
            scratch.fonds(&["list", "aips", "--where", query, "--format", "json"]).packages().len(),
            count
        );
    }
}

#[test]
fn any_column_sorts_both_ways() {
    let mut journey = Journey::through_fixtures(LARGE);
    journey.keys("V");
    for (key, heading, first, later) in [
        ('2', "Verdict↑", "bit-rot.zip", "estate-1794"),
        ('3', "Name↑", "bit-rot.zip", "cut-short"),
        ('4', "Title↑", "Harbour board", "Parish maps"),
        ('5', "Identifier↑", "ERO/1889", "urn:example"),
        ('6', "Container↑", "zero-filled.zip", "school-1910"),
        ('7', "Size↓", "vestry-1861", "estate-1794"),
        ('8', "Members↓", "unlisted-file", "estate-1794"),
    ] {
        journey
            .keys(&format!("s{key}"))
            .shows(&[heading, first, later, "╭"])
            .keys("S")
            .shows(&[later, first, "╭"]);
    }
    journey.keys("s1vs9S").shows(&["Audited↓", "estate-1794", "ferry-1820", "╭"]);
}

#[test]
fn verdicts_and_containers_narrow_the_table_together() {
    let mut journey = Journey::through_fixtures(SMALL);
    journey.keys("Vf").line(&["any problem", "7"]).line(&["any tar", "11"]);
    journey.keys("⏎").shows(&["any problem", "7 shown"]).lacks("estate-1794");
    journey.keys("f6").shows(&["any problem", "any tar", "4 shown"]).lacks("bit-rot.zip");
    journey.keys("⎋⎋").lacks("shown");
}

#[test]
fn a_search_of_member_names_leads_to_the_member() {
    let mut journey = Journey::through_fixtures(SMALL);
    journey.keys("m.ds_store⏎").shows(&["1 member found", "could not be searched", "member: .ds_store"]);
    journey.lacks("estate-1794").keys("/unlisted⏎").line(&["1 found", "data/.DS_Store"]);
    journey.keys("⏎").line(&["data/.DS_Store · "]);
}

#[test]
fn what_cannot_be_read_is_a_row_with_its_cause_and_what_is_no_package_is_counted() {
    let scratch = Scratch::new();
    scratch.write("aips/empty.zip", [0; 100]).write("aips/notes.txt", "loose");
    std::os::unix::fs::symlink("nowhere", scratch.path("aips/link.tar")).unwrap();
    let mut journey = Journey::through(&scratch, SMALL);
    journey.line(&["damaged", "empty.zip", "it should be a zip"]).line(&[
        "unreadable",
        "link.tar",
        "No such file",
    ]);
    journey.shows(&["1 passed over"]).keys("o").shows(&["not audited", "notes.txt"]);
}

#[test]
fn a_folder_without_packages_ends_the_explorer_with_the_reason() {
    let scratch = Scratch::new();
    scratch.write("aips/notes.txt", "loose");
    let requests = Journey::through(&scratch, SMALL).requests();
    assert!(
        matches!(&requests[..], [Request::Fail(error)] if error.to_string().contains("no package found"))
    );
}

#[test]
fn new_packages_appear_on_a_rescan_and_on_verifying_all() {
    let scratch = Scratch::new();
    scratch.package("aips/a.zip", &small_bag());
    let mut journey = Journey::through(&scratch, SMALL);
    scratch.package("aips/b.zip", &small_bag());
    journey.keys("R").line(&["unaudited", "b.zip"]);
    scratch.package("aips/c.zip", &small_bag());
    journey.keys("V").line(&["intact", "c.zip"]).keys("G⏎2").shows(&["one.txt"]);
}
