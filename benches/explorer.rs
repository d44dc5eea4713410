//! Times the explorer as a user meets it: the real program in a pseudo-terminal, from a key to the end of
//! the frame that answers it. Run it with `cargo bench --bench explorer`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../fixtures/generate/packing.rs"]
mod packing;
#[path = "../tests/explorer/pty.rs"]
mod pty;

use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use pty::Pty;

const PACKAGES: usize = 100_000;
const MEMBERS: usize = 200_000;
const FIRST_ROWS: Duration = Duration::from_millis(100);
const FRAME: Duration = Duration::from_millis(16);
const ROUNDS: usize = 5;
/// A quick typist's pause between keys.
const PAUSE: Duration = Duration::from_millis(30);

/// A key, and a text that is on the screen only once it has been answered.
type Step = (String, String);

fn steps(pairs: &[(&str, &str)]) -> Vec<Step> {
    pairs.iter().map(|&(key, text)| (key.into(), text.into())).collect()
}

/// Types a filter and deletes it again. The footer and the filtered rows come in one frame.
fn filtering(query: &str) -> Vec<Step> {
    let footer = |length| format!(" /{}  ", &query[..length]);
    let typed = (1..=query.len()).map(|length| (query[length - 1..length].to_owned(), footer(length)));
    let deleted = (0..query.len()).rev().map(|length| ("\x7f".to_owned(), footer(length)));
    let visible = |(_, text): &Step| !text.ends_with("   ");
    let mut all: Vec<Step> = steps(&[("/", "Enter keep")]);
    // A space shows nothing new, so it goes with the key after it.
    let mut pending = String::new();
    for step in typed.chain(deleted) {
        pending += &step.0;
        all.extend(visible(&step).then(|| (std::mem::take(&mut pending), step.1)));
    }
    all.extend(steps(&[("\r", "q quit")]));
    all
}

fn report(what: &str, mut times: Vec<Duration>, target: Duration) {
    times.sort();
    let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    let late = times.iter().filter(|&&time| time > target).count();
    println!(
        "| {what} | {} | {:.1} | {:.1} | {} | {late} |",
        times.len(),
        milliseconds(median),
        milliseconds(worst),
        target.as_millis()
    );
}

/// During an audit, only the keys count that were pressed while one was running.
fn time_keys(pty: &mut Pty, what: &str, is_during_audit: bool, steps: &[Step]) {
    const RUNNING: &str = "c cancel";
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        if is_during_audit && !pty.catch_up().screen().contents().contains(RUNNING) {
            pty.send("V").shows(RUNNING);
        }
        for (key, text) in steps {
            std::thread::sleep(PAUSE);
            let screen = pty.catch_up().screen().contents();
            assert!(!screen.contains(text), "{text:?} cannot tell whether {key:?} was answered:\n{screen}");
            let sent = Instant::now();
            let time = pty.send(key).frame(text, |screen| screen.contains(text)) - sent;
            times.extend((screen.contains(RUNNING) == is_during_audit).then_some(time));
        }
    }
    report(&format!("{what}{}", if is_during_audit { ", during an audit" } else { "" }), times, FRAME);
}

fn start(folder: &Path, ledger: &str) -> (Instant, Pty) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fonds"));
    command.arg(folder).arg("--ledger").arg(folder.with_extension(ledger)).args(["--config", "/dev/null"]);
    (Instant::now(), Pty::start(command, (160, 50), &[]))
}

fn time_first_rows(what: &str, folder: &Path, ledger: impl Fn(usize) -> String, text: &str) {
    let time = |round| {
        let (started, mut pty) = start(folder, &ledger(round));
        pty.frame(text, |screen| screen.contains(text)) - started
    };
    report(what, (0..ROUNDS).map(time).collect(), FIRST_ROWS);
}

