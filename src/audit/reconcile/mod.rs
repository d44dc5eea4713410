//! Reconciling compares what the records claim with what was read, and gives an [`Audit`]. It first checks
//! every claim, then asks of every member whether a claim covers it, and last looks at the container.
//!
//! Everything here is pure. An audit is complete only if some digest matched and every content member was
//! verified, so a package without checksums can never pass.

mod absent_members;
mod checked_claims;
mod container_findings;
mod coverage;
mod end_marker;
mod joined_members;
mod present_members;
mod zones;

use self::checked_claims::CheckedClaims;
use super::{
    complete::ExtraDigests,
    listing::MemberState,
    matching::MatchedClaims,
    survey::{ReadStatus, Survey},
    whole_file,
};
use crate::{
    model::{Code, Digest, Finding, MemberPath, Set, Verdict},
    standard::Check,
};

/// What a package's own bytes and its records come to. The judge makes a verdict of it.
#[derive(Clone, Default)]
pub struct Audit {
    /// The findings, worst first. Their paths are seen from the package's root.
    pub findings: Vec<Finding>,
    /// Something was checked, and every content member matched a recorded checksum.
    pub is_complete: bool,
    /// The number of members that are content.
    pub content: u64,
    /// The number of content members that matched a recorded checksum.
    pub verified: u64,
    /// The state of each member, indexed by ordinal. This is empty if nothing was checked.
    pub states: Vec<MemberState>,
    /// The checksums and sizes that failed.
    pub failed: Vec<Check>,
    /// The digests in outside lists that the package's own file matched.
    pub passed: Vec<Digest>,
    /// A record outside the package confirmed the package or one of its members.
    pub is_vouched_for: bool,
    pub(super) root: MemberPath,
}

impl Audit {
    fn new(findings: Vec<Finding>, root: &MemberPath) -> Self {
        let mut audit = Self { root: root.clone(), ..Self::default() };
        audit.add(findings);
        audit
    }

    /// Adds findings whose paths start at the top of the container.
    pub fn add(&mut self, findings: Vec<Finding>) {
        self.findings.extend(findings.into_iter().map(|finding| finding.seen_from(&self.root)));
        self.findings.sort();
        self.findings.dedup();
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }
}

/// Holds the claims against the survey, whose digests must have been completed.
pub fn reconcile(survey: &Survey, matched: &MatchedClaims, extra_digests: &ExtraDigests) -> Audit {
    let mut checked = check_claims(survey, matched, extra_digests);
    let coverage = coverage::assess(survey, matched, &checked);
    let is_anything_confirmed = checked.is_archive_confirmed || checked.is_any_member_confirmed();
    let is_complete = (is_anything_confirmed && coverage.verified == coverage.content)
        || coverage.only_leads_to_other_packages;

    let mut findings = survey.contents.findings.clone();
    for finding in &matched.parsed.findings {
        // A record that seems to be missing may lie behind the break.
        if !(survey.contents.broken_off && finding.code == Code::RecordMissing) {
            findings.push(finding.clone());
        }
    }
    findings.extend(container_findings::on_structure(survey, &checked, is_complete));
    findings.append(&mut checked.findings);
    findings.extend(coverage.findings);
    findings.extend(container_findings::on_names(survey, matched));
    if survey.contents.lacks_end_marker {
        findings.push(end_marker::finding(survey, matched, &checked, is_complete, &findings));
    }
    if let Some(chosen) = &matched.chosen {
        keep_findings_on_chosen(&mut findings, chosen, survey, matched);
    }

    Audit {
        is_complete,
        content: coverage.content,
        verified: coverage.verified,
        states: coverage.states,
        failed: checked.failed,
        passed: checked.passed,
        is_vouched_for: checked.is_vouched_for,
        ..Audit::new(findings, &matched.root)
    }
}

/// Checks every claim. The order matters, since each step builds on what the earlier steps found.
fn check_claims(survey: &Survey, matched: &MatchedClaims, extra_digests: &ExtraDigests) -> CheckedClaims {
    let mut checked = CheckedClaims::new(survey.members().len());
    present_members::check(survey, matched, &extra_digests.line_endings, &mut checked);
    joined_members::check(survey, matched, &extra_digests.joined, &mut checked);
    absent_members::check(survey, matched, &mut checked);
    check_archive_file(survey, matched, &mut checked);
    report_unread_members(survey, matched, &mut checked);
    checked.drop_failures_by_damaged_records();
    checked
}

fn check_archive_file(survey: &Survey, matched: &MatchedClaims, checked: &mut CheckedClaims) {
    let members_hold = checked.is_any_member_confirmed()
        && !checked.findings.iter().any(|finding| finding.verdict().is_failure())
        && survey.container_is_sound();
    let file =
        whole_file::check(&matched.on_whole_file, &survey.whole_file, survey.size(), "the archive file");
    checked.is_archive_confirmed = file.is_confirmed;
    if file.is_confirmed {
        checked.is_vouched_for = true;
    }
    checked.passed = file.passed;
    checked.failed.extend(file.failed);
    for mut finding in file.findings {
        if members_hold {
            finding.message += "; its members match their checksums, if any, so it may have been packed anew";
        }
        checked.findings.push(finding);
    }
}

