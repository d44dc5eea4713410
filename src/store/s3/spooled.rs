//! A store takes an object's bytes only in order, and shows none of them before it has all. So a staged file is
//! written and checked in the temporary folder, and publishing uploads it and reads it back from the store.
//!
//! The temporary file has no name, so not even a kill leaves it behind.

use std::{
    env,
    fs::File,
    io,
    os::{fd::AsRawFd, unix::fs::FileExt},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use parking_lot::Mutex;

use super::{key::ObjectKey, listing, marker::UploadMarker, upload::Upload};
use crate::{
    model::text,
    store::{
        staged::{SpareCheck, StagedFile},
        status::Version,
        time_and_mode::TimeAndMode,
    },
    threads::Control,
};

pub struct SpooledObject {
    object: ObjectKey,
    spool: File,
    /// The path by which this process can open the spool once more.
    spool_path: PathBuf,
    time_and_mode: Mutex<TimeAndMode>,
    is_spare: OnceLock<SpareCheck>,
    marker: UploadMarker,
    control: Control,
}

impl SpooledObject {
    pub fn create(path: &Path, control: &Control) -> io::Result<Self> {
        let spool = tempfile::tempfile().map_err(in_temporary_folder)?;
        Ok(Self {
            object: ObjectKey::of(path)?,
            spool_path: format!("/dev/fd/{}", spool.as_raw_fd()).into(),
            spool,
            time_and_mode: Mutex::default(),
            is_spare: OnceLock::new(),
            marker: UploadMarker::place(path, control)?,
            control: control.clone(),
        })
    }

    fn upload(&self, replaces: Option<Version>) -> io::Result<()> {
        let upload = Upload {
            object: &self.object,
            size: self.spool.metadata()?.len(),
            time_and_mode: *self.time_and_mode.lock(),
            replaces,
            is_spare: &|| self.is_spare.get().is_none_or(|is_spare| is_spare()),
            control: &self.control,
        };
        // Every other use of the spool names its offset, so its cursor is still at the start.
        upload.run(&mut &self.spool, |_| Ok(()))
    }
}

fn in_temporary_folder(error: io::Error) -> io::Error {
    let folder = env::temp_dir();
    let message = format!("in the temporary folder {}, which TMPDIR sets: {error}", text::from_path(&folder));
    io::Error::new(error.kind(), message)
}

impl StagedFile for SpooledObject {
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.spool.write_all_at(bytes, offset).map_err(in_temporary_folder)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.spool.read_exact_at(buffer, offset).map_err(in_temporary_folder)
    }

    fn set_len(&self, length: u64) -> io::Result<()> {
        self.spool.set_len(length).map_err(in_temporary_folder)
    }

    fn keep_time_and_mode(&self, original: TimeAndMode) {
        *self.time_and_mode.lock() = original;
    }

    fn take_back_only_if(&self, is_spare: SpareCheck) {
        let _ = self.is_spare.set(is_spare);
    }

    fn was_left_over(&self) -> bool {
        self.marker.was_left_over
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }

    fn read_back(&self) -> io::Result<&Path> {
        Ok(&self.spool_path)
    }

    fn publish(self: Box<Self>) -> io::Result<()> {
        self.upload(None)
    }

    fn publish_over(self: Box<Self>) -> io::Result<()> {
        // The upload takes a while, and what is written meanwhile is in no quarantine.
        self.upload(listing::head(&self.object)?.map(|facts| facts.version))
    }
}
