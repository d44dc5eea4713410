//! A [`Location`] is a path together with the store that the path lies in. The rest of the program asks
//! its questions about files here, and so never has to know which [`Store`] answers them.

use std::{
    ffi::OsString,
    io::{self, Read},
    path::{Path, PathBuf},
};

use rustix::io::Errno;

use super::{
    Approval, Extent, FilesAndFolders, FolderEntry, HeldListing, Links, NewFile, OpenFile, StagedBatch,
    StagedFile, StagedFolder, Status, Store, TimeAndMode, disk::Disk, s3::S3,
};
use crate::{
    model::{Fault, object_url},
    threads::{Control, Cores},
};

#[derive(Clone, Copy)]
pub struct Location<'a> {
    store: &'static dyn Store,
    path: &'a Path,
}

impl<'a> Location<'a> {
    /// This is the one place that decides which store a path means.
    pub fn of(path: &'a Path) -> Self {
        match object_url::bucket_and_key(path) {
            Some(_) => Self { store: &S3, path },
            None => Self { store: &Disk, path },
        }
    }

    /// See [`Store::is_remote`].
    pub fn is_remote(self) -> bool {
        self.store.is_remote()
    }

    /// See [`Store::can_rename`].
    pub fn can_rename(self) -> bool {
        self.store.can_rename()
    }

    /// Whether renaming could bring this to the other path, as far as the stores go.
    pub fn can_rename_to(self, other: &Path) -> bool {
        self.can_rename() && Location::of(other).can_rename()
    }

    /// Keeps one store from taking a path of another for its own.
    fn require_renaming_to(self, other: &Path) -> io::Result<()> {
        if self.can_rename_to(other) { Ok(()) } else { Err(io::ErrorKind::CrossesDevices.into()) }
    }

    /// See [`Store::may_remember_names`].
    pub fn may_remember_names(self) -> bool {
        self.store.may_remember_names(self.path)
    }

    /// See [`Store::may_remember_content`].
    pub fn may_remember_content(self) -> bool {
        self.store.may_remember_content(self.path)
    }

    /// See [`Store::check_name`].
    pub fn check_name(self) -> io::Result<()> {
        self.store.check_name(self.path)
    }

    /// See [`Store::list_ahead`].
    pub fn list_ahead(self, control: &Control) -> io::Result<HeldListing> {
        self.store.list_ahead(self.path, control)
    }

    /// See [`Store::expect_questions`].
    pub fn expect_questions(self, control: &Control) -> HeldListing {
        self.store.expect_questions(self.path, control)
    }

    /// See [`Store::is_listed_ahead`].
    pub fn is_listed_ahead(self) -> bool {
        self.store.is_listed_ahead(self.path)
    }

    /// See [`Store::open_ahead`]. The files lie below this folder.
    pub fn open_ahead(
        self,
        files: &dyn Fn() -> Vec<PathBuf>,
        extent: Extent,
        control: &Control,
    ) -> HeldListing {
        self.store.open_ahead(files, extent, control)
    }

    /// Returns what a folder holds, in the order of the names.
    pub fn list(self) -> io::Result<Vec<FolderEntry>> {
        let mut entries = self.store.list(self.path)?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// Returns the names in a folder, in any order. This costs less than [`Self::list`].
    pub fn names(self) -> io::Result<Vec<OsString>> {
        self.store.names(self.path)
    }

    /// Returns the status of what the path leads to.
    pub fn stat(self) -> io::Result<Status> {
        self.store.stat(self.path, Links::Follow)
    }

    /// Returns the status of the name itself, even if it is a symbolic link.
    pub fn stat_name(self) -> io::Result<Status> {
        self.store.stat(self.path, Links::Keep)
    }

    /// Whether the name is certainly free. Only an answer of "no such file" counts, because a path that
    /// cannot be looked at may still be there.
    pub fn is_gone(self) -> bool {
        self.stat_name().is_err_and(|error| is_no_such_file(&error))
    }

    /// Whether the name is certainly taken, if only by a link that leads nowhere.
    pub fn is_taken(self) -> bool {
        self.stat_name().is_ok()
    }

    /// Only a rebuild, which goes on after a failed read, has cause to do without a `Source`.
    pub fn open(self, links: Links, extent: Extent, control: &Control) -> io::Result<Box<dyn OpenFile>> {
        self.store.open(self.path, links, extent, control)
    }

    pub fn read_link(self) -> io::Result<PathBuf> {
        self.store.read_link(self.path)
    }

    /// Returns the absolute path without any link in it. The path must exist.
    pub fn resolve(self) -> io::Result<PathBuf> {
        self.store.resolve(self.path)
    }

    /// Returns the absolute path with its links as they are written. The path need not exist.
    pub fn absolute(self) -> PathBuf {
        self.store.absolute(self.path)
    }

    /// Returns the path by which the ledger knows this location. That is the absolute path without links,
    /// except that a link to a file keeps its own name. The path need not exist.
    pub fn key(self) -> PathBuf {
        let absolute = self.absolute();
        if self.is_remote() {
            return absolute;
        }
        if let Ok(resolved) = Location::of(&absolute).resolve()
            && Location::of(&resolved).stat().is_ok_and(|status| status.is_folder())
        {
            return resolved;
        }
        if let Some(folder) = absolute.parent()
            && let Some(name) = absolute.components().next_back()
        {
            return Location::of(folder).key().join(name);
        }
        absolute
    }

    /// See [`Store::attributes`].
    pub fn attributes(self) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.store.attributes(self.path)
    }

