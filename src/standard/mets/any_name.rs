//! A METS may have any name, and so may the descriptive metadata that it points to. Most XML files are mere
//! content, and a package can have very many. So only a few are looked at: those at a package's top, and
//! those that a METS names. Their first bytes then show what they are.

use std::{io::Read, sync::LazyLock};

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::{
    describe, document,
    layout::{self, ROSETTA_STREAMS},
    vocabulary::{DESCRIPTIVE_NAMESPACES, METS_NAMESPACES, Vocabulary},
};
use crate::{
    model::{Fault, Kind, Map, Member, MemberPath, Set},
    standard::{
        Claim, KindAt, Manifest, ParsedRecords, Record, Records, bagit,
        budget::MemoryBudget,
        paths::is_apple_double,
        xml::{self, Element, ElementText, Handler},
    },
};

/// The root element must start within so many bytes.
pub const HEAD_BYTES: usize = 8 << 10;
/// So much of a file of descriptive metadata is read. An EAD has its title before its long inventory.
const DESCRIPTION_BYTES: u64 = 256 << 10;
/// At most so many XML files of one folder are looked at.
const MOST_FILES: usize = 32;
/// A Rosetta deposit has its METS in this folder.
const ROSETTA_CONTENT: &str = "content";
/// A Rosetta deposit has its description beside that folder.
const ROSETTA_DESCRIPTION: &str = "dc.xml";

pub fn is_xml(file_name: &[u8]) -> bool {
    let Some((_, extension)) = file_name.rsplit_once_str(".") else { return false };
    (extension.eq_ignore_ascii_case(b"xml") || extension.eq_ignore_ascii_case(b"mets"))
        && !is_apple_double(file_name)
}

/// Picks those XML files of one folder that may be its METS. Many names that differ only in their digits are
/// those of pages or of exported records.
pub fn worth_a_look<T>(mut files: Vec<T>, name_of: impl Fn(&T) -> &[u8]) -> Vec<T> {
    if files.len() <= MOST_FILES {
        return files;
    }
    let pattern_of = |file: &T| -> Vec<u8> {
        name_of(file).iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte }).collect()
    };
    let mut counts: Map<Vec<u8>, usize> = Map::default();
    for file in &files {
        *counts.entry(pattern_of(file)).or_default() += 1;
    }
    files.retain(|file| counts.get(&pattern_of(file)).is_some_and(|&count| count <= MOST_FILES));
    // The order must not depend on the container. Names such as `sip.xml` are shorter than those of content.
    files.sort_by_cached_key(|file| {
        let name = name_of(file);
        (!is_named_like_mets(name), name.len(), name.to_vec())
    });
    files.truncate(MOST_FILES);
    files
}

pub fn is_named_like_mets(file_name: &[u8]) -> bool {
    is_xml(file_name) && file_name.windows("mets".len()).any(|word| word.eq_ignore_ascii_case(b"mets"))
}

/// Returns the folders in which a METS of any name counts, for the package in `folder`.
pub fn top_folders(folder: &MemberPath, kind_at: KindAt) -> Vec<MemberPath> {
    let mut tops = vec![folder.clone()];
    if kind_at(&folder.join(bagit::DECLARATION)).is_some() {
        tops.push(folder.join(bagit::PAYLOAD_FOLDER));
    }
    let content = folder.join(ROSETTA_CONTENT);
    let signs_of_rosetta = [content.join(ROSETTA_STREAMS), folder.join(ROSETTA_DESCRIPTION)];
    if signs_of_rosetta.iter().any(|path| kind_at(path).is_some()) {
        tops.push(content);
    }
    tops
}

/// Returns the deepest folder that holds all files, apart from those that an archiver or a file manager adds.
pub fn folder_of_all_files<'m>(members: impl Iterator<Item = &'m Member>) -> MemberPath {
    let is_added = |name: &[u8]| name.starts_with(b".") || name == b"pax_global_header";
    let files = members.filter(|member| member.kind != Kind::Folder && !is_added(member.path.name()));
    MemberPath::common_folder(files.map(|file| &file.path))
}

/// Returns the XML files that are worth a look, in all that may be the package's [`top_folders`].
pub fn files_at_top(members: &[Member]) -> Vec<&Member> {
    let mut picked = Vec::new();
    let files: Vec<&Member> =
        members.iter().filter(|member| member.kind.is_file() && is_xml(member.path.name())).collect();
    if files.is_empty() {
        return picked;
    }
    let folder = folder_of_all_files(members.iter());
    for top in [folder.clone(), folder.join(bagit::PAYLOAD_FOLDER), folder.join(ROSETTA_CONTENT)] {
        let is_in_top = |file: &&Member| file.path.inside(&top).is_some_and(|name| !name.contains(&b'/'));
        picked
            .extend(worth_a_look(files.iter().copied().filter(is_in_top).collect(), |file| file.path.name()));
    }
    picked
}

