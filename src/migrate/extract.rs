//! Unpacks members into a staged folder, and publishes them once they are verified.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    path::Path,
};

use super::{failed_to, refusal};
use crate::{
    audit::{Consumer, Examined, MemberState},
    model::{Fault, Finding, Kind, Map, Member, MemberPath, Set, limits},
    store::{Location, MemberFile, StagedFolder},
};

/// Added to the name of a member whose bytes are wrong.
const DAMAGED_SUFFIX: &[u8] = b".damaged";

/// Where the bytes of the current member go.
enum Target {
    Nothing,
    File(MemberFile),
    Symlink(MemberPath),
}

pub struct Extractor {
    folder: StagedFolder,
    target: Target,
    /// Symbolic links and their targets. They are made last, when it is known where they lead.
    symlinks: BTreeMap<MemberPath, Vec<u8>>,
    refusals: Vec<Finding>,
}

/// `..` means the folder that the text suggests only in a real folder. Any other name may be a link,
/// if only under another spelling.
fn may_lead_out(link: &MemberPath, target: &[u8], folder: &StagedFolder) -> bool {
    let mut reached = link.parent();
    for step in target.split(|&byte| byte == b'/') {
        match step {
            b"" | b"." => {}
            b".." if reached.is_top() || !folder.has_folder(&reached) => return true,
            b".." => reached = reached.parent(),
            name => reached = reached.join(name),
        }
    }
    target.starts_with(b"/")
}

/// A folder or a device has nothing that could stand in for an earlier file of its name.
fn has_content(member: &Member) -> bool {
    matches!(member.kind, Kind::File | Kind::HardLink | Kind::Symlink)
}

/// Whether the error would meet every other member too.
fn stops_all_writing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::ReadOnlyFilesystem)
}

impl Extractor {
    pub fn new(to: &Path) -> Result<Self, Fault> {
        let folder = Location::of(to).stage_folder().map_err(failed_to("making the folder"))?;
        Ok(Self { folder, target: Target::Nothing, symlinks: BTreeMap::new(), refusals: Vec::new() })
    }

    fn refuse(&mut self, path: &MemberPath, cause: impl Into<String>) {
        self.refusals.push(refusal(cause).about(path));
    }

    /// Takes back the file or link of this name, if there is one.
    fn discard(&mut self, path: &MemberPath) -> Result<(), Fault> {
        self.symlinks.remove(path);
        self.folder.remove_file(path).map_err(failed_to("unpacking"))
    }

    fn create(&mut self, member: &Member) -> io::Result<Target> {
        if member.path.is_top() && member.kind == Kind::Folder {
            return Ok(Target::Nothing);
        }
        if member.path.is_top() {
            return Err(io::Error::other("it has no name"));
        }
        if member.path.climbs() {
            return Err(io::Error::other("its path climbs with \"..\""));
        }
        match (member.kind, member.link()) {
            (Kind::Folder, _) => self.folder.add_folder(member).map(|()| Target::Nothing),
            (_, Some(target)) => self.create_hard_link(member, target).map(|()| Target::Nothing),
            (Kind::Symlink | Kind::HardLink, None) => {
                self.defer_symlink(&member.path, Vec::new())?;
                Ok(Target::Symlink(member.path.clone()))
            }
            (Kind::File, None) => self.folder.add_file(member).map(Target::File),
            (kind, None) => Err(io::Error::other(format!("it is a {kind}"))),
        }
    }

    fn create_hard_link(&mut self, member: &Member, target: &MemberPath) -> io::Result<()> {
        if target.climbs() {
            return Err(io::Error::other("its target climbs with \"..\""));
        }
        if *target == member.path {
            return Ok(());
        }
        match self.symlinks.get(target) {
            Some(text) => self.defer_symlink(&member.path, text.clone()),
            None => self.folder.add_hard_link(member, target),
        }
    }

    fn defer_symlink(&mut self, path: &MemberPath, target: Vec<u8>) -> io::Result<()> {
        self.folder.make_folders(&path.parent())?;
        self.symlinks.insert(path.clone(), target);
        Ok(())
    }

    /// Moves what was asked for into place. Returns a refusal for each member that is not there.
    pub fn finish(mut self, examined: &Examined, chosen: Option<&Set<usize>>) -> Result<Vec<Finding>, Fault> {
        let is_chosen = |member: &&Member| chosen.is_none_or(|chosen| chosen.contains(&member.ordinal));
        let last: Map<&MemberPath, &Member> = examined
            .survey
            .members()
            .iter()
            .filter(is_chosen)
            .filter(|member| has_content(member))
            .map(|member| (&member.path, member))
            .collect();
        for &ordinal in chosen.into_iter().flatten() {
            let origin = &examined.survey.members()[examined.survey.origin(ordinal)].path;
            if !last.contains_key(origin) {
                // It was unpacked only for a hard link's sake.
                self.discard(origin)?;
            }
        }
        for member in last.values() {
            if examined.audit.states[member.ordinal] == MemberState::Damaged {
                let marked = MemberPath::new([member.path.bytes(), DAMAGED_SUFFIX].concat());
                // If it cannot be marked it is dropped, since it must not keep its own name.
                let _ = self.folder.rename_file(&member.path, &marked);
                self.discard(&member.path)?;
            }
        }
        for (path, target) in std::mem::take(&mut self.symlinks) {
            if may_lead_out(&path, &target, &self.folder) {
                self.refuse(&path, "it is a symbolic link that points outside the folder");
            } else if let Err(error) = self.folder.add_symlink(&path, &target) {
                self.refuse(&path, format!("the symbolic link cannot be made: {error}"));
            }
        }
        let taken = self.folder.publish().map_err(failed_to("moving the members into place"))?;
        let cause = "something of this name exists already";
        self.refusals.extend(taken.iter().map(|path| refusal(cause).about(path)));
        Ok(self.refusals)
    }
}

impl Consumer for Extractor {
    fn begin(&mut self, member: &Member) -> Result<(), Fault> {
        // Of two entries with one name the last counts, unless it is only a hard link to the first.
        if has_content(member) && member.link() != Some(&member.path) {
            self.discard(&member.path)?;
        }
        self.target = match self.create(member) {
            Ok(target) => target,
            Err(error) if stops_all_writing(&error) => return Err(failed_to("unpacking")(error)),
            Err(error) => {
                self.refuse(&member.path, format!("it cannot be unpacked: {error}"));
                Target::Nothing
            }
        };
        Ok(())
    }

    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        match &mut self.target {
            Target::Nothing => {}
            Target::File(file) => file.write_all(bytes).map_err(failed_to("unpacking"))?,
            Target::Symlink(path) => {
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
        match std::mem::replace(&mut self.target, Target::Nothing) {
            Target::File(file) => file.close().map_err(failed_to("unpacking")),
            Target::Nothing | Target::Symlink(_) => Ok(()),
        }
    }
}
