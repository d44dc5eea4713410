//! `fonds pack` makes a new package of a folder of files. The zip is written and proven in `migrate`, which
//! knows no ledger, so the engine answers its questions.
//!
//! A file that has failed its baseline is not packed, and the zip does not take the path of a missing
//! package. A finished zip gets its baseline at once.

use std::path::{Path, PathBuf};

use super::{
    error::Error, instance::Engine, knowledge::Knowledge, preconditions::require_outside_packages,
    reading::PreparedReading, recording::Occasion,
};
use crate::{
    audit::{AuditOptions, Examined},
    collection::{AuditedAs, Collection, Package},
    judge::{Judgement, ReadContent, Reading},
    migrate::pack::{self, BagOptions, Metadata, PackJob, PackOutcome, PackReferee},
    model::{Fault, FaultKind, Finding, Fingerprint, Map, MemberPath, Outcome, Verdict},
    report::{Output, Report},
    threads::{Control, Meter},
};

impl Engine {
    /// Packs a folder of files as `<id>.zip` in `to`, proves the zip, and gives it its baseline.
    pub fn pack(
        &self,
        folder: &Path,
        to: &Path,
        metadata: &Metadata,
        smallest: bool,
        control: &Control,
    ) -> Result<Report, Error> {
        self.pack_with(folder, to, smallest, control, |job| pack::data_package(job, metadata))
    }

    /// Like [`Self::pack`], but makes a BagIt 1.0 bag. It must meet the BagIt profile of the settings.
    pub fn pack_bag(
        &self,
        folder: &Path,
        to: &Path,
        options: &BagOptions,
        smallest: bool,
        control: &Control,
    ) -> Result<Report, Error> {
        let plan = pack::BagPlan::new(options, self.settings.bag_profile.as_deref()).map_err(Error::Usage)?;
        self.pack_with(folder, to, smallest, control, |job| pack::bag(job, &plan))
    }

    fn pack_with(
        &self,
        folder: &Path,
        to: &Path,
        smallest: bool,
        control: &Control,
        make: impl FnOnce(&PackJob) -> Result<PackOutcome, Fault>,
    ) -> Result<Report, Error> {
        let source = self.folder_to_pack(folder)?;
        let collection = Collection::only(vec![source.clone()]);
        require_outside_packages(&collection, to, "the output")?;
        if let Some(ledger) = &self.settings.ledger {
            require_outside_packages(&collection, ledger, "the ledger")?;
        }
        // A ledger that cannot be written must stop the job before the zip is made.
        self.writable_ledger()?;
        let knowledge = self.knowledge_to_record(&collection)?;
        let prepared = PreparedReading::new(&source, &knowledge);
        let result = self.run_alone(0, control, |meter| {
            let referee =
                &LedgerPackReferee { engine: self, knowledge: &knowledge, prepared: &prepared, meter };
            let recheck_algorithms = self.audit_options_for(&prepared).of_members;
            // The zip is audited under a hidden name, which would break a rule of the AIP profile.
            let options = AuditOptions { aip_profile: false, ..self.audit_options() };
            make(&PackJob { folder: &source.key, to, smallest, recheck_algorithms, options, referee, meter })
        });
        match result {
            Ok(PackOutcome::Packed(output, examined)) => {
                self.record_packed(&source, &output, *examined, &knowledge, control)
            }
            Ok(PackOutcome::Refused(findings)) => Ok(not_packed(&source, Outcome::Refused, findings)),
            Err(fault) if fault.is_cancelled() => Err(fault.into()),
            Err(fault) => {
                let outcome =
                    if fault.kind == FaultKind::Output { Outcome::Failed } else { Outcome::Refused };
                Ok(not_packed(&source, outcome, vec![fault.into()]))
            }
        }
    }

    fn folder_to_pack(&self, folder: &Path) -> Result<Package, Error> {
        let source = Package { key: self.key_of(folder), ..Package::at(folder) };
        if let Err(fault) = source.subject() {
            return Err(Error::about(folder, fault));
        }
        if !source.is_folder() {
            return Err(Error::about(folder, "it is not a folder"));
        }
        Ok(source)
    }

