//! A [`Survey`] holds what was seen of a package: its members, how far each could be read, and their
//! digests. It holds nothing that a record claims.
//!
//! A hard link has no bytes of its own. Every question about its content is answered from its *origin*,
//! which is the earlier member that holds the bytes.

use std::cell::LazyCell;

use super::non_content::{self, FirstBytes};
use crate::{
    container::{Container, ContainerContents},
    model::{Digests, Fault, FileTotals, Finding, Inventory, Kind, Map, Member, MemberPath, Verdict},
    store::Status,
};

/// What an inventory holds in place of a BLAKE3 for a member without content, such as a folder.
const NO_BLAKE3: [u8; 32] = [0; 32];

/// What was seen of one package.
pub struct Survey {
    pub container: Container,
    /// The status of the archive file. A folder has none.
    pub status: Option<Status>,
    pub contents: ContainerContents,
    /// One reading for each member, indexed by ordinal.
    pub(super) readings: Vec<MemberReading>,
    /// The ordinal of each hard link, with the ordinal of its origin.
    origins: Map<usize, usize>,
    /// The digests of the archive file itself.
    pub whole_file: Digests,
    /// The CRC-32 of the archive file, if all of it was checked and the container is sound.
    pub file_crc32: Option<u32>,
}

/// What was seen of one member's bytes.
#[derive(Clone, Default)]
pub struct MemberReading {
    pub digests: Digests,
    pub status: ReadStatus,
    pub first_bytes: FirstBytes,
}

/// How the reading of a member went. If a member is read twice, the later variant in this list counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadStatus {
    #[default]
    Unread,
    /// All its bytes came, and passed the container's own checks.
    Sound,
    /// All its bytes came, but the container found fault with them.
    Faulty,
    /// Only some of its bytes came, so its digests say nothing.
    Partial,
}

impl Survey {
    pub(super) fn new(container: Container, status: Option<Status>, mut contents: ContainerContents) -> Self {
        let readings = vec![MemberReading::default(); contents.members.len()];
        let origins = find_origins(&mut contents);
        for (&link, &origin) in &origins {
            let Member { kind, size, .. } = contents.members[origin];
            let link = &mut contents.members[link];
            // A second name for a symbolic link or a device is itself a symbolic link or a device.
            link.kind = if kind == Kind::File { Kind::HardLink } else { kind };
            link.size = size;
        }
        Self {
            container,
            status,
            contents,
            readings,
            origins,
            whole_file: Digests::default(),
            file_crc32: None,
        }
    }

    /// The members, indexed by ordinal.
    pub fn members(&self) -> &[Member] {
        &self.contents.members
    }

    /// Returns a function that says what lies at a path. Few packages need it, so its table is built on first
    /// use.
    pub(super) fn kind_at(&self) -> impl Fn(&MemberPath) -> Option<Kind> {
        let kinds = LazyCell::new(|| {
            let mut kinds: Map<&[u8], Kind> = Map::default();
            for member in self.members() {
                kinds.extend(member.path.ancestors().map(|folder| (folder, Kind::Folder)));
                kinds.insert(member.path.bytes(), member.kind);
            }
            kinds
        });
        move |path| kinds.get(path.bytes()).copied()
    }

    /// The ordinal of the member that holds a member's content. Only a hard link has another than its own.
    pub fn origin(&self, ordinal: usize) -> usize {
        self.origins.get(&ordinal).copied().unwrap_or(ordinal)
    }

    pub(super) fn reading(&self, ordinal: usize) -> &MemberReading {
        &self.readings[self.origin(ordinal)]
    }

    /// The digests of as much of a member as could be read.
    pub fn digests(&self, ordinal: usize) -> &Digests {
        &self.reading(ordinal).digests
    }

    /// The digests of a member, if all its bytes came.
    pub(super) fn whole_digests(&self, ordinal: usize) -> Option<&Digests> {
        let reading = self.reading(ordinal);
        match reading.status {
            ReadStatus::Sound | ReadStatus::Faulty => Some(&reading.digests),
            ReadStatus::Unread | ReadStatus::Partial => None,
        }
    }

    /// Whether two members are of one kind, and have the same bytes.
    pub fn are_alike(&self, one: usize, other: usize) -> bool {
        let members = self.members();
        members[one].kind.unpacked() == members[other].kind.unpacked()
            && self.digests(one).blake3() == self.digests(other).blake3()
    }

