//! A folder is a package that lies unpacked. Its symbolic links are members, and are never followed.
//!
//! A folder has no checksums of its own, and can change while it is read. So the listing notes the version
//! of every file and folder, and a version that differs later makes the reading unstable.

use std::{
    io::{self, BufRead},
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::Arc,
};

use super::{
    access::{Attributes, Indexed, MemberAccess},
    contents::ContainerContents,
    visitor::{Content, FailingInput, Soundness, Visitor},
};
use crate::{
    model::{Fault, Finding, Kind, Member, MemberPath, Owner},
    store::{Extent, HeldListing, Location, Source, Span, Status, Version},
    threads::Meter,
};

struct FolderReader<'a> {
    root: &'a Path,
    meter: &'a Meter,
    /// The version of each member when it was listed, at the member's ordinal.
    member_versions: Vec<Version>,
    /// The root and every folder below it.
    folders: Vec<ListedFolder>,
}

struct ListedFolder {
    path: MemberPath,
    version: Version,
}

/// A file, folder or link that has been found, and is not yet a member.
struct Child {
    path: MemberPath,
    status: Status,
}

/// Lists everything below `root`, depth first.
pub(super) fn open<'a>(
    root: &'a Path,
    meter: &'a Meter,
    attributes: Attributes,
) -> Result<MemberAccess<'a>, Fault> {
    let _listing = if Location::of(root).is_listed_ahead() {
        HeldListing::default()
    } else {
        Location::of(root).list_ahead(&meter.control).map_err(Fault::of_storage)?
    };
    let root_status = Location::of(root).stat().map_err(Fault::io)?;
    let mut folders = vec![ListedFolder { path: MemberPath::default(), version: root_status.version }];
    let mut member_versions = Vec::new();
    let mut contents = ContainerContents::default();
    let mut previous_owner = None;
    let mut pending = children_last_first(root, &MemberPath::default()).map_err(Fault::io)?;
    while let Some(child) = pending.pop() {
        meter.control.check()?;
        let version = child.status.version;
        let mut member = child.into_member(contents.members.len(), &mut previous_owner);
        if attributes == Attributes::Keep {
            add_extended_attributes(&mut member, root)?;
        }
        if member.kind == Kind::Folder {
            folders.push(ListedFolder { path: member.path.clone(), version });
            match children_last_first(root, &member.path) {
                Ok(children) => pending.extend(children),
                Err(error) => {
                    contents.broken_off = true;
                    contents.findings.push(Finding::from(Fault::io(error)).about(&member.path));
                }
            }
        }
        member_versions.push(version);
        contents.add(member)?;
    }
    meter.expect_bytes(contents.members.iter().map(|member| member.size).sum());
    let reader = FolderReader { root, meter, member_versions, folders };
    Ok(MemberAccess::Indexed(Box::new(reader), contents))
}

/// Lists one folder backwards, so that its children come off a stack in the order of their names.
fn children_last_first(root: &Path, folder: &MemberPath) -> io::Result<Vec<Child>> {
    let entries = Location::of(&root.join(folder.as_path())).list()?;
    let mut children = Vec::with_capacity(entries.len());
    for entry in entries.into_iter().rev() {
        children.push(Child { path: folder.join(entry.name.as_bytes()), status: entry.status? });
    }
    Ok(children)
}

impl Child {
    fn into_member(self, ordinal: usize, previous_owner: &mut Option<Arc<Owner>>) -> Member {
        let Self { path, status } = self;
        let (uid, gid) = status.owner;
        Member {
            ordinal,
            path,
            kind: status.kind,
            size: if status.kind.has_content() { status.size } else { 0 },
            // A folder has no offsets, so the order of the listing stands in for them.
            offset: ordinal as u64,
            modified: status.modified,
            mode: Some(status.mode),
            owner: Owner::shared(previous_owner, (uid.into(), gid.into()), b"", b""),
            ..Member::default()
        }
    }
}

