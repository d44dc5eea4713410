//! The first half of an audit reads what is there. The schedule picks the targets and their order, the
//! workers read them, and the readings are judged and entered in batches.
//!
//! A row is handed over only after the transaction that holds its reading has been committed.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use super::audit_run::AuditRun;
use crate::{
    collection::{AuditedAs, Package, Presence},
    engine::{
        error::Error,
        reading::{PreparedReading, UnjudgedReading},
        schedule::Urgency,
        workers::{FinishedTask, Load, Workers, dominant_first},
        worklist::{GoneTarget, PresentTarget},
    },
    judge::{Expectation, ReadContent},
    model::{Outcome, Set, Verdict},
    report::Report,
    store,
    threads::Meter,
};

/// At most this many readings are held at once while they are entered.
const READINGS_PER_BATCH: usize = 2048;
/// One transaction takes in waiting readings for at most this long, because other processes must wait for it.
const LONGEST_TRANSACTION: Duration = Duration::from_millis(700);

type FinishedReading<'a> = FinishedTask<'a, &'a PresentTarget<'a>, UnjudgedReading>;

/// What an audit does about a target that it has tried to read.
enum Treatment {
    /// The reading is judged with the ledger, and entered.
    Enter,
    /// A known target has gone since the search, and is judged with the other absences.
    TakeAsGone,
    /// A new target cannot be read, and may be no package at all. It gets a row, but the ledger is not to
    /// expect it.
    ReportOnly,
    /// A new loose file has gone since the search.
    Forget,
}

