//! Three commands write what they read: `repack` migrates a package to a zip with a receipt, `pack`
//! makes a new package from a folder, and `extract` unpacks members. None of them changes its source or
//! replaces a zip or a member that exists. A zip gets its name only after it is read back and proven.
//!
//! A member's bytes go through the `placer`, which gives the member its entry, then the `zip_builder`,
//! which has them deflated, and then the `zip_writer`.

mod deflate;
mod descriptor;
pub mod dispose;
pub mod extract;
mod extract_upload;
mod failure;
mod naming;
pub mod pack;
mod placer;
mod proof;
pub mod quarantine;
pub mod rebuild;
mod receipt;
pub mod repack;
pub mod replica;
mod splice;
pub mod staged_copy;
mod staged_zip;
pub mod upload;
mod zip_builder;
mod zip_entry;
mod zip_records;
mod zip_writer;

pub use failure::failed_to;
pub use naming::leaves_folder_on_windows;
