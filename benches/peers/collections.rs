//! What whole collections cost: loose files, a remount, a long history, and one build against another.

use std::path::Path;

use crate::{
    packing,
    timing::{clean, race, shell, table, time_and_memory, timed},
    workloads::{crowd, once, workload},
};

/// Small files of different content, a thousand to a folder.
pub fn loose_files(count: usize) -> String {
    once(format!("in/loose-{count}"), |folder| {
        for index in 0..count {
            let path = format!("accession-{:04}/scan-{index:07}.tif", index / 1000);
            packing::write(&Path::new(folder).join(path), format!("Scan {index}.\n").repeat(20).as_bytes());
        }
    })
}

pub fn loose() {
    table(
        "Loose files: seconds and peak MiB",
        "job | 50,000 | 500,000 | bytes of memory for each further file",
    );
    let labels = [
        "first audit",
        "second audit",
        "`--due`, nothing due",
        "first audit after a remount",
        "`hashdeep -r`",
    ];
    let [small, large] = [50_000, 500_000].map(|count| {
        let folder = loose_files(count);
        clean();
        shell(&format!("hashdeep -c sha256 -r {folder} > /dev/null"));
        let mut runs = Vec::new();
        runs.push(time_and_memory(&format!("sh -c 'fonds verify {folder} || test $? = 3'")));
        runs.push(time_and_memory(&format!("fonds verify {folder}")));
        runs.push(time_and_memory(&format!("fonds verify {folder} --due 90d")));
        shell(&format!("mv {folder} {folder}-moved"));
        runs.push(time_and_memory(&format!("fonds verify {folder}-moved")));
        shell(&format!("mv {folder}-moved {folder}"));
        runs.push(time_and_memory(&format!("hashdeep -c sha256 -r {folder}")));
        runs
    });
    for ((label, small), large) in labels.iter().zip(small).zip(large) {
        let each = (large.1 - small.1) * 1024.0 * 1024.0 / 450_000.0;
        println!(
            "| {label} | {:.2} s, {:.0} MiB | {:.2} s, {:.0} MiB | {each:.0} |",
            small.0, small.1, large.0, large.1
        );
    }
}

/// Four million events: an audit of 10,000 packages, repeated in the ledger for 400 days.
pub fn long_history() {
    table("Four million events", "job | seconds | peak MiB | the slowest audit meanwhile, s");
    let (folder, small) = (crowd(10_000, 3), crowd(1000, 3));
    clean();
    shell(&format!("fonds verify {folder} --ledger ledger/long.sqlite"));
    let repeat = "WITH RECURSIVE day(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM day WHERE n < 399) \
        INSERT INTO event SELECT path, sequence - n * 86400000000000, run, time - n * 86400000000000, kind, verdict, \
        content, other_path, size, algorithms, details, stamp, facts FROM event, day ORDER BY 1, 2";
    rusqlite::Connection::open("ledger/long.sqlite").unwrap().execute_batch(repeat).unwrap();
    let jobs = [
        ("`ledger merge` into a new ledger", "ledger merge ledger/long.sqlite"),
        ("`history --format json`", "history --format json"),
        ("`history --format premis`", "history --format premis"),
    ];
    for (label, job) in jobs {
        let audits = format!(
            "rm -f done; while test ! -e done; do /usr/bin/time -f %e fonds verify {small}/0/0/0/1.tar.gz 2>&1 > /dev/null | tail -1; sleep 0.5; done"
        );
        let (usage, waits) = std::thread::scope(|scope| {
            let waits = scope.spawn(|| shell(&audits));
            let usage = time_and_memory(&format!("fonds {job}"));
            shell("touch done");
            (usage, waits.join().unwrap())
        });
        let slowest = waits.lines().map(|seconds| seconds.parse::<f64>().unwrap()).fold(0.0, f64::max);
        println!("| {label} | {:.1} | {:.0} | {slowest:.2} |", usage.0, usage.1);
    }
}

/// Against the program that `FONDS_BEFORE` names, such as the last release.
pub fn before() {
    let Ok(other) = std::env::var("FONDS_BEFORE") else {
        return eprintln!("set FONDS_BEFORE to compare two builds");
    };
    table("Against another build", "job | this build, s | the other, s | change");
    let mut jobs = Vec::new();
    for name in ["mixed", "small", "large", "bags"] {
        jobs.extend(
            ["zip", "tar.gz"].map(|kind| {
                (format!("verify {name}, {kind}"), format!("verify {}", workload(name, kind)), 15)
            }),
        );
    }
    jobs.push(("verify 10,000 tiny packages".into(), format!("verify {}", crowd(10_000, 3)), 9));
    for name in ["mixed", "bags"] {
        jobs.push((
            format!("repack {name}, tar.gz"),
            format!("repack {} --to out", workload(name, "tar.gz")),
            3,
        ));
    }
    for (label, job, rounds) in jobs {
        let results = race(
            rounds,
            vec![timed("this", format!("fonds {job}")), timed("other", format!("{other} {job}"))],
        );
        let (this, other) = (results[0].seconds, results[1].seconds);
        println!("| {label} | {this:.3} | {other:.3} | {:+.0}% |", (this / other - 1.0) * 100.0);
    }
}
