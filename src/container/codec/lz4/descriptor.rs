//! The Frame Descriptor follows the magic number of a standard frame, and says which fields the frame has.

use twox_hash::XxHash32;

use crate::{
    container::codec::fields::read_array,
    model::{Fault, FaultKind},
    store::Span,
};

// The bits of the FLG byte.
const VERSION_BITS: u8 = 0xc0;
const VERSION_1: u8 = 0x40;
const INDEPENDENT_BLOCKS: u8 = 0x20;
pub const BLOCK_CHECKSUMS: u8 = 0x10;
const CONTENT_SIZE: u8 = 0x08;
pub const CONTENT_CHECKSUM: u8 = 0x04;
const RESERVED_FLAG: u8 = 0x02;
const DICTIONARY_ID: u8 = 0x01;

/// The format's checksums are all xxHash-32 with this seed.
pub const CHECKSUM_SEED: u32 = 0;

pub struct Descriptor {
    /// Whether a block may refer to the content of earlier ones.
    pub has_linked_blocks: bool,
    pub has_block_checksums: bool,
    pub has_content_checksum: bool,
    pub content_size: Option<u64>,
    /// No block is larger, whether compressed or decoded.
    pub largest_block: usize,
}

impl Descriptor {
    pub fn read(input: &mut Span) -> Result<Self, Fault> {
        let [flags, block_descriptor] = read_array(input)?;
        let has = |flag: u8| flags & flag != 0;
        let mut covered = vec![flags, block_descriptor];
        let mut content_size = None;
        if has(CONTENT_SIZE) {
            let field = read_array(input)?;
            covered.extend(field);
            content_size = Some(u64::from_le_bytes(field));
        }
        if has(DICTIONARY_ID) {
            covered.extend(read_array::<4>(input)?);
        }

        // The checksum comes first, so that damage is not taken for an option that we lack.
        let [checksum] = read_array(input)?;
        let [_, second_byte, ..] = XxHash32::oneshot(CHECKSUM_SEED, &covered).to_le_bytes();
        if checksum != second_byte {
            return Err(Fault::new(FaultKind::Crc, "the header of an LZ4 frame does not match its checksum"));
        }
        if flags & (VERSION_BITS | RESERVED_FLAG) != VERSION_1 {
            return Err(unknown_options());
        }
        if has(DICTIONARY_ID) {
            return Err(Fault::new(FaultKind::Unsupported, "it is compressed with a separate dictionary"));
        }
        Ok(Self {
            has_linked_blocks: !has(INDEPENDENT_BLOCKS),
            has_block_checksums: has(BLOCK_CHECKSUMS),
            has_content_checksum: has(CONTENT_CHECKSUM),
            content_size,
            largest_block: largest_block(block_descriptor).ok_or_else(unknown_options)?,
        })
    }
}

/// All other values of the BD byte are reserved.
fn largest_block(block_descriptor: u8) -> Option<usize> {
    match block_descriptor {
        0x40 => Some(64 << 10),
        0x50 => Some(256 << 10),
        0x60 => Some(1 << 20),
        0x70 => Some(4 << 20),
        _ => None,
    }
}

fn unknown_options() -> Fault {
    Fault::new(FaultKind::Unsupported, "it is compressed with options that fonds cannot read")
}
