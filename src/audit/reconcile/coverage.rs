//! Checking the claims shows only that the listed files are right. Coverage asks the opposite question of
//! every member: is it content, and if so, did a recorded digest confirm it?
//!
//! A member is content unless a rule here exempts it. It is verified only if a digest matched, either its own
//! or the whole archive's, and nothing speaks against it.

use super::{
    checked_claims::{CheckedClaims, ClaimSummary},
    zones::ZoneChecker,
};
use crate::{
    audit::{
        listing::MemberState,
        matching::MatchedClaims,
        non_content::{describe_system_file, is_readme_or_licence},
        survey::{ReadStatus, Survey},
    },
    model::{Code, Finding, Kind, Member, MemberPath, Set, Severity, text},
    standard::{Whereabouts, Zone},
};

/// How much of a package its records cover.
#[derive(Default)]
pub struct MemberCoverage {
    /// The state of each member, indexed by ordinal.
    pub states: Vec<MemberState>,
    /// The number of members that are content.
    pub content: u64,
    /// The number of content members that were verified.
    pub verified: u64,
    /// The package stands for a collection whose items are packages of their own, and has no content.
    pub only_leads_to_other_packages: bool,
    pub findings: Vec<Finding>,
}

pub fn assess(survey: &Survey, matched: &MatchedClaims, checked: &CheckedClaims) -> MemberCoverage {
    let mut assessor = CoverageAssessor {
        survey,
        matched,
        checked,
        replaced: matched.replacements.iter().map(|replacement| replacement.earlier).collect(),
        with_container_error: members_with_container_error(survey),
        is_any_member_checked: checked.members.iter().any(|one| one.is_confirmed || one.is_contradicted),
        zones: ZoneChecker::new(matched),
        unlisted_exempt_files: Vec::new(),
        coverage: MemberCoverage::default(),
    };
    for member in survey.members() {
        assessor.add_member(member);
    }
    assessor.finish()
}

fn members_with_container_error(survey: &Survey) -> Set<&MemberPath> {
    let errors = survey.contents.findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.filter_map(|finding| finding.member.as_ref()).collect()
}

/// Whether a member needs a checksum.
#[derive(Clone, Copy, PartialEq)]
enum MemberRole {
    Content,
    NotContent,
}

struct CoverageAssessor<'a> {
    survey: &'a Survey,
    matched: &'a MatchedClaims,
    checked: &'a CheckedClaims,
    /// The ordinals of the members that a later member of the same name replaces.
    replaced: Set<usize>,
    with_container_error: Set<&'a MemberPath>,
    /// A claim on some member was either confirmed or contradicted.
    is_any_member_checked: bool,
    zones: ZoneChecker<'a>,
    /// The files in exempt zones that no record names, such as a bag's further tag files.
    unlisted_exempt_files: Vec<&'a MemberPath>,
    coverage: MemberCoverage,
}

impl<'a> CoverageAssessor<'a> {
    fn add_member(&mut self, member: &'a Member) {
        let summary = self.checked.members[member.ordinal];
        let role = self.classify(member, summary);
        let state = self.state_of(member, summary, role);
        self.coverage.states.push(state);
        if role == MemberRole::Content {
            self.coverage.content += 1;
            if state == MemberState::Verified {
                self.coverage.verified += 1;
            }
        }
        // A package without any checksum gets one finding for all its members instead.
        if state == MemberState::Unchecked && self.is_any_member_checked && !summary.is_in_doubt {
            self.report_no_checksum(member);
        }
    }

