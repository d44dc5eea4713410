//! `fonds copy` against `cp -a` and `sync`, followed by a peer's check of both sides.

use crate::{
    collections::loose_files,
    targets::rhash,
    timing::{Timed, against_target, race, table, timed},
    workloads::workload,
};

const ROUNDS: usize = 5;
const TARGET: f64 = 2.0;

/// Each gets a script that runs in the folder to be checked.
fn copy_and_check(name: &str, folder: &str, check: &str) -> Timed {
    timed(
        name,
        format!("cp -a {folder}/. out; sync; for side in {folder} out; do (cd $side\n{check}\n); done"),
    )
}

/// Unpacks each tar into memory and checks the bags' manifests, as an audit of the members must.
fn check_tars() -> String {
    format!(
        "mkdir $SCRATCH/bags; printf '%s\\n' *.tar | xargs -n 1 -P $(nproc) tar -C $SCRATCH/bags -xf
         cd $SCRATCH/bags; {}\nrm -r $SCRATCH/bags $SCRATCH/share-*",
        rhash("sha256")
    )
}

pub fn copy() {
    table("Copying", "workload | fonds, s | best peer, s | peer | ratio | target");
    let hash_files = "find . -type f -print0 | xargs -0 -n 2000 -P $(nproc) rhash --sha256";
    let jobs = [
        ("one large tar", workload("large", "tar"), check_tars()),
        ("500 small tars", workload("bags", "tar"), check_tars()),
        ("an unpacked bag of 20,000 files", workload("small", "folder"), rhash("sha256")),
        ("50,000 loose files", loose_files(50_000), hash_files.into()),
    ];
    for (label, folder, check) in jobs {
        let commands = vec![
            timed("fonds", format!("fonds copy {folder} --to out")),
            copy_and_check("cp, sync, rhash", &folder, &check),
        ];
        println!("| {label} | {} |", against_target(&race(ROUNDS, commands), TARGET));
    }
}
