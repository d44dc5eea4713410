//! `fonds copy`, and `repack --copy-rest`, which uses it.

use crate::{common::*, injection::at_each};

/// Lists every name with its kind, mode and link, and every file with its time and digest.
fn likeness(scratch: &Scratch, folder: &str) -> String {
    scratch.sh(&format!(
        "cd {folder}; {{ find . -mindepth 1 -printf '%p %y %m %l\\n'; find . -mindepth 1 ! -type l -printf '%p %T@\\n'; \
         find . -type f -exec md5sum {{}} +; }} | sort"
    ))
}

/// One of everything that a collection can hold.
fn collection(scratch: &Scratch) -> &Scratch {
    scratch
        .package("in/deep/a.tar", &bag("one"))
        .package("in/b.zip", &plain("two"))
        .package("in/bag", &bag("three"));
    scratch.write("in/notes/deed.txt", "Deed").write("in/.hidden", "dot").write("in/.fondsignore", "*.log\n");
    scratch.list_of("in/MD5SUMS", "in", &["deep/a.tar", "notes/deed.txt"]).then(
        "cd in; mkdir empty bag/data/void; ln -s bagit.txt bag/link; chmod 640 b.zip; chmod 750 bag/data notes; \
         touch -d 2001-02-03 b.zip notes/deed.txt bag/data/page.txt bag/data notes",
    )
}

#[test]
fn a_copy_has_everything_and_is_proven_without_being_written_again() {
    let scratch = Scratch::new();
    collection(&scratch);
    let first = scratch.json("copy in --to out").exits(0);
    assert_eq!(first.each("outcome"), ["in/b.zip copied", "in/bag copied", "in/deep/a.tar copied"]);
    assert_eq!(first.document()["summary"]["other_files"]["copied"], 4);
    assert_eq!(likeness(&scratch, "out"), likeness(&scratch, "in"));
    assert_eq!(scratch.events("out/deep/a.tar"), ["audit intact", "copied-from intact"]);
    holds(&scratch.words("history out/deep/a.tar --format premis").exits(0).stdout, "replication");
    scratch.expect("verify in out --due 1d", 0, &[]);

    let inodes = scratch.sh("find out -printf '%p %i\\n' | sort");
    let again = scratch.json("copy in --to out").exits(0);
    assert_eq!(
        again.each("outcome"),
        ["in/b.zip done-before", "in/bag done-before", "in/deep/a.tar done-before"]
    );
    assert_eq!(scratch.sh("find out -printf '%p %i\\n' | sort"), inodes);
    scratch.expect("verify out", 0, &["out/b.zip unchanged", "out/bag intact", "out/deep/a.tar intact"]);
}

#[test]
fn a_copy_has_its_own_baseline_and_is_no_heir() {
    let scratch = Scratch::new();
    scratch.bare("all/in/a.tar", "one").bare("all/in/b.tar", "two").exits("copy all/in --to all/out", 0);
    scratch.bare("all/out/b.tar", "other").then("rm all/in/a.tar");
    scratch.fails("verify all", &["all/in/a.tar missing", "all/out/b.tar changed"]);
    scratch.sh(&format!("fonds ledger merge '{}' --ledger merged.sqlite", scratch.ledger().display()));
    scratch.fails("verify all --ledger merged.sqlite", &["all/in/a.tar missing", "all/out/b.tar changed"]);
}

#[test]
fn what_fails_or_is_missing_is_refused_and_entered() {
    let scratch = Scratch::new();
    scratch.bare("in/changed.tar", "one").bare("in/gone.tar", "two").bare("in/good.tar", "three");
    scratch.write("in/deed.txt", "Deed").exits("verify in", 3);
    scratch.bare("in/changed.tar", "other").write("in/deed.txt", "Forged").then("rm in/gone.tar");
    scratch.package("in/damaged", &damaged_bag()).package("in/damaged.zip", &damaged_bag());
    let rows = [
        "in/changed.tar changed",
        "in/damaged damaged",
        "in/damaged.zip damaged",
        "in/deed.txt changed",
        "in/gone.tar missing",
    ];
    scratch.fails("copy in --to out", &rows);
    assert_eq!(scratch.tree("out"), ["good.tar"]);
    assert_eq!(scratch.events("in/damaged.zip"), ["audit damaged"]);
    scratch.then("cd in; rm -r changed.tar damaged* deed.txt").exits("copy in --to out", 1);
}