    /// Decides whether a member is content. On the way it counts the member in its zone, and reports a system
    /// file or a file that its zone should list.
    fn classify(&mut self, member: &'a Member, summary: ClaimSummary) -> MemberRole {
        if self.replaced.contains(&member.ordinal) {
            return MemberRole::NotContent;
        }
        let zone = self.zones.count(member, summary, self.survey);
        if !member.kind.has_content() || self.survey.is_added_by_archiver(member) {
            return MemberRole::NotContent;
        }

        let system_file = self.unlisted_system_file(member, summary);
        let forbids_system_files = matches!(zone, Some(Zone::Sealed { lists_system_files: true, .. }));
        if let Some(description) = system_file
            && !forbids_system_files
        {
            let message = format!("it is {description}, and no record lists it");
            self.coverage.findings.push(Finding::new(Code::SystemFile, message).about(&member.path));
            return MemberRole::NotContent;
        }

        match zone {
            // A WACZ seals its whole root, but its descriptor cannot list itself.
            Some(Zone::Sealed { .. }) if self.is_record_at_root(&member.path) => MemberRole::NotContent,
            Some(sealed @ Zone::Sealed { .. }) => {
                if let Some(unlisted) = self.zones.check_listed(member, sealed, system_file) {
                    self.coverage.findings.push(unlisted);
                }
                MemberRole::Content
            }
            Some(Zone::Exempt) => {
                if !summary.is_confirmed && !summary.is_listed && !self.is_record_or_readme(&member.path) {
                    self.unlisted_exempt_files.push(&member.path);
                }
                MemberRole::NotContent
            }
            None if self.is_record_or_readme(&member.path) => MemberRole::NotContent,
            None => MemberRole::Content,
        }
    }

