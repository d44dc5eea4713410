//! Proven copies get their names here. What has a name already keeps it, or goes to the quarantine.

use std::path::{Path, PathBuf};

use super::{
    plan::CopyItem,
    proof::{Copier, Placing},
};
use crate::{
    engine::reading::PreparedReading,
    migrate::{
        failed_to,
        replica::Original,
        staged_copy::{StagedCopy, read_back_differs},
    },
    model::Fault,
    store::{Location, Naming, StagedBatch},
    threads::Meter,
};

/// An item whose copy is written, and has no name yet.
pub struct StagedItem<'i> {
    /// The item's position in its batch.
    pub index: usize,
    pub item: &'i CopyItem<'i>,
    pub placing: Placing,
    pub prepared: PreparedReading<'i>,
    pub original: Original,
    pub naming: Naming,
}

impl Copier<'_> {
    /// Gives proven copies their names. Returns for each the path in the quarantine of what had its name.
    pub fn publish_all(
        &self,
        proven: &[&StagedItem],
        batch: &mut dyn StagedBatch,
        meter: &Meter,
    ) -> Vec<Result<Option<PathBuf>, Fault>> {
        let free = proven.iter().filter(|staged| staged.placing == Placing::Free);
        let free: Vec<Naming> = free.map(|staged| staged.naming.clone()).collect();
        let mut results_of_free = batch.publish_all(&free).into_iter();
        let finish = |staged: &&StagedItem| {
            let mut kept = None;
            match staged.placing {
                Placing::Free => {
                    let result = results_of_free.next().ok_or_else(|| Fault::output("it got no name"))?;
                    result.map_err(failed_to("naming the copy"))?;
                }
                Placing::Completing => add_missing_members(staged, batch)?,
                Placing::Replacing => kept = Some(self.replace(staged, batch, meter)?),
            }
            staged.original.finish_folders(&staged.naming.name);
            Ok(kept)
        };
        proven.iter().map(finish).collect()
    }

    fn replace(
        &self,
        staged: &StagedItem,
        batch: &mut dyn StagedBatch,
        meter: &Meter,
    ) -> Result<PathBuf, Fault> {
        let is_file = |path: &Path| Location::of(path).stat_name().is_ok_and(|status| status.is_file());
        if staged.original.status.is_file() && is_file(&staged.naming.name) {
            return self.replace_file(staged, meter);
        }
        let kept = self.quarantine.place_for(&staged.item.relative)?;
        if Location::of(&staged.naming.name).can_rename_to(&kept) {
            batch.publish_over(&staged.naming, &kept).map_err(failed_to("moving it to the quarantine"))?;
        } else {
            self.quarantine.take(&staged.naming.name, &staged.item.relative, meter)?;
            batch.publish(&staged.naming).map_err(failed_to("naming the copy"))?;
        }
        Ok(kept)
    }

    /// The quarantine replaces a file in one step on any disk, for which it needs a copy that is staged alone.
    fn replace_file(&self, staged: &StagedItem, meter: &Meter) -> Result<PathBuf, Fault> {
        let name = &staged.naming.name;
        let copy = StagedCopy::of_file(&staged.naming.staged, name, meter)?;
        if copy.blake3 != staged.original.digest {
            return Err(read_back_differs());
        }
        self.quarantine.replace(name, &staged.item.relative, copy.prove(meter)?, meter)
    }
}

/// A folder is published with all that it holds, and its members are then found to be there.
fn add_missing_members(staged: &StagedItem, batch: &mut dyn StagedBatch) -> Result<(), Fault> {
    for member in &staged.original.members {
        let name = staged.naming.name.join(member.path.as_path());
        let failed = |error| failed_to("naming the copy")(error).in_member(&member.path);
        match Location::of(&name).stat_name() {
            Ok(_) => {}
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                let staged = staged.naming.staged.join(member.path.as_path());
                batch.publish(&Naming { staged, name }).map_err(failed)?;
            }
            // A member that cannot be looked at must not pass for one that is there.
            Err(error) => return Err(failed(error)),
        }
    }
    Ok(())
}
