//! A worker copies one batch at a time: it stages every item, syncs once, proves each copy from the disk,
//! gives the proven ones their names, and syncs once more. A fault ends only the items that it touches.
//!
//! A worker enters nothing in the ledger. An item that has no ending was cut short by a cancellation.

use std::path::{Path, PathBuf};

use super::{
    ending::Ending,
    existing::{NextStep, Occupant},
    plan::{Batch, CopyItem},
    proof::{Copier, Placing, Proof, ReadSource, fault_in_reading_back},
};
use crate::{
    engine::reading::{PreparedReading, UnjudgedReading},
    migrate::{
        failed_to,
        replica::{self, Original, Stage},
        staged_copy::{StagedCopy, read_back_differs},
    },
    model::{Code, Fault, Finding, Outcome, Stamp, Verdict, text},
    store::{Location, StagedBatch},
    threads::Meter,
};

/// An item whose copy is written, and is not yet proven.
struct StagedItem<'i> {
    index: usize,
    placing: Placing,
    prepared: PreparedReading<'i>,
    original: Original,
    path: PathBuf,
}

/// An item whose staged copy has the source's bytes.
struct ProvenItem<'i> {
    item: &'i CopyItem<'i>,
    staged: &'i StagedItem<'i>,
    source: UnjudgedReading,
    stamp: Option<Stamp>,
}

impl ProvenItem<'_> {
    fn as_source(&self) -> ReadSource<'_> {
        ReadSource { item: self.item, unjudged: &self.source, placing: self.staged.placing }
    }
}

