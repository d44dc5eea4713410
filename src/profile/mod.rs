//! A BagIt profile says which of BagIt's optional parts a bag must have, and which it may have. Two formats
//! are read here into one [`BagProfile`]: that of the BagIt Profiles Specification, 1.1 to 1.4, and that of
//! APTrust's DART.
//!
//! A profile is held against a [`BagOutline`], which an audit makes of a package and `pack` of a bag that is
//! yet to be written. Nothing here does I/O, and nothing is ever fetched.

mod check;
mod dart;
mod media_types;
mod outline;
mod parse;
mod patterns;
mod profile_text;
mod rules;
mod specification;

pub use outline::{BAG_INFO, BagFile, BagOutline, IDENTIFIER_LABEL};
pub use parse::{PROFILE_BYTES, is_bagit_profile};
pub use rules::{BagProfile, ManifestRule};
