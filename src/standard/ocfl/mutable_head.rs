//! With extension 0005, an object has one more version, which is still being changed and lies in
//! `extensions/0005-mutable-head/head`. Its inventory is read like any other. The rules here tie it to the
//! object. The extension has no validation codes, so the findings give its number.

use super::{
    inventory::Inventory,
    layout,
    names::INVENTORY,
    reporter::{Reporter, report_member, report_missing},
    sidecar,
};
use crate::{
    model::{Kind, MemberPath},
    standard::{ParsedRecords, Root},
};

/// Early releases of ocfl-java used the last two paths, before the extension had its number.
const HEADS: [&str; 3] = [
    "extensions/0005-mutable-head/head",
    "extensions/0004-mutable-head/head",
    "extensions/mutable-head/HEAD",
];
/// The extension keeps a copy of the root inventory's sidecar under this name and that of the algorithm.
pub const ROOT_SIDECAR_START: &str = "root-inventory.json.";
const REVISIONS: &str = "revisions";
const RULE: &str = "0005-mutable-head";

/// Returns the path from the object's root of each mutable head, even if only a part of it is left.
pub fn find_all(root: &Root) -> impl Iterator<Item = &'static str> {
    HEADS.into_iter().filter(|head| holds_file(root, &root.folder.join(head).parent()))
}

/// The extension needs an inventory, a copy of the root's sidecar, and a marker for its revisions. ocfl-java
/// keeps only the latest marker, so one is enough.
pub fn check_files(root: &Root, head: &MemberPath, root_algorithm: Option<&str>, parsed: &mut ParsedRecords) {
    let inventory = head.join(INVENTORY);
    if !parsed.records.contains(&inventory) {
        report_missing(parsed, RULE, &inventory, "the mutable head has no inventory");
    }
    let revisions = head.parent().join(REVISIONS);
    if !holds_file(root, &revisions) {
        report_missing(parsed, RULE, &revisions, "the mutable head has no revision marker");
    }
    if let Some(algorithm) = root_algorithm {
        check_root_sidecar(root, head, algorithm, parsed);
    }
}

/// The mutable head is the version after the root inventory's latest.
pub fn check_number(head: &Inventory, root_inventory: &Inventory, reporter: &mut Reporter) {
    if let (Some(own), Some(latest)) = (head.latest_number(), root_inventory.latest_number())
        && own - 1 != latest
    {
        let message = format!("the mutable head is version {own}, and so does not follow version {latest}");
        reporter.at("head").broken(RULE, message);
    }
}

/// The copy is no claim on the root inventory. If they differ, the object has moved on, and no byte is wrong.
fn check_root_sidecar(root: &Root, head: &MemberPath, algorithm: &str, parsed: &mut ParsedRecords) {
    let path = head.parent().join(format!("{ROOT_SIDECAR_START}{algorithm}"));
    let Some(copy) = root.open(&path, parsed) else {
        if !parsed.records.contains(&path) {
            report_missing(
                parsed,
                RULE,
                &path,
                "the mutable head has no copy of the root inventory's sidecar",
            );
        }
        return;
    };
    let original = root.peek(&sidecar::path_in(&root.folder, algorithm));
    if let Some(digest) = sidecar::digest_in(original, algorithm)
        && sidecar::digest_in(copy, algorithm) != Some(digest)
    {
        let message = "it differs from the root inventory's sidecar, so the mutable head may be out of date";
        report_member(parsed, RULE, &path, message);
    }
}

fn holds_file(root: &Root, folder: &MemberPath) -> bool {
    let mut members = root.members.below(folder);
    members.any(|member| member.kind != Kind::Folder && !layout::may_be_added_by_system(member.path.name()))
}
