//! Egress and requests are billed, and each request takes a round trip. So these tests count both.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use rustix::process::Signal;
use serde_json::Value;

use crate::{common::*, relay::Relay, server::Server};

const MIB: usize = 1 << 20;

#[derive(Debug)]
struct Traffic {
    requests: u64,
    bytes: usize,
}

fn traffic_of(ran: &Ran) -> Traffic {
    let document = ran.document();
    let count = |name: &str| document["summary"]["object_storage"][name].as_u64().unwrap();
    Traffic { requests: count("requests"), bytes: count("bytes_fetched") as usize }
}

/// Files that do not compress, with these extensions in turn.
fn files(count: usize, size: usize, extensions: &[&str]) -> Files {
    let name = |index: usize| format!("item-{index:05}.{}", extensions[index % extensions.len()]);
    (0..count).map(|index| (name(index), noise(index as u64, size))).collect()
}

fn with_sidecars(files: &Files) -> Files {
    let with_sidecar = |file: &(String, Vec<u8>)| {
        [file.clone(), (format!("{}.md5", file.0), packing::checksum_list("md5", &vec![file.clone()]))]
    };
    files.iter().flat_map(with_sidecar).collect()
}

/// Audits a folder of the scratch and its twin in the bucket, which must come to the same.
#[track_caller]
fn verify_on_both(scratch: &Scratch, folder: &str) -> Traffic {
    let on_disk = scratch.json(&format!("verify {folder} --no-ledger"));
    let in_bucket = scratch.json(&format!("verify s3://vault/{folder} --no-ledger"));
    assert_eq!(in_bucket.status, on_disk.status, "{folder}: {}", in_bucket.stdout);
    let outcome = |ran: &Ran| {
        let of_package = |package: &Value| {
            (package["verdict"].clone(), findings(package, "error"), findings(package, "warning"))
        };
        ran.packages().iter().map(of_package).collect::<Vec<_>>()
    };
    assert_eq!(outcome(&in_bucket), outcome(&on_disk), "{folder}");
    traffic_of(&in_bucket)
}

#[track_caller]
fn assert_fetched_once(traffic: &Traffic, size: usize, most_requests: u64, what: &str) {
    assert!(traffic.bytes < size + size / 20, "{what}: {traffic:?} for {size} bytes");
    assert!(traffic.requests <= most_requests, "{what}: {traffic:?}");
}

#[test]
#[ignore = "needs minio"]
fn an_audit_fetches_each_byte_about_once() {
    let server = Server::minio();
    let scratch = server.scratch();
    let scans = files(30, 400_000, &["tif"]);
    let bag = packing::bag(&scans, &["sha256"], "");
    let small = |extensions| files(1500, 8000, extensions);
    let mut packages: Vec<(String, Files)> = ["zip", "tar", "tar.gz", "tar.zst", "tar.lz4", "7z"]
        .map(|kind| (format!("bag.{kind}"), bag.clone()))
        .into();
    let others = [
        ("md5.tar", packing::bag(&scans, &["md5"], "")),
        ("mets.zip", packing::mets(&scans, "id", "title")),
        ("ocfl.zip", packing::ocfl(&scans, "id")),
        ("tables.zip", packing::bag(&small(&["csv", "tif"]), &["md5"], "")),
        ("xml.zip", packing::bag(&small(&["xml"]), &["sha256"], "")),
        ("sidecars.zip", with_sidecars(&small(&["tif"]))),
        ("opex.zip", packing::under("top", &packing::opex(&small(&["tif"]), "top", "id", "title"))),
    ];
    packages.extend(others.map(|(name, files)| (name.into(), files)));
    for (index, (name, files)) in packages.iter().enumerate() {
        let path = format!("{index}/{name}");
        scratch.package(&path, files);
        let bytes = scratch.read(&path);
        server.put(&path, &bytes);
        assert_fetched_once(&verify_on_both(&scratch, &path), bytes.len(), 40, name);
    }
}

