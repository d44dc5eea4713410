//! A [`StagedBatch`] stages many files and folders in one hidden folder. They share one lock, one sync of
//! their bytes and one sync of their names, where a file that is staged alone pays for all three itself.
//!
//! The hidden folder has a random name, so no two runs write into the same one.

use std::{
    collections::BTreeSet,
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, symlink},
    path::{Path, PathBuf},
};

use super::{durable, lock::OutputLock};
use crate::{
    platform,
    store::{PARTIAL_SUFFIX, TimeAndMode, partial_path},
};

/// The lock of a batch is `.fonds-batch-TOKEN.fonds-partial`, and its folder has `.files` before that suffix.
const BATCH_PREFIX: &str = "fonds-batch-";
/// Up to this many files are synced one by one, which does not wait for the writes of other programs.
const MOST_SINGLE_SYNCS: usize = 4;
/// The disk is asked to start writing whenever a file has grown by this much, so that the sync has little left.
const WRITE_BEHIND_BYTES: u64 = 8 << 20;
/// Another run may take a new lock for a leftover, in the moment before it is held.
const LOCK_ATTEMPTS: usize = 8;
const ONLY_FOR_OWNER: u32 = 0o700;

/// Dropping it discards whatever was not published.
pub struct StagedBatch {
    hidden: PathBuf,
    /// This is opened before anything is written, so that a sync through it reports every write that failed.
    handle: File,
    /// The folders that have got a new name in them.
    changed_folders: BTreeSet<PathBuf>,
    _lock: OutputLock,
}

/// A file of a batch, while its bytes arrive.
pub struct BatchFile {
    file: File,
    length: u64,
    /// The disk has been asked to write the bytes up to here.
    handed_over: u64,
}

impl BatchFile {
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.length += bytes.len() as u64;
        if self.length - self.handed_over >= WRITE_BEHIND_BYTES {
            platform::start_writing(&self.file, self.handed_over);
            self.handed_over = self.length;
        }
        Ok(())
    }

    pub fn close(self, time_and_mode: TimeAndMode) -> io::Result<()> {
        time_and_mode.apply(&self.file);
        durable::close(self.file)
    }
}

/// Returns a hidden path that belongs to the batch of this name.
fn hidden_path(batch: &Path, extension: &str) -> PathBuf {
    partial_path(&batch.with_extension(extension))
}

fn take_new_lock(folder: &Path) -> io::Result<(PathBuf, OutputLock)> {
    let mut attempts_left = LOCK_ATTEMPTS;
    loop {
        let batch = folder.join(format!("{BATCH_PREFIX}{}", uuid::Uuid::new_v4().simple()));
        attempts_left -= 1;
        match OutputLock::take(&batch) {
            Err(error) if error.kind() == ErrorKind::WouldBlock && attempts_left > 0 => {}
            lock => return Ok((batch, lock?)),
        }
    }
}

/// Removes the batches in a folder whose runs are certainly gone. What cannot be removed stays hidden.
pub fn remove_abandoned_batches(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_str().and_then(|name| name.strip_prefix('.')?.strip_suffix(PARTIAL_SUFFIX));
        let Some(name) = name.filter(|name| name.starts_with(BATCH_PREFIX) && !name.contains('.')) else {
            continue;
        };
        let batch = folder.join(name);
        if let Ok(lock) = OutputLock::take(&batch)
            && lock.was_abandoned
        {
            // Locks may not reach other machines. After this rename, a run that is still alive there cannot
            // publish a folder that is half removed.
            let abandoned = hidden_path(&batch, "abandoned");
            let _ = fs::rename(hidden_path(&batch, "files"), &abandoned);
            let _ = fs::remove_dir_all(&abandoned);
        }
    }
}

impl StagedBatch {
    pub(super) fn create(folder: &Path) -> io::Result<Self> {
        let (batch, lock) = take_new_lock(folder)?;
        let hidden = hidden_path(&batch, "files");
        DirBuilder::new().mode(ONLY_FOR_OWNER).create(&hidden)?;
        let handle = File::open(&hidden).inspect_err(|_| _ = fs::remove_dir(&hidden))?;
        Ok(Self { hidden, handle, changed_folders: BTreeSet::new(), _lock: lock })
    }

    /// Returns the path at which the thing of this number is staged. The methods that add something take
    /// this path or one below it, and fail if that is taken.
    pub fn place(&self, number: usize) -> PathBuf {
        self.hidden.join(number.to_string())
    }

    pub fn add_folder(&self, staged: &Path) -> io::Result<()> {
        fs::create_dir(staged)
    }

    pub fn add_file(&self, staged: &Path) -> io::Result<BatchFile> {
        let file = File::create_new(staged)?;
        platform::keep_out_of_cache(&file);
        Ok(BatchFile { file, length: 0, handed_over: 0 })
    }

    pub fn add_symlink(&self, staged: &Path, target: &Path) -> io::Result<()> {
        symlink(target, staged)
    }

    /// Returns once the disk holds these files and folders. The files are then dropped from the cache, so
    /// that a reading of them shows what the disk holds. They need not be staged, but must be on this disk.
    pub fn sync_for_reading(&self, files: &[PathBuf], folders: &[PathBuf]) -> io::Result<()> {
        let is_synced = self.sync_at_once(files.len() + folders.len())?;
        for path in files {
            let file = File::open(path)?;
            if !is_synced {
                durable::sync_file(&file)?;
            }
            platform::drop_from_cache(&file);
            platform::start_reading(&file);
        }
        if !is_synced {
            for folder in folders {
                durable::sync_folder(folder)?;
            }
        }
        Ok(())
    }

    /// Syncs the whole disk, if that is possible and worth it for so many files. Says whether it did.
    fn sync_at_once(&self, count: usize) -> io::Result<bool> {
        if count <= MOST_SINGLE_SYNCS {
            return Ok(false);
        }
        platform::sync_file_system(&self.handle)
    }

    /// Gives a staged file or folder its name, and makes the folders above that. A name that is taken gives
    /// [`ErrorKind::AlreadyExists`], and keeps what it holds. The name is safe only after [`Self::sync_names`].
    pub fn publish(&mut self, staged: &Path, name: &Path) -> io::Result<()> {
        let folder = durable::folder_of(name);
        if !self.changed_folders.contains(folder) {
            self.make_folders(folder)?;
        }
        durable::rename_new(staged, name)
    }

    fn make_folders(&mut self, folder: &Path) -> io::Result<()> {
        if !folder.is_dir() {
            self.make_folders(durable::folder_of(folder))?;
            // Another thread may have made the folder meanwhile, which is as good.
            fs::create_dir_all(folder)?;
        }
        self.changed_folders.insert(folder.into());
        Ok(())
    }

    /// Returns once every name that was published survives a power cut.
    pub fn sync_names(&self) -> io::Result<()> {
        if !self.sync_at_once(self.changed_folders.len())? {
            for folder in &self.changed_folders {
                durable::sync_folder(folder)?;
            }
        }
        Ok(())
    }
}

impl Drop for StagedBatch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.hidden);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_batch_whose_run_is_gone_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let running = StagedBatch::create(folder.path()).unwrap();
        let killed = folder.path().join(format!("{BATCH_PREFIX}0"));
        fs::write(partial_path(&killed), "").unwrap();
        fs::create_dir_all(hidden_path(&killed, "files").join("0")).unwrap();
        remove_abandoned_batches(folder.path());
        assert!(running.hidden.exists());
        drop(running);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
