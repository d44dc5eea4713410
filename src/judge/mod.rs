//! Gives every verdict, and says what the ledger is to remember.
//!
//! [`judge`] takes what was read, what the records made of it and what the ledger knows. [`judge_absence`] does
//! the same for what is not there. Both are pure: they touch neither storage nor the ledger, so every command
//! comes to the same verdict from the same facts.

mod absence;
mod baseline;
mod failures;
mod identifiers;
mod memory;
mod reading;
#[cfg(test)]
mod tests;

pub use absence::{
    Absence, Expectation, Whereabouts, is_excused, judge_absence, may_retire_as_migrated,
    objection_to_writing,
};
pub use identifiers::Identifiers;
pub use memory::{Memory, Origin, move_events};
pub use reading::{Content, Reading, Rechecked, RecordNow};

use self::failures::Failures;
use crate::{
    audit::Audit,
    collection::Form,
    ledger::{Event, EventKind, Facts, PackageState, Trust},
    model::{Code, Finding, Fingerprint, Outcome, Severity, Verdict},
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
    /// None if the package as a whole was not audited.
    pub verdict: Option<Verdict>,
    /// Worst first.
    pub findings: Vec<Finding>,
    pub outcome: Option<Outcome>,
    /// In order. The last is about the package itself.
    pub events: Vec<Event>,
}

impl Judgement {
    /// For a package that was only listed, or that a plan has settled without reading it.
    pub fn without_verdict(findings: Vec<Finding>) -> Self {
        Self::default().with_findings(findings)
    }

    /// For a package whose verdict is that of an earlier audit.
    pub fn remembered(verdict: Option<Verdict>, findings: Vec<Finding>) -> Self {
        Self { verdict, ..Self::without_verdict(findings) }
    }

    /// Adds what a command did, or why it did not. That never changes the verdict.
    pub fn with_outcome(self, outcome: Outcome, remarks: impl IntoIterator<Item = Finding>) -> Self {
        Self { outcome: Some(outcome), ..self }.with_findings(remarks)
    }

    /// Adds that another package has the same identifier. One such warning is enough.
    pub fn with_clash(self, clash: Finding) -> Self {
        if self.has(Code::DuplicateId) { self } else { self.with_findings([clash]) }
    }

    /// Says how old a remembered verdict is.
    pub fn with_age(self, note: String) -> Self {
        self.with_findings([Finding::new(Code::PastAudit, note)])
    }

    /// A part of a package says nothing of its verdict, though it can fail.
    pub fn of_a_part(self) -> Self {
        Self { verdict: None, ..self }
    }

    fn with_findings(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings.extend(findings);
        self.findings.sort();
        self.findings.dedup();
        self
    }

    /// The verdict and the findings without what only this ledger's history adds, as a receipt keeps them.
    pub fn apart_from_history(&self) -> (Verdict, Vec<Finding>) {
        let is_of_history =
            |finding: &&Finding| matches!(finding.code, Code::Moved | Code::BaselineInherited);
        let verdict =
            self.verdict.filter(|verdict| *verdict != Verdict::Unchanged).unwrap_or(Verdict::Unverified);
        (verdict, self.findings.iter().filter(|finding| !is_of_history(finding)).cloned().collect())
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }

    /// Whether a check has failed that the ledger does not know to have failed.
    pub fn has_new_failure(&self) -> bool {
        self.events.last().is_some_and(|event| !event.facts.failed.is_empty())
    }
}

/// The verdict by a package's own bytes and records, as if there were no ledger.
pub fn by_records(audit: &Audit) -> Verdict {
    let best = if audit.is_complete { Verdict::Intact } else { Verdict::Unverified };
    worst_of(&audit.findings).min(best)
}

fn worst_of(findings: &[Finding]) -> Verdict {
    findings.iter().map(Finding::verdict).min().unwrap_or(Verdict::Intact)
}

/// Judges one reading of a package or a loose file.
pub fn judge(reading: &Reading, memory: &Memory, purpose: Purpose) -> Judgement {
    let state = memory.state_for(reading);
    let failures = Failures::of(reading, state.as_ref(), memory);
    // Bytes that have since passed the very check that the baseline failed are the better baseline.
    let is_superseded = |state: &&PackageState| failures.have_cleared && state.trust == Trust::Contradicted;
    let held_to = state.as_ref().filter(|state| state.baseline.is_some() && !is_superseded(state));
    let case = Case { reading, memory, held_to, failures };
    let mut judgement = match purpose {
        Purpose::Audit => case.audit(),
        Purpose::Accept { is_confirmed } => case.accept(is_confirmed),
    };
    if let Some(origin) = &memory.origin {
        judgement.events.splice(..0, origin.events(&reading.key));
        judgement = judgement.with_findings([origin.note()]);
    }
    if is_overtaken(reading, memory) {
        judgement.events.clear();
    }
    judgement
}

/// Whether the package was moved, retired or accepted while it was being read. The reading is then old news.
fn is_overtaken(reading: &Reading, memory: &Memory) -> bool {
    memory.state.as_ref().is_some_and(|state| match state.is_expected() {
        true => {
            state.settled.is_some_and(|settled| settled > reading.started && settled <= reading.finished)
                && state.baseline != reading.fingerprint()
        }
        false => state.last_event() > reading.started && state.last_event() <= reading.finished,
    })
}