    /// See [`Store::time_and_mode`].
    pub fn time_and_mode(self, listed: TimeAndMode, control: &Control) -> Result<TimeAndMode, Fault> {
        self.store.time_and_mode(self.path, listed, control).map_err(Fault::of_storage)
    }

    /// Returns the free space in the nearest folder that exists at or above this path.
    pub fn free_space(self) -> Option<u64> {
        self.key().ancestors().find_map(|folder| self.store.free_space(folder).ok())
    }

    /// Begins a new file that is to get this name. See [`Store::stage`].
    pub fn stage(self, control: &Control) -> io::Result<Box<dyn StagedFile>> {
        self.store.stage(self.path, control)
    }

    /// See [`Store::upload`].
    pub fn upload(
        self,
        file: NewFile,
        content: &mut dyn Read,
        approve: Approval,
        control: &Control,
    ) -> io::Result<()> {
        self.store.upload(self.path, file, content, approve, control)
    }

    /// See [`Store::clear_up_after_upload`].
    pub fn clear_up_after_upload(self, size: u64) {
        self.store.clear_up_after_upload(self.path, size);
    }

    /// Begins to unpack into this folder, which is made if need be.
    pub fn stage_folder(self) -> io::Result<StagedFolder> {
        self.store.stage_folder(self.path)
    }

    /// See [`Store::stage_batch`].
    pub fn stage_batch(self) -> io::Result<Box<dyn StagedBatch>> {
        self.store.stage_batch(self.path)
    }

    /// See [`Store::remove_abandoned_batches`].
    pub fn remove_abandoned_batches(self) {
        self.store.remove_abandoned_batches(self.path);
    }

    /// See [`Store::set_time_and_mode`].
    pub fn set_time_and_mode(self, time_and_mode: TimeAndMode) {
        self.store.set_time_and_mode(self.path, time_and_mode);
    }

    /// Makes this folder and those above it, unless they exist.
    pub fn make_folder(self) -> io::Result<()> {
        self.store.make_folder(self.path)
    }

    /// See [`Store::make_empty_folder`].
    pub fn make_empty_folder(self) -> io::Result<()> {
        self.store.make_empty_folder(self.path)
    }

    /// See [`Store::make_private_folder`].
    pub fn make_private_folder(self) -> io::Result<()> {
        self.store.make_private_folder(self.path)
    }

    /// Makes this folder, and fails if no file can be made in it.
    pub fn make_writable_folder(self) -> io::Result<()> {
        self.make_folder()?;
        self.store.check_writable(self.path)
    }

    /// See [`Store::rename`].
    pub fn rename_to(self, to: &Path) -> io::Result<()> {
        self.require_renaming_to(to)?;
        self.store.rename(self.path, to)
    }

    /// See [`Store::link`].
    pub fn link_as(self, new_name: &Path) -> io::Result<()> {
        self.require_renaming_to(new_name)?;
        self.store.link(self.path, new_name)
    }

    /// See [`Store::flush`].
    pub fn flush(self) -> io::Result<()> {
        self.store.flush(self.path)
    }

    /// See [`Store::flush_all`].
    pub fn flush_all(self, paths: &FilesAndFolders, cores: &Cores) -> io::Result<()> {
        self.store.flush_all(self.path, paths, cores)
    }

    /// See [`Store::check_removable`].
    pub fn check_removable(self) -> io::Result<()> {
        self.store.check_removable(self.path)
    }

    /// See [`Store::make_symlink`].
    pub fn make_symlink(self, target: &Path) -> io::Result<()> {
        self.store.make_symlink(self.path, target)
    }

    /// Fails if the folder holds anything.
    pub fn remove_empty_folder(self) -> io::Result<()> {
        self.store.remove_empty_folder(self.path)
    }

    pub fn remove_file(self) -> io::Result<()> {
        self.store.remove_file(self.path)
    }

    /// See [`Store::remove_as_read`].
    pub fn remove_as_read(self, read: &Status) -> io::Result<()> {
        self.store.remove_as_read(self.path, read)
    }
}

/// Whether following a path failed because nothing is at its end, rather than by a fault.
pub fn leads_nowhere(error: &io::Error) -> bool {
    is_no_such_file(error) || Errno::from_io_error(error) == Some(Errno::LOOP)
}

fn is_no_such_file(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
