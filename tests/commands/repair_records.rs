//! `repair` and the checksum lists, sidecars and receipts outside packages.

use crate::{
    common::*,
    repair::{ALIKE, flip, quarantined},
};

/// The collection `c` has a record of each kind and its baselines, and `b` is a copy of it.
fn with_records() -> Scratch {
    let scratch = Scratch::new();
    scratch.bare("old/z.tar", "zip").exits("repack old --to c/x --no-ledger", 0);
    scratch
        .bare("c/x/a.tar", "one")
        .bare("c/x/b.tar", "two")
        .write("c/x/deed.txt", "Deed")
        .bare("c/keep.tar", "keep");
    scratch.list_of("c/x/a.tar.md5", "c/x", &["a.tar"]).list_of("c/keep.tar.md5", "c", &["keep.tar"]);
    scratch.list_of("c/x/list.md5", "c/x", &["a.tar.md5", "b.tar", "deed.txt"]);
    scratch.then("cp -a c b").exits("verify c", 0);
    scratch
}

#[test]
fn lost_records_come_back_alone_or_with_their_files() {
    for loss in ["c/x/*.md5 c/x/*.json", "c/x", "c/*", "c"] {
        let scratch = with_records();
        scratch.then(&format!("rm -r {loss}")).exits("repair c --from b --yes", 0).then(ALIKE);
        assert!(
            scratch.json("repair c --from b").exits(0).packages().iter().all(|row| row["outcome"].is_null())
        );
    }
}

#[test]
fn a_dry_run_an_exclusion_and_a_bare_mount_point_get_no_record() {
    let scratch = with_records();
    scratch.then("rm c/keep.tar.md5");
    let outcomes = scratch.json("repair c --from b --dry-run").each("outcome");
    assert!(outcomes.contains(&"c/keep.tar.md5 planned".into()), "{outcomes:?}");
    scratch.write("c/.fondsignore", "keep.tar.md5\n").exits("repair c --from b", 0);
    assert!(!scratch.path("c/keep.tar.md5").exists());
    scratch.then("rm -r c; mkdir c").exits("repair c --from b", 1);
    assert!(scratch.tree("c").is_empty());
}

#[test]
fn a_record_that_the_files_here_do_not_prove_stays_away() {
    let harms = [
        ("echo 00000000000000000000000000000000 b.tar >> b/x/list.md5", "does not agree"),
        ("echo 00000000000000000000000000000000 never.tar >> b/x/list.md5", "is not there"),
        ("echo garbage >> b/x/list.md5", "cannot be read"),
    ];
    for (harm, cause) in harms {
        let scratch = with_records();
        let rows = scratch.then("rm c/x/list.md5").then(harm).json("repair c --from b").exits(0).packages();
        says(rows.last().unwrap(), cause);
        assert!(!scratch.path("c/x/list.md5").exists(), "{harm}");
    }
}

fn rot_first_digit(scratch: &Scratch, list: &str) {
    let mut bytes = scratch.read(list);
    bytes[0] = if bytes[0] == b'0' { b'1' } else { b'0' };
    scratch.write(list, bytes);
}

#[test]
fn a_rotten_record_is_replaced_only_when_that_is_asked_for() {
    let scratch = with_records();
    rot_first_digit(&scratch, "c/keep.tar.md5");
    flip(&scratch, "c/x/z.zip.receipt.json", "{");
    holds(&scratch.words("repair c --from b").exits(1).stdout, "--changed");
    scratch.exits("repair c --from b --changed", 0).then(ALIKE);
    assert_eq!(quarantined(&scratch), ["keep.tar.md5", "x/z.zip.receipt.json"]);
    assert!(scratch.events("c/keep.tar").ends_with(&["repair".into(), "audit intact".into()]));
}

#[test]
fn a_record_that_knows_better_is_never_replaced() {
    // The list has grown, whether or not one of its lines has rotted.
    for has_rotted in [false, true] {
        let scratch = with_records();
        scratch.bare("c/x/new.tar", "new").list_of("c/x/list.md5", "c/x", &["b.tar", "deed.txt", "new.tar"]);
        if has_rotted {
            rot_first_digit(&scratch, "c/x/list.md5");
        }
        let list = scratch.read("c/x/list.md5");
        scratch.exits("repair c --from b --changed", i32::from(has_rotted));
        assert_eq!(scratch.read("c/x/list.md5"), list);
    }
    // No record has ever confirmed the file here, so the one that it fails may be right.
    let scratch = Scratch::new();
    scratch.bare("c/a.tar", "one").then("cp -a c b").words("verify c");
    scratch.list_of("b/a.tar.md5", "b", &["a.tar"]).then("cp b/a.tar.md5 c");
    rot_first_digit(&scratch, "c/a.tar.md5");
    holds(&scratch.words("repair c --from b --changed").exits(1).stdout, "no earlier audit");
}
