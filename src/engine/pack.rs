//! Makes a new package.

use std::path::Path;

use super::{
    Collection, Engine, Error, Package, discover::keep_out, knowledge::Knowledge, reading::Attempt,
    recording::Occasion,
};
use crate::{
    audit::Examined,
    collection::Form,
    judge::{Content, Judgement, Reading},
    migrate::pack::{self, Metadata, Referee},
    model::{Fault, FaultKind, Finding, Fingerprint, Map, MemberPath, Outcome, Verdict},
    report::{Output, Report},
    threads::{Control, Meter},
};

/// Answers a packing's questions from the ledger.
struct Packing<'a> {
    engine: &'a Engine,
    knowledge: &'a Knowledge,
    attempt: &'a Attempt<'a>,
    meter: &'a Meter,
}

impl Packing<'_> {
    /// How the loose files that the ledger knows in the folder fail their baselines.
    fn failures_of_loose_files(&self, folder: &Reading) -> Result<Vec<Finding>, Error> {
        let Some((ledger, inventory)) = self.knowledge.ledger.as_ref().zip(folder.inventory()) else {
            return Ok(Vec::new());
        };
        let members: Map<MemberPath, Fingerprint> =
            inventory.items().map(|item| (item.path, item.blake3)).collect();
        let mut failures = Vec::new();
        ledger.for_each_state_under(&folder.key, |state| {
            let member = MemberPath::new(
                state.path.strip_prefix(&folder.key).unwrap_or(&state.path).as_os_str().as_encoded_bytes(),
            );
            if let Some(&blake3) = members.get(&member).filter(|_| state.is_known() && state.is_loose) {
                let reading = Reading {
                    key: state.path,
                    form: Form::Loose,
                    content: Content::Fingerprint(blake3),
                    ..Reading::default()
                };
                let findings = self.knowledge.judge(&reading, None)?.findings.into_iter();
                failures.extend(findings.map(|finding| finding.about(&member)));
            }
            Ok::<_, Error>(())
        })?;
        Ok(failures)
    }
}

impl Referee for Packing<'_> {
    fn judge(&self, folder: &Examined) -> Result<Judgement, Fault> {
        let mut reading = self.attempt.reading_of(folder, self.meter);
        let failures = self.failures_of_loose_files(&reading).map_err(Fault::output)?;
        reading
            .audit
            .findings
            .extend(failures.into_iter().filter(|finding| finding.verdict() <= Verdict::Changed));
        self.knowledge.judge(&reading, None).map_err(Fault::output)
    }

    fn objection_to(&self, output: &Path, content: &Fingerprint) -> Result<Option<Finding>, Fault> {
        self.knowledge
            .objection_to_writing(&self.engine.known_name(output), Some(content), None)
            .map_err(Fault::output)
    }
}

impl Engine {
    /// Packs a folder of files as `<id>.zip` in `to`, proves it, and gives it its baseline.
    pub fn pack(
        &self,
        folder: &Path,
        to: &Path,
        metadata: &Metadata,
        smallest: bool,
        control: &Control,
    ) -> Result<Report, Error> {
        let source = Package { key: self.known_name(folder), ..Package::at(folder) };
        source.subject().map_err(|fault| Error::about(folder, fault))?;
        if !source.is_folder() {
            return Err(Error::about(folder, "it is not a folder"));
        }
        let alone = Collection::only(vec![source.clone()]);
        keep_out(&alone, to, "the output")?;
        self.settings.ledger.iter().try_for_each(|ledger| keep_out(&alone, ledger, "the ledger"))?;
        self.ledger()?;
        let knowledge = self.knowledge_to_record(&alone)?;
        let attempt = Attempt::new(&source, &knowledge, None);
        let packed = self.alone(0, control, |meter| {
            let referee = Packing { engine: self, knowledge: &knowledge, attempt: &attempt, meter };
            let options =
                crate::audit::Options { of_members: self.options(&attempt).of_members, ..Default::default() };
            pack::pack(&pack::Job {
                folder: &source.key,
                to,
                metadata,
                smallest,
                options,
                referee: &referee,
                meter,
            })
        });
        let unpacked = |outcome, findings| {
            source.blank_report().with(Judgement::default().with_outcome(outcome, findings))
        };
        match packed {
            Ok(pack::Outcome::Packed(output, examined)) => {
                self.record_packed(&source, &output, *examined, &knowledge, control)
            }
            Ok(pack::Outcome::Refused(findings)) => Ok(unpacked(Outcome::Refused, findings)),
            Err(fault) if fault.is_cancelled() => Err(fault.into()),
            Err(fault) if fault.kind == FaultKind::Output => {
                Ok(unpacked(Outcome::Failed, vec![fault.into()]))
            }
            Err(fault) => Ok(unpacked(Outcome::Refused, vec![fault.into()])),
        }
    }

    fn record_packed(
        &self,
        source: &Package,
        output: &Path,
        examined: Examined,
        knowledge: &Knowledge,
        control: &Control,
    ) -> Result<Report, Error> {
        let zip = Package { key: self.known_name(output), ..Package::at(output) };
        let meter = Meter::new(&control.without_progress(), &self.cores(), 0);
        let reading = Attempt::new(&zip, knowledge, None).reading_of(&examined, &meter);
        let mut read = self.finish_reading(&zip, reading, examined);
        // Its version was taken under the temporary name.
        read.entry = None;
        let mut report =
            self.record(knowledge, vec![read], Occasion::AUDIT, |_| Ok(()))?.pop().unwrap_or_default();
        // The row is about the folder that was packed, and the zip is its output.
        let output = Output::new(output, report.identity.size);
        report.path = source.path.clone();
        report.identity.container = source.container;
        report.identity.size = report.identity.bytes;
        report.set_outcome(Outcome::Packed);
        Ok(report.with_output(output))
    }
}
