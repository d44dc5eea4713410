//! A tar that ends between two members, without its end marker, has either been cut there or been written so,
//! as DART 2.0 writes bags. Only its records can tell which.

use super::checked_claims::CheckedClaims;
use crate::{
    audit::{matching::MatchedClaims, survey::Survey},
    model::{Code, Fault, FaultKind, Finding, Kind, MemberPath, Set, Verdict},
};

/// `is_complete` says whether every content member was verified, and `others` holds the other findings.
pub fn finding(
    survey: &Survey,
    matched: &MatchedClaims,
    checked: &CheckedClaims,
    is_complete: bool,
    others: &[Finding],
) -> Finding {
    let worst = others.iter().map(Finding::verdict).min().unwrap_or(Verdict::Intact);
    if checked.is_archive_confirmed && worst > Verdict::Damaged {
        return harmless("the whole file matches its recorded checksum");
    }
    let is_all_asked_for_verified = is_complete || !matched.covers_all_members();
    let is_sound = is_all_asked_for_verified && worst == Verdict::Intact;
    if (is_sound || is_merely_rotten(others)) && is_fully_listed_bag(survey, matched, checked) {
        return harmless("it holds every file that the bag's manifests and tag manifest list");
    }
    if is_complete && worst > Verdict::Damaged {
        return Finding::new(
            Code::EndMarkerMissing,
            "the tar has no end marker, though all its records hold",
        );
    }
    Fault::new(FaultKind::Truncated, "the tar has no end marker, so members may have been cut off").into()
}

fn harmless(evidence: &str) -> Finding {
    Finding::new(Code::EndMarkerMissing, format!("the tar has no end marker, but {evidence}")).as_warning()
}

/// A cut between members changes no member's content, so a wrong checksum is no sign of one.
fn is_merely_rotten(findings: &[Finding]) -> bool {
    let mut failures = findings.iter().filter(|finding| finding.verdict() < Verdict::Intact).peekable();
    failures.peek().is_some() && failures.all(|finding| finding.code == Code::ChecksumMismatch)
}

/// A cut goes unnoticed only if it takes files that nothing lists. So nothing may suggest that there were any:
/// the tar holds one bag and nothing else, and lists every file but its manifests.
fn is_fully_listed_bag(survey: &Survey, matched: &MatchedClaims, checked: &CheckedClaims) -> bool {
    let parsed = &matched.parsed;
    let [root] = &parsed.roots[..] else { return false };
    let is_bag = parsed.description.standards.iter().any(|standard| standard == "bagit");
    // A bag that lies deeper in a tree may have had others beside it.
    if !is_bag || !root.parent().is_top() || may_lack_tag_manifest(survey, root) {
        return false;
    }
    let manifests: Set<&MemberPath> = parsed.manifests.iter().map(|manifest| &manifest.record).collect();
    survey.members().iter().all(|member| {
        let is_in_bag = member.path.is_top() || member.path == *root || member.path.inside(root).is_some();
        let is_accounted_for = member.kind == Kind::Folder
            || checked.members[member.ordinal].is_listed
            || manifests.contains(&member.path);
        is_in_bag && is_accounted_for
    })
}

/// Nothing lists a tag manifest, but a bag usually has one for each payload manifest (RFC 8493, section 2.2.1).
fn may_lack_tag_manifest(survey: &Survey, root: &MemberPath) -> bool {
    let count = |prefix: &[u8]| {
        let paths_in_bag = survey.members().iter().filter_map(|member| member.path.inside(root));
        paths_in_bag.filter(|path| path.starts_with(prefix)).count()
    };
    count(b"tagmanifest-") < count(b"manifest-")
}
