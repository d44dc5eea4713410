//! Before anything is judged, finds out which new paths are known files under other names, and which lie in a
//! folder that continues a vanished one. A rotten package shows neither, so its sound neighbours must come first.

use std::path::{Path, PathBuf};

use super::{Knowledge, is_evidence_of_relocation};
use crate::{
    collection::{Collection, Form, Package},
    engine::{Engine, Error, item::Item, reading::Attempt},
    ledger::{PackageState, Relocation},
    model::{Kind, file_name},
    store::Location,
    threads::Control,
};

/// Of many known paths with one name, this many are looked at on either side of the most alike.
const NEAREST: usize = 4;

struct Inquiry<'a> {
    engine: &'a Engine,
    knowledge: &'a mut Knowledge,
    collection: &'a Collection,
    control: Control,
}

impl Engine {
    /// For a job that does not know yet which of its items are new to the ledger.
    pub(in crate::engine) fn meet_items(
        &self,
        knowledge: &mut Knowledge,
        collection: &Collection,
        items: &[Item],
        control: &Control,
    ) -> Result<(), Error> {
        let mut newcomers = Vec::new();
        for item in items {
            if !knowledge.ask(|ledger| ledger.state(item.key()))?.is_some_and(|state| state.is_known()) {
                newcomers.push(item);
            }
        }
        self.meet_newcomers(knowledge, collection, newcomers, control)
    }

    pub(in crate::engine) fn meet_newcomers(
        &self,
        knowledge: &mut Knowledge,
        collection: &Collection,
        mut newcomers: Vec<&Item>,
        control: &Control,
    ) -> Result<(), Error> {
        if !knowledge.ask(|ledger| ledger.any_under(Path::new("/"), |_| Ok(true)))? {
            return Ok(());
        }
        newcomers.sort_by(|a, b| file_name(a.key()).cmp(file_name(b.key())));
        let mut inquiry =
            Inquiry { engine: self, knowledge, collection, control: control.without_progress() };
        let groups: Vec<&[&Item]> =
            newcomers.chunk_by(|a, b| file_name(a.key()) == file_name(b.key())).collect();
        for page in groups.chunks(1024) {
            let names = page.iter().map(|group| file_name(group[0].key()));
            let namesakes: Vec<Vec<PathBuf>> =
                inquiry.knowledge.ask(|ledger| names.map(|name| ledger.namesakes(name)).collect())?;
            for (group, mut namesakes) in page.iter().zip(namesakes) {
                namesakes.sort_by(|a, b| a.components().rev().cmp(b.components().rev()));
                group.iter().try_for_each(|item| inquiry.meet(item, &namesakes))?;
            }
        }
        Ok(())
    }
}

impl Inquiry<'_> {
    /// `namesakes` are in the order of their components from the end.
    fn meet(&mut self, item: &Item, namesakes: &[PathBuf]) -> Result<(), Error> {
        self.control.check()?;
        let key = item.key();
        if Location::of(key).stat_name().is_ok_and(|status| status.kind == Kind::Symlink) {
            self.knowledge
                .same_files
                .extend(Location::of(key).resolve().ok().map(|target| (key.into(), target)));
        }
        let at = namesakes.partition_point(|path| path.components().rev().lt(key.components().rev()));
        for namesake in &namesakes[at.saturating_sub(NEAREST)..namesakes.len().min(at + NEAREST)] {
            match Location::of(namesake).stat() {
                Ok(other) if Location::of(key).stat().is_ok_and(|own| own.id == other.id) => {
                    self.knowledge.same_files.insert(key.into(), namesake.clone());
                }
                Err(_) if Location::of(namesake).is_gone() => self.try_relocation(item, namesake)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn try_relocation(&mut self, item: &Item, namesake: &Path) -> Result<(), Error> {
        let knowledge = &*self.knowledge;
        if knowledge.is_relocated_now(item.key(), namesake) {
            return Ok(());
        }
        let proposed = knowledge.ask(|ledger| {
            let Some(lost) = ledger.state(namesake)? else { return Ok(None) };
            let relocation = knowledge.relocations.lock().propose(ledger, &lost, item.key())?;
            Ok(relocation.map(|relocation| (lost, relocation)))
        })?;
        let Some((lost, relocation)) = proposed else { return Ok(()) };
        let is_shown = self.is_same(&lost, item.key())?
            || (item.package(self.collection).was_named()
                && self.any_neighbour_is_same(&relocation, &lost)?);
        match is_shown {
            true => knowledge.relocations.lock().add(relocation),
            false => knowledge.relocations.lock().suggest(relocation),
        }
        Ok(())
    }

    /// For a package that was named alone, whose neighbours the job would not read otherwise.
    fn any_neighbour_is_same(&self, relocation: &Relocation, tried: &PackageState) -> Result<bool, Error> {
        let (Some(ledger), mut is_shown) = (&self.knowledge.ledger, false) else { return Ok(false) };
        ledger.for_each_state_under(&relocation.old, |old| {
            if let (false, Ok(relative)) =
                (is_shown || old.path == tried.path, old.path.strip_prefix(&relocation.old))
            {
                is_shown = self.is_same(&old, &relocation.new.join(relative))?;
            }
            Ok::<_, Error>(())
        })?;
        Ok(is_shown)
    }

    /// Whether the lost package lies at this path. Only one of its size is read to find out.
    fn is_same(&self, lost: &PackageState, key: &Path) -> Result<bool, Error> {
        let form = if lost.is_loose { Form::Loose } else { Form::Package };
        let package = Package { form, ..Package::new(key.into(), key.into(), 0, Location::of(key).stat()) };
        let is_alike = match (package.status(), form) {
            (Some(status), Form::Package) => status.is_folder() || status.size == lost.size,
            (Some(status), _) => Some(status.stamp()) == lost.stamp,
            (None, _) => false,
        };
        if !is_alike || !lost.is_known() || lost.baseline.is_none() {
            return Ok(false);
        }
        let attempt = Attempt::new(&package, self.knowledge, None);
        let read =
            self.engine.alone(package.size(), &self.control, |meter| self.engine.read(&attempt, meter));
        self.control.check()?;
        Ok(read.is_ok_and(|read| {
            read.reading.sound_content() == lost.baseline && is_evidence_of_relocation(lost, &read.reading)
        }))
    }
}
