//! A zip header ends in a row of extra fields, each with an ID, a length and data (APPNOTE 4.5.1).
//! The layouts of those that we use are read here. Where an ID repeats, the first field counts.
//!
//! The fields for Unix times and owners are Info-ZIP's, and are laid out in its `proginfo/extrafld.txt`.

use super::format;
use crate::container::fields::FieldReader;

/// Each extra field starts with its ID and the length of its data.
const ID_AND_LENGTH_BYTES: usize = 4;

pub struct ExtraField<'a> {
    pub id: u16,
    pub data: &'a [u8],
}

/// The numeric owner of a member.
pub struct OwnerIds {
    pub uid: u64,
    pub gid: u64,
}

/// The extra fields of one header.
#[derive(Clone, Copy)]
pub struct ExtraFields<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for ExtraFields<'a> {
    type Item = ExtraField<'a>;

    fn next(&mut self) -> Option<ExtraField<'a>> {
        if self.rest.len() < ID_AND_LENGTH_BYTES {
            return None;
        }
        let mut fields = FieldReader::new(self.rest);
        let id = fields.u16();
        let length = fields.u16();
        let data = fields.bytes(length.into());
        self.rest = fields.rest();
        Some(ExtraField { id, data })
    }
}

impl<'a> ExtraFields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// The data of the first field with this ID.
    pub fn data_of(mut self, id: u16) -> Option<FieldReader<'a>> {
        let field = self.find(|field| field.id == id)?;
        Some(FieldReader::new(field.data))
    }

    /// The name in the Unicode path field (APPNOTE 4.6.9), if that field was made for `header_name`.
    /// A tool that does not know the field may have renamed the member since.
    pub fn unicode_path(self, header_name: &[u8]) -> Option<&'a [u8]> {
        const VERSION: u8 = 1;
        let mut fields = self.data_of(format::EXTRA_UNICODE_PATH)?;
        let version = fields.u8();
        let crc_of_header_name = fields.u32();
        let unicode_name = fields.rest();
        if version != VERSION || crc_of_header_name != crc32fast::hash(header_name) || unicode_name.is_empty()
        {
            return None;
        }
        Some(unicode_name)
    }

    /// The owner in Info-ZIP's "New Unix Extra Field".
    pub fn owner(self) -> Option<OwnerIds> {
        let mut fields = self.data_of(format::EXTRA_OWNER)?;
        let _version = fields.u8();
        let uid_bytes = fields.u8();
        let uid = fields.number(uid_bytes.into());
        let gid_bytes = fields.u8();
        let gid = fields.number(gid_bytes.into());
        Some(OwnerIds { uid, gid })
    }

    /// The time of the last change in the NTFS field (APPNOTE 4.5.5), in the ticks of Windows.
    pub fn modified_in_nt_ticks(self) -> Option<u64> {
        const TAG_OF_TIMES: u16 = 1;
        let mut fields = self.data_of(format::EXTRA_NTFS)?;
        let _reserved = fields.u32();
        let tag = fields.u16();
        let _length = fields.u16();
        let modified = fields.u64();
        if tag != TAG_OF_TIMES || modified == 0 {
            return None;
        }
        Some(modified)
    }

    /// The time of the last change in one of Info-ZIP's fields, in seconds since 1970. The field does not say
    /// whether the number has a sign.
    pub fn modified_in_unix_seconds(self) -> Option<u32> {
        let mut fields = self.at_extended_timestamp().or_else(|| self.at_old_unix_time())?;
        if fields.rest().len() < size_of::<u32>() {
            return None;
        }
        Some(fields.u32())
    }

    /// Goes to the time of the last change in the "Extended Timestamp Extra Field".
    fn at_extended_timestamp(self) -> Option<FieldReader<'a>> {
        const HAS_MODIFIED: u8 = 1;
        let mut fields = self.data_of(format::EXTRA_TIME)?;
        let flags = fields.u8();
        if flags & HAS_MODIFIED == 0 {
            return None;
        }
        Some(fields)
    }

    /// Goes to the time of the last change in the "Info-ZIP Unix Extra Field (type 1)".
    fn at_old_unix_time(self) -> Option<FieldReader<'a>> {
        let mut fields = self.data_of(format::EXTRA_OLD_UNIX)?;
        let _accessed = fields.u32();
        Some(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::ExtraFields;

    #[test]
    fn unix_times() {
        let cases: [(&[u8], Option<u32>); 5] = [
            (b"UT\x05\0\x01\x07\0\0\0", Some(7)),
            (b"UT\x05\0\x02\x07\0\0\0", None),
            (b"UT\x03\0\x01\x07\0", None),
            (b"UX\x08\0\x01\0\0\0\x09\0\0\0", Some(9)),
            (b"UX\x08\0\x01\0\0\0\x09\0\0\0UT\x05\0\x01\x07\0\0\0", Some(7)),
        ];
        for (bytes, seconds) in cases {
            assert_eq!(ExtraFields::new(bytes).modified_in_unix_seconds(), seconds, "{bytes:?}");
        }
    }
}
