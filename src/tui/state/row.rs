//! A row is one package in the table. What is known of the package arrives in any order: from the search,
//! from the ledger, from its descriptor and from audits. A row promises that nothing but another audit
//! replaces the report of an audit, and that an old pass never hides a later sign of trouble.

use std::path::Path;

use jiff::Timestamp;

use super::{health::Health, ledger_history::LedgerHistory, member_states::MemberStates};
use crate::{
    engine::RememberedPackage,
    judge::Judgement,
    model::{Finding, Verdict},
    report::{Action, AuditResult, Outcome, Report},
};

/// Where a row's report comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowBasis {
    /// The search has found the package. Any verdict is the ledger's.
    #[default]
    Found,
    /// The package's descriptor has been read. Any verdict is the ledger's.
    Described,
    /// The package has been audited since the explorer started.
    Audited,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowPresence {
    #[default]
    Present,
    Gone,
    /// The package is gone and the ledger has accounted for that, so its row is not shown.
    Retired,
}

#[derive(Clone, Default)]
pub struct PackageRow {
    /// This follows from the other fields. The table updates it after every change.
    pub health: Health,
    pub presence: RowPresence,
    pub basis: RowBasis,
    pub report: Report,
    /// What an audit since the explorer started has found of each member.
    pub member_states: Option<MemberStates>,
    /// When the package's file was last written to, if we have looked at the file since its audit.
    pub touched: Option<Timestamp>,
    /// The worst failure that a mere listing of the package has met since its audit.
    pub listing_failure: Option<Finding>,
}

impl PackageRow {
    /// Makes the row of a package of which only the path is known.
    pub(super) fn at(path: &Path) -> Self {
        Self { report: Report { path: path.into(), ..Report::default() }, ..Self::default() }
    }

    /// Returns the package's title, or else its short name.
    pub fn title(&self) -> Option<&str> {
        let identity = &self.report.identity;
        identity.title.as_deref().or(identity.name.as_deref())
    }

    pub fn was_audited_in_this_run(&self) -> bool {
        self.basis == RowBasis::Audited
    }

    pub fn has_failed_its_audit(&self) -> bool {
        self.report.audit.verdict.is_some_and(Verdict::is_failure)
    }

    pub fn was_touched_since_audit(&self) -> bool {
        match (self.touched, self.report.audit.time) {
            (Some(touched), Some(audited)) => touched > audited,
            _ => false,
        }
    }

    /// Returns the findings behind the row's health. For a failure that only the ledger knows of, they come
    /// from `history`.
    pub fn findings<'a>(&'a self, history: &'a LedgerHistory) -> &'a [Finding] {
        if self.has_failed_its_audit() {
            if !self.was_audited_in_this_run() && !history.findings.is_empty() {
                return &history.findings;
            }
        } else if let Some(failure) = &self.listing_failure
            && !self.report.findings.contains(failure)
        {
            return std::slice::from_ref(failure);
        }
        &self.report.findings
    }

    pub(super) fn update_health(&mut self) {
        self.health = self.assess_health();
    }

    fn assess_health(&self) -> Health {
        let verdict = self.report.audit.verdict;
        if verdict == Some(Verdict::Missing) {
            return Health::Missing;
        }
        if self.presence != RowPresence::Present {
            return Health::Gone;
        }
        if let Some(verdict) = verdict
            && verdict.is_failure()
        {
            return Health::from(verdict);
        }
        if let Some(failure) = &self.listing_failure {
            return Health::from(failure.verdict());
        }
        if self.was_touched_since_audit() {
            return Health::Outdated;
        }
        verdict.map_or(Health::Unaudited, Health::from)
    }

    /// Takes the container and the size that the search saw, unless more is known already.
    pub fn take_search_result(&mut self, found: &Report) {
        if self.basis == RowBasis::Found {
            self.report.identity.container = found.identity.container;
            self.report.identity.size = found.identity.size;
        }
    }

    /// Takes the ledger's last verdict, unless there has been an audit in this run.
    pub fn take_remembered(&mut self, remembered: &RememberedPackage) {
        if self.was_audited_in_this_run() {
            return;
        }
        self.report.amend(|earlier| Judgement::remembered(remembered.verdict, earlier.findings));
        self.report.audit.time = remembered.audited;
        self.touched = remembered.touched;
        self.presence = if remembered.is_gone { RowPresence::Gone } else { RowPresence::Present };
    }

    /// Keeps the worst finding of a listing, if that finding shows without an audit that something is wrong.
    pub fn note_listing_failure(&mut self, findings: &[Finding]) {
        if let Some(worst) = findings.iter().min_by_key(|finding| finding.verdict())
            && worst.verdict() <= Verdict::Damaged
        {
            self.listing_failure = Some(worst.clone());
        }
    }

    /// Takes the report of a listing, unless there has been an audit in this run. The ledger's verdict stays.
    pub fn take_description(&mut self, listed: Report) {
        if self.was_audited_in_this_run() {
            return;
        }
        self.note_listing_failure(&listed.findings);
        let remembered = &self.report.audit;
        let audit = AuditResult { verdict: remembered.verdict, time: remembered.time, ..listed.audit };
        self.report = Report { audit, ..listed };
        self.basis = RowBasis::Described;
    }

    /// Takes the report of an audit, in place of all that was known before.
    pub fn take_audit(&mut self, audited: Report, member_states: Option<MemberStates>) {
        let presence = if audited.outcome() == Some(Outcome::Retired) {
            RowPresence::Retired
        } else if audited.audit.verdict == Some(Verdict::Missing) {
            RowPresence::Gone
        } else {
            RowPresence::Present
        };
        let report = Report { action: Action::None, ..audited };
        *self = Self { presence, basis: RowBasis::Audited, report, member_states, ..Self::default() };
    }
}
