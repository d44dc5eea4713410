//! Takes deliberate changes, removals and moves into the ledger.

use std::path::{Path, PathBuf};

use super::{
    Engine, Error, Schedule, Sink, deliver,
    item::{self, Item},
    knowledge::Knowledge,
    reading::{Attempt, Read},
    recording::{self, Occasion},
    verify::{Settled, enter_absence},
};
use crate::{
    collection::{Form, Package, Root},
    judge::{self, Absence, Expectation, Judgement, Memory, Origin, Purpose, Whereabouts},
    ledger::{LedgerFault, PackageState, Transaction},
    model::{Code, Finding, Fingerprint, Map, Outcome, Verdict},
    report::{Output, Report, Summary},
    store::Location,
    threads::Control,
};

/// What to accept, and how.
#[derive(Clone, Debug, Default)]
pub struct AcceptOptions {
    /// Why, for the history. Only a move can do without one.
    pub reason: Option<String>,
    /// Where the one package or folder that is named has moved to.
    pub moved_to: Option<PathBuf>,
    /// A folder under which everything known is gone is not merely unmounted.
    pub is_confirmed: bool,
    /// Only report what would be accepted.
    pub dry_run: bool,
}

impl Engine {
    /// Takes what is at and below these paths now as the baseline, and retires what is gone.
    pub fn accept(
        &self,
        paths: &[PathBuf],
        reason: &str,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        self.accept_with(
            paths,
            &AcceptOptions { reason: Some(reason.into()), ..AcceptOptions::default() },
            control,
            sink,
        )
    }

    /// Like [`Self::accept`], with more choices.
    pub fn accept_with(
        &self,
        paths: &[PathBuf],
        options: &AcceptOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        if options.dry_run {
            return self.rehearse_accept(paths, options, control, sink);
        }
        let reason = options.reason.as_deref();
        if reason.map_or(options.moved_to.is_none(), |reason| reason.trim().is_empty()) {
            return Err(Error::Usage("the reason must not be empty".into()));
        }
        let roots = self.roots(paths);
        if self.settings.ledger.is_none() {
            self.required_ledger("accept")?;
        }
        for root in
            roots.iter().filter(|root| options.moved_to.is_some() || Location::of(&root.path).is_gone())
        {
            if !self.consult(|ledger| ledger.any_under(&root.key, |state| Ok(state.is_expected())))? {
                let exists = if Location::of(&root.path).is_gone() { "it does not exist, and " } else { "" };
                return Err(Error::about(&root.path, format!("{exists}the ledger expects no package there")));
            }
        }
        match (&options.moved_to, &roots[..]) {
            (Some(new), [old]) => self.accept_move(old, new, reason, control, sink),
            (Some(_), _) => Err(Error::Usage("--moved-to takes one PATH".into())),
            (None, _) => {
                let occasion =
                    Occasion { purpose: Purpose::Accept { is_confirmed: options.is_confirmed }, reason };
                self.audit(
                    &self.search(roots, control, &mut |_| ())?,
                    &Schedule::default(),
                    occasion,
                    control,
                    sink,
                )
            }
        }
    }

    /// Accepts for real, in a ledger that is then thrown away.
    fn rehearse_accept(
        &self,
        paths: &[PathBuf],
        options: &AcceptOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let as_planned = |outcome| {
            if matches!(outcome, Outcome::Accepted | Outcome::Retired) { Outcome::Planned } else { outcome }
        };
        let reason = options.reason.clone().or(Some("a dry run".into()));
        let options = AcceptOptions { dry_run: false, reason, ..options.clone() };
        let mut summary = self.rehearsal()?.accept_with(paths, &options, control, &mut |mut reports| {
            for report in &mut reports {
                if let Some(outcome) = report.outcome() {
                    report.set_outcome(as_planned(outcome));
                }
            }
            sink(reports);
        })?;
        for (outcome, count) in std::mem::take(&mut summary.outcomes) {
            *summary.outcomes.entry(as_planned(outcome)).or_default() += count;
        }
        Ok(Summary { is_dry_run: true, ..summary })
    }

    fn accept_move(
        &self,
        old: &Root,
        new: &Path,
        reason: Option<&str>,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let ledger = self.required_ledger("accept")?;
        let mut collection = self.discover(&[new.into()], control, &mut |_| ())?;
        super::discover::require_paths(&collection)?;
        let mut lost = Lost {
            old,
            new: collection.roots[0].key.clone(),
            states: Map::default(),
            by_content: Map::default(),
        };
        ledger.for_each_state_under(&old.key, |state| {
            lost.add(state);
            Ok::<_, Error>(())
        })?;
        // As with `mv`, a package may be moved into a folder.
        let is_one_package = collection.packages.iter().any(Package::was_named)
            || !Location::of(new).stat().is_ok_and(|status| status.is_folder());
        if let (true, false, Some(name)) =
            (lost.states.contains_key(&old.key), is_one_package, old.key.file_name())
        {
            collection = self.discover(&[new.join(name)], control, &mut |_| ())?;
            lost.new = collection.roots[0].key.clone();
        }
        let knowledge = self.knowledge_to_record(&collection)?;
        knowledge.suppose_move(&old.key, &lost.new);
        lost.index_those_without_a_counterpart();
        let sizes: crate::model::Set<u64> =
            lost.by_content.values().flatten().map(|key| lost.states[key].size).collect();
        let may_be_one = |item: &Item| {
            lost.counterpart(item.key()).is_some() || item.size() == 0 || sizes.contains(&item.size())
        };
        let items: Vec<Item> = item::content_of(&collection).filter(may_be_one).collect();
        let mut reports = Vec::new();
        self.workers(control).run(
            &items,
            Item::size,
            |item, meter| self.read(&Attempt::new(&item.package(&collection), &knowledge, None), meter),
            |batch| {
                let reads = batch.into_iter().filter_map(|(_, read)| read.ok());
                let moved = ledger.write(&knowledge.run, |ledger| {
                    reads
                        .filter_map(|read| lost.settle(ledger, &knowledge, read, reason).transpose())
                        .collect::<Result<Vec<_>, _>>()
                })?;
                reports.extend(moved);
                Ok(())
            },
        )?;
        if !control.is_cancelled() {
            reports.extend(ledger.write(&knowledge.run, |ledger| lost.refuse_the_rest(ledger))?);
        }
        reports.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        reports.iter_mut().enumerate().for_each(|(rank, report)| report.rank = rank);
        let mut summary = Summary {
            interrupted: control.is_cancelled(),
            excluded: collection.excluded,
            ..Summary::default()
        };
        deliver(reports, &mut summary, sink);
        Ok(summary)
    }
}

