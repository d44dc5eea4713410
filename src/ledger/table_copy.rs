//! A merge copies the rows of most tables as they are, without knowing what they mean. The code here reads a
//! table in pages, in the order of its primary key, and inserts rows so that copying one twice changes
//! nothing.

use rusqlite::{Connection, Row, ToSql, params_from_iter, types::Value};

use super::{error::LedgerFault, moves::WIDEN_SIGHTING};

/// How many rows a merge takes in one transaction.
const ROWS_PER_PAGE: usize = 10_000;

/// A table whose rows a merge copies.
pub struct CopiedTable {
    name: &'static str,
    /// The columns of the primary key, which are also the table's first columns.
    key: &'static [&'static str],
    /// What to do with a row whose key is there already, as the SQL after `ON CONFLICT DO`.
    on_conflict: &'static str,
}

pub const RUNS: CopiedTable = CopiedTable { name: "run", key: &["id"], on_conflict: "NOTHING" };
pub const INVENTORIES: CopiedTable =
    CopiedTable { name: "inventory", key: &["content", "part"], on_conflict: "NOTHING" };
pub const EVENTS: CopiedTable =
    CopiedTable { name: "event", key: &["path", "sequence", "run"], on_conflict: "NOTHING" };
pub const SIGHTINGS: CopiedTable =
    CopiedTable { name: "sighting", key: &["path"], on_conflict: WIDEN_SIGHTING };
pub const RELOCATIONS: CopiedTable =
    CopiedTable { name: "relocation", key: &["new", "old", "time"], on_conflict: "NOTHING" };
pub const LINKS: CopiedTable = CopiedTable { name: "link", key: &["path", "time"], on_conflict: "NOTHING" };

/// Where a page of a table starts.
pub enum PageStart {
    FirstRow,
    /// The page starts behind the row that has this primary key.
    After(Vec<Value>),
}

impl CopiedTable {
    /// Visits each row of one page. Returns where the next page starts, or `None` at the end of the table.
    pub fn read_page(
        &self,
        connection: &Connection,
        start: &PageStart,
        mut visit: impl FnMut(&Row) -> Result<(), LedgerFault>,
    ) -> Result<Option<PageStart>, LedgerFault> {
        let key = self.key.join(", ");
        let (condition, values) = match start {
            PageStart::FirstRow => ("true".into(), [].as_slice()),
            PageStart::After(last) => (format!("({key}) > ({})", placeholders(last.len())), last.as_slice()),
        };
        let mut query = connection.prepare(&format!(
            "SELECT * FROM {} WHERE {condition} ORDER BY {key} LIMIT {ROWS_PER_PAGE}",
            self.name
        ))?;
        let mut rows = query.query(params_from_iter(values))?;
        let mut count = 0;
        while let Some(row) = rows.next()? {
            visit(row)?;
            count += 1;
            if count == ROWS_PER_PAGE {
                return Ok(Some(PageStart::After(self.key_of(row)?)));
            }
        }
        Ok(None)
    }

    fn key_of(&self, row: &Row) -> rusqlite::Result<Vec<Value>> {
        (0..self.key.len()).map(|column| row.get(column)).collect()
    }

    /// Inserts a row that was read from the same table of another ledger. Returns whether it changed the
    /// table.
    pub fn insert(&self, connection: &Connection, row: &Row) -> Result<bool, LedgerFault> {
        let column_count = row.as_ref().column_count();
        let values = (0..column_count).map(|column| row.get_ref(column)).collect::<Result<Vec<_>, _>>()?;
        let mut insert = connection.prepare_cached(&format!(
            "INSERT INTO {} VALUES ({}) ON CONFLICT DO {}",
            self.name,
            placeholders(column_count),
            self.on_conflict
        ))?;
        let changed_rows = insert.execute(params_from_iter(values))?;
        Ok(changed_rows > 0)
    }

    /// Copies the rows whose first column has this value, unless `ours` has any such row already.
    pub fn copy_rows_of(
        &self,
        value: &dyn ToSql,
        theirs: &Connection,
        ours: &Connection,
    ) -> Result<(), LedgerFault> {
        let first_column = self.key.first().copied().unwrap_or_default();
        let select = format!("SELECT * FROM {} WHERE {first_column} = ?1", self.name);
        if ours.prepare_cached(&select)?.exists([value])? {
            return Ok(());
        }
        let mut query = theirs.prepare_cached(&select)?;
        let mut rows = query.query([value])?;
        while let Some(row) = rows.next()? {
            self.insert(ours, row)?;
        }
        Ok(())
    }
}

/// `?, ?, ?` for a count of three.
fn placeholders(count: usize) -> String {
    vec!["?"; count].join(", ")
}
