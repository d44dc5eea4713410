//! A reading is held against two things in the ledger: the checks that failed before, and the baseline.
//! Both comparisons are made here, once, and the verdict and the events follow from their results.

use super::{
    baseline::{self, BaselineMatch},
    failures::Failures,
    knowledge::LedgerKnowledge,
    reading::Reading,
    restating::restates_baseline,
};
use crate::{
    ledger::{PackageState, Trust},
    model::{Finding, Fingerprint},
};

/// One reading, and how it compares with what the ledger knows.
pub struct Evidence<'a> {
    pub reading: &'a Reading,
    pub known: &'a LedgerKnowledge,
    pub failures: Failures,
    pub baseline: BaselineMatch,
    /// A finding for each difference from the baseline.
    pub changes: Vec<Finding>,
    /// The baseline, if the reading shows the same content in another form.
    pub restated: Option<Fingerprint>,
}

impl<'a> Evidence<'a> {
    pub fn gather(reading: &'a Reading, known: &'a LedgerKnowledge) -> Self {
        let state = known.state_for(reading);
        let failures = Failures::of(reading, state.as_ref(), known);
        let restated = state.as_ref().filter(|state| restates_baseline(reading, state));
        let (baseline, changes) = match &state {
            Some(_) if restated.is_some() => (BaselineMatch::Matches, Vec::new()),
            Some(state) if !is_baseline_superseded(state, &failures) => (
                BaselineMatch::of(reading, state),
                baseline::changes(reading, state, known.baseline_members.as_ref()),
            ),
            _ => (BaselineMatch::NoBaseline, Vec::new()),
        };
        Self {
            reading,
            known,
            failures,
            baseline,
            changes,
            restated: restated.and_then(|state| state.baseline),
        }
    }
}

/// Whether the reading has passed the very checks that the baseline failed. The baseline was then taken of
/// the wrong bytes, and the reading is not held to it.
fn is_baseline_superseded(state: &PackageState, failures: &Failures) -> bool {
    state.trust == Trust::Contradicted && failures.have_cleared
}
