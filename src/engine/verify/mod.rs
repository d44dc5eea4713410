//! `fonds verify` audits a collection: it reads what is there, and then accounts for what is not. The
//! absences come last, because any reading may show where a lost package went.
//!
//! `fonds accept` is the same audit with another purpose. A cancelled audit keeps what it has entered, and
//! its summary says that it was interrupted.

mod absent;
mod audit_run;
mod enclosed;
mod lists;
mod lookalikes;
mod losses;
mod present;
mod rows;
mod summary;

use std::time::Instant;

use self::audit_run::AuditRun;
pub(super) use self::rows::OrderedRows;
use super::{
    error::Error,
    instance::Engine,
    knowledge::Knowledge,
    preconditions::nothing_found,
    recording::Occasion,
    schedule::Schedule,
    shard::Shard,
    sink::Sink,
    worklist::{GoneTarget, PresentTarget, Worklist},
};
use crate::{collection::Collection, model::Map, report::Summary, threads::Control};

impl Engine {
    /// Reads every byte of each package and loose file that the schedule takes, and reports what is missing.
    pub fn verify(
        &self,
        collection: &Collection,
        schedule: &Schedule,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        if schedule.due.is_some() {
            self.required_ledger("--due")?;
        }
        self.audit(collection, schedule, Occasion::AUDIT, control, sink)
    }

    pub(super) fn audit(
        &self,
        collection: &Collection,
        schedule: &Schedule,
        occasion: Occasion,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let deadline = schedule.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let mut knowledge = self.knowledge_to_record(collection)?;
        let listings = collection.expect_questions(control);
        let mut worklist = self.worklist(collection, &mut knowledge, occasion.purpose, control)?;
        if !has_work(&worklist, collection, occasion) && !self.has_disposed_under(&collection.roots)? {
            return Err(nothing_found(collection));
        }
        let summary = Summary {
            passed_over: summary::passed_over(collection, &worklist.present),
            excluded: collection.excluded,
            ..Summary::default()
        };
        let mut run = AuditRun {
            engine: self,
            collection,
            schedule,
            occasion,
            control,
            knowledge: &knowledge,
            deadline,
            rows: OrderedRows::new(summary, sink),
            gone: std::mem::take(&mut worklist.gone),
            matched_digests: Map::default(),
            has_unverified_loose_file: false,
        };
        let queue = run.queue_of(&worklist.present);
        // The readings may take days, so what is asked after them gets a new answer.
        drop(listings);
        run_audit(run, &worklist, &queue)
    }

    /// Runs only the second half of an audit, for a job that has read what is there by itself.
    #[expect(clippy::too_many_arguments, reason = "these are the parts of a run")]
    pub(super) fn audit_absences(
        &self,
        collection: &Collection,
        worklist: &Worklist,
        gone: Vec<GoneTarget>,
        knowledge: &Knowledge,
        shard: Option<Shard>,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let mut run = AuditRun {
            engine: self,
            collection,
            schedule: &Schedule { shard, ..Schedule::default() },
            occasion: Occasion::AUDIT,
            control,
            knowledge,
            deadline: None,
            rows: OrderedRows::new(Summary::default(), sink),
            gone,
            matched_digests: Map::default(),
            has_unverified_loose_file: false,
        };
        run.rows.release();
        ignore_cancellation(run.account_for_absences(worklist))?;
        Ok(run.rows.summary)
    }
}

fn has_work(worklist: &Worklist, collection: &Collection, occasion: Occasion) -> bool {
    !worklist.present.is_empty()
        || !worklist.gone.is_empty()
        || !worklist.released.is_empty()
        || !worklist.untied_lists.is_empty()
        || (occasion.reason.is_some() && lists::named_records(collection).next().is_some())
}

fn run_audit(mut run: AuditRun, worklist: &Worklist, queue: &[&PresentTarget]) -> Result<Summary, Error> {
    let relocations_before = run.knowledge.number_of_relocations();
    run.announce_rows(queue);
    if run.schedule.shard.is_some() {
        ignore_cancellation(run.pair_twins_like_every_shard(&worklist.present))?;
    }
    let result = run.read_all(queue);
    // The rows that were held back are in the ledger, so they are handed over even after an error.
    run.rows.release();
    result?;
    run.rows.summary.holds_only_new_files = run.has_unverified_loose_file
        && summary::has_root_of_only_new_files(run.collection, &worklist.present, &run.gone);
    if !run.control.is_cancelled() && run.knowledge.number_of_relocations() > relocations_before {
        run.catch_up_with_relocations(&worklist.present)?;
    }
    if !run.control.is_cancelled() {
        ignore_cancellation(run.account_for_absences(worklist))?;
    }
    Ok(Summary { interrupted: run.control.is_cancelled(), ..run.rows.summary })
}

/// A cancelled step is no error, because the audit still ends with a summary.
fn ignore_cancellation(result: Result<(), Error>) -> Result<(), Error> {
    match result {
        Err(Error::Fault(fault)) if fault.is_cancelled() => Ok(()),
        other => other,
    }
}
