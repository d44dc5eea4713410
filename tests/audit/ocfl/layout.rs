//! The rules on which files and folders an object holds.

use super::*;
use crate::support::Scratch;

#[test]
fn content_must_match_be_there_and_be_listed() {
    let sound = with(&with(&object(), "logs/audit.log", ""), "extensions/x/config.json", "");
    assert_eq!(audit("p", &sound).intact().verified(2, 2).0["id"], "ark:/1/2");
    audit("p", &spoiled(&object(), SECOND))
        .is("damaged", &["checksum-mismatch v1/content/two.txt"])
        .says("[E092]");
    audit("p", &without(&object(), SECOND))
        .is("damaged", &["member-missing v1/content/two.txt"])
        .says("[E092]");
    audit("p", &with(&object(), "v1/content/new", ""))
        .is("invalid", &["member-unlisted v1/content/new"])
        .says("[E023]");
}

#[test]
fn versions_are_read_in_every_container() {
    for name in containers() {
        audit(&name, &three_versions()).intact().warns(&[]).verified(3, 3);
    }
}

#[test]
fn required_files() {
    for (start, name, code) in [
        ("inventory.json.sha512", "inventory.json.sha512", "[E058]"),
        ("0=", "0=ocfl_object_1.1", "[E003]"),
        (INVENTORY, INVENTORY, "[E063]"),
    ] {
        audit("p", &without(&object(), start)).is("invalid", &[&format!("record-missing {name}")]).says(code);
    }
}

#[test]
fn an_object_has_one_declaration_that_holds_its_name() {
    fails(&with(&object(), "0=ocfl_object_1.1", "ocfl_object_1.0\n"), "invalid", "E007");
    fails(&with(&object(), "0=ocfl_object_1.0", "ocfl_object_1.0\n"), "invalid", "E003");
    fails(&with(&without(&object(), "0="), "0=ocfl_object_x", "ocfl_object_x\n"), "invalid", "E006");
}

#[test]
fn a_lost_version_fails_even_if_it_had_no_content() {
    audit("p", &without(&three_versions(), "v3/")).is("invalid", &["record-missing v3"]).says("[E010, E046]");
    fails(&without(&three_versions(), "v2/"), "damaged", "E010 E046 E092");
}

#[test]
fn a_stale_root_inventory_fails_and_the_later_content_is_still_checked() {
    let first = serde_json::from_str(&text(&three_versions(), "v1/inventory.json")).unwrap();
    let stale = changed(&three_versions(), "", |inventory| *inventory = first);
    audit("p", &stale).is("invalid", &["rule-broken v2", "rule-broken v3"]).says("[E046]").verified(3, 3);
    assert_eq!(audit("p", &spoiled(&stale, "v2/content/three.txt")).0["verdict"], "damaged");
}

#[test]
fn nothing_else_may_lie_in_an_object() {
    for (name, code) in [
        ("README.md", "E001"),
        ("inventory.json.bak", "E001"),
        ("v2", "E001"),
        ("logs", "E001"),
        ("v0/a", "E001"),
        ("v2/content/a", "E046"),
        ("v1/notes.txt", "E015"),
        ("extensions/config.json", "E067"),
    ] {
        fails(&with(&object(), name, "text"), "invalid", code);
    }
    audit("p", &with(&object(), "v1/other/a", "text"))
        .intact()
        .warns(&["advice-ignored v1/other"])
        .says("[W002]");
}

#[test]
fn what_a_system_adds_breaks_no_rule() {
    let apple_double = "\0\x05\x16\x07\0\x02\0\0";
    for name in ["._v1", "v1/._content", "extensions/._x", "__MACOSX/v1/._content"] {
        audit("p.zip", &with(&object(), name, apple_double)).intact();
    }
    audit("p", &with(&object(), ".DS_Store", "\0\0\0\x01Bud1")).intact().warns(&["system-file .DS_Store"]);
    audit("p", &with(&object(), "v1/.DS_Store", "a letter")).has("unverified", "no-checksum v1/.DS_Store");
}

#[test]
fn empty_folders_and_links() {
    let after = |script: &str| {
        let scratch = Scratch::new();
        scratch.package("p", &three_versions()).sh(&format!("cd p; {script}"));
        Audited(scratch.audit("p"))
    };
    after("mkdir logs extensions v3/content").intact();
    after("mkdir -p v1/content/a/b").is("invalid", &["rule-broken v1/content/a/b"]).says("[E024]");
    after("mkdir logs; ln -s ../v1 logs/a").is("invalid", &["rule-broken logs/a"]).says("[E090]");
    after("mkdir logs; mkfifo logs/a").is("invalid", &["rule-broken logs/a"]).says("[E089]");
}

#[test]
fn a_cut_archive_has_not_lost_the_versions_behind_the_cut() {
    let tar = packing::tar(&three_versions());
    let report = audit_bytes("p.tar", &tar[..position(&tar, "The third.") + 3]);
    assert_eq!(report.0["verdict"], "damaged");
    assert!(!report.mentions("[E0"), "{}", report.0);
}

#[test]
fn an_object_stays_sound_when_it_is_packed() {
    let scratch = Scratch::new();
    scratch.package("p", &three_versions()).json("pack p --to out").exits(0);
    Audited(scratch.audit("out")).has("intact", "record-tolerated datapackage.json");
}
