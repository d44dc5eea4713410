//! The placer is the consumer through which a source is copied into a zip. It decides, member by
//! member, whether the zip gets an entry and under which name. Its [`ZipLayout`] accounts for every
//! member: the member has an entry, or it is omitted with a reason.
//!
//! A zip has no hard links, so a hard link becomes a copy of the entry that holds its content.

use std::collections::hash_map;

use super::{
    naming::{self, PathDigest, Rename, RepeatedNames},
    zip_builder::ZipBuilder,
    zip_entry::EntryMetadata,
};
use crate::{
    audit::{Consumer, Survey},
    model::{Fault, Kind, Map, Member, MemberPath, Set, limits},
};

const REPLACED_BY_LATER: &str = "a later entry has its name";

/// What became of the source's members, which are given by their ordinals.
#[derive(Default)]
pub struct ZipLayout {
    /// These members have entries, in the order of the zip.
    pub entries: Vec<usize>,
    pub omitted: Vec<Omission>,
    /// A name came twice, which takes a second reading to resolve.
    pub has_repeated_names: bool,
    /// These symbolic links have targets that are not UTF-8.
    pub links_not_in_utf8: Vec<usize>,
}

impl ZipLayout {
    /// The members that have entries, in the order of the zip.
    pub fn members<'a>(&'a self, survey: &'a Survey) -> impl Iterator<Item = &'a Member> {
        self.entries.iter().map(|&ordinal| &survey.members()[ordinal])
    }

    fn omit(&mut self, member: &Member, reason: &'static str) {
        self.omitted.push(Omission { ordinal: member.ordinal, reason });
    }
}

/// A member of the source that the zip does not hold.
pub struct Omission {
    pub ordinal: usize,
    pub reason: &'static str,
}

/// The entry that has taken a name in the zip.
enum NameHolder {
    Folder(Box<EntryMetadata>),
    NotFolder,
}

impl NameHolder {
    /// A folder may come twice with the same metadata, and nothing is lost by dropping the second.
    fn is_same_folder(&self, metadata: &EntryMetadata) -> bool {
        match self {
            Self::Folder(earlier) => **earlier == *metadata,
            Self::NotFolder => false,
        }
    }
}

/// The entry of the zip that a hard link can copy.
#[derive(Clone, Copy)]
struct WrittenContent {
    entry_index: usize,
    kind: Kind,
}

/// A symbolic link whose target is still arriving.
struct OpenSymlink {
    ordinal: usize,
    target: Vec<u8>,
}

pub struct Placer<'a, 'f> {
    pub builder: ZipBuilder<'f>,
    pub layout: ZipLayout,
    rename: Rename<'a>,
    repeats: &'a RepeatedNames,
    /// The builder had this many entries before the source's first.
    earlier_entries: usize,
    /// This is looked up by a name in the zip.
    name_holders: Map<PathDigest, NameHolder>,
    /// This is looked up by a path in the source, and follows the latest member of that path.
    contents: Map<PathDigest, WrittenContent>,
    /// The hard links of these ordinals got their entries when their content came by.
    links_written_early: Set<usize>,
    /// The bytes of the current member go into the zip.
    is_writing: bool,
    open_symlink: Option<OpenSymlink>,
}

impl<'a, 'f> Placer<'a, 'f> {
    pub fn new(
        builder: ZipBuilder<'f>,
        earlier_entries: usize,
        rename: Rename<'a>,
        repeats: &'a RepeatedNames,
    ) -> Self {
        Self {
            builder,
            layout: ZipLayout::default(),
            rename,
            repeats,
            earlier_entries,
            name_holders: Map::default(),
            contents: Map::default(),
            links_written_early: Set::default(),
            is_writing: false,
            open_symlink: None,
        }
    }

