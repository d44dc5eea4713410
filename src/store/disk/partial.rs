//! On a disk, a staged file is a hidden file beside its output, and publishing renames it. Where the disk
//! takes bytes only in order, they are spooled: they wait in the temporary folder until the file is synced.
//!
//! The hidden name has a random part, the token. So no run can write to another run's file, or publish
//! that file, even where locks are missing or do not reach other machines.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek},
    os::unix::{ffi::OsStrExt, fs::FileExt},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use super::{
    durable::{self, folder_of},
    lock::OutputLock,
};
use crate::store::TimeAndMode;
use crate::{
    platform,
    store::{PARTIAL_SUFFIX, StagedFile, partial_path},
};

/// A token is this many hexadecimal digits.
const TOKEN_LENGTH: usize = 16;
/// This much of the start of a file is fetched again right after it is dropped from the cache.
const READ_AHEAD: u64 = 1 << 20;

enum WriteState {
    /// The bytes go straight to the partial file.
    InPlace(File),
    /// The file system takes bytes only in order, so they wait in the temporary folder.
    Spooled(File),
    /// The partial file holds every byte, and is closed.
    Synced,
    /// A step failed that cannot be tried again.
    Broken,
}

pub struct PartialFile {
    output: PathBuf,
    path: PathBuf,
    state: Mutex<WriteState>,
    time_and_mode: Mutex<TimeAndMode>,
    was_left_over: bool,
    _lock: OutputLock,
}

fn random_token() -> String {
    // Each half of a UUID has some fixed bits, but in different places.
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    format!("{:0TOKEN_LENGTH$x}", high ^ low)
}

/// Returns the path `.NAME.TOKEN.fonds-partial` beside the output.
fn path_with_token(output: &Path, token: &str) -> PathBuf {
    partial_path(output).with_extension(format!("{token}{PARTIAL_SUFFIX}"))
}

/// Returns the token, if this is the name of any partial file.
fn token_in(name: &OsStr) -> Option<&str> {
    let stem = name.as_bytes().strip_suffix(PARTIAL_SUFFIX.as_bytes())?;
    let token = stem.last_chunk::<TOKEN_LENGTH>()?;
    if !token.iter().all(u8::is_ascii_hexdigit) {
        return None;
    }
    str::from_utf8(token).ok()
}

/// Removes what killed runs wrote for this output, and says whether there were any bytes.
fn remove_leftovers(output: &Path) -> io::Result<bool> {
    let mut found_bytes = false;
    for entry in fs::read_dir(folder_of(output))? {
        let name = entry?.file_name();
        let Some(token) = token_in(&name) else { continue };
        // A listing may spell the name otherwise than we did, so the disk decides whose file this is.
        let leftover = path_with_token(output, token);
        if let Ok(metadata) = fs::symlink_metadata(&leftover) {
            if metadata.len() > 0 {
                found_bytes = true;
            }
            fs::remove_file(&leftover)?;
        }
    }
    Ok(found_bytes)
}

/// Whether this is how a mount such as rclone's, without a cache, refuses to go back in a file that is
/// being written.
fn takes_only_appends(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotSeekable | ErrorKind::PermissionDenied)
        || durable::is_unsupported(error)
}

/// Names the temporary folder in an error, since the user would otherwise suspect the output's disk.
fn in_temporary_folder(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::new(error.kind(), format!("in the temporary folder {}: {error}", folder.display()))
}

/// The proof must read what the disk holds, so the system is asked not to cache the file.
fn create_uncached(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    platform::keep_out_of_cache(&file);
    Ok(file)
}

fn closed() -> io::Error {
    io::Error::other("the file is no longer open for writing")
}

impl PartialFile {
    pub fn create(output: &Path) -> io::Result<Self> {
        let lock = OutputLock::take(output)?;
        // Unless their owner is certainly gone, other partial files may belong to a running job.
        let was_left_over = if lock.was_abandoned { remove_leftovers(output)? } else { false };
        let path = path_with_token(output, &random_token());
        let state = Mutex::new(WriteState::InPlace(create_uncached(&path)?));
        Ok(Self {
            output: output.into(),
            path,
            state,
            time_and_mode: Mutex::default(),
            was_left_over,
            _lock: lock,
        })
    }

    /// Runs `access` on the file that holds the bytes. If the output's disk refuses to go back, the bytes
    /// move to a spool, and `access` runs again there.
    fn with_file(&self, mut access: impl FnMut(&File) -> io::Result<()>) -> io::Result<()> {
        let mut state = self.state.lock();
        if let WriteState::InPlace(file) = &*state {
            match access(file) {
                Err(error) if takes_only_appends(&error) => self.move_to_spool(&mut state)?,
                result => return result,
            }
        }
        match &*state {
            WriteState::Spooled(spool) => access(spool).map_err(in_temporary_folder),
            WriteState::InPlace(_) | WriteState::Synced | WriteState::Broken => Err(closed()),
        }
    }

