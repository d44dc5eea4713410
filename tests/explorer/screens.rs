//! Every screen, on every kind of terminal.

use fonds::tui::{Characters, Colours, Look, Request};
use ratatui::style::{Color, Modifier};

use crate::{
    journey::{Journey, LARGE, SMALL},
    support::{Scratch, packing},
};

/// Keys that lead from each screen to the next, through all of them.
const TOUR: [&str; 19] = [
    "",
    "V",
    "s",
    "⎋f",
    "⎋?",
    "⎋o",
    "⎋r",
    "⏎",
    "⎋m",
    "⎋/two-bad",
    "⏎ ⏎",
    "1",
    "2n",
    "⏎",
    "⎋n⏎",
    "4",
    "5",
    "6",
    "⎋⎋",
];

#[test]
fn no_size_is_too_small_or_too_odd() {
    let mut journey = Journey::through_fixtures(SMALL);
    for keys in TOUR {
        let before = journey.keys(keys).text();
        for width in [0, 1, 2, 5, 9, 23, 61, 110, 300] {
            [0, 1, 2, 3, 5, 8, 16, 90].into_iter().for_each(|height| _ = journey.resize(width, height));
            journey.settle();
        }
        let after = journey.resize(SMALL.0, SMALL.1).settle().text();
        assert_eq!(after.lines().last(), before.lines().last());
    }
}

#[test]
fn no_run_of_keys_breaks_it() {
    // Without the keys that write.
    let keys = Vec::from_iter("jkhlgGnNJKsSfvVc *?o/myY123456\t\t⏎⏎⏎⏎⎋⎋⎋⌫".chars());
    let (mut journey, mut random) = (Journey::through_fixtures(SMALL), fastrand::Rng::with_seed(6));
    for _ in 0..60 {
        let run: String = (0..25).map(|_| keys[random.usize(..keys.len())]).collect();
        journey.resize(random.u16(..170), random.u16(..40)).hurry(&run).settle();
    }
    journey.resize(SMALL.0, SMALL.1).keys("⎋⎋⎋⎋⎋⎋⎋⎋").shows(&["17 packages", "/17"]);
}

#[test]
fn without_colour_or_utf8_every_screen_is_plain_ascii_and_keeps_its_meaning() {
    let mut journey = Journey::through_fixtures_with(SMALL, Look::new(Colours::None, Characters::Ascii));
    assert!(journey.buffer()[(5, 3)].modifier.contains(Modifier::REVERSED), "the cursor shows");
    for keys in TOUR {
        assert!(journey.keys(keys).text().is_ascii(), "{}", journey.text());
        assert!(
            journey.buffer().content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
        );
    }
    journey.line(&["* x damaged", "two-bad-files"]).line(&["+ 9 intact"]);
}

#[cfg(feature = "pictures")]
#[test]
fn without_true_colour_pictures_keep_to_the_palette() {
    let mut journey = Journey::through_fixtures_with(SMALL, Look::new(Colours::Palette, Characters::Unicode));
    journey.keys("⏎2/page⏎⏎").shows(&["TIFF"]);
    assert!(matches!(journey.buffer()[(40, 12)].bg, Color::Indexed(_)));
}

#[test]
fn the_help_fits_a_small_screen_whole() {
    let mut journey = Journey::through_fixtures(SMALL);
    journey.keys("?").line(&["r ", "repack to zip"]).line(&["q Ctrl-C", "quit"]).lacks("more ↓");
}

#[test]
fn wide_and_combining_characters_line_up() {
    let scratch = Scratch::new();
    for name in ["plain", "地図と台帳", "e\u{301}te\u{301}", &"長".repeat(40)] {
        let properties = serde_json::json!({ "title": name, "id": "@" });
        scratch.package(
            &format!("aips/{name}.zip"),
            &packing::data_package(&crate::support::payload(), properties),
        );
    }
    let journey = Journey::through(&scratch, LARGE);
    let column_in =
        |row| (0..LARGE.0).find(|&column| journey.buffer()[(column, row)].symbol() == "@").unwrap();
    assert_eq!([5, 6, 7].map(column_in), [column_in(4); 3]);
}

#[test]
fn text_from_a_package_stays_text() {
    let odd = "\x1b[2J\u{9b}\u{202e}\x07";
    let files =
        packing::files(&[(&format!("{odd}/{odd}.csv"), &format!("{odd},b\n")), (&format!("t.{odd}"), odd)]);
    let text = format!("# {odd}\n[a](<{odd}>) &#27; `{odd}`");
    let properties =
        serde_json::json!({ "title": odd, "id": odd, "description": text, "keywords": [odd], odd: odd });
    let scratch = Scratch::new();
    scratch.package(&format!("aips/{odd}.tar"), &packing::data_package(&files, properties));
    let mut journey = Journey::through(&scratch, LARGE);
    journey.shows(&[r"\u{1b}[2J\u{9b}\u{202e}"]);
    for key in "vo⎋y⏎12jyG⏎3456x⏎⎋r⏎⎋⎋m2J⏎".chars() {
        let screen = journey.keys(&key.to_string()).text();
        assert!(!screen.contains(['\x1b', '\u{9b}', '\u{202e}', '\x07']), "{screen:?}");
    }
    let is_safe = |request: &Request| matches!(request, Request::Copy(text) if !text.contains('\x1b'));
    assert_eq!(journey.requests().iter().filter(|request| is_safe(request)).count(), 2);
}