/// One reading, with all that it is held against.
struct Case<'a> {
    reading: &'a Reading,
    memory: &'a Memory,
    /// The state whose baseline binds it.
    held_to: Option<&'a PackageState>,
    failures: Failures,
}

impl Case<'_> {
    fn changes(&self) -> Vec<Finding> {
        match self.held_to {
            Some(state) => baseline::changes(self.reading, state, self.memory.baseline.as_ref()),
            None => Vec::new(),
        }
    }

    fn matches_baseline(&self) -> bool {
        self.held_to.is_some_and(|state| state.baseline == self.reading.fingerprint())
    }

    fn verdict_with(&self, findings: &[Finding]) -> Verdict {
        let differs =
            self.held_to.is_some() && self.reading.fingerprint().is_some() && !self.matches_baseline();
        let verdict = by_records(&self.reading.audit).min(worst_of(findings));
        let is_all_here = findings.iter().all(|finding| finding.code != Code::ContentElsewhere);
        match verdict {
            _ if differs => verdict.min(Verdict::Changed),
            Verdict::Unverified if self.matches_baseline() && is_all_here => Verdict::Unchanged,
            verdict => verdict,
        }
    }

    fn event(&self, kind: EventKind, verdict: Verdict, content: Option<Fingerprint>) -> Event {
        let reading = self.reading;
        let facts = Facts {
            is_loose: reading.form != Form::Package,
            passed: reading.audit.passed.clone(),
            is_vouched_for: reading.audit.is_vouched_for,
            ..Facts::default()
        };
        Event {
            verdict: Some(verdict),
            content,
            size: reading.size,
            algorithms: reading.algorithms,
            stamp: reading.stamp,
            facts,
            ..Event::new(&reading.key, kind)
        }
    }

    fn audit(&self) -> Judgement {
        let findings = [&self.reading.audit.findings[..], &self.failures.findings, &self.changes()].concat();
        let verdict = self.verdict_with(&findings);
        let content = self.reading.sound_content().filter(|_| self.failures.findings.is_empty());
        let mut event = self.event(EventKind::Audit, verdict, content);
        event.facts.failed = self.failures.new.clone();
        event.facts.has_cleared = self.failures.have_cleared;
        if !self.reading.audit.failed.is_empty() || !self.failures.findings.is_empty() {
            event.facts.failed_content = self.reading.fingerprint();
        }
        let is_known = self.memory.state.as_ref().is_some_and(PackageState::is_expected);
        let events = match self.reading.form {
            // Litter is remembered only for as long as it fails.
            Form::Incidental if !verdict.is_failure() && self.held_to.is_none() && is_known => {
                vec![Event::new(&self.reading.key, EventKind::Release)]
            }
            Form::Incidental if event.facts.failed.is_empty() && !is_known => Vec::new(),
            _ => vec![event],
        };
        Judgement { verdict: Some(verdict), events, ..Judgement::without_verdict(findings) }
    }

    fn reason_to_refuse(&self, is_confirmed: bool) -> Option<String> {
        if self.reading.sound_content().is_none() {
            return Some("only a package that is read whole, with no damage and no unreadable record, can be a baseline".into());
        }
        if let Some(record) = &self.failures.still_recorded_in {
            return Some(format!(
                "{record} still has the checksum that it fails; correct or remove that first"
            ));
        }
        let is_emptied =
            self.reading.is_empty_package() && self.held_to.is_some() && !self.matches_baseline();
        (is_emptied && !is_confirmed).then(|| "it is empty: is it mounted? If so, --yes accepts that".into())
    }

    fn accept(&self, is_confirmed: bool) -> Judgement {
        let has_failures = !self.failures.findings.is_empty();
        if !has_failures && (self.matches_baseline() || self.reading.form == Form::Incidental) {
            let audit = self.audit();
            if audit.verdict > Some(Verdict::Damaged) {
                return audit.with_outcome(Outcome::Skipped, []);
            }
        }
        if let Some(reason) = self.reason_to_refuse(is_confirmed) {
            return self.audit().with_outcome(Outcome::Refused, [Finding::new(Code::Refused, reason)]);
        }
        let verdict = by_records(&self.reading.audit);
        let event = self.event(EventKind::Accept, verdict, self.reading.sound_content());
        let for_other_name = |state: &PackageState| Event { path: state.path.clone(), ..event.clone() };
        let mut events: Vec<Event> = self.memory.other_names.iter().map(for_other_name).collect();
        events.push(event);
        let accepted = self.changes().into_iter().chain(self.failures.findings.iter().cloned());
        let judgement = Judgement {
            verdict: Some(verdict),
            events,
            ..Judgement::without_verdict(self.reading.audit.findings.clone())
        };
        judgement.with_outcome(Outcome::Accepted, accepted.map(|finding| finding.as_warning()))
    }
}

/// Whether there is no damage, and no record that could not be parsed.
fn is_sound(audit: &Audit) -> bool {
    let is_unparsable =
        |finding: &Finding| finding.code == Code::RecordMalformed && finding.severity == Severity::Error;
    worst_of(&audit.findings) > Verdict::Damaged && !audit.findings.iter().any(is_unparsable)
}