#[test]
#[ignore = "needs minio"]
fn a_checksum_or_a_receipt_beside_a_zip_costs_no_second_fetch() {
    let server = Server::minio();
    let scratch = server.scratch();
    let bag = packing::bag(&files(30, 800_000, &["tif"]), &["sha256"], "");
    scratch.package("listed/bag.zip", &bag).list_of("listed/SHA256SUMS", "listed", &["bag.zip"]);
    scratch.package("in/bag.tar", &bag).exits("repack in --to repacked --no-ledger", 0);
    for folder in ["listed", "repacked"] {
        server.put_folder(&scratch, folder);
        assert_fetched_once(&verify_on_both(&scratch, folder), 24_000_000, 30, folder);
    }
}

#[test]
#[ignore = "needs minio"]
fn other_commands_fetch_a_source_once() {
    let server = Server::minio();
    let scratch = server.scratch();
    let bag = packing::bag(&files(1500, 8000, &["csv", "tif"]), &["sha256"], "");
    for kind in ["zip", "tar", "tar.gz"] {
        let path = format!("{kind}/bag.{kind}");
        scratch.package(&path, &bag);
        server.put_folder(&scratch, kind);
        let commands = [
            format!("repack s3://vault/{kind} --recompress --to repacked-{kind}"),
            format!("extract s3://vault/{path} --to extracted-{kind}"),
            format!("copy s3://vault/{kind} --to copied-{kind}"),
        ];
        for command in commands {
            let ran = scratch.json(&format!("{command} --no-ledger")).exits(0);
            assert_fetched_once(&traffic_of(&ran), scratch.read(&path).len(), 30, &command);
        }
        assert!(scratch.unzipped(&format!("repacked-{kind}/bag.zip")) == bag);
    }
}

#[test]
#[ignore = "needs minio"]
fn damage_is_found_alike_however_a_package_is_read() {
    let server = Server::minio();
    let scratch = server.scratch();
    let bag = packing::bag(&files(40, 700, &["csv"]), &["md5"], "");
    let mut random = fastrand::Rng::with_seed(16);
    for kind in ["tar", "zip"] {
        let sound = packing::archive(kind, &bag);
        for index in 0..100 {
            let position = random.usize(..sound.len());
            let mut flipped = sound.clone();
            flipped[position] ^= 1 << (index % 8);
            scratch.write(&format!("in/flipped-{index}.{kind}"), flipped);
            scratch.write(&format!("in/cut-{index}.{kind}"), &sound[..position]);
        }
    }
    server.put_folder(&scratch, "in");
    verify_on_both(&scratch, "in");
}

#[test]
#[ignore = "needs minio"]
fn a_listing_fetches_little_of_a_zip() {
    let server = Server::minio();
    let scratch = server.scratch();
    for (name, payload) in [("scans", files(40, MIB / 2, &["tif"])), ("tables", files(500, 40_000, &["csv"]))]
    {
        let zip = packing::zip(&packing::bag(&payload, &["sha256"], ""));
        server.put(&format!("{name}/bag.zip"), &zip);
        let traffic = traffic_of(&scratch.json(&format!("list s3://vault/{name}")).exits(0));
        assert!(traffic.bytes < zip.len() / 50 && traffic.requests < 15, "{name}: {traffic:?}");
    }
}

/// A relay that holds each request for a moment, and counts the requests that had no other beside them.
fn relay_counting_lone_requests(server: &Server) -> (Relay, Arc<AtomicUsize>, Arc<AtomicUsize>) {
    let (all, lone) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let (begun, alone, open) = (all.clone(), lone.clone(), AtomicUsize::new(0));
    let relay = Relay::to(server, move |request, upstream| {
        let number = begun.fetch_add(1, SeqCst) + 1;
        let others_open = open.fetch_add(1, SeqCst);
        thread::sleep(Duration::from_millis(20));
        let response = upstream.ask(&request);
        open.fetch_sub(1, SeqCst);
        if others_open == 0 && begun.load(SeqCst) == number {
            alone.fetch_add(1, SeqCst);
        }
        response
    });
    (relay, all, lone)
}

