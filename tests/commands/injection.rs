//! Fails, or kills at, each system call of a kind in turn.

use crate::common::*;

/// Runs `command` with a fault at the first call, the second and so on, until there is no such call.
/// strace counts by thread and the ledger has a thread of its own, so each is also tried `--no-ledger`.
pub fn at_each(
    calls: &[&str],
    fault: &str,
    command: &str,
    prepare: impl Fn(&Scratch),
    check: impl Fn(&Scratch, Ran),
) {
    let mut injected = 0;
    for call in calls {
        for number in 1.. {
            let scratch = Scratch::new();
            prepare(&scratch);
            // The loader reads too, so reads count only on the package.
            let only = if *call == "pread64" { "-P \"$(pwd -P)/in/deep/a.tar\"" } else { "" };
            let ran = scratch.script(&format!("exec strace -f {only} -o trace -e trace={call} -e inject={call}:{fault}:when={number} fonds {command} --jobs 1"));
            let trace = String::from_utf8_lossy(&scratch.read("trace")).into_owned();
            if !trace.contains("INJECTED") && !trace.contains("SIGKILL") {
                ran.exits(0);
                break;
            }
            println!("{fault} at {call} {number}: {:?} {}", ran.status, ran.stderr.trim());
            check(&scratch, ran);
            injected += 1;
        }
    }
    assert!(injected > 0);
}

pub const WRITES: [&str; 8] =
    ["pwrite64", "write", "fsync", "ftruncate", "?rename", "?renameat", "renameat2", "flock"];

fn repack_survives(calls: &[&str], fault: &str) {
    let files = heavy_bag(1_200_000);
    let source = packing::tar(&files);
    for command in ["repack in --to out --no-ledger", "repack in --to out"] {
        let check = |scratch: &Scratch, ran: Ran| {
            assert!(
                scratch.read("in/deep/a.tar") == source && !ran.stdout.contains("damaged"),
                "{}",
                ran.stdout
            );
            if ran.status == Some(0) || scratch.path("out/deep/a.zip").exists() {
                assert!(scratch.unzipped("out/deep/a.zip") == files);
                assert_eq!(
                    scratch.receipt("out/deep/a.zip")["output"]["size"],
                    scratch.read("out/deep/a.zip").len()
                );
            }
            assert!(ran.status.is_none() || scratch.tree("out").iter().all(|name| !name.contains("partial")));
            scratch.json("repack in --to out").exits(0);
            assert_eq!(scratch.tree("out"), ["deep/a.zip", "deep/a.zip.receipt.json"]);
            scratch.sh("rm in/deep/a.tar");
            assert_eq!(scratch.json("verify in out").exits(0).each("verdict"), ["out/deep/a.zip intact"]);
        };
        at_each(
            calls,
            fault,
            command,
            |scratch| _ = scratch.write("in/deep/a.tar", &source).sh("mkdir out"),
            check,
        );
    }
}

#[test]
#[ignore = "needs strace"]
fn a_repack_survives_a_kill_at_each_step() {
    repack_survives(&WRITES, "signal=KILL");
}

#[test]
#[ignore = "needs strace"]
fn a_repack_survives_a_full_disk_at_each_step() {
    repack_survives(&WRITES, "error=ENOSPC");
}

#[test]
#[ignore = "needs strace"]
fn a_repack_survives_a_read_error_at_each_step() {
    repack_survives(&["pread64"], "error=EIO");
}

#[test]
#[ignore = "needs strace"]
fn a_zip_that_cannot_be_read_back_gets_no_name() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &heavy_bag(2_500_000));
    let mut injected = 0;
    for number in 1.. {
        let ran = scratch.script(&format!("rm -rf out; exec strace -f -y -o trace -e trace=pread64 -e inject=pread64:error=EIO:when={number} fonds repack a.tar --to out --no-ledger --jobs 1 --format json"));
        let trace = String::from_utf8_lossy(&scratch.read("trace")).into_owned();
        let Some(failed) = trace.lines().find(|line| line.contains("INJECTED")) else { break };
        if failed.contains("fonds-partial") {
            assert_eq!(ran.exits(1).only()["outcome"], "failed");
            assert!(scratch.tree("out").is_empty());
            injected += 1;
        }
    }
    assert!(injected > 0);
}

#[test]
#[ignore = "needs strace"]
fn a_read_error_is_never_damage() {
    for extension in packing::ARCHIVES {
        let (name, archive) = ("in/deep/a.tar", packing::archive(extension, &heavy_bag(600_000)));
        let check =
            |_: &Scratch, ran: Ran| assert_eq!(ran.exits(1).only()["verdict"], "unreadable", "{extension}");
        at_each(
            &["pread64"],
            "error=EIO",
            &format!("verify {name} --no-ledger --format json"),
            |scratch| _ = scratch.write(name, &archive),
            check,
        );
    }
}

#[test]
#[ignore = "needs strace"]
fn a_kill_at_each_step_of_an_audit_keeps_the_baselines() {
    let prepare = |scratch: &Scratch| {
        scratch.package("in/a.tar", &plain("one")).json("verify in").exits(3);
        scratch.package("in/b.tar", &bag("two"));
    };
    at_each(&["pwrite64", "fsync", "?unlink"], "signal=KILL", "verify in", prepare, |scratch, _| {
        assert_eq!(
            scratch.json("verify in").exits(0).each("verdict"),
            ["in/a.tar unchanged", "in/b.tar intact"]
        );
    });
}

#[test]
#[ignore = "needs strace"]
fn an_extraction_fails_if_closing_a_member_does() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &plain("one"));
    scratch.sh("strace -y -o trace -e trace=close fonds extract a.tar --to first");
    let trace = String::from_utf8(scratch.read("trace")).unwrap();
    let number = 1 + trace.lines().position(|line| line.contains("page.txt")).unwrap();
    let ran = scratch.script(&format!("exec strace -o trace -e trace=close -e inject=close:error=EDQUOT:when={number} fonds extract a.tar --to out"));
    holds(&ran.exits(2).stderr, "quota");
    assert!(scratch.tree("out").is_empty());
}

#[test]
#[ignore = "needs strace"]
fn a_fault_on_an_outside_record_is_no_pass_and_no_damage() {
    for name in ["checksums.txt", "a.zip.receipt.json"] {
        for call in ["?open,openat", "pread64"] {
            let scratch = Scratch::new();
            scratch
                .package("a.tar", &bag("one"))
                .sh("fonds repack a.tar --to c; cd c; md5sum a.zip > checksums.txt");
            let ran = scratch.script(&format!("exec strace -f -P \"$(pwd -P)/c/{name}\" -o trace -e inject={call}:error=EIO fonds verify \"$(pwd -P)/c\" --format json"));
            assert_eq!(ran.exits(1).only()["verdict"], "unreadable", "{call} of {name}");
        }
    }
}
