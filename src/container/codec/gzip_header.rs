//! The header of a gzip member (RFC 1952, section 2.3).

use std::io::{BufRead, Read};

use crate::{
    model::{Fault, FaultKind, limits},
    store::Span,
};

const WHAT: &str = "the gzip header";
const DEFLATE: u8 = 8;
const HAS_CRC: u8 = 2;
const HAS_EXTRA: u8 = 4;
const HAS_NAME: u8 = 8;
const HAS_COMMENT: u8 = 16;
const RESERVED_FLAGS: u8 = 0xe0;
/// Of a name or a comment.
const LONGEST_KEPT: u64 = limits::MIB;

/// An optional field, which can hold anything.
pub struct HeaderField {
    pub key: &'static str,
    pub length: u64,
    /// `None` if it is too long to keep.
    pub value: Option<Vec<u8>>,
}

pub fn read(input: &mut Span) -> Result<Vec<HeaderField>, Fault> {
    let start = input.position();
    let [_, _, method, flags, ..] = take::<10>(input, WHAT)?;
    if method != DEFLATE || flags & RESERVED_FLAGS != 0 {
        return Err(Fault::malformed("the gzip header is corrupt"));
    }
    let mut fields = Vec::new();
    if flags & HAS_EXTRA != 0 {
        let length = u16::from_le_bytes(take(input, WHAT)?);
        let extra = input.peek(length.into())?;
        input.consume(length.into());
        if !is_block_size(&extra) {
            fields.push(HeaderField { key: "gzip.extra", length: length.into(), value: Some(extra) });
        }
    }
    if flags & HAS_NAME != 0 {
        fields.push(read_text("gzip.name", input)?);
    }
    if flags & HAS_COMMENT != 0 {
        fields.push(read_text("gzip.comment", input)?);
    }
    if flags & HAS_CRC != 0 {
        let header = input.source.read_range(start, (input.position() - start).min(limits::MIB) as usize)?;
        if crc32fast::hash(&header) as u16 != u16::from_le_bytes(take(input, WHAT)?) {
            return Err(Fault::new(FaultKind::Crc, "the gzip header does not match its CRC"));
        }
    }
    fields.retain(|field| field.length > 0);
    Ok(fields)
}

/// bgzip notes the size of each member in it, and that says nothing about the content.
fn is_block_size(extra: &[u8]) -> bool {
    matches!(extra, [b'B', b'C', 2, 0, _, _])
}

/// A text that ends in a zero byte.
fn read_text(key: &'static str, input: &mut Span) -> Result<HeaderField, Fault> {
    let mut text = Vec::new();
    input.by_ref().take(LONGEST_KEPT + 1).read_until(0, &mut text)?;
    if text.pop_if(|last| *last == 0).is_some() {
        return Ok(HeaderField { key, length: text.len() as u64, value: Some(text) });
    }
    let rest = input.skip_until(0)?.saturating_sub(1);
    Ok(HeaderField { key, length: (text.len() + rest) as u64, value: None })
}

pub fn take<const N: usize>(input: &mut Span, what: &str) -> Result<[u8; N], Fault> {
    if input.remaining() < N as u64 {
        return Err(Fault::truncated(what));
    }
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
