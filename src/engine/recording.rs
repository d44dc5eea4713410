//! Takes readings to the judge, with what the ledger knows of each, and enters what comes of that.

use jiff::Timestamp;

use super::{Engine, Error, knowledge::Knowledge, reading::Read};
use crate::{
    judge::{self, Judgement, Memory, Purpose, Reading},
    ledger::{Details, Entry, LedgerFault, Transaction},
    model::Outcome,
    report::Report,
};

/// Why readings are entered.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub purpose: Purpose,
    /// What the user said, for the history.
    pub reason: Option<&'a str>,
}

impl Occasion<'_> {
    pub const AUDIT: Self = Self { purpose: Purpose::Audit, reason: None };
}

impl Engine {
    /// Judges readings and enters them, with whatever `more` adds, in one transaction. Returns their reports.
    pub(super) fn record(
        &self,
        knowledge: &Knowledge,
        mut reads: Vec<Read>,
        occasion: Occasion,
        more: impl FnOnce(&Transaction) -> Result<(), LedgerFault>,
    ) -> Result<Vec<Report>, Error> {
        let Some(ledger) = self.ledger()? else {
            let without_memory = |read: Read| {
                read.report.audited(judge::judge(&read.reading, &Memory::default(), occasion.purpose))
            };
            return Ok(reads.into_iter().map(without_memory).collect());
        };
        let entries: Vec<Entry> = reads.iter_mut().filter_map(|read| read.entry.take()).collect();
        std::thread::scope(|scope| {
            // The catalogue is written while the ledger waits for the disk.
            let _ = std::thread::Builder::new().spawn_scoped(scope, || self.cache(&entries));
            let reports = ledger.write(&knowledge.run, |ledger| {
                let mut reports = Vec::with_capacity(reads.len());
                for Read { mut reading, report, file, .. } in reads {
                    reading.finished = Timestamp::now();
                    let memory = knowledge.recall_and_trace(ledger, &reading, file, occasion.purpose)?;
                    let judgement = judge::judge(&reading, &memory, occasion.purpose);
                    reports.push(enter(ledger, &reading, memory, judgement, report, occasion.reason)?);
                }
                knowledge.save(ledger)?;
                more(ledger).map(|()| reports)
            });
            Ok(reports?)
        })
    }

    /// Judges a reading for a command that is no audit. The ledger is written to only if a check fails that it
    /// does not know to fail, since that must not be forgotten.
    pub(super) fn consult_judge(&self, knowledge: &Knowledge, read: &Read) -> Result<Judgement, Error> {
        let judgement = knowledge.judge(&read.reading, read.file)?;
        if judgement.has_new_failure() && self.settings.ledger.is_some() {
            let copy = Read {
                reading: read.reading.clone(),
                report: read.report.clone(),
                entry: None,
                file: read.file,
            };
            // The command has failed the package already, and a ledger that is read-only must not hide that.
            let _ = self.record(knowledge, vec![copy], Occasion::AUDIT, |_| Ok(()));
        }
        Ok(judgement)
    }
}

/// Enters the events of a judgement, and returns the finished report.
pub fn enter(
    ledger: &Transaction,
    reading: &Reading,
    memory: Memory,
    mut judgement: Judgement,
    report: Report,
    reason: Option<&str>,
) -> Result<Report, LedgerFault> {
    let mut events = std::mem::take(&mut judgement.events);
    let report = report.audited(judgement);
    let Some(last) = events.pop() else { return Ok(report) };
    if let Some((content, inventory)) = last.content.zip(reading.inventory())
        && memory.state.as_ref().is_none_or(|state| state.baseline != Some(content))
    {
        ledger.store_inventory(&content, inventory)?;
    }
    let reason = reason.filter(|_| report.outcome() == Some(Outcome::Accepted)).map(String::from);
    let details = Details { reason, ..report.details() };
    if events.is_empty() {
        ledger.append_after(memory.state, &last, &details)?;
    } else {
        let of_others = Details { reason: details.reason.clone(), ..Details::default() };
        events.iter().try_for_each(|event| ledger.append(event, &of_others))?;
        ledger.append(&last, &details)?;
    }
    Ok(report)
}
