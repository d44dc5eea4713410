//! One package in the table, and what its verdict rests on.

use std::sync::Arc;

use jiff::Timestamp;
use ratatui::{style::Style, text::Span};

use crate::{
    audit::{Listing, MemberState},
    engine::Remembered,
    model::{Finding, Verdict},
    report::{Action, AuditResult, Outcome, Report},
    tui::{look, text::span},
};

/// The word in the verdict column, worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Missing,
    /// The ledger or a record expects it. Only an audit can tell whether it is missing, or was moved or migrated.
    Gone,
    Unreadable,
    Damaged,
    Changed,
    Invalid,
    Unverified,
    /// It passed an audit, and was written to afterwards.
    Outdated,
    #[default]
    Unaudited,
    Unchanged,
    Intact,
}

impl From<Verdict> for Health {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Missing => Self::Missing,
            Verdict::Unreadable => Self::Unreadable,
            Verdict::Damaged => Self::Damaged,
            Verdict::Changed => Self::Changed,
            Verdict::Invalid => Self::Invalid,
            Verdict::Unverified => Self::Unverified,
            Verdict::Unchanged => Self::Unchanged,
            Verdict::Intact => Self::Intact,
        }
    }
}

impl Health {
    pub fn is_problem(self) -> bool {
        self <= Self::Invalid
    }

    pub fn sign(self) -> (&'static str, Style) {
        match self {
            Self::Intact => ("✓", look::GOOD),
            Self::Unchanged => ("=", look::GOOD),
            Self::Unaudited => ("·", look::MUTED),
            Self::Unverified | Self::Outdated => ("?", look::DOUBTFUL),
            Self::Changed | Self::Invalid => ("!", look::BAD),
            Self::Missing | Self::Gone | Self::Unreadable | Self::Damaged => ("✗", look::BAD),
        }
    }

    pub fn badge(self) -> Span<'static> {
        let (sign, style) = self.sign();
        span(format!("{sign} {self}"), style)
    }
}

/// Where a row's report comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    /// The search. Any verdict is the ledger's.
    #[default]
    Found,
    /// Its descriptor. Any verdict is the ledger's.
    Described,
    /// An audit since the explorer started.
    Audited,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    #[default]
    Present,
    Gone,
    /// The ledger has accounted for its going, so it is no longer shown.
    Retired,
}

/// What an audit found of each member: a byte apiece, so that no listing need be kept.
#[derive(Clone)]
pub struct MemberStates {
    shape: blake3::Hash,
    states: Arc<[MemberState]>,
}

fn shape_of(listing: &Listing) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for member in &listing.members {
        hasher.update(member.path.bytes()).update(&[0]).update(&member.size.to_le_bytes());
    }
    hasher.finalize()
}

impl MemberStates {
    pub fn of(listing: &Listing) -> Self {
        Self { shape: shape_of(listing), states: listing.members.iter().map(|member| member.state).collect() }
    }

    /// The states, if this listing has the members that were audited.
    pub fn for_listing(&self, listing: &Listing) -> Option<&[MemberState]> {
        (self.shape == shape_of(listing)).then_some(&self.states)
    }
}

#[derive(Clone, Default)]
pub struct Row {
    pub health: Health,
    pub presence: Presence,
    pub basis: Basis,
    pub report: Report,
    pub states: Option<MemberStates>,
    /// When its file was last written to, if that was looked at since its audit.
    pub touched: Option<Timestamp>,
    /// The worst that a mere listing has met since its audit.
    pub fault: Option<Finding>,
}

impl Row {
    pub fn title(&self) -> Option<&str> {
        self.report.identity.title.as_deref().or(self.report.identity.name.as_deref())
    }

    pub fn was_touched_since_audit(&self) -> bool {
        self.touched.zip(self.report.audit.time).is_some_and(|(touched, audited)| touched > audited)
    }

    pub(super) fn assess(&mut self) {
        let fault = self.fault.as_ref().map(Finding::verdict);
        self.health = match (self.report.audit.verdict, fault) {
            (Some(Verdict::Missing), _) => Health::Missing,
            _ if self.presence != Presence::Present => Health::Gone,
            (Some(verdict), _) if verdict.is_failure() => verdict.into(),
            (_, Some(fault)) => fault.into(),
            _ if self.was_touched_since_audit() => Health::Outdated,
            (verdict, None) => verdict.map_or(Health::Unaudited, Health::from),
        };
    }

    pub fn remember(&mut self, past: &Remembered) {
        if self.basis != Basis::Audited {
            (self.report.audit.verdict, self.report.audit.time, self.touched) =
                (past.verdict, past.audited, past.touched);
            self.presence = if past.is_gone { Presence::Gone } else { Presence::Present };
        }
    }

    /// Keeps the worst of these findings if it shows, without an audit, that something is wrong.
    pub fn note_faults(&mut self, findings: &[Finding]) {
        let worst = findings.iter().min_by_key(|finding| finding.verdict());
        self.fault = worst.filter(|worst| worst.verdict() <= Verdict::Damaged).cloned().or(self.fault.take());
    }

    pub fn describe(&mut self, report: Report) {
        if self.basis != Basis::Audited {
            self.note_faults(&report.findings);
            self.report = Report {
                audit: AuditResult {
                    verdict: self.report.audit.verdict,
                    time: self.report.audit.time,
                    ..report.audit
                },
                ..report
            };
            self.basis = Basis::Described;
        }
    }

    pub fn take_audit(&mut self, report: Report, states: Option<MemberStates>) {
        let presence = match (report.outcome(), report.audit.verdict) {
            (Some(Outcome::Retired), _) => Presence::Retired,
            (_, Some(Verdict::Missing)) => Presence::Gone,
            _ => Presence::Present,
        };
        let report = Report { action: Action::None, ..report };
        *self = Self { presence, basis: Basis::Audited, report, states, ..Self::default() };
    }
}
