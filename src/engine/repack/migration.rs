//! A worker migrates one package at a time. The zip is written and proven in `migrate`, which knows no
//! ledger, so the referee here has the source judged before its zip is kept.
//!
//! A worker enters nothing. The ledger is asked beforehand where that is possible, so that a worker seldom
//! has to wait while a batch is being written.

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
};

use super::{options::RepackOptions, planned_migration::PlannedMigration};
use crate::{
    audit::Examined,
    collection::Package,
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        known_baseline::KnownBaseline,
        reading::{PreparedReading, UnjudgedReading},
    },
    judge::{self, Judgement, LedgerKnowledge, Purpose, ReadContent, Reading},
    migrate::repack::{self, ProvenZip, RepackJob, RepackReferee, RepackSettings},
    model::{Code, Fault, FaultKind, Finding, Fingerprint, Outcome, Verdict},
    report::{Coverage, Identity, Report},
    standard::receipt,
    threads::Meter,
};

/// One package's migration, with all that was looked up for it beforehand.
pub struct MigrationTask<'c> {
    pub planned: PlannedMigration<'c>,
    pub zip_key: PathBuf,
    /// What the ledger knows of the source by its path.
    known: LedgerKnowledge,
    /// The ledger expects something at the zip's path, which the zip must not replace with other content.
    is_zip_expected: bool,
}

/// What a worker has made of a task.
pub struct FinishedMigration {
    pub source: MigratedSource,
    pub ending: MigrationEnding,
}

/// What is known of the source after its migration.
pub enum MigratedSource {
    /// The source was audited on the way, and that audit is to be entered in the ledger.
    Read(Box<UnjudgedReading>),
    /// The source was only compared with its receipt, or was not opened at all.
    Unread(Box<Report>),
}

pub struct MigrationEnding {
    pub outcome: Outcome,
    pub remarks: Vec<Finding>,
    /// The zip, if it was made by this run or an earlier one.
    pub zip: Option<ProvenZip>,
}

impl MigrationEnding {
    fn without_zip(outcome: Outcome, remarks: Vec<Finding>) -> Self {
        Self { outcome, remarks, zip: None }
    }

    fn with_zip(outcome: Outcome, mut zip: ProvenZip, source: &Package) -> Self {
        let mut remarks = std::mem::take(&mut zip.remarks);
        for line in &source.outside_claims().whole {
            let message = "this record names the old container, and does not fit the zip";
            remarks.push(line.claim().place.finding(line.record.name(), Code::StaleRecord, message));
        }
        Self { outcome, remarks, zip: Some(zip) }
    }
}

impl MigrationTask<'_> {
    /// Returns the source by its reading, or else by the report of the plan.
    fn source(&self, reading: Option<UnjudgedReading>) -> MigratedSource {
        match reading {
            Some(reading) => MigratedSource::Read(Box::new(reading)),
            None => MigratedSource::Unread(Box::new(self.planned.report.clone())),
        }
    }

    /// A fault in writing, or a bug, is a failure of ours. Any other fault is the source's, and so a refusal.
    pub fn ended_by(&self, fault: Fault, reading: Option<UnjudgedReading>) -> FinishedMigration {
        if matches!(fault.kind, FaultKind::Output | FaultKind::Internal) {
            let ending = MigrationEnding::without_zip(Outcome::Failed, vec![fault.into()]);
            return FinishedMigration { source: self.source(reading), ending };
        }
        let unreadable = UnjudgedReading::of_unreadable(self.planned.package, fault);
        let refusal = Finding::new(Code::Refused, "the source cannot be read");
        let ending = MigrationEnding::without_zip(Outcome::Refused, vec![refusal]);
        FinishedMigration { source: MigratedSource::Read(Box::new(unreadable)), ending }
    }

    /// Sorts out what `migrate` has returned. This fails only if the job was cancelled.
    fn finish(
        &self,
        outcome: repack::RepackOutcome,
        reading: Option<UnjudgedReading>,
    ) -> Result<FinishedMigration, Fault> {
        let package = self.planned.package;
        match outcome {
            repack::RepackOutcome::Failed(fault) if fault.is_cancelled() => Err(fault),
            repack::RepackOutcome::Failed(fault) => Ok(self.ended_by(fault, reading)),
            repack::RepackOutcome::Refused(remarks) => {
                let ending = MigrationEnding::without_zip(Outcome::Refused, remarks);
                Ok(FinishedMigration { source: self.source(reading), ending })
            }
            repack::RepackOutcome::Repacked(zip) => {
                let ending = MigrationEnding::with_zip(Outcome::Repacked, zip, package);
                Ok(FinishedMigration { source: self.source(reading), ending })
            }
            repack::RepackOutcome::DoneBefore(zip, receipt, judgement) => {
                let source = match self.source(reading) {
                    MigratedSource::Unread(report) => {
                        MigratedSource::Unread(Box::new(described_by(&receipt, *report).with(judgement)))
                    }
                    read => read,
                };
                let ending = MigrationEnding::with_zip(Outcome::DoneBefore, zip, package);
                Ok(FinishedMigration { source, ending })
            }
        }
    }
}

