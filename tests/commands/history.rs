//! `history` in a period, in a pipe, on a terminal and as a page.

use crate::{common::*, pty::Pty, support::project};

const LONG_NAME: &str =
    "minutes-of-the-vestry-of-the-parish-of-saint-mary-the-virgin-with-saint-nicholas-1861.tar";

/// A package that passed and was then found damaged, and one that only passed.
fn audited_twice() -> Scratch {
    let scratch = Scratch::new();
    let path = format!("in/{LONG_NAME}");
    scratch.package(&path, &bag("sound")).package("in/other.tar", &bag("other")).exits("verify in", 0);
    scratch.package(&path, &damaged_bag()).exits(&format!("verify {path}"), 1);
    scratch
}

#[test]
fn a_period_leaves_out_the_other_events_in_every_format() {
    let scratch = audited_twice();
    for format in ["table", "json", "jsonl", "csv", "html", "premis"] {
        for (period, is_in) in [("--since 1d", true), ("--until 1d", false), ("--since 2999", false)] {
            let printed = scratch.words(&format!("history {period} --format {format}")).exits(0).stdout;
            assert_eq!(printed.contains("other.tar"), is_in, "{period} {format}");
            if matches!(format, "table" | "html") {
                holds(&printed, "Only packages with events");
            }
        }
    }
}

#[test]
fn a_period_that_ends_before_a_failure_does_not_hide_it() {
    let scratch = audited_twice();
    let time = scratch.json("history in").packages()[0]["events"][0]["time"].as_str().unwrap().to_owned();
    let history = scratch.json(&format!("history in/{LONG_NAME} --until {time}")).exits(0).only();
    assert_eq!(history["verdict"], "damaged");
    assert_eq!(history["events"].as_array().unwrap().len(), 1);
    assert_eq!(history["events"][0]["verdict"], "intact");
    holds(&scratch.words(&format!("history in --until {time} --format html")).stdout, "needs attention");
}

#[test]
fn a_bad_period_is_named() {
    let scratch = audited_twice();
    let said = scratch.words("history --since 03/04/2026").exits(2).stderr;
    ["03/04/2026", "--since", "2026-03-31"].iter().for_each(|words| holds(&said, words));
    holds(
        &scratch.words("history --since 2026 --until 2025").exits(2).stderr,
        "--since is later than --until",
    );
}

#[test]
fn a_terminal_gets_the_latest_first_within_its_width_and_a_pipe_whole_lines() {
    let scratch = audited_twice();
    let piped = scratch.words("history").exits(0).stdout;
    holds(&piped, &format!("/in/{LONG_NAME}\n"));
    assert!(piped.find("intact") < piped.find("damaged"), "{piped}");

    let mut command = scratch.command(FONDS);
    command.arg("history");
    let mut pty = Pty::start(command, (80, 40), &[]);
    assert_eq!(pty.ends(), Some(0));
    let shown = String::from_utf8_lossy(&pty.output);
    assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
    assert!(shown.find("damaged") < shown.find("intact"), "{shown}");
    assert_eq!(shown.matches("/in/").count(), 1, "{shown}");
    holds(&shown.split_whitespace().collect::<String>(), LONG_NAME);
}

/// A year with one event of most kinds. All that is left of `in` is in `zips`, and `copy` is as it was made.
fn eventful_year() -> Scratch {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("sound")).package("in/gone.tar", &bag("gone"));
    scratch.package("in/old.tar", &bag("moving")).exits("verify in", 0);
    scratch.then("mv in/old.tar in/new.tar").exits("verify in", 0).exits("copy in --to copy", 0);
    scratch.package("in/a.tar", &damaged_bag()).exits("verify in", 1).exits("repair in --from copy", 0);
    scratch.then("rm in/gone.tar").exits("accept in/gone.tar --reason <b>Returned", 0);
    scratch.exits("repack in --to zips", 0).exits("dispose in --kept-in zips --yes", 0);
    scratch
}

fn page(scratch: &Scratch, command: &str) -> String {
    scratch.words(&format!("{command} --format html")).exits(0).stdout.replace("&#x2f;", "/")
}

