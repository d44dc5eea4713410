//! A store that has stalled does not keep the program from ending.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
};

use rustix::process::Signal;

use crate::{
    common::*,
    pty::Pty,
    relay::{Message, Relay},
    server::{Server, set},
};

/// A scratch folder whose store answers nothing from the first request that is picked. The flag shows that moment.
fn stalling_at(
    server: &Server,
    picks: impl Fn(&Message) -> bool + Send + Sync + 'static,
) -> (Scratch, Arc<AtomicBool>) {
    let has_stalled = Arc::new(AtomicBool::new(false));
    let shared = has_stalled.clone();
    let relay = Relay::to(server, move |request, upstream| {
        shared.fetch_or(picks(&request), SeqCst);
        while shared.load(SeqCst) {
            thread::park();
        }
        upstream.ask(&request)
    });
    let mut scratch = relay.scratch();
    set(&mut scratch, "FONDS_S3_TIMEOUT", 3600);
    (scratch, has_stalled)
}

#[test]
#[ignore = "needs minio"]
fn an_interrupt_ends_any_kind_of_request_and_the_next_run_finishes() {
    // Each case has a command, and the method and a part of the request at which the store stalls.
    let cases = [
        ("copy in --to s3://vault/out", "HEAD", ""),
        ("verify s3://vault/old", "GET", "list-type"),
        ("copy in --to s3://vault/out", "PUT", "partNumber=2"),
        ("copy in --to s3://vault/out", "POST", "a.tar?"),
        ("repack in --to s3://vault/out", "GET", "a.zip?"),
        ("dispose s3://vault/old --kept-in in --yes", "DELETE", "a.tar?"),
    ];
    thread::scope(|scope| {
        for (words, method, text) in cases {
            scope.spawn(move || {
                let server = Server::minio();
                let (mut scratch, has_stalled) =
                    stalling_at(&server, move |request| request.is(method, text));
                scratch.package("in/a.tar", &heavy_bag(9 << 20));
                server.put("old/a.tar", scratch.read("in/a.tar"));
                let mut running = scratch.start(words);
                wait_until(|| has_stalled.load(SeqCst) || running.has_ended());
                assert!(has_stalled.load(SeqCst), "{words} made no {method} request with {text:?}");
                running.signal(Signal::INT);
                wait_until(|| running.has_ended());
                running.finish().exits(130);

                scratch.environment = server.scratch().environment.clone();
                scratch.exits(words, 0);
                assert_eq!(server.open_uploads(), [""; 0], "{words}");
                assert!(!server.keys().concat().contains(".fonds-"), "{words}: {:?}", server.keys());
            });
        }
    });
}

#[test]
#[ignore = "needs minio"]
fn the_explorer_quits_while_a_job_waits_for_the_store() {
    let server = Server::minio();
    let is_auditing = Arc::new(AtomicBool::new(false));
    let shared = is_auditing.clone();
    let (scratch, has_stalled) = stalling_at(&server, move |_| shared.load(SeqCst));
    server.put_folder(scratch.package("in/bag", &bag("one")), "in");
    let mut command = scratch.command(FONDS);
    command.arg("s3://vault/in");
    let mut pty = Pty::start(command, (80, 24), &[]);
    pty.frame("the end of the scan", |screen| screen.contains("unpacked") && !screen.contains("Scan"));
    is_auditing.store(true, SeqCst);
    pty.send("V").shows("Verif");
    wait_until(|| has_stalled.load(SeqCst));
    assert_eq!(pty.send("qy").ends(), Some(0));
}