impl Copier<'_> {
    /// Returns the endings in the order of the items.
    pub fn copy_batch(&self, batch: &Batch, meter: &Meter) -> Result<Vec<Option<Ending>>, Fault> {
        let items = &batch.items;
        let staging = (!self.options.dry_run).then(|| Location::of(&batch.staging_folder).stage_batch());
        let staging = staging.transpose().map_err(failed_to("staging the copy"))?;
        let mut endings: Vec<Option<Ending>> = items.iter().map(|_| None).collect();
        let mut end = |index: usize, result: Result<Ending, Fault>| {
            endings[index] = result.or_else(|fault| self.ended_by(&items[index], fault, meter)).ok();
            // The workers count the batch itself, which stands for its first item.
            if index > 0 {
                meter.control.package_done();
            }
        };

        let mut staged = Vec::new();
        for (index, step) in self.next_steps(items, staging.as_ref(), meter).into_iter().enumerate() {
            match (step, &staging) {
                (Ok(NextStep::End(ending)), _) => end(index, Ok(*ending)),
                (Ok(NextStep::Write(placing)), None) => {
                    end(index, self.foresee(&items[index], placing, meter))
                }
                (Ok(NextStep::Write(placing)), Some(staging)) => {
                    match self.stage(index, &items[index], placing, staging, meter) {
                        Ok(item) => staged.push(item),
                        Err(fault) => end(index, Err(fault)),
                    }
                }
                (Err(fault), _) => end(index, Err(fault)),
            }
        }
        let Some(mut staging) = staging.filter(|_| !staged.is_empty()) else { return Ok(endings) };

        let files: Vec<PathBuf> = staged.iter().flat_map(|item| item.original.files_in(&item.path)).collect();
        let folders: Vec<PathBuf> =
            staged.iter().flat_map(|item| item.original.folders_in(&item.path)).collect();
        let synced = meter.control.check().and_then(|()| {
            let synced = meter.cores.lend(|| staging.sync_for_reading(&files, &folders));
            synced.map_err(failed_to("syncing the copy"))
        });
        let mut proven = Vec::new();
        for staged in &staged {
            let item = &items[staged.index];
            match synced
                .clone()
                .and_then(|()| self.prove(&staged.prepared, &staged.original, &staged.path, meter))
            {
                Ok(Proof::Same(source, stamp)) => proven.push(ProvenItem { item, staged, source, stamp }),
                Ok(Proof::Other(copy)) => {
                    let failed = Ending::failed(fault_in_reading_back(&copy), None);
                    end(staged.index, self.audit_source(item, staged.placing, failed, meter));
                }
                Err(fault) => end(staged.index, Err(fault)),
            }
        }

        let objections = self.objections(&proven.iter().map(ProvenItem::as_source).collect::<Vec<_>>())?;
        for (proven, objection) in proven.into_iter().zip(objections) {
            let index = proven.staged.index;
            match objection {
                Some(cause) => end(index, Ok(Ending::refused(cause, Some(proven.source)))),
                None => end(index, self.end_by_publishing(proven, &mut staging, meter)),
            }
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
    fn next_steps(
        &self,
        items: &[CopyItem],
        staging: Option<&StagedBatch>,
        meter: &Meter,
    ) -> Vec<Result<NextStep, Fault>> {
        let occupants: Vec<_> = items.iter().map(|item| (item, self.occupant(item))).collect();
        let candidates = occupants.iter().filter(|(_, occupant)| matches!(occupant, Ok(Occupant::Candidate)));
        let candidates: Vec<&CopyItem> = candidates.map(|(item, _)| *item).collect();
        let sync =
            |items: &[&CopyItem]| staging.map_or(Ok(()), |batch| self.sync_candidates(items, batch, meter));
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
        batch: &StagedBatch,
        meter: &Meter,
    ) -> Result<StagedItem<'i>, Fault> {
        meter.control.check()?;
        let mut path = batch.place(index);
        // An archive keeps its name, which says how it is to be read.
        if item.is_package() && !item.source().is_folder() {
            batch.add_folder(&path).map_err(failed_to("staging the copy"))?;
            path.push(item.source().path.file_name().unwrap_or_default());
        }
        let prepared = self.prepare(item);
        let original = self.read_original(item, Some(Stage { batch, path: &path }), meter)?;
        Ok(StagedItem { index, placing, prepared, original, path })
    }

    fn end_by_publishing(
        &self,
        proven: ProvenItem,
        batch: &mut StagedBatch,
        meter: &Meter,
    ) -> Result<Ending, Fault> {
        let ProvenItem { item, staged, source, stamp } = proven;
        Ok(match self.publish(item, staged, batch, meter) {
            Ok(kept) => {
                let note = |kept: PathBuf| {
                    Finding::new(
                        Code::Quarantined,
                        format!("what was there is now {}", text::from_path(&kept)),
                    )
                };
                let remarks = kept.map(note).into_iter().collect();
                Ending { remarks, stamp, ..Ending::new(Outcome::Copied, Some(source)) }
            }
            Err(fault) if fault.is_cancelled() => return Err(fault),
            Err(fault) => Ending::failed(Fault::output(fault), Some(source)),
        })
    }

    /// Gives a proven copy its name. Returns the path in the quarantine of what had that name.
    fn publish(
        &self,
        item: &CopyItem,
        staged: &StagedItem,
        batch: &mut StagedBatch,
        meter: &Meter,
    ) -> Result<Option<PathBuf>, Fault> {
        let name = self.replica.path_of(&item.relative);
        let mut kept = None;
        if staged.placing == Placing::Replacing {
            let is_file = |path: &Path| Location::of(path).stat_name().is_ok_and(|status| status.is_file());
            if is_file(&staged.path) && is_file(&name) {
                return self.replace_file(item, staged, &name, meter).map(Some);
            }
            kept = Some(self.quarantine.take(&name, &item.relative)?);
        }
        let mut publish =
            |from: &Path, to: &Path| batch.publish(from, to).map_err(failed_to("naming the copy"));
        if staged.placing == Placing::Completing {
            // A folder moves with all that it holds, and its members are then found to be there.
            for member in &staged.original.members {
                let member = member.path.as_path();
                if Location::of(&name.join(member)).is_gone() {
                    publish(&staged.path.join(member), &name.join(member))?;
                }
            }
        } else {
            publish(&staged.path, &name)?;
        }
        staged.original.finish_folders(&name);
        Ok(kept)
    }

    /// The quarantine replaces a file in one step, for which it needs a copy that is staged alone.
    fn replace_file(
        &self,
        item: &CopyItem,
        staged: &StagedItem,
        name: &Path,
        meter: &Meter,
    ) -> Result<PathBuf, Fault> {
        let copy = StagedCopy::of_file(&staged.path, name, meter)?;
        if copy.blake3 != staged.original.digest {
            return Err(read_back_differs());
        }
        self.quarantine.replace(name, &item.relative, copy.prove(meter)?, meter)
    }

    /// Ends an item of a dry run. The source is read only if the ledger gives cause to doubt it, or if its
    /// content must be known to tell whether it may be written.
    fn foresee(&self, item: &CopyItem, placing: Placing, meter: &Meter) -> Result<Ending, Fault> {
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
