//! Each absence goes to the judge with what can be found out about its whereabouts: a move within its PATH,
//! the zip that was made of it, or a file under other folders that its record means.
//!
//! Whatever takes reading is found out before a transaction begins, so that the ledger is not locked
//! meanwhile.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::audit_run::{AuditRun, PATHS_PER_TRANSACTION};
use crate::{
    collection::{AuditedAs, Package},
    engine::{
        error::Error,
        knowledge::{RelocatedLoss, Survivors, has_vanished, last_found},
        recording::{Occasion, SettledAbsence, enter_absence},
        worklist::{GoneTarget, PresentTarget},
    },
    judge::{self, Absence, Purpose, Whereabouts},
    ledger::{LedgerFault, PackageState, Transaction},
    model::{Fingerprint, Map, Outcome, Set, Verdict, text},
    store::Location,
};

/// What the search for all the losses of one audit keeps from one loss to the next.
struct LossSearch<'g> {
    /// The PATHs under which `accept` retires nothing without the user's confirmation.
    unconfirmed_roots: Vec<PathBuf>,
    /// For a loss in a relocated folder, the twin under another name that makes up for it.
    substitutes: Map<&'g Path, PathBuf>,
    /// The files that already stand for a path in a list.
    taken_namesakes: Set<PathBuf>,
    survivors: Survivors,
}

/// What the ledger says of the zip that was made of a package.
#[derive(Default)]
enum RecordedZip {
    #[default]
    NeverMade,
    /// A zip was made at this path, but it has been retired or replaced since.
    NoLongerExpected(PathBuf),
    /// The zip should be at the path of `state`, with this content.
    Expected { state: Box<PackageState>, content: Fingerprint },
}

