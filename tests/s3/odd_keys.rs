//! Every key is either audited or reported, however many there are and whatever they hold.

use crate::{
    common::*,
    relay::{Message, Relay},
    server::{Server, set},
};

const NAMES: [&str; 12] = [
    " a b ",
    "a+b",
    "a%20b",
    "%2e%2e",
    "a?b",
    "a#b",
    "a&b=c",
    "a'\"<b>",
    "a\tb\u{1}",
    "Icon\r",
    "é日本",
    "a;b:c",
];

#[test]
#[ignore = "needs minio"]
fn odd_names_work_as_packages_members_loose_files_and_outputs() {
    let server = Server::minio();
    let scratch = server.scratch();
    for name in NAMES {
        scratch.package(&format!("in/{name}.tar"), &bag(name)).write(&format!("in/loose/{name}"), name);
        scratch.write(&format!("in/folder/{name}/{name}"), name);
    }
    scratch.write("in/folder/page.txt", "a page").list_of("in/folder/MD5SUMS", "in/folder", &["page.txt"]);
    server.put_folder(&scratch, "in").put("in/", "").put("in/loose/", "");
    scratch.exits("compare in s3://vault/in", 0).exits("repack s3://vault/in --to s3://vault/out", 0);
    scratch.exits("repack in --to out", 0).exits("compare out s3://vault/out", 0);
    for name in NAMES {
        assert!(server.get(&format!("out/{name}.zip")) == scratch.read(&format!("out/{name}.zip")));
        scratch.fonds(&["verify", &format!("s3://vault/in/{name}.tar")]).exits(0);
    }
}

#[test]
#[ignore = "needs moto_server"]
fn a_key_that_no_path_can_name_fails_the_audit() {
    let server = Server::moto();
    let scratch = server.scratch();
    scratch.package("a.tar", &bag("one"));
    for (top, key) in [("one", "a//b"), ("two", "a")] {
        server.put(&format!("{top}/a/c.tar"), scratch.read("a.tar")).put(&format!("{top}/{key}"), "text");
        let ran = scratch.words(&format!("verify s3://vault/{top}")).exits(1);
        holds(&ran.stdout, "rename the object");
        holds(&ran.stdout, "1 intact, 1 unreadable");
    }
}

#[test]
#[ignore = "needs minio"]
fn a_listing_is_read_to_its_last_page_or_fails() {
    let server = Server::minio();
    for number in 0..1005 {
        server.put(&format!("in/{number:04} +.txt"), "text");
    }
    let mut scratch = server.scratch();
    assert_eq!(
        scratch.json("verify s3://vault/in").exits(3).document()["summary"]["loose_files"]["new"],
        1005
    );

    let relay = Relay::to(&server, |request, upstream| {
        if request.has(&["continuation-token"]) {
            Some(Message::error(500, "InternalError"))
        } else {
            upstream.ask(&request)
        }
    });
    set(&mut scratch, "AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", relay.port));
    set(&mut scratch, "AWS_MAX_ATTEMPTS", 1);
    scratch.fails("verify s3://vault/in", &["s3://vault/in unreadable"]);
}
