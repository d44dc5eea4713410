//! The commands of a preservation programme, in the order in which an archive would use them.

use crate::common::*;

#[test]
fn a_collection_is_copied_mended_migrated_and_disposed_of() {
    let scratch = Scratch::new();
    scratch.package("old/box/a.tar", &bag("one")).package("old/bag", &bag("two"));
    scratch.package("old/c.zip", &bag("three")).write("old/deed.txt", "deed");
    scratch.list_of("old/MD5SUMS", "old", &["box/a.tar", "deed.txt"]).then("cp -a old original");
    let status = "status old replica --min-copies 2";
    scratch.exits("verify old", 0).exits("status old --min-copies 2", 1);
    scratch.exits("copy old --to replica", 0).exits(status, 0);

    // Both copies of the tar rot, in different places, and each side loses something else.
    for (path, place) in [("old/box/a.tar", 100), ("replica/box/a.tar", 520)] {
        let mut bytes = scratch.read(path);
        bytes[place] ^= 1;
        scratch.write(path, bytes);
    }
    scratch.then("rm old/deed.txt; echo rot > replica/bag/data/page.txt");
    scratch.fails(
        "verify old replica",
        &[
            "old/box/a.tar damaged",
            "old/deed.txt missing",
            "replica/bag damaged",
            "replica/box/a.tar damaged",
        ],
    );
    assert_eq!(scratch.json(status).exits(1).document()["summary"]["fewest_copies"], 0);
    scratch.exits("repair old --from replica", 0).exits("repair replica --from old", 0).exits(status, 0);
    scratch.then("diff -r -x .fonds-quarantine original old; diff -r -x .fonds-quarantine original replica");

    scratch.exits("repack old --to new --copy-rest", 0).exits("dispose old --kept-in new --yes", 0);
    assert_eq!(scratch.sh("ls -A old"), ".fonds-quarantine\n");
    scratch.expect("verify old", 0, &[]);
    scratch.expect("verify new", 0, &["new/bag.zip intact", "new/box/a.zip intact", "new/c.zip intact"]);
    assert_eq!(
        (scratch.unzipped("new/box/a.zip"), scratch.read("new/deed.txt")),
        (bag("one"), b"deed".into())
    );
    scratch.exits("status new replica --min-copies 2", 0);

    let mut events = scratch.events("old/box/a.tar");
    events.dedup();
    assert_eq!(
        events,
        ["audit intact", "audit damaged", "repair", "audit intact", "migrated-to", "audit intact", "dispose"]
    );
}

#[test]
fn a_copy_after_a_remount_misses_only_what_was_lost() {
    let scratch = Scratch::new();
    for name in ["disposed", "lost", "moved", "stays"] {
        scratch.package(&format!("old/{name}.tar"), &bag(name));
    }
    scratch.list_of("old/MD5SUMS", "old", &["disposed.tar", "lost.tar", "moved.tar", "stays.tar"]);
    scratch.exits("copy old --to kept", 0).exits("dispose old/disposed.tar --kept-in kept --yes", 0);
    scratch.then("mv old new; rm new/lost.tar; mv new/moved.tar new/renamed.tar");
    scratch.fails("copy new --to replica", &["new/lost.tar missing"]);
    scratch.fails("verify replica", &["replica/lost.tar missing"]);
}

#[test]
fn a_repair_after_a_remount_holds_what_it_puts_back_to_the_list() {
    let scratch = Scratch::new();
    scratch.package("old/a.tar", &bag("one")).write("old/deed.txt", "deed").exits("copy old --to replica", 0);
    scratch.then("mv old new").write("new/deed.txt", "another").list_of(
        "new/MD5SUMS",
        "new",
        &["a.tar", "deed.txt"],
    );
    scratch.then("rm new/deed.txt").fails("repair new --from replica", &["new/deed.txt missing"]);
    scratch.then("rm new/MD5SUMS").exits("repair new --from replica", 0).exits("verify new", 0);
}

#[test]
fn a_move_or_a_migration_does_not_account_for_a_newer_version_in_the_list() {
    for leaving in ["rm in/a.tar", "rm in/a.tar; cp first.tar in/renamed.tar"] {
        let scratch = Scratch::new();
        scratch
            .package("in/a.tar", &bag("first"))
            .package("in/b.tar", &bag("other"))
            .then("cp in/a.tar first.tar");
        scratch.list_of("in/MD5SUMS", "in", &["a.tar", "b.tar"]).exits("repack in --to out", 0);
        scratch
            .package("in/a.tar", &bag("second"))
            .list_of("in/MD5SUMS", "in", &["a.tar", "b.tar"])
            .then(leaving);
        scratch.fails("verify in", &["in/a.tar missing"]).fails("verify in", &["in/a.tar missing"]);
        scratch.package("in/a.tar", &bag("second")).exits("verify in", 0);
    }
}
