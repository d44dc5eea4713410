//! One fault often breaks several rules: a file that was cut short fails its checksum, its bag's Payload-Oxum
//! and the baseline. A table shows such a cause once, by the finding that tells most. Formats for programs keep
//! every finding, and no verdict depends on what is left out here.

use crate::model::{Code, Finding, Set, Severity, Verdict};

/// The findings that do not merely follow from another, in their order.
pub fn causes(findings: &[Finding]) -> Vec<&Finding> {
    // After a repair, what was wrong is told in warnings. Nothing follows from a warning while an error stands.
    let worst = findings.iter().map(|finding| finding.severity).min();
    let errors = || findings.iter().filter(|finding| Some(finding.severity) == worst);
    let is_a_member_named = errors().any(|error| error.member.is_some() && is_about_content(error.code));
    let is_damage_located = errors().any(|error| {
        error.code.verdict() == Verdict::Damaged && (error.member.is_some() || !is_about_content(error.code))
    });
    let is_reading_faulty = errors().any(|error| error.code.verdict() <= Verdict::Damaged);
    let new_names: Set<&str> = findings.iter().filter_map(Finding::other_name).collect();

    let mut named_members = Set::default();
    let mut causes = Vec::new();
    for finding in findings {
        let follows = match (finding.code, &finding.member) {
            (Code::OxumMismatch, _) => is_a_member_named,
            (Code::NotReached, _) => is_reading_faulty,
            // The checksum of the whole archive fails along with any part of it.
            (Code::ChecksumMismatch | Code::SizeMismatch, None) => is_damage_located,
            (Code::MemberAdded | Code::MemberUnlisted, Some(member))
                if new_names.contains(member.text().as_ref()) =>
            {
                true
            }
            (code, Some(member)) if is_about_content(code) => !named_members.insert(member),
            _ => false,
        };
        if !follows {
            causes.push(finding);
        }
    }
    causes
}

/// Whether the code says that something has other bytes than it should, or is not where it should be.
fn is_about_content(code: Code) -> bool {
    matches!(
        code,
        Code::CrcMismatch
            | Code::ChecksumMismatch
            | Code::SizeMismatch
            | Code::MemberMissing
            | Code::FailedBefore
            | Code::MemberChanged
            | Code::MemberAdded
            | Code::MemberRemoved
            | Code::MemberUnlisted
    )
}

/// The cause that decides the next step, if any finding keeps the package from passing.
pub fn chief_cause<'a>(causes: &[&'a Finding]) -> Option<&'a Finding> {
    let is_error = |finding: &Finding| finding.severity == Severity::Error;
    let causes = || causes.iter().copied();
    // It would not help to advise a repair that has just been refused.
    causes()
        .find(|finding| is_error(finding) && finding.code == Code::NotRepaired)
        .or_else(|| causes().find(|finding| is_error(finding) || finding.verdict() != Verdict::Intact))
}

#[cfg(test)]
mod tests {
    use super::{Code::*, *};
    use crate::model::{MemberPath, UNDER_ANOTHER_NAME};

    fn about(code: Code, member: &str) -> Finding {
        Finding::new(code, "").about(&MemberPath::new(member.as_bytes()))
    }

    #[test]
    fn one_cause_gives_one_finding_and_two_give_two() {
        let whole = |code| Finding::new(code, "");
        let renamed = Finding { message: format!("{UNDER_ANOTHER_NAME}b"), ..about(MemberMissing, "a") };
        let cases = [
            (vec![about(ChecksumMismatch, "a"), whole(OxumMismatch)], vec![ChecksumMismatch]),
            (vec![whole(OxumMismatch)], vec![OxumMismatch]),
            (vec![about(CrcMismatch, "a"), about(ChecksumMismatch, "a")], vec![CrcMismatch]),
            (vec![about(CrcMismatch, "a"), about(SizeMismatch, "b")], vec![CrcMismatch, SizeMismatch]),
            (vec![whole(Truncated), whole(ChecksumMismatch), about(NotReached, "a")], vec![Truncated]),
            (vec![whole(ChecksumMismatch)], vec![ChecksumMismatch]),
            (vec![about(MemberAdded, "a"), about(MemberUnlisted, "a")], vec![MemberAdded]),
            (vec![renamed.clone(), about(MemberUnlisted, "b")], vec![MemberMissing]),
            (vec![renamed, about(MemberUnlisted, "c")], vec![MemberMissing, MemberUnlisted]),
            (vec![about(SizeMismatch, "a"), about(UnsafePath, "a")], vec![SizeMismatch, UnsafePath]),
        ];
        for (findings, expected) in cases {
            let shown: Vec<Code> = causes(&findings).iter().map(|finding| finding.code).collect();
            assert_eq!(shown, expected, "{findings:?}");
        }
    }
}
