//! An OCFL object keeps its content in version folders, and lists it in `inventory.json`. Objects of OCFL
//! 1.0 and 1.1 are held here to every rule that can be seen in a package. Sections are those of the OCFL 1.1
//! specification, and each finding starts with the specification's validation code, such as `[E001]`.

mod claims;
mod declaration;
mod digest_map;
mod edition;
mod history;
mod inventory;
mod json_value;
mod layout;
mod mutable_head;
mod names;
mod object;
mod reporter;
mod sidecar;
mod storage_root;
mod version;
mod version_names;

use self::names::{INVENTORY, OBJECT_DECLARATION_START, SIDECAR_START};
use super::{ParsedRecords, RecordRole, Root, Standard};
use crate::model::MemberPath;

pub struct Ocfl;

impl Standard for Ocfl {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        if file_name == INVENTORY.as_bytes() {
            // Other things are called inventory.json too.
            return Some(RecordRole::MarkerIfHolding("\"digestAlgorithm\""));
        }
        if file_name.starts_with(OBJECT_DECLARATION_START.as_bytes()) {
            return Some(RecordRole::Marker);
        }
        // A storage root has no marker, so that on a disk each of its objects is a package of its own.
        let is_record = file_name.starts_with(SIDECAR_START.as_bytes())
            || file_name.starts_with(mutable_head::ROOT_SIDECAR_START.as_bytes())
            || storage_root::is_record(file_name);
        if is_record { Some(RecordRole::Record) } else { None }
    }

    fn applies_outside_roots(&self) -> bool {
        true
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let is_real_root = parsed.roots.binary_search(&root.folder).is_ok();
        if !is_real_root {
            storage_root::parse_all(root, parsed);
        } else if root.top_records().any(|path| is_marker(path, root)) {
            parsed.follows("ocfl");
            object::parse(root, parsed);
        }
    }
}

fn is_marker(path: &MemberPath, root: &Root) -> bool {
    Ocfl.role(path.name()).is_some_and(|role| role.marks_root(|| root.peek(path)))
}
