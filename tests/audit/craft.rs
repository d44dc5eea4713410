//! Tars and zips put together byte by byte, in forms that the crates do not write.

use crate::support::packing::Files;

pub const TAR_END: [u8; 1024] = [0; 1024];

pub fn padded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &vec![0; bytes.len().wrapping_neg() % 512]].concat()
}

/// A ustar entry, whose header `adjust` may change before it gets its checksum.
pub fn entry_with(name: &str, flag: u8, data: &[u8], adjust: impl FnOnce(&mut tar::Header)) -> Vec<u8> {
    let mut header = tar::Header::new_ustar();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkflag = [flag];
    header.set_size(data.len() as u64);
    adjust(&mut header);
    header.set_cksum();
    [header.as_bytes(), &padded(data)[..]].concat()
}

pub fn entry(name: &str, flag: u8, data: &[u8]) -> Vec<u8> {
    entry_with(name, flag, data, |_| ())
}

pub fn entries(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    files.iter().flat_map(|(name, bytes)| entry(name, b'0', bytes)).collect()
}

pub fn link(name: &str, flag: u8, target: &str) -> Vec<u8> {
    entry_with(name, flag, b"", |header| header.set_link_name_literal(target).unwrap())
}

pub fn pax(flag: u8, records: &[(&str, &str)]) -> Vec<u8> {
    let record = |(key, value): &(&str, &str)| {
        let rest = format!(" {key}={value}\n");
        let length = (rest.len()..).find(|length| length.to_string().len() + rest.len() == *length).unwrap();
        format!("{length}{rest}")
    };
    entry("PaxHeader", flag, records.iter().map(record).collect::<String>().as_bytes())
}

/// A file of `size` bytes, of which only `start` is stored.
pub fn sparse(name: &str, start: &[u8], size: u64) -> Vec<u8> {
    let map = format!("0,{}", start.len());
    [pax(b'x', &[("GNU.sparse.size", &size.to_string()), ("GNU.sparse.map", &map)]), entry(name, b'0', start)]
        .concat()
}

pub fn tar_of(parts: &[Vec<u8>]) -> Vec<u8> {
    [&parts.concat()[..], &TAR_END].concat()
}

#[derive(Clone, Default)]
pub struct ZipEntry {
    pub name: Vec<u8>,
    /// The name in the local header, if it is another.
    pub local_name: Option<Vec<u8>>,
    /// The writer's version, and its system.
    pub made_by: [u8; 2],
    pub flags: u16,
    pub method: u16,
    pub crc: u32,
    pub size: u64,
    pub packed: Vec<u8>,
    /// So many bytes count for the packed size, but are left for the caller to write.
    pub hole: u64,
    pub extra: Vec<u8>,
    pub zip64: bool,
    /// A data descriptor's signature, if any, and the width of its sizes.
    pub descriptor: Option<(&'static [u8], usize)>,
}

/// Each value in little-endian order, at its width.
pub fn numbers(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|(value, width)| value.to_le_bytes().into_iter().take(*width)).collect()
}

pub fn stored(files: &Files) -> Vec<ZipEntry> {
    let entry = |(name, bytes): &(String, Vec<u8>)| ZipEntry {
        name: name.clone().into(),
        crc: crc32fast::hash(bytes),
        size: bytes.len() as u64,
        packed: bytes.clone(),
        ..ZipEntry::default()
    };
    files.iter().map(entry).collect()
}

impl ZipEntry {
    fn packed_size(&self) -> u64 {
        self.packed.len() as u64 + self.hole
    }

    /// From the version that is needed to the length of the extra field, and that field.
    fn header(&self, name: &[u8], deferred: bool) -> (Vec<u8>, Vec<u8>) {
        let [crc, packed, size] =
            if deferred { [0; 3] } else { [self.crc.into(), self.packed_size(), self.size] };
        let wide = if self.zip64 { numbers(&[(1, 2), (16, 2), (size, 8), (packed, 8)]) } else { Vec::new() };
        let extra = [wide, self.extra.clone()].concat();
        let [packed, size] = if self.zip64 { [u64::MAX; 2] } else { [packed, size] };
        let flags = u64::from(self.flags) | if self.descriptor.is_some() { 8 } else { 0 };
        let fixed = numbers(&[
            (45, 2),
            (flags, 2),
            (self.method.into(), 2),
            (0x3169_0000, 4),
            (crc, 4),
            (packed, 4),
            (size, 4),
            (name.len() as u64, 2),
            (extra.len() as u64, 2),
        ]);
        (fixed, extra)
    }

    pub fn local(&self) -> Vec<u8> {
        let name = self.local_name.as_ref().unwrap_or(&self.name);
        let (fixed, extra) = self.header(name, self.descriptor.is_some());
        let descriptor = self.descriptor.map(|(signature, width)| {
            [signature, &numbers(&[(self.crc.into(), 4), (self.packed_size(), width), (self.size, width)])]
                .concat()
        });
        [&b"PK\x03\x04"[..], &fixed, name, &extra, &self.packed, &descriptor.unwrap_or_default()].concat()
    }

    pub fn central(&self, offset: usize) -> Vec<u8> {
        let (fixed, extra) = self.header(&self.name, false);
        [
            &b"PK\x01\x02"[..],
            &self.made_by,
            &fixed,
            &[0; 10],
            &numbers(&[(offset as u64, 4)]),
            &self.name,
            &extra,
        ]
        .concat()
    }
}

pub fn zip_from(body: &[u8], directory: &[Vec<u8>], zip64: bool) -> Vec<u8> {
    let (count, directory) = (directory.len() as u64, directory.concat());
    [body, &directory, &zip_end([count, directory.len() as u64, body.len() as u64], zip64)].concat()
}

/// The records after a directory of this count, size and start.
pub fn zip_end([count, size, start]: [u64; 3], zip64: bool) -> Vec<u8> {
    let end = |[count, size, start]: [u64; 3]| {
        numbers(&[(0x0605_4b50, 4), (0, 4), (count, 2), (count, 2), (size, 4), (start, 4), (0, 2)])
    };
    let wide = numbers(&[
        (0x0606_4b50, 4),
        (44, 8),
        (45, 2),
        (45, 2),
        (0, 8),
        (count, 8),
        (count, 8),
        (size, 8),
        (start, 8),
        (0x0706_4b50, 4),
        (0, 4),
        (start + size, 8),
        (1, 4),
    ]);
    if zip64 { [wide, end([u64::MAX; 3])].concat() } else { end([count, size, start]) }
}

pub fn zip_of(entries: &[ZipEntry]) -> Vec<u8> {
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for entry in entries {
        directory.push(entry.central(body.len()));
        body.extend(entry.local());
    }
    zip_from(&body, &directory, entries.iter().any(|entry| entry.zip64))
}

/// Unix `compress` with a growing table, for inputs too small to fill it.
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let (mut table, mut codes, mut current) =
        (std::collections::HashMap::new(), Vec::new(), usize::from(bytes[0]));
    for &byte in &bytes[1..] {
        current = table.get(&(current, byte)).copied().unwrap_or_else(|| {
            codes.push(current);
            table.insert((current, byte), 256 + codes.len());
            byte.into()
        });
    }
    codes.push(current);
    let bits: Vec<u8> = codes
        .iter()
        .enumerate()
        .flat_map(|(index, code)| (0..=(256 + index).ilog2()).map(move |bit| (code >> bit & 1) as u8))
        .collect();
    [0x1f, 0x9d, 0x90]
        .into_iter()
        .chain(bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)))
        .collect()
}
