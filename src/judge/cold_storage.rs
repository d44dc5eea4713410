//! An object in cold storage gives no bytes until it is restored. That is no fault of its package, which is
//! *left over*: it neither passes nor fails, and the ledger learns nothing. Wrong bytes in the rest still fail it.
//!
//! Such a package is judged `unreadable`, so that no command can take it for sound. Its report shows no verdict.

use crate::model::{Code, Finding, Verdict};

fn is_cold(finding: &Finding) -> bool {
    finding.code == Code::ColdStorage && finding.verdict().is_failure()
}

/// Whether a check could not be made, because its bytes or its record lie in cold storage.
pub fn is_met(findings: &[Finding]) -> bool {
    findings.iter().any(is_cold)
}

/// The verdict of what could be read, if that fails whatever the rest may hold.
pub fn failure_of_the_rest(findings: &[Finding]) -> Option<Verdict> {
    let verdicts = findings.iter().filter(|finding| !is_cold(finding)).map(Finding::verdict);
    verdicts.min().filter(|&verdict| verdict <= Verdict::Changed)
}

/// Whether nothing but cold storage stands in the way of a package with these findings.
pub fn is_left_over(findings: &[Finding]) -> bool {
    is_met(findings) && failure_of_the_rest(findings).is_none()
}

/// A record that cannot be read makes its members look unlisted or unchecked, and its package incomplete.
pub fn may_explain(finding: &Finding) -> bool {
    matches!(finding.verdict(), Verdict::Invalid | Verdict::Unverified)
}
