//! Elements are matched by their namespace, and never by their prefix.

/// Rosetta's deposits may have the elements of METS 1 in a namespace of their own.
pub const METS_NAMESPACES: [&str; 3] = [
    "http://www.loc.gov/METS",
    "http://www.loc.gov/METS/v2",
    "http://www.exlibrisgroup.com/xsd/dps/rosettaMets",
];
/// The namespaces of Dublin Core and MODS start like this.
pub const DESCRIPTIVE_NAMESPACES: [&str; 2] = ["http://purl.org/dc/", "http://www.loc.gov/mods"];
/// The namespaces of PREMIS 3, 2 and 1 start like this.
const PREMIS_NAMESPACES: [&str; 3] =
    ["http://www.loc.gov/premis/", "info:lc/xmlns/premis", "http://www.loc.gov/standards/premis"];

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
        if METS_NAMESPACES.contains(&namespace.trim_end_matches('/')) {
            Self::Mets
        } else if PREMIS_NAMESPACES.iter().any(|start| namespace.starts_with(start)) {
            Self::Premis
        } else if DESCRIPTIVE_NAMESPACES.iter().any(|start| namespace.starts_with(start)) {
            Self::Descriptive
        } else {
            Self::Other
        }
    }
}
