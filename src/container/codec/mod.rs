//! A [`Codec`] is a kind of compression in which a tar can be wrapped. Its [`Decoder`] reads one stream,
//! takes exactly that stream's bytes, and checks the stream's checksum. Zip and 7z use the same decoders.
//!
//! To add a codec for tars:
//!
//! 1. Write a file here that implements [`Codec`], and declare it below. If a library decodes from one
//!    slice into another, implement [`stepped::SliceDecoder`] for it, as `lzma.rs` does.
//! 2. In `container/kind.rs`, add a variant at the end of `Container`, and a row to `FORMATS`.

pub mod bzip2;
pub mod gzip;
pub mod lz4;
pub mod lzma;
pub mod lzw;
pub mod skippable;
pub mod zstd;

mod bits;
mod concatenated;
mod decoder;
mod deflate;
mod deflate64;
mod stepped;

pub use self::{
    concatenated::Concatenated,
    decoder::{Codec, Decoded, Decoder, window_too_large},
    deflate::Inflate,
    deflate64::deflate64_decoder,
    gzip::may_start_block,
};
