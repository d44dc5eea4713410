//! How time, memory and reads grow: with the ledger, the members, the packages and slow storage.

use crate::{
    packing,
    timing::{clean, race, shell, table, time_and_memory, timed},
    workloads::{crowd, many_members, one_member, repetitive, workload},
};

pub fn memory() {
    table("Growth: seconds and peak MiB", "input | verify | repack | verify of the zip");
    let inputs = [
        ("one member of 410 MiB", one_member(410)),
        ("one member of 4,100 MiB", one_member(4100)),
        ("100,000 members", many_members(100_000)),
        ("1,000,000 members", many_members(1_000_000)),
        ("1,000 packages", crowd(1000, 3)),
        ("10,000 packages", crowd(10_000, 3)),
        ("mixed, tar.bz2", workload("mixed", "tar.bz2")),
    ];
    for (label, folder) in inputs {
        let runs = [
            format!("fonds verify {folder}"),
            format!("fonds repack {folder} --to out"),
            "fonds verify out".into(),
        ];
        let mut best = [(f64::INFINITY, 0.0); 3];
        for _ in 0..3 {
            clean();
            for (command, best) in runs.iter().zip(&mut best) {
                shell("sync");
                let (seconds, memory) = time_and_memory(command);
                *best = (seconds.min(best.0), memory.max(best.1));
            }
        }
        let cells = best.map(|(seconds, memory)| format!("{seconds:.2} s, {memory:.0} MiB"));
        println!("| {label} | {} |", cells.join(" | "));
    }
}

/// The limits that take too much input to reach in a test.
pub fn limits() {
    table("Refusals at the largest limits", "input | seconds | peak MiB");
    let entry = |name: &str| {
        let tar = packing::tar(&packing::files(&[(name, "")]));
        tar[..tar.len() - 1024].to_vec()
    };
    let inputs = [
        ("more than 20000000 members", repetitive("members", b"", &entry("a").repeat(100_000), 210)),
        (
            "names and attributes exceed",
            repetitive("names", b"", &entry(&"n".repeat(60_000)).repeat(100), 750),
        ),
    ];
    for (refusal, folder) in inputs {
        let capped = format!(
            "ulimit -v 16000000 -t 300; fonds list --no-ledger {folder} > report; grep -q \"limit-exceeded.*{refusal}\" report"
        );
        let (seconds, memory) = time_and_memory(&format!("bash -c '{capped}'"));
        println!("| {folder} | {seconds:.1} | {memory:.0} |");
    }
}

pub fn ledger() {
    table("What the ledger adds to a first audit", "workload | with, s | without, s | added");
    for (label, folder) in [
        ("mixed, tar.gz", workload("mixed", "tar.gz")),
        ("20,000 small files, zip", workload("small", "zip")),
        ("500 bags, tar.gz", workload("bags", "tar.gz")),
        ("10,000 tiny packages", crowd(10_000, 3)),
    ] {
        let results = race(
            7,
            vec![
                timed("with", format!("fonds verify {folder}")),
                timed("without", format!("fonds verify --no-ledger {folder}")),
            ],
        );
        println!(
            "| {label} | {:.3} | {:.3} | {:+.0}% |",
            results[0].seconds,
            results[1].seconds,
            (results[0].seconds / results[1].seconds - 1.0) * 100.0
        );
    }
    table("A second `list`", "workload | first, s | second, s | ratio");
    for (label, name) in [("mixed, tar.gz", "mixed"), ("500 bags, tar.gz", "bags")] {
        let list = format!("fonds list {}", workload(name, "tar.gz"));
        let results = race(5, vec![timed("first", &list), timed("second", &list).after(&list)]);
        println!(
            "| {label} | {:.3} | {:.4} | {:.0}x |",
            results[0].seconds,
            results[1].seconds,
            results[0].seconds / results[1].seconds
        );
    }
}

