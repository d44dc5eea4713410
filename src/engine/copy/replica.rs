//! A [`Replica`] is the folder that `copy` writes to. Each folder in it is looked at once, before anything is
//! written: it must be no link, which could lead out of the replica, and no bare mount point.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::options::CopyOptions;
use crate::{
    collection::{Collection, QUARANTINE_FOLDER},
    engine::{
        error::Error,
        knowledge::{Knowledge, has_vanished},
        preconditions::{lies_in, overlap},
    },
    model::{Kind, Map, Set, object_url, text},
    store::{FileId, Location, Status, TimeAndMode},
};

/// These bits of a mode let the group and all others list a folder and enter it.
const OPEN_TO_EVERYONE: u16 = 0o055;

pub struct Replica<'a> {
    options: &'a CopyOptions,
    knowledge: &'a Knowledge,
    key: PathBuf,
    /// The folders that were looked at, by their paths below the replica.
    folders: Map<PathBuf, ReplicaFolder>,
    /// The known folders that are empty, and so take the user's confirmation.
    pub vanished_folders: BTreeSet<String>,
}

#[derive(Clone)]
pub struct ReplicaFolder {
    /// Why nothing may be written in the folder.
    pub objection: Option<String>,
    /// The highest folder of the replica that is on the same disk. A rename does not reach further.
    pub staging_folder: PathBuf,
    /// This is `None` if the folder does not exist yet.
    id: Option<FileId>,
}

impl ReplicaFolder {
    /// Whether it is for this run to make the folder.
    fn is_new(&self) -> bool {
        self.id.is_none() && self.objection.is_none()
    }
}

impl<'a> Replica<'a> {
    /// Fails if the replica or its quarantine is no place to write to.
    pub fn new(
        key: PathBuf,
        collection: &Collection,
        options: &'a CopyOptions,
        knowledge: &'a Knowledge,
    ) -> Result<Self, Error> {
        for root in &collection.roots {
            if overlap(&options.to, &root.path) {
                let cause =
                    format!("it overlaps {}; choose a place apart from it", text::from_path(&root.path));
                return Err(Error::about(&options.to, cause));
            }
            if let Some(quarantine) = options.quarantine.as_ref().filter(|folder| lies_in(folder, &root.path))
            {
                return Err(Error::about(quarantine, "the quarantine would lie among the sources"));
            }
        }
        let replica =
            Self { options, knowledge, key, folders: Map::default(), vanished_folders: BTreeSet::new() };
        let quarantine = replica.quarantine();
        if options.update && options.quarantine.is_none() && is_link(&quarantine) {
            return Err(Error::about(&quarantine, "it is a link; name the quarantine with --quarantine"));
        }
        if let Some(package) = knowledge.package_around(&replica.key.join(QUARANTINE_FOLDER))?
            && !has_vanished(&package.path)
        {
            return Err(Error::about(&package.path, "the copies would lie inside this package"));
        }
        Ok(replica)
    }

    pub fn path_of(&self, relative: &Path) -> PathBuf {
        self.options.to.components().chain(relative.components()).collect()
    }

    pub fn key_of(&self, relative: &Path) -> PathBuf {
        self.key.components().chain(relative.components()).collect()
    }

    /// Whether a copy can be proven under a hidden name.
    pub fn can_stage(&self) -> bool {
        Location::of(&self.options.to).can_rename()
    }

    pub fn quarantine(&self) -> PathBuf {
        self.options.quarantine.clone().unwrap_or_else(|| self.options.to.join(QUARANTINE_FOLDER))
    }

    /// Looks at a folder, and at those above it. The empty path means the replica itself.
    pub fn look_at(&mut self, relative: &Path) -> Result<ReplicaFolder, Error> {
        if let Some(folder) = self.folders.get(relative) {
            return Ok(folder.clone());
        }
        let folder = match relative.parent() {
            Some(parent) => {
                let above = self.look_at(parent)?;
                self.look_below(above, relative)?
            }
            None => ReplicaFolder {
                objection: self.objection_if_vanished(relative)?,
                staging_folder: self.options.to.clone(),
                id: Location::of(&self.options.to).stat().ok().map(|status| status.id),
            },
        };
        self.folders.insert(relative.into(), folder.clone());
        Ok(folder)
    }

    fn look_below(&mut self, above: ReplicaFolder, relative: &Path) -> Result<ReplicaFolder, Error> {
        let path = self.path_of(relative);
        let (Some(id_above), None) = (above.id, &above.objection) else { return Ok(above) };
        let refused = |cause: &str| {
            let objection = Some(format!("{} {cause}", text::from_path(&path)));
            Ok(ReplicaFolder { objection, ..above.clone() })
        };
        match Location::of(&path).stat_name() {
            Ok(status) if status.is_folder() => Ok(ReplicaFolder {
                objection: self.objection_if_vanished(relative)?,
                staging_folder: if status.id.is_on_disk_of(id_above) { above.staging_folder } else { path },
                id: Some(status.id),
            }),
            Ok(status) if status.kind == Kind::Symlink => {
                refused("is a link, and nothing is written through one")
            }
            Ok(_) => refused("is in the way, and is no folder"),
            Err(_) if Location::of(&path).is_gone() => Ok(ReplicaFolder { id: None, ..above }),
            Err(error) => refused(&format!("cannot be looked at: {error}")),
        }
    }

