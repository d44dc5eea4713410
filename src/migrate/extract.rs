//! The extractor unpacks members into a hidden folder, and moves them into place once they are verified.
//! A member whose bytes are wrong never gets its own name. Nothing is overwritten, and no path or
//! symbolic link leads out of the folder. A member that cannot be unpacked is refused, and the rest go on.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use super::{
    extract_upload::{NAME_IS_TAKEN, upload_all},
    failure::{failed_to, refusal},
    upload::UploadOrder,
};
use crate::{
    audit::{Consumer, Examined, MemberState, Survey},
    model::{Fault, Finding, Kind, Member, MemberPath, Set, limits},
    store::{Location, MemberFile, StagedFolder},
    threads::Meter,
};

/// This is added to the name of a member whose bytes are wrong.
const DAMAGED_SUFFIX: &[u8] = b".damaged";

/// Where the bytes of the current member go.
enum Destination {
    Nowhere,
    File(MemberFile),
    /// The bytes are the target of the symbolic link of this path.
    Symlink(MemberPath),
}

pub struct Extractor {
    folder: StagedFolder,
    /// Where the members are to be uploaded, if they cannot be moved there.
    upload_to: Option<PathBuf>,
    destination: Destination,
    /// This maps the path of each symbolic link to its target. The links are made last, when it is known
    /// where they lead.
    symlinks: BTreeMap<MemberPath, Vec<u8>>,
    refusals: Vec<Finding>,
}

impl Extractor {
    pub fn new(to: &Path) -> Result<Self, Fault> {
        let location = Location::of(to);
        let (folder, upload_to) = if location.can_rename() {
            (location.stage_folder().map_err(failed_to("making the folder"))?, None)
        } else {
            location.make_writable_folder().map_err(failed_to("making the folder"))?;
            let folder = StagedFolder::temporary().map_err(failed_to("making a folder in TMPDIR"))?;
            (folder, Some(to.into()))
        };
        Ok(Self {
            folder,
            upload_to,
            destination: Destination::Nowhere,
            symlinks: BTreeMap::new(),
            refusals: Vec::new(),
        })
    }

    /// Moves the members of the `chosen` ordinals into place, or all members if there is no choice.
    /// Returns a refusal for each member that is not there afterwards.
    pub fn finish(
        mut self,
        examined: &Examined,
        chosen: Option<&Set<usize>>,
        meter: &Meter,
    ) -> Result<Vec<Finding>, Fault> {
        let wanted = last_of_each_name(&examined.survey, chosen);
        if let Some(chosen) = chosen {
            self.discard_unwanted_link_targets(&examined.survey, chosen, &wanted)?;
        }
        // The last name comes first, so that a damaged `a.damaged` makes room for a damaged `a`.
        for member in wanted.values().rev() {
            if examined.audit.states[member.ordinal] == MemberState::Damaged {
                self.mark_as_damaged(&member.path)?;
            }
        }
        self.make_symlinks();

        if let Some(to) = &self.upload_to {
            self.refusals.extend(upload_all(&self.folder, &UploadOrder::of(examined), to, meter)?);
            return Ok(self.refusals);
        }
        let taken = self.folder.publish().map_err(failed_to("moving the members into place"))?;
        for path in &taken {
            self.refusals.push(refusal(NAME_IS_TAKEN).about(path));
        }
        Ok(self.refusals)
    }

    /// Discards the members that were unpacked only because a chosen hard link needed their content.
    fn discard_unwanted_link_targets(
        &mut self,
        survey: &Survey,
        chosen: &Set<usize>,
        wanted: &BTreeMap<&MemberPath, &Member>,
    ) -> Result<(), Fault> {
        for &ordinal in chosen {
            let origin = &survey.members()[survey.origin(ordinal)];
            if !wanted.contains_key(&origin.path) {
                self.discard(&origin.path)?;
            }
        }
        Ok(())
    }

    /// A damaged member must not keep its own name, so it is discarded if it cannot be renamed.
    fn mark_as_damaged(&mut self, path: &MemberPath) -> Result<(), Fault> {
        let marked = MemberPath::new([path.bytes(), DAMAGED_SUFFIX].concat());
        let _ = self.folder.rename_file(path, &marked);
        self.discard(path)
    }

    fn make_symlinks(&mut self) {
        for (path, target) in std::mem::take(&mut self.symlinks) {
            if may_lead_out(&path, &target, &self.folder) {
                self.refuse(&path, "it is a symbolic link that points outside the folder");
            } else if let Err(error) = self.folder.add_symlink(&path, &target) {
                self.refuse(&path, format!("the symbolic link cannot be made: {error}"));
            }
        }
    }

    fn refuse(&mut self, path: &MemberPath, cause: impl Into<String>) {
        self.refusals.push(refusal(cause).about(path));
    }

