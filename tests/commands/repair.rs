//! `repair`: what it puts back, what it refuses, and what it never touches.

use crate::common::*;

pub fn flip(scratch: &Scratch, path: &str, near: &str) {
    let mut bytes = scratch.read(path);
    let at =
        bytes.windows(near.len()).position(|window| window == near.as_bytes()).unwrap_or(bytes.len() / 2);
    bytes[at] ^= 1;
    scratch.write(path, bytes);
}

fn two_files() -> Files {
    packing::bag(&payload(), &["sha256"], "")
}

/// The collection `c` has its baselines, and `b` is a copy of it.
fn replicated(packages: &[(&str, Files)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("c/deed.txt", "Deed of gift");
    for (name, files) in packages {
        scratch.package(&format!("c/{name}"), files);
    }
    scratch.then("cp -a c b").words("verify c");
    scratch
}

pub fn quarantined(scratch: &Scratch) -> Vec<String> {
    scratch.tree("c/.fonds-quarantine").iter().map(|path| path.split_once('/').unwrap().1.into()).collect()
}

pub const ALIKE: &str = "diff -r --no-dereference -x .fonds-quarantine c b";

#[test]
fn every_container_gets_its_very_bytes_back() {
    for extension in packing::ARCHIVES {
        let (name, path) = (format!("x/a.{extension}"), format!("c/x/a.{extension}"));
        let scratch = replicated(&[(&name, heavy_bag(20_000))]);
        flip(&scratch, &path, "in the middle");
        let damaged = scratch.read(&path);
        let row = scratch.json("repair c --from b").exits(0).only();
        assert!(row["outcome"] == "repaired" && row["verdict"] == "intact", "{row:#}");
        scratch.then(ALIKE).exits("verify c", 0);
        assert_eq!(quarantined(&scratch), [name]);
        assert!(scratch.read(scratch.sh("find c/.fonds-quarantine -type f").trim()) == damaged);
    }
}

#[test]
fn the_repair_is_an_event_with_its_cause_and_its_source() {
    let scratch = replicated(&[("a.tar", bag("sound"))]);
    flip(&scratch, "c/a.tar", "sound");
    scratch.exits("repair c --from b", 0);
    assert_eq!(scratch.events("c/a.tar"), ["audit intact", "audit damaged", "repair", "audit intact"]);
    let event = scratch.json("history c/a.tar").only()["events"][2].clone();
    assert!(event["other_path"].as_str().unwrap().ends_with("/b/a.tar"));
    says(&event, "checksum-mismatch");
    holds(&scratch.words("history c --format premis").stdout, ">recovery<");
    flip(&scratch, "c/a.tar", "sound");
    holds(&scratch.words("repair c --from b --format premis").exits(0).stdout, ">recovery<");
    scratch
        .then("cp ../ledger.sqlite first.sqlite; rm ../ledger.sqlite")
        .exits("ledger merge first.sqlite", 0);
    assert_eq!(scratch.events("c/a.tar").iter().filter(|event| *event == "repair").count(), 2);
}

#[test]
fn a_dry_run_changes_neither_the_files_nor_the_ledger() {
    let scratch = replicated(&[("x/a.tar", bag("sound")), ("bag", two_files())]);
    scratch.then("rm -r c/x c/bag/data/two.txt; cp -a c before");
    let planned = scratch.json("repair c --from b --dry-run").exits(1).each("outcome");
    assert_eq!(planned, ["c/bag planned", "c/x/a.tar planned"]);
    scratch.then("diff -r c before");
    assert_eq!(scratch.events("c/bag"), ["audit intact"]);
}

#[test]
fn a_lost_folder_comes_back_with_its_packages_and_loose_files() {
    let scratch = Scratch::new();
    scratch
        .package("c/x/a.zip", &bag("one"))
        .package("c/x/bag", &two_files())
        .write("c/x/y/note.txt", "Note");
    scratch.bare("c/keep.tar", "keep").then("mkdir c/x/bag/empty; ln -s bagit.txt c/x/bag/link; cp -a c b");
    scratch.words("verify c");
    scratch.then("rm -r c/x");
    let ran = scratch.words("repair c --from b").exits(0);
    assert!(!ran.stdout.contains("mounted"), "{}", ran.stdout);
    scratch.then(ALIKE).exits("verify c", 0);
}

#[test]
fn a_copy_is_found_by_its_content() {
    for is_audited in [false, true] {
        let scratch = replicated(&[("a.tar", bag("one")), ("other.tar", bag("two")), ("bag", two_files())]);
        scratch.then(
            "cp -a b whole; cd b; mkdir z; mv a.tar z/1.tar; cp other.tar a.tar; mv deed.txt z/2; mv bag z/3",
        );
        if is_audited {
            scratch.words("verify b");
        }
        scratch.then("rm -r c/a.tar c/deed.txt c/bag").exits("repair c --from b", 0).then("diff -r c whole");
    }
}

#[test]
fn a_package_that_is_named_is_found_in_any_form_of_copy() {
    for copy in ["b", "b/x", "b/x/a.tar"] {
        let scratch = replicated(&[("x/a.tar", bag("sound"))]);
        flip(&scratch, "c/x/a.tar", "sound");
        scratch.exits(&format!("repair c/x/a.tar --from {copy}"), 0).then("cmp c/x/a.tar b/x/a.tar");
        assert_eq!(scratch.tree("c/x/.fonds-quarantine").len(), 1);
    }
}

#[test]
fn a_folder_is_mended_from_whichever_copy_has_each_file() {
    let scratch = replicated(&[("bag", two_files())]);
    scratch
        .then("cp -a b b1; cp -a b b2; rm c/bag/bagit.txt b1/bag/data/two.txt b2/bag/data/letters/one.txt");
    scratch.write("c/bag/data/two.txt", "rot").then("rm -r c/bag/data/letters");
    flip(&scratch, "c/bag/manifest-sha256.txt", "a");
    scratch.exits("repair c --from b1 --from b2", 0).then(ALIKE).exits("verify c", 0);
    assert_eq!(quarantined(&scratch), ["bag/data/two.txt", "bag/manifest-sha256.txt"]);
}

#[test]
fn a_change_is_undone_only_when_that_is_asked_for() {
    let scratch = replicated(&[("a.tar", plain("one")), ("bag", two_files())]);
    scratch.bare("c/a.tar", "two").write("c/deed.txt", "Forged").write("c/bag/new/deep/extra.txt", "Extra");
    let outcomes = scratch.json("repair c --from b").exits(1).each("outcome");
    assert_eq!(outcomes, ["c/a.tar skipped", "c/bag skipped", "c/deed.txt skipped"]);
    scratch.exits("repair c --from b --changed --quarantine q", 0).then(ALIKE);
    assert_eq!(scratch.tree("q").len(), 3);
}

#[test]
fn another_sound_package_is_never_used() {
    let longer =
        packing::bag(&packing::files(&[("page.txt", "sound"), ("more.txt", "more")]), &["sha256"], "");
    for has_baseline in [false, true] {
        for name in ["a.tar", "a.zip", "a.tar.gz"] {
            for other in [bag("other"), longer.clone()] {
                let (scratch, path) = (Scratch::new(), format!("c/{name}"));
                scratch.package(&path, &bag("sound")).package(&format!("b/{name}"), &other);
                if has_baseline {
                    scratch.exits("verify c", 0);
                }
                let original = scratch.read(&path);
                flip(&scratch, &path, "sound");
                let damaged = scratch.read(&path);
                // A later version may have the lost bytes at the same place, so that a rebuild finds the original.
                if scratch.json("repair c --from b").only()["outcome"] == "refused" {
                    assert!(scratch.read(&path) == damaged && scratch.tree("c") == [name], "{name}");
                } else {
                    assert!(other == longer && scratch.read(&path) == original, "{name}");
                }
            }
        }
    }
    let scratch = replicated(&[("x/bag", bag("one"))]);
    scratch.then("rm -r c/x b/x").package("b/x/bag", &bag("two")).exits("repair c --from b", 1);
    assert!(!scratch.path("c/x").exists());
}

#[test]
fn without_a_baseline_the_surviving_checksums_prove_a_copy() {
    let scan = vec![("scan.bin".into(), noise(1, 20_000))];
    for ledger in ["", " --no-ledger"] {
        let scratch = Scratch::new();
        scratch.package("c/bag.tar", &heavy_bag(20_000)).package("c/bag", &two_files());
        scratch.package("c/bare.zip", &scan).package("c/bare.tar.gz", &scan).package("c/listed.tar", &scan);
        scratch.bare("c/lost.tar", "lost").list_of("c/list.md5", "c", &["listed.tar", "lost.tar"]);
        scratch.then("cp -a c b; rm c/lost.tar").write("c/bag/data/two.txt", "rot");
        flip(&scratch, "c/bag/manifest-sha256.txt", "data/letters");
        for name in ["bag.tar", "bare.zip", "bare.tar.gz", "listed.tar"] {
            flip(&scratch, &format!("c/{name}"), "in the middle");
        }
        let ran = scratch.words(&format!("repair c --from b{ledger}"));
        assert_eq!(scratch.script(ALIKE).stdout, "", "{}", ran.stdout);
    }
}

#[test]
fn without_a_baseline_or_a_record_nothing_is_taken() {
    let scratch = Scratch::new();
    scratch.bare("b/a.tar", &"long ".repeat(1000)).write("c/a.tar", &scratch.read("b/a.tar")[..2000]);
    says(&scratch.json("repair c --from b").exits(1).only(), "no baseline");
    assert_eq!(scratch.read("c/a.tar").len(), 2000);
}

#[test]
fn the_same_members_serve_only_in_the_same_container() {
    let scratch = replicated(&[("a.tar", two_files())]);
    flip(&scratch, "c/a.tar", "The second");
    scratch.write("b/a.tar", packing::zip(&two_files()));
    says(&scratch.json("repair c --from b").exits(1).only(), "another container");

    let reordered: Files = two_files().into_iter().rev().collect();
    scratch.package("b/a.tar", &reordered);
    says(&scratch.json("repair c --from b").exits(0).only(), "container-unproven");
}

#[test]
fn a_bad_copy_gives_a_clear_message_and_changes_nothing() {
    let scratch = replicated(&[("a.tar", bag("sound"))]);
    flip(&scratch, "c/a.tar", "sound");
    scratch.then("cp c/a.tar b/a.tar; mkdir empty");
    holds(&scratch.words("repair c --from nowhere").exits(2).stderr, "nowhere: this copy cannot be read");
    says(&scratch.json("repair c --from empty").exits(1).only(), "no copy has it");
    says(&scratch.json("repair c --from b").exits(1).only(), "b/a.tar is of no use");
    assert_eq!(scratch.tree("c"), ["a.tar", "deed.txt"]);
}

#[test]
fn an_empty_mount_point_is_filled_only_with_yes() {
    let scratch = replicated(&[("x/a.tar", bag("one"))]);
    scratch.then("rm -r c/*");
    holds(&scratch.words("repair c --from b").exits(1).stdout, "--yes");
    assert!(scratch.tree("c").is_empty());
    scratch.exits("repair c --from b --yes", 0).then(ALIKE);
}

#[test]
fn a_copy_is_never_written_to() {
    let scratch = replicated(&[("x/a.tar", bag("sound")), ("l.tar", bag("linked")), ("bag", two_files())]);
    scratch.then("cp -a b good; rm -r c/x c/l.tar c/bag/data; ln -s ../b/x c/x; ln -s ../b/l.tar c/l.tar");
    scratch.then("ln -s ../../b/bag/data c/bag/data").write("b/bag/data/two.txt", "rot");
    flip(&scratch, "b/x/a.tar", "sound");
    flip(&scratch, "b/l.tar", "linked");
    scratch.then("cp -a b before").exits("repair c --from b --from good", 1);
    scratch.exits("repair c --from b --from good --changed", 1).then("diff -r c/bag good/bag");
    scratch
        .exits("repair b --from b", 2)
        .exits("repair c --from b --quarantine b/q", 2)
        .then("diff -r b before");
}

#[test]
fn shards_and_due_narrow_a_repair() {
    let names = ["a.tar", "b.tar", "c.tar", "d.tar"];
    let scratch = replicated(&names.map(|name| (name, bag(name))));
    scratch.then("rm c/?.tar");
    let rows =
        |shard| scratch.json(&format!("repair c --from b --shard {shard}/2")).exits(0).packages().len();
    assert_eq!(rows(1) + rows(2), 4);
    scratch.then(ALIKE).then("rm c/a.tar");
    assert_eq!(scratch.json("repair c --from b --due 1y").exits(0).each("outcome"), ["c/a.tar repaired"]);
}

#[test]
fn the_lost_namesake_that_a_list_names_is_not_used() {
    let scratch = Scratch::new();
    scratch
        .package("c/x/a.tar", &bag("sound"))
        .package("c/y/a.tar", &bag("other"))
        .package("c/z.tar", &bag("z"));
    scratch.list_of("c/list.md5", "c", &["y/a.tar", "z.tar"]).then("cp -a c b; rm -r c/y b/x");
    let damaged = scratch.read("c/x/a.tar")[..700].to_vec();
    scratch.write("c/x/a.tar", &damaged).exits("repair c --from b", 1);
    assert!(scratch.read("c/x/a.tar") == damaged);
}

#[test]
fn a_record_that_has_rotted_or_is_lost_inside_a_package_is_put_back() {
    let harms = [
        "rm bagit.txt",
        "rm manifest-sha256.txt",
        "echo rot > manifest-sha256.txt",
        "echo 'BagIt-Vers1on: 1.0' > bagit.txt",
    ];
    for harm in harms {
        let mut files = two_files();
        files.retain(|(name, _)| !name.starts_with("tagmanifest"));
        let scratch = replicated(&[("bag", files.clone()), ("a.tar", files)]);
        scratch.then(&format!("cd c/bag; {harm}; tar cf ../a.tar *"));
        let outcomes = scratch.json("repair c --from b").exits(0).each("outcome");
        assert_eq!(outcomes, ["c/a.tar repaired", "c/bag repaired"], "{harm}");
        scratch.then("diff -r c/bag b/bag").exits("verify c", 0);

        // With other content as well, this may be a new version that is half done.
        scratch.then(&format!("cd c/bag; {harm}; echo new > data/new.txt"));
        assert_eq!(scratch.json("repair c/bag --from b").exits(1).only()["outcome"], "skipped", "{harm}");
    }
}

#[test]
fn rot_behind_the_last_member_is_mended_and_an_old_flaw_is_not() {
    let sound = [packing::tar(&bag("sound")), vec![0; 30_720]].concat();
    let mut flawed = sound.clone();
    *flawed.last_mut().unwrap() = 1;
    let scratch = Scratch::new();
    scratch.write("c/a.tar", &sound).write("b/a.tar", &sound).write("b/old.tar", &sound);
    scratch.write("c/old.tar", &flawed).exits("verify c", 1);
    scratch.then("touch -r c/a.tar time").write("c/a.tar", &flawed).then("touch -r time c/a.tar");
    let outcomes = scratch.json("repair c --from b").exits(1).each("outcome");
    assert_eq!(outcomes, ["c/a.tar repaired", "c/old.tar skipped"]);
    assert!(scratch.read("c/a.tar") == sound && scratch.read("c/old.tar") == flawed);
}

/// Writes the scan as a loose file and into a bag, with a bit flipped at each of these thousands of bytes.
fn write_scans(scratch: &Scratch, folder: &str, faults: impl IntoIterator<Item = usize>) {
    let mut scan = noise(1, 40_000);
    faults.into_iter().for_each(|at| scan[at * 1000] ^= 4);
    scratch.write(&format!("{folder}/scan.bin"), &scan).write(&format!("{folder}/bag/data/scan.bin"), &scan);
}

fn with_scans() -> Scratch {
    let files = packing::bag(&vec![("scan.bin".into(), noise(1, 40_000))], &["sha256"], "");
    replicated(&[("bag", files)])
}

#[test]
fn a_plain_file_is_rebuilt_by_its_digest_or_by_a_majority() {
    let scratch = with_scans();
    write_scans(&scratch, "c", []);
    scratch.then("cp -a c whole; cp -a c third").words("verify c");
    write_scans(&scratch, "c", [1, 5, 9]);
    write_scans(&scratch, "b", [2, 30]);
    let planned = scratch.json("repair c --from b --changed --dry-run").exits(1).each("outcome");
    assert_eq!(planned, ["c/bag planned", "c/scan.bin planned"]);
    scratch.exits("repair c --from b --changed", 0).then("diff -r -x '.*' c whole");

    write_scans(&scratch, "c", 0..10);
    write_scans(&scratch, "b", 10..20);
    write_scans(&scratch, "third", 20..30);
    for row in scratch.json("repair c --from b --changed").exits(1).packages() {
        says(&row, "more than 1024 audits");
    }
    scratch.exits("repair c --from b --from third --changed", 0).then("diff -r -x '.*' c whole");

    write_scans(&scratch, "c", [1, 2]);
    write_scans(&scratch, "b", [2, 3]);
    for row in scratch.json("repair c --from b --changed").exits(1).packages() {
        says(&row, "damaged in one place");
    }
}

#[test]
fn a_repair_that_fails_to_write_is_no_success_in_the_history() {
    let scratch = replicated(&[("a.tar", bag("sound"))]);
    flip(&scratch, "c/a.tar", "sound");
    let row = scratch.write("q", "in the way").json("repair c --from b --quarantine q").exits(1).only();
    assert_eq!(row["outcome"], "failed");
    assert_eq!(scratch.events("c/a.tar"), ["audit intact", "audit damaged", "repair", "audit damaged"]);
    let premis = scratch.words("history c/a.tar --format premis").stdout;
    let outcome = premis.split_once(">recovery<").unwrap().1.split_once("</eventOutcome>").unwrap().0;
    assert!(outcome.ends_with("warning"), "{outcome}");
}

#[test]
fn a_copy_that_is_found_wanting_no_longer_counts() {
    for (package, file) in [("a.tar", "a.tar"), ("bag", "bag/data/two.txt")] {
        let scratch = replicated(&[(package, two_files())]);
        scratch.then("cp -a b d").exits("verify b d", 0);
        flip(&scratch, &format!("c/{file}"), "The second");
        flip(&scratch, &format!("b/{file}"), "second");
        let summary = &scratch.json("repair c --from b --from d").exits(0).document()["summary"];
        holds(&summary["failing_copies"].to_string(), &format!("/b/{package}\"]"));
        scratch.fails("status b c d", &[&format!("b/{package} damaged")]);
    }
}
