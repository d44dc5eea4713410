//! Audits a collection: reads what is there, and accounts for what is not.

mod absent;
mod lists;
mod lookalikes;
mod rows;
pub(super) mod worklist;

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

pub(super) use self::absent::{Settled, enter_absence};
use self::{
    rows::Rows,
    worklist::{Entry, Gone, Worklist},
};
use super::{
    Engine, Error, Schedule, Sink,
    discover::nothing_found,
    item::Item,
    knowledge::Knowledge,
    reading::{Attempt, Read},
    recording::Occasion,
    schedule::Urgency,
    workers::{Workers, dominant_first},
};
use crate::{
    collection::{Collection, Form, LooseFile, Package, Role},
    judge::{Content, Expectation},
    model::{Digest, Fault, Map, Outcome, Set, Verdict},
    report::{Report, Summary},
    threads::{Control, Meter},
};

/// The readings that are held at once while they are entered.
const BATCH: usize = 2048;
/// While readings are waiting, the ledger is committed this seldom. Other processes have to wait that long.
const LONGEST_TRANSACTION: Duration = Duration::from_millis(700);

/// One run of `verify` or `accept`.
struct AuditRun<'a> {
    engine: &'a Engine,
    collection: &'a Collection,
    schedule: &'a Schedule,
    occasion: Occasion<'a>,
    control: &'a Control,
    knowledge: &'a Knowledge,
    deadline: Option<Instant>,
    rows: Rows<'a>,
    gone: Vec<Gone>,
    /// For each file that lines without a file may mean, those of their digests that it has.
    matched: Map<PathBuf, Vec<Digest>>,
    /// The loose files that were read for the first time, and had nothing to be checked against.
    unverified_loose: u64,
}

impl Engine {
    /// Reads every byte of each package and loose file that the schedule takes, and reports what is missing.
    pub fn verify(
        &self,
        collection: &Collection,
        schedule: &Schedule,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        if schedule.due.is_some() {
            self.required_ledger("--due")?;
        }
        self.audit(collection, schedule, Occasion::AUDIT, control, sink)
    }

    pub(super) fn audit(
        &self,
        collection: &Collection,
        schedule: &Schedule,
        occasion: Occasion,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let deadline = schedule.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let mut knowledge = self.knowledge_to_record(collection)?;
        let mut list = self.worklist(collection, &mut knowledge, occasion.purpose, control)?;
        let has_lists =
            !list.untied_lists.is_empty() || (occasion.reason.is_some() && lists::names_a_list(collection));
        if list.entries.is_empty() && list.gone.is_empty() && list.released.is_empty() && !has_lists {
            return Err(nothing_found(collection));
        }
        let summary = Summary {
            passed_over: passed_over(collection, &list),
            excluded: collection.excluded,
            ..Summary::default()
        };
        let sink = &mut |reports| sink(reports);
        let audit = AuditRun {
            engine: self,
            collection,
            schedule,
            occasion,
            control,
            knowledge: &knowledge,
            deadline,
            rows: Rows::new(summary, sink),
            gone: std::mem::take(&mut list.gone),
            matched: Map::default(),
            unverified_loose: 0,
        };
        audit.run(&list)
    }
}

/// What the search met and the audit does not read.
fn passed_over(collection: &Collection, list: &Worklist) -> Vec<crate::collection::PassedOver> {
    let mut is_read = vec![false; collection.loose.len()];
    let mut recalled = Set::default();
    for entry in list.entries.iter().filter(|entry| !matches!(entry.item, Item::Package(_))) {
        if let Some(index) = collection.find_loose(entry.item.key()) {
            is_read[index] = true;
        }
        if let Item::Recalled(package) = &entry.item {
            recalled.insert(&*package.path);
        }
    }
    let has_baselines =
        list.entries.iter().any(|entry| matches!(entry.item, Item::Loose(file) if !file.is_listed()));
    let reason = |index: usize, file: &LooseFile| match file.role {
        // Its own bytes are checked, but nobody must take its members for audited.
        Role::OtherArchive => Some(file.description),
        _ if is_read[index] => None,
        Role::Ours => Some("a file of fonds itself"),
        Role::Litter if has_baselines => Some("a hidden or temporary file"),
        _ => Some(file.description),
    };
    let mut all = collection.passed_over_with(reason);
    all.retain(|item| recalled.is_empty() || !item.path.ancestors().any(|path| recalled.contains(path)));
    all
}

