//! Each claim that found its member is compared with that member's digests and size. A member that fails gets
//! one finding, however many records it fails, and the finding says what most likely happened.

use std::collections::BTreeMap;

use super::checked_claims::{CheckedClaims, record_names};
use crate::{
    audit::{
        comparison::{ClaimResult, compare, mismatch_finding},
        complete::LineEndingDigests,
        matching::{MatchedClaims, MemberClaim},
        survey::Survey,
    },
    model::{Code, Finding, Kind, Map, Member, Set},
    standard::Whereabouts,
};

pub fn check(
    survey: &Survey,
    matched: &MatchedClaims,
    line_endings: &Map<usize, LineEndingDigests>,
    checked: &mut CheckedClaims,
) {
    let checker = MemberChecker {
        survey,
        matched,
        line_endings,
        with_digest_elsewhere: members_with_digest_outside_payload_lists(matched),
        possible_namesakes: matched.possible_namesakes(),
        has_sound_crcs: survey.has_sound_checksums(),
    };
    for found in matched.claims_on_members() {
        if checker.only_warns(&found) {
            checker.check_claim_of_payload_list(&found, checked);
        } else if checker.means_another_file(&found) {
            checker.report_other_file(&found, checked);
        } else {
            checker.check_claim(&found, checked);
        }
    }
    checker.report_contradicted_members(checked);
}

fn members_with_digest_outside_payload_lists(matched: &MatchedClaims) -> Set<usize> {
    if matched.payload_lists.is_empty() {
        // The set is only asked about the claims of such lists, so most packages are spared building it.
        return Set::default();
    }
    matched.members_with_digest(|found| !matched.payload_lists.contains(&found.manifest_index))
}

struct MemberChecker<'a> {
    survey: &'a Survey,
    matched: &'a MatchedClaims,
    line_endings: &'a Map<usize, LineEndingDigests>,
    /// The members that have a digest in a record other than a list in the payload.
    with_digest_elsewhere: Set<usize>,
    possible_namesakes: Set<usize>,
    /// The container has checksums of its own, and found no damage.
    has_sound_crcs: bool,
}