    /// Describes the member if a file manager left it and no record lists it.
    fn unlisted_system_file(&self, member: &Member, summary: ClaimSummary) -> Option<&'static str> {
        if summary.is_listed {
            return None;
        }
        describe_system_file(member.path.name(), member.size, self.survey.reading(member.ordinal).first_bytes)
    }

    /// Whether a file served as a record, or is a README or licence at a root.
    fn is_record_or_readme(&self, path: &MemberPath) -> bool {
        self.matched.parsed.records.contains(path)
            || (is_readme_or_licence(path.name()) && self.is_root(&path.parent()))
    }

    fn is_record_at_root(&self, path: &MemberPath) -> bool {
        let parsed = &self.matched.parsed;
        parsed.records.contains(path) && parsed.roots.binary_search(&path.parent()).is_ok()
    }

    fn is_root(&self, folder: &MemberPath) -> bool {
        folder.is_top()
            || *folder == self.matched.root
            || self.matched.parsed.roots.binary_search(folder).is_ok()
    }

    fn state_of(&self, member: &Member, summary: ClaimSummary, role: MemberRole) -> MemberState {
        let status = self.survey.reading(member.ordinal).status;
        let is_damaged = summary.is_contradicted
            || matches!(status, ReadStatus::Faulty | ReadStatus::Partial)
            || self.with_container_error.contains(&member.path);
        if is_damaged {
            return MemberState::Damaged;
        }
        if member.kind.has_content() {
            if status == ReadStatus::Unread {
                return MemberState::Unknown;
            }
            let has_matched = summary.is_confirmed || self.checked.is_archive_confirmed;
            if has_matched && !summary.is_in_doubt {
                return MemberState::Verified;
            }
        }
        match role {
            MemberRole::Content => MemberState::Unchecked,
            MemberRole::NotContent => MemberState::NotContent,
        }
    }

    fn report_no_checksum(&mut self, member: &Member) {
        let findings = &mut self.coverage.findings;
        // A member that was just reported as unlisted needs no second finding.
        if findings.last().is_some_and(|last| last.member.as_ref() == Some(&member.path)) {
            return;
        }
        let subject = if member.kind == Kind::Symlink { "this symbolic link" } else { "it" };
        let message = format!("no checksum is recorded for {subject}");
        findings.push(Finding::new(Code::NoChecksum, message).about(&member.path));
    }

    /// Adds the findings that take all the members to make.
    fn finish(mut self) -> MemberCoverage {
        let mut claims = self.matched.parsed.manifests.iter().flat_map(|manifest| &manifest.claims);
        self.coverage.only_leads_to_other_packages =
            self.coverage.content == 0 && claims.any(|claim| claim.whereabouts == Whereabouts::OtherPackage);
        let needs_checksums = !self.coverage.only_leads_to_other_packages;
        let findings = &mut self.coverage.findings;
        if self.survey.contents.broken_off {
            // The records may be among the members that were not reached.
            findings.retain(|finding| finding.code != Code::NoChecksum);
            return self.coverage;
        }
        if needs_checksums && !self.is_any_member_checked && !self.checked.is_archive_confirmed {
            let message = "no member has a checksum that could be checked";
            findings.push(Finding::new(Code::NoChecksum, message));
        }
        self.zones.check_required_folders(findings);
        self.zones.check_totals(self.checked, findings);
        if let Some(first) = self.unlisted_exempt_files.iter().min() {
            let message = format!(
                "it lies outside the payload, and has no checksum ({} in all)",
                text::count(self.unlisted_exempt_files.len(), "such file")
            );
            let finding = Finding::new(Code::NoChecksum, message).about(first);
            findings.push(Finding { severity: Severity::Note, ..finding });
        }
        self.coverage
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::test_package::{TestPackage, codes};

    const DS_STORE: &str = "\0\0\0\x01Bud1";
    const APPLE_DOUBLE: &str = "\0\x05\x16\x07\0\x02\0\0";

    fn with_list() -> TestPackage {
        TestPackage::default().file("a", "1").list("MD5SUMS", &[("a", "1")])
    }

    fn bag() -> TestPackage {
        TestPackage::default()
            .file("bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
            .list("manifest-md5.txt", &[("data/a", "1")])
            .file("data/a", "1")
    }

    #[test]
    fn a_member_is_content_unless_a_rule_exempts_it() {
        use Code::{MemberUnlisted, NoChecksum, OxumMismatch, SystemFile};
        use MemberState::{NotContent, Unchecked, Verified};
        // Each row gives the package, the state of its last member, its number of content members, and its
        // findings. Every package has one verified member.
        let rows: [(&str, TestPackage, MemberState, u64, &[Code]); _] = [
            ("a record", with_list(), NotContent, 1, &[]),
            ("a listed file", bag(), Verified, 1, &[]),
            ("an unlisted file", with_list().file("b", "2"), Unchecked, 2, &[NoChecksum]),
            ("an unlisted link", with_list().symlink("b", "a"), Unchecked, 2, &[NoChecksum]),
            ("a README at the root", with_list().file("README.md", "2"), NotContent, 1, &[]),
            ("a README further down", with_list().file("b/README.md", "2"), Unchecked, 2, &[NoChecksum]),
            ("an AppleDouble file", with_list().file("._a", APPLE_DOUBLE), NotContent, 1, &[]),
            ("content of that name", with_list().file("._a", "2"), Unchecked, 2, &[NoChecksum]),
            ("a system file", with_list().file(".DS_Store", DS_STORE), NotContent, 1, &[SystemFile]),
            (
                "a system file in a payload",
                bag().file("data/.DS_Store", DS_STORE),
                Unchecked,
                2,
                &[MemberUnlisted],
            ),
            ("unlisted payload", bag().file("data/b", "2"), Unchecked, 2, &[MemberUnlisted]),
            ("an unlisted tag file", bag().file("notes.txt", "2"), NotContent, 1, &[NoChecksum]),
            ("right totals", bag().file("bag-info.txt", "Payload-Oxum: 1.1\n"), NotContent, 1, &[]),
            (
                "wrong totals",
                bag().file("bag-info.txt", "Payload-Oxum: 2.1\n"),
                NotContent,
                1,
                &[OxumMismatch],
            ),
        ];
        for (case, package, state, content, expected) in rows {
            let audit = package.audit();
            assert_eq!(audit.states.last(), Some(&state), "{case}");
            assert_eq!((audit.content, audit.verified), (content, 1), "{case}");
            assert_eq!(codes(&audit), expected, "{case}");
        }
    }

    #[test]
    fn a_listed_member_is_verified_only_if_its_bytes_came_and_matched() {
        let listing_a = || TestPackage::default().list("MD5SUMS", &[("a", "1")]);
        let rows = [
            ("right bytes", listing_a().file("a", "1"), MemberState::Verified),
            ("wrong bytes", listing_a().file("a", "2"), MemberState::Damaged),
            ("right bytes that fail the CRC", listing_a().faulty_file("a", "1"), MemberState::Damaged),
            ("never read", listing_a().unread_file("a"), MemberState::Unknown),
            ("a link whose target has the digest", listing_a().symlink("a", "1"), MemberState::Unchecked),
        ];
        for (case, package, state) in rows {
            assert_eq!(package.audit().states.last(), Some(&state), "{case}");
        }
    }
}
