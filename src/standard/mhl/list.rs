//! A `.mhl` outside a history may lie with its files, above them, or beside archives. So it makes no root, and
//! is matched by the rules of a checksum list, inside packages and outside.

use super::{
    super::{KindAt, ParsedRecords, Root, budget::MemoryBudget},
    document,
    layout::{CHAIN, HISTORY_FOLDER, NAME, folder_name_in, is_hash_list, is_in_history},
};
use crate::model::{Description, Kind, MemberPath};

/// A flattened history is named like a generation, with this in place of the number.
const PACKING_LIST_START: &[u8] = b"packinglist_";

/// Adds a list that lies in a package.
pub fn add(path: &MemberPath, root: &mut Root, parsed: &mut ParsedRecords) {
    let Some(mut list) = root.take_parsed(path, parsed) else { return };
    locate_files(path, &mut list, root.kind_at);
    let is_real_root = parsed.roots.binary_search(&root.folder).is_ok();
    let is_nested = is_real_root && path.parent() != root.folder;
    // A history may have recorded an older list, whose files have changed since.
    let is_beside_history = root.find(format!("{HISTORY_FOLDER}/{CHAIN}")).is_some();
    let may_be_payload = is_nested || is_beside_history;
    if may_be_payload {
        // The audit settles whether this list is a record or payload, once the others are matched.
        parsed.records.remove(path);
        for manifest in &mut list.manifests {
            manifest.nested = true;
        }
    } else {
        parsed.follows(NAME);
    }
    // Of several lists, the first describes the package.
    if may_be_payload || parsed.description.descriptors.last().is_some_and(|last| is_hash_list(last.name())) {
        list.description = Description::default();
    }
    parsed.absorb(list);
}

/// Reads a list that lies in no package. `path` starts at the top of the file system. A generation is no
/// list, and gives `None`.
pub fn read_outside(path: &MemberPath, mut bytes: &[u8], kind_at: KindAt) -> Option<ParsedRecords> {
    if is_in_history(path) {
        return None;
    }
    let mut list = document::parse(&MemberPath::new(path.name()), &mut bytes, &MemoryBudget::default());
    locate_files(path, &mut list, kind_at);
    Some(list)
}

/// Lets the list's paths start in another folder than its own.
fn locate_files(path: &MemberPath, list: &mut ParsedRecords, kind_at: KindAt) {
    let flattened_folder = flattened_folder_beside(path, kind_at);
    for manifest in &mut list.manifests {
        manifest.relocatable = true;
        let Some(folder) = flattened_folder else { continue };
        for claim in &mut manifest.claims {
            claim.name = [b"./", folder.as_bytes(), b"/", &claim.name].concat().into();
        }
    }
}

/// The name of the folder whose history a packing list was made of, if that folder lies beside the list.
fn flattened_folder_beside<'p>(path: &'p MemberPath, kind_at: KindAt) -> Option<&'p str> {
    if !path.name().starts_with(PACKING_LIST_START) {
        return None;
    }
    folder_name_in(path.name()).filter(|name| kind_at(&path.parent().join(name)) == Some(Kind::Folder))
}
