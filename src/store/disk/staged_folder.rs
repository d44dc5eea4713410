//! Members are unpacked in a hidden folder inside their destination, and are moved into place from there.
//! The move never replaces anything, and never goes through a symbolic link.
//!
//! A [`StagedFolder`] remembers the exact name of all that it makes, and acts on no other name. A disk may
//! ignore case, Unicode normalisation or a final dot, so the disk alone cannot say whose file a name
//! leads to.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
};

use super::durable::{self, rename_new, rename_no_replace};
use crate::store::TimeAndMode;
use crate::{
    model::{Kind, Map, Member, MemberPath},
    store::{PARTIAL_SUFFIX, private_temporary_folder},
};

/// A member's file, while its bytes arrive.
pub struct MemberFile {
    file: File,
    time_and_mode: TimeAndMode,
}

impl MemberFile {
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    pub fn close(self) -> io::Result<()> {
        self.time_and_mode.apply(&self.file);
        durable::close(self.file)
    }

    /// Copies the whole of `original` into this file, and closes this file.
    fn fill_from(mut self, mut original: File) -> io::Result<()> {
        io::copy(&mut original, &mut self.file)?;
        self.close()
    }
}

/// What became of a name at the destination.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    /// The file or folder was moved there, with all that it holds.
    Moved,
    /// The disk cannot move a folder safely, so the folder was made anew. Its content moves piece by piece.
    NewFolder,
    /// The folder was there already. It gets the content, and keeps its own time and mode.
    ExistingFolder,
    /// Something else has the name, and keeps it.
    Taken,
}

