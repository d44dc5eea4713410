//! There is one way to write a file: stage it, sync it, read it back, and only then publish it. A staged
//! file is hidden, so a run that fails or is killed never leaves half a file under the real name.
//! Publishing never replaces a file, except one that is safe in a quarantine.

use std::{
    ffi::OsString,
    fs::Permissions,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::time_and_mode::TimeAndMode;

/// The name of everything that is not published yet ends with this.
pub const PARTIAL_SUFFIX: &str = ".fonds-partial";
/// A hidden name must fit wherever the output's name does. So from this length on, the hidden name holds
/// a digest of the output's name, and not the name itself.
const LONG_NAME_BYTES: usize = 200;

/// Says whether what a new file was made from is still there. A store that can read a file back only under its name
/// asks this before it removes one that it could not read. Another run may have proven that file meanwhile, and have
/// disposed of its origin.
pub type SpareCheck = Box<dyn Fn() -> bool + Send + Sync>;

/// A new file that does not have its name yet. Dropping it discards it.
///
/// Writes may go back, because a zip's local header is known only after its member. A store that
/// takes bytes only in order keeps them in a temporary file until [`Self::sync`].
pub trait StagedFile: Send + Sync {
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;

    /// Reads what was written so far. This may come from a cache, so it proves nothing.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    fn set_len(&self, length: u64) -> io::Result<()>;

    /// Gives the file the time and the mode of its original, as far as the store keeps them. This must come
    /// before [`Self::sync`].
    fn keep_time_and_mode(&self, original: TimeAndMode);

    /// See [`SpareCheck`]. A disk never takes a file back once it has its name.
    fn take_back_only_if(&self, _is_spare: SpareCheck) {}

    /// Whether a killed run had got as far as writing bytes for the same name.
    fn was_left_over(&self) -> bool;

    /// Ends the writing, and returns once the store holds every byte.
    fn sync(&self) -> io::Result<()>;

    /// Syncs, and returns a path that reads what the store holds, past any cache that can be dropped.
    fn read_back(&self) -> io::Result<&Path>;

    /// Syncs, and gives the file its name, which survives a power cut once this returns.
    /// A name that is taken gives [`io::ErrorKind::AlreadyExists`], and keeps what it holds.
    fn publish(self: Box<Self>) -> io::Result<()>;

    /// Like [`Self::publish`], but takes the name from the file that has it, in one step.
    fn publish_over(self: Box<Self>) -> io::Result<()>;
}

/// Writes a staged file from its start, in order.
pub struct StagedWriter<'a> {
    file: &'a dyn StagedFile,
    offset: u64,
}

impl<'a> StagedWriter<'a> {
    pub fn new(file: &'a dyn StagedFile) -> Self {
        Self { file, offset: 0 }
    }
}

impl Write for StagedWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all_at(bytes, self.offset)?;
        self.offset += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes a temporary folder that no other user can look into. Dropping it removes it.
pub fn private_temporary_folder() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("fonds-").permissions(Permissions::from_mode(0o700)).tempdir()
}

/// Whether this is the name of something that is not published yet.
pub fn is_partial_name(name: &[u8]) -> bool {
    name.ends_with(PARTIAL_SUFFIX.as_bytes())
}

/// Returns the hidden name that exists while `path` is staged. A killed run leaves that name behind.
pub fn partial_path(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default();
    let mut partial = OsString::from(".");
    if name.len() < LONG_NAME_BYTES {
        partial.push(name);
    } else {
        partial.push(blake3::hash(name.as_encoded_bytes()).to_string());
    }
    partial.push(PARTIAL_SUFFIX);
    path.with_file_name(partial)
}
