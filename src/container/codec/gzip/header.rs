//! A gzip stream has a header and a trailer (RFC 1952, section 2.3.1). The header's optional
//! fields can hold anything, so they are returned, and a migration can keep them.

use std::io::{BufRead, Read};

use crate::{
    container::{codec::decoder::HeaderField, fields::FieldReader},
    model::{Fault, FaultKind, limits},
    store::Span,
};

/// The fields `ID1` and `ID2`.
pub const MAGIC: &[u8] = b"\x1f\x8b";
const METHOD_DEFLATE: u8 = 8;

/// The flag `FHCRC`.
const HAS_CRC: u8 = 1 << 1;
/// The flag `FEXTRA`.
const HAS_EXTRA: u8 = 1 << 2;
/// The flag `FNAME`.
const HAS_NAME: u8 = 1 << 3;
/// The flag `FCOMMENT`.
const HAS_COMMENT: u8 = 1 << 4;
const RESERVED_FLAGS: u8 = 0b1110_0000;

/// A longer name or comment than this is only counted.
const LONGEST_KEPT_TEXT: u64 = limits::MIB;

/// What is needed of the ten bytes with which every header starts.
struct FixedHeader {
    /// The field `CM`.
    method: u8,
    /// The field `FLG`.
    flags: u8,
}

impl FixedHeader {
    fn read(input: &mut Span) -> Result<Self, Fault> {
        let bytes: [u8; 10] = read_array(input, "the gzip header")?;
        let mut fields = FieldReader::new(&bytes);
        let _magic = fields.u16();
        let method = fields.u8();
        let flags = fields.u8();
        let _modified = fields.u32();
        let _extra_flags = fields.u8();
        let _operating_system = fields.u8();
        Ok(Self { method, flags })
    }

    fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }
}

/// The eight bytes that end a stream.
pub struct GzipTrailer {
    /// The field `CRC32`, which covers the content.
    pub crc: u32,
    /// The field `ISIZE`, which is the size of the content modulo 2³².
    pub size: u32,
}

impl GzipTrailer {
    pub fn read(input: &mut Span) -> Result<Self, Fault> {
        let bytes: [u8; 8] = read_array(input, "the gzip trailer")?;
        let mut fields = FieldReader::new(&bytes);
        Ok(Self { crc: fields.u32(), size: fields.u32() })
    }
}

/// Reads a whole header, and returns its optional fields that are not empty.
pub fn read(input: &mut Span) -> Result<Vec<HeaderField>, Fault> {
    let start = input.position();
    let header = FixedHeader::read(input)?;
    if header.method != METHOD_DEFLATE || header.has(RESERVED_FLAGS) {
        return Err(Fault::malformed("the gzip header is corrupt"));
    }
    let mut fields = Vec::new();
    if header.has(HAS_EXTRA) {
        let length = read_u16(input)?;
        let extra = input.peek(length.into())?;
        input.consume(length.into());
        if !is_bgzip_block_size(&extra) {
            fields.push(HeaderField { key: "gzip.extra", length: length.into(), value: Some(extra) });
        }
    }
    if header.has(HAS_NAME) {
        fields.push(read_text("gzip.name", input)?);
    }
    if header.has(HAS_COMMENT) {
        fields.push(read_text("gzip.comment", input)?);
    }
    if header.has(HAS_CRC) {
        check_header_crc(input, start)?;
    }
    fields.retain(|field| field.length > 0);
    Ok(fields)
}

/// bgzip notes the size of each stream in the extra field, which then says nothing about the content.
/// That subfield has the ID `BC` and a length of two bytes (see RFC 1952, section 2.3.1.1).
fn is_bgzip_block_size(extra: &[u8]) -> bool {
    matches!(extra, [b'B', b'C', 2, 0, _, _])
}

/// Reads a text that ends in a zero byte.
fn read_text(key: &'static str, input: &mut Span) -> Result<HeaderField, Fault> {
    let mut text = Vec::new();
    input.by_ref().take(LONGEST_KEPT_TEXT + 1).read_until(0, &mut text)?;
    if text.last() == Some(&0) {
        text.pop();
        return Ok(HeaderField { key, length: text.len() as u64, value: Some(text) });
    }
    let rest_without_zero = input.skip_until(0)?.saturating_sub(1);
    Ok(HeaderField { key, length: (text.len() + rest_without_zero) as u64, value: None })
}

/// The field `CRC16` holds the low half of the CRC-32 of all the header's bytes before it.
fn check_header_crc(input: &mut Span, header_start: u64) -> Result<(), Fault> {
    let header_end = input.position();
    let mut hasher = crc32fast::Hasher::new();
    // A comment can be of any length, so the header is read again in pieces.
    for start in (header_start..header_end).step_by(limits::MIB as usize) {
        let length = (header_end - start).min(limits::MIB);
        hasher.update(&input.source.read_range(start, length as usize)?);
    }
    let recorded = read_u16(input)?;
    if hasher.finalize() as u16 != recorded {
        return Err(Fault::new(FaultKind::Crc, "the gzip header does not match its CRC"));
    }
    Ok(())
}

fn read_u16(input: &mut Span) -> Result<u16, Fault> {
    Ok(u16::from_le_bytes(read_array(input, "the gzip header")?))
}

/// `what` names the bytes in the fault, if the file ends among them.
fn read_array<const N: usize>(input: &mut Span, what: &str) -> Result<[u8; N], Fault> {
    if input.remaining() < N as u64 {
        return Err(Fault::truncated(what));
    }
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
