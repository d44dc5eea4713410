//! The header of a 7z lists entries. Each entry is a member, unless it is an anti-item, which is a name that
//! unpacking deletes. [`SevenZEntries`] makes members of the entries, and finds the entry of a member again.

use std::path::Path;

use bstr::ByteSlice;
use sevenz_rust2::{Archive, ArchiveEntry};

use crate::{
    container::{
        access::Attributes,
        contents::{ContainerContents, StoredName, permissions_of},
        nt_time::{from_nt_time, nt_time_as_pax_text},
    },
    model::{Fault, Kind, Member, MemberPath, file_name},
};

/// Among the Windows attributes, this bit says that their high half is a Unix mode.
const HAS_UNIX_MODE: u32 = 0x8000;

pub struct SevenZEntries {
    /// The header, as the crate has parsed it.
    pub archive: Archive,
    /// Each member's index among the entries lies at the member's ordinal.
    entry_indices: Vec<usize>,
    /// The path of a file without a name, such as `7z a -si` stores.
    default_path: MemberPath,
}

impl SevenZEntries {
    pub fn new(archive: Archive, path: &Path) -> Self {
        let entry_indices =
            (0..archive.files.len()).filter(|&index| !archive.files[index].is_anti_item).collect();
        Self { archive, entry_indices, default_path: default_path(file_name(path)) }
    }

    pub fn entry_of(&self, member: &Member) -> &ArchiveEntry {
        &self.archive.files[self.entry_indices[member.ordinal]]
    }

    /// The index of the block that holds the member. An empty member lies in no block.
    pub fn block_of(&self, member: &Member) -> Option<usize> {
        if !self.entry_of(member).has_stream {
            return None;
        }
        let entry_index = self.entry_indices[member.ordinal];
        *self.archive.stream_map.file_block_index.get(entry_index)?
    }

    /// Lists the members. Anti-items are listed only with the attributes, since only a receipt holds them.
    pub fn list(&self, attributes: Attributes) -> Result<ContainerContents, Fault> {
        let mut contents = ContainerContents::default();
        for entry in &self.archive.files {
            if !entry.is_anti_item {
                let mut member = member_of(entry, contents.members.len(), attributes);
                if entry.name.is_empty() && member.kind != Kind::Folder {
                    if self.entry_indices.len() == 1 {
                        let stored = StoredName { path: MemberPath::default(), kind: member.kind };
                        contents.stored_names.insert(member.ordinal, stored);
                    }
                    member.path = self.default_path.clone();
                }
                contents.add(member)?;
            } else if attributes == Attributes::Keep {
                contents.anti_items.push(member_of(entry, contents.anti_items.len(), attributes));
            }
        }
        contents.has_checksums = self.archive.files.iter().all(|entry| entry.has_crc || !entry.has_stream);
        Ok(contents)
    }
}

/// 7-Zip drops the last extension of the archive's name, and adds a tilde to a name that has none.
fn default_path(archive_name: &[u8]) -> MemberPath {
    match archive_name.rsplit_once_str(".") {
        Some((stem, _)) if !matches!(stem, b"" | b"." | b"..") => MemberPath::new(stem),
        _ => MemberPath::new([archive_name, b"~"].concat()),
    }
}

fn member_of(entry: &ArchiveEntry, ordinal: usize, attributes: Attributes) -> Member {
    let mode = unix_mode_of(entry);
    let kind = if entry.is_directory && !entry.has_stream {
        Kind::Folder
    } else if mode.map(Kind::of_mode) == Some(Kind::Symlink) {
        Kind::Symlink
    } else {
        Kind::File
    };
    let mut member = Member {
        ordinal,
        path: MemberPath::new(&entry.name),
        kind,
        size: entry.size,
        mode: mode.map(|mode| permissions_of(mode.into())),
        ..Member::default()
    };
    if entry.has_last_modified_date {
        member.modified = from_nt_time(entry.last_modified_date.into());
    }
    if attributes == Attributes::Keep {
        add_attributes(&mut member, entry);
    }
    member
}

fn unix_mode_of(entry: &ArchiveEntry) -> Option<u32> {
    if !entry.has_windows_attributes || entry.windows_attributes & HAS_UNIX_MODE == 0 {
        return None;
    }
    Some(entry.windows_attributes >> 16)
}

/// Gives the member what only a receipt can hold.
fn add_attributes(member: &mut Member, entry: &ArchiveEntry) {
    if entry.has_creation_date {
        member.add_attribute("LIBARCHIVE.creationtime", nt_time_as_pax_text(entry.creation_date.into()));
    }
    if entry.has_access_date {
        member.add_attribute("atime", nt_time_as_pax_text(entry.access_date.into()));
    }
    let is_past_year_9999 = entry.has_last_modified_date && member.modified.is_none();
    if is_past_year_9999 {
        member.add_attribute("mtime", nt_time_as_pax_text(entry.last_modified_date.into()));
    }
    if entry.has_windows_attributes {
        member.add_attribute("7z.attributes", format!("{:08x}", entry.windows_attributes));
    }
}
