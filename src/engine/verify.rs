//! Audits a collection, or accepts its changes.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Instant,
};

use super::{
    Collection, Engine, Error, Package, Schedule, Sink,
    absence::with_expected,
    bookkeeping::Bookkeeper,
    collection::is_gone,
    deliver,
    reading::Reading,
    schedule::Urgency,
    workers::{Workers, dominant_first},
};
use crate::{
    audit::Depth,
    ledger::{Book, Fate, Problem, Standing},
    model::Map,
    report::Summary,
    threads::Control,
};

pub(super) type Standings = Map<PathBuf, Standing>;

/// Every package that was ever known at or below the collection's paths.
pub(super) fn standings_in(book: &Book, collection: &Collection) -> Result<Standings, Problem> {
    let mut standings = Standings::default();
    for (_, root) in &collection.roots {
        standings.extend(
            book.standings_under(root)?.into_iter().map(|standing| (standing.path.clone(), standing)),
        );
    }
    Ok(standings)
}

pub(super) fn is_unexpected(standing: Option<&Standing>) -> bool {
    standing.is_none_or(|known| known.fate != Fate::Present)
}

impl Engine {
    /// Reads every byte of each package that the schedule takes, and reports those that are missing.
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
        self.audit(collection, schedule, None, control, sink)
    }

    /// Takes what is at and below these paths now as the baseline, and retires what is gone.
    pub fn accept(
        &self,
        paths: &[PathBuf],
        reason: &str,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        if reason.trim().is_empty() {
            return Err(Error::Usage("the reason must not be empty".into()));
        }
        let collection = self.discover_what_exists(paths, control, &mut |_| ())?;
        let ledger = self.required_ledger("accept")?;
        for (path, key) in collection.roots.iter().filter(|(path, _)| is_gone(path)) {
            if ledger
                .read(|book| book.standings_under(key))?
                .iter()
                .all(|standing| standing.fate != Fate::Present)
            {
                return Err(Error::about(path, "it does not exist, and the ledger expects no package there"));
            }
        }
        self.audit(&collection, &Schedule::default(), Some(reason), control, sink)
    }

    pub(super) fn standings(&self, collection: &Collection) -> Result<Standings, Error> {
        let Some(ledger) = self.ledger()? else { return Ok(Map::default()) };
        Ok(ledger.read(|book| standings_in(book, collection))?)
    }

    fn audit(
        &self,
        collection: &Collection,
        schedule: &Schedule,
        reason: Option<&str>,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let deadline = schedule.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let mut keeper = Bookkeeper::new(reason);
        // A new ledger knows nothing, so the reading need not wait for it to be made.
        let is_new = self.settings.ledger.as_deref().is_some_and(is_gone);
        let standings = if is_new { Standings::default() } else { self.standings(collection)? };
        let (collection, absent) = with_expected(collection, &standings, reason.is_some());
        if collection.packages.is_empty() && absent.is_empty() {
            return Err(collection.nothing_found());
        }
        let mut summary = Summary { passed_over: collection.passed_over.clone(), ..Summary::default() };
        let is_ours = |package: &&Package| package.is_in(schedule.shard);
        let urgency = |package: &Package| Urgency::of(standings.get(&package.key));
        let (due, resting): (Vec<&Package>, Vec<&Package>) = collection
            .packages
            .iter()
            .filter(is_ours)
            .partition(|package| urgency(package).is_due(schedule.due, keeper.run.started));
        summary.not_due = resting.len() as u64;
        // The ledger does not know loose files, so it cannot tell when they are due.
        let is_full = reason.is_none() && schedule.due.or(schedule.time_limit).is_none();
        let loose: Vec<&Package> =
            collection.named_loose.iter().filter(|file| is_full && is_ours(file)).collect();
        let mut failures = self.check_loose(&loose, control, &mut summary)?;
        let absent: Vec<&Package> = absent.iter().filter(is_ours).collect();
        let mut paths: Vec<OsString> = due
            .iter()
            .chain(&absent)
            .map(|package| &package.path)
            .chain(failures.iter().map(|report| &report.path))
            .map(OsString::from)
            .collect();
        paths.sort();
        let rank = |path: &Path| paths.partition_point(|other| other.as_os_str() < path.as_os_str());
        failures.iter_mut().for_each(|report| report.rank = rank(&report.path));
        deliver(failures, &mut summary, sink);
        let mut queue: Vec<(usize, &Package)> =
            due.into_iter().map(|package| (rank(&package.path), package)).collect();
        queue.sort_by_key(|(rank, _)| *rank);
        let workers = Workers { deadline, ..self.workers(control) };
        if schedule.due.or(schedule.time_limit).is_some() {
            queue.sort_by_cached_key(|(_, package)| urgency(package));
        } else {
            dominant_first(&mut queue, |(_, package)| package.size(), &workers.cores);
        }
        let read = |(_, package): &(usize, &Package), meter: &_| {
            Ok(self
                .reading(package, self.examine(package, standings.get(&package.key), Depth::Verify, meter)?))
        };
        let left_over = workers.run(
            &queue,
            |(_, package)| package.size(),
            read,
            |batch| {
                let mut readings = Vec::with_capacity(batch.len());
                for (&(rank, package), result) in batch {
                    let mut reading = result.unwrap_or_else(|fault| package.failed_reading(fault));
                    reading.report.rank = rank;
                    readings
                        .push((package.obstacle.is_none() || standings.contains_key(&package.key), reading));
                }
                self.enter(
                    &mut keeper,
                    readings
                        .iter_mut()
                        .filter(|(is_package, _)| *is_package)
                        .map(|(_, reading)| reading)
                        .collect(),
                    |_| Ok(()),
                )?;
                deliver(
                    readings.into_iter().map(|(_, reading)| reading.report).collect(),
                    &mut summary,
                    sink,
                );
                Ok(())
            },
        )?;
        (summary.left_over, summary.interrupted) = (left_over as u64, control.is_cancelled());
        if !summary.interrupted {
            let strangers: Vec<&Package> = collection
                .packages
                .iter()
                .filter(|package| is_unexpected(standings.get(&package.key)))
                .collect();
            let missing = self.settle_absent(
                &keeper,
                absent.into_iter().map(|package| (rank(&package.path), package)).collect(),
                &strangers,
                control,
                &mut summary,
            )?;
            deliver(missing, &mut summary, sink);
            // A new package that this run did not read may be a copy of one that vanishes later.
            if let Some(ledger) = self.ledger()?
                && (schedule.shard.is_some() || left_over > 0)
                && !strangers.is_empty()
            {
                ledger.write(&keeper.run, |book| {
                    collection
                        .packages
                        .iter()
                        .filter(|package| package.obstacle.is_none())
                        .try_for_each(|package| book.note_sighting(&package.key, keeper.run.started))
                })?;
            }
        }
        Ok(summary)
    }

    /// Enters readings, and whatever `more` adds, in one transaction, and then caches their listings.
    pub(super) fn enter(
        &self,
        keeper: &mut Bookkeeper,
        mut readings: Vec<&mut Reading>,
        more: impl FnOnce(&Book) -> Result<(), Problem>,
    ) -> Result<(), Error> {
        let Some(ledger) = self.ledger()? else { return Ok(()) };
        let entries: Vec<_> = readings.iter_mut().filter_map(|reading| reading.entry.take()).collect();
        let run = keeper.run;
        std::thread::scope(|scope| {
            // The catalogue is written while the ledger waits for the disk.
            let _ = std::thread::Builder::new()
                .spawn_scoped(scope, || self.catalogue().map(|catalogue| catalogue.store(&entries)));
            Ok(ledger.write(&run, |book| {
                readings
                    .into_iter()
                    .try_for_each(|reading| keeper.enter(book, reading))
                    .and_then(|()| more(book))
            })?)
        })
    }
}
