//! A new kind of storage implements the two traits here, and [`StagedFile`] and [`StagedBatch`] for what it
//! writes.

use std::{
    any::Any,
    ffi::OsString,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use super::{FilesAndFolders, StagedBatch, StagedFile, StagedFolder, Status, TimeAndMode, Version};
use crate::{
    model::Fingerprint,
    threads::{Control, Cores},
};

/// What to do with a symbolic link at the end of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// The path means what the link leads to.
    Follow,
    /// The path means the link itself.
    Keep,
}

/// How much of a file its reader is going to want.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Perhaps only a few bytes here and there.
    Parts,
    Whole,
}

/// What a store has prepared for one thread, which ends when this is dropped. See [`Store::list_ahead`].
#[must_use]
#[derive(Default)]
pub struct HeldListing {
    _hold: Option<Box<dyn Any>>,
}

impl HeldListing {
    pub(super) fn of(hold: impl Any) -> Self {
        Self { _hold: Some(Box::new(hold)) }
    }
}

/// One name in a folder. Its status is that of a link itself, and not of the link's target.
pub struct FolderEntry {
    pub name: OsString,
    pub status: io::Result<Status>,
}

impl FolderEntry {
    pub fn is_folder(&self) -> bool {
        self.status.as_ref().is_ok_and(Status::is_folder)
    }
}

/// See [`Store::upload`].
#[derive(Clone, Copy)]
pub struct NewFile<'a> {
    pub size: u64,
    pub time_and_mode: TimeAndMode,
    /// The version under the name that is safe in a quarantine. Nothing else is ever replaced.
    pub replaces: Option<Version>,
    /// See [`SpareCheck`](super::SpareCheck).
    pub is_spare: &'a dyn Fn() -> bool,
}

/// Gets the BLAKE3 of what was sent, and can still keep a file from getting its name.
pub type Approval<'a> = &'a mut dyn FnMut(Fingerprint) -> io::Result<()>;

/// See [`Store::remove_as_read`].
pub(super) fn changed_since_read() -> io::Error {
    io::Error::new(io::ErrorKind::AlreadyExists, "it has changed since it was read")
}

pub fn is_changed_since_read(error: &io::Error) -> bool {
    error.kind() == changed_since_read().kind()
}

/// A kind of storage. A path that holds nothing gives [`io::ErrorKind::NotFound`], and nothing else does.
pub trait Store: Sync {
    /// Whether each question is a request over a network, which takes long and may be billed. Such a store has no
    /// links.
    fn is_remote(&self) -> bool;

    /// Whether files and folders can be renamed, and so be staged under hidden names or moved aside. A store that
    /// cannot has [`Self::upload`].
    fn can_rename(&self) -> bool {
        true
    }

    /// Whether what is said of the names in a folder may come from a mount's own cache, and so be out of date.
    fn may_remember_names(&self, _folder: &Path) -> bool {
        false
    }

    /// Whether a file may be read from a mount's own cache, even after its storage has lost it.
    fn may_remember_content(&self, _file: &Path) -> bool {
        false
    }

