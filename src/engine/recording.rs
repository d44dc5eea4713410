//! Readings and absences go to the judge with what the ledger knows of them, and the judge's events are
//! entered in the ledger. A batch of readings is judged and entered in one transaction, so each reading is
//! held to the ledger as it is at that moment.

use jiff::Timestamp;

use super::{error::Error, instance::Engine, knowledge::Knowledge, reading::UnjudgedReading};
use crate::{
    collection::Package,
    container::Container,
    judge::{self, Absence, Judgement, LedgerKnowledge, Purpose, Reading},
    ledger::{CatalogueEntry, Details, EventKind, LedgerFault, Transaction},
    model::{Outcome, Verdict},
    report::Report,
};

/// Why readings and absences are entered.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub purpose: Purpose,
    /// The reason that the user gave, for the history.
    pub reason: Option<&'a str>,
}

impl Occasion<'_> {
    pub const AUDIT: Self = Self { purpose: Purpose::Audit, reason: None };

    /// Returns the details for an event that has nothing to tell but the user's reason.
    pub fn details(&self) -> Details {
        Details { reason: self.reason.map(String::from), ..Details::default() }
    }
}

impl Engine {
    /// Judges readings and enters them in one transaction. Returns their reports, in the same order.
    pub(super) fn record(
        &self,
        knowledge: &Knowledge,
        readings: Vec<UnjudgedReading>,
        occasion: Occasion,
    ) -> Result<Vec<Report>, Error> {
        self.record_with(knowledge, readings, occasion, |_| Ok(()))
    }

    /// Like [`Self::record`], and runs `enter_more` at the end of the same transaction.
    pub(super) fn record_with(
        &self,
        knowledge: &Knowledge,
        mut readings: Vec<UnjudgedReading>,
        occasion: Occasion,
        enter_more: impl FnOnce(&Transaction) -> Result<(), LedgerFault>,
    ) -> Result<Vec<Report>, Error> {
        let Some(ledger) = self.writable_ledger()? else {
            let reports =
                readings.into_iter().map(|unjudged| unjudged.judge_without_ledger(occasion.purpose));
            return Ok(reports.collect());
        };
        let entries: Vec<CatalogueEntry> =
            readings.iter_mut().filter_map(|unjudged| unjudged.catalogue_entry.take()).collect();
        std::thread::scope(|scope| {
            // The catalogue is written while the ledger waits for the disk. It is only a cache, so the job
            // goes on if no thread can be started.
            let _ = std::thread::Builder::new().spawn_scoped(scope, || self.store_in_catalogue(&entries));
            let reports = ledger.write(&knowledge.run, |ledger| {
                let mut reports = Vec::with_capacity(readings.len());
                for unjudged in readings {
                    reports.push(judge_and_enter(ledger, knowledge, unjudged, occasion)?);
                }
                knowledge.save_relocations(ledger)?;
                enter_more(ledger)?;
                Ok(reports)
            })?;
            Ok(reports)
        })
    }

    /// Judges a reading for a command that is no audit. The ledger is written to only for a failure that it
    /// does not know of, since a failure must not be forgotten.
    pub(super) fn judge_and_keep_failures(
        &self,
        knowledge: &Knowledge,
        unjudged: &UnjudgedReading,
    ) -> Result<Judgement, Error> {
        let judgement = knowledge.judge(&unjudged.reading, unjudged.file)?;
        if self.settings.ledger.is_some() && is_new_failure(&judgement, &unjudged.reading, knowledge)? {
            let copy = UnjudgedReading {
                reading: unjudged.reading.clone(),
                report: unjudged.report.clone(),
                catalogue_entry: None,
                file: unjudged.file,
            };
            // The command has failed the package already, and a ledger that is read-only must not hide that.
            let _ = self.record(knowledge, vec![copy], Occasion::AUDIT);
        }
        Ok(judgement)
    }
}