impl MemberChecker<'_> {
    /// A list in the payload decides on a member only if no other record has a digest for that member.
    fn only_warns(&self, found: &MemberClaim) -> bool {
        self.matched.payload_lists.contains(&found.manifest_index)
            && self.with_digest_elsewhere.contains(&found.ordinal)
    }

    fn check_claim_of_payload_list(&self, found: &MemberClaim, checked: &mut CheckedClaims) {
        if !self.is_wrong_kind(found) && self.compare_bytes(found) == ClaimResult::Contradicted {
            let warning = self.mismatch(found, "it").as_warning();
            checked.findings.push(Finding { code: Code::PayloadListDisagrees, ..warning });
        }
    }

    /// If the member has rotted instead, its other digest shows that.
    fn means_another_file(&self, found: &MemberClaim) -> bool {
        found.claim.whereabouts == Whereabouts::AtAbsolutePath
            && self.possible_namesakes.contains(&found.ordinal)
            && self.compare_bytes(found) == ClaimResult::Contradicted
    }

    fn report_other_file(&self, found: &MemberClaim, checked: &mut CheckedClaims) {
        let message = format!(
            "a file with an absolute path is not in the package: {} has its name, but other bytes",
            self.member(found).path.text()
        );
        checked.findings.push(found.claim.place.finding(
            &found.manifest.record,
            Code::ContentElsewhere,
            message,
        ));
    }

    fn check_claim(&self, found: &MemberClaim, checked: &mut CheckedClaims) {
        let summary = &mut checked.members[found.ordinal];
        if !found.manifest.is_receipt {
            summary.is_listed = true;
        }
        if self.is_wrong_kind(found) {
            self.report_wrong_kind(found, checked);
            return;
        }
        match self.compare_bytes(found) {
            ClaimResult::Confirmed => {
                summary.is_confirmed = true;
                if found.manifest.outside.is_some() {
                    checked.is_vouched_for = true;
                }
            }
            ClaimResult::Contradicted => {
                summary.is_contradicted = true;
                checked.add_failure(found.manifest, found.claim, &self.member(found).path);
            }
            ClaimResult::Unknown => summary.is_in_doubt = true,
            ClaimResult::Consistent => {}
        }
    }

    /// Whether the claim means a regular file and the member is something else. Only a receipt has claims on
    /// other kinds of member.
    fn is_wrong_kind(&self, found: &MemberClaim) -> bool {
        !self.member(found).kind.is_file() && !found.manifest.is_receipt
    }

    fn report_wrong_kind(&self, found: &MemberClaim, checked: &mut CheckedClaims) {
        let member = self.member(found);
        let summary = &mut checked.members[found.ordinal];
        // A member that several records name is reported only for the first of them.
        if !summary.is_in_doubt {
            let (code, kind) = match member.kind {
                Kind::Symlink => (Code::ContentElsewhere, "symbolic link, which is never followed".into()),
                kind => (Code::MemberMissing, kind.to_string()),
            };
            let message = format!("it is recorded as a file, but is a {kind}");
            let finding = found.claim.place.finding(&found.manifest.record, code, message);
            checked.findings.push(finding.about(&member.path).citing(found.manifest.rule_for_claims));
        }
        summary.is_in_doubt = true;
        // The file behind a symbolic link may well be sound, so a link is no failure.
        if member.kind != Kind::Symlink {
            checked.add_failure(found.manifest, found.claim, &member.path);
        }
    }

    fn report_contradicted_members(&self, checked: &mut CheckedClaims) {
        let mut claims_by_member: BTreeMap<usize, Vec<MemberClaim>> = BTreeMap::new();
        for found in self.matched.claims_on_members() {
            if checked.members[found.ordinal].is_contradicted && !self.only_warns(&found) {
                claims_by_member.entry(found.ordinal).or_default().push(found);
            }
        }
        for claims in claims_by_member.values() {
            if let Some(finding) = self.explain_mismatch(claims) {
                checked.findings.push(finding);
            }
        }
    }

    /// Makes one finding of all the claims on one member. Gives `None` if no claim is contradicted.
    fn explain_mismatch(&self, claims: &[MemberClaim]) -> Option<Finding> {
        let failed = || claims.iter().filter(|found| self.compare_bytes(found) == ClaimResult::Contradicted);
        let passed = claims.iter().filter(|found| self.compare_bytes(found) == ClaimResult::Confirmed);
        let failed_records = record_names(failed().map(|found| found.manifest), &self.matched.root);
        let passed_records = record_names(passed.map(|found| found.manifest), &self.matched.root);

        // A claim with a digest tells more than a claim with only a size.
        let first_with_digest = failed().find(|found| found.claim.digest.is_some());
        let shown = first_with_digest.or_else(|| failed().next())?;
        let mut finding = self.mismatch(shown, "its content");

        if finding.code == Code::ChecksumMismatch
            && let Some(ending) = self.line_ending_that_matches(shown)
        {
            finding.message += &format!("; it differs only in line endings: with {ending} it would match");
        }
        if !passed_records.is_empty() {
            finding.message +=
                &format!("; the records disagree: it matches {passed_records}, but not {failed_records}");
        } else if failed().any(|found| found.manifest.record != shown.manifest.record) {
            finding.message += &format!("; it matches none of {failed_records}");
        }
        if self.has_sound_crcs && !shown.manifest.is_receipt {
            finding.message += "; its CRC holds, so the fault probably predates the packing";
        }
        Some(finding)
    }

    fn line_ending_that_matches(&self, found: &MemberClaim) -> Option<&'static str> {
        let digests = self.line_endings.get(&self.survey.origin(found.ordinal))?;
        digests.ending_that_gives(found.claim.digest.as_ref()?)
    }

    fn member(&self, found: &MemberClaim) -> &Member {
        &self.survey.members()[found.ordinal]
    }

    fn compare_bytes(&self, found: &MemberClaim) -> ClaimResult {
        let Some(digests) = self.survey.whole_digests(found.ordinal) else { return ClaimResult::Unknown };
        compare(found.claim.digest.as_ref(), found.claim.size, digests, self.member(found).size)
    }

    fn mismatch(&self, found: &MemberClaim, subject: &str) -> Finding {
        let member = self.member(found);
        let digests = self.survey.digests(found.ordinal);
        mismatch_finding(&found.manifest.record, found.claim, digests, member.size, subject)
            .about(&member.path)
            .citing(found.manifest.rule_for_claims)
    }
}