    /// Fails if it is certain that nothing can have this name.
    fn check_name(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Returns the absolute path with its links as they are written. The path need not exist.
    fn absolute(&self, path: &Path) -> PathBuf;

    /// Returns every name in a folder with its status, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>>;

    /// Returns every name in a folder, in any order.
    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// Says that this thread is about to walk a folder. For as long as it holds the result, the store may answer it
    /// from one listing of all that is there. Only such an answer is sure to give a folder a version.
    fn list_ahead(&self, _folder: &Path, _control: &Control) -> io::Result<HeldListing> {
        Ok(HeldListing::default())
    }

    /// Like [`Self::list_ahead`], for a thread that may have few questions or many. The listing is made only
    /// once they have become many.
    fn expect_questions(&self, _folder: &Path, _control: &Control) -> HeldListing {
        HeldListing::default()
    }

    /// Whether this thread's questions about a folder are answered from a listing.
    fn is_listed_ahead(&self, _folder: &Path) -> bool {
        false
    }

    /// Says that this thread is likely to open these files, in this order. For as long as it holds the result, the
    /// store may open them early.
    fn open_ahead(
        &self,
        _files: &dyn Fn() -> Vec<PathBuf>,
        _extent: Extent,
        _control: &Control,
    ) -> HeldListing {
        HeldListing::default()
    }

    fn stat(&self, path: &Path, links: Links) -> io::Result<Status>;

    fn open(
        &self,
        path: &Path,
        links: Links,
        extent: Extent,
        control: &Control,
    ) -> io::Result<Box<dyn OpenFile>>;

    /// Returns the target of a symbolic link, as it is written.
    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;

    /// Returns the absolute path without any link in it.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;

    /// Returns what is stored about a file apart from its status, as the keywords and values of pax records.
    fn attributes(&self, path: &Path) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>>;

    /// Returns what a copy of a file is to get. That is what its status gives, unless the store has notes of
    /// the file's own original.
    fn time_and_mode(&self, _file: &Path, listed: TimeAndMode, _: &Control) -> io::Result<TimeAndMode> {
        Ok(listed)
    }

    /// Returns the number of bytes that could still be written below a folder.
    fn free_space(&self, folder: &Path) -> io::Result<u64>;

    /// Begins a new file in a folder that exists. Gives [`io::ErrorKind::WouldBlock`] while another run
    /// is known to be staging the same path. Whether the path is taken shows only on publishing.
    fn stage(&self, path: &Path, control: &Control) -> io::Result<Box<dyn StagedFile>>;

    /// Streams a file to its name, where it appears whole or not at all, and reads it back from there.
    fn upload(
        &self,
        _path: &Path,
        _: NewFile,
        _content: &mut dyn Read,
        _: Approval,
        _: &Control,
    ) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "a disk takes only staged files"))
    }

    /// Removes what an upload has left beside a file of this size, if it was killed after the file had its name.
    fn clear_up_after_upload(&self, _file: &Path, _size: u64) {}

    /// Begins to unpack into a folder. That needs links, modes and renames, which only a disk has.
    fn stage_folder(&self, _folder: &Path) -> io::Result<StagedFolder> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "members can be unpacked only to a disk"))
    }

    /// Begins many new files and folders, which are to get names below a folder that exists.
    fn stage_batch(&self, _folder: &Path) -> io::Result<Box<dyn StagedBatch>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "a batch can be staged only on a disk"))
    }

    /// Removes the batches that killed runs have left in a folder.
    fn remove_abandoned_batches(&self, _folder: &Path) {}

    /// Gives a folder a time and a mode, as far as the store keeps them.
    fn set_time_and_mode(&self, _folder: &Path, _time_and_mode: TimeAndMode) {}

    /// Makes a folder and those above it, unless they exist or the store has no folders.
    fn make_folder(&self, folder: &Path) -> io::Result<()>;

    /// Like [`Self::make_folder`], for a folder that must exist even while it holds nothing.
    fn make_empty_folder(&self, folder: &Path) -> io::Result<()> {
        self.make_folder(folder)
    }

    /// Like [`Self::make_folder`], but a new folder is open only to its owner from its first moment.
    fn make_private_folder(&self, folder: &Path) -> io::Result<()> {
        self.make_folder(folder)
    }

    /// Fails if no file can be made in the folder. The check leaves nothing there.
    fn check_writable(&self, folder: &Path) -> io::Result<()>;

    /// Renames a file or a folder within the store, so that it survives a power cut. A name that is taken gives
    /// [`io::ErrorKind::AlreadyExists`], and keeps what it holds.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Gives a file a second name, which survives a power cut. Many stores cannot, or not in every folder.
    fn link(&self, file: &Path, new_name: &Path) -> io::Result<()>;

    /// Makes a file, or the names in a folder, survive a power cut, and has the next reading come from storage
    /// and not from a cache. This writes nothing new, so it also serves where nothing may be written.
    fn flush(&self, path: &Path) -> io::Result<()>;

    /// Like [`Self::flush`], for many paths below a folder that are about to be read. A store may know a faster
    /// way than one by one. The caller's core is lent while this waits.
    fn flush_all(&self, _folder: &Path, paths: &FilesAndFolders, cores: &Cores) -> io::Result<()> {
        cores.lend(|| paths.files.iter().chain(&paths.folders).try_for_each(|path| self.flush(path)))
    }

    /// Fails if the names in a folder may not be removed. The check changes nothing.
    fn check_removable(&self, folder: &Path) -> io::Result<()>;

    /// Makes a symbolic link under a free name, which survives a power cut.
    fn make_symlink(&self, _path: &Path, _target: &Path) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "links can be made only on a disk"))
    }

    /// Fails if the folder holds anything.
    fn remove_empty_folder(&self, folder: &Path) -> io::Result<()>;

    fn remove_file(&self, path: &Path) -> io::Result<()>;

    /// Removes a file unless it has been written to since it had this status. See [`is_changed_since_read`].
    fn remove_as_read(&self, path: &Path, read: &Status) -> io::Result<()> {
        // A file on a disk also gets a new version when another of its names is removed.
        if self.stat(path, Links::Keep)?.has_size_and_time_of(read) {
            self.remove_file(path)
        } else {
            Err(changed_since_read())
        }
    }
}

/// An opened file, which any number of threads may read at once.
pub trait OpenFile: Send + Sync {
    /// Returns the file's current status, whatever has become of its name.
    fn status(&self) -> io::Result<Status>;

    /// Fills the whole buffer, or fails.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    /// Says that this range is about to be read, from its start. A disk notices that by itself.
    fn read_ahead(&self, _range: Range<u64>) {}

    /// Whether the store has said, a moment ago, that the file's name still leads to this version.
    fn is_known_to_be_current(&self) -> bool {
        false
    }
}
