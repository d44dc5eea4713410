//! `repair` of a bucket, and from one.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::{
    common::*,
    relay::{Message, Relay},
    server::Server,
};

/// Copies `good` to this prefix, and damages it there. Returns the bytes of the damaged tar.
fn damaged_replica(server: &Server, scratch: &Scratch, prefix: &str) -> Vec<u8> {
    scratch
        .package("good/a.tar", &heavy_bag(9000))
        .package("good/bag", &bag("two"))
        .then("mkdir good/bag/void");
    scratch.exits(&format!("copy good --to s3://vault/{prefix}"), 0);
    let mut rotten = scratch.read("good/a.tar");
    let middle = rotten.len() / 2;
    rotten[middle] ^= 1;
    server.put(&format!("{prefix}/a.tar"), &rotten).put(&format!("{prefix}/bag/data/page.txt"), "rot");
    server.put(&format!("{prefix}/bag/data/new/added"), "added").delete(&format!("{prefix}/bag/void/"));
    rotten
}

#[test]
#[ignore = "needs minio"]
fn a_bucket_is_mended_through_faults_and_nothing_is_destroyed() {
    let server = Server::minio();
    let scratch = server.scratch();
    let rotten = damaged_replica(&server, &scratch, "main");
    let repair = "repair s3://vault/main --from good --changed";

    let relay = Relay::denying(&server, |request| request.is("PUT", "quarantine"));
    scratch.start_through(&relay, repair).finish().exits(1);
    assert!(server.get("main/a.tar") == rotten && server.get("main/bag/data/new/added") == b"added");

    scratch.start_through(&Relay::unreliable(&server), repair).finish().exits(0);
    assert!(server.quarantined("a.tar") == [rotten]);
    assert_eq!(server.quarantined("page.txt"), [b"rot"]);
    assert_eq!(server.quarantined("new/added"), [b"added"]);
    scratch.exits("copy s3://vault/main --to back", 0).then("diff -r good back");
}

#[test]
#[ignore = "needs minio"]
fn a_killed_repair_loses_nothing_and_the_next_run_finishes() {
    let server = Server::minio();
    for writes in 1.. {
        let scratch = server.scratch();
        let rotten = damaged_replica(&server, &scratch, &format!("{writes}"));
        let repair = format!("repair s3://vault/{writes} --from good --changed");
        if !scratch.kill_after(&server, writes, &repair) {
            assert!(writes > 8);
            break;
        }
        scratch.exits(&repair, 0).exits(&format!("verify s3://vault/{writes}"), 0);
        let kept =
            server.keys().into_iter().filter(|key| key.starts_with(&format!("{writes}/.fonds-quarantine/")));
        let kept: Vec<Vec<u8>> = kept.map(|key| server.get(&key)).collect();
        assert!([rotten, b"rot".into(), b"added".into()].iter().all(|old| kept.contains(old)), "{writes}");
    }
}

#[test]
#[ignore = "needs minio"]
fn a_disk_is_mended_from_a_bucket_with_its_times_and_modes() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("main/a.tar", &bag("one")).package("main/bag", &bag("two"));
    scratch.then("chmod 600 main/a.tar; touch -d 2001-02-03 main/a.tar main/bag/data/page.txt");
    let times_and_modes = || scratch.sh("find main -type f -printf '%P %T@ %m\\n' | sort");
    let before = times_and_modes();
    scratch.exits("copy main --to s3://vault/dark", 0);
    scratch
        .write("main/bag/data/page.txt", "rot")
        .write("main/bag/data/added", "added")
        .then("rm main/a.tar");

    scratch.exits("repair main --from s3://vault/dark --changed --quarantine s3://vault/quarantine", 0);
    assert_eq!(times_and_modes(), before);
    assert_eq!(server.quarantined("page.txt"), [b"rot"]);
    assert_eq!(server.quarantined("added"), [b"added"]);
}

#[test]
#[ignore = "needs minio"]
fn two_damaged_objects_give_the_original() {
    let server = Server::minio();
    let scratch = server.scratch();
    let mut rotten = damaged_replica(&server, &scratch, "main");
    let original = scratch.read("good/a.tar");
    rotten.clone_from(&original);
    rotten[original.len() / 2 + 1500] ^= 1;
    server.put("dark/a.tar", rotten);
    scratch.exits("repair s3://vault/main/a.tar --from s3://vault/dark --quarantine kept", 0);
    assert!(server.get("main/a.tar") == original);
    assert_eq!(scratch.tree("kept").len(), 1);
}

#[test]
#[ignore = "needs minio"]
fn what_is_written_during_a_repair_is_not_replaced() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("good/a.tar", &heavy_bag(9 << 20)).exits("copy good --to s3://vault/main", 0);
    server.put("main/a.tar", "rot");
    let write = || _ = server.put("main/a.tar", "new");
    scratch
        .pause_at(&server, "repair s3://vault/main --from good", |it| it.is("PUT", "partNumber"), write)
        .exits(1);
    assert_eq!(server.get("main/a.tar"), b"new");
}

#[test]
#[ignore = "needs minio"]
fn what_is_written_between_two_attempts_is_not_replaced() {
    let server = Arc::new(Server::minio());
    for words in ["repair s3://vault/main --from good", "copy good --to s3://vault/main --update"] {
        let scratch = server.scratch();
        server.delete("main/a.tar");
        scratch.package("good/a.tar", &bag("one")).exits("copy good --to s3://vault/main", 0);
        server.put("main/a.tar", "rot");
        let (store, has_written) = (Arc::downgrade(&server), AtomicBool::new(false));
        let relay = Relay::to(&server, move |request, upstream| {
            if request.is("PUT", " /vault/main/a.tar?") && !has_written.swap(true, Relaxed) {
                store.upgrade()?.put("main/a.tar", "new");
                return Some(Message::error(503, "SlowDown"));
            }
            upstream.ask(&request)
        });
        scratch.start_through(&relay, words).finish().exits(1);
        assert_eq!(server.get("main/a.tar"), b"new", "{words}");
    }
}
