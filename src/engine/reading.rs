//! Every job that reads the content of a package or a loose file goes through the steps here. A
//! [`PreparedReading`] gathers what is known beforehand, and the result is an [`UnjudgedReading`].
//!
//! Each reading repeats the checks that the package has failed before, so no job can forget a failure.

use std::{path::Path, sync::Arc};

use super::{instance::Engine, knowledge::Knowledge, known_baseline::KnownBaseline, listing::ListedPackage};
use crate::{
    audit::{self, AuditOptions, Depth, Examined, Observer},
    collection::{AuditedAs, Package},
    judge::{self, LedgerKnowledge, Purpose, ReadContent, Reading},
    ledger::CatalogueEntry,
    model::{Algorithm, Algorithms, Code, Fault, Stamp},
    report::{Coverage, Report},
    standard::Check,
    store::FileId,
    threads::{Control, Meter},
};

/// A package that has been read, and is yet to be judged.
pub struct UnjudgedReading {
    pub reading: Reading,
    /// The report is yet to get its verdict and its findings from the judge.
    pub report: Report,
    pub catalogue_entry: Option<CatalogueEntry>,
    /// The file that was read. Its other names are found by this.
    pub file: Option<FileId>,
}

impl UnjudgedReading {
    /// Pairs a reading with a report that says nothing of the members.
    pub fn with_blank_report(package: &Package, reading: Reading) -> Self {
        Self {
            reading,
            report: package.blank_report(),
            catalogue_entry: None,
            file: package.status().map(|status| status.id),
        }
    }

    /// Stands for a package that a fault has kept from being read.
    pub fn of_unreadable(package: &Package, fault: Fault) -> Self {
        Self::with_blank_report(package, Reading::begin(package).ended_by(fault))
    }

    /// Judges the reading by its records alone, and returns the finished report.
    pub fn judge_without_ledger(self, purpose: Purpose) -> Report {
        self.report.audited(judge::judge(&self.reading, &LedgerKnowledge::default(), purpose))
    }
}

/// A package that is about to be read, with what is known of it.
pub struct PreparedReading<'a> {
    pub package: &'a Package,
    knowledge: &'a Knowledge,
    /// A reading without content, which holds the time of the start.
    blank: Reading,
    /// The checks that the package has failed, and has not passed since.
    open_checks: Vec<Check>,
    baseline: Option<KnownBaseline>,
    /// A copy of the package, which is read in its place.
    stand_in: Option<&'a Path>,
    observer: Option<&'a dyn Observer>,
}

/// The algorithms that it takes to repeat the open checks.
struct RecheckAlgorithms {
    of_members: Algorithms,
    of_whole_file: Algorithms,
}

impl<'a> PreparedReading<'a> {
    /// Asks the ledger for the package's baseline.
    pub fn new(package: &'a Package, knowledge: &'a Knowledge) -> Self {
        // A ledger that cannot be read fails the job when the reading is judged.
        let state = knowledge.state_of(&package.key).unwrap_or_default();
        Self::with_baseline(package, knowledge, state.as_ref().and_then(KnownBaseline::of))
    }

    /// Serves the workers of a batch, which must not wait for the ledger.
    pub fn with_baseline(
        package: &'a Package,
        knowledge: &'a Knowledge,
        baseline: Option<KnownBaseline>,
    ) -> Self {
        let open_checks = knowledge.open_checks(package);
        Self {
            package,
            knowledge,
            blank: Reading::begin(package),
            open_checks,
            baseline,
            stand_in: None,
            observer: None,
        }
    }

