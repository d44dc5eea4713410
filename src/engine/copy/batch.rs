//! A worker copies one batch at a time: it stages every item, syncs once, proves each copy from the disk,
//! gives the proven ones their names, and syncs once more. A fault ends only the items that it touches.
//!
//! A worker enters nothing in the ledger. An item that has no ending was cut short by a cancellation.

use std::path::PathBuf;

use super::{
    ending::Ending,
    existing::{NextStep, Occupant},
    plan::{Batch, CopyItem},
    proof::{Copier, Placing, Proof, ReadSource, fault_in_reading_back},
    publishing::StagedItem,
};
use crate::{
    engine::reading::UnjudgedReading,
    migrate::{
        failed_to,
        replica::{self, Stage},
    },
    model::{Fault, Outcome, Stamp, Verdict},
    store::{FilesAndFolders, Location, Naming, StagedBatch},
    threads::Meter,
};

/// An item whose staged copy has the source's bytes.
struct ProvenItem<'i> {
    staged: &'i StagedItem<'i>,
    source: UnjudgedReading,
    stamp: Option<Stamp>,
}

impl ProvenItem<'_> {
    fn as_source(&self) -> ReadSource<'_> {
        ReadSource { item: self.staged.item, unjudged: &self.source, placing: self.staged.placing }
    }

    /// `published` has the path in the quarantine of what had the copy's name.
    fn into_ending(self, published: Result<Option<PathBuf>, Fault>) -> Result<Ending, Fault> {
        match published {
            Ok(kept) => {
                let mut ending =
                    Ending { stamp: self.stamp, ..Ending::new(Outcome::Copied, Some(self.source)) };
                if let Some(kept) = kept {
                    ending.note_quarantined(&kept);
                }
                Ok(ending)
            }
            Err(fault) if fault.is_cancelled() => Err(fault),
            Err(fault) => Ok(Ending::failed(Fault::output(fault), Some(self.source))),
        }
    }
}

