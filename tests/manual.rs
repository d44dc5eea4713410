//! Holds the manual to the program, and the code to its architecture.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use std::{fs, path::PathBuf};

use support::{Scratch, project};

fn files_under(folder: PathBuf, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files =
        entries.flat_map(|path| if path.is_dir() { files_under(path, extension) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_under(project("docs"), "md").into_iter().chain([project("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_sh_block_runs() {
    let mut commands = 0;
    for (_, page) in pages() {
        let script: String =
            page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        commands += script.matches("fonds ").count();
        Scratch::new().sh(&format!(
            "cp -R '{}' .\n{}",
            project("fixtures").display(),
            script.replace("cargo run --release --", "fonds")
        ));
    }
    assert!(commands > 20, "{commands}");
}

#[test]
fn every_link_leads_somewhere() {
    for (path, page) in pages() {
        for target in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"))
        {
            assert!(path.parent().unwrap().join(target).exists(), "{}: {target}", path.display());
        }
    }
}

#[test]
fn every_command_has_examples_a_page_and_completions() {
    let scratch = Scratch::new();
    let help = scratch.fonds(&["--help"]).exits(0).stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands: Vec<&str> = listed
        .lines()
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.contains(&"verify"), "{commands:?}");
    scratch.fonds(&["man", "--to", "man"]).exits(0);
    let completions = scratch.fonds(&["completions", "bash"]).exits(0).stdout;
    for command in commands {
        assert!(
            scratch
                .fonds(&[command, "--help"])
                .exits(0)
                .stdout
                .contains(&format!("Examples:\n  fonds {command}")),
            "{command}"
        );
        assert!(scratch.path(format!("man/fonds-{command}.1")).exists(), "{command}");
        assert!(completions.contains(&format!("fonds,{command})")), "{command}");
    }
}

#[test]
fn imports_point_down() {
    let page = fs::read_to_string(project("docs/dev/architecture.md")).unwrap();
    let cells = page
        .split("## ")
        .next()
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
    let rows: Vec<Vec<&str>> = cells.map(|cell| cell.split("`, `").collect()).collect();
    assert_eq!(
        rows.concat().len(),
        fs::read_dir(project("src")).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir()).count()
    );
    for (index, row) in rows.iter().enumerate() {
        for module in row {
            // The command line starts the explorer.
            let forbidden: Vec<&str> = rows[..=index]
                .concat()
                .into_iter()
                .filter(|other| other != module && (*module, *other) != ("cli", "tui"))
                .collect();
            for path in files_under(project("src").join(module), "rs") {
                let code = fs::read_to_string(&path).unwrap();
                let mut imports = code.split("crate::").skip(1).map(|rest| {
                    if rest.starts_with('{') {
                        rest.split("};").next().unwrap()
                    } else {
                        rest.split("::").next().unwrap()
                    }
                });
                let names = |import: &str, other: &str| {
                    import == other
                        || import.split([' ', '{']).any(|word| word.starts_with(&format!("{other}::")))
                };
                assert_eq!(
                    imports.find(|import| forbidden.iter().any(|other| names(import, other))),
                    None,
                    "{}",
                    path.display()
                );
            }
        }
    }
}

/// The product's code outside these folders of `src`, each file without its unit tests.
fn code_outside(modules: &[&str]) -> Vec<(PathBuf, String)> {
    let is_exempt = |path: &PathBuf| {
        path.ends_with("tests.rs")
            || modules.iter().any(|module| path.starts_with(project("src").join(module)))
    };
    let read = |path: PathBuf| {
        let code = fs::read_to_string(&path).unwrap();
        (path, code.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned())
    };
    files_under(project("src"), "rs").into_iter().filter(|path| !is_exempt(path)).map(read).collect()
}

#[test]
fn only_the_store_touches_the_files_of_a_collection() {
    // The ledger, the files that options name and the process's own status are local files by nature.
    let exempt = ["store", "ledger/opening.rs", "ledger/catalogue.rs", "cli/named_file.rs", "platform"];
    let calls = [
        "fs::",
        " File::open",
        "tempfile::",
        "xattr::",
        ".metadata()",
        ".symlink_metadata()",
        ".canonicalize()",
        ".exists()",
        ".try_exists()",
        ".read_dir()",
    ];
    let files = code_outside(&exempt);
    assert!(files.len() > 100);
    for (path, code) in files {
        assert_eq!(calls.iter().find(|call| code.contains(**call)), None, "{}", path.display());
    }
}

#[test]
fn only_the_judge_gives_a_report_its_verdict_and_findings() {
    let changes = [
        "report.audit.verdict = ",
        "report.findings =",
        "report.findings.push",
        "report.findings.extend",
        "verdict: Some(Verdict",
    ];
    for (path, code) in code_outside(&["judge"]) {
        assert_eq!(changes.iter().find(|change| code.contains(**change)), None, "{}", path.display());
    }
    for (path, code) in
        files_under(project("src/judge"), "rs").iter().map(|path| (path, fs::read_to_string(path).unwrap()))
    {
        assert!(
            !code.contains("store::") && !code.contains("Transaction"),
            "{} must be pure",
            path.display()
        );
    }
}
