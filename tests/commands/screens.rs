//! Tables, as a terminal and a pipe show them.

use unicode_width::UnicodeWidthStr;

use crate::{common::*, pty::Pty};

const LONG_NAME: &str =
    "地図と台帳-correspondence-of-the-parish-clerk-with-the-diocese-and-the-county-1850-0001";

/// Every line that a command writes to a terminal of this width, and the last screen of 24 lines.
fn on_terminal(scratch: &Scratch, words: &str, columns: u16) -> (Vec<String>, String) {
    let mut command = scratch.command(FONDS);
    command.args(words.split(' '));
    let mut terminal = Pty::start(command, (columns, 24), &[]);
    terminal.ends();
    let output = String::from_utf8_lossy(&terminal.output);
    // The progress bar is drawn over, so only what follows a line's last return stays.
    let line = |line: &str| console::strip_ansi_codes(line.rsplit('\r').next().unwrap()).into_owned();
    (output.lines().map(line).collect(), terminal.screen().contents())
}

/// Sixty sound packages after four with a problem each.
fn collection() -> Scratch {
    let scratch = Scratch::new();
    for number in 0..30 {
        scratch.package(&format!("archive/sound/{number}.tar"), &bag(&number.to_string()));
        scratch.bare(&format!("archive/sound/bare-{number}.tar"), &number.to_string());
    }
    scratch.package(&format!("archive/sound/{LONG_NAME}.tar"), &bag("long"));
    scratch.bare("archive/a/edited.tar", "before").bare("archive/a/lost.tar", "lost");
    scratch
        .package("archive/a/it's rotten.tar", &bag("sound"))
        .package("archive/a/cut.tar.gz", &heavy_bag(9000));
    scratch.exits("verify archive", 3).exits("copy archive --to replica", 0);
    let mut rotten = bag("sound");
    *packing::content_of(&mut rotten, "data/page.txt") = b"longer than it was".into();
    scratch.package("archive/a/it's rotten.tar", &rotten).bare("archive/a/edited.tar", "after");
    scratch.then("rm archive/a/lost.tar; truncate -s 4000 archive/a/cut.tar.gz; ln -s nowhere archive/link");
    scratch
}

#[test]
fn every_table_fits_the_terminal_and_a_pipe_gets_whole_names() {
    let scratch = collection();
    let show = format!("show archive/sound/{LONG_NAME}.tar");
    let commands = [
        "verify archive",
        "verify archive --verbose",
        "list archive",
        &show,
        "status archive replica",
        "compare archive replica",
        "repack archive --to zips --dry-run",
        "copy archive --to second --dry-run",
        "repair archive --from replica --dry-run",
        "dispose archive --kept-in replica",
        "accept archive --dry-run",
    ];
    for words in commands {
        for columns in [80, 160] {
            let (lines, _) = on_terminal(&scratch, words, columns);
            let too_wide: Vec<_> = lines.iter().filter(|line| line.width() > columns.into()).collect();
            assert!(too_wide.is_empty(), "{words} at {columns}: {too_wide:#?}");
        }
        assert!(!scratch.words(words).stdout.contains('…'), "{words}");
    }
    let (lines, _) = on_terminal(&scratch, "verify archive", 80);
    assert_eq!(lines[0], "In archive:");
    assert!(lines.iter().any(|line| line.contains(" sound/地図") && line.ends_with("1850-0001.tar")));
    holds(&scratch.words("verify archive").stdout, &format!("archive/sound/{LONG_NAME}.tar"));
}

#[test]
fn the_last_screen_has_the_summary_and_each_problem_with_its_next_step() {
    let scratch = collection();
    for columns in [80, 160] {
        let (_, screen) = on_terminal(&scratch, "verify archive", columns);
        for words in [
            "4 packages need attention in archive:",
            "fonds repair archive/a/lost.tar --from COPY",
            "a/cut.tar.gz",
            "a/it's rotten.tar",
            "fonds accept archive/a/edited.tar --reason WHY",
            "65 packages",
            "* unchanged: ",
            "1 item passed over",
        ] {
            holds(&screen, words);
        }
    }
}

#[test]
fn hundreds_of_problems_leave_room_for_the_rare_one() {
    let scratch = Scratch::new();
    for number in 0..200 {
        scratch.package(&format!("c/{number}.tar"), &damaged_bag());
    }
    scratch.bare("c/z.tar", "before").exits("verify c/z.tar", 3).bare("c/z.tar", "after");
    let (_, screen) = on_terminal(&scratch, "verify c", 80);
    for words in [
        "201 packages need attention",
        " more",
        "fonds repair c --from COPY",
        "changed  z.tar",
        "200 damaged",
    ] {
        holds(&screen, words);
    }
}

#[test]
fn find_says_the_root_of_several_copies_once() {
    let scratch = Scratch::new();
    let root = "volumes/of-the-county-record-office/preservation-masters";
    for copy in ["first", "second"] {
        scratch.bare(&format!("{root}/{copy}/minutes/vestry-1861.tar"), "text");
    }
    let words = format!("find {root}/first {root}/second");
    let (_, screen) = on_terminal(&scratch, &words, 80);
    holds(&screen, &format!("In {root}:"));
    holds(&screen, " second/minutes/vestry-1861.tar ");
    holds(&scratch.words(&words).stdout, &format!("{root}/second/minutes/vestry-1861.tar"));
}

#[test]
fn a_next_step_can_be_pasted() {
    let scratch = collection();
    let table = scratch.words("verify archive").stdout;
    let step = table.lines().find(|line| line.contains("next: ") && line.contains("rotten")).unwrap();
    scratch.then(&step.replace("next: ", "").replace("COPY", "replica"));
    assert_eq!(scratch.read("archive/a/it's rotten.tar"), scratch.read("replica/a/it's rotten.tar"));
    holds(&scratch.words("verify archive --ledger other").stdout, "--from COPY --ledger other");
}

#[test]
fn what_repeats_or_follows_is_shown_on_request_and_kept_for_programs() {
    let scratch = collection();
    let counted = |words: &str, what: &str| scratch.words(words).stdout.matches(what).count();
    for (what, in_table) in [("no-checksum", 2), ("oxum-mismatch", 0), ("archive/link", 0)] {
        assert_eq!(counted("verify archive", what), in_table, "{what}");
        let every = counted("verify archive --format json", what);
        assert!(every > in_table, "{what}");
        assert_eq!(counted("verify archive --verbose", what), every, "{what}");
    }
    scratch.then("mv archive/sound archive/moved");
    assert_eq!(counted("verify archive", "61 packages moved; `--verbose` says from where."), 1);
}

#[test]
fn extract_says_what_it_wrote() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &packing::files(&[("x/one", "1"), ("x/two", "22"), ("y/three", "333")]));
    holds(&scratch.words("extract a.tar x --to w").exits(0).stdout, "Wrote 2 files, 3 B, to w/x\n");
    holds(&scratch.words("extract a.tar --to w").exits(1).stdout, "Wrote 1 file, 3 B, to w/y/three\n");
    holds(&scratch.words("extract a.tar --to w").exits(1).stdout, "No file was written.");
    scratch.package("bad.tar", &damaged_bag());
    assert_eq!(
        scratch.json("extract bad.tar --to v").exits(1).document()["summary"]["written"]["damaged"],
        1
    );
}
