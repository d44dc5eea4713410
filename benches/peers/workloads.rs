//! Makes each input on first use. Archives are written by GNU tar, Info-ZIP and the like.
//!
//! Tars are sorted by name, so a bag's manifest comes after its payload.

use std::path::Path;

use serde_json::json;

use crate::{
    content::Generator,
    packing::{self, Files},
    timing::shell,
};

const ALL_KINDS: [&str; 6] = ["txt", "xml", "csv", "bin", "tif", "jpg"];
const TEXT_KINDS: [&str; 3] = ["txt", "xml", "csv"];

fn mixed() -> Files {
    Generator::new(1).files(180, &ALL_KINDS, 20_000, 6_000_000)
}

fn tiny(count: usize) -> Files {
    Generator::new(5).files(count, &TEXT_KINDS, 200, 2000)
}

/// Adds an export with the columns that DROID writes, and paths from the machine that it ran on.
fn with_droid_export(mut files: Files) -> Files {
    let mut export = String::from(
        "ID,PARENT_ID,URI,FILE_PATH,NAME,METHOD,STATUS,SIZE,TYPE,EXT,LAST_MODIFIED,EXTENSION_MISMATCH,\
         SHA256_HASH,FORMAT_COUNT,PUID,MIME_TYPE,FORMAT_NAME,FORMAT_VERSION\n",
    );
    for (id, (path, bytes)) in (2..).zip(&files) {
        let name = path.rsplit('/').next().unwrap();
        let (size, digest) = (bytes.len(), packing::hex("sha256", bytes));
        export += &format!(
            "{id},1,file:/mnt/in/{path},/mnt/in/{path},{name},Extension,Done,{size},File,txt,\
             2004-11-09T11:33:21,false,{digest},1,x-fmt/111,text/plain,Plain Text File,\n"
        );
    }
    files.push(("droid.csv".into(), export.into()));
    files
}

/// Each package's name and files.
fn packages(name: &str) -> Vec<(String, Files)> {
    let bag = |files: &Files, algorithm| {
        packing::bag(files, &[algorithm], "External-Description: A benchmark bag\n")
    };
    let one = |files| vec![("package".to_owned(), files)];
    let many = |count, files, kinds: &[&str], smallest, largest| {
        let mut generator = Generator::new(4);
        (0..count)
            .map(|index| {
                (
                    format!("package-{index:06}"),
                    bag(&generator.files(files, kinds, smallest, largest), "sha256"),
                )
            })
            .collect()
    };
    match name {
        "mixed" => one(bag(&mixed(), "sha256")),
        "md5" | "sha512" => one(bag(&mixed(), name)),
        "small" => one(bag(&Generator::new(2).files(20_000, &TEXT_KINDS, 1000, 32_000), "sha256")),
        "large" => {
            let parts =
                Generator::new(3).files(900, &["txt", "xml", "csv", "bin", "xml", "jpg"], 20_000, 700_000);
            one(bag(
                &vec![("crawl.warc".into(), parts.into_iter().flat_map(|part| part.1).collect())],
                "sha256",
            ))
        }
        "bags" => many(500, 12, &ALL_KINDS, 4000, 100_000),
        "300-bags" => many(300, 12, &ALL_KINDS, 4000, 100_000),
        "tiny" => many(1, 3, &TEXT_KINDS, 200, 2000),
        "mets" => one(packing::mets(&tiny(100_000), "benchmark", "A METS of 100,000 files")),
        "ocfl" => one(packing::ocfl(&tiny(100_000), "urn:example:benchmark")),
        "datapackage" => one(packing::data_package(&tiny(100_000), json!({ "name": "benchmark" }))),
        "mhl" => one(packing::mhl(&tiny(100_000), 1)),
        "rocrate" => one(packing::ro_crate(&tiny(100_000), "benchmark", "A crate of 100,000 files")),
        "opex" => one(packing::opex(&tiny(100_000), "package", "benchmark", "An OPEX of 100,000 files")),
        "droid" => one(with_droid_export(tiny(100_000))),
        "bagit" => one(bag(&tiny(100_000), "sha256")),
        "checksums" => one([
            vec![("SHA256SUMS".into(), packing::checksum_list("sha256", &tiny(100_000)))],
            tiny(100_000),
        ]
        .concat()),
        other => panic!("no workload {other}"),
    }
}

pub fn once(path: String, make: impl FnOnce(&str)) -> String {
    if !Path::new(&path).exists() {
        eprintln!("making {path}");
        let partial = format!("{path}.partial");
        shell(&format!("rm -rf {partial}; mkdir -p {partial}"));
        make(&partial);
        std::fs::rename(partial, &path).unwrap();
    }
    path
}

