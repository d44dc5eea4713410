//! A zip entry's local and central headers.

use crate::{
    container::zip::format::{self, IN_ZIP64},
    model::{Kind, Member},
};
use bstr::ByteSlice;
use jiff::Timestamp;

/// What a zip keeps of a member beside its bytes.
#[derive(Clone, PartialEq)]
pub struct Head {
    /// With a slash at the end for a folder.
    pub name: Vec<u8>,
    mode: u32,
    modified: Option<Timestamp>,
    ids: Option<(u64, u64)>,
}

impl Head {
    pub fn new(name: &[u8], member: &Member) -> Self {
        let is_folder = member.kind == Kind::Folder;
        let usual = if member.kind.is_file() { 0o644 } else { 0o755 };
        Self {
            name: [name, if is_folder { b"/" } else { b"" }].concat(),
            mode: member.kind.mode_bits() | u32::from(member.mode.unwrap_or(usual)),
            modified: member.modified.and_then(|time| {
                Timestamp::from_second(time.as_second() - i64::from(time.subsec_nanosecond() < 0)).ok()
            }),
            ids: member.owner.as_ref().map(|owner| (owner.uid, owner.gid)),
        }
    }

    fn extra(&self, wide: &[u64]) -> Vec<u8> {
        let mut extra = Vec::with_capacity(32);
        let mut add = |id: u16, fields: &[(u64, usize)]| {
            put(&mut extra, &[(id.into(), 2), (fields.iter().map(|field| field.1 as u64).sum(), 2)]);
            put(&mut extra, fields);
        };
        if !wide.is_empty() {
            add(format::EXTRA_ZIP64, &wide.iter().map(|&value| (value, 8)).collect::<Vec<_>>());
        }
        if let Some(time) = self.modified {
            if (i32::MIN.into()..=u32::MAX.into()).contains(&time.as_second()) {
                add(format::EXTRA_TIME, &[(1, 1), (time.as_second() as u64, 4)]);
            }
            // Readers disagree on Unix times outside 1970 to 2038.
            if let Some(ticks) =
                format::to_nt_time(time).filter(|_| !(0..=i32::MAX.into()).contains(&time.as_second()))
            {
                add(format::EXTRA_NTFS, &[(0, 4), (1, 2), (24, 2), (ticks, 8), (ticks, 8), (ticks, 8)]);
            }
        }
        if let Some((uid, gid)) = self.ids {
            let width = if uid.max(gid) > u32::MAX.into() { 8 } else { 4 };
            add(
                format::EXTRA_OWNER,
                &[(1, 1), (width as u64, 1), (uid, width), (width as u64, 1), (gid, width)],
            );
        }
        extra
    }

    /// The fields that local and central headers share, from the version needed to the extra's length.
    fn put_shared(&self, bytes: &mut Vec<u8>, data: &Data, sizes: [u64; 2], extra: &[u8], is_wide: bool) {
        let utf8 = if !self.name.is_ascii() && self.name.is_utf8() { format::FLAG_UTF8 } else { 0 };
        let (method, flags) = if data.deflated {
            (format::DEFLATED, utf8 | format::FLAG_MAXIMUM)
        } else {
            (format::STORED, utf8)
        };
        let time = format::to_dos_time(self.modified);
        put(
            bytes,
            &[
                (if is_wide { 45 } else { 20 }, 2),
                (flags.into(), 2),
                (method.into(), 2),
                (time.into(), 4),
                (data.crc.into(), 4),
            ],
        );
        put(bytes, &[(sizes[0], 4), (sizes[1], 4), (self.name.len() as u64, 2), (extra.len() as u64, 2)]);
    }

    pub fn local_header(&self, data: &Data, is_wide: bool) -> Vec<u8> {
        let wide = [data.size, data.packed];
        let extra = self.extra(if is_wide { &wide } else { &[] });
        let mut header = format::LOCAL_HEADER.to_vec();
        self.put_shared(
            &mut header,
            data,
            if is_wide { [IN_ZIP64; 2] } else { [data.packed, data.size] },
            &extra,
            is_wide,
        );
        [&header[..], &self.name, &extra].concat()
    }

    pub fn put_central_header(&self, bytes: &mut Vec<u8>, data: &Data, offset: u64) {
        let wide: Vec<u64> =
            [data.size, data.packed, offset].into_iter().filter(|&value| value >= IN_ZIP64).collect();
        let extra = self.extra(&wide);
        let dos_folder = if self.name.ends_with(b"/") { 0x10 } else { 0 };
        bytes.extend(format::CENTRAL_HEADER);
        bytes.extend([45, format::HOST_UNIX]);
        self.put_shared(
            bytes,
            data,
            [data.packed.min(IN_ZIP64), data.size.min(IN_ZIP64)],
            &extra,
            !wide.is_empty(),
        );
        put(bytes, &[(0, 6), (u64::from(self.mode) << 16 | dos_folder, 4), (offset.min(IN_ZIP64), 4)]);
        bytes.extend(self.name.iter().chain(&extra));
    }
}

/// Appends each value as so many little-endian bytes.
pub fn put(bytes: &mut Vec<u8>, fields: &[(u64, usize)]) {
    for &(value, width) in fields {
        bytes.extend(&value.to_le_bytes()[..width]);
    }
}

#[derive(Clone, Copy, Default)]
pub struct Data {
    pub start: u64,
    pub packed: u64,
    pub size: u64,
    pub crc: u32,
    pub deflated: bool,
}
