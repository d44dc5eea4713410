//! No kill, no fault and no second mount makes `dispose` lose anything.

use crate::{
    common::*,
    dispose::{collection, refuses},
    injection::at_each,
};

const DISPOSE: &str = "dispose in --kept-in out --yes";
const STEPS: [&str; 7] = ["?mkdir", "?mkdirat", "renameat2", "fsync", "?unlink", "unlinkat", "?rmdir"];

fn dispose_survives(calls: &[&str], fault: &str) {
    let prepare = |scratch: &Scratch| {
        collection(scratch)
            .then("fonds repack in/bag --to out; cp -a in/box in/deed.txt in/MD5SUMS out; cp -a out before");
    };
    let check = |scratch: &Scratch, ran: Ran| {
        scratch.then("diff -r out before");
        let left = scratch.tree("in");
        assert!(ran.status != Some(0) || left.is_empty(), "{left:?}");
        // A package in its own place is whole, and `verify` names whatever lies aside.
        let verified = scratch.words("verify in out").stdout;
        assert!(!verified.contains("damaged") && !verified.contains("changed "), "{verified}");
        let lies_aside = left.iter().any(|path| path.contains(".fonds-"));
        assert!(
            if lies_aside { verified.contains("set aside") } else { !verified.contains("missing") },
            "{verified}"
        );

        scratch.exits(DISPOSE, 0).exits("verify in out", 0).then("diff -r out before");
        assert!(scratch.tree("in").is_empty());
    };
    at_each(calls, fault, DISPOSE, prepare, check);
}

#[test]
#[ignore = "needs strace"]
fn a_disposal_survives_a_kill_at_each_step() {
    dispose_survives(&STEPS, "signal=KILL");
}

#[test]
#[ignore = "needs strace"]
fn a_disposal_survives_an_error_at_each_step() {
    dispose_survives(&STEPS, "error=EIO");
}

#[test]
#[ignore = "needs strace"]
fn a_read_error_on_either_side_deletes_nothing() {
    for path in ["in/a.tar", "out/a.zip", "out/a.zip.receipt.json"] {
        for number in 1.. {
            let scratch = Scratch::new();
            scratch.package("in/a.tar", &bag("one")).exits("repack in --to out", 0);
            let ran = scratch.script(&format!("exec strace -f -P \"$(pwd -P)/{path}\" -o trace -e trace=pread64 -e inject=pread64:error=EIO:when={number}+ fonds {DISPOSE} --jobs 1"));
            if !String::from_utf8_lossy(&scratch.read("trace")).contains("INJECTED") {
                assert!(number > 1 && ran.status == Some(0));
                break;
            }
            ran.exits(1);
            assert_eq!(scratch.tree("in"), ["a.tar"]);
        }
    }
}

#[test]
#[ignore = "needs strace"]
fn what_is_kept_is_read_from_storage_and_opened_again_before_the_deletion() {
    let scratch = Scratch::new();
    scratch.write("in/deed.txt", "deed").then("cp -a in out");
    scratch.sh(&format!(
        "strace -f -y -o trace -e trace=fsync,fadvise64,pread64,renameat2,?unlink,unlinkat fonds {DISPOSE}"
    ));
    let trace = String::from_utf8(scratch.read("trace")).unwrap();
    let mut lines = trace.lines();
    let kept = "out/deed.txt";
    let steps = [
        ("fsync", kept),
        ("DONTNEED", kept),
        ("pread64", kept),
        ("renameat2", "fonds-aside"),
        ("pread64", kept),
        ("unlink", "fonds-aside"),
    ];
    for (call, path) in steps {
        assert!(
            lines.any(|line| line.contains(call) && line.contains(path)),
            "no {call} of {path} in {trace}"
        );
    }
}

#[test]
fn two_runs_against_each_other_leave_a_copy_of_everything() {
    for _ in 0..5 {
        let scratch = Scratch::new();
        let all = collection(&scratch).then("cp -a in out").tree("in");
        let runs = ["in --kept-in out", "out --kept-in in"]
            .map(|sides| scratch.start(&format!("dispose {sides} --yes")));
        for run in runs {
            assert!(run.finish().status.is_some_and(|status| status <= 2));
        }
        for name in all {
            assert!(
                scratch.path("in").join(&name).exists() || scratch.path("out").join(&name).exists(),
                "{name}"
            );
        }
    }
}

/// Unmounts `in` and `out` even if the test fails.
struct SecondMount<'a>(&'a Scratch);

impl Drop for SecondMount<'_> {
    fn drop(&mut self) {
        self.0.script("for mount in out in; do umount $mount || fusermount3 -uz $mount; done");
    }
}

#[test]
#[ignore = "needs root, rclone and /dev/fuse"]
fn a_second_mount_is_no_copy() {
    let rclone = "rclone --config '' --cache-dir cache mount --daemon \"$PWD/in\" out";
    let cases = [
        ("mount --bind in out".to_string(), "same file"),
        (rclone.to_string(), "second mount"),
        (format!("{rclone} --vfs-cache-mode full"), "second mount"),
        (format!("{rclone} --read-only"), "second mount"),
        (format!("{rclone} --read-only --vfs-cache-mode full"), "second mount"),
    ];
    for (mount, cause) in cases {
        for package in ["in/a.tar", "in/bag"] {
            let scratch = Scratch::new();
            let _mount = SecondMount(&scratch);
            refuses(
                scratch.package(package, &bag("one")).then(&format!("mkdir out; {mount} > log 2>&1")),
                cause,
            );
        }
    }
}

#[test]
#[ignore = "needs root, rclone and /dev/fuse"]
fn two_mounts_of_one_share_are_one_copy_whatever_they_cache() {
    for cache in ["off", "full"] {
        for package in ["share/a.tar", "share/bag"] {
            let scratch = Scratch::new();
            let _mounts = SecondMount(&scratch);
            scratch.package(package, &bag("one")).then(&format!(
                "cp -a share before
                for mount in in out; do
                    mkdir $mount
                    rclone --config '' --cache-dir cache-$mount mount --daemon --vfs-cache-mode {cache} \
                        --attr-timeout 1h \"$PWD/share\" $mount > log 2>&1
                done"
            ));
            says(&scratch.json(DISPOSE).exits(1).only(), "second mount");
            scratch.then("diff -r share before");
        }
    }
}
