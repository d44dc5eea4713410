//! What tells where a package has gone: its twins and namesakes, sightings, relocated folders and links.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{
    Fate, LedgerFault, PackageState, Transaction,
    columns::{bytes_of, nanoseconds, path_at, time_of},
};
use crate::model::Fingerprint;

/// Moves and migrations in a row, beyond which a chain is taken for a loop.
const LONGEST_CHAIN: usize = 1000;
const TWINS: &str = "substr(baseline, 1, 8) = ?1 AND baseline = ?2 AND fate = 'present' AND last_seen != 0";

pub(super) const WIDEN_SIGHTING: &str =
    "UPDATE SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)";

/// A folder that continues another, and is held to its baselines.
#[derive(Clone, Debug, PartialEq)]
pub struct Relocation {
    pub new: PathBuf,
    pub old: PathBuf,
    pub time: Timestamp,
    /// A link led to the old folder, which may still be there. Otherwise that had vanished.
    pub by_link: bool,
}

impl Transaction<'_> {
    /// The known packages that have this baseline.
    pub fn twins(&self, content: &Fingerprint) -> Result<Vec<PackageState>, LedgerFault> {
        self.states_where(TWINS, params![&content[..8], content])
    }

    /// Every path that has had this baseline last, whatever its fate.
    pub fn all_with_baseline(&self, content: &Fingerprint) -> Result<Vec<PackageState>, LedgerFault> {
        self.states_where("substr(baseline, 1, 8) = ?1 AND baseline = ?2", params![&content[..8], content])
    }

    /// Whether more than one known package has this baseline.
    pub fn has_twins(&self, content: &Fingerprint) -> Result<bool, LedgerFault> {
        Ok(self.states_where(&format!("{TWINS} LIMIT 2"), params![&content[..8], content])?.len() > 1)
    }

    /// The paths of this last component at which something is known.
    pub fn namesakes(&self, name: &[u8]) -> Result<Vec<PathBuf>, LedgerFault> {
        let query = "SELECT path FROM package WHERE name = ?1 AND fate = 'present' AND last_seen != 0";
        let mut query = self.connection.prepare_cached(query)?;
        let paths = query.query_map([name], |row| Ok(path_at(row, 0)?.unwrap_or_default()))?;
        Ok(paths.collect::<Result<_, _>>()?)
    }

    pub fn note_sighting(&self, path: &Path, time: Timestamp) -> Result<(), LedgerFault> {
        let upsert = format!("INSERT INTO sighting VALUES (?1, ?2, ?2) ON CONFLICT DO {WIDEN_SIGHTING}");
        self.connection.prepare_cached(&upsert)?.execute(params![bytes_of(path), nanoseconds(time)])?;
        Ok(())
    }

    /// The earliest and the latest time at which a path was there without being audited.
    pub fn sightings(&self, path: &Path) -> Result<Option<(Timestamp, Timestamp)>, LedgerFault> {
        let mut query =
            self.connection.prepare_cached("SELECT earliest, latest FROM sighting WHERE path = ?1")?;
        Ok(query
            .query_row([bytes_of(path)], |row| Ok((time_of(row.get(0)?), time_of(row.get(1)?))))
            .optional()?)
    }

    /// Whether a package has left this path on record since then.
    pub fn was_vacated_after(&self, path: &Path, time: Timestamp) -> Result<bool, LedgerFault> {
        let query = "SELECT 1 FROM event WHERE path = ?1 AND time > ?2 \
                     AND kind IN ('moved-to', 'retire', 'retired-migrated')";
        Ok(self.connection.prepare_cached(query)?.exists(params![bytes_of(path), nanoseconds(time)])?)
    }

    /// When it was last known to be there, by an audit or a sighting.
    pub fn last_seen(&self, state: &PackageState) -> Result<Timestamp, LedgerFault> {
        Ok(self.sightings(&state.path)?.map_or(state.last_seen, |(_, latest)| latest.max(state.last_seen)))
    }

    /// Where the zip that was made of `source` should be now, after any moves and further migrations.
    /// With it comes the content that it should have.
    pub fn migration_of(
        &self,
        source: &PackageState,
    ) -> Result<Option<(PackageState, Fingerprint)>, LedgerFault> {
        let (mut next, mut content) = (source.successor.clone(), source.zip_content);
        for _ in 0..LONGEST_CHAIN {
            let Some(zip) = next.as_deref().map(|path| self.state(path)).transpose()?.flatten() else {
                break;
            };
            if zip.baseline != content {
                break;
            }
            match zip.fate {
                Fate::Present => return Ok(content.map(|content| (zip, content))),
                Fate::Moved => next = zip.successor,
                Fate::Migrated => (next, content) = (zip.successor, zip.zip_content),
                _ => break,
            }
        }
        Ok(None)
    }

    /// Oldest first.
    pub fn relocations(&self) -> Result<Vec<Relocation>, LedgerFault> {
        let mut query =
            self.connection.prepare("SELECT new, old, time, by_link FROM relocation ORDER BY time")?;
        let read = |row: &rusqlite::Row| {
            Ok(Relocation {
                new: path_at(row, 0)?.unwrap_or_default(),
                old: path_at(row, 1)?.unwrap_or_default(),
                time: time_of(row.get(2)?),
                by_link: row.get(3)?,
            })
        };
        Ok(query.query_map([], read)?.collect::<Result<_, _>>()?)
    }

    pub fn note_relocation(
        &self,
        Relocation { new, old, time, by_link }: &Relocation,
    ) -> Result<(), LedgerFault> {
        let mut insert =
            self.connection.prepare_cached("INSERT OR IGNORE INTO relocation VALUES (?1, ?2, ?3, ?4)")?;
        insert.execute(params![bytes_of(new), bytes_of(old), nanoseconds(*time), by_link])?;
        Ok(())
    }

    /// Where a link in a PATH led when it was last followed.
    pub fn link_target(&self, link: &Path) -> Result<Option<PathBuf>, LedgerFault> {
        let mut query =
            self.connection.prepare_cached("SELECT target FROM link WHERE path = ?1 ORDER BY time DESC")?;
        Ok(query.query_row([bytes_of(link)], |row| path_at(row, 0)).optional()?.flatten())
    }

    pub fn note_link(&self, link: &Path, target: &Path, time: Timestamp) -> Result<(), LedgerFault> {
        let mut insert = self.connection.prepare_cached("INSERT OR IGNORE INTO link VALUES (?1, ?2, ?3)")?;
        insert.execute(params![bytes_of(link), nanoseconds(time), bytes_of(target)])?;
        Ok(())
    }
}
