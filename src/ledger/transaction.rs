//! Reads and writes states, events and inventories inside one transaction.

use std::{cell::Cell, path::Path};

use rusqlite::{Connection, OptionalExtension, params};

use super::{
    Access, Details, Event, LedgerFault, PackageState, Run,
    columns::{bounds_of, bytes_of, json_of, nanoseconds},
    stored::is_default,
};
use crate::model::{Fingerprint, Inventory, TOOL, file_name};

/// SQLite takes no value over a gigabyte.
const PART_BYTES: usize = 16 << 20;

pub struct Transaction<'a> {
    pub(super) connection: &'a Connection,
    access: Access,
    run: Option<&'a Run>,
    run_is_noted: Cell<bool>,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(connection: &'a Connection, access: Access, run: Option<&'a Run>) -> Self {
        Self { connection, access, run, run_is_noted: Cell::new(false) }
    }

    pub(super) fn states_where(
        &self,
        condition: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<PackageState>, LedgerFault> {
        let query = format!("SELECT {} FROM package WHERE {condition}", PackageState::COLUMNS);
        let mut query = self.connection.prepare_cached(&query)?;
        Ok(query.query_map(values, PackageState::from_row)?.collect::<Result<_, _>>()?)
    }

    pub fn state(&self, path: &Path) -> Result<Option<PackageState>, LedgerFault> {
        Ok(self.states_where("path = ?1", [bytes_of(path)])?.pop())
    }

    /// Up to `most` of the paths that were ever known at or below `root`, in the order of their bytes.
    /// It starts behind `after`. An empty page is the last.
    pub fn states_under(
        &self,
        root: &Path,
        after: Option<&Path>,
        most: usize,
    ) -> Result<Vec<PackageState>, LedgerFault> {
        let [_, first, last] = bounds_of(root);
        let first = after.map(bytes_of).filter(|after| **after > *first).unwrap_or(&first);
        let mut page = self.states_where(
            "path > ?1 AND path < ?2 ORDER BY path LIMIT ?3",
            params![first, last, most as i64],
        )?;
        if after.is_none() {
            page.splice(..0, self.state(root)?);
        }
        Ok(page)
    }

    /// Whether any path at or below `root` has a state of which this is true.
    pub fn any_under(
        &self,
        root: &Path,
        mut is_wanted: impl FnMut(&PackageState) -> Result<bool, LedgerFault>,
    ) -> Result<bool, LedgerFault> {
        let mut page = self.states_under(root, None, 16)?;
        while let Some(last) = page.last() {
            for state in &page {
                if is_wanted(state)? {
                    return Ok(true);
                }
            }
            page = self.states_under(root, Some(&last.path), 256)?;
        }
        Ok(false)
    }

    /// Every path with a check that has failed and has not passed since.
    pub fn failing(&self) -> Result<Vec<PackageState>, LedgerFault> {
        self.states_where("failed_content >= x''", [])
    }

    pub fn inventory(&self, content: &Fingerprint) -> Result<Inventory, LedgerFault> {
        let mut query = self
            .connection
            .prepare_cached("SELECT packed FROM inventory WHERE content = ?1 ORDER BY part")?;
        let parts =
            query.query_map([content], |row| row.get::<_, Vec<u8>>(0))?.collect::<Result<Vec<_>, _>>()?;
        Some(Inventory::from_packed(parts.concat()))
            .filter(|inventory| inventory.fingerprint() == *content)
            .ok_or(LedgerFault::BaselineCorrupt)
    }

    pub fn store_inventory(&self, content: &Fingerprint, inventory: &Inventory) -> Result<(), LedgerFault> {
        if self.access == Access::Rehearsal {
            return Ok(());
        }
        let mut insert =
            self.connection.prepare_cached("INSERT OR IGNORE INTO inventory VALUES (?1, ?2, ?3)")?;
        for (part, packed) in (0i64..).zip(inventory.packed().chunks(PART_BYTES)) {
            insert.execute(params![content, part, packed])?;
        }
        Ok(())
    }

    fn run(&self) -> Result<&Run, LedgerFault> {
        let run = self.run.ok_or(LedgerFault::ReadOnly)?;
        if self.run_is_noted.replace(true) {
            return Ok(run);
        }
        let noted =
            self.connection.query_row("SELECT 1 FROM run WHERE id = ?1", [run.id], |_| Ok(())).optional()?;
        if noted.is_none() {
            let user = whoami::username().unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
            let host = whoami::hostname().unwrap_or_default();
            self.connection.execute(
                "INSERT INTO run VALUES (?1, ?2, ?3, ?4, ?5)",
                params![run.id, nanoseconds(run.started), user, host, TOOL],
            )?;
        }
        Ok(run)
    }

    pub fn append_all(&self, events: &[Event]) -> Result<(), LedgerFault> {
        events.iter().try_for_each(|event| self.append(event, &Details::default()))
    }

    pub fn append(&self, event: &Event, details: &Details) -> Result<(), LedgerFault> {
        self.append_after(self.state(&event.path)?, event, details)
    }

    /// Like [`Self::append`], for a caller that has just read the path's state.
    pub fn append_after(
        &self,
        before: Option<PackageState>,
        event: &Event,
        details: &Details,
    ) -> Result<(), LedgerFault> {
        let (run, time) = (self.run()?, nanoseconds(event.time));
        let sequence = before.as_ref().map_or(time, |before| time.max(before.sequence.saturating_add(1)));
        self.connection
            .prepare_cached(
                "INSERT INTO event VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
            )?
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
                json_of(details)?,
                event.stamp.map(|stamp| stamp.0),
                json_of(&event.facts)?,
            ])?;
        let indexed = before.as_ref().map(indexed_columns);
        let state = PackageState { sequence, ..PackageState::after(before, event, run.started) };
        self.save(&state, indexed == Some(indexed_columns(&state)))
    }

    /// Most audits change no indexed column, and leaving the indexes alone saves most of their writing.
    pub(super) fn save(&self, state: &PackageState, keeps_indexes: bool) -> Result<(), LedgerFault> {
        let mut statement = self.connection.prepare_cached(match keeps_indexes {
            true => {
                "UPDATE package SET fate = ?2, verdict = ?4, audited = ?5, sequence = ?6, last_seen = ?8, size = ?9, \
                 algorithms = ?10, predecessor = ?11, successor = ?12, stamp = ?14, more = ?16 WHERE path = ?1"
            }
            false => "REPLACE INTO package VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)",
        })?;
        let json = super::state_row::JsonColumn::of(state);
        statement.execute(params![
            bytes_of(&state.path),
            <&str>::from(state.fate),
            state.baseline,
            state.verdict.map(<&str>::from),
            state.audited.map(nanoseconds),
            state.sequence,
            nanoseconds(state.first_seen),
            nanoseconds(state.last_seen),
            state.size as i64,
            state.algorithms.names(),
            state.predecessor.as_deref().map(bytes_of),
            state.successor.as_deref().map(bytes_of),
            file_name(&state.path),
            state.stamp.map(|stamp| stamp.0),
            state.failed_content,
            if is_default(&json) { None } else { Some(json_of(&json)?) },
        ])?;
        Ok(())
    }
}

fn indexed_columns(state: &PackageState) -> (Option<Fingerprint>, jiff::Timestamp, Option<Fingerprint>) {
    (state.baseline, state.first_seen, state.failed_content)
}
