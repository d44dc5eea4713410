//! The zip reader and the zip writer both take the format's numbers, and its way of writing a time,
//! from here. Section numbers are those of PKWARE's APPNOTE.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

pub use crate::container::nt_time::to_nt_time;

/// The signature of a local file header (4.3.7).
pub const LOCAL_HEADER: &[u8; 4] = b"PK\x03\x04";
/// The signature of a header in the central directory (4.3.12).
pub const CENTRAL_HEADER: &[u8; 4] = b"PK\x01\x02";
/// The optional signature of a data descriptor (4.3.9).
pub const DESCRIPTOR: &[u8; 4] = b"PK\x07\x08";
/// The signature of the end of central directory record (4.3.16).
pub const END: &[u8; 4] = b"PK\x05\x06";
/// The signature of the zip64 end of central directory record (4.3.14).
pub const END64: &[u8; 4] = b"PK\x06\x06";
/// The signature of the zip64 end of central directory locator (4.3.15).
pub const END64_LOCATOR: &[u8; 4] = b"PK\x06\x07";
/// A zip that was meant to be split, but fitted into one part, starts with one of these (8.5.3 and 8.5.4).
pub const SPLIT_MARKS: [&[u8]; 2] = [DESCRIPTOR, b"PK00"];
pub const SIGNATURE_BYTES: usize = 4;

/// The size of a local header without its name and extra fields.
pub const LOCAL_HEADER_BYTES: u64 = 30;
/// The size of a central header without its name, extra fields and comment.
pub const CENTRAL_HEADER_BYTES: u64 = 46;

// These are the compression methods (4.4.5).
pub const STORED: u16 = 0;
pub const SHRUNK: u16 = 1;
pub const REDUCED_LEAST: u16 = 2;
pub const REDUCED_MOST: u16 = 5;
pub const IMPLODED: u16 = 6;
pub const DEFLATED: u16 = 8;
pub const DEFLATE64: u16 = 9;
pub const BZIP2: u16 = 12;
pub const LZMA: u16 = 14;
pub const ZSTD_DEPRECATED: u16 = 20;
pub const ZSTD: u16 = 93;
pub const XZ: u16 = 95;
pub const PPMD: u16 = 98;

// These are the general purpose flags (4.4.4).
pub const FLAG_ENCRYPTED: u16 = 1;
/// A deflated member was packed at the highest level.
pub const FLAG_MAXIMUM: u16 = 1 << 1;
/// The stream of an LZMA member has an end mark.
pub const FLAG_LZMA_END_MARK: u16 = 1 << 1;
/// The CRC and the sizes follow the member's data, in a data descriptor.
pub const FLAG_DESCRIPTOR: u16 = 1 << 3;
pub const FLAG_UTF8: u16 = 1 << 11;

// These are the IDs of extra fields (4.5 and 4.6).
pub const EXTRA_ZIP64: u16 = 0x0001;
pub const EXTRA_NTFS: u16 = 0x000a;
pub const EXTRA_TIME: u16 = 0x5455;
pub const EXTRA_OLD_UNIX: u16 = 0x5855;
pub const EXTRA_UNICODE_PATH: u16 = 0x7075;
pub const EXTRA_OWNER: u16 = 0x7875;

// These are the systems on which a member was packed (4.4.2).
pub const HOST_DOS: u8 = 0;
pub const HOST_UNIX: u8 = 3;
pub const HOST_NTFS: u8 = 10;
/// Info-ZIP has this number for NTFS, although APPNOTE gives it to MVS.
pub const HOST_NTFS_OF_INFO_ZIP: u8 = 11;
pub const HOST_VFAT: u8 = 14;
pub const HOST_MACOS: u8 = 19;

/// The "version made by" in our own zips (4.4.2). The low byte is 4.5, the version of the format that has
/// zip64. The high byte is the system whose file attributes we write.
pub const MADE_BY_FONDS: u16 = u16::from_le_bytes([45, HOST_UNIX]);

