//! `fonds repair` audits a collection as `verify` does, and puts back from other copies what has failed.
//!
//! Bytes get the name of a failed package only if its baseline or its records prove them, and only after they
//! have been read back from storage. A record outside packages is proven by the files that it names. What is
//! replaced goes to the quarantine. No copy is ever written to.

mod copies;
mod damaged_copies;
mod doubted_copies;
mod entering;
mod file;
mod folder;
mod log;
mod members;
mod mutual;
mod options;
mod outside_records;
mod proof;
mod record_proof;
mod run;
mod target;

use std::{collections::BTreeSet, path::PathBuf};

pub use options::RepairOptions;

use self::{
    copies::{Copies, objection_to_bytes},
    log::RepairLog,
    outside_records::OutsideRecords,
    run::RepairRun,
    target::RepairTarget,
};
use super::{
    error::Error,
    instance::Engine,
    knowledge::has_vanished,
    preconditions::require_outside_packages,
    schedule::Schedule,
    sink::{Sink, deliver},
    workers::{Load, Workers},
};
use crate::{
    collection::Collection,
    model::{Code, Fault, Verdict, object_url, text},
    report::{Report, Summary},
    store::Location,
    threads::{Control, Meter},
};

impl Engine {
    /// Audits a collection, and repairs what is damaged, missing or unreadable. The summary's exit status is
    /// that of an audit afterwards.
    pub fn repair(
        &self,
        collection: &Collection,
        options: &RepairOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let copies = Copies::open(self, &options.from)?;
        for root in &collection.roots {
            copies.require_outside(&root.path, "it")?;
        }
        if let Some(quarantine) = &options.quarantine {
            copies.require_outside(quarantine, "the quarantine")?;
            require_outside_packages(collection, quarantine, "the quarantine")?;
        }
        if options.dry_run {
            return self.for_dry_run()?.audit_and_repair(collection, &copies, options, control, sink);
        }
        self.audit_and_repair(collection, &copies, options, control, sink)
    }

    fn audit_and_repair(
        &self,
        collection: &Collection,
        copies: &Copies,
        options: &RepairOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let mut counted = Summary::default();
        let mut hand_over = |reports| deliver(reports, &mut counted, sink);

        // The audit is to go by the records that can be put back now, so the search is repeated for them.
        let mut records = OutsideRecords::find(self, collection, copies, options, control)?;
        let mut searched_again = None;
        if records.put_back(&mut hand_over)? && !options.dry_run {
            searched_again = Some(self.search(collection.roots.clone(), control, &mut |_| ())?);
        }
        let collection = searched_again.as_ref().unwrap_or(collection);

        // The row of a failure is held back until its repair has been tried, and is counted only then.
        let mut failures = Vec::new();
        let schedule = Schedule { due: options.due, time_limit: None, shard: options.shard };
        let audited = self.verify(collection, &schedule, control, &mut |mut reports| {
            failures.extend(reports.extract_if(.., |report| may_need_repair(report)));
            hand_over(reports);
        })?;
        let mut failing_copies = BTreeSet::new();
        if !failures.is_empty() {
            failing_copies =
                self.repair_failures(collection, copies, options, failures, control, &mut hand_over)?;
            // A record is proven by the files that it names, and those may have only just come back.
            if !options.dry_run {
                records.put_back(&mut hand_over)?;
            }
        }
        records.report_the_rest(&mut hand_over);
        let mut summary = Summary {
            packages: counted.packages,
            size: counted.size,
            verdicts: counted.verdicts,
            outcomes: counted.outcomes,
            interrupted: control.is_cancelled(),
            is_dry_run: options.dry_run,
            exits_by_verdicts: true,
            failing_copies,
            ..audited
        };
        summary.vanished_folders.retain(|folder| has_vanished(&PathBuf::from(folder)));
        Ok(summary)
    }

    /// Hands over a row for each failure, even if the job is cancelled. Returns the copies that fail too.
    fn repair_failures(
        &self,
        collection: &Collection,
        copies: &Copies,
        options: &RepairOptions,
        failures: Vec<Report>,
        control: &Control,
        sink: Sink,
    ) -> Result<BTreeSet<String>, Error> {
        if control.is_cancelled() {
            sink(failures);
            return Ok(BTreeSet::new());
        }
        // The audit has added to the open checks, so the ledger is asked afresh.
        let mut knowledge = self.knowledge_to_record(collection)?;
        let targets = self.repair_targets(collection, &mut knowledge, failures, control, sink)?;
        let run = RepairRun::new(self, &knowledge, copies, options);
        // A link is mended by the repair of the file that it leads to, so the links come last.
        let (links, others): (Vec<_>, Vec<_>) = targets.into_iter().partition(RepairTarget::is_link);
        let result = repair_all(&run, &others, control, sink);
        run.remove_unused_folders();
        result?;
        repair_all(&run, &links, control, sink)?;
        run.doubted_copies.audit(self, control)
    }
}

