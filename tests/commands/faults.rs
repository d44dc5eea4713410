//! Faults of the machine: each gives the right status, loses nothing, and is never taken for damage.

use std::{io::Write, os::unix::process::CommandExt};

use rustix::process::Signal;

use crate::common::*;

#[test]
fn a_package_that_changes_while_it_is_read_is_unreadable() {
    for command in ["verify a.tar", "repack a.tar --to out"] {
        let scratch = Scratch::new();
        scratch.package("a.tar", &heavy_bag(100_000));
        let mut file = std::fs::File::options().append(true).open(scratch.path("a.tar")).unwrap();
        let mut running = scratch.start(&format!("{command} --bandwidth 50K"));
        wait_until(|| file.write_all(&[0]).is_err() || running.has_ended());
        let report = running.finish().exits(1).only();
        assert_eq!(report["verdict"], "unreadable");
        says(&report, "changed-while-read");
        assert!(scratch.tree("out").is_empty());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_package_that_vanishes_while_it_is_read_is_unreadable() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &heavy_bag(400_000));
    let running = scratch.start("verify a.tar --bandwidth 100K");
    running.wait_for_open("a.tar");
    std::fs::remove_file(scratch.path("a.tar")).unwrap();
    assert_eq!(running.finish().exits(1).only()["verdict"], "unreadable");
}

/// Root may read anything, and another user may not reach the build folder.
fn as_another_user(scratch: &Scratch) -> impl Fn(&str) -> Ran {
    scratch.sh(&format!("cp '{FONDS}' fonds; chmod -R a+rwX .."));
    |words| {
        let mut command = scratch.command(scratch.path("fonds").to_str().unwrap());
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        Ran::from(command.args(words.split(' ')).args(["--format", "json"]).output().unwrap())
    }
}

#[test]
fn what_may_be_a_list_or_an_archive_and_cannot_be_read_is_no_pass() {
    let scratch = Scratch::new();
    let list = packing::checksum_list("md5", &plain("one"));
    scratch.package("a/box/x.tar", &bag("one")).write("a/checksums.txt", &list);
    scratch.package("b", &plain("one")).write("b/checksums.txt", &list);
    scratch.write("c/tape", packing::tar(&bag("one"))).write("c/notes.txt", "");
    let run = as_another_user(&scratch);
    scratch.sh("chmod 0 a/checksums.txt b/checksums.txt c/*");
    assert_eq!(
        run("verify a b c").exits(1).each("verdict"),
        ["a/box/x.tar unreadable", "b unreadable", "c/notes.txt unreadable", "c/tape unreadable"]
    );
    assert_eq!(run("repack a b c --to out").exits(1).document()["summary"]["outcomes"]["refused"], 3);
}

#[test]
fn what_may_not_be_read_is_unreadable_and_never_missing() {
    let scratch = Scratch::new();
    for name in ["in/closed/a.tar", "in/file.tar", "in/folder", "in/open.tar"] {
        scratch.package(name, &bag(name));
    }
    scratch.sh("mkdir shut");
    let run = as_another_user(&scratch);
    scratch.sh("chmod 555 shut");
    run("verify in").exits(0);
    scratch.sh("chmod 0 in/closed in/file.tar in/folder/data/page.txt");
    let (verified, repacked) = (run("verify in"), run("repack in --to out"));
    let (output, ledger) = (run("repack in --to shut"), run("verify in --ledger shut/ledger"));
    scratch.sh("chmod 111 in/closed");
    let unlisted = run("verify in/closed/a.tar");
    scratch.sh("chmod 755 in/closed");
    says(&unlisted.exits(1).only(), "cannot be searched for checksum lists");
    let unreadable =
        ["in/closed", "in/closed/a.tar", "in/file.tar", "in/folder"].map(|path| format!("{path} unreadable"));
    assert_eq!(verified.exits(1).each("verdict"), [&unreadable[..], &["in/open.tar intact".into()]].concat());
    assert_eq!(repacked.exits(1).document()["summary"]["outcomes"]["refused"], 3);
    assert_eq!(scratch.tree("out"), ["open.zip", "open.zip.receipt.json"]);
    holds(&output.exits(2).stderr, "cannot be written");
    holds(&ledger.exits(2).stderr, "shut/ledger");
}

#[test]
fn fifos_and_link_loops_stop_nothing() {
    let scratch = Scratch::new();
    scratch
        .package("in/a.tar", &bag("one"))
        .sh("cd in; mkfifo x.zip y.tar; ln -s loop.zip loop.zip; ln -s . self");
    let verdicts =
        ["in/a.tar intact", "in/loop.zip unreadable", "in/x.zip unreadable", "in/y.tar unreadable"];
    assert_eq!(scratch.json("verify in").exits(1).each("verdict"), verdicts);
    assert_eq!(scratch.json("repack in --to out").exits(1).each("verdict"), verdicts);
    for command in
        ["list in", "show in/x.zip", "cat in/x.zip a", "extract in/x.zip --to x", "compare in/x.zip in/a.tar"]
    {
        scratch.words(command).exits(1);
    }
    scratch.words("verify in --ledger in/x.zip").exits(2);
    scratch.words("history --ledger in/x.zip").exits(2);
    scratch.sh("mkdir odd; mkfifo odd/a.zip odd/a.zip.receipt.json");
    scratch.words("repack in/a.tar --to odd").exits(1);
}

