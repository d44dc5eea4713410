//! Outputs on file systems that ignore case, or that lack links, locks or a rename that never replaces.

use rustix::process::Signal;

use crate::{
    common::*,
    mounts::{FileSystem, Mount, NO_SAFE_RENAME},
};

const NO_LOCKS: &str = "-e inject=flock:error=ENOLCK";

/// Runs a command with these options of strace, which leaves its record in `trace`.
fn traced(scratch: &Scratch, options: &str, command: &str) -> Ran {
    let strace = if options.is_empty() { String::new() } else { format!("strace -f -y -o trace {options}") };
    scratch.script(&format!("exec {strace} fonds {command} --format json"))
}

fn trace(scratch: &Scratch) -> String {
    String::from_utf8_lossy(&scratch.read("trace")).into_owned()
}

/// FUSE keeps a removed file under a name of its own until it hears that the file was closed.
#[track_caller]
fn comes_to_hold(scratch: &Scratch, folder: &str, names: &[&str]) {
    let is_hidden_by_fuse = |name: &String| name.contains(".fuse_hidden") || name.contains(".ghost-ntfs-3g");
    wait_until(|| !scratch.tree(folder).iter().any(is_hidden_by_fuse));
    assert_eq!(scratch.tree(folder), names);
}

/// Until rclone has uploaded a file from its cache, the file's time changes whenever it is read.
fn wait_for_uploads(scratch: &Scratch) {
    wait_until(|| scratch.script("grep -rqs '\"Dirty\": true' cache/vfsMeta").status != Some(0));
}

/// Repacks, packs and extracts to `disk`, and then does it all again over what is there.
fn every_command_works_and_none_overwrites(scratch: &Scratch, options: &str) {
    let run = |command: &str| traced(scratch, options, command);
    // The writer goes back for a large member's header, and reads again for a hard link's content.
    let scan = noise(1, 2_500_000);
    scratch.write("folder/d/scan.bin", &scan).write("folder/page.txt", "one");
    scratch.sh("ln folder/page.txt folder/twin.txt; mkdir in; tar cf in/a.tar -C folder d page.txt twin.txt");
    scratch.package("in/small.tar", &bag("two"));

    let outcomes = run("repack in --to disk/new").exits(0).each("outcome");
    assert_eq!(outcomes, ["in/a.tar repacked", "in/small.tar repacked"]);
    let zips = ["a.zip", "a.zip.receipt.json", "small.zip", "small.zip.receipt.json"];
    comes_to_hold(scratch, "disk/new", &zips);
    wait_for_uploads(scratch);
    scratch.json("repack in --to plain --no-ledger").exits(0);
    assert!(scratch.read("disk/new/a.zip") == scratch.read("plain/a.zip"));
    let verdicts = scratch.json("verify disk/new").exits(0).each("verdict");
    assert_eq!(verdicts, ["disk/new/a.zip intact", "disk/new/small.zip intact"]);
    let outcomes = run("repack in --to disk/new").exits(0).each("outcome");
    assert_eq!(outcomes, ["in/a.tar done-before", "in/small.tar done-before"]);
    comes_to_hold(scratch, "disk/new", &zips);
    scratch.write("disk/taken/a.zip", "mine");
    says(&run("repack in/a.tar --to disk/taken").exits(1).only(), "exists");
    assert_eq!(scratch.read("disk/taken/a.zip"), b"mine");

    run("pack folder --to disk/packed --id p").exits(0);
    comes_to_hold(scratch, "disk/packed", &["p.zip"]);
    wait_for_uploads(scratch);
    assert_eq!(scratch.audit("disk/packed/p.zip")["verdict"], "intact");
    says(&run("pack folder --to disk/taken --id a").exits(1).only(), "exists");
    assert_eq!(scratch.read("disk/taken/a.zip"), b"mine");

    run("extract in/a.tar --to disk/members").exits(0);
    comes_to_hold(scratch, "disk/members", &["d/scan.bin", "page.txt", "twin.txt"]);
    assert!(scratch.read("disk/members/d/scan.bin") == scan);
    assert_eq!(scratch.read("disk/members/twin.txt"), b"one");
    scratch.write("disk/taken/d/scan.bin", "mine").write("disk/taken/page.txt", "mine");
    let report = run("extract in/a.tar --to disk/taken").exits(1).only();
    assert_eq!(findings(&report, "error"), ["refused d/scan.bin", "refused page.txt"]);
    for (name, content) in [("d/scan.bin", "mine"), ("page.txt", "mine"), ("twin.txt", "one")] {
        assert_eq!(scratch.read(&format!("disk/taken/{name}")), content.as_bytes());
    }
    scratch.package("damaged.tar", &damaged_bag());
    run("extract damaged.tar --to disk/damaged").exits(1);
    comes_to_hold(scratch, "disk/damaged/data", &["page.txt.damaged"]);
}