/// Dropping it discards whatever was not published. No path that it is given may climb with `..`.
pub struct StagedFolder {
    destination: PathBuf,
    hidden: tempfile::TempDir,
    /// The hidden folder holds these names. They are sorted, so a folder comes before what it holds.
    made: BTreeMap<MemberPath, Kind>,
    /// These are restored last, since a folder may be read-only and each new name changes its time.
    folder_metadata: Map<MemberPath, TimeAndMode>,
    /// The destination, if that is only a temporary folder.
    _temporary: Option<tempfile::TempDir>,
    /// An unfinished copy could not be removed. Nothing may be published, since that copy would move into
    /// place along with its folder.
    holds_unfinished_copy: bool,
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
            _temporary: None,
            holds_unfinished_copy: false,
        })
    }

    /// Stages members that are not to be published, but read from here.
    pub fn temporary() -> io::Result<Self> {
        let temporary = private_temporary_folder()?;
        let folder = Self::create(temporary.path())?;
        Ok(Self { _temporary: Some(temporary), ..folder })
    }

    /// Where a member lies until it is published.
    pub fn hidden_path(&self, path: &MemberPath) -> PathBuf {
        self.hidden.path().join(path.as_path())
    }

    fn destination_path(&self, path: &MemberPath) -> PathBuf {
        self.destination.join(path.as_path())
    }

    /// Whether this is the top, or a real folder that was made under exactly this name.
    pub fn has_folder(&self, path: &MemberPath) -> bool {
        path.is_top() || self.made.get(path) == Some(&Kind::Folder)
    }

    fn has_file(&self, path: &MemberPath) -> bool {
        self.made.get(path) == Some(&Kind::File)
    }

    /// Makes one new name and remembers it. `create` must fail if the disk has that name already.
    fn make<T>(
        &mut self,
        path: &MemberPath,
        kind: Kind,
        create: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        if let Some(earlier) = self.made.get(path) {
            return Err(io::Error::other(format!("another member makes {} a {earlier}", path.text())));
        }
        match create(&self.hidden_path(path)) {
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
        self.folder_metadata.insert(member.path.clone(), TimeAndMode::of(member));
        Ok(())
    }

    pub fn add_file(&mut self, member: &Member) -> io::Result<MemberFile> {
        self.make_folders(&member.path.parent())?;
        let file = self.make(&member.path, Kind::File, |on_disk| File::create_new(on_disk))?;
        Ok(MemberFile { file, time_and_mode: TimeAndMode::of(member) })
    }

    /// Makes a hard link to a file that was unpacked, or a copy where the disk has no hard links.
    pub fn add_hard_link(&mut self, member: &Member, target: &MemberPath) -> io::Result<()> {
        if !self.has_file(target) {
            return Err(io::Error::other(format!("its target {} was not unpacked", target.text())));
        }
        self.make_folders(&member.path.parent())?;
        let target = self.hidden_path(target);
        if self.make(&member.path, Kind::File, |on_disk| fs::hard_link(&target, on_disk)).is_ok() {
            return Ok(());
        }
        self.add_copy(member, &target)
    }

    fn add_copy(&mut self, member: &Member, original: &Path) -> io::Result<()> {
        let original = File::open(original)?;
        let copy = self.add_file(member)?;
        if let Err(error) = copy.fill_from(original) {
            if self.remove_file(&member.path).is_err() {
                self.holds_unfinished_copy = true;
            }
            return Err(error);
        }
        Ok(())
    }

    pub fn add_symlink(&mut self, path: &MemberPath, target: &[u8]) -> io::Result<()> {
        self.make_folders(&path.parent())?;
        self.make(path, Kind::Symlink, |on_disk| symlink(OsStr::from_bytes(target), on_disk))
    }

    /// Removes a file. Does nothing unless a file of exactly this name was made.
    pub fn remove_file(&mut self, path: &MemberPath) -> io::Result<()> {
        if self.has_file(path) {
            fs::remove_file(self.hidden_path(path))?;
            self.made.remove(path);
        }
        Ok(())
    }

    /// Renames a file. Does nothing unless a file of exactly the name `from` was made.
    pub fn rename_file(&mut self, from: &MemberPath, to: &MemberPath) -> io::Result<()> {
        if self.has_file(from) {
            let old = self.hidden_path(from);
            self.make(to, Kind::File, |new| rename_new(&old, new))?;
            self.made.remove(from);
        }
        Ok(())
    }

    /// Returns all that is to be published. A folder comes before what it holds.
    pub fn members(&self) -> io::Result<&BTreeMap<MemberPath, Kind>> {
        if self.holds_unfinished_copy {
            return Err(io::Error::other("an unfinished copy cannot be removed"));
        }
        Ok(&self.made)
    }

    /// Moves everything into place, and returns the names that were taken and so keep what they held.
    /// Members go into a folder that exists already, but never through a link.
    pub fn publish(self) -> io::Result<Vec<MemberPath>> {
        let top = MemberPath::default();
        let mut folder_placements = Map::from_iter([(&top, Placement::ExistingFolder)]);
        let mut taken = Vec::new();
        for (path, &kind) in self.members()? {
            let placement = match folder_placements.get(&path.parent()) {
                // The name has moved along with its folder.
                Some(Placement::Moved) => Placement::Moved,
                Some(Placement::NewFolder | Placement::ExistingFolder) => self.place(path, kind)?,
                // The name of a folder above was taken, and only that name is reported.
                Some(Placement::Taken) | None => continue,
            };
            if placement == Placement::Taken {
                taken.push(path.clone());
            } else if kind == Kind::Folder {
                folder_placements.insert(path, placement);
            }
        }
        self.restore_folder_metadata(&folder_placements);
        Ok(taken)
    }

    /// Gives each folder that we brought to the destination its time and mode.
    fn restore_folder_metadata(&self, placements: &Map<&MemberPath, Placement>) {
        // The deepest folders go first, while those above them can still be entered.
        for path in self.made.keys().rev() {
            let is_ours = matches!(placements.get(path), Some(Placement::Moved | Placement::NewFolder));
            if is_ours
                && let Some(time_and_mode) = self.folder_metadata.get(path)
                && let Ok(folder) = File::open(self.destination_path(path))
            {
                time_and_mode.apply(&folder);
            }
        }
    }

    /// Brings one name to the destination, unless something is there already.
    fn place(&self, path: &MemberPath, kind: Kind) -> io::Result<Placement> {
        let destination = self.destination_path(path);
        let error = match move_to_free_name(&self.hidden_path(path), &destination, kind) {
            Ok(placement) => return Ok(placement),
            Err(error) => error,
        };
        // The error counts only if it did not come from a name that is taken.
        let Ok(existing) = fs::symlink_metadata(&destination) else { return Err(error) };
        if existing.is_dir() && kind == Kind::Folder {
            Ok(Placement::ExistingFolder)
        } else {
            Ok(Placement::Taken)
        }
    }
}

/// Fails if the name `to` is taken.
fn move_to_free_name(from: &Path, to: &Path, kind: Kind) -> io::Result<Placement> {
    if kind != Kind::Folder {
        rename_new(from, to)?;
        return Ok(Placement::Moved);
    }
    if rename_no_replace(from, to).is_ok() {
        return Ok(Placement::Moved);
    }
    fs::create_dir(to)?;
    Ok(Placement::NewFolder)
}
