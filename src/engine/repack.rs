//! Migrates a collection.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    Collection, Engine, Error, RepackOptions, Sink, deliver,
    discover::{keep_out, require_packages},
    item::Item,
    knowledge::Knowledge,
    plan::Step,
    reading::{Attempt, Read},
    recording::Occasion,
    workers::{Workers, dominant_first},
};
use crate::{
    audit::Examined,
    judge::{self, Content, Judgement, Memory, Purpose, Reading},
    ledger::{Event, EventKind, Facts, LedgerFault, Transaction},
    migrate::repack::{self, Job, Outcome as Migration, Proven, Referee, Settings},
    model::{Code, Fault, FaultKind, Finding, Fingerprint, Outcome, Verdict},
    report::{Coverage, Identity, Output, Report, Summary},
    standard::receipt,
    store::Location,
    threads::{Control, Meter},
};

/// One package's migration, with all that was looked up for it beforehand.
struct Task<'a> {
    step: Step<'a>,
    memory: Memory,
    /// The absolute path by which the ledger knows the zip.
    zip: PathBuf,
    is_zip_expected: bool,
}

struct Done {
    source: Source,
    outcome: Outcome,
    remarks: Vec<Finding>,
    proven: Option<Proven>,
}

enum Source {
    /// It was audited on the way, which is entered in the ledger.
    Read(Box<Read>),
    /// It was only compared with its receipt, or not opened at all.
    Unread(Box<Report>),
}

impl Engine {
    /// Migrates each package that is not yet a zip to a proven zip with a receipt.
    pub fn repack(
        &self,
        collection: &Collection,
        options: &RepackOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        require_packages(collection)?;
        keep_out(collection, &options.to, "the output")?;
        let mut summary = Summary {
            passed_over: collection.all_but_packages(),
            excluded: collection.excluded,
            ..Summary::default()
        };
        let mut knowledge = if options.dry_run {
            self.knowledge_to_consult(collection)
        } else {
            self.knowledge_to_record(collection)
        }?;
        if options.dry_run {
            summary.free_space = Some(Location::of(&options.to).free_space().unwrap_or(0));
        } else {
            Location::of(&options.to).make_writable_folder().map_err(|error| {
                Error::about(&options.to, format!("the output cannot be written: {error}"))
            })?;
        }
        let items: Vec<Item> = collection.packages.iter().map(Item::Package).collect();
        self.meet_items(&mut knowledge, collection, &items, control)?;
        let (settled, steps): (Vec<Step>, Vec<Step>) = self
            .plan(collection, &knowledge, options, control)?
            .into_iter()
            .partition(|step| step.report.outcome().is_some());
        deliver(settled.into_iter().map(Step::into_report).collect(), &mut summary, sink);
        let new_folders = folders_to_make(&steps);
        let mut tasks = self.tasks(steps, &knowledge, options)?;
        let workers = Workers { overlaps_waits: true, ..self.workers(control) };
        dominant_first(&mut tasks, |task| task.step.package.size(), &workers.cores);
        // The source is read once, and its zip, of about its size, is read back.
        let left_over = workers.run(
            &tasks,
            |task| task.step.package.size().saturating_mul(2),
            |task, meter| self.migrate(task, &knowledge, options, meter),
            |batch| {
                deliver(self.record_migrations(batch, &knowledge)?, &mut summary, sink);
                Ok(())
            },
        );
        // A refusal leaves nothing behind. Folders that hold something stay.
        new_folders.iter().rev().for_each(|folder| _ = Location::of(folder).remove_empty_folder());
        Ok(Summary { left_over: left_over? as u64, interrupted: control.is_cancelled(), ..summary })
    }

