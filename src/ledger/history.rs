//! The past of packages, with what they inherited from earlier paths.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::OptionalExtension;

use super::{
    Details, Event, EventKind, LedgerFault, Transaction,
    columns::{bytes_of, json_at, nanoseconds, optional_name_at, time_of},
};
use crate::model::{Set, Verdict};

/// An event with its circumstances.
pub struct Past {
    pub event: Event,
    pub details: Details,
    /// The same in every ledger that holds the event.
    pub id: [u8; 16],
    pub user: String,
    pub host: String,
    pub tool: String,
    sequence: i64,
}

/// The audits of one day that gave one verdict.
pub struct Day {
    pub start: Timestamp,
    pub verdict: Option<Verdict>,
    pub audits: u64,
}

impl Transaction<'_> {
    fn past_until(&self, path: &Path, until: i64) -> Result<Vec<Past>, LedgerFault> {
        let query = format!(
            "SELECT {}, details, user, host, tool, sequence, run FROM event JOIN run ON run.id = run WHERE path = ?1 AND time <= ?2",
            Event::COLUMNS
        );
        let read = |row: &rusqlite::Row| {
            let (sequence, run): (i64, i64) = (row.get(Event::WIDTH + 4)?, row.get(Event::WIDTH + 5)?);
            let hash = blake3::hash(&[&sequence.to_le_bytes(), &run.to_le_bytes(), bytes_of(path)].concat());
            let id = hash.as_bytes().first_chunk().copied().unwrap_or_default();
            Ok(Past {
                event: Event::from_row(row)?,
                details: json_at(row, Event::WIDTH)?.unwrap_or_default(),
                id,
                user: row.get(Event::WIDTH + 1)?,
                host: row.get(Event::WIDTH + 2)?,
                tool: row.get(Event::WIDTH + 3)?,
                sequence,
            })
        };
        Ok(self
            .connection
            .prepare_cached(&query)?
            .query_map((bytes_of(path), until), read)?
            .collect::<Result<_, _>>()?)
    }

    /// A path's events, and those of the paths that its package came from, oldest first.
    pub fn history(&self, path: &Path) -> Result<Vec<Past>, LedgerFault> {
        let (mut pending, mut seen, mut found) =
            (self.past_until(path, i64::MAX)?, Set::default(), Vec::new());
        while let Some(past) = pending.pop() {
            // The other side of a move or a migration says the same thing again.
            let is_echo = past.event.path != path
                && matches!(past.event.kind, EventKind::MovedTo | EventKind::MigratedTo | EventKind::FoundAt);
            if is_echo || !seen.insert(past.id) {
                continue;
            }
            if let (EventKind::MovedFrom | EventKind::MigratedFrom | EventKind::Inherited, Some(earlier)) =
                (past.event.kind, &past.event.other_path)
            {
                pending.extend(self.past_until(earlier, nanoseconds(past.event.time))?);
            }
            found.push(past);
        }
        found.sort_by_key(|past| (past.sequence, past.id));
        Ok(found)
    }

    /// The identifier that the last audit of a path found.
    pub fn last_id(&self, path: &Path) -> Result<Option<String>, LedgerFault> {
        let query =
            "SELECT details ->> 'id' AS id FROM event WHERE path = ?1 AND id NOT NULL ORDER BY sequence DESC";
        Ok(self.connection.prepare_cached(query)?.query_row([bytes_of(path)], |row| row.get(0)).optional()?)
    }

    /// The audits of one path. Days are UTC's.
    pub fn audits_by_day(&self, path: &Path) -> Result<Vec<Day>, LedgerFault> {
        const DAY: i64 = 86_400_000_000_000;
        let query = format!(
            "SELECT time / {DAY} * {DAY}, verdict, count(*) FROM event WHERE path = ?1 AND kind = 'audit' GROUP BY 1, 2"
        );
        let read = |row: &rusqlite::Row| {
            Ok(Day {
                start: time_of(row.get(0)?),
                verdict: optional_name_at(row, 1)?,
                audits: row.get::<_, i64>(2)? as u64,
            })
        };
        Ok(self
            .connection
            .prepare_cached(&query)?
            .query_map([bytes_of(path)], read)?
            .collect::<Result<_, _>>()?)
    }
}
