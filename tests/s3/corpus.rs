//! Packages that other projects wrote get the same reports from a bucket as from a disk.

use serde_json::Value;

use crate::{common::*, server::Server, support::corpus};

fn verdicts_and_findings(scratch: &Scratch, top: &str, paths: &[&str]) -> Vec<String> {
    let summed_up = |package: &Value| {
        let codes = ["error", "warning"].map(|severity| findings(package, severity));
        let path = package["path"].as_str().unwrap().strip_prefix(top).unwrap();
        format!("{path} {} {} {codes:?}", package["verdict"], package["standards"])
    };
    let mut command = scratch.command(FONDS);
    command.args(["verify", "--no-ledger", "--format", "json"]);
    command.args(paths.iter().map(|path| format!("{top}{path}")));
    Ran::from(command.output().unwrap()).packages().iter().map(summed_up).collect()
}

#[test]
#[ignore = "needs minio and the public corpus"]
fn the_corpus_is_judged_in_a_bucket_as_on_a_disk() {
    let server = Server::minio();
    let scratch = server.scratch();
    // A bucket has no links and no empty folders, so the disk's side must do without them too.
    let corpus_path = corpus("").display().to_string();
    scratch.sh(&format!(
        "cp -R '{corpus_path}' c; chmod -R u+w c; find c -type l -delete -o -type d -empty -delete"
    ));
    server.put_folder(&scratch, "c");

    let tables =
        ["c/expected.tsv", "c/expected-more.tsv"].map(|name| String::from_utf8(scratch.read(name)).unwrap());
    let rows = tables.iter().flat_map(|table| table.lines().skip(1));
    let mut paths: Vec<&str> = rows.filter_map(|row| row.split('\t').next()).collect();
    paths.retain(|path| scratch.path("c").join(path).exists());

    let on_disk = verdicts_and_findings(&scratch, "c/", &paths);
    let in_bucket = verdicts_and_findings(&scratch, "s3://vault/c/", &paths);
    for (on_disk, in_bucket) in on_disk.iter().zip(&in_bucket) {
        assert_eq!(on_disk, in_bucket);
    }
    assert!(on_disk.len() == in_bucket.len() && on_disk.len() > 240, "{} {}", on_disk.len(), in_bucket.len());
}
