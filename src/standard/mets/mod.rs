//! A METS document lists a package's files with their checksums, in its own attributes or in PREMIS.
//! E-ARK, Archivematica and the Finnish national service all write METS. Every file that is named like a
//! METS is parsed as it streams by, and the code here then picks those that are the package's records.
//!
//! The METS schema has no numbered sections, so this folder cites its elements and attributes by name.

mod context;
mod describe;
mod document;
mod embedded;
mod files;
mod fixity;
mod premis;

use std::{collections::VecDeque, io::Read};

use bstr::ByteSlice;

use super::{ParsedRecords, RecordRole, Root, Standard, StreamParser, bagit, budget::MemoryBudget};
use crate::model::{MemberPath, Set};

/// The Finnish service signs its METS with a file of this name. The signature is not verified.
const SIGNATURE: &str = "signature.sig";

pub struct Mets;

/// Reads a METS that lies in no package, and so shares its budget with no other record.
pub fn parse(path: &MemberPath, input: &mut dyn Read) -> ParsedRecords {
    document::parse(path, input, &MemoryBudget::default())
}

impl Standard for Mets {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        let (stem, extension) = file_name.split_last_chunk::<{ ".xml".len() }>()?;
        if !extension.eq_ignore_ascii_case(b".xml") {
            return None;
        }
        let stem = stem.to_ascii_lowercase();
        if stem == b"mets" || stem.starts_with(b"mets.") {
            Some(RecordRole::Marker)
        } else if stem.contains_str("mets") {
            // Another METS may point to this file.
            Some(RecordRole::Record)
        } else {
            None
        }
    }

    fn stream_parser(&self) -> Option<StreamParser> {
        Some(document::parse)
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let mut pending = VecDeque::from(find_candidates(root));
        let mut seen = Set::default();
        while let Some(Candidate { position, path }) = pending.pop_front() {
            let is_new = seen.insert(path.clone());
            if !is_new {
                continue;
            }
            let Some(mut document) = root.take_parsed(&path, parsed) else { continue };
            // A bag's payload may hold any file, under any name.
            let has_mets_root_element = !document.description.standards.is_empty();
            if position == MetsPosition::TopOfPayload && !has_mets_root_element {
                parsed.records.remove(&path);
                continue;
            }
            parsed.follows("mets");
            for reference in document.references.drain(..).rev() {
                pending.push_back(Candidate { position: MetsPosition::PointedTo, path: reference });
            }
            if !position.describes_whole_package() {
                document.description.fields.clear();
            }
            parsed.absorb(document);
            parsed.records.insert(path.parent().join(SIGNATURE));
        }
    }
}

/// A file that is a record of the package if it proves to be a METS. Candidates sort by position first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    position: MetsPosition,
    path: MemberPath,
}

/// Why a METS counts as a record. Any other METS is payload. The documents are read in this order, so the
/// package takes its title from the first position that has one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MetsPosition {
    /// The METS lies directly in the root.
    Root,
    /// The METS lies directly in a bag's `data/`, as Archivematica has it.
    TopOfPayload,
    /// The METS lies directly in a folder of `representations/`, as E-ARK has it.
    Representation,
    /// An `mptr` of another METS names it.
    PointedTo,
}

impl MetsPosition {
    fn of(path: &MemberPath, root: &Root) -> Option<Self> {
        let parent = path.parent();
        let folder = parent.inside(&root.folder).unwrap_or_default();
        if folder.is_empty() {
            return Some(Self::Root);
        }
        if folder == bagit::PAYLOAD_FOLDER.as_bytes() && root.find(bagit::DECLARATION).is_some() {
            return Some(Self::TopOfPayload);
        }
        let representation = folder.strip_prefix(b"representations/")?;
        if representation.contains(&b'/') { None } else { Some(Self::Representation) }
    }

    fn describes_whole_package(self) -> bool {
        matches!(self, Self::Root | Self::TopOfPayload)
    }
}

/// Returns the files that count by their name and position alone, in the order in which to read them.
fn find_candidates(root: &Root) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for path in root.records() {
        if Mets.role(path.name()) == Some(RecordRole::Marker)
            && let Some(position) = MetsPosition::of(path, root)
        {
            candidates.push(Candidate { position, path: path.clone() });
        }
    }
    candidates.sort();
    candidates
}
