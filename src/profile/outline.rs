//! A profile sees a bag only through a [`BagOutline`], which holds its names, sizes and tags. No rule
//! depends on the payload's bytes, so a bag can be held to a profile before its payload is read.

use crate::{
    container::Container,
    model::{Kind, Map, MemberPath},
    standard::bagit::{DECLARATION, ManifestName, PAYLOAD_FOLDER, Tag},
};

pub const BAG_INFO: &str = "bag-info.txt";
pub const FETCH_LIST: &str = "fetch.txt";
/// With this tag in `bag-info.txt`, a bag names the profile that it follows.
pub const IDENTIFIER_LABEL: &str = "BagIt-Profile-Identifier";

/// What a profile's rules look at. Every path but `root` starts at the bag's own folder.
pub struct BagOutline {
    pub container: Container,
    /// The name of the archive file, without its extension.
    pub stem: MemberPath,
    /// The bag's folder, from the top of the container.
    pub root: MemberPath,
    /// Every member that is no folder.
    pub files: Vec<BagFile>,
    pub folders: Vec<MemberPath>,
    /// The payload files that are absent, and that `fetch.txt` lists.
    pub to_fetch: Vec<MemberPath>,
    /// The tags of each file that the profile has rules for. The value is `None` for a file that is there
    /// but cannot be read, which has already failed the bag.
    pub tags: Map<MemberPath, Option<Vec<Tag>>>,
}

pub struct BagFile {
    pub path: MemberPath,
    pub kind: Kind,
    pub size: u64,
}

impl BagOutline {
    pub(super) fn paths(&self) -> impl Iterator<Item = &MemberPath> {
        self.files.iter().map(|file| &file.path)
    }

    pub(super) fn has_file(&self, name: &str) -> bool {
        self.paths().any(|path| path.bytes() == name.as_bytes())
    }

    /// The payload files that the bag has once it is complete.
    pub(super) fn payload(&self) -> impl Iterator<Item = &MemberPath> {
        self.paths().filter(|path| is_payload(path)).chain(&self.to_fetch)
    }
}

pub fn is_payload(path: &MemberPath) -> bool {
    path.bytes().strip_prefix(PAYLOAD_FOLDER.as_bytes()).is_some_and(|rest| rest.starts_with(b"/"))
}

pub fn manifest_name(path: &MemberPath) -> Option<ManifestName<'_>> {
    if path.bytes().contains(&b'/') { None } else { ManifestName::of(path.bytes()) }
}

/// Whether BagIt itself defines this tag file. Such a file has rules of its own, so the list of allowed tag
/// files need not name it.
pub fn is_defined_by_bagit(path: &MemberPath) -> bool {
    [DECLARATION, BAG_INFO, FETCH_LIST].iter().any(|name| path.bytes() == name.as_bytes())
        || manifest_name(path).is_some()
}