    /// Takes back the file or the symbolic link of this name, if there is one.
    fn discard(&mut self, path: &MemberPath) -> Result<(), Fault> {
        self.symlinks.remove(path);
        self.folder.remove_file(path).map_err(failed_to("unpacking"))
    }

    /// Makes the member in the hidden folder, and says where its bytes go.
    fn create(&mut self, member: &Member) -> io::Result<Destination> {
        if member.path.is_top() && member.kind == Kind::Folder {
            return Ok(Destination::Nowhere);
        }
        if member.path.is_top() {
            return Err(io::Error::other("it has no name"));
        }
        if member.path.climbs() {
            return Err(io::Error::other("its path climbs with \"..\""));
        }
        if member.kind == Kind::Folder {
            self.folder.add_folder(member)?;
            return Ok(Destination::Nowhere);
        }
        if let Some(target) = member.link() {
            self.create_hard_link(member, target)?;
            return Ok(Destination::Nowhere);
        }
        match member.kind {
            Kind::File => Ok(Destination::File(self.folder.add_file(member)?)),
            Kind::Symlink | Kind::HardLink => {
                self.defer_symlink(&member.path, Vec::new())?;
                Ok(Destination::Symlink(member.path.clone()))
            }
            kind => Err(io::Error::other(format!("it is a {kind}"))),
        }
    }

    /// A hard link to a symbolic link becomes a second symbolic link with the same target.
    fn create_hard_link(&mut self, member: &Member, target: &MemberPath) -> io::Result<()> {
        if target.climbs() {
            return Err(io::Error::other("its target climbs with \"..\""));
        }
        if *target == member.path {
            return Ok(());
        }
        match self.symlinks.get(target) {
            Some(symlink_target) => self.defer_symlink(&member.path, symlink_target.clone()),
            None => self.folder.add_hard_link(member, target),
        }
    }

    fn defer_symlink(&mut self, path: &MemberPath, target: Vec<u8>) -> io::Result<()> {
        self.folder.make_folders(&path.parent())?;
        self.symlinks.insert(path.clone(), target);
        Ok(())
    }
}

impl Consumer for Extractor {
    fn begin(&mut self, member: &Member) -> Result<(), Fault> {
        // Of two members with one name the last counts, unless it is only a hard link to the first.
        let is_link_to_own_name = member.link() == Some(&member.path);
        if replaces_earlier_file(member) && !is_link_to_own_name {
            self.discard(&member.path)?;
        }
        self.destination = match self.create(member) {
            Ok(destination) => destination,
            Err(error) if stops_all_writing(&error) => return Err(failed_to("unpacking")(error)),
            Err(error) => {
                self.refuse(&member.path, format!("it cannot be unpacked: {error}"));
                Destination::Nowhere
            }
        };
        Ok(())
    }

    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        match &mut self.destination {
            Destination::Nowhere => {}
            Destination::File(file) => file.write_all(bytes).map_err(failed_to("unpacking"))?,
            Destination::Symlink(path) => {
                // Past this length the system refuses the link anyway.
                if let Some(target) = self.symlinks.get_mut(path)
                    && target.len() <= limits::NAME_BYTES
                {
                    target.extend(bytes);
                }
            }
        }
        Ok(())
    }

    fn end(&mut self) -> Result<(), Fault> {
        match std::mem::replace(&mut self.destination, Destination::Nowhere) {
            Destination::File(file) => file.close().map_err(failed_to("unpacking")),
            Destination::Nowhere | Destination::Symlink(_) => Ok(()),
        }
    }
}

/// A folder or a device has no content that could stand in for an earlier file of its name.
fn replaces_earlier_file(member: &Member) -> bool {
    member.kind.has_content()
}

/// Maps each name to the last of the chosen files and links that has the name.
fn last_of_each_name<'s>(
    survey: &'s Survey,
    chosen: Option<&Set<usize>>,
) -> BTreeMap<&'s MemberPath, &'s Member> {
    let mut last = BTreeMap::new();
    for member in survey.members() {
        let is_chosen = chosen.is_none_or(|chosen| chosen.contains(&member.ordinal));
        if is_chosen && replaces_earlier_file(member) {
            last.insert(&member.path, member);
        }
    }
    last
}

/// Whether a symbolic link with this target may lead out of the folder.
///
/// A `..` leads to the parent that the text suggests only if it follows a real folder. Any other name may
/// be a symbolic link, if only under another spelling, and then `..` could lead anywhere.
fn may_lead_out(link: &MemberPath, target: &[u8], folder: &StagedFolder) -> bool {
    if target.starts_with(b"/") {
        return true;
    }
    let mut reached = link.parent();
    for part in target.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => {
                if reached.is_top() || !folder.has_folder(&reached) {
                    return true;
                }
                reached = reached.parent();
            }
            name => reached = reached.join(name),
        }
    }
    false
}

/// Whether every other member would meet this error too.
fn stops_all_writing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::ReadOnlyFilesystem)
}
