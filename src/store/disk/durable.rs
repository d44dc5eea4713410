//! Syncs, closes and renames, each with a way round the file systems that lack the best call.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::Path,
};

use rustix::{
    fs::{CWD, RenameFlags},
    io::Errno,
};

/// Whether the file system lacks the call, as opposed to having tried it and failed.
pub fn is_unsupported(error: &io::Error) -> bool {
    Errno::from_io_error(error)
        .is_some_and(|errno| [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP].contains(&errno))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// NFS and rclone may tell only now that the bytes were not stored, and dropping the file would hide that.
pub fn close(file: File) -> io::Result<()> {
    Ok(nix::unistd::close(file)?)
}

/// Closes a file that is soon to be removed. An rclone mount stores a file that was never written to
/// only some time after it is closed, which would bring it back. One byte makes it do so at once.
pub fn close_before_removal(mut file: File) {
    let _ = file.write_all(b"\n");
}

pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On macOS that asks the drive to empty its own cache, which a network share cannot do.
        Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        synced => synced,
    }
}

/// Makes the names in a folder durable. A file system without this call offers no other way to ask.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    match sync_file(&File::open(folder)?) {
        Err(error) if is_unsupported(&error) => Ok(()),
        synced => synced,
    }
}

/// Makes the folder and those above it, each durably.
pub fn make_folders(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let above = folder_of(folder);
    if above != folder {
        make_folders(above)?;
    }
    match fs::create_dir(folder) {
        Err(error) if !folder.is_dir() => Err(error),
        _ => sync_folder(above),
    }
}

/// Renames a file or a folder in one step that fails if the new name is taken. Many disks lack it.
pub fn rename_no_replace(from: &Path, to: &Path) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
}

/// Renames a file on any disk, and fails if the new name is taken.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match rename_no_replace(from, to) {
        Err(error) if is_unsupported(&error) => {}
        renamed => return renamed,
    }
    // NFS lacks that flag, but a link never replaces either.
    match fs::hard_link(from, to) {
        Ok(()) => {
            // The file has its name, so an old name that stays is no reason to report a failure.
            let _ = fs::remove_file(from);
            return Ok(());
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(error),
        // No errno means "no links here": exFAT gives EPERM, and rclone gives EIO.
        Err(_) => {}
    }
    // Reserving the name with an empty file instead would leave that file there after a kill.
    match fs::symlink_metadata(to) {
        Err(error) if error.kind() == ErrorKind::NotFound => fs::rename(from, to),
        Err(error) => Err(error),
        Ok(_) => Err(Errno::EXIST.into()),
    }
}
