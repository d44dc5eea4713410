//! A METS records the digests and the size of a file in attributes, in PREMIS, or in both. Either way
//! gives a [`RecordedFixity`]. The attributes are read here, and a value that cannot be read is reported.

use crate::{
    model::{Algorithm, Code, Digest, Fault, MemberPath, text::excerpt},
    standard::{ParsedRecords, Place, xml::Element},
};

/// The digests and the size that one element records for a file.
#[derive(Default)]
pub struct RecordedFixity {
    pub digests: Vec<Digest>,
    pub size: Option<u64>,
}

impl RecordedFixity {
    pub fn is_empty(&self) -> bool {
        self.digests.is_empty() && self.size.is_none()
    }
}

/// What a `file`, an `mdRef` or an `mdWrap` says of its content, as it is written. The first three values
/// belong to the schema's attribute group `FILECORE`.
#[derive(Default)]
pub struct FixityAttributes {
    checksum: Option<String>,
    checksum_type: Option<String>,
    size: Option<String>,
    /// `ADMID`, or `MDID` in METS 2, names the sections that hold further fixity, with spaces between them.
    pub section_ids: Option<String>,
    pub line: u32,
}

impl FixityAttributes {
    pub fn of(element: &Element) -> Result<Self, Fault> {
        let [checksum, checksum_type, size, admid, mdid] =
            element.attributes(["CHECKSUM", "CHECKSUMTYPE", "SIZE", "ADMID", "MDID"])?;
        Ok(Self { checksum, checksum_type, size, section_ids: admid.or(mdid), line: element.line })
    }

    pub fn read_fixity(&self, record: &MemberPath, parsed: &mut ParsedRecords) -> RecordedFixity {
        let place = Place::Line(self.line);
        let mut fixity = RecordedFixity::default();
        if let Some(size) = &self.size {
            fixity.size = read_size(record, place, size, parsed);
        }
        if let Some(hex) = &self.checksum
            && let Some(digest) = parsed.read_digest(record, place, self.algorithm_name(hex), hex.as_bytes())
        {
            fixity.digests.push(digest);
        }
        fixity
    }

    /// `CHECKSUMTYPE` is optional. Without it, the length of the digest gives the algorithm.
    fn algorithm_name(&self, hex: &str) -> &str {
        if let Some(name) = &self.checksum_type {
            return name;
        }
        match Algorithm::with_hex_length(hex.trim().len()) {
            Some(algorithm) => algorithm.name(),
            None => "unnamed",
        }
    }
}

/// Reads a size in bytes. Text that is no such size is reported, and gives `None`.
pub fn read_size(record: &MemberPath, place: Place, text: &str, parsed: &mut ParsedRecords) -> Option<u64> {
    let size = text.trim().parse().ok();
    if size.is_none() {
        let message = format!("\"{}\" is no size in bytes", excerpt(text));
        parsed.report(record, place, Code::RecordMalformed, message);
    }
    size
}
