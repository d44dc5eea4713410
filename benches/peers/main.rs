//! Generates workloads and times `fonds` beside its peers: `cargo bench --bench peers [SECTION…]`.
//!
//! The tables are Markdown, for `docs/performance.md` and `docs/dev/benchmarks.md`.
//! Workloads are kept in `target/tmp/peers`.

#![allow(clippy::unwrap_used, clippy::panic)]

mod collections;
mod content;
mod copying;
mod delay;
mod dispose;
mod features;
mod find;
#[path = "../../fixtures/generate/packing.rs"]
mod packing;
mod rebuild;
mod s3;
mod scale;
mod status;
mod targets;
mod timing;
mod workloads;

use std::{env, os::unix::process::CommandExt, path::Path, process::Command};

const SECTIONS: [(&str, fn()); 22] = [
    ("verify", targets::verify),
    ("repack", targets::repack),
    ("recompress", targets::recompress),
    ("copy", copying::copy),
    ("containers", features::containers),
    ("standards", features::standards),
    ("commands", features::commands),
    ("dispose", dispose::dispose),
    ("smallest", features::smallest),
    ("jobs", features::jobs),
    ("rebuild", rebuild::twenty_faults),
    ("memory", scale::memory),
    ("limits", scale::limits),
    ("ledger", scale::ledger),
    ("collection", scale::collection),
    ("status", status::status),
    ("find", find::find),
    ("storage", scale::storage),
    ("s3", s3::all),
    ("loose", collections::loose),
    ("history", collections::long_history),
    ("before", collections::before),
];

/// Set in the environment of every command, and the sign that this process has that environment.
const SCRATCH: &str = "SCRATCH";
const SCRATCH_FOLDER: &str = "/dev/shm/fonds-benchmark";

fn main() {
    let wanted: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if env::var(SCRATCH).as_deref() != Ok(SCRATCH_FOLDER) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
        std::fs::create_dir_all(&folder).unwrap();
        let path = format!(
            "{}:{}",
            Path::new(env!("CARGO_BIN_EXE_fonds")).parent().unwrap().display(),
            env::var("PATH").unwrap()
        );
        let mut again = Command::new(env::current_exe().unwrap());
        let error = again
            .args(wanted)
            .current_dir(&folder)
            .env("PATH", path)
            .env(SCRATCH, SCRATCH_FOLDER)
            .env("FONDS_CONFIG", "/dev/null")
            .env("FONDS_LEDGER", folder.join("ledger/ledger.sqlite"))
            .exec();
        panic!("{error}");
    }
    let names = SECTIONS.map(|(name, _)| name);
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "the sections are {names:?}");
    for (_, section) in
        SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        section();
    }
    timing::shell("rm -rf out ledger \"$SCRATCH\"");
}
