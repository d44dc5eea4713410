//! What an element of a METS means depends on its namespace and on the elements around it. A `size` is a
//! claim in PREMIS under a `techMD`, and is nothing to us elsewhere. The types here name those cases, and
//! `document.rs` keeps one [`ElementContext`] for each element that is open.

use super::premis::PremisElement;

/// The namespaces whose elements we read.
#[derive(Clone, Copy, PartialEq)]
pub enum Vocabulary {
    /// The namespace is that of METS 1 or METS 2.
    Mets,
    /// The namespace is that of any version of PREMIS.
    Premis,
    /// The namespace is that of Dublin Core or MODS.
    Descriptive,
    Other,
}

impl Vocabulary {
    pub fn of(namespace: &str) -> Self {
        if matches!(namespace.trim_end_matches('/'), "http://www.loc.gov/METS" | "http://www.loc.gov/METS/v2")
        {
            Self::Mets
        } else if namespace.starts_with("http://www.loc.gov/premis/")
            || namespace.starts_with("info:lc/xmlns/premis")
        {
            Self::Premis
        } else if namespace.starts_with("http://purl.org/dc/")
            || namespace.starts_with("http://www.loc.gov/mods")
        {
            Self::Descriptive
        } else {
            Self::Other
        }
    }
}

/// What an open element is to us.
pub enum ElementContext {
    /// The element is a part of the METS structure that only holds other parts, such as a `fileSec`.
    Structure,
    /// The element is a `file`.
    File,
    /// The element is an `amdSec`, which holds administrative metadata.
    AdministrativeSection { id: Option<String> },
    /// The element is a `techMD`, which holds the technical metadata of a file.
    TechnicalSection { id: Option<String> },
    /// The element lies inside a `techMD`, and may hold PREMIS further down.
    InTechnicalSection,
    /// The element is the `objectCharacteristics` of a PREMIS object.
    ObjectCharacteristics,
    /// The element lies inside `objectCharacteristics`, and we read its value.
    Premis(PremisElement),
    /// The element is a `dmdSec`, which holds descriptive metadata.
    DescriptiveSection,
    /// The element lies inside a `dmdSec`, and may hold terms further down.
    InDescriptiveSection,
    /// The element is a term of Dublin Core or MODS, such as `title`.
    Term { name: String },
    /// The element is a `binData` for which a checksum or a size is recorded.
    EmbeddedContent,
    /// Nothing in the element is read, except for a `binData`.
    Ignored,
}

impl ElementContext {
    pub fn has_text_to_read(&self) -> bool {
        matches!(self, Self::Premis(_) | Self::Term { .. } | Self::EmbeddedContent)
    }

    /// Says whether an `mdRef` directly in this element names a file. Sections other than `techMD` and
    /// `dmdSec`, such as `digiprovMD`, count as structure.
    pub fn may_hold_metadata_reference(&self) -> bool {
        matches!(self, Self::Structure | Self::TechnicalSection { .. } | Self::DescriptiveSection)
    }

    /// Says whether a claim could be lost if a part of this element is not read.
    pub fn may_hold_claims(&self) -> bool {
        !matches!(self, Self::Ignored | Self::InDescriptiveSection | Self::Term { .. })
    }
}
