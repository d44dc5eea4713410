//! A line of an outside list may lead to no file by its path, and yet mean a file of the same name under
//! other folders. Only the digest can show that, so such lines are settled here, after the reading.
//!
//! A list of which no line can be tied to a file is reported as unchecked until the user accepts it.

use std::path::{Path, PathBuf};

use super::audit_run::AuditRun;
use crate::{
    collection::{AbsentPath, Collection, Package, PassedOver, SearchRoot, UntiedList},
    engine::{error::Error, worklist::GoneTarget},
    judge::{Expectation, Judgement, Purpose, Whereabouts},
    ledger::{Event, EventKind, Fate},
    model::{Algorithm, Algorithms, Code, Digest, Finding, Fingerprint, Outcome, Set, text},
    report::Report,
    standard::outside::FileClaim,
    store::Source,
};

/// Returns the PATHs that are themselves records.
pub fn named_records(collection: &Collection) -> impl Iterator<Item = &SearchRoot> {
    collection.roots.iter().filter(|root| collection.has_record(&root.key))
}

impl AuditRun<'_> {
    /// Looks for what a record names among the files of the same name. One file stands for at most one path,
    /// so the file that is found is added to `taken`.
    pub fn look_among_namesakes(
        &self,
        gone: &GoneTarget,
        taken: &mut Set<PathBuf>,
    ) -> Result<Whereabouts, Error> {
        if let Some(key) = self.namesake_with_digest(&gone.package, &gone.namesakes, taken)? {
            taken.insert(key.clone());
            return Ok(Whereabouts::UnderOtherFolders);
        }
        if let [only] = &gone.namesakes[..]
            && !taken.contains(only)
        {
            return Ok(Whereabouts::Namesake(only.clone()));
        }
        Ok(Whereabouts::Unknown)
    }

    /// Finds a namesake that is not taken, and has one of the digests that the records give for `named`.
    fn namesake_with_digest<'k>(
        &self,
        named: &Package,
        namesakes: &'k [PathBuf],
        taken: &Set<PathBuf>,
    ) -> Result<Option<&'k PathBuf>, Error> {
        let wanted: Vec<&Digest> =
            named.outside_claims().whole.iter().filter_map(FileClaim::digest).collect();
        for key in namesakes {
            if !taken.contains(key) && self.has_digest(key, &wanted)? {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    /// Whether a file has one of these digests. A file that this run has not read is hashed here, unless it
    /// has matched before: then its own audit tells whether it still does.
    fn has_digest(&self, key: &Path, wanted: &[&Digest]) -> Result<bool, Error> {
        if let Some(matched) = self.matched_digests.get(key) {
            return Ok(contains_any(matched, wanted));
        }
        if let Some(state) = self.knowledge.state_of(key)?
            && state.is_known()
            && contains_any(&state.checksums, wanted)
        {
            return Ok(true);
        }
        let algorithms = wanted.iter().map(|digest| digest.algorithm).collect();
        Ok(contains_any(&self.hash_file(key, algorithms)?, wanted))
    }

    /// Hashes a whole file. A file that cannot be read has no digests.
    fn hash_file(&self, key: &Path, algorithms: Algorithms) -> Result<Vec<Digest>, Error> {
        let result = self.engine.run_alone(0, self.control, |meter| Source::digests(key, algorithms, meter));
        self.control.check()?;
        let Ok((digests, _)) = result else { return Ok(Vec::new()) };
        Ok(digests.iter().map(|(algorithm, bytes)| Digest::new(algorithm, bytes)).collect())
    }

    /// Settles the lists that no path ties to a file. If one digest of such a list has turned up, the list
    /// belongs here, and all that it names is added to `gone`.
    pub fn settle_untied_lists(
        &mut self,
        lists: &[&UntiedList],
        gone: &mut Vec<GoneTarget>,
    ) -> Result<(), Error> {
        let mut expected: Set<PathBuf> = gone.iter().map(|gone| gone.package.key.clone()).collect();
        for list in lists {
            if self.is_tied_by_digest(list)? {
                for AbsentPath { package, namesakes, .. } in list.absent_paths.iter().cloned() {
                    if expected.insert(package.key.clone()) {
                        let expectation = Expectation::Named;
                        gone.push(GoneTarget { package, expectation, last_audit: None, namesakes });
                    }
                }
            } else if self.schedule.shard.is_none_or(|shard| shard.contains(&list.relative)) {
                self.settle_unchecked_list(list)?;
            }
        }
        if self.occasion.purpose != Purpose::Audit {
            self.skip_tied_records(lists);
        }
        Ok(())
    }

    fn is_tied_by_digest(&self, list: &UntiedList) -> Result<bool, Error> {
        let none_taken = Set::default();
        for absentee in &list.absent_paths {
            if self.namesake_with_digest(&absentee.package, &absentee.namesakes, &none_taken)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reports or accepts a list that names nothing here. An accept holds for the list as it is, and lapses
    /// when the list is written to.
    fn settle_unchecked_list(&mut self, list: &UntiedList) -> Result<(), Error> {
        let digests = self.hash_file(&list.key, Algorithm::Blake3.into())?;
        let content: Option<Fingerprint> = digests.first().and_then(|digest| (*digest.bytes).try_into().ok());
        let state = self.knowledge.state_of(&list.key)?;
        let was_accepted =
            state.is_some_and(|state| state.fate == Fate::Unchecked && state.baseline == content);
        if content.is_some() && was_accepted {
            let reason = "a list that names nothing here, which was accepted";
            self.rows.summary.passed_over.push(PassedOver { path: list.path.clone(), reason });
        } else if content.is_some() && self.occasion.purpose != Purpose::Audit {
            let event = Event { content, ..Event::new(&list.key, EventKind::AcceptList) };
            let details = self.occasion.details();
            self.write_to_ledger(|ledger| ledger.append(&event, &details))?;
            self.add_row_for_record(&list.path, Judgement::default().with_outcome(Outcome::Accepted, []));
        } else {
            self.rows.summary.unchecked_lists.push(text::from_path(&list.path).into());
        }
        Ok(())
    }

    /// Tells a user who has named a record to `accept` that only an untied list can be accepted.
    fn skip_tied_records(&mut self, untied: &[&UntiedList]) {
        for root in named_records(self.collection) {
            if untied.iter().any(|list| list.key == root.key) {
                continue;
            }
            let remark =
                Finding::new(Code::Skipped, "its lines lead to files; accept those, and not the record");
            self.add_row_for_record(
                &root.path,
                Judgement::default().with_outcome(Outcome::Skipped, [remark]),
            );
        }
    }

    fn add_row_for_record(&mut self, path: &Path, judgement: Judgement) {
        let report = Report { path: path.into(), ..Report::default() };
        self.rows.add(vec![report.with(judgement)]);
    }
}

fn contains_any(digests: &[Digest], wanted: &[&Digest]) -> bool {
    wanted.iter().any(|digest| digests.contains(digest))
}
