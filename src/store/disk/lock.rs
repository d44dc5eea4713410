//! Keeps two runs, or two threads, from working on one output at once.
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

/// The outputs that this process works on, in folded case. `flock` alone does not keep its threads
/// apart: some file systems lack it, and exfat-fuse locks `A.zip` and `a.zip` apart though they are one.
static RESERVED: Mutex<BTreeSet<Vec<u8>>> = Mutex::new(BTreeSet::new());

struct Reservation(Vec<u8>);

impl Reservation {
    fn new(output: &Path) -> io::Result<Self> {
        let mut folded = Vec::new();
        text::fold_case(output.as_os_str().as_bytes(), &mut folded);
        if !RESERVED.lock().insert(folded.clone()) {
            return Err(busy());
        }
        Ok(Self(folded))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        RESERVED.lock().remove(&self.0);
    }
}

pub struct OutputLock {
    path: PathBuf,
    /// The lock's file was there already, and its owner is certainly gone.
    pub was_abandoned: bool,
    _file: File,
    _reservation: Reservation,
}

fn busy() -> io::Error {
    io::Error::new(ErrorKind::WouldBlock, "another run is writing it")
}

impl OutputLock {
    /// Gives [`ErrorKind::WouldBlock`] while another run or thread has the output.
    pub fn take(output: &Path) -> io::Result<Self> {
        let reservation = Reservation::new(output)?;
        let path = partial_path(output);
        let existed = match File::create_new(&path) {
            Ok(file) => {
                durable::close_before_removal(file);
                false
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => true,
            Err(error) => return Err(error),
        };
        let no_follow = OFlags::NOFOLLOW.bits() as i32;
        let file = match File::options().read(true).write(true).custom_flags(no_follow).open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(busy()),
            opened => opened?,
        };
        let is_locked = match file.try_lock() {
            Ok(()) => true,
            Err(TryLockError::WouldBlock) => return Err(busy()),
            // This is how SMB says that another holds the lock.
            Err(TryLockError::Error(error)) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(busy());
            }
            // The lock only saves work. Without it, each run still writes a file of its own.
            Err(TryLockError::Error(_)) => false,
        };
        if is_locked && !still_has_name(&file, &path)? {
            return Err(busy());
        }
        Ok(Self { path, was_abandoned: existed && is_locked, _file: file, _reservation: reservation })
    }
}

/// The last owner removes the file before it lets go, and a lock on a removed file keeps nobody out.
fn still_has_name(file: &File, path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path).and_then(|named| Ok(named.ino() == file.metadata()?.ino())) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle) => {
            Ok(false)
        }
        compared => compared,
    }
}

impl Drop for OutputLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
