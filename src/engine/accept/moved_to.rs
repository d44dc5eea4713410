//! `fonds accept OLD --moved-to NEW` settles a move between two PATHs. The user's word is not enough: each
//! package or loose file is read at its new path, and its move is entered only if it is sound and matches its
//! baseline. Whatever else was expected under OLD is refused, and stays missing.

use std::path::{Path, PathBuf};

use crate::{
    collection::{Collection, Package, SearchRoot},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        preconditions::require_paths,
        reading::{PreparedReading, UnjudgedReading},
        recording::{Occasion, SettledAbsence, enter_absence, enter_reading},
        sink::{Sink, deliver},
        target::{self, AuditTarget},
    },
    judge::{self, Absence, Expectation, Judgement, LedgerKnowledge, Origin, Purpose, Reading, Whereabouts},
    ledger::{Ledger, LedgerFault, PackageState, Transaction},
    model::{Code, Finding, Fingerprint, Map, Outcome, Set, Verdict},
    report::{Output, Report, Summary},
    store::Location,
    threads::{Control, Meter},
};

impl Engine {
    pub(super) fn accept_move(
        &self,
        old: &SearchRoot,
        new: &Path,
        reason: Option<&str>,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let ledger = self.required_ledger("accept")?;
        let mut collection = self.discover(&[new.into()], control, &mut |_| ())?;
        require_paths(&collection)?;
        let expected = expected_under(&ledger, old)?;
        // As with `mv`, a single package may be moved into a folder.
        if expected.contains_key(&old.key)
            && is_plain_folder(new, &collection)
            && let Some(name) = old.key.file_name()
        {
            collection = self.discover(&[new.join(name)], control, &mut |_| ())?;
        }
        let new_key = &collection.roots[0].key;
        let knowledge = self.knowledge_to_record(&collection)?;
        knowledge.suppose_move(&old.key, new_key);
        let mut claimed = ClaimedMove::new(old, new_key, reason, expected);
        let mut reports = self.enter_moves(&mut claimed, &collection, &ledger, &knowledge, control)?;
        if !control.is_cancelled() {
            reports.extend(ledger.write(&knowledge.run, |ledger| claimed.refuse_the_rest(ledger))?);
        }
        reports.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        for (rank, report) in reports.iter_mut().enumerate() {
            report.rank = rank;
        }
        let interrupted = control.is_cancelled();
        let mut summary = Summary { interrupted, excluded: collection.excluded, ..Summary::default() };
        deliver(reports, &mut summary, sink);
        Ok(summary)
    }

    /// Reads what may have moved into the collection, and enters each move that is borne out. Returns their
    /// reports.
    fn enter_moves(
        &self,
        claimed: &mut ClaimedMove,
        collection: &Collection,
        ledger: &Ledger,
        knowledge: &Knowledge,
        control: &Control,
    ) -> Result<Vec<Report>, Error> {
        let candidates = claimed.candidates_in(collection);
        let read = |target: &AuditTarget, meter: &Meter| {
            self.read(&PreparedReading::new(&target.package(collection), knowledge), meter)
        };
        let mut reports = Vec::new();
        self.workers(control).run(&candidates, AuditTarget::size, read, |batch| {
            ledger.write(&knowledge.run, |ledger| {
                for finished in batch {
                    let Ok(unjudged) = finished.result else { continue };
                    if let Some(report) = claimed.enter_move(ledger, knowledge, unjudged)? {
                        reports.push(report);
                    }
                }
                Ok(())
            })?;
            Ok(())
        })?;
        Ok(reports)
    }
}

fn expected_under(ledger: &Ledger, root: &SearchRoot) -> Result<Map<PathBuf, PackageState>, Error> {
    let mut expected = Map::default();
    ledger.for_each_state_under(&root.key, |state| -> Result<(), Error> {
        if state.is_expected() {
            expected.insert(state.path.clone(), state);
        }
        Ok(())
    })?;
    Ok(expected)
}

/// Whether `path`, whose search gave `collection`, is a folder and not itself an unpacked package.
fn is_plain_folder(path: &Path, collection: &Collection) -> bool {
    !collection.packages.iter().any(Package::was_named)
        && Location::of(path).stat().is_ok_and(|status| status.is_folder())
}

/// A move that the user has claimed.
struct ClaimedMove<'a> {
    old: &'a SearchRoot,
    new_key: &'a Path,
    reason: Option<&'a str>,
    /// What is expected under the old path, and has not been found under the new path yet.
    lost: Map<PathBuf, PackageState>,
    /// The lost paths at whose new place nothing lies, by their baseline. They may have been renamed too.
    maybe_renamed: Map<Fingerprint, Vec<PathBuf>>,
}

impl<'a> ClaimedMove<'a> {
    fn new(
        old: &'a SearchRoot,
        new_key: &'a Path,
        reason: Option<&'a str>,
        lost: Map<PathBuf, PackageState>,
    ) -> Self {
        let mut claimed = Self { old, new_key, reason, lost, maybe_renamed: Map::default() };
        for (key, state) in &claimed.lost {
            if let Some(baseline) = state.baseline
                && Location::of(&claimed.new_place_of(key)).is_gone()
            {
                claimed.maybe_renamed.entry(baseline).or_default().push(key.clone());
            }
        }
        claimed
    }

