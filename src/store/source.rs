//! A [`Source`] is an open file of a package, which any number of threads may read at any offset. Every
//! read is counted, and fails once the job is cancelled. The source remembers its first failed read, so
//! that a fault of the disk is never taken for damage in the package.

use std::{io, ops::Range, path::Path, sync::OnceLock};

use super::{
    Extent, Links, Location, OpenFile, Status, file_crc::FileCrc, is_partial_name,
    whole_file_hasher::WholeFileHasher,
};
use crate::{
    model::{Algorithms, Digests, Fault, FaultKind, text},
    threads::Meter,
};

/// What an audit has not read is fetched for the file's digests and its CRC in pieces of at most this size.
const LARGEST_GAP_READ: u64 = 1 << 20;

pub struct Source<'m> {
    file: Box<dyn OpenFile + 'm>,
    /// The bytes are put together from other files, so no path leads to them.
    is_assembled: bool,
    /// The file had this status when it was opened.
    pub status: Status,
    pub extent: Extent,
    pub meter: &'m Meter,
    /// A decoder may report a failed read as bad data, so the first such fault is also kept here.
    first_failure: OnceLock<Fault>,
    hasher: Option<WholeFileHasher>,
    crc: Option<FileCrc>,
}

impl<'m> Source<'m> {
    pub fn open(path: &Path, extent: Extent, meter: &'m Meter) -> Result<Self, Fault> {
        Self::open_with(path, Links::Follow, extent, meter)
    }

    pub fn open_without_following(path: &Path, extent: Extent, meter: &'m Meter) -> Result<Self, Fault> {
        Self::open_with(path, Links::Keep, extent, meter)
    }

    fn open_with(path: &Path, links: Links, extent: Extent, meter: &'m Meter) -> Result<Self, Fault> {
        let file = Location::of(path).open(links, extent, &meter.control).map_err(Fault::of_storage)?;
        Self::of_file(file, extent, meter)
    }

    /// Reads bytes that are put together from other files. The caller checks that those do not change.
    pub fn assembled(file: impl OpenFile + 'm, meter: &'m Meter) -> Result<Self, Fault> {
        Ok(Self { is_assembled: true, ..Self::of_file(Box::new(file), Extent::Whole, meter)? })
    }

    fn of_file(file: Box<dyn OpenFile + 'm>, extent: Extent, meter: &'m Meter) -> Result<Self, Fault> {
        let status = file.status().map_err(Fault::io)?;
        if !status.is_file() {
            return Err(Fault::io("it is not a regular file"));
        }
        Ok(Self {
            file,
            is_assembled: false,
            status,
            extent,
            meter,
            first_failure: OnceLock::new(),
            hasher: None,
            crc: None,
        })
    }

    /// Reads the whole of a small file, such as a checksum list. Fails if it has more than `limit` bytes.
    pub fn read_all(path: &Path, limit: u64, meter: &Meter) -> Result<Vec<u8>, Fault> {
        let source = Source::open(path, Extent::Whole, meter)?;
        if source.size() > limit {
            return Err(Fault::limit(format!("it is larger than {}", text::size(limit))));
        }
        source.read_range(0, source.size() as usize)
    }

    /// Reads the start of a file. It is empty if the file cannot be read.
    pub fn read_start(path: &Path, length: usize, meter: &Meter) -> Vec<u8> {
        let Ok(source) = Source::open(path, Extent::Parts, meter) else { return Vec::new() };
        source.read_range(0, length).unwrap_or_default()
    }

    /// Reads a whole file, and returns these digests of it and its status. Fails if it changes meanwhile.
    pub fn digests(path: &Path, algorithms: Algorithms, meter: &Meter) -> Result<(Digests, Status), Fault> {
        Self::digests_after(path, algorithms, meter, |_| Ok(()))
    }

    /// Like [`Self::digests`], and first lets `read` at the file. What that reads in order is not read again.
    pub fn digests_after(
        path: &Path,
        algorithms: Algorithms,
        meter: &Meter,
        read: impl FnOnce(&Source) -> Result<(), Fault>,
    ) -> Result<(Digests, Status), Fault> {
        let mut source = Source::open(path, Extent::Whole, meter)?;
        source.hash_whole_file(algorithms);
        meter.expect_bytes(source.size());
        read(&source)?;
        let digests = source.whole_file_digests()?;
        source.check_unchanged(path)?;
        Ok((digests, source.status))
    }

    pub fn size(&self) -> u64 {
        self.status.size
    }

