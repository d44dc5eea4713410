//! What every standard reduces to: claims about members, zones that must be listed, and a description.

use std::sync::Arc;

use bstr::ByteSlice;
use encoding_rs::Encoding;

use super::beside::OutsideRecord;
use crate::model::{Algorithm, Code, Description, Digest, Finding, Map, MemberPath, Set, limits, text};

#[derive(Default)]
pub struct ParsedRecords {
    pub roots: Vec<MemberPath>,
    pub manifests: Vec<Manifest>,
    pub joined: Vec<Joined>,
    /// The deepest zone around a member applies to it.
    pub zones: Map<MemberPath, Zone>,
    /// Files that served as records, and so are not content.
    pub records: Set<MemberPath>,
    /// Further records that a streamed one points to.
    pub references: Vec<MemberPath>,
    /// Folders that a standard requires, with the record that makes it apply.
    pub required_folders: Vec<MemberPath>,
    pub findings: Vec<Finding>,
    pub description: Description,
    /// How often each record was reported under each code.
    pub(super) reported: Map<(Option<MemberPath>, Code), usize>,
}

pub enum Zone {
    /// What lies here needs no checksum.
    Exempt,
    /// Every file here must be listed.
    Sealed {
        /// By index.
        manifests: Vec<usize>,
        /// By each of the manifests, rather than by any.
        by_each: bool,
        /// A `.DS_Store` is no exception.
        strict: bool,
        /// The bytes and files that it should hold, and the finding for when it does not.
        totals: Option<((u64, u64), Box<Finding>)>,
    },
}

/// One record's claims.
#[derive(Clone, Default)]
pub struct Manifest {
    pub record: MemberPath,
    /// The folder that names are relative to.
    pub base: MemberPath,
    pub claims: Vec<Claim>,
    /// Other ways in which this record may have spelled a name.
    pub spellings: Vec<Spelling>,
    /// Its names may be relative to another folder, such as one on the machine that wrote it.
    pub relocatable: bool,
    /// It does not name its algorithm, which was taken from the digests' length.
    pub guessed: bool,
    /// It lies below the root, so it is mere payload if another manifest has its digest.
    pub nested: bool,
    /// It records a symbolic link by its target's name, where others mean the file behind it.
    pub is_receipt: bool,
    /// The record that it stems from, if that lies outside the package.
    pub outside: Option<Arc<OutsideRecord>>,
}

#[derive(Clone, Copy)]
pub enum Spelling {
    /// `%0D`, `%0A` and `%25`, which BagIt 1.0 prescribes.
    BagPercent,
    /// The same in an older bag, or left undone in a 1.0 bag.
    BagPercentOtherwise {
        decode: bool,
    },
    UrlPercent,
    UrlPlus,
    /// The name ends in a carriage return, which was not escaped and so passed for the line's end.
    BareReturn,
    /// With spaces, quotes or a `*` around it, as editors and spreadsheets leave it.
    Decorated,
    /// The list `scan.md5` holds a lone digest, and means `scan.tif`.
    WithoutExtension,
    /// The member's name is in the record's own legacy encoding.
    Raw(&'static Encoding),
}

/// "This path has this size or digest." With neither, it only has to exist.
#[derive(Clone)]
pub struct Claim {
    pub name: Box<[u8]>,
    pub digest: Option<Digest>,
    pub size: Option<u64>,
    pub place: Place,
    /// The record says where to fetch it, so its absence is no damage.
    pub fetchable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Line(u32),
    /// The index of a Data Package's resource.
    Resource(u32),
    Unknown,
}

/// A claim about several members, one after another.
pub struct Joined {
    pub manifest: usize,
    /// The manifest's claims that name the parts.
    pub parts: std::ops::Range<usize>,
    pub digest: Option<Digest>,
    pub size: Option<u64>,
}

impl Claim {
    pub fn new(name: impl AsRef<[u8]>, digest: Option<Digest>, place: Place) -> Self {
        Self { name: name.as_ref().into(), digest, size: None, place, fetchable: false }
    }
}

impl Place {
    pub fn finding(self, record: &MemberPath, code: Code, message: impl Into<String>) -> Finding {
        let finding = Finding::new(code, message).in_record(record);
        match self {
            Self::Line(line) => finding.at_line(line),
            Self::Resource(index) => finding.at_pointer(format!("/resources/{index}")),
            Self::Unknown => finding,
        }
    }
}

impl Manifest {
    /// A manifest whose names are relative to its own folder.
    pub fn new(record: &MemberPath) -> Self {
        Self { record: record.clone(), base: record.parent(), ..Self::default() }
    }
}

impl ParsedRecords {
    pub fn follows(&mut self, standard: &str) {
        self.description.absorb(Description { standards: vec![standard.into()], ..Description::default() });
    }