fn report_unread_members(survey: &Survey, matched: &MatchedClaims, checked: &mut CheckedClaims) {
    for member in survey.members() {
        let is_unread = survey.reading(member.ordinal).status == ReadStatus::Unread;
        if is_unread && member.kind.has_content() && matched.was_asked_for(member) {
            checked.findings.push(Finding::new(Code::NotReached, "it was not reached").about(&member.path));
        }
    }
}

/// If only some members were asked for, the audit reports on those members and on the records. Of the
/// findings on the package as a whole, it keeps only damage and worse.
fn keep_findings_on_chosen(
    findings: &mut Vec<Finding>,
    chosen: &Set<usize>,
    survey: &Survey,
    matched: &MatchedClaims,
) {
    let chosen_paths: Set<&MemberPath> =
        chosen.iter().map(|&ordinal| &survey.members()[ordinal].path).collect();
    findings.retain(|finding| match &finding.member {
        Some(path) => chosen_paths.contains(path) || matched.parsed.records.contains(path),
        None => finding.verdict() <= Verdict::Damaged,
    });
}

/// The audit of a package that was not to be checked. It has only the findings that kept the package from
/// being listed or described.
pub fn describe(survey: &Survey, matched: &MatchedClaims) -> Audit {
    let mut findings = Vec::new();
    for finding in &survey.contents.findings {
        let affects_listing = match &finding.member {
            Some(path) => survey.contents.broken_off || matched.parsed.records.contains(path),
            None => true,
        };
        if affects_listing && finding.verdict() <= Verdict::Damaged {
            findings.push(finding.clone());
        }
    }

    let descriptors: Set<&MemberPath> = matched.parsed.description.descriptors.iter().collect();
    for finding in &matched.parsed.findings {
        let affects_description = match finding.code {
            Code::LimitExceeded => true,
            Code::RecordMalformed => {
                finding.record.as_ref().is_some_and(|record| descriptors.contains(record))
            }
            _ => false,
        };
        if affects_description {
            findings.push(finding.clone());
        }
    }
    Audit::new(findings, &matched.root)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::test_package::{TestPackage, codes};

    /// A package whose one file matches its checksum list.
    fn sound() -> TestPackage {
        TestPackage::default().file("a", "1").list("MD5SUMS", &[("a", "1")])
    }

    /// A package whose checksum list names the files `a` and `b`, and that holds only `a`.
    fn without_b() -> TestPackage {
        TestPackage::default().file("a", "1").list("MD5SUMS", &[("a", "1"), ("b", "2")])
    }

    #[test]
    fn each_case_gives_its_findings() {
        use Code::*;
        // Each row gives the package, its findings, and the number of checks that failed.
        let rows: [(&str, TestPackage, &[Code], usize); _] = [
            ("sound", sound(), &[], 0),
            ("no records", TestPackage::default().file("a", "1"), &[NoChecksum], 0),
            ("wrong bytes", without_b().file("b", "3"), &[ChecksumMismatch], 1),
            ("absent", without_b(), &[MemberMissing], 1),
            ("absent after a break", without_b().broken_off(), &[NotReached], 0),
            ("listed but never read", without_b().unread_file("b"), &[NotReached], 0),
            ("a link for a file", without_b().symlink("b", "2"), &[ContentElsewhere], 0),
            ("a name twice, alike", sound().file("a", "1"), &[DuplicateName], 0),
            ("a name twice, different", sound().file("a", "2"), &[ChecksumMismatch, DuplicateConflict], 1),
            ("a name that climbs", sound().file("../b", "2"), &[UnsafePath, NoChecksum], 0),
            ("no end marker, all verified", sound().without_end_marker(), &[EndMarkerMissing], 0),
            (
                "no end marker, a file absent",
                without_b().without_end_marker(),
                &[Truncated, MemberMissing],
                1,
            ),
        ];
        for (case, package, expected, failed) in rows {
            let audit = package.audit();
            assert_eq!(codes(&audit), expected, "{case}");
            assert_eq!(audit.failed.len(), failed, "{case}");
        }
    }

    #[test]
    fn an_audit_is_complete_only_if_a_digest_matched_and_no_content_is_left() {
        let rows = [
            ("sound", sound(), true),
            ("empty", TestPackage::default(), false),
            ("a file without a checksum", sound().file("b", "2"), false),
            ("wrong bytes", without_b().file("b", "3"), false),
            ("listed but never read", without_b().unread_file("b"), false),
        ];
        for (case, package, is_complete) in rows {
            assert_eq!(package.audit().is_complete, is_complete, "{case}");
        }
    }

    #[test]
    fn a_message_names_the_likely_cause() {
        let rows = [
            (without_b(), "it is listed in MD5SUMS, but is absent"),
            (without_b().file("c", "2"), "its content is there under another name: c"),
            (without_b().file("b", "3"), "the fault probably predates the packing"),
            (sound().list("other.md5", &[("a", "2")]), "it matches MD5SUMS, but not other.md5"),
        ];
        for (package, expected) in rows {
            let audit = package.audit();
            assert!(audit.findings[0].message.contains(expected), "{:?}", audit.findings);
        }
    }
}