    /// Reads `length` bytes from `offset`, or fewer if the file ends before that.
    pub fn read_range(&self, offset: u64, length: usize) -> Result<Vec<u8>, Fault> {
        let available = self.size().saturating_sub(offset);
        let mut bytes = vec![0; available.min(length as u64) as usize];
        self.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    /// See [`OpenFile::read_ahead`].
    pub fn read_ahead(&self, range: Range<u64>) {
        self.file.read_ahead(range);
    }

    /// Every read goes through here, to be counted and hashed.
    pub(super) fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Fault> {
        if let Err(fault) = self.read_from_file(buffer, offset) {
            self.first_failure.get_or_init(|| fault.clone());
            return Err(fault);
        }
        self.count(buffer.len() as u64);
        if let Some(hasher) = &self.hasher {
            hasher.feed(buffer, offset);
        }
        if let Some(crc) = &self.crc {
            crc.feed(buffer, offset);
        }
        Ok(())
    }

    /// A remote store has kept to the limit on bandwidth when it fetched the bytes.
    fn count(&self, bytes: u64) {
        if self.status.is_remote { self.meter.count_without_waiting(bytes) } else { self.meter.count(bytes) }
    }

    fn read_from_file(&self, buffer: &mut [u8], offset: u64) -> Result<(), Fault> {
        self.meter.control.check()?;
        match self.file.read_exact_at(buffer, offset) {
            Ok(()) => Ok(()),
            // No read goes past the size that the file had when it was opened, so the file has shrunk.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(Fault::unstable()),
            Err(error) => match Fault::of_storage(error) {
                fault if fault.kind == FaultKind::Io => {
                    Err(Fault::io(format!("reading at byte {offset} failed: {fault}")))
                }
                fault => Err(fault),
            },
        }
    }

    /// Has the file's own bytes hashed as they are read for other purposes.
    pub fn hash_whole_file(&mut self, algorithms: Algorithms) {
        self.hasher =
            if algorithms.is_empty() { None } else { Some(WholeFileHasher::new(algorithms, self.size())) };
    }

    /// Whether reads out of order would have bytes fetched a second time, for the digests of the whole file.
    pub fn is_best_read_in_order(&self) -> bool {
        self.status.is_remote && self.hasher.is_some()
    }

    /// Reads whatever the hasher has not seen, and returns the digests that [`Self::hash_whole_file`]
    /// asked for.
    pub fn whole_file_digests(&self) -> Result<Digests, Fault> {
        let Some(hasher) = &self.hasher else { return Ok(Digests::default()) };
        let mut buffer = Vec::new();
        while let Some(gap) = hasher.first_gap() {
            self.read_ahead(gap.clone());
            buffer.resize((gap.end - gap.start).min(LARGEST_GAP_READ) as usize, 0);
            self.read_exact_at(&mut buffer, gap.start)?;
        }
        Ok(hasher.finish())
    }

    /// Has the CRC-32 of the file's own bytes gathered from the reads that follow.
    pub fn gather_crc32(&mut self) {
        self.crc = Some(FileCrc::new(self.size()));
    }

    /// Reads the few bytes that no read has touched, such as padding, and returns the file's CRC-32. No verdict
    /// rests on it, so a read that fails here only leaves it unknown.
    pub fn crc32(&self) -> Option<u32> {
        let crc = self.crc.as_ref()?;
        let mut buffer = Vec::new();
        while let Some(gap) = crc.first_gap() {
            buffer.resize((gap.end - gap.start).min(LARGEST_GAP_READ) as usize, 0);
            self.read_from_file(&mut buffer, gap.start).ok()?;
            self.count(buffer.len() as u64);
            crc.feed(&buffer, gap.start);
        }
        Some(crc.sum())
    }

    /// Fails if any read failed.
    pub fn check_reads(&self) -> Result<(), Fault> {
        match self.first_failure.get() {
            Some(fault) => Err(fault.clone()),
            None => Ok(()),
        }
    }

    /// Fails if any read failed, or if `path` no longer leads to the file as it was opened.
    pub fn check_unchanged(&self, path: &Path) -> Result<(), Fault> {
        if self.is_assembled || self.file.is_known_to_be_current() {
            return self.check_reads();
        }
        let status = Location::of(path).stat();
        // Only the size of a staged file is compared. Nobody else writes such a file, and rclone changes
        // its time whenever it is read before its upload.
        let is_staged = path.iter().any(|name| is_partial_name(name.as_encoded_bytes()));
        if is_staged && status.as_ref().is_ok_and(|status| status.size == self.size()) {
            return self.check_reads();
        }
        self.check_status(status)
    }

    /// Fails if any read failed, or if the file was written to since it was opened.
    pub fn check_unwritten(&self) -> Result<(), Fault> {
        self.check_status(self.file.status())
    }

    fn check_status(&self, current: io::Result<Status>) -> Result<(), Fault> {
        self.check_reads()?;
        let is_unchanged = match current {
            Ok(current) => current.version == self.status.version,
            Err(error) if error.kind() == io::ErrorKind::NotFound => false,
            Err(error) => return Err(Fault::io(error)),
        };
        if is_unchanged { Ok(()) } else { Err(Fault::unstable()) }
    }
}
