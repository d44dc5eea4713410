//! Nothing that `repair` or `copy --update` replaces is destroyed: it goes to the quarantine. Each run has a
//! folder of its own there, which is made when it is first needed. Nothing in it is ever overwritten.
//!
//! Where no renaming leads to the quarantine, moving is a proven copy and then a removal.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{
    dispose::Footprint,
    failure::failed_to,
    staged_copy::{ProvenCopy, StagedCopy},
    upload::{FileUpload, many_at_once},
};
use crate::{
    model::{Fault, FaultKind, Kind, text},
    store::{Location, Version},
    threads::Meter,
};

/// The random end of a run's folder has so many digits. It keeps apart the runs that start in one second.
const RANDOM_DIGITS: usize = 8;

const MOVING: &str = "moving it to the quarantine";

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
        if Location::of(path).is_remote() {
            let version = self.keep_copy(path, relative, meter)?;
            require_version(path, version)?;
        } else if Location::of(path).link_as(&kept).is_err() {
            match copy_file(path, &kept, meter) {
                Ok(()) => {}
                // A file that cannot be read can still be renamed. Its name is then vacant for a moment.
                Err(fault) if fault.kind == FaultKind::Io => {
                    self.take(path, relative, meter)?;
                    return new.publish().map(|()| kept);
                }
                Err(fault) => return Err(fault),
            }
        }
        new.publish_over()?;
        Ok(kept)
    }

    /// Copies a file to `relative` in the quarantine, and returns the version that is safe there.
    pub fn keep_copy(&self, path: &Path, relative: &Path, meter: &Meter) -> Result<Version, Fault> {
        let version = Location::of(path).stat_name().map_err(failed_to(MOVING))?.version;
        copy_file(path, &self.place_for(relative)?, meter).map_err(failed_to(MOVING))?;
        Ok(version)
    }

    /// Moves a file or a folder to `relative` in the quarantine. From disk to disk that is a renaming, so both
    /// must be the same disk. Returns where it is kept.
    pub fn take(&self, path: &Path, relative: &Path, meter: &Meter) -> Result<PathBuf, Fault> {
        let kept = self.place_for(relative)?;
        if Location::of(path).can_rename_to(&kept) {
            Location::of(path).rename_to(&kept).map_err(failed_to(MOVING))?;
        } else {
            copy_and_remove(path, &kept, meter).map_err(failed_to(MOVING))?;
        }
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

/// Fails unless the file that is about to be replaced is still the one that the quarantine has.
fn require_version(path: &Path, version: Version) -> Result<(), Fault> {
    let now = Location::of(path).stat_name().map_err(failed_to("looking at what is to be replaced"))?;
    if now.version == version {
        return Ok(());
    }
    Err(Fault::output(format!("{} has changed meanwhile, and is not replaced", text::from_path(path))))
}

/// Nothing is removed before all of it is proven in the quarantine, and then only what was copied.
fn copy_and_remove(path: &Path, kept: &Path, meter: &Meter) -> Result<(), Fault> {
    let footprint = Footprint::take(path, 1).map_err(Fault::output)?;
    many_at_once(&footprint.paths_in(path, kept), meter, |(from, to, kind)| match kind {
        Kind::Folder => Location::of(to).make_empty_folder().map_err(Fault::output),
        Kind::File => {
            Location::of(to.parent().unwrap_or(kept)).make_folder().map_err(Fault::output)?;
            copy_file(from, to, meter)
        }
        _ => Err(Fault::output(format!("{} is a {kind}, which a bucket cannot hold", text::from_path(from)))),
    })?;
    footprint.check_unchanged_at(path, meter).map_err(Fault::output)?;
    footprint.delete_at(path).map_err(Fault::output)
}

/// Makes a proven copy under a free name. This needs no scratch space.
fn copy_file(from: &Path, to: &Path, meter: &Meter) -> Result<(), Fault> {
    if Location::of(to).can_rename() {
        StagedCopy::of_file(from, to, meter)?.prove(meter)?.publish()
    } else {
        FileUpload::new(from, to).run(meter)
    }
}
