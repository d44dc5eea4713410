//! Joins ledgers. The result depends neither on their order nor on how often each is joined.
//!
//! It goes in short transactions, so that audits get their turn. Each leaves the ledger consistent, and a
//! merge that was stopped is finished by running it again.

use std::{
    collections::{BTreeSet, hash_map::Entry},
    path::PathBuf,
    time::Duration,
};

use rusqlite::{Connection, Row, params_from_iter, types::Value};

use super::{
    Event, EventKind, Ledger, LedgerError, LedgerFault, PackageState, Run, Transaction, columns::time_of,
    moves::WIDEN_SIGHTING,
};
use crate::{
    model::{Map, Set},
    store::Location,
};

/// The rows of one transaction.
const PAGE: usize = 10_000;
/// Longer than a waiting process sleeps between its tries.
const PAUSE: Duration = Duration::from_millis(5);

/// A table of facts that is copied as it is.
struct Table {
    name: &'static str,
    /// The primary key, which is also its first columns.
    key: &'static str,
    /// What a row does that is there already.
    on_conflict: &'static str,
}

const RUNS: Table = Table { name: "run", key: "id", on_conflict: "NOTHING" };
const INVENTORIES: Table = Table { name: "inventory", key: "content, part", on_conflict: "NOTHING" };
const EVENTS: Table = Table { name: "event", key: "path, sequence, run", on_conflict: "NOTHING" };
const OTHERS: [Table; 3] = [
    Table { name: "sighting", key: "path", on_conflict: WIDEN_SIGHTING },
    Table { name: "relocation", key: "new, old, time", on_conflict: "NOTHING" },
    Table { name: "link", key: "path, time", on_conflict: "NOTHING" },
];

/// The primary key of the last row of a page.
type Cursor = Option<Vec<Value>>;

impl Table {
    /// Visits the page that follows the cursor. Returns the next cursor, or None at the end.
    fn read_page(
        &self,
        connection: &Connection,
        after: &Cursor,
        mut visit: impl FnMut(&Row) -> Result<(), LedgerFault>,
    ) -> Result<Cursor, LedgerFault> {
        let Self { name, key, .. } = self;
        let width = key.split(',').count();
        let condition = if after.is_some() { format!("({key}) > ({})", marks(width)) } else { "true".into() };
        let mut query = connection
            .prepare(&format!("SELECT * FROM {name} WHERE {condition} ORDER BY {key} LIMIT {PAGE}"))?;
        let mut rows = query.query(params_from_iter(after.iter().flatten()))?;
        let mut count = 0;
        while let Some(row) = rows.next()? {
            visit(row)?;
            count += 1;
            if count == PAGE {
                return Ok(Some((0..width).map(|index| row.get(index)).collect::<Result<_, _>>()?));
            }
        }
        Ok(None)
    }

    /// Returns whether the row was new.
    fn insert(&self, connection: &Connection, row: &Row) -> Result<bool, LedgerFault> {
        let width = row.as_ref().column_count();
        let insert = format!(
            "INSERT INTO {} VALUES ({}) ON CONFLICT DO {}",
            self.name,
            marks(width),
            self.on_conflict
        );
        let values = (0..width).map(|index| row.get_ref(index));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        Ok(connection.prepare_cached(&insert)?.execute(params_from_iter(values))? > 0)
    }

    /// Copies the rows whose key starts with this value, unless they are there.
    fn copy_rows_of(
        &self,
        value: &dyn rusqlite::ToSql,
        theirs: &Connection,
        ours: &Connection,
    ) -> Result<(), LedgerFault> {
        let query = format!(
            "SELECT * FROM {} WHERE {} = ?1",
            self.name,
            self.key.split(',').next().unwrap_or_default()
        );
        if !ours.prepare_cached(&query)?.exists([value])? {
            let mut query = theirs.prepare_cached(&query)?;
            let mut rows = query.query([value])?;
            while let Some(row) = rows.next()? {
                self.insert(ours, row)?;
            }
        }
        Ok(())
    }
}

fn marks(count: usize) -> String {
    vec!["?"; count].join(", ")
}

/// Calls `page` with each cursor that it returns, from the start to the end.
fn for_each_page(mut page: impl FnMut(&Cursor) -> Result<Cursor, LedgerError>) -> Result<(), LedgerError> {
    let mut cursor = page(&None)?;
    while cursor.is_some() {
        std::thread::sleep(PAUSE);
        cursor = page(&cursor)?;
    }
    Ok(())
}

