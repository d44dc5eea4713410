//! What a proven deletion costs, beside comparing and deleting by hand.

use crate::{
    timing::{against_best, race, table, timed},
    workloads::{crowd, one_member},
};

pub fn dispose() {
    table("Dispose", "workload | fonds, s | best peer, s | peer | ratio");
    // The peer also reads the kept side from storage, so both start with nothing of it in the cache.
    let uncache = "find out/kept -type f -exec dd if={} iflag=nocache count=0 status=none ';'";
    for (name, folder) in [("1,000 small packages", crowd(1000, 3)), ("one large package", one_member(1024))]
    {
        let setup = format!("cp -a {folder} out/old; cp -a {folder} out/kept; sync; {uncache}");
        let commands = vec![
            timed("fonds", "fonds dispose out/old --kept-in out/kept --yes").after(&setup),
            timed("`diff -r` and `rm -r`", "diff -r out/old out/kept && rm -r out/old && sync").after(&setup),
        ];
        println!("| {name} | {} |", against_best(&race(3, commands)).0);
    }
}
