//! The manual's table of findings is the program's.

use fonds::{Code, Verdict};

#[test]
fn every_code_is_documented_as_it_is() {
    let row = |code: &Code| {
        let verdict =
            if code.verdict() == Verdict::Intact { "none".into() } else { format!("`{}`", code.verdict()) };
        format!("| `{}` | {} | {verdict} | {} |", code.name(), code.severity(), code.advice())
    };
    let page = std::fs::read_to_string(crate::support::project("docs/findings.md")).unwrap();
    let documented: Vec<&str> =
        page.split("## Codes").nth(1).unwrap().lines().filter(|line| line.starts_with("| `")).collect();
    let expected: Vec<String> = Code::ALL.iter().map(row).collect();
    assert!(documented == expected, "the table in docs/findings.md should be:\n{}", expected.join("\n"));
}
