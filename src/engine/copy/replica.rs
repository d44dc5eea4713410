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
    model::{Kind, Map, text},
    store::{FileId, Location, TimeAndMode},
};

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
        let path = text::from_path(&path);
        self.vanished_folders.insert(path.clone().into());
        Ok(Some(format!("everything known is gone from {path}: is it mounted? If so, --yes fills it")))
    }

    /// Gives each folder that this run has made the time and the mode of its original. Its owner can still
    /// write to it, since other shards and later runs add to it.
    pub fn finish_folders(&self, collection: &Collection) {
        let made =
            self.folders.iter().filter(|(_, folder)| folder.id.is_none() && folder.objection.is_none());
        for (relative, _) in made {
            let mut originals = collection.roots.iter().map(|root| root.path.join(relative));
            let original = originals
                .find_map(|path| Location::of(&path).stat().ok().filter(|status| status.is_folder()));
            if let Some(original) = original {
                let time_and_mode = TimeAndMode::of_status(&original).open_to_owner();
                Location::of(&self.path_of(relative)).set_time_and_mode(time_and_mode);
            }
        }
    }
}

fn is_link(path: &Path) -> bool {
    Location::of(path).stat_name().is_ok_and(|status| status.kind == Kind::Symlink)
}
