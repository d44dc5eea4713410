//! Many small files share one sync of their file system, where that is as safe as a sync of each. They are
//! then dropped from the cache, so that a proof reads what the disk holds.

use std::{
    fs::File,
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use super::durable;
use crate::{platform, store::FilesAndFolders, threads::Cores};

/// Up to this many files are synced one by one, which does not wait for the writes of other programs.
const MOST_SINGLE_SYNCS: usize = 4;
/// Each thread takes this many files at a time.
const FILES_PER_TURN: usize = 256;
/// No more than this is fetched ahead of a proof. More might leave the cache again before it is read.
const MOST_BYTES_AHEAD: u64 = 512 << 20;

/// An open folder, through which its file system is synced.
pub struct SharedSync {
    handle: File,
    device: u64,
}

impl SharedSync {
    /// A sync reports every write to the file system that has failed since this call.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let handle = File::open(folder)?;
        Ok(Self { device: handle.metadata()?.dev(), handle })
    }

    /// See [`crate::store::Store::flush_all`].
    pub fn flush(&self, paths: &FilesAndFolders, cores: &Cores) -> io::Result<()> {
        let is_synced = cores.lend(|| self.sync_at_once(paths.files.len() + paths.folders.len()))?;
        let bytes_ahead = AtomicU64::new(0);
        let flush_file = |path: &PathBuf| {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            if !is_synced || metadata.dev() != self.device {
                durable::sync_file(&file)?;
            }
            platform::drop_from_cache(&file);
            // The disk is much faster when it is asked for many small files at once.
            let length = metadata.len().min(platform::BYTES_READ_AHEAD);
            if bytes_ahead.fetch_add(length, Relaxed) < MOST_BYTES_AHEAD {
                platform::start_reading(&file);
            }
            io::Result::Ok(())
        };
        if !is_synced {
            return cores.lend(|| {
                paths.files.iter().try_for_each(flush_file)?;
                paths.folders.iter().try_for_each(|folder| durable::sync_folder(folder))
            });
        }
        let turns: Vec<&[PathBuf]> = paths.files.chunks(FILES_PER_TURN).collect();
        cores.share(&turns, || (), |(), turn| turn.iter().try_for_each(flush_file))?;
        Ok(())
    }

    /// Syncs the whole file system, if that is possible and worth it for so many files. Says whether it did.
    pub fn sync_at_once(&self, count: usize) -> io::Result<bool> {
        if count <= MOST_SINGLE_SYNCS {
            return Ok(false);
        }
        platform::sync_file_system(&self.handle)
    }
}
