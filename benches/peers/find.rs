//! `find` by name on a large catalogue, by content beside `rg` and `ugrep`, and its duplicates.

use crate::{
    timing::{against_target, clean, race, shell, table, time_and_memory, timed},
    workloads::{crowd, one_member, workload},
};

/// No workload holds this, so every tool reads everything, and exits 1.
const PHRASE: &str = "harbour dues";

pub fn find() {
    by_content();
    by_name();
    table("`find --containing` in flat memory", "input | seconds | peak MiB");
    for mebibytes in [410, 4100] {
        clean();
        let command = format!("fonds find {} --containing \"{PHRASE}\"", one_member(mebibytes));
        let (seconds, memory) = time_and_memory(&format!("sh -c '{}'", finding_nothing(&command)));
        println!("| one member of {mebibytes} MiB | {seconds:.2} | {memory:.0} |");
    }
}

fn finding_nothing(command: &str) -> String {
    format!("{command} || test $? = 1")
}

/// The peers ignore case, but neither accents nor encodings, and they check no checksum of a manifest.
fn by_content() {
    table("`find --containing`", "workload | fonds, s | best peer, s | peer | ratio | target");
    for (name, container, unpack) in [
        ("mixed", "tar.gz", "tar -I igzip -xf {} -C $SCRATCH"),
        ("mixed", "zip", "unzip -q {} -d $SCRATCH"),
        ("mixed", "tar.bz2", "tar -I lbzip2 -xf {} -C $SCRATCH"),
        ("small", "tar.gz", "tar -I igzip -xf {} -C $SCRATCH"),
        ("small", "zip", "unzip -q {} -d $SCRATCH"),
        ("bags", "tar.gz", "tar -I igzip -xf {} -C $SCRATCH"),
        ("bags", "zip", "unzip -q {} -d $SCRATCH"),
    ] {
        let folder = workload(name, container);
        let rg = finding_nothing(&format!("rg -uuu --text -liF '{PHRASE}' $SCRATCH"));
        let commands = vec![
            timed("fonds", finding_nothing(&format!("fonds find {folder} --containing '{PHRASE}'"))),
            timed("`ugrep -z`", finding_nothing(&format!("ugrep -z -rliF '{PHRASE}' {folder}"))),
            timed(
                "unpacking and `rg`",
                format!("find {folder} -type f | xargs -P $(nproc) -I {{}} {unpack}; {rg}"),
            ),
        ];
        println!("| {name}, {container} | {} |", against_target(&race(3, commands), 2.0));
    }
}

fn by_name() {
    table("`find` in 100,000 audited packages, with 5 million members", "job | seconds | peak MiB");
    let folder = crowd(100_000, 46);
    clean();
    shell(&format!("fonds verify {folder} > /dev/null"));
    for (label, options) in [
        ("a name, one hit", "--name item-4242-7.txt"),
        ("a glob, 46 hits", "--name '*-4242-*.txt'"),
        ("a name in every package", "--name bagit.txt"),
        ("every member, as JSON Lines", "--format jsonl"),
        ("duplicates, of which there are none", "--duplicates"),
    ] {
        let command = format!("sh -c \"fonds find {folder} {options} || test \\$? = 1\"");
        let runs = (0..2).map(|_| time_and_memory(&command));
        let (seconds, memory) = runs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("| {label} | {seconds:.2} | {memory:.0} |");
    }
}
