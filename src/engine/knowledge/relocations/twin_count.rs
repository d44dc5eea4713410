//! Packages of one content cannot be told apart, so nobody can say which of them has been renamed to what.
//! After a relocation they are counted instead: the new folder must hold as many as the old folder should
//! have had.

use std::path::{Path, PathBuf};

use super::{
    index::Relocations,
    old_folder::{destination, was_expected},
};
use crate::{
    ledger::{LedgerFault, PackageState, Relocation, Transaction},
    store::Location,
};

/// The packages of one content in a relocated folder.
pub struct TwinCount {
    /// The paths of the packages that the new folder has.
    pub arrived: Vec<PathBuf>,
    /// How many too few those are.
    pub shortfall: usize,
}

impl Relocations {
    /// Counts the packages with the content of `lost` in the relocated folder around `key`.
    pub fn count_twins(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<Option<TwinCount>, LedgerFault> {
        let Some(relocation) = self.continuing(lost, key) else { return Ok(None) };
        let Some(content) = lost.baseline else { return Ok(None) };
        let twins = ledger.all_with_baseline(&content)?;
        let mut arrived = Vec::new();
        for twin in &twins {
            if twin.path.starts_with(&relocation.new)
                && twin.is_known()
                && Location::of(&twin.path).is_taken()
            {
                arrived.push(twin.path.clone());
            }
        }
        let shortfall = self.number_expected(&twins, relocation).saturating_sub(arrived.len());
        Ok(Some(TwinCount { arrived, shortfall }))
    }

    /// Says how many of these packages of one content the old folder should have had.
    fn number_expected(&self, twins: &[PackageState], relocation: &Relocation) -> usize {
        let (unseen, seen): (Vec<&PackageState>, Vec<&PackageState>) = twins
            .iter()
            .filter(|twin| should_have_come_along(twin, relocation))
            .partition(|twin| twin.was_never_seen());
        let all = seen.len() + unseen.len();
        // The packages that never arrived in the old folder are counted in the folder before that.
        for twin in unseen {
            if let Some(earlier) = self.around(&twin.path).find(|earlier| earlier.time < relocation.time) {
                return self.number_expected(twins, earlier).clamp(seen.len(), all);
            }
        }
        all
    }
}

fn should_have_come_along(twin: &PackageState, relocation: &Relocation) -> bool {
    let is_in_old_folder = twin.path.starts_with(&relocation.old) && !twin.path.starts_with(&relocation.new);
    // A package that has moved within the old folder is counted at its later path.
    let has_moved_within =
        destination(twin, relocation).is_some_and(|path| path.starts_with(&relocation.old));
    is_in_old_folder && was_expected(twin, relocation) && !has_moved_within
}
