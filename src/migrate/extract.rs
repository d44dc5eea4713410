//! Unpacks members into a folder of our own, and moves them into place once they are verified.
//!
//! That folder holds no symbolic link until everything else is written, so no name can lead out of it.

use std::{
    ffi::OsStr,
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{failed_to, refusal, stage::rename_new};
use crate::{
    audit::{Consumer, Examined, MemberState},
    model::{Fault, Finding, Kind, Map, Member, MemberPath, Set, limits},
};

/// Added to the name of a member whose bytes are wrong.
const DAMAGED_EXTENSION: &str = "damaged";

enum Target {
    Nothing,
    File(File, Option<jiff::Timestamp>, Option<u16>),
    Symlink(MemberPath),
}

pub struct Extractor {
    to: PathBuf,
    staging: tempfile::TempDir,
    target: Target,
    last_folder: MemberPath,
    symlinks: Map<MemberPath, Vec<u8>>,
    folders: Vec<Member>,
    refusals: Vec<Finding>,
}

fn apply(file: &File, modified: Option<jiff::Timestamp>, mode: Option<u16>) {
    // Some file systems keep neither, and the content is what counts. Setuid is never restored.
    let _ = modified.and_then(|time| SystemTime::try_from(time).ok()).map(|time| file.set_modified(time));
    let _ = mode.map(|mode| file.set_permissions(Permissions::from_mode(u32::from(mode) & 0o777)));
}

/// Past another link, `..` no longer means the folder that the text suggests.
fn may_lead_out(link: &MemberPath, target: &[u8], symlinks: &Map<MemberPath, Vec<u8>>) -> bool {
    let (mut reached, mut is_past_link) = (link.parent(), false);
    for step in target.split(|&byte| byte == b'/') {
        match step {
            b"" | b"." => {}
            b".." if is_past_link || reached.is_top() => return true,
            b".." => reached = reached.parent(),
            name => {
                reached = reached.join(name);
                is_past_link |= symlinks.contains_key(&reached);
            }
        }
    }
    target.starts_with(b"/")
}

impl Extractor {
    pub fn new(to: &Path) -> Result<Self, Fault> {
        let staging = fs::create_dir_all(to)
            .and_then(|()| tempfile::Builder::new().prefix(".").suffix(super::PARTIAL_SUFFIX).tempdir_in(to));
        let staging = staging.map_err(failed_to("making the folder"))?;
        Ok(Self {
            to: to.into(),
            staging,
            target: Target::Nothing,
            last_folder: MemberPath::default(),
            symlinks: Map::default(),
            folders: Vec::new(),
            refusals: Vec::new(),
        })
    }

    fn staged(&self, path: &MemberPath) -> PathBuf {
        self.staging.path().join(path.as_path())
    }

    fn refuse(&mut self, path: &MemberPath, cause: impl Into<String>) {
        self.refusals.push(refusal(cause).about(path));
    }

    fn create(&mut self, member: &Member) -> io::Result<Target> {
        let (path, folder) = (self.staged(&member.path), member.path.parent());
        if folder != self.last_folder {
            fs::create_dir_all(self.staged(&folder))?;
            self.last_folder = folder;
        }
        // Of two entries with one name the last counts.
        let replacing = |make: &dyn Fn() -> io::Result<Target>| match make() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                fs::remove_file(&path).and_then(|()| make())
            }
            made => made,
        };
        let link_text = member.link().and_then(|target| self.symlinks.get(target)).cloned();
        self.symlinks.remove(&member.path);
        match (member.kind, member.link()) {
            (Kind::Folder, _) => {
                self.folders.push(member.clone());
                fs::create_dir_all(&path).map(|()| Target::Nothing)
            }
            (_, Some(target)) if target.climbs() => Err(io::Error::other("its target climbs with \"..\"")),
            (_, Some(target)) if link_text.is_none() && *target == member.path => Ok(Target::Nothing),
            (_, Some(target)) if link_text.is_none() => {
                replacing(&|| fs::hard_link(self.staged(target), &path).map(|()| Target::Nothing))
            }
            (Kind::Symlink | Kind::HardLink, _) => {
                let _ = fs::remove_file(&path);
                self.symlinks.insert(member.path.clone(), link_text.unwrap_or_default());
                Ok(Target::Symlink(member.path.clone()))
            }
            (Kind::File, _) => {
                replacing(&|| Ok(Target::File(File::create_new(&path)?, member.modified, member.mode)))
            }
            (kind, _) => Err(io::Error::other(format!("it is a {kind}"))),
        }
    }

    /// Moves what was asked for into place. Returns a refusal for each member that is not there.
    pub fn finish(mut self, examined: &Examined, chosen: Option<&Set<usize>>) -> Result<Vec<Finding>, Fault> {
        let is_chosen = |member: &&Member| chosen.is_none_or(|chosen| chosen.contains(&member.ordinal));
        let last: Map<&MemberPath, &Member> =
            examined.survey.members().iter().filter(is_chosen).map(|member| (&member.path, member)).collect();
        for &ordinal in chosen.into_iter().flatten() {
            // It was unpacked only for a hard link's sake.
            let origin = &examined.survey.members()[examined.survey.origin(ordinal)].path;
            if !last.contains_key(origin) && !origin.climbs() {
                self.symlinks.remove(origin);
                let _ = fs::remove_file(self.staged(origin));
            }
        }
        for member in last.values().filter(|member| {
            examined.audit.states[member.ordinal] == MemberState::Damaged
                && member.kind != Kind::Folder
                && !member.path.climbs()
        }) {
            let staged = self.staged(&member.path);
            self.symlinks.remove(&member.path);
            if member.path.is_top()
                || rename_new(&staged, &staged.with_added_extension(DAMAGED_EXTENSION)).is_err()
            {
                let _ = fs::remove_file(staged);
            }
        }
        let symlinks = std::mem::take(&mut self.symlinks);
        for (path, target) in &symlinks {
            if may_lead_out(path, target, &symlinks) {
                self.refuse(path, "it is a symbolic link that points outside the folder");
            } else if let Err(error) =
                std::os::unix::fs::symlink(OsStr::from_bytes(target), self.staged(path))
            {
                self.refuse(path, format!("it cannot be unpacked: {error}"));
            }
        }
        let mut placed = Set::default();
        self.move_into_place(&MemberPath::default(), &mut placed)
            .map_err(failed_to("moving the members into place"))?;
        self.folders.sort_by(|a, b| b.path.cmp(&a.path));
        for folder in self.folders.iter().filter(|folder| {
            placed.contains(&folder.path) || folder.path.ancestors().any(|above| placed.contains(above))
        }) {
            let _ = File::open(self.to.join(folder.path.as_path()))
                .map(|file| apply(&file, folder.modified, folder.mode));
        }
        Ok(self.refusals)
    }

    /// Goes into a folder that exists already, but never through a link, and never over a file.
    fn move_into_place(&mut self, folder: &MemberPath, placed: &mut Set<MemberPath>) -> io::Result<()> {
        for entry in fs::read_dir(self.staged(folder))?.collect::<io::Result<Vec<_>>>()? {
            let path = folder.join(entry.file_name().as_bytes());
            let (destination, is_folder) = (self.to.join(path.as_path()), entry.file_type()?.is_dir());
            let Err(error) = rename_new(&entry.path(), &destination) else {
                placed.insert(path);
                continue;
            };
            if is_folder && fs::create_dir(&destination).is_ok() {
                placed.insert(path.clone());
            }
            match fs::symlink_metadata(&destination) {
                Ok(existing) if existing.is_dir() && is_folder => self.move_into_place(&path, placed)?,
                Ok(_) => self.refuse(&path, "something of this name exists already"),
                Err(_) => return Err(error),
            }
        }
        Ok(())
    }
}

