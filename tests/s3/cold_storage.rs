//! What lies in cold storage is left over: it neither passes nor fails, and is never restored.

use rusty_s3::Method;

use crate::{common::*, server::Server};

impl Server {
    fn freeze(&self, key: &str) -> &Self {
        let headers = [("x-amz-storage-class", "DEEP_ARCHIVE")];
        self.request(Method::Put, key, &[], &headers, &self.get(key)).unwrap();
        self
    }

    fn restore(&self, key: &str) -> &Self {
        let request = b"<RestoreRequest><Days>1</Days></RestoreRequest>";
        self.request(Method::Post, key, &[("restore", "")], &[], request).unwrap();
        self
    }
}

/// The command must exit 3, with rows that wait for cold storage and no other error. Returns their paths.
#[track_caller]
fn left_over(scratch: &Scratch, words: &str) -> Vec<String> {
    let ran = scratch.json(words).exits(3);
    let mut rows = ran.packages();
    rows.retain(|row| !findings(row, "error").is_empty());
    assert!(!rows.is_empty(), "{words}: {}", ran.stdout);
    for row in &rows {
        assert!(findings(row, "error").iter().all(|error| error.starts_with("cold-storage")), "{row:#}");
        assert_ne!(row["verdict"], "unreadable", "{row:#}");
    }
    assert_eq!(ran.document()["summary"]["left_over"], rows.len(), "{words}");
    rows.iter().map(|row| row["path"].as_str().unwrap().into()).collect()
}

#[test]
#[ignore = "needs moto_server"]
fn whatever_is_cold_is_left_over_by_every_command_until_it_is_restored() {
    let server = Server::moto();
    // Each case has the object that goes cold, and one row that must wait for it.
    let cases = [
        ("a.tar", "a.tar"),
        ("a.tar.md5", "a.tar"),
        ("bag/data/page.txt", "bag"),
        ("bag/manifest-sha256.txt", "bag"),
        ("bag/bagit.txt", "bag"),
        ("note.txt", "note.txt"),
        ("scan.bin", "scan.bin"),
        ("MD5SUMS", "note.txt"),
    ];
    for (number, (cold, row)) in cases.into_iter().enumerate() {
        println!("{cold}");
        let scratch = server.scratch();
        let top = format!("c{number}");
        let at = |name: &str| format!("{top}/{name}");
        scratch.package(&at("a.tar"), &bag("one")).package(&at("bag"), &bag("two"));
        scratch.write(&at("note.txt"), "a note").write(&at("scan.bin"), "a scan");
        scratch.list_of(&at("a.tar.md5"), &top, &["a.tar"]).list_of(&at("MD5SUMS"), &top, &["note.txt"]);
        server.put_folder(&scratch, &top);
        let (url, row) = (format!("s3://vault/{top}"), format!("s3://vault/{}", at(row)));
        scratch.exits(&format!("verify {url}"), 0);
        let (keys, events) = (server.keys(), scratch.events(&row));

        server.freeze(&at(cold));
        for words in [
            format!("verify {url}"),
            format!("verify {url} --no-ledger"),
            format!("verify {row}"),
            format!("repair {url} --from {top}"),
            format!("copy {url} --to replica"),
        ] {
            assert!(left_over(&scratch, &words).contains(&row), "{words}");
        }
        holds(&scratch.words(&format!("verify {url}")).stdout, "next: Have the store restore it");
        scratch.exits(&format!("compare {url} {top}"), 3).exits(&format!("status {url}"), 0);
        left_over(&scratch, &format!("dispose {top} --kept-in {url}"));
        assert_eq!((server.keys(), scratch.events(&row)), (keys, events));

        server.restore(&at(cold));
        scratch.exits(&format!("verify {url}"), 0);
    }
}