    /// The ledger is asked now, so that no worker has to wait for it while it is being written to.
    fn tasks<'a>(
        &self,
        steps: Vec<Step<'a>>,
        knowledge: &Knowledge,
        options: &RepackOptions,
    ) -> Result<Vec<Task<'a>>, Error> {
        let to = self.known_name(&options.to);
        let task = |step: Step<'a>| {
            let zip = step.output_key(&options.to, &to);
            let memory = knowledge.ask(|ledger| knowledge.recall_place(ledger, &step.package.key))?;
            let is_zip_expected = knowledge.ask(|ledger| knowledge.expected_at(ledger, &zip))?.is_some();
            Ok(Task { step, memory, zip, is_zip_expected })
        };
        steps.into_iter().map(task).collect()
    }

    fn migrate(
        &self,
        task: &Task,
        knowledge: &Knowledge,
        options: &RepackOptions,
        meter: &Meter,
    ) -> Result<Done, Fault> {
        let package = task.step.package;
        let known = task.memory.state.as_ref().filter(|state| state.baseline.is_some());
        let attempt = Attempt::new(package, knowledge, known.map(|state| state.algorithms));
        let referee = Migrating { task, knowledge, attempt: &attempt, meter, reading: RefCell::default() };
        let (migration, examined) = repack::repack(&Job {
            subject: &package.subject()?,
            options: self.options(&attempt),
            settings: Settings {
                keep_last: options.keep_last,
                keep_damaged: options.keep_damaged,
                smallest: options.smallest,
                strip: task.step.strip.clone(),
            },
            output: task.step.output.as_deref().unwrap_or(Path::new("")),
            meter,
            has_outside_checks: attempt.has_outside_checks(),
            referee: &referee,
        });
        let read = referee
            .reading
            .take()
            .zip(examined)
            .map(|(reading, examined)| self.finish_reading(package, reading, examined));
        let source = |unread: &dyn Fn() -> Report, read: Option<Read>| match read {
            Some(read) => Source::Read(Box::new(read)),
            None => Source::Unread(Box::new(unread())),
        };
        let planned = || task.step.report.clone();
        let done = |source, outcome, mut proven: Proven| {
            let mut remarks = std::mem::take(&mut proven.remarks);
            remarks.extend(package.beside().whole.iter().map(|line| {
                let message = "this record names the old container, and does not fit the zip";
                line.claim().place.finding(line.record.name(), Code::StaleRecord, message)
            }));
            Done { source, outcome, remarks, proven: Some(proven) }
        };
        Ok(match migration {
            Migration::Failed(fault) if fault.is_cancelled() => return Err(fault),
            Migration::Failed(fault) => failure(task, knowledge, read, fault),
            Migration::Refused(remarks) => {
                Done { source: source(&planned, read), outcome: Outcome::Refused, remarks, proven: None }
            }
            Migration::Repacked(proven) => done(source(&planned, read), Outcome::Repacked, proven),
            Migration::DoneBefore(proven, receipt, judgement) => done(
                source(&|| described_by(&receipt, planned()).with(judgement.clone()), read),
                Outcome::DoneBefore,
                proven,
            ),
        })
    }

    fn record_migrations(
        &self,
        batch: Vec<(&Task, Result<Done, Fault>)>,
        knowledge: &Knowledge,
    ) -> Result<Vec<Report>, Error> {
        let (mut reads, mut endings) = (Vec::new(), Vec::new());
        for (task, result) in batch {
            let Done { source, outcome, remarks, proven } =
                result.unwrap_or_else(|fault| failure(task, knowledge, None, fault));
            let unread = match source {
                Source::Read(read) => {
                    reads.push(*read);
                    None
                }
                Source::Unread(report) => Some(*report),
            };
            endings.push((task, unread, outcome, remarks, proven));
        }
        let enter_migrations = |ledger: &Transaction| {
            for (task, _, outcome, _, proven) in &endings {
                proven.iter().try_for_each(|proven| {
                    enter_migration(ledger, task, proven, *outcome == Outcome::Repacked)
                })?;
            }
            Ok(())
        };
        let mut audited = self.record(knowledge, reads, Occasion::AUDIT, enter_migrations)?.into_iter();
        let mut reports = Vec::new();
        for (task, unread, outcome, remarks, proven) in endings {
            let mut report = unread.or_else(|| audited.next()).unwrap_or_default();
            report.amend(|judgement| judgement.with_outcome(outcome, remarks));
            report.rank = task.step.report.rank;
            if let (Some(proven), Some(path)) = (proven, task.step.output.clone()) {
                let output =
                    Output { path, size: Some(proven.size), only_in_receipt: proven.only_in_receipt };
                report = report.with_output(output);
            }
            reports.push(report);
        }
        Ok(reports)
    }
}

/// Answers a migration's questions from the ledger.
struct Migrating<'a> {
    task: &'a Task<'a>,
    knowledge: &'a Knowledge,
    attempt: &'a Attempt<'a>,
    meter: &'a Meter,
    /// The source's, once it has been audited.
    reading: RefCell<Option<Reading>>,
}

impl Migrating<'_> {
    fn judge_reading(&self, reading: &Reading) -> Result<Judgement, Fault> {
        if self.knowledge.is_complete(&self.task.memory, reading) {
            return Ok(judge::judge(reading, &self.task.memory, Purpose::Audit));
        }
        self.knowledge
            .judge(reading, self.attempt.package.status().map(|status| status.id))
            .map_err(Fault::output)
    }
}