#[test]
fn a_full_disk_under_the_output_fails_that_package_alone() {
    let scratch = Scratch::new();
    scratch.package("in/big.tar", &heavy_bag(900_000)).package("in/small.tar", &bag("one"));
    let ran = scratch.script("ulimit -f 400; fonds repack in --to out --format json").exits(1);
    assert_eq!(ran.each("outcome"), ["in/big.tar failed", "in/small.tar repacked"]);
    assert_ne!(ran.packages()[0]["verdict"], "damaged");
    assert_eq!(scratch.tree("out"), ["small.zip", "small.zip.receipt.json"]);
    scratch.json("repack in --to out").exits(0);
    scratch.script("ulimit -f 400; fonds extract in/big.tar --to unpacked").exits(2);
    scratch
        .write("loose/scan.bin", noise(1, 900_000))
        .script("ulimit -f 400; fonds pack loose --to packed")
        .exits(1);
    assert!(scratch.tree("unpacked").is_empty() && scratch.tree("packed").is_empty());
}

#[test]
fn a_full_disk_under_the_ledger_stops_the_audit_and_spares_the_ledger() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &plain("one"));
    for status in [3, 0] {
        holds(&scratch.script("ulimit -f 4; fonds verify in").exits(2).stderr, "ledger.sqlite");
        scratch.json("verify in").exits(status);
    }
    assert_eq!(scratch.events("in"), ["audit unverified", "audit unchanged"]);
}

#[test]
fn too_few_descriptors_are_never_damage() {
    let scratch = Scratch::new();
    for (index, extension) in ["tar", "tar.gz", "7z", "folder"].iter().enumerate() {
        scratch.package(&format!("in/{index}.{extension}"), &bag(extension));
    }
    scratch.json("verify in").exits(0);
    for limit in 4..14 {
        for command in ["verify in", "repack in --to out"] {
            let ran = scratch.script(&format!("ulimit -n {limit}; exec fonds {command} --jobs 4"));
            let all = ran.stdout + &ran.stderr;
            assert!(
                ran.status.is_some()
                    && ["damaged", "missing", "changed", "invalid", "corrupt"]
                        .iter()
                        .all(|word| !all.contains(word)),
                "{limit}: {all}"
            );
            assert!(ran.status != Some(0) || all.contains("4 intact"), "{limit}: {all}");
        }
    }
    scratch.sh("ulimit -n 32; fonds repack in --to out --jobs 2; fonds verify in out --jobs 2");
    assert_eq!(scratch.tree("out").len(), 8);
}

#[test]
fn a_closed_pipe_is_no_pass() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one"));
    for command in [
        "verify a.tar",
        "verify a.tar --format html",
        "list a.tar",
        "show a.tar",
        "cat a.tar bagit.txt",
        "history",
        "compare a.tar a.tar",
        "repack a.tar --to out",
    ] {
        // Its reader ends at once, and `cat` ends only when that has happened.
        let script = format!("{{ cat /dev/zero; fonds {command}; echo $? > status; }} | true");
        scratch.script(&script).exits(0);
        assert_eq!(scratch.read("status"), b"2\n", "{command}");
    }
}

#[test]
fn a_signal_ends_the_run_cleanly_and_never_as_a_pass() {
    let is_hang_up_ignored = Scratch::new().script("kill -HUP $$").status.is_some();
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)]
        .into_iter()
        .take(3 - usize::from(is_hang_up_ignored))
    {
        let scratch = Scratch::new();
        scratch.package("a.tar", &heavy_bag(500_000));
        let running = scratch.start("repack a.tar --to out --bandwidth 1K");
        wait_until(|| scratch.tree("out").iter().any(|name| name.starts_with(".a.zip")));
        running.signal(signal);
        let summary = &running.finish().exits(status).document()["summary"];
        assert!(summary["interrupted"] == true && summary["left_over"] == 1, "{summary}");
        assert!(scratch.tree("out").is_empty() && scratch.json("history").packages().is_empty());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_ends_cat_although_nobody_reads() {
    let scratch = Scratch::new();
    scratch.package("a.zip", &heavy_bag(2_000_000));
    let mut running = scratch.start("cat a.zip data/scan.bin");
    running.wait_for_open("a.zip");
    running.signal(Signal::TERM);
    wait_until(|| running.has_ended());
    assert_eq!(running.finish().status, None);
}

#[test]
fn a_signal_ends_an_audit_although_nobody_reads_and_keeps_its_results() {
    let scratch = Scratch::new();
    let bag = packing::bag(&plain("one"), &["md5"], &format!("Title: {}\n", "long ".repeat(100_000)));
    scratch.package("in/a.tar", &bag).package("in/b.tar", &bag);
    let mut running =
        Running::new(scratch.command("sh").args(["-c", "exec fonds verify in --format jsonl 2>&1"]));
    wait_until(|| !scratch.words("history --format jsonl").stdout.is_empty());
    running.signal(Signal::TERM);
    wait_until(|| running.has_ended());
    running.finish().exits(143);
    assert!(scratch.json("history").packages().iter().all(|package| package["verdict"] == "intact"));
}

#[test]
fn under_nohup_a_dropped_connection_ends_nothing() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &heavy_bag(100_000));
    let mut running = Running::new(
        scratch.command("sh").args(["-c", "trap '' HUP; exec fonds repack a.tar --to out --bandwidth 100K"]),
    );
    wait_until(|| scratch.path("out").exists());
    wait_until(|| {
        running.signal(Signal::HUP);
        running.has_ended()
    });
    running.finish().exits(0);
    assert_eq!(scratch.audit("out/a.zip")["verdict"], "intact");
}
