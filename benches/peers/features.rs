//! Every other feature, on a large and a tiny input, beside its nearest peer.

use crate::{
    targets::{rezip, rhash, unpack_and_check},
    timing::{Timed, against_best, race, shell, table, timed},
    workloads::workload,
};

const HEADINGS: &str = "job | fonds, s | peer, s | peer | ratio | fonds on a tiny input, ms";

/// `job` gives our command and its peers' for a workload.
fn row(label: &str, name: &str, rounds: usize, job: impl Fn(&str) -> Vec<Timed>) {
    let tiny = race(5, job("tiny").drain(..1).collect())[0].seconds * 1000.0;
    println!("| {label} | {} | {tiny:.0} |", against_best(&race(rounds, job(name))).0);
}

fn fonds(arguments: String) -> Timed {
    timed("fonds", format!("fonds {arguments}"))
}

pub fn containers() {
    table("Verify in other containers (mixed)", HEADINGS);
    for container in ["tar", "tar.xz", "tar.zst", "tar.Z", "7z", "bzip2.7z"] {
        row(container, "mixed", 2, |name| {
            let folder = workload(name, container);
            let test = container.ends_with("7z").then(|| timed("`7z t`", format!("7z t {folder}/*")));
            [fonds(format!("verify {folder}")), unpack_and_check(&folder, container, "sha256")]
                .into_iter()
                .chain(test)
                .collect()
        });
    }
    for (label, name) in [("folder", "mixed"), ("folder, 20,000 small files", "small")] {
        row(label, name, 3, |name| {
            let folder = workload(name, "folder");
            vec![
                fonds(format!("verify {folder}")),
                timed("rhash", format!("cd {folder}; {}", rhash("sha256"))),
                timed("bagit.py", format!("bagit.py --quiet --validate --processes $(nproc) {folder}/*")),
                timed("hashdeep", format!("hashdeep -c sha256 -r {folder}")),
            ]
        });
    }
}

pub fn standards() {
    const STANDARDS: [&str; 9] =
        ["bagit", "datapackage", "mets", "ocfl", "checksums", "mhl", "rocrate", "opex", "droid"];
    const CONTAINERS: [&str; 3] = ["tar.gz", "zip", "folder"];
    table(
        "Verify by each standard (100,000 files): seconds, and the multiple of a bag's time",
        "standard | tar.gz | zip | folder",
    );
    let columns = CONTAINERS.map(|container| {
        // So many files do not stay in the cache from one round to the next.
        let with_warm_cache = |name| {
            let folder = workload(name, container);
            fonds(format!("verify {folder}")).after(format!("fonds verify --no-ledger {folder}"))
        };
        race(2, STANDARDS.map(with_warm_cache).into())
    });
    for (index, name) in STANDARDS.iter().enumerate() {
        let cells = columns.each_ref().map(|column| {
            let (seconds, of_bag) = (column[index].seconds, column[0].seconds);
            format!("{seconds:.2}, {:.2}x", seconds / of_bag)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}

pub fn commands() {
    table("Other commands (mixed)", HEADINGS);
    for (container, list, cat, extract) in [
        ("zip", "unzip -l", "unzip -p", "bsdtar -C out -xf"),
        ("tar.gz", "tar -I igzip -tvf", "tar -I igzip -xOf", "tar -I igzip -C out -xf"),
    ] {
        let package = |name: &str| format!("{}/*", workload(name, container));
        let peer = |command: &str, arguments: String| {
            timed(&format!("`{command}`"), format!("{command} {arguments}"))
        };
        row(&format!("`show`, {container}"), "mixed", 3, |name| {
            vec![fonds(format!("show {}", package(name))), peer(list, package(name))]
        });
        row(&format!("`cat` of the last member, {container}"), "mixed", 3, |name| {
            let last = shell(&format!("cd {}; ls -d */data/*/* | tail -n 1", workload(name, "folder")));
            let arguments = format!("{} {}", package(name), last.trim());
            vec![fonds(format!("cat {arguments}")), peer(cat, arguments)]
        });
        row(&format!("`extract`, {container}"), "mixed", 3, |name| {
            vec![fonds(format!("extract {} --to out", package(name))), peer(extract, package(name))]
        });
        row(&format!("`extract`, {container}, 20,000 small files"), "small", 2, |name| {
            vec![fonds(format!("extract {} --to out", package(name))), peer(extract, package(name))]
        });
    }
    row("`compare` of a tar.gz and a zip", "mixed", 3, |name| {
        let (tar, zip) = (workload(name, "tar.gz"), workload(name, "zip"));
        let peer = format!(
            "cd $SCRATCH; mkdir a b; tar -I igzip -C a -xf $OLDPWD/{tar}/* & bsdtar -C b -xf $OLDPWD/{zip}/*; wait; diff -r a b"
        );
        vec![fonds(format!("compare {tar} {zip}")), timed("unpack, diff", peer)]
    });
    row("`pack`", "mixed", 1, |name| {
        let loose = format!("{}/*/data", workload(name, "folder"));
        vec![
            fonds(format!("pack {loose} --to out")),
            timed(
                "rhash, `7z -mx=5`",
                format!("rhash --sha256 -r {loose}; 7z a -tzip -mx=5 out/a.zip {loose}"),
            ),
        ]
    });
}

pub fn smallest() {
    table("`repack --smallest` (500 bags)", "fonds, s | peer, s | peer | ratio | size against the peer");
    let folder = workload("bags", "tar.gz");
    let results = race(
        1,
        vec![
            fonds(format!("repack {folder} --smallest --to out")),
            rezip("`7z -mx=9`", &folder, "tar.gz", "7z a -tzip -mx=9 $OUT/$0.zip $0"),
        ],
    );
    println!(
        "| {} | {:+.2}% |",
        against_best(&results).0,
        (results[0].zip_bytes as f64 / results[1].zip_bytes as f64 - 1.0) * 100.0
    );
}

pub fn jobs() {
    table("Threads, in seconds", "job | `--jobs 1` | `--jobs 2` | `--jobs 16`");
    let (mixed, large, bags) =
        (workload("mixed", "zip"), workload("large", "tar.gz"), workload("bags", "tar.gz"));
    let jobs = [
        ("verify mixed, zip", format!("verify {mixed}")),
        ("verify one large file, tar.gz", format!("verify {large}")),
        ("verify 500 bags, tar.gz", format!("verify {bags}")),
        ("verify the large one among the 500", format!("verify {bags} {large}")),
        ("repack one large file, tar.gz", format!("repack {large} --to out")),
    ];
    for (label, arguments) in jobs {
        let results = race(2, [1, 2, 16].map(|jobs| fonds(format!("{arguments} --jobs {jobs}"))).into());
        println!(
            "| {label} | {} |",
            results.iter().map(|result| format!("{:.3}", result.seconds)).collect::<Vec<_>>().join(" | ")
        );
    }
}
