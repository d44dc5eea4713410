//! `dispose` of sources in a bucket, and against copies in one.

use crate::{
    common::*,
    relay::{Message, Relay},
    server::Server,
};

const NOTHING: [&str; 0] = [];

fn deletes_the_tar(request: &Message) -> bool {
    request.is("DELETE", "/a.tar?")
}

/// Puts `a.tar` in the folder `disk`, and under each of these prefixes.
fn with_copies(server: &Server, prefixes: &[&str]) -> Scratch {
    let scratch = server.scratch();
    scratch.package("disk/a.tar", &bag("one"));
    for prefix in prefixes {
        server.put(&format!("{prefix}/a.tar"), scratch.read("disk/a.tar"));
    }
    scratch
}

#[test]
#[ignore = "needs minio"]
fn a_collection_moves_through_two_prefixes_and_back_on_an_unreliable_store() {
    let server = Server::minio();
    let relay = Relay::unreliable(&server);
    let scratch = relay.scratch();
    scratch.package("in/a.tar", &bag("one")).package("in/sub/bag", &bag("two"));
    scratch.list_of("in/list.md5", "in", &["a.tar"]).then("mkdir in/sub/bag/void; cp -R in original");
    for (from, to) in
        [("in", "s3://vault/one"), ("s3://vault/one", "s3://vault/two"), ("s3://vault/two", "back")]
    {
        scratch.exits(&format!("copy {from} --to {to}"), 0);
        let keys = server.keys();
        scratch.exits(&format!("dispose {from} --kept-in {to}"), 0);
        assert_eq!(server.keys(), keys);
        scratch.exits(&format!("dispose {from} --kept-in {to} --yes"), 0).exits(&format!("verify {to}"), 0);
    }
    assert_eq!(server.keys(), NOTHING);
    assert_eq!(scratch.then("diff -r original back").tree("in"), NOTHING);
}

#[test]
#[ignore = "needs minio"]
fn a_killed_disposal_is_finished_by_the_same_command() {
    let server = Server::minio();
    for writes in 1.. {
        let scratch = server.scratch();
        scratch
            .package("kept/a.tar", &bag("one"))
            .package("kept/bag", &bag("two"))
            .then("mkdir kept/bag/void");
        scratch.exits("copy kept --to s3://vault/old", 0);
        let dispose = "dispose s3://vault/old --kept-in kept --yes";
        let was_killed = scratch.kill_after(&server, writes, dispose);
        scratch.exits(dispose, 0).expect("verify kept", 0, &["kept/a.tar intact", "kept/bag intact"]);
        assert_eq!(server.keys(), NOTHING, "{writes}");
        if !was_killed {
            assert!(writes > 10);
            break;
        }
    }
}

#[test]
#[ignore = "needs minio"]
fn of_two_runs_against_each_other_at_most_one_deletes() {
    let marks_the_tar: fn(&Message) -> bool = |request| request.is("PUT", "fonds-mark/a.tar/");
    for other in ["disk", "s3://vault/two"] {
        // The first run is held before its mark, and then after its last look.
        for (moment, is_first_winning) in [(marks_the_tar, false), (deletes_the_tar, true)] {
            let server = Server::minio();
            let scratch = with_copies(&server, &["one", "two"]);
            let second = format!("dispose {other} --kept-in s3://vault/one --yes");
            let first = scratch.pause_at(
                &server,
                &format!("dispose s3://vault/one --kept-in {other} --yes"),
                moment,
                || {
                    scratch.exits(&second, i32::from(is_first_winning));
                },
            );
            first.exits(i32::from(!is_first_winning));
            assert_eq!(server.keys_in("one/").len(), usize::from(!is_first_winning));
            assert_eq!(server.keys().len() + scratch.tree("disk").len(), 2);
        }
    }
}

#[test]
#[ignore = "needs minio"]
fn an_object_that_was_replaced_after_its_proof_stays() {
    let server = Server::minio();
    let scratch = with_copies(&server, &["old"]);
    scratch.package("disk/bag", &bag("two")).exits("copy disk --to s3://vault/old", 0);
    let replace = || _ = server.put("old/a.tar", "new");
    let marks = |request: &Message| request.is("PUT", "fonds-mark/a.tar/");
    scratch.pause_at(&server, "dispose s3://vault/old/a.tar --kept-in disk --yes", marks, replace).exits(1);

    let replace = || _ = server.put("old/bag/data/page.txt", "new");
    let begins = |request: &Message| request.is("PUT", "/begun/");
    scratch.pause_at(&server, "dispose s3://vault/old/bag --kept-in disk --yes", begins, replace).exits(1);
    assert_eq!(server.keys(), ["old/a.tar", "old/bag/data/page.txt"]);
}

#[test]
#[ignore = "needs minio"]
fn a_deletion_names_its_version() {
    let server = Server::minio();
    let scratch = with_copies(&server, &["old"]);
    let relay = Relay::to(&server, |request, upstream| match request.header("if-match") {
        Some(_) if deletes_the_tar(&request) => Some(Message::error(412, "PreconditionFailed")),
        _ => upstream.ask(&request),
    });
    scratch.start_through(&relay, "dispose s3://vault/old --kept-in disk --yes").finish().exits(1);
    assert_eq!(server.keys(), ["old/a.tar"]);
}

