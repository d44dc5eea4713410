//! A [`Transaction`] reads and writes states, events and inventories. It appends an event and saves the state
//! that follows from it together, so the table `package` always agrees with the history.
//! `history.rs`, `moves.rs` and `replay.rs` add further queries.

use std::{cell::Cell, path::Path};

use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params};

use super::{
    columns::{PathRange, bytes_of, nanoseconds},
    error::LedgerFault,
    event::{Details, Event},
    event_row,
    state::PackageState,
    state_row::{self, IndexedValues},
};
use crate::model::{Fingerprint, Inventory, Set, TOOL};

/// An inventory is stored in parts of this size, because SQLite takes no value over a gigabyte.
const INVENTORY_PART_BYTES: usize = 16 << 20;

/// A search for one state often ends at once, so its first page is small.
const STATES_IN_FIRST_PAGE: usize = 16;
const STATES_IN_LATER_PAGES: usize = 256;

/// What a ledger was opened for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Write,
    Read,
    /// The ledger serves a dry run. What is written never reaches the file.
    Rehearsal,
}

/// One run of a command. Each event names the run that entered it.
#[derive(Clone, Copy)]
pub struct Run {
    /// The number is random, so that the runs of different ledgers stay apart in a merge.
    id: i64,
    pub started: Timestamp,
}

impl Run {
    pub fn start() -> Self {
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self { id: (high ^ low) as i64, started: Timestamp::now() }
    }
}

/// The runs that have entered events through one connection.
#[derive(Default)]
pub struct OwnRuns {
    pub ids: Set<i64>,
    /// None of their events has a lower sequence.
    pub first_sequence: Option<i64>,
}

impl OwnRuns {
    fn note(&mut self, run: &Run, sequence: i64) {
        self.ids.insert(run.id);
        self.first_sequence = Some(self.first_sequence.map_or(sequence, |first| first.min(sequence)));
    }
}

