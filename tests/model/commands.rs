//! The commands, each with what the model demands of its result.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use fonds::{
    AcceptOptions, Control, Engine, Error, Outcome, RepackOptions, Report, Schedule, Settings, Sink, Summary,
};

use crate::world::{Kind, List, World};

impl World {
    fn engine(&self, ledger: PathBuf) -> Engine {
        Engine::new(Settings { ledger: Some(ledger), jobs: NonZeroUsize::new(1), ..Settings::default() })
    }

    /// Returns the exit status and the rows.
    fn run(&mut self, what: String, job: impl FnOnce(Sink) -> Result<Summary, Error>) -> (u8, Vec<Report>) {
        let mut reports = Vec::new();
        let result = job(&mut |batch| reports.extend(batch));
        let top = self.scratch.path("");
        let row = |report: &Report| {
            format!(
                "\n      {}: {}",
                report.path.strip_prefix(&top).unwrap().display(),
                report.errors().map(|error| error.sentence()).collect::<Vec<_>>().join("; ")
            )
        };
        let failures: String =
            reports.iter().filter(|report| report.errors().next().is_some()).map(row).collect();
        let (status, error) = result
            .map_or_else(|error| (2, error.to_string()), |summary| (summary.exit_status(), String::new()));
        self.log.push(format!("  {what} -> {status} {error}{failures}").replace(top.to_str().unwrap(), ""));
        self.check(!error.contains("ledger /"), "the ledger must stay usable");
        (status, reports)
    }

    fn verify_with(&mut self, ledger: PathBuf, path: PathBuf, schedule: Schedule) -> u8 {
        let (engine, control) = (self.engine(ledger), Control::default());
        let what =
            format!("verify {} {:?} {:?}", path.display(), schedule.due, schedule.shard).replace(" None", "");
        self.run(what, |sink| {
            engine.verify(&engine.discover(&[path], &control, &mut |_| ())?, &schedule, &control, sink)
        })
        .0
    }

    fn verify(&mut self, under: &str, schedule: Schedule) -> u8 {
        let status = self.verify_with(self.scratch.ledger(), self.on_disk(under), schedule);
        self.hold_to_the_model(under, status)
    }

    fn hold_to_the_model(&mut self, under: &str, status: u8) -> u8 {
        if let Some(harm) = self.known_harm(under) {
            self.check(status == 1, &format!("the audit must fail, since {harm}"));
        }
        self.learn(under, |_| true);
        status
    }

    pub fn verify_all(&mut self) -> u8 {
        self.verify("", Schedule::default())
    }

    fn verify_in_shards(&mut self) -> u8 {
        let main = self.engine(self.scratch.ledger());
        main.merge(&[]).unwrap();
        let shards = [1, 2].map(|index| self.scratch.ledger().with_added_extension(index.to_string()));
        let mut statuses = Vec::new();
        for (index, ledger) in (1..).zip(&shards) {
            self.engine(ledger.clone()).merge(&[self.scratch.ledger()]).unwrap();
            let schedule =
                Schedule { shard: Some(format!("{index}/2").parse().unwrap()), ..Schedule::default() };
            statuses.push(self.verify_with(ledger.clone(), self.on_disk(""), schedule));
        }
        main.merge(&shards).unwrap();
        self.hold_to_the_model("", statuses.into_iter().filter(|&status| status > 0).min().unwrap_or(0))
    }

    pub fn whole_audit(&mut self) -> u8 {
        match self.random.usize(..4) {
            0 => self.verify("", Schedule { due: Some(Duration::from_secs(86_400)), ..Schedule::default() }),
            1 => self.verify_in_shards(),
            _ => self.verify_all(),
        }
    }

    pub fn some_audit(&mut self) -> u8 {
        let paths: Vec<String> =
            self.things.iter().flat_map(|thing| thing.path.iter().chain(&thing.known_at)).cloned().collect();
        let path = self.random.choice(paths).unwrap_or_default();
        match self.random.usize(..8) {
            0..2 => self.verify(&path, Schedule::default()),
            2..4 => self.verify(path.rsplit_once('/').map_or("t", |(folder, _)| folder), Schedule::default()),
            4 => {
                let status = self.verify_with(
                    self.scratch.ledger(),
                    self.scratch.path("replica"),
                    Schedule::default(),
                );
                // After a remount, the replica too continues the vanished folder, as that was by then.
                self.check(status != 1 || self.root != "c", "the replica is sound");
                0
            }
            _ => self.whole_audit(),
        }
    }

