//! A file is safe only once its bytes and its name have reached the disk. The functions here sync, close
//! and rename so that a failure is reported and an existing file is not replaced. Where a file system
//! lacks the best call, they fall back to the next best. `docs/migrating.md` lists those cases.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::Path,
};

use rustix::{
    fs::{CWD, RenameFlags},
    io::Errno,
};

pub const ONLY_FOR_OWNER: u32 = 0o700;
const FOR_EVERYONE: u32 = 0o777;

/// Whether the file system lacks the call, as opposed to having tried it and failed.
pub fn is_unsupported(error: &io::Error) -> bool {
    const UNSUPPORTED: [Errno; 4] = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP];
    Errno::from_io_error(error).is_some_and(|errno| UNSUPPORTED.contains(&errno))
}

/// Returns the folder that holds `path`. A bare name lies in the working folder.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// Closes a file. NFS and rclone may report only on closing that the bytes were not stored, and dropping
/// the file would hide that error.
pub fn close(file: File) -> io::Result<()> {
    Ok(nix::unistd::close(file)?)
}

/// Closes a file that is soon to be removed. An rclone mount stores a file that was never written to
/// only some time after the file is closed, which would bring a removed file back. After a write of one
/// byte, the mount stores the file at once.
pub fn close_before_removal(mut file: File) {
    let _ = file.write_all(b"\n");
}

pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On macOS `sync_all` asks the drive to empty its own cache, which a network share cannot do.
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

/// Syncs what another program may have written, and then drops it from the page cache, which lets go only of
/// pages that are on the disk. A disk that is read-only, or that lacks the call, has nothing to sync.
pub fn flush(file: &File) -> io::Result<()> {
    match sync_file(file) {
        Err(error) if is_unsupported(&error) || error.kind() == ErrorKind::ReadOnlyFilesystem => {}
        synced => synced?,
    }
    crate::platform::drop_from_cache(file);
    Ok(())
}

/// Makes the folder and those above it, each durably.
pub fn make_folders(folder: &Path) -> io::Result<()> {
    make_folder_with_mode(folder, FOR_EVERYONE)
}

/// The umask narrows the mode. The folders above get the usual one.
pub fn make_folder_with_mode(folder: &Path, mode: u32) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let above = folder_of(folder);
    if above != folder {
        make_folders(above)?;
    }
    // Another run may have made the folder meanwhile, which is as good.
    if let Err(error) = DirBuilder::new().mode(mode).create(folder)
        && !folder.is_dir()
    {
        return Err(error);
    }
    sync_folder(above)
}

/// Renames a file or a folder in one step that fails if the new name is taken. Many disks lack this call.
pub fn rename_no_replace(from: &Path, to: &Path) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
}

/// Gives each of two files or folders the name of the other, in one step. Many disks lack this call.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

/// Renames a file or a folder on any disk, and fails if the new name is taken.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match rename_no_replace(from, to) {
        Err(error) if is_unsupported(&error) => {}
        renamed => return renamed,
    }
    // NFS lacks that call, but making a hard link never replaces a file either.
    match fs::hard_link(from, to) {
        Ok(()) => {
            // The file has its name, so an old name that stays is no reason to report a failure.
            let _ = fs::remove_file(from);
            return Ok(());
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(error),
        // Any other error may mean that the disk has no hard links: exFAT gives EPERM, and rclone gives EIO.
        Err(_) => {}
    }
    rename_if_free(from, to)
}

/// This is the last resort: a file that another program makes between the two calls would be replaced.
/// Reserving the name with an empty file instead would leave that file there after a kill.
fn rename_if_free(from: &Path, to: &Path) -> io::Result<()> {
    match fs::symlink_metadata(to) {
        Err(error) if error.kind() == ErrorKind::NotFound => fs::rename(from, to),
        Err(error) => Err(error),
        Ok(_) => Err(Errno::EXIST.into()),
    }
}
