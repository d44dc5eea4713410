//! Which packages a run takes, and in what order.

use std::{os::unix::ffi::OsStrExt, path::Path, str::FromStr, time::Duration};

use jiff::Timestamp;

use super::item::Item;
use crate::{
    audit,
    collection::{Collection, Package},
    ledger::{PackageState, Trust},
    model::{Algorithms, Stamp, Verdict, padded_start},
    store::Location,
    threads::{Control, Cores, Meter},
};

/// One of several equal shares of a collection, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

/// Goes by the path below the searched folder alone, so that every machine and every version agrees.
pub(super) fn is_in_share(relative: &Path, share: Option<Shard>) -> bool {
    let Some(Shard { index, count }) = share else { return true };
    let hash = blake3::hash(relative.as_os_str().as_bytes());
    u64::from_le_bytes(padded_start(hash.as_bytes())) % count == index - 1
}

impl Package {
    pub(super) fn is_in(&self, share: Option<Shard>) -> bool {
        // A folder that cannot be searched may hold packages of every share.
        share.is_none() || is_in_share(&self.relative(), share) || (self.is_folder() && self.is_blocked())
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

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

/// What failed comes first, then what was never audited, then the oldest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    Failed(Timestamp),
    Never,
    Audited(Timestamp),
}

impl Urgency {
    pub fn of(last: Option<&LastAudit>) -> Self {
        match last.and_then(|last| last.verdict.zip(last.time)) {
            Some((verdict, time)) if verdict.is_failure() => Self::Failed(time),
            Some((_, time)) => Self::Audited(time),
            None => Self::Never,
        }
    }
}

/// As much of a path's state as it takes to plan its audit.
#[derive(Clone, Copy)]
pub(super) struct LastAudit {
    pub verdict: Option<Verdict>,
    pub time: Option<Timestamp>,
    pub size: u64,
    stamp: Option<Stamp>,
    /// What its records needed, if it has been read whole.
    pub algorithms: Option<Algorithms>,
    is_vouched_for: bool,
}

impl LastAudit {
    pub fn of(state: &PackageState) -> Self {
        Self {
            // What was found elsewhere has been away since its audit.
            verdict: state.verdict.filter(|verdict| verdict.is_failure() || state.found_at.is_none()),
            time: state.audited,
            size: state.size,
            stamp: state.stamp,
            algorithms: state.baseline.map(|_| state.algorithms),
            is_vouched_for: state.trust == Trust::VouchedFor,
        }
    }

    pub fn is_due(
        &self,
        period: Duration,
        now: Timestamp,
        item: &Item,
        collection: &Collection,
        control: &Control,
    ) -> bool {
        let Urgency::Audited(time) = Urgency::of(Some(self)) else { return true };
        // An audit from the future shows a wrong clock, and must not put off the next for years.
        let is_old = Duration::try_from(now.duration_since(time)).map_or(true, |age| age >= period);
        if is_old {
            return true;
        }
        if let Item::Loose(file) = item
            && !file.is_listed()
        {
            return self.stamp != Some(file.stamp);
        }
        let package = item.package(collection);
        self.has_unheard_record(&package, time) || self.differs(&package, time, control)
    }

    /// Whether a list has been written since the audit, or was out of its sight.
    fn has_unheard_record(&self, package: &Package, audited: Timestamp) -> bool {
        let beside = package.beside();
        let has_digest =
            beside.whole.iter().any(|claim| claim.digest().is_some()) || !beside.manifests.is_empty();
        (has_digest && !self.is_vouched_for)
            || beside.findings.iter().any(|finding| finding.verdict().is_failure())
            || beside.records().any(|record| record.modified.is_some_and(|modified| modified > audited))
    }

    /// Whether its size or its time of modification, or those of its members, are not as the audit saw them.
    fn differs(&self, package: &Package, audited: Timestamp, control: &Control) -> bool {
        let Some(status) = package.status().or_else(|| Location::of(&package.path).stat().ok()) else {
            return true;
        };
        match (self.stamp, status.is_folder()) {
            (Some(stamp), false) => stamp != status.stamp(),
            (Some(stamp), true) => {
                let meter = Meter::new(&control.without_progress(), &Cores::new(1), 0);
                audit::stamp_of_folder(&package.path, &meter).ok() != Some(stamp)
            }
            // A ledger of version 1 has only the size.
            (None, false) => status.size != self.size || status.modified > Some(audited),
            (None, true) => true,
        }
    }
}
