//! A job's PREMIS report must tell its events just as a later `history` does, so it reads them back from the
//! ledger. Their runs tell them from the events that other processes have entered meanwhile.

use std::path::{Path, PathBuf};

use super::{Ledger, columns::path_at, error::LedgerError, history::RecordedEvent};

impl Ledger {
    /// The paths that may have got an event since the ledger was opened. Some may have got it from another process.
    pub fn paths_with_new_events(&self) -> Result<Vec<PathBuf>, LedgerError> {
        let Some(first_sequence) = self.own_runs.lock().first_sequence else { return Ok(Vec::new()) };
        self.read(|ledger| {
            let mut query = ledger.connection.prepare("SELECT path FROM package WHERE sequence >= ?1")?;
            let paths = query.query_map([first_sequence], |row| Ok(path_at(row, 0)?.unwrap_or_default()))?;
            Ok(paths.collect::<Result<_, _>>()?)
        })
    }

    /// The events that were entered at a path through this connection, oldest first.
    pub fn own_events(&self, path: &Path) -> Result<Vec<RecordedEvent>, LedgerError> {
        let Some(first_sequence) = self.own_runs.lock().first_sequence else { return Ok(Vec::new()) };
        let mut events = self.read(|ledger| ledger.events_from(path, first_sequence))?;
        let own_runs = self.own_runs.lock();
        events.retain(|recorded| own_runs.ids.contains(&recorded.run_id));
        Ok(events)
    }
}
