//! A zip is a row of members, each behind a local header, then a directory of them, then an end record.
//! The reader here is strict: all three must agree, and every byte of the file must be accounted for.
//!
//! The `zip` crate collapses duplicate names, accepts short members and trusts the entry count, so it only
//! serves to prove our own zips. "APPNOTE" in these files is PKWARE's ".ZIP File Format Specification", 6.3.

mod descriptor;
mod directory;
mod end;
mod entry;
mod extra;
pub mod format;
mod header;
mod legacy;
mod member;
mod methods;
mod names;
mod reader;
mod separators;
mod stray;
mod wrapped;

pub use end::ends_zip;
pub use format::starts_zip;
pub(super) use reader::open;
