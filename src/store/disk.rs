//! The local file system, with whatever is mounted in it.
//!
//! Files are never mapped: a fault on network storage would kill the process.

mod durable;
mod lock;
mod partial;
mod staged_folder;

use std::{
    ffi::OsString,
    fs::{self, File, Metadata},
    io,
    os::fd::AsFd,
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, MetadataExt},
    },
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rustix::fs::{Mode, OFlags};

use self::partial::PartialFile;
pub use self::staged_folder::{MemberFile, StagedFolder};
use super::{FileId, FolderEntry, Links, Object, PARTIAL_SUFFIX, StagedFile, Status, Store, Version};
use crate::model::Kind;

pub struct Disk;

impl From<Metadata> for Status {
    fn from(metadata: Metadata) -> Self {
        let modified = (metadata.mtime(), metadata.mtime_nsec() as i32);
        let touched = (metadata.ctime(), metadata.ctime_nsec() as i32);
        Self {
            kind: Kind::of_mode(metadata.mode()),
            size: metadata.len(),
            modified: Timestamp::new(modified.0, modified.1).ok(),
            touched: Timestamp::new(touched.0, touched.1).ok(),
            mode: metadata.mode() as u16 & 0o7777,
            owner: (metadata.uid(), metadata.gid()),
            id: FileId { device: metadata.dev(), inode: metadata.ino() },
            version: Version::of((metadata.len(), metadata.ino(), modified, touched)),
        }
    }
}

impl Store for Disk {
    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.push(FolderEntry { name: entry.file_name(), status: entry.metadata().map(Status::from) });
        }
        Ok(entries)
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
    }

    fn stat(&self, path: &Path, links: Links) -> io::Result<Status> {
        match links {
            Links::Follow => fs::metadata(path).map(Status::from),
            Links::Keep => fs::symlink_metadata(path).map(Status::from),
        }
    }

    fn open(&self, path: &Path, links: Links) -> io::Result<Box<dyn Object>> {
        // Without NONBLOCK, opening a FIFO would wait for a writer.
        let mut flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, links == Links::Keep);
        Ok(Box::new(File::from(rustix::fs::open(path, flags, Mode::empty())?)))
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(path)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn attributes(&self, path: &Path) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let metadata = fs::symlink_metadata(path)?;
        let mut attributes = Vec::new();
        let mut add_number =
            |name: &str, number: u64| attributes.push((name.into(), number.to_string().into()));
        match Kind::of_mode(metadata.mode()) {
            Kind::CharacterDevice | Kind::BlockDevice => {
                add_number("SCHILY.devmajor", rustix::fs::major(metadata.rdev() as _).into());
                add_number("SCHILY.devminor", rustix::fs::minor(metadata.rdev() as _).into());
            }
            Kind::File if metadata.nlink() > 1 => add_number("SCHILY.ino", metadata.ino()),
            _ => {}
        }
        let names = match xattr::list(path) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(attributes),
            names => names?,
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

    fn stage(&self, path: &Path) -> io::Result<Box<dyn StagedFile>> {
        Ok(Box::new(PartialFile::create(path)?))
    }

    fn stage_folder(&self, folder: &Path) -> io::Result<StagedFolder> {
        StagedFolder::create(folder)
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        // The parent of a bare name is the empty path, which means the working folder.
        if folder.as_os_str().is_empty() {
            return Ok(());
        }
        durable::make_folders(folder)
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

    fn remove_empty_folder(&self, folder: &Path) -> io::Result<()> {
        fs::remove_dir(folder)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }
}

/// The files that this process's standard output and error are redirected to.
pub fn files_written_by_us() -> Vec<FileId> {
    let streams = [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    let statuses = streams.into_iter().filter_map(|stream| File::from(stream.ok()?).status().ok());
    statuses.filter(Status::is_file).map(|status| status.id).collect()
}

impl Object for File {
    fn status(&self) -> io::Result<Status> {
        self.metadata().map(Status::from)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        FileExt::read_exact_at(self, buffer, offset)
    }
}
