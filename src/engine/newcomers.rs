//! A newcomer is a package or a loose file at a path that the ledger does not know. Before anything is
//! judged, each newcomer is compared with the known paths of the same name, its namesakes. That shows which
//! newcomers are known files under other names, and which lie in a folder that continues a vanished one.
//!
//! This must come first, because a damaged package cannot show by its content where it came from. Its sound
//! neighbours show that, and the damaged package is then held to its old baseline.

use std::{
    cmp::Ordering,
    path::{Path, PathBuf},
};

use super::{
    error::Error,
    instance::Engine,
    knowledge::{Knowledge, is_evidence_of_relocation},
    reading::PreparedReading,
    target::{self, AuditTarget},
};
use crate::{
    collection::{Collection, Package},
    ledger::{PackageState, Relocation},
    model::{Kind, file_name},
    store::Location,
    threads::Control,
};

/// Of many namesakes, this many are looked at on either side of the most alike.
const NEAREST_NAMESAKES: usize = 4;
/// The namesakes of this many names are looked up in one transaction.
const NAMES_PER_TRANSACTION: usize = 1024;

impl Engine {
    /// Gathers the knowledge for a job that only asks the ledger, on a collection of one package.
    pub(super) fn knowledge_of_one(
        &self,
        collection: &Collection,
        control: &Control,
    ) -> Result<Knowledge, Error> {
        let mut knowledge = self.knowledge_to_consult(collection)?;
        let targets: Vec<AuditTarget> = target::packages_of(collection).collect();
        self.trace_newcomers_among(&mut knowledge, collection, &targets, control)?;
        Ok(knowledge)
    }

    /// Like [`Self::trace_newcomers`], for a job that does not know yet which of its targets are new.
    pub(super) fn trace_newcomers_among(
        &self,
        knowledge: &mut Knowledge,
        collection: &Collection,
        targets: &[AuditTarget],
        control: &Control,
    ) -> Result<(), Error> {
        let mut newcomers = Vec::new();
        for target in targets {
            if !knowledge.is_known(target.key())? {
                newcomers.push(target);
            }
        }
        self.trace_newcomers(knowledge, collection, newcomers, control)
    }

    /// Adds to `knowledge` the other names and the relocations that these newcomers show.
    pub(super) fn trace_newcomers(
        &self,
        knowledge: &mut Knowledge,
        collection: &Collection,
        mut newcomers: Vec<&AuditTarget>,
        control: &Control,
    ) -> Result<(), Error> {
        let ledger_knows_anything = knowledge.ask(|ledger| ledger.any_under(Path::new("/"), |_| Ok(true)))?;
        if !ledger_knows_anything {
            return Ok(());
        }
        newcomers.sort_by(|a, b| file_name(a.key()).cmp(file_name(b.key())));
        let groups: Vec<&[&AuditTarget]> =
            newcomers.chunk_by(|a, b| file_name(a.key()) == file_name(b.key())).collect();
        let mut tracer =
            NewcomerTracer { engine: self, knowledge, collection, control: control.without_progress() };
        for page in groups.chunks(NAMES_PER_TRANSACTION) {
            tracer.trace_groups(page)?;
        }
        Ok(())
    }
}

struct NewcomerTracer<'a> {
    engine: &'a Engine,
    knowledge: &'a mut Knowledge,
    collection: &'a Collection,
    control: Control,
}

