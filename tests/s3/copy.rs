//! `copy` and `repack --copy-rest` into a bucket, out of one, and between two.

use crate::{common::*, relay::Relay, server::Server};

const NOTHING: [&str; 0] = [];

fn without_scratch_space(server: &Server) -> Scratch {
    let mut scratch = server.scratch();
    scratch.environment.push(("TMPDIR", "/nowhere".into()));
    scratch
}

#[test]
#[ignore = "needs minio"]
fn a_collection_comes_back_from_two_buckets_as_it_was() {
    let server = Server::minio();
    let scratch = without_scratch_space(&server);
    scratch.package("in/large.tar", &heavy_bag(9 << 20)).package("in/a b+c/bag", &bag("one"));
    scratch.write("in/note.txt", "note").write("in/nothing.txt", "");
    scratch.then(
        "mkdir in/empty 'in/a b+c/bag/data/void'; chmod 600 in/note.txt in/a*/bag/data/page.txt
         find in -type f -exec touch -d '2001-02-03 04:05:06.789' {} +",
    );
    scratch.exits("copy in --to s3://vault/one --dry-run", 0);
    assert_eq!(server.keys(), NOTHING);

    scratch.exits("copy in --to s3://vault/one", 0).exits("copy s3://vault/one --to s3://vault/two", 0);
    assert_eq!(scratch.json("verify s3://vault/two --due 1y").exits(0).each("verdict"), NOTHING);
    scratch.exits("copy s3://vault/two --to back", 0).then("diff -r in back");
    let times_and_modes = |top| scratch.sh(&format!("find {top} -type f -printf '%P %T@ %m\\n' | sort"));
    assert_eq!(times_and_modes("back"), times_and_modes("in"));

    let again = scratch.json("copy in --to s3://vault/one").exits(0).each("outcome");
    assert_eq!(again, ["in/a b+c/bag done-before", "in/large.tar done-before"]);
    assert_eq!(server.keys_in("one/"), server.keys_in("two/"));
    assert_eq!(server.open_uploads(), NOTHING);
}

#[test]
#[ignore = "needs minio"]
fn what_fails_or_does_not_fit_a_bucket_is_not_begun() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("in/bad", &damaged_bag()).package("in/bad.tar", &damaged_bag());
    scratch.package("in/good.tar", &bag("1")).package("in/latin", &bag("2")).package("in/linked", &bag("3"));
    scratch.then("ln -s bagit.txt in/linked/link; touch in/latin/$(printf '\\351') in/$(printf '\\351').txt");
    let rows = scratch.json("copy in --to s3://vault/out").exits(1);
    for cause in ["fails its audit", "must be UTF-8", "a bucket cannot hold"] {
        holds(&rows.stdout, cause);
    }
    assert_eq!(rows.each("outcome").iter().filter(|row| row.ends_with(" refused")).count(), 5);
    assert_eq!(server.keys(), ["out/good.tar"]);
}

#[test]
#[ignore = "needs minio"]
fn a_source_that_changes_after_its_audit_gets_no_name() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("in/bag", &bag("one"));
    let change = || _ = scratch.write("in/bag/data/page.txt", "two");
    let ran =
        scratch.pause_at(&server, "copy in --to s3://vault/out", |it| it.is("PUT", "bagit.txt"), change);
    says(&ran.exits(1).only(), "changed while");
    assert_eq!(server.keys_in("out/bag/data"), NOTHING);
}

#[test]
#[ignore = "needs minio"]
fn a_killed_copy_never_looks_finished_and_the_next_run_completes_it() {
    let server = Server::minio();
    for writes in 1.. {
        let scratch = without_scratch_space(&server);
        scratch.package("bag", &heavy_bag(9 << 20)).write("bag/unlisted.txt", "tag").then("mkdir bag/void");
        let (out, copy) = (format!("s3://vault/{writes}"), format!("copy bag --to s3://vault/{writes}"));
        if !scratch.kill_after(&server, writes, &copy) {
            assert!(writes > 10);
            break;
        }
        let keys = server.keys_in(&format!("{writes}/bag/"));
        if !keys.is_empty() && !keys.contains(&"data/scan.bin".into()) {
            assert_eq!(scratch.json(&format!("verify {out} --no-ledger")).exits(1).packages().len(), 1);
        }
        scratch.exits(&copy, 0).expect(&format!("verify {out}"), 0, &[&format!("{out}/bag intact")]);
        assert_eq!(
            server.keys_in(&format!("{writes}/bag/")).len(),
            scratch.tree("bag").len() + 1,
            "{writes}"
        );
        assert_eq!(server.open_uploads(), NOTHING, "{writes}");
    }
}

