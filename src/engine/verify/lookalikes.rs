//! A run with a shard or a time limit reads only part of a collection. A lost package may have moved to a
//! path that the run does not read, and must not be reported as missing for that. So the run also reads the
//! lookalikes: the new files and folders that have the size of a lost package.

use super::audit_run::AuditRun;
use crate::{
    audit::{self, Depth},
    collection::Package,
    engine::{
        error::Error,
        reading::UnjudgedReading,
        recording::Occasion,
        worklist::{GoneTarget, PresentTarget},
    },
    judge::{Expectation, Origin, Purpose},
    ledger::{LedgerFault, Transaction},
    model::{Fingerprint, Map, Set},
};

impl AuditRun<'_> {
    /// Lost twins can be paired with new files in several ways. Every shard pairs them first and in the same
    /// order, so that the ledgers of the shards agree when they are merged.
    pub fn pair_twins_like_every_shard(&self, all: &[PresentTarget]) -> Result<(), Error> {
        let mut by_size: Map<u64, Vec<&GoneTarget>> = Map::default();
        for gone in &self.gone {
            if gone.was_seen_at_its_path()
                && let Some(last_audit) = gone.last_audit
            {
                by_size.entry(last_audit.size).or_default().push(gone);
            }
        }
        let possible_twins: Vec<&GoneTarget> =
            by_size.into_values().filter(|of_one_size| of_one_size.len() > 1).flatten().collect();
        self.trace_unread_lookalikes(all, &possible_twins)
    }

    /// Reads the lookalikes of the `sought` packages that are still unread, and enters the moves that they
    /// show.
    pub fn trace_unread_lookalikes(
        &self,
        all: &[PresentTarget],
        sought: &[&GoneTarget],
    ) -> Result<(), Error> {
        let sizes: Set<u64> = sought.iter().filter_map(|gone| known_size(gone)).collect();
        if sizes.is_empty() {
            return Ok(());
        }
        let relocated_contents: Set<Fingerprint> =
            sought.iter().filter_map(|gone| gone.state_in_old_folder()?.baseline).collect();
        for present in all.iter().filter(|present| present.is_new_content()) {
            let package = present.target.package(self.collection);
            if self.is_unread_lookalike(&package, present.target.size(), &sizes)? {
                self.trace_lookalike(&package, &relocated_contents)?;
            }
        }
        Ok(())
    }

    /// `file_size` is the size that the search found, which says nothing for a folder.
    fn is_unread_lookalike(
        &self,
        package: &Package,
        file_size: u64,
        sizes: &Set<u64>,
    ) -> Result<bool, Error> {
        if !package.is_folder() {
            return Ok(sizes.contains(&file_size) && !self.knowledge.is_known(&package.key)?);
        }
        if self.knowledge.is_known(&package.key)? {
            return Ok(false);
        }
        // A folder's size is known only once the folder has been listed.
        let listed = self.engine.run_alone(0, self.control, |meter| {
            audit::examine(&package.subject()?, self.engine.audit_options(), Depth::Describe, meter)
        });
        Ok(listed.is_ok_and(|listed| sizes.contains(&listed.survey.size())))
    }

    fn trace_lookalike(&self, package: &Package, relocated_contents: &Set<Fingerprint>) -> Result<(), Error> {
        let unjudged = self.read_alone(package)?;
        let origin = self.write_to_ledger(|ledger| self.enter_origin(ledger, &unjudged))?;
        if matches!(origin, Some(Origin::Moved(_))) {
            return Ok(());
        }
        // A twin that makes up for a package of a relocated folder is counted in the ledger, so it has to be
        // known.
        if let Some(content) = unjudged.reading.sound_content()
            && relocated_contents.contains(&content)
        {
            self.engine.record(self.knowledge, vec![unjudged], Occasion::AUDIT)?;
        }
        Ok(())
    }

    /// Finds what a reading continues. If that is a lost package, the move is entered, but not the audit.
    fn enter_origin(
        &self,
        ledger: &Transaction,
        unjudged: &UnjudgedReading,
    ) -> Result<Option<Origin>, LedgerFault> {
        let reading = &unjudged.reading;
        let known = self.knowledge.recall_and_trace(ledger, reading, unjudged.file, Purpose::Audit)?;
        if let Some(origin) = &known.origin
            && matches!(origin, Origin::Moved(_) | Origin::Followed(_))
        {
            ledger.append_all(&origin.events(&reading.key))?;
        }
        Ok(known.origin)
    }
}

/// Returns the size that a lost package had. A package that only a record names was never measured.
fn known_size(gone: &GoneTarget) -> Option<u64> {
    match &gone.expectation {
        Expectation::Known => gone.last_audit.map(|last_audit| last_audit.size),
        Expectation::Relocated(old) => Some(old.size),
        Expectation::Named | Expectation::NamedBefore => None,
    }
}
