//! A METS document lists a package's files with their checksums, in its own attributes or in PREMIS.
//! E-ARK, Archivematica and the Finnish national service all write METS. Every file that is named like a
//! METS is parsed as it streams by, and `any_name.rs` finds those of other names. The code here then picks
//! those that are the package's records.
//!
//! The METS schema has no numbered sections, so this folder cites its elements and attributes by name.

pub mod any_name;
mod carried;
mod context;
mod describe;
mod document;
mod embedded;
mod files;
mod fixity;
mod layout;
mod location;
mod premis;
mod references;
mod vocabulary;

use std::{collections::VecDeque, io::Read};

use bstr::ByteSlice;

use super::{
    ParsedRecords, Record, RecordRole, Root, Standard, StreamParser, bagit, budget::MemoryBudget, checksums,
    resolve::claimed_path, role_of,
};
use crate::model::{Description, MemberPath, Set};

const NAME: &str = "mets";

/// The Finnish service signs its METS with a file of this name. The signature is not verified.
const SIGNATURE: &str = "signature.sig";

pub struct Mets;

/// Reads a METS that lies in no package, and so shares its budget with no other record.
pub fn parse(path: &MemberPath, input: &mut dyn Read) -> ParsedRecords {
    document::parse(path, input, &MemoryBudget::default())
}

impl Standard for Mets {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        if !any_name::is_named_like_mets(file_name) {
            return None;
        }
        let is_marker =
            file_name.first_chunk().is_some_and(|start: &[u8; 5]| start.eq_ignore_ascii_case(b"mets."));
        // Any other such file counts if it lies at a package's top, or if another METS points to it.
        Some(if is_marker { RecordRole::Marker } else { RecordRole::Record })
    }

    fn stream_parser(&self) -> Option<StreamParser> {
        Some(document::parse)
    }

    /// A METS of another name makes no root, so that it can never put another standard's records below one.
    fn applies_outside_roots(&self) -> bool {
        true
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let mut pending = VecDeque::from(find_candidates(root, parsed));
        let mut seen = Set::default();
        while let Some(Candidate { position, path }) = pending.pop_front() {
            let is_new = seen.insert(path.clone());
            if !is_new {
                continue;
            }
            let Some(mut document) = root.take_parsed(&path, parsed) else { continue };
            // A bag's payload may hold any file, under any name.
            if position == MetsPosition::TopOfPayload && !any_name::is_mets(&document) {
                parsed.records.remove(&path);
                continue;
            }
            parsed.follows(NAME);
            if let Some(files) = document.manifests.last_mut() {
                layout::fit_claims(files, root.members, root.kind_at);
            }
            if position == MetsPosition::Carried {
                carried::keep_to_present_files(&mut document, root.kind_at);
            }
            for reference in document.references.drain(..).rev() {
                if !is_other_xml(&reference, root) {
                    pending.push_back(Candidate { position: MetsPosition::PointedTo, path: reference });
                }
            }
            add_packaged_description(&mut document.description, root);
            if !position.describes_whole_package() {
                document.description.fields.clear();
            }
            parsed.absorb(document);
            parsed.records.insert(path.parent().join(SIGNATURE));
        }
    }
}

/// Returns what was parsed of a file, without making it a record.
fn peek_parsed<'r>(path: &MemberPath, root: &'r Root) -> Option<&'r ParsedRecords> {
    match root.records.0.get(path)? {
        Record::Parsed(document) => Some(document),
        _ => None,
    }
}

/// Says whether neither a file's name nor its root element is that of a METS. Such a file is content.
fn is_other_xml(path: &MemberPath, root: &Root) -> bool {
    let is_mets = peek_parsed(path, root).is_some_and(any_name::is_mets) || root.is_refused(path);
    !is_mets && !any_name::is_named_like_mets(path.name())
}

