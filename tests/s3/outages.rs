//! A store that fails never makes a package look lost or wrong, and no message gives a secret away.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::{
    common::*,
    relay::{Message, Relay},
    server::{SECRET_KEY, Server, free_port, scratch_at, set},
};

type Reply = fn(&Message) -> Option<Message>;

fn fill(server: &Server, scratch: &Scratch) {
    scratch.package("top/in/a.tar", &bag("one")).package("top/in/bag", &bag("two"));
    scratch.write("top/in/note.txt", "a note").list_of("top/in/a.tar.md5", "top/in", &["a.tar"]);
    server.put_folder(scratch, "top");
}

#[test]
#[ignore = "needs minio"]
fn an_outage_that_begins_at_any_request_is_neither_a_loss_nor_a_pass() {
    let server = Server::minio();
    let replies: [(Reply, &str); _] = [
        (|_| None, "AWS_ENDPOINT_URL"),
        (|request| Some(Message::page(200, &request.first_line)), "AWS_ENDPOINT_URL"),
        (|request| Some(Message::page(404, &request.first_line)), "AWS_ENDPOINT_URL"),
        (|request| Some(Message::error(403, &request.first_line)), "AWS_PROFILE"),
        (|_| Some(Message::error(400, "ExpiredToken")), "AWS_SESSION_TOKEN"),
        (|_| Some(Message::error(404, "NoSuchBucket")), "bucket's name"),
        (|_| Some(Message::error(301, "PermanentRedirect")), "AWS_REGION"),
        (|_| Some(Message::error(503, "SlowDown")), "AWS_MAX_ATTEMPTS"),
    ];
    // The relay passes so many more requests on, and then gives the reply.
    let plan = Arc::new(Mutex::new((usize::MAX, replies[0].0)));
    let shared = plan.clone();
    let relay = Relay::to(&server, move |request, upstream| {
        let mut plan = shared.lock().unwrap();
        let Some(fewer) = plan.0.checked_sub(1) else { return plan.1(&request) };
        plan.0 = fewer;
        upstream.ask(&request)
    });
    let mut scratch = relay.scratch();
    set(&mut scratch, "AWS_MAX_ATTEMPTS", 1);
    fill(&server, &scratch);
    scratch.exits("verify s3://vault/top/in", 0);

    for (reply, advice) in replies {
        println!("{advice}");
        for good_requests in 0.. {
            *plan.lock().unwrap() = (good_requests, reply);
            let ran = scratch.json("verify s3://vault/top/in");
            let output = format!("{}{}", ran.stdout, ran.stderr);
            for word in ["\"missing\"", "\"damaged\"", "\"changed\"", "\"invalid\"", "X-Amz", SECRET_KEY] {
                assert!(!output.contains(word), "{advice} after {good_requests}: {output}");
            }
            if ran.status == Some(0) {
                assert_eq!(
                    ran.each("verdict"),
                    ["s3://vault/top/in/a.tar intact", "s3://vault/top/in/bag intact"]
                );
                assert!(good_requests > 5);
                break;
            }
            holds(&output, advice);
        }
    }
    plan.lock().unwrap().0 = usize::MAX;
    scratch.exits("verify s3://vault/top/in --due 90d", 0).exits("status s3://vault/top/in", 0);
    assert_eq!(scratch.script("grep -l X-Amz ../ledger*").stdout, "");
}

#[test]
#[ignore = "needs minio"]
fn each_wrong_setting_is_named() {
    let server = Server::minio();
    let nowhere = format!("http://127.0.0.1:{}", free_port());
    let cases: [(&[(&str, &str)], &str); _] = [
        (&[("AWS_ACCESS_KEY_ID", "other")], "check AWS_ACCESS_KEY_ID"),
        (&[("AWS_SECRET_ACCESS_KEY", "other-secret")], "check AWS_SECRET_ACCESS_KEY"),
        (&[("AWS_SESSION_TOKEN", "other-token")], "AWS_SESSION_TOKEN"),
        (&[("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", "")], "no keys were found"),
        (&[("AWS_PROFILE", "nobody")], "no such profile"),
        (&[("AWS_ENDPOINT_URL", &nowhere), ("AWS_MAX_ATTEMPTS", "2")], "check AWS_ENDPOINT_URL"),
    ];
    for (variables, advice) in cases {
        let mut scratch = server.scratch();
        fill(&server, &scratch);
        scratch.exits("verify s3://vault/top/in", 0);
        variables.iter().for_each(|(name, value)| set(&mut scratch, name, value));
        for command in ["verify", "list", "status"] {
            let ran = scratch.words(&format!("{command} s3://vault/top/in"));
            let output = format!("{}{}", ran.stdout, ran.stderr);
            assert!(matches!(ran.status, Some(1 | 2)), "{command}: {output}");
            assert!(command == "status" || output.contains(advice), "{command}: {output}");
            assert!(!["missing", "other-", "gone"].iter().any(|word| output.contains(word)), "{output}");
        }
    }
    holds(&server.scratch().words("verify s3://other").exits(2).stderr, "check the bucket's name");
    scratch_at(server.port).exits("verify s3://vault/nothing", 2);
}