    pub fn repack(&mut self) {
        let (engine, control, top) =
            (self.engine(self.scratch.ledger()), Control::default(), self.on_disk(""));
        let options = RepackOptions { to: self.scratch.path("out"), ..RepackOptions::default() };
        let job = |sink: Sink| {
            engine.repack(&engine.discover(&[top], &control, &mut |_| ())?, &options, &control, sink)
        };
        let (_, reports) = self.run("repack".into(), job);
        for index in 0..self.things.len() {
            let Some(path) = self.things[index].path.clone() else { continue };
            let Some(report) = reports.iter().find(|report| report.path == self.on_disk(&path)) else {
                continue;
            };
            if matches!(report.outcome(), Some(Outcome::Repacked | Outcome::DoneBefore)) {
                self.check(
                    self.things[index].is_sound() || self.known_harm(&path).is_none(),
                    &format!("{path} must be refused"),
                );
                self.things[index].zip = report.output().map(|output| output.path.clone());
            }
        }
        let audited: Vec<PathBuf> = reports
            .into_iter()
            .filter(|report| report.audit.time.is_some())
            .map(|report| report.path)
            .collect();
        let top = self.on_disk("");
        self.learn("", |thing| thing.path.as_ref().is_some_and(|path| audited.contains(&top.join(path))));
    }

    fn accept_at(&mut self, path: &str) -> Vec<Report> {
        let options = AcceptOptions {
            reason: Some("deliberate".into()),
            is_confirmed: true,
            ..AcceptOptions::default()
        };
        let (engine, path) = (self.engine(self.scratch.ledger()), self.on_disk(path));
        self.run(format!("accept {}", path.display()), |sink| {
            engine.accept_with(&[path], &options, &Control::default(), sink)
        })
        .1
    }

    /// Makes the collection as it is the one that a restore goes back to, as far as fonds agrees.
    pub fn accept(&mut self) {
        // What cannot be accepted, and has also moved, would have no home to be restored to.
        let is_astray =
            |thing: &crate::world::Thing| thing.path.is_some() && !thing.is_at_home() && !thing.is_sound();
        let is_unfit = |thing: &crate::world::Thing| {
            thing.kind == Kind::Bare && thing.bytes.len() != thing.good.len() && thing.path.is_some()
        };
        if self.list != List::Sound || self.things.iter().any(|thing| is_astray(thing) || is_unfit(thing)) {
            return;
        }
        let reports = self.accept_at("");
        self.things.retain(|thing| thing.path.is_some());
        for index in 0..self.things.len() {
            let path = self.things[index].path.clone().unwrap();
            let is_refused = reports.iter().any(|report| {
                report.path == self.on_disk(&path) && report.outcome() == Some(Outcome::Refused)
            });
            let thing = &mut self.things[index];
            let must_be_refused = !thing.is_sound() && (thing.is_listed || thing.kind == Kind::Folder);
            thing.is_listed &= thing.is_at_home();
            thing.known_at.retain(|known| *known == path);
            if !is_refused {
                (thing.home, thing.good, thing.has_failed) = (path.clone(), thing.bytes.clone(), false);
                self.misled_at.remove(&path);
            }
            self.check(is_refused || !must_be_refused, &format!("{path} must be refused"));
        }
        self.learn("", |_| true);
    }

    pub fn restore_and_expect_a_pass(&mut self) {
        self.restore_all();
        // What fonds could not have known better is put right as an archivist would.
        if !self.misled_at.is_empty() {
            let paths = self.misled_at.clone();
            paths.iter().for_each(|path| _ = self.accept_at(path));
            self.verify_all();
            paths.iter().for_each(|path| _ = self.accept_at(path));
            self.misled_at.clear();
        }
        if std::mem::take(&mut self.has_unsettled_moves) {
            let status = self.whole_audit();
            self.check(status != 1, "the restored collection must not fail");
        }
        for _ in 0..2 {
            let status = self.some_audit();
            self.check(status != 1, "the restored collection must not fail");
        }
    }
}
