//! A worker hands back an [`Ending`] for each item: what came of it, and what the ledger is to learn.

use std::path::Path;

use crate::{
    engine::reading::UnjudgedReading,
    model::{Code, Fault, Finding, Outcome, Stamp, text},
};

pub struct Ending {
    pub outcome: Outcome,
    pub remarks: Vec<Finding>,
    /// The audit of the source, if the source was read.
    pub source: Option<UnjudgedReading>,
    /// The stamp of the copy, which differs from the source's on a disk that rounds times.
    pub stamp: Option<Stamp>,
    /// Something else lies at the path of the copy, and stays there.
    pub is_obstructed: bool,
    /// In a dry run, the bytes that would be written.
    pub to_write: u64,
}

impl Ending {
    pub fn new(outcome: Outcome, source: Option<UnjudgedReading>) -> Self {
        Self { outcome, remarks: Vec::new(), source, stamp: None, is_obstructed: false, to_write: 0 }
    }

    pub fn refused(cause: impl Into<String>, source: Option<UnjudgedReading>) -> Self {
        Self { remarks: vec![Finding::new(Code::Refused, cause)], ..Self::new(Outcome::Refused, source) }
    }

    pub fn failed(fault: Fault, source: Option<UnjudgedReading>) -> Self {
        Self { remarks: vec![fault.into()], ..Self::new(Outcome::Failed, source) }
    }

    pub fn note_quarantined(&mut self, kept: &Path) {
        let message = format!("what was there is now {}", text::from_path(kept));
        self.remarks.push(Finding::new(Code::Quarantined, message));
    }

    pub fn has_proven_copy(&self) -> bool {
        matches!(self.outcome, Outcome::Copied | Outcome::DoneBefore)
    }
}
