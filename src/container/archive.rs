//! An [`Archive`] is a package that is open for reading, whether it is a file or a folder.
//! It holds the file open, so every pass over the package reads the same file.

use std::path::Path;

use super::{
    access::{Attributes, MemberAccess},
    folder,
    kind::Container,
    recognition,
};
use crate::{
    model::{Algorithms, Digests, Fault},
    store::{Extent, Location, Source, Status},
    threads::Meter,
};

/// An opened package.
pub struct Archive<'m> {
    pub container: Container,
    path: &'m Path,
    pub meter: &'m Meter,
    /// The package's file. A folder has none.
    source: Option<Source<'m>>,
}

impl<'m> Archive<'m> {
    /// Opens a folder, or a file by its content. `whole_file` names the digests to take of the file itself.
    pub fn open(
        path: &'m Path,
        is_folder: bool,
        whole_file: Algorithms,
        extent: Extent,
        meter: &'m Meter,
    ) -> Result<Self, Fault> {
        if is_folder {
            return Ok(Self { container: Container::Folder, path, meter, source: None });
        }
        Self::of_source(path, Source::open(path, extent, meter)?, whole_file)
    }

    /// Like [`Self::open`], for a file that is open already.
    pub fn of_source(path: &'m Path, mut source: Source<'m>, whole_file: Algorithms) -> Result<Self, Fault> {
        let meter = source.meter;
        source.hash_whole_file(whole_file);
        let container = recognition::container_of_package(path, &source)?;
        Ok(Self { container, path, meter, source: Some(source) })
    }

    /// The size of the package's file. A folder has none.
    pub fn size(&self) -> Option<u64> {
        self.source.as_ref().map(Source::size)
    }

    pub fn is_remote(&self) -> bool {
        Location::of(self.path).is_remote()
    }

    /// See [`Source::is_best_read_in_order`].
    pub fn is_best_read_in_order(&self) -> bool {
        self.source.as_ref().is_some_and(Source::is_best_read_in_order)
    }

    pub fn access(&self, attributes: Attributes) -> Result<MemberAccess<'_>, Fault> {
        match &self.source {
            Some(source) => self.container.open(self.path, source, attributes),
            None => folder::open(self.path, self.meter, attributes),
        }
    }

    /// The status of the package's file when it was opened. A folder has none.
    pub fn status(&self) -> Option<Status> {
        self.source.as_ref().map(|source| source.status)
    }

    /// The digests of the file itself that [`Self::open`] was asked for. A folder has none.
    pub fn whole_file_digests(&self) -> Result<Digests, Fault> {
        match &self.source {
            Some(source) => source.whole_file_digests(),
            None => Ok(Digests::default()),
        }
    }

    /// See [`Source::gather_crc32`].
    pub fn gather_crc32(&mut self) {
        if let Some(source) = &mut self.source {
            source.gather_crc32();
        }
    }

    /// The CRC-32 of the file itself, if it was gathered. A folder has none.
    pub fn crc32(&self) -> Option<u32> {
        self.source.as_ref()?.crc32()
    }

    /// Fails if a read failed or the file changed, since nothing that was seen can then be trusted.
    pub fn check_unchanged(&self) -> Result<(), Fault> {
        match &self.source {
            Some(source) => source.check_unchanged(self.path),
            None => Ok(()),
        }
    }
}
