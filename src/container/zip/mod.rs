//! Reads zips strictly: the end record, the directory and the local headers must agree, and every
//! byte of the file must belong to one of them. The `zip` crate collapses duplicate names, accepts
//! short members and trusts the entry count, so it only serves to prove our own zips.

mod directory;
mod end;
pub mod format;
mod reader;

pub use end::ends_zip;

use super::Access;
use crate::{model::Fault, store::Source};

pub fn starts_zip(head: &[u8]) -> bool {
    [format::LOCAL_HEADER, format::END].iter().any(|signature| head.starts_with(*signature))
}

pub(super) fn open<'a>(source: &'a Source<'a>, attributes: bool) -> Result<Access<'a>, Fault> {
    let (entries, contents) = directory::read(source, attributes)?;
    Ok(Access::Indexed(Box::new(reader::Reader { source, entries }), contents))
}
