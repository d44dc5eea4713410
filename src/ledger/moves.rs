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
const TWINS: &str = "substr(baseline, 1, 8) = ?1 AND baseline = ?2 AND fate = 'present'";

pub(super) const WIDEN_SIGHTING: &str =
    "UPDATE SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)";

impl Book<'_> {
    /// The packages that should be present and have this baseline.
    pub fn twins(&self, content: &Fingerprint) -> Result<Vec<Standing>, Problem> {
        self.standings_where(TWINS, params![&content[..8], content])
    }

    pub fn note_sighting(&self, path: &Path, time: Timestamp) -> Result<(), Problem> {
        let upsert = format!("INSERT INTO sighting VALUES (?1, ?2, ?2) ON CONFLICT DO {WIDEN_SIGHTING}");
        self.connection.prepare_cached(&upsert)?.execute(params![bytes_of(path), nanoseconds(time)])?;
        Ok(())
    }

    /// The earliest and the latest.
    fn sightings(&self, path: &Path) -> Result<Option<(Timestamp, Timestamp)>, Problem> {
        let mut query =
            self.connection.prepare_cached("SELECT earliest, latest FROM sighting WHERE path = ?1")?;
        Ok(query
            .query_row([bytes_of(path)], |row| Ok((time_of(row.get(0)?), time_of(row.get(1)?))))
            .optional()?)
    }

    fn last_seen(&self, known: &Standing) -> Result<Timestamp, Problem> {
        Ok(self.sightings(&known.path)?.map_or(known.last_seen, |(_, latest)| latest.max(known.last_seen)))
    }

    /// False for a path that was sighted while `gone` was still there.
    fn came_after(&self, path: &Path, gone: &Standing) -> Result<bool, Problem> {
        let last_seen = self.last_seen(gone)?;
        Ok(self
            .sightings(path)?
            .is_none_or(|(earliest, latest)| earliest > last_seen || latest < gone.first_seen))
    }

    /// Whether a package of the same content, at a path where this ledger expects none, can be `gone` itself.
    pub fn may_have_moved_to(&self, gone: &Standing, path: &Path) -> Result<bool, Problem> {
        Ok(match self.standing(path)? {
            Some(known) => gone.baseline.is_some_and(|content| known.is_open_to(&content)),
            None => self.came_after(path, gone)?,
        })
    }

    /// The packages that `gone` could have become: of its content, and first met after it was last seen.
    pub fn heirs(&self, gone: &Standing) -> Result<Vec<PathBuf>, Problem> {
        let Some(content) = gone.baseline else { return Ok(Vec::new()) };
        let last_seen = self.last_seen(gone)?;
        let heirs = self.standings_where(
            &format!("{TWINS} AND first_seen > ?3 AND predecessor IS NULL"),
            params![&content[..8], content, nanoseconds(last_seen)],
        )?;
        let is_later = |heir: Standing| {
            self.came_after(&heir.path, gone).map(|is_later| is_later.then_some(heir.path)).transpose()
        };
        heirs.into_iter().filter_map(is_later).collect()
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