    /// Enters the audit of the new zip, and returns the report of the packing.
    fn record_packed(
        &self,
        source: &Package,
        output: &Path,
        examined: Examined,
        knowledge: &Knowledge,
        control: &Control,
    ) -> Result<Report, Error> {
        let zip = Package { key: self.key_of(output), ..Package::at(output) };
        let meter = Meter::new(&control.without_progress(), &self.cores(), 0);
        let reading = PreparedReading::new(&zip, knowledge).reading_of(&examined, &meter);
        let mut unjudged = self.finish_reading(&zip, reading, examined);
        // The zip was examined under its temporary name, so the version in the entry is already out of date.
        unjudged.catalogue_entry = None;
        let mut report = self.record(knowledge, vec![unjudged], Occasion::AUDIT)?.pop().unwrap_or_default();
        // The row is about the folder that was packed, and the zip is its output.
        let output = Output::new(output, report.identity.size);
        report.path = source.path.clone();
        report.identity.container = source.container;
        report.identity.size = report.identity.bytes;
        report.set_outcome(Outcome::Packed);
        Ok(report.with_output(output))
    }
}

fn not_packed(source: &Package, outcome: Outcome, findings: Vec<Finding>) -> Report {
    source.blank_report().with(Judgement::default().with_outcome(outcome, findings))
}

/// Answers a packing's questions from the ledger.
struct LedgerPackReferee<'a> {
    engine: &'a Engine,
    knowledge: &'a Knowledge,
    prepared: &'a PreparedReading<'a>,
    meter: &'a Meter,
}

impl LedgerPackReferee<'_> {
    /// Holds each member of the folder that the ledger knows as a loose file to its baseline. Returns the
    /// failures.
    fn failures_of_loose_files(&self, folder: &Reading) -> Result<Vec<Finding>, Error> {
        let mut failures = Vec::new();
        let (Some(ledger), Some(inventory)) = (&self.knowledge.ledger, folder.inventory()) else {
            return Ok(failures);
        };
        let contents: Map<MemberPath, Fingerprint> =
            inventory.items().map(|member| (member.path, member.blake3)).collect();
        ledger.for_each_state_under(&folder.key, |state| -> Result<(), Error> {
            if !state.is_known() || !state.is_loose {
                return Ok(());
            }
            let relative = state.path.strip_prefix(&folder.key).unwrap_or(&state.path);
            let member = MemberPath::new(relative.as_os_str().as_encoded_bytes());
            let Some(&blake3) = contents.get(&member) else { return Ok(()) };
            let content = ReadContent::Fingerprint(blake3);
            let reading = Reading { key: state.path, form: AuditedAs::Loose, content, ..Reading::default() };
            for finding in self.knowledge.judge(&reading, None)?.findings {
                if finding.verdict() <= Verdict::Changed {
                    failures.push(finding.about(&member));
                }
            }
            Ok(())
        })?;
        Ok(failures)
    }
}

impl PackReferee for LedgerPackReferee<'_> {
    fn judge(&self, folder: &Examined) -> Result<Judgement, Fault> {
        let mut reading = self.prepared.reading_of(folder, self.meter);
        let failures = self.failures_of_loose_files(&reading).map_err(Fault::output)?;
        reading.audit.findings.extend(failures);
        self.knowledge.judge(&reading, None).map_err(Fault::output)
    }

    fn known_package_around(&self, folder: &Path) -> Result<Option<PathBuf>, Fault> {
        let state = self.knowledge.package_around(folder).map_err(Fault::output)?;
        Ok(state.map(|state| state.path))
    }

    fn objection_to(&self, output: &Path, content: &Fingerprint) -> Result<Option<Finding>, Fault> {
        let zip = self.engine.key_of(output);
        self.knowledge.objection_to_writing(&zip, Some(content), None).map_err(Fault::output)
    }
}