#[test]
fn what_is_in_the_way_stays_or_goes_to_the_quarantine() {
    let scratch = Scratch::new();
    scratch.bare("in/a.tar", "one").package("in/bag", &bag("two")).write("in/deed.txt", "Deed");
    scratch.bare("out/a.tar", "ONE").package("out/bag", &bag("TWO")).write("out/deed.txt", "DEED");
    let before = likeness(&scratch, "out");
    let refused = scratch.json("copy in --to out").exits(1).each("outcome");
    assert_eq!(refused, ["in/a.tar refused", "in/bag refused", "in/deed.txt refused"]);
    scratch.exits("copy in --to out --update --dry-run", 0);
    assert_eq!(likeness(&scratch, "out"), before);

    says(&scratch.json("copy in --to out --update --quarantine kept").exits(0).packages()[0], "kept/");
    assert_eq!(likeness(&scratch, "out"), likeness(&scratch, "in"));
    assert_eq!(scratch.sh("cat kept/*/deed.txt kept/*/bag/data/page.txt"), "DEEDTWO");
    scratch.bare("in/a.tar", "changed").exits("copy in --to out --update", 1);
    scratch.exits("accept in --reason meant", 0).exits("copy in --to out --update", 0).exits("verify out", 0);
    assert_eq!(scratch.tree("out/.fonds-quarantine").len(), 1);
}

#[test]
fn a_copy_that_has_gone_bad_is_entered_and_can_be_replaced() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("sound")).exits("copy in --to out", 0);
    scratch.package("out/a.tar", &damaged_bag()).exits("copy in --to out", 1);
    assert_eq!(scratch.events("out/a.tar").last().unwrap(), "audit damaged");
    assert_eq!(scratch.events("in/a.tar").last().unwrap(), "audit intact");
    scratch.exits("copy in --to out --update", 0).expect("verify out --due 1d", 0, &[]);
}

#[test]
fn a_folder_that_lacks_members_is_completed_and_its_failure_is_cleared() {
    let scratch = Scratch::new();
    scratch.package("in/bag", &bag("one")).then("cp -a in out; rm -r out/bag/data").exits("verify out", 1);
    scratch.exits("copy in --to out", 0).expect("verify out --due 1d", 0, &[]);
    assert_eq!(likeness(&scratch, "out"), likeness(&scratch, "in"));
}

#[test]
fn a_known_path_takes_only_its_baseline_or_the_same_source() {
    let scratch = Scratch::new();
    scratch
        .bare("in/a.tar", "one")
        .bare("in/b.tar", "two")
        .bare("other/a.tar", "three")
        .exits("copy in --to out", 0);
    scratch.then("rm out/a.tar");
    says(&scratch.json("copy other --to out --update").exits(1).only(), "expects another package");
    scratch.exits("copy other --to out --dry-run", 1);
    scratch
        .bare("in/a.tar", "four")
        .exits("accept in --reason meant", 0)
        .exits("copy in --to out", 0)
        .exits("verify out", 0);
}

#[test]
fn a_known_folder_that_is_empty_takes_a_confirmation() {
    for emptying in ["rm -r out", "rm -r out/*", "rm out/disk/a.tar"] {
        let scratch = Scratch::new();
        scratch
            .bare("in/disk/a.tar", "one")
            .bare("in/b.tar", "two")
            .exits("copy in --to out", 0)
            .then(emptying);
        let before = scratch.sh("find . -path './out*'");
        holds(&scratch.words("copy in --to out").exits(1).stdout, "--yes");
        assert_eq!(scratch.sh("find . -path './out*'"), before);
        scratch.exits("copy in --to out --yes", 0).exits("verify out", 0);
    }
}

#[test]
fn nothing_is_written_among_the_sources_or_through_a_link() {
    let scratch = Scratch::new();
    scratch.bare("in/deep/a.tar", "one").bare("in/b.tar", "two").bare("in/c.tar", "three");
    scratch.then("ln -s in alias; mkdir out elsewhere; ln -s ../elsewhere out/deep; ln -s ../in/b.tar out/b.tar; ln in/c.tar out/c.tar");
    for words in [
        "copy in --to in/copy",
        "copy in/deep --to in",
        "copy in --to alias",
        "copy in --to out --quarantine in/q",
    ] {
        scratch.exits(words, 2);
    }
    let outcomes = scratch.json("copy in --to out").exits(1).each("outcome");
    assert_eq!(outcomes, ["in/b.tar refused", "in/c.tar refused", "in/deep/a.tar refused"]);
    scratch.exits("repack in --to out --copy-rest", 2);
    scratch.then("ln -s ../elsewhere out/.fonds-quarantine").exits("copy in --to out --update", 2);
    assert!(scratch.tree("elsewhere").is_empty());
}

