//! A [`Search`] goes through packages and loose files on all cores, and hands over their hits in the order in which
//! it was given them. Whatever could not be read, or has wrong bytes, is noted as a problem.

use std::{collections::BTreeMap, path::Path};

use super::{
    hits::{Blake3, Hits, Selection},
    phrase::Phrase,
};
use crate::{
    audit::{self, Listing},
    collection::{Collection, Package},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        reading::UnjudgedReading,
        target::AuditTarget,
        workers::{FinishedTask, Load},
    },
    judge::Judgement,
    ledger::{CatalogueEntry, PackageState},
    model::{Code, Fault, Finding, Fingerprint, Stamp, Verdict},
    report::{FindProblem, FindSummary},
    store::{Location, Status},
    threads::{Control, Meter},
};

/// A package or a loose file to search, and its place in path order.
pub struct FindTask<'c> {
    pub target: AuditTarget<'c>,
    pub rank: usize,
}

/// What a worker has made of one task.
#[derive(Default)]
pub struct Searched {
    hits: Hits,
    /// If content was read, the judge is yet to hold it to the baseline.
    reading: Option<UnjudgedReading>,
    /// What a listing has found wrong.
    findings: Vec<Finding>,
    catalogue_entry: Option<CatalogueEntry>,
}

impl From<Hits> for Searched {
    fn from(hits: Hits) -> Self {
        Self { hits, ..Self::default() }
    }
}

/// The hits of one task.
pub struct Settled<'t> {
    pub task: &'t FindTask<'t>,
    pub hits: Hits,
    /// The package has a problem. Its hits then have no digests.
    pub has_problem: bool,
}

pub struct Search<'a> {
    pub engine: &'a Engine,
    pub collection: &'a Collection,
    pub knowledge: Knowledge,
    pub control: &'a Control,
}

