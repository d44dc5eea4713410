//! The first 32 bytes of a 7z say where its header lies (7zFormat, "SignatureHeader"). They are the
//! signature, the version, a CRC, and the start header that this CRC covers.

use crate::{
    container::fields::FieldReader,
    model::{Fault, FaultKind},
    store::Source,
};

/// The offsets in a 7z count from the end of these bytes.
pub const SIGNATURE_HEADER_BYTES: u64 = 32;
const SIGNATURE: &[u8] = b"7z\xbc\xaf\x27\x1c";
/// The major and the minor version of the format.
const VERSION: [u8; 2] = [0, 4];

pub fn starts_7z(head: &[u8]) -> bool {
    head.starts_with(SIGNATURE)
}

/// The `StartHeader` of 7zFormat.
pub struct StartHeader {
    pub next_header_offset: u64,
    pub next_header_size: u64,
    pub next_header_crc: u32,
}

impl StartHeader {
    pub fn read(source: &Source) -> Result<Self, Fault> {
        let bytes = source.read_range(0, SIGNATURE_HEADER_BYTES as usize)?;
        if bytes.len() < SIGNATURE_HEADER_BYTES as usize {
            return Err(Fault::truncated("the 7z start header"));
        }
        let mut fields = FieldReader::new(&bytes);
        let _signature = fields.bytes(SIGNATURE.len());
        let _version = fields.bytes(VERSION.len());
        let start_header_crc = fields.u32();
        if start_header_crc != crc32fast::hash(fields.rest()) {
            return Err(Fault::new(FaultKind::Crc, "the 7z start header does not match its CRC"));
        }
        Ok(Self {
            next_header_offset: fields.u64(),
            next_header_size: fields.u64(),
            next_header_crc: fields.u32(),
        })
    }

    /// The whole signature header of a 7z with this start header.
    pub fn to_signature_header(&self) -> Vec<u8> {
        let mut start_header = Vec::new();
        start_header.extend(self.next_header_offset.to_le_bytes());
        start_header.extend(self.next_header_size.to_le_bytes());
        start_header.extend(self.next_header_crc.to_le_bytes());
        let start_header_crc = crc32fast::hash(&start_header);
        [SIGNATURE, &VERSION, &start_header_crc.to_le_bytes(), &start_header].concat()
    }
}
