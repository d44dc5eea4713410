//! The copies of a collection mend each other. They take turns, and each turn is a plain repair that writes to
//! one copy and only reads the others.
//!
//! A copy that cannot be used is left out, and the others go on. The summary names it, and is then no pass.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    slice,
};

use super::{copies::Copies, options::RepairOptions, outside_records::FIRST_RANK};
use crate::{
    engine::{
        error::Error,
        instance::Engine,
        preconditions::{lies_in, overlap},
        sink::{Sink, deliver},
    },
    model::text,
    report::{Report, Summary},
    store::Location,
    threads::Control,
};

/// The copies that were left out, each with its cause.
type UnusableCopies<'p> = BTreeMap<&'p Path, Error>;

impl Engine {
    /// Repairs each path from those of [`RepairOptions::from`] in which it does not lie, as one job.
    /// It fails only for the ledger, or if no path could be audited at all.
    pub(crate) fn repair_mutually(
        &self,
        paths: &[PathBuf],
        options: &RepairOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let mut summary =
            Summary { is_dry_run: options.dry_run, exits_by_verdicts: true, ..Summary::default() };
        let turns = turns(paths, &options.from);
        let mut unusable = UnusableCopies::new();
        let mut audited = Vec::new();
        let mut ranks = JobRanks::default();
        for paths in turns.iter().take_while(|_| !control.is_cancelled()) {
            let Some(first) = paths.first() else { continue };
            // A copy that is gone has its turn, in which the ledger tells what is missing.
            if unusable.contains_key(first.as_path()) && !Location::of(first).is_gone() {
                continue;
            }
            let from = self.usable_sources(paths, &options.from, &mut unusable);
            let options = RepairOptions { from, ..options.clone() };
            ranks.begin_turn();
            let result = self.discover(paths, control, &mut |_| ()).and_then(|collection| {
                self.repair(&collection, &options, control, &mut |mut reports| {
                    reports.iter_mut().for_each(|report| ranks.renumber(report));
                    deliver(reports, &mut summary, sink);
                })
            });
            match result {
                Ok(turn) => {
                    add_what_has_no_row(&mut summary, turn);
                    audited.extend(paths);
                }
                Err(error @ Error::Ledger(_)) => return Err(error),
                Err(_) if control.is_cancelled() => {}
                Err(error) => drop(unusable.insert(first, error)),
            }
        }
        summary.interrupted = control.is_cancelled();
        if audited.is_empty()
            && summary.packages == 0
            && let Some(error) = paths.iter().find_map(|path| unusable.remove(path.as_path()))
        {
            return Err(error);
        }
        // What has had a turn of its own has rows, which say how it stands now.
        summary.failing_copies.retain(|copy| !audited.iter().any(|path| lies_in(Path::new(copy), path)));
        for (copy, error) in unusable {
            if !audited.iter().any(|path| *path == copy) {
                let (copy, message) = (text::from_path(copy), error.to_string());
                let cause = message.strip_prefix(&format!("{copy}: ")).unwrap_or(&message);
                summary.unusable_copies.insert(copy.into(), cause.into());
            }
        }
        Ok(summary)
    }

    /// The copies that can be read now and hold none of the paths. One that has failed is not waited for again.
    fn usable_sources<'p>(
        &self,
        paths: &[PathBuf],
        copies: &'p [PathBuf],
        unusable: &mut UnusableCopies<'p>,
    ) -> Vec<PathBuf> {
        let mut usable = Vec::new();
        for copy in copies {
            if unusable.contains_key(copy.as_path()) || paths.iter().any(|path| overlap(path, copy)) {
                continue;
            }
            match Copies::open(self, slice::from_ref(copy)) {
                Ok(_) => usable.push(copy.clone()),
                Err(error) => drop(unusable.insert(copy, error)),
            }
        }
        usable
    }
}

/// Groups the paths by the copy in which they lie. Those that lie in none have the last turn.
fn turns(paths: &[PathBuf], copies: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let mut turns = vec![Vec::new(); copies.len() + 1];
    for path in paths {
        let copy = copies.iter().position(|copy| lies_in(path, copy));
        turns[copy.unwrap_or(copies.len())].push(path.clone());
    }
    turns
}

/// Each turn ranks its rows afresh. In the job, the rows of its audit follow those of the turn before, and the
/// rows of all records come last.
#[derive(Default)]
struct JobRanks {
    first_of_turn: usize,
    next_of_audit: usize,
    records: usize,
}

impl JobRanks {
    fn begin_turn(&mut self) {
        self.first_of_turn = self.next_of_audit;
    }

    fn renumber(&mut self, report: &mut Report) {
        if report.rank >= FIRST_RANK {
            report.rank = FIRST_RANK + self.records;
            self.records += 1;
        } else {
            report.rank += self.first_of_turn;
            self.next_of_audit = self.next_of_audit.max(report.rank + 1);
        }
    }
}

/// The rows of a turn were counted as they came. Those of packages in cold storage are among them.
fn add_what_has_no_row(job: &mut Summary, turn: Summary) {
    job.not_due += turn.not_due;
    job.left_over += turn.left_over.saturating_sub(turn.in_cold_storage);
    job.retired_as_migrated += turn.retired_as_migrated;
    job.loose_files.matched += turn.loose_files.matched;
    job.loose_files.new += turn.loose_files.new;
    job.loose_files.not_due += turn.loose_files.not_due;
    job.holds_only_new_files |= turn.holds_only_new_files;
    job.unchecked_lists.extend(turn.unchecked_lists);
    job.vanished_folders.extend(turn.vanished_folders);
    job.failing_copies.extend(turn.failing_copies);
    job.excluded += turn.excluded;
    job.passed_over.extend(turn.passed_over);
}
