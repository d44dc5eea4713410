//! `extract` and `cat`.

use std::os::unix::fs::MetadataExt;

use crate::{common::*, place::*};

pub fn every_container_gives_back_its_members(store: &Store) {
    let (place, files) = (store.place(), packing::under("top", &packing::bag(&payload(), &["md5"], "")));
    for extension in packing::ARCHIVES {
        let name = format!("a.{extension}");
        place.package(&name, &files).json(&format!("extract {name} --to all/{extension}")).exits(0);
        assert!(files.iter().all(|(path, bytes)| place.read(&format!("all/{extension}/{path}")) == *bytes));
        place.json(&format!("extract {name} data/letters --to some/{extension}")).exits(0);
        assert_eq!(place.tree(&format!("some/{extension}")), ["top/data/letters/one.txt"]);
        assert_eq!(place.words(&format!("cat {name} data/two.txt")).exits(0).stdout, "The second.\n");
    }
}

#[test]
fn times_modes_and_links_come_back_but_no_setgid() {
    let scratch = Scratch::new();
    scratch.write(
        "a.tar",
        odd_tar(&[
            (Directory, b"d/", ""),
            (Regular, b"a", "x"),
            (Link, b"b", "a"),
            (Symlink, b"d/c", "../a"),
        ]),
    );
    scratch.json("extract a.tar --to out").exits(0);
    for name in ["out/d", "out/a", "out/b", "out/d/c"] {
        let status = scratch.path(name).metadata().unwrap();
        assert_eq!((status.mode() & 0o7777, status.mtime()), (0o750, 86_401), "{name}");
    }
    scratch.json("extract a.tar b --to link").exits(0);
    assert_eq!((scratch.tree("link"), scratch.read("link/b")), (vec!["b".into()], b"x".into()));
    assert_eq!(scratch.words("cat a.tar b").exits(0).stdout, "x");
}

pub fn a_mismatch_is_loud_and_never_gets_the_members_name(store: &Store) {
    let place = store.place();
    for name in ["a.zip", "a.tar.gz"] {
        place.package(name, &damaged_bag());
        holds(&place.words(&format!("cat {name} data/page.txt")).exits(1).stderr, "checksum-mismatch");
        place.words(&format!("cat {name} bagit.txt")).exits(0);
        place.json(&format!("extract {name} --to {name}-out")).exits(1);
        assert_eq!(place.tree(&format!("{name}-out/data")), ["page.txt.damaged"]);
        holds(&place.words(&format!("cat {name} nothing")).exits(1).stderr, "no such member");
        says(&place.json(&format!("extract {name} nothing --to none")).exits(1).only(), "no such member");
    }
    place.write("cut.tar", &packing::tar(&vec![("scan".into(), noise(1, 9000))])[..5000]);
    place.json("extract cut.tar --to cut").exits(1);
    assert_eq!(place.tree("cut"), ["scan.damaged"]);
    place.words("cat cut.tar scan").exits(1);
}

pub fn a_damaged_member_is_kept_beside_one_that_has_its_marked_name(store: &Store) {
    let place = store.place();
    let list = format!("{0}  a\n{0}  a.damaged\n", "ab".repeat(16));
    place.package("p.tar", &packing::files(&[("a", "1"), ("a.damaged", "2"), ("MD5SUMS", &list)]));
    place.json("extract p.tar --to out").exits(1);
    assert_eq!([place.read("out/a.damaged"), place.read("out/a.damaged.damaged")], [b"1", b"2"]);
}

#[test]
fn a_folder_never_takes_the_place_of_a_file_or_a_link_in_silence() {
    for first in [Regular, Symlink] {
        let scratch = Scratch::new();
        scratch.write("a.tar", odd_tar(&[(first, b"a", "x"), (Directory, b"a/", "")]));
        let report = scratch.json("extract a.tar --to out").exits(1).only();
        assert_eq!(findings(&report, "error"), ["refused a"]);
        assert!(first == Symlink || scratch.read("out/a") == b"x");
    }
}

#[test]
fn nothing_is_written_outside_and_no_link_leads_there() {
    let scratch = Scratch::new();
    scratch.write("secret", "kept");
    let entries: [(_, &[u8], _); 11] = [
        (Regular, b"../climber", "x"),
        (Regular, b"/rooted", "x"),
        (Symlink, b"up", ".."),
        (Regular, b"up/through", "x"),
        (Symlink, b"absolute", "/"),
        (Link, b"hard", "../secret"),
        (Symlink, b"swap", "../secret"),
        (Regular, b"swap", "x"),
        (Symlink, b"d/top", ".."),
        (Symlink, b"chained", "d/top/../secret"),
        (Fifo, b"pipe", ""),
    ];
    scratch.write("a.tar", odd_tar(&entries)).json("extract a.tar --to out").exits(1);
    assert_eq!(
        scratch.tree(""),
        ["a.tar", "out/d/top", "out/rooted", "out/swap", "out/up/through", "secret"]
    );
    assert_eq!(scratch.read("secret"), b"kept");
}

#[test]
fn nothing_is_overwritten_and_no_existing_link_is_followed() {
    let scratch = Scratch::new();
    scratch.package(
        "a.zip",
        &packing::files(&[("a", "x"), ("dangling", "x"), ("linked/b", "x"), ("real/c", "x")]),
    );
    scratch.sh(
        "mkdir -p out/real away; echo mine > out/a; ln -s ../away out/linked; ln -s ../away/new out/dangling",
    );
    let report = scratch.json("extract a.zip --to out").exits(1).only();
    assert_eq!(findings(&report, "error"), ["refused a", "refused dangling", "refused linked"]);
    assert_eq!((scratch.read("out/a"), scratch.read("out/real/c")), (b"mine\n".into(), b"x".into()));
    assert!(scratch.tree("away").is_empty());
}
