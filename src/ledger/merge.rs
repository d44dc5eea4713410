//! Joins ledgers. The result depends neither on their order nor on how often each is joined.

use std::{collections::BTreeSet, path::Path};

use rusqlite::{Connection, params_from_iter};

use super::{
    Book, Event, Ledger, LedgerError, Problem, Run, Standing,
    columns::{bytes_of, path_at, time_of},
    moves::WIDEN_SIGHTING,
};

/// Each table of facts, its number of columns, and what a row does that is there already.
const FACTS: [(&str, usize, &str); 4] = [
    ("run", 5, "NOTHING"),
    ("inventory", 3, "NOTHING"),
    ("sighting", 3, WIDEN_SIGHTING),
    ("event", 11, "NOTHING"),
];

impl Ledger {
    /// Takes over everything that `other` knows. Returns the number of events that were new.
    pub fn merge(&self, other: &Self) -> Result<u64, LedgerError> {
        if std::fs::canonicalize(&self.path).ok() == std::fs::canonicalize(&other.path).ok() {
            return Ok(0);
        }
        // A fault in the other ledger must be reported under its name, and before anything is written.
        other.read(|book| {
            match book.connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
                verdict if verdict == "ok" => Ok(()),
                verdict => Err(Problem::corrupt(verdict)),
            }
        })?;
        other.read(|theirs| Ok(self.write(&Run::start(), |ours| ours.absorb(theirs.connection))))?
    }
}

impl Book<'_> {
    fn absorb(&self, other: &Connection) -> Result<u64, Problem> {
        let (mut touched, mut events) = (BTreeSet::new(), 0);
        for (table, columns, on_conflict) in FACTS {
            let mut insert = self.connection.prepare(&format!(
                "INSERT INTO {table} VALUES ({}) ON CONFLICT DO {on_conflict}",
                vec!["?"; columns].join(", ")
            ))?;
            let mut query = other.prepare(&format!("SELECT * FROM {table}"))?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let values = (0..columns)
                    .map(|index| row.get::<_, rusqlite::types::Value>(index))
                    .collect::<Result<Vec<_>, _>>()?;
                if insert.execute(params_from_iter(values))? > 0 && table == "event" {
                    touched.extend(path_at(row, 0)?);
                    events += 1;
                }
            }
        }
        touched.iter().try_for_each(|path| self.fold_again(path))?;
        Ok(events)
    }

    fn fold_again(&self, path: &Path) -> Result<(), Problem> {
        let query = format!(
            "SELECT {}, sequence, started FROM event JOIN run ON run.id = run WHERE path = ?1 ORDER BY sequence, run",
            Event::COLUMNS
        );
        let mut query = self.connection.prepare_cached(&query)?;
        let (mut rows, mut standing) = (query.query([bytes_of(path)])?, None);
        while let Some(row) = rows.next()? {
            standing =
                Some(Standing::after(standing, &Event::from_row(row)?, row.get(8)?, time_of(row.get(9)?)));
        }
        standing.iter().try_for_each(|standing| self.save(standing))
    }
}
