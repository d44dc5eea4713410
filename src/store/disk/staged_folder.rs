//! A hidden folder in which members are unpacked, and from which they are moved into place.
//!
//! It remembers the exact name of all that it makes, and acts on no other. A disk may ignore case,
//! Unicode normalisation or a final dot, so the disk alone cannot say whose file a name leads to.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::{PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
    time::SystemTime,
};

use jiff::Timestamp;

use super::durable::{self, rename_new, rename_no_replace};
use crate::{
    model::{Kind, Map, Member, MemberPath},
    store::PARTIAL_SUFFIX,
};

/// What is restored of a member besides its content.
#[derive(Clone, Copy, Default)]
struct Restored {
    modified: Option<Timestamp>,
    mode: Option<u16>,
}

impl Restored {
    fn of(member: &Member) -> Self {
        Self { modified: member.modified, mode: member.mode }
    }

    /// Some file systems keep neither, and the content is what counts. Setuid is never restored.
    fn apply(self, file: &File) {
        if let Some(time) = self.modified.and_then(|time| SystemTime::try_from(time).ok()) {
            let _ = file.set_modified(time);
        }
        if let Some(mode) = self.mode {
            let _ = file.set_permissions(Permissions::from_mode(u32::from(mode) & 0o777));
        }
    }
}

/// A member's file, while its bytes arrive.
pub struct MemberFile {
    file: File,
    restored: Restored,
}

impl MemberFile {
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    pub fn close(self) -> io::Result<()> {
        self.restored.apply(&self.file);
        durable::close(self.file)
    }
}

/// What became of a name at the destination.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    /// It was moved there, with all that it holds.
    Moved,
    /// The disk cannot move a folder safely, so it was made anew and its content moves piece by piece.
    NewFolder,
    /// The folder was there already. It gets the content, and keeps its own time and mode.
    ExistingFolder,
    Taken,
}

/// Dropping it discards whatever was not published. No path that it is given may climb with `..`.
pub struct StagedFolder {
    destination: PathBuf,
    hidden: tempfile::TempDir,
    /// In order, so that a folder comes before what it holds.
    made: BTreeMap<MemberPath, Kind>,
    /// These wait until the end, since a folder may be read-only and each new name changes its time.
    folder_metadata: Map<MemberPath, Restored>,
    /// A copy failed and could not be removed. It would move into place along with its folder.
    holds_cut_copy: bool,
}

impl StagedFolder {
    pub(super) fn create(destination: &Path) -> io::Result<Self> {
        fs::create_dir_all(destination)?;
        let hidden = tempfile::Builder::new().prefix(".").suffix(PARTIAL_SUFFIX).tempdir_in(destination)?;
        Ok(Self {
            destination: destination.into(),
            hidden,
            made: BTreeMap::new(),
            folder_metadata: Map::default(),
            holds_cut_copy: false,
        })
    }

    fn on_disk(&self, path: &MemberPath) -> PathBuf {
        self.hidden.path().join(path.as_path())
    }

    pub fn has_folder(&self, path: &MemberPath) -> bool {
        path.is_top() || self.made.get(path) == Some(&Kind::Folder)
    }

    fn has_file(&self, path: &MemberPath) -> bool {
        self.made.get(path) == Some(&Kind::File)
    }

