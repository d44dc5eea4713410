//! Migrates a collection.

use std::path::{Path, PathBuf};

use super::{
    Collection, Engine, Error, RepackOptions, Sink,
    bookkeeping::{self, Bookkeeper},
    collection::key_of,
    deliver,
    plan::Step,
    reading::{Reading, whole_inventory},
    verify::Standings,
    workers::{Workers, dominant_first},
};
use crate::{
    audit::Examined,
    ledger::Standing,
    migrate::repack::{self, Job, Outcome as Migration, Proven, Settings},
    model::{Code, Fault, FaultKind, Finding, Verdict},
    report::{Outcome, Report, Summary},
    store::Location,
    threads::{Control, Meter},
};

struct Done {
    reading: Reading,
    /// Whether the source was audited, rather than only compared with a receipt.
    is_audit: bool,
    proven: Option<Proven>,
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
        if collection.packages.is_empty() {
            return Err(collection.nothing_found());
        }
        collection.keep_out(&options.to, "the output")?;
        let standings = if options.dry_run { Standings::default() } else { self.standings(collection)? };
        let mut summary = Summary { passed_over: collection.passed_over.clone(), ..Summary::default() };
        if options.dry_run {
            let existing =
                key_of(&options.to).ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok());
            summary.free_space = Some(existing.map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize)));
        } else {
            Location::of(&options.to).make_writable_folder().map_err(|error| {
                Error::about(&options.to, format!("the output cannot be written: {error}"))
            })?;
        }
        let (settled, mut queue): (Vec<Step>, Vec<Step>) = self
            .plan(collection, options, control)?
            .into_iter()
            .partition(|step| step.report.outcome.is_some() || options.dry_run);
        deliver(
            settled
                .into_iter()
                .map(|step| Report { outcome: step.report.outcome.or(Some(Outcome::Planned)), ..step.report })
                .collect(),
            &mut summary,
            sink,
        );
        let new_folders = folders_to_make(&queue);
        let workers = Workers { overlaps_waits: true, ..self.workers(control) };
        dominant_first(&mut queue, |step| step.package.size(), &workers.cores);
        let mut keeper = Bookkeeper::new(None);
        // The source is read once, and its zip, of about its size, is read back.
        let left_over = workers.run(
            &queue,
            |step| step.package.size().saturating_mul(2),
            |step, meter| self.migrate(step, standings.get(&step.package.key), options, meter),
            |batch| {
                let (mut audited, mut others, mut migrations) = (Vec::new(), Vec::new(), Vec::new());
                for (step, result) in batch {
                    let Done { reading, is_audit, proven } =
                        result.unwrap_or_else(|fault| failure(step, None, fault));
                    migrations.extend(
                        proven
                            .zip(reading.report.output.as_deref())
                            .map(|(proven, output)| (&step.package.key, key_of(output), proven)),
                    );
                    if is_audit { &mut audited } else { &mut others }.push(reading);
                }
                self.enter(&mut keeper, audited.iter_mut().collect(), |book| {
                    migrations.iter().try_for_each(|(source, zip, proven)| {
                        bookkeeping::enter_migration(book, source, zip, proven)
                    })
                })?;
                deliver(
                    audited.into_iter().chain(others).map(|reading| reading.report).collect(),
                    &mut summary,
                    sink,
                );
                Ok(())
            },
        );
        // A refusal leaves nothing behind. Folders that hold something stay.
        new_folders.iter().rev().for_each(|folder| _ = Location::of(folder).remove_empty_folder());
        Ok(Summary { left_over: left_over? as u64, interrupted: control.is_cancelled(), ..summary })
    }

    fn migrate(
        &self,
        step: &Step,
        standing: Option<&Standing>,
        options: &RepackOptions,
        meter: &Meter,
    ) -> Result<Done, Fault> {
        let (package, output) = (step.package, step.report.output.as_deref().unwrap_or(Path::new("")));
        let baseline = standing.and_then(Standing::binding_baseline);
        let changes = |examined: &Examined| {
            let Some((baseline, ledger)) = baseline.zip(self.ledger.get()) else {
                return Ok(Vec::new());
            };
            let Some(now) = whole_inventory(examined)
                .filter(|now| now.fingerprint() != baseline && examined.audit.verdict > Verdict::Damaged)
            else {
                return Ok(Vec::new());
            };
            ledger.read(|book| bookkeeping::changes(book, &baseline, &now)).map_err(Fault::output)
        };
        let settings = Settings {
            keep_last: options.keep_last,
            keep_damaged: options.keep_damaged,
            smallest: options.smallest,
            strip: step.strip.clone(),
        };
        let (migration, examined) = repack::repack(&Job {
            subject: &package.subject()?,
            options: self.options(standing),
            settings,
            output,
            meter,
            baseline,
            changes: &changes,
        });
        let is_audit = examined.is_some();
        let mut reading = examined.map_or_else(
            || package.reading_of(step.report.clone()),
            |examined| self.reading(package, examined),
        );
        let report = &mut reading.report;
        (report.rank, report.output) = (step.report.rank, None);
        let (outcome, proven) = match migration {
            Migration::Failed(fault) if fault.is_cancelled() => return Err(fault),
            Migration::Failed(fault) => return Ok(failure(step, is_audit.then_some(reading), fault)),
            Migration::Refused(causes) => {
                report.add(causes);
                (Outcome::Refused, None)
            }
            Migration::Repacked(proven) => (Outcome::Repacked, Some(proven)),
            Migration::DoneBefore(proven, source) => {
                if !is_audit {
                    fill_in(report, *source);
                }
                (Outcome::DoneBefore, Some(proven))
            }
        };
        report.outcome = Some(outcome);
        if let Some(proven) = &proven {
            (report.output, report.output_size, report.only_in_receipt) =
                (Some(output.into()), Some(proven.size), proven.only_in_receipt.clone());
            let outside = package.beside.iter().flat_map(|beside| &beside.whole.claims);
            report.add(outside.map(|(record, claim)| {
                claim.place.finding(
                    record,
                    Code::StaleRecord,
                    "this record names the old container, and does not fit the zip",
                )
            }));
        }
        Ok(Done { reading, is_audit, proven })
    }
}

