//! What a kind of storage could get wrong by itself: the bytes of each container, the forms of a path, and the way
//! in which each output spells it.

use serde_json::{Value, json};

use crate::{common::*, place::*};

/// A package of each standard, whose top folder is called `p`.
fn of_each_standard() -> [(&'static str, Files); 9] {
    let listed = [vec![("MD5SUMS".into(), packing::checksum_list("md5", &payload()))], payload()].concat();
    [
        ("bagit", packing::bag(&payload(), &["md5", "sha256"], "")),
        ("checksums", listed),
        ("datapackage", packing::data_package(&payload(), json!({ "name": "p" }))),
        ("mets", packing::mets(&payload(), "mets-id", "Letters")),
        ("mhl", packing::mhl(&payload(), 2)),
        ("ocfl", packing::ocfl(&payload(), "urn:ocfl-id")),
        ("opex", packing::opex(&payload(), "p", "opex-id", "Letters")),
        ("rocrate", packing::ro_crate(&payload(), "urn:crate-id", "Letters")),
        ("wacz", packing::wacz(&web_archive(), json!({}))),
    ]
}

fn web_archive() -> Files {
    packing::files(&[
        ("archive/two.txt.warc", "WARC/1.1\r\n"),
        ("indexes/index.cdx", "index\n"),
        ("pages/pages.jsonl", "{\"format\":\"json-pages-1.0\",\"id\":\"pages\",\"title\":\"All\"}\n"),
    ])
}

pub fn every_standard_is_judged_in_every_container(store: &Store) {
    let place = store.place();
    let (mut sound, mut damaged) = (Vec::new(), Vec::new());
    for (standard, files) in of_each_standard() {
        let mut rotten = files.clone();
        let is_content = |name: &str| name.ends_with("two.txt") || name.ends_with(".warc");
        rotten.iter_mut().find(|(name, _)| is_content(name)).unwrap().1[0] ^= 1;
        let archives = packing::ARCHIVES.map(|extension| format!("{extension}/p.{extension}"));
        for name in archives.iter().map(String::as_str).chain(["unpacked/p"]) {
            if standard == "wacz" && !name.ends_with("zip") {
                continue;
            }
            let (good, bad) = (format!("sound/{standard}/{name}"), format!("damaged/{standard}/{name}"));
            place.package(&good, &files).package(&bad, &rotten);
            sound.push(format!("{good} intact"));
            damaged.push(format!("{bad} damaged"));
        }
    }
    sound.sort();
    damaged.sort();
    assert_eq!(place.json("verify sound").exits(0).each("verdict"), sound);
    assert_eq!(place.json("verify damaged").exits(1).each("verdict"), damaged);
}

pub fn every_container_shows_a_flipped_bit_a_cut_and_an_empty_file(store: &Store) {
    let place = store.place();
    for extension in packing::ARCHIVES {
        let bytes = packing::archive(extension, &heavy_bag(100_000));
        let flipped = format!("c/flipped.{extension}");
        place.write(&flipped, &bytes).corrupt(&flipped);
        place
            .write(&format!("c/cut.{extension}"), &bytes[..50_000])
            .write(&format!("c/empty.{extension}"), "");
    }
    let summary = &place.json("verify c").exits(1).document()["summary"];
    assert_eq!(summary["verdicts"], json!({ "damaged": 3 * packing::ARCHIVES.len() }));
}

pub fn every_container_is_listed_shown_and_unpacked(store: &Store) {
    let place = store.place();
    let files = packing::data_package(&payload(), json!({ "name": "maps", "title": "Harbour" }));
    let archives = packing::ARCHIVES.map(|extension| format!("c/a.{extension}"));
    for path in archives.iter().map(String::as_str).chain(["c/unpacked"]) {
        place.package(path, &files);
        assert_eq!(place.json(&format!("list {path}")).exits(0).only()["title"], "Harbour");
        let shown = place.json(&format!("show {path}")).exits(0).only();
        assert_eq!([&shown["path"], &shown["members"]], [&json!(path), &json!(3)]);
        assert_eq!(place.words(&format!("cat {path} two.txt")).exits(0).stdout, "The second.\n");
        place.exits(&format!("cat {path} nothing"), 1).exits(&format!("extract {path} --to disk/{path}"), 0);
        assert!(files.iter().all(|(name, bytes)| place.read(&format!("disk/{path}/{name}")) == *bytes));
    }
}

pub fn every_form_of_a_path_means_the_same_packages(store: &Store) {
    let place = store.place();
    place.package("c/a.tar", &bag("a")).package("c/bag", &bag("b")).package("c-other/b.tar", &bag("c"));
    place.expect("verify c/", 0, &["c/a.tar intact", "c/bag intact"]);
    place.expect("verify c/a.tar", 0, &["c/a.tar intact"]).exits("verify c/bag/", 0).exits("verify c/a", 2);
    for path in ["c", "c//", "./c", "c/bag/..", "c-other/../c"] {
        let ran = place.json(&format!("verify {path} --due 1y")).exits(0);
        assert_eq!(ran.document()["summary"]["not_due"], 2, "{path}");
    }

    let top = place.argument("");
    let tops = if place.is_bucket() { [top.as_str(), top.trim_end_matches('/')] } else { [".", "./"] };
    place.write("deed.txt", "deed").remove("c/a.tar");
    for top in tops {
        let ran = place.fonds(&["verify", top, "--format", "json"]).exits(1);
        let rows = ["c-other/b.tar intact", "c/a.tar missing", "c/bag intact"];
        assert_eq!(ran.each("verdict"), rows.map(|row| format!("{}/{row}", top.trim_end_matches('/'))));
    }
    assert_eq!(place.json("history").packages().len(), 3);
}

pub fn odd_names_are_kept_as_they_are(store: &Store) {
    let place = store.place();
    let names = ["50%25", "Icon\r", "a b", "a+b", "q?#&=", "\u{e9}"];
    for name in names {
        place.package(&format!("c/{name}.tar"), &bag(name)).package(&format!("c/{name}/bag"), &bag(name));
    }
    assert_eq!(place.json("verify c").exits(0).packages().len(), 2 * names.len());
    for name in names {
        let path = place.argument(&format!("c/{name}.tar"));
        assert_eq!(place.fonds(&["cat", &path, "data/page.txt"]).exits(0).stdout, name);
    }
    place.remove("c/a+b.tar").fails("verify c", &["c/a+b.tar missing"]);
}

pub fn a_new_version_of_the_same_size_is_due_and_is_listed_afresh(store: &Store) {
    let place = store.place();
    let titled = |title| packing::data_package(&payload(), json!({ "name": "a", "title": title }));
    place.package("c/a.tar", &titled("old")).package("c/b", &titled("old")).write("c/deed", "good");
    place.exits("list c", 0).exits("verify c", 0).expect("verify c --due 1y", 0, &[]);
    for path in ["c/a.tar", "c/b"] {
        place.expect(&format!("verify {path} --due 1y"), 0, &[]).exits(&format!("status {path} --due 1y"), 0);
    }
    place.package("c/a.tar", &titled("new")).package("c/b", &titled("new")).write("c/deed", "evil");
    assert_eq!(place.json("list c").each("title"), ["c/a.tar new", "c/b new"]);
    place.expect("verify c --due 1y", 1, &["c/a.tar changed", "c/b changed", "c/deed changed"]);
}

/// A collection that has had a move, a migration, a loss, damage, and a list that names nothing.
fn eventful(store: &Store) -> Place {
    let place = store.place();
    place.package("c/old.tar", &bag("a")).package("c/lost.tar", &bag("b")).bare("c/x/bad.tar", "good");
    place.package("c/bag", &bag("c")).list_of("c/MD5SUMS", "c", &["lost.tar", "x/bad.tar"]);
    place
        .exits("verify c", 0)
        .rename("c/old.tar", "c/a.tar")
        .exits("verify c", 0)
        .exits("repack c --to o", 0);
    place.rename("c/lost.tar", "desk/lost.tar").exits("verify desk", 0).bare("c/x/bad.tar", "evil");
    place.write("c/other.md5", packing::checksum_list("md5", &payload())).write("c/.hidden", "");
    place
}

pub fn every_format_spells_a_path_as_it_was_given(store: &Store) {
    let place = eventful(store);
    let path = place.argument("c");
    let cases = [
        ("verify", 1, "html premis"),
        ("history", 0, "html premis"),
        ("status", 1, "html prometheus"),
        ("list", 0, ""),
    ];
    for (command, status, own_formats) in cases {
        for format in ["table", "json", "jsonl", "csv"].into_iter().chain(own_formats.split_whitespace()) {
            let printed = place.fonds(&[command, &path, "--format", format]).exits(status).stdout;
            let expected = if format == "prometheus" { format!("{path}\"") } else { format!("{path}/a.tar") };
            holds(&printed.replace("&#x2f;", "/"), &expected);
        }
    }
    for command in ["history", "history o", "verify o", "compare c o", "repack c --to o", "show c/bag"] {
        for format in ["table", "json", "csv"] {
            assert_ne!(place.words(&format!("{command} --format {format}")).status, Some(2), "{command}");
        }
    }
    for command in ["verify", "list", "show", "status", "history", "accept --reason r"] {
        holds(&place.words(&format!("{command} typo/a.tar")).exits(2).stderr, " typo/a.tar: ");
    }
    let receipt = String::from_utf8(place.read("o/a.zip.receipt.json")).unwrap();
    assert!(receipt.contains("a.tar") && !receipt.contains("/s3:"), "{receipt}");
}

pub fn a_summary_counts_requests_and_bytes_only_for_a_bucket(store: &Store) {
    let place = store.place();
    place.package("c/a.tar", &bag("a"));
    let commands = [
        "verify c",
        "list c",
        "show c/a.tar",
        "status c",
        "compare c c",
        "accept c --reason r",
        "repack c --to o",
    ];
    for command in commands {
        let traffic = place.json(command).exits(0).document()["summary"]["object_storage"].clone();
        let table = place.words(command).exits(0).stdout;
        assert_eq!(table.contains("Object storage: "), place.is_bucket(), "{command}: {table}");
        if place.is_bucket() {
            let counts = ["requests", "bytes_fetched"].map(|key| traffic[key].as_u64().unwrap());
            assert!(counts.iter().all(|&count| count > 0), "{command}: {traffic}");
        } else {
            assert_eq!(traffic, Value::Null, "{command}");
        }
    }
}

pub fn a_plan_gives_the_free_space_only_of_a_disk(store: &Store) {
    let place = store.place();
    place.package("disk/a.tar", &bag("a"));
    let plan = "repack disk --to o --dry-run";
    assert_eq!(place.json(plan).exits(0).document()["summary"]["free_space"].is_null(), place.is_bucket());
    let table = place.words(plan).exits(0).stdout;
    holds(&table, "Nothing was written.");
    assert_eq!(table.contains(" is free"), !place.is_bucket(), "{table}");
    assert!(place.tree("o").is_empty());
}

#[test]
#[ignore = "needs minio"]
fn a_path_without_a_bucket_is_no_pass() {
    let place = Store::bucket().place();
    place.package("known.tar", &bag("a")).exits("verify known.tar", 0).package("new.tar", &damaged_bag());
    let ran = place.fonds(&["verify", "s3://"]);
    assert_ne!(ran.status, Some(0));
    holds(&(ran.stdout + &ran.stderr), "a bucket must be named");
}

#[test]
fn what_must_be_a_local_file_is_refused_in_a_bucket() {
    // Nothing listens at this endpoint, and no request is needed.
    let scratch = crate::server::scratch_at(crate::server::free_port());
    scratch.package("a.tar", &bag("a"));
    for command in [
        "verify a.tar --ledger s3://vault/l",
        "list a.tar --ledger s3://vault/l",
        "history --ledger s3://vault/l",
        "verify a.tar --baselines s3://vault/l",
        "ledger merge s3://vault/l",
    ] {
        holds(
            &scratch.words(command).exits(2).stderr,
            "s3://vault/l is in an object store, but must be a local",
        );
    }
    holds(&scratch.words("man --to s3://vault/man").exits(2).stderr, "only to a disk");
    assert_eq!(scratch.tree(""), ["a.tar"]);
}
