//! The judge never asks the ledger. The engine looks up beforehand all that bears on one reading, and hands
//! it over as a [`LedgerKnowledge`]. The default value stands for no ledger, or one that knows nothing.

use super::{origin::Origin, reading::Reading};
use crate::{ledger::PackageState, model::Inventory};

/// What the ledger knows that bears on one reading.
#[derive(Clone, Default)]
pub struct LedgerKnowledge {
    /// The state of the path that was read, even if its package has since been moved or retired.
    pub state: Option<PackageState>,
    /// The package at another path that this one continues.
    pub origin: Option<Origin>,
    /// The members of the baseline. They are looked up only if the reading may differ from it.
    pub baseline_members: Option<Inventory>,
    /// The other paths of this very file at which a check has failed.
    pub other_names: Vec<PackageState>,
    /// A package that failed with these very bytes, and of which this one seems to be a copy.
    pub failed_twin: Option<PackageState>,
}

impl LedgerKnowledge {
    /// The state that the reading is held to: that of its own path, with whatever it inherits from its
    /// origin. There is none if nothing is expected at the path.
    pub fn state_for(&self, reading: &Reading) -> Option<PackageState> {
        let mut state = self.state.clone();
        if let Some(origin) = &self.origin {
            for event in origin.events(&reading.key) {
                if event.path == reading.key {
                    state = Some(PackageState::after(state, &event, reading.started));
                }
            }
        }
        state.filter(PackageState::is_expected)
    }

    /// Whether the package was moved, retired or accepted while it was being read.
    pub(super) fn has_changed_during(&self, reading: &Reading) -> bool {
        let Some(state) = &self.state else { return false };
        if !state.is_expected() {
            return reading.was_under_way_at(state.last_event());
        }
        let baseline_was_set = state.baseline_set.is_some_and(|time| reading.was_under_way_at(time));
        baseline_was_set && state.baseline != reading.fingerprint()
    }
}