fn works_on(file_system: FileSystem) {
    let scratch = Scratch::new();
    let mount = Mount::new(&scratch, file_system);
    every_command_works_and_none_overwrites(&scratch, if mount.is_some() { "" } else { NO_SAFE_RENAME });
}

#[test]
#[ignore = "needs ntfs-3g and strace"]
fn outputs_can_lie_on_ntfs() {
    works_on(FileSystem::Ntfs);
}

#[test]
#[ignore = "needs exfat-fuse, exfatprogs and strace"]
fn outputs_can_lie_on_exfat() {
    works_on(FileSystem::Exfat);
}

#[test]
#[ignore = "needs rclone and strace"]
fn outputs_can_lie_on_an_rclone_mount() {
    works_on(FileSystem::Rclone);
    works_on(FileSystem::CachedRclone);
}

#[test]
#[ignore = "needs strace"]
fn outputs_need_no_locks_no_links_and_no_safe_rename() {
    every_command_works_and_none_overwrites(&Scratch::new(), &format!("{NO_LOCKS} {NO_SAFE_RENAME}"));
}

#[test]
#[ignore = "needs strace"]
fn a_power_cut_finds_the_receipt_before_the_zip_and_both_before_the_ledger() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one"));
    traced(&scratch, "-e trace=fsync,renameat2,unlink", "repack a.tar --to out --ledger db/ledger").exits(0);
    let steps = [
        ("fsync(", "/out/.a.zip."),
        ("fsync(", "/out/.a.zip.receipt.json."),
        ("renameat2(", "\"out/a.zip.receipt.json\""),
        ("fsync(", "/out>"),
        ("renameat2(", "\"out/a.zip\""),
        ("fsync(", "/out>"),
        ("fsync(", "/db/ledger>"),
        // A commit is the removal of the journal, which lasts only once its folder is synced.
        ("unlink(", "/db/ledger-journal"),
        ("fsync(", "/db>"),
    ];
    let trace = trace(&scratch);
    let mut calls = trace.lines();
    for (call, file) in steps {
        assert!(calls.any(|line| line.contains(call) && line.contains(file)), "{call}{file} in\n{trace}");
    }
}

#[test]
#[ignore = "needs strace"]
fn outputs_need_no_sync_of_a_folder() {
    let scratch = Scratch::new();
    let folders = ["", "/disk", "/disk/new", "/disk/packed"].map(|name| format!("-P \"$(pwd -P){name}\""));
    let options = format!("{} -e inject=fsync:error=EINVAL", folders.join(" "));
    scratch.package("a.tar", &bag("one"));
    traced(&scratch, &options, "repack a.tar --to disk/new --no-ledger").exits(0);
    holds(&trace(&scratch), "INJECTED");
    scratch.sh("rm -r disk");
    every_command_works_and_none_overwrites(&scratch, &options);
}

#[test]
#[ignore = "needs strace"]
fn a_disk_that_cannot_go_back_in_a_file_gets_the_same_zip() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &heavy_bag(2_500_000)).json("repack a.tar --to plain --no-ledger").exits(0);
    traced(&scratch, "-e inject=pwrite64:error=ESPIPE:when=3", "repack a.tar --to out --no-ledger").exits(0);
    holds(&trace(&scratch), "INJECTED");
    assert!(scratch.read("out/a.zip") == scratch.read("plain/a.zip"));
}

#[test]
#[ignore = "needs strace"]
fn no_locked_file_is_read_as_smb_would_refuse_it() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one")).write("folder/page.txt", "one");
    for command in ["repack a.tar --to out", "pack folder --to out --id p"] {
        traced(&scratch, "-e trace=flock", command).exits(0);
        let trace = trace(&scratch);
        let locked = trace.lines().filter_map(|line| line.split(['<', '>']).nth(1));
        let paths: String = locked.map(|path| format!("-P '{path}' ")).collect();
        holds(&paths, ".zip");
        scratch.sh("rm -r out");
        traced(&scratch, &format!("{paths} -e inject=read,pread64:error=EACCES"), command).exits(0);
        scratch.json("verify out --no-ledger").exits(0);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_lock_that_smb_says_is_held_is_waited_for() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one"));
    traced(&scratch, "-e inject=flock:error=EACCES:when=1..2", "repack a.tar --to out").exits(0);
    assert_eq!(trace(&scratch).matches("INJECTED").count(), 2);
    assert_eq!(scratch.tree("out"), ["a.zip", "a.zip.receipt.json"]);
}

