//! A zip is a row of entries, each behind a local header, then a central directory, then the records
//! that end it. The types here give each record that we write, field by field. The sections that they
//! cite are those of PKWARE's APPNOTE. Every number is little-endian (section 4.4.1.1).

use crate::container::zip::format::{self, IN_ZIP64};

/// Version 2.0 of the format has deflate (section 4.4.3).
pub const VERSION_FOR_DEFLATE: u16 = 20;
/// Version 4.5 of the format has zip64 (section 4.4.3).
pub const VERSION_FOR_ZIP64: u16 = 45;
/// A 16-bit count of entries with this value stands for the count in the zip64 end record.
const COUNT_IN_ZIP64: u64 = u16::MAX as u64;

/// A size or an offset for a 32-bit field. A value that does not fit gives the mark that refers a
/// reader to zip64 (sections 4.4.1.4 and 4.4.8).
pub fn value_or_zip64_mark(value: u64) -> u32 {
    value.min(IN_ZIP64) as u32
}

/// The fields that a local and a central header have in common, in the order of both.
pub struct CommonFields {
    pub version_needed: u16,
    pub flags: u16,
    pub method: u16,
    /// The low half is the time of the last change, and the high half is its date (section 4.4.6).
    pub dos_time: u32,
    pub crc: u32,
    pub compressed_size: u32,
    pub uncompressed_size: u32,
    pub name_length: u16,
    pub extra_length: u16,
}

impl CommonFields {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.version_needed.to_le_bytes());
        bytes.extend(self.flags.to_le_bytes());
        bytes.extend(self.method.to_le_bytes());
        bytes.extend(self.dos_time.to_le_bytes());
        bytes.extend(self.crc.to_le_bytes());
        bytes.extend(self.compressed_size.to_le_bytes());
        bytes.extend(self.uncompressed_size.to_le_bytes());
        bytes.extend(self.name_length.to_le_bytes());
        bytes.extend(self.extra_length.to_le_bytes());
    }
}

/// The local file header, which comes before an entry's data (section 4.3.7).
pub struct LocalHeader<'a> {
    pub common: CommonFields,
    pub name: &'a [u8],
    pub extra: &'a [u8],
}

impl LocalHeader<'_> {
    const FIXED_BYTES: usize = 30;

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(Self::FIXED_BYTES + self.name.len() + self.extra.len());
        bytes.extend(format::LOCAL_HEADER);
        self.common.append_to(&mut bytes);
        bytes.extend(self.name);
        bytes.extend(self.extra);
        bytes
    }
}

/// An entry's header in the central directory (section 4.3.12).
pub struct CentralHeader<'a> {
    pub common: CommonFields,
    pub external_attributes: u32,
    pub local_header_offset: u32,
    pub name: &'a [u8],
    pub extra: &'a [u8],
}

impl CentralHeader<'_> {
    const COMMENT_LENGTH: u16 = 0;
    const START_DISK: u16 = 0;
    const INTERNAL_ATTRIBUTES: u16 = 0;

    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.extend(format::CENTRAL_HEADER);
        bytes.extend(format::MADE_BY_FONDS.to_le_bytes());
        self.common.append_to(bytes);
        bytes.extend(Self::COMMENT_LENGTH.to_le_bytes());
        bytes.extend(Self::START_DISK.to_le_bytes());
        bytes.extend(Self::INTERNAL_ATTRIBUTES.to_le_bytes());
        bytes.extend(self.external_attributes.to_le_bytes());
        bytes.extend(self.local_header_offset.to_le_bytes());
        bytes.extend(self.name);
        bytes.extend(self.extra);
    }
}

/// Every extra field starts with its ID and the size of the data that follows (section 4.5.1).
fn start_extra_field(bytes: &mut Vec<u8>, id: u16, data_size: usize) {
    bytes.extend(id.to_le_bytes());
    bytes.extend((data_size as u16).to_le_bytes());
}

