//! Finds out what became of what is gone, once all that is there has been read, and takes it to the judge.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    AuditRun,
    worklist::{self, Enclosed, Entry, Gone, Worklist},
};
use crate::{
    collection::{Form, Package},
    engine::{
        Error,
        item::Item,
        knowledge::{Survivors, has_vanished},
        reading::{Attempt, Read},
        schedule::LastAudit,
    },
    judge::{self, Absence, Expectation, Purpose, Whereabouts},
    ledger::{Details, Event, EventKind, Facts, LedgerFault, PackageState, Transaction},
    model::{Digest, Map, Outcome, Set, Verdict, text},
    report::Report,
    store::Location,
};

/// The absences that are entered in one transaction.
const PAGE: usize = 4096;

impl AuditRun<'_> {
    pub(super) fn account_for_the_rest(&mut self, list: &Worklist) -> Result<(), Error> {
        self.settle_enclosed(&list.enclosed)?;
        let mut gone = std::mem::take(&mut self.gone);
        self.update_relocated(&mut gone)?;
        self.settle_untied_lists(&list.untied_lists, &mut gone)?;
        // A package of another share matters only because it may have the better claim to an heir.
        if gone.iter().any(|gone| self.is_ours(gone)) {
            if self.schedule.shard.is_some() || self.rows.summary.left_over > 0 {
                self.trace_unread_lookalikes(&list.entries, &Vec::from_iter(&gone))?;
                self.update_relocated(&mut gone)?;
            }
            gone.sort_by(|a, b| a.package.key.cmp(&b.package.key));
            let unconfirmed = self.roots_that_may_be_unmounted(&list.entries, &gone);
            self.judge_all(&gone, &unconfirmed)?;
        }
        self.retire_dissolved(&list.dissolved)?;
        self.note_what_was_not_read(list)
    }

    fn is_ours(&self, gone: &Gone) -> bool {
        gone.package.is_in(self.schedule.shard)
    }

    pub(super) fn read_alone(&self, package: &Package) -> Result<Read, Error> {
        let attempt = Attempt::new(package, self.knowledge, None);
        let read = self.engine.alone(package.size(), self.control, |meter| self.engine.read(&attempt, meter));
        self.control.check()?;
        Ok(read.unwrap_or_else(|fault| attempt.ended_by(fault)))
    }

    /// Runs `work` in a transaction of the ledger, if there is one.
    pub(super) fn write<T: Default>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T, LedgerFault>,
    ) -> Result<T, Error> {
        match self.engine.ledger()? {
            Some(ledger) => Ok(ledger.write(&self.knowledge.run, work)?),
            None => Ok(T::default()),
        }
    }

    /// A loose file whose content is a member of the package that its folder has become is that package's duty
    /// from now on. Any other is still held to its own baseline.
    fn settle_enclosed(&mut self, enclosed: &[Enclosed]) -> Result<(), Error> {
        let mut by_package: Map<&Path, Vec<&Enclosed>> = Map::default();
        for file in enclosed.iter().filter(|file| file.around.is_in(self.schedule.shard)) {
            by_package.entry(&file.around.key).or_default().push(file);
        }
        let mut entries = Vec::new();
        for (package, files) in by_package {
            for Enclosed { state, file, .. } in self.write(|ledger| hand_over(ledger, package, files))? {
                let (file, last) = (file.clone(), Some(LastAudit::of(state)));
                if file.is_gone() {
                    self.gone.push(Gone {
                        package: file,
                        expectation: Expectation::Known,
                        last,
                        namesakes: Arc::default(),
                    });
                } else {
                    entries.push(Entry { item: Item::Recalled(Box::new(file.refreshed())), last });
                }
            }
        }
        self.read_all(entries.iter().collect())
    }

    /// What has been read may have shown a relocation, or where something from a relocated folder has gone.
    fn update_relocated(&self, gone: &mut Vec<Gone>) -> Result<(), Error> {
        let is_relocated = |gone: &mut Gone| matches!(gone.expectation, Expectation::Relocated(_));
        let before: Set<PathBuf> = gone.extract_if(.., is_relocated).map(|gone| gone.package.key).collect();
        let others: Set<PathBuf> = gone.iter().map(|gone| gone.package.key.clone()).collect();
        let mut now = worklist::relocated(self.collection, self.knowledge)?;
        now.retain(|gone| {
            let is_due = before.contains(&gone.package.key)
                || !worklist::is_reported_at_old_path(gone, self.knowledge);
            is_due && gone.package.is_gone() && !others.contains(&gone.package.key)
        });
        let is_still_gone: Set<&PathBuf> = now.iter().map(|gone| &gone.package.key).collect();
        self.release(&Vec::from_iter(before.iter().filter(|key| !is_still_gone.contains(key)).cloned()))?;
        gone.extend(now);
        Ok(())
    }

    /// The folders given to `accept` under which everything known is gone, unless the user has confirmed that.
    fn roots_that_may_be_unmounted(&self, entries: &[Entry], gone: &[Gone]) -> Vec<PathBuf> {
        if self.occasion.purpose != (Purpose::Accept { is_confirmed: false }) {
            return Vec::new();
        }
        let known: Vec<&Path> = gone
            .iter()
            .filter(|gone| matches!(gone.expectation, Expectation::Known))
            .map(|gone| &*gone.package.key)
            .collect();
        let is_folder = |root: &&Path| !known.contains(root) && known.iter().any(|key| key.starts_with(root));
        let has_survivor = |root: &Path| {
            let is_heir = |entry: &Entry| {
                let state = self.knowledge.ask(|ledger| ledger.state(entry.item.key()));
                state.is_ok_and(|state| state.is_some_and(|state| state.is_heir()))
            };
            entries
                .iter()
                .any(|entry| entry.item.key().starts_with(root) && (entry.last.is_some() || is_heir(entry)))
        };
        let roots = self.collection.roots.iter().map(|root| &*root.key);
        roots.filter(is_folder).filter(|root| !has_survivor(root)).map(PathBuf::from).collect()
    }

    fn judge_all(&mut self, gone: &[Gone], unconfirmed: &[PathBuf]) -> Result<(), Error> {
        let (mut survivors, mut taken, mut vanished) =
            (Survivors::default(), Set::default(), VanishedFolders::default());
        let made_up_for = self.made_up_for(gone)?;
        for page in gone.chunks(PAGE) {
            // What takes reading is found out first, so that the ledger is not locked meanwhile.
            let mut clues = Vec::new();
            for gone in page {
                clues.push(match gone.expectation {
                    _ if !self.is_ours(gone) => Whereabouts::Unknown,
                    _ if let Some(twin) = made_up_for.get(&*gone.package.key) => {
                        Whereabouts::PassedOn(twin.clone())
                    }
                    Expectation::Known => self.look_for_zip(&gone.package.key)?,
                    _ => self.look_among_namesakes(gone, &mut taken)?,
                });
            }
            let mut judge_page = |ledger: Option<&Transaction>| {
                let cases = page.iter().zip(&clues);
                cases
                    .map(|(gone, clue)| self.judge_one(ledger, gone, clue, unconfirmed, &mut survivors))
                    .collect::<Result<Vec<_>, _>>()
            };
            let results = match self.engine.ledger()? {
                Some(_) => self.write(|ledger| judge_page(Some(ledger)))?,
                None => judge_page(None).unwrap_or_default(),
            };
            let mut rows = Vec::new();
            for (gone, result) in page.iter().zip(results) {
                match result {
                    Settled::Row(report) => {
                        if report.audit.verdict == Some(Verdict::Missing)
                            && matches!(gone.expectation, Expectation::Known)
                        {
                            vanished.note(&gone.package);
                        }
                        rows.push(*report);
                    }
                    Settled::AsMigrated => self.rows.summary.retired_as_migrated += 1,
                    Settled::Otherwise => {}
                }
            }
            self.rows.add(rows);
        }
        let roots = self.collection.roots.iter().filter(|root| unconfirmed.contains(&root.key));
        if self.rows.summary.outcomes.contains_key(&Outcome::Refused) {
            vanished.found.extend(roots.map(|root| text::from_path(&root.path).into()));
        }
        self.rows.summary.vanished_folders = vanished.found;
        Ok(())
    }

    /// What has not come along with its folder, and lies in the new folder under another name.
    fn made_up_for<'g>(&self, gone: &'g [Gone]) -> Result<Map<&'g Path, PathBuf>, Error> {
        let mut by_content: Map<_, Vec<(&Path, &PackageState)>> = Map::default();
        for gone in gone {
            if let Expectation::Relocated(old) = &gone.expectation {
                by_content.entry(old.baseline).or_default().push((&gone.package.key, old));
            }
        }
        let mut all = Map::default();
        for lost in by_content.values() {
            all.extend(self.knowledge.made_up_for(lost)?);
        }
        Ok(all)
    }

    /// Reads the zip that was made of a package, since its source is retired on that answer.
    fn look_for_zip(&self, key: &Path) -> Result<Whereabouts, Error> {
        let migration = self.knowledge.ask(|ledger| {
            let Some(source) = ledger.state(key)?.filter(PackageState::is_known) else { return Ok(None) };
            let Some(first) = source.successor.clone() else { return Ok(None) };
            let Some((zip, content)) = ledger.migration_of(&source)? else { return Ok(Some(Err(first))) };
            let moved = if Location::of(&zip.path).is_gone() {
                self.knowledge.last_found(ledger, &zip)?
            } else {
                None
            };
            Ok(Some(Ok((moved.unwrap_or(zip), content))))
        })?;
        let (zip, content) = match migration {
            None => return Ok(Whereabouts::Unknown),
            Some(Err(path)) => return Ok(Whereabouts::BadZip(path)),
            Some(Ok(found)) => found,
        };
        let is_whole =
            match zip.verdict.filter(|_| zip.audited.is_some_and(|time| time > self.knowledge.run.started)) {
                Some(verdict) => verdict > Verdict::Changed && zip.baseline == Some(content),
                None => {
                    let read = self.read_alone(&Package::at(&zip.path).with_its_receipt())?;
                    let verdict = self.knowledge.judge(&read.reading, read.file)?.verdict;
                    read.reading.fingerprint() == Some(content) && verdict > Some(Verdict::Changed)
                }
            };
        Ok(if is_whole { Whereabouts::Zip(zip.path) } else { Whereabouts::BadZip(zip.path) })
    }

    fn judge_one(
        &self,
        ledger: Option<&Transaction>,
        gone: &Gone,
        clue: &Whereabouts,
        unconfirmed: &[PathBuf],
        survivors: &mut Survivors,
    ) -> Result<Settled, LedgerFault> {
        let package = &gone.package;
        // It may have been put back while the others were read.
        if !package.is_gone() {
            return Ok(Settled::Otherwise);
        }
        let state = ledger.map(|ledger| ledger.state(&package.key)).transpose()?.flatten();
        let mut whereabouts = clue.clone();
        if let Some((ledger, lost)) = ledger.zip(state.as_ref().filter(|state| state.is_known()))
            && !(matches!(clue, Whereabouts::Zip(_)) && judge::may_retire_as_migrated(lost))
        {
            match self.knowledge.whereabouts(ledger, lost, survivors)? {
                found @ (Whereabouts::Heir(_) | Whereabouts::PassedOn(_)) => whereabouts = found,
                found if whereabouts == Whereabouts::Unknown => whereabouts = found,
                _ => {}
            }
        }
        let has_moved = matches!(whereabouts, Whereabouts::Heir(_) | Whereabouts::PassedOn(_));
        if !self.is_ours(gone) && !has_moved {
            return Ok(Settled::Otherwise);
        }
        let purpose = match self.occasion.purpose {
            Purpose::Audit => Purpose::Audit,
            Purpose::Accept { .. } => Purpose::Accept {
                is_confirmed: !unconfirmed.iter().any(|root| package.key.starts_with(root)),
            },
        };
        let absence = Absence {
            key: &package.key,
            is_loose: package.form != Form::Package,
            state: state.as_ref(),
            expectation: &gone.expectation,
            claims: &package.beside().whole,
            whereabouts,
        };
        enter_absence(ledger, package, &absence, purpose, self.occasion.reason)
    }

    fn retire_dissolved(&self, folders: &[Package]) -> Result<(), Error> {
        let details = Details { reason: self.occasion.reason.map(String::from), ..Details::default() };
        folders.iter().try_for_each(|folder| {
            self.write(|ledger| ledger.append(&Event::new(&folder.key, EventKind::Retire), &details))
        })
    }

    fn note_what_was_not_read(&self, list: &Worklist) -> Result<(), Error> {
        // A new package that this run did not read may be a copy of one that vanishes later.
        let is_partial = self.schedule.shard.is_some() || self.rows.summary.left_over > 0;
        if is_partial && list.entries.iter().any(|entry| entry.last.is_none()) {
            for page in list.entries.chunks(PAGE) {
                self.write(|ledger| {
                    page.iter().try_for_each(|entry| {
                        ledger.note_sighting(entry.item.key(), self.knowledge.run.started)
                    })
                })?;
            }
        }
        for page in list.excused.chunks(PAGE) {
            let event = |(key, digests): &(PathBuf, Vec<Digest>)| Event {
                facts: Facts { passed: digests.clone(), ..Facts::default() },
                ..Event::new(key, EventKind::Excuse)
            };
            self.write(|ledger| ledger.append_all(&Vec::from_iter(page.iter().map(event))))?;
        }
        self.release(&list.released)
    }

    /// Expects no more what has only ever been missing at these paths.
    fn release(&self, keys: &[PathBuf]) -> Result<(), Error> {
        for page in keys.chunks(PAGE) {
            self.write(|ledger| {
                for key in page {
                    if ledger.state(key)?.is_some_and(|state| state.is_expected() && state.was_never_seen()) {
                        ledger.append_all(&[Event::new(key, EventKind::Release)])?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

pub enum Settled {
    Row(Box<Report>),
    AsMigrated,
    Otherwise,
}

/// Judges an absence, and enters what comes of it.
pub fn enter_absence(
    ledger: Option<&Transaction>,
    package: &Package,
    absence: &Absence,
    purpose: Purpose,
    reason: Option<&str>,
) -> Result<Settled, LedgerFault> {
    let mut judgement = judge::judge_absence(absence, purpose);
    let mut events = std::mem::take(&mut judgement.events);
    if judgement.verdict.is_none() && judgement.outcome.is_none() {
        ledger.map(|ledger| ledger.append_all(&events)).transpose()?;
        let is_migrated = events.iter().any(|event| event.kind == EventKind::RetiredMigrated);
        return Ok(if is_migrated { Settled::AsMigrated } else { Settled::Otherwise });
    }
    let id = ledger
        .filter(|_| !absence.is_loose)
        .map(|ledger| ledger.last_id(&package.key))
        .transpose()?
        .flatten();
    let mut report = package.blank_report().audited(judgement);
    report.identity.id = id;
    if let Some((ledger, last)) = ledger.zip(events.pop()) {
        ledger.append_all(&events)?;
        let reason = reason.filter(|_| last.kind == EventKind::Retire).map(String::from);
        ledger.append(&last, &Details { reason, ..report.details() })?;
    }
    Ok(Settled::Row(Box::new(report)))
}

/// Hands the loose files whose content a package holds over to it. Returns the others.
fn hand_over<'e, 'c>(
    ledger: &Transaction,
    package: &Path,
    mut files: Vec<&'e Enclosed<'c>>,
) -> Result<Vec<&'e Enclosed<'c>>, LedgerFault> {
    let is_sound = |state: &PackageState| {
        state.is_known() && state.verdict.is_some_and(|verdict| verdict > Verdict::Changed)
    };
    let Some(baseline) = ledger.state(package)?.filter(is_sound).and_then(|state| state.baseline) else {
        return Ok(files);
    };
    let mut members: Map<[u8; 32], usize> = Map::default();
    let inventory = ledger.inventory(&baseline)?;
    let mut in_place: Map<PathBuf, [u8; 32]> = Map::default();
    for item in inventory.items() {
        *members.entry(item.blake3).or_default() += 1;
        in_place.insert(package.join(item.path.as_path()), item.blake3);
    }
    // One member stands for one file, and first for the file at its own path.
    files.sort_by_key(|file| !in_place.contains_key(&file.state.path));
    let mut others = Vec::new();
    for file in files {
        let state = &file.state;
        let content = state.baseline.filter(|content| {
            state.failed.is_empty() && in_place.get(&state.path).is_none_or(|now| now == content)
        });
        match content.and_then(|content| members.get_mut(&content)).filter(|count| **count > 0) {
            Some(count) => {
                *count -= 1;
                ledger.append_all(&[Event {
                    other_path: Some(package.into()),
                    ..Event::new(&state.path, EventKind::MovedTo)
                }])?;
            }
            None => others.push(file),
        }
    }
    Ok(others)
}

/// The highest folders around missing packages that are gone or empty, and so may only be unmounted.
#[derive(Default)]
struct VanishedFolders {
    tried: Map<PathBuf, bool>,
    found: BTreeSet<String>,
}

impl VanishedFolders {
    fn note(&mut self, package: &Package) {
        let folders = package.path.ancestors().skip(1).take(package.depth);
        let vanished = folders
            .take_while(|folder| *self.tried.entry(folder.into()).or_insert_with(|| has_vanished(folder)));
        self.found.extend(vanished.last().map(|folder| text::from_path(folder).into()));
    }
}
