//! [`Disk`] is the store for the local file system, with whatever is mounted in it. That may be a network
//! share or a FUSE mount, so the modules below this one do not count on locks, links or atomic renames.
//!
//! Files are never mapped into memory, because a fault on network storage would then kill the process.

mod durable;
mod lock;
mod partial;
mod shared_sync;
mod staged_batch;
mod staged_folder;

use std::{
    ffi::OsString,
    fs::{self, File, Metadata},
    io,
    os::fd::{AsFd, BorrowedFd},
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, MetadataExt},
    },
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rustix::fs::{Mode, OFlags};

pub use self::staged_folder::{MemberFile, StagedFolder};
use self::{partial::PartialFile, shared_sync::SharedSync, staged_batch::DiskBatch};
use super::{
    Extent, FileId, FilesAndFolders, FolderEntry, Links, OpenFile, PARTIAL_SUFFIX, StagedBatch, StagedFile,
    Status, Store, TimeAndMode, Version,
};
use crate::{
    model::Kind,
    platform,
    threads::{Control, Cores},
};

/// These bits of a mode are the permissions, with the setuid, setgid and sticky bits.
const PERMISSION_BITS: u16 = 0o7777;

pub struct Disk;

/// A time as `stat` gives it.
#[derive(Clone, Copy, Hash)]
struct StatTime {
    seconds: i64,
    nanoseconds: i32,
}

impl StatTime {
    fn to_timestamp(self) -> Option<Timestamp> {
        Timestamp::new(self.seconds, self.nanoseconds).ok()
    }
}

impl From<Metadata> for Status {
    fn from(metadata: Metadata) -> Self {
        let modified = StatTime { seconds: metadata.mtime(), nanoseconds: metadata.mtime_nsec() as i32 };
        let touched = StatTime { seconds: metadata.ctime(), nanoseconds: metadata.ctime_nsec() as i32 };
        Self {
            kind: Kind::of_mode(metadata.mode()),
            size: metadata.len(),
            modified: modified.to_timestamp(),
            touched: touched.to_timestamp(),
            mode: metadata.mode() as u16 & PERMISSION_BITS,
            owner: (metadata.uid(), metadata.gid()),
            id: FileId { device: metadata.dev(), inode: metadata.ino() },
            // The catalogue stores versions, so these parts must keep their order and their types.
            version: Version::of((metadata.len(), metadata.ino(), modified, touched)),
            is_remote: false,
        }
    }
}

impl Store for Disk {
    fn is_remote(&self) -> bool {
        false
    }

    fn may_remember_names(&self, folder: &Path) -> bool {
        platform::may_be_fuse(folder)
    }

