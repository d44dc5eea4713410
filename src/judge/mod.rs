//! The judge gives every verdict, and says which events the ledger is to get.
//!
//! [`judge`] decides on a package or a loose file that was read. Its findings have three sources:
//!
//! 1. the package's own bytes and records, which the audit has already compared;
//! 2. the checks that failed in an earlier reading, and have not passed since;
//! 3. the differences from the baseline in the ledger.
//!
//! The verdict is the worst that any finding calls for. Without such a finding, the package is `intact` if
//! checksums cover all its content, `unchanged` if it matches its baseline, and otherwise `unverified`.
//!
//! [`judge_absence`] decides on a path at which nothing is. Neither function touches storage or the ledger,
//! so every command comes to the same verdict from the same evidence.

mod absence;
mod baseline;
mod cold_storage;
mod copying;
mod events;
mod evidence;
mod failures;
mod identifiers;
mod identity;
mod judgement;
mod knowledge;
mod origin;
mod overwriting;
mod reading;
mod restating;
mod status;
#[cfg(test)]
mod tests;

pub use absence::{Absence, Expectation, Whereabouts, is_excused, judge_absence, may_retire_as_migrated};
pub use cold_storage::is_left_over;
pub use copying::{event_of_copy, events_of_excuse, objection_to_copying, reason_not_to_copy};
pub use identifiers::Identifiers;
pub use identity::doubt_about_identity;
pub use judgement::{Judgement, Purpose};
pub use knowledge::LedgerKnowledge;

pub use origin::Origin;
pub use overwriting::objection_to_writing;
pub use reading::{ReadContent, Reading, Rechecked, RecordNow};
pub use status::{Concern, OnStorage, StatusEvidence};

use self::{baseline::BaselineMatch, evidence::Evidence};
use crate::{
    audit::Audit,
    collection::AuditedAs,
    model::{Code, Finding, Outcome, Verdict, object_url},
};

/// Judges one reading of a package or a loose file.
pub fn judge(reading: &Reading, known: &LedgerKnowledge, purpose: Purpose) -> Judgement {
    let evidence = Evidence::gather(reading, known);
    let mut judgement = match purpose {
        Purpose::Audit => judge_as_audit(&evidence),
        Purpose::Accept { is_confirmed } => judge_as_accept(&evidence, is_confirmed),
    };
    // A package that came from another path takes over its baseline first, so those events lead.
    if let Some(origin) = &known.origin {
        judgement.events.splice(..0, origin.events(&reading.key));
        judgement = judgement.with_findings([origin.note()]);
    }
    // An outdated reading is still reported, but must not undo what another process has entered.
    // Nor is anything entered for a package that is left over.
    if known.has_changed_during(reading) || is_left_over(&judgement.findings) {
        judgement.events.clear();
    }
    judgement
}

/// Collects the findings from all three sources, and gives the verdict.
fn judge_as_audit(evidence: &Evidence) -> Judgement {
    let of_records = evidence.reading.audit.findings.as_slice();
    let of_earlier_failures = evidence.failures.findings.as_slice();
    let of_baseline = evidence.changes.as_slice();
    let mut findings = [of_records, of_earlier_failures, of_baseline].concat();

    let mut verdict = verdict_of(evidence, &findings);
    if cold_storage::is_met(&findings) {
        findings.retain(|finding| !cold_storage::may_explain(finding));
        match cold_storage::failure_of_the_rest(&findings) {
            Some(failure) => verdict = failure,
            None => return Judgement::new(Verdict::Unreadable, findings, Vec::new()),
        }
    }
    Judgement::new(verdict, findings, events::of_audit(evidence, verdict))
}

/// The worst verdict that applies. [`Verdict`] is ordered worst first, so `min` picks the worse of two.
fn verdict_of(evidence: &Evidence, findings: &[Finding]) -> Verdict {
    let verdict = by_records(&evidence.reading.audit).min(worst_verdict_of(findings));
    match evidence.baseline {
        // Other content is `changed` at best, even if no finding names a member.
        BaselineMatch::Differs => verdict.min(Verdict::Changed),
        // The baseline stands in for the checksums that are lacking, but only for content that was read.
        BaselineMatch::Matches => {
            let has_content_elsewhere = findings.iter().any(|finding| finding.code == Code::ContentElsewhere);
            if verdict == Verdict::Unverified && !has_content_elsewhere {
                Verdict::Unchanged
            } else {
                verdict
            }
        }
        BaselineMatch::NoBaseline | BaselineMatch::NotReadWhole => verdict,
    }
}

/// The verdict by a package's own bytes and records, as if there were no ledger.
pub fn by_records(audit: &Audit) -> Verdict {
    let best_possible = if audit.is_complete { Verdict::Intact } else { Verdict::Unverified };
    worst_verdict_of(&audit.findings).min(best_possible)
}

fn worst_verdict_of(findings: &[Finding]) -> Verdict {
    findings.iter().map(Finding::verdict).min().unwrap_or(Verdict::Intact)
}

/// Makes what was read the new baseline. If that is needless or not allowed, the reading counts as an audit.
fn judge_as_accept(evidence: &Evidence, is_confirmed: bool) -> Judgement {
    let reading = evidence.reading;
    if has_nothing_to_accept(evidence) {
        let audited = judge_as_audit(evidence);
        // A damaged or unreadable package is refused below, and not skipped.
        if audited.verdict.is_some_and(Verdict::is_better_than_damaged) {
            return audited.with_outcome(Outcome::Skipped, []);
        }
    }
    if let Some(reason) = reason_to_refuse(evidence, is_confirmed) {
        return judge_as_audit(evidence)
            .with_outcome(Outcome::Refused, [Finding::new(Code::Refused, reason)]);
    }

    // Only the package's own records still count. The changes and earlier failures become warnings.
    let verdict = by_records(&reading.audit);
    let accepted = evidence.changes.iter().chain(&evidence.failures.findings);
    Judgement::new(verdict, reading.audit.findings.clone(), events::of_accept(evidence, verdict))
        .with_outcome(Outcome::Accepted, accepted.map(Finding::as_warning))
}

fn has_nothing_to_accept(evidence: &Evidence) -> bool {
    if evidence.failures.are_any_left() {
        return false;
    }
    let never_gets_a_baseline = evidence.reading.form == AuditedAs::Incidental;
    evidence.baseline == BaselineMatch::Matches || never_gets_a_baseline
}

fn reason_to_refuse(evidence: &Evidence, is_confirmed: bool) -> Option<String> {
    if evidence.reading.sound_content().is_none() {
        let reason =
            "only a package that is read whole, with no damage and no unreadable record, can be a baseline";
        return Some(reason.into());
    }
    if let Some(record) = &evidence.failures.still_recorded_in {
        return Some(format!("{record} still has the checksum that it fails; correct or remove that first"));
    }
    let has_become_empty = evidence.reading.is_empty_package() && evidence.baseline == BaselineMatch::Differs;
    if has_become_empty && !is_confirmed {
        let doubt = object_url::doubt_about_emptiness(&evidence.reading.key);
        return Some(format!("it is empty: {doubt} If so, --yes accepts that"));
    }
    None
}