#[test]
#[ignore = "needs moto_server"]
fn a_cold_member_hides_no_damage_in_the_others() {
    let server = Server::moto();
    let scratch = server.scratch();
    scratch.package("in/bag", &packing::bag(&payload(), &["sha256"], ""));
    server.put_folder(&scratch, "in");
    scratch.exits("verify s3://vault/in", 0);
    server.freeze("in/bag/data/two.txt");
    left_over(&scratch, "repack s3://vault/in --to out --keep-damaged");
    left_over(&scratch, "extract s3://vault/in/bag --to unpacked");

    let sound = scratch.read("in/bag/data/letters/one.txt");
    server.put("in/bag/data/letters/one.txt", sound.to_ascii_uppercase());
    scratch.fails("verify s3://vault/in", &["s3://vault/in/bag damaged"]);
    scratch.exits("repack s3://vault/in --to out --keep-damaged", 1);
    assert_eq!(scratch.tree("out"), [""; 0]);

    // Without its manifest, the bag is still held to its baseline.
    let other = server.scratch();
    server.put("in/bag/data/letters/one.txt", &sound).restore("in/bag/data/two.txt");
    other.exits("verify s3://vault/in", 0);
    server
        .put("in/bag/data/letters/one.txt", sound.to_ascii_uppercase())
        .freeze("in/bag/manifest-sha256.txt");
    other.fails("verify s3://vault/in", &["s3://vault/in/bag changed"]);
}

#[test]
#[ignore = "needs moto_server"]
fn a_cold_zip_or_receipt_neither_retires_its_source_nor_loses_it() {
    let server = Server::moto();
    for (to, cold) in [("one", "one/a.zip"), ("two", "two/a.zip.receipt.json")] {
        let scratch = server.scratch();
        scratch.package("in/a.tar", &bag("one")).exits(&format!("repack in --to s3://vault/{to}"), 0);
        server.freeze(cold);
        left_over(&scratch, &format!("verify s3://vault/{to}"));
        left_over(&scratch, &format!("repack in --to s3://vault/{to}"));
        left_over(&scratch, &format!("dispose in --kept-in s3://vault/{to} --yes"));
        assert_eq!(left_over(scratch.then("rm in/a.tar"), "verify in"), ["in/a.tar"]);
        server.restore(cold);
        holds(&scratch.words("verify in").exits(0).stdout, "gone after migration");
    }
}

#[test]
#[ignore = "needs moto_server"]
fn a_cold_archive_is_not_listed_migrated_or_used_for_a_repair() {
    let server = Server::moto();
    let scratch = server.scratch();
    scratch.package("in/a.tar", &bag("one")).package("in/b.zip", &bag("two")).exits("verify in", 0);
    server.put_folder(&scratch, "in").freeze("in/a.tar").freeze("in/b.zip");
    for words in ["verify", "list", "repack --to out", "repack --to out --dry-run"] {
        assert_eq!(left_over(&scratch, &format!("{words} s3://vault/in")).len(), 2, "{words}");
    }
    holds(&scratch.words("show s3://vault/in/a.tar").exits(3).stdout, "cold-storage");
    scratch.exits("cat s3://vault/in/a.tar data/page.txt", 3).exits("status s3://vault/in", 3);
    holds(&scratch.words("compare in s3://vault/in").exits(3).stdout, "s3://vault/in/a.tar (left over)");
    let pair = scratch.json("compare in/a.tar s3://vault/in/a.tar").exits(3).only();
    assert!(pair["a"]["verdict"] == "intact" && pair["b"]["verdict"].is_null(), "{pair:#}");

    scratch.package("in/a.tar", &damaged_bag());
    holds(&scratch.words("repair in --from s3://vault/in").exits(1).stdout, "cold storage");
    assert!(server.request(Method::Get, "in/a.tar", &[], &[], b"").is_err());
}

#[test]
#[ignore = "needs moto_server"]
fn a_cold_list_is_no_copy_for_a_repair_until_it_is_restored() {
    let server = Server::moto();
    let scratch = server.scratch();
    scratch.package("in/a.tar", &bag("one")).list_of("in/MD5SUMS", "in", &["a.tar"]).exits("verify in", 0);
    server.put_folder(&scratch, "in").freeze("in/MD5SUMS");
    let list = scratch.read("in/MD5SUMS");
    let ran = scratch.then("rm in/MD5SUMS").words("repair in --from s3://vault/in");
    holds(&ran.stdout, "s3://vault/in/MD5SUMS is not taken: it lies in cold storage");

    server.restore("in/MD5SUMS");
    assert_eq!(scratch.exits("repair in --from s3://vault/in", 0).read("in/MD5SUMS"), list);
}
