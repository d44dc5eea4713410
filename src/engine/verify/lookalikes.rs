//! A run that reads only part of a collection also reads the new files that may be its lost packages.

use super::{
    AuditRun,
    worklist::{Entry, Gone},
};
use crate::{
    audit::{self, Depth},
    collection::Package,
    engine::{Error, recording::Occasion},
    judge::{Expectation, Origin, Purpose},
    model::{Map, Set},
};

impl AuditRun<'_> {
    /// Lost twins can be paired with new files in several ways. Every shard pairs them first and in the same
    /// order, so that their ledgers agree when they are merged.
    pub(super) fn pair_twins_like_every_shard(&self, entries: &[Entry]) -> Result<(), Error> {
        let mut by_size: Map<u64, Vec<&Gone>> = Map::default();
        for gone in &self.gone {
            if let (Expectation::Known, Some(last)) = (&gone.expectation, gone.last) {
                by_size.entry(last.size).or_default().push(gone);
            }
        }
        let possible_twins: Vec<&Gone> =
            by_size.into_values().filter(|all| all.len() > 1).flatten().collect();
        self.trace_unread_lookalikes(entries, &possible_twins)
    }

    /// A package may have moved into another share, or be among those left over. Only one of its size can be it.
    pub(super) fn trace_unread_lookalikes(&self, entries: &[Entry], gone: &[&Gone]) -> Result<(), Error> {
        let old_size = |gone: &Gone| match &gone.expectation {
            Expectation::Known => gone.last.map(|last| last.size),
            Expectation::Relocated(old) => Some(old.size),
            Expectation::Named | Expectation::NamedBefore => None,
        };
        let old_content = |gone: &Gone| {
            if let Expectation::Relocated(old) = &gone.expectation { old.baseline } else { None }
        };
        let relocated: Set<_> = gone.iter().copied().filter_map(old_content).collect();
        let sizes: Set<u64> = gone.iter().copied().filter_map(old_size).collect();
        for entry in entries
            .iter()
            .filter(|entry| entry.last.is_none() && entry.item.is_content() && !sizes.is_empty())
        {
            let package = entry.item.package(self.collection);
            let is_unread = || {
                Ok::<_, Error>(
                    !self
                        .knowledge
                        .ask(|ledger| ledger.state(&package.key))?
                        .is_some_and(|state| state.is_known()),
                )
            };
            if !(package.is_folder() || sizes.contains(&entry.item.size()))
                || !is_unread()?
                || !self.has_size_among(&package, &sizes)
            {
                continue;
            }
            let read = self.read_alone(&package)?;
            let is_moved = self.write(|ledger| {
                let memory =
                    self.knowledge.recall_and_trace(ledger, &read.reading, read.file, Purpose::Audit)?;
                let origin =
                    memory.origin.filter(|origin| matches!(origin, Origin::Moved(_) | Origin::Followed(_)));
                origin.iter().try_for_each(|origin| ledger.append_all(&origin.events(&package.key)))?;
                Ok(matches!(origin, Some(Origin::Moved(_))))
            })?;
            // What makes up for a package of a relocated folder is counted, and so has to be known.
            if !is_moved && read.reading.sound_content().is_some_and(|content| relocated.contains(&content)) {
                self.engine.record(self.knowledge, vec![read], Occasion::AUDIT, |_| Ok(()))?;
            }
        }
        Ok(())
    }

    /// A folder's size is known only once it has been listed.
    fn has_size_among(&self, package: &Package, sizes: &Set<u64>) -> bool {
        let list = |meter: &_| {
            audit::examine(&package.subject()?, self.engine.plain_options(), Depth::Describe, meter)
        };
        !package.is_folder()
            || self
                .engine
                .alone(0, self.control, list)
                .is_ok_and(|listed| sizes.contains(&listed.survey.size()))
    }
}
