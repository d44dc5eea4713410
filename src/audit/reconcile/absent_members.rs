//! A claim that found no member names a file that is absent. Each such file gets one finding, however many
//! records name it. The file counts as missing unless a record says that it lives elsewhere, or the reading
//! broke off before the end of the container.

use std::{cell::LazyCell, collections::BTreeMap};

use super::checked_claims::{CheckedClaims, record_names};
use crate::{
    audit::{
        matching::{MatchedClaims, UnmatchedClaim},
        survey::Survey,
    },
    model::{Code, Digest, Finding, Kind, Map, MemberPath, Set, UNDER_ANOTHER_NAME, text},
    standard::{Whereabouts, leaves_package},
};

/// The claims on the members that are present must have been checked first.
pub fn check(survey: &Survey, matched: &MatchedClaims, checked: &mut CheckedClaims) {
    let mut claims_by_path: BTreeMap<MemberPath, Vec<UnmatchedClaim>> = BTreeMap::new();
    let packed_folders = LazyCell::new(|| folders_reached_by_absolute_paths(survey, matched));
    let mut reported_elsewhere = Set::default();
    for unmatched in matched.unmatched_claims() {
        let UnmatchedClaim { manifest, claim } = unmatched;
        if claim.whereabouts == Whereabouts::OtherPackage {
            continue;
        }
        if claim.whereabouts == Whereabouts::AtAbsolutePath && !was_packed(unmatched, &packed_folders) {
            if reported_elsewhere.insert((&manifest.record, &claim.name)) {
                checked.findings.push(elsewhere_finding(unmatched));
            }
            continue;
        }
        match path_in_package(unmatched) {
            Some(path) => claims_by_path.entry(path).or_default().push(unmatched),
            None => checked.findings.push(unsafe_path_finding(unmatched)),
        }
    }
    if claims_by_path.is_empty() {
        return;
    }

    let folders = folder_paths(survey);
    let unlisted = unlisted_members_by_digest(survey, checked);
    for (path, claims) in claims_by_path {
        // A claim without a digest or a size asks only that the path exists, and a folder meets that.
        let asks_only_existence =
            claims.iter().all(|one| one.claim.digest.is_none() && one.claim.size.is_none());
        if asks_only_existence && folders.contains(path.bytes()) {
            continue;
        }
        let (code, message) = explain_absence(&claims, &unlisted, survey, &matched.root);
        if code == Code::MemberMissing && matched.covers_all_members() {
            for unmatched in &claims {
                checked.add_failure(unmatched.manifest, unmatched.claim, &path);
            }
        }
        if let Some(UnmatchedClaim { manifest, claim }) = claims.first() {
            let mut finding = claim.place.finding(&manifest.record, code, message).about(&path);
            finding.expected = claim.digest.as_ref().map(Digest::to_string);
            checked
                .findings
                .push(finding.citing(manifest.rule_for_claims.filter(|_| code == Code::MemberMissing)));
        }
    }
}

/// The path at which the claim's file should be. Gives `None` if the claim's name leaves the package.
fn path_in_package(UnmatchedClaim { manifest, claim }: UnmatchedClaim) -> Option<MemberPath> {
    // A name that starts with `..` may still end inside the package, and a checksum list may hold the absolute
    // paths of the machine that wrote it.
    let may_be_inside = claim.name.starts_with(b"..") || manifest.relocatable;
    if leaves_package(&claim.name) && !may_be_inside {
        return None;
    }
    manifest.base.join(&claim.name).resolved()
}

/// The folders in which an absolute path has surely found its file, each with the record that has the path.
fn folders_reached_by_absolute_paths<'m>(
    survey: &Survey,
    matched: &'m MatchedClaims,
) -> Set<(&'m MemberPath, MemberPath)> {
    let mut folders = Set::default();
    let namesakes = matched.possible_namesakes();
    for found in matched.claims_on_members() {
        if found.claim.whereabouts == Whereabouts::AtAbsolutePath && !namesakes.contains(&found.ordinal) {
            folders.insert((&found.manifest.record, survey.members()[found.ordinal].path.parent()));
        }
    }
    folders
}

/// A file with an absolute path belongs in the package if the files beside it came along.
fn was_packed<'m>(unmatched: UnmatchedClaim<'m>, packed_folders: &Set<(&'m MemberPath, MemberPath)>) -> bool {
    let Some(path) = path_in_package(unmatched) else { return false };
    packed_folders.contains(&(&unmatched.manifest.record, path.parent()))
}

/// The finding is about no member, since the file has no path in the package.
fn elsewhere_finding(UnmatchedClaim { manifest, claim }: UnmatchedClaim) -> Finding {
    let file_name = claim.name.rsplit(|byte| matches!(byte, b'/' | b'\\')).next().unwrap_or_default();
    let message = format!(
        "\"{}\" was not found in the package, and is recorded with an absolute path",
        text::from_bytes(file_name)
    );
    claim.place.finding(&manifest.record, Code::ContentElsewhere, message)
}

fn unsafe_path_finding(UnmatchedClaim { manifest, claim }: UnmatchedClaim) -> Finding {
    let message = format!("\"{}\" leaves the package", text::from_bytes(&claim.name));
    claim.place.finding(&manifest.record, Code::UnsafePath, message)
}

/// The code and the message for the file that these claims name.
fn explain_absence(
    claims: &[UnmatchedClaim],
    unlisted: &Map<&[u8], &MemberPath>,
    survey: &Survey,
    root: &MemberPath,
) -> (Code, String) {
    if claims.iter().any(|one| one.claim.fetchable) {
        return (Code::ContentElsewhere, "it is not in the package; fetch.txt says where it lives".into());
    }
    if survey.contents.broken_off {
        return (Code::NotReached, "it was not reached".into());
    }
    let mut digests = claims.iter().filter_map(|one| one.claim.digest.as_ref());
    if let Some(renamed) = digests.find_map(|digest| unlisted.get(&digest.bytes[..])) {
        let other_name = renamed.seen_from(root);
        let message = format!("it is absent, but {UNDER_ANOTHER_NAME}{}", other_name.text());
        return (Code::MemberMissing, message);
    }
    let records = record_names(claims.iter().map(|one| one.manifest), root);
    (Code::MemberMissing, format!("it is listed in {records}, but is absent"))
}

/// The path of every folder, whether it is a member itself or only holds members.
fn folder_paths(survey: &Survey) -> Set<&[u8]> {
    let mut folders = Set::default();
    for member in survey.members() {
        folders.extend(member.path.ancestors());
        if member.kind == Kind::Folder {
            folders.insert(member.path.bytes());
        }
    }
    folders
}

/// The unlisted members by the value of each of their digests. Of several with one digest, the first in path
/// order is kept. Empty members are left out, because all of them are alike.
fn unlisted_members_by_digest<'s>(
    survey: &'s Survey,
    checked: &CheckedClaims,
) -> Map<&'s [u8], &'s MemberPath> {
    let mut by_digest: Map<&[u8], &MemberPath> = Map::default();
    for member in survey.members() {
        if checked.members[member.ordinal].is_listed || member.size == 0 {
            continue;
        }
        for (_algorithm, value) in survey.digests(member.ordinal).iter() {
            let first = by_digest.entry(value).or_insert(&member.path);
            if member.path < **first {
                *first = &member.path;
            }
        }
    }
    by_digest
}
