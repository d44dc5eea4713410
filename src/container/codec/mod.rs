//! A [`Codec`] is a kind of compression in which a tar can be wrapped. Its [`Decoder`] reads one stream,
//! takes exactly that stream's bytes, and checks the stream's checksum. Zip and 7z use the same decoders.
//!
//! `docs/dev/architecture.md` has the steps for adding one.

pub mod bzip2;
pub mod gzip;
pub mod lz4;
pub mod lzip;
pub mod lzma;
pub mod lzma_alone;
pub mod lzw;
pub mod skippable;
pub mod zstd;

mod bits;
mod concatenated;
mod decoder;
mod deflate;
mod deflate64;
mod fields;
mod stepped;

pub use self::{
    concatenated::Concatenated,
    decoder::{Codec, Decoded, Decoder, StreamState, window_too_large},
    deflate::Inflate,
    deflate64::deflate64_decoder,
    gzip::may_start_block,
    stepped::{SliceDecoder, SliceStep, stepped_decoder},
};
