//! The numbers and fields of the zip format (PKWARE's APPNOTE), for the reader and the writer.

use std::io::Read;

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use crate::{model::Fault, store::Span};

pub const LOCAL_HEADER: &[u8; 4] = b"PK\x03\x04";
pub const CENTRAL_HEADER: &[u8; 4] = b"PK\x01\x02";
pub const DESCRIPTOR: &[u8; 4] = b"PK\x07\x08";
pub const END: &[u8; 4] = b"PK\x05\x06";
pub const END64: &[u8; 4] = b"PK\x06\x06";
pub const END64_LOCATOR: &[u8; 4] = b"PK\x06\x07";
const LOCAL_HEADER_BYTES: u64 = 30;
pub const CENTRAL_HEADER_BYTES: u64 = 46;

pub const STORED: u16 = 0;
pub const DEFLATED: u16 = 8;

pub const FLAG_ENCRYPTED: u16 = 1;
/// For deflate: packed at the highest level. For LZMA: the stream has an end mark.
pub const FLAG_MAXIMUM: u16 = 1 << 1;
pub const FLAG_DESCRIPTOR: u16 = 1 << 3;
pub const FLAG_UTF8: u16 = 1 << 11;

pub const EXTRA_ZIP64: u16 = 0x0001;
pub const EXTRA_NTFS: u16 = 0x000a;
pub const EXTRA_TIME: u16 = 0x5455;
pub const EXTRA_OLD_UNIX: u16 = 0x5855;
pub const EXTRA_UNICODE_PATH: u16 = 0x7075;
pub const EXTRA_OWNER: u16 = 0x7875;

pub const HOST_UNIX: u8 = 3;
/// A 32-bit field with this value stands for one in a zip64 record.
pub const IN_ZIP64: u64 = u32::MAX as u64;

/// Little-endian fields, taken from the front. Past the end they read as zero.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length.min(self.0.len())).unwrap_or_default()
    }

    pub fn number(&mut self, length: usize) -> u64 {
        self.bytes(length).iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    pub fn short(&mut self) -> u16 {
        self.number(2) as u16
    }
}

/// Each extra field's number and data.
pub fn extra_fields(extra: &[u8]) -> impl Iterator<Item = (u16, Fields<'_>)> {
    let mut rest = Fields(extra);
    std::iter::from_fn(move || {
        (rest.0.len() >= 4).then(|| {
            let (id, length) = (rest.short(), rest.short());
            (id, Fields(rest.bytes(length.into())))
        })
    })
}

/// What local and central headers have in common. One value is reused for many headers.
#[derive(Default)]
pub struct Header {
    pub flags: u16,
    pub method: u16,
    pub dos_time: u32,
    pub crc: u32,
    pub packed: u64,
    pub size: u64,
    pub host: u8,
    pub external: u32,
    pub offset: u64,
    lengths: [usize; 2],
    variable: Vec<u8>,
}

impl Header {
    /// Reads a header with this signature. Returns false if there is none here, or it is cut off.
    pub fn read(&mut self, span: &mut Span, signature: &[u8; 4]) -> Result<bool, Fault> {
        let central = signature == CENTRAL_HEADER;
        let fixed = &mut [0; CENTRAL_HEADER_BYTES as usize]
            [..if central { CENTRAL_HEADER_BYTES } else { LOCAL_HEADER_BYTES } as usize];
        if span.remaining() < fixed.len() as u64 {
            return Ok(false);
        }
        span.read_exact(fixed)?;
        let Some(mut fields) = fixed.strip_prefix(signature).map(Fields) else { return Ok(false) };
        if central {
            self.host = (fields.short() >> 8) as u8;
        }
        let _version_needed = fields.short();
        (self.flags, self.method) = (fields.short(), fields.short());
        (self.dos_time, self.crc) = (fields.number(4) as u32, fields.number(4) as u32);
        (self.packed, self.size) = (fields.number(4), fields.number(4));
        self.lengths = [fields.short().into(), fields.short().into()];
        let comment_length = usize::from(fields.short());
        let (_disk, _internal) = (fields.short(), fields.short());
        (self.external, self.offset) = (fields.number(4) as u32, fields.number(4));
        self.variable.resize(self.lengths[0] + self.lengths[1] + comment_length, 0);
        if span.remaining() < self.variable.len() as u64 {
            return Ok(false);
        }
        span.read_exact(&mut self.variable)?;
        let mut values = [self.size, self.packed, self.offset];
        if let Some(mut wide) = self.extra(EXTRA_ZIP64) {
            for value in values.iter_mut().filter(|value| **value == IN_ZIP64) {
                *value = if wide.0.is_empty() { *value } else { wide.number(8) };
            }
        }
        [self.size, self.packed, self.offset] = values;
        Ok(true)
    }

    pub fn name(&self) -> &[u8] {
        &self.variable[..self.lengths[0]]
    }

    pub fn extras(&self) -> impl Iterator<Item = (u16, Fields<'_>)> {
        extra_fields(&self.variable[self.lengths[0]..][..self.lengths[1]])
    }

    pub fn extra(&self, id: u16) -> Option<Fields<'_>> {
        self.extras().find_map(|(found, fields)| (found == id).then_some(fields))
    }

    pub fn comment(&self) -> &[u8] {
        &self.variable[self.lengths[0] + self.lengths[1]..]
    }
}

/// DOS times have no zone. They are read and written as UTC, so that no result depends on the machine.
pub fn from_dos_time(dos: u32) -> Option<Timestamp> {
    let part = |shift: u32, bits: u32| (dos >> shift & ((1 << bits) - 1)) as i8;
    let time = DateTime::new(
        1980 + i16::from(part(25, 7)),
        part(21, 4),
        part(16, 5),
        part(11, 5),
        part(5, 6),
        part(0, 5) * 2,
        0,
    );
    TimeZone::UTC.to_timestamp(time.ok()?).ok()
}

pub fn to_dos_time(time: Option<Timestamp>) -> u32 {
    let (first, last) =
        (DateTime::constant(1980, 1, 1, 0, 0, 0, 0), DateTime::constant(2107, 12, 31, 23, 59, 58, 0));
    let time = time.map_or(first, |time| TimeZone::UTC.to_datetime(time).clamp(first, last));
    let parts = [
        ((time.year() - 1980) as i8, 25),
        (time.month(), 21),
        (time.day(), 16),
        (time.hour(), 11),
        (time.minute(), 5),
        (time.second() / 2, 0),
    ];
    parts.iter().map(|&(value, shift)| (value as u32) << shift).sum()
}

/// Tenths of a microsecond from 1601, as NTFS and 7z count, to 1970.
pub const NT_EPOCH: i128 = 116_444_736_000_000_000;

pub fn from_nt_time(ticks: u64) -> Option<Timestamp> {
    let nanoseconds = (i128::from(ticks) - NT_EPOCH) * 100;
    Timestamp::new((nanoseconds / 1_000_000_000) as i64, (nanoseconds % 1_000_000_000) as i32).ok()
}

pub fn to_nt_time(time: Timestamp) -> Option<u64> {
    (time.as_nanosecond() / 100 + NT_EPOCH).try_into().ok()
}
