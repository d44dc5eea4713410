//! A merge joins another ledger into this one. The result depends neither on the order of the ledgers nor on
//! how often each is joined.
//!
//! The merge goes in short transactions, so that audits get their turn. Each transaction leaves the ledger
//! consistent, and a merge that was stopped is finished by running it again.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use jiff::Timestamp;
use rusqlite::{Connection, Row};

use super::{
    Ledger,
    columns::time_at,
    error::{LedgerError, LedgerFault},
    event::{Event, EventKind},
    event_row::{self, RUN_IN_WHOLE_ROW, SEQUENCE_IN_WHOLE_ROW, WHOLE_ROW},
    state::PackageState,
    state_row,
    table_copy::{CopiedTable, EVENTS, INVENTORIES, LINKS, PageStart, RELOCATIONS, RUNS, SIGHTINGS},
    transaction::{Run, Transaction},
};
use crate::{
    model::{Fingerprint, Map, Set},
    store::Location,
};

/// The pause is longer than a waiting process sleeps between its tries, so that process gets the lock.
const PAUSE_BETWEEN_PAGES: Duration = Duration::from_millis(5);

impl Ledger {
    /// Takes over everything that `other` knows. Returns the number of events that were new.
    pub fn merge(&self, other: &Self) -> Result<u64, LedgerError> {
        let is_same_file =
            Location::of(&self.path).resolve().ok() == Location::of(&other.path).resolve().ok();
        if is_same_file {
            return Ok(0);
        }
        // A fault in the other ledger must be reported under its name, and before anything is written.
        other.check_integrity()?;

        let run = Run::start();
        let new_events = self.copy_events(other, &run)?;
        for table in [SIGHTINGS, RELOCATIONS, LINKS] {
            self.copy_table(other, &run, &table)?;
        }
        Ok(new_events)
    }

    fn check_integrity(&self) -> Result<(), LedgerError> {
        for table in ["run", "inventory", "sighting", "package"] {
            self.read(|ledger| quick_check(ledger.connection, table))?;
        }
        // Checking the events in one go would lock a long history for too long, so they are only read.
        for_each_page(|start| self.read(|ledger| EVENTS.read_page(ledger.connection, start, |_| Ok(()))))
    }

    /// Returns the number of events that were new.
    fn copy_events(&self, other: &Self, run: &Run) -> Result<u64, LedgerError> {
        let mut new_events = 0;
        for_each_page(|start| {
            self.write_from(other, run, |theirs, ours| {
                let mut copier = EventCopier::new(theirs, ours);
                let next_page = EVENTS.read_page(theirs, start, |row| copier.copy(row))?;
                new_events += copier.new_events;
                copier.save_states()?;
                Ok(next_page)
            })
        })?;
        Ok(new_events)
    }

    fn copy_table(&self, other: &Self, run: &Run, table: &CopiedTable) -> Result<(), LedgerError> {
        for_each_page(|start| {
            self.write_from(other, run, |theirs, ours| {
                table.read_page(theirs, start, |row| {
                    table.insert(ours.connection, row)?;
                    Ok(())
                })
            })
        })
    }

    /// Runs `work` while one transaction reads `other`, and another writes to this ledger.
    fn write_from<T>(
        &self,
        other: &Self,
        run: &Run,
        work: impl FnOnce(&Connection, &Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, LedgerError> {
        // The result of the write passes through the read as a value, so that its error names this ledger.
        other.read(|theirs| {
            let written = self.write(run, |ours| work(theirs.connection, ours));
            Ok(written)
        })?
    }
}

fn quick_check(connection: &Connection, table: &str) -> Result<(), LedgerFault> {
    let answer: String =
        connection.query_row(&format!("PRAGMA main.quick_check({table})"), [], |row| row.get(0))?;
    if answer == "ok" { Ok(()) } else { Err(LedgerFault::corrupt(answer)) }
}

/// Calls `do_page` for each page of a table. Each call says where the next page starts.
fn for_each_page(
    mut do_page: impl FnMut(&PageStart) -> Result<Option<PageStart>, LedgerError>,
) -> Result<(), LedgerError> {
    let mut start = PageStart::FirstRow;
    while let Some(next) = do_page(&start)? {
        std::thread::sleep(PAUSE_BETWEEN_PAGES);
        start = next;
    }
    Ok(())
}

/// An event that a merge has just copied.
struct CopiedEvent {
    event: Event,
    sequence: i64,
    run_started: Timestamp,
    is_of_version_1: bool,
}

impl CopiedEvent {
    /// Whether applying the event to the path's state gives the same as replaying all the path's events.
    fn can_be_applied_to(&self, state: Option<&PackageState>) -> bool {
        if self.event.kind != EventKind::Audit {
            return false;
        }
        let is_out_of_order = state.is_some_and(|state| state.sequence >= self.sequence);
        if is_out_of_order {
            return false;
        }
        // An audit of version 1 may open or clear checks, and only a replay gives it the facts for that.
        let may_open_checks = self.event.content.is_none();
        let may_clear_checks = state.is_some_and(|state| state.failed_content.is_some());
        let lacks_facts = self.is_of_version_1 && (may_open_checks || may_clear_checks);
        !lacks_facts
    }
}

/// Copies one page of events, with their runs and inventories, and brings the states of their paths up to
/// date. The events come in the order of their paths, and then of their sequence.
struct EventCopier<'a> {
    theirs: &'a Connection,
    ours: &'a Transaction<'a>,
    new_events: u64,
    /// When each run that has been copied started, by the run's id.
    copied_runs: Map<i64, Timestamp>,
    copied_inventories: Set<Fingerprint>,
    /// The state of the last event's path. It is saved when the events of that path end.
    unsaved_state: Option<PackageState>,
    /// The paths whose states must be worked out anew from all their events.
    to_replay: BTreeSet<PathBuf>,
}

impl<'a> EventCopier<'a> {
    fn new(theirs: &'a Connection, ours: &'a Transaction<'a>) -> Self {
        Self {
            theirs,
            ours,
            new_events: 0,
            copied_runs: Map::default(),
            copied_inventories: Set::default(),
            unsaved_state: None,
            to_replay: BTreeSet::new(),
        }
    }