impl Search<'_> {
    /// Does `work` for each task, and gives the results to `take` in batches, in the order of the tasks.
    pub fn run<'t>(
        &self,
        tasks: &[&'t FindTask<'t>],
        load: impl Fn(&FindTask) -> Load + Sync,
        work: impl Fn(&FindTask, &Meter) -> Result<Searched, Fault> + Sync,
        summary: &mut FindSummary,
        mut take: impl FnMut(Vec<Settled<'t>>),
    ) -> Result<(), Error> {
        let mut early = BTreeMap::new();
        let mut turns = tasks.iter().map(|task| task.rank).peekable();
        let settle_batch = |batch: Vec<FinishedTask<&'t FindTask<'t>, Searched>>| {
            let mut entries = Vec::new();
            for FinishedTask { task, result } in batch {
                let mut searched = result
                    .unwrap_or_else(|fault| Searched { findings: vec![fault.into()], ..Searched::default() });
                entries.extend(searched.catalogue_entry.take());
                early.insert(task.rank, self.settle(task, searched, summary)?);
            }
            let mut ready = Vec::new();
            while let Some(settled) = turns.peek().and_then(|rank| early.remove(rank)) {
                ready.push(settled);
                turns.next();
            }
            take(ready);
            self.engine.store_in_catalogue(&entries);
            Ok(())
        };
        let workers = self.engine.workers(self.control);
        let left_over =
            workers.run(tasks, |task| load(task), |task, meter| work(task, meter), settle_batch)?;
        summary.left_over += left_over as u64;
        // These still wait for a task that was cancelled.
        take(early.into_values().collect());
        Ok(())
    }

    fn settle<'t>(
        &self,
        task: &'t FindTask<'t>,
        searched: Searched,
        summary: &mut FindSummary,
    ) -> Result<Settled<'t>, Error> {
        let Searched { mut hits, reading, findings, .. } = searched;
        let judgement = match &reading {
            Some(unjudged) => self.engine.judge_and_keep_failures(&self.knowledge, unjudged)?,
            None => Judgement::without_verdict(findings),
        };
        let mut findings = judgement.findings;
        let has_problem = findings.iter().any(|finding| {
            // A listing from the catalogue would not show these two, so they count only in a reading.
            let may_hide_members = matches!(finding.code, Code::TrailingBytes | Code::EndMarkerMissing);
            finding.verdict() <= Verdict::Changed || (may_hide_members && reading.is_some())
        });
        if has_problem {
            hits.forget_digests();
            findings.retain(|finding| finding.verdict().is_failure());
            let path = task.target.package(self.collection).path.clone();
            summary.problems.push(FindProblem { path, findings });
        }
        Ok(Settled { task, hits, has_problem })
    }

    /// Finds the selected files without reading their content.
    pub fn list(&self, task: &FindTask, selection: Selection, meter: &Meter) -> Result<Searched, Fault> {
        if let AuditTarget::Loose(file) = task.target {
            return Ok(Hits::of_loose_file(file.size, self.loose_digest(&file.key, file.stamp)).into());
        }
        let package = task.target.package(self.collection);
        if let Some(listing) = self.catalogued_listing(&package) {
            return Ok(Hits::of_listing(listing, selection).into());
        }
        let listed = self.engine.read_listing(&package, meter)?;
        Ok(Searched {
            hits: Hits::of_listing(listed.listing, selection),
            reading: None,
            findings: listed.report.findings,
            catalogue_entry: listed.catalogue_entry,
        })
    }

    /// Reads the selected files, and finds those that hold the phrase.
    pub fn read(
        &self,
        task: &FindTask,
        selection: Selection,
        phrase: Option<&Phrase>,
        meter: &Meter,
    ) -> Result<Searched, Fault> {
        let package = task.target.package(self.collection);
        if !selection.takes_every_file()
            && let Some(listing) = self.catalogued_listing(&package)
            && Hits::of_listing(listing, selection).files.is_empty()
        {
            return Ok(Searched::default());
        }
        let (hits, mut reading) =
            self.engine.read_to_find(&package, &self.knowledge, selection, phrase, meter)?;
        let catalogue_entry = reading.catalogue_entry.take();
        Ok(Searched { hits, reading: Some(reading), findings: Vec::new(), catalogue_entry })
    }

    fn catalogued_listing(&self, package: &Package) -> Option<Listing> {
        let status = package.status().filter(|status| status.is_file() && !package.is_blocked())?;
        let (_, listing) = self.engine.catalogue()?.listing(&package.key, status.version)?;
        Some(listing)
    }

    pub fn loose_digest(&self, key: &Path, stamp: Stamp) -> Option<Blake3> {
        let state = self.state_if_passed(key).filter(|state| state.is_loose && state.stamp == Some(stamp))?;
        is_untouched(Location::of(key), &state).then_some(state.baseline?)
    }

    /// The baseline of a package that has passed its last audit, and has not been written to since.
    pub fn current_baseline(&self, package: &Package, meter: &Meter) -> Option<Fingerprint> {
        let state = self.state_if_passed(&package.key).filter(|state| !state.is_loose)?;
        let stamp = if package.is_folder() {
            audit::stamp_of_folder(&package.path, meter).ok()?
        } else {
            package.status().as_ref().map(Status::stamp)?
        };
        let is_current = state.stamp == Some(stamp) && is_untouched(Location::of(&package.key), &state);
        is_current.then_some(state.baseline?)
    }

    /// A ledger that cannot be read gives no digests here. It fails the job when a reading is judged.
    fn state_if_passed(&self, key: &Path) -> Option<PackageState> {
        let state = self.knowledge.state_of(key).ok()??;
        let has_passed = state.verdict.is_some_and(|verdict| verdict > Verdict::Changed);
        (state.is_known() && has_passed).then_some(state)
    }
}

/// On a disk, a file can be replaced by one of the same size and time, which has the same stamp. An object's stamp
/// shows every change.
fn is_untouched(location: Location, state: &PackageState) -> bool {
    location.is_remote() || location.stat().is_ok_and(|status| status.touched <= state.audited)
}
