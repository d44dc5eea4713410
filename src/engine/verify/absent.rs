//! The second half of an audit accounts for what is not there. It begins once everything that is there has
//! been read. The steps here bring the list of absences up to date, have it judged, and enter what else the
//! ledger must know of paths that were not read.

use std::path::PathBuf;

use super::audit_run::{AuditRun, PATHS_PER_TRANSACTION};
use crate::{
    collection::Package,
    engine::{
        error::Error,
        worklist::{self, ExcusedPath, GoneTarget, PresentTarget, Worklist},
    },
    ledger::{Event, EventFacts, EventKind},
    model::Set,
};

impl AuditRun<'_> {
    pub fn account_for_absences(&mut self, worklist: &Worklist) -> Result<(), Error> {
        let _listings = self.collection.expect_questions(self.control);
        self.settle_enclosed_files(&worklist.enclosed)?;
        let mut gone = std::mem::take(&mut self.gone);
        self.update_relocated(&mut gone)?;
        self.settle_untied_lists(&worklist.untied_lists, &mut gone)?;
        // A package of another shard matters only because it may be the one that has moved to a new path.
        if gone.iter().any(|gone| self.is_in_our_shard(&gone.package)) {
            if self.is_partial() {
                let sought: Vec<&GoneTarget> = gone.iter().collect();
                self.trace_unread_lookalikes(&worklist.present, &sought)?;
                self.update_relocated(&mut gone)?;
            }
            gone.sort_by(|a, b| a.package.key.cmp(&b.package.key));
            self.judge_losses(&gone, &worklist.present)?;
        }
        self.retire_dissolved(&worklist.dissolved)?;
        self.note_sightings(&worklist.present)?;
        self.note_excuses(&worklist.excused)?;
        self.stop_expecting(&worklist.released)
    }

    /// Works out anew which absences follow from relocations. The readings may have shown a relocation, or
    /// where a package of a relocated folder has gone.
    fn update_relocated(&self, all_gone: &mut Vec<GoneTarget>) -> Result<(), Error> {
        let outdated = all_gone.extract_if(.., |gone| gone.state_in_old_folder().is_some());
        let expected_before: Set<PathBuf> = outdated.map(|gone| gone.package.key).collect();
        let expected_otherwise: Set<PathBuf> = all_gone.iter().map(|gone| gone.package.key.clone()).collect();
        let mut relocated = worklist::expected_by_relocation(self.collection, self.knowledge)?;
        relocated.retain(|gone| {
            let key = &gone.package.key;
            let needs_own_row =
                expected_before.contains(key) || !worklist::is_reported_at_old_path(gone, self.knowledge);
            needs_own_row && gone.package.is_gone() && !expected_otherwise.contains(key)
        });
        let still_expected: Set<&PathBuf> = relocated.iter().map(|gone| &gone.package.key).collect();
        let settled: Vec<PathBuf> =
            expected_before.into_iter().filter(|key| !still_expected.contains(key)).collect();
        self.stop_expecting(&settled)?;
        all_gone.extend(relocated);
        Ok(())
    }

    fn retire_dissolved(&self, folders: &[Package]) -> Result<(), Error> {
        let details = self.occasion.details();
        for folder in folders {
            self.write_to_ledger(|ledger| {
                ledger.append(&Event::new(&folder.key, EventKind::Retire), &details)
            })?;
        }
        Ok(())
    }

    /// Notes that these targets were there together, if new ones were left unread. A new package that this
    /// run did not read may be a copy of a package that vanishes later, and must not then pass for its heir.
    fn note_sightings(&self, all: &[PresentTarget]) -> Result<(), Error> {
        if !self.is_partial() || !all.iter().any(PresentTarget::is_new) {
            return Ok(());
        }
        for page in all.chunks(PATHS_PER_TRANSACTION) {
            self.write_to_ledger(|ledger| {
                for present in page {
                    ledger.note_sighting(present.target.key(), self.knowledge.run.started)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn note_excuses(&self, excused: &[ExcusedPath]) -> Result<(), Error> {
        for page in excused.chunks(PATHS_PER_TRANSACTION) {
            self.write_to_ledger(|ledger| {
                let events: Vec<Event> = page.iter().map(excuse_event).collect();
                ledger.append_all(&events)
            })?;
        }
        Ok(())
    }

    /// Releases those of these paths that have only ever been missing.
    fn stop_expecting(&self, keys: &[PathBuf]) -> Result<(), Error> {
        for page in keys.chunks(PATHS_PER_TRANSACTION) {
            self.write_to_ledger(|ledger| {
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

fn excuse_event(excused: &ExcusedPath) -> Event {
    let facts = EventFacts { passed: excused.digests.clone(), ..EventFacts::default() };
    Event { facts, ..Event::new(&excused.key, EventKind::Excuse) }
}