#[test]
#[ignore = "needs minio"]
fn only_an_update_replaces_and_it_keeps_what_was_there() {
    let server = Server::minio();
    let scratch = without_scratch_space(&server);
    scratch
        .package("in/a.tar", &bag("one"))
        .package("in/bag", &bag("two"))
        .exits("copy in --to s3://vault/out", 0);
    let spoil = || _ = server.put("out/a.tar", "other").put("out/bag/data/extra", "extra");
    spoil();
    let refused = scratch.json("copy in --to s3://vault/out").exits(1).each("outcome");
    assert_eq!(refused, ["in/a.tar refused", "in/bag refused"]);

    let relay = Relay::denying(&server, |request| request.is("PUT", "quarantine"));
    scratch.start_through(&relay, "copy in --to s3://vault/out --update").finish().exits(1);
    assert_eq!([server.get("out/a.tar"), server.get("out/bag/data/extra")], [b"other", b"extra"]);

    scratch.exits("copy in --to s3://vault/out --update", 0).exits("verify s3://vault/out", 0);
    assert_eq!([server.quarantined("a.tar"), server.quarantined("data/extra")], [[b"other"], [b"extra"]]);

    spoil();
    scratch
        .exits("copy in --to s3://vault/out --update --quarantine kept", 0)
        .exits("verify s3://vault/out", 0);
    assert_eq!(scratch.sh("cat kept/*/a.tar kept/*/bag/data/extra"), "otherextra");

    scratch.write("disk/a.tar", "third").write("disk/bag/more", "fourth");
    scratch.exits("copy in --to disk --update --quarantine s3://vault/quarantine", 0).then("diff -r in disk");
    assert_eq!(server.quarantined("bag/more"), [b"fourth"]);
    assert!(server.quarantined("a.tar").contains(&b"third".into()));
}

#[test]
#[ignore = "needs minio"]
fn what_is_written_during_an_update_is_not_replaced() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("in/a.tar", &bag("one"));
    server.put("out/a.tar", "old");
    let write = || _ = server.put("out/a.tar", "new");
    scratch
        .pause_at(&server, "copy in --to s3://vault/out --update", |it| it.is("PUT", "quarantine"), write)
        .exits(1);
    assert_eq!(server.get("out/a.tar"), b"new");
}

#[test]
#[ignore = "needs minio"]
fn prefixes_overlap_by_whole_names_and_an_emptied_one_is_not_filled_unasked() {
    let server = Server::minio();
    let scratch = server.scratch();
    server.put_folder(scratch.package("in/a.tar", &bag("one")), "in");
    for to in ["s3://vault/in/below", "s3://vault", "s3://vault/x/../in/"] {
        holds(&scratch.words(&format!("copy s3://vault/in --to {to}")).exits(2).stderr, "overlaps");
    }
    scratch.exits("copy s3://vault/in --to s3://vault/inner", 0);
    server.delete("inner/a.tar");
    says(&scratch.json("copy s3://vault/in --to s3://vault/inner").exits(1).only(), "--yes");
    scratch.exits("copy s3://vault/in --to s3://vault/inner --yes", 0);
}

#[test]
#[ignore = "needs minio"]
fn a_migration_with_the_rest_and_a_new_package_survive_an_unreliable_store() {
    let server = Server::minio();
    let relay = Relay::unreliable(&server);
    let scratch = relay.scratch();
    scratch.package("in/a.tar", &bag("one")).package("in/bag", &bag("two")).write("scans/1.txt", "1");
    scratch.exits("repack in --to s3://vault/out --only tar --copy-rest", 0);
    scratch.exits("pack scans --to s3://vault/out --bag --id new", 0);
    let rows = ["a.zip", "bag", "new.zip"].map(|name| format!("s3://vault/out/{name} intact"));
    assert_eq!(scratch.json("verify s3://vault/out").exits(0).each("verdict"), rows);
}

#[test]
#[ignore = "needs minio"]
fn a_copy_that_reads_back_wrong_does_not_stay() {
    let server = Server::minio();
    let relay = Relay::to(&server, |request, upstream| {
        let mut response = upstream.ask(&request)?;
        if request.is("GET", "/out/a.tar") {
            response.body[100] ^= 1;
        }
        Some(response)
    });
    let scratch = relay.scratch();
    scratch.package("in/a.tar", &bag("one"));
    assert_eq!(scratch.json("copy in --to s3://vault/out").exits(1).each("outcome"), ["in/a.tar failed"]);
    assert_eq!(server.keys(), NOTHING);
}

#[test]
#[ignore = "needs minio"]
fn nothing_is_fetched_more_often_than_the_proof_needs() {
    const SIZE: u64 = 4 << 20;
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("in/bag", &heavy_bag(SIZE as usize));
    let cases = [
        ("in --to s3://vault/one", 1),
        ("in --to s3://vault/one", 1),
        ("s3://vault/one --to back", 1),
        ("s3://vault/one --to s3://vault/two", 3),
        ("s3://vault/one --to s3://vault/two", 2),
    ];
    for (sides, times) in cases {
        let document = scratch.json(&format!("copy {sides}")).exits(0).document();
        let fetched = document["summary"]["object_storage"]["bytes_fetched"].as_u64().unwrap();
        assert_eq!(fetched / SIZE, times, "{sides}");
    }
}

#[test]
#[ignore = "needs minio"]
fn a_package_that_another_program_has_begun_is_completed() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("bag", &bag("one"));
    server.put("out/bag/data/", "").put("out/bag/bagit.txt", scratch.read("bag/bagit.txt"));
    scratch.exits("copy bag --to s3://vault/out", 0).expect(
        "verify s3://vault/out",
        0,
        &["s3://vault/out/bag intact"],
    );
}

#[test]
#[ignore = "needs minio"]
fn a_slow_upload_does_not_hold_up_the_other_files() {
    let server = Server::minio();
    let scratch = server.scratch();
    for number in 0..40 {
        scratch.write(&format!("in/{number}.txt"), format!("{number}"));
    }
    let others_arrive = || wait_until(|| server.keys().len() == 39);
    scratch
        .pause_at(&server, "copy in --to s3://vault/out --jobs 1", |it| it.is("PUT", ".txt"), others_arrive)
        .exits(0);
    assert_eq!(server.keys().len(), 40);
}