/// The source is byte for byte what it was, so what the receipt says of it still holds.
fn fill_in(report: &mut Report, source: crate::standard::receipt::Source) {
    (report.verdict, report.findings) = (Some(source.verdict), source.findings);
    (report.standards, report.id, report.name, report.title) =
        (source.standards, source.id, source.package_name, source.title);
    (report.members, report.bytes) = (Some(source.members), Some(source.bytes));
    (report.content, report.verified) = (Some(source.content), Some(source.verified));
}

/// A fault in writing is a failure of ours. Any other is the source's, and so a refusal.
fn failure(step: &Step, audited: Option<Reading>, fault: Fault) -> Done {
    let is_ours = matches!(fault.kind, FaultKind::Output | FaultKind::Internal);
    let is_audit = audited.is_some() || (!is_ours && step.package.obstacle.is_none());
    let mut reading = match is_ours {
        true => audited.unwrap_or_else(|| step.package.reading_of(step.report.clone())),
        false => step.package.failed_reading(fault.clone()),
    };
    let report = &mut reading.report;
    report.add([if is_ours {
        fault.into()
    } else {
        Finding::new(Code::Refused, "the source cannot be read")
    }]);
    (report.rank, report.output, report.outcome) =
        (step.report.rank, None, Some(if is_ours { Outcome::Failed } else { Outcome::Refused }));
    Done { reading, is_audit, proven: None }
}

/// The folders that these outputs need and that do not exist yet, each after its parent.
fn folders_to_make(steps: &[Step]) -> std::collections::BTreeSet<PathBuf> {
    let folders: std::collections::BTreeSet<&Path> =
        steps.iter().filter_map(|step| step.report.output.as_ref()?.parent()).collect();
    folders
        .into_iter()
        .flat_map(|folder| folder.ancestors().take_while(|folder| !folder.exists()))
        .map(PathBuf::from)
        .collect()
}
