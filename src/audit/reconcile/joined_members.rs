//! A resource in parts has one digest and size for all its parts together. If they match, each part is
//! confirmed. If they do not, nothing tells which part is wrong, so each part is reported. A part is never
//! confirmed by a digest that leaves out a line which only that part has.

use super::checked_claims::CheckedClaims;
use crate::{
    audit::{
        comparison::{ClaimResult, compare, mismatch_finding},
        complete::{JoinedResource, SizedDigests},
        matching::MatchedClaims,
        survey::Survey,
    },
    model::{Code, Map},
    standard::{Claim, JoinedClaim},
};

/// How the parts of a resource were joined to match its claim.
#[derive(Clone, Copy, PartialEq)]
enum JoinMethod {
    Concatenated,
    WithoutHeadings,
}

/// `hashed` holds the resources whose parts could all be read, by their index.
pub fn check(
    survey: &Survey,
    matched: &MatchedClaims,
    hashed: &Map<usize, JoinedResource>,
    checked: &mut CheckedClaims,
) {
    for (index, resource) in matched.parsed.joined.iter().enumerate() {
        let Some(actual) = hashed.get(&index) else {
            for ordinal in matched.parts_of(resource).flatten() {
                checked.members[ordinal].is_in_doubt = true;
            }
            continue;
        };
        let checker = ResourceChecker { survey, matched, resource, actual };
        if checker.fits(&actual.concatenated) {
            checker.confirm_parts(JoinMethod::Concatenated, checked);
        } else if checker.fits(&actual.without_headings) {
            checker.confirm_parts(JoinMethod::WithoutHeadings, checked);
        } else {
            checker.contradict_parts(checked);
        }
    }
}

struct ResourceChecker<'a> {
    survey: &'a Survey,
    matched: &'a MatchedClaims,
    resource: &'a JoinedClaim,
    actual: &'a JoinedResource,
}

impl ResourceChecker<'_> {
    fn fits(&self, joined: &SizedDigests) -> bool {
        let JoinedClaim { digest, size, .. } = self.resource;
        compare(digest.as_ref(), *size, &joined.digests, joined.size) != ClaimResult::Contradicted
    }

    fn confirm_parts(&self, method: JoinMethod, checked: &mut CheckedClaims) {
        let manifest = &self.matched.parsed.manifests[self.resource.manifest];
        let place = manifest.claims[self.resource.parts.start].place;
        for ordinal in self.matched.parts_of(self.resource).flatten() {
            let has_unchecked_line = method == JoinMethod::WithoutHeadings
                && self.actual.with_other_heading.contains(&self.survey.origin(ordinal));
            if has_unchecked_line {
                let message =
                    "its first line differs from the first part's, and the resource's hash leaves it out";
                let finding = place.finding(&manifest.record, Code::PartsMatched, message);
                checked.findings.push(finding.about(&self.survey.members()[ordinal].path));
            } else if self.resource.digest.is_some() {
                checked.members[ordinal].is_confirmed = true;
            }
        }
        let message = match method {
            JoinMethod::Concatenated => "the parts match when joined one after another",
            JoinMethod::WithoutHeadings => {
                "the parts match when joined without the first line of each later part"
            }
        };
        checked.findings.push(place.finding(&manifest.record, Code::PartsMatched, message));
    }

    fn contradict_parts(&self, checked: &mut CheckedClaims) {
        let manifest = &self.matched.parsed.manifests[self.resource.manifest];
        let first_part = manifest.claims[self.resource.parts.start].clone();
        let claim = Claim { digest: self.resource.digest.clone(), size: self.resource.size, ..first_part };
        let SizedDigests { digests, size } = &self.actual.concatenated;
        let subject = "the resource that it is a part of";
        for ordinal in self.matched.parts_of(self.resource).flatten() {
            checked.members[ordinal].is_contradicted = true;
            let finding = mismatch_finding(&manifest.record, &claim, digests, *size, subject);
            checked.findings.push(finding.about(&self.survey.members()[ordinal].path));
        }
    }
}
