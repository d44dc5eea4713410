//! The last steps run on one thread, for a group of sources at a time. Their order makes a kill harmless:
//!
//! 1. Both sides are judged and entered, so what is kept has its baseline.
//! 2. Each source is moved aside or marked, and what is kept is opened afresh. A source that lies aside is `missing`.
//! 3. The disposals are entered. From here on the source is accounted for.
//! 4. The sources are deleted.

use std::path::PathBuf;

use super::{
    job::{DisposalJob, DisposalTask, Ending},
    proof::{Proof, ProvenFiles},
};
use crate::{
    collection::AuditedAs,
    engine::{
        error::Error,
        handing_over::hand_over_all,
        knowledge::Knowledge,
        reading::UnjudgedReading,
        recording::Occasion,
        workers::{FinishedTask, uncounted_meter},
    },
    ledger::{Event, EventFacts, EventKind},
    migrate::dispose::{Cause, Footprint, SeparateFolders, Withdrawal, cause_at},
    model::Verdict,
    report::Report,
};

/// At most this many sources are withdrawn at once.
const SOURCES_PER_GROUP: usize = 256;

/// Takes the row of each task.
type Rows<'r> = &'r mut dyn FnMut(&DisposalTask, Report);

/// A source whose two sides have been judged.
struct Judged<'t> {
    task: &'t DisposalTask<'t>,
    report: Report,
    /// The event to enter. What remains of a package had its event before its deletion began.
    disposal: Option<Event>,
    result: Result<ProvenFiles, Cause>,
}

/// A source that is withdrawn, while what is kept has been found in its place.
struct Doomed<'t> {
    task: &'t DisposalTask<'t>,
    report: Report,
    disposal: Option<Event>,
    withdrawal: Withdrawal,
    files: Footprint,
    kept: PathBuf,
}

