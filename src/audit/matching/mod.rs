//! A claim names a file as its record spells it. [`MatchedClaims`] holds the claims of every record, inside
//! the package and beside it, and ties each claim to at most one member.
//!
//! Matching goes by names alone and reads nothing. A claim that finds no member is kept, and is reported
//! when the claims are reconciled.

mod checksum_lists;
mod name_index;
mod spelling;

use std::{cell::LazyCell, path::Path};

use self::name_index::{Matches, NameIndex, Replacement};
use super::survey::Survey;
use crate::{
    model::{Code, Finding, Kind, Member, MemberPath, NameEncoding, Set},
    standard::{Claim, JoinedClaim, Manifest, ParsedRecords, Whereabouts, outside::OutsideClaims},
};

/// A package's parsed records, with the member that each claim names.
pub struct MatchedClaims {
    /// The parsed records. Their findings include those of matching.
    pub parsed: ParsedRecords,
    /// The matches of each manifest, in the order of `parsed.manifests`.
    matches: Vec<Matches>,
    /// The indices of the manifests that stem from checksum lists which are themselves payload. Such a list
    /// gives only a warning for a member that has a digest in another record. An export that finds no file is
    /// among them.
    pub payload_lists: Set<usize>,
    /// The claims on the archive file's own bytes.
    pub on_whole_file: OutsideClaims,
    /// The folder that paths are shown from.
    pub root: MemberPath,
    /// The members that a later member of the same name replaces.
    pub replacements: Vec<Replacement>,
    /// The ordinals of the members that were asked for. `None` means all members.
    pub chosen: Option<Set<usize>>,
}

/// A claim that found its member.
#[derive(Clone, Copy)]
pub struct MemberClaim<'a> {
    pub manifest_index: usize,
    pub manifest: &'a Manifest,
    pub claim: &'a Claim,
    pub ordinal: usize,
}

/// A claim that found no member.
#[derive(Clone, Copy)]
pub struct UnmatchedClaim<'a> {
    pub manifest: &'a Manifest,
    pub claim: &'a Claim,
}

impl MatchedClaims {
    /// Matches the claims of the package at `path`, together with those of the records outside it.
    pub fn new(
        path: &Path,
        survey: &Survey,
        mut parsed: ParsedRecords,
        outside: OutsideClaims,
        name_encoding: Option<NameEncoding>,
    ) -> Self {
        add_outside_manifests(&mut parsed, outside.manifests, survey);
        parsed.findings.extend(outside.findings);

        let names = NameIndex::new(survey.members(), name_encoding.or(outside.name_encoding));
        let mut matches = Vec::with_capacity(parsed.manifests.len());
        for manifest in &parsed.manifests {
            matches.push(names.match_manifest(manifest, &mut parsed.findings));
        }

        let mut matched = Self {
            root: shown_root(survey, &parsed),
            parsed,
            matches,
            payload_lists: Set::default(),
            on_whole_file: OutsideClaims {
                whole: outside.whole,
                sought: outside.sought,
                ..OutsideClaims::default()
            },
            replacements: Vec::new(),
            chosen: None,
        };
        matched.settle_checksum_lists(path, survey, &names);
        matched.report_folders_named_like_files(survey, &names);
        matched.replacements = names.replacements;
        matched
    }

    fn report_folders_named_like_files(&mut self, survey: &Survey, names: &NameIndex) {
        for member in survey.members() {
            if member.kind == Kind::Folder && names.get(&member.path).is_some() {
                let finding = Finding::new(Code::DuplicateName, "a file and a folder share this name");
                self.parsed.findings.push(finding.about(&member.path));
            }
        }
    }