    /// Makes one new name, with a call that fails if the disk has that name already.
    fn make<T>(
        &mut self,
        path: &MemberPath,
        kind: Kind,
        call: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        if let Some(earlier) = self.made.get(path) {
            return Err(io::Error::other(format!("another member makes {} a {earlier}", path.text())));
        }
        match call(&self.on_disk(path)) {
            Ok(made) => {
                self.made.insert(path.clone(), kind);
                Ok(made)
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(io::Error::other(format!(
                "this disk cannot tell {} from another member's name",
                path.text()
            ))),
            Err(error) => Err(error),
        }
    }

    /// Makes a folder and those above it. None of them can be a link, so no name leads out.
    pub fn make_folders(&mut self, path: &MemberPath) -> io::Result<()> {
        if self.has_folder(path) {
            return Ok(());
        }
        let mut folder = MemberPath::default();
        for name in path.bytes().split(|&byte| byte == b'/') {
            folder = folder.join(name);
            if !self.has_folder(&folder) {
                self.make(&folder, Kind::Folder, |on_disk| fs::create_dir(on_disk))?;
            }
        }
        Ok(())
    }

    pub fn add_folder(&mut self, member: &Member) -> io::Result<()> {
        self.make_folders(&member.path)?;
        self.folder_metadata.insert(member.path.clone(), Restored::of(member));
        Ok(())
    }

    pub fn add_file(&mut self, member: &Member) -> io::Result<MemberFile> {
        self.make_folders(&member.path.parent())?;
        let file = self.make(&member.path, Kind::File, |on_disk| File::create_new(on_disk))?;
        Ok(MemberFile { file, restored: Restored::of(member) })
    }

    /// Makes a copy where the disk has no hard links.
    pub fn add_hard_link(&mut self, member: &Member, target: &MemberPath) -> io::Result<()> {
        if !self.has_file(target) {
            return Err(io::Error::other(format!("its target {} was not unpacked", target.text())));
        }
        self.make_folders(&member.path.parent())?;
        let target = self.on_disk(target);
        if self.make(&member.path, Kind::File, |on_disk| fs::hard_link(&target, on_disk)).is_ok() {
            return Ok(());
        }
        let mut original = File::open(target)?;
        let mut copy = self.add_file(member)?;
        let copied = io::copy(&mut original, &mut copy.file).and_then(|_| copy.close());
        if copied.is_err() && self.remove_file(&member.path).is_err() {
            self.holds_cut_copy = true;
        }
        copied
    }

    pub fn add_symlink(&mut self, path: &MemberPath, target: &[u8]) -> io::Result<()> {
        self.make_folders(&path.parent())?;
        self.make(path, Kind::Symlink, |on_disk| symlink(OsStr::from_bytes(target), on_disk))
    }

    /// Does nothing unless a file of exactly this name was made.
    pub fn remove_file(&mut self, path: &MemberPath) -> io::Result<()> {
        if self.has_file(path) {
            fs::remove_file(self.on_disk(path))?;
            self.made.remove(path);
        }
        Ok(())
    }

    /// Does nothing unless a file of exactly this name was made.
    pub fn rename_file(&mut self, from: &MemberPath, to: &MemberPath) -> io::Result<()> {
        if self.has_file(from) {
            let old = self.on_disk(from);
            self.make(to, Kind::File, |new| rename_new(&old, new))?;
            self.made.remove(from);
        }
        Ok(())
    }

    /// Moves everything into place, and returns the names that were taken and so keep what they held.
    /// It goes into a folder that exists already, but never through a link.
    pub fn publish(self) -> io::Result<Vec<MemberPath>> {
        if self.holds_cut_copy {
            return Err(io::Error::other("an unfinished copy cannot be removed"));
        }
        let top = MemberPath::default();
        let mut placements = Map::from_iter([(&top, Placement::ExistingFolder)]);
        let mut taken = Vec::new();
        for (path, &kind) in &self.made {
            let placement = match placements.get(&path.parent()) {
                Some(Placement::Moved) => Placement::Moved,
                Some(Placement::NewFolder | Placement::ExistingFolder) => self.place(path, kind)?,
                Some(Placement::Taken) | None => continue,
            };
            if placement == Placement::Taken {
                taken.push(path.clone());
            } else if kind == Kind::Folder {
                placements.insert(path, placement);
            }
        }
        // The deepest go first, while those above them can still be entered.
        for path in self.made.keys().rev() {
            if matches!(placements.get(path), Some(Placement::Moved | Placement::NewFolder))
                && let Some(restored) = self.folder_metadata.get(path)
                && let Ok(folder) = File::open(self.destination.join(path.as_path()))
            {
                restored.apply(&folder);
            }
        }
        Ok(taken)
    }

    fn place(&self, path: &MemberPath, kind: Kind) -> io::Result<Placement> {
        let (from, to) = (self.on_disk(path), self.destination.join(path.as_path()));
        let placed = if kind != Kind::Folder {
            rename_new(&from, &to).map(|()| Placement::Moved)
        } else if rename_no_replace(&from, &to).is_ok() {
            Ok(Placement::Moved)
        } else {
            fs::create_dir(&to).map(|()| Placement::NewFolder)
        };
        placed.or_else(|error| match fs::symlink_metadata(&to) {
            Ok(existing) if existing.is_dir() && kind == Kind::Folder => Ok(Placement::ExistingFolder),
            Ok(_) => Ok(Placement::Taken),
            Err(_) => Err(error),
        })
    }
}