impl AuditRun<'_> {
    fn run(mut self, list: &Worklist) -> Result<Summary, Error> {
        let relocations = self.knowledge.number_of_relocations();
        let queue = self.due(&list.entries);
        for entry in queue.iter().filter(|entry| entry.item.is_package()) {
            self.rows.announce(&entry.item.package(self.collection).path);
        }
        for gone in self.gone.iter().filter(|gone| gone.package.is_in(self.schedule.shard)) {
            self.rows.announce(&gone.package.path);
        }
        if self.schedule.shard.is_some() {
            match self.pair_twins_like_every_shard(&list.entries) {
                Err(Error::Fault(fault)) if fault.is_cancelled() => {}
                result => result?,
            }
        }
        let read = self.read_all(queue);
        self.rows.release();
        read?;
        self.rows.summary.holds_only_new_files =
            self.unverified_loose > 0 && self.has_root_of_only_new_files(&list.entries);
        if !self.control.is_cancelled() && self.knowledge.number_of_relocations() > relocations {
            self.catch_up_with_relocations(&list.entries)?;
        }
        if !self.control.is_cancelled() {
            match self.account_for_the_rest(list) {
                Err(Error::Fault(fault)) if fault.is_cancelled() => {}
                result => result?,
            }
        }
        Ok(Summary { interrupted: self.control.is_cancelled(), ..self.rows.summary })
    }

    /// The entries that the schedule takes, in the order in which they are read.
    fn due<'e, 'c>(&mut self, entries: &'e [Entry<'c>]) -> Vec<&'e Entry<'c>> {
        let (mut queue, summary) = (Vec::new(), &mut self.rows.summary);
        for entry in entries.iter().filter(|entry| {
            self.schedule.shard.is_none() || entry.item.package(self.collection).is_in(self.schedule.shard)
        }) {
            let is_resting = self.schedule.due.zip(entry.last).is_some_and(|(period, last)| {
                !last.is_due(period, self.knowledge.run.started, &entry.item, self.collection, self.control)
            });
            match (is_resting, entry.item.is_package()) {
                (false, _) => queue.push(entry),
                (true, true) => summary.not_due += 1,
                (true, false) => summary.loose_files.not_due += 1,
            }
        }
        if self.schedule.due.or(self.schedule.time_limit).is_some() {
            queue.sort_by_key(|entry| Urgency::of(entry.last.as_ref()));
        } else {
            dominant_first(&mut queue, |entry| entry.item.size(), &self.engine.cores());
        }
        // No row can be printed before the loose files are done. With a time limit, they must wait their turn.
        if self.schedule.time_limit.is_none() {
            queue.sort_by_key(|entry| entry.item.is_package());
        }
        queue
    }

    fn read_all(&mut self, queue: Vec<&Entry>) -> Result<(), Error> {
        let (engine, collection, knowledge) = (self.engine, self.collection, self.knowledge);
        let mut loose_left = queue.iter().filter(|entry| !entry.item.is_package()).count();
        let read = |entry: &&Entry, meter: &Meter| {
            let algorithms = entry.last.and_then(|last| last.algorithms);
            engine.read(&Attempt::new(&entry.item.package(collection), knowledge, algorithms), meter)
        };
        let workers = Workers { deadline: self.deadline, ..engine.workers(self.control) };
        let left_over = workers.run_streaming(
            &queue,
            |entry| entry.item.size(),
            read,
            |results| {
                let (mut rows, started) = (Vec::new(), Instant::now());
                let mut settle_all = || loop {
                    let batch: Vec<_> = results.take(BATCH).collect();
                    let is_last = batch.len() < BATCH || started.elapsed() > LONGEST_TRANSACTION;
                    loose_left -= batch.iter().filter(|(entry, _)| !entry.item.is_package()).count();
                    rows.extend(self.settle(batch)?);
                    if is_last {
                        return Ok::<_, Error>(());
                    }
                };
                match engine.ledger()? {
                    Some(ledger) => ledger.in_one_transaction(settle_all)?,
                    None => settle_all()?,
                }
                self.rows.add(rows);
                if loose_left == 0 {
                    self.rows.release();
                }
                Ok(())
            },
        )?;
        self.rows.summary.left_over += left_over as u64;
        Ok(())
    }

    /// Judges and enters a batch. Returns its rows.
    fn settle(&mut self, batch: Vec<(&&Entry, Result<Read, Fault>)>) -> Result<Vec<Report>, Error> {
        let (mut entries, mut reads, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for (entry, result) in batch {
            let package = || entry.item.package(self.collection);
            let read =
                result.unwrap_or_else(|fault| Attempt::new(&package(), self.knowledge, None).ended_by(fault));
            if matches!(read.reading.content, Content::Unknown) {
                let package = package();
                if entry.last.is_some() && package.is_gone() {
                    let package =
                        Package { presence: crate::collection::Presence::Expected, ..package.into_owned() };
                    self.gone.push(Gone {
                        package,
                        expectation: Expectation::Known,
                        last: entry.last,
                        namesakes: Arc::default(),
                    });
                    continue;
                }
                // It may be no package at all, so the ledger is not to expect it.
                if entry.last.is_none() && (package.is_blocked() || package.form != Form::Package) {
                    if package.form == Form::Package || !package.is_gone() {
                        rows.push(read.report.audited(crate::judge::judge(
                            &read.reading,
                            &Default::default(),
                            self.occasion.purpose,
                        )));
                    }
                    continue;
                }
            }
            if entry.item.is_sought() {
                self.matched.insert(read.reading.key.clone(), read.reading.audit.passed.clone());
            }
            entries.push(entry);
            reads.push(read);
        }
        let reports = self.engine.record(self.knowledge, reads, self.occasion, |_| Ok(()))?;
        for (entry, report) in entries.into_iter().zip(reports) {
            if entry.item.is_package() || self.count_loose(entry, &report) {
                rows.push(report);
            }
        }
        Ok(rows)
    }

    /// Returns whether the file gets a row instead.
    fn count_loose(&mut self, entry: &Entry, report: &Report) -> bool {
        let is_accepted_change = report.outcome() == Some(Outcome::Accepted) && entry.last.is_some();
        if report.audit.verdict.is_none_or(Verdict::is_failure) || is_accepted_change {
            return true;
        }
        let counts = &mut self.rows.summary.loose_files;
        if report.audit.verdict == Some(Verdict::Unverified) {
            counts.new += 1;
            self.unverified_loose += 1;
        } else {
            counts.matched += 1;
        }
        false
    }

    /// Whether some PATH holds nothing but loose files of which nothing was known or recorded.
    fn has_root_of_only_new_files(&self, entries: &[Entry]) -> bool {
        let roots = &self.collection.roots;
        let (mut has_new, mut has_other) = (vec![false; roots.len()], vec![false; roots.len()]);
        for entry in entries {
            match entry.item {
                Item::Loose(file) if entry.last.is_none() && !file.is_listed() => has_new[file.root] = true,
                Item::Loose(file) => has_other[file.root] = true,
                _ => {}
            }
        }
        let is_only_new = |index: &usize| has_new[*index] && !has_other[*index];
        let holds_more = |index: usize| {
            let others = entries
                .iter()
                .filter(|entry| !matches!(entry.item, Item::Loose(_)))
                .map(|entry| entry.item.key());
            others
                .chain(self.gone.iter().map(|gone| &*gone.package.key))
                .any(|key| key.starts_with(&roots[index].key))
        };
        (0..roots.len()).filter(is_only_new).any(|index| !holds_more(index))
    }

    /// A package that was also renamed shows a relocation only once it has been read. What was judged before
    /// that, and differs from its old baseline, is judged again.
    fn catch_up_with_relocations(&mut self, entries: &[Entry]) -> Result<(), Error> {
        let mut again = Vec::new();
        for entry in entries.iter().filter(|entry| {
            entry.last.is_none() && entry.item.package(self.collection).is_in(self.schedule.shard)
        }) {
            let memory =
                self.knowledge.ask(|ledger| self.knowledge.recall_place(ledger, entry.item.key()))?;
            if memory.origin.is_some() && memory.state.is_some() {
                again.push(entry);
            }
        }
        self.read_all(again)
    }
}
