//! The tabs of an open package.

use fonds::tui::Request;

use crate::{
    journey::{Journey, LARGE, SMALL},
    support::{Scratch, packing},
};

#[test]
fn the_descriptor_is_shown_for_reading_and_raw() {
    let mut journey = Journey::through_fixtures(LARGE);
    journey.keys("/maps-1872⏎⏎").shows(&[
        "Parish maps, 1872",
        "Three sheets of the tithe survey,",
        "• tiff/ holds",
    ]);
    journey
        .line(&["licence", "CC0-1.0"])
        .line(&["contributor", "Example Record Office"])
        .line(&["source", "Tithe survey"]);
    journey.shows(&["Resources", "csv/plots.csv", "acres (string)"]);
    journey.keys("6").shows(&["datapackage.json", r#""title": "Parish maps, 1872""#, "**tithe survey**"]);
    journey.keys("⎋⎋/vestry-1861⏎⏎").line(&["Source-Organization", "Example Record Office"]);
    journey.keys("⎋⎋/estate⏎⏎").line(&["title", "Estate letters, 1794"]);
}

#[test]
fn a_long_page_scrolls_to_its_end_and_no_further() {
    let mut journey = Journey::through_fixtures(SMALL);
    journey.keys("/maps-1872⏎⏎").shows(&["more ↓"]).lacks("legend.txt");
    let end = journey.keys("G").shows(&["legend.txt"]).lacks("more ↓").text();
    assert_eq!(journey.keys("j").text(), end);
    assert_ne!(journey.keys("k").text(), end);
}

#[test]
fn members_form_a_tree_and_get_verdicts_only_from_an_audit() {
    let mut journey = Journey::through_fixtures(SMALL);
    journey
        .keys("/bit-rot⏎⏎\t")
        .shows(&["▾ csv/", "plots.csv", "▾ tiff/", "sheet-01.tiff"])
        .lacks("verified");
    journey.line(&["sheet-01.tiff", "72.21 KiB", "%"]);
    journey.keys("jjjhv").line(&["▸ tiff/", "damaged"]).lacks("sheet-01").line(&["plots.csv", "✓ verified"]);
    journey.keys("n").line(&["sheet-02.tiff", "✗ damaged"]).line(&["tiff/sheet-02.tiff · 2004-11-09"]);
    journey.keys("/legnd").shows(&["txt/legend.txt", "1 shown"]).lacks("sheet");
}

#[test]
fn a_name_that_occurs_twice_is_listed_twice() {
    let scratch = Scratch::new();
    scratch.package("aips/a.tar", &packing::files(&[("a/x", "first"), ("a.txt", "-"), ("a/x", "second")]));
    let mut journey = Journey::through(&scratch, LARGE);
    journey.keys("⏎2G").shows(&["1  second"]).keys("k").shows(&["1  first"]);
}

#[test]
fn a_finding_has_both_digests_and_the_next_step_and_leads_to_its_member() {
    let mut journey = Journey::through_fixtures(LARGE);
    journey.keys("/two-bad⏎v⏎").shows(&[
        "Findings (2)",
        "csv/plots.csv",
        "expected sha256:",
        "actual   sha256:",
        "fonds repair",
    ]);
    journey.keys("jyY⏎").line(&["tiff/sheet-02.tiff · "]).keys("Y");
    let copies: Vec<String> = journey
        .requests()
        .into_iter()
        .filter_map(|request| if let Request::Copy(text) = request { Some(text) } else { None })
        .collect();
    assert_eq!(copies[0], "tiff/sheet-02.tiff");
    assert_eq!(copies[1], copies[2], "a damaged member's digest is the recorded one");
    journey.keys("3").line(&["expected", &copies[1]]);
}

#[test]
fn bytes_are_charted_by_format() {
    let scratch = Scratch::new();
    scratch.package("aips/a.zip", &packing::files(&[("a.TIF", "1234"), ("b.tif", "12"), ("c.txt", "12")]));
    let mut journey = Journey::through(&scratch, SMALL);
    journey.keys("⏎5").line(&["tif", " 2 ", "6 B", "75.0%", &"█".repeat(38)]).line(&[
        "txt",
        "25.0%",
        &format!(" {} ", "█".repeat(13)),
    ]);
}
