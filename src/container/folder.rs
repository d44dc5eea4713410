//! An unpacked package. Symbolic links are members, and are never followed.

use std::{
    fs::{self, Metadata},
    io::{self, BufRead},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::Path,
    sync::Arc,
};

use jiff::Timestamp;

use super::{Access, Content, Contents, Indexed, Visitor, walk::Failing};
use crate::{
    model::{Fault, Finding, Kind, Member, MemberPath, Owner},
    source::{Meter, Source, Span, Stamp},
};

struct Folder<'a> {
    root: &'a Path,
    meter: &'a Meter,
    /// By ordinal.
    stamps: Vec<Stamp>,
    folders: Vec<(MemberPath, Stamp)>,
}

pub(super) fn open<'a>(root: &'a Path, meter: &'a Meter, attributes: bool) -> Result<Access<'a>, Fault> {
    let top = (MemberPath::default(), Stamp::from(&fs::metadata(root).map_err(Fault::io)?));
    let mut folder = Folder { root, meter, stamps: Vec::new(), folders: vec![top] };
    let (mut contents, mut owner) = (Contents::default(), None);
    let mut pending = children(root, &MemberPath::default()).map_err(Fault::io)?;
    while let Some((path, status)) = pending.pop() {
        meter.control.check()?;
        let mut member = member(path, &status, &mut owner);
        member.ordinal = contents.members.len();
        member.offset = member.ordinal as u64;
        if attributes {
            let location = root.join(member.path.as_path());
            add_attributes(&mut member, &location, &status)?;
        }
        if member.kind == Kind::Folder {
            folder.folders.push((member.path.clone(), Stamp::from(&status)));
            match children(root, &member.path) {
                Ok(children) => pending.extend(children),
                Err(error) => {
                    contents.broken_off = true;
                    contents.findings.push(Finding::from(Fault::io(error)).about(&member.path));
                }
            }
        }
        folder.stamps.push(Stamp::from(&status));
        contents.add(member)?;
    }
    meter.expect(contents.members.iter().map(|member| member.size).sum());
    Ok(Access::Indexed(Box::new(folder), contents))
}

/// Last name first, ready to be popped.
fn children(root: &Path, folder: &MemberPath) -> io::Result<Vec<(MemberPath, Metadata)>> {
    let entries = fs::read_dir(root.join(folder.as_path()))?;
    let described = entries.map(|entry| {
        entry.and_then(|entry| Ok((folder.join(entry.file_name().as_bytes()), entry.metadata()?)))
    });
    let mut children = described.collect::<io::Result<Vec<_>>>()?;
    children.sort_unstable_by(|a, b| b.0.cmp(&a.0));
    Ok(children)
}

fn member(path: MemberPath, status: &Metadata, owner: &mut Option<Arc<Owner>>) -> Member {
    let kind = Kind::of_mode(status.mode());
    Member {
        path,
        kind,
        size: if kind.has_content() { status.len() } else { 0 },
        modified: Timestamp::new(status.mtime(), status.mtime_nsec() as i32).ok(),
        mode: Some(status.mode() as u16 & 0o7777),
        owner: Owner::shared(owner, (status.uid().into(), status.gid().into()), b"", b""),
        ..Member::default()
    }
}

fn add_attributes(member: &mut Member, path: &Path, status: &Metadata) -> Result<(), Fault> {
    if matches!(member.kind, Kind::CharacterDevice | Kind::BlockDevice) {
        member.add_attribute("SCHILY.devmajor", rustix::fs::major(status.rdev() as _).to_string());
        member.add_attribute("SCHILY.devminor", rustix::fs::minor(status.rdev() as _).to_string());
    }
    if member.kind == Kind::File && status.nlink() > 1 {
        member.add_attribute("SCHILY.ino", status.ino().to_string());
    }
    let names = match xattr::list(path) {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(()),
        names => names.map_err(|error| Fault::io(error).in_member(&member.path))?,
    };
    for name in names {
        let value = xattr::get(path, &name).map_err(|error| Fault::io(error).in_member(&member.path))?;
        member.add_attribute([b"SCHILY.xattr.", name.as_bytes()].concat(), value.unwrap_or_default());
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
        let listed = self.stamps[member.ordinal];
        let opened = match member.kind {
            Kind::File => Source::open_without_following(&path, self.meter),
            Kind::Symlink => match fs::read_link(&path) {
                Ok(target) => {
                    return Ok(give(&mut target.as_os_str().as_bytes())?.map_err(|_| Fault::unstable()));
                }
                Err(error) => Err(Fault::io(error)),
            },
            _ => return give(&mut io::empty()),
        };
        match opened
            .and_then(|source| if source.stamp == listed { Ok(source) } else { Err(Fault::unstable()) })
        {
            Ok(source) => {
                let mut span = Span::new(&source, std::mem::take(buffer));
                let outcome = give(&mut span)?;
                *buffer = span.into_buffer();
                // A file that was replaced or removed shows in its folder's stamp.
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
        let unchanged = |(path, stamp): &(MemberPath, Stamp)| {
            fs::metadata(self.root.join(path.as_path())).is_ok_and(|status| Stamp::from(&status) == *stamp)
        };
        if self.folders.iter().all(unchanged) { Ok(()) } else { Err(Fault::unstable()) }
    }
}
