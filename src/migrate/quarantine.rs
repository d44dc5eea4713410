//! Nothing that `repair` or `copy --update` replaces is destroyed: it goes to the quarantine. Each run has a
//! folder of its own there, which is made when it is first needed. Nothing in it is ever overwritten.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{
    failure::failed_to,
    staged_copy::{ProvenCopy, StagedCopy},
};
use crate::{
    model::{Fault, FaultKind},
    store::Location,
    threads::Meter,
};

/// The random end of a run's folder has so many digits. It keeps apart the runs that start in one second.
const RANDOM_DIGITS: usize = 8;

/// The folder of one run in a quarantine.
pub struct Quarantine {
    folder: PathBuf,
}

impl Quarantine {
    /// `quarantine` holds the folders of all runs.
    pub fn for_run(quarantine: &Path, started: Timestamp) -> Self {
        let random = uuid::Uuid::new_v4().simple().to_string();
        let name = format!("{}-{}", started.strftime("%Y%m%dT%H%M%SZ"), &random[..RANDOM_DIGITS]);
        Self { folder: quarantine.join(name) }
    }

    /// Puts `new` in the place of the file at `path`, which is kept under `relative`. Returns where it is kept.
    ///
    /// The old file is safe in the quarantine before it loses its name, so a kill at any moment leaves either
    /// the old file or the new one at `path`.
    pub fn replace(
        &self,
        path: &Path,
        relative: &Path,
        new: ProvenCopy,
        meter: &Meter,
    ) -> Result<PathBuf, Fault> {
        let kept = self.place_for(relative)?;
        if Location::of(path).link_as(&kept).is_err() {
            match StagedCopy::of_file(path, &kept, meter) {
                Ok(copy) => copy.prove(meter)?.publish()?,
                // A file that cannot be read can still be renamed. Its name is then vacant for a moment.
                Err(fault) if fault.kind == FaultKind::Io => {
                    self.take(path, relative)?;
                    return new.publish().map(|()| kept);
                }
                Err(fault) => return Err(fault),
            }
        }
        new.publish_over()?;
        Ok(kept)
    }

    /// Moves a file or a folder to `relative` in the quarantine, which must be on the same disk. Returns where
    /// it is kept.
    pub fn take(&self, path: &Path, relative: &Path) -> Result<PathBuf, Fault> {
        let kept = self.place_for(relative)?;
        Location::of(path).rename_to(&kept).map_err(failed_to("moving it to the quarantine"))?;
        Ok(kept)
    }

    /// Where the file that has this place in its collection is kept, or would be.
    pub fn path_of(&self, relative: &Path) -> PathBuf {
        self.folder.join(relative)
    }

    /// Returns the path at which `relative` is to be kept, and makes the folders above it.
    pub fn place_for(&self, relative: &Path) -> Result<PathBuf, Fault> {
        let place = self.path_of(relative);
        let folder = place.parent().unwrap_or(&self.folder);
        Location::of(folder).make_folder().map_err(failed_to("making the quarantine"))?;
        Ok(place)
    }
}
