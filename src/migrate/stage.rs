//! Where an output is written until it is proven, and how it then gets its name.
//!
//! The partial file doubles as the lock on its output, so a second run waits for the first, and a
//! leftover of a killed run is simply used again.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io::{self, BufWriter, ErrorKind},
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use rustix::fs::{CWD, OFlags, RenameFlags};

use super::failed_to;
use crate::{model::Fault, standard::receipt, threads::Meter};

pub const PARTIAL_SUFFIX: &str = ".fonds-partial";

pub struct Stage {
    pub file: File,
    pub partial: PathBuf,
    output: PathBuf,
    /// A killed run had got as far as writing to it.
    pub was_left_over: bool,
    is_published: bool,
}

pub fn partial_path(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default();
    let mut partial = OsString::from(".");
    // The name must fit wherever the output's does.
    partial.push(if name.len() < 200 {
        name.into()
    } else {
        OsString::from(blake3::hash(name.as_encoded_bytes()).to_string())
    });
    partial.push(PARTIAL_SUFFIX);
    path.with_file_name(partial)
}

fn open_partial(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .custom_flags(OFlags::NOFOLLOW.bits() as i32)
        .open(path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes the folder and those above it, each durably.
pub fn make_folders(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    make_folders(folder_of(folder))?;
    match fs::create_dir(folder) {
        Err(error) if !folder.is_dir() => Err(error),
        _ => File::open(folder_of(folder))?.sync_all(),
    }
}

/// Renames a file or a folder, and fails if the new name is taken.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // NFS lacks that flag, but a link never replaces either.
        Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOSYS | rustix::io::Errno::NOTSUP) => {
            fs::hard_link(from, to).and_then(|()| fs::remove_file(from))
        }
        renamed => Ok(renamed?),
    }
}

impl Stage {
    /// Waits until no other run works on `output`.
    pub fn claim(output: &Path, meter: &Meter) -> Result<Self, Fault> {
        let partial = partial_path(output);
        let failed = failed_to::<io::Error>("making the output");
        loop {
            meter.control.check()?;
            let file = match make_folders(folder_of(output)).and_then(|()| open_partial(&partial)) {
                // Another run has just cleared the empty folder away.
                Err(error)
                    if error.kind() == ErrorKind::NotFound
                        && fs::symlink_metadata(folder_of(output)).is_err() =>
                {
                    continue;
                }
                opened => opened.map_err(&failed)?,
            };
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    meter.cores.lend(|| std::thread::sleep(Duration::from_millis(50)))
                }
                Err(TryLockError::Error(error)) => return Err(failed_to("locking the output")(error)),
                Ok(()) => {
                    let status = file.metadata().map_err(&failed)?;
                    match fs::symlink_metadata(&partial).is_ok_and(|named| named.ino() == status.ino()) {
                        // Killed between a link and its unlink: this is a finished zip.
                        true if status.nlink() > 1 => fs::remove_file(&partial).map_err(&failed)?,
                        true => {
                            return Ok(Self {
                                file,
                                partial,
                                output: output.into(),
                                was_left_over: status.len() > 0,
                                is_published: false,
                            });
                        }
                        false => {}
                    }
                }
            }
        }
    }

    /// Puts the zip on disk, and drops it from the cache so that its proof reads what the disk holds.
    pub fn sync(&self, meter: &Meter) -> Result<(), Fault> {
        let sync = || {
            self.file.sync_all()?;
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::DontNeed);
            // A small zip is fetched again here, while another package has the core.
            let length = self.file.metadata()?.len().min(1 << 20);
            self.file.read_exact_at(&mut vec![0; length as usize], 0)
        };
        meter.cores.lend(sync).map_err(failed_to::<io::Error>("syncing the zip"))
    }

    /// Names the receipt first, so that no zip is ever without its own.
    pub fn publish_with(
        self,
        meter: &Meter,
        write_receipt: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
    ) -> Result<(), Fault> {
        let receipt = receipt::path_for(&self.output);
        let partial = partial_path(&receipt);
        let write = || {
            let mut writer = BufWriter::with_capacity(1 << 16, open_partial(&partial)?);
            writer.get_ref().set_len(0)?;
            write_receipt(&mut writer)?;
            let file = writer.into_inner()?;
            meter.cores.lend(|| file.sync_all())?;
            fs::rename(&partial, &receipt)
        };
        write().map_err(failed_to("writing the receipt"))?;
        self.publish(meter).inspect_err(|_| _ = fs::remove_file(&receipt))
    }

    pub fn publish(mut self, meter: &Meter) -> Result<(), Fault> {
        rename_new(&self.partial, &self.output).map_err(failed_to("naming the zip"))?;
        self.is_published = true;
        let synced = meter.cores.lend(|| File::open(folder_of(&self.output))?.sync_all());
        // A name that may not survive a power cut must not be taken for done.
        synced
            .map_err(failed_to("syncing the output folder"))
            .inspect_err(|_| _ = fs::remove_file(&self.output))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if !self.is_published {
            let _ = fs::remove_file(partial_path(&receipt::path_for(&self.output)));
            let _ = fs::remove_file(&self.partial);
        }
    }
}
