//! Compressed data is made of fields that start at any bit. Deflate and `.Z` fill each byte from its lowest
//! bit, and bzip2 from its highest. In both functions here, bits past the end read as zeros.

use crate::model::padded_start;

/// The most bits that one call can take: a 64-bit word, less the byte in which the field may start.
pub const MOST_BITS: u32 = 56;

/// The `count` bits, up to [`MOST_BITS`], that start `offset` bits into `bytes`, lowest bit first.
pub fn low_first_bits(bytes: &[u8], offset: usize, count: u32) -> u64 {
    let word = u64::from_le_bytes(eight_bytes_from(bytes, offset / 8));
    let mask = (1 << count) - 1;
    (word >> (offset % 8)) & mask
}

/// The `count` bits, from one up to [`MOST_BITS`], that start `offset` bits into `bytes`, highest bit first.
pub fn high_first_bits(bytes: &[u8], offset: usize, count: u32) -> u64 {
    let word = u64::from_be_bytes(eight_bytes_from(bytes, offset / 8));
    (word << (offset % 8)) >> (u64::BITS - count)
}

fn eight_bytes_from(bytes: &[u8], start: usize) -> [u8; 8] {
    padded_start(bytes.get(start..).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_in_both_orders() {
        let bytes = [0x12, 0x34];
        for (offset, low_first, high_first) in
            [(0, 0x12, 0x12), (4, 0x41, 0x23), (12, 0x03, 0x40), (99, 0, 0)]
        {
            assert_eq!(low_first_bits(&bytes, offset, 8), low_first);
            assert_eq!(high_first_bits(&bytes, offset, 8), high_first);
        }
    }
}