pub struct Transaction<'a> {
    pub(super) connection: &'a Connection,
    access: Access,
    /// A transaction without a run cannot append events.
    run: Option<(&'a Run, &'a Mutex<OwnRuns>)>,
    is_run_stored: Cell<bool>,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(
        connection: &'a Connection,
        access: Access,
        run: Option<(&'a Run, &'a Mutex<OwnRuns>)>,
    ) -> Self {
        Self { connection, access, run, is_run_stored: Cell::new(false) }
    }

    pub(super) fn states_where(
        &self,
        condition: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<PackageState>, LedgerFault> {
        let query = format!("SELECT {} FROM package WHERE {condition}", state_row::COLUMNS);
        let mut query = self.connection.prepare_cached(&query)?;
        let states = query.query_map(values, state_row::read)?;
        Ok(states.collect::<Result<_, _>>()?)
    }

    pub fn state(&self, path: &Path) -> Result<Option<PackageState>, LedgerFault> {
        Ok(self.states_where("path = ?1", [bytes_of(path)])?.pop())
    }

    /// One page of the paths that were ever known at or below `root`, in the order of their bytes.
    ///
    /// The page has up to `most` paths below the root, and starts behind `after`. The first page also has the
    /// root itself. An empty page is the last.
    pub fn states_under(
        &self,
        root: &Path,
        after: Option<&Path>,
        most: usize,
    ) -> Result<Vec<PackageState>, LedgerFault> {
        let range = PathRange::under(root);
        let mut lower_bound = range.lower_bound.as_slice();
        if let Some(after) = after {
            lower_bound = lower_bound.max(bytes_of(after));
        }
        let mut page = self.states_where(
            "path > ?1 AND path < ?2 ORDER BY path LIMIT ?3",
            params![lower_bound, range.upper_bound, most as i64],
        )?;
        if after.is_none()
            && let Some(of_root) = self.state(root)?
        {
            page.insert(0, of_root);
        }
        Ok(page)
    }

    /// Whether `is_wanted` is true of the state of any path at or below `root`.
    pub fn any_under(
        &self,
        root: &Path,
        mut is_wanted: impl FnMut(&PackageState) -> Result<bool, LedgerFault>,
    ) -> Result<bool, LedgerFault> {
        let mut page = self.states_under(root, None, STATES_IN_FIRST_PAGE)?;
        while let Some(last) = page.last() {
            for state in &page {
                if is_wanted(state)? {
                    return Ok(true);
                }
            }
            page = self.states_under(root, Some(&last.path), STATES_IN_LATER_PAGES)?;
        }
        Ok(false)
    }

    /// Every path with a check that has failed and has not passed since.
    pub fn failing(&self) -> Result<Vec<PackageState>, LedgerFault> {
        // Every blob is at least the empty blob, so this is "not NULL" as a range in the column's index.
        self.states_where("failed_content >= x''", [])
    }

    /// The members of a baseline. They are checked against its fingerprint.
    pub fn inventory(&self, content: &Fingerprint) -> Result<Inventory, LedgerFault> {
        let mut query = self
            .connection
            .prepare_cached("SELECT packed FROM inventory WHERE content = ?1 ORDER BY part")?;
        let parts: Vec<Vec<u8>> = query.query_map([content], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let inventory = Inventory::from_packed(parts.concat());
        if inventory.fingerprint() != *content {
            return Err(LedgerFault::BaselineCorrupt);
        }
        Ok(inventory)
    }

    pub fn store_inventory(&self, content: &Fingerprint, inventory: &Inventory) -> Result<(), LedgerFault> {
        // A dry run has no temporary table of inventories, so the rows would reach the file.
        if self.access == Access::Rehearsal {
            return Ok(());
        }
        let mut insert =
            self.connection.prepare_cached("INSERT OR IGNORE INTO inventory VALUES (?1, ?2, ?3)")?;
        for (part, packed) in inventory.packed().chunks(INVENTORY_PART_BYTES).enumerate() {
            insert.execute(params![content, part as i64, packed])?;
        }
        Ok(())
    }

    /// Appends events that have no details.
    pub fn append_all(&self, events: &[Event]) -> Result<(), LedgerFault> {
        for event in events {
            self.append(event, &Details::default())?;
        }
        Ok(())
    }

    /// Appends an event to the history, and brings the state of its path up to date.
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
        let (run, own_runs) = self.run.ok_or(LedgerFault::ReadOnly)?;
        self.store_run(run)?;

        // An event always sorts after the path's previous event, whatever the clock says.
        let mut sequence = nanoseconds(event.time);
        if let Some(before) = &before {
            sequence = sequence.max(before.sequence.saturating_add(1));
        }
        event_row::insert(self.connection, event, details, sequence, run.id)?;
        own_runs.lock().note(run, sequence);

        let indexed_before = before.as_ref().map(IndexedValues::of);
        let mut state = PackageState::after(before, event, run.started);
        state.sequence = sequence;
        if indexed_before == Some(IndexedValues::of(&state)) {
            state_row::update_unindexed(self.connection, &state)?;
        } else {
            state_row::replace(self.connection, &state)?;
        }
        Ok(())
    }

    /// Stores the run with its user, host and tool, unless it is there. A run is stored with its first event.
    fn store_run(&self, run: &Run) -> Result<(), LedgerFault> {
        if self.is_run_stored.get() {
            return Ok(());
        }
        self.is_run_stored.set(true);
        let existing =
            self.connection.query_row("SELECT 1 FROM run WHERE id = ?1", [run.id], |_| Ok(())).optional()?;
        if existing.is_some() {
            return Ok(());
        }
        let user = whoami::username().unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
        let host = whoami::hostname().unwrap_or_default();
        self.connection.execute(
            "INSERT INTO run VALUES (?1, ?2, ?3, ?4, ?5)",
            params![run.id, nanoseconds(run.started), user, host, TOOL],
        )?;
        Ok(())
    }
}
