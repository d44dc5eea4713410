//! Two inventories are compared path by path, and each path that differs gives one [`Difference`]. If one path
//! is gone and another has come with the same content, the two are reported together as a renaming.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Map, Set, inventory::InventoryItem, member::Kind, path::MemberPath};

/// How one path differs between two packages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Difference {
    /// Only the second package has this member.
    Added { member: MemberPath },
    /// Only the first package has this member.
    Gone { member: MemberPath },
    /// Both packages have this member, with these digests.
    Changed { member: MemberPath, before: String, after: String },
    /// The second package has this member's content under another name.
    Renamed { member: MemberPath, to: MemberPath },
}

/// The items that each package has at one path. A container can hold several members of one name.
#[derive(Default)]
struct ItemsAtPath {
    before: Vec<InventoryItem>,
    after: Vec<InventoryItem>,
}

/// All that makes up an item, apart from its path.
#[derive(PartialEq, Eq, Hash)]
struct ItemContent {
    kind: Kind,
    size: u64,
    blake3: [u8; 32],
}

impl ItemContent {
    fn of(item: &InventoryItem) -> Self {
        Self { kind: item.kind, size: item.size, blake3: item.blake3 }
    }
}

impl Difference {
    /// The differences that turn `before` into `after`, in path order.
    pub(crate) fn between(
        before: impl Iterator<Item = InventoryItem>,
        after: impl Iterator<Item = InventoryItem>,
    ) -> Vec<Self> {
        let paths = differing_paths(before, after);
        let mut added = added_paths_by_content(&paths);
        let mut new_names = Set::default();
        let mut differences = Vec::new();
        for (path, items) in &paths {
            let member = path.clone();
            let Some(old_item) = items.before.last() else {
                differences.push(Self::Added { member });
                continue;
            };
            if !items.after.is_empty() {
                let (before, after) = (describe(&items.before), describe(&items.after));
                differences.push(Self::Changed { member, before, after });
            } else if let Some(new_name) = added.get_mut(&ItemContent::of(old_item)).and_then(Vec::pop) {
                new_names.insert(new_name);
                differences.push(Self::Renamed { member, to: new_name.clone() });
            } else {
                differences.push(Self::Gone { member });
            }
        }
        // The new name of a renamed member is not reported a second time.
        differences.retain(|difference| match difference {
            Self::Added { member } => !new_names.contains(member),
            _ => true,
        });
        differences
    }
}

fn differing_paths(
    before: impl Iterator<Item = InventoryItem>,
    after: impl Iterator<Item = InventoryItem>,
) -> BTreeMap<MemberPath, ItemsAtPath> {
    let mut paths: BTreeMap<MemberPath, ItemsAtPath> = BTreeMap::new();
    for item in before {
        paths.entry(item.path.clone()).or_default().before.push(item);
    }
    for item in after {
        paths.entry(item.path.clone()).or_default().after.push(item);
    }
    paths.retain(|_, items| items.before != items.after);
    paths
}

/// The paths that a renamed member may have gone to. Each list is in reverse order, so that `pop` gives the
/// first path. Empty members are left out, because all of them are alike.
fn added_paths_by_content(paths: &BTreeMap<MemberPath, ItemsAtPath>) -> Map<ItemContent, Vec<&MemberPath>> {
    let mut added: Map<ItemContent, Vec<&MemberPath>> = Map::default();
    for (path, items) in paths.iter().rev() {
        if items.before.is_empty()
            && let [item] = &items.after[..]
            && item.size > 0
        {
            added.entry(ItemContent::of(item)).or_default().push(path);
        }
    }
    added
}

/// Lists the items' digests. An item that is no regular file has its kind in front.
fn describe(items: &[InventoryItem]) -> String {
    let descriptions: Vec<String> = items
        .iter()
        .map(|item| match item.kind {
            Kind::File => item.digest().to_string(),
            kind => format!("{kind} {}", item.digest()),
        })
        .collect();
    descriptions.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file is a path and a number, which stands for both its size and its content.
    type Files<'a> = &'a [(&'a str, u8)];

    fn items(files: Files) -> impl Iterator<Item = InventoryItem> {
        files.iter().map(|&(path, content)| InventoryItem {
            path: MemberPath::new(path),
            kind: Kind::File,
            size: content.into(),
            blake3: [content; 32],
        })
    }

    fn in_words(difference: &Difference) -> String {
        match difference {
            Difference::Added { member } => format!("{} added", member.text()),
            Difference::Gone { member } => format!("{} gone", member.text()),
            Difference::Changed { member, .. } => format!("{} changed", member.text()),
            Difference::Renamed { member, to } => format!("{} to {}", member.text(), to.text()),
        }
    }

    #[test]
    fn each_path_differs_in_one_way() {
        let rows: [(Files, Files, &[&str]); _] = [
            (&[("a", 1)], &[("a", 1)], &[]),
            (&[("a", 1)], &[("a", 2)], &["a changed"]),
            (&[("a", 1)], &[("a", 2), ("a", 1)], &["a changed"]),
            (&[("a", 1)], &[("b", 2)], &["a gone", "b added"]),
            (&[("b", 1)], &[("a", 1), ("c", 1)], &["b to a", "c added"]),
            (&[("a", 0)], &[("b", 0)], &["a gone", "b added"]),
        ];
        for (before, after, expected) in rows {
            let differences = Difference::between(items(before), items(after));
            assert_eq!(differences.iter().map(in_words).collect::<Vec<_>>(), expected);
        }
    }
}
