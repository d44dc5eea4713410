//! Other programs on what we write.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, PermissionsExt},
    },
    time::{Duration, UNIX_EPOCH},
};

use crate::{common::*, support::corpus};

fn random_tree(scratch: &Scratch, random: &mut fastrand::Rng) {
    let stems: [&[u8]; 8] = [
        b"plain",
        b"with space",
        "käsi".as_bytes(),
        "ka\u{308}si".as_bytes(),
        "地図".as_bytes(),
        b"-dash",
        b"back\\slash",
        &[b'n'; 120],
    ];
    let (mut folders, mut files) = (vec![scratch.path("tree")], Vec::new());
    fs::create_dir(&folders[0]).unwrap();
    for index in 0..30 {
        let name = [stems[random.usize(..stems.len())], index.to_string().as_bytes()].concat();
        let path = folders[random.usize(..folders.len())].join(OsStr::from_bytes(&name));
        match random.u8(..8) {
            0 | 1 => {
                fs::create_dir(&path).unwrap();
                folders.push(path);
            }
            2 if !files.is_empty() => fs::hard_link(&files[random.usize(..files.len())], path).unwrap(),
            3 => std::os::unix::fs::symlink(OsStr::from_bytes(stems[random.usize(..stems.len())]), path)
                .unwrap(),
            kind => {
                let hole = if kind == 4 { 1 << 20 } else { 0 };
                let file = fs::File::create(&path).unwrap();
                file.write_all_at(&noise(index, random.usize(..3000)), hole).unwrap();
                file.set_len(file.metadata().unwrap().len() + hole).unwrap();
                files.push(path);
            }
        }
    }
    for path in files.iter().chain(&folders) {
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(path, Some(random.u32(..100_000)), Some(random.u32(..100_000))).unwrap();
        }
        let latest = [315_532_800, 1 << 31, 1 << 32][random.usize(..3)];
        fs::File::open(path)
            .unwrap()
            .set_modified(UNIX_EPOCH + Duration::from_secs(random.u64(..latest)))
            .unwrap();
        let least = if path.is_dir() { 0o700 } else { 0o400 };
        fs::set_permissions(path, fs::Permissions::from_mode(least | random.u32(..0o1000))).unwrap();
    }
}

#[test]
#[ignore = "needs GNU tar, GNU find and unzip"]
fn random_trees_come_back_through_tar_repack_and_unzip() {
    for seed in 0..12 {
        let scratch = Scratch::new();
        random_tree(&scratch, &mut fastrand::Rng::with_seed(seed));
        let format = ["gnu", "posix", "oldgnu"][seed as usize % 3];
        scratch.sh(&format!(
            "tar --sparse --format={format} -czf a.tar.gz tree; TZ=EAST-13 fonds repack a.tar.gz --to out"
        ));
        scratch.sh("TZ=WEST8 unzip -qX out/a.zip -d back; diff -r --no-dereference tree back/tree");
        let describe = |top| {
            scratch.sh(&format!(
                "cd {top}; find tree -type l -printf '%p %l\\n' -o -printf '%p %y %m %U %G %Ts\\n' | sort"
            ))
        };
        assert_eq!(describe("."), describe("back"), "seed {seed}");
    }
}

fn all_read(scratch: &Scratch, zip: &str, entries: usize) {
    scratch.sh(&format!("unzip -tq {zip}; 7z t {zip}; bsdtar -xOf {zip} > /dev/null"));
    let python = format!(
        "python3 -c 'import zipfile; z = zipfile.ZipFile(\"{zip}\"); assert z.testzip() is None; print(len(z.namelist()))'"
    );
    // From standard input, jar reads the local headers and checks every member.
    for count in [
        python,
        format!("jar tf {zip} > names; wc -l < names"),
        format!("jar t < {zip} > names; wc -l < names"),
    ] {
        assert_eq!(scratch.sh(&count).trim(), entries.to_string(), "{count}");
    }
}

#[test]
#[ignore = "needs unzip, 7z, bsdtar, python3 and jar"]
fn other_readers_take_every_kind_of_member() {
    let scratch = Scratch::new();
    let mixed = [noise(1, 5 << 20), vec![7; 5 << 20], noise(2, 3 << 20)].concat();
    scratch.package(
        "a.tar",
        &vec![("käsi".into(), mixed), ("noise".into(), noise(3, 5 << 20)), ("empty".into(), Vec::new())],
    );
    scratch.json("repack a.tar --to .").exits(0);
    all_read(&scratch, "a.zip", 3);
}

#[test]
#[ignore = "needs unzip, 7z, bsdtar, python3 and jar"]
fn other_readers_take_70_000_members() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &(0..70_000).map(|index| (format!("{index}"), vec![index as u8])).collect());
    scratch.words("repack a.tar --to . --no-ledger").exits(0);
    all_read(&scratch, "a.zip", 70_000);
}

