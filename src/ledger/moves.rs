//! Follows packages that were moved or migrated. A move is a vanished path, and a new one with the
//! same content; two paths that were ever there together are two copies.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{
    Book, Details, Event, EventKind, Fate, Problem, Standing,
    columns::{bytes_of, nanoseconds, time_of},
};
use crate::model::Fingerprint;

/// Moves and migrations in a row, beyond which a chain is taken for a loop.
const LONGEST_CHAIN: usize = 1000;

impl Book<'_> {
    /// The packages that should be present and have this baseline.
    pub fn twins(&self, content: &Fingerprint) -> Result<Vec<Standing>, Problem> {
        self.standings_where(
            "substr(baseline, 1, 8) = ?1 AND baseline = ?2 AND fate = 'present'",
            params![&content[..8], content],
        )
    }

    pub fn note_sighting(&self, path: &Path, time: Timestamp) -> Result<(), Problem> {
        let upsert =
            "INSERT INTO sighting VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = max(time, excluded.time)";
        self.connection.prepare_cached(upsert)?.execute(params![bytes_of(path), nanoseconds(time)])?;
        Ok(())
    }

    /// The packages that `gone` could have become: of its content, and first met after it was last seen.
    pub fn heirs(&self, gone: &Standing) -> Result<Vec<PathBuf>, Problem> {
        let Some(content) = gone.baseline else { return Ok(Vec::new()) };
        let mut query = self.connection.prepare_cached("SELECT time FROM sighting WHERE path = ?1")?;
        let sighted = query.query_row([bytes_of(&gone.path)], |row| row.get(0)).optional()?.map(time_of);
        let last_seen = sighted.unwrap_or_default().max(gone.last_seen);
        let heirs = self
            .twins(&content)?
            .into_iter()
            .filter(|twin| twin.first_seen > last_seen && twin.predecessor.is_none());
        Ok(heirs.map(|heir| heir.path).collect())
    }

    pub fn record_move(&self, from: &Standing, to: &Path) -> Result<(), Problem> {
        let linked = |path, kind, other: &Path| Event {
            other_path: Some(other.into()),
            content: from.baseline,
            ..Event::new(path, kind)
        };
        self.append(&linked(&from.path, EventKind::MovedTo, to), &Details::default())?;
        self.append(&linked(to, EventKind::MovedFrom, &from.path), &Details::default())?;
        // The zip goes on standing in for a tar that has moved since its migration.
        from.successor
            .iter()
            .try_for_each(|zip| self.append(&linked(to, EventKind::MigratedTo, zip), &Details::default()))
    }

    /// Where the migration of `source` stands now, after any moves and further migrations.
    pub fn migration_of(&self, source: &Standing) -> Result<Option<Standing>, Problem> {
        let mut next = source.successor.clone();
        for _ in 0..LONGEST_CHAIN {
            match next.as_deref().map(|path| self.standing(path)).transpose()?.flatten() {
                Some(found) if matches!(found.fate, Fate::Moved | Fate::Migrated) => next = found.successor,
                found => return Ok(found.filter(|found| found.fate == Fate::Present)),
            }
        }
        Ok(None)
    }
}