/// Starts a repack of `slow/a.tar` to `out` that stops itself once it has synced its zip.
fn stopped_before_publishing(scratch: &Scratch, options: &str) -> Running {
    scratch.package("slow/a.tar", &bag("slow")).sh("mkdir out; : > trace");
    let command = "fonds repack slow/a.tar --to out --no-ledger --format json";
    // With -D the process that is started is fonds itself, so that signals reach it.
    let script = format!("exec strace -D -f -o trace {options} -e inject=fsync:signal=STOP:when=1 {command}");
    let running = Running::new(scratch.command("sh").args(["-c", &script]));
    wait_until(|| trace(scratch).contains("stopped by SIGSTOP"));
    running
}

#[test]
#[ignore = "needs strace"]
fn without_locks_a_slower_run_spoils_nothing_of_a_faster_one() {
    let (scratch, options) = (Scratch::new(), format!("{NO_LOCKS} {NO_SAFE_RENAME}"));
    let slow = stopped_before_publishing(&scratch, &options);
    scratch.package("fast/a.tar", &bag("fast"));
    scratch.sh(&format!("strace -f -o /dev/null {options} fonds repack fast/a.tar --to out"));
    slow.signal(Signal::CONT);
    says(&slow.finish().exits(1).only(), "is never overwritten");
    assert_eq!(scratch.tree("out"), ["a.zip", "a.zip.receipt.json"]);
    assert_eq!(scratch.json("repack fast/a.tar --to out").exits(0).only()["outcome"], "done-before");
}

#[test]
#[ignore = "needs strace"]
fn a_file_that_appears_during_the_work_is_not_overwritten() {
    for name in ["a.zip", "a.zip.receipt.json"] {
        let scratch = Scratch::new();
        let running = stopped_before_publishing(&scratch, NO_SAFE_RENAME);
        scratch.write(&format!("out/{name}"), "mine");
        running.signal(Signal::CONT);
        says(&running.finish().exits(1).only(), "is never overwritten");
        assert_eq!(scratch.tree("out"), [name]);
        assert_eq!(scratch.read(&format!("out/{name}")), b"mine");
    }
}

#[test]
#[ignore = "needs strace"]
fn a_failure_speaks_of_space_only_if_that_is_its_cause() {
    for (error, is_about_space) in [("EIO", false), ("ENOSPC", true)] {
        let scratch = Scratch::new();
        scratch.package("a.tar", &bag("one"));
        let strace = format!("strace -f -o trace -e inject=renameat2:error={error}");
        let ran = scratch.script(&format!("exec {strace} fonds repack a.tar --to out")).exits(1);
        assert_eq!(ran.stdout.contains("space"), is_about_space, "{}", ran.stdout);
        assert!(scratch.tree("out").is_empty());
    }
}

#[test]
#[ignore = "needs strace"]
fn the_receipts_name_is_durable_before_the_zip_gets_its_own() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &bag("one"));
    traced(&scratch, "-e trace=fsync,?rename,?renameat,renameat2", "repack a.tar --to out --no-ledger")
        .exits(0);
    let step = |line: &str| {
        let call = if line.contains("fsync(") { "sync" } else { "name" };
        let files = [("receipt", "receipt"), (".zip", "zip"), ("/out>", "folder"), ("/work>", "parent")];
        files.iter().find(|(part, _)| line.contains(part)).map(|(_, file)| format!("{call} {file}"))
    };
    assert_eq!(
        trace(&scratch).lines().filter_map(step).collect::<Vec<_>>(),
        ["sync parent", "sync zip", "sync receipt", "name receipt", "sync folder", "name zip", "sync folder"]
    );
}

/// Extracts `a.tar` to `disk/out` while the call that makes `twin` answers that the name exists.
fn extract_as_if_taken(scratch: &Scratch, call: &str, twin: &str) -> Ran {
    traced(scratch, &format!("-e trace={call}"), "extract a.tar --to trial --jobs 1");
    let trace = trace(scratch);
    let is_twin = |line: &&str| line.contains(&format!("fonds-partial/{twin}\""));
    let thread = trace.lines().find(is_twin).unwrap().split(' ').next();
    let mut calls = trace.lines().filter(|line| line.split(' ').next() == thread);
    let number = 1 + calls.position(|line| is_twin(&line)).unwrap();
    traced(
        scratch,
        &format!("-e inject={call}:error=EEXIST:when={number}"),
        "extract a.tar --to disk/out --jobs 1",
    )
}

#[test]
#[ignore = "needs strace"]
fn a_name_that_the_disk_normalises_to_another_is_refused() {
    let scratch = Scratch::new();
    let (composed, decomposed) = ("\u{e9}", "e\u{301}");
    scratch.write(
        "a.tar",
        odd_tar(&[(Regular, composed.as_bytes(), "1"), (Regular, decomposed.as_bytes(), "2")]),
    );
    let report = extract_as_if_taken(&scratch, "openat", r"e\314\201").exits(1).only();
    assert_eq!(findings(&report, "error"), [format!("refused {decomposed}")]);
    assert_eq!(scratch.tree("disk/out"), [composed]);
    assert_eq!(scratch.read(&format!("disk/out/{composed}")), b"1");
}