impl AuditRun<'_> {
    /// Returns the targets that the schedule takes, in the order in which they are read. Counts those not
    /// due.
    pub fn queue_of<'p, 'c>(&mut self, all: &'p [PresentTarget<'c>]) -> Vec<&'p PresentTarget<'c>> {
        let mut queue = Vec::new();
        let unlisted = self.unlisted_prefixes();
        for present in all {
            if !self.is_target_in_our_shard(&present.target) {
                continue;
            }
            if self.is_due(present, &unlisted) {
                queue.push(present);
            } else if present.target.is_package() {
                self.rows.summary.not_due += 1;
            } else {
                self.rows.summary.loose_files.not_due += 1;
            }
        }
        if self.schedule.due.is_some() || self.schedule.time_limit.is_some() {
            queue.sort_by_key(|present| Urgency::of(present.last_audit.as_ref()));
        } else {
            dominant_first(&mut queue, |present| present.target.size(), &self.engine.cores());
        }
        // No row can be printed before the loose files are done, so they go first. With a time limit, they
        // must wait their turn.
        if self.schedule.time_limit.is_none() {
            queue.sort_by_key(|present| present.target.is_package());
        }
        queue
    }

    /// Returns the places in remote stores that could not be searched, and fail this run with rows of their own.
    fn unlisted_prefixes(&self) -> Set<PathBuf> {
        let blocked = self.collection.packages.iter().filter(|package| package.is_blocked());
        let ours = blocked
            .filter(|package| store::Location::of(&package.key).is_remote() && self.is_in_our_shard(package));
        ours.map(|package| package.key.clone()).collect()
    }

    fn is_due(&self, present: &PresentTarget, unlisted: &Set<PathBuf>) -> bool {
        let (Some(period), Some(last_audit)) = (self.schedule.due, present.last_audit) else { return true };
        // One night's outage must not make a whole bucket due, since fetching it all is billed.
        if !unlisted.is_empty()
            && present.target.key().ancestors().skip(1).any(|folder| unlisted.contains(folder))
        {
            return !last_audit.still_holds(period, self.knowledge.run.started);
        }
        last_audit.is_due(period, self.knowledge.run.started, &present.target, self.collection, self.control)
    }

    /// Keeps a place among the rows for each package of the queue, and for each absence of our shard.
    pub fn announce_rows(&mut self, queue: &[&PresentTarget]) {
        for present in queue {
            if present.target.is_package() {
                self.rows.announce(&present.target.package(self.collection).path);
            }
        }
        for gone in &self.gone {
            if self.is_in_our_shard(&gone.package) {
                self.rows.announce(&gone.package.path);
            }
        }
    }

    /// Reads, judges and enters the targets of a queue.
    pub fn read_all(&mut self, queue: &[&PresentTarget]) -> Result<(), Error> {
        let (engine, collection, knowledge) = (self.engine, self.collection, self.knowledge);
        let load = |present: &&PresentTarget| Load::at([present.target.key()], present.target.size());
        let read = |present: &&PresentTarget, meter: &Meter| {
            let package = present.target.package(collection);
            let baseline = present.last_audit.and_then(|last_audit| last_audit.baseline);
            engine.read(&PreparedReading::with_baseline(&package, knowledge, baseline), meter)
        };
        let mut loose_files_left = queue.iter().filter(|present| !present.target.is_package()).count();
        let workers = Workers { deadline: self.deadline, ..engine.workers(self.control) };
        let left_over = workers.run_streaming(queue, load, read, |waiting| {
            let rows = self.settle_in_one_transaction(waiting, &mut loose_files_left)?;
            self.rows.add(rows);
            if loose_files_left == 0 {
                self.rows.release();
            }
            Ok(())
        })?;
        self.rows.summary.left_over += left_over as u64;
        Ok(())
    }

    /// Settles batches until no reading is waiting, or the transaction has lasted long enough. Returns their
    /// rows.
    fn settle_in_one_transaction(
        &mut self,
        waiting: &mut dyn Iterator<Item = FinishedReading>,
        loose_files_left: &mut usize,
    ) -> Result<Vec<Report>, Error> {
        let started = Instant::now();
        let _listings = store::expect_many_stats(self.control);
        let ledger = self.engine.writable_ledger()?;
        let mut rows = Vec::new();
        let mut settle_batches = || -> Result<(), Error> {
            loop {
                let batch: Vec<FinishedReading> = waiting.take(READINGS_PER_BATCH).collect();
                let is_last = batch.len() < READINGS_PER_BATCH || started.elapsed() > LONGEST_TRANSACTION;
                *loose_files_left -=
                    batch.iter().filter(|finished| !finished.task.target.is_package()).count();
                rows.extend(self.settle_batch(batch)?);
                if is_last {
                    return Ok(());
                }
            }
        };
        match ledger {
            Some(ledger) => ledger.in_one_transaction(settle_batches)?,
            None => settle_batches()?,
        }
        Ok(rows)
    }

    /// Judges and enters a batch. Returns its rows.
    fn settle_batch(&mut self, batch: Vec<FinishedReading>) -> Result<Vec<Report>, Error> {
        let mut rows = Vec::new();
        let mut entered = Vec::new();
        let mut readings = Vec::new();
        for FinishedTask { task: present, result } in batch {
            let unjudged = result.unwrap_or_else(|fault| {
                UnjudgedReading::of_unreadable(&present.target.package(self.collection), fault)
            });
            match self.treatment_of(present, &unjudged) {
                Treatment::Enter => {
                    if present.target.is_sought() {
                        let reading = &unjudged.reading;
                        self.matched_digests.insert(reading.key.clone(), reading.audit.passed.clone());
                    }
                    entered.push(present);
                    readings.push(unjudged);
                }
                Treatment::TakeAsGone => self.take_as_gone(present),
                Treatment::ReportOnly => rows.push(unjudged.judge_without_ledger(self.occasion.purpose)),
                Treatment::Forget => {}
            }
        }
        let reports = self.engine.record(self.knowledge, readings, self.occasion)?;
        for (present, report) in entered.into_iter().zip(reports) {
            if gets_a_row(present, &report) {
                rows.push(report);
            } else {
                self.count_loose_file(&report);
            }
        }
        Ok(rows)
    }

    fn treatment_of(&self, present: &PresentTarget, unjudged: &UnjudgedReading) -> Treatment {
        let was_read_to_its_end = !matches!(unjudged.reading.content, ReadContent::Unknown);
        if was_read_to_its_end {
            return Treatment::Enter;
        }
        let package = present.target.package(self.collection);
        if !present.is_new() {
            return if package.is_gone() { Treatment::TakeAsGone } else { Treatment::Enter };
        }
        if package.form != AuditedAs::Package {
            return if package.is_gone() { Treatment::Forget } else { Treatment::ReportOnly };
        }
        if package.is_blocked() { Treatment::ReportOnly } else { Treatment::Enter }
    }

    fn take_as_gone(&mut self, present: &PresentTarget) {
        let found = present.target.package(self.collection).into_owned();
        let package = Package { presence: Presence::Expected, ..found };
        self.gone.push(GoneTarget::new(package, Expectation::Known, present.last_audit));
    }

    fn count_loose_file(&mut self, report: &Report) {
        let counts = &mut self.rows.summary.loose_files;
        if report.audit.verdict == Some(Verdict::Unverified) {
            counts.new += 1;
            self.has_unverified_loose_file = true;
        } else {
            counts.matched += 1;
        }
    }

    /// A package that was also renamed shows a relocation only once it has been read. A new target that was
    /// judged before that, and differs from its old baseline, is read and judged again.
    pub fn catch_up_with_relocations(&mut self, all: &[PresentTarget]) -> Result<(), Error> {
        let knowledge = self.knowledge;
        let mut queue = Vec::new();
        for present in all {
            if !present.is_new() || !self.is_target_in_our_shard(&present.target) {
                continue;
            }
            let known = knowledge.ask(|ledger| knowledge.recall_place(ledger, present.target.key()))?;
            if known.origin.is_some() && known.state.is_some() {
                queue.push(present);
            }
        }
        self.read_all(&queue)
    }
}

/// Every package gets a row. A loose file gets one only if it fails, or if a change to it is accepted.
fn gets_a_row(present: &PresentTarget, report: &Report) -> bool {
    let is_accepted_change = report.outcome() == Some(Outcome::Accepted) && !present.is_new();
    present.target.is_package() || report.audit.verdict.is_none_or(Verdict::is_failure) || is_accepted_change
}
