//! What one reading of a package saw.

use super::incidental::{self, Head};
use crate::{
    container::{Container, Contents},
    model::{Digests, Fault, Finding, Inventory, Kind, Map, Member, MemberPath},
    store::Status,
};

pub struct Survey {
    pub container: Container,
    /// None for a folder.
    pub status: Option<Status>,
    pub contents: Contents,
    /// By ordinal.
    pub(super) readings: Vec<Reading>,
    /// For each hard link, the member that holds its content.
    origins: Map<usize, usize>,
    pub whole_file: Digests,
}

#[derive(Clone, Default)]
pub struct Reading {
    pub digests: Digests,
    pub extent: Extent,
    pub head: Head,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    #[default]
    Unread,
    Sound,
    /// All its bytes came, but the container found fault with them.
    Faulty,
    /// Only part of it came, so its digests say nothing.
    Partial,
}

impl Survey {
    pub(super) fn new(container: Container, status: Option<Status>, contents: Contents) -> Self {
        let readings = vec![Reading::default(); contents.members.len()];
        let mut survey = Self {
            container,
            status,
            contents,
            readings,
            origins: Map::default(),
            whole_file: Digests::default(),
        };
        if survey.members().iter().any(|member| member.kind == Kind::HardLink) {
            survey.resolve_hard_links();
        }
        survey
    }

    fn resolve_hard_links(&mut self) {
        let mut earlier: Map<&[u8], usize> = Map::default();
        for member in &self.contents.members {
            if let Some(target) = member.link() {
                match earlier
                    .get(target.bytes())
                    .filter(|&&found| self.contents.members[found].kind != Kind::Folder)
                {
                    Some(found) => {
                        _ = self.origins.insert(member.ordinal, *self.origins.get(found).unwrap_or(found))
                    }
                    None => {
                        let fault = Fault::malformed(format!(
                            "it is a hard link to {}, which the tar does not hold",
                            target.text()
                        ));
                        self.contents.findings.push(Finding::from(fault).about(&member.path));
                    }
                }
            }
            earlier.insert(member.path.bytes(), member.ordinal);
        }
        for (&link, &origin) in &self.origins {
            let Member { kind, size, .. } = self.contents.members[origin];
            let link = &mut self.contents.members[link];
            (link.kind, link.size) = (if kind == Kind::File { Kind::HardLink } else { kind }, size);
        }
    }

    pub fn members(&self) -> &[Member] {
        &self.contents.members
    }

    /// The member that holds this one's content: itself, unless it is a hard link.
    pub fn origin(&self, ordinal: usize) -> usize {
        self.origins.get(&ordinal).copied().unwrap_or(ordinal)
    }

    pub(super) fn reading(&self, ordinal: usize) -> &Reading {
        &self.readings[self.origin(ordinal)]
    }

    pub fn digests(&self, ordinal: usize) -> &Digests {
        &self.reading(ordinal).digests
    }

    /// The digests of a member whose bytes all came.
    pub(super) fn whole_digests(&self, ordinal: usize) -> Option<&Digests> {
        let reading = self.reading(ordinal);
        matches!(reading.extent, Extent::Sound | Extent::Faulty).then_some(&reading.digests)
    }

    /// Whether two members are of one kind, and have the same bytes.
    pub fn are_alike(&self, one: usize, other: usize) -> bool {
        let content =
            |ordinal: usize| (self.members()[ordinal].kind.unpacked(), self.digests(ordinal).blake3());
        content(one) == content(other)
    }

    pub(super) fn is_added_by_archiver(&self, member: &Member) -> bool {
        match self.reading(member.ordinal) {
            _ if !member.kind.is_file() => false,
            Reading { extent: Extent::Sound, head, .. } => {
                incidental::is_added_by_archiver(&member.path, member.size, *head)
            }
            // Its package has failed anyway, or it was not asked for.
            _ => incidental::is_named_by_archiver(&member.path),
        }
    }

    /// The deepest folder that holds every file, less what an archiver may have put beside it.
    pub fn common_folder(&self) -> MemberPath {
        let files = self
            .members()
            .iter()
            .filter(|member| member.kind != Kind::Folder && !incidental::is_named_by_archiver(&member.path));
        let mut paths = files.map(|member| &member.path);
        let first = paths.next().map(MemberPath::parent).unwrap_or_default();
        paths.fold(first, |mut folder, path| {
            while path.inside(&folder).is_none() {
                folder = folder.parent();
            }
            folder
        })
    }

    /// The size on disk.
    pub fn size(&self) -> u64 {
        self.status.map_or_else(|| self.files().1, |status| status.size)
    }

    /// The number of regular files, and their bytes.
    pub fn files(&self) -> (u64, u64) {
        let files = self.members().iter().filter(|member| member.kind.is_file());
        files
            .fold((0, 0), |(count, bytes): (u64, u64), member| (count + 1, bytes.saturating_add(member.size)))
    }

    /// Every member that was read, with the BLAKE3 of as much as came.
    pub fn inventory(&self) -> Inventory {
        self.inventory_of(self.members().iter())
    }

    pub(super) fn inventory_of<'a>(&self, members: impl Iterator<Item = &'a Member>) -> Inventory {
        let items = members.filter_map(|member| {
            let blake3 =
                if member.kind.has_content() { self.digests(member.ordinal).blake3()? } else { [0; 32] };
            Some((&member.path, member.kind.unpacked(), member.size, blake3))
        });
        Inventory::new(items.collect())
    }
}
