//! METS with PREMIS: E-ARK, Archivematica and the Finnish national service.

mod document;
mod embedded;
mod xml;

use std::io::Read;

use super::{ParsedRecords, Role, Root, Standard, StreamParser, budget::MemoryBudget};
use crate::model::{MemberPath, Set};

pub struct Mets;

/// Reads a METS that lies in no package, and so shares its budget with no other.
pub fn parse(path: &MemberPath, input: &mut dyn Read) -> ParsedRecords {
    document::parse(path, input, &MemoryBudget::default())
}

impl Standard for Mets {
    fn role(&self, name: &[u8]) -> Option<Role> {
        let (stem, extension) = name.split_last_chunk::<4>()?;
        let stem = extension.eq_ignore_ascii_case(b".xml").then(|| stem.to_ascii_lowercase())?;
        if stem == b"mets" || stem.starts_with(b"mets.") {
            Some(Role::Marker)
        } else {
            memchr::memmem::find(&stem, b"mets").map(|_| Role::Record)
        }
    }

    fn stream_parser(&self) -> Option<StreamParser> {
        Some(document::parse)
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let is_bag = root.find("bagit.txt").is_some();
        // Any other METS is payload, unless one of these points to it.
        let rank = |path: &MemberPath| match path
            .parent()
            .inside(&root.folder)
            .unwrap_or_default()
            .split(|&byte| byte == b'/')
            .collect::<Vec<_>>()[..]
        {
            [b""] => Some(0),
            [b"data"] if is_bag => Some(1),
            [b"representations", _] => Some(2),
            _ => None,
        };
        let markers = root.records().filter(|path| self.role(path.name()) == Some(Role::Marker));
        let mut pending: Vec<_> = markers.filter_map(|path| Some((rank(path)?, path.clone()))).collect();
        pending.sort_by(|a, b| b.cmp(a));
        let mut taken = Set::default();
        while let Some((rank, path)) = pending.pop() {
            let Some(mut document) =
                taken.insert(path.clone()).then(|| root.take_parsed(&path, parsed)).flatten()
            else {
                continue;
            };
            // A bag's payload may hold any file, under any name.
            if rank == 1 && document.description.standards.is_empty() {
                parsed.records.remove(&path);
                continue;
            }
            parsed.follows("mets");
            let references = std::mem::take(&mut document.references);
            pending.splice(..0, references.into_iter().map(|path| (3, path)));
            if rank > 1 {
                document.description.fields.clear();
            }
            parsed.absorb(document);
            // The Finnish service signs its METS with this file.
            parsed.records.insert(path.parent().join("signature.sig"));
        }
    }
}
