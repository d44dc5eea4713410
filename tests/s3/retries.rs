//! A fault that passes changes no result.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{
    common::*,
    relay::{Message, Relay},
    server::Server,
};

#[test]
#[ignore = "needs minio"]
fn a_migration_survives_throttling_lost_answers_and_cut_bodies() {
    let server = Server::minio();
    let requests = AtomicUsize::new(0);
    let relay = Relay::to(&server, move |request, upstream| match requests.fetch_add(1, Relaxed) % 7 {
        0 => Some(Message::error(503, "SlowDown")),
        2 => upstream.ask(&request).and(None),
        4 => upstream.ask(&request).map(|mut response| {
            response.body.truncate(response.body.len() / 2);
            response
        }),
        _ => upstream.ask(&request),
    });
    let scratch = relay.scratch();
    scratch.package("in/large.tar", &heavy_bag(20 << 20)).package("in/small.tar.gz", &bag("one"));
    server.put_folder(&scratch, "in");

    scratch.exits("repack s3://vault/in --to s3://vault/out", 0).exits("repack in --to out --no-ledger", 0);
    assert!(server.get("out/large.zip") == scratch.read("out/large.zip"));
    let zips = ["s3://vault/out/large.zip intact", "s3://vault/out/small.zip intact"];
    scratch.expect("verify s3://vault/out", 0, &zips);
    assert_eq!(server.keys().len(), 6);

    server.delete("out/small.zip");
    scratch.fails("verify s3://vault/out", &["s3://vault/out/small.zip missing"]);
    assert_eq!(server.open_uploads(), [""; 0]);
}