/// Takes the title from the first packaged file that has one. The parser has put those files after the METS
/// among the descriptors. They stay content, and so still need a checksum.
fn add_packaged_description(description: &mut Description, root: &Root) {
    let paths = description.descriptors.split_off(description.descriptors.len().min(1));
    let files = paths.iter().filter_map(|path| peek_parsed(path, root));
    let mut descriptions = files.filter(|file| !any_name::is_mets(file)).map(|file| &file.description);
    let Some(packaged) = descriptions.find(|packaged| packaged.title.is_some()) else { return };
    description.title = None;
    description.absorb(Description { id: None, ..packaged.clone() });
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
    /// The METS lies directly in the root, or has another name and lies at the top of a package without a root.
    Root,
    /// The METS lies directly in a bag's `data/`, as Archivematica has it.
    TopOfPayload,
    /// The METS has another name, and lies at the top of another standard's package, such as a bag.
    Carried,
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
        matches!(self, Self::Root | Self::TopOfPayload | Self::Carried)
    }
}

/// Returns the files that count without a pointer to them, in the order in which to read them.
fn find_candidates(root: &Root, parsed: &ParsedRecords) -> Vec<Candidate> {
    let is_real_root = parsed.roots.binary_search(&root.folder).is_ok();
    let mut candidates = Vec::new();
    for path in root.records() {
        if is_real_root
            && Mets.role(path.name()) == Some(RecordRole::Marker)
            && let Some(position) = MetsPosition::of(path, root)
        {
            candidates.push(Candidate { position, path: path.clone() });
        }
    }
    // Beside a `METS.xml`, another METS is content, such as a producer's own or an earlier version.
    if !candidates.iter().any(|candidate| candidate.position.describes_whole_package()) {
        let position = if is_real_root { MetsPosition::Carried } else { MetsPosition::Root };
        let paths = find_by_root_element(root, parsed, is_real_root);
        candidates.extend(paths.into_iter().map(|path| Candidate { position, path }));
    }
    candidates.sort();
    candidates
}

/// Returns the METS files of other names that lie at the package's top and describe the package.
fn find_by_root_element(root: &Root, parsed: &ParsedRecords, is_real_root: bool) -> Vec<MemberPath> {
    let may_be_mets = |path: &&MemberPath| {
        let is_mets = peek_parsed(path, root).is_some_and(any_name::is_mets)
            || (root.is_refused(path) && any_name::is_xml(path.name()));
        is_mets && !parsed.belongs_to_other_root(path, &root.folder)
    };
    let mut found: Vec<&MemberPath> = root.records().filter(may_be_mets).collect();
    if found.is_empty() {
        return Vec::new();
    }
    let folder = if is_real_root {
        root.folder.clone()
    } else {
        any_name::folder_of_all_files(root.members.below(&root.folder))
    };
    let tops = any_name::top_folders(&folder, root.kind_at);
    found.retain(|path| tops.contains(&path.parent()));

    if let [mets] = found[..]
        && is_only_record(mets, root)
    {
        return vec![mets.clone()];
    }
    found.retain(|path| {
        peek_parsed(path, root).is_none_or(|document| any_name::names_present_file(document, root.kind_at))
    });
    // A METS that another lists as a file, as HathiTrust lists that of the scanning, is content.
    let manifests = found.iter().filter_map(|path| peek_parsed(path, root)?.manifests.last());
    let mut listed = Set::default();
    for manifest in manifests {
        let xml_files = manifest.claims.iter().filter(|claim| any_name::is_xml(&claim.name));
        let paths = xml_files.map(|claim| manifest.base.join(&claim.name));
        listed.extend(paths.filter(|path| *path != manifest.record));
    }
    found.into_iter().filter(|path| !listed.contains(*path)).cloned().collect()
}

/// A METS that is the only record speaks for the package even if all its files are lost. A list of the METS
/// alone, such as `sip.xml.md5`, only protects it.
fn is_only_record(mets: &MemberPath, root: &Root) -> bool {
    let mut others = root.records().filter(|path| *path != mets && role_of(path.name()).is_some());
    others.all(|path| is_list_of_one_file(path, mets.name(), root))
}

fn is_list_of_one_file(path: &MemberPath, file_name: &[u8], root: &Root) -> bool {
    let Some(list) = checksums::read(path, root.peek(path)) else { return false };
    // A lone digest in `sip.md5` has the name `sip`.
    let stem = file_name.rsplit_once_str(".").map_or(file_name, |(stem, _)| stem);
    let mut claims = list.manifests.iter().flat_map(|manifest| &manifest.claims);
    claims.all(|claim| [file_name, stem, path.name()].contains(&claimed_path(claim).name()))
}