impl AuditRun<'_> {
    /// Judges and enters the absences, and adds their rows.
    pub fn judge_losses(&mut self, all_gone: &[GoneTarget], present: &[PresentTarget]) -> Result<(), Error> {
        let mut search = LossSearch {
            unconfirmed_roots: self.roots_that_may_be_unmounted(present, all_gone),
            substitutes: self.substitutes_for(all_gone)?,
            taken_namesakes: Set::default(),
            survivors: Survivors::default(),
        };
        let mut vanished = VanishedFolders::default();
        for page in all_gone.chunks(PATHS_PER_TRANSACTION) {
            let settled = self.settle_page(page, &mut search)?;
            self.add_rows(page, settled, &mut vanished);
        }
        if self.rows.summary.outcomes.contains_key(&Outcome::Refused) {
            for root in &self.collection.roots {
                if search.unconfirmed_roots.contains(&root.key) {
                    vanished.found.insert(text::from_path(&root.path).into());
                }
            }
        }
        self.rows.summary.vanished_folders = vanished.found;
        Ok(())
    }

    /// Returns the folders given to `accept` under which everything known is gone, unless the user has
    /// confirmed that they are not merely unmounted.
    fn roots_that_may_be_unmounted(
        &self,
        present: &[PresentTarget],
        all_gone: &[GoneTarget],
    ) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        if self.occasion.purpose != (Purpose::Accept { is_confirmed: false }) {
            return roots;
        }
        let known = all_gone.iter().filter(|gone| gone.was_seen_at_its_path());
        let lost_keys: Vec<&Path> = known.map(|gone| gone.package.key.as_path()).collect();
        for root in &self.collection.roots {
            let root = root.key.as_path();
            let is_folder_with_loss =
                !lost_keys.contains(&root) && lost_keys.iter().any(|key| key.starts_with(root));
            if is_folder_with_loss && !self.has_survivor(root, present) {
                roots.push(root.to_path_buf());
            }
        }
        roots
    }

    /// Whether anything under `root` was known before, or is the heir of something that was.
    fn has_survivor(&self, root: &Path, all: &[PresentTarget]) -> bool {
        for present in all.iter().filter(|present| present.target.key().starts_with(root)) {
            if !present.is_new() {
                return true;
            }
            if let Ok(Some(state)) = self.knowledge.state_of(present.target.key())
                && state.is_heir()
            {
                return true;
            }
        }
        false
    }

    /// Finds the packages that are not at their place in a relocated folder, but lie there under another
    /// name.
    fn substitutes_for<'g>(&self, all_gone: &'g [GoneTarget]) -> Result<Map<&'g Path, PathBuf>, Error> {
        let mut by_content: Map<Option<Fingerprint>, Vec<RelocatedLoss>> = Map::default();
        for gone in all_gone {
            if let Some(old) = gone.state_in_old_folder() {
                by_content
                    .entry(old.baseline)
                    .or_default()
                    .push(RelocatedLoss { key: &gone.package.key, old });
            }
        }
        let mut substitutes = Map::default();
        for losses in by_content.values() {
            substitutes.extend(self.knowledge.substitutes_for(losses)?);
        }
        Ok(substitutes)
    }

    /// Settles some absences in one transaction. Returns what came of each, in the same order.
    fn settle_page(
        &self,
        page: &[GoneTarget],
        search: &mut LossSearch,
    ) -> Result<Vec<SettledAbsence>, Error> {
        let mut clues = Vec::new();
        for gone in page {
            clues.push(self.clue_to(gone, search)?);
        }
        let settle_all = |ledger: Option<&Transaction>| {
            let mut settled = Vec::new();
            for (gone, clue) in page.iter().zip(clues) {
                settled.push(self.settle_absence(ledger, gone, clue, search)?);
            }
            Ok(settled)
        };
        match self.engine.writable_ledger()? {
            Some(ledger) => Ok(ledger.write(&self.knowledge.run, |ledger| settle_all(Some(ledger)))?),
            // Only the ledger can make this fail.
            None => Ok(settle_all(None).unwrap_or_default()),
        }
    }

    fn add_rows(
        &mut self,
        page: &[GoneTarget],
        settled: Vec<SettledAbsence>,
        vanished: &mut VanishedFolders,
    ) {
        let mut rows = Vec::new();
        for (gone, settled) in page.iter().zip(settled) {
            match settled {
                SettledAbsence::Reported(report) => {
                    if report.audit.verdict == Some(Verdict::Missing) && gone.was_seen_at_its_path() {
                        vanished.note_folder_around(&gone.package);
                    }
                    rows.push(*report);
                }
                SettledAbsence::RetiredAsMigrated => self.rows.summary.retired_as_migrated += 1,
                SettledAbsence::Unreported => {}
            }
        }
        self.rows.add(rows);
    }

    /// Looks for an absent package in the ways that may involve reading files.
    fn clue_to(&self, gone: &GoneTarget, search: &mut LossSearch) -> Result<Whereabouts, Error> {
        if !self.is_in_our_shard(&gone.package) {
            return Ok(Whereabouts::Unknown);
        }
        if let Some(twin) = search.substitutes.get(gone.package.key.as_path()) {
            return Ok(Whereabouts::PassedOn(twin.clone()));
        }
        if gone.was_seen_at_its_path() {
            self.look_for_zip(&gone.package.key)
        } else {
            self.look_among_namesakes(gone, &mut search.taken_namesakes)
        }
    }

    /// Checks the zip that was made of a package, since the package is retired on that answer.
    fn look_for_zip(&self, source: &Path) -> Result<Whereabouts, Error> {
        match self.knowledge.ask(|ledger| recorded_zip(ledger, source))? {
            RecordedZip::NeverMade => Ok(Whereabouts::Unknown),
            RecordedZip::NoLongerExpected(path) => Ok(Whereabouts::BadZip(path)),
            RecordedZip::Expected { state, content } => self.check_zip(*state, content),
        }
    }

    /// Says whether a zip is sound and has this content. It is read, unless it has been audited since this run
    /// began.
    fn check_zip(&self, zip: PackageState, content: Fingerprint) -> Result<Whereabouts, Error> {
        let whole_or_bad =
            |is_whole, path| if is_whole { Whereabouts::Zip(path) } else { Whereabouts::BadZip(path) };
        let is_just_audited = zip.audited.is_some_and(|time| time > self.knowledge.run.started);
        if is_just_audited && let Some(verdict) = zip.verdict {
            return Ok(whole_or_bad(verdict > Verdict::Changed && zip.baseline == Some(content), zip.path));
        }
        let unjudged = self.read_alone(&Package::at(&zip.path).with_its_receipt())?;
        let judgement = self.knowledge.judge(&unjudged.reading, unjudged.file)?;
        if judge::is_left_over(&judgement.findings) {
            return Ok(Whereabouts::ColdZip(zip.path));
        }
        let is_sound = judgement.verdict.is_some_and(|verdict| verdict > Verdict::Changed);
        Ok(whole_or_bad(is_sound && unjudged.reading.fingerprint() == Some(content), zip.path))
    }

    fn settle_absence(
        &self,
        ledger: Option<&Transaction>,
        gone: &GoneTarget,
        clue: Whereabouts,
        search: &mut LossSearch,
    ) -> Result<SettledAbsence, LedgerFault> {
        let package = &gone.package;
        // The package may have been put back while the others were read.
        if !package.is_gone() {
            return Ok(SettledAbsence::Unreported);
        }
        let mut state = None;
        let mut whereabouts = clue;
        if let Some(ledger) = ledger {
            state = ledger.state(&package.key)?;
            if let Some(lost) = &state
                && lost.is_known()
            {
                whereabouts = self.best_whereabouts(ledger, lost, whereabouts, &mut search.survivors)?;
            }
        }
        if !self.is_in_our_shard(package) && !is_a_move(&whereabouts) {
            return Ok(SettledAbsence::Unreported);
        }
        let absence = Absence {
            key: &package.key,
            is_loose: package.form != AuditedAs::Package,
            state: state.as_ref(),
            expectation: &gone.expectation,
            claims: &package.outside_claims().whole,
            whereabouts,
        };
        enter_absence(ledger, package, &absence, self.occasion_for(package, &search.unconfirmed_roots))
    }

    /// Weighs a clue against what the ledger can tell. A zip that retires the package counts most, then a
    /// move, then any other clue.
    fn best_whereabouts(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        clue: Whereabouts,
        survivors: &mut Survivors,
    ) -> Result<Whereabouts, LedgerFault> {
        if matches!(clue, Whereabouts::Zip(_)) && judge::may_retire_as_migrated(lost) {
            return Ok(clue);
        }
        let by_ledger = survivors.whereabouts_of(ledger, &self.knowledge.roots, lost)?;
        if is_a_move(&by_ledger) || clue == Whereabouts::Unknown { Ok(by_ledger) } else { Ok(clue) }
    }

    /// An accept needs the user's confirmation only for a package under a root that may be unmounted.
    fn occasion_for(&self, package: &Package, unconfirmed_roots: &[PathBuf]) -> Occasion<'_> {
        if self.occasion.purpose == Purpose::Audit {
            return self.occasion;
        }
        let is_confirmed = !unconfirmed_roots.iter().any(|root| package.key.starts_with(root));
        Occasion { purpose: Purpose::Accept { is_confirmed }, ..self.occasion }
    }
}

