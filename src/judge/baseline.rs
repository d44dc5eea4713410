//! A baseline is the content that the ledger expects at a path. The fingerprints alone decide whether a
//! reading matches it. The members are compared only to tell the user what differs.

use super::reading::{ReadContent, Reading};
use crate::{
    collection::AuditedAs,
    ledger::PackageState,
    model::{
        Algorithm, Code, Difference, Digest, Finding, Fingerprint, Inventory, InventoryItem, Kind,
        MemberPath, Set, UNDER_ANOTHER_NAME, Verdict,
    },
};

/// How a reading as a whole compares with its baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BaselineMatch {
    /// The reading is held to no baseline.
    NoBaseline,
    /// There is a baseline, but the reading stopped early or took only a part, and so has no fingerprint.
    NotReadWhole,
    Matches,
    Differs,
}

impl BaselineMatch {
    pub fn of(reading: &Reading, state: &PackageState) -> Self {
        let Some(baseline) = state.baseline else { return Self::NoBaseline };
        let Some(fingerprint) = reading.fingerprint() else { return Self::NotReadWhole };
        if fingerprint == baseline { Self::Matches } else { Self::Differs }
    }
}

/// A finding for each difference from the baseline, except for what the records have failed already.
/// Only the baseline of a package has `baseline_members`.
pub fn changes(
    reading: &Reading,
    state: &PackageState,
    baseline_members: Option<&Inventory>,
) -> Vec<Finding> {
    let Some(baseline) = state.baseline else { return Vec::new() };
    if reading.fingerprint() == Some(baseline) {
        return Vec::new();
    }
    match (&reading.content, baseline_members) {
        (ReadContent::Unknown, _) => Vec::new(),
        (ReadContent::Members(_, now), Some(before)) => {
            member_findings(Difference::between(before.items(), now.items()), reading)
        }
        (ReadContent::Part { asked_for, members: now }, Some(before)) => {
            member_findings(differences_in_part(asked_for, before, now), reading)
        }
        (ReadContent::Members(..) | ReadContent::Part { .. }, None) => vec![content_differs()],
        (ReadContent::Fingerprint(now), _) => {
            if !reading.audit.failed.is_empty() {
                Vec::new()
            } else if reading.form != AuditedAs::Package && state.is_loose {
                vec![loose_file_differs(&baseline, now)]
            } else {
                vec![content_differs()]
            }
        }
    }
}

fn content_differs() -> Finding {
    Finding::new(Code::MemberChanged, "its content differs from its baseline")
}

/// A loose file's fingerprint is its BLAKE3, so the finding can show both digests.
fn loose_file_differs(baseline: &Fingerprint, now: &Fingerprint) -> Finding {
    Finding::new(Code::MemberChanged, "this loose file differs from its baseline")
        .values(Digest::new(Algorithm::Blake3, baseline), Digest::new(Algorithm::Blake3, now))
}

/// The differences among the files at and below the paths that were asked for.
///
/// A tar may hold several members of one name, of which only the last is asked for. So a member that was read
/// is unchanged if the baseline has any member of that name and digest.
fn differences_in_part(asked_for: &[MemberPath], before: &Inventory, now: &Inventory) -> Vec<Difference> {
    let before = files_asked_for(before, asked_for);
    let now = files_asked_for(now, asked_for);

    let in_baseline: Set<_> = before.iter().map(|item| (&item.path, item.blake3)).collect();
    let mut present = Set::default();
    let mut changed = Set::default();
    for item in &now {
        present.insert(&item.path);
        if !in_baseline.contains(&(&item.path, item.blake3)) {
            changed.insert(&item.path);
        }
    }

    let differs = |item: &&InventoryItem| changed.contains(&item.path) || !present.contains(&item.path);
    Difference::between(before.iter().filter(differs).cloned(), now.iter().filter(differs).cloned())
}

fn files_asked_for(inventory: &Inventory, asked_for: &[MemberPath]) -> Vec<InventoryItem> {
    let asked_for: Set<&[u8]> = asked_for.iter().map(MemberPath::bytes).collect();
    let is_asked_for = |member: &MemberPath| {
        asked_for.contains(member.bytes()) || member.ancestors().any(|folder| asked_for.contains(folder))
    };
    inventory.items().filter(|item| item.kind != Kind::Folder && is_asked_for(&item.path)).collect()
}

/// A member that its records have failed already gets no second finding.
fn member_findings(differences: Vec<Difference>, reading: &Reading) -> Vec<Finding> {
    let failures = reading.audit.findings.iter().filter(|finding| finding.verdict() <= Verdict::Changed);
    let failed_members: Set<&MemberPath> = failures.filter_map(|finding| finding.member.as_ref()).collect();

    let mut findings = Vec::new();
    for difference in differences {
        let finding = finding_of(difference, &reading.root);
        let has_failed_already =
            finding.member.as_ref().is_some_and(|member| failed_members.contains(member));
        if !has_failed_already {
            findings.push(finding);
        }
    }
    findings
}

fn finding_of(difference: Difference, root: &MemberPath) -> Finding {
    let (member, finding) = match difference {
        Difference::Added { member } => {
            (member, Finding::new(Code::MemberAdded, "the baseline does not have it"))
        }
        Difference::Gone { member } => {
            (member, Finding::new(Code::MemberRemoved, "the baseline has it, and it is gone"))
        }
        Difference::Changed { member, before, after } => {
            (member, Finding::new(Code::MemberChanged, "it differs from the baseline").values(before, after))
        }
        Difference::Renamed { member, to } => {
            let message = format!("it is gone, but {UNDER_ANOTHER_NAME}{}", to.seen_from(root).text());
            (member, Finding::new(Code::MemberRemoved, message))
        }
    };
    finding.about(&member.seen_from(root))
}
