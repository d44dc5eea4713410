//! An upload replaces nothing, counts only once it has been read back, and leaves no parts behind.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use rustix::process::Signal;

use crate::{
    common::*,
    relay::{Message, Relay},
    server::{Server, set},
};

const SMALL: usize = 1000;
const IN_PARTS: usize = (8 << 20) + SMALL;
const REPACK: &str = "repack in --to s3://vault/out";

fn with_source(mut scratch: Scratch, size: usize) -> Scratch {
    scratch.package("in/a.tar", &heavy_bag(size));
    set(&mut scratch, "AWS_MAX_ATTEMPTS", 2);
    scratch
}

#[track_caller]
fn holds_only(server: &Server, keys: &[&str]) {
    assert_eq!(server.keys(), keys);
    assert_eq!(server.open_uploads(), [""; 0]);
}

#[test]
#[ignore = "needs minio"]
fn an_object_that_appears_during_the_upload_stays_even_if_the_store_ignores_conditions() {
    let server = Arc::new(Server::minio());
    let store = Arc::downgrade(&server);
    let relay = Relay::to(&server, move |request, upstream| {
        let store = store.upgrade()?;
        if request.has(&["partNumber=2"]) {
            store.put("out/a.zip", "theirs");
        }
        match request.header("if-none-match") {
            Some(_) => Some(store.answer_without(&request, "if-none-match")),
            None => upstream.ask(&request),
        }
    });
    with_source(relay.scratch(), IN_PARTS).exits(REPACK, 1);
    assert_eq!(server.get("out/a.zip"), b"theirs");
    holds_only(&server, &["out/a.zip"]);
}

#[test]
#[ignore = "needs minio"]
fn bytes_that_change_or_do_not_come_back_leave_nothing() {
    let server = Server::minio();
    for (way, size) in [("up", SMALL), ("up", IN_PARTS), ("down", SMALL), ("down", IN_PARTS), ("lost", SMALL)]
    {
        let flip = |message: &mut Message| message.body.last_mut().into_iter().for_each(|byte| *byte ^= 1);
        let relay = Relay::to(&server, move |mut request, upstream| {
            if way == "up" && request.has(&["PUT", ".zip?"]) {
                flip(&mut request);
            }
            let mut response = upstream.ask(&request)?;
            match way {
                "down" if request.has(&["GET", ".zip?"]) => flip(&mut response),
                "lost" if request.has(&["GET", ".zip?"]) => return None,
                _ => {}
            }
            Some(response)
        });
        let scratch = with_source(relay.scratch(), size);
        scratch.exits(REPACK, 1).write("folder/scan.bin", noise(2, size));
        scratch.exits("pack folder --to s3://vault/out --bag --id a", 1);
        holds_only(&server, &[]);
    }
}

#[test]
#[ignore = "needs minio"]
fn an_error_inside_a_successful_answer_is_an_error() {
    let server = Server::minio();
    for (errors, status, keys) in [(2, 1, &[][..]), (1, 0, &["out/a.zip", "out/a.zip.receipt.json"])] {
        let completions = AtomicUsize::new(0);
        let relay = Relay::to(&server, move |request, upstream| {
            if request.has(&["POST", "uploadId"]) && completions.fetch_add(1, Relaxed) < errors {
                return Some(Message::error(200, "InternalError"));
            }
            upstream.ask(&request)
        });
        with_source(relay.scratch(), IN_PARTS).exits(REPACK, status);
        holds_only(&server, keys);
    }
}

/// Sends the signal after each request in turn, and checks what that leaves.
fn stop_after_each_request(signal: Signal, check: fn(&Server, &Scratch)) {
    let server = Server::minio();
    let requests_left = Arc::new(Mutex::new(usize::MAX));
    let is_stalled = Arc::new(AtomicBool::new(false));
    let (left, stalled) = (requests_left.clone(), is_stalled.clone());
    let relay = Relay::to(&server, move |request, upstream| {
        let mut left = left.lock().unwrap();
        let response = upstream.ask(&request);
        *left = left.wrapping_sub(1);
        if *left == 0 {
            stalled.store(true, Relaxed);
            wait_until(|| !stalled.load(Relaxed));
        }
        response
    });
    for requests in 1.. {
        let scratch = with_source(relay.scratch(), IN_PARTS);
        *requests_left.lock().unwrap() = requests;
        let mut running = scratch.start(REPACK);
        wait_until(|| is_stalled.load(Relaxed) || running.has_ended());
        if !is_stalled.load(Relaxed) {
            running.finish().exits(0);
            return;
        }
        running.signal(signal);
        is_stalled.store(false, Relaxed);
        running.finish();
        println!("{signal:?} after {requests} requests");
        check(&server, &scratch);
        server.keys().iter().for_each(|key| _ = server.delete(key));
    }
}

#[test]
#[ignore = "needs minio"]
fn the_next_run_finishes_after_a_kill_at_any_request() {
    stop_after_each_request(Signal::KILL, |server, scratch| {
        let audit = scratch.words("verify s3://vault/out --no-ledger");
        assert_ne!(audit.status, Some(1), "{}", audit.stdout);
        scratch.exits(REPACK, 0);
        assert_eq!(server.open_uploads(), [""; 0]);
    });
}

#[test]
#[ignore = "needs minio"]
fn an_interrupt_at_any_request_leaves_all_or_nothing() {
    stop_after_each_request(Signal::INT, |server, _| {
        let is_done = !server.keys().is_empty();
        holds_only(server, if is_done { &["out/a.zip", "out/a.zip.receipt.json"] } else { &[] });
    });
}

#[test]
#[ignore = "needs minio"]
fn an_object_whose_source_was_disposed_of_during_its_proof_is_not_taken_back() {
    for (words, key) in [(REPACK, "out/a.zip"), ("copy in --to s3://vault/out", "out/a.tar")] {
        let server = Server::minio();
        let scratch = with_source(server.scratch(), SMALL);
        let is_held = Arc::new(AtomicBool::new(false));
        let held = is_held.clone();
        let relay = Relay::to(&server, move |request, upstream| {
            if !request.is("GET", &format!("{key}?")) {
                return upstream.ask(&request);
            }
            held.store(true, Relaxed);
            wait_until(|| !held.load(Relaxed));
            Some(Message::error(403, "AccessDenied"))
        });
        let running = scratch.start_through(&relay, words);
        wait_until(|| is_held.load(Relaxed));
        scratch.exits("dispose in --kept-in s3://vault/out --yes", 0);
        is_held.store(false, Relaxed);
        running.finish().exits(1);
        scratch.expect("verify s3://vault/out", 0, &[&format!("s3://vault/{key} intact")]);
    }
}
