//! An event is stored as one row of the table `event`. The functions here write that row and read it back.
//! Columns are read by position, because looking up their names would be repeated for every row.

use rusqlite::{Connection, Result, Row, params};

use super::{
    columns::{
        bytes_of, json_at, json_of, name_at, nanoseconds, optional_name_at, path_at, size_at, text_at,
        time_at,
    },
    event::{Details, Event},
};
use crate::model::{Algorithms, Stamp};

/// The position in a query's result of each column that an [`Event`] is read from.
pub struct EventColumns {
    path: usize,
    time: usize,
    kind: usize,
    verdict: usize,
    content: usize,
    other_path: usize,
    size: usize,
    algorithms: usize,
    stamp: usize,
    pub facts: usize,
}

/// The columns to select for an event. A query may select more columns after them.
pub const COLUMNS: &str = "path, time, kind, verdict, content, other_path, size, algorithms, stamp, facts";
pub const COLUMN_COUNT: usize = 10;

/// The positions in a row that starts with [`COLUMNS`].
pub const SELECTED: EventColumns = EventColumns {
    path: 0,
    time: 1,
    kind: 2,
    verdict: 3,
    content: 4,
    other_path: 5,
    size: 6,
    algorithms: 7,
    stamp: 8,
    facts: 9,
};

/// The positions in a row of `SELECT *`, as `schema.sql` and `upgrade.sql` order them.
pub const WHOLE_ROW: EventColumns = EventColumns {
    path: 0,
    time: 3,
    kind: 4,
    verdict: 5,
    content: 6,
    other_path: 7,
    size: 8,
    algorithms: 9,
    stamp: 11,
    facts: 12,
};
pub const SEQUENCE_IN_WHOLE_ROW: usize = 1;
pub const RUN_IN_WHOLE_ROW: usize = 2;

pub fn read(row: &Row, columns: &EventColumns) -> Result<Event> {
    Ok(Event {
        path: path_at(row, columns.path)?.unwrap_or_default(),
        time: time_at(row, columns.time)?,
        kind: name_at(row, columns.kind)?,
        verdict: optional_name_at(row, columns.verdict)?,
        content: row.get(columns.content)?,
        other_path: path_at(row, columns.other_path)?,
        size: size_at(row, columns.size)?,
        algorithms: Algorithms::parse(text_at(row, columns.algorithms)?),
        stamp: row.get::<_, Option<i64>>(columns.stamp)?.map(Stamp),
        facts: json_at(row, columns.facts)?.unwrap_or_default(),
    })
}

pub fn insert(
    connection: &Connection,
    event: &Event,
    details: &Details,
    sequence: i64,
    run_id: i64,
) -> Result<()> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO event VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
    )?;
    insert.execute(params![
        bytes_of(&event.path),
        sequence,
        run_id,
        nanoseconds(event.time),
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
    Ok(())
}
