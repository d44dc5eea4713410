//! Each member of a zip has two headers: a local header in front of its data (APPNOTE 4.3.7), and a central
//! header in the directory (APPNOTE 4.3.12). The central header has all the fields of the local header and a
//! few more, so one type holds either.

use std::io::Read;

use super::{extra::ExtraFields, format};
use crate::{container::fields::FieldReader, model::Fault, store::Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeaderKind {
    Local,
    Central,
}

/// A local or a central header. One value is reused for many headers, to save an allocation for each.
#[derive(Default)]
pub struct ZipHeader {
    pub flags: u16,
    pub method: u16,
    /// The time of the last change, with the date in the high half.
    pub dos_time: u32,
    pub crc: u32,
    pub packed_size: u64,
    pub size: u64,
    name_length: usize,
    extra_length: usize,
    /// In a local header, all these fields are zero.
    pub central: CentralFields,
    /// The name, the extra fields and the comment, one after another.
    variable_part: Vec<u8>,
}

/// The fields that only a central header has.
#[derive(Default)]
pub struct CentralFields {
    /// The version of the format that the writer follows. It is the low byte of "version made by".
    pub version: u8,
    /// The system on which the member was packed. It is the high byte of "version made by".
    pub host: u8,
    comment_length: usize,
    /// The meaning of these bits depends on the host.
    pub external_attributes: u32,
    pub local_header_offset: u64,
}

impl ZipHeader {
    /// Reads the header that starts here. Returns false if there is no such header, or it is cut off.
    pub fn read(&mut self, span: &mut Span, kind: HeaderKind) -> Result<bool, Fault> {
        let (signature, fixed_bytes) = match kind {
            HeaderKind::Local => (format::LOCAL_HEADER, format::LOCAL_HEADER_BYTES),
            HeaderKind::Central => (format::CENTRAL_HEADER, format::CENTRAL_HEADER_BYTES),
        };
        if span.remaining() < fixed_bytes {
            return Ok(false);
        }
        let mut buffer = [0; format::CENTRAL_HEADER_BYTES as usize];
        let fixed_part = &mut buffer[..fixed_bytes as usize];
        span.read_exact(fixed_part)?;
        let Some(mut fields) = FieldReader::after_signature(fixed_part, signature) else { return Ok(false) };
        match kind {
            HeaderKind::Local => self.parse_local(&mut fields),
            HeaderKind::Central => self.parse_central(&mut fields),
        }

        let variable_bytes = self.name_length + self.extra_length + self.central.comment_length;
        self.variable_part.resize(variable_bytes, 0);
        if span.remaining() < variable_bytes as u64 {
            return Ok(false);
        }
        span.read_exact(&mut self.variable_part)?;
        self.apply_zip64_field(kind);
        Ok(true)
    }

    fn parse_local(&mut self, fields: &mut FieldReader) {
        self.parse_shared_fields(fields);
        self.central = CentralFields::default();
    }

    fn parse_central(&mut self, fields: &mut FieldReader) {
        let version = fields.u8();
        let host = fields.u8();
        self.parse_shared_fields(fields);
        let comment_length = fields.u16().into();
        let _first_disk = fields.u16();
        let _internal_attributes = fields.u16();
        let external_attributes = fields.u32();
        let local_header_offset = fields.u32().into();
        self.central =
            CentralFields { version, host, comment_length, external_attributes, local_header_offset };
    }

    fn parse_shared_fields(&mut self, fields: &mut FieldReader) {
        let _version_needed = fields.u16();
        self.flags = fields.u16();
        self.method = fields.u16();
        self.dos_time = fields.u32();
        self.crc = fields.u32();
        self.packed_size = fields.u32().into();
        self.size = fields.u32().into();
        self.name_length = fields.u16().into();
        self.extra_length = fields.u16().into();
    }

    /// The zip64 extra field holds, in this order, those values that did not fit the header (APPNOTE 4.5.3).
    /// A local header must have both sizes there even if one did fit, and some writers do alike in the directory.
    fn apply_zip64_field(&mut self, kind: HeaderKind) {
        let Some(mut zip64) = self.extra_fields().data_of(format::EXTRA_ZIP64) else { return };
        let mut values = [self.size, self.packed_size, self.central.local_header_offset];
        let count = if kind == HeaderKind::Local { 2 } else { values.len() };
        let has_all = zip64.rest().len() >= count * size_of::<u64>();
        for value in &mut values[..count] {
            if *value == format::IN_ZIP64 && !zip64.rest().is_empty() {
                *value = zip64.u64();
            } else if has_all {
                let _needless = zip64.u64();
            }
        }
        [self.size, self.packed_size, self.central.local_header_offset] = values;
    }

    pub fn has_zip64_field(&self) -> bool {
        self.extra_fields().data_of(format::EXTRA_ZIP64).is_some()
    }

    /// Whether the member's data is followed by a data descriptor.
    pub fn has_descriptor(&self) -> bool {
        self.flags & format::FLAG_DESCRIPTOR != 0
    }

    pub fn name(&self) -> &[u8] {
        &self.variable_part[..self.name_length]
    }

    /// The name in the Unicode path field if that counts, and otherwise the header's own.
    pub fn unicode_or_plain_name(&self) -> &[u8] {
        self.extra_fields().unicode_path(self.name()).unwrap_or(self.name())
    }

    pub fn extra_fields(&self) -> ExtraFields<'_> {
        ExtraFields::new(&self.variable_part[self.name_length..self.name_length + self.extra_length])
    }

    pub fn comment(&self) -> &[u8] {
        &self.variable_part[self.name_length + self.extra_length..]
    }
}