impl Copier<'_> {
    /// Returns the endings in the order of the items.
    pub fn copy_batch(&self, batch: &Batch, meter: &Meter) -> Result<Vec<Option<Ending>>, Fault> {
        let items = &batch.items;
        let mut endings: Vec<Option<Ending>> = items.iter().map(|_| None).collect();
        let mut end = |index: usize, result: Result<Ending, Fault>| {
            endings[index] = result.or_else(|fault| self.ended_by(&items[index], fault, meter)).ok();
            // The workers count the batch itself, which stands for its first item.
            if index > 0 {
                meter.control.package_done();
            }
        };

        let mut to_write = Vec::new();
        for (index, step) in self.next_steps(batch, meter).into_iter().enumerate() {
            match step {
                Ok(NextStep::End(ending)) => end(index, Ok(*ending)),
                Ok(NextStep::Write(placing)) if self.options.dry_run => {
                    end(index, self.foresee(&items[index], placing, meter));
                }
                Ok(NextStep::Write(placing)) => to_write.push((index, placing)),
                Err(fault) => end(index, Err(fault)),
            }
        }
        if to_write.is_empty() {
            return Ok(endings);
        }

        // The staging begins only now, since it lies inside a copy that is a mount point.
        let mut staging = match Location::of(&batch.staging_folder).stage_batch() {
            Ok(staging) => staging,
            Err(error) => {
                for (index, _) in to_write {
                    end(index, Err(failed_to("staging the copy")(&error)));
                }
                return Ok(endings);
            }
        };
        let mut staged = Vec::new();
        for (index, placing) in to_write {
            match self.stage(index, &items[index], placing, &mut *staging, meter) {
                Ok(item) => staged.push(item),
                Err(fault) => end(index, Err(fault)),
            }
        }

        let proven = self.prove_all(&staged, &*staging, &mut end, meter)?;
        let to_publish: Vec<&StagedItem> = proven.iter().map(|proven| proven.staged).collect();
        let published = self.publish_all(&to_publish, &mut *staging, meter);
        for (proven, published) in proven.into_iter().zip(published) {
            end(proven.staged.index, proven.into_ending(published));
        }

        if let Err(error) = meter.cores.lend(|| staging.sync_names()) {
            // The copies are whole and stay. They are not entered, so the next run proves them again.
            for ending in endings.iter_mut().flatten().filter(|ending| ending.outcome == Outcome::Copied) {
                ending.outcome = Outcome::Failed;
                ending.remarks.push(failed_to("syncing the copy's name")(&error).into());
            }
        }
        Ok(endings)
    }

    /// Looks at the path of each copy, and settles the items that need no writing.
    fn next_steps(&self, batch: &Batch, meter: &Meter) -> Vec<Result<NextStep, Fault>> {
        let occupants: Vec<_> = batch.items.iter().map(|item| (item, self.occupant(item))).collect();
        let candidates = occupants.iter().filter(|(_, occupant)| matches!(occupant, Ok(Occupant::Candidate)));
        let candidates: Vec<&CopyItem> = candidates.map(|(item, _)| *item).collect();
        let sync = |items: &[&CopyItem]| self.sync_candidates(items, &batch.staging_folder, meter);
        let are_all_synced = sync(&candidates).is_ok();

        let next_step = |(item, occupant): (&CopyItem, Result<Occupant, Fault>)| match occupant? {
            Occupant::Nothing => Ok(NextStep::Write(Placing::Free)),
            Occupant::InTheWay(what) => self.in_the_way(item, what, meter),
            // One file that cannot be opened must not fail the others.
            Occupant::Candidate if are_all_synced => self.compare(item, meter),
            Occupant::Candidate => match sync(&[item]) {
                Ok(()) => self.compare(item, meter),
                Err(fault) => self.in_the_way(item, &format!("is in the way, and {fault}"), meter),
            },
        };
        occupants.into_iter().map(next_step).collect()
    }

    fn stage<'i>(
        &'i self,
        index: usize,
        item: &'i CopyItem,
        placing: Placing,
        batch: &mut dyn StagedBatch,
        meter: &Meter,
    ) -> Result<StagedItem<'i>, Fault> {
        meter.control.check()?;
        let name = self.replica.path_of(&item.relative);
        let staged = batch.place(&name).map_err(failed_to("staging the copy"))?;
        let prepared = self.prepare(item);
        let original = self.read_original(item, Some(Stage { batch, path: &staged }), meter)?;
        Ok(StagedItem { index, item, placing, prepared, original, naming: Naming { staged, name } })
    }

    /// Syncs the staged copies and reads them back. Returns those that may be published, and ends the others.
    fn prove_all<'i>(
        &self,
        staged: &'i [StagedItem<'i>],
        batch: &dyn StagedBatch,
        end: &mut impl FnMut(usize, Result<Ending, Fault>),
        meter: &Meter,
    ) -> Result<Vec<ProvenItem<'i>>, Fault> {
        let mut paths = FilesAndFolders::default();
        for StagedItem { original, naming, .. } in staged {
            paths.files.extend(original.files_in(&naming.staged));
            paths.folders.extend(original.folders_in(&naming.staged));
        }
        let sync = || batch.sync_for_reading(&paths, &meter.cores).map_err(failed_to("syncing the copy"));
        let synced = meter.control.check().and_then(|()| sync());

        let mut proven = Vec::new();
        for staged in staged {
            let prove = |()| self.prove(&staged.prepared, &staged.original, &staged.naming.staged, meter);
            match synced.clone().and_then(prove) {
                Ok(Proof::Same(source, stamp)) => proven.push(ProvenItem { staged, source, stamp }),
                Ok(Proof::Other(copy)) => {
                    let failed = Ending::failed(fault_in_reading_back(&copy), None);
                    end(staged.index, self.audit_source(staged.item, staged.placing, failed, meter));
                }
                Err(fault) => end(staged.index, Err(fault)),
            }
        }

        let objections = self.objections(&proven.iter().map(ProvenItem::as_source).collect::<Vec<_>>())?;
        let mut allowed = Vec::new();
        for (proven, objection) in proven.into_iter().zip(objections) {
            match objection {
                Some(cause) => end(proven.staged.index, Ok(Ending::refused(cause, Some(proven.source)))),
                None => allowed.push(proven),
            }
        }
        Ok(allowed)
    }

    /// Ends an item of a dry run. The source is read only if the ledger gives cause to doubt it, or if its
    /// content must be known to tell whether it may be written.
    pub fn foresee(&self, item: &CopyItem, placing: Placing, meter: &Meter) -> Result<Ending, Fault> {
        let package = item.source();
        let mut to_write = item.size;
        if package.subject()?.is_folder {
            to_write =
                replica::members_of_folder(&package.path, meter)?.iter().map(|member| member.size).sum();
        }
        let planned = Ending { to_write, ..Ending::new(Outcome::Planned, None) };
        let key = self.replica.key_of(&item.relative);
        let expected = self.knowledge.ask(|ledger| self.knowledge.expected_at(ledger, &key));
        let has_failed = item.last_audit.and_then(|audit| audit.verdict).is_some_and(Verdict::is_failure);
        if placing == Placing::Free && !has_failed && expected.map_err(Fault::output)?.is_none() {
            return Ok(planned);
        }
        self.audit_source(item, placing, planned, meter)
    }
}