impl Ledger {
    /// Takes over everything that `other` knows. Returns the number of events that were new.
    pub fn merge(&self, other: &Self) -> Result<u64, LedgerError> {
        if Location::of(&self.path).resolve().ok() == Location::of(&other.path).resolve().ok() {
            return Ok(0);
        }
        // A fault in the other ledger must be reported under its name, and before anything is written.
        other.check()?;
        let (run, mut new_events) = (Run::start(), 0);
        for_each_page(|after| {
            other.read(|theirs| {
                Ok(self.write(&run, |ours| ours.absorb_events(theirs.connection, after, &mut new_events)))
            })?
        })?;
        for table in &OTHERS {
            for_each_page(|after| {
                let copy = |theirs: &Transaction, ours: &Transaction| {
                    table.read_page(theirs.connection, after, |row| {
                        table.insert(ours.connection, row).map(drop)
                    })
                };
                other.read(|theirs| Ok(self.write(&run, |ours| copy(theirs, ours))))?
            })?;
        }
        Ok(new_events)
    }

    fn check(&self) -> Result<(), LedgerError> {
        for table in ["run", "inventory", "sighting", "package"] {
            self.read(|ledger| {
                let query = format!("PRAGMA main.quick_check({table})");
                match ledger.connection.query_row(&query, [], |row| row.get::<_, String>(0))? {
                    verdict if verdict == "ok" => Ok(()),
                    verdict => Err(LedgerFault::corrupt(verdict)),
                }
            })?;
        }
        // Checking the events in one go would lock a long history for too long.
        for_each_page(|after| self.read(|ledger| EVENTS.read_page(ledger.connection, after, |_| Ok(()))))
    }
}

impl Transaction<'_> {
    fn absorb_events(
        &self,
        theirs: &Connection,
        after: &Cursor,
        new_events: &mut u64,
    ) -> Result<Cursor, LedgerFault> {
        let (mut touched, mut started, mut contents) = (Touched::default(), Map::default(), Set::default());
        let next = EVENTS.read_page(theirs, after, |row| {
            if !EVENTS.insert(self.connection, row)? {
                return Ok(());
            }
            *new_events += 1;
            let (event, run): (Event, i64) = (Event::from_whole_row(row)?, row.get(2)?);
            if let Entry::Vacant(place) = started.entry(run) {
                RUNS.copy_rows_of(&run, theirs, self.connection)?;
                let time =
                    theirs.query_row("SELECT started FROM run WHERE id = ?1", [run], |row| row.get(0))?;
                place.insert(time_of(time));
            }
            if let Some(content) = event.content.filter(|content| contents.insert(*content)) {
                INVENTORIES.copy_rows_of(&content, theirs, self.connection)?;
            }
            let is_of_version_1 = row.get_ref(12)?.as_str_or_null().is_ok_and(|facts| facts.is_none());
            touched.add(self, &event, row.get(1)?, started[&run], is_of_version_1)
        })?;
        touched.finish(self).map(|()| next)
    }
}

/// The paths that have new events, which come in the order of their paths and then their sequence.
#[derive(Default)]
struct Touched {
    /// The state of the current path, as long as its new events simply follow those that were there.
    current: Option<PackageState>,
    to_replay: BTreeSet<PathBuf>,
}

impl Touched {
    fn add(
        &mut self,
        ledger: &Transaction,
        event: &Event,
        sequence: i64,
        run_started: jiff::Timestamp,
        is_of_version_1: bool,
    ) -> Result<(), LedgerFault> {
        let before = match self.current.take() {
            Some(state) if state.path == event.path => Some(state),
            other => {
                other.iter().try_for_each(|state| ledger.save(state, false))?;
                ledger.state(&event.path)?
            }
        };
        let is_plain = event.kind == EventKind::Audit
            && before.as_ref().is_none_or(|before| before.sequence < sequence)
            && !(is_of_version_1
                && (event.content.is_none()
                    || before.as_ref().is_some_and(|before| before.failed_content.is_some())));
        if is_plain {
            self.current = Some(PackageState { sequence, ..PackageState::after(before, event, run_started) });
            return Ok(());
        }
        self.current = before;
        self.to_replay.insert(event.path.clone());
        match event.kind {
            EventKind::MovedFrom => self.to_replay.extend(ledger.origins_of(&event.path)?),
            EventKind::MigratedFrom => self.to_replay.extend(event.other_path.clone()),
            _ => {}
        }
        Ok(())
    }

    fn finish(self, ledger: &Transaction) -> Result<(), LedgerFault> {
        self.current.iter().try_for_each(|state| ledger.save(state, false))?;
        self.to_replay.iter().try_for_each(|path| ledger.replay(path))
    }
}
