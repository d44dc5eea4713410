//! Decompression. Each decoder reads one stream, takes exactly its bytes, and checks its checksum.

mod bzip2;
mod concatenated;
mod deflate;
mod gzip_header;
mod gzip_tail;
mod lzw;
mod skippable;
mod stepped;

use std::io::{self, BufRead, Read};

pub use bzip2::Bzip2;
pub use concatenated::Concatenated;
pub use deflate::Inflate;
pub use gzip_header::HeaderField;
pub use gzip_tail::may_start_block;
pub use stepped::{deflate64, lzma1, lzma2, window_too_large};

use crate::{
    model::{Fault, Finding, padded_start},
    store::{Source, Span, read_buffered},
    threads::Meter,
};

pub trait Decoder {
    /// Replaces the output with more, which may be empty. Returns false, and no output, after the end.
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault>;

    fn output(&self) -> &[u8];

    /// The optional fields of the stream's header, once that is read. They are given only once.
    fn take_header_fields(&mut self) -> Vec<HeaderField> {
        Vec::new()
    }

    /// Says which bytes of the input so far were passed over, although they may hold something.
    fn passed_over(&self) -> Vec<Finding> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
    Compress,
}

impl Codec {
    pub fn of_head(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0x1f, 0x9d, ..] => Some(Self::Compress),
            _ => None,
        }
    }

    /// The end of the file's content, where that can be had without decoding what comes before.
    pub fn decode_tail(self, source: &Source) -> Option<Vec<u8>> {
        match self {
            Self::Gzip => gzip_tail::decode_tail(source),
            Self::Bzip2 => bzip2::decode_tail(source),
            _ => None,
        }
    }

    pub fn decoder(self, meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        Ok(match self {
            Self::Gzip => Box::new(deflate::Gzip::default()),
            Self::Bzip2 => Box::new(Bzip2::new(&meter.cores)),
            Self::Xz => stepped::xz()?,
            Self::Zstd => stepped::zstd()?,
            Self::Compress => Box::new(lzw::Lzw::default()),
        })
    }
}

/// A decoder's output as a reader. An error repeats on every later read: it never turns into an end.
pub struct Decoded<'a, 's> {
    decoder: &'a mut dyn Decoder,
    input: &'a mut Span<'s>,
    unread: std::ops::Range<usize>,
    end: Option<Result<(), Fault>>,
}

impl<'a, 's> Decoded<'a, 's> {
    pub fn new(decoder: &'a mut dyn Decoder, input: &'a mut Span<'s>) -> Self {
        Self { decoder, input, unread: 0..0, end: None }
    }
}

impl BufRead for Decoded<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() {
            if let Some(end) = &self.end {
                return Ok(end.clone().map(|()| &[][..])?);
            }
            match self.input.source.meter.control.check().and_then(|()| self.decoder.advance(self.input)) {
                Ok(true) => self.unread = 0..self.decoder.output().len(),
                end => self.end = Some(end.map(drop)),
            }
        }
        Ok(&self.decoder.output()[self.unread.clone()])
    }

    fn consume(&mut self, amount: usize) {
        self.unread.start += amount;
    }
}

impl Read for Decoded<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

/// The `count` bits, up to 56, that start `offset` bits into `bytes`, lowest bit first.
fn low_first_bits(bytes: &[u8], offset: usize, count: u32) -> u64 {
    let word = padded_start(bytes.get(offset / 8..).unwrap_or_default());
    (u64::from_le_bytes(word) >> (offset % 8)) & ((1 << count) - 1)
}