#[test]
#[ignore = "needs GNU tar, unzip, 7z, bsdtar, python3 and jar, and takes minutes"]
fn other_readers_take_a_member_over_4_gib() {
    let scratch = Scratch::new();
    scratch
        .write("after", "x")
        .sh("truncate -s 4100M big; tar --sparse -cf a.tar big after; fonds repack a.tar --to .");
    assert_eq!(scratch.zip("a.zip").by_index(0).unwrap().size(), 4100 << 20);
    all_read(&scratch, "a.zip", 2);
}

/// Prints whether each regular file of a zip is what lies in a folder, and the other way round.
const SAME_FILES: &str = r#"
import os, sys, zipfile
archive, top = zipfile.ZipFile(sys.argv[1]), os.fsencode(sys.argv[2])
name = lambda entry: entry.orig_filename.encode('utf-8' if entry.flag_bits & 0x800 else 'cp437')
ours = {name(entry): archive.read(entry) for entry in archive.infolist() if entry.external_attr >> 28 == 8}
paths = [os.path.join(folder, file) for folder, _, files in os.walk(top) for file in files]
print(ours == {os.path.relpath(path, top): open(path, 'rb').read() for path in paths if os.path.isfile(path) and not os.path.islink(path)})
"#;

#[test]
#[ignore = "needs the corpus, bsdtar and python3"]
fn every_tar_of_the_corpus_is_migrated_whole_or_refused_for_a_cause() {
    let (mut migrated, mut differing) = (0, Vec::new());
    let listed = Scratch::new().fonds(&["list", corpus("").to_str().unwrap(), "--format", "json"]).packages();
    let finder = Scratch::new();
    let nested = finder.sh(&format!(
        "find '{}/' -type f \\( -name '*.tar' -o -name '*.tar.*' -o -name '*.tgz' \\)",
        corpus("").display()
    ));
    let tars = listed
        .iter()
        .filter(|package| package["container"].as_str().is_some_and(|name| name.starts_with("tar")));
    let mut paths: std::collections::BTreeSet<_> = tars
        .map(|package| package["path"].as_str().unwrap())
        .chain(nested.lines())
        .map(|path| fs::canonicalize(path).unwrap())
        .collect();
    // Tens of gigabytes of holes.
    paths.retain(|path| !path.to_string_lossy().contains("sparse-big"));
    for path in paths.iter().map(|path| path.to_str().unwrap()) {
        let scratch = Scratch::new();
        let ran = scratch.fonds(&["repack", path, "--to", "out", "--format", "json"]);
        if ran.status == Some(2) {
            holds(&ran.stderr, "no package found");
            continue;
        }
        let report = ran.only();
        let Some(zip) = report["output"].as_str() else {
            assert!(report["outcome"] == "refused" && scratch.tree("out").is_empty(), "{report:#}");
            says(&report, "refused");
            continue;
        };
        scratch.write("same.py", SAME_FILES);
        let python = "python3 -c 'import sys, tarfile; tarfile.open(sys.argv[1], ignore_zeros=True).extractall(\"peer\", filter=\"tar\")'";
        let agrees = |peer: &&str| {
            scratch.script(&format!("rm -rf peer; mkdir peer; {peer} '{path}'; chmod -R u+rwX peer; python3 same.py '{zip}' peer")).stdout == "True\n"
        };
        if ["bsdtar -C peer --ignore-zeros -xf", python].iter().any(agrees) {
            migrated += 1
        } else {
            differing.push(path)
        }
    }
    println!("{migrated} of {} migrated", paths.len());
    assert!(migrated > 20 && differing.is_empty(), "{differing:#?}");
}

#[test]
#[ignore = "needs bagit.py, tar and unzip"]
fn a_repacked_bag_passes_bagit() {
    let scratch = Scratch::new();
    scratch.package("bag", &payload()).write("bag/käsi 1.txt", "x");
    scratch.sh("ln bag/two.txt bag/again.txt; bagit.py bag; tar -czf a.tar.gz bag; fonds repack a.tar.gz --to out; unzip out/a.zip -d back");
    holds(&scratch.script("bagit.py --validate back/bag").exits(0).stderr, "is valid");
}

#[test]
#[ignore = "needs frictionless and unzip"]
fn frictionless_accepts_what_pack_wrote() {
    let scratch = Scratch::new();
    let files = [
        ("Käsi 1.TIF", "x"),
        ("table.csv", "a,b\n1,2\n"),
        ("notes.txt", "x"),
        ("empty", ""),
        ("meta.json", "{}"),
        ("site/a.html", "<p>"),
    ];
    scratch.package("in", &packing::files(&files));
    scratch.sh("fonds pack in --to . --id x --title T --license CC0-1.0 --contributor C --source S --keyword k; unzip x.zip -d back");
    holds(&scratch.sh("frictionless validate --json back/datapackage.json"), "\"valid\": true");
}
