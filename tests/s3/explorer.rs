//! The explorer on a bucket. The store's settings come from the environment, so this takes the real program.

use crate::{common::*, pty::Pty, server::Server};

#[test]
#[ignore = "needs minio"]
fn a_bucket_is_browsed_audited_and_written_to() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("in/a.tar.gz", &bag("Dear reader")).package("in/bad.zip", &damaged_bag());
    server.put_folder(&scratch, "in");
    let mut command = scratch.command(FONDS);
    command.arg("s3://vault/in");
    let mut pty = Pty::start(command, (80, 24), &[]);
    pty.frame("the end of the scan", |screen| screen.contains("unpacked") && !screen.contains("Scan"));

    pty.shows("s3://vault/in").send("V").shows("1 damaged, 1 intact");
    pty.send("r").send("s3://vault/out\r").shows("go to s3://vault/out.").send("\r").shows("1 repacked");
    pty.send("e").send("s3://vault/view.csv\r").shows("in csv format").send("\r").shows("2 packages written");
    pty.send("x").send("here\r").shows("Nothing is overwritten").send("\r").shows("1 extracted");
    pty.send("\r2").shows("page.txt").send("/page\r\r").shows("Dear reader");
    assert_eq!(pty.send("q").ends(), Some(0));

    assert!(!String::from_utf8_lossy(&pty.output).contains("/s3:"));
    assert_eq!(scratch.read("here/a/data/page.txt"), b"Dear reader");
    holds(&String::from_utf8(server.get("view.csv")).unwrap(), "s3://vault/in/bad.zip");
    scratch.expect("verify s3://vault/out", 0, &["s3://vault/out/a.zip intact"]);
}
