//! `extract` into a bucket.

use crate::{common::*, relay::Relay, server::Server};

#[test]
#[ignore = "needs minio"]
fn members_are_verified_and_overwrite_nothing() {
    let server = Server::minio();
    let relay = Relay::unreliable(&server);
    let scratch = relay.scratch();
    scratch.package("bad.tar", &damaged_bag()).exits("extract bad.tar --to s3://vault/bad", 1);
    assert_eq!(server.keys_in("bad/data/"), ["page.txt.damaged"]);

    let entries = [
        (Regular, &b"a"[..], "one"),
        (Link, b"hard", "a"),
        (Symlink, b"soft", "a"),
        (Directory, b"empty/", ""),
        (Regular, b"\xe9", "latin"),
        (Regular, b"../up", "up"),
        (Regular, b"taken", "two"),
        (Regular, b"file/below", "three"),
        (Regular, b"folder", "four"),
    ];
    server.put("out/taken", "mine").put("out/file", "mine").put("out/folder/x", "mine");
    let row = scratch
        .write("odd.tar", odd_tar(&entries))
        .json("extract odd.tar --to s3://vault/out")
        .exits(1)
        .only();
    for cause in ["a bucket cannot hold", "must be UTF-8", "climbs", "exists already"] {
        says(&row, cause);
    }
    assert_eq!(server.keys_in("out/"), ["a", "empty/", "file", "folder/x", "hard", "taken"]);
    assert_eq!([server.get("out/taken"), server.get("out/file")], [b"mine", b"mine"]);
    assert_eq!(server.get("out/hard"), b"one");
}

#[test]
#[ignore = "needs minio"]
fn a_package_that_is_half_extracted_fails_its_audit() {
    let server = Server::minio();
    let mut scratch = server.scratch();
    scratch.package("a.tar", &bag("one")).then("mkdir tmp");
    scratch.environment.push(("TMPDIR", scratch.path("tmp").to_str().unwrap().into()));
    for writes in 3.. {
        let was_killed =
            scratch.kill_after(&server, writes, &format!("extract a.tar --to s3://vault/{writes}"));
        let is_whole = server.keys_in(&format!("{writes}/")).len() == bag("one").len();
        scratch.exits(&format!("verify s3://vault/{writes} --no-ledger"), if is_whole { 0 } else { 1 });
        if !was_killed {
            assert!(is_whole && writes > 5);
            break;
        }
    }
}
