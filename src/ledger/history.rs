//! The queries here read the history of a package, for people to see. A history follows the package back
//! through its moves, migrations and inherited baselines, and has each event once.
//!
//! An event is read with all that a report says of it, so it is told alike whichever events stand beside it.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row};

use super::{
    columns::{bytes_of, json_at, nanoseconds, optional_name_at, size_at, time_at},
    error::LedgerFault,
    event::{Details, Event, EventKind},
    event_row,
    transaction::Transaction,
};
use crate::model::{Period, Set, Verdict};

const NANOSECONDS_PER_DAY: i64 = 86_400_000_000_000;

/// An event as the ledger holds it, with its details and the run that entered it.
pub struct RecordedEvent {
    pub event: Event,
    pub details: Details,
    /// The identifier is the same in every ledger that holds the event.
    pub id: [u8; 16],
    pub user: String,
    pub host: String,
    pub tool: String,
    /// For a departure, the entry that the same run made at the other path. The two are one event.
    pub arrival: Option<Box<RecordedEvent>>,
    /// For a repair, the verdict of the audit that followed it.
    pub verdict_afterwards: Option<Verdict>,
    pub(super) run_id: i64,
    sequence: i64,
}

/// The audits of one day that gave one verdict.
pub struct AuditsOfDay {
    /// When the day began, in UTC.
    pub start: Timestamp,
    pub verdict: Option<Verdict>,
    pub audits: u64,
}

impl RecordedEvent {
    /// The columns to select after those of the event itself.
    const MORE_COLUMNS: &str = "details, user, host, tool, sequence, run";

    fn from_row(row: &Row, path: &Path) -> rusqlite::Result<Self> {
        const DETAILS: usize = event_row::COLUMN_COUNT;
        const USER: usize = DETAILS + 1;
        const HOST: usize = DETAILS + 2;
        const TOOL: usize = DETAILS + 3;
        const SEQUENCE: usize = DETAILS + 4;
        const RUN: usize = DETAILS + 5;

        let sequence = row.get(SEQUENCE)?;
        let run_id = row.get(RUN)?;
        Ok(Self {
            event: event_row::read(row, &event_row::SELECTED)?,
            details: json_at(row, DETAILS)?.unwrap_or_default(),
            id: event_id(path, sequence, run_id),
            user: row.get(USER)?,
            host: row.get(HOST)?,
            tool: row.get(TOOL)?,
            arrival: None,
            verdict_afterwards: None,
            run_id,
            sequence,
        })
    }
}

/// The start of a hash over the event's primary key.
fn event_id(path: &Path, sequence: i64, run_id: i64) -> [u8; 16] {
    let hash = blake3::hash(&[&sequence.to_le_bytes(), &run_id.to_le_bytes(), bytes_of(path)].concat());
    hash.as_bytes().first_chunk().copied().unwrap_or_default()
}

/// If the event says where a package went, the kind of event that says so at the other path.
fn kind_of_arrival(event: &Event) -> Option<EventKind> {
    match event.kind {
        EventKind::MovedTo => Some(EventKind::MovedFrom),
        EventKind::MigratedTo => Some(EventKind::MigratedFrom),
        EventKind::FoundAt => Some(EventKind::Inherited),
        _ => None,
    }
}

/// The path that the package or its baseline came from, if the event says so.
fn earlier_path(event: &Event) -> Option<&Path> {
    match event.kind {
        EventKind::MovedFrom | EventKind::MigratedFrom | EventKind::Inherited => event.other_path.as_deref(),
        EventKind::CopiedFrom => event.other_path.as_deref(),
        _ => None,
    }
}

