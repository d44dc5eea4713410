//! Of a sparse file, a tar stores only some stretches, and a map that says where they belong. The rest of
//! the file is zeros. A map is accepted only if it accounts for exactly the bytes that are stored.
//!
//! The map has four forms (the GNU tar manual, "Storing Sparse Files"). Each form gives the offset and the
//! length of every stretch in turn, and the size of the whole file:
//!
//! | form | offsets and lengths | size |
//! | --- | --- | --- |
//! | old GNU | in the header, and in extension blocks after it | `realsize` in the header |
//! | pax 0.0 | `GNU.sparse.offset` and `GNU.sparse.numbytes`, repeated | `GNU.sparse.size` |
//! | pax 0.1 | `GNU.sparse.map`, with commas between them | `GNU.sparse.size` |
//! | pax 1.0 | in front of the data, a line each, after a count | `GNU.sparse.realsize` |

use std::{
    io::{self, BufRead, Read},
    ops::Range,
};

use tar::{GnuExtSparseHeader, GnuSparseHeader};

use super::{
    blocks::TarBlocks,
    header::{self, BLOCK, TarHeader, type_flag},
    input::TarInput,
    pax::{self, PaxHeader},
};
use crate::{
    model::{Fault, FaultKind, limits},
    store::read_buffered,
};

/// Every pax keyword about a sparse file starts with this.
pub const KEYWORD_PREFIX: &[u8] = b"GNU.sparse.";
/// The keywords that hold offsets and lengths in forms 0.0 and 0.1.
const MAP_KEYWORDS: [&[u8]; 3] = [b"GNU.sparse.map", b"GNU.sparse.offset", b"GNU.sparse.numbytes"];
/// No 64-bit number has more digits than this.
const MOST_DIGITS: usize = 20;
/// What the offset and the length of one stretch take in memory.
const BYTES_PER_STRETCH: u64 = 16;

static ZEROS: [u8; 1 << 16] = [0; 1 << 16];

/// Where in a file the stored bytes belong.
#[derive(Clone)]
pub struct SparseMap {
    /// The size of the whole file, with its holes.
    pub size: u64,
    /// The size of all stretches together.
    pub stored_bytes: u64,
    /// The stretches ascend, and do not overlap.
    stretches: Vec<Range<u64>>,
}

/// Reads the map of a file whose header has just been read, or returns `None` if the file is not sparse.
/// `data_bytes` is the size of the data that the header announces.
pub fn read_map(
    header: &TarHeader,
    pax: &PaxHeader,
    data_bytes: u64,
    blocks: &mut TarBlocks<impl TarInput>,
) -> Result<Option<SparseMap>, Fault> {
    if header.type_flag() == type_flag::GNU_SPARSE_FILE {
        return read_old_gnu_map(header, data_bytes, blocks).map(Some);
    }
    if pax.fields.iter().any(|field| field.keyword.starts_with(KEYWORD_PREFIX)) {
        return read_pax_map(pax, data_bytes, blocks).map(Some);
    }
    Ok(None)
}

fn read_old_gnu_map(
    header: &TarHeader,
    data_bytes: u64,
    blocks: &mut TarBlocks<impl TarInput>,
) -> Result<SparseMap, Fault> {
    let Some(gnu) = header.as_gnu() else {
        return Err(Fault::new(FaultKind::Unsupported, "it holds a sparse file in star's own form"));
    };
    let mut numbers = Vec::new();
    add_slots(&gnu.sparse, &mut numbers)?;
    let mut has_extension = gnu.isextended[0] != 0;
    while has_extension {
        let mut extension = GnuExtSparseHeader::new();
        extension.as_mut_bytes().copy_from_slice(&blocks.read_header_data(BLOCK as u64)?);
        add_slots(&extension.sparse, &mut numbers)?;
        has_extension = extension.isextended[0] != 0;
    }
    let size = header::unsigned(&gnu.realsize).ok_or_else(corrupt_map)?;
    SparseMap::new(&numbers, size, data_bytes)
}

/// Adds the offset and the length in each slot, up to the first slot that is not in use.
fn add_slots(slots: &[GnuSparseHeader], numbers: &mut Vec<u64>) -> Result<(), Fault> {
    for slot in slots {
        if slot.offset[0] == 0 {
            break;
        }
        numbers.push(header::unsigned(&slot.offset).ok_or_else(corrupt_map)?);
        numbers.push(header::unsigned(&slot.numbytes).ok_or_else(corrupt_map)?);
    }
    check_map_size(numbers)
}

fn read_pax_map(
    pax: &PaxHeader,
    data_bytes: u64,
    blocks: &mut TarBlocks<impl TarInput>,
) -> Result<SparseMap, Fault> {
    let data_start = blocks.position();
    let numbers = if pax.value("GNU.sparse.major") == Some(b"1") {
        read_numbers_before_data(data_bytes, blocks)?
    } else {
        numbers_in_pax_header(pax)?
    };
    let map_bytes = blocks.position() - data_start;
    let size = pax.value("GNU.sparse.realsize").or(pax.value("GNU.sparse.size"));
    let size = size.and_then(pax::decimal).ok_or_else(corrupt_map)?;
    SparseMap::new(&numbers, size, data_bytes - map_bytes)
}

