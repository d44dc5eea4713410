//! `fonds dispose` is the only command that deletes. Each source goes through these steps:
//!
//! 1. `leftovers` takes up what a killed run has set aside.
//! 2. `counterparts` finds what should stand for the source in the kept folder.
//! 3. `proof` reads both sides, and holds one against the other.
//! 4. `removal` has both judged, withdraws the source, looks at the kept side again, enters the disposal in
//!    the ledger, and deletes the source.
//!
//! `records` holds a record back until all that it names has gone. A plan ends once both sides are judged.

mod counterparts;
mod job;
mod leftovers;
mod proof;
mod records;
mod removal;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    slice,
};

pub use job::DisposeOptions;

use self::{
    counterparts::Counterparts,
    job::{DisposalJob, DisposalTask, Ending},
    leftovers::Leftovers,
    records::RecordsInWaiting,
};
use super::{
    error::Error,
    instance::Engine,
    knowledge::Knowledge,
    preconditions::{overlap, require_existence},
    sink::{Sink, deliver},
    target::{self, AuditTarget},
    workers::{Load, Workers, uncounted_meter},
};
use crate::{
    collection::{
        Collection, LooseFileRole, Package, PassedOver, SET_ASIDE, SearchRoot, marked_package_around,
    },
    model::{Outcome, Set, text},
    report::Summary,
    store::Location,
    threads::Control,
};

impl Engine {
    /// Deletes each package and file at or below these paths that the kept folder is proven to hold.
    /// It takes paths and no collection, because it may have to put sources back before it can search.
    pub fn dispose(
        &self,
        paths: &[PathBuf],
        options: &DisposeOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let roots = self.roots(paths);
        require_kept_folder(&options.kept_in)?;
        for root in &roots {
            require_apart_and_whole(root, &options.kept_in, control)?;
        }
        let (sources, leftovers) = self.search_with_leftovers(&roots, options, control)?;
        for root in &roots {
            let is_accounted_for = leftovers.holds(root) || self.has_disposed_under(slice::from_ref(root))?;
            // Another shard may have disposed of its own PATH, and entered that in its own ledger.
            if !is_accounted_for && Package::at(&root.path).is_in_shard(options.shard) {
                require_existence(root)?;
            }
        }
        let kept = self.search(self.roots(slice::from_ref(&options.kept_in)), control, &mut |_| ())?;
        let job = DisposalJob {
            engine: self,
            options,
            control,
            knowledge: self.knowledge_of_side(&sources, options, control)?,
            kept_knowledge: self.knowledge_of_side(&kept, options, control)?,
            sources: &sources,
            kept: &kept,
        };
        job.run(leftovers, sink)
    }

    fn knowledge_of_side(
        &self,
        side: &Collection,
        options: &DisposeOptions,
        control: &Control,
    ) -> Result<Knowledge, Error> {
        let mut knowledge = if options.may_delete {
            self.knowledge_to_record(side)?
        } else {
            self.knowledge_to_consult(side)?
        };
        let targets: Vec<AuditTarget> = target::content_of(side).collect();
        self.trace_newcomers_among(&mut knowledge, side, &targets, control)?;
        Ok(knowledge)
    }
}

fn require_kept_folder(kept_in: &Path) -> Result<(), Error> {
    let listed = Location::of(kept_in).names();
    listed.map(drop).map_err(|error| {
        Error::about(kept_in, format!("--kept-in must be a folder that can be read: {error}"))
    })
}

/// Fails if a PATH overlaps the kept folder, or is only a part of a package.
fn require_apart_and_whole(root: &SearchRoot, kept_in: &Path, control: &Control) -> Result<(), Error> {
    if overlap(&root.path, kept_in) {
        return Err(Error::about(
            &root.path,
            format!("it may not overlap --kept-in {}", text::from_path(kept_in)),
        ));
    }
    match marked_package_around(&Location::of(&root.path).key(), &uncounted_meter(control)) {
        Some(package) => Err(Error::about(&root.path, job::part_of(&package))),
        None => Ok(()),
    }
}

