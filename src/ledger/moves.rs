//! The queries here supply the evidence of where a package has gone. They decide nothing themselves.
//!
//! *Twins* are packages with the same baseline, and *namesakes* are packages with the same file name.
//! A *sighting* says that a path was there without being audited, which tells a copy from a move.
//! A *relocation* says that one folder continues another.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{
    columns::{bytes_of, nanoseconds, path_at, time_at},
    error::LedgerFault,
    state::{Fate, PackageState},
    transaction::Transaction,
};
use crate::model::Fingerprint;

/// A longer chain of moves and migrations is taken for a loop.
const LONGEST_CHAIN: usize = 1000;

/// The index `package_by_baseline` holds only this many bytes of each baseline.
const INDEXED_BYTES: usize = 8;
/// The condition that a path has a baseline. Its parameters are the indexed bytes, and then the whole
/// baseline.
const HAS_BASELINE: &str = "substr(baseline, 1, 8) = ?1 AND baseline = ?2";
/// [`PackageState::is_known`] as a condition in SQL.
const IS_KNOWN: &str = "fate = 'present' AND last_seen != 0";

/// What a new sighting does to a path's existing row.
pub const WIDEN_SIGHTING: &str =
    "UPDATE SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)";

/// The folder `new` continues the folder `old`, and is held to its baselines.
#[derive(Clone, Debug, PartialEq)]
pub struct Relocation {
    pub new: PathBuf,
    pub old: PathBuf,
    pub time: Timestamp,
    /// A link led to the old folder, which may still be there. Otherwise the old folder had vanished.
    pub by_link: bool,
}

impl Transaction<'_> {
    /// The known packages that have this baseline.
    pub fn twins(&self, content: &Fingerprint) -> Result<Vec<PackageState>, LedgerFault> {
        self.states_with_baseline(content, &format!("{HAS_BASELINE} AND {IS_KNOWN}"))
    }

    /// Whether more than one known package has this baseline.
    pub fn has_twins(&self, content: &Fingerprint) -> Result<bool, LedgerFault> {
        let twins = self.states_with_baseline(content, &format!("{HAS_BASELINE} AND {IS_KNOWN} LIMIT 2"))?;
        Ok(twins.len() > 1)
    }

    /// Every path whose last baseline was this one, whatever its fate.
    pub fn all_with_baseline(&self, content: &Fingerprint) -> Result<Vec<PackageState>, LedgerFault> {
        self.states_with_baseline(content, HAS_BASELINE)
    }

    /// `condition` must include [`HAS_BASELINE`].
    fn states_with_baseline(
        &self,
        content: &Fingerprint,
        condition: &str,
    ) -> Result<Vec<PackageState>, LedgerFault> {
        self.states_where(condition, params![&content[..INDEXED_BYTES], content])
    }

    /// The paths of the known packages that have this file name.
    pub fn namesakes(&self, name: &[u8]) -> Result<Vec<PathBuf>, LedgerFault> {
        let mut query = self
            .connection
            .prepare_cached(&format!("SELECT path FROM package WHERE name = ?1 AND {IS_KNOWN}"))?;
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
        let times = query.query_row([bytes_of(path)], |row| Ok((time_at(row, 0)?, time_at(row, 1)?)));
        Ok(times.optional()?)
    }

    /// When a package was last known to be at its path, by an audit or a sighting.
    pub fn last_seen(&self, state: &PackageState) -> Result<Timestamp, LedgerFault> {
        match self.sightings(&state.path)? {
            Some((_earliest, latest)) => Ok(latest.max(state.last_seen)),
            None => Ok(state.last_seen),
        }
    }

    /// Whether the history shows that a package has left this path after `time`.
    pub fn was_vacated_after(&self, path: &Path, time: Timestamp) -> Result<bool, LedgerFault> {
        let mut query = self.connection.prepare_cached(
            "SELECT 1 FROM event WHERE path = ?1 AND time > ?2 \
             AND kind IN ('moved-to', 'retire', 'retired-migrated', 'dispose')",
        )?;
        Ok(query.exists(params![bytes_of(path), nanoseconds(time)])?)
    }

    /// Follows the zip that was made of `source` through any moves and further migrations. Returns the state
    /// of the path where the zip should be, and the content that it should have.
    pub fn migration_of(
        &self,
        source: &PackageState,
    ) -> Result<Option<(PackageState, Fingerprint)>, LedgerFault> {
        let mut next_path = source.successor.clone();
        let mut expected_content = source.zip_content;
        for _ in 0..LONGEST_CHAIN {
            let Some(path) = next_path else { return Ok(None) };
            let Some(zip) = self.state(&path)? else { return Ok(None) };
            if zip.baseline != expected_content {
                return Ok(None);
            }
            match zip.fate {
                Fate::Present => return Ok(expected_content.map(|content| (zip, content))),
                Fate::Moved => next_path = zip.successor,
                Fate::Migrated | Fate::Disposed => {
                    next_path = zip.successor;
                    expected_content = zip.zip_content;
                }
                Fate::Removed | Fate::Released | Fate::Unchecked => return Ok(None),
            }
        }
        Ok(None)
    }

    /// All the relocations, oldest first.
    pub fn relocations(&self) -> Result<Vec<Relocation>, LedgerFault> {
        let mut query =
            self.connection.prepare("SELECT new, old, time, by_link FROM relocation ORDER BY time")?;
        let relocations = query.query_map([], |row| {
            Ok(Relocation {
                new: path_at(row, 0)?.unwrap_or_default(),
                old: path_at(row, 1)?.unwrap_or_default(),
                time: time_at(row, 2)?,
                by_link: row.get(3)?,
            })
        })?;
        Ok(relocations.collect::<Result<_, _>>()?)
    }

    pub fn note_relocation(&self, relocation: &Relocation) -> Result<(), LedgerFault> {
        let Relocation { new, old, time, by_link } = relocation;
        let mut insert =
            self.connection.prepare_cached("INSERT OR IGNORE INTO relocation VALUES (?1, ?2, ?3, ?4)")?;
        insert.execute(params![bytes_of(new), bytes_of(old), nanoseconds(*time), by_link])?;
        Ok(())
    }

    /// Where a link in a PATH led when it was last followed.
    pub fn link_target(&self, link: &Path) -> Result<Option<PathBuf>, LedgerFault> {
        let mut query =
            self.connection.prepare_cached("SELECT target FROM link WHERE path = ?1 ORDER BY time DESC")?;
        let mut rows = query.query([bytes_of(link)])?;
        let Some(latest) = rows.next()? else { return Ok(None) };
        Ok(path_at(latest, 0)?)
    }

    pub fn note_link(&self, link: &Path, target: &Path, time: Timestamp) -> Result<(), LedgerFault> {
        let mut insert = self.connection.prepare_cached("INSERT OR IGNORE INTO link VALUES (?1, ?2, ?3)")?;
        insert.execute(params![bytes_of(link), nanoseconds(time), bytes_of(target)])?;
        Ok(())
    }
}
