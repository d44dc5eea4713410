//! `copy` reads each original once. An [`Original`] is what that reading leaves behind: one digest over all
//! the bytes, with which a reading of the copy is compared. The same reading can write the copy into a batch.

use std::{
    ffi::OsStr,
    io::BufRead,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::failure::failed_to;
use crate::{
    container::{Archive, Attributes, Content, Indexed, MemberAccess},
    model::{Fault, Fingerprint, Inventory, Kind, Map, Member, MemberPath, Stamp},
    store::{Extent, Location, Source, Span, StagedBatch, Status, TimeAndMode},
    threads::Meter,
};

/// The threads that copy one folder each take this many members at a time.
const MEMBERS_PER_TURN: usize = 256;

/// Where a copy is staged.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub batch: &'a dyn StagedBatch,
    pub path: &'a Path,
}

/// A file or an unpacked package that was read to its end, and did not change meanwhile.
pub struct Original {
    pub status: Status,
    pub stamp: Stamp,
    /// The BLAKE3 of a file, or the fingerprint of a folder.
    pub digest: Fingerprint,
    /// What a folder holds, each folder before its content.
    pub members: Vec<Member>,
    pub inventory: Inventory,
}

impl Original {
    /// Reads a file, and copies it if there is a stage. A fault in writing has the kind `Output`.
    pub fn of_file(path: &Path, stage: Option<Stage>, meter: &Meter) -> Result<Self, Fault> {
        let source = Source::open(path, Extent::Whole, meter)?;
        let status = source.status;
        let mut copy = None;
        if let Some(stage) = stage {
            let time_and_mode =
                Location::of(path).time_and_mode(TimeAndMode::of_status(&status), &meter.control)?;
            copy = Some(
                stage.batch.add_file(stage.path, time_and_mode).map_err(failed_to("creating the copy"))?,
            );
        }
        let mut hasher = blake3::Hasher::new();
        let mut input = Span::of(&source);
        while input.remaining() > 0 {
            let bytes = input.fill_buf()?;
            hasher.update(bytes);
            if let Some(copy) = &mut copy {
                copy.write_all(bytes).map_err(failed_to("writing the copy"))?;
            }
            let length = bytes.len();
            input.consume(length);
        }
        source.check_unchanged(path)?;
        if let Some(copy) = copy {
            copy.close().map_err(failed_to("writing the copy"))?;
        }
        let digest = hasher.finalize().into();
        Ok(Self {
            status,
            stamp: status.stamp(),
            digest,
            members: Vec::new(),
            inventory: Inventory::default(),
        })
    }

    /// Like [`Self::of_file`], for an unpacked package. Its links are copied as links.
    pub fn of_folder(path: &Path, stage: Option<Stage>, meter: &Meter) -> Result<Self, Fault> {
        let status = Location::of(path).stat().map_err(Fault::io)?;
        let archive = Archive::open(path, true, Default::default(), Extent::Whole, meter)?;
        let (reader, members) = list(&archive)?;
        if let Some(stage) = stage {
            stage_folders(stage, &members)?;
        }
        let with_content: Vec<&Member> = members.iter().filter(|member| member.kind.has_content()).collect();
        let turns: Vec<&[&Member]> = with_content.chunks(MEMBERS_PER_TURN).collect();
        let digests_by_thread = meter.cores.share(&turns, Vec::new, |digests, turn| {
            let findings = reader.read(turn, &mut |member: &Member, content: &mut Content| {
                digests.push((member.ordinal, read_member(path, member, content, stage, meter)?));
                Ok(())
            })?;
            findings.first().map_or(Ok(()), |finding| Err(finding.to_read_fault()))
        })?;
        reader.check_unchanged()?;

        let digests: Map<usize, [u8; 32]> = digests_by_thread.into_iter().flatten().collect();
        let digest_of = |member: &Member| digests.get(&member.ordinal).copied().unwrap_or_default();
        let items = members.iter().map(|member| (&member.path, member.kind, member.size, digest_of(member)));
        let inventory = Inventory::new(items.collect());
        let stamp = Stamp::of_members(&members);
        let original = Self { status, stamp, digest: inventory.fingerprint(), members, inventory };
        if let Some(stage) = stage {
            // A package has its times, and is closed to others, before it has its name. Its owner must still be
            // able to move it, or to discard it.
            original.set_folders(stage.path, TimeAndMode::open_to_owner);
        }
        Ok(original)
    }

    /// Returns the paths of the files in a copy of this original.
    pub fn files_in(&self, copy: &Path) -> Vec<PathBuf> {
        if self.status.is_folder() { self.paths_in(copy, Kind::File).collect() } else { vec![copy.into()] }
    }