/// What is expected under the old path of a move, and has not been found under the new one yet.
struct Lost<'a> {
    old: &'a Root,
    new: PathBuf,
    states: Map<PathBuf, PackageState>,
    /// Those at whose place nothing lies, so that they may have been renamed too.
    by_content: Map<Fingerprint, Vec<PathBuf>>,
}

impl Lost<'_> {
    fn add(&mut self, state: PackageState) {
        if state.is_expected() {
            self.states.insert(state.path.clone(), state);
        }
    }

    fn new_path_of(&self, key: &Path) -> PathBuf {
        let relative = key.strip_prefix(&self.old.key).unwrap_or(key);
        self.new.components().chain(relative.components()).collect()
    }

    fn counterpart(&self, key: &Path) -> Option<&PackageState> {
        let relative = key.strip_prefix(&self.new).ok()?;
        self.states.get(&self.old.key.components().chain(relative.components()).collect::<PathBuf>())
    }

    fn index_those_without_a_counterpart(&mut self) {
        for (key, state) in &self.states {
            if let Some(baseline) = state.baseline.filter(|_| Location::of(&self.new_path_of(key)).is_gone())
            {
                self.by_content.entry(baseline).or_default().push(key.clone());
            }
        }
    }

    /// Records the move of the lost package that a reading matches, if there is one.
    fn settle(
        &mut self,
        ledger: &Transaction,
        knowledge: &Knowledge,
        read: Read,
        reason: Option<&str>,
    ) -> Result<Option<Report>, LedgerFault> {
        let Read { reading, report, file, .. } = read;
        let renamed = || self.states.get(self.by_content.get(&reading.fingerprint()?)?.last()?);
        let Some(lost) = self.counterpart(&reading.key).or_else(renamed).cloned() else { return Ok(None) };
        let state = ledger.state(&reading.key)?;
        let is_taken = state.as_ref().is_some_and(|state| {
            state.is_known() && state.is_heir() && state.predecessor.as_ref() != Some(&lost.path)
        });
        let is_its_own = match lost.baseline {
            Some(baseline) => reading.sound_content() == Some(baseline),
            // Without a baseline, only the checks that it failed can show that this is the package.
            None => !lost.failed.is_empty() && reading.sound_content().is_some(),
        };
        if is_taken || !is_its_own || !Location::of(&lost.path).is_gone() {
            return Ok(None);
        }
        let memory = Memory { state, origin: Some(Origin::Moved(lost.clone())), ..Memory::default() };
        let memory = knowledge.complete(ledger, memory, &reading, file)?;
        let judgement = judge::judge(&reading, &memory, Purpose::Audit);
        if judgement.verdict <= Some(Verdict::Changed) {
            return Ok(None);
        }
        self.states.remove(&lost.path);
        if let Some(keys) = lost.baseline.and_then(|baseline| self.by_content.get_mut(&baseline)) {
            keys.pop_if(|key| *key == lost.path);
        }
        let report = recording::enter(
            ledger,
            &reading,
            memory,
            judgement.with_outcome(Outcome::Accepted, []),
            report,
            reason,
        )?;
        let path = self.old.locate(&lost.path).map_or(lost.path, |(path, _)| path);
        let new_path = Output::new(&report.path, None);
        Ok(Some(Report { path, ..report }.with_output(new_path)))
    }

    fn refuse_the_rest(&self, ledger: &Transaction) -> Result<Vec<Report>, LedgerFault> {
        let mut reports = Vec::new();
        for state in self.states.values() {
            let form = if state.is_loose { Form::Loose } else { Form::Package };
            let Some(package) = Package::expected(self.old, &state.path, form) else { continue };
            if !package.is_gone() {
                let refusal = Finding::new(Code::Refused, "it is still there, so it has not moved");
                reports.push(
                    package
                        .blank_report()
                        .with(Judgement::default().with_outcome(Outcome::Refused, [refusal])),
                );
                continue;
            }
            let absence = Absence {
                key: &state.path,
                is_loose: state.is_loose,
                state: Some(state),
                expectation: if state.was_never_seen() {
                    &Expectation::NamedBefore
                } else {
                    &Expectation::Known
                },
                claims: &[],
                whereabouts: Whereabouts::NotAt(self.new_path_of(&state.path)),
            };
            if let Settled::Row(mut report) =
                enter_absence(Some(ledger), &package, &absence, Purpose::Audit, None)?
            {
                report.set_outcome(Outcome::Refused);
                reports.push(*report);
            }
        }
        Ok(reports)
    }
}
