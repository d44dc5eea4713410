//! An unpacked package. Symbolic links are members, and are never followed.

use std::{
    io::{self, BufRead},
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::Arc,
};

use super::{Access, Content, Contents, Indexed, Visitor, walk::Failing};
use crate::{
    model::{Fault, Finding, Kind, Member, MemberPath, Owner},
    store::{Location, Source, Span, Status, Version},
    threads::Meter,
};

struct Folder<'a> {
    root: &'a Path,
    meter: &'a Meter,
    /// By ordinal.
    versions: Vec<Version>,
    folders: Vec<(MemberPath, Version)>,
}

pub(super) fn open<'a>(root: &'a Path, meter: &'a Meter, attributes: bool) -> Result<Access<'a>, Fault> {
    let top = (MemberPath::default(), Location::of(root).stat().map_err(Fault::io)?.version);
    let mut folder = Folder { root, meter, versions: Vec::new(), folders: vec![top] };
    let (mut contents, mut owner) = (Contents::default(), None);
    let mut pending = children(root, &MemberPath::default()).map_err(Fault::io)?;
    while let Some((path, status)) = pending.pop() {
        meter.control.check()?;
        let mut member = member(path, &status, &mut owner);
        member.ordinal = contents.members.len();
        member.offset = member.ordinal as u64;
        if attributes {
            add_attributes(&mut member, root)?;
        }
        if member.kind == Kind::Folder {
            folder.folders.push((member.path.clone(), status.version));
            match children(root, &member.path) {
                Ok(children) => pending.extend(children),
                Err(error) => {
                    contents.broken_off = true;
                    contents.findings.push(Finding::from(Fault::io(error)).about(&member.path));
                }
            }
        }
        folder.versions.push(status.version);
        contents.add(member)?;
    }
    meter.expect(contents.members.iter().map(|member| member.size).sum());
    Ok(Access::Indexed(Box::new(folder), contents))
}

/// Last name first, ready to be popped.
fn children(root: &Path, folder: &MemberPath) -> io::Result<Vec<(MemberPath, Status)>> {
    let entries = Location::of(&root.join(folder.as_path())).list()?;
    entries.into_iter().rev().map(|entry| Ok((folder.join(entry.name.as_bytes()), entry.status?))).collect()
}

fn member(path: MemberPath, status: &Status, owner: &mut Option<Arc<Owner>>) -> Member {
    let (user, group) = status.owner;
    Member {
        path,
        kind: status.kind,
        size: if status.kind.has_content() { status.size } else { 0 },
        modified: status.modified,
        mode: Some(status.mode),
        owner: Owner::shared(owner, (user.into(), group.into()), b"", b""),
        ..Member::default()
    }
}

fn add_attributes(member: &mut Member, root: &Path) -> Result<(), Fault> {
    let attributes = Location::of(&root.join(member.path.as_path())).attributes();
    for (name, value) in attributes.map_err(|error| Fault::io(error).in_member(&member.path))? {
        member.add_attribute(name, value);
    }
    Ok(())
}

impl Folder<'_> {
    fn read_member(
        &self,
        member: &Member,
        buffer: &mut Vec<u8>,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<(), Fault>, Fault> {
        let path = self.root.join(member.path.as_path());
        let mut give = |input: &mut dyn BufRead| {
            Content::new(input, member.size, None, &self.meter.control).deliver(member, visitor)
        };
        let listed = self.versions[member.ordinal];
        let opened = match member.kind {
            Kind::File => Source::open_without_following(&path, self.meter),
            Kind::Symlink => match Location::of(&path).read_link() {
                Ok(target) => {
                    return Ok(give(&mut target.as_os_str().as_bytes())?.map_err(|_| Fault::unstable()));
                }
                Err(error) => Err(Fault::io(error)),
            },
            _ => return give(&mut io::empty()),
        };
        match opened.and_then(|source| {
            if source.status.version == listed { Ok(source) } else { Err(Fault::unstable()) }
        }) {
            Ok(source) => {
                let mut span = Span::new(&source, std::mem::take(buffer));
                let outcome = give(&mut span)?;
                *buffer = span.into_buffer();
                // A file that was replaced or removed shows in its folder's version.
                Ok(outcome.and_then(|()| source.check_unwritten()))
            }
            Err(fault) => give(&mut Failing(fault)),
        }
    }
}

impl Indexed for Folder<'_> {
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault> {
        let (mut buffer, mut findings) = (Vec::new(), Vec::new());
        for member in members {
            findings.extend(
                self.read_member(member, &mut buffer, visitor)?
                    .err()
                    .map(|fault| Finding::from(fault).about(&member.path)),
            );
        }
        Ok(findings)
    }

    fn check_unchanged(&self) -> Result<(), Fault> {
        let unchanged = |(path, version): &(MemberPath, Version)| {
            let now = Location::of(&self.root.join(path.as_path())).stat();
            now.is_ok_and(|status| status.version == *version)
        };
        if self.folders.iter().all(unchanged) { Ok(()) } else { Err(Fault::unstable()) }
    }
}
