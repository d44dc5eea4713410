//! An archive or a loose file is replaced as a whole. The ways to get it back are tried from the best to the
//! worst: a copy with the very bytes, a rebuild from the damaged copies, and a copy with the same members.

use std::path::{Path, PathBuf};

use super::{
    copies::objection_to_bytes,
    damaged_copies::DamagedCopies,
    entering,
    log::RepairLog,
    proof::{Passed, Proof, Trial},
    run::RepairRun,
    target::RepairTarget,
};
use crate::{
    collection::AuditedAs,
    engine::reading::PreparedReading,
    migrate::{
        rebuild::{NotRebuilt, RebuildJob, Rebuilt, rebuild},
        staged_copy::StagedCopy,
    },
    model::{Code, Fault, FaultKind, Finding, Inventory, text},
    store::{Location, private_temporary_folder},
    threads::Meter,
};

struct FileRepair<'a> {
    run: &'a RepairRun<'a>,
    target: &'a RepairTarget,
    baseline: Option<&'a Inventory>,
    meter: &'a Meter,
    proof: Proof<'a>,
    /// The files at the target's place in the copies, or with its baseline.
    likely: Vec<PathBuf>,
    /// Why each copy that was tried is of no use. A later and closer look replaces an earlier one.
    rejections: Vec<(PathBuf, String)>,
    why_not_rebuilt: Option<String>,
}

/// Bytes that have passed as the target.
struct Replacement {
    /// A dry run stages no copy.
    staged: Option<StagedCopy>,
    passed: Box<Passed>,
    source: PathBuf,
    /// Where the bytes come from, as a clause.
    origin: String,
}

pub fn repair(
    run: &RepairRun,
    target: &RepairTarget,
    baseline: Option<&Inventory>,
    log: &mut RepairLog,
    meter: &Meter,
) -> Result<(), Fault> {
    let mut likely = run.likely_copies(target)?;
    likely.retain(|path| !Location::of(path).stat().is_ok_and(|status| status.is_folder()));
    let proof = Proof::new(run, target);
    let mut repair = FileRepair {
        run,
        target,
        baseline,
        meter,
        proof,
        likely,
        rejections: Vec::new(),
        why_not_rebuilt: None,
    };
    let replacement = repair.find_replacement()?;
    for (copy, _) in &repair.rejections {
        run.doubt(copy, target)?;
    }
    let Some(Replacement { staged, passed, source, origin }) = replacement else {
        repair.explain_refusal(log);
        return Ok(());
    };
    let Passed { unjudged, blake3, is_exact } = *passed;
    if !is_exact {
        let message = "its members are proven, but bytes outside them may differ from the original's";
        log.remarks.push(Finding::new(Code::ContainerUnproven, message));
    }
    let package = &target.package;
    let mut planned = RepairLog::default();
    planned.note_source(&source);
    planned.add_step(None, origin, run.place_to_keep(package, &package.key)?);
    if let Some(staged) = staged {
        let proven = staged.proven_by(blake3)?;
        entering::begin(run, target, &planned, log)?;
        run.publish(package, &package.key, proven, meter)?;
        log.reading = Some(unjudged);
    }
    log.steps = planned.steps;
    Ok(())
}

