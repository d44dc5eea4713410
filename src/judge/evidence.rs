//! A reading is held against two things in the ledger: the checks that failed before, and the baseline.
//! Both comparisons are made here, once, and the verdict and the events follow from their results.

use super::{
    baseline::{self, BaselineMatch},
    failures::Failures,
    knowledge::LedgerKnowledge,
    reading::Reading,
};
use crate::{
    ledger::{PackageState, Trust},
    model::Finding,
};

/// One reading, and how it compares with what the ledger knows.
pub struct Evidence<'a> {
    pub reading: &'a Reading,
    pub known: &'a LedgerKnowledge,
    pub failures: Failures,
    pub baseline: BaselineMatch,
    /// A finding for each difference from the baseline.
    pub changes: Vec<Finding>,
}

impl<'a> Evidence<'a> {
    pub fn gather(reading: &'a Reading, known: &'a LedgerKnowledge) -> Self {
        let state = known.state_for(reading);
        let failures = Failures::of(reading, state.as_ref(), known);
        let (baseline, changes) = match &state {
            Some(state) if !is_baseline_superseded(state, &failures) => (
                BaselineMatch::of(reading, state),
                baseline::changes(reading, state, known.baseline_members.as_ref()),
            ),
            _ => (BaselineMatch::NoBaseline, Vec::new()),
        };
        Self { reading, known, failures, baseline, changes }
    }
}

/// Whether the reading has passed the very checks that the baseline failed. The baseline was then taken of
/// the wrong bytes, and the reading is not held to it.
fn is_baseline_superseded(state: &PackageState, failures: &Failures) -> bool {
    state.trust == Trust::Contradicted && failures.have_cleared
}
