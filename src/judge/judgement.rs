//! A judgement is the judge's answer: a verdict and findings for the report, and events for the ledger.
//! Commands can add remarks to a judgement, but no method here makes its verdict better.

use std::path::Path;

use super::cold_storage::is_left_over;
use crate::{
    ledger::Event,
    model::{Code, Fault, Finding, Outcome, Verdict, text},
};

/// Why something is judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Audit,
    /// What differs from the baseline is to replace it.
    Accept {
        /// The user has said that an empty folder is not merely unmounted.
        is_confirmed: bool,
    },
}

/// What a report says of a package, and what is to be entered in the ledger.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// There is no verdict if the package as a whole was not audited.
    pub verdict: Option<Verdict>,
    /// The worst finding comes first.
    pub findings: Vec<Finding>,
    pub outcome: Option<Outcome>,
    /// The events are to be entered in this order. The last is about the package itself.
    pub events: Vec<Event>,
}

impl Judgement {
    pub(super) fn new(verdict: Verdict, findings: Vec<Finding>, events: Vec<Event>) -> Self {
        Self { verdict: Some(verdict), events, ..Self::without_verdict(findings) }
    }

    /// A judgement that enters events in the ledger, and has nothing to report.
    pub(super) fn only_events(events: Vec<Event>) -> Self {
        Self { events, ..Self::default() }
    }

    /// The judgement of a package that was only listed, or that a plan has settled without reading it.
    pub fn without_verdict(findings: Vec<Finding>) -> Self {
        Self::default().with_findings(findings)
    }

    /// The judgement of a package whose verdict comes from an earlier audit.
    pub fn remembered(verdict: Option<Verdict>, findings: Vec<Finding>) -> Self {
        Self { verdict, ..Self::without_verdict(findings) }
    }

    /// Adds what a command did, or why it did not. That never changes the verdict. A package that is left over
    /// is skipped, since a refusal would fail the job.
    pub fn with_outcome(self, outcome: Outcome, remarks: impl IntoIterator<Item = Finding>) -> Self {
        let mut judgement = Self { outcome: Some(outcome), ..self }.with_findings(remarks);
        if outcome == Outcome::Refused && is_left_over(&judgement.findings) {
            judgement.outcome = Some(Outcome::Skipped);
            judgement.findings.retain(|finding| finding.code != Code::Refused);
        }
        judgement
    }

    /// Adds that another file, which the command needs for this package, lies in cold storage.
    pub fn waiting_for(self, path: &Path) -> Self {
        self.with_findings([Fault::cold_storage(text::from_path(path)).into()])
    }

    /// The verdict that a report shows. A package that is left over has none, unless it was read whole.
    pub fn shown_verdict(&self) -> Option<Verdict> {
        self.verdict.filter(|&verdict| verdict != Verdict::Unreadable || !is_left_over(&self.findings))
    }

    /// Adds the warning that another package has the same identifier. One such warning is enough.
    pub fn with_clash(self, clash: Finding) -> Self {
        if self.has(Code::DuplicateId) { self } else { self.with_findings([clash]) }
    }

    /// Adds a note that says how old a remembered verdict is.
    pub fn with_age(self, note: String) -> Self {
        self.with_findings([Finding::new(Code::PastAudit, note)])
    }

    /// Drops the verdict, because only a part of the package was read. The findings can still fail it.
    pub fn of_a_part(self) -> Self {
        Self { verdict: None, ..self }
    }

    pub(super) fn with_findings(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings.extend(findings);
        self.findings.sort();
        self.findings.dedup();
        self
    }

    /// The verdict and the findings as a receipt keeps them, without what only this ledger's history adds.
    pub fn apart_from_history(&self) -> (Verdict, Vec<Finding>) {
        let verdict = match self.verdict {
            None | Some(Verdict::Unchanged) => Verdict::Unverified,
            Some(verdict) => verdict,
        };
        let mut findings = self.findings.clone();
        findings.retain(|finding| !matches!(finding.code, Code::Moved | Code::BaselineInherited));
        (verdict, findings)
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }

    /// Whether a check has failed that the ledger does not know to have failed.
    pub fn has_new_failure(&self) -> bool {
        self.events.last().is_some_and(|event| !event.facts.failed.is_empty())
    }
}
