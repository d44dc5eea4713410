//! The commands that have two sides, in each direction between the disk and the place, and within the place.

use serde_json::json;

use crate::{common::*, place::*};

const DIRECTIONS: [(&str, &str); 3] = [("disk", "there"), ("here", "disk"), ("here", "there")];

/// An archive with a list, an unpacked bag and a loose file.
fn collection(store: &Store, top: &str) -> Place {
    let place = store.place();
    place.package(&format!("{top}/box/a.tar"), &bag("a")).package(&format!("{top}/bag"), &bag("b"));
    place.write(&format!("{top}/deed.txt"), "deed").list_of(&format!("{top}/MD5SUMS"), top, &["box/a.tar"]);
    place
}

fn contents(place: &Place, folder: &str) -> Files {
    let names = place.tree(folder).into_iter().filter(|name| !name.starts_with(".fonds-quarantine"));
    names.map(|name| (name.clone(), place.read(&format!("{folder}/{name}")))).collect()
}

pub fn repack_proves_its_zips_and_hands_the_duty_to_them(store: &Store) {
    for (from, to) in DIRECTIONS {
        let (place, repack) = (collection(store, from), format!("repack {from} --to {to}"));
        for outcome in ["repacked", "done-before"] {
            assert_eq!(place.json(&repack).exits(0).document()["summary"]["outcomes"], json!({ outcome: 2 }));
        }
        assert_eq!(
            place.tree(to),
            ["bag.zip", "bag.zip.receipt.json", "box/a.zip", "box/a.zip.receipt.json"]
        );
        place.exits(&format!("compare {from}/box/a.tar {to}/box/a.zip"), 0);

        place
            .package(&format!("{from}/bad.tar"), &damaged_bag())
            .exits(&format!("repack {from}/bad.tar --to {to}"), 1);
        place.package(&format!("{from}/new.tar"), &bag("new")).write(&format!("{to}/new.zip"), "mine");
        place.exits(&format!("repack {from}/new.tar --to {to}"), 1);
        assert_eq!((place.tree(to).len(), place.read(&format!("{to}/new.zip"))), (5, b"mine".into()));

        let ran = place.remove(&format!("{from}/box/a.tar")).json(&format!("verify {from}"));
        assert_eq!(ran.document()["summary"]["retired_as_migrated"], 1);
        let zip = format!("{to}/box/a.zip");
        place.corrupt(&zip).expect(&format!("verify {zip} --no-ledger"), 1, &[&format!("{zip} damaged")]);
    }
}

pub fn pack_makes_a_data_package_or_a_bag(store: &Store) {
    for (from, to) in DIRECTIONS {
        let place = store.place();
        place.package(&format!("{from}/scans"), &payload());
        for options in ["--id a", "--id b --bag"] {
            place.exits(&format!("pack {from}/scans --to {to} {options}"), 0);
        }
        place.expect(
            &format!("verify {to}"),
            0,
            &[&format!("{to}/a.zip intact"), &format!("{to}/b.zip intact")],
        );
        assert_eq!(place.words(&format!("cat {to}/b.zip data/two.txt")).exits(0).stdout, "The second.\n");
    }
}

pub fn a_move_to_the_other_store_is_settled_by_accept(store: &Store) {
    for (from, to) in DIRECTIONS {
        let (place, accept) = (collection(store, from), format!("accept {from} --moved-to {to}"));
        place.exits(&format!("verify {from}"), 0).rename(from, to).write(&format!("{to}/deed.txt"), "evil");
        place.exits(&format!("verify {from}"), 1).exits(&accept, 1);
        place.fails(&format!("verify {from}"), &[&format!("{from}/deed.txt missing")]);
        place.write(&format!("{to}/deed.txt"), "deed").exits(&accept, 0).exits(&format!("verify {to}"), 0);
    }
}

pub fn baselines_follow_a_collection_to_the_other_store(store: &Store) {
    for (from, to) in DIRECTIONS {
        let place = collection(store, from);
        place.exits(&format!("verify {from}"), 0).rename(from, to);
        place.write(&format!("{to}/deed.txt"), "evil").remove(&format!("{to}/bag"));
        place.fails(
            &format!("verify {to}"),
            &[&format!("{to}/bag missing"), &format!("{to}/deed.txt changed")],
        );
    }
}

pub fn status_and_compare_take_a_copy_in_each_store(store: &Store) {
    for (a, b) in DIRECTIONS {
        let (place, status) = (collection(store, a), format!("status {a} {b} --min-copies 2"));
        place.copy(a, b).exits(&format!("verify {a}"), 0).exits(&status, 1);
        place.exits(&format!("verify {b}"), 0).exits(&status, 0).exits(&format!("compare {a} {b}"), 0);
        place.write(&format!("{b}/bag/data/page.txt"), "x");
        assert_eq!(place.json(&format!("compare {a} {b}")).exits(1).packages()[0]["good"], "a");
        place.exits(&format!("verify {b}"), 1).exits(&status, 1);
    }
}

pub fn copy_makes_a_replica_and_replaces_nothing_unasked(store: &Store) {
    for (from, to) in DIRECTIONS {
        let (place, copy) = (collection(store, from), format!("copy {from} --to {to}"));
        let cases = [(" --dry-run", "planned"), ("", "copied"), ("", "done-before")];
        for (options, outcome) in cases {
            let ran = place.json(&format!("{copy}{options}")).exits(0);
            assert_eq!(ran.document()["summary"]["outcomes"], json!({ outcome: 2 }));
        }
        assert_eq!(contents(&place, to), contents(&place, from));
        place.append(&format!("{from}/MD5SUMS"), "\n").exits(&copy, 1).exits(&format!("{copy} --update"), 0);
        assert_eq!(contents(&place, to), contents(&place, from));
        assert_eq!(place.tree(&format!("{to}/.fonds-quarantine")).len(), 1);
    }
}

pub fn repair_puts_back_what_is_damaged_or_missing(store: &Store) {
    for (copy, harmed) in DIRECTIONS {
        let place = collection(store, copy);
        place.copy(copy, harmed).exits(&format!("verify {harmed}"), 0).remove(&format!("{harmed}/deed.txt"));
        place.corrupt(&format!("{harmed}/box/a.tar")).corrupt(&format!("{harmed}/bag/data/page.txt"));
        place.exits(&format!("repair {harmed} --from {copy}"), 0).exits(&format!("verify {harmed}"), 0);
        assert_eq!(contents(&place, harmed), contents(&place, copy));
        assert_eq!(place.tree(&format!("{harmed}/.fonds-quarantine")).len(), 2);
    }
}

pub fn dispose_deletes_only_what_is_proven_to_be_kept(store: &Store) {
    for (from, kept) in DIRECTIONS {
        let (place, dispose) = (collection(store, from), format!("dispose {from} --kept-in {kept}"));
        let all = contents(&place, from);
        place.copy(from, kept).exits(&dispose, 0).write(&format!("{kept}/deed.txt"), "evil");
        assert_eq!(contents(&place, from), all);
        place.exits(&format!("{dispose} --yes"), 1);
        assert_eq!(place.tree(from), ["deed.txt"]);
        place.write(&format!("{kept}/deed.txt"), "deed").exits(&format!("{dispose} --yes"), 0);
        assert_eq!((place.tree(from).len(), contents(&place, kept)), (0, all));
    }
}