/// The zip64 extended information field (section 4.5.3). It holds those values for which the header
/// itself has only the zip64 mark.
#[derive(Default)]
pub struct Zip64Field {
    pub uncompressed_size: Option<u64>,
    pub compressed_size: Option<u64>,
    pub local_header_offset: Option<u64>,
}

impl Zip64Field {
    fn values(&self) -> impl Iterator<Item = u64> {
        [self.uncompressed_size, self.compressed_size, self.local_header_offset].into_iter().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.values().next().is_none()
    }

    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        start_extra_field(bytes, format::EXTRA_ZIP64, self.values().count() * size_of::<u64>());
        for value in self.values() {
            bytes.extend(value.to_le_bytes());
        }
    }
}

/// The extended timestamp field, 0x5455. Info-ZIP's `extrafld.txt` gives its layout.
pub struct UnixTimeField {
    /// The time is in seconds since 1970.
    pub modified: u32,
}

impl UnixTimeField {
    /// The field starts with a byte of flags that say which times follow.
    const HAS_MODIFICATION_TIME: u8 = 1;

    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        start_extra_field(bytes, format::EXTRA_TIME, size_of::<u8>() + size_of::<u32>());
        bytes.push(Self::HAS_MODIFICATION_TIME);
        bytes.extend(self.modified.to_le_bytes());
    }
}

/// The NTFS field (section 4.5.5). Its times are in tenths of a microsecond since 1601.
pub struct NtfsField {
    pub modified: u64,
    pub accessed: u64,
    pub created: u64,
}

impl NtfsField {
    const DATA_SIZE: usize = 32;
    const RESERVED: u32 = 0;
    /// The field holds tagged attributes, and we write only the attribute with the three times.
    const TIMES_TAG: u16 = 1;
    const TIMES_SIZE: u16 = 24;

    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        start_extra_field(bytes, format::EXTRA_NTFS, Self::DATA_SIZE);
        bytes.extend(Self::RESERVED.to_le_bytes());
        bytes.extend(Self::TIMES_TAG.to_le_bytes());
        bytes.extend(Self::TIMES_SIZE.to_le_bytes());
        bytes.extend(self.modified.to_le_bytes());
        bytes.extend(self.accessed.to_le_bytes());
        bytes.extend(self.created.to_le_bytes());
    }
}

/// The "new Unix" field, 0x7875. Info-ZIP's `extrafld.txt` gives its layout: a version, and then each
/// ID behind a byte that holds its size.
#[derive(Clone, Copy, PartialEq)]
pub struct OwnerField {
    pub uid: u64,
    pub gid: u64,
}

impl OwnerField {
    const VERSION: u8 = 1;

    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        let fits_32_bits = self.uid.max(self.gid) <= u64::from(u32::MAX);
        let id_size = if fits_32_bits { size_of::<u32>() } else { size_of::<u64>() };
        start_extra_field(bytes, format::EXTRA_OWNER, 1 + 2 * (1 + id_size));
        bytes.push(Self::VERSION);
        for id in [self.uid, self.gid] {
            bytes.push(id_size as u8);
            bytes.extend(&id.to_le_bytes()[..id_size]);
        }
    }
}

/// What the records after the central directory say. Our zips lie on one disk, which has the number 0.
pub struct EndRecords<'a> {
    pub entry_count: u64,
    pub directory_size: u64,
    pub directory_offset: u64,
    pub comment: &'a [u8],
}

