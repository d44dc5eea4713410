//! An [`AuditRun`] holds what the steps of one `verify` or `accept` share. Each step adds its methods in a
//! file of its own.

use std::{path::PathBuf, time::Instant};

use super::rows::OrderedRows;
use crate::{
    collection::{Collection, Package},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        reading::{PreparedReading, UnjudgedReading},
        recording::Occasion,
        schedule::Schedule,
        target::AuditTarget,
        worklist::GoneTarget,
    },
    ledger::{LedgerFault, Transaction},
    model::{Digest, Map},
    threads::Control,
};

/// A step that enters something for many paths takes this many in one transaction.
pub const PATHS_PER_TRANSACTION: usize = 4096;

/// One run of `verify` or `accept`.
pub struct AuditRun<'a> {
    pub engine: &'a Engine,
    pub collection: &'a Collection,
    pub schedule: &'a Schedule,
    pub occasion: Occasion<'a>,
    pub control: &'a Control,
    pub knowledge: &'a Knowledge,
    /// No package is started after this time.
    pub deadline: Option<Instant>,
    pub rows: OrderedRows<'a>,
    /// What should be there and is not. Reading adds to it when a file has gone since the search.
    pub gone: Vec<GoneTarget>,
    /// A line of a list that leads to no file may mean a file elsewhere. For each such file that has been
    /// read, this holds the digests that it has matched.
    pub matched_digests: Map<PathBuf, Vec<Digest>>,
    /// A loose file was read for the first time, and had nothing to be checked against.
    pub has_unverified_loose_file: bool,
}

impl AuditRun<'_> {
    pub fn is_in_our_shard(&self, package: &Package) -> bool {
        package.is_in_shard(self.schedule.shard)
    }

    pub fn is_target_in_our_shard(&self, target: &AuditTarget) -> bool {
        // Without a shard, no loose file need be turned into a package to answer this.
        self.schedule.shard.is_none() || self.is_in_our_shard(&target.package(self.collection))
    }

    /// Whether this run may have left files unread, because they are in another shard or the time was up.
    pub fn is_partial(&self) -> bool {
        self.schedule.shard.is_some() || self.rows.summary.left_over > self.rows.summary.in_cold_storage
    }

    /// Reads one package outside the queue. This fails only if the job is cancelled.
    pub fn read_alone(&self, package: &Package) -> Result<UnjudgedReading, Error> {
        let prepared = PreparedReading::new(package, self.knowledge);
        let result = self.engine.read_alone(&prepared, self.control);
        self.control.check()?;
        Ok(result.unwrap_or_else(|fault| prepared.ended_by(fault)))
    }

    /// Runs `work` in a transaction of the ledger. Without a ledger, the result is the default.
    pub fn write_to_ledger<T: Default>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, Error> {
        match self.engine.writable_ledger()? {
            Some(ledger) => Ok(ledger.write(&self.knowledge.run, work)?),
            None => Ok(T::default()),
        }
    }
}
