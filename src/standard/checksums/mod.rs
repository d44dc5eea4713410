//! A checksum list, such as `MD5SUMS` or `scan.tif.sha256`, follows no one standard, and may lie anywhere
//! in a package. The code here reads the lists among the files that no other standard has used. A list
//! never makes its folder a root, and never demands that all files be listed.

mod blocks;
pub mod export;
mod ffmpeg;
mod line;
mod list;
mod name;
pub mod resolve;
mod table;

pub use name::ListName;

use super::{ParsedRecords, RecordRole, Root, Standard};
use crate::model::MemberPath;

/// Returns the claims and findings of a list or an export, or `None` if the file is neither.
pub fn read(path: &MemberPath, bytes: &[u8]) -> Option<ParsedRecords> {
    export::read(path, bytes).or_else(|| list::read(path, bytes))
}

pub struct Checksums;

impl Standard for Checksums {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        if ListName::of(file_name).is_some() { Some(RecordRole::Record) } else { None }
    }

    fn may_start_record(&self, path: &MemberPath, head: &[u8]) -> bool {
        read(path, head).is_some()
    }

    fn applies_outside_roots(&self) -> bool {
        true
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let is_real_root = parsed.roots.binary_search(&root.folder).is_ok();
        for path in root.records() {
            if parsed.belongs_to_other_root(path, &root.folder) || parsed.records.contains(path) {
                continue;
            }
            if self.role(path.name()).is_none() && !export::may_have_name(path.name()) {
                continue;
            }
            if root.is_refused(path) {
                // Opening the list reports the limit that it is past.
                root.open(path, parsed);
                continue;
            }
            let Some(mut list) = read(path, root.peek(path)) else { continue };
            let is_nested = is_real_root && path.parent() != root.folder;
            if list.manifests.iter().any(|manifest| manifest.is_export) {
                // The audit settles whether an export is a record of this package at all.
                parsed.absorb(list);
                continue;
            }
            if is_nested {
                // The audit settles whether this list is a record or payload, once the others are matched.
                for manifest in &mut list.manifests {
                    manifest.nested = true;
                }
            } else {
                root.open(path, parsed);
                parsed.follows("checksums");
            }
            parsed.absorb(list);
        }
    }
}