impl NewcomerTracer<'_> {
    /// Each group holds the newcomers of one name, and is not empty.
    fn trace_groups(&mut self, groups: &[&[&AuditTarget]]) -> Result<(), Error> {
        let names = groups.iter().map(|group| file_name(group[0].key()));
        let namesakes_by_group: Vec<Vec<PathBuf>> =
            self.knowledge.ask(|ledger| names.map(|name| ledger.namesakes(name)).collect())?;
        for (group, mut namesakes) in groups.iter().zip(namesakes_by_group) {
            namesakes.sort_by(|a, b| compare_from_the_end(a, b));
            for newcomer in *group {
                self.trace(newcomer, nearest(&namesakes, newcomer.key()))?;
            }
        }
        Ok(())
    }

    fn trace(&mut self, newcomer: &AuditTarget, namesakes: &[PathBuf]) -> Result<(), Error> {
        self.control.check()?;
        let key = newcomer.key();
        let is_link = Location::of(key).stat_name().is_ok_and(|status| status.kind == Kind::Symlink);
        if is_link && let Ok(link_target) = Location::of(key).resolve() {
            self.knowledge.note_same_file(key, link_target);
        }
        for namesake in namesakes {
            if let Ok(status) = Location::of(namesake).stat() {
                if Location::of(key).stat().is_ok_and(|own| own.id == status.id) {
                    self.knowledge.note_same_file(key, namesake.clone());
                }
            } else if Location::of(namesake).is_gone() {
                self.try_relocation(newcomer, namesake)?;
            }
        }
        Ok(())
    }

    /// Finds out whether the newcomer's folder continues the folder of a namesake that is gone.
    fn try_relocation(&self, newcomer: &AuditTarget, namesake: &Path) -> Result<(), Error> {
        let relocations = &self.knowledge.relocations;
        if relocations.lock().is_new_place_of(newcomer.key(), namesake) {
            return Ok(());
        }
        let proposed = self.knowledge.ask(|ledger| {
            let Some(lost) = ledger.state(namesake)? else { return Ok(None) };
            let relocation = relocations.lock().propose(ledger, &lost, newcomer.key())?;
            Ok(relocation.map(|relocation| (lost, relocation)))
        })?;
        let Some((lost, relocation)) = proposed else { return Ok(()) };
        if self.content_shows(&relocation, newcomer, &lost)? {
            relocations.lock().add(relocation);
        } else {
            relocations.lock().suggest(relocation);
        }
        Ok(())
    }

    /// Whether the content of the newcomer, or else of one of its neighbours, shows the relocation.
    fn content_shows(
        &self,
        relocation: &Relocation,
        newcomer: &AuditTarget,
        lost: &PackageState,
    ) -> Result<bool, Error> {
        if self.lies_at(lost, newcomer.key())? {
            return Ok(true);
        }
        // The job reads the neighbours anyway, unless the package was named alone.
        if !newcomer.package(self.collection).was_named() {
            return Ok(false);
        }
        self.has_any_neighbour_come_along(relocation, lost)
    }

    /// Whether any package of the old folder, other than `tried`, lies at the same place in the new folder.
    fn has_any_neighbour_come_along(
        &self,
        relocation: &Relocation,
        tried: &PackageState,
    ) -> Result<bool, Error> {
        let Some(ledger) = &self.knowledge.ledger else { return Ok(false) };
        let mut has_come_along = false;
        ledger.for_each_state_under(&relocation.old, |old| -> Result<(), Error> {
            if has_come_along || old.path == tried.path {
                return Ok(());
            }
            if let Ok(relative) = old.path.strip_prefix(&relocation.old) {
                has_come_along = self.lies_at(&old, &relocation.new.join(relative))?;
            }
            Ok(())
        })?;
        Ok(has_come_along)
    }

    /// Whether the lost package lies at `key`. What is there is read only if its size allows that.
    fn lies_at(&self, lost: &PackageState, key: &Path) -> Result<bool, Error> {
        let found = Package::new(key.into(), key.into(), 0, Location::of(key).stat());
        let package = Package { form: target::form_of(lost), ..found };
        if !looks_like(&package, lost) || !lost.is_known() || lost.baseline.is_none() {
            return Ok(false);
        }
        let result = self
            .engine
            .read_alone(&PreparedReading::with_baseline(&package, self.knowledge, None), &self.control);
        self.control.check()?;
        let Ok(unjudged) = result else { return Ok(false) };
        let reading = &unjudged.reading;
        Ok(reading.sound_content() == lost.baseline && is_evidence_of_relocation(lost, reading))
    }
}

/// Whether a package could be the lost one, by its status alone.
fn looks_like(package: &Package, lost: &PackageState) -> bool {
    let Some(status) = package.status() else { return false };
    if lost.is_loose {
        lost.stamp == Some(status.stamp())
    } else {
        status.is_folder() || status.size == lost.size
    }
}

/// Orders paths by their last component first, so that paths which end alike lie together.
fn compare_from_the_end(a: &Path, b: &Path) -> Ordering {
    a.components().rev().cmp(b.components().rev())
}

/// Returns the namesakes that end most like `key`. They must be sorted by [`compare_from_the_end`].
fn nearest<'n>(namesakes: &'n [PathBuf], key: &Path) -> &'n [PathBuf] {
    let position = namesakes.partition_point(|path| compare_from_the_end(path, key).is_lt());
    let start = position.saturating_sub(NEAREST_NAMESAKES);
    let end = namesakes.len().min(position + NEAREST_NAMESAKES);
    &namesakes[start..end]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_namesakes_lie_in_folders_of_like_names() {
        let namesakes: Vec<PathBuf> = (10..30).map(|year| format!("/old/{year}/a.zip").into()).collect();
        let cases = [("/new/20/a.zip", 6..14), ("/new/00/a.zip", 0..4), ("/new/99/a.zip", 16..20)];
        for (key, expected) in cases {
            assert_eq!(nearest(&namesakes, Path::new(key)), &namesakes[expected], "{key}");
        }
    }
}
