//! `--problems`, for cron and for programs.

use crate::common::*;

#[test]
fn a_table_is_silent_on_both_streams_when_all_is_well() {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &bag("a")).write("c/note.txt", "loose").write("scans/1.txt", "1");
    // The first command makes a ledger, which is otherwise said.
    for words in [
        "verify c",
        "status c",
        "copy c --to b",
        "compare c b",
        "repair c --from b",
        "repack c --to z",
        "accept c --reason r",
        "extract c/a.tar --to w --exclude x",
        "pack scans --to p",
        "dispose b --kept-in c --yes",
    ] {
        let ran = scratch.words(&format!("{words} --problems")).exits(0);
        assert_eq!(ran.stdout + &ran.stderr, "", "{words}");
    }
    holds(&scratch.words("verify nowhere --problems").exits(2).stderr, "nowhere");
    holds(&scratch.words("list c --problems").exits(2).stderr, "--problems is for verify");
}

#[test]
fn every_format_keeps_only_what_needs_attention() {
    let scratch = Scratch::new();
    scratch.package("c/good.tar", &bag("good")).package("c/bad.tar", &bag("sound"));
    scratch.exits("copy c --to b", 0).package("c/bad.tar", &damaged_bag());
    for words in [
        "verify c",
        "status c",
        "compare c b",
        "repair c --from b --dry-run",
        "copy c --to d",
        "repack c --to z",
        "dispose c --kept-in b",
    ] {
        let mut formats = vec!["table", "json", "jsonl", "csv"];
        match &words[..6] {
            "compar" => {}
            "status" => formats.push("html"),
            _ => formats.extend(["html", "premis"]),
        }
        for format in formats {
            let printed = scratch.words(&format!("{words} --problems --format {format}")).exits(1).stdout;
            assert!(!printed.contains("good.tar"), "{words} {format}: {printed}");
            assert!(format == "premis" || printed.contains("bad.tar"), "{words} {format}: {printed}");
        }
    }
    assert_eq!(scratch.json("verify c --problems").document()["summary"]["packages"], 2);
    holds(&scratch.words("verify c --problems --format html").stdout, "1 of 2 packages needs attention");
}

#[test]
fn what_is_unverified_is_a_problem_only_where_it_gives_status_3() {
    let scratch = Scratch::new();
    scratch.bare("c/a.tar", "a");
    assert_eq!(scratch.words("copy c --to b --no-ledger --problems").exits(0).stdout, "");
    let first = scratch.words("verify c --problems").exits(3);
    holds(&first.stdout, "c/a.tar");
    holds(&first.stderr, "made a new ledger");
}

#[test]
fn csv_ends_with_the_time_of_the_audit() {
    let scratch = Scratch::new();
    scratch.package("c/a.tar", &bag("a"));
    for (words, before) in [("verify c", "next_step"), ("repack c --to z", "output_size")] {
        let csv = scratch.words(&format!("{words} --format csv")).exits(0).stdout;
        let lines: Vec<&str> = csv.lines().collect();
        assert!(lines[0].ends_with(&format!("{before},audited")), "{csv}");
        assert!(lines[1].rsplit(',').next().unwrap().parse::<jiff::Timestamp>().is_ok(), "{csv}");
    }
}
