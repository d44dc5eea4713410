//! Each member of a package becomes one entry of a zip. The code here decides what the entry's two
//! headers say of the member: its name, mode, time, owner and sizes. The headers depend only on the
//! member and its data, and never on the machine or its time zone.

use bstr::ByteSlice;
use jiff::Timestamp;

use super::zip_records::{
    CentralHeader, CommonFields, LocalHeader, NtfsField, OwnerField, UnixTimeField, VERSION_FOR_DEFLATE,
    VERSION_FOR_ZIP64, Zip64Field, value_or_zip64_mark,
};
use crate::{
    container::zip::format::{self, IN_ZIP64},
    model::{Kind, Member},
};

/// A member without permissions of its own gets these: the first if it is a file, and else the second.
const USUAL_FILE_PERMISSIONS: u16 = 0o644;
const USUAL_OTHER_PERMISSIONS: u16 = 0o755;
/// The external attributes hold the Unix mode in their high half, and MS-DOS attributes in their low byte.
const UNIX_MODE_SHIFT: u32 = 16;
const DOS_FOLDER_ATTRIBUTE: u32 = 0x10;
/// The extra fields of a usual entry, which has a time and an owner, fit in this many bytes.
const USUAL_EXTRA_BYTES: usize = 32;

/// What a zip keeps of a member beside its bytes.
#[derive(Clone, PartialEq)]
pub struct EntryMetadata {
    /// A folder's name ends with a slash.
    name: Vec<u8>,
    mode: u32,
    modified: Option<Timestamp>,
    owner: Option<OwnerField>,
}

/// Where an entry's data lies in the zip, and what the headers say of that data.
#[derive(Clone, Copy, Default)]
pub struct EntryData {
    pub offset: u64,
    pub compressed_size: u64,
    pub uncompressed_size: u64,
    pub crc: u32,
    pub is_deflated: bool,
}

/// How a local header holds its sizes. The choice is made before the data is written, because it
/// changes the length of the header.
#[derive(Clone, Copy)]
pub enum SizeFields {
    ThirtyTwoBit,
    Zip64,
}

impl EntryMetadata {
    pub fn new(name: &[u8], member: &Member) -> Self {
        let ending: &[u8] = if member.kind == Kind::Folder { b"/" } else { b"" };
        let usual_permissions =
            if member.kind.is_file() { USUAL_FILE_PERMISSIONS } else { USUAL_OTHER_PERMISSIONS };
        let permissions = member.mode.unwrap_or(usual_permissions);
        Self {
            name: [name, ending].concat(),
            mode: member.kind.mode_bits() | u32::from(permissions),
            modified: member.modified.and_then(round_down_to_second),
            owner: member.owner.as_ref().map(|owner| OwnerField { uid: owner.uid, gid: owner.gid }),
        }
    }

    pub fn local_header(&self, data: &EntryData, size_fields: SizeFields) -> Vec<u8> {
        let zip64 = match size_fields {
            SizeFields::ThirtyTwoBit => Zip64Field::default(),
            SizeFields::Zip64 => Zip64Field {
                uncompressed_size: Some(data.uncompressed_size),
                compressed_size: Some(data.compressed_size),
                local_header_offset: None,
            },
        };
        let extra = self.extra_fields(&zip64);
        let common = self.common_fields(data, &zip64, &extra);
        LocalHeader { common, name: &self.name, extra: &extra }.to_bytes()
    }

    pub fn append_central_header(&self, directory: &mut Vec<u8>, data: &EntryData, local_header_offset: u64) {
        let zip64 = Zip64Field {
            uncompressed_size: if_too_large(data.uncompressed_size),
            compressed_size: if_too_large(data.compressed_size),
            local_header_offset: if_too_large(local_header_offset),
        };
        let extra = self.extra_fields(&zip64);
        let header = CentralHeader {
            common: self.common_fields(data, &zip64, &extra),
            external_attributes: self.external_attributes(),
            local_header_offset: value_or_zip64_mark(local_header_offset),
            name: &self.name,
            extra: &extra,
        };
        header.append_to(directory);
    }

