//! Says how a reading differs from its baseline.

use super::{Content, Reading};
use crate::{
    collection::Form,
    ledger::PackageState,
    model::{Algorithm, Code, Difference, Digest, Finding, Inventory, Item, Kind, MemberPath, Set, Verdict},
};

/// One finding for each member that differs, unless its records have failed it already.
/// `members` are the baseline's, if it is a package's.
pub fn changes(reading: &Reading, state: &PackageState, members: Option<&Inventory>) -> Vec<Finding> {
    let Some(baseline) = state.baseline.filter(|baseline| Some(*baseline) != reading.fingerprint()) else {
        return Vec::new();
    };
    let differences = match (&reading.content, members) {
        (Content::Unknown, _) => return Vec::new(),
        (Content::Members(_, now), Some(before)) => Difference::between(before.items(), now.items()),
        (Content::Part { asked_for, members: now }, Some(before)) => {
            differences_in_part(asked_for, before, now)
        }
        (Content::Fingerprint(_), _) if !reading.audit.failed.is_empty() => return Vec::new(),
        (Content::Fingerprint(now), _) if reading.form != Form::Package && state.is_loose => {
            let blake3 = |bytes: &[u8]| Digest::new(Algorithm::Blake3, bytes);
            let finding = Finding::new(Code::MemberChanged, "this loose file differs from its baseline");
            return vec![finding.values(blake3(&baseline), blake3(now))];
        }
        _ => return vec![Finding::new(Code::MemberChanged, "its content differs from its baseline")],
    };
    let failed = reading.audit.findings.iter().filter(|finding| finding.verdict() <= Verdict::Changed);
    let failed: Set<&MemberPath> = failed.filter_map(|finding| finding.member.as_ref()).collect();
    let findings = differences.into_iter().map(|difference| finding(difference, &reading.root));
    findings.filter(|finding| finding.member.as_ref().is_none_or(|member| !failed.contains(member))).collect()
}

/// A tar may hold several members of one name, of which only the last is asked for.
fn differences_in_part(asked_for: &[MemberPath], before: &Inventory, now: &Inventory) -> Vec<Difference> {
    let is_asked_for = |item: &Item| {
        item.kind != Kind::Folder
            && asked_for.iter().any(|path| item.path == *path || item.path.inside(path).is_some())
    };
    let (before, now): (Vec<Item>, Vec<Item>) =
        (before.items().filter(is_asked_for).collect(), now.items().filter(is_asked_for).collect());
    let known: Set<_> = before.iter().map(|item| (&item.path, item.blake3)).collect();
    let is_changed = |item: &&Item| !known.contains(&(&item.path, item.blake3));
    let changed: Set<&MemberPath> = now.iter().filter(is_changed).map(|item| &item.path).collect();
    let present: Set<&MemberPath> = now.iter().map(|item| &item.path).collect();
    let differs = |item: &&Item| changed.contains(&item.path) || !present.contains(&item.path);
    Difference::between(before.iter().filter(differs).cloned(), now.iter().filter(differs).cloned())
}

fn finding(difference: Difference, root: &MemberPath) -> Finding {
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
        Difference::Renamed { member, to } => (
            member,
            Finding::new(Code::MemberRemoved, format!("it is gone, and its content is now in {}", to.text())),
        ),
    };
    finding.about(&member.seen_from(root))
}
