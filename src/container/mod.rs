//! A container is the outer form of a package: a zip, a tar, a 7z or a folder. The code here turns each
//! into members and their bytes, and checks all that the container itself records. It never sees a manifest.
//!
//! [`Archive::open`] is the way in. To add a container, implement [`Indexed`] or [`Stream`] for it, and give
//! it a variant and a row in `kind.rs`. To add a codec for tars, follow the steps in [`codec`].

mod access;
mod archive;
pub mod codec;
mod contents;
mod fields;
mod folder;
mod kind;
mod nt_time;
mod recognition;
mod runs;
mod sevenz;
mod tar;
mod visitor;
pub mod zip;

pub use access::{Attributes, Indexed, MemberAccess, Stream};
pub use archive::Archive;
pub use contents::ContainerContents;
pub use kind::Container;
pub use recognition::{Recognised, recognise};
pub use tar::{BLOCK as TAR_BLOCK, is_header as is_tar_header, size_in_header as size_in_tar_header};
pub use visitor::{Content, Visitor, Want};
