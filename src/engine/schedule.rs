//! A schedule decides which packages an audit takes, and in what order.
//!
//! Sizes and times of modification only decide whether a package is due. They are never evidence of fixity,
//! and in any doubt the package is due.

use std::time::Duration;

use jiff::Timestamp;

use super::{known_baseline::KnownBaseline, shard::Shard, target::AuditTarget, workers::uncounted_meter};
use crate::{
    audit,
    collection::{Collection, Package},
    ledger::{PackageState, Trust},
    model::{Stamp, Verdict},
    store::Location,
    threads::Control,
};

/// Narrows an audit. The default takes everything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Schedule {
    /// Take only what was not checked in this time, what failed last time, and what differs in size or time.
    pub due: Option<Duration>,
    /// Start no package after this time.
    pub time_limit: Option<Duration>,
    /// Take only this share.
    pub shard: Option<Shard>,
}

/// The order of a scheduled audit. Failures come first, then what was never audited, then the oldest audits.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Failed(Timestamp),
    NeverAudited,
    Passed(Timestamp),
}

impl Urgency {
    pub fn of(last: Option<&LastAudit>) -> Self {
        let Some(last) = last else { return Self::NeverAudited };
        let (Some(verdict), Some(time)) = (last.verdict, last.time) else { return Self::NeverAudited };
        if verdict.is_failure() { Self::Failed(time) } else { Self::Passed(time) }
    }
}

/// As much of a path's state as it takes to plan its next audit.
#[derive(Clone, Copy)]
pub struct LastAudit {
    pub verdict: Option<Verdict>,
    pub time: Option<Timestamp>,
    pub size: u64,
    stamp: Option<Stamp>,
    pub baseline: Option<KnownBaseline>,
    /// The baseline has matched a record outside the package.
    is_vouched_for: bool,
}

impl LastAudit {
    pub fn of(state: &PackageState) -> Self {
        // A package that was found elsewhere has been away since its audit, so a pass no longer counts.
        let has_been_away = state.found_at.is_some();
        let has_failed = state.verdict.is_some_and(Verdict::is_failure);
        Self {
            verdict: if has_been_away && !has_failed { None } else { state.verdict },
            time: state.audited,
            size: state.size,
            stamp: state.stamp,
            baseline: KnownBaseline::of(state),
            is_vouched_for: state.trust == Trust::VouchedFor,
        }
    }

    /// Whether the audit has passed, and is less than `period` old.
    pub fn still_holds(&self, period: Duration, now: Timestamp) -> bool {
        matches!(Urgency::of(Some(self)), Urgency::Passed(audited) if !has_expired(audited, period, now))
    }

    /// Whether an audit with `--due period` must read the target again.
    pub fn is_due(
        &self,
        period: Duration,
        now: Timestamp,
        target: &AuditTarget,
        collection: &Collection,
        control: &Control,
    ) -> bool {
        let Urgency::Passed(audited) = Urgency::of(Some(self)) else { return true };
        if has_expired(audited, period, now) {
            return true;
        }
        if let AuditTarget::Loose(file) = target
            && !file.is_listed()
        {
            return self.stamp != Some(file.stamp);
        }
        let package = target.package(collection);
        self.has_unchecked_record(&package, audited) || self.looks_modified(&package, audited, control)
    }

    /// Whether a record outside the package was out of the audit's sight, is faulty, or was written since.
    fn has_unchecked_record(&self, package: &Package, audited: Timestamp) -> bool {
        let beside = package.outside_claims();
        let has_digest =
            beside.whole.iter().any(|claim| claim.digest().is_some()) || !beside.manifests.is_empty();
        if has_digest && !self.is_vouched_for {
            return true;
        }
        if beside.findings.iter().any(|finding| finding.verdict().is_failure()) {
            return true;
        }
        beside.records().any(|record| record.modified.is_some_and(|modified| modified > audited))
    }

    /// Whether the size or the time of modification, of the package or of a member, is not as the audit saw
    /// it.
    fn looks_modified(&self, package: &Package, audited: Timestamp, control: &Control) -> bool {
        let Some(status) = package.status().or_else(|| Location::of(&package.path).stat().ok()) else {
            return true;
        };
        let Some(stamp) = self.stamp else {
            // A ledger of version 1 has no stamps, and only the size of a file.
            let is_newer = status.modified.is_some_and(|modified| modified > audited);
            return status.is_folder() || status.size != self.size || is_newer;
        };
        if status.is_folder() {
            audit::stamp_of_folder(&package.path, &uncounted_meter(control)).ok() != Some(stamp)
        } else {
            status.stamp() != stamp
        }
    }
}

/// Whether an audit is at least `period` old.
fn has_expired(audited: Timestamp, period: Duration, now: Timestamp) -> bool {
    match Duration::try_from(now.duration_since(audited)) {
        Ok(age) => age >= period,
        // An audit from the future shows a wrong clock, and must not put off the next audit for years.
        Err(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn urgency_follows_the_last_verdict() {
        // Each case has the verdict, where the package was found since, and the urgency.
        let cases = [
            (Some(Verdict::Intact), None, Urgency::Passed(at(5))),
            (Some(Verdict::Unverified), None, Urgency::Passed(at(5))),
            (Some(Verdict::Damaged), None, Urgency::Failed(at(5))),
            (None, None, Urgency::NeverAudited),
            (Some(Verdict::Intact), Some("/elsewhere"), Urgency::NeverAudited),
            (Some(Verdict::Missing), Some("/elsewhere"), Urgency::Failed(at(5))),
        ];
        for (verdict, found_at, expected) in cases {
            let found_at = found_at.map(Into::into);
            let state = PackageState { verdict, found_at, audited: Some(at(5)), ..PackageState::default() };
            assert_eq!(Urgency::of(Some(&LastAudit::of(&state))), expected, "{state:?}");
        }
        assert_eq!(Urgency::of(None), Urgency::NeverAudited);
    }

    #[test]
    fn failures_come_first_and_recent_passes_last() {
        let order = [
            Urgency::Failed(at(8)),
            Urgency::Failed(at(9)),
            Urgency::NeverAudited,
            Urgency::Passed(at(1)),
            Urgency::Passed(at(2)),
        ];
        assert!(order.is_sorted());
    }

    #[test]
    fn an_audit_expires_after_the_period_or_if_it_lies_in_the_future() {
        for (audited, expected) in [(39, true), (40, true), (41, false), (100, false), (101, true)] {
            assert_eq!(has_expired(at(audited), Duration::from_secs(60), at(100)), expected, "{audited}");
        }
    }
}