/// Each package has 50 members: 46 files and 4 records.
pub fn collection() {
    table(
        "Large collections, in seconds",
        "job | 10,000 packages, 0.5 million members | 100,000 packages, 5 million members",
    );
    let jobs = [
        ("first audit", "verify @"),
        ("`list`", "list @"),
        ("`list` of a folder of 100", "list @/0/0/0"),
        ("`list --where` a name, one hit", "list @ --where item-4242-7.txt"),
        ("`list --where` a digest, no hit", "list @ --where 0123456789abcdef"),
        ("`verify --due`, nothing due", "verify @ --due 90d"),
        ("`history` of one package", "history @/0/0/0/1.tar.gz"),
        ("`history`", "history @"),
        ("`history --format json`", "history @ --format json"),
        ("`history --format csv`", "history @ --format csv"),
        ("`history --format html`", "history @ --format html"),
        ("`history --format premis`", "history @ --format premis"),
    ];
    let [small, large] = [10_000, 100_000].map(|count| {
        let folder = crowd(count, 46);
        clean();
        let mut cells: Vec<String> = jobs
            .iter()
            .map(|(_, arguments)| {
                format!("{:.2}", time_and_memory(&format!("fonds {}", arguments.replace('@', &folder))).0)
            })
            .collect();
        cells.extend(["", ".catalogue"].map(|suffix| {
            (std::fs::metadata(format!("ledger/ledger.sqlite{suffix}")).unwrap().len() / (count as u64 * 50))
                .to_string()
        }));
        cells
    });
    let labels = jobs
        .iter()
        .map(|job| job.0)
        .chain(["the ledger's bytes per member", "the catalogue's bytes per member"]);
    labels
        .zip(small)
        .zip(large)
        .for_each(|((label, small), large)| println!("| {label} | {small} | {large} |"));
}

/// Each `pread` of a file under `folder`, as its offset and length, in the order in which they ended.
fn reads(command: &str, folder: &str) -> Vec<(u64, u64)> {
    let trace = shell(&format!(
        "strace -f -qq -z -s 0 -e trace=pread64 -P $PWD/{folder}/*.[tz]?? -P $PWD/{folder}/*.gz -o trace {command} > /dev/null 2>&1; cat trace"
    ));
    let read = |line: &str| {
        let (call, length) = line.rsplit_once(" = ")?;
        Some((call.rsplit_once(", ")?.1.trim_end_matches([')', ' ']).parse().ok()?, length.parse().ok()?))
    };
    trace.lines().filter_map(read).collect()
}

pub fn storage() {
    table(
        "A repeat audit on slower storage",
        "workload | bytes read, of the file's | reads | mean read, KiB | reads that follow on from another | warm, s | cold cache, s | 5 ms a read, s",
    );
    let migrated = "in/migrated";
    shell(&format!("fonds repack --no-ledger {} --to {migrated}", workload("mixed", "tar.gz")));
    let inputs = [
        ("mixed, zip", workload("mixed", "zip")),
        ("mixed, zip with its receipt", migrated.into()),
        ("20,000 small files, zip", workload("small", "zip")),
        ("mixed, tar.gz", workload("mixed", "tar.gz")),
        ("mixed, MD5, tar.gz", workload("md5", "tar.gz")),
    ];
    for (label, folder) in inputs {
        let verify = format!("fonds verify {folder}");
        let evict = format!(
            "{verify}; for file in {folder}/*; do dd if=$file iflag=nocache count=0 status=none; done"
        );
        let delay = format!(
            "strace -f -qq --seccomp-bpf -o /dev/null -e trace=pread64 -e inject=pread64:delay_enter=5000 -P $PWD/{folder}/*.[tz]?? -P $PWD/{folder}/*.gz {verify} 2> /dev/null"
        );
        let times = race(
            2,
            vec![
                timed("warm", &verify).after(&verify),
                timed("cold", &verify).after(evict),
                timed("slow", delay).after(&verify),
            ],
        );
        let reads = reads(&verify, &folder);
        let size: u64 = shell(&format!("find {folder} -type f ! -name '*.json' -printf %s")).parse().unwrap();
        let bytes: u64 = reads.iter().map(|read| read.1).sum();
        let following = (0..reads.len())
            .filter(|&index| reads[..index].iter().any(|(offset, length)| offset + length == reads[index].0))
            .count();
        let times: Vec<String> = times.iter().map(|time| format!("{:.2}", time.seconds)).collect();
        println!(
            "| {label} | {:.3} | {} | {} | {}% | {} |",
            bytes as f64 / size as f64,
            reads.len(),
            bytes / reads.len() as u64 / 1024,
            following * 100 / reads.len(),
            times.join(" | ")
        );
    }
}
