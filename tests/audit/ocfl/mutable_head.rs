//! Objects with extension 0005, as ocfl-java writes them for Fedora 6.

use serde_json::json;

use super::*;

const EXTENSION: &str = "extensions/0005-mutable-head/";
const HEAD: &str = "extensions/0005-mutable-head/head/";
const STAGED: &str = "extensions/0005-mutable-head/head/content/r2/three.txt";

/// The object with this first version, and a mutable head at `head` that adds a file in its second revision.
fn with_mutable_head(first: Files, head: &str) -> Files {
    let head = head.trim_end_matches('/');
    let (extension, _) = head.rsplit_once('/').unwrap();
    let states = [first.clone(), with(&first, "r2/three.txt", "The third.\n")];
    let mut object = packing::ocfl_versions(&states[..1], "info:fedora/a");
    let committed = packing::ocfl_versions(&states, "info:fedora/a");
    let inventory = text(&committed, INVENTORY).replace("\"v2/", &format!("\"{head}/"));
    let records = packing::ocfl_inventory(&serde_json::from_str(&inventory).unwrap());
    object.extend(packing::under(head, &records));
    let root_sidecar = text(&object, "inventory.json.sha512");
    object.extend(packing::files(&[
        (&format!("{extension}/root-inventory.json.sha512"), &root_sidecar),
        (&format!("{extension}/revisions/r2"), "r2"),
        (&format!("{head}/content/r2/three.txt"), "The third.\n"),
    ]));
    object
}

fn sound() -> Files {
    with_mutable_head(payload(), HEAD)
}

#[test]
fn a_mutable_head_is_content() {
    for name in containers() {
        audit(&name, &sound()).intact().warns(&[]).verified(3, 3);
    }
    audit("p", &with_mutable_head(Files::new(), HEAD)).intact().warns(&[]).verified(1, 1);
}

#[test]
fn its_content_must_match_be_there_and_be_listed() {
    audit("p", &spoiled(&sound(), STAGED)).is("damaged", &[&format!("checksum-mismatch {STAGED}")]);
    audit("p", &without(&sound(), STAGED)).is("damaged", &[&format!("member-missing {STAGED}")]);
    fails(&with(&sound(), &format!("{HEAD}content/r1/new"), "new"), "invalid", "E023");
    fails(&edited(&sound(), &format!("{HEAD}{INVENTORY}"), "Ingest", "ingest"), "damaged", "E060");
}

#[test]
fn it_is_checked_under_its_earlier_names() {
    for head in ["extensions/0004-mutable-head/head", "extensions/mutable-head/HEAD"] {
        let object = with_mutable_head(payload(), head);
        audit("p", &object).intact().warns(&[]).verified(3, 3);
        let staged = format!("{head}/content/r2/three.txt");
        audit("p", &spoiled(&object, &staged)).is("damaged", &[&format!("checksum-mismatch {staged}")]);
    }
}

#[test]
fn it_must_be_whole() {
    for lost in ["head/inventory.json", "head/", "revisions/", "root-inventory"] {
        fails(&without(&sound(), &format!("{EXTENSION}{lost}")), "invalid", "0005-mutable-head");
    }
}

#[test]
fn it_must_continue_the_root_inventory() {
    fails(&changed(&sound(), HEAD, |head| head["id"] = json!("other")), "invalid", "E037 E110");
    let renamed =
        changed(&sound(), HEAD, |head| head["versions"]["v1"]["state"][second_digest()] = json!(["a"]));
    fails(&renamed, "invalid", "E066");

    let mut overtaken = packing::ocfl_versions(&[payload(), payload()], "info:fedora/a");
    overtaken.extend(sound().into_iter().filter(|(name, _)| name.starts_with(EXTENSION)));
    audit("p", &overtaken).says("does not follow version 2").says("may be out of date");
    fails(&overtaken, "invalid", "0005-mutable-head E066");
}
