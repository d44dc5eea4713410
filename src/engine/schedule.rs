//! Which packages a run takes, and in what order.

use std::{os::unix::ffi::OsStrExt, str::FromStr, time::Duration};

use jiff::Timestamp;

use super::Package;
use crate::{
    ledger::{Fate, Standing},
    model::padded_start,
};

/// One of several equal shares of a collection, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Package {
    /// Goes by the path below the searched folder alone, so that every machine and every version agrees.
    pub(super) fn is_in(&self, share: Option<Shard>) -> bool {
        let Some(Shard { index, count }) = share else { return true };
        let hash = blake3::hash(self.relative().as_os_str().as_bytes());
        // A folder that cannot be searched may hold packages of every share.
        u64::from_le_bytes(padded_start(hash.as_bytes())) % count == index - 1
            || (self.is_folder() && self.obstacle.is_some())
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
    /// Take only what was not checked in this time, and what failed last time.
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
    pub fn of(standing: Option<&Standing>) -> Self {
        match standing
            .filter(|standing| standing.fate == Fate::Present)
            .and_then(|standing| standing.verdict.zip(standing.audited))
        {
            Some((verdict, time)) if verdict.is_failure() => Self::Failed(time),
            Some((_, time)) => Self::Audited(time),
            None => Self::Never,
        }
    }

    pub fn is_due(&self, period: Option<Duration>, now: Timestamp) -> bool {
        let (Self::Audited(time), Some(period)) = (self, period) else { return true };
        // An audit from the future shows a wrong clock, and must not put off the next for years.
        Duration::try_from(now.duration_since(*time)).map_or(true, |age| age >= period)
    }
}