/// Returns the files that the METS records point to, and that have not been read.
pub fn files_pointed_to(records: &Records) -> Set<&MemberPath> {
    let mut paths = Set::default();
    let mut described: Vec<&[MemberPath]> = Vec::new();
    for record in records.0.values() {
        let Record::Parsed(document) = record else { continue };
        if !is_mets(document) {
            continue;
        }
        paths.extend(&document.references);
        if document.description.descriptors.len() > 1 {
            described.push(&document.description.descriptors);
        }
    }
    // A METS deep in the content gives the package no title. Its own path is its first descriptor.
    described.sort_by_cached_key(|descriptors| descriptors.first().map(|mets| mets.ancestors().count()));
    paths.extend(described.into_iter().take(MOST_FILES).flatten());
    paths.retain(|path| !records.0.contains_key(*path));
    paths
}

pub fn is_mets(document: &ParsedRecords) -> bool {
    document.description.standards.iter().any(|standard| standard == super::NAME)
}

/// Says quickly whether a file that starts with `head` may be a METS or descriptive metadata.
pub fn may_be_of_use(head: &[u8]) -> bool {
    // This runs for each XML file of a stream, so the searches are prepared only once.
    static SIGNS: LazyLock<Vec<Finder>> = LazyLock::new(|| {
        let signs = METS_NAMESPACES.iter().chain(&DESCRIPTIVE_NAMESPACES).chain(&["<ead", ":ead"]);
        signs.map(Finder::new).collect()
    });
    let has_sign = |text: &[u8]| SIGNS.iter().any(|sign| sign.find(text).is_some());
    // In UTF-16, each character of ASCII comes with a zero byte.
    if head.contains(&0) { has_sign(&head.replace([0], b"")) } else { has_sign(head) }
}

/// Says whether the root element of the file that starts with `head` is that of a METS.
pub fn starts_mets(mut head: &[u8]) -> bool {
    if !may_be_of_use(head) {
        return false;
    }
    let mut root = RootElement::default();
    // The handler ends the reading at the first element, so there is always an error.
    let _ = xml::stream(&mut head, &mut root);
    root.is_mets
}

/// Parses a METS whole. Any other file gives only a description, from its start.
pub fn parse(path: &MemberPath, input: &mut dyn Read, budget: &MemoryBudget) -> ParsedRecords {
    let mut start = Vec::new();
    // The container reports why a member cannot be read.
    let _ = input.take(DESCRIPTION_BYTES).read_to_end(&mut start);
    if starts_mets(&start) {
        return document::parse(path, &mut start.as_slice().chain(input), budget);
    }
    ParsedRecords { description: describe::read(&start), ..ParsedRecords::default() }
}

/// Says whether a METS names some file that is there. One that names none may describe something else.
pub fn names_present_file(document: &ParsedRecords, kind_at: KindAt) -> bool {
    let Some(manifest) = document.manifests.last() else { return false };
    let streams = manifest.base.join(ROSETTA_STREAMS);
    let has_streams = kind_at(&streams).is_some();
    manifest.claims.iter().any(|claim| {
        layout::is_present(claim, &manifest.base, kind_at)
            || layout::is_end_of_path_present(claim, &manifest.base, kind_at)
            || (has_streams && layout::is_present(claim, &streams, kind_at))
    })
}

/// A METS that the search has met, and that lists files by their paths.
pub struct FoundMets {
    pub manifest: Manifest,
    pub names_present_file: bool,
    /// The METS has digests, and a name that producers give to a package's own METS.
    pub looks_like_record: bool,
}

impl FoundMets {
    pub fn read(path: &MemberPath, mut bytes: &[u8], kind_at: KindAt) -> Option<Self> {
        let mut document = super::parse(path, &mut bytes);
        let names_present_file = names_present_file(&document, kind_at);
        let manifest = document.manifests.pop().filter(|manifest| !manifest.claims.is_empty())?;
        let has_digests = manifest.claims.iter().any(|claim| claim.digest.is_some());
        Some(Self {
            manifest,
            names_present_file,
            looks_like_record: has_digests && is_usual_name(path.name()),
        })
    }

    /// Returns the checksums of the files that lie where the METS says. Any other file may be kept elsewhere.
    pub fn claims_on_present_files(self, kind_at: KindAt) -> Vec<Claim> {
        let Manifest { mut claims, base, .. } = self.manifest;
        claims.retain(|claim| claim.digest.is_some() && layout::is_present(claim, &base, kind_at));
        claims
    }
}

/// Rosetta adds a number to `ie`.
fn is_usual_name(file_name: &[u8]) -> bool {
    let name = file_name.to_ascii_lowercase();
    let stem = name.strip_suffix(b".xml").unwrap_or(&name).trim_end_with(|last| last.is_ascii_digit());
    is_named_like_mets(file_name) || matches!(stem, b"sip" | b"aip" | b"dip" | b"ie")
}

#[derive(Default)]
struct RootElement {
    is_mets: bool,
}

impl Handler for RootElement {
    fn open(&mut self, namespace: &str, element: &Element) -> Result<ElementText, Fault> {
        self.is_mets = Vocabulary::of(namespace) == Vocabulary::Mets && element.name() == "mets";
        Err(Fault::malformed("only the root element is read"))
    }

    fn text(&mut self, _piece: &str) {}

    fn unexpanded_entity(&mut self, _name: &str, _line: u32) {}

    fn close(&mut self) {}
}
