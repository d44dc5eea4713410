//! A claim is one statement of a record about content: this path has this digest or this size. Each
//! claim keeps its place in the record, so that a finding can point the archivist to the line.

use std::ops::Range;

use crate::model::{Code, Digest, Finding, MemberPath};

/// A record's statement that a path has a digest, a size or both. With neither, a file or a folder
/// only has to exist there.
///
/// A file with several digests gets one claim for each. Only a digest can make a member verified.
#[derive(Clone)]
pub struct Claim {
    /// The path as the record writes it, relative to the manifest's base. Escapes that are left in
    /// are declared in the manifest's spellings.
    pub name: Box<[u8]>,
    pub digest: Option<Digest>,
    pub size: Option<u64>,
    pub place: Place,
    /// The record says where to fetch the file, so its absence is no damage.
    pub fetchable: bool,
    pub whereabouts: Whereabouts,
}

/// What a record says of where a file is kept. It matters only if no member has the file's name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Whereabouts {
    /// The file belongs in the package.
    #[default]
    InPackage,
    /// The path is one on the machine that wrote the record, and the file may never have been packed.
    AtAbsolutePath,
    /// The file is an archive of the record's other files, and so may have been unpacked.
    PackedOrUnpacked,
    /// The file is another package, which has an audit of its own.
    OtherPackage,
}

impl Claim {
    pub fn new(name: impl AsRef<[u8]>, digest: Option<Digest>, place: Place) -> Self {
        let whereabouts = Whereabouts::InPackage;
        Self { name: name.as_ref().into(), digest, size: None, place, fetchable: false, whereabouts }
    }

    pub fn with_size(self, size: Option<u64>) -> Self {
        Self { size, ..self }
    }
}

/// A claim about the bytes of several members, taken one after another.
pub struct JoinedClaim {
    /// The index of the manifest that names the parts.
    pub manifest: usize,
    /// The indexes of the claims in that manifest that name the parts.
    pub parts: Range<usize>,
    pub digest: Option<Digest>,
    pub size: Option<u64>,
}

/// Where in its record a claim or a problem stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Lines are counted from 1.
    Line(u32),
    /// This is the index of a Data Package's resource, counted from 0.
    Resource(u32),
    /// This is the index of an entity in an RO-Crate's `@graph`, counted from 0.
    Entity(u32),
    /// The record as a whole is meant, or its parser gives no positions.
    Unknown,
}

impl Place {
    /// Builds a finding that points to this place in `record`.
    pub fn finding(self, record: &MemberPath, code: Code, message: impl Into<String>) -> Finding {
        let finding = Finding::new(code, message).in_record(record);
        match self {
            Self::Line(line) => finding.at_line(line),
            Self::Resource(index) => finding.at_pointer(format!("/resources/{index}")),
            Self::Entity(index) => finding.at_pointer(format!("/@graph/{index}")),
            Self::Unknown => finding,
        }
    }

    pub(super) fn line(self) -> Option<u32> {
        match self {
            Self::Line(line) => Some(line),
            Self::Resource(_) | Self::Entity(_) | Self::Unknown => None,
        }
    }
}
