//! A [`StagedBatch`] stages many files and folders at once, so that they can share what is slow in a store,
//! such as a sync. The steps are those of a staged file: write, sync, read back, and only then publish.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::TimeAndMode;
use crate::threads::Cores;

/// New files and folders that do not have their names yet. Dropping it discards whatever was not published.
///
/// A *staged* path is one that [`Self::place`] has given, or one below that.
pub trait StagedBatch: Sync {
    /// Returns the hidden path at which to stage the file or the folder that is to get this name. Both end
    /// alike, since the name of an archive says how it is to be read.
    fn place(&mut self, name: &Path) -> io::Result<PathBuf>;

    /// A folder is added before what it holds. Like the next two methods, this fails if the path is taken.
    fn add_folder(&self, staged: &Path) -> io::Result<()>;

    /// The file gets the time and the mode as far as the store keeps them.
    fn add_file(&self, staged: &Path, time_and_mode: TimeAndMode) -> io::Result<Box<dyn BatchFile>>;

    fn add_symlink(&self, staged: &Path, target: &Path) -> io::Result<()>;

    /// Returns once the store holds these staged files and folders, and a reading of their paths shows what it
    /// holds. The caller's core is lent while this waits.
    fn sync_for_reading(&self, paths: &FilesAndFolders, cores: &Cores) -> io::Result<()>;

    /// Gives a staged file, or a folder with all that it holds, its name, and makes the folders above that. A
    /// name that is taken gives [`io::ErrorKind::AlreadyExists`], and keeps what it holds.
    fn publish(&mut self, naming: &Naming) -> io::Result<()>;

    /// Publishes each of several places, and returns the results in their order. A store may know a faster
    /// way than one by one.
    fn publish_all(&mut self, namings: &[Naming]) -> Vec<io::Result<()>> {
        namings.iter().map(|naming| self.publish(naming)).collect()
    }

    /// Like [`Self::publish`] for a name that is taken. What has it moves to the free path `kept`, and is whole
    /// at one of the two at every moment.
    fn publish_over(&mut self, naming: &Naming, kept: &Path) -> io::Result<()>;

    /// Returns once every name that was published survives a power cut.
    fn sync_names(&self) -> io::Result<()>;
}

/// A file of a batch, while its bytes arrive in order.
pub trait BatchFile {
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// A file that is dropped without this may or may not be in the batch, and must not be published.
    fn close(self: Box<Self>) -> io::Result<()>;
}

/// Something staged, and the name that it is to get.
#[derive(Clone)]
pub struct Naming {
    pub staged: PathBuf,
    pub name: PathBuf,
}

/// Paths that are synced together. A folder stands only for the names in it.
#[derive(Default)]
pub struct FilesAndFolders {
    pub files: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
}
