//! Lines of outside lists that only a digest can tie to a file, and lists that nothing ties.

use std::path::{Path, PathBuf};

use super::{AuditRun, worklist::Gone};
use crate::{
    collection::{Absentee, Collection, PassedOver, Role, UntiedList},
    engine::{Error, schedule::is_in_share},
    judge::{Expectation, Judgement, Purpose, Whereabouts},
    ledger::{Details, Event, EventKind, Fate},
    model::{Algorithm, Algorithms, Code, Digest, Finding, Fingerprint, Outcome, Set, text},
    report::Report,
    standard::beside::FileClaim,
    store::Source,
};

/// Whether one of the PATHs is a record.
pub fn names_a_list(collection: &Collection) -> bool {
    named_records(collection).next().is_some()
}

fn named_records(collection: &Collection) -> impl Iterator<Item = &crate::collection::Root> {
    let is_record = |key: &Path| {
        collection.find_loose(key).is_some_and(|file| collection.loose[file].role == Role::Record)
    };
    collection.roots.iter().filter(move |root| is_record(&root.key))
}

impl AuditRun<'_> {
    fn digests_of(&self, key: &Path, algorithms: Algorithms) -> Result<Vec<Digest>, Error> {
        let digests = self.engine.alone(0, self.control, |meter| Source::digests(key, algorithms, meter));
        self.control.check()?;
        let digests = digests.map(|(digests, _)| digests).unwrap_or_default();
        Ok(digests.iter().map(|(algorithm, bytes)| Digest::new(algorithm, bytes)).collect())
    }

    /// Whether a file has one of these digests. One that this run has not read is hashed now, unless it has
    /// matched before: then its own audit tells whether it still does.
    fn has_digest(&self, key: &Path, wanted: &[&Digest]) -> Result<bool, Error> {
        let is_among = |digests: &[Digest]| wanted.iter().any(|digest| digests.contains(digest));
        if let Some(matched) = self.matched.get(key) {
            return Ok(is_among(matched));
        }
        let state = self.knowledge.ask(|ledger| ledger.state(key))?;
        if state.is_some_and(|state| state.is_known() && is_among(&state.checksums)) {
            return Ok(true);
        }
        Ok(is_among(&self.digests_of(key, wanted.iter().map(|digest| digest.algorithm).collect())?))
    }

    fn namesake_with_digest<'k>(
        &self,
        namesakes: &'k [PathBuf],
        claims: &[FileClaim],
        taken: &Set<PathBuf>,
    ) -> Result<Option<&'k PathBuf>, Error> {
        let wanted: Vec<&Digest> = claims.iter().filter_map(FileClaim::digest).collect();
        for key in namesakes.iter().filter(|key| !taken.contains(*key)) {
            if self.has_digest(key, &wanted)? {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    /// One file stands for at most one path, and is then added to `taken`.
    pub(super) fn look_among_namesakes(
        &self,
        gone: &Gone,
        taken: &mut Set<PathBuf>,
    ) -> Result<Whereabouts, Error> {
        Ok(
            match (
                self.namesake_with_digest(&gone.namesakes, &gone.package.beside().whole, taken)?,
                &gone.namesakes[..],
            ) {
                (Some(key), _) => {
                    taken.insert(key.clone());
                    Whereabouts::UnderOtherFolders
                }
                (None, [only]) if !taken.contains(only) => Whereabouts::Namesake(only.clone()),
                (None, _) => Whereabouts::Unknown,
            },
        )
    }

    /// A list of which one digest has turned up misses the rest. Any other is unchecked until it is accepted.
    pub(super) fn settle_untied_lists(
        &mut self,
        lists: &[&UntiedList],
        gone: &mut Vec<Gone>,
    ) -> Result<(), Error> {
        let mut expected: Set<PathBuf> = gone.iter().map(|gone| gone.package.key.clone()).collect();
        for list in lists {
            if self.is_tied_by_digest(list)? {
                for Absentee { package, namesakes, .. } in list.absentees.iter().cloned() {
                    if expected.insert(package.key.clone()) {
                        gone.push(Gone { package, expectation: Expectation::Named, last: None, namesakes });
                    }
                }
            } else if is_in_share(&list.relative, self.schedule.shard) {
                self.settle_unchecked(list)?;
            }
        }
        if self.occasion.purpose != Purpose::Audit {
            let is_tied = |root: &&crate::collection::Root| lists.iter().all(|list| list.key != root.key);
            for root in named_records(self.collection).filter(is_tied) {
                let remark =
                    Finding::new(Code::Skipped, "its lines lead to files; accept those, and not the record");
                let judgement = Judgement::default().with_outcome(Outcome::Skipped, [remark]);
                self.rows.add(vec![Report { path: root.path.clone(), ..Report::default() }.with(judgement)]);
            }
        }
        Ok(())
    }

    fn is_tied_by_digest(&self, list: &UntiedList) -> Result<bool, Error> {
        for absentee in &list.absentees {
            if self
                .namesake_with_digest(&absentee.namesakes, &absentee.package.beside().whole, &Set::default())?
                .is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// An accept holds for the list as it is, and not for one that has been written to since.
    fn settle_unchecked(&mut self, list: &UntiedList) -> Result<(), Error> {
        let digests = self.digests_of(&list.key, Algorithm::Blake3.into())?;
        let content: Option<Fingerprint> = digests.first().and_then(|digest| (*digest.bytes).try_into().ok());
        let state = self.knowledge.ask(|ledger| ledger.state(&list.key))?;
        if content.is_some()
            && state.is_some_and(|state| state.fate == Fate::Unchecked && state.baseline == content)
        {
            let reason = "a list that names nothing here, which was accepted";
            self.rows.summary.passed_over.push(PassedOver { path: list.path.clone(), reason });
        } else if self.occasion.purpose != Purpose::Audit && content.is_some() {
            let event = Event { content, ..Event::new(&list.key, EventKind::AcceptList) };
            let details = Details { reason: self.occasion.reason.map(String::from), ..Details::default() };
            self.write(|ledger| ledger.append(&event, &details))?;
            let judgement = Judgement::default().with_outcome(Outcome::Accepted, []);
            self.rows.add(vec![Report { path: list.path.clone(), ..Report::default() }.with(judgement)]);
        } else {
            self.rows.summary.unchecked_lists.push(text::from_path(&list.path).into());
        }
        Ok(())
    }
}
