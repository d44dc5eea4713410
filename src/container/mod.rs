//! Reads containers as members. A container never sees a manifest.
//!
//! A new container is one file that implements [`Indexed`] or [`Stream`], and a variant and a row in `kind.rs`.

pub mod codec;
mod folder;
mod kind;
mod recognition;
mod sevenz;
mod tar;
mod walk;
pub mod zip;

use std::path::Path;

pub use kind::Container;
pub use recognition::{Recognised, recognise};
pub use walk::{Content, Contents, Indexed, Stream, Visitor, Want};

use crate::{
    model::{Algorithms, Digests, Fault},
    store::{Source, Status},
    threads::Meter,
};

/// How a container gives up its members' bytes.
pub enum Access<'a> {
    /// In any order, on any number of threads. The members were listed on opening.
    Indexed(Box<dyn Indexed + 'a>, Contents),
    /// Only from start to end.
    Stream(Box<dyn Stream + 'a>),
}

/// An opened package.
pub struct Archive<'m> {
    pub container: Container,
    path: &'m Path,
    pub meter: &'m Meter,
    /// None for a folder.
    source: Option<Source<'m>>,
}

impl<'m> Archive<'m> {
    /// Opens a folder, or a file by its content. `whole_file` names digests to take of the file itself.
    pub fn open(
        path: &'m Path,
        is_folder: bool,
        whole_file: Algorithms,
        meter: &'m Meter,
    ) -> Result<Self, Fault> {
        if is_folder {
            return Ok(Self { container: Container::Folder, path, meter, source: None });
        }
        let mut source = Source::open(path, meter)?;
        source.hash_whole_file(whole_file);
        let container = recognition::of_package(path, &source)?;
        Ok(Self { container, path, meter, source: Some(source) })
    }

    pub fn size(&self) -> Option<u64> {
        self.source.as_ref().map(Source::size)
    }

    /// With `attributes`, members carry what only a migration needs, such as extended attributes.
    pub fn access(&self, attributes: bool) -> Result<Access<'_>, Fault> {
        match &self.source {
            Some(source) => self.container.open(source, attributes),
            None => folder::open(self.path, self.meter, attributes),
        }
    }

    /// None for a folder.
    pub fn status(&self) -> Option<Status> {
        self.source.as_ref().map(|source| source.status)
    }

    pub fn whole_file_digests(&self) -> Result<Digests, Fault> {
        self.source.as_ref().map_or(Ok(Digests::default()), Source::tapped_digests)
    }

    /// Fails if a read failed or the file changed: nothing that was seen can then be trusted.
    pub fn check_unchanged(&self) -> Result<(), Fault> {
        self.source.as_ref().map_or(Ok(()), |source| source.check_unchanged(self.path))
    }
}