fn is_a_move(whereabouts: &Whereabouts) -> bool {
    matches!(whereabouts, Whereabouts::Heir(_) | Whereabouts::PassedOn(_))
}

fn recorded_zip(ledger: &Transaction, source: &Path) -> Result<RecordedZip, LedgerFault> {
    let Some(source) = ledger.state(source)?.filter(PackageState::is_known) else {
        return Ok(RecordedZip::NeverMade);
    };
    let Some(first_path) = &source.successor else { return Ok(RecordedZip::NeverMade) };
    let Some((mut zip, content)) = ledger.migration_of(&source)? else {
        return Ok(RecordedZip::NoLongerExpected(first_path.clone()));
    };
    if Location::of(&zip.path).is_gone()
        && let Some(moved) = last_found(ledger, &zip)?
    {
        zip = moved;
    }
    Ok(RecordedZip::Expected { state: Box::new(zip), content })
}

/// The highest folders around missing packages that are gone or empty, and so may only be unmounted.
#[derive(Default)]
struct VanishedFolders {
    /// Whether each folder that was looked at has vanished.
    answers: Map<PathBuf, bool>,
    found: BTreeSet<String>,
}

impl VanishedFolders {
    fn note_folder_around(&mut self, package: &Package) {
        let mut highest = None;
        for folder in package.path.ancestors().skip(1).take(package.depth) {
            let is_vanished = *self.answers.entry(folder.into()).or_insert_with(|| has_vanished(folder));
            if !is_vanished {
                break;
            }
            highest = Some(folder);
        }
        if let Some(folder) = highest {
            self.found.insert(text::from_path(folder).into());
        }
    }
}
