//! What an element of a METS means depends on its namespace and on the elements around it. A `size` is a
//! claim in PREMIS under a `techMD`, and is nothing to us elsewhere. The types here name those cases, and
//! `document.rs` keeps one [`ElementContext`] for each element that is open.

use super::{describe::DescriptionContext, premis::PremisElement, vocabulary::Vocabulary};
use crate::{
    model::Fault,
    standard::xml::{Element, ElementText},
};

/// What an open element is to us.
pub enum ElementContext {
    /// The element is a part of the METS structure that only holds other parts, such as a `fileSec`.
    Structure,
    /// The element is a `file`.
    File,
    /// The element is an `amdSec`, or an `mdGrp` of METS 2.
    SectionGroup { id: Option<String>, purpose: Purpose },
    /// The element is a `techMD`, or an `md` that may hold the technical metadata of a file.
    TechnicalSection { id: Option<String> },
    /// The element lies inside a `techMD`, and may hold PREMIS further down.
    InTechnicalSection,
    /// The element is the `objectCharacteristics` of a PREMIS object.
    ObjectCharacteristics,
    /// The element lies inside `objectCharacteristics`, and we read its value.
    Premis(PremisElement),
    /// The element is Rosetta's `dnx`.
    Dnx,
    /// The element is a `section` of DNX that has a size or digests.
    DnxSection,
    /// The element is a `record` of DNX, which holds at most one digest.
    DnxRecord,
    /// The element is a `dmdSec`, or an `md` for descriptive metadata.
    DescriptiveSection,
    /// The element lies inside descriptive metadata.
    Description(DescriptionContext),
    /// The element is a `binData` for which a checksum or a size is recorded.
    EmbeddedContent,
    /// Nothing in the element is read, except for a `binData`.
    Ignored,
}

impl ElementContext {
    pub fn text(&self) -> ElementText {
        match self {
            Self::Premis(_) | Self::EmbeddedContent => ElementText::Wanted,
            Self::Description(context) => context.text(),
            _ => ElementText::Skipped,
        }
    }

    /// Says whether an `mdRef` directly in this element names a file. Sections other than `techMD` and
    /// `dmdSec`, such as `digiprovMD`, count as structure.
    pub fn may_hold_metadata_reference(&self) -> bool {
        matches!(self, Self::Structure | Self::TechnicalSection { .. } | Self::DescriptiveSection)
    }

    /// Says whether a claim could be lost if a part of this element is not read.
    pub fn may_hold_claims(&self) -> bool {
        !matches!(self, Self::Ignored | Self::Description(_))
    }
}

/// What a metadata section is for. METS 1 says so by the element's name, and METS 2 by `USE`.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Descriptive,
    /// The section is about the files or the package, and does not describe their subject.
    Administrative,
    /// The section is about an original or a licence, so its fixity is not that of a file.
    SourceOrRights,
    /// `USE` is optional and takes any value, so the section may hold anything.
    Unstated,
}

impl Purpose {
    /// An `md` that states no purpose has that of its group.
    pub fn of(element: &Element, of_group: Self) -> Result<Self, Fault> {
        let stated = match element.name() {
            "dmdSec" => return Ok(Self::Descriptive),
            "techMD" | "amdSec" => return Ok(Self::Administrative),
            _ => element.attribute("USE")?.unwrap_or_default(),
        };
        Ok(match stated.to_ascii_uppercase().as_str() {
            "DESCRIPTIVE" => Self::Descriptive,
            "ADMINISTRATIVE" | "TECHNICAL" | "PROVENANCE" => Self::Administrative,
            "SOURCE" | "RIGHTS" => Self::SourceOrRights,
            _ => of_group,
        })
    }
}

/// Gives the context of a `techMD`, a `dmdSec` or an `md`. Its `STATUS` may say that it is out of date.
pub fn of_metadata_section(element: &Element, purpose: Purpose) -> Result<ElementContext, Fault> {
    let [id, status] = element.attributes(["ID", "STATUS"])?;
    let status = status.unwrap_or_default().to_ascii_lowercase();
    if status == "deleted" {
        return Ok(ElementContext::Ignored);
    }
    // Archivematica also writes `original-superseded`. A file that such a section names is still kept.
    if status.ends_with("superseded") {
        return Ok(ElementContext::Structure);
    }
    Ok(match purpose {
        Purpose::Descriptive => ElementContext::DescriptiveSection,
        Purpose::Administrative | Purpose::Unstated => ElementContext::TechnicalSection { id },
        Purpose::SourceOrRights => ElementContext::Structure,
    })
}

/// A PREMIS object of the type `bitstream` describes a part of a file, so its fixity is not the file's.
pub fn is_bitstream(object: &Element) -> Result<bool, Fault> {
    let object_type = object.attribute("type")?;
    Ok(object_type.is_some_and(|name| name.ends_with("bitstream")))
}

pub fn in_premis(vocabulary: Vocabulary, name: &str) -> ElementContext {
    if vocabulary == Vocabulary::Premis
        && let Some(element) = PremisElement::named(name)
    {
        return ElementContext::Premis(element);
    }
    ElementContext::Ignored
}

/// DNX has sections of records of keys. Its keys for fixity mean the same as the elements of PREMIS.
pub fn in_dnx(element: &Element) -> Result<ElementContext, Fault> {
    let id = element.attribute("id")?.unwrap_or_default();
    Ok(match (element.name(), id.as_str()) {
        ("section", "generalFileCharacteristics" | "fileFixity") => ElementContext::DnxSection,
        ("record", _) => ElementContext::DnxRecord,
        ("key", "fileSizeBytes") => ElementContext::Premis(PremisElement::Size),
        ("key", "fixityType") => ElementContext::Premis(PremisElement::MessageDigestAlgorithm),
        ("key", "fixityValue") => ElementContext::Premis(PremisElement::MessageDigest),
        _ => ElementContext::Ignored,
    })
}
