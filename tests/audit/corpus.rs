//! Packages that other projects wrote.

use crate::support::{Scratch, corpus};

#[test]
#[ignore = "needs the public corpus"]
fn every_package_gets_its_expected_verdict() {
    assert!(check_table("expected.tsv") > 200);
    assert!(check_table("expected-more.tsv") > 40);
}

/// Audits each package of a table, and returns how many there are.
fn check_table(name: &str) -> usize {
    let (scratch, table) = (Scratch::new(), std::fs::read_to_string(corpus(name)).unwrap());
    let rows: Vec<&str> = table.lines().skip(1).collect();
    for row in &rows {
        let [path, standard, verdicts, _, note] = row.splitn(5, '\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let path = corpus(path).display().to_string();
        let report = scratch.audit(&path);
        assert!(verdicts.split('|').any(|verdict| report["verdict"] == verdict), "{row}\n{report}");

        if standard != "container" && report["verdict"] == "intact" {
            assert!(report["standards"].as_array().unwrap().contains(&standard.into()), "{row}\n{report}");
        }
        if let Some((_, rest)) = note.split_once("regular_files=") {
            let digits = rest.split(|character: char| !character.is_ascii_digit()).next().unwrap();
            assert_eq!(count_files(&scratch, &path), digits.parse::<usize>().unwrap(), "{row}");
        }
    }
    rows.len()
}

fn count_files(scratch: &Scratch, path: &str) -> usize {
    let shown = scratch.fonds(&["show", path, "--no-ledger", "--format", "json"]).only();
    shown["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "file").count()
}
