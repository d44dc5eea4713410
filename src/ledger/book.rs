//! Reads and writes inside one transaction.

use std::{cell::Cell, path::Path};

use rusqlite::{Connection, OptionalExtension, params};

use super::{
    Details, Event, Problem, Run, Standing,
    columns::{UNDER_ROOT, bounds_of, bytes_of, nanoseconds},
};
use crate::model::{Fingerprint, Inventory, TOOL};

/// SQLite takes no value over a gigabyte.
const PART_BYTES: usize = 16 << 20;

pub struct Book<'a> {
    pub(super) connection: &'a Connection,
    run: Option<&'a Run>,
    run_is_noted: Cell<bool>,
}

impl<'a> Book<'a> {
    pub(super) fn new(connection: &'a Connection, run: Option<&'a Run>) -> Self {
        Self { connection, run, run_is_noted: Cell::new(false) }
    }

    pub(super) fn standings_where(
        &self,
        condition: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<Standing>, Problem> {
        let mut query = self
            .connection
            .prepare_cached(&format!("SELECT {} FROM package WHERE {condition}", Standing::COLUMNS))?;
        Ok(query.query_map(values, Standing::from_row)?.collect::<Result<_, _>>()?)
    }

    pub fn standing(&self, path: &Path) -> Result<Option<Standing>, Problem> {
        Ok(self.standings_where("path = ?1", [bytes_of(path)])?.pop())
    }

    /// Every package that was ever known at or below `root`.
    pub fn standings_under(&self, root: &Path) -> Result<Vec<Standing>, Problem> {
        self.standings_where(UNDER_ROOT, bounds_of(root))
    }

    pub fn inventory(&self, content: &Fingerprint) -> Result<Inventory, Problem> {
        let mut query = self
            .connection
            .prepare_cached("SELECT packed FROM inventory WHERE content = ?1 ORDER BY part")?;
        let parts =
            query.query_map([content], |row| row.get::<_, Vec<u8>>(0))?.collect::<Result<Vec<_>, _>>()?;
        Some(Inventory::from_packed(parts.concat()))
            .filter(|inventory| inventory.fingerprint() == *content)
            .ok_or(Problem::BaselineCorrupt)
    }

    pub fn store_inventory(&self, content: &Fingerprint, inventory: &Inventory) -> Result<(), Problem> {
        let mut insert =
            self.connection.prepare_cached("INSERT OR IGNORE INTO inventory VALUES (?1, ?2, ?3)")?;
        for (part, packed) in (0i64..).zip(inventory.packed().chunks(PART_BYTES)) {
            insert.execute(params![content, part, packed])?;
        }
        Ok(())
    }

    fn run(&self) -> Result<&Run, Problem> {
        let run = self.run.ok_or(Problem::ReadOnly)?;
        if !self.run_is_noted.replace(true)
            && self
                .connection
                .query_row("SELECT 1 FROM run WHERE id = ?1", [run.id], |_| Ok(()))
                .optional()?
                .is_none()
        {
            let user = whoami::username().unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
            let host = whoami::hostname().unwrap_or_default();
            self.connection.execute(
                "INSERT INTO run VALUES (?1, ?2, ?3, ?4, ?5)",
                params![run.id, nanoseconds(run.started), user, host, TOOL],
            )?;
        }
        Ok(run)
    }

    pub fn append(&self, event: &Event, details: &Details) -> Result<(), Problem> {
        self.append_after(self.standing(&event.path)?, event, details)
    }

    /// Like [`Self::append`], for a caller that has just read the path's standing.
    pub fn append_after(
        &self,
        before: Option<Standing>,
        event: &Event,
        details: &Details,
    ) -> Result<(), Problem> {
        let (run, time) = (self.run()?, nanoseconds(event.time));
        let sequence = before.as_ref().map_or(time, |before| time.max(before.sequence.saturating_add(1)));
        let details = serde_json::to_string(details).map_err(|error| Problem::Io(error.into()))?;
        self.connection
            .prepare_cached("INSERT INTO event VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)")?
            .execute(params![
                bytes_of(&event.path),
                sequence,
                run.id,
                time,
                <&str>::from(event.kind),
                event.verdict.map(<&str>::from),
                event.content,
                event.other_path.as_deref().map(bytes_of),
                event.size as i64,
                event.algorithms.names(),
                details,
            ])?;
        self.save(&Standing::after(before, event, sequence, run.started))
    }

    pub(super) fn save(&self, standing: &Standing) -> Result<(), Problem> {
        self.connection
            .prepare_cached(
                "REPLACE INTO package VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
            )?
            .execute(params![
                bytes_of(&standing.path),
                <&str>::from(standing.fate),
                standing.baseline,
                standing.verdict.map(<&str>::from),
                standing.audited.map(nanoseconds),
                standing.sequence,
                nanoseconds(standing.first_seen),
                nanoseconds(standing.last_seen),
                standing.size as i64,
                standing.algorithms.names(),
                standing.predecessor.as_deref().map(bytes_of),
                standing.successor.as_deref().map(bytes_of),
            ])?;
        Ok(())
    }
}