    fn new_place_of(&self, old_key: &Path) -> PathBuf {
        let relative = old_key.strip_prefix(&self.old.key).unwrap_or(old_key);
        self.new_key.components().chain(relative.components()).collect()
    }

    /// Returns the lost package whose new place is `key`.
    fn lost_at_same_place(&self, key: &Path) -> Option<&PackageState> {
        let relative = key.strip_prefix(self.new_key).ok()?;
        let old_key: PathBuf = self.old.key.components().chain(relative.components()).collect();
        self.lost.get(&old_key)
    }

    /// Returns the lost package that a reading should be: the one of its place, or else one of its content.
    fn lost_for(&self, reading: &Reading) -> Option<&PackageState> {
        if let Some(lost) = self.lost_at_same_place(&reading.key) {
            return Some(lost);
        }
        let keys = self.maybe_renamed.get(&reading.fingerprint()?)?;
        self.lost.get(keys.last()?)
    }

    /// Returns the targets that are worth reading, because they have the place or the size of a lost package.
    fn candidates_in<'c>(&self, collection: &'c Collection) -> Vec<AuditTarget<'c>> {
        let sizes: Set<u64> = self.maybe_renamed.values().flatten().map(|key| self.lost[key].size).collect();
        let is_candidate = |target: &AuditTarget| {
            // An unpacked package has the size zero until it is read.
            let may_have_the_size = target.size() == 0 || sizes.contains(&target.size());
            self.lost_at_same_place(target.key()).is_some() || may_have_the_size
        };
        target::content_of(collection).filter(is_candidate).collect()
    }

    /// Enters the move of the lost package that a reading matches, if there is one, and returns its report.
    fn enter_move(
        &mut self,
        ledger: &Transaction,
        knowledge: &Knowledge,
        unjudged: UnjudgedReading,
    ) -> Result<Option<Report>, LedgerFault> {
        let UnjudgedReading { reading, report, file, .. } = unjudged;
        let Some(lost) = self.lost_for(&reading).cloned() else { return Ok(None) };
        let state = ledger.state(&reading.key)?;
        let is_taken = state.as_ref().is_some_and(|state| is_heir_of_another(state, &lost));
        if is_taken || !may_be_the_package(&reading, &lost) || !Location::of(&lost.path).is_gone() {
            return Ok(None);
        }
        let known = LedgerKnowledge {
            state,
            origin: Some(Origin::Moved(lost.clone())),
            ..LedgerKnowledge::default()
        };
        let known = knowledge.recall_content(ledger, known, &reading, file)?;
        let judgement = judge::judge(&reading, &known, Purpose::Audit);
        if judgement.verdict.is_none_or(|verdict| verdict <= Verdict::Changed) {
            return Ok(None);
        }
        self.mark_as_found(&lost);
        let judgement = judgement.with_outcome(Outcome::Accepted, []);
        let report = enter_reading(ledger, &reading, known, judgement, report, self.reason)?;
        // The row is about the old path, and the new path is its output.
        let output = Output::new(&report.path, None);
        let path = match self.old.locate(&lost.path) {
            Some((path, _depth)) => path,
            None => lost.path,
        };
        Ok(Some(Report { path, ..report }.with_output(output)))
    }

    fn mark_as_found(&mut self, lost: &PackageState) {
        self.lost.remove(&lost.path);
        if let Some(baseline) = &lost.baseline
            && let Some(keys) = self.maybe_renamed.get_mut(baseline)
        {
            keys.pop_if(|key| *key == lost.path);
        }
    }

    /// Returns a refusal for each package that has not been found under the new path.
    fn refuse_the_rest(&self, ledger: &Transaction) -> Result<Vec<Report>, LedgerFault> {
        let mut reports = Vec::new();
        for state in self.lost.values() {
            let Some(package) = Package::expected(self.old, &state.path, target::form_of(state)) else {
                continue;
            };
            if !package.is_gone() {
                let refusal = Finding::new(Code::Refused, "it is still there, so it has not moved");
                let judgement = Judgement::default().with_outcome(Outcome::Refused, [refusal]);
                reports.push(package.blank_report().with(judgement));
                continue;
            }
            let expectation =
                if state.was_never_seen() { Expectation::NamedBefore } else { Expectation::Known };
            let absence = Absence {
                key: &state.path,
                is_loose: state.is_loose,
                state: Some(state),
                expectation: &expectation,
                claims: &[],
                whereabouts: Whereabouts::NotAt(self.new_place_of(&state.path)),
            };
            let settled = enter_absence(Some(ledger), &package, &absence, Occasion::AUDIT)?;
            if let SettledAbsence::Reported(mut report) = settled {
                report.set_outcome(Outcome::Refused);
                reports.push(*report);
            }
        }
        Ok(reports)
    }
}

/// Whether a package other than `lost` has moved to the path of `state`.
fn is_heir_of_another(state: &PackageState, lost: &PackageState) -> bool {
    state.is_known() && state.is_heir() && state.predecessor.as_ref() != Some(&lost.path)
}

fn may_be_the_package(reading: &Reading, lost: &PackageState) -> bool {
    match lost.baseline {
        Some(baseline) => reading.sound_content() == Some(baseline),
        // Without a baseline, only the checks that the package failed can show what it is. The judge repeats
        // them.
        None => !lost.open_checks.is_empty() && reading.sound_content().is_some(),
    }
}
