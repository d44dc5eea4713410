//! `fonds repack` migrates the packages of a collection to proven zips with receipts. It first plans where
//! every zip goes, then migrates on all cores, and enters each batch in the ledger before it reports it.
//!
//! A dry run ends after the plan, and writes neither to the output folder nor to the ledger.

mod copy_rest;
mod dry_run;
mod ledger_entry;
mod migration;
mod options;
mod plan;
mod planned_migration;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

pub use options::RepackOptions;
use planned_migration::PlannedMigration;

use super::{
    error::Error,
    instance::Engine,
    knowledge::Knowledge,
    preconditions::{require_outside_packages, require_packages},
    sink::{Sink, deliver},
    target::{self, AuditTarget},
    workers::{Load, Workers, dominant_first},
};
use crate::{collection::Collection, report::Summary, store::Location, threads::Control};

impl Engine {
    /// Migrates each package that is not yet a zip to a proven zip with a receipt.
    pub fn repack(
        &self,
        collection: &Collection,
        options: &RepackOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        if options.copy_rest {
            return self.repack_and_copy_rest(collection, options, control, sink);
        }
        require_packages(collection)?;
        require_outside_packages(collection, &options.to, "the output")?;
        let mut summary = Summary {
            passed_over: collection.all_but_packages(),
            excluded: collection.excluded,
            ..Summary::default()
        };
        let mut knowledge;
        if options.dry_run {
            knowledge = self.knowledge_to_consult(collection)?;
            summary.is_plan_to_write = true;
            summary.free_space = Location::of(&options.to).free_space();
        } else {
            knowledge = self.knowledge_to_record(collection)?;
            make_output_folder(&options.to)?;
        }
        let targets: Vec<AuditTarget> = target::packages_of(collection).collect();
        self.trace_newcomers_among(&mut knowledge, collection, &targets, control)?;
        let plan = self.plan_migrations(collection, &knowledge, options, control)?;
        let left_over = self.carry_out(plan, &knowledge, options, control, &mut summary, sink)?;
        summary.left_over += left_over as u64;
        Ok(Summary { interrupted: control.is_cancelled(), ..summary })
    }

    /// Reports the packages that the plan has settled, and migrates the others on all cores. Returns how many
    /// were left over.
    fn carry_out(
        &self,
        plan: Vec<PlannedMigration>,
        knowledge: &Knowledge,
        options: &RepackOptions,
        control: &Control,
        summary: &mut Summary,
        sink: Sink,
    ) -> Result<usize, Error> {
        let (settled, plan): (Vec<_>, Vec<_>) = plan.into_iter().partition(PlannedMigration::is_settled);
        deliver(settled.into_iter().map(PlannedMigration::into_report).collect(), summary, sink);
        let new_folders = folders_to_make(&plan);
        let mut tasks = self.migration_tasks(plan, knowledge, options)?;
        let workers = Workers { overlaps_waits: true, ..self.workers(control) };
        dominant_first(&mut tasks, |task| task.planned.package.size(), &workers.cores);
        let left_over = workers.run(
            &tasks,
            // The source is read once, and its zip, of about the same size, is read back.
            |task| {
                let source = task.planned.package;
                Load::at([source.key.as_path(), &task.zip_key], source.size().saturating_mul(2))
            },
            |task, meter| self.migrate(task, knowledge, options, meter),
            |batch| {
                deliver(self.record_migrations(batch, knowledge)?, summary, sink);
                Ok(())
            },
        );
        // A refusal leaves nothing behind, even after an error. A folder that holds something cannot be
        // removed.
        for folder in new_folders.iter().rev() {
            let _ = Location::of(folder).remove_empty_folder();
        }
        left_over
    }
}

fn make_output_folder(to: &Path) -> Result<(), Error> {
    let made = Location::of(to).make_writable_folder();
    made.map_err(|error| Error::about(to, format!("the output cannot be written: {error}")))
}

/// Returns the folders that the zips need and that do not exist yet, each after its parent.
fn folders_to_make(plan: &[PlannedMigration]) -> BTreeSet<PathBuf> {
    let needed: BTreeSet<&Path> =
        plan.iter().filter_map(|planned| planned.output.as_ref()?.parent()).collect();
    let mut missing = BTreeSet::new();
    for folder in needed {
        let gone = folder.ancestors().take_while(|folder| Location::of(folder).is_gone());
        missing.extend(gone.map(PathBuf::from));
    }
    missing
}