/// The folder that holds a workload's packages in this container.
pub fn workload(name: &str, container: &str) -> String {
    let folders = once(format!("in/{name}.folder"), |folder| {
        packages(name)
            .iter()
            .for_each(|(package, files)| packing::write_package(&Path::new(folder).join(package), files));
    });
    let tar = |filter| format!("tar --sort=name -cf - $p | {filter} > $o");
    let command = match container {
        "folder" => return folders,
        "zip" => "zip -qr $o $p".into(),
        "7z" => "7z a -bso0 -bsp0 -mx=1 $o $p".into(),
        // As Archivematica packs by default.
        "bzip2.7z" => "7z a -bso0 -bsp0 -m0=bzip2 -mx=5 $o $p".into(),
        "tar" => tar("cat"),
        "tar.gz" => tar("gzip"),
        "tar.bz2" => tar("lbzip2"),
        "tar.xz" => tar("xz -1"),
        "tar.zst" => tar("zstd"),
        "tar.Z" => tar("compress -f"),
        other => panic!("no container {other}"),
    };
    once(format!("in/{name}.{container}"), |folder| {
        _ = shell(&format!("cd {folders}; for p in *; do o=../../{folder}/$p.{container}; {command}; done"))
    })
}

/// Many tar.gz bags in a deep tree, each of `members` files of a few bytes.
pub fn crowd(count: usize, members: usize) -> String {
    once(format!("in/crowd-{count}-{members}"), |folder| {
        for index in 0..count {
            let files = (0..members)
                .map(|member| {
                    (
                        format!("item-{index}-{member}.txt"),
                        format!("Entry {member} of package {index}.\n").into(),
                    )
                })
                .collect();
            let bag = packing::bag(&files, &["sha256"], &format!("External-Identifier: package-{index}\n"));
            packing::write_package(
                &Path::new(folder).join(format!(
                    "{}/{}/{}/{index}.tar.gz",
                    index / 10_000,
                    index / 1000 % 10,
                    index / 100 % 10
                )),
                &bag,
            );
        }
    })
}

/// A tar.gz bag with one member of this many MiB of text, which repeats only far beyond deflate's window.
pub fn one_member(mebibytes: usize) -> String {
    once(format!("in/member-{mebibytes}"), |folder| {
        std::fs::write(format!("{folder}/piece"), Generator::new(6).of_kind("xml", 1 << 20)).unwrap();
        shell(&format!(
            "cd {folder}; mkdir -p bag/data; for _ in $(seq {mebibytes}); do echo piece; done | xargs cat > bag/data/large.xml
             printf 'BagIt-Version: 1.0\\nTag-File-Character-Encoding: UTF-8\\n' > bag/bagit.txt
             (cd bag; rhash --sha256 data/large.xml > manifest-sha256.txt); tar --sort=name -cf - bag | igzip > bag.tar.gz; rm -r bag piece"
        ));
    })
}

/// One bag of this many tiny files.
pub fn many_members(count: usize) -> String {
    once(format!("in/members-{count}"), |folder| {
        let files = (0..count)
            .map(|index| {
                (format!("box-{:04}/item-{index:07}.txt", index / 500), format!("Entry {index}.\n").into())
            })
            .collect();
        packing::write_package(&Path::new(folder).join("bag.tar.gz"), &packing::bag(&files, &["sha256"], ""));
    })
}

/// A tar.gz of `start`, then `piece` so many times, and zeros to end it.
pub fn repetitive(name: &str, start: &[u8], piece: &[u8], times: usize) -> String {
    once(format!("in/{name}"), |folder| {
        let parts = [packing::gzip(start), packing::gzip(piece).repeat(times), packing::gzip(&[0; 2048])];
        std::fs::write(format!("{folder}/{name}.tar.gz"), parts.concat()).unwrap();
    })
}

/// A zip or a tar.gz of a bag with one member of 4 GiB, which does not compress.
pub fn four_gibibytes(container: &str) -> String {
    let pack = match container {
        "zip" => "zip -0qr bag.zip bag",
        _ => "tar --sort=name -cf - bag | igzip > bag.tar.gz",
    };
    once(format!("in/four-gibibytes.{container}"), |folder| {
        let mut piece = vec![0; 16 << 20];
        fastrand::Rng::with_seed(7).fill(&mut piece);
        std::fs::write(format!("{folder}/piece"), piece).unwrap();
        shell(&format!(
            "cd {folder}; mkdir -p bag/data; for _ in $(seq 256); do cat piece; done > bag/data/large.bin
             printf 'BagIt-Version: 1.0\\nTag-File-Character-Encoding: UTF-8\\n' > bag/bagit.txt
             (cd bag; rhash --sha256 data/large.bin > manifest-sha256.txt); {pack}; rm -r bag piece"
        ));
    })
}