#[test]
#[ignore = "needs minio"]
fn a_store_that_stays_away_is_given_up() {
    let server = Server::minio();
    let unanswered = Arc::new(AtomicUsize::new(0));
    let count = unanswered.clone();
    let relay = Relay::to(&server, move |request, upstream| {
        if count.load(Relaxed) == 0 && !request.has(&[".tar?"]) {
            return upstream.ask(&request);
        }
        count.fetch_add(1, Relaxed);
        None
    });
    let mut scratch = relay.scratch();
    set(&mut scratch, "AWS_MAX_ATTEMPTS", 2);
    scratch.package("a.tar", &bag("one"));
    for number in 0..300 {
        server.put(&format!("in/{number}.tar"), scratch.read("a.tar"));
    }
    assert_eq!(
        scratch.json("verify s3://vault/in").exits(1).document()["summary"]["verdicts"]["unreadable"],
        300
    );
    assert!(unanswered.load(Relaxed) < 300);
}

#[test]
#[ignore = "needs minio"]
fn keys_for_one_prefix_are_enough() {
    let server = Server::minio();
    let relay = Relay::to(&server, |request, upstream| {
        let is_allowed =
            request.has(&[" /vault/top/in/"]) || request.has(&["list-type", "prefix=top%2Fin%2F"]);
        if is_allowed { upstream.ask(&request) } else { Some(Message::error(403, "AccessDenied")) }
    });
    let scratch = relay.scratch();
    scratch.package("new/b.tar", &bag("three")).exits("repack new --to s3://vault/top/in", 0);
    fill(&server, &scratch);
    for path in ["top/in", "top/in/a.tar", "top/in/bag"] {
        scratch.exits(&format!("verify s3://vault/{path}"), 0);
    }
    holds(&scratch.words("verify s3://vault/top").exits(1).stdout, "need the permission");
    server.delete("top/in/a.tar");
    scratch.fails("verify s3://vault/top/in", &["s3://vault/top/in/a.tar missing"]);
}

#[test]
#[ignore = "needs minio"]
fn an_object_that_is_replaced_during_its_reading_is_unreadable_even_if_the_store_ignores_conditions() {
    let server = Arc::new(Server::minio());
    for ignores_conditions in [false, true] {
        let files = Scratch::new();
        files.package("old.tar", &heavy_bag(3 << 20));
        let mut new = files.read("old.tar");
        new[5 << 19] ^= 1;
        server.put("in/a.tar", files.read("old.tar"));
        let store = Arc::downgrade(&server);
        let relay = Relay::to(&server, move |request, upstream| {
            if request.header("if-match").is_none() {
                return upstream.ask(&request);
            }
            let store = store.upgrade()?;
            store.put("in/a.tar", &new);
            Some(if ignores_conditions {
                store.answer_without(&request, "if-match")
            } else {
                upstream.ask(&request)?
            })
        });
        let row = relay.scratch().json("verify s3://vault/in").exits(1).only();
        assert_eq!(findings(&row, "error"), ["changed-while-read"]);
    }
}

#[test]
#[ignore = "needs minio"]
fn a_request_that_times_out_is_sent_again() {
    let server = Server::minio();
    let requests = AtomicUsize::new(0);
    let relay = Relay::to(&server, move |request, upstream| {
        if requests.fetch_add(1, Relaxed) == 0 {
            loop {
                std::thread::park();
            }
        }
        upstream.ask(&request)
    });
    let mut scratch = relay.scratch();
    set(&mut scratch, "FONDS_S3_TIMEOUT", 1);
    fill(&server, &scratch);
    scratch.exits("verify s3://vault/top/in", 0);
}

#[test]
#[ignore = "needs minio"]
fn an_outage_makes_nothing_due() {
    let server = Server::minio();
    let mut scratch = server.scratch();
    fill(&server, &scratch);
    scratch.exits("verify s3://vault/top", 0);
    set(&mut scratch, "AWS_SECRET_ACCESS_KEY", "another-made-up-secret");
    scratch.expect("verify s3://vault/top --due 90d", 1, &["s3://vault/top unreadable"]);
    set(&mut scratch, "AWS_SECRET_ACCESS_KEY", SECRET_KEY);
    scratch.expect("verify s3://vault/top --due 90d", 0, &[]);
}
