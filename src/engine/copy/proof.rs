//! A copy is audited in the place of its source: with the source's key, records, open checks and baseline.
//! If it also has the digest that was taken while the source was read, that one audit speaks for both.
//!
//! Only where the two differ is the source audited itself, to learn which side is at fault.

use std::path::Path;

use super::{ending::Ending, options::CopyOptions, plan::CopyItem, replica::Replica};
use crate::{
    engine::{
        instance::Engine,
        knowledge::Knowledge,
        reading::{PreparedReading, UnjudgedReading},
    },
    judge::{self, LedgerKnowledge, Purpose},
    ledger::{LedgerFault, Transaction},
    migrate::{
        quarantine::Quarantine,
        replica::{Original, Stage},
        staged_copy::read_back_differs,
    },
    model::{Fault, FaultKind, Stamp},
    threads::Meter,
};

/// What the workers of one run share.
pub struct Copier<'a> {
    pub engine: &'a Engine,
    pub knowledge: &'a Knowledge,
    pub options: &'a CopyOptions,
    pub replica: &'a Replica<'a>,
    pub quarantine: Quarantine,
}

/// How a new copy is to get its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Placing {
    /// Nothing else has the name.
    Free,
    /// A folder has the name, and lacks some members. Only those are added.
    Completing,
    /// What has the name goes to the quarantine.
    Replacing,
}

/// A source that was read, and is yet to be allowed its copy.
pub struct ReadSource<'a> {
    pub item: &'a CopyItem<'a>,
    pub unjudged: &'a UnjudgedReading,
    pub placing: Placing,
}

/// What the audit of a copy has shown.
pub enum Proof {
    /// The copy has the source's bytes. The reading is the source's, and the stamp is the copy's.
    Same(UnjudgedReading, Option<Stamp>),
    /// The copy has other bytes, or cannot be read. The reading is of the copy, and must not be entered.
    Other(UnjudgedReading),
}

impl Copier<'_> {
    /// Takes the source's digest, and copies the source if there is a stage.
    pub fn read_original(
        &self,
        item: &CopyItem,
        stage: Option<Stage>,
        meter: &Meter,
    ) -> Result<Original, Fault> {
        let subject = item.source().subject()?;
        if subject.is_folder {
            Original::of_folder(subject.path, stage, meter)
        } else {
            Original::of_file(subject.path, stage, meter)
        }
    }

    /// This must come before the source is read, since it notes when the reading began.
    pub fn prepare<'i>(&'i self, item: &'i CopyItem) -> PreparedReading<'i> {
        let baseline = item.last_audit.and_then(|audit| audit.baseline);
        PreparedReading::with_baseline(item.source(), self.knowledge, baseline)
    }

    /// Audits the file or folder at `copy`. This fails only if the job is cancelled.
    pub fn prove(
        &self,
        prepared: &PreparedReading,
        original: &Original,
        copy: &Path,
        meter: &Meter,
    ) -> Result<Proof, Fault> {
        let mut unjudged = self.engine.read(&prepared.of_stand_in(copy), meter)?;
        let reading = &mut unjudged.reading;
        let digest = reading.file_blake3.or(reading.fingerprint());
        if digest != Some(original.digest) {
            return Ok(Proof::Other(unjudged));
        }
        let stamp_of_copy = reading.stamp.replace(original.stamp);
        unjudged.file = Some(original.status.id);
        // The catalogue goes by a file's version, and this entry has the copy's.
        unjudged.catalogue_entry = None;
        Ok(Proof::Same(unjudged, stamp_of_copy))
    }

    /// Says for each source that was read why it is not to be copied. All are judged in one transaction,
    /// which costs about as much as copying a small file.
    pub fn objections(&self, sources: &[ReadSource]) -> Result<Vec<Option<String>>, Fault> {
        let Some(ledger) = &self.knowledge.ledger else {
            let unknown = LedgerKnowledge::default();
            return Ok(sources.iter().map(|source| objection_to_source(source, &unknown)).collect());
        };
        let objections =
            ledger.read(|ledger| sources.iter().map(|source| self.objection(ledger, source)).collect());
        objections.map_err(Fault::output)
    }

    fn objection(&self, ledger: &Transaction, source: &ReadSource) -> Result<Option<String>, LedgerFault> {
        let UnjudgedReading { reading, file, .. } = source.unjudged;
        let known = self.knowledge.recall_place(ledger, &reading.key)?;
        let known = self.knowledge.recall_content(ledger, known, reading, *file)?;
        let objection = objection_to_source(source, &known);
        // What is replaced is safe in the quarantine. Anything else that the ledger expects may be lost, and a
        // copy must not hide that.
        if objection.is_some() || source.placing == Placing::Replacing {
            return Ok(objection);
        }
        let key = self.replica.key_of(&source.item.relative);
        let Some(expected) = self.knowledge.expected_at(ledger, &key)? else { return Ok(None) };
        let content = reading.sound_content();
        let objection = judge::objection_to_copying(&expected, content.as_ref(), known.state.as_ref());
        Ok(objection.map(|finding| finding.message))
    }

    /// Ends an item as `ending` says, unless there is an objection to it.
    pub fn unless_refused(&self, item: &CopyItem, placing: Placing, ending: Ending) -> Result<Ending, Fault> {
        let Some(unjudged) = &ending.source else { return Ok(ending) };
        match self.objections(&[ReadSource { item, unjudged, placing }])?.pop().flatten() {
            Some(cause) => Ok(Ending::refused(cause, ending.source)),
            None => Ok(ending),
        }
    }

    /// Audits the source itself, and then goes on like [`Self::unless_refused`].
    pub fn audit_source(
        &self,
        item: &CopyItem,
        placing: Placing,
        ending: Ending,
        meter: &Meter,
    ) -> Result<Ending, Fault> {
        let source = self.engine.read(&self.prepare(item), meter)?;
        self.unless_refused(item, placing, Ending { source: Some(source), ..ending })
    }

    /// Ends an item after a fault. A fault in writing is a failure of ours, and any other is the source's.
    /// This fails only if the job is cancelled.
    pub fn ended_by(&self, item: &CopyItem, fault: Fault, meter: &Meter) -> Result<Ending, Fault> {
        meter.control.check()?;
        if matches!(fault.kind, FaultKind::Output | FaultKind::Internal) {
            return Ok(Ending::failed(fault, None));
        }
        let unreadable = UnjudgedReading::of_unreadable(item.source(), fault);
        Ok(Ending::refused("the source cannot be read", Some(unreadable)))
    }
}

fn objection_to_source(source: &ReadSource, known: &LedgerKnowledge) -> Option<String> {
    let judgement = judge::judge(&source.unjudged.reading, known, Purpose::Audit);
    judge::reason_not_to_copy(&judgement).map(String::from)
}

/// Words why the reading of a staged copy did not prove it.
pub fn fault_in_reading_back(copy: &UnjudgedReading) -> Fault {
    match copy.reading.audit.findings.first() {
        Some(finding) if copy.reading.fingerprint().is_none() => {
            Fault::output(format!("reading the copy back failed: {}", finding.sentence()))
        }
        _ => read_back_differs(),
    }
}