#[test]
#[ignore = "needs minio"]
fn no_step_asks_for_one_file_after_another() {
    const COUNT: usize = 100;
    let server = Server::minio();
    let (relay, all, lone) = relay_counting_lone_requests(&server);
    let scratch = relay.scratch();
    for index in 0..COUNT {
        for path in
            [format!("zips/{index}.zip"), format!("bags/{index}"), format!("listed/{index}/{index}.tar")]
        {
            scratch.package(&path, &bag(&path));
        }
        scratch.list_of(
            &format!("listed/{index}/SHA256SUMS"),
            &format!("listed/{index}"),
            &[&format!("{index}.tar")],
        );
    }
    scratch.sh("cp -r zips replica");
    scratch.package("loose", &files(COUNT, 100, &["tif", "csv"]));
    scratch.package("wide/bag", &packing::bag(&files(COUNT, 100, &["tif"]), &["sha256"], ""));

    // Each folder has the most requests for each of its items: in an audit, and in a look at what is due.
    for (folder, to_audit, to_look) in [
        ("zips", 1, 0),
        ("replica", 2, 0),
        ("listed", 2, 1),
        ("loose", 2, 1),
        ("bags", 11, 0),
        ("wide", 1, 0),
    ] {
        server.put_folder(&scratch, folder);
        let check = |command: &str, options: &str, most_for_each: usize| {
            let ran = scratch.words(&format!("{command} s3://vault/{folder}{options}"));
            let (requests, alone) = (all.swap(0, SeqCst), lone.swap(0, SeqCst));
            let what = format!("{command} {folder}{options}: {requests} requests, {alone} alone");
            assert!(requests <= COUNT * most_for_each + COUNT / 2 && alone <= COUNT / 2, "{what}");
            ran
        };
        check("verify", "", to_audit);
        check("verify", "", to_audit).exits(0);
        check("verify", " --due 90d", to_look).exits(0);
        check("status", " --due 90d", to_look).exits(0);
        check("list", "", to_audit);
        if folder == "replica" {
            (1..COUNT).for_each(|index| _ = server.delete(&format!("replica/{index}.zip")));
            check("verify", "", 0).exits(1);
        }
    }
}

#[test]
#[ignore = "needs minio"]
fn a_limit_on_bandwidth_holds_for_what_is_fetched() {
    const RATE: usize = 2 * MIB;
    let server = Server::minio();

    let most_ahead = Arc::new(AtomicUsize::new(0));
    let ahead = most_ahead.clone();
    let scratch = server.scratch();
    (0..20).for_each(|index| _ = scratch.package(&format!("in/{index}.tar"), &heavy_bag(MIB / 2)));
    server.put_folder(&scratch, "in");
    let (started, bytes) = (Instant::now(), AtomicUsize::new(0));
    let relay = Relay::to(&server, move |request, upstream| {
        let response = upstream.ask(&request)?;
        let fetched = bytes.fetch_add(response.body.len(), SeqCst);
        // A slow machine can only make this smaller.
        let allowed = (started.elapsed().as_secs_f64() * RATE as f64) as usize;
        ahead.fetch_max(fetched.saturating_sub(allowed), SeqCst);
        Some(response)
    });
    relay.scratch().exits(&format!("verify s3://vault/in --bandwidth {RATE}"), 0);
    assert!(most_ahead.load(SeqCst) < MIB, "{most_ahead:?}");
}

#[test]
#[ignore = "needs minio"]
fn an_interrupt_ends_a_fetch_that_hangs() {
    let server = Server::minio();
    server.put("in/bag.zip", packing::zip(&heavy_bag(8 * MIB)));
    for answered in [0, 1] {
        let fetches = Arc::new(AtomicUsize::new(0));
        let counted = fetches.clone();
        let relay = Relay::to(&server, move |request, upstream| {
            if request.header("range").is_some() && counted.fetch_add(1, SeqCst) >= answered {
                loop {
                    thread::park();
                }
            }
            upstream.ask(&request)
        });
        let mut scratch = relay.scratch();
        scratch.environment.push(("FONDS_S3_TIMEOUT", "3600".into()));
        let mut running = scratch.start("verify s3://vault/in");
        wait_until(|| fetches.load(SeqCst) > answered);
        running.signal(Signal::INT);
        wait_until(|| running.has_ended());
        assert_eq!(running.finish().document()["summary"]["interrupted"], true);
    }
}