#[test]
#[ignore = "needs minio"]
fn keys_that_may_not_write_delete_or_see_marks_dispose_of_nothing() {
    let server = Server::minio();
    let scratch = with_copies(&server, &["old"]);
    for (method, text, sides) in [
        ("PUT", "", "s3://vault/old --kept-in disk"),
        ("DELETE", "", "s3://vault/old --kept-in disk"),
        ("GET", "fonds-mark", "disk --kept-in s3://vault/old"),
    ] {
        let relay = Relay::denying(&server, move |request| request.is(method, text));
        let row = scratch.start_through(&relay, &format!("dispose {sides} --yes")).finish().exits(1).only();
        assert_eq!(row["outcome"], "refused");
        assert_eq!(server.get("old/a.tar"), scratch.read("disk/a.tar"));
    }
}

#[test]
#[ignore = "needs minio"]
fn only_a_denial_excuses_the_look_for_a_mark_on_a_folder_around_what_is_kept() {
    let server = Server::minio();
    for (status, code, exit_status) in [(400, "ExpiredToken", 1), (403, "AccessDenied", 0)] {
        let scratch = with_copies(&server, &["old"]);
        let relay = Relay::to(&server, move |request, upstream| {
            if !request.has(&[" /vault"]) {
                None
            } else if request.has(&["fonds-mark%2Fold%2F"]) {
                Some(Message::error(status, code))
            } else {
                upstream.ask(&request)
            }
        });
        scratch
            .start_through(&relay, "dispose disk --kept-in s3://vault/old --yes")
            .finish()
            .exits(exit_status);
    }
}

#[test]
#[ignore = "needs minio"]
fn the_marker_of_a_finished_upload_goes_with_its_object() {
    let server = Server::minio();
    let scratch = server.scratch();
    scratch.package("disk/bag", &packing::bag(&vec![("scan.bin".into(), noise(1, 9 << 20))], &["md5"], ""));
    let relay = Relay::denying(&server, |request| request.is("DELETE", ""));
    scratch.start_through(&relay, "copy disk --to s3://vault/old").finish().exits(0);
    assert!(server.keys().contains(&"old/bag/data/.scan.bin.fonds-partial".into()));
    scratch.exits("dispose s3://vault/old --kept-in disk --yes", 0);
    assert_eq!(server.keys(), NOTHING);
}

/// The prefix `old` as the folder `mount`, until this is dropped.
struct Mount<'a>(&'a Scratch);

impl<'a> Mount<'a> {
    /// The mount has seen all that it holds, which must be what `disk` holds.
    fn of_old(scratch: &'a Scratch, options: &str) -> Self {
        let mount = Self(scratch);
        scratch.then(&format!(
            "mkdir mount; unset AWS_CA_BUNDLE
             rclone --config '' --cache-dir cache mount --daemon {options} :s3:vault/old mount \
                 --s3-provider Minio --s3-endpoint $AWS_ENDPOINT_URL --s3-access-key-id $AWS_ACCESS_KEY_ID \
                 --s3-secret-access-key $AWS_SECRET_ACCESS_KEY > log 2>&1
             diff -r disk mount"
        ));
        mount
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        self.0.script("fusermount3 -uz mount");
    }
}

#[test]
#[ignore = "needs root, minio, rclone and /dev/fuse"]
fn a_mount_of_the_same_bucket_is_no_copy() {
    let server = Server::minio();
    for options in ["", "--vfs-cache-mode full", "--vfs-cache-mode full --read-only"] {
        for sides in ["s3://vault/old --kept-in mount", "mount --kept-in s3://vault/old"] {
            let scratch = with_copies(&server, &[]);
            scratch.package("disk/bag", &bag("two")).exits("copy disk --to s3://vault/old", 0);
            let _mount = Mount::of_old(&scratch, options);
            let ran = scratch.json(&format!("dispose {sides} --yes")).exits(1);
            if sides.ends_with("mount") || !options.contains("read-only") {
                ran.packages().iter().for_each(|row| says(row, "second mount"));
            }
            let rows = ran.each("outcome");
            assert!(
                rows.len() == 2 && rows.iter().all(|row| row.ends_with(" refused")),
                "{options}: {rows:?}"
            );
            assert_eq!(server.keys_in("old/"), scratch.tree("disk"), "{sides} {options}");
        }
    }
}

#[test]
#[ignore = "needs root, minio, rclone and /dev/fuse"]
fn a_mount_does_not_hide_the_mark_of_another_run() {
    for options in ["", "--vfs-cache-mode full"] {
        let server = Server::minio();
        let scratch = with_copies(&server, &["old"]);
        let _mount = Mount::of_old(&scratch, options);
        let second =
            || says(&scratch.json("dispose disk --kept-in mount --yes").exits(1).only(), "is marked");
        scratch
            .pause_at(&server, "dispose s3://vault/old --kept-in disk --yes", deletes_the_tar, second)
            .exits(0);
        assert_eq!(scratch.tree("disk"), ["a.tar"], "{options}");
    }
}

#[test]
#[ignore = "needs root, minio, rclone and /dev/fuse"]
fn what_a_mount_still_shows_after_its_deletion_is_no_copy() {
    let server = Server::minio();
    let scratch = with_copies(&server, &["old"]);
    let _mount = Mount::of_old(&scratch, "--vfs-cache-mode full");
    scratch.exits("dispose s3://vault/old --kept-in disk --yes", 0);
    says(&scratch.json("dispose disk --kept-in mount --yes").exits(1).only(), "rclone mount");
    assert_eq!(scratch.tree("disk"), ["a.tar"]);
    assert_eq!(scratch.sh("ls -A mount").trim(), "a.tar");
}
