//! `status` of a large collection in three copies, against a `list` that has its catalogue.

use crate::{
    timing::{clean, shell, table, time_and_memory},
    workloads::crowd,
};

const ROUNDS: usize = 3;

pub fn status() {
    table("100,000 packages in three copies", "job | seconds | peak MiB | against `list`");
    let folder = crowd(100_000, 3);
    let paths = format!("{folder} out/second out/third");
    clean();
    shell(&format!("cp -R {folder} out/second; cp -R {folder} out/third; fonds verify {paths} > /dev/null"));
    let best = |command: &str| {
        let runs = (0..ROUNDS).map(|_| time_and_memory(command));
        runs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    };
    let list = best(&format!("fonds list {paths}"));
    let print = |label: &str, (seconds, memory): (f64, f64)| {
        println!("| {label} | {seconds:.2} | {memory:.0} | {:.2}x |", seconds / list.0);
    };
    let status = format!("fonds status {paths} --min-copies 3 --due 90d");
    print("`list`", list);
    print("`status`", best(&status));
    print("`status --format prometheus`", best(&format!("{status} --format prometheus")));
    // A content that some PATH lacks is sought in other wrapper folders, in the inventories of all.
    shell("rm out/third/0/0/0/1.tar.gz");
    print("`status`, one copy lost", best(&format!("sh -c '{status} || test $? = 1'")));
}
