//! A 7z header is made of property IDs, numbers of varying length, and lists of CRCs. [`HeaderInput`] reads
//! these from a stream, so that a header of any size can be checked without being held in memory.

use std::io::{self, BufRead, Read};

use crate::model::Fault;

/// The IDs that say what follows in a header (7zFormat, "Property IDs").
pub mod id {
    pub const END: u8 = 0x00;
    pub const HEADER: u8 = 0x01;
    pub const ARCHIVE_PROPERTIES: u8 = 0x02;
    pub const ADDITIONAL_STREAMS_INFO: u8 = 0x03;
    pub const MAIN_STREAMS_INFO: u8 = 0x04;
    pub const FILES_INFO: u8 = 0x05;
    pub const PACK_INFO: u8 = 0x06;
    pub const UNPACK_INFO: u8 = 0x07;
    pub const SUB_STREAMS_INFO: u8 = 0x08;
    pub const SIZE: u8 = 0x09;
    pub const CRC: u8 = 0x0a;
    pub const FOLDER: u8 = 0x0b;
    pub const CODERS_UNPACK_SIZE: u8 = 0x0c;
    pub const NUM_UNPACK_STREAM: u8 = 0x0d;
    pub const EMPTY_STREAM: u8 = 0x0e;
    pub const NAME: u8 = 0x11;
    pub const WIN_ATTRIBUTES: u8 = 0x15;
    pub const ENCODED_HEADER: u8 = 0x17;
    pub const DUMMY: u8 = 0x19;
}

const CRC_BYTES: u64 = 4;

/// The start of a property, which `size` bytes of data follow.
pub struct PropertyStart {
    pub id: u8,
    pub size: u64,
}

pub struct HeaderInput<R>(pub R);

pub fn out_of_order() -> Fault {
    Fault::malformed("the 7z is corrupt (its header is not in the order of the format)")
}

/// Fails unless the ID that was found is the ID that the format has in that place.
pub fn require_id(found: u8, wanted: u8) -> Result<(), Fault> {
    if found == wanted { Ok(()) } else { Err(out_of_order()) }
}

impl<R: BufRead> HeaderInput<R> {
    pub fn byte(&mut self) -> Result<u8, Fault> {
        let mut byte = [0];
        self.0.read_exact(&mut byte)?;
        Ok(byte[0])
    }

    /// The caller must have checked that there is room for `length` bytes.
    pub fn bytes(&mut self, length: u64) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; length as usize];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn skip(&mut self, length: u64) -> Result<(), Fault> {
        let skipped = io::copy(&mut self.0.by_ref().take(length), &mut io::sink())?;
        if skipped == length { Ok(()) } else { Err(out_of_order()) }
    }

    /// Reads what 7zFormat calls a `UINT64`. The leading ones of its first byte count the bytes that follow,
    /// which are the number's low bytes. The rest of the first byte is the number's highest byte.
    pub fn number(&mut self) -> Result<u64, Fault> {
        let first = self.byte()?;
        let low_bytes = first.leading_ones() as usize;
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes[..low_bytes])?;
        if let Some(highest) = bytes.get_mut(low_bytes) {
            *highest = first & (0x7f >> low_bytes);
        }
        Ok(u64::from_le_bytes(bytes))
    }

    pub fn skip_numbers(&mut self, count: u64) -> Result<(), Fault> {
        for _ in 0..count {
            self.number()?;
        }
        Ok(())
    }

    /// Returns `None` where the list of properties ends.
    pub fn next_property(&mut self) -> Result<Option<PropertyStart>, Fault> {
        let id = self.byte()?;
        if id == id::END {
            return Ok(None);
        }
        Ok(Some(PropertyStart { id, size: self.number()? }))
    }

    /// Passes over the CRCs of `count` items (7zFormat, "Digests"), and returns for each item whether it has
    /// a CRC. The caller must have checked the count against the limits.
    pub fn skip_crcs(&mut self, count: u64) -> Result<Vec<bool>, Fault> {
        let mut has_crc = vec![true; count as usize];
        let all_have_crc = self.byte()? != 0;
        if !all_have_crc {
            // Each item has a bit, from the highest bit of each byte down.
            for eight_items in has_crc.chunks_mut(8) {
                let bits = self.byte()?;
                for (index, item_has_crc) in eight_items.iter_mut().enumerate() {
                    *item_has_crc = bits & (0x80 >> index) != 0;
                }
            }
        }
        let crcs = has_crc.iter().filter(|&&item_has_crc| item_has_crc).count();
        self.skip(crcs as u64 * CRC_BYTES)?;
        Ok(has_crc)
    }
}

#[cfg(test)]
mod tests {
    use super::HeaderInput;

    #[test]
    fn numbers_of_every_length() {
        let cases: [(&[u8], u64); 4] =
            [(b"\x7f", 0x7f), (b"\x81\x02", 0x0102), (b"\xc1\x03\x02", 0x01_0203), (&[0xff; 9], u64::MAX)];
        for (bytes, number) in cases {
            assert_eq!(HeaderInput(bytes).number().unwrap(), number);
        }
    }
}
