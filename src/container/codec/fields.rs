//! The fields of LZ4, lzip and `.lzma` are little-endian. A file that ends in one is truncated.

use std::{fmt::Display, io::Read};

use crate::{model::Fault, store::Span};

pub fn read_array<const N: usize>(input: &mut Span) -> Result<[u8; N], Fault> {
    if input.remaining() < N as u64 {
        return Err(cut_off());
    }
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub fn read_u32(input: &mut Span) -> Result<u32, Fault> {
    read_array(input).map(u32::from_le_bytes)
}

pub fn read_u64(input: &mut Span) -> Result<u64, Fault> {
    read_array(input).map(u64::from_le_bytes)
}

pub fn cut_off() -> Fault {
    Fault::truncated("the compressed data")
}

pub fn corrupt(cause: impl Display) -> Fault {
    Fault::malformed(format!("the compressed data is corrupt ({cause})"))
}
