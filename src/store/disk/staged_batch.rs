//! A [`DiskBatch`] stages many files and folders in one hidden folder. They share one lock, one sync of
//! their bytes and one sync of their names, where a file that is staged alone pays for all three itself.
//!
//! The hidden folder has a random name, so no two runs write into the same one. What is bound for one folder
//! is staged together, so a folder that is new takes one rename, and not one for each file.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, DirBuilder, File, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread::{self, JoinHandle},
};

use parking_lot::Mutex;

use super::{durable, lock::OutputLock, shared_sync::SharedSync};
use crate::{
    platform,
    store::{BatchFile, FilesAndFolders, Naming, PARTIAL_SUFFIX, StagedBatch, TimeAndMode, partial_path},
    threads::Cores,
};

/// The lock of a batch is `.fonds-batch-TOKEN.fonds-partial`, and its folder has `.files` before that suffix.
const BATCH_PREFIX: &str = "fonds-batch-";
/// The disk is asked to start writing whenever a file has grown by this much, so that the sync has little left.
const WRITE_BEHIND_BYTES: u64 = 8 << 20;
/// The same is asked whenever a batch has grown by this many files.
const WRITE_BEHIND_FILES: usize = 2048;
/// Another run may take a new lock for a leftover, in the moment before it is held.
const LOCK_ATTEMPTS: usize = 8;
const OWNER_MAY_WRITE: u32 = 0o200;

pub struct DiskBatch {
    /// The folder below which everything is to get its name.
    top: PathBuf,
    hidden: PathBuf,
    /// This is opened before anything is written, so that it reports every write that failed.
    sync: SharedSync,
    /// What is staged, by the folder that it is bound for.
    groups: BTreeMap<PathBuf, Group>,
    files_added: AtomicUsize,
    write_behind: Mutex<Option<JoinHandle<()>>>,
    /// The folders that have got a new name in them, and those above them.
    changed_folders: BTreeSet<PathBuf>,
    _lock: OutputLock,
}

/// The places that are bound for one folder.
struct Group {
    staged_folder: PathBuf,
    places: usize,
}

struct DiskBatchFile {
    file: File,
    time_and_mode: TimeAndMode,
    length: u64,
    /// The disk has been asked to write the bytes up to here.
    handed_over: u64,
}

