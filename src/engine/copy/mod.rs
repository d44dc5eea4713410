//! `fonds copy` makes or completes a proven replica. It plans where everything goes, copies in batches on all
//! cores, and then accounts for what is missing among the sources, as an audit does.
//!
//! `repack --copy-rest` is the same run, with a migration in the place of some of the copying. A dry run
//! writes neither to the replica nor to the ledger.

mod batch;
mod ending;
mod excuses;
mod existing;
mod ledger_entry;
mod options;
mod plan;
mod proof;
mod publishing;
mod replica;
mod uploading;

use std::path::{Path, PathBuf};

pub use self::options::CopyOptions;
use self::{
    ending::Ending,
    plan::{Batch, CopyItem, CopyPlan},
    proof::Copier,
    replica::{Replica, cannot_write},
};
use super::{
    error::Error,
    instance::Engine,
    knowledge::Knowledge,
    preconditions::nothing_found,
    sink::Sink,
    verify::OrderedRows,
    workers::{FinishedTask, Workers, dominant_first},
    worklist::Worklist,
};
use crate::{
    collection::{Collection, LooseFile, LooseFileRole, Package},
    judge::Purpose,
    migrate::quarantine::Quarantine,
    model::{Code, Fault, Finding, Outcome, Set, exit_status},
    report::{Report, Summary},
    store::Location,
    threads::Control,
};

/// What a run does with the packages that it does not copy.
pub(super) trait Migration {
    /// Returns the packages that are not to be copied, of every shard.
    fn plan(&mut self, knowledge: &Knowledge) -> Result<Vec<Package>, Error>;

    /// Migrates and reports those of our shard. Returns how many were left over.
    fn run(&mut self, knowledge: &Knowledge, sink: Sink) -> Result<usize, Error>;
}

impl Engine {
    /// Copies every package, loose file and record that passes its audit, and proves each copy from storage.
    pub fn copy(
        &self,
        collection: &Collection,
        options: &CopyOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        self.replicate(collection, options, None, control, sink)
    }

    pub(super) fn replicate(
        &self,
        collection: &Collection,
        options: &CopyOptions,
        mut migration: Option<&mut dyn Migration>,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let rehearsal = options.dry_run.then(|| self.for_dry_run()).transpose()?;
        let engine = rehearsal.as_ref().unwrap_or(self);
        let mut knowledge = engine.knowledge_to_record(collection)?;
        let mut worklist = engine.worklist(collection, &mut knowledge, Purpose::Audit, control)?;
        if worklist.present.is_empty() && worklist.gone.is_empty() && collection.loose.is_empty() {
            return Err(nothing_found(collection));
        }
        let gone = std::mem::take(&mut worklist.gone);
        let mut replica = Replica::new(engine.key_of(&options.to), collection, options, &knowledge)?;
        let may_write = replica.look_at(Path::new(""))?.objection.is_none();
        let to_migrate = match &mut migration {
            Some(migration) => migration.plan(&knowledge)?,
            None => Vec::new(),
        };
        let mut plan = plan_copies(collection, &worklist, &to_migrate, &mut replica, options)?;
        if may_write && !options.dry_run {
            prepare_folders(collection, &plan, &mut replica, options)?;
        }

        let mut rows = OrderedRows::new(blank_summary(collection, options, &replica), sink);
        let packages = plan.items().filter(|item| item.is_package()).map(CopyItem::source);
        let others = to_migrate.iter().chain(gone.iter().map(|gone| &gone.package));
        for package in packages.chain(others).filter(|package| package.is_in_shard(options.shard)) {
            rows.announce(&package.path);
        }
        let quarantine = Quarantine::for_run(&replica.quarantine(), knowledge.run.started);
        let copier = Copier { engine, knowledge: &knowledge, options, replica: &replica, quarantine };
        let result = copy_all(&copier, &mut plan, &mut rows, control);
        // The rows that were held back are in the ledger, so they are handed over even after an error.
        rows.release();
        let filled = result?;

        let mut migrated: Set<PathBuf> = Set::default();
        if let Some(migration) = migration {
            let left_over = migration.run(&knowledge, &mut |reports| {
                let has_zip = |report: &&Report| report.output().is_some();
                migrated.extend(reports.iter().filter(has_zip).map(|report| report.path.clone()));
                rows.add(reports);
            })?;
            rows.summary.left_over += left_over as u64;
        }
        if !control.is_cancelled() {
            let mut add_losses =
                |reports: Vec<Report>| rows.add(reports.into_iter().map(refused_as_lost).collect());
            let losses = engine.audit_absences(
                collection,
                &worklist,
                gone,
                &knowledge,
                options.shard,
                control,
                &mut add_losses,
            )?;
            rows.summary.retired_as_migrated = losses.retired_as_migrated;
            rows.summary.vanished_folders.extend(losses.vanished_folders);
        }
        if may_write && !options.dry_run {
            let migrated: Vec<&Package> =
                to_migrate.iter().filter(|package| migrated.contains(&package.path)).collect();
            copier.excuse_lines(collection, &migrated)?;
            replica.finish_folders(collection, &filled);
        }
        Ok(Summary { interrupted: control.is_cancelled(), ..rows.summary })
    }
}

fn plan_copies<'c>(
    collection: &'c Collection,
    worklist: &'c Worklist,
    to_migrate: &[Package],
    replica: &mut Replica,
    options: &CopyOptions,
) -> Result<CopyPlan<'c>, Error> {
    let mut left_out = Set::default();
    for package in to_migrate {
        // A zip that is made anew gets a receipt of its own.
        left_out.extend(package.outside_claims().receipt.clone());
        left_out.insert(package.key.clone());
        // The zips are held to the same rules as the copies.
        if let Some(cause) = replica.look_at(package.relative().parent().unwrap_or(Path::new("")))?.objection
        {
            return Err(Error::Usage(cause));
        }
    }
    CopyPlan::new(plan::items_of(collection, worklist, &left_out)?, replica, options.shard)
}