fn add_extended_attributes(member: &mut Member, root: &Path) -> Result<(), Fault> {
    let attributes = Location::of(&root.join(member.path.as_path()))
        .attributes()
        .map_err(|error| Fault::io(error).in_member(&member.path))?;
    for (name, value) in attributes {
        member.add_attribute(name, value);
    }
    Ok(())
}

fn extent_for(visitor: &dyn Visitor) -> Extent {
    if visitor.wants_only_start() { Extent::Parts } else { Extent::Whole }
}

impl Indexed for FolderReader<'_> {
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault> {
        let paths_of_files = || {
            let files = members.iter().filter(|member| member.kind == Kind::File);
            files.map(|member| self.root.join(member.path.as_path())).collect()
        };
        let _opening =
            Location::of(self.root).open_ahead(&paths_of_files, extent_for(visitor), &self.meter.control);
        let mut buffer = Vec::new();
        let mut findings = Vec::new();
        for member in members {
            let soundness = match member.kind {
                Kind::File => self.read_file(member, &mut buffer, visitor)?,
                Kind::Symlink => self.read_symlink(member, visitor)?,
                _ => self.deliver(member, &mut io::empty(), visitor)?,
            };
            if let Soundness::Faulty(fault) = soundness {
                findings.push(Finding::from(fault).about(&member.path));
            }
        }
        Ok(findings)
    }

    fn check_unchanged(&self) -> Result<(), Fault> {
        let _listing = Location::of(self.root).list_ahead(&self.meter.control).map_err(Fault::of_storage)?;
        for folder in &self.folders {
            let status = Location::of(&self.root.join(folder.path.as_path())).stat();
            let is_unchanged = status.is_ok_and(|status| status.version == folder.version);
            if !is_unchanged {
                return Err(Fault::unstable());
            }
        }
        Ok(())
    }
}

impl FolderReader<'_> {
    /// `buffer` is reused from one file to the next.
    fn read_file(
        &self,
        member: &Member,
        buffer: &mut Vec<u8>,
        visitor: &mut dyn Visitor,
    ) -> Result<Soundness, Fault> {
        let path = self.root.join(member.path.as_path());
        let source = match Source::open_without_following(&path, extent_for(visitor), self.meter) {
            Ok(source) => source,
            Err(fault) => return self.deliver(member, &mut FailingInput(fault), visitor),
        };
        if source.status.version != self.member_versions[member.ordinal] {
            return self.deliver(member, &mut FailingInput(Fault::unstable()), visitor);
        }
        let mut span = Span::with_buffer(&source, std::mem::take(buffer));
        if visitor.wants_only_start() {
            span.start_small();
        }
        let soundness = self.deliver(member, &mut span, visitor)?;
        *buffer = span.into_buffer();
        match soundness {
            // This finds only writes. A file that was replaced or removed shows in its folder's version.
            Soundness::Sound => Ok(source.check_unwritten().into()),
            Soundness::Faulty(fault) => Ok(Soundness::Faulty(fault)),
        }
    }

    /// The content of a symbolic link is the name of its target.
    fn read_symlink(&self, member: &Member, visitor: &mut dyn Visitor) -> Result<Soundness, Fault> {
        let path = self.root.join(member.path.as_path());
        let target = match Location::of(&path).read_link() {
            Ok(target) => target,
            Err(error) => return self.deliver(member, &mut FailingInput(Fault::io(error)), visitor),
        };
        match self.deliver(member, &mut target.as_os_str().as_bytes(), visitor)? {
            Soundness::Sound => Ok(Soundness::Sound),
            // The target does not have the length that was listed, so the link has changed.
            Soundness::Faulty(_) => Ok(Soundness::Faulty(Fault::unstable())),
        }
    }

    fn deliver(
        &self,
        member: &Member,
        input: &mut dyn BufRead,
        visitor: &mut dyn Visitor,
    ) -> Result<Soundness, Fault> {
        Content::new(input, member.size, None, &self.meter.control).deliver(member, visitor)
    }
}