/// The kind in each row of a page's table of events.
fn listed_events(page: &str) -> Vec<&str> {
    let rows = page.lines().filter(|line| line.contains(r#"<td class="time">"#));
    rows.map(|row| row.split(r#""verdict">"#).nth(1).unwrap().split('<').next().unwrap()).collect()
}

#[test]
fn the_page_tells_each_event_of_the_year_once_and_the_latest_first() {
    let scratch = eventful_year();
    let year = page(&scratch, "history");
    let mut listed = listed_events(&year);
    // A repair audits the package again before it begins.
    let failures = scratch.events("in/a.tar").iter().filter(|event| *event == "audit damaged").count();
    let expected = [
        ("Disposal", 2),
        ("Migration", 2),
        ("Accepted removal", 1),
        ("Repair", 1),
        ("Failed audit", failures),
        ("Copy", 3),
        ("Move", 1),
    ];
    for (kind, count) in expected {
        assert_eq!(listed.iter().filter(|listed| **listed == kind).count(), count, "{kind} in {listed:?}");
        holds(&year, &format!(r#">{kind}</td><td class="number">{count}<"#));
    }
    listed.dedup();
    assert_eq!(listed, expected.map(|(kind, _)| kind));
    for words in ["No problem is known today", "Reason: &lt;b&gt;Returned", "Next audit: intact", "Kept at /"]
    {
        holds(&year, words);
    }
}

#[test]
fn the_page_lists_only_the_events_of_its_period() {
    let scratch = eventful_year();
    let history = scratch.json("history in/gone.tar").only();
    let removal = history["events"].as_array().unwrap().last().unwrap()["time"].as_str().unwrap();
    let since = page(&scratch, &format!("history --since {removal}"));
    assert_eq!(listed_events(&since), ["Disposal", "Disposal", "Migration", "Migration", "Accepted removal"]);
    let until = page(&scratch, &format!("history --until {removal}"));
    assert_eq!(listed_events(&until)[..2], ["Accepted removal", "Repair"]);
    holds(&page(&scratch, "history --since 2999"), "No event is on record.");
}

#[test]
fn a_move_there_and_back_and_a_moved_source_repeat_no_event() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("sound")).exits("repack in --to zips", 0);
    scratch.then("mv in/a.tar in/b.tar").exits("verify in", 0);
    scratch.then("mv in/b.tar in/a.tar").exits("verify in", 0);
    assert_eq!(listed_events(&page(&scratch, "history")), ["Move", "Move", "Migration"]);
}

#[test]
fn the_repair_of_a_loose_file_stays_in_the_history() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("sound")).write("in/note.txt", "right").write("in/calm.txt", "calm");
    scratch.exits("copy in --to copy", 0).write("in/note.txt", "wrong!").exits("verify in", 1);
    scratch.exits("repair in --from copy --changed", 0);
    let year = page(&scratch, "history in");
    assert_eq!(listed_events(&year)[..2], ["Repair", "Failed audit"]);
    assert!(year.contains("note.txt") && !year.contains("calm.txt"), "{year}");
}

#[test]
fn a_history_ends_with_what_became_of_the_packages_that_left() {
    let scratch = eventful_year();
    let last_line = |path: &str| {
        scratch.words(&format!("history {path}")).exits(0).stdout.lines().last().unwrap().to_owned()
    };
    let disposed = last_line("in/a.tar");
    assert!(
        disposed.starts_with("It was disposed of on 2") && disposed.ends_with("/zips/a.zip"),
        "{disposed}"
    );
    holds(&last_line("in/gone.tar"), "the reason was: <b>Returned");
    assert!(last_line("in/old.tar").ends_with("/in/new.tar"));
    assert_eq!(last_line("in"), "No longer audited: 2 disposed, 1 removed.");
    holds(&last_line("copy"), "3 packages");

    let removed = page(&scratch, "history in/gone.tar");
    holds(&removed, r#"headline s0">It was retired on 2"#);
    assert_eq!(listed_events(&removed), ["Accepted removal"]);
    assert!(!removed.contains("No package was checked") && !removed.contains("<b>"), "{removed}");
}

#[test]
fn the_schedule_of_the_guide_is_silent_until_a_copy_is_lacking() {
    let guide = std::fs::read_to_string(project("docs/guide.md")).unwrap();
    let commands: Vec<&str> =
        guide.lines().filter_map(|line| Some(line.split_once("/.cargo/bin/")?.1)).collect();
    let scratch = Scratch::new();
    let copies = [scratch.path("in"), scratch.path("copy")];
    scratch.write("dark.toml", format!("[collections.dark]\ncopies = {copies:?}\nmin-copies = 2\n"));
    let mail = || {
        let night = scratch.script(&format!("export FONDS_CONFIG=dark.toml\n{}", commands.join("\n")));
        night.stdout + &night.stderr
    };
    scratch.package("in/a.tar", &bag("sound")).exits("copy in --to copy", 0);
    assert_eq!(mail(), "");
    scratch.package("in/accession.tar", &bag("new"));
    holds(&mail(), "accession.tar");
}