    /// Returns the manifest's index.
    pub fn add(&mut self, mut manifest: Manifest) -> usize {
        manifest.claims.shrink_to_fit();
        self.manifests.push(manifest);
        self.manifests.len() - 1
    }

    pub fn report(&mut self, record: &MemberPath, place: Place, code: Code, message: impl Into<String>) {
        self.add_finding(place.finding(record, code, message));
    }

    /// Drops it if its record has too many of its kind: a binary file under a record's name would give one for each line.
    pub fn add_finding(&mut self, mut finding: Finding) {
        let count = self.reported.entry((finding.record.clone(), finding.code)).or_default();
        *count += 1;
        match count.checked_sub(limits::BAD_LINES) {
            None | Some(0) => {}
            Some(1) => finding.message = "more of the same follows from here on".into(),
            Some(_) => return,
        }
        self.findings.push(finding);
    }

    pub fn lacks(&mut self, path: &MemberPath, message: &str) {
        self.findings.push(Finding::new(Code::RecordMissing, message).about(path));
    }

    /// Reads a digest whose algorithm a record names, and reports what is wrong with either.
    pub fn digest(
        &mut self,
        record: &MemberPath,
        place: Place,
        algorithm: &str,
        hex: &[u8],
    ) -> Option<Digest> {
        let Some(known) = Algorithm::named(algorithm) else {
            self.unknown_algorithm(record, place, algorithm);
            return None;
        };
        let digest = Digest::from_hex(known, hex.trim_ascii());
        if digest.is_none() {
            let message = format!(
                "\"{}\" is no {} digest, which has {} hex digits",
                text::excerpt(&hex.to_str_lossy()),
                known.name(),
                known.length() * 2
            );
            self.report(record, place, Code::RecordMalformed, message);
        }
        digest
    }

    pub fn unknown_algorithm(&mut self, record: &MemberPath, place: Place, algorithm: &str) {
        let message = format!(
            "the algorithm \"{}\" is unknown, so its digests were not checked",
            text::excerpt(algorithm)
        );
        let said = |earlier: &Finding| earlier.message == message && earlier.record.as_ref() == Some(record);
        if !self.findings.iter().rev().take(limits::BAD_LINES).any(said) {
            self.report(record, place, Code::UnknownAlgorithm, message);
        }
    }

    /// Takes over the claims, findings and description of a record that was parsed by itself.
    pub fn absorb(&mut self, other: Self) {
        self.manifests.extend(other.manifests);
        self.findings.extend(other.findings);
        self.description.absorb(other.description);
    }
}

/// Whether a name is absolute, climbs, or would be expanded by a shell, on Unix or on Windows.
pub fn leaves_package(name: &[u8]) -> bool {
    matches!(name, [b'/' | b'\\' | b'~', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..])
        || name.split(|byte| b"/\\".contains(byte)).any(|part| part == b"..")
}

pub fn is_url(text: &str) -> bool {
    let is_scheme = |scheme: &str| {
        scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    text.split_once("://")
        .is_some_and(|(scheme, _)| is_scheme(scheme) && !scheme.eq_ignore_ascii_case("file"))
}

/// A name less what [`Spelling::Decorated`] allows around it.
pub fn undecorated(name: &[u8]) -> Vec<u8> {
    let name = name.trim_ascii();
    let name = name.strip_prefix(b"*").unwrap_or(name);
    match name {
        [b'"', quoted @ .., b'"'] => quoted.replace("\"\"", "\""),
        name => name.into(),
    }
}
