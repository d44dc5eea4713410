//! Checksum lists inside a package, such as `MD5SUMS` or `scan.tif.sha256`.

mod line;
mod list;
mod name;
pub mod resolve;
mod table;

pub use list::read;
pub use name::ListName;

use super::{ParsedRecords, Role, Root, Standard};
use crate::model::MemberPath;

pub struct Checksums;

impl Standard for Checksums {
    fn role(&self, name: &[u8]) -> Option<Role> {
        ListName::of(name).map(|_| Role::Record)
    }

    fn may_start_record(&self, path: &MemberPath, head: &[u8]) -> bool {
        read(path, head).is_some()
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let is_root = parsed.roots.binary_search(&root.folder).is_ok();
        for path in root.records() {
            let in_a_root = || {
                path.ancestors()
                    .any(|above| parsed.roots.binary_search_by(|root| root.bytes().cmp(above)).is_ok())
            };
            if (!is_root && in_a_root()) || parsed.records.contains(path) {
                continue;
            }
            if root.is_refused(path) && self.role(path.name()).is_some() {
                root.open(path, parsed);
                continue;
            }
            let Some(mut list) = read(path, root.peek(path)) else { continue };
            let nested = is_root && path.parent() != root.folder;
            // Whether a nested one is a record or payload is settled once the others are matched.
            if !nested {
                root.open(path, parsed);
                parsed.follows("checksums");
            }
            list.manifests.iter_mut().for_each(|manifest| manifest.nested = nested);
            parsed.absorb(list);
        }
    }
}
