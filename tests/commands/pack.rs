//! New packages.

use serde_json::{Value, json};

use crate::common::*;

fn names_and_descriptor(scratch: &Scratch, zip: &str) -> (Vec<String>, Value) {
    let files = scratch.unzipped(zip);
    (files.iter().map(|file| file.0.clone()).collect(), serde_json::from_slice(&files[0].1).unwrap())
}

#[test]
fn loose_files_become_a_package_in_the_profile() {
    let scratch = Scratch::new();
    scratch
        .package("Old Scans", &packing::files(&[("1.TIF", "a"), ("notes.txt", "b"), ("html/a.html", "c")]));
    let arguments = [
        "pack",
        "Old Scans",
        "--to",
        "out",
        "--title",
        "Maps",
        "--license",
        "CC0-1.0",
        "--keyword",
        "k",
        "--format",
        "json",
    ];
    let report = scratch.fonds(&arguments).exits(0).only();
    let (zip, id) = (report["output"].as_str().unwrap(), report["id"].as_str().unwrap());
    assert_eq!(zip, format!("out/{}.zip", uuid::Uuid::parse_str(id).unwrap()));
    let (names, descriptor) = names_and_descriptor(&scratch, zip);
    assert_eq!(names[0], "datapackage.json");
    assert!(
        ["tiff/1.TIF", "txt/notes.txt", "html/a.html"].iter().all(|name| names.contains(&name.to_string())),
        "{names:?}"
    );
    assert_eq!(
        [&descriptor["name"], &descriptor["title"], &descriptor["licenses"][0]["name"]],
        ["old-scans", "Maps", "CC0-1.0"]
    );
    let resource = json!({ "name": "tiff-1.tif", "path": "tiff/1.TIF", "mediatype": "image/tiff", "bytes": 1, "hash": format!("sha256:{}", packing::hex("sha256", b"a")) });
    assert_eq!(descriptor["resources"][0], resource);
    assert_eq!(scratch.events(zip), ["audit intact"]);
    assert_eq!(scratch.json("verify out --profile aip").exits(0).only()["verdict"], "intact");
    assert_eq!(scratch.tree("Old Scans"), ["1.TIF", "html/a.html", "notes.txt"]);
}

#[test]
fn a_descriptor_is_kept_and_completed() {
    let scratch = Scratch::new();
    let own = json!({ "id": "x", "custom": [1], "resources": [{ "name": "mine", "path": "listed.txt", "hash": packing::hex("md5", b"a") }] });
    scratch
        .write("in/datapackage.json", own.to_string())
        .write("in/listed.txt", "a")
        .write("in/loose.txt", "b");
    scratch.json("pack in --to out").exits(0);
    let (names, descriptor) = names_and_descriptor(&scratch, "out/x.zip");
    assert_eq!(names, ["datapackage.json", "listed.txt", "txt/loose.txt"]);
    assert_eq!((&descriptor["custom"], &descriptor["resources"][0]["name"]), (&json!([1]), &json!("mine")));
    says(&scratch.json("pack in --to out").exits(1).only(), "exists");
    says(
        &scratch.write("in/listed.txt", "c").json("pack in --to other").exits(1).only(),
        "checksum-mismatch",
    );
    assert!(scratch.tree("other").is_empty());
}

#[test]
fn records_and_what_they_list_stay_in_place() {
    let scratch = Scratch::new();
    scratch
        .package("in", &plain("one"))
        .write("in/SHA256SUMS", packing::checksum_list("sha256", &plain("one")));
    scratch.json("pack in --to out --id x").exits(0);
    assert_eq!(names_and_descriptor(&scratch, "out/x.zip").0, ["datapackage.json", "SHA256SUMS", "page.txt"]);
}

#[test]
fn what_cannot_be_packed_whole_is_refused() {
    let cases = [
        ("true", "no files"),
        ("echo a > a.txt; mkdir txt; echo b > txt/a.txt", "two files would become"),
        ("echo a > a.txt; ln -s a.txt b.txt", "symlink"),
        ("echo a > a.txt; mkfifo pipe", "fifo"),
        ("echo a > a.txt; echo '{' > datapackage.json", "cannot be read"),
    ];
    for (script, cause) in cases {
        let scratch = Scratch::new();
        scratch.sh(&format!("mkdir in; cd in; {script}"));
        says(&scratch.json("pack in --to out").exits(1).only(), cause);
        assert!(scratch.tree("out").is_empty());
    }
}
