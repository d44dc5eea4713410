//! What the program tells a new user: next steps, hints, and the words of its summaries and errors.

use crate::common::*;

const MAIN: &str = "--collection main --config fonds.toml";

/// The collection `main`, whose two copies have been audited.
fn two_copies() -> Scratch {
    let scratch = Scratch::new();
    for copy in ["a", "b"] {
        scratch.package(&format!("{copy}/1.tar"), &bag("sound")).bare(&format!("{copy}/2.tar"), "two");
    }
    scratch.write("fonds.toml", "[collections.main]\ncopies = ['a', 'b']\ndue = '90d'");
    scratch.exits(&format!("verify {MAIN}"), 3);
    scratch
}

fn next_step(table: &str) -> &str {
    table.lines().find_map(|line| line.trim().strip_prefix("next: ")).unwrap()
}

#[test]
fn a_collection_is_repaired_by_its_name() {
    let scratch = two_copies();
    scratch.then("rm a/1.tar");
    let table = scratch.words(&format!("verify {MAIN}")).exits(1).stdout;
    assert_eq!(next_step(&table), format!("fonds repair {MAIN}"));
    let by_variable = scratch.script("FONDS_CONFIG=fonds.toml fonds status --collection main").stdout;
    assert_eq!(next_step(&by_variable), "fonds repair --collection main");
    scratch.then(next_step(&table)).exits("verify a b", 0);

    scratch.bare("a/2.tar", "edited");
    let table = scratch.words(&format!("repair {MAIN}")).exits(1).stdout;
    holds(next_step(&table), &format!("fonds repair {MAIN} --changed "));
    assert!(next_step(&table).ends_with("a/2.tar"), "{table}");
    scratch.then(next_step(&table)).exits("verify a b", 0);

    scratch.package("elsewhere/3.tar", &damaged_bag());
    let table = scratch.words(&format!("verify elsewhere {MAIN}")).exits(1).stdout;
    assert_eq!(next_step(&table), "fonds repair elsewhere/3.tar --from COPY");
}

#[test]
fn only_a_new_twin_may_be_a_move() {
    let scratch = two_copies();
    let table = scratch.then("mv a/1.tar 1.tar").words("verify a b").exits(1).stdout;
    holds(&table, "; a copy lies at ");
    assert!(!table.contains("--moved-to"), "{table}");
    holds(&scratch.exits("verify 1.tar", 0).words("verify a b").exits(1).stdout, "settles a move");
}

#[test]
fn an_accepted_removal_names_a_copy_that_remains() {
    let scratch = two_copies();
    let first = scratch.then("rm a/1.tar").words("accept a/1.tar --reason gone").exits(0).stdout;
    holds(&first, "a copy still lies at ");
    holds(&first, "b/1.tar");
    let last = scratch.then("rm b/1.tar").words("accept b/1.tar --reason gone").exits(0).stdout;
    assert!(!last.contains("copy-remains"), "{last}");
}

#[test]
fn a_table_tells_what_was_repaired_as_past() {
    let scratch = two_copies();
    let damaged = || scratch.package("a/1.tar", &damaged_bag());
    for words in ["repair a --from b", "repair a --from b --verbose"] {
        let table = damaged().words(words).exits(0).stdout;
        holds(&table, "    was: checksum-mismatch: ");
        assert!(!table.contains("warning checksum-mismatch"), "{table}");
    }
    holds(&damaged().words("repair a --from b --dry-run").stdout, "error checksum-mismatch");
    says(&scratch.json("repair a --from b").exits(0).packages()[0], r#""severity":"warning""#);
}

#[test]
fn a_first_audit_without_checksums_asks_for_nothing() {
    let scratch = Scratch::new();
    for number in 0..33 {
        scratch.bare(&format!("c/{number}.tar"), &number.to_string());
    }
    let forgotten = scratch.words("verify c --no-ledger").exits(3).stdout;
    assert!(forgotten.ends_with("some files have no checksum.\n"), "{forgotten}");
    let table = scratch.words("verify c").exits(3).stdout;
    holds(&table, "some files have no checksum. The next audit compares them with this one.");
    assert!(!table.contains("attention") && !table.contains("next:"), "{table}");
}

#[test]
fn a_word_that_is_no_command_gets_the_nearest() {
    let scratch = two_copies();
    let cases =
        [("audit a", "verify"), ("check a --problems", "verify"), ("report", "status"), ("lsit a", "list")];
    for (words, command) in cases {
        let message = scratch.words(words).exits(2).stderr;
        holds(&message, &format!("is neither a command nor a path; did you mean \"{command}\"?"));
    }
    holds(&scratch.words("a/absent").exits(2).stderr, "No such file");
    scratch.then("mv a audit").exits("audit", 0);
}

#[test]
fn the_help_shows_a_configuration_that_works() {
    let scratch = Scratch::new();
    holds(&scratch.words("verify --collection main").exits(2).stderr, "`[collections.main]` and `copies = ");
    let help = scratch.words("--help").exits(0).stdout;
    holds(&help, "0 1 * * * /usr/local/bin/fonds verify --collection dark --problems");
    let example = help.split("config.toml:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    scratch.write("config/fonds/config.toml", example).package("c/1.tar", &bag("one"));
    scratch.exits("verify c --collection dark", 0);
}

#[test]
fn a_disposal_counts_items() {
    let scratch = two_copies();
    scratch.write("a/notes.txt", "loose").write("b/notes.txt", "loose");
    holds(&scratch.words("dispose a --kept-in b").exits(0).stdout, "\n3 items, ");
}
