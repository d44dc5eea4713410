//! Takes the pictures in `docs/` from the program, run on `fixtures/`: `cargo run --example screenshot`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../../tests/explorer/pty.rs"]
mod pty;
mod svg;

use std::{
    path::Path,
    process::{Command, ExitCode},
};

const DARK: svg::Theme = svg::Theme { ink: "#d8dce2", paper: "#15181e" };

fn main() -> ExitCode {
    // With arguments this is `fonds` itself, so the pictures are never of a stale build.
    if std::env::args_os().len() > 1 {
        return fonds::cli::main();
    }
    let (project, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .current_dir(project)
        .args(["fixtures/collection", "fixtures/damaged", "--ledger"])
        .arg(scratch.path().join("ledger"));
    let mut terminal = pty::Pty::start(command, (132, 37), &[]);
    let save = |terminal: &pty::Pty, name: &str| {
        std::fs::write(project.join("docs").join(name), svg::render(terminal.screen(), &DARK)).unwrap();
    };
    terminal
        .frame("the end of the scan", |screen| screen.contains("17 packages") && !screen.contains("Scan"));
    terminal.send("V").shows("Verify all: ");
    terminal.send("/two-bad\r").shows("1 shown").send("\x1b");
    terminal.frame("the members", |screen| screen.contains("KiB ✗") && !screen.contains("1 shown"));
    save(&terminal, "explorer.svg");
    terminal.send("\r2nn").shows("TIFF ");
    save(&terminal, "explorer-members.svg");
    ExitCode::SUCCESS
}