    /// Whether the container reported no damage, and nothing that it could not read.
    pub(super) fn container_is_sound(&self) -> bool {
        self.contents.findings.iter().all(|finding| finding.verdict() > Verdict::Damaged)
    }

    /// Whether checksums of the container's own cover all its content, and hold. A zip always has them.
    pub(super) fn has_sound_checksums(&self) -> bool {
        (self.container == Container::Zip || self.contents.has_checksums) && self.container_is_sound()
    }

    pub(super) fn is_added_by_archiver(&self, member: &Member) -> bool {
        if !member.kind.is_file() {
            return false;
        }
        let reading = self.reading(member.ordinal);
        if reading.status == ReadStatus::Sound {
            non_content::is_added_by_archiver(&member.path, member.size, reading.first_bytes)
        } else {
            // The name is enough here: the package has failed anyway, or the member was not asked for.
            non_content::is_named_by_archiver(&member.path)
        }
    }

    /// The deepest folder that holds every file, apart from those that an archiver may have added.
    pub fn common_folder(&self) -> MemberPath {
        let files = self
            .members()
            .iter()
            .filter(|member| member.kind != Kind::Folder && !non_content::is_named_by_archiver(&member.path));
        MemberPath::common_folder(files.map(|file| &file.path))
    }

    /// The size on disk: that of the archive file, or of all the files in a folder.
    pub fn size(&self) -> u64 {
        if let Some(status) = self.status {
            return status.size;
        }
        self.file_totals().bytes
    }

    pub fn file_totals(&self) -> FileTotals {
        let mut totals = FileTotals::default();
        for file in self.members().iter().filter(|member| member.kind.is_file()) {
            totals.add_file(file.size);
        }
        totals
    }

    /// Every member that was read, with the BLAKE3 of as many of its bytes as came.
    pub fn inventory(&self) -> Inventory {
        self.inventory_of(self.members().iter())
    }

    /// These members under their stored names, as a baseline holds them.
    pub(super) fn inventory_of<'a>(&self, members: impl Iterator<Item = &'a Member>) -> Inventory {
        let items = members.filter_map(|member| match self.contents.stored_names.get(&member.ordinal) {
            Some(stored) => self.inventory_item(member, &stored.path, stored.kind),
            None => self.inventory_item(member, &member.path, member.kind),
        });
        Inventory::new(items.collect())
    }

    /// The inventory with every member under the name that unpacking gives it.
    pub fn unpacked_inventory(&self) -> Inventory {
        let items =
            self.members().iter().filter_map(|member| self.inventory_item(member, &member.path, member.kind));
        Inventory::new(items.collect())
    }

    /// Returns `None` for a member whose content was not read.
    fn inventory_item<'p>(
        &self,
        member: &Member,
        path: &'p MemberPath,
        kind: Kind,
    ) -> Option<(&'p MemberPath, Kind, u64, [u8; 32])> {
        let blake3 = if member.kind.has_content() {
            self.digests(member.ordinal).blake3()?
        } else if kind.has_content() {
            // A zip with backslashes stores a folder as an empty file.
            blake3::hash(b"").into()
        } else {
            NO_BLAKE3
        };
        Some((path, kind.unpacked(), member.size, blake3))
    }
}

/// Finds the origin of each hard link. A link that names no earlier member, or names a folder, gets a finding.
fn find_origins(contents: &mut ContainerContents) -> Map<usize, usize> {
    let mut origins = Map::default();
    if !contents.members.iter().any(|member| member.kind == Kind::HardLink) {
        return origins;
    }
    let mut earlier: Map<&[u8], &Member> = Map::default();
    for member in &contents.members {
        if let Some(target_path) = member.link() {
            match earlier.get(target_path.bytes()) {
                Some(target) if target.kind != Kind::Folder => {
                    // The target may itself be a hard link.
                    let origin = origins.get(&target.ordinal).copied().unwrap_or(target.ordinal);
                    origins.insert(member.ordinal, origin);
                }
                _ => {
                    let message =
                        format!("it is a hard link to {}, which the tar does not hold", target_path.text());
                    contents.findings.push(Finding::from(Fault::malformed(message)).about(&member.path));
                }
            }
        }
        earlier.insert(member.path.bytes(), member);
    }
    origins
}