fn time_table(pty: &mut Pty, is_during_audit: bool) {
    let moves =
        [("j", " 2/100,000 ─"), ("G", "100,000/100,000 ─"), ("k", "99,999/100,000 ─"), ("g", " 1/100,000 ─")];
    time_keys(pty, "100,000 packages: move", is_during_audit, &steps(&moves));
    let queries = ["parish reg 1850", "e4a1", "zqx"];
    time_keys(pty, "100,000 packages: filter", is_during_audit, &queries.map(filtering).concat());
    let columns =
        ["Verdict↑", "Name↑", "Title↑", "Identifier↑", "Container↑", "Size↓", "Members↓", "Audited↑"];
    let sorts = (2..)
        .zip(columns)
        .chain([(1, "by path↑")])
        .flat_map(|(key, heading)| steps(&[("s", "Sort by"), (&key.to_string(), heading)]));
    time_keys(pty, "100,000 packages: sort", is_during_audit, &sorts.collect::<Vec<_>>());
    let others = [
        ("*", "100,000 marked"),
        ("f", "Show only"),
        ("1", " 0 shown"),
        ("\x1b", "/100,000 ─"),
        ("\r", "2 Members"),
        ("h", "Enter open"),
        ("*n", "No problem"),
    ];
    time_keys(pty, "100,000 packages: mark, narrow, open", is_during_audit, &steps(&others));
}

fn many_packages(folder: &Path) {
    let mut random = fastrand::Rng::with_seed(1);
    let subjects = ["Parish registers", "Vestry minutes", "Estate letters", "Harbour accounts", "Tithe maps"];
    let payload = packing::files(&[("txt/notes.txt", "Notes.\n")]);
    for number in 0..PACKAGES {
        let id = uuid::Uuid::from_u128(random.u128(..));
        let title = format!(
            "{} of the eastern district, {}",
            subjects[number % subjects.len()],
            random.u16(1600..2000)
        );
        let properties = serde_json::json!({ "id": id.urn().to_string(), "title": title, "keywords": ["records", "local history"] });
        let name = format!("accession-{:03}/{id}.zip", number / 1000);
        packing::write_package(&folder.join(name), &packing::data_package(&payload, properties));
    }

    time_first_rows("100,000 packages: first rows", folder, |round| format!("{round}.ledger"), ".zip");
    let (_, mut pty) = start(folder, "ledger");
    pty.frame("the end of the scan", |screen| {
        screen.contains("100,000 packages") && !screen.contains("Scan")
    });
    time_table(&mut pty, false);

    time_table(&mut pty, true);
}

fn time_tree(pty: &mut Pty, is_during_audit: bool) {
    let moves = [
        ("j", " 2/200,"),
        ("G", "200,205/"),
        ("k", "200,204/"),
        ("g", " 1/200,"),
        ("jj", " 3/200,"),
        ("h", "▸ data/"),
        ("l", "▾ data/"),
        ("g", " 1/200,"),
    ];
    time_keys(pty, "200,000 members: move, fold", is_during_audit, &steps(&moves));
    time_keys(
        pty,
        "200,000 members: filter",
        is_during_audit,
        &["page 19999", "zqx"].map(filtering).concat(),
    );
}

fn many_members(folder: &Path) {
    let page = |number: usize| {
        (
            format!("volume-{:03}/page-{number:06}.txt", number / 1000),
            format!("Page {number}.\n").into_bytes(),
        )
    };
    let bag = packing::bag(&(0..MEMBERS).map(page).collect(), &["sha256"], "");
    packing::write_package(&folder.join("pages.zip"), &bag);
    time_first_rows(
        "200,000 members: first rows, never seen",
        folder,
        |round| format!("{round}.ledger"),
        "page-000001",
    );

    start(folder, "ledger")
        .1
        .frame("the end of the scan", |screen| screen.contains("page-000001") && !screen.contains("Scan"));
    time_first_rows("200,000 members: first rows, seen before", folder, |_| "ledger".into(), "page-000001");
    let (_, mut pty) = start(folder, "ledger");
    pty.shows("page-000001").send("\r2").shows(" 1/200,");
    time_tree(&mut pty, false);

    time_tree(&mut pty, true);
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    println!(
        "| measure | times | median, ms | worst, ms | target, ms | over target |\n| --- | --: | --: | --: | --: | --: |"
    );
    many_members(&scratch.path().join("members"));
    many_packages(&scratch.path().join("packages"));
}