/// The offsets and lengths of forms 0.0 and 0.1.
fn numbers_in_pax_header(pax: &PaxHeader) -> Result<Vec<u64>, Fault> {
    let mut numbers = Vec::new();
    for field in &pax.fields {
        if !MAP_KEYWORDS.contains(&field.keyword.as_slice()) || field.value.is_empty() {
            continue;
        }
        for digits in field.value.split(|&byte| byte == b',') {
            numbers.push(pax::decimal(digits).ok_or_else(corrupt_map)?);
        }
    }
    Ok(numbers)
}

/// Reads the offsets and lengths of form 1.0. They fill whole blocks, and never more than `data_bytes`.
fn read_numbers_before_data(
    data_bytes: u64,
    blocks: &mut TarBlocks<impl TarInput>,
) -> Result<Vec<u64>, Fault> {
    let mut lines = Vec::new();
    let mut digits = Vec::new();
    for _ in 0..data_bytes / BLOCK as u64 {
        for byte in blocks.read_header_data(BLOCK as u64)? {
            if byte != b'\n' && digits.len() < MOST_DIGITS {
                digits.push(byte);
                continue;
            }
            lines.push(pax::decimal(&digits).ok_or_else(corrupt_map)?);
            digits.clear();
            if let [stretch_count, numbers @ ..] = lines.as_slice()
                && numbers.len() as u64 == stretch_count * 2
            {
                return Ok(numbers.to_vec());
            }
        }
        check_map_size(&lines)?;
    }
    Err(corrupt_map())
}

fn check_map_size(numbers: &[u64]) -> Result<(), Fault> {
    if size_of_val(numbers) as u64 > limits::HEADER_BYTES {
        let most = limits::HEADER_BYTES / BYTES_PER_STRETCH;
        return Err(Fault::limit(format!("a sparse file has more than {most} stretches")));
    }
    Ok(())
}

fn corrupt_map() -> Fault {
    Fault::malformed("the map of a sparse file is corrupt")
}

impl SparseMap {
    /// `numbers` are offsets and lengths in turn, of at most 63 bits each.
    fn new(numbers: &[u64], size: u64, stored_bytes: u64) -> Result<Self, Fault> {
        let (pairs, unpaired) = numbers.as_chunks();
        if !unpaired.is_empty() {
            return Err(corrupt_map());
        }
        let mut stretches = Vec::with_capacity(pairs.len());
        let mut end = 0;
        let mut total_length = 0;
        for &[offset, length] in pairs {
            if offset < end {
                return Err(corrupt_map());
            }
            end = offset + length;
            total_length += length;
            stretches.push(offset..end);
        }
        if end > size || total_length != stored_bytes {
            return Err(corrupt_map());
        }
        Ok(Self { size, stored_bytes, stretches })
    }

    /// The number of zeros in the file that are not stored.
    pub fn hole_bytes(&self) -> u64 {
        self.size - self.stored_bytes
    }

    /// The whole file, made of the `stored` bytes and the zeros between them.
    pub fn expand<'a>(&'a self, stored: &'a mut dyn BufRead) -> impl BufRead + 'a {
        ExpandedFile { stored, stretches: &self.stretches, position: 0, size: self.size }
    }
}

struct ExpandedFile<'a> {
    stored: &'a mut dyn BufRead,
    /// The stretches that have not been passed.
    stretches: &'a [Range<u64>],
    position: u64,
    size: u64,
}

impl BufRead for ExpandedFile<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while let [first, later @ ..] = self.stretches
            && first.end <= self.position
        {
            self.stretches = later;
        }
        let (bytes, end) = match self.stretches.first() {
            Some(current) if current.start <= self.position => (self.stored.fill_buf()?, current.end),
            Some(next) => (ZEROS.as_slice(), next.start),
            None => (ZEROS.as_slice(), self.size),
        };
        let length = (end - self.position).min(bytes.len() as u64);
        Ok(&bytes[..length as usize])
    }

    fn consume(&mut self, amount: usize) {
        let is_in_stretch = self.stretches.first().is_some_and(|stretch| stretch.start <= self.position);
        if is_in_stretch {
            self.stored.consume(amount);
        }
        self.position += amount as u64;
    }
}

impl Read for ExpandedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_places_the_stored_bytes_among_zeros() {
        let map = SparseMap::new(&[1, 2, 5, 1], 7, 3).unwrap();
        let mut file = Vec::new();
        map.expand(&mut &b"abc"[..]).read_to_end(&mut file).unwrap();
        assert_eq!(file, b"\0ab\0\0c\0");
    }

    #[test]
    fn a_map_must_account_for_exactly_the_stored_bytes() {
        let cases: [(&str, &[u64]); 5] = [
            ("a length is missing", &[1, 3, 5]),
            ("the stretches overlap", &[1, 2, 2, 1]),
            ("the stretches descend", &[5, 1, 1, 2]),
            ("a stretch lies past the end", &[5, 3]),
            ("a stored byte has no place", &[1, 2]),
        ];
        for (flaw, numbers) in cases {
            assert!(SparseMap::new(numbers, 7, 3).is_err(), "{flaw}");
        }
    }
}