    /// Takes a whole row of their table `event`.
    fn copy(&mut self, row: &Row) -> Result<(), LedgerFault> {
        let is_new = EVENTS.insert(self.ours.connection, row)?;
        if !is_new {
            return Ok(());
        }
        self.new_events += 1;

        let event = event_row::read(row, &WHOLE_ROW)?;
        let run_started = self.copy_run(row.get(RUN_IN_WHOLE_ROW)?)?;
        if let Some(content) = event.content {
            self.copy_inventory(content)?;
        }
        let is_of_version_1 = row.get_ref(WHOLE_ROW.facts)?.data_type() == rusqlite::types::Type::Null;
        let sequence = row.get(SEQUENCE_IN_WHOLE_ROW)?;
        self.update_state(&CopiedEvent { event, sequence, run_started, is_of_version_1 })
    }

    /// Returns when the run started.
    fn copy_run(&mut self, run_id: i64) -> Result<Timestamp, LedgerFault> {
        if let Some(started) = self.copied_runs.get(&run_id) {
            return Ok(*started);
        }
        RUNS.copy_rows_of(&run_id, self.theirs, self.ours.connection)?;
        let started = self
            .theirs
            .query_row("SELECT started FROM run WHERE id = ?1", [run_id], |row| time_at(row, 0))?;
        self.copied_runs.insert(run_id, started);
        Ok(started)
    }

    fn copy_inventory(&mut self, content: Fingerprint) -> Result<(), LedgerFault> {
        if self.copied_inventories.insert(content) {
            INVENTORIES.copy_rows_of(&content, self.theirs, self.ours.connection)?;
        }
        Ok(())
    }

    /// Applies the event to the state of its path, or else marks the path for a replay.
    fn update_state(&mut self, copied: &CopiedEvent) -> Result<(), LedgerFault> {
        let event = &copied.event;
        let before = self.take_state_of(event)?;
        if copied.can_be_applied_to(before.as_ref()) {
            let mut state = PackageState::after(before, event, copied.run_started);
            state.sequence = copied.sequence;
            self.unsaved_state = Some(state);
            return Ok(());
        }
        self.unsaved_state = before;
        self.to_replay.insert(event.path.clone());
        match event.kind {
            // This move may make another move to the same path void.
            EventKind::MovedFrom => self.to_replay.extend(self.ours.origins_of(&event.path)?),
            // A source of version 1 learns the content of its zip from this event.
            EventKind::MigratedFrom => {
                if let Some(source) = &event.other_path {
                    self.to_replay.insert(source.clone());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The state of the event's path. If the last event was of another path, the state of that path is saved.
    fn take_state_of(&mut self, event: &Event) -> Result<Option<PackageState>, LedgerFault> {
        if let Some(state) = self.unsaved_state.take() {
            if state.path == event.path {
                return Ok(Some(state));
            }
            state_row::replace(self.ours.connection, &state)?;
        }
        self.ours.state(&event.path)
    }

    fn save_states(self) -> Result<(), LedgerFault> {
        if let Some(state) = &self.unsaved_state {
            state_row::replace(self.ours.connection, state)?;
        }
        for path in &self.to_replay {
            self.ours.replay(path)?;
        }
        Ok(())
    }
}