    fn common_fields(&self, data: &EntryData, zip64: &Zip64Field, extra: &[u8]) -> CommonFields {
        CommonFields {
            version_needed: if zip64.is_empty() { VERSION_FOR_DEFLATE } else { VERSION_FOR_ZIP64 },
            flags: self.flags(data),
            method: if data.is_deflated { format::DEFLATED } else { format::STORED },
            dos_time: format::to_dos_time(self.modified),
            crc: data.crc,
            compressed_size: size_field(data.compressed_size, zip64.compressed_size),
            uncompressed_size: size_field(data.uncompressed_size, zip64.uncompressed_size),
            name_length: self.name.len() as u16,
            extra_length: extra.len() as u16,
        }
    }

    fn flags(&self, data: &EntryData) -> u16 {
        let mut flags = 0;
        if !self.name.is_ascii() && self.name.is_utf8() {
            flags |= format::FLAG_UTF8;
        }
        if data.is_deflated {
            flags |= format::FLAG_MAXIMUM;
        }
        flags
    }

    fn external_attributes(&self) -> u32 {
        let mut attributes = self.mode << UNIX_MODE_SHIFT;
        if self.name.ends_with(b"/") {
            attributes |= DOS_FOLDER_ATTRIBUTE;
        }
        attributes
    }

    fn extra_fields(&self, zip64: &Zip64Field) -> Vec<u8> {
        let mut extra = Vec::with_capacity(USUAL_EXTRA_BYTES);
        if !zip64.is_empty() {
            zip64.append_to(&mut extra);
        }
        if let Some(modified) = self.modified {
            append_time_fields(&mut extra, modified);
        }
        if let Some(owner) = self.owner {
            owner.append_to(&mut extra);
        }
        extra
    }
}

/// Before 1970, merely dropping the fraction of a second would round a time up.
fn round_down_to_second(time: Timestamp) -> Option<Timestamp> {
    let mut second = time.as_second();
    if time.subsec_nanosecond() < 0 {
        second -= 1;
    }
    Timestamp::from_second(second).ok()
}

/// Returns the value if it is too large for a 32-bit field.
fn if_too_large(value: u64) -> Option<u64> {
    if value >= IN_ZIP64 { Some(value) } else { None }
}

/// A header holds the zip64 mark in place of a size that its zip64 field holds.
fn size_field(size: u64, in_zip64_field: Option<u64>) -> u32 {
    match in_zip64_field {
        Some(_) => IN_ZIP64 as u32,
        None => size as u32,
    }
}

/// Some readers take a 32-bit Unix time as signed and others as unsigned, so they agree only on the
/// years from 1970 to 2038. Any other time also gets an NTFS field, which has one meaning.
fn append_time_fields(extra: &mut Vec<u8>, modified: Timestamp) {
    let seconds = modified.as_second();
    let fits_signed = i32::try_from(seconds).is_ok();
    let fits_unsigned = u32::try_from(seconds).is_ok();
    if fits_signed || fits_unsigned {
        UnixTimeField { modified: seconds as u32 }.append_to(extra);
    }
    let readers_agree = fits_signed && fits_unsigned;
    if !readers_agree && let Some(ticks) = format::to_nt_time(modified) {
        NtfsField { modified: ticks, accessed: ticks, created: ticks }.append_to(extra);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_gets_the_fields_that_can_hold_it() {
        let (unix, ntfs) = (format::EXTRA_TIME, format::EXTRA_NTFS);
        let cases: [(i64, &[u16]); 7] = [
            (-20_000_000_000, &[]),
            (-(1 << 31) - 1, &[ntfs]),
            (-1, &[unix, ntfs]),
            (0, &[unix]),
            ((1 << 31) - 1, &[unix]),
            (1 << 31, &[unix, ntfs]),
            (1 << 32, &[ntfs]),
        ];
        for (seconds, expected) in cases {
            let mut extra = Vec::new();
            append_time_fields(&mut extra, Timestamp::from_second(seconds).unwrap());
            let mut ids = Vec::new();
            let mut rest = &extra[..];
            while let [id_low, id_high, size, 0, data @ ..] = rest {
                ids.push(u16::from_le_bytes([*id_low, *id_high]));
                rest = &data[usize::from(*size)..];
            }
            assert_eq!(ids, expected, "{seconds}");
        }
    }
}