/// Whether a check has failed for the first time, or wrong bytes were found in what `status` would go on
/// counting as a good copy.
fn is_new_failure(judgement: &Judgement, reading: &Reading, knowledge: &Knowledge) -> Result<bool, Error> {
    if judgement.has_new_failure() {
        return Ok(true);
    }
    if !matches!(judgement.verdict, Some(Verdict::Damaged | Verdict::Changed)) {
        return Ok(false);
    }
    let state = knowledge.state_of(&reading.key)?;
    Ok(state.is_some_and(|state| state.is_known() && !state.verdict.is_some_and(Verdict::is_failure)))
}

fn judge_and_enter(
    ledger: &Transaction,
    knowledge: &Knowledge,
    unjudged: UnjudgedReading,
    occasion: Occasion,
) -> Result<Report, LedgerFault> {
    let UnjudgedReading { mut reading, report, file, .. } = unjudged;
    reading.finished = Timestamp::now();
    let known = knowledge.recall_and_trace(ledger, &reading, file, occasion.purpose)?;
    let judgement = judge::judge(&reading, &known, occasion.purpose);
    enter_reading(ledger, &reading, known, judgement, report, occasion.reason)
}

/// Enters the events of a reading's judgement, and returns the finished report.
pub fn enter_reading(
    ledger: &Transaction,
    reading: &Reading,
    known: LedgerKnowledge,
    mut judgement: Judgement,
    report: Report,
    reason: Option<&str>,
) -> Result<Report, LedgerFault> {
    let mut events = std::mem::take(&mut judgement.events);
    let mut report = report.audited(judgement);
    let has_failed = report.audit.verdict.is_some_and(Verdict::is_failure);
    if has_failed && report.identity.container == Some(Container::Folder) {
        report.audit.members_of_folder = reading.inventory().cloned();
    }
    // The last event is the one about the package itself.
    let Some(own_event) = events.pop() else { return Ok(report) };
    let old_baseline = known.state.as_ref().and_then(|state| state.baseline);
    if let Some(content) = own_event.content
        && let Some(inventory) = reading.inventory()
        && old_baseline != Some(content)
    {
        ledger.store_inventory(&content, inventory)?;
    }
    let is_accepted = report.outcome() == Some(Outcome::Accepted);
    let reason = if is_accepted { reason.map(String::from) } else { None };
    let details = Details { reason, ..report.details() };
    if events.is_empty() {
        // The known state is still current, so the ledger need not read it again.
        ledger.append_after(known.state, &own_event, &details)?;
        return Ok(report);
    }
    let reason_only = Details { reason: details.reason.clone(), ..Details::default() };
    for event in &events {
        ledger.append(event, &reason_only)?;
    }
    ledger.append(&own_event, &details)?;
    Ok(report)
}

/// What the user is told of an absence.
pub enum SettledAbsence {
    /// The absence gets a row.
    Reported(Box<Report>),
    /// The package's zip stands in for it. The summary counts such packages.
    RetiredAsMigrated,
    /// There is nothing to tell here, as when the row of the new path tells of a move.
    Unreported,
}

/// Judges an absence, and enters the events if there is a ledger.
pub fn enter_absence(
    ledger: Option<&Transaction>,
    package: &Package,
    absence: &Absence,
    occasion: Occasion,
) -> Result<SettledAbsence, LedgerFault> {
    let mut judgement = judge::judge_absence(absence, occasion.purpose);
    let mut events = std::mem::take(&mut judgement.events);
    if judgement.verdict.is_none() && judgement.outcome.is_none() {
        if let Some(ledger) = ledger {
            ledger.append_all(&events)?;
        }
        let is_migrated = events.iter().any(|event| event.kind == EventKind::RetiredMigrated);
        return Ok(if is_migrated { SettledAbsence::RetiredAsMigrated } else { SettledAbsence::Unreported });
    }
    let mut report = package.blank_report().audited(judgement);
    if let Some(ledger) = ledger {
        if !absence.is_loose {
            report.identity.id = ledger.last_id(&package.key)?;
        }
        let own_event = events.pop_if(|event| event.path == package.key);
        ledger.append_all(&events)?;
        if let Some(own_event) = own_event {
            let is_retired = own_event.kind == EventKind::Retire;
            let reason = if is_retired { occasion.reason.map(String::from) } else { None };
            ledger.append(&own_event, &Details { reason, ..report.details() })?;
        }
    }
    Ok(SettledAbsence::Reported(Box::new(report)))
}
