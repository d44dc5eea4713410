//! Every command runs through here, so that each is logged, and is held to the rule in `disk`.

use std::{num::NonZeroUsize, path::PathBuf};

use fonds::{Engine, Error, Outcome, Report, Settings, Shard, Sink, Summary};

use crate::{
    disk::{Disk, Effect, bytes_at},
    world::World,
};

impl World {
    pub fn engine(&self, ledger: PathBuf) -> Engine {
        Engine::new(Settings { ledger: Some(ledger), jobs: NonZeroUsize::new(1), ..Settings::default() })
    }

    /// Returns the exit status and the rows.
    pub fn run(
        &mut self,
        what: &str,
        effect: Effect,
        job: impl FnOnce(Sink) -> Result<Summary, Error>,
    ) -> (u8, Vec<Report>) {
        let before = Disk::read(&self.scratch.path(""));
        let mut reports = Vec::new();
        let result = job(&mut |batch| reports.extend(batch));
        let rows: String = reports.iter().filter_map(logged_row).collect();
        let (status, error) = result
            .map_or_else(|error| (2, error.to_string()), |summary| (summary.exit_status(), String::new()));
        self.note(format!("  {what} -> {status} {error}{rows}"));
        self.check(!error.contains("ledger /"), "the ledger must stay usable");
        self.check_disk(&before, effect);
        (status, reports)
    }

    pub fn check_disk(&self, before: &Disk, effect: Effect) {
        if let Some(loss) = before.loss_in(&Disk::read(&self.scratch.path("")), effect) {
            self.check(false, &loss);
        }
    }

    /// Runs two shards with ledgers of their own, and merges those. Returns the worse status, and all rows.
    pub fn run_in_shards(
        &mut self,
        what: &str,
        effect: Effect,
        job: impl Fn(&Engine, Option<Shard>, Sink) -> Result<Summary, Error>,
    ) -> (u8, Vec<Report>) {
        let main = self.engine(self.scratch.ledger());
        main.merge(&[]).unwrap();
        let ledgers = [1, 2].map(|index| self.scratch.ledger().with_added_extension(index.to_string()));
        let (mut statuses, mut reports) = (Vec::new(), Vec::new());
        for (index, ledger) in (1..).zip(&ledgers) {
            let (engine, shard) = (self.engine(ledger.clone()), format!("{index}/2"));
            engine.merge(&[self.scratch.ledger()]).unwrap();
            let what = format!("{what} --shard {shard}");
            let (status, rows) = self.run(&what, effect, |sink| job(&engine, shard.parse().ok(), sink));
            statuses.push(status);
            reports.extend(rows);
        }
        main.merge(&ledgers).unwrap();
        (statuses.into_iter().filter(|&status| status > 0).min().unwrap_or(0), reports)
    }

    pub fn run_whole_or_in_shards(
        &mut self,
        what: &str,
        effect: Effect,
        job: impl Fn(&Engine, Option<Shard>, Sink) -> Result<Summary, Error>,
    ) -> (u8, Vec<Report>) {
        if self.random.usize(..4) == 0 {
            return self.run_in_shards(what, effect, job);
        }
        let engine = self.engine(self.scratch.ledger());
        self.run(what, effect, |sink| job(&engine, None, sink))
    }

    /// A command may change a thing in the collection only where its rows have said so.
    pub fn check_things_on_disk(&self) {
        for thing in &self.things {
            if let Some(path) = &thing.path {
                let is_untouched = bytes_at(&self.on_disk(path)).as_ref() == Some(&thing.bytes);
                self.check(is_untouched, &format!("{path} was touched, and no row says so"));
            }
        }
    }
}

/// The log has the rows that fail, and those of what was repaired or deleted.
fn logged_row(report: &Report) -> Option<String> {
    let mut remarks: Vec<String> = report.errors().map(|error| error.sentence()).collect();
    if let Some(outcome @ (Outcome::Repaired | Outcome::Disposed)) = report.outcome() {
        remarks.push(outcome.to_string());
    }
    (!remarks.is_empty()).then(|| format!("\n      {}: {}", report.path.display(), remarks.join("; ")))
}

/// The options that are set, as on a command line.
pub fn flags(options: &[(&str, bool)]) -> String {
    options.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| format!(" --{name}")).collect()
}
