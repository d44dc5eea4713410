//! An [`OutputLock`] keeps two runs, or two threads, from working on one output at once. The lock only
//! saves work: where a file system has no locks, each run still writes a hidden file of its own.
//!
//! The lock is on a file of its own, because SMB lets no second descriptor read a locked file.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use rustix::fs::OFlags;

use super::durable;
use crate::{model::text, store::partial_path};

/// This process works on these outputs, whose paths are in folded case. `flock` alone does not keep our
/// threads apart: some file systems lack it, and exfat-fuse has separate locks for `A.zip` and `a.zip`
/// though they are one file.
static RESERVED: Mutex<BTreeSet<Vec<u8>>> = Mutex::new(BTreeSet::new());

/// One output's place in [`RESERVED`]. Dropping it frees the output for other threads.
struct Reservation {
    folded_path: Vec<u8>,
}

impl Reservation {
    fn new(output: &Path) -> io::Result<Self> {
        let mut folded_path = Vec::new();
        text::fold_case(output.as_os_str().as_bytes(), &mut folded_path);
        let was_free = RESERVED.lock().insert(folded_path.clone());
        if !was_free {
            return Err(busy());
        }
        Ok(Self { folded_path })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        RESERVED.lock().remove(&self.folded_path);
    }
}

/// Dropping it removes the lock's file, and then releases the lock.
pub struct OutputLock {
    path: PathBuf,
    /// The lock's file was there already, and its owner is certainly gone.
    pub was_abandoned: bool,
    _file: File,
    _reservation: Reservation,
}

#[derive(PartialEq)]
enum LockFileOrigin {
    MadeByUs,
    FoundThere,
}

#[derive(PartialEq)]
enum FileLock {
    Held,
    /// The file system has no locks, so nothing is known of other runs.
    Unavailable,
}

impl OutputLock {
    /// Gives [`ErrorKind::WouldBlock`] while another run or thread has the output.
    pub fn take(output: &Path) -> io::Result<Self> {
        let reservation = Reservation::new(output)?;
        let path = partial_path(output);
        let origin = make_lock_file(&path)?;
        let file = open_lock_file(&path)?;
        let lock = try_lock(&file)?;
        if lock == FileLock::Held && !still_has_name(&file, &path)? {
            return Err(busy());
        }
        let was_abandoned = origin == LockFileOrigin::FoundThere && lock == FileLock::Held;
        Ok(Self { path, was_abandoned, _file: file, _reservation: reservation })
    }
}

impl Drop for OutputLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn busy() -> io::Error {
    io::Error::new(ErrorKind::WouldBlock, "another run is writing it")
}

fn make_lock_file(path: &Path) -> io::Result<LockFileOrigin> {
    match File::create_new(path) {
        Ok(file) => {
            durable::close_before_removal(file);
            Ok(LockFileOrigin::MadeByUs)
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(LockFileOrigin::FoundThere),
        Err(error) => Err(error),
    }
}

fn open_lock_file(path: &Path) -> io::Result<File> {
    let no_follow = OFlags::NOFOLLOW.bits() as i32;
    match File::options().read(true).write(true).custom_flags(no_follow).open(path) {
        // Another run has just finished and removed the file, so the caller should try again.
        Err(error) if error.kind() == ErrorKind::NotFound => Err(busy()),
        opened => opened,
    }
}

fn try_lock(file: &File) -> io::Result<FileLock> {
    match file.try_lock() {
        Ok(()) => Ok(FileLock::Held),
        Err(TryLockError::WouldBlock) => Err(busy()),
        // This is how SMB says that another run holds the lock.
        Err(TryLockError::Error(error)) if error.kind() == ErrorKind::PermissionDenied => Err(busy()),
        Err(TryLockError::Error(_)) => Ok(FileLock::Unavailable),
    }
}

/// An owner removes the file before it lets go, and a lock on a removed file keeps nobody out.
fn still_has_name(file: &File, path: &Path) -> io::Result<bool> {
    match is_same_inode(file, path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle) => {
            Ok(false)
        }
        compared => compared,
    }
}

fn is_same_inode(file: &File, path: &Path) -> io::Result<bool> {
    Ok(fs::symlink_metadata(path)?.ino() == file.metadata()?.ino())
}