/// An `invalid` package has the members that it always had, so only the end of an archive can have rotted.
fn may_need_repair(report: &Report) -> bool {
    report.audit.verdict.is_some_and(|verdict| verdict <= Verdict::Changed)
        || report.errors().any(|error| matches!(error.code, Code::TrailingBytes | Code::EndMarkerMissing))
}

fn repair_all(run: &RepairRun, targets: &[RepairTarget], control: &Control, sink: Sink) -> Result<(), Error> {
    let mut is_settled = vec![false; targets.len()];
    let numbered: Vec<(usize, &RepairTarget)> = targets.iter().enumerate().collect();
    let workers = Workers { overlaps_waits: true, ..run.engine.workers(control) };
    // A fault goes into the log, since what was written before it must still be entered.
    let work = |(_, target): &(usize, &RepairTarget), meter: &Meter| {
        let mut log = RepairLog::default();
        if let Err(fault) = repair_one(run, target, &mut log, meter) {
            log.fail(fault);
        }
        if log.has_begun && log.reading.is_none() {
            match run.read_again(target, meter) {
                Ok(unjudged) => log.reading = Some(unjudged),
                Err(fault) => log.fail(fault),
            }
        }
        Ok(log)
    };
    workers.run(
        &numbered,
        |(_, target)| Load::at([&*target.package.key], target.size().unwrap_or(0)),
        work,
        |batch| {
            let mut logs = Vec::new();
            for finished in batch {
                let (index, target) = *finished.task;
                is_settled[index] = true;
                logs.push((target, finished.result.unwrap_or_else(RepairLog::of_fault)));
            }
            sink(entering::finish(run, logs)?);
            Ok(())
        },
    )?;
    let left_over = numbered.iter().filter(|(index, _)| !is_settled[*index]);
    sink(left_over.map(|(_, target)| target.report.clone()).collect());
    Ok(())
}

fn repair_one(
    run: &RepairRun,
    target: &RepairTarget,
    log: &mut RepairLog,
    meter: &Meter,
) -> Result<(), Fault> {
    if target.report.audit.verdict == Some(Verdict::Invalid) && !has_lost_its_crc32(target, meter)? {
        log.warn("nothing shows that it ever had other bytes");
        return Ok(());
    }
    if target.is_link() {
        return audit_link_again(run, target, log, meter);
    }
    if let Some(cause) = target.reason_to_skip(run.options) {
        log.warn(cause);
        return Ok(());
    }
    if let Some(folder) = target.bare_mount_point.as_ref().filter(|_| !run.options.is_confirmed) {
        let (folder, doubt) = (text::from_path(folder), object_url::doubt_about_emptiness(folder));
        log.refuse(format!("{folder} is empty or gone: {doubt} If so, --yes fills it"));
        return Ok(());
    }
    if let Some(cause) = run.copies.objection_to_writing(&target.package.key) {
        log.refuse(cause);
        return Ok(());
    }
    let baseline = run.baseline_members(target)?;
    if target.is_unpacked(baseline.as_ref()) {
        folder::repair(run, target, baseline.as_ref(), log, meter)
    } else {
        file::repair(run, target, baseline.as_ref(), log, meter)
    }
}

fn has_lost_its_crc32(target: &RepairTarget, meter: &Meter) -> Result<bool, Fault> {
    let Some(crc32) = target.trusted_state().and_then(|state| state.file_crc32) else { return Ok(false) };
    Ok(objection_to_bytes(&target.package.key, None, &[proof::crc32_digest(crc32)], meter)?.is_some())
}

/// Nothing is written through a link, since it may lead anywhere.
fn audit_link_again(
    run: &RepairRun,
    target: &RepairTarget,
    log: &mut RepairLog,
    meter: &Meter,
) -> Result<(), Fault> {
    let unjudged = run.read_again(target, meter)?;
    if run.objection_of_judge(&unjudged.reading)?.is_none() {
        log.reading = Some(unjudged);
        return Ok(());
    }
    let file = Location::of(&target.package.key).read_link().map_err(Fault::io)?;
    log.refuse(format!("it is a link to {}; repair that file", text::from_path(&file)));
    Ok(())
}
