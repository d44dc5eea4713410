//! A worker reads a source and its counterpart, and says whether the one holds all of the other. It changes
//! neither side, and enters nothing. Whether either side fails is for the judge to say afterwards.

use std::sync::Arc;

use super::{
    counterparts::{Counterparts, read_receipt},
    job::{DisposalJob, DisposalTask, part_of},
};
use crate::{
    audit::{self, AuditOptions, Depth},
    collection::{AuditedAs, Package},
    engine::{
        knowledge::Knowledge,
        reading::{PreparedReading, UnjudgedReading},
    },
    judge::{self, Judgement},
    migrate::{
        dispose::{Cause, Footprint, Holdings, cause_at},
        repack::reason_to_refuse,
    },
    model::{Algorithm, Fault, Fingerprint, Inventory, Kind},
    threads::Meter,
};

/// What a worker has made of a task.
pub struct Proof {
    /// The reading of the source, unless it was not read or is only what remains of a package.
    pub source: Option<UnjudgedReading>,
    pub kept: Option<UnjudgedReading>,
    pub result: Result<ProvenFiles, Cause>,
}

/// The files of a source, and the separate files that hold all of it.
pub struct ProvenFiles {
    pub source: Footprint,
    pub kept: Footprint,
    /// The receipt, if a zip stands for the source by that.
    pub receipt: Option<Footprint>,
}

/// What was read of one side.
struct Content {
    /// The BLAKE3 of a file. A folder has none.
    file: Option<Fingerprint>,
    /// The members under the names that a receipt has for them.
    members: Inventory,
}

impl Content {
    /// The digest that a receipt gives for this content.
    fn digest(&self) -> Fingerprint {
        self.file.unwrap_or_else(|| self.members.fingerprint())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Source,
    Kept,
}

/// The readings that a proof has made, however it ends.
#[derive(Default)]
struct Readings {
    source: Option<UnjudgedReading>,
    kept: Option<UnjudgedReading>,
}

impl DisposalJob<'_> {
    /// Fails only if the job is cancelled.
    pub fn prove(
        &self,
        task: &DisposalTask,
        counterparts: &Counterparts,
        meter: &Meter,
    ) -> Result<Proof, Fault> {
        let mut readings = Readings::default();
        let result = self.read_and_compare(task, counterparts, &mut readings, meter);
        meter.control.check()?;
        let source = readings.source.filter(|_| task.remains.is_none());
        Ok(Proof { source, kept: readings.kept, result })
    }

    fn read_and_compare(
        &self,
        task: &DisposalTask,
        counterparts: &Counterparts,
        readings: &mut Readings,
        meter: &Meter,
    ) -> Result<ProvenFiles, Cause> {
        let mut source = self.source_of(task);
        if let Err(fault) = source.subject() {
            let cause = format!("it cannot be read: {fault}");
            readings.source = fault.is_cold_storage().then(|| UnjudgedReading::of_unreadable(&source, fault));
            return Err(cause);
        }
        // A package that has lost its records looks like loose files to the search.
        if let Some(package) =
            self.knowledge.package_around(&source.key).map_err(|error| error.to_string())?
        {
            return Err(part_of(&package.path));
        }
        let kept = counterparts.of(&source)?;
        if let Some(remains) = &task.remains {
            source = Package { path: remains.path(), outside_claims: Some(Arc::default()), ..source };
        }

        let mut source_files = Footprint::take(&source.path, source.depth)?;
        source_files.check_removable()?;
        let mut kept_files = kept_footprint(&kept, &source_files)?;
        let source_content = self.read(&source, Side::Source, &mut readings.source, meter)?;
        let kept_content = self.read(&kept, Side::Kept, &mut readings.kept, meter)?;
        source_files.note_reading(source_content.file, &source_content.members);
        kept_files.note_reading(kept_content.file, &kept_content.members);

        let is_whole = task.remains.is_none();
        // Deleting files leaves empty folders, which the package did not have.
        let needed = source_content.members.items().filter(|item| is_whole || item.kind != Kind::Folder);
        let is_same_form = source_content.file.is_some() == kept_content.file.is_some();
        let mut receipt_files = None;
        if is_same_form && source_content.digest() == kept_content.digest() {
            // It is a copy, byte for byte.
        } else if let (Some(path), Some(zip)) = (&kept.outside_claims().receipt, &kept_content.file) {
            receipt_files = Some(kept_footprint(&Package::at(path), &source_files)?);
            let receipt = read_receipt(path, meter)?;
            let digest = is_whole.then(|| source_content.digest());
            Holdings::of_zip(&kept_content.members, zip, &receipt, digest.as_ref())?.check_all(needed)?;
            if is_whole && let Some(unjudged) = &readings.source {
                check_nothing_outside_members(unjudged)?;
            }
        } else if is_whole || !is_same_form {
            return Err(cause_at(&kept.path, "differs from it"));
        } else {
            Holdings::of_copy(&kept_content.members).check_all(needed)?;
        }
        Ok(ProvenFiles { source: source_files, kept: kept_files, receipt: receipt_files })
    }