#[test]
fn a_link_into_the_replica_is_never_called_copied() {
    let scratch = Scratch::new();
    scratch.bare("out/a.tar", "one").then("mkdir in; ln -s ../out/a.tar in/a.tar");
    says(&scratch.json("copy in --to out --update").exits(1).only(), "link into the replica");
    assert_eq!(scratch.tree("out"), ["a.tar"]);
}

#[test]
fn the_quarantine_never_lies_in_a_copy() {
    let scratch = Scratch::new();
    scratch.package("in/bag", &bag("one")).exits("copy in --to out", 0);
    scratch.write("in/deed.txt", "new").write("out/deed.txt", "old");
    scratch.exits("copy in --to out --update --quarantine out/bag/kept", 2).then("diff -r in/bag out/bag");
}

#[test]
fn a_copy_has_the_crc_of_its_source_for_a_rebuild() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &bag("one")).exits("copy in --to out", 0);
    let ledger = rusqlite::Connection::open(scratch.ledger()).unwrap();
    let facts: String =
        ledger.query_row("SELECT facts FROM event WHERE kind = 'copied-from'", [], |row| row.get(0)).unwrap();
    holds(&facts, &crc32fast::hash(&scratch.read("in/a.tar")).to_string());
}

#[test]
fn two_sources_never_get_one_path() {
    let scratch = Scratch::new();
    scratch.bare("one/a.tar", "one").bare("two/a.tar", "two");
    let outcomes = scratch.json("copy one two --to out").exits(1).each("outcome");
    assert_eq!(outcomes, ["one/a.tar refused", "two/a.tar refused"]);
}

#[test]
fn a_named_archive_brings_only_its_own_records() {
    let scratch = Scratch::new();
    scratch.bare("old/a.tar", "one").exits("repack old --to in", 0).bare("in/b.tar", "two");
    scratch.list_of("in/a.zip.md5", "in", &["a.zip"]).list_of("in/MD5SUMS", "in", &["a.zip", "b.tar"]);
    scratch.exits("copy in/a.zip --to out", 0).exits("verify out", 0);
    assert_eq!(scratch.tree("out"), ["a.zip", "a.zip.md5", "a.zip.receipt.json"]);
    assert!(scratch.events("out/a.zip").iter().any(|event| event == "migrated-from"));
}

#[test]
fn a_dry_run_writes_nothing_and_shards_add_up() {
    let scratch = Scratch::new();
    collection(&scratch);
    holds(&scratch.words("copy in --to out --dry-run").exits(0).stdout, "The copies need");
    scratch.exits("repack in --to out --copy-rest --dry-run", 0);
    assert!(!scratch.path("out").exists() && !scratch.ledger().exists());
    for shard in 1..=3 {
        scratch.exits(&format!("copy in --to out --shard {shard}/3"), 0);
    }
    assert_eq!(scratch.tree("out"), scratch.tree("in"));
    scratch.expect("verify out --due 1d", 0, &[]);
}

#[test]
fn what_was_accepted_of_a_list_holds_in_the_copy() {
    let scratch = Scratch::new();
    scratch.bare("in/a.tar", "one").bare("in/b.tar", "two").list_of("in/MD5SUMS", "in", &["a.tar", "b.tar"]);
    scratch.write("far/c.txt", "far").list_of("in/other.md5", "far", &["c.txt"]).exits("verify in", 3);
    scratch
        .then("rm in/b.tar")
        .exits("copy in --to early", 1)
        .fails("verify early", &["early/b.tar missing"]);
    scratch
        .exits("accept in/b.tar in/other.md5 --reason meant", 0)
        .exits("copy in --to out", 0)
        .exits("verify out", 0);
}

#[test]
fn a_repack_with_the_rest_is_the_whole_collection() {
    for (only, bag) in [("", "out/bag.zip intact"), (" --only tar", "out/bag intact")] {
        let scratch = Scratch::new();
        collection(&scratch).list_of("in/deep/a.tar.md5", "in/deep", &["a.tar"]);
        scratch.list_of("in/members.md5", "in", &["b.zip", "bag/bagit.txt", "bag/data/page.txt"]);
        for _ in 0..2 {
            scratch.exits(&format!("repack in --to out --copy-rest{only}"), 0);
            scratch.expect("verify out", 0, &["out/b.zip intact", bag, "out/deep/a.zip intact"]);
        }
        assert_eq!(scratch.read("out/MD5SUMS"), scratch.read("in/MD5SUMS"));
        scratch.then("rm out/deep/a.zip").fails("verify out", &["out/deep/a.zip missing"]);
    }
}