impl Transaction<'_> {
    /// A path's events, and those of the paths that its package came from, oldest first.
    pub fn history(&self, path: &Path) -> Result<Vec<RecordedEvent>, LedgerFault> {
        let mut pending = self.events_until(path, i64::MAX)?;
        let mut seen = Set::default();
        let mut history = Vec::new();
        while let Some(recorded) = pending.pop() {
            let event = &recorded.event;
            // A departure from an earlier path only repeats the arrival at the next path.
            if event.path != path && kind_of_arrival(event).is_some() {
                continue;
            }
            if !seen.insert(recorded.id) {
                continue;
            }
            if let Some(earlier) = earlier_path(event) {
                pending.extend(self.events_until(earlier, nanoseconds(event.time))?);
            }
            history.push(self.completed(recorded)?);
        }
        history.sort_by_key(|recorded| (recorded.sequence, recorded.id));
        Ok(history)
    }

    /// The events of one path up to and including a time in nanoseconds.
    fn events_until(&self, path: &Path, until: i64) -> Result<Vec<RecordedEvent>, LedgerFault> {
        self.events_where(path, "time <= ?2", (bytes_of(path), until))
    }

    /// The events of one path from a sequence on, oldest first.
    pub(super) fn events_from(&self, path: &Path, sequence: i64) -> Result<Vec<RecordedEvent>, LedgerFault> {
        let events = self.events_where(path, "sequence >= ?2", (bytes_of(path), sequence))?;
        events.into_iter().map(|recorded| self.completed(recorded)).collect()
    }

    /// The first of the `values` must be the path.
    fn events_where(
        &self,
        path: &Path,
        condition: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<RecordedEvent>, LedgerFault> {
        let mut query = self.connection.prepare_cached(&format!(
            "SELECT {}, {} FROM event JOIN run ON run.id = run WHERE path = ?1 AND {condition} ORDER BY sequence",
            event_row::COLUMNS,
            RecordedEvent::MORE_COLUMNS
        ))?;
        let events = query.query_map(values, |row| RecordedEvent::from_row(row, path))?;
        Ok(events.collect::<Result<_, _>>()?)
    }

    /// Adds what other entries say of an event.
    fn completed(&self, mut recorded: RecordedEvent) -> Result<RecordedEvent, LedgerFault> {
        let Event { path, other_path, kind, .. } = &recorded.event;
        if let (Some(arrival), Some(there)) = (kind_of_arrival(&recorded.event), other_path) {
            let values = (bytes_of(there), recorded.run_id, <&str>::from(arrival), bytes_of(path));
            let mut arrivals =
                self.events_where(there, "run = ?2 AND kind = ?3 AND other_path = ?4", values)?;
            recorded.arrival = arrivals.pop().map(Box::new);
        }
        if *kind == EventKind::Repair {
            recorded.verdict_afterwards = self.verdict_after(path, recorded.sequence)?;
        }
        Ok(recorded)
    }

    /// The verdict of a path's first audit after this sequence.
    fn verdict_after(&self, path: &Path, sequence: i64) -> Result<Option<Verdict>, LedgerFault> {
        let mut query = self.connection.prepare_cached(
            "SELECT verdict FROM event WHERE path = ?1 AND sequence > ?2 AND kind = 'audit' ORDER BY sequence",
        )?;
        Ok(query.query_row((bytes_of(path), sequence), |row| optional_name_at(row, 0)).optional()?.flatten())
    }

    /// Whether a path has ever failed an audit, or has had a repair or an accepted change.
    pub fn has_had_trouble(&self, path: &Path) -> Result<bool, LedgerFault> {
        let mut query =
            self.connection.prepare_cached("SELECT DISTINCT kind, verdict FROM event WHERE path = ?1")?;
        let mut rows = query.query([bytes_of(path)])?;
        while let Some(row) = rows.next()? {
            let is_remedy = matches!(optional_name_at(row, 0)?, Some(EventKind::Repair | EventKind::Accept));
            if is_remedy || optional_name_at(row, 1)?.is_some_and(Verdict::is_failure) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The identifier that the last audit of a path found.
    pub fn last_id(&self, path: &Path) -> Result<Option<String>, LedgerFault> {
        let mut query = self.connection.prepare_cached(
            "SELECT details ->> 'id' AS id FROM event WHERE path = ?1 AND id NOT NULL ORDER BY sequence DESC",
        )?;
        Ok(query.query_row([bytes_of(path)], |row| row.get(0)).optional()?)
    }

    /// Counts the audits of one path in a period, by day and by verdict.
    pub fn audits_by_day(&self, path: &Path, period: Period) -> Result<Vec<AuditsOfDay>, LedgerFault> {
        let mut query = self.connection.prepare_cached(&format!(
            "SELECT time / {NANOSECONDS_PER_DAY} * {NANOSECONDS_PER_DAY}, verdict, count(*) FROM event \
             WHERE path = ?1 AND kind = 'audit' AND time BETWEEN ?2 AND ?3 GROUP BY 1, 2"
        ))?;
        let since = period.since.map_or(i64::MIN, nanoseconds);
        let until = period.until.map_or(i64::MAX, nanoseconds);
        let days = query.query_map((bytes_of(path), since, until), |row| {
            Ok(AuditsOfDay {
                start: time_at(row, 0)?,
                verdict: optional_name_at(row, 1)?,
                audits: size_at(row, 2)?,
            })
        })?;
        Ok(days.collect::<Result<_, _>>()?)
    }
}