impl FileRepair<'_> {
    fn find_replacement(&mut self) -> Result<Option<Replacement>, Fault> {
        let knows_very_bytes = !self.proof.own_digests.is_empty();
        if knows_very_bytes && let Some(found) = self.copy_with_very_bytes()? {
            return Ok(Some(found));
        }
        if knows_very_bytes && let Some(rebuilt) = self.rebuilt()? {
            return Ok(Some(rebuilt));
        }
        if self.target.package.form != AuditedAs::Package {
            return Ok(None);
        }
        if let Some(found) = self.copy_with_same_members()? {
            return Ok(Some(found));
        }
        // With no digest to guide it, a rebuild may keep rot that no audit sees. A sound copy is then better.
        if knows_very_bytes { Ok(None) } else { self.rebuilt() }
    }

    /// A file is hashed before it is staged, which costs far less than writing and auditing a bad one.
    fn copy_with_very_bytes(&mut self) -> Result<Option<Replacement>, Fault> {
        for copy in self.likely.clone() {
            match objection_to_bytes(&copy, None, &self.proof.own_digests, self.meter)? {
                Some(cause) => self.reject(&copy, cause),
                None => {
                    if let Some(found) = self.take(&copy)? {
                        return Ok(Some(found));
                    }
                }
            }
        }
        for file in self.other_candidates(self.target.size()) {
            if self.run.copies.found_file_has(&file, &self.proof.own_digests, self.meter)?
                && let Some(found) = self.take(&file)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// A file is audited where it lies before it is staged, which saves writing and syncing a bad one.
    fn copy_with_same_members(&mut self) -> Result<Option<Replacement>, Fault> {
        for copy in self.likely.clone() {
            match self.proof.try_file(&copy, self.meter)? {
                Trial::Rejected(cause) => self.reject(&copy, cause),
                Trial::Passed(_) => {
                    if let Some(found) = self.take(&copy)? {
                        return Ok(Some(found));
                    }
                }
            }
        }
        // Auditing every file of the copies would take too long, so an unknown size leaves only the namesakes.
        for file in self.other_candidates(self.target.size().or(Some(0))) {
            if !self.run.is_known_as_another(&file, self.target)?
                && matches!(self.proof.try_file(&file, self.meter)?, Trial::Passed(_))
                && let Some(found) = self.take(&file)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn other_candidates(&self, size: Option<u64>) -> Vec<PathBuf> {
        let found = self.run.copies.search(&self.target.package.key, size, &self.meter.control);
        found.filter(|&file| !self.likely.iter().any(|tried| tried == file)).map(PathBuf::from).collect()
    }

    /// Stages a copy, and audits what storage then holds. A dry run audits the copy where it lies.
    fn take(&mut self, copy: &Path) -> Result<Option<Replacement>, Fault> {
        let mut staged = None;
        if !self.run.options.dry_run {
            let to = &self.target.package.key;
            self.run.make_folder_for(to)?;
            match StagedCopy::of_file(copy, to, self.meter) {
                Ok(file) => staged = Some(file),
                Err(fault) if matches!(fault.kind, FaultKind::Output | FaultKind::Cancelled) => {
                    return Err(fault);
                }
                Err(fault) => {
                    self.reject(copy, format!("it cannot be read: {fault}"));
                    return Ok(None);
                }
            }
        }
        let path = match &staged {
            Some(staged) => staged.read_back()?,
            None => copy,
        };
        match self.proof.try_file(path, self.meter)? {
            Trial::Passed(passed) => {
                let origin = format!("from {}", text::from_path(copy));
                Ok(Some(Replacement { staged, passed, source: copy.into(), origin }))
            }
            Trial::Rejected(cause) => {
                self.reject(copy, cause);
                Ok(None)
            }
        }
    }

    fn rebuilt(&mut self) -> Result<Option<Replacement>, Fault> {
        let key = &self.target.package.key;
        let Some(copies) = DamagedCopies::of(key, self.likely.clone()) else { return Ok(None) };
        // Only doing it shows whether a rebuild succeeds, and a dry run writes nothing to the collection.
        let scratch =
            self.run.options.dry_run.then(private_temporary_folder).transpose().map_err(Fault::output)?;
        let to = match &scratch {
            Some(scratch) => scratch.path().join(key.file_name().unwrap_or_default()),
            None => {
                self.run.make_folder_for(key)?;
                key.clone()
            }
        };
        let rebuilt = match self.stage_original(&copies, &to) {
            Ok(rebuilt) => rebuilt,
            Err(NotRebuilt::Failed(fault)) => return Err(fault),
            Err(NotRebuilt::Refused(cause)) => {
                self.why_not_rebuilt = Some(cause);
                return Ok(None);
            }
        };
        match self.proof.try_file(rebuilt.staged.read_back()?, self.meter)? {
            Trial::Passed(passed) if passed.is_exact || self.proof.own_digests.is_empty() => {
                let origin = copies.origin_of(&rebuilt);
                let staged = scratch.is_none().then_some(rebuilt.staged);
                return Ok(Some(Replacement { staged, passed, source: copies.source, origin }));
            }
            Trial::Passed(_) => self.why_not_rebuilt = Some("the result is not the original".into()),
            Trial::Rejected(cause) => self.why_not_rebuilt = Some(format!("as for the result, {cause}")),
        }
        Ok(None)
    }

    fn stage_original(&self, copies: &DamagedCopies, to: &Path) -> Result<Rebuilt, NotRebuilt> {
        let (package, state) = (&self.target.package, self.target.trusted_state());
        let size = state.map(|state| state.size);
        if package.form != AuditedAs::Package {
            return copies.rebuild_by_digests(size, &self.proof.own_digests, to, self.meter);
        }
        let job = RebuildJob {
            copies: &copies.paths,
            to,
            size,
            file_crc32: state.and_then(|state| state.file_crc32),
            baseline: self.baseline,
            outside_claims: package.outside_claims(),
            options: self.run.engine.audit_options_for(&PreparedReading::new(package, self.run.knowledge)),
        };
        rebuild(&job, self.meter)
    }

    fn reject(&mut self, copy: &Path, cause: String) {
        self.rejections.retain(|(earlier, _)| earlier != copy);
        self.rejections.push((copy.into(), cause));
    }

    fn explain_refusal(self, log: &mut RepairLog) {
        if self.target.package.form != AuditedAs::Package && self.proof.own_digests.is_empty() {
            log.refuse("it has no baseline and no recorded checksum, so nothing can prove a copy");
        } else if self.rejections.is_empty() {
            log.refuse("no copy has it, at its place or anywhere else");
        }
        if self.target.trusted_state().is_some_and(|state| state.failed_content == state.baseline) {
            log.refuse("it matches its baseline, so its record may have rotted; --changed replaces that");
        }
        for (copy, cause) in &self.rejections {
            log.refuse(format!("{} is of no use: {cause}", text::from_path(copy)));
        }
        if let Some(cause) = self.why_not_rebuilt {
            log.refuse(format!("it cannot be rebuilt from the damaged copies: {cause}"));
        }
    }
}
