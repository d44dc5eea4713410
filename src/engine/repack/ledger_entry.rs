//! A batch of migrations is entered in one transaction: first the audits of the sources, and then the events
//! that link each source to its zip. That link lets a later audit retire a source that has been deleted.

use super::migration::{FinishedMigration, MigratedSource, MigrationEnding, MigrationTask};
use crate::{
    engine::{
        error::Error, instance::Engine, knowledge::Knowledge, recording::Occasion, workers::FinishedTask,
    },
    ledger::{Event, EventFacts, EventKind, LedgerFault, Transaction},
    migrate::repack::ProvenZip,
    model::{Fingerprint, Outcome, Verdict},
    report::{Output, Report},
};

/// A migration whose report is yet to be finished.
struct PendingMigration<'a> {
    task: &'a MigrationTask<'a>,
    /// The report of a source that was not read. Any other source gets its report when its audit is entered.
    unread_report: Option<Report>,
    ending: MigrationEnding,
}

impl Engine {
    /// Enters a batch of migrations, and returns their reports.
    pub(super) fn record_migrations(
        &self,
        batch: Vec<FinishedTask<MigrationTask, FinishedMigration>>,
        knowledge: &Knowledge,
    ) -> Result<Vec<Report>, Error> {
        let mut readings = Vec::new();
        let mut all_pending = Vec::new();
        for FinishedTask { task, result } in batch {
            let FinishedMigration { source, ending } =
                result.unwrap_or_else(|fault| task.ended_by(fault, None));
            let mut unread_report = None;
            match source {
                MigratedSource::Read(reading) => readings.push(*reading),
                MigratedSource::Unread(report) => unread_report = Some(*report),
            }
            all_pending.push(PendingMigration { task, unread_report, ending });
        }
        let audit_reports = self.record_with(knowledge, readings, Occasion::AUDIT, |ledger| {
            for pending in &all_pending {
                enter_migration(ledger, pending.task, &pending.ending)?;
            }
            Ok(())
        })?;
        // The audits' reports are in the order of the sources that were read.
        let mut audit_reports = audit_reports.into_iter();
        let mut reports = Vec::new();
        for PendingMigration { task, unread_report, ending } in all_pending {
            let report = unread_report.or_else(|| audit_reports.next()).unwrap_or_default();
            reports.push(finish_report(report, task, ending));
        }
        Ok(reports)
    }
}

fn finish_report(mut report: Report, task: &MigrationTask, ending: MigrationEnding) -> Report {
    report.amend(|judgement| judgement.with_outcome(ending.outcome, ending.remarks));
    report.rank = task.planned.report.rank;
    let (Some(zip), Some(path)) = (ending.zip, task.planned.output.clone()) else { return report };
    report.with_output(Output { only_in_receipt: zip.only_in_receipt, ..Output::new(path, Some(zip.size)) })
}

/// Lets a proven zip inherit its source's history, unless an earlier run has entered that already.
fn enter_migration(
    ledger: &Transaction,
    task: &MigrationTask,
    ending: &MigrationEnding,
) -> Result<(), LedgerFault> {
    let Some(zip) = &ending.zip else { return Ok(()) };
    let is_new = ending.outcome == Outcome::Repacked;
    let zip_content = baseline_of(zip);
    if !is_new && is_on_record(ledger, task, zip_content)? {
        return Ok(());
    }
    if let Some(content) = &zip_content {
        ledger.store_inventory(content, &zip.inventory)?;
    }
    let source_key = &task.planned.package.key;
    let migrated_to = Event {
        other_path: Some(task.zip_key.clone()),
        content: zip.source_content,
        facts: EventFacts { zip_content, ..EventFacts::default() },
        ..Event::new(source_key, EventKind::MigratedTo)
    };
    let migrated_from = Event {
        other_path: Some(source_key.clone()),
        content: zip_content,
        size: zip.size,
        verdict: if zip_content.is_none() { Some(Verdict::Damaged) } else { None },
        facts: EventFacts {
            is_new,
            is_vouched_for: true,
            file_crc32: zip.file_crc32,
            ..EventFacts::default()
        },
        ..Event::new(&task.zip_key, EventKind::MigratedFrom)
    };
    ledger.append_all(&[migrated_to, migrated_from])
}

/// A zip of what could be saved of a damaged source gets no baseline.
fn baseline_of(zip: &ProvenZip) -> Option<Fingerprint> {
    if zip.source_content.is_some() { Some(zip.inventory.fingerprint()) } else { None }
}

/// Whether the ledger knows both the source and this very zip, and links them.
fn is_on_record(
    ledger: &Transaction,
    task: &MigrationTask,
    zip_content: Option<Fingerprint>,
) -> Result<bool, LedgerFault> {
    let Some(source) = ledger.state(&task.planned.package.key)? else { return Ok(false) };
    let is_linked = source.successor.as_ref() == Some(&task.zip_key) && source.zip_content == zip_content;
    Ok(source.is_known() && is_linked && ledger.state(&task.zip_key)?.is_some_and(|zip| zip.is_known()))
}