    /// Returns the paths of the folders in a copy of this original, with the copy itself.
    pub fn folders_in(&self, copy: &Path) -> Vec<PathBuf> {
        let top = self.status.is_folder().then(|| copy.into());
        self.paths_in(copy, Kind::Folder).chain(top).collect()
    }

    fn paths_in(&self, copy: &Path, kind: Kind) -> impl Iterator<Item = PathBuf> {
        let members = self.members.iter().filter(move |member| member.kind == kind);
        members.map(move |member| copy.join(member.path.as_path()))
    }

    /// Whether a folder with this inventory holds nothing but members of the original, as a copy does that
    /// was broken off between two files.
    pub fn includes(&self, part: &Inventory) -> bool {
        let files: Map<MemberPath, _> =
            self.inventory.items().map(|item| (item.path.clone(), item)).collect();
        let kinds: Map<&MemberPath, Kind> =
            self.members.iter().map(|member| (&member.path, member.kind)).collect();
        part.items().all(|item| match item.kind {
            Kind::Folder => kinds.get(&item.path) == Some(&Kind::Folder),
            _ => files.get(&item.path) == Some(&item),
        })
    }

    /// Gives the folders of a copy their exact times and modes. That comes last, since a folder may be read-only
    /// and each new name changes its time.
    pub fn finish_folders(&self, copy: &Path) {
        self.set_folders(copy, |exact| exact);
    }

    fn set_folders(&self, copy: &Path, adjust: fn(TimeAndMode) -> TimeAndMode) {
        for member in self.members.iter().rev().filter(|member| member.kind == Kind::Folder) {
            Location::of(&copy.join(member.path.as_path()))
                .set_time_and_mode(adjust(TimeAndMode::of(member)));
        }
        if self.status.is_folder() {
            Location::of(copy).set_time_and_mode(adjust(TimeAndMode::of_status(&self.status)));
        }
    }
}

/// Lists an unpacked package, without reading its files.
pub fn members_of_folder(path: &Path, meter: &Meter) -> Result<Vec<Member>, Fault> {
    let archive = Archive::open(path, true, Default::default(), Extent::Whole, meter)?;
    let (_reader, members) = list(&archive)?;
    Ok(members)
}

fn list<'a>(archive: &'a Archive) -> Result<(Box<dyn Indexed + 'a>, Vec<Member>), Fault> {
    let MemberAccess::Indexed(reader, contents) = archive.access(Attributes::Omit)? else {
        return Err(Fault::io("it is not a folder"));
    };
    if contents.broken_off {
        return Err(Fault::io("a folder in it cannot be listed"));
    }
    Ok((reader, contents.members))
}

/// Makes every folder before any link exists, so that no member is written through a link, even where the
/// disk takes two names for one.
fn stage_folders(stage: Stage, members: &[Member]) -> Result<(), Fault> {
    stage.batch.add_folder(stage.path).map_err(failed_to("creating the copy"))?;
    for member in members.iter().filter(|member| !member.kind.has_content()) {
        if member.kind != Kind::Folder {
            return Err(Fault::output(format!("a {} cannot be copied", member.kind)).in_member(&member.path));
        }
        let made = stage.batch.add_folder(&stage.path.join(member.path.as_path()));
        made.map_err(|error| failed_to("creating the copy")(error).in_member(&member.path))?;
    }
    Ok(())
}

/// Returns the BLAKE3 of a file or of a link's target, and copies the member if there is a stage.
fn read_member(
    package: &Path,
    member: &Member,
    content: &mut Content,
    stage: Option<Stage>,
    meter: &Meter,
) -> Result<[u8; 32], Fault> {
    let failed = |error| failed_to("writing the copy")(error).in_member(&member.path);
    let mut hasher = blake3::Hasher::new();
    match stage {
        None => {
            while let Some(piece) = content.next_piece() {
                hasher.update(piece);
            }
        }
        Some(Stage { batch, path }) if member.kind == Kind::Symlink => {
            let mut target = Vec::new();
            while let Some(piece) = content.next_piece() {
                target.extend_from_slice(piece);
            }
            content.finish()?;
            hasher.update(&target);
            let target = Path::new(OsStr::from_bytes(&target));
            batch.add_symlink(&path.join(member.path.as_path()), target).map_err(failed)?;
        }
        Some(Stage { batch, path }) => {
            let staged = path.join(member.path.as_path());
            let original = package.join(member.path.as_path());
            let time_and_mode =
                Location::of(&original).time_and_mode(TimeAndMode::of(member), &meter.control)?;
            let mut copy = batch.add_file(&staged, time_and_mode).map_err(failed)?;
            while let Some(piece) = content.next_piece() {
                hasher.update(piece);
                copy.write_all(piece).map_err(failed)?;
            }
            copy.close().map_err(failed)?;
        }
    }
    Ok(hasher.finalize().into())
}