impl Consumer for Extractor {
    fn begin(&mut self, member: &Member) -> Result<(), Fault> {
        let created = match member.path.is_top() {
            true if member.kind == Kind::Folder => Ok(Target::Nothing),
            true => Err(io::Error::other("it has no name")),
            false if member.path.climbs() => Err(io::Error::other("its path climbs with \"..\"")),
            false => self.create(member),
        };
        self.target = match created {
            Ok(target) => target,
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::ReadOnlyFilesystem
                ) =>
            {
                return Err(failed_to("unpacking")(error));
            }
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
            Target::File(file, ..) => file.write_all(bytes).map_err(failed_to("unpacking"))?,
            // Past this length the system refuses the link anyway.
            Target::Symlink(path) => self
                .symlinks
                .get_mut(path)
                .into_iter()
                .filter(|target| target.len() <= limits::NAME_BYTES)
                .for_each(|target| target.extend(bytes)),
        }
        Ok(())
    }

    fn end(&mut self) -> Result<(), Fault> {
        if let Target::File(file, modified, mode) = std::mem::replace(&mut self.target, Target::Nothing) {
            apply(&file, modified, mode);
            // NFS may tell only now that the disk is full, and dropping the file would hide that.
            nix::unistd::close(file).map_err(io::Error::from).map_err(failed_to("unpacking"))?;
        }
        Ok(())
    }
}