impl<'a> DisposalJob<'a> {
    fn run(&self, leftovers: Leftovers, sink: Sink) -> Result<Summary, Error> {
        let mut summary = Summary {
            passed_over: passed_over(self.sources),
            excluded: self.sources.excluded,
            is_disposal: true,
            is_plan_to_dispose: !self.options.may_delete,
            ..Summary::default()
        };
        let Leftovers { remains, mut rows, .. } = leftovers;
        let mut tasks = self.tasks(remains);
        for (rank, row) in rows.iter_mut().enumerate() {
            row.rank = rank;
        }
        for (index, task) in tasks.iter_mut().enumerate() {
            task.rank = rows.len() + index;
        }
        deliver(rows, &mut summary, sink);

        let counterparts = Counterparts::new(self, &tasks);
        let mut records = RecordsInWaiting::new(self);
        let mut emptied = BTreeSet::new();
        let mut ready = records.hold_back(tasks);
        loop {
            let workers = Workers { overlaps_waits: true, ..self.engine.workers(self.control) };
            let left_over = workers.run(
                &ready,
                // What is kept is about as large as the source.
                |task| {
                    Load::at([task.source.key(), &self.options.kept_in], task.source.size().saturating_mul(2))
                },
                |task, meter| self.prove(task, &counterparts, meter),
                |batch| {
                    self.settle(batch, &mut |task, report| {
                        match report.outcome() {
                            Some(Outcome::Planned) => records.note_planned(task),
                            Some(Outcome::Disposed) => emptied.extend(self.folders_above(task)),
                            _ => {}
                        }
                        deliver(vec![report], &mut summary, sink);
                    })
                },
            )?;
            summary.left_over += left_over as u64;
            ready = records.release();
            if ready.is_empty() || self.control.is_cancelled() {
                break;
            }
        }

        summary.interrupted = self.control.is_cancelled();
        let staying = records.into_endings(summary.left_over > 0);
        if summary.interrupted {
            summary.left_over += (ready.len() + staying.len()) as u64;
        } else {
            let row = |(task, ending): (DisposalTask, Ending)| {
                task.finish(self.source_of(&task).blank_report(), ending)
            };
            deliver(staying.into_iter().map(row).collect(), &mut summary, sink);
        }
        // A folder that still holds something cannot be removed.
        for folder in emptied.iter().rev() {
            let _ = Location::of(folder).remove_empty_folder();
        }
        Ok(summary)
    }

    /// Returns a task for everything in our shard that may be deleted, in the order of the keys.
    fn tasks(&self, remains: Vec<DisposalTask<'a>>) -> Vec<DisposalTask<'a>> {
        let loose = self.sources.loose.iter().filter(|file| file.role != LooseFileRole::Ours);
        let targets = target::packages_of(self.sources).chain(loose.map(AuditTarget::Loose));
        // The search also finds what remains of a package that was marked, since that has not moved.
        let is_in_remains = |key: &Path| remains.iter().any(|task| key.starts_with(task.source.key()));
        let mut tasks: Vec<DisposalTask> =
            targets.filter(|target| !is_in_remains(target.key())).map(DisposalTask::new).collect();
        tasks.extend(remains);
        if self.options.shard.is_some() {
            tasks.retain(|task| task.source.package(self.sources).is_in_shard(self.options.shard));
        }
        tasks.sort_by(|a, b| a.source.key().as_os_str().cmp(b.source.key().as_os_str()));
        tasks
    }

    /// The folders between a source and its PATH.
    fn folders_above(&self, task: &DisposalTask) -> Vec<PathBuf> {
        let source = task.source.package(self.sources);
        source.path.ancestors().take(source.depth).skip(1).map(PathBuf::from).collect()
    }
}

/// Returns what stays without a row: our own files, and whatever is no package and no regular file.
fn passed_over(sources: &Collection) -> Vec<PassedOver> {
    let records = sources.loose.iter().filter(|file| file.role == LooseFileRole::Record);
    let records: Set<PathBuf> = records.map(|file| sources.path_of(file)).collect();
    let mut all = sources.passed_over_with(|_, file| {
        (file.role == LooseFileRole::Ours).then_some("a ledger, or this command's output")
    });
    all.retain(|item| item.reason != SET_ASIDE && !records.contains(&item.path));
    all
}
