//! The extractor unpacks members into a hidden folder, and moves them into place once they are verified.
//! A member whose bytes are wrong never gets its own name. Nothing is overwritten, and no path or
//! symbolic link leads out of the folder. A member that cannot be unpacked is refused, and the rest go on.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    extract_upload::{NAME_IS_TAKEN, upload_all},
    failure::{failed_to, refusal},
    upload::UploadOrder,
};
use crate::{
    audit::{Consumer, Examined, MemberState, Survey},
    model::{Fault, Finding, Kind, Member, MemberPath, Set, limits, text},
    store::{Location, MemberFile, StagedFolder},
    threads::Meter,
};

/// This is added to the name of a member whose bytes are wrong.
const DAMAGED_SUFFIX: &[u8] = b".damaged";

/// The files and links that an extraction has put in place.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WrittenFiles {
    /// How many have their own names.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// How many more have wrong bytes, and so have `.damaged` after their names.
    pub damaged: u64,
    /// The deepest folder that holds them all, or the file if there is only one.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
}

impl WrittenFiles {
    pub(crate) fn nothing(to: &Path) -> Self {
        Self { path: to.into(), ..Self::default() }
    }

    /// Counts the files and links in a folder, without those whose names or folders were refused.
    fn count(
        unpacked: &[MemberPath],
        sizes: &BTreeMap<&MemberPath, u64>,
        refusals: &[Finding],
        to: &Path,
    ) -> Self {
        let refused: Set<&[u8]> =
            refusals.iter().filter_map(|refusal| refusal.member.as_ref()).map(MemberPath::bytes).collect();
        let mut written = Self::nothing(to);
        let mut common: Option<&Path> = None;
        for path in unpacked {
            if refused.contains(path.bytes()) || path.ancestors().any(|folder| refused.contains(folder)) {
                continue;
            }
            match sizes.get(path) {
                Some(size) => {
                    written.files += 1;
                    written.bytes = written.bytes.saturating_add(*size);
                }
                None => written.damaged += 1,
            }
            let path = path.as_path();
            common = common.unwrap_or(path).ancestors().find(|folder| path.starts_with(folder));
        }
        written.path.extend(common.into_iter().flatten());
        written
    }

    pub(crate) fn sentences(&self) -> Vec<String> {
        let (files, size) = (text::count(self.files, "file"), text::size(self.bytes));
        let path = text::from_path(&self.path);
        let mut sentences = Vec::new();
        if self.files > 0 {
            sentences.push(format!("Wrote {files}, {size}, to {path}"));
        }
        if self.damaged > 0 {
            let files = text::count(self.damaged, "file");
            sentences.push(format!("Wrote {files} with wrong bytes, named *.damaged, to {path}"));
        }
        if sentences.is_empty() {
            sentences.push("No file was written.".into());
        }
        sentences
    }
}

/// Where the bytes of the current member go.
enum Destination {
    Nowhere,
    File(MemberFile),
    /// The bytes are the target of the symbolic link of this path.
    Symlink(MemberPath),
}

pub struct Extractor {
    folder: StagedFolder,
    to: PathBuf,
    /// The members cannot be moved into place.
    must_upload: bool,
    destination: Destination,
    /// This maps the path of each symbolic link to its target. The links are made last, when it is known
    /// where they lead.
    symlinks: BTreeMap<MemberPath, Vec<u8>>,
    refusals: Vec<Finding>,
}

impl Extractor {
    pub fn new(to: &Path) -> Result<Self, Fault> {
        let location = Location::of(to);
        let (folder, must_upload) = if location.can_rename() {
            (location.stage_folder().map_err(failed_to("making the folder"))?, false)
        } else {
            location.make_writable_folder().map_err(failed_to("making the folder"))?;
            let folder = StagedFolder::temporary().map_err(failed_to("making a folder in TMPDIR"))?;
            (folder, true)
        };
        Ok(Self {
            folder,
            to: to.into(),
            must_upload,
            destination: Destination::Nowhere,
            symlinks: BTreeMap::new(),
            refusals: Vec::new(),
        })
    }

    /// Moves the members of the `chosen` ordinals into place, or all members if there is no choice.
    /// Returns what was written, and a refusal for each member that is not there afterwards.
    pub fn finish(
        mut self,
        examined: &Examined,
        chosen: Option<&Set<usize>>,
        meter: &Meter,
    ) -> Result<(WrittenFiles, Vec<Finding>), Fault> {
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

        let members = self.folder.members().map_err(failed_to("unpacking"))?;
        let files = members.iter().filter(|(_, kind)| **kind != Kind::Folder);
        let unpacked: Vec<MemberPath> = files.map(|(path, _)| path.clone()).collect();
        let not_placed = if self.must_upload {
            upload_all(&self.folder, &UploadOrder::of(examined), &self.to, meter)?
        } else {
            let taken = self.folder.publish().map_err(failed_to("moving the members into place"))?;
            taken.iter().map(|path| refusal(NAME_IS_TAKEN).about(path)).collect()
        };
        let written = WrittenFiles::count(&unpacked, &sound_sizes(examined, &wanted), &not_placed, &self.to);
        self.refusals.extend(not_placed);
        Ok((written, self.refusals))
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

/// The size of each of these members that is not damaged. A hard link has the size of its target.
fn sound_sizes<'m>(
    examined: &Examined,
    members: &BTreeMap<&'m MemberPath, &Member>,
) -> BTreeMap<&'m MemberPath, u64> {
    let survey = &examined.survey;
    let sound =
        members.iter().filter(|(_, member)| examined.audit.states[member.ordinal] != MemberState::Damaged);
    sound.map(|(&path, member)| (path, survey.members()[survey.origin(member.ordinal)].size)).collect()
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