    /// Gives the member the next entry. If its name is taken or cannot be written, omits the member.
    fn place(&mut self, member: &Member) -> Option<EntryMetadata> {
        let name = (self.rename)(&member.path);
        if name.is_top() || naming::is_too_long(&name) {
            self.layout.omit(member, "it has no name in the zip");
            return None;
        }
        let metadata = EntryMetadata::new(name.bytes(), member);
        match self.name_holders.entry(PathDigest::of(name.bytes())) {
            hash_map::Entry::Occupied(holder) => {
                if !holder.get().is_same_folder(&metadata) {
                    self.layout.has_repeated_names = true;
                }
                self.layout.omit(member, "an earlier entry has its name");
                None
            }
            hash_map::Entry::Vacant(free_name) => {
                if member.kind == Kind::Folder {
                    free_name.insert(NameHolder::Folder(Box::new(metadata.clone())));
                } else {
                    free_name.insert(NameHolder::NotFolder);
                }
                self.layout.entries.push(member.ordinal);
                Some(metadata)
            }
        }
    }

    /// Omits a member that a later member replaces. If a hard link that stays needs the member's content,
    /// that link gets the next entry, because the content does not come by again.
    fn place_link_instead_of(&mut self, replaced: &Member) -> Option<EntryMetadata> {
        self.layout.omit(replaced, REPLACED_BY_LATER);
        let link = self.repeats.surviving_link_to(replaced)?;
        self.links_written_early.insert(link.ordinal);
        self.place(link)
    }

    fn add_hard_link(&mut self, link: &Member, target: &MemberPath) -> Result<(), Fault> {
        let content = self.contents.get(&PathDigest::of(target.bytes())).copied();
        // A later hard link may name this link as its target.
        let link_path = PathDigest::of(link.path.bytes());
        if let Some(content) = content {
            self.contents.insert(link_path, content);
        } else {
            self.contents.remove(&link_path);
        }

        if self.links_written_early.contains(&link.ordinal) {
            return Ok(());
        }
        if self.repeats.is_replaced(link) {
            self.layout.omit(link, REPLACED_BY_LATER);
            return Ok(());
        }
        let Some(content) = content else {
            self.layout.omit(link, "it is a hard link to something that the zip does not hold");
            return Ok(());
        };
        let copy = Member { kind: content.kind, ..link.clone() };
        match self.place(&copy) {
            Some(metadata) => self.builder.copy_entry(metadata, content.entry_index),
            None => Ok(()),
        }
    }

    /// Begins the entry that was placed last, which takes the bytes of this member.
    fn begin_entry(&mut self, metadata: EntryMetadata, member: &Member) -> Result<(), Fault> {
        if member.kind.has_content() {
            let entry_index = self.earlier_entries + self.layout.entries.len() - 1;
            let content = WrittenContent { entry_index, kind: member.kind };
            self.contents.insert(PathDigest::of(member.path.bytes()), content);
        }
        self.is_writing = true;
        self.open_symlink = match member.kind {
            Kind::Symlink => Some(OpenSymlink { ordinal: member.ordinal, target: Vec::new() }),
            _ => None,
        };
        self.builder.begin_entry(metadata, member.size)
    }
}

impl Consumer for Placer<'_, '_> {
    fn begin(&mut self, member: &Member) -> Result<(), Fault> {
        self.is_writing = false;
        if let Some(target) = member.link() {
            return self.add_hard_link(member, target);
        }
        // From here on, a hard link to this path means this member, and not an earlier member of the path.
        self.contents.remove(&PathDigest::of(member.path.bytes()));
        if !member.kind.has_content() && member.kind != Kind::Folder {
            self.layout.omit(member, "a zip cannot hold its kind");
            return Ok(());
        }
        let placed = if self.repeats.is_replaced(member) {
            self.place_link_instead_of(member)
        } else {
            self.place(member)
        };
        match placed {
            Some(metadata) => self.begin_entry(metadata, member),
            None => Ok(()),
        }
    }

    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        // Only the start of a target is kept, so that a huge link cannot fill the memory.
        if let Some(symlink) = &mut self.open_symlink
            && symlink.target.len() < limits::NAME_BYTES
        {
            symlink.target.extend(bytes);
        }
        if self.is_writing {
            self.builder.add_data(bytes)?;
        }
        Ok(())
    }

    fn end(&mut self) -> Result<(), Fault> {
        if let Some(symlink) = self.open_symlink.take()
            && str::from_utf8(&symlink.target).is_err()
        {
            self.layout.links_not_in_utf8.push(symlink.ordinal);
        }
        if self.is_writing {
            self.builder.end_entry();
        }
        Ok(())
    }

    fn needs_cores(&self) -> bool {
        true
    }
}
