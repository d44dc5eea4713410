//! Checksum lists inside a package, such as `MD5SUMS` or `scan.tif.sha256`.

mod line;
mod list;
mod name;
pub mod resolve;
mod table;

pub use list::read;
pub use name::ListName;

use super::{Role, Root, Standard, Testimony};
use crate::model::MemberPath;

pub struct Checksums;

impl Standard for Checksums {
    fn role(&self, name: &[u8]) -> Option<Role> {
        ListName::of(name).map(|_| Role::Record)
    }

    fn may_start_record(&self, path: &MemberPath, head: &[u8]) -> bool {
        read(path, head).is_some()
    }

    fn testify(&self, root: &mut Root, testimony: &mut Testimony) {
        let is_root = testimony.roots.binary_search(&root.folder).is_ok();
        for path in root.records() {
            let in_a_root = || {
                path.ancestors()
                    .any(|above| testimony.roots.binary_search_by(|root| root.bytes().cmp(above)).is_ok())
            };
            if (!is_root && in_a_root()) || testimony.records.contains(path) {
                continue;
            }
            if root.is_refused(path) && self.role(path.name()).is_some() {
                root.open(path, testimony);
                continue;
            }
            let Some(mut list) = read(path, root.peek(path)) else { continue };
            let nested = is_root && path.parent() != root.folder;
            // Whether a nested one is a record or payload is settled once the others are matched.
            if !nested {
                root.open(path, testimony);
                testimony.follows("checksums");
            }
            list.witnesses.iter_mut().for_each(|witness| witness.nested = nested);
            testimony.absorb(list);
        }
    }
}