    /// Nothing shows whether such a mount was given a cache.
    fn may_remember_content(&self, file: &Path) -> bool {
        platform::may_be_fuse(file) && fs::metadata(file).is_ok_and(|it| platform::is_rclone_mount(it.dev()))
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        match std::path::absolute(path) {
            // Joining the components anew drops a slash at the end.
            Ok(absolute) => absolute.components().collect(),
            Err(_) => path.into(),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.push(FolderEntry { name: entry.file_name(), status: entry.metadata().map(Status::from) });
        }
        Ok(entries)
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            names.push(entry?.file_name());
        }
        Ok(names)
    }

    fn stat(&self, path: &Path, links: Links) -> io::Result<Status> {
        match links {
            Links::Follow => fs::metadata(path).map(Status::from),
            Links::Keep => fs::symlink_metadata(path).map(Status::from),
        }
    }

    fn open(&self, path: &Path, links: Links, _: Extent, _: &Control) -> io::Result<Box<dyn OpenFile>> {
        // Without NONBLOCK, opening a FIFO would wait for a writer.
        let mut flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        if links == Links::Keep {
            flags |= OFlags::NOFOLLOW;
        }
        let descriptor = rustix::fs::open(path, flags, Mode::empty())?;
        Ok(Box::new(File::from(descriptor)))
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(path)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn attributes(&self, path: &Path) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let mut attributes = numeric_attributes(&fs::symlink_metadata(path)?);
        let names = match xattr::list(path) {
            Ok(names) => names,
            Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(attributes),
            Err(error) => return Err(error),
        };
        for name in names {
            let value = xattr::get(path, &name)?.unwrap_or_default();
            attributes.push(([b"SCHILY.xattr.", name.as_bytes()].concat(), value));
        }
        Ok(attributes)
    }

    fn free_space(&self, folder: &Path) -> io::Result<u64> {
        let disk = rustix::fs::statvfs(folder)?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    fn stage(&self, path: &Path, _: &Control) -> io::Result<Box<dyn StagedFile>> {
        Ok(Box::new(PartialFile::create(path)?))
    }

    fn stage_folder(&self, folder: &Path) -> io::Result<StagedFolder> {
        StagedFolder::create(folder)
    }

    fn stage_batch(&self, folder: &Path) -> io::Result<Box<dyn StagedBatch>> {
        Ok(Box::new(DiskBatch::create(folder)?))
    }

    fn remove_abandoned_batches(&self, folder: &Path) {
        staged_batch::remove_abandoned_batches(folder);
    }

    fn set_time_and_mode(&self, folder: &Path, time_and_mode: TimeAndMode) {
        if let Ok(folder) = File::open(folder) {
            time_and_mode.apply(&folder);
        }
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        // The parent of a bare name is the empty path, which means the working folder.
        if folder.as_os_str().is_empty() {
            return Ok(());
        }
        durable::make_folders(folder)
    }

    fn make_private_folder(&self, folder: &Path) -> io::Result<()> {
        durable::make_folder_with_mode(folder, durable::ONLY_FOR_OWNER)
    }

    fn check_writable(&self, folder: &Path) -> io::Result<()> {
        // Every run uses the same name, so that a killed run's probe is cleared away by the next.
        let probe = folder.join(format!(".probe{PARTIAL_SUFFIX}"));
        match File::create_new(&probe) {
            Ok(file) => durable::close_before_removal(file),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
        let _ = fs::remove_file(probe);
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        durable::rename_new(from, to)?;
        durable::sync_folder(durable::folder_of(to))?;
        durable::sync_folder(durable::folder_of(from))
    }

    fn link(&self, file: &Path, new_name: &Path) -> io::Result<()> {
        fs::hard_link(file, new_name)?;
        durable::sync_folder(durable::folder_of(new_name))
    }

    fn flush(&self, path: &Path) -> io::Result<()> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        durable::flush(&File::from(rustix::fs::open(path, flags, Mode::empty())?))
    }

    fn flush_all(&self, folder: &Path, paths: &FilesAndFolders, cores: &Cores) -> io::Result<()> {
        SharedSync::open(folder)?.flush(paths, cores)
    }

    fn check_removable(&self, folder: &Path) -> io::Result<()> {
        Ok(rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?)
    }

    fn make_symlink(&self, path: &Path, target: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)?;
        durable::sync_folder(durable::folder_of(path))
    }

    fn remove_empty_folder(&self, folder: &Path) -> io::Result<()> {
        fs::remove_dir(folder)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }
}

/// Returns the numbers of a device, or the inode of a file that has several names, as pax records.
fn numeric_attributes(metadata: &Metadata) -> Vec<(Vec<u8>, Vec<u8>)> {
    match Kind::of_mode(metadata.mode()) {
        Kind::CharacterDevice | Kind::BlockDevice => vec![
            pax_number("SCHILY.devmajor", rustix::fs::major(metadata.rdev() as _).into()),
            pax_number("SCHILY.devminor", rustix::fs::minor(metadata.rdev() as _).into()),
        ],
        Kind::File if metadata.nlink() > 1 => vec![pax_number("SCHILY.ino", metadata.ino())],
        _ => Vec::new(),
    }
}

fn pax_number(keyword: &str, number: u64) -> (Vec<u8>, Vec<u8>) {
    (keyword.into(), number.to_string().into())
}

/// Returns the files that this process's standard output and standard error are redirected to.
pub fn files_written_by_us() -> Vec<FileId> {
    let mut files = Vec::new();
    for stream in [io::stdout().as_fd(), io::stderr().as_fd()] {
        if let Ok(status) = status_of_stream(stream)
            && status.is_file()
        {
            files.push(status.id);
        }
    }
    files
}

fn status_of_stream(stream: BorrowedFd) -> io::Result<Status> {
    File::from(stream.try_clone_to_owned()?).status()
}

impl OpenFile for File {
    fn status(&self) -> io::Result<Status> {
        self.metadata().map(Status::from)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        FileExt::read_exact_at(self, buffer, offset)
    }
}