/// Makes the replica and its empty folders, and clears away what killed runs have left.
fn prepare_folders(
    collection: &Collection,
    plan: &CopyPlan,
    replica: &mut Replica,
    options: &CopyOptions,
) -> Result<(), Error> {
    let mut empty_folders = Vec::new();
    for relative in &collection.empty_folders {
        let is_gone = Location::of(&replica.path_of(relative)).is_gone();
        if is_gone && replica.look_at(relative)?.objection.is_none() {
            empty_folders.push(relative);
        }
    }
    replica.make_closed_folders(collection)?;
    Location::of(&options.to).make_writable_folder().map_err(|error| cannot_write(&options.to, error))?;
    for relative in empty_folders {
        replica.make_empty_folder(relative, collection)?;
    }
    let staging_folders: Set<&PathBuf> = plan.batches.iter().map(|batch| &batch.staging_folder).collect();
    for folder in staging_folders {
        Location::of(folder).remove_abandoned_batches();
    }
    Ok(())
}

fn blank_summary(collection: &Collection, options: &CopyOptions, replica: &Replica) -> Summary {
    let ours = |_, file: &LooseFile| (file.role == LooseFileRole::Ours).then_some("a file of fonds itself");
    let mut passed_over = collection.passed_over_with(ours);
    // A record that names nothing is passed over by an audit, but is copied.
    let records = collection.loose.iter().filter(|file| file.role == LooseFileRole::Record);
    let records: Set<PathBuf> = records.map(|file| collection.path_of(file)).collect();
    passed_over.retain(|item| !records.contains(&item.path));
    Summary {
        passed_over,
        excluded: collection.excluded,
        vanished_folders: replica.vanished_folders.clone(),
        is_plan_to_write: options.dry_run,
        free_space: if options.dry_run { Location::of(&options.to).free_space() } else { None },
        size_to_copy: options.dry_run.then_some(0),
        ..Summary::default()
    }
}

/// Returns the folders that hold a proven copy, by their paths below the replica.
fn copy_all(
    copier: &Copier,
    plan: &mut CopyPlan,
    rows: &mut OrderedRows,
    control: &Control,
) -> Result<Set<PathBuf>, Error> {
    let workers = Workers { overlaps_waits: true, ..copier.engine.workers(control) };
    dominant_first(&mut plan.batches, Batch::size, &workers.cores);
    let refused = plan.refused.iter().map(|(item, cause)| (item, Ending::refused(cause, None)));
    report(copier, refused.collect(), rows, control)?;

    let mut filled = Set::default();
    let mut items_left = plan.items().count();
    let mut loose_files_left = plan.items().filter(|item| !item.is_package()).count();
    // The workers count each batch as one package.
    control.add_to_totals(items_left - plan.batches.len(), 0);
    workers.run(
        &plan.batches,
        Batch::load,
        |batch, meter| {
            if copier.replica.can_stage() {
                copier.copy_batch(batch, meter)
            } else {
                copier.upload_batch(batch, meter)
            }
        },
        |finished| {
            let mut ended = Vec::new();
            for FinishedTask { task: batch, result } in finished {
                let all_failed = |fault: Fault| {
                    batch.items.iter().map(|_| Some(Ending::failed(fault.clone(), None))).collect()
                };
                for (item, ending) in batch.items.iter().zip(result.unwrap_or_else(all_failed)) {
                    ended.extend(ending.map(|ending| (item, ending)));
                }
            }
            let proven = ended.iter().filter(|(_, ending)| ending.has_proven_copy());
            filled.extend(proven.filter_map(|(item, _)| item.relative.parent().map(PathBuf::from)));
            items_left -= ended.len();
            loose_files_left -= ended.iter().filter(|(item, _)| !item.is_package()).count();
            report(copier, ended, rows, control)?;
            if loose_files_left == 0 {
                rows.release();
            }
            Ok(())
        },
    )?;
    rows.summary.left_over += items_left as u64;
    Ok(filled)
}

/// Enters some endings. Every package gets a row, and any other file only if there is something to tell.
fn report(
    copier: &Copier,
    ended: Vec<(&CopyItem, Ending)>,
    rows: &mut OrderedRows,
    control: &Control,
) -> Result<(), Error> {
    if let Some(size) = &mut rows.summary.size_to_copy {
        *size = ended.iter().map(|(_, ending)| ending.to_write).fold(*size, u64::saturating_add);
    }
    let is_notable: Vec<bool> =
        ended.iter().map(|(item, ending)| item.is_package() || !ending.remarks.is_empty()).collect();
    let mut shown = Vec::new();
    for (report, is_notable) in copier.record(ended, control)?.into_iter().zip(is_notable) {
        match report.outcome() {
            Some(outcome) if !is_notable && exit_status::of_outcome(outcome) == exit_status::SUCCESS => {
                *rows.summary.other_files.entry(outcome).or_default() += 1;
            }
            _ => shown.push(report),
        }
    }
    rows.add(shown);
    Ok(())
}

/// A job with outcomes fails only by them, so a loss needs one too.
fn refused_as_lost(mut report: Report) -> Report {
    let refusal =
        Finding::new(Code::Refused, "it is not there to be copied as the ledger or a record expects it");
    report.amend(|judgement| judgement.with_outcome(Outcome::Refused, [refusal]));
    report
}
