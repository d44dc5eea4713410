//! A writer that cannot seek puts a member's CRC and sizes after its data, in a data descriptor
//! (APPNOTE 4.3.9). A descriptor may lack its signature, and its sizes have four bytes or eight. Nothing
//! says reliably which form it has, so a descriptor is sound if it agrees with the directory in any form.

use std::io::BufRead;

use super::{format, wrapped};
use crate::{container::fields::FieldReader, model::Fault, store::Span};

const CRC_BYTES: usize = 4;

pub struct DataDescriptor {
    pub crc: u32,
    pub packed_size: u64,
    pub size: u64,
}

struct DescriptorForm {
    signature: &'static [u8],
    bytes_per_size: usize,
}

/// The longest form is tried first, since the start of a long descriptor can pass for a short descriptor.
const FORMS: [DescriptorForm; 4] = [
    DescriptorForm { signature: format::DESCRIPTOR, bytes_per_size: 8 },
    DescriptorForm { signature: b"", bytes_per_size: 8 },
    DescriptorForm { signature: format::DESCRIPTOR, bytes_per_size: 4 },
    DescriptorForm { signature: b"", bytes_per_size: 4 },
];
const LONGEST_FORM_BYTES: usize = FORMS[0].length();

impl DescriptorForm {
    const fn length(&self) -> usize {
        self.signature.len() + CRC_BYTES + 2 * self.bytes_per_size
    }

    fn parse(&self, bytes: &[u8]) -> Option<DataDescriptor> {
        let bytes = bytes.get(..self.length())?;
        let mut fields = FieldReader::after_signature(bytes, self.signature)?;
        Some(DataDescriptor {
            crc: fields.u32(),
            packed_size: fields.number(self.bytes_per_size),
            size: fields.number(self.bytes_per_size),
        })
    }

    /// A size of four bytes holds the low bits of a larger one.
    fn agrees(&self, found: &DataDescriptor, expected: &DataDescriptor) -> bool {
        let is_narrow = self.bytes_per_size == size_of::<u32>();
        let fits = |field, size| if is_narrow { wrapped::fits(field, size) } else { field == size };
        found.crc == expected.crc
            && fits(found.packed_size, expected.packed_size)
            && fits(found.size, expected.size)
    }
}

/// Moves past the descriptor that starts here, and fails unless it holds the expected values.
pub fn check_and_skip(span: &mut Span, expected: &DataDescriptor) -> Result<(), Fault> {
    let bytes = span.peek(LONGEST_FORM_BYTES)?;
    for form in &FORMS {
        if form.parse(&bytes).is_some_and(|found| form.agrees(&found, expected)) {
            span.consume(form.length());
            return Ok(());
        }
    }
    Err(Fault::malformed("its data descriptor disagrees with the zip's directory"))
}