impl BatchFile for DiskBatchFile {
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.length += bytes.len() as u64;
        if self.length - self.handed_over >= WRITE_BEHIND_BYTES {
            platform::start_writing(&self.file, self.handed_over);
            self.handed_over = self.length;
        }
        Ok(())
    }

    fn close(self: Box<Self>) -> io::Result<()> {
        self.time_and_mode.apply(&self.file);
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

impl DiskBatch {
    pub fn create(folder: &Path) -> io::Result<Self> {
        let (batch, lock) = take_new_lock(folder)?;
        let hidden = hidden_path(&batch, "files");
        DirBuilder::new().mode(durable::ONLY_FOR_OWNER).create(&hidden)?;
        let sync = SharedSync::open(&hidden).inspect_err(|_| _ = fs::remove_dir(&hidden))?;
        Ok(Self {
            top: folder.into(),
            hidden,
            sync,
            groups: BTreeMap::new(),
            files_added: AtomicUsize::new(0),
            write_behind: Mutex::new(None),
            changed_folders: BTreeSet::new(),
            _lock: lock,
        })
    }

    /// Has the disk write the files so far while more are added, unless it is still at that.
    fn start_writing(&self) {
        let mut running = self.write_behind.lock();
        // A handle reports each failure once. So this takes its own, and leaves the failures to the real sync.
        if running.as_ref().is_none_or(JoinHandle::is_finished)
            && let Ok(handle) = File::open(&self.hidden)
        {
            *running = thread::Builder::new().spawn(move || _ = platform::sync_file_system(&handle)).ok();
        }
    }

    /// Makes a new folder out of its group, if all that is staged there is to be published. Says whether it did.
    fn publish_group(&mut self, folder: &Path, places: usize) -> bool {
        let Some(group) = self.groups.get(folder).filter(|group| group.places == places) else {
            return false;
        };
        let is_published = fs::create_dir_all(durable::folder_of(folder)).is_ok()
            && durable::rename_no_replace(&group.staged_folder, folder).is_ok();
        if is_published {
            self.note_change(folder);
        }
        is_published
    }

    /// Any folder on the way may be new, even if another batch has made it.
    fn note_change(&mut self, folder: &Path) {
        let above = folder.ancestors().skip(1).take_while(|above| above.starts_with(&self.top));
        self.changed_folders.extend(above.chain([folder]).map(PathBuf::from));
    }
}

impl StagedBatch for DiskBatch {
    fn place(&mut self, name: &Path) -> io::Result<PathBuf> {
        let folder = durable::folder_of(name);
        let file_name = name.file_name().ok_or(ErrorKind::InvalidFilename)?;
        if let Some(group) = self.groups.get_mut(folder) {
            group.places += 1;
            return Ok(group.staged_folder.join(file_name));
        }
        let staged_folder = self.hidden.join(self.groups.len().to_string());
        fs::create_dir(&staged_folder)?;
        let staged = staged_folder.join(file_name);
        self.groups.insert(folder.into(), Group { staged_folder, places: 1 });
        Ok(staged)
    }

    fn add_folder(&self, staged: &Path) -> io::Result<()> {
        fs::create_dir(staged)
    }

    fn add_file(&self, staged: &Path, time_and_mode: TimeAndMode) -> io::Result<Box<dyn BatchFile>> {
        let file = File::create_new(staged)?;
        platform::keep_out_of_cache(&file);
        if (self.files_added.fetch_add(1, Relaxed) + 1).is_multiple_of(WRITE_BEHIND_FILES) {
            self.start_writing();
        }
        Ok(Box::new(DiskBatchFile { file, time_and_mode, length: 0, handed_over: 0 }))
    }

    fn add_symlink(&self, staged: &Path, target: &Path) -> io::Result<()> {
        symlink(target, staged)
    }

    fn sync_for_reading(&self, paths: &FilesAndFolders, cores: &Cores) -> io::Result<()> {
        self.sync.flush(paths, cores)
    }

    fn publish(&mut self, naming: &Naming) -> io::Result<()> {
        let folder = durable::folder_of(&naming.name);
        if !self.changed_folders.contains(folder) {
            fs::create_dir_all(folder)?;
            self.note_change(folder);
        }
        durable::rename_new(&naming.staged, &naming.name)
    }

    fn publish_all(&mut self, namings: &[Naming]) -> Vec<io::Result<()>> {
        let mut places_in: BTreeMap<&Path, usize> = BTreeMap::new();
        for naming in namings {
            *places_in.entry(durable::folder_of(&naming.name)).or_default() += 1;
        }
        // A folder comes before those in it, which would otherwise make it.
        places_in.retain(|folder, places| self.publish_group(folder, *places));
        let has_name = |naming: &Naming| places_in.contains_key(durable::folder_of(&naming.name));
        namings.iter().map(|naming| if has_name(naming) { Ok(()) } else { self.publish(naming) }).collect()
    }

    fn publish_over(&mut self, naming: &Naming, kept: &Path) -> io::Result<()> {
        self.note_change(durable::folder_of(&naming.name));
        with_leave_to_move(&naming.name, || swap(naming, kept))?;
        durable::sync_folder(durable::folder_of(kept))
    }

    fn sync_names(&self) -> io::Result<()> {
        if !self.sync.sync_at_once(self.changed_folders.len())? {
            for folder in &self.changed_folders {
                durable::sync_folder(folder)?;
            }
        }
        Ok(())
    }
}

/// Puts what is staged at its name, and what was there at `kept`.
///
/// The exchange is made from `kept`, since the old one must never lie in a batch, which the next run clears away.
fn swap(Naming { staged, name }: &Naming, kept: &Path) -> io::Result<()> {
    durable::rename_new(staged, kept)?;
    durable::sync_folder(durable::folder_of(kept))?;
    match durable::exchange(kept, name) {
        Err(error) if durable::is_unsupported(&error) => {}
        exchanged => return exchanged,
    }
    // On a disk without that call, the name is vacant for a moment.
    durable::rename_new(kept, staged)?;
    durable::rename_new(name, kept)?;
    durable::rename_new(staged, name).inspect_err(|_| _ = durable::rename_new(kept, name))
}

/// A folder can move to another only while it may be written to, and packages are often read-only.
fn with_leave_to_move(path: &Path, move_it: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let metadata = fs::symlink_metadata(path)?;
    let mode = metadata.permissions().mode();
    if !metadata.is_dir() || mode & OWNER_MAY_WRITE != 0 {
        return move_it();
    }
    let folder = File::open(path)?;
    // If the mode cannot be changed, the move has the error that matters.
    let _ = folder.set_permissions(Permissions::from_mode(mode | OWNER_MAY_WRITE));
    let moved = move_it();
    let _ = folder.set_permissions(metadata.permissions());
    moved
}

impl Drop for DiskBatch {
    fn drop(&mut self) {
        if let Some(write_behind) = self.write_behind.get_mut().take() {
            let _ = write_behind.join();
        }
        let _ = fs::remove_dir_all(&self.hidden);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_batch_whose_run_is_gone_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let running = DiskBatch::create(folder.path()).unwrap();
        let killed = folder.path().join(format!("{BATCH_PREFIX}0"));
        fs::write(partial_path(&killed), "").unwrap();
        fs::create_dir_all(hidden_path(&killed, "files").join("0")).unwrap();
        remove_abandoned_batches(folder.path());
        assert!(running.hidden.exists());
        drop(running);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn only_what_is_asked_for_is_published_and_nothing_is_replaced() {
        let top = tempfile::tempdir().unwrap();
        let mut batch = DiskBatch::create(top.path()).unwrap();
        let names = ["new/deep/a", "new/a", "new/b", "part/a", "old/a", "old/b", "part/unproven"];
        let namings = names.map(|name| {
            let name = top.path().join(name);
            let staged = batch.place(&name).unwrap();
            batch.add_file(&staged, TimeAndMode::default()).unwrap().close().unwrap();
            Naming { staged, name }
        });
        fs::create_dir(top.path().join("old")).unwrap();
        fs::write(top.path().join("old/a"), "old").unwrap();

        let results: Vec<bool> = batch.publish_all(&namings[..6]).iter().map(Result::is_ok).collect();
        assert_eq!(results, [true, true, true, true, false, true]);
        let sizes = namings.map(|naming| fs::metadata(naming.name).ok().map(|file| file.len()));
        assert_eq!(sizes, [Some(0), Some(0), Some(0), Some(0), Some(3), Some(0), None]);
    }
}