    /// Reads every byte of one side, and leaves the reading in `slot` even if it has not come to its end.
    fn read(
        &self,
        package: &Package,
        side: Side,
        slot: &mut Option<UnjudgedReading>,
        meter: &Meter,
    ) -> Result<Content, Cause> {
        let knowledge = if side == Side::Source { &self.knowledge } else { &self.kept_knowledge };
        let (unjudged, content) = self.read_with(package, knowledge, side, meter);
        let first_error = unjudged.reading.audit.findings.first().map(|finding| finding.sentence());
        *slot = Some(unjudged);
        content.ok_or_else(|| {
            cause_at(&package.path, format!("cannot be read to its end: {}", first_error.unwrap_or_default()))
        })
    }

    fn read_with(
        &self,
        package: &Package,
        knowledge: &Knowledge,
        side: Side,
        meter: &Meter,
    ) -> (UnjudgedReading, Option<Content>) {
        let prepared = PreparedReading::new(package, knowledge);
        if package.form != AuditedAs::Package {
            let unjudged =
                self.engine.read(&prepared, meter).unwrap_or_else(|fault| prepared.ended_by(fault));
            let file = unjudged.reading.fingerprint();
            return (unjudged, file.map(|_| Content { file, members: Inventory::default() }));
        }
        let options = self.engine.audit_options_for(&prepared);
        let options = AuditOptions { of_whole_file: options.of_whole_file | Algorithm::Blake3, ..options };
        let examined = match package
            .subject()
            .and_then(|subject| audit::examine(&subject, options, Depth::Verify, meter))
        {
            Ok(examined) => examined,
            Err(fault) => return (prepared.ended_by(fault), None),
        };
        let reading = prepared.reading_of(&examined, meter);
        // A receipt has a source's members as they unpack, and its zip's as they are stored.
        let content = reading.inventory().map(|stored| Content {
            file: reading.file_blake3,
            members: if side == Side::Source { examined.survey.unpacked_inventory() } else { stored.clone() },
        });
        (self.engine.finish_reading(package, reading, examined), content)
    }
}

/// Lists what is kept, shows it to be other files than the source's, and has it read from storage.
fn kept_footprint(kept: &Package, source: &Footprint) -> Result<Footprint, Cause> {
    let footprint = Footprint::take(&kept.path, kept.depth)?;
    footprint.check_separate_from(source)?;
    footprint.flush(kept.depth)?;
    Ok(footprint)
}

/// A zip holds members, so it cannot stand for a source that `repack` would refuse for its other bytes.
fn check_nothing_outside_members(source: &UnjudgedReading) -> Result<(), Cause> {
    let findings = source.reading.audit.findings.clone();
    let by_records = Judgement::remembered(Some(judge::by_records(&source.reading.audit)), findings);
    match reason_to_refuse(&by_records, true) {
        Some(cause) => Err(cause.into()),
        None => Ok(()),
    }
}