impl Referee for Migrating<'_> {
    fn judge(&self, source: &Examined) -> Result<Judgement, Fault> {
        let reading = self.attempt.reading_of(source, self.meter);
        let judgement = self.judge_reading(&reading);
        self.reading.replace(Some(reading));
        judgement
    }

    fn judge_by_receipt(&self, source: &receipt::Source) -> Result<Judgement, Fault> {
        let mut reading = self.attempt.begun();
        reading.content = source.sound_content().map_or(Content::Unknown, Content::Fingerprint);
        reading.audit.findings = source.findings.clone();
        reading.audit.is_complete = source.verdict == Verdict::Intact;
        self.judge_reading(&reading)
    }

    fn objection_to(&self, content: Option<&Fingerprint>) -> Result<Option<Finding>, Fault> {
        if !self.task.is_zip_expected {
            return Ok(None);
        }
        self.knowledge
            .objection_to_writing(&self.task.zip, content, Some(&self.task.step.package.key))
            .map_err(Fault::output)
    }
}

/// The source is byte for byte what it was, so what the receipt says of it still holds.
fn described_by(source: &receipt::Source, mut report: Report) -> Report {
    report.identity = Identity {
        standards: source.standards.clone(),
        id: source.id.clone(),
        name: source.package_name.clone(),
        title: source.title.clone(),
        members: Some(source.members),
        bytes: Some(source.bytes),
        ..report.identity
    };
    report.audit.coverage = Some(Coverage { content: source.content, verified: source.verified });
    report
}

/// A fault in writing is a failure of ours. Any other is the source's, and so a refusal.
fn failure(task: &Task, knowledge: &Knowledge, read: Option<Read>, fault: Fault) -> Done {
    if matches!(fault.kind, FaultKind::Output | FaultKind::Internal) {
        let source = read.map_or_else(
            || Source::Unread(Box::new(task.step.report.clone())),
            |read| Source::Read(Box::new(read)),
        );
        return Done { source, outcome: Outcome::Failed, remarks: vec![fault.into()], proven: None };
    }
    let source = Source::Read(Box::new(Attempt::new(task.step.package, knowledge, None).ended_by(fault)));
    Done {
        source,
        outcome: Outcome::Refused,
        remarks: vec![Finding::new(Code::Refused, "the source cannot be read")],
        proven: None,
    }
}

/// Lets a proven zip inherit its source's history, unless that is on record already.
fn enter_migration(
    ledger: &Transaction,
    task: &Task,
    proven: &Proven,
    is_new: bool,
) -> Result<(), LedgerFault> {
    let (source, zip) = (&task.step.package.key, &task.zip);
    // A zip of what could be saved of a damaged source is no baseline.
    let zip_content = proven.source_content.map(|_| proven.inventory.fingerprint());
    let is_on_record = ledger.state(source)?.is_some_and(|state| {
        state.is_known() && state.successor.as_ref() == Some(zip) && state.zip_content == zip_content
    }) && ledger.state(zip)?.is_some_and(|state| state.is_known());
    if is_on_record && !is_new {
        return Ok(());
    }
    zip_content.iter().try_for_each(|content| ledger.store_inventory(content, &proven.inventory))?;
    let migrated_to = Event {
        other_path: Some(zip.clone()),
        content: proven.source_content,
        facts: Facts { zip_content, ..Facts::default() },
        ..Event::new(source, EventKind::MigratedTo)
    };
    let migrated_from = Event {
        other_path: Some(source.clone()),
        content: zip_content,
        size: proven.size,
        verdict: zip_content.is_none().then_some(Verdict::Damaged),
        facts: Facts { is_new, is_vouched_for: true, ..Facts::default() },
        ..Event::new(zip, EventKind::MigratedFrom)
    };
    ledger.append_all(&[migrated_to, migrated_from])
}

/// The folders that these outputs need and that do not exist yet, each after its parent.
fn folders_to_make(steps: &[Step]) -> BTreeSet<PathBuf> {
    let folders: BTreeSet<&Path> = steps.iter().filter_map(|step| step.output.as_ref()?.parent()).collect();
    let missing = folders
        .into_iter()
        .flat_map(|folder| folder.ancestors().take_while(|folder| Location::of(folder).is_gone()));
    missing.map(PathBuf::from).collect()
}
