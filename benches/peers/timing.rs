//! Times shell commands side by side. `out`, `$SCRATCH` and `ledger` are emptied before each run.

use std::{process::Command, time::Instant};

pub fn shell(script: &str) -> String {
    let output = Command::new("bash").args(["-eo", "pipefail", "-c", script]).output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    assert!(output.status.success(), "{script}\n{}{}", text(&output.stdout), text(&output.stderr));
    text(&output.stdout)
}

pub fn clean() {
    shell("rm -rf out ledger \"$SCRATCH\"; mkdir out ledger \"$SCRATCH\"; sync");
}

#[derive(Clone, Default)]
pub struct Timed {
    pub name: String,
    pub script: String,
    /// Runs before each timing, and is not timed.
    pub setup: String,
    /// The best of the rounds.
    pub seconds: f64,
    /// Of the zips that it wrote.
    pub zip_bytes: u64,
}

pub fn timed(name: &str, script: impl Into<String>) -> Timed {
    Timed { name: name.into(), script: script.into(), seconds: f64::INFINITY, ..Timed::default() }
}

impl Timed {
    pub fn after(self, setup: impl Into<String>) -> Self {
        Self { setup: setup.into(), ..self }
    }
}

/// Interleaves the commands, so that a slow spell of the machine hits all alike.
pub fn race(rounds: usize, mut commands: Vec<Timed>) -> Vec<Timed> {
    for _ in 0..rounds {
        for command in &mut commands {
            clean();
            shell(&format!("{{ :; {}\n}} > /dev/null", command.setup));
            let start = Instant::now();
            shell(&format!("{{ {}\n}} > /dev/null", command.script));
            command.seconds = command.seconds.min(start.elapsed().as_secs_f64());
            command.zip_bytes = shell("find out -name '*.zip' -printf '%s\\n'")
                .lines()
                .map(|size| size.parse::<u64>().unwrap())
                .sum();
        }
    }
    commands
}

/// One run's seconds, and its peak resident memory in MiB.
pub fn time_and_memory(command: &str) -> (f64, f64) {
    let report = shell(&format!("/usr/bin/time -f '%e %M' -o usage {command} > /dev/null; cat usage"));
    let (seconds, kibibytes) = report.trim().split_once(' ').unwrap();
    (seconds.parse().unwrap(), kibibytes.parse::<f64>().unwrap() / 1024.0)
}

pub fn table(title: &str, headings: &str) {
    println!("\n### {title}\n\n| {headings} |\n|{}", " --- |".repeat(headings.split('|').count()));
}

/// Ours first, then the fastest of the rest, and the ratio.
pub fn against_best(results: &[Timed]) -> (String, f64) {
    let best = results[1..].iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap();
    let ratio = best.seconds / results[0].seconds;
    (format!("{:.3} | {:.3} | {} | {ratio:.2}x", results[0].seconds, best.seconds, best.name), ratio)
}

pub fn against_target(results: &[Timed], target: f64) -> String {
    let (cells, ratio) = against_best(results);
    format!("{cells} | {target}x{}", if ratio < target { ", missed" } else { "" })
}
