//! A tar is a row of 512-byte blocks: a header for each member, then its data, and at the end two blocks of
//! zeros. The reader here takes v7, ustar, GNU and pax tars, and accounts for every block.
//!
//! The loop over the blocks is ours, since that of the `tar` crate ends without an error at a cut, at a
//! zeroed header and at the first of two joined archives.
//!
//! "POSIX" in these files means the description of the `pax` utility in POSIX.1-2017.

mod blocks;
mod compressed;
mod gap;
mod header;
mod input;
mod members;
mod metadata;
mod pax;
mod plain;
mod scan;
mod sparse;

pub(super) use compressed::open_compressed;
pub use header::{BLOCK, is_header, size_in_header};
pub(super) use plain::open_plain;