/// A 32-bit field with this value stands for a field in a zip64 record (4.4.1.4 and 4.5.3).
pub const IN_ZIP64: u64 = u32::MAX as u64;

/// Whether a zip starts with these bytes. A zip without members starts with its end record.
pub fn starts_zip(head: &[u8]) -> bool {
    head.starts_with(LOCAL_HEADER) || head.starts_with(END)
}

/// Some bits of a DOS date and time (4.4.6). The date is the high half, and the time the low half.
struct DosField {
    lowest_bit: u32,
    bits: u32,
}

const DOS_YEARS_SINCE_1980: DosField = DosField { lowest_bit: 25, bits: 7 };
const DOS_MONTH: DosField = DosField { lowest_bit: 21, bits: 4 };
const DOS_DAY: DosField = DosField { lowest_bit: 16, bits: 5 };
const DOS_HOUR: DosField = DosField { lowest_bit: 11, bits: 5 };
const DOS_MINUTE: DosField = DosField { lowest_bit: 5, bits: 6 };
const DOS_PAIRS_OF_SECONDS: DosField = DosField { lowest_bit: 0, bits: 5 };

const FIRST_DOS_TIME: DateTime = DateTime::constant(1980, 1, 1, 0, 0, 0, 0);
const LAST_DOS_TIME: DateTime = DateTime::constant(2107, 12, 31, 23, 59, 58, 0);

impl DosField {
    fn read(&self, dos_time: u32) -> i8 {
        let mask = (1 << self.bits) - 1;
        ((dos_time >> self.lowest_bit) & mask) as i8
    }

    fn holding(&self, value: i8) -> u32 {
        (value as u32) << self.lowest_bit
    }
}

pub fn year_of_dos_time(dos_time: u32) -> i16 {
    FIRST_DOS_TIME.year() + i16::from(DOS_YEARS_SINCE_1980.read(dos_time))
}

/// DOS times have no zone. They are read and written as UTC, so that no result depends on the machine.
pub fn from_dos_time(dos_time: u32) -> Option<Timestamp> {
    let nanosecond = 0;
    let time = DateTime::new(
        year_of_dos_time(dos_time),
        DOS_MONTH.read(dos_time),
        DOS_DAY.read(dos_time),
        DOS_HOUR.read(dos_time),
        DOS_MINUTE.read(dos_time),
        DOS_PAIRS_OF_SECONDS.read(dos_time) * 2,
        nanosecond,
    );
    TimeZone::UTC.to_timestamp(time.ok()?).ok()
}

/// A time outside the range of DOS becomes the nearest inside it, and a missing time becomes the first.
pub fn to_dos_time(time: Option<Timestamp>) -> u32 {
    let time = match time {
        Some(time) => TimeZone::UTC.to_datetime(time).clamp(FIRST_DOS_TIME, LAST_DOS_TIME),
        None => FIRST_DOS_TIME,
    };
    DOS_YEARS_SINCE_1980.holding((time.year() - FIRST_DOS_TIME.year()) as i8)
        | DOS_MONTH.holding(time.month())
        | DOS_DAY.holding(time.day())
        | DOS_HOUR.holding(time.hour())
        | DOS_MINUTE.holding(time.minute())
        | DOS_PAIRS_OF_SECONDS.holding(time.second() / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dos_times_have_even_seconds_from_1980_to_2107() {
        let cases = [
            ("1970-01-01T00:00:00Z", 0x0021_0000, "1980-01-01T00:00:00Z"),
            ("2001-02-03T04:05:07Z", 0x2a43_20a3, "2001-02-03T04:05:06Z"),
            ("2200-01-01T00:00:00Z", 0xff9f_bf7d, "2107-12-31T23:59:58Z"),
        ];
        for (written, dos_time, read) in cases {
            assert_eq!(to_dos_time(written.parse().ok()), dos_time);
            assert_eq!(from_dos_time(dos_time), Some(read.parse().unwrap()));
        }
        assert_eq!(from_dos_time(0), None);
    }
}
