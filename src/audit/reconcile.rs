//! From a survey and its case to findings and coverage. Pure.

use super::{MatchedClaims, MemberState, Survey, claims, coverage, probes::Probes};
use crate::{
    container::Container,
    model::{Code, Digest, Fault, FaultKind, Finding, Kind, MemberPath, Verdict},
    standard::{Check, receipt::DAMAGE_MARK},
};

/// What a package's own bytes and its records come to. The judge makes a verdict of it.
#[derive(Clone, Default)]
pub struct Audit {
    /// Worst first. Paths are seen from the package's root.
    pub findings: Vec<Finding>,
    /// Something was checked, and every content member matched a recorded checksum.
    pub is_complete: bool,
    /// The members that are content, and how many of them matched a recorded checksum.
    pub content: u64,
    pub verified: u64,
    /// By ordinal; empty if nothing was checked.
    pub states: Vec<MemberState>,
    /// The checksums and sizes that failed.
    pub failed: Vec<Check>,
    /// The digests in outside lists that the package's own file matched.
    pub passed: Vec<Digest>,
    /// A record outside the package confirmed it, or a member of it.
    pub is_vouched_for: bool,
    pub(super) root: MemberPath,
}

impl Audit {
    fn new(findings: Vec<Finding>, root: &MemberPath) -> Self {
        let mut audit = Self { root: root.clone(), ..Self::default() };
        audit.add(findings);
        audit
    }

    /// Takes findings whose paths start at the top of the container.
    pub(super) fn add(&mut self, findings: Vec<Finding>) {
        self.findings.extend(findings.into_iter().map(|finding| finding.seen_from(&self.root)));
        self.findings.sort();
        self.findings.dedup();
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }
}

/// What kept a package from being listed or described.
pub fn describe(survey: &Survey, matched: &MatchedClaims) -> Audit {
    let is_record = |finding: &&Finding| {
        finding
            .member
            .as_ref()
            .is_none_or(|member| survey.contents.broken_off || matched.parsed.records.contains(member))
    };
    let of_container = survey
        .contents
        .findings
        .iter()
        .filter(is_record)
        .filter(|finding| finding.verdict() <= Verdict::Damaged);
    let descriptors: crate::model::Set<_> = matched.parsed.description.descriptors.iter().collect();
    let is_descriptor = |record: &MemberPath| descriptors.contains(record);
    let of_records = matched.parsed.findings.iter().filter(|finding| {
        finding.code == Code::LimitExceeded
            || (finding.code == Code::RecordMalformed && finding.record.as_ref().is_some_and(is_descriptor))
    });
    Audit::new(of_container.chain(of_records).cloned().collect(), &matched.root)
}

pub fn reconcile(survey: &Survey, matched: &MatchedClaims, probes: &Probes) -> Audit {
    let outcome = claims::hear(survey, matched, probes);
    let coverage = coverage::assess(survey, matched, &outcome);
    let anything_checked =
        outcome.container_confirmed || outcome.standings.iter().any(|standing| standing.confirmed);
    let complete = anything_checked && coverage.verified == coverage.content;
    let of_records = matched
        .parsed
        .findings
        .iter()
        .filter(|finding| !survey.contents.broken_off || finding.code != Code::RecordMissing);
    let mut findings: Vec<Finding> = survey
        .contents
        .findings
        .iter()
        .chain(of_records)
        .cloned()
        .chain(outcome.findings)
        .chain(coverage.findings)
        .collect();
    findings.extend(check_names(survey, matched));
    let records_hold = complete && findings.iter().all(|finding| finding.verdict() > Verdict::Damaged);
    findings.extend(judge_container(
        survey,
        records_hold,
        complete && !findings.iter().any(|finding| finding.code == Code::MemberMissing),
    ));
    if let Some(chosen) = &matched.chosen {
        let paths: crate::model::Set<&MemberPath> =
            chosen.iter().map(|&ordinal| &survey.members()[ordinal].path).collect();
        findings.retain(|finding| {
            finding.member.as_ref().map_or(finding.verdict() <= Verdict::Damaged, |member| {
                paths.contains(member) || matched.parsed.records.contains(member)
            })
        });
    }
    Audit {
        is_complete: complete,
        content: coverage.content,
        verified: coverage.verified,
        states: coverage.states,
        failed: outcome.failed,
        passed: outcome.passed,
        is_vouched_for: outcome.is_vouched_for,
        ..Audit::new(findings, &matched.root)
    }
}

fn check_names(survey: &Survey, matched: &MatchedClaims) -> Vec<Finding> {
    let unsafe_members = survey
        .members()
        .iter()
        .filter(|member| member.path.climbs() || (member.path.is_top() && member.kind != Kind::Folder));
    let mut findings: Vec<Finding> = unsafe_members
        .map(|member| {
            Finding::new(Code::UnsafePath, "its name is empty or climbs with \"..\"").about(&member.path)
        })
        .collect();
    for &(earlier, later) in &matched.replaced {
        let (code, message) = match (survey.are_alike(earlier, later), survey.container.is_tar()) {
            (true, _) => (Code::DuplicateName, "two entries have this name, and the same content"),
            (false, true) => {
                (Code::DuplicateName, "two different entries have this name; the later one counts, as in tar")
            }
            (false, false) => (Code::DuplicateConflict, "two different entries have this name"),
        };
        findings.push(Finding::new(code, message).about(&survey.members()[later].path));
    }
    findings
}

fn judge_container(survey: &Survey, records_hold: bool, members_matched: bool) -> Vec<Finding> {
    let contents = &survey.contents;
    let mut findings = Vec::new();
    if contents.lacks_end_marker {
        findings.push(match records_hold {
            true => {
                Finding::new(Code::EndMarkerMissing, "the tar has no end marker, though all its records hold")
            }
            false => Fault::new(
                FaultKind::Truncated,
                "the tar has no end marker, so members may have been cut off",
            )
            .into(),
        });
    }
    let is_damaged = contents.findings.iter().any(|finding| finding.verdict() == Verdict::Damaged);
    if contents.broken_off && is_damaged {
        let read = survey
            .readings
            .iter()
            .zip(survey.members())
            .filter(|(reading, member)| {
                member.kind.is_file() && reading.extent == super::survey::Extent::Sound
            })
            .count();
        let message = format!(
            "{} read to the end before the break; whatever follows it could not be reached",
            crate::model::text::count(read, "member")
        );
        findings.push(Finding::new(Code::NotReached, message));
    } else if is_damaged && members_matched {
        findings.push(Finding::new(
            Code::Diagnosis,
            "the members themselves all matched their checksums; only the container is damaged",
        ));
    }
    let comments =
        contents.attributes.iter().filter(|(key, _)| survey.container == Container::Zip && key == b"comment");
    for damage in comments.filter_map(|(_, comment)| comment.strip_prefix(DAMAGE_MARK.as_bytes())) {
        findings.push(Finding::new(
            Code::MigratedDamaged,
            format!("the zip's comment says: {}", String::from_utf8_lossy(damage)),
        ));
    }
    findings
}