    /// Every claim that found its member, in the order of the manifests and their claims.
    pub fn claims_on_members(&self) -> impl Iterator<Item = MemberClaim<'_>> {
        (0..self.matches.len()).flat_map(|manifest_index| self.claims_on_members_in(manifest_index))
    }

    /// The claims of one manifest that found their member.
    pub fn claims_on_members_in(&self, manifest_index: usize) -> impl Iterator<Item = MemberClaim<'_>> {
        let manifest = &self.parsed.manifests[manifest_index];
        manifest.claims.iter().zip(&self.matches[manifest_index]).filter_map(move |(claim, found)| {
            found.map(|ordinal| MemberClaim { manifest_index, manifest, claim, ordinal: ordinal as usize })
        })
    }

    /// Every claim that found no member. A list in the payload may name files that were never packed, so its
    /// claims are left out.
    pub fn unmatched_claims(&self) -> impl Iterator<Item = UnmatchedClaim<'_>> {
        let binding = (0..self.matches.len()).filter(|index| !self.payload_lists.contains(index));
        binding.flat_map(|manifest_index| self.unmatched_claims_in(manifest_index))
    }

    fn unmatched_claims_in(&self, manifest_index: usize) -> impl Iterator<Item = UnmatchedClaim<'_>> {
        let manifest = &self.parsed.manifests[manifest_index];
        let claims = manifest.claims.iter().zip(&self.matches[manifest_index]);
        claims.filter(|(_, found)| found.is_none()).map(move |(claim, _)| UnmatchedClaim { manifest, claim })
    }

    /// The ordinal of each part of a resource, in order. A part that found no member gives `None`.
    pub fn parts_of(&self, resource: &JoinedClaim) -> impl Iterator<Item = Option<usize>> {
        let matches = &self.matches[resource.manifest][resource.parts.clone()];
        matches.iter().map(|found| found.map(|ordinal| ordinal as usize))
    }

    /// The ordinals of the members that have a digest in a claim which `counts` accepts.
    pub fn members_with_digest(&self, counts: impl Fn(&MemberClaim) -> bool) -> Set<usize> {
        let with_digest = self.claims_on_members().filter(|found| found.claim.digest.is_some());
        with_digest.filter(counts).map(|found| found.ordinal).collect()
    }

    /// The members that another claim than one with an absolute path has a digest for. An absolute path that
    /// ends in the path of such a member may mean a namesake, such as the master of a small copy.
    pub fn possible_namesakes(&self) -> Set<usize> {
        let is_absolute = |found: &MemberClaim| found.claim.whereabouts == Whereabouts::AtAbsolutePath;
        if !self.claims_on_members().any(|found| is_absolute(&found)) {
            return Set::default();
        }
        self.members_with_digest(|found| {
            !is_absolute(found)
                && !found.manifest.is_receipt
                && !self.payload_lists.contains(&found.manifest_index)
        })
    }

    /// Narrows the audit to the members with these ordinals.
    pub fn limit_to(&mut self, chosen: Vec<usize>, survey: &Survey) {
        // The whole archive file is read only for the sake of a member that has no digest of its own.
        let with_digest = self.members_with_digest(|_| true);
        let needs_whole_file = chosen
            .iter()
            .any(|ordinal| survey.members()[*ordinal].kind.has_content() && !with_digest.contains(ordinal));
        if !needs_whole_file {
            self.on_whole_file = OutsideClaims::default();
        }
        self.chosen = Some(chosen.into_iter().collect());
    }

    pub fn covers_all_members(&self) -> bool {
        self.chosen.is_none()
    }

    pub fn was_asked_for(&self, member: &Member) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.contains(&member.ordinal))
    }
}

/// Adds the manifests of outside records, each with the folder that its names start in.
fn add_outside_manifests(parsed: &mut ParsedRecords, manifests: Vec<Manifest>, survey: &Survey) {
    let is_archive = survey.status.is_some();
    let wrapper_folder = LazyCell::new(|| survey.common_folder());
    for mut manifest in manifests {
        // A list beside an archive may have been made inside the archive's wrapper folder.
        let starts_at_top = manifest.is_receipt || manifest.starts_at_top;
        manifest.base =
            if is_archive && !starts_at_top { wrapper_folder.clone() } else { MemberPath::default() };
        parsed.manifests.push(manifest);
    }
}

/// Paths are shown from the package's root, if it has exactly one. A package with checksum lists alone has no
/// root, and is shown from the folder that holds everything.
fn shown_root(survey: &Survey, parsed: &ParsedRecords) -> MemberPath {
    match &parsed.roots[..] {
        [root] => root.clone(),
        [] if !parsed.records.is_empty() => survey.common_folder(),
        _ => MemberPath::default(),
    }
}
