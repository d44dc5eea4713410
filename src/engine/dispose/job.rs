//! A [`DisposalJob`] holds what the steps of one `dispose` share, and a [`DisposalTask`] is one source in it.
//! Each step adds its methods in a file of its own.

use std::path::{Path, PathBuf};

use crate::{
    collection::{Collection, Package},
    engine::{instance::Engine, knowledge::Knowledge, shard::Shard, target::AuditTarget},
    migrate::dispose::{Cause, Withdrawal},
    model::{Code, Finding, Outcome, text},
    report::{Output, Report},
    threads::Control,
};

/// How [`Engine::dispose`] goes about its work.
#[derive(Clone, Debug, Default)]
pub struct DisposeOptions {
    /// The folder that holds the copies, or the zips and their receipts.
    pub kept_in: PathBuf,
    /// Without this, both sides are read and judged, and nothing is moved or deleted.
    pub may_delete: bool,
    /// Takes only this share of the sources.
    pub shard: Option<Shard>,
}

pub struct DisposalJob<'a> {
    pub engine: &'a Engine,
    pub options: &'a DisposeOptions,
    pub control: &'a Control,
    /// The two sides are searched and judged apart, as `verify` would take each.
    pub sources: &'a Collection,
    pub knowledge: Knowledge,
    pub kept: &'a Collection,
    pub kept_knowledge: Knowledge,
}

impl DisposalJob<'_> {
    /// Returns the source as it is now.
    pub fn source_of(&self, task: &DisposalTask) -> Package {
        let source = task.source.package(self.sources).into_owned();
        if source.is_blocked() || task.remains.is_some() { source } else { source.refreshed() }
    }
}

pub struct DisposalTask<'c> {
    pub source: AuditTarget<'c>,
    /// An earlier run has begun to delete the source, and the rest lies here.
    pub remains: Option<Box<Withdrawal>>,
    pub rank: usize,
}

/// What came of a task.
pub enum Ending {
    /// The source would be deleted. The path is that of what is kept.
    Planned(PathBuf),
    Disposed(PathBuf),
    /// The source stays, and nothing is wrong with that.
    Skipped(Cause),
    Refused(Cause),
    /// The source was proven, and could not be deleted.
    Failed(Cause),
}

impl Ending {
    pub fn added_to(self, mut report: Report) -> Report {
        let (outcome, remark, kept) = match self {
            Self::Planned(kept) => (Outcome::Planned, None, Some(kept)),
            Self::Disposed(kept) => (Outcome::Disposed, None, Some(kept)),
            Self::Skipped(cause) => (Outcome::Skipped, Some(Finding::new(Code::Skipped, cause)), None),
            Self::Refused(cause) => (Outcome::Refused, Some(Finding::new(Code::Refused, cause)), None),
            Self::Failed(cause) => (Outcome::Failed, Some(Finding::new(Code::DeleteFailed, cause)), None),
        };
        report.amend(|judgement| judgement.with_outcome(outcome, remark));
        match kept {
            Some(kept) => report.with_output(Output::new(kept, None)),
            None => report,
        }
    }
}

impl<'c> DisposalTask<'c> {
    pub fn new(source: AuditTarget<'c>) -> Self {
        Self { source, remains: None, rank: 0 }
    }

    /// Returns the source's row.
    pub fn finish(&self, report: Report, ending: Ending) -> Report {
        let ending = match (ending, &self.remains) {
            (Ending::Refused(cause), Some(remains)) => Ending::Refused(remains.give_up(cause)),
            (ending, _) => ending,
        };
        Report { rank: self.rank, ..ending.added_to(report) }
    }
}

pub fn part_of(package: &Path) -> Cause {
    format!("it is a part of the package {}, which goes whole or not at all", text::from_path(package))
}