impl Engine {
    pub(super) fn migration_tasks<'c>(
        &self,
        plan: Vec<PlannedMigration<'c>>,
        knowledge: &Knowledge,
        options: &RepackOptions,
    ) -> Result<Vec<MigrationTask<'c>>, Error> {
        let to_key = self.key_of(&options.to);
        let mut tasks = Vec::new();
        for planned in plan {
            let zip_key = planned.output_key(&options.to, &to_key);
            let known = knowledge.ask(|ledger| knowledge.recall_place(ledger, &planned.package.key))?;
            let is_zip_expected = knowledge.ask(|ledger| knowledge.expected_at(ledger, &zip_key))?.is_some();
            tasks.push(MigrationTask { planned, zip_key, known, is_zip_expected });
        }
        Ok(tasks)
    }

    pub(super) fn migrate(
        &self,
        task: &MigrationTask,
        knowledge: &Knowledge,
        options: &RepackOptions,
        meter: &Meter,
    ) -> Result<FinishedMigration, Fault> {
        let package = task.planned.package;
        let baseline = task.known.state.as_ref().and_then(KnownBaseline::of);
        let prepared = PreparedReading::with_baseline(package, knowledge, baseline);
        let referee =
            LedgerRepackReferee { task, knowledge, prepared: &prepared, meter, reading: RefCell::default() };
        let (outcome, examined) = repack::repack(&RepackJob {
            subject: &package.subject()?,
            options: self.audit_options_for(&prepared),
            settings: RepackSettings {
                keep_last: options.keep_last,
                keep_damaged: options.keep_damaged,
                smallest: options.smallest,
                wrapper_folder: task.planned.wrapper_folder.clone(),
            },
            output: task.planned.output.as_deref().unwrap_or(Path::new("")),
            meter,
            has_outside_checks: prepared.has_outside_checks(),
            referee: &referee,
        });
        let reading = match (referee.reading.take(), examined) {
            (Some(reading), Some(examined)) => Some(self.finish_reading(package, reading, examined)),
            _ => None,
        };
        task.finish(outcome, reading)
    }
}

/// Answers a migration's questions from the ledger.
struct LedgerRepackReferee<'a> {
    task: &'a MigrationTask<'a>,
    knowledge: &'a Knowledge,
    prepared: &'a PreparedReading<'a>,
    meter: &'a Meter,
    /// The reading of the source, once the source has been audited.
    reading: RefCell<Option<Reading>>,
}

impl LedgerRepackReferee<'_> {
    fn judge_reading(&self, reading: &Reading) -> Result<Judgement, Fault> {
        if self.knowledge.is_complete(&self.task.known, reading) {
            return Ok(judge::judge(reading, &self.task.known, Purpose::Audit));
        }
        let file = self.prepared.package.status().map(|status| status.id);
        self.knowledge.judge(reading, file).map_err(Fault::output)
    }
}

impl RepackReferee for LedgerRepackReferee<'_> {
    fn judge(&self, source: &Examined) -> Result<Judgement, Fault> {
        let reading = self.prepared.reading_of(source, self.meter);
        let judgement = self.judge_reading(&reading);
        self.reading.replace(Some(reading));
        judgement
    }

    fn judge_by_receipt(&self, source: &receipt::Source) -> Result<Judgement, Fault> {
        let mut reading = self.prepared.blank_reading();
        reading.content = source.sound_content().map_or(ReadContent::Unknown, ReadContent::Fingerprint);
        reading.audit.findings = source.findings.clone();
        reading.audit.is_complete = source.verdict == Verdict::Intact;
        self.judge_reading(&reading)
    }

    fn objection_to(&self, content: Option<&Fingerprint>) -> Result<Option<Finding>, Fault> {
        if !self.task.is_zip_expected {
            return Ok(None);
        }
        let source = &self.task.planned.package.key;
        self.knowledge.objection_to_writing(&self.task.zip_key, content, Some(source)).map_err(Fault::output)
    }
}

/// Fills in a report from a receipt. The source is byte for byte what it was, so what the receipt says still
/// holds.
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
