//! The commands that take only a part of what a bucket holds.

use crate::{common::*, server::Server};

#[test]
#[ignore = "needs minio"]
fn cat_and_show_give_what_they_give_on_a_disk() {
    let server = Server::minio();
    let scratch = server.scratch();
    for name in ["a.zip", "a.tar", "a.tar.gz", "a.7z", "a"] {
        scratch.package(&format!("in/{name}"), &bag("Dear reader"));
        scratch.package(&format!("in/bad-{name}"), &damaged_bag());
        server.put_folder(&scratch, "in");
        let ran = scratch.words(&format!("cat s3://vault/in/{name} data/page.txt")).exits(0);
        assert_eq!(ran.stdout, "Dear reader", "{name}");
        scratch.exits(&format!("cat s3://vault/in/bad-{name} data/page.txt"), 1);

        let shown = |top: &str| {
            let document = scratch.json(&format!("show {top}/{name}")).exits(0).only();
            ["members", "bytes", "standards", "title"].map(|key| document[key].clone())
        };
        assert_eq!(shown("s3://vault/in"), shown("in"), "{name}");
    }
}

#[test]
#[ignore = "needs minio"]
fn a_prefix_that_has_emptied_is_not_filled_unasked() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("in/a.tar", &bag("one")).exits("copy in --to s3://vault/out", 0);
    server.delete("out/a.tar");
    for words in ["copy in --to s3://vault/out", "repair s3://vault/out --from in"] {
        let ran = scratch.words(words).exits(1);
        holds(&ran.stdout, "is the endpoint the right one?");
        assert!(!ran.stdout.contains("mounted"), "{}", ran.stdout);
    }
}