impl EndRecords<'_> {
    /// The zip64 records are written only where a value needs them.
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        let needs_zip64 = self.entry_count >= COUNT_IN_ZIP64
            || self.directory_size >= IN_ZIP64
            || self.directory_offset >= IN_ZIP64;
        if needs_zip64 {
            self.append_zip64_end(bytes);
            self.append_zip64_locator(bytes);
        }
        self.append_end(bytes);
    }

    /// Appends the zip64 end of central directory record (section 4.3.14).
    fn append_zip64_end(&self, bytes: &mut Vec<u8>) {
        /// The record's size does not count the signature, or this field itself.
        const RECORD_SIZE: u64 = 44;
        const THIS_DISK: u32 = 0;
        const DIRECTORY_DISK: u32 = 0;
        let entries_on_this_disk = self.entry_count;

        bytes.extend(format::END64);
        bytes.extend(RECORD_SIZE.to_le_bytes());
        bytes.extend(format::MADE_BY_FONDS.to_le_bytes());
        bytes.extend(VERSION_FOR_ZIP64.to_le_bytes());
        bytes.extend(THIS_DISK.to_le_bytes());
        bytes.extend(DIRECTORY_DISK.to_le_bytes());
        bytes.extend(entries_on_this_disk.to_le_bytes());
        bytes.extend(self.entry_count.to_le_bytes());
        bytes.extend(self.directory_size.to_le_bytes());
        bytes.extend(self.directory_offset.to_le_bytes());
    }

    /// Appends the zip64 end of central directory locator (section 4.3.15).
    fn append_zip64_locator(&self, bytes: &mut Vec<u8>) {
        const ZIP64_END_DISK: u32 = 0;
        const DISK_COUNT: u32 = 1;
        let zip64_end_offset = self.directory_offset + self.directory_size;

        bytes.extend(format::END64_LOCATOR);
        bytes.extend(ZIP64_END_DISK.to_le_bytes());
        bytes.extend(zip64_end_offset.to_le_bytes());
        bytes.extend(DISK_COUNT.to_le_bytes());
    }

    /// Appends the end of central directory record (section 4.3.16).
    fn append_end(&self, bytes: &mut Vec<u8>) {
        const THIS_DISK: u16 = 0;
        const DIRECTORY_DISK: u16 = 0;
        let entry_count = self.entry_count.min(COUNT_IN_ZIP64) as u16;
        let entries_on_this_disk = entry_count;
        let comment_length = self.comment.len() as u16;

        bytes.extend(format::END);
        bytes.extend(THIS_DISK.to_le_bytes());
        bytes.extend(DIRECTORY_DISK.to_le_bytes());
        bytes.extend(entries_on_this_disk.to_le_bytes());
        bytes.extend(entry_count.to_le_bytes());
        bytes.extend(value_or_zip64_mark(self.directory_size).to_le_bytes());
        bytes.extend(value_or_zip64_mark(self.directory_offset).to_le_bytes());
        bytes.extend(comment_length.to_le_bytes());
        bytes.extend(self.comment);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zip64_end_records_come_only_where_a_value_needs_them() {
        let (end_alone, with_zip64) = (22, 56 + 20 + 22);
        for (entry_count, directory_size, directory_offset, length) in [
            (0xfffe, IN_ZIP64 - 1, IN_ZIP64 - 1, end_alone),
            (0xffff, 0, 0, with_zip64),
            (1, IN_ZIP64, 0, with_zip64),
            (1, 0, IN_ZIP64, with_zip64),
        ] {
            let mut bytes = Vec::new();
            EndRecords { entry_count, directory_size, directory_offset, comment: b"" }.append_to(&mut bytes);
            assert_eq!(bytes.len(), length, "{entry_count} {directory_size} {directory_offset}");
        }
    }

    #[test]
    fn both_ids_of_an_owner_take_the_size_that_the_larger_needs() {
        let cases: [(u64, u64, &[u8]); 2] = [
            (2, 3, b"ux\x0b\0\x01\x04\x02\0\0\0\x04\x03\0\0\0"),
            (2, 1 << 32, b"ux\x13\0\x01\x08\x02\0\0\0\0\0\0\0\x08\0\0\0\0\x01\0\0\0"),
        ];
        for (uid, gid, expected) in cases {
            let mut bytes = Vec::new();
            OwnerField { uid, gid }.append_to(&mut bytes);
            assert_eq!(bytes, expected);
        }
    }
}
