//! A 7z is a signature header, then blocks of packed data, then a header that lists the members. A block
//! usually holds many members in one compressed stream, so a 7z is read as a stream.
//!
//! The `sevenz-rust2` crate, which these files call "the crate", parses the header. We check the header
//! before it does, decode the usual methods ourselves, and account for the bytes that it passes over.
//! "7zFormat" is `DOC/7zFormat.txt` in the LZMA SDK, which calls a block a folder.

mod block_reader;
mod blocks;
mod errors;
mod filter;
mod header;
mod header_input;
mod members;
mod outline;
mod signature;
mod stream;

pub(super) use signature::starts_7z;
pub(super) use stream::open;
