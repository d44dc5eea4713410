//! The functions here say which members of an unpacked package are to be put back or taken out. They read
//! nothing.

use std::collections::BTreeMap;

use crate::{
    audit::Recheck,
    judge::Reading,
    model::{Digest, Inventory, InventoryItem, Kind, Map, MemberPath, Set},
    standard::{Check, role_of},
};

/// A member as it should be.
pub struct WantedMember {
    pub path: MemberPath,
    pub kind: Kind,
    pub size: Option<u64>,
    pub digests: Vec<Digest>,
}

/// Returns the members of the baseline that are absent or have other content. The records come first, so that
/// a package which is only half put back is `damaged` by them, and the next repair goes on with it.
pub fn differing_members(baseline: &Inventory, present: &Inventory) -> Vec<WantedMember> {
    let by_path: Map<MemberPath, InventoryItem> =
        present.items().map(|item| (item.path.clone(), item)).collect();
    let full_folders = folders_with_content(present);
    let is_in_place = |item: &InventoryItem| {
        by_path.get(&item.path) == Some(item)
            || (item.kind == Kind::Folder && full_folders.contains(&item.path))
    };
    let wanted = |item: InventoryItem| WantedMember {
        digests: vec![item.digest()],
        kind: item.kind,
        size: Some(item.size),
        path: item.path,
    };
    let mut differing: Vec<WantedMember> =
        baseline.items().filter(|item| !is_in_place(item)).map(wanted).collect();
    differing.sort_by_key(|member| role_of(member.path.name()).is_none());
    differing
}

/// Returns the highest files and folders that the baseline does not have.
pub fn added_members(baseline: &Inventory, present: &Inventory) -> Vec<MemberPath> {
    let mut known_folders = folders_with_content(baseline);
    known_folders.extend(baseline.items().filter(|item| item.kind == Kind::Folder).map(|item| item.path));
    let known_members: Set<MemberPath> = baseline.items().map(|item| item.path).collect();
    let mut added = Vec::new();
    for item in present.items() {
        let folders = item.path.ancestors().filter(|folder| !folder.is_empty()).map(MemberPath::new);
        let new_folders = folders.filter(|folder| !known_folders.contains(folder));
        let highest_new_folder = new_folders.min_by_key(|folder| folder.bytes().len());
        let is_known = known_members.contains(&item.path)
            || (item.kind == Kind::Folder && known_folders.contains(&item.path));
        if !is_known {
            added.push(highest_new_folder.unwrap_or(item.path));
        }
    }
    // An inventory is in path order, so the members of one folder follow each other.
    added.dedup();
    added
}

fn folders_with_content(inventory: &Inventory) -> Set<MemberPath> {
    let mut folders = Set::default();
    for item in inventory.items() {
        folders.extend(item.path.ancestors().map(MemberPath::new));
    }
    folders
}

/// Returns the members that fail a digest, and have not been tried. A record that fails a check itself is not
/// believed, and nor is what it said before it was put back.
pub fn failed_members(reading: &Reading, tried: &Set<MemberPath>) -> Vec<WantedMember> {
    let still_open = reading.rechecks.iter().filter(|rechecked| rechecked.result != Recheck::Passes);
    let earlier = still_open.map(|rechecked| &rechecked.check).filter(|check| !tried.contains(&check.record));
    let checks: Vec<&Check> = reading.audit.failed.iter().chain(earlier).collect();
    let failing: Set<&MemberPath> = checks.iter().filter_map(|check| check.member.as_ref()).collect();

    let mut digests: BTreeMap<&MemberPath, Vec<Digest>> = BTreeMap::new();
    for check in &checks {
        let is_record_in_doubt = check.outside.is_none() && failing.contains(&check.record);
        if let (Some(member), Some(digest)) = (&check.member, &check.digest)
            && !is_record_in_doubt
            && !tried.contains(member)
        {
            digests.entry(member).or_default().push(digest.clone());
        }
    }
    let wanted = |(path, digests): (&MemberPath, _)| WantedMember {
        path: path.clone(),
        kind: Kind::File,
        size: None,
        digests,
    };
    digests.into_iter().map(wanted).collect()
}