    fn move_to_spool(&self, state: &mut WriteState) -> io::Result<()> {
        // Such a mount lets a file be read only once it is closed.
        if let WriteState::InPlace(file) = std::mem::replace(state, WriteState::Broken) {
            durable::close(file)?;
        }
        let mut spool = tempfile::tempfile().map_err(in_temporary_folder)?;
        io::copy(&mut File::open(&self.path)?, &mut spool)?;
        fs::remove_file(&self.path)?;
        *state = WriteState::Spooled(spool);
        Ok(())
    }

    fn sync_and_close(&self, file: File) -> io::Result<()> {
        self.time_and_mode.lock().apply(&file);
        durable::sync_file(&file)?;
        durable::close(file)
    }

    /// Makes the partial file anew, and writes the spooled bytes to it in order.
    fn copy_from_spool(&self, mut spool: File) -> io::Result<File> {
        let mut file = create_uncached(&self.path)?;
        spool.rewind()?;
        io::copy(&mut spool, &mut file)?;
        Ok(file)
    }
}

impl StagedFile for PartialFile {
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.with_file(|file| file.write_all_at(bytes, offset))
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.with_file(|file| file.read_exact_at(buffer, offset))
    }

    fn set_len(&self, length: u64) -> io::Result<()> {
        self.with_file(|file| file.set_len(length))
    }

    fn keep_time_and_mode(&self, original: TimeAndMode) {
        *self.time_and_mode.lock() = original;
    }

    fn was_left_over(&self) -> bool {
        self.was_left_over
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.state.lock();
        // The state stays broken if any step fails, because a second sync could pass with bytes lost.
        match std::mem::replace(&mut *state, WriteState::Broken) {
            WriteState::InPlace(file) => self.sync_and_close(file)?,
            WriteState::Spooled(spool) => self.sync_and_close(self.copy_from_spool(spool)?)?,
            WriteState::Synced => {}
            WriteState::Broken => return Err(closed()),
        }
        *state = WriteState::Synced;
        Ok(())
    }

    fn read_back(&self) -> io::Result<&Path> {
        self.sync()?;
        let mut file = File::open(&self.path)?;
        platform::drop_from_cache(&file);
        // A small file is fetched again here, while the caller waits for the disk anyway.
        let length = file.metadata()?.len().min(READ_AHEAD);
        file.read_exact(&mut vec![0; length as usize])?;
        Ok(&self.path)
    }

    fn publish(self: Box<Self>) -> io::Result<()> {
        self.sync()?;
        durable::rename_new(&self.path, &self.output)?;
        if let Err(error) = durable::sync_folder(folder_of(&self.output)) {
            // A name that may not survive a power cut must not be taken for done.
            let _ = fs::remove_file(&self.output);
            return Err(error);
        }
        Ok(())
    }

    fn publish_over(self: Box<Self>) -> io::Result<()> {
        self.sync()?;
        fs::rename(&self.path, &self.output)?;
        durable::sync_folder(folder_of(&self.output))
    }
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        if let WriteState::InPlace(file) = std::mem::replace(self.state.get_mut(), WriteState::Broken) {
            durable::close_before_removal(file);
        }
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staged(output: &Path, bytes: &[u8]) -> Box<PartialFile> {
        let file = Box::new(PartialFile::create(output).unwrap());
        file.write_all_at(bytes, 0).unwrap();
        file
    }

    #[test]
    fn a_name_that_is_taken_meanwhile_keeps_what_it_holds() {
        let folder = tempfile::tempdir().unwrap();
        let output = folder.path().join("a.zip");
        let file = staged(&output, b"ours");
        fs::write(&output, "theirs").unwrap();
        assert_eq!(file.publish().unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&output).unwrap(), b"theirs");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn names_that_a_disk_may_take_for_one_are_staged_in_turn() {
        let folder = tempfile::tempdir().unwrap();
        for (first, second) in [("A.zip", "a.zip"), ("\u{e9}.zip", "e\u{301}.zip")] {
            let file = staged(&folder.path().join(first), b"first");
            let refusal = PartialFile::create(&folder.path().join(second)).err().unwrap();
            assert_eq!(refusal.kind(), ErrorKind::WouldBlock);
            drop(file);
            staged(&folder.path().join(second), b"second").publish().unwrap();
            assert_eq!(fs::read(folder.path().join(second)).unwrap(), b"second");
        }
    }

    #[test]
    fn only_this_outputs_leftovers_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let output = folder.path().join("a.zip");
        let ours = path_with_token(&output, &random_token());
        let other = path_with_token(&folder.path().join("b.zip"), &random_token());
        for path in [&partial_path(&output), &ours, &other] {
            fs::write(path, "bytes").unwrap();
        }
        assert!(staged(&output, b"new").was_left_over());
        assert!(!ours.exists() && other.exists());
    }
}
