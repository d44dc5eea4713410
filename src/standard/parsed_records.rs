//! Every standard states what its records say in the one shape that is defined here. The audit knows
//! nothing else of a standard, so what is not stated here is not checked.

use super::{claim::JoinedClaim, manifest::Manifest, zone::Zone};
use crate::model::{Code, Description, Finding, Map, MemberPath, Set};

/// What the records of one package say. All standards add to the same value.
///
/// | to state | a standard uses |
/// | --- | --- |
/// | that the package follows it | [`follows`](Self::follows) |
/// | that a file is a record, and not content | [`Root::open`](super::Root::open) |
/// | that a file which it does not read is no content either | an entry in [`records`](Self::records) |
/// | that a path has a digest or a size | a [`Claim`](super::Claim) in a [`Manifest`], and then [`add_manifest`](Self::add_manifest) |
/// | that all files of a folder must be listed, or that none needs a checksum | an entry in [`zones`](Self::zones) |
/// | that a record is wrong | [`report`](Self::report), which says how to choose the code |
/// | that a required record is absent | [`report_missing`](Self::report_missing) |
/// | a title, an identifier and other metadata | `absorb` on [`description`](Self::description) |
///
/// Every `MemberPath` here starts at the top of the container, and not at the root. A standard makes
/// such a path with `root.folder.join(..)`. Only the name in a claim is relative, to its manifest's base.
#[derive(Default)]
pub struct ParsedRecords {
    /// The shallowest folders that hold a marker, in path order. They are known before any standard runs.
    pub roots: Vec<MemberPath>,
    /// Zones and joined claims refer to these by their index.
    pub manifests: Vec<Manifest>,
    pub joined: Vec<JoinedClaim>,
    /// Each zone is keyed by its folder. The deepest zone around a member applies to that member.
    pub zones: Map<MemberPath, Zone>,
    /// These files served as records, and so are not content.
    pub records: Set<MemberPath>,
    /// A stream parser lists here the further records that its record points to, for its standard to read.
    pub references: Vec<MemberPath>,
    /// A stream parser lists here what its record says was renamed, for its standard to apply to earlier claims.
    pub(super) renames: Vec<Rename>,
    /// A stream parser lists here the patterns of the files that its record leaves out on purpose.
    pub(super) ignore_patterns: Vec<String>,
    /// These payload folders must exist. Each must also be a [`Zone::Sealed`], or it is never found. For any
    /// other folder, make a claim without a digest or a size.
    pub required_folders: Vec<MemberPath>,
    /// A finding that is pushed here directly escapes the limit of [`Self::add_finding`].
    pub findings: Vec<Finding>,
    /// A standard fills a `Description` of its own, names its record in `descriptors`, and passes the
    /// whole to `absorb`. An earlier standard's title and identifier then stand.
    pub description: Description,
    /// This counts the findings of each record under each code.
    pub(super) finding_counts: Map<(Option<MemberPath>, Code), usize>,
}

/// The two names of a file or a folder, as claims have them.
pub(super) struct Rename {
    pub from: Box<[u8]>,
    pub to: Box<[u8]>,
}

impl ParsedRecords {
    /// Notes that the package follows a standard. The name is one word in lower case, such as `bagit`.
    /// Reports show it and receipts store it, so it must never change.
    pub fn follows(&mut self, standard: &str) {
        let standards = &mut self.description.standards;
        if !standards.iter().any(|known| known == standard) {
            standards.push(standard.into());
        }
    }

    /// Says whether a record lies in a root, while `folder` is being parsed for the records outside all roots.
    pub fn belongs_to_other_root(&self, record: &MemberPath, folder: &MemberPath) -> bool {
        let is_root = |folder: &[u8]| self.roots.binary_search_by(|root| root.bytes().cmp(folder)).is_ok();
        !is_root(folder.bytes()) && record.ancestors().any(is_root)
    }

    /// Hands over a record's claims, and returns the index by which a zone refers to them.
    pub fn add_manifest(&mut self, mut manifest: Manifest) -> usize {
        let index = self.manifests.len();
        manifest.claims.shrink_to_fit();
        self.manifests.push(manifest);
        index
    }

    /// Takes over the manifests, the findings and the description of a record that was parsed by itself.
    ///
    /// All else in `other` is dropped, its zones too, and its manifests get new indexes.
    pub fn absorb(&mut self, other: Self) {
        self.manifests.extend(other.manifests);
        self.findings.extend(other.findings);
        self.description.absorb(other.description);
    }
}
