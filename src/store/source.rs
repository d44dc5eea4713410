//! Positioned reads of one file, which are counted, can be cancelled, and remember their first failure.

use std::{io, path::Path, sync::OnceLock};

use super::{Links, Location, Object, PARTIAL_SUFFIX, Span, Status, whole_file_hasher::WholeFileHasher};
use crate::{
    model::{Algorithms, Digests, Fault},
    threads::Meter,
};

pub struct Source<'m> {
    file: Box<dyn Object>,
    /// As it was when it was opened.
    pub status: Status,
    pub meter: &'m Meter,
    /// The first failed read. Decoders may dress it up as bad data, so it is kept here too.
    failure: OnceLock<Fault>,
    hasher: Option<WholeFileHasher>,
}

impl<'m> Source<'m> {
    pub fn open(path: &Path, meter: &'m Meter) -> Result<Self, Fault> {
        Self::open_with(path, Links::Follow, meter)
    }

    pub fn open_without_following(path: &Path, meter: &'m Meter) -> Result<Self, Fault> {
        Self::open_with(path, Links::Keep, meter)
    }

    fn open_with(path: &Path, links: Links, meter: &'m Meter) -> Result<Self, Fault> {
        let file = Location::of(path).open(links).map_err(Fault::io)?;
        let status = file.status().map_err(Fault::io)?;
        if !status.is_file() {
            return Err(Fault::io("it is not a regular file"));
        }
        Ok(Self { file, status, meter, failure: OnceLock::new(), hasher: None })
    }

    /// The whole of a small file, such as a checksum list.
    pub fn read_all(path: &Path, limit: u64, meter: &Meter) -> Result<Vec<u8>, Fault> {
        let source = Source::open(path, meter)?;
        if source.size() > limit {
            return Err(Fault::limit(format!("it is larger than {}", crate::model::text::size(limit))));
        }
        source.read_range(0, source.size() as usize)
    }

    /// These digests of a whole file, and its status.
    pub fn digests(path: &Path, algorithms: Algorithms, meter: &Meter) -> Result<(Digests, Status), Fault> {
        let mut source = Source::open(path, meter)?;
        source.hash_whole_file(algorithms);
        meter.expect(source.size());
        let digests = source.tapped_digests()?;
        source.check_unchanged(path).map(|()| (digests, source.status))
    }

    pub fn size(&self) -> u64 {
        self.status.size
    }

    pub fn span(&self) -> Span<'_> {
        Span::new(self, Vec::new())
    }

    /// Up to `length` bytes from `offset`; fewer only at the end of the file.
    pub fn read_range(&self, offset: u64, length: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; self.size().saturating_sub(offset).min(length as u64) as usize];
        self.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    pub(super) fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> Result<(), Fault> {
        let read = self.meter.control.check().and_then(|()| {
            self.file.read_exact_at(buffer, offset).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => Fault::unstable(),
                _ => Fault::io(format!("reading at byte {offset} failed: {error}")),
            })
        });
        read.inspect_err(|fault| _ = self.failure.set(fault.clone()))?;
        self.meter.count(buffer.len() as u64);
        if let Some(hasher) = &self.hasher {
            hasher.feed(buffer, offset);
        }
        Ok(())
    }

    /// Hashes the file's own bytes as they are read for other purposes.
    pub fn hash_whole_file(&mut self, algorithms: Algorithms) {
        self.hasher = (!algorithms.is_empty()).then(|| WholeFileHasher::new(algorithms, self.size()));
    }

    /// The digests that [`Self::hash_whole_file`] asked for, after reading whatever the hasher has not seen.
    pub fn tapped_digests(&self) -> Result<Digests, Fault> {
        let Some(hasher) = &self.hasher else { return Ok(Digests::default()) };
        let mut buffer = Vec::new();
        while let Some(gap) = hasher.next_gap() {
            buffer.resize((gap.end - gap.start) as usize, 0);
            self.read_exact_at(&mut buffer, gap.start)?;
        }
        Ok(hasher.finish())
    }

    /// Fails if any read failed.
    pub fn check_reads(&self) -> Result<(), Fault> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Fails if any read failed, or if `path` no longer leads to the file as it was opened.
    pub fn check_unchanged(&self, path: &Path) -> Result<(), Fault> {
        let status = Location::of(path).stat();
        // Nobody else writes a staged file, and rclone changes its time whenever it is read before its upload.
        let is_staged = path.as_os_str().as_encoded_bytes().ends_with(PARTIAL_SUFFIX.as_bytes());
        if is_staged && status.as_ref().is_ok_and(|status| status.size == self.size()) {
            return self.check_reads();
        }
        self.check_status(status)
    }

    /// Fails if any read failed, or if the file was written to since it was opened.
    pub fn check_unwritten(&self) -> Result<(), Fault> {
        self.check_status(self.file.status())
    }

    fn check_status(&self, status: io::Result<Status>) -> Result<(), Fault> {
        self.check_reads()?;
        match status {
            Ok(status) if status.version == self.status.version => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Fault::io(error)),
            _ => Err(Fault::unstable()),
        }
    }
}
