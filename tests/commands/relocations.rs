//! Baselines follow a collection, to another mount point and through links.

use crate::{common::*, place::*};

/// An audited collection, of which one package has rotted and one is lost on the way to `new`.
fn remounted(store: &Store) -> Place {
    let place = store.place();
    place
        .bare("old/a.tar", "good")
        .bare("old/x/b.tar", "b")
        .bare("old/y/c.tar", "c")
        .write("old/deed", "good");
    place
        .exits("verify old", 3)
        .rename("old", "new")
        .remove("new/x/b.tar")
        .bare("new/a.tar", "evil")
        .write("new/deed", "evil");
    place
}

const HARM: [&str; 3] = ["new/a.tar changed", "new/deed changed", "new/x/b.tar missing"];

pub fn a_remount_holds_everything_to_its_old_baseline(store: &Store) {
    let place = remounted(store);
    place.fails("verify new", &HARM).fails("verify new", &HARM).fails("verify new --due 1y", &HARM);
    place.fails("verify new/x", &HARM[2..]).rename("new", "newer");
    assert_eq!(place.json("verify newer").exits(1).packages().len(), 4);
    place.rename("newer", "new").bare("new/a.tar", "good").bare("new/x/b.tar", "b").write("new/deed", "good");
    place.exits("verify new", 0);
    // The old folder may only be unmounted.
    assert_eq!(place.json("verify old").exits(1).packages().len(), 4);
}

pub fn a_remount_is_found_whatever_reads_it_first(store: &Store) {
    for command in
        ["verify new/a.tar", "cat new/a.tar page.txt", "repack new --to o", "repack new --to o --dry-run"]
    {
        remounted(store).exits(command, 1).fails("verify new", &HARM);
    }
    remounted(store).exits("verify new/y", 0).fails("verify new", &HARM);
    let place = remounted(store);
    let mut rows =
        [1, 2, 3].map(|share| place.json(&format!("verify new --shard {share}/3")).each("verdict")).concat();
    rows.sort();
    assert_eq!(rows[..3], HARM);
}

pub fn a_remount_is_found_by_a_package_that_was_also_renamed(store: &Store) {
    let place = remounted(store);
    place.rename("new/y/c.tar", "new/z.tar").exits("verify new", 1).fails("verify new", &HARM);
}

#[test]
fn loose_files_alone_show_a_remount_but_a_common_form_does_not() {
    let scratch = Scratch::new();
    scratch.write("old/form.txt", "blank").write("old/a", "good").exits("verify old", 3);
    scratch
        .then("mv old new; mkdir other; cp new/form.txt other; touch -t 200101010000 other/form.txt")
        .write("new/a", "evil");
    scratch.exits("verify other", 0).fails("verify new", &["new/a changed"]);
}

pub fn a_replica_excuses_no_loss_in_a_remount(store: &Store) {
    let place = store.place();
    place.package("old/a.tar", &bag("a")).package("old/b.tar", &bag("b"));
    place
        .exits("verify old", 0)
        .copy("old", "replica")
        .rename("old", "new")
        .remove("new/b.tar")
        .fails("verify new", &["new/b.tar missing"]);
    place.exits("verify replica", 0).fails("verify new", &["new/b.tar missing"]);
}

pub fn a_collection_may_be_shared_out_among_new_folders(store: &Store) {
    let place = store.place();
    place.package("old/a.tar", &bag("a")).package("old/b.tar", &bag("b"));
    place.exits("verify old", 0).rename("old/a.tar", "one/a.tar").rename("old/b.tar", "two/b.tar");
    place.fails("verify one", &["one/b.tar missing"]).exits("verify two", 0).exits("verify one", 0);
    place.package("one/b.tar", &bag("another")).exits("verify one", 0).exits("verify .", 0);
}

#[test]
fn a_known_path_that_passes_through_a_link_keeps_its_baseline() {
    for command in [
        "repack c/s --to o",
        "repack c --to o",
        "verify c",
        "verify c/s",
        "verify big",
        "cat c/s/a.tar page.txt",
    ] {
        let scratch = Scratch::new();
        scratch
            .bare("c/s/a.tar", "good")
            .exits("verify c", 3)
            .then("mv c/s big; ln -s ../big c/s")
            .bare("big/a.tar", "evil");
        scratch.exits(command, 1).bare("big/a.tar", "good").expect("verify c", 0, &["c/s/a.tar unchanged"]);
    }
}

#[test]
fn a_link_that_leads_elsewhere_brings_its_baselines() {
    let scratch = Scratch::new();
    scratch
        .bare("one/a.tar", "good")
        .bare("one/b.tar", "b")
        .bare("two/a.tar", "evil")
        .then("ln -s one archive");
    scratch.exits("verify archive", 3).then("rm archive; ln -s two archive");
    for _ in 0..2 {
        scratch.expect("verify archive", 1, &["archive/a.tar changed", "archive/b.tar missing"]);
    }
    scratch.exits("accept archive --reason r", 0).exits("verify archive", 0).exits("verify one", 0);
    scratch.then("rm -r two").fails("verify archive", &["archive/a.tar missing"]);
}