    /// Has the bytes shown to an observer while all of them are read.
    pub fn observed_by(self, observer: &'a dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Prepares to read a copy as if it were the package. The reading of an archive has its `file_blake3`.
    pub fn of_stand_in(&self, copy: &'a Path) -> Self {
        Self {
            blank: self.blank_reading(),
            open_checks: self.open_checks.clone(),
            stand_in: Some(copy),
            ..*self
        }
    }

    /// Whether the package is held to an outside record or to an earlier failure.
    pub fn has_outside_checks(&self) -> bool {
        !self.open_checks.is_empty() || self.package.outside_claims().records().next().is_some()
    }

    fn recheck_algorithms(&self) -> RecheckAlgorithms {
        let mut of_members = Algorithms::NONE;
        let mut of_whole_file = Algorithms::NONE;
        for check in &self.open_checks {
            let Some(digest) = &check.digest else { continue };
            if check.member.is_some() {
                of_members = of_members | digest.algorithm;
            } else {
                of_whole_file = of_whole_file | digest.algorithm.of_same_length();
            }
        }
        RecheckAlgorithms { of_members, of_whole_file }
    }

    /// Returns a reading that has yet to be given its content.
    pub fn blank_reading(&self) -> Reading {
        self.blank.clone()
    }

    /// Makes the reading of the examined package, with the results of the open checks.
    pub fn reading_of(&self, examined: &Examined, meter: &Meter) -> Reading {
        let survey = &examined.survey;
        let stamp = match survey.status {
            Some(status) => status.stamp(),
            None => Stamp::of_members(survey.members()),
        };
        let content = match examined.whole_inventory() {
            Some(members) => ReadContent::Members(members.fingerprint(), members),
            // What is not in cold storage can still be held to the baseline.
            None if examined.audit.has(Code::ColdStorage)
                && self.baseline.is_some_and(|baseline| !baseline.is_loose) =>
            {
                ReadContent::of_members(examined.sound_files())
            }
            None => ReadContent::Unknown,
        };
        let mut reading = Reading {
            size: survey.size(),
            stamp: Some(stamp),
            algorithms: examined.algorithms(),
            root: examined.root().clone(),
            audit: examined.audit.clone(),
            file_blake3: survey.whole_file.blake3(),
            file_crc32: survey.file_crc32,
            content,
            ..self.blank_reading()
        };
        let results = examined.recheck(&self.open_checks);
        self.knowledge.records.add_rechecks(&mut reading, &self.open_checks, results, meter);
        reading
    }

    /// Ends the reading with a fault, so that nothing can be said of the members.
    pub fn ended_by(&self, fault: Fault) -> UnjudgedReading {
        UnjudgedReading::with_blank_report(self.package, self.blank_reading().ended_by(fault))
    }

    fn read_loose_file(&self, meter: &Meter) -> Result<UnjudgedReading, Fault> {
        let subject = self.package.subject()?;
        let algorithms = self.recheck_algorithms().of_whole_file;
        let path = self.stand_in.unwrap_or(subject.path);
        let examined = audit::examine_loose(path, subject.outside_claims, algorithms, self.observer, meter)?;
        let results = self.open_checks.iter().map(|check| examined.recheck(check)).collect();
        let status = examined.status;
        let mut reading = Reading {
            size: status.size,
            stamp: Some(status.stamp()),
            content: examined.digests.blake3().map_or(ReadContent::Unknown, ReadContent::Fingerprint),
            audit: examined.audit,
            ..self.blank_reading()
        };
        self.knowledge.records.add_rechecks(&mut reading, &self.open_checks, results, meter);
        let mut report = self.package.blank_report();
        report.identity.size = Some(status.size);
        Ok(UnjudgedReading { reading, report, catalogue_entry: None, file: Some(status.id) })
    }
}

impl Engine {
    /// Returns the options for examining a package, which ask for every digest that its open checks and its
    /// baseline need.
    pub(super) fn audit_options_for(&self, prepared: &PreparedReading) -> AuditOptions<'_> {
        let RecheckAlgorithms { of_members, mut of_whole_file } = prepared.recheck_algorithms();
        let mut known_algorithms = None;
        match prepared.baseline {
            Some(baseline) if baseline.is_loose => of_whole_file.insert(Algorithm::Blake3),
            Some(baseline) => known_algorithms = Some(baseline.algorithms),
            None => {}
        }
        AuditOptions { known_algorithms, of_members, of_whole_file, ..self.audit_options() }
    }

    pub(super) fn examine(
        &self,
        prepared: &PreparedReading,
        depth: Depth,
        meter: &Meter,
    ) -> Result<Examined, Fault> {
        let mut options = AuditOptions {
            stand_in: prepared.stand_in,
            observer: prepared.observer,
            ..self.audit_options_for(prepared)
        };
        if prepared.stand_in.is_some() {
            options.of_whole_file.insert(Algorithm::Blake3);
        }
        audit::examine(&prepared.package.subject()?, options, depth, meter)
    }

    /// Reads every byte of a package or a loose file. A fault becomes a finding of the reading, so this fails
    /// only if the job is cancelled.
    pub(super) fn read(&self, prepared: &PreparedReading, meter: &Meter) -> Result<UnjudgedReading, Fault> {
        let result = match prepared.package.form {
            AuditedAs::Package => self.read_package(prepared, meter),
            AuditedAs::Loose | AuditedAs::Incidental => prepared.read_loose_file(meter),
        };
        match result {
            Ok(unjudged) => Ok(unjudged),
            Err(fault) => {
                // A fault after a cancellation may have been caused by the cancellation.
                meter.control.check()?;
                Ok(prepared.ended_by(fault))
            }
        }
    }

    /// Like [`Self::read`], for a single package that gets all cores.
    pub(super) fn read_alone(
        &self,
        prepared: &PreparedReading,
        control: &Control,
    ) -> Result<UnjudgedReading, Fault> {
        self.run_alone(prepared.package.size(), control, |meter| self.read(prepared, meter))
    }

    fn read_package(&self, prepared: &PreparedReading, meter: &Meter) -> Result<UnjudgedReading, Fault> {
        let examined = self.examine(prepared, Depth::Verify, meter)?;
        let reading = prepared.reading_of(&examined, meter);
        Ok(self.finish_reading(prepared.package, reading, examined))
    }

    /// Adds to a reading the report and the catalogue's entry.
    pub(super) fn finish_reading(
        &self,
        package: &Package,
        reading: Reading,
        examined: Examined,
    ) -> UnjudgedReading {
        self.remember_algorithms(reading.algorithms);
        let file = examined.survey.status.or(package.status()).map(|status| status.id);
        let ListedPackage { mut report, listing, catalogue_entry } = self.listing_from(package, examined);
        report.audit.coverage =
            Some(Coverage { content: reading.audit.content, verified: reading.audit.verified });
        if report.identity.id.is_some()
            && let Some(inventory) = reading.inventory()
        {
            // A tar and its zip may differ in their wrapper folder, and still be the same package.
            report.audit.fingerprint = Some(inventory.fingerprint_from(&reading.root));
        }
        if self.settings.keep_listings {
            report.listing = Some(Arc::new(listing));
        }
        UnjudgedReading { reading, report, catalogue_entry, file }
    }
}