#[test]
#[ignore = "needs ntfs-3g, exfat-fuse, exfatprogs and strace"]
fn of_two_members_that_differ_in_case_the_second_is_refused() {
    for file_system in [FileSystem::Ntfs, FileSystem::Exfat] {
        let scratch = Scratch::new();
        let Some(_mount) = Mount::new(&scratch, file_system) else {
            scratch.write("a.tar", odd_tar(&[(Regular, b"A.txt", "first"), (Regular, b"a.txt", "second")]));
            let report = extract_as_if_taken(&scratch, "openat", "a.txt").exits(1).only();
            assert_eq!(findings(&report, "error"), ["refused a.txt"]);
            assert_eq!(scratch.read("disk/out/A.txt"), b"first");
            continue;
        };
        type Entry = (tar::EntryType, &'static [u8], &'static str);
        let cases: [(&[Entry], &[&str]); 7] = [
            (&[(Regular, b"d/a.txt", "second")], &["refused d/a.txt"]),
            (&[(Regular, b"D/A.txt", "second")], &["refused D/A.txt"]),
            (&[(Directory, b"D/", "")], &["refused D"]),
            (&[(Regular, b"d/a.txt/b", "second")], &["refused d/a.txt/b"]),
            (&[(Symlink, b"d/a.txt", "b")], &["refused d/a.txt"]),
            (&[(Regular, b"b", "second"), (Link, b"d/a.txt", "b")], &["refused d/a.txt"]),
            // The link must not get the content of its target's twin.
            (&[(Regular, b"d/a.txt", "second"), (Link, b"e", "d/a.txt")], &["refused d/a.txt", "refused e"]),
        ];
        for (index, (later, refusals)) in cases.into_iter().enumerate() {
            scratch.write("a.tar", odd_tar(&[&[(Regular, &b"d/A.txt"[..], "first")], later].concat()));
            let report = scratch.json(&format!("extract a.tar --to disk/{index}")).exits(1).only();
            assert_eq!(findings(&report, "error"), refusals, "{file_system:?}");
            assert_eq!(scratch.read(&format!("disk/{index}/d/A.txt")), b"first");
        }
    }
}

#[test]
fn no_link_climbs_through_another_spelling_of_a_link() {
    let scratch = Scratch::new();
    let entries: [(_, &[u8], _); 3] =
        [(Symlink, b"d/Top", ".."), (Symlink, b"out", "d/top/../secret"), (Symlink, b"in", "d/../d")];
    let report = scratch.write("a.tar", odd_tar(&entries)).json("extract a.tar --to new").exits(1).only();
    assert_eq!(findings(&report, "error"), ["refused out"]);
    assert_eq!(scratch.tree("new"), ["d/Top", "in"]);
}

#[test]
#[ignore = "needs ntfs-3g, exfat-fuse and exfatprogs"]
fn of_two_zips_that_differ_in_case_one_is_refused() {
    for file_system in [FileSystem::Ntfs, FileSystem::Exfat] {
        let scratch = Scratch::new();
        let mount = Mount::new(&scratch, file_system);
        let twins = [("A.tar", "a.tar", 1), ("A.tar", "a.tar", 0), ("D/a.tar", "d/a.tar", 1)];
        for (index, (first, second, extra_bytes)) in twins.into_iter().enumerate() {
            scratch.package(&format!("{index}/{first}"), &heavy_bag(900_000));
            scratch.package(&format!("{index}/{second}"), &heavy_bag(900_000 + extra_bytes));
            if mount.is_none() {
                // Links give the first zip its second name.
                scratch.sh(&format!(
                    "mkdir -p disk/{index}/D; cd disk/{index}; ln -s D d; fonds repack ../../{index}/{first} --to $(dirname {first})
                    if [ -e A.zip ]; then ln -s A.zip a.zip; ln -s A.zip.receipt.json a.zip.receipt.json; fi"
                ));
            }
            let reports =
                scratch.json(&format!("repack {index} --to disk/{index} --jobs 2")).exits(1).packages();
            let (refused, done): (Vec<_>, Vec<_>) =
                reports.iter().partition(|report| report["outcome"] == "refused");
            assert_eq!((refused.len(), done.len()), (1, 1), "{file_system:?}: {reports:#?}");
            let (source, zip) = (done[0]["path"].as_str().unwrap(), done[0]["output"].as_str().unwrap());
            scratch.json(&format!("compare {source} {zip}")).exits(0);
            assert_eq!(scratch.audit(zip)["verdict"], "intact");
        }
    }
}
