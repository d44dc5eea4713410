//! Packages that other projects wrote.

use crate::support::{Scratch, corpus};

#[test]
#[ignore = "needs the public corpus"]
fn every_package_gets_its_expected_verdict() {
    let (scratch, table) = (Scratch::new(), std::fs::read_to_string(corpus("expected.tsv")).unwrap());
    assert!(table.lines().count() > 200);
    for row in table.lines().skip(1) {
        let [path, _, verdicts, _, note] = row.splitn(5, '\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let path = corpus(path).display().to_string();
        let report = scratch.audit(&path);
        assert!(verdicts.split('|').any(|verdict| report["verdict"] == verdict), "{row}\n{report}");
        if let Some((_, rest)) = note.split_once("regular_files=") {
            let expected: usize =
                rest.split(|character: char| !character.is_ascii_digit()).next().unwrap().parse().unwrap();
            let shown = scratch.fonds(&["show", &path, "--no-ledger", "--format", "json"]).only();
            assert_eq!(
                shown["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "file").count(),
                expected,
                "{row}"
            );
        }
    }
}
