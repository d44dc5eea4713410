//! The jobs that have a target: verify, list and repack, against the best peer.

use crate::{
    timing::{Timed, against_target, race, table, timed},
    workloads::workload,
};

const WORKLOADS: [(&str, &str); 4] =
    [("mixed", "mixed"), ("small", "20,000 small files"), ("large", "one large file"), ("bags", "500 bags")];

/// Unpacks every package of a folder into `$SCRATCH`, which is in memory, on all cores.
pub fn unpack(folder: &str, container: &str) -> String {
    let one = match container {
        "tar.gz" => "igzip -dc $0 | tar x -C $SCRATCH",
        "tar.bz2" => "lbzip2 -dc $0 | tar x -C $SCRATCH",
        "7z" | "bzip2.7z" => "7z x -bso0 -bsp0 -o$SCRATCH $0",
        _ => "bsdtar xf $0 -C $SCRATCH",
    };
    each(folder, one)
}

fn each(folder: &str, script: &str) -> String {
    format!("printf '%s\\n' {folder}/* | xargs -n 1 -P $(nproc) sh -ec '{script}'")
}

/// Checks the manifests of all bags in the current folder, with an rhash on each core.
pub fn rhash(algorithm: &str) -> String {
    format!(
        "awk '{{ bag = FILENAME; sub(/manifest.*/, \"\", bag); print $1 \"  \" bag $2 }}' */manifest-{algorithm}.txt | split -e -n r/$(nproc) - $SCRATCH/share-
         printf '%s\\n' $SCRATCH/share-* | xargs -n 1 -P 0 rhash --{algorithm} --skip-ok -c"
    )
}

pub fn unpack_and_check(folder: &str, container: &str, algorithm: &str) -> Timed {
    timed("unpack, rhash", format!("{}; cd $SCRATCH; {}", unpack(folder, container), rhash(algorithm)))
}

fn python(job: &str, folder: &str) -> Timed {
    timed("Python", format!("python3 {}/benches/peers/stream.py {job} {folder}", env!("CARGO_MANIFEST_DIR")))
}

pub fn verify() {
    table(
        "Verify, a first audit with the ledger on",
        "workload | fonds, s | best peer, s | peer | ratio | target",
    );
    let usual =
        WORKLOADS.map(|(name, label)| (name, label, "sha256", if name == "small" { 3.0 } else { 2.5 }));
    for (name, label, algorithm, target) in usual
        .into_iter()
        .chain([("md5", "mixed, MD5", "md5", 2.0), ("sha512", "mixed, SHA-512", "sha512", 2.0)])
    {
        for container in ["zip", "tar.gz"] {
            let folder = workload(name, container);
            let results = race(
                5,
                vec![
                    timed("fonds", format!("fonds verify {folder}")),
                    unpack_and_check(&folder, container, algorithm),
                    python(algorithm, &folder),
                ],
            );
            println!("| {label}, {container} | {} |", against_target(&results, target));
        }
    }
    let folder = workload("mixed", "tar.bz2");
    let results = race(
        2,
        vec![
            timed("fonds", format!("fonds verify {folder}")),
            unpack_and_check(&folder, "tar.bz2", "sha256"),
        ],
    );
    println!("| mixed, tar.bz2 | {} |", against_target(&results, 1.0));
    for container in ["zip", "tar.gz"] {
        let folder = workload("bags", container);
        let results = race(5, vec![timed("fonds", format!("fonds list {folder}")), python("list", &folder)]);
        println!("| `list` of 500 bags, nothing cached, {container} | {} |", against_target(&results, 5.0));
    }
}

/// Unpacks, and then zips each package; a collection's on all cores.
pub fn rezip(name: &str, folder: &str, container: &str, zipper: &str) -> Timed {
    timed(
        name,
        format!("{}; export OUT=$PWD/out; cd $SCRATCH; {}", unpack(folder, container), each(".", zipper)),
    )
}

fn repack_row(name: &str, label: &str, container: &str, target: f64) {
    let folder = workload(name, container);
    let seven = |level| format!("7z a -bso0 -bsp0 -tzip -mx={level} -mmt$(nproc) $OUT/$0.zip $0");
    let results = race(
        1,
        vec![
            timed("fonds", format!("fonds repack {folder} --recompress --to out")),
            rezip("zip -9", &folder, container, "zip -9qr $OUT/$0.zip $0"),
            rezip("7z -mx=5", &folder, container, &seven(5)),
            timed(
                "bsdtar",
                each(&folder, "bsdtar -cf out/${0##*/}.zip --format zip --options compression-level=9 @$0"),
            ),
            rezip("7z -mx=3", &folder, container, &seven(3)),
        ],
    );
    let size = |index: usize| {
        format!("{:+.2}%", (results[index].zip_bytes as f64 / results[1].zip_bytes as f64 - 1.0) * 100.0)
    };
    println!(
        "| {label}, {container} | {} | {} | {:.2} s, {} |",
        against_target(&results[..4], target),
        size(0),
        results[4].seconds,
        size(4)
    );
}

const REPACK_HEADINGS: &str =
    "workload | fonds, s | best peer, s | peer | ratio | target | size against `zip -9` | `7z -mx=3`";

pub fn repack() {
    table("Repack, with its audit, read-back and syncs", REPACK_HEADINGS);
    for ((name, label), target) in WORKLOADS.into_iter().zip([3.0, 3.0, 4.0, 2.5]) {
        repack_row(name, label, "tar.gz", target);
    }
    repack_row("mixed", "mixed", "tar.bz2", 1.5);
}

pub fn recompress() {
    table("Repack of zips", REPACK_HEADINGS);
    WORKLOADS.into_iter().for_each(|(name, label)| repack_row(name, label, "zip", 2.0));
}