    fn objection_if_vanished(&mut self, relative: &Path) -> Result<Option<String>, Error> {
        let path = self.path_of(relative);
        if self.options.is_confirmed || !has_vanished(&path) {
            return Ok(None);
        }
        let key = self.key_of(relative);
        if !self.knowledge.ask(|ledger| ledger.any_under(&key, |state| Ok(state.is_known())))? {
            return Ok(None);
        }
        let (path, doubt) = (text::from_path(&path), object_url::doubt_about_emptiness(&path));
        self.vanished_folders.insert(path.clone().into());
        Ok(Some(format!("everything known is gone from {path}: {doubt} If so, --yes fills it")))
    }

    /// Whether a source is a link to a file in the replica.
    pub fn holds_target_of(&self, source: &Path) -> bool {
        // A replica that is yet to be made holds nothing, which saves a look at each source.
        let is_new = self.folders.get(Path::new("")).is_some_and(|top| top.id.is_none());
        !is_new
            && is_link(source)
            && Location::of(source).resolve().is_ok_and(|target| lies_in(&target, &self.options.to))
    }

    /// Fails if the quarantine would become a part of the copy of an unpacked package.
    pub fn check_quarantine_is_outside(&self, package: &Path) -> Result<(), Error> {
        match &self.options.quarantine {
            Some(quarantine) if lies_in(quarantine, &self.path_of(package)) => {
                Err(Error::about(quarantine, "the quarantine would lie inside the copy of a package"))
            }
            _ => Ok(()),
        }
    }

    /// Whether the disk lists this path letter for letter. Some disks take `A.tif` and `a.tif` for one name.
    pub fn has_exact_name(&self, relative: &Path) -> bool {
        relative.ancestors().all(|path| {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return true };
            Location::of(&self.path_of(folder))
                .names()
                .is_ok_and(|names| names.iter().any(|listed| listed == name))
        })
    }

    /// Makes the new folders whose originals are not open to everyone, so that their modes guard them before
    /// anything is in them, and after a kill.
    pub fn make_closed_folders(&self, collection: &Collection) -> Result<(), Error> {
        let new = self.folders.iter().filter(|(_, folder)| folder.is_new());
        // In this order a folder comes before those in it, which would otherwise make it.
        let new: BTreeSet<&PathBuf> = new.map(|(relative, _)| relative).collect();
        for relative in new {
            let original = original_of(relative, collection);
            if original.is_some_and(|original| original.mode & OPEN_TO_EVERYONE != OPEN_TO_EVERYONE) {
                let path = self.path_of(relative);
                Location::of(&path).make_private_folder().map_err(|error| cannot_write(&path, error))?;
                self.set_like_original(relative, collection, TimeAndMode::open_to_owner);
            }
        }
        Ok(())
    }

    /// Makes a folder that is to stay empty, and so is finished at once.
    pub fn make_empty_folder(&self, relative: &Path, collection: &Collection) -> Result<(), Error> {
        let path = self.path_of(relative);
        Location::of(&path).make_empty_folder().map_err(|error| cannot_write(&path, error))?;
        self.set_like_original(relative, collection, TimeAndMode::open_to_owner);
        Ok(())
    }

    /// Gives each folder that this run has made the time and the mode of its original. Its owner can still
    /// write to it, since other shards and later runs add to it.
    ///
    /// `filled` are the folders with a proven copy in them. A killed run may have made those, so they and the
    /// folders above them get their times too. Their modes stay, as does all of a replica that was there.
    pub fn finish_folders(&self, collection: &Collection, filled: &Set<PathBuf>) {
        let filled: Set<&Path> = filled.iter().flat_map(|folder| folder.ancestors()).collect();
        for (relative, folder) in &self.folders {
            if folder.is_new() {
                self.set_like_original(relative, collection, TimeAndMode::open_to_owner);
            } else if filled.contains(relative.as_path()) && relative.parent().is_some() {
                self.set_like_original(relative, collection, TimeAndMode::without_mode);
            }
        }
    }

    fn set_like_original(
        &self,
        relative: &Path,
        collection: &Collection,
        adjust: fn(TimeAndMode) -> TimeAndMode,
    ) {
        if let Some(original) = original_of(relative, collection) {
            Location::of(&self.path_of(relative))
                .set_time_and_mode(adjust(TimeAndMode::of_status(&original)));
        }
    }
}

pub fn cannot_write(path: &Path, error: std::io::Error) -> Error {
    Error::about(path, format!("the copy cannot be written: {error}"))
}

/// Returns the status of the folder among the sources that a folder of the replica stands for.
fn original_of(relative: &Path, collection: &Collection) -> Option<Status> {
    let mut originals = collection.roots.iter().map(|root| root.path.join(relative));
    originals.find_map(|path| Location::of(&path).stat().ok().filter(Status::is_folder))
}

fn is_link(path: &Path) -> bool {
    let location = Location::of(path);
    !location.is_remote() && location.stat_name().is_ok_and(|status| status.kind == Kind::Symlink)
}
