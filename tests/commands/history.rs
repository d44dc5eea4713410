//! `history` in a period, in a pipe and on a terminal.

use crate::{common::*, pty::Pty};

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
