//! Some findings concern the container rather than a claim: unsafe and repeated names, and the
//! reach of any damage. They are made last, since some depend on whether the members were verified.

use super::checked_claims::CheckedClaims;
use crate::{
    audit::{
        matching::MatchedClaims,
        survey::{ReadStatus, Survey},
    },
    container::Container,
    model::{Code, Finding, Kind, Verdict, text},
    standard::receipt::DAMAGE_MARK,
};

/// The findings on members whose names are unsafe to unpack, or occur twice.
pub fn on_names(survey: &Survey, matched: &MatchedClaims) -> Vec<Finding> {
    let mut findings = Vec::new();
    for member in survey.members() {
        let is_nameless = member.path.is_top() && member.kind != Kind::Folder;
        if is_nameless || member.path.climbs() {
            let finding = Finding::new(Code::UnsafePath, "its name is empty or climbs with \"..\"");
            findings.push(finding.about(&member.path));
        }
    }
    for replacement in &matched.replacements {
        let (code, message) = if survey.are_alike(replacement.earlier, replacement.later) {
            (Code::DuplicateName, "two entries have this name, and the same content")
        } else if survey.container.is_tar() {
            (Code::DuplicateName, "two different entries have this name; the later one counts, as in tar")
        } else {
            (Code::DuplicateConflict, "two different entries have this name")
        };
        findings.push(Finding::new(code, message).about(&survey.members()[replacement.later].path));
    }
    findings
}

/// The findings on the container as a whole. `is_complete` says whether every content member was verified.
pub fn on_structure(survey: &Survey, checked: &CheckedClaims, is_complete: bool) -> Vec<Finding> {
    let contents = &survey.contents;
    let mut findings = Vec::new();

    if contents.findings.iter().any(|finding| finding.verdict() == Verdict::Damaged) {
        if contents.broken_off {
            findings.push(break_finding(survey));
        } else if is_complete && is_only_container_damaged(survey, checked) {
            let message = "the members themselves all matched, so only the container is damaged";
            findings.push(Finding::new(Code::Diagnosis, message));
        }
    }

    if survey.container == Container::Zip {
        report_damage_marks(survey, &mut findings);
    }
    findings
}

/// Whether the members of a package whose content is verified are free of all doubt. A tag file can still fail
/// its checksum, and a member can be lost with its header. A digest of the whole file speaks for no member here,
/// since it was taken of the damaged file.
fn is_only_container_damaged(survey: &Survey, checked: &CheckedClaims) -> bool {
    let has_member_failed = checked
        .findings
        .iter()
        .any(|finding| finding.member.is_some() && finding.verdict() <= Verdict::Damaged);
    let is_any_member_faulty = survey
        .readings
        .iter()
        .any(|reading| matches!(reading.status, ReadStatus::Faulty | ReadStatus::Partial));
    !has_member_failed
        && !is_any_member_faulty
        && !survey.contents.has_destroyed_header
        && !checked.is_archive_confirmed
}

/// Says how far the reading came before it broke off.
fn break_finding(survey: &Survey) -> Finding {
    let members = survey.members().iter().zip(&survey.readings);
    let sound_files = members
        .filter(|(member, reading)| member.kind.is_file() && reading.status == ReadStatus::Sound)
        .count();
    let message =
        format!("{} read before the break, and nothing after it", text::count(sound_files, "member"));
    Finding::new(Code::NotReached, message)
}

/// A zip that was migrated from a damaged source says so in its comment.
fn report_damage_marks(survey: &Survey, findings: &mut Vec<Finding>) {
    for (key, value) in &survey.contents.attributes {
        if key == b"comment"
            && let Some(damage) = value.strip_prefix(DAMAGE_MARK.as_bytes())
        {
            let message = format!("the zip's comment says: {}", String::from_utf8_lossy(damage));
            findings.push(Finding::new(Code::MigratedDamaged, message));
        }
    }
}