#[test]
fn only_limits_a_repack_by_container() {
    let scratch = Scratch::new();
    scratch.bare("in/a.tar", "one").bare("in/b.tar.gz", "two").package("in/bag", &bag("three"));
    let outcomes = |only: &str| {
        scratch.json(&format!("repack in --to out --dry-run --only {only}")).exits(0).each("outcome")
    };
    assert_eq!(outcomes("tar"), ["in/a.tar planned", "in/b.tar.gz planned", "in/bag skipped"]);
    assert_eq!(outcomes("tar.gz,folder"), ["in/a.tar skipped", "in/b.tar.gz planned", "in/bag planned"]);
    scratch.exits("repack in --to out --only rar", 2);
}

const WRITES: [&str; 9] =
    ["write", "pwrite64", "fsync", "syncfs", "?mkdir", "?rename", "renameat2", "?linkat", "flock"];

/// After any fault, each name holds a whole file or package, what is replaced is not lost, what is private is not
/// open to others, and a second run finishes.
fn copy_survives(calls: &[&str], fault: &str) {
    let prepare = |scratch: &Scratch| {
        scratch.package("in/deep/a.tar", &bag("one")).package("in/bag", &bag("two"));
        scratch.write("in/deed.txt", "new").write("out/deed.txt", "old");
        scratch.package("in/sip", &bag("new")).package("out/sip", &bag("former")).write("in/open/b.txt", "b");
        scratch.sh(
            "cp -R out/sip former; chmod 700 in/deep in/bag; touch -d 2001-02-03 in/deep in/open in/bag/data",
        );
    };
    let check = |scratch: &Scratch, ran: Ran| {
        assert!(!ran.stdout.contains("damaged"), "{}", ran.stdout);
        scratch.sh("for name in deep/a.tar bag; do test ! -e out/$name || diff -r in/$name out/$name; done");
        scratch.sh("grep -qx -e old -e new out/deed.txt");
        scratch.sh("diff -r in/sip out/sip || diff -r former out/sip");
        assert_eq!(scratch.sh("find out -perm /077 '(' -path out/bag -o -path out/deep ')'"), "");
        if ran.status == Some(0) {
            scratch.sh("diff -r -x '.*' in out");
        }
        scratch.exits("copy in --to out --update", 0).exits("verify in out", 0);
        scratch
            .sh("diff -r -x .fonds-quarantine -x '.deed.txt*' in out; grep -rqx old out/.fonds-quarantine");
        scratch.sh("grep -rqx former out/.fonds-quarantine");
        let times = |side: &str| scratch.sh(&format!("cd {side}; stat -c '%n %y %a' deep open bag bag/data"));
        assert_eq!(times("out"), times("in"));
    };
    for command in ["copy in --to out --update --no-ledger", "copy in --to out --update"] {
        at_each(calls, fault, command, prepare, check);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_copy_survives_a_kill_at_each_step() {
    copy_survives(&WRITES, "signal=KILL");
}

#[test]
#[ignore = "needs strace"]
fn a_copy_survives_a_full_disk_at_each_step() {
    copy_survives(&WRITES, "error=ENOSPC");
}

#[test]
#[ignore = "needs strace"]
fn a_copy_survives_a_read_error_at_each_step() {
    copy_survives(&["pread64"], "error=EIO");
}

#[test]
#[ignore = "needs strace"]
fn a_copy_that_is_written_wrongly_gets_no_name_and_its_source_no_blame() {
    for source in ["in/a.tar", "in/bag"] {
        let scratch = Scratch::new();
        scratch.package(source, &bag("one"));
        // The first write of the worker is that of its lock, and the second changes a byte of the copy.
        let ran = scratch.script(
            "exec strace -f -o trace -e trace=write -e inject=write:poke_enter=@arg2=58:when=2 \
             fonds copy in --to out --jobs 1 --format json",
        );
        assert_eq!(ran.status, Some(1));
        assert!(scratch.tree("out").is_empty());
        assert_eq!(scratch.events(source), ["audit intact"]);
    }
}