impl DisposalJob<'_> {
    pub fn settle(&self, batch: Vec<FinishedTask<DisposalTask, Proof>>, rows: Rows) -> Result<(), Error> {
        let mut judged = self.judge(batch)?.into_iter().peekable();
        while judged.peek().is_some() {
            let group = judged.by_ref().take(SOURCES_PER_GROUP);
            let doomed = self.withdraw(group, rows);
            self.delete(doomed, rows)?;
        }
        Ok(())
    }

    fn judge<'t>(&self, batch: Vec<FinishedTask<'t, DisposalTask, Proof>>) -> Result<Vec<Judged<'t>>, Error> {
        let mut all = Vec::new();
        let (mut sources, mut kept) = (Vec::new(), Vec::new());
        for FinishedTask { task, result } in batch {
            let proof = result.unwrap_or_else(|fault| Proof {
                source: None,
                kept: None,
                result: Err(fault.to_string()),
            });
            let disposal = proof
                .source
                .as_ref()
                .zip(proof.kept.as_ref())
                .map(|(source, kept)| disposal_of(source, kept));
            let is_proven = proof.result.is_ok();
            sources.push((proof.source, is_proven));
            kept.push((proof.kept, is_proven));
            all.push(Judged { task, report: Report::default(), disposal, result: proof.result });
        }
        let source_reports = self.judge_side(&self.knowledge, sources)?;
        let kept_reports = self.judge_side(&self.kept_knowledge, kept)?;
        for ((judged, source), kept) in all.iter_mut().zip(source_reports).zip(kept_reports) {
            if let Some(cause) = failure_of(source.as_ref(), kept.as_ref()) {
                judged.result = Err(cause);
            }
            judged.report = source.unwrap_or_else(|| self.source_of(judged.task).blank_report());
            if let Some(kept) = kept.filter(Report::is_left_over) {
                judged.report.amend(|judgement| judgement.waiting_for(&kept.path));
            }
        }
        Ok(all)
    }

    /// Judges the readings of one side, each of which comes with whether its proof has passed.
    ///
    /// A plan enters only new failures. So does a run for a new path that is not proven, since a copy that
    /// differs must not become a baseline.
    fn judge_side(
        &self,
        knowledge: &Knowledge,
        readings: Vec<(Option<UnjudgedReading>, bool)>,
    ) -> Result<Vec<Option<Report>>, Error> {
        let mut reports = vec![None; readings.len()];
        let (mut to_enter, mut positions) = (Vec::new(), Vec::new());
        for (position, (unjudged, is_proven)) in readings.into_iter().enumerate() {
            let Some(unjudged) = unjudged else { continue };
            if self.options.may_delete && (is_proven || knowledge.is_known(&unjudged.reading.key)?) {
                to_enter.push(unjudged);
                positions.push(position);
            } else {
                let judgement = self.engine.judge_and_keep_failures(knowledge, &unjudged)?;
                reports[position] = Some(unjudged.report.audited(judgement));
            }
        }
        if !to_enter.is_empty() {
            for (position, report) in
                positions.into_iter().zip(self.engine.record(knowledge, to_enter, Occasion::AUDIT)?)
            {
                reports[position] = Some(report);
            }
        }
        Ok(reports)
    }

    /// Gives a row to each source that stays, and returns the others.
    fn withdraw<'t>(&self, group: impl Iterator<Item = Judged<'t>>, rows: Rows) -> Vec<Doomed<'t>> {
        let mut doomed = Vec::new();
        let mut separate = SeparateFolders::default();
        let meter = uncounted_meter(self.control);
        for Judged { task, report, disposal, result } in group {
            let ending = match result {
                Err(cause) => Ending::Refused(cause),
                Ok(files) if !self.options.may_delete => Ending::Planned(files.kept.path),
                Ok(_) if self.control.is_cancelled() => Ending::Skipped("the run was interrupted".into()),
                Ok(ProvenFiles { mut source, kept, receipt }) => {
                    let kept_path = kept.path.clone();
                    let kept: Vec<Footprint> = [kept].into_iter().chain(receipt).collect();
                    match Withdrawal::begin(
                        &mut source,
                        task.remains.as_deref(),
                        &kept,
                        &mut separate,
                        &meter,
                    ) {
                        Ok(withdrawal) => {
                            doomed.push(Doomed {
                                task,
                                report,
                                disposal,
                                withdrawal,
                                files: source,
                                kept: kept_path,
                            });
                            continue;
                        }
                        Err(cause) => Ending::Refused(cause),
                    }
                }
            };
            rows(task, task.finish(report, ending));
        }
        doomed
    }

    fn delete(&self, doomed: Vec<Doomed>, rows: Rows) -> Result<(), Error> {
        if let Err(error) = self.enter_disposals(&doomed) {
            for source in &doomed {
                source.withdrawal.give_up(Cause::new());
            }
            return Err(error);
        }
        for Doomed { task, report, withdrawal, files, kept, .. } in doomed {
            let ending = match withdrawal.delete(&files) {
                Ok(()) => Ending::Disposed(kept),
                Err(cause) => Ending::Failed(cause),
            };
            rows(task, task.finish(report, ending));
        }
        Ok(())
    }

    fn enter_disposals(&self, doomed: &[Doomed]) -> Result<(), Error> {
        if doomed.is_empty() {
            return Ok(());
        }
        let Some(ledger) = self.engine.writable_ledger()? else { return Ok(()) };
        Ok(ledger.write(&self.knowledge.run, |ledger| {
            for source in doomed {
                if let Some(disposal) = &source.disposal {
                    hand_over_all(ledger, &disposal.path)?;
                    let now = Event { time: jiff::Timestamp::now(), ..disposal.clone() };
                    ledger.append(&now, &source.report.details())?;
                }
            }
            Ok(())
        })?)
    }
}

/// The event keeps the digests that lists give for the source, so that those lists are excused.
fn disposal_of(source: &UnjudgedReading, kept: &UnjudgedReading) -> Event {
    let (source, kept) = (&source.reading, &kept.reading);
    let facts = EventFacts {
        is_loose: source.form != AuditedAs::Package,
        passed: source.audit.passed.clone(),
        zip_content: kept.fingerprint(),
        ..EventFacts::default()
    };
    Event {
        other_path: Some(kept.key.clone()),
        content: source.fingerprint(),
        size: source.size,
        facts,
        ..Event::new(&source.key, EventKind::Dispose)
    }
}

/// Says which side fails its audit, if either does. The source's row has the source's own findings.
fn failure_of(source: Option<&Report>, kept: Option<&Report>) -> Option<Cause> {
    if source.into_iter().chain(kept).any(Report::is_left_over) {
        return Some("it cannot be proven while something lies in cold storage".into());
    }
    let failure = |report: &Report| report.audit.verdict.filter(|&verdict| Verdict::is_failure(verdict));
    if let Some(verdict) = source.and_then(failure) {
        return Some(format!("it is {verdict}, and what fails is never deleted"));
    }
    let kept = kept?;
    let verdict = failure(kept)?;
    let finding = kept.errors().next().map(|finding| format!(": {}", finding.sentence()));
    Some(cause_at(&kept.path, format!("is {verdict}{}", finding.unwrap_or_default())))
}
