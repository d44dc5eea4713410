//! Some findings concern the container rather than a claim: unsafe and repeated names, a missing end marker,
//! and the reach of any damage. They are made last, since some depend on whether the members were verified.

use crate::{
    audit::{
        matching::MatchedClaims,
        survey::{ReadStatus, Survey},
    },
    container::Container,
    model::{Code, Fault, FaultKind, Finding, Kind, Verdict, text},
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

/// The findings on the container as a whole. `is_complete` says whether every content member was verified,
/// and `others` holds all the other findings of the audit.
pub fn on_structure(survey: &Survey, is_complete: bool, others: &[Finding]) -> Vec<Finding> {
    let contents = &survey.contents;
    let mut findings = Vec::new();

    if contents.lacks_end_marker {
        let records_hold = is_complete && others.iter().all(|finding| finding.verdict() > Verdict::Damaged);
        if records_hold {
            let message = "the tar has no end marker, though all its records hold";
            findings.push(Finding::new(Code::EndMarkerMissing, message));
        } else {
            let message = "the tar has no end marker, so members may have been cut off";
            findings.push(Fault::new(FaultKind::Truncated, message).into());
        }
    }

    if contents.findings.iter().any(|finding| finding.verdict() == Verdict::Damaged) {
        let members_matched =
            is_complete && !others.iter().any(|finding| finding.code == Code::MemberMissing);
        if contents.broken_off {
            findings.push(break_finding(survey));
        } else if members_matched {
            let message = "the members themselves all matched their checksums; only the container is damaged";
            findings.push(Finding::new(Code::Diagnosis, message));
        }
    }

    if survey.container == Container::Zip {
        report_damage_marks(survey, &mut findings);
    }
    findings
}

/// Says how far the reading came before it broke off.
fn break_finding(survey: &Survey) -> Finding {
    let members = survey.members().iter().zip(&survey.readings);
    let sound_files = members
        .filter(|(member, reading)| member.kind.is_file() && reading.status == ReadStatus::Sound)
        .count();
    let message = format!(
        "{} read to the end before the break; whatever follows it could not be reached",
        text::count(sound_files, "member")
    );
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
