//! A repair may find a copy to be of no use that the ledger has with the right baseline. That copy is then audited,
//! so that a failure is on record and `status` no longer counts it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use super::target::RepairTarget;
use crate::{
    engine::{error::Error, instance::Engine, knowledge::Knowledge, schedule::Schedule},
    model::{Verdict, text},
    threads::Control,
};

#[derive(Default)]
pub struct DoubtedCopies(Mutex<BTreeSet<PathBuf>>);

impl DoubtedCopies {
    /// Notes a copy that could not stand in for the target. One without the target's baseline may simply be
    /// another package, and is left alone.
    pub fn note(&self, copy: &Path, target: &RepairTarget, knowledge: &Knowledge) -> Result<(), Error> {
        let state = knowledge.state_of(copy)?.filter(|state| state.is_known());
        let baseline = state.and_then(|state| state.baseline);
        if baseline.is_some() && baseline == target.baseline() {
            self.0.lock().insert(copy.into());
        }
        Ok(())
    }

    /// Audits the copies, and returns those that fail. They get no rows, since those are about the PATHs alone.
    pub fn audit(self, engine: &Engine, control: &Control) -> Result<BTreeSet<String>, Error> {
        let copies = Vec::from_iter(self.0.into_inner());
        let mut failing = BTreeSet::new();
        if copies.is_empty() || control.is_cancelled() {
            return Ok(failing);
        }
        let collection = engine.discover(&copies, control, &mut |_| ())?;
        engine.verify(&collection, &Schedule::default(), control, &mut |reports| {
            for report in
                reports.iter().filter(|report| report.audit.verdict.is_some_and(Verdict::is_failure))
            {
                failing.insert(text::from_path(&report.path).into());
            }
        })?;
        Ok(failing)
    }
}
