//! `fonds ledger merge` joins other ledgers, such as those of several shards, into this engine's ledger. The
//! other ledgers are only read.

use std::path::PathBuf;

use super::{error::Error, instance::Engine};
use crate::ledger::Ledger;

impl Engine {
    /// Joins other ledgers into this engine's, and leaves them as they are. Returns the number of new events.
    pub fn merge(&self, others: &[PathBuf]) -> Result<u64, Error> {
        // Nothing is made or merged unless every ledger can be opened.
        for path in others {
            Ledger::open_to_read(path)?;
        }
        let ledger = self.required_ledger("merging")?;
        let mut new_events = 0;
        for path in others {
            new_events += ledger.merge(&Ledger::open_to_read(path)?)?;
        }
        Ok(new_events)
    }
}
