//! Where a package stands after all its events.

use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::Row;

use super::{
    Event, EventKind,
    columns::{name_at, optional_name_at, path_at, text_at, time_of},
};
use crate::model::{Algorithms, Fingerprint, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    /// It should be at its path.
    #[default]
    Present,
    Moved,
    Migrated,
    /// Its removal was accepted, which alone frees the path for another package.
    Removed,
}

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub path: PathBuf,
    pub fate: Fate,
    pub baseline: Option<Fingerprint>,
    pub verdict: Option<Verdict>,
    pub audited: Option<Timestamp>,
    pub(super) sequence: i64,
    /// When the run that first met it started.
    pub(super) first_seen: Timestamp,
    pub(super) last_seen: Timestamp,
    pub size: u64,
    pub algorithms: Algorithms,
    /// Where it was moved or migrated from.
    pub predecessor: Option<PathBuf>,
    /// Where it was moved to, or the zip that holds its baseline's content.
    pub successor: Option<PathBuf>,
}

impl Standing {
    pub(super) const COLUMNS: &str = "path, fate, baseline, verdict, audited, sequence, first_seen, last_seen, size, algorithms, predecessor, successor";

    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            path: path_at(row, 0)?.unwrap_or_default(),
            fate: name_at(row, 1)?,
            baseline: row.get(2)?,
            verdict: optional_name_at(row, 3)?,
            audited: row.get::<_, Option<i64>>(4)?.map(time_of),
            sequence: row.get(5)?,
            first_seen: time_of(row.get(6)?),
            last_seen: time_of(row.get(7)?),
            size: row.get::<_, i64>(8)? as u64,
            algorithms: Algorithms::parse(text_at(row, 9)?),
            predecessor: path_at(row, 10)?,
            successor: path_at(row, 11)?,
        })
    }

    /// Whether it has only ever been missing, as what a checksum list names can be.
    pub fn was_never_seen(&self) -> bool {
        self.last_seen == Timestamp::default()
    }

    /// The baseline that a package at this path is held to.
    pub fn binding_baseline(&self) -> Option<Fingerprint> {
        self.baseline.filter(|_| self.fate != Fate::Removed)
    }

    /// A path takes in a moved package if it has no baseline, or if its own package has come back.
    pub fn is_open_to(&self, content: &Fingerprint) -> bool {
        self.binding_baseline().is_none_or(|baseline| self.fate == Fate::Moved && baseline == *content)
    }

    pub(super) fn after(before: Option<Self>, event: &Event, sequence: i64, run_started: Timestamp) -> Self {
        let is_there =
            !matches!(event.kind, EventKind::Retire | EventKind::MovedTo | EventKind::RetiredMigrated)
                && event.verdict != Some(Verdict::Missing);
        let fresh = || Self { path: event.path.clone(), first_seen: run_started, ..Self::default() };
        let mut standing =
            before.filter(|before| before.fate != Fate::Removed || !is_there).unwrap_or_else(fresh);
        standing.sequence = sequence;
        if is_there {
            if standing.fate == Fate::Moved {
                (standing.successor, standing.predecessor, standing.first_seen) = (None, None, run_started);
            }
            (standing.fate, standing.last_seen) = (Fate::Present, event.time);
        }
        match event.kind {
            EventKind::Audit | EventKind::Accept | EventKind::MigratedFrom => standing.note_reading(event),
            EventKind::MovedFrom => {
                standing.baseline = standing.baseline.or(event.content);
                standing.predecessor = event.other_path.clone();
            }
            EventKind::MovedTo => {
                (standing.fate, standing.successor) = (Fate::Moved, event.other_path.clone())
            }
            // A zip of other content does not stand in for the baseline, as when a shard had none to check against.
            EventKind::MigratedTo
                if event
                    .content
                    .zip(standing.baseline)
                    .is_some_and(|(migrated, baseline)| migrated != baseline) => {}
            EventKind::MigratedTo => standing.successor = event.other_path.clone(),
            EventKind::RetiredMigrated => standing.fate = Fate::Migrated,
            EventKind::Retire => standing.fate = Fate::Removed,
        }
        standing
    }

    fn note_reading(&mut self, event: &Event) {
        if event.kind == EventKind::Accept && self.baseline != event.content {
            // The zip holds the old content, not this.
            (self.baseline, self.successor) = (event.content, None);
        }
        if event.kind == EventKind::MigratedFrom {
            self.predecessor = event.other_path.clone();
        }
        self.baseline = self.baseline.or(event.content);
        // A ledger that lacked this baseline could not see the change; after a merge this one does.
        let differs = event.content.is_some() && event.content != self.baseline;
        self.verdict =
            event.verdict.map(|verdict| if differs { verdict.min(Verdict::Changed) } else { verdict });
        self.audited = event.verdict.map(|_| event.time);
        if event.content.is_some() && !differs || self.size == 0 {
            (self.size, self.algorithms) = (event.size, event.algorithms);
        }
    }
}
