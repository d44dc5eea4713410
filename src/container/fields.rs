//! Zip, 7z, zstd and LZ4 lay out their binary records as rows of little-endian fields. [`FieldReader`] takes
//! such fields in turn, and never fails: bytes past the end of the record read as zeros. A caller to
//! whom a short record matters checks its length.

/// Takes little-endian fields from the front of a record.
pub struct FieldReader<'a> {
    rest: &'a [u8],
}

impl<'a> FieldReader<'a> {
    pub fn new(record: &'a [u8]) -> Self {
        Self { rest: record }
    }

    /// Starts behind the signature, if the record starts with that signature.
    pub fn after_signature(record: &'a [u8], signature: &[u8]) -> Option<Self> {
        record.strip_prefix(signature).map(Self::new)
    }

    /// The bytes that have not been taken.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Takes `length` bytes, or all that are left if they are fewer.
    pub fn bytes(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Takes a number of `length` bytes. Of a longer number than eight bytes, the lowest eight count.
    pub fn number(&mut self, length: usize) -> u64 {
        let mut value = 0;
        for &byte in self.bytes(length).iter().rev() {
            value = (value << 8) | u64::from(byte);
        }
        value
    }

    pub fn u8(&mut self) -> u8 {
        self.number(1) as u8
    }

    pub fn u16(&mut self) -> u16 {
        self.number(2) as u16
    }

    pub fn u32(&mut self) -> u32 {
        self.number(4) as u32
    }

    pub fn u64(&mut self) -> u64 {
        self.number(8)
    }
}

#[cfg(test)]
mod tests {
    use super::FieldReader;

    #[test]
    fn fields_past_the_end_are_zero() {
        let mut fields = FieldReader::new(&[0x01, 0x02, 0x03]);
        assert_eq!(fields.u16(), 0x0201);
        assert_eq!(fields.u32(), 0x03);
        assert_eq!(fields.u64(), 0);
    }
}
