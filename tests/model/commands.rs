//! `verify`, `repack` and `accept`, each with what the model demands of its result.

use std::{path::PathBuf, time::Duration};

use fonds::{AcceptOptions, Control, Outcome, RepackOptions, Report, Schedule, Sink};

use crate::{
    disk::Effect,
    running::flags,
    world::{Kind, List, World},
};

pub const A_DAY: Duration = Duration::from_secs(86_400);

impl World {
    pub fn verify_with(&mut self, path: PathBuf, schedule: Schedule) -> (u8, Vec<Report>) {
        let (engine, control) = (self.engine(self.scratch.ledger()), Control::default());
        let what = format!("verify {}{}", path.display(), flags(&[("due 1d", schedule.due.is_some())]));
        self.run(&what, Effect::Reads, |sink| {
            engine.verify(&engine.discover(&[path], &control, &mut |_| ())?, &schedule, &control, sink)
        })
    }

    fn verify(&mut self, under: &str, schedule: Schedule) -> u8 {
        let (status, _) = self.verify_with(self.on_disk(under), schedule);
        self.hold_to_the_model(under, status)
    }

    pub fn hold_to_the_model(&mut self, under: &str, status: u8) -> u8 {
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
        let (top, control) = ([self.on_disk("")], Control::default());
        let (status, _) = self.run_in_shards("verify", Effect::Reads, |engine, shard, sink| {
            let schedule = Schedule { shard, ..Schedule::default() };
            engine.verify(&engine.discover(&top, &control, &mut |_| ())?, &schedule, &control, sink)
        });
        self.hold_to_the_model("", status)
    }

    pub fn whole_audit(&mut self) -> u8 {
        match self.random.usize(..4) {
            0 => self.verify("", Schedule { due: Some(A_DAY), ..Schedule::default() }),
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
            4 if !self.replicas.is_empty() => {
                let index = self.some_replica();
                self.audit_replica(index);
                0
            }
            4 => {
                let (status, _) = self.verify_with(self.scratch.path("replica"), Schedule::default());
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
        let (_, reports) = self.run("repack", Effect::Adds, job);
        self.note_zips(&reports);
        let audited: Vec<PathBuf> = reports
            .into_iter()
            .filter(|report| report.audit.time.is_some())
            .map(|report| report.path)
            .collect();
        let top = self.on_disk("");
        self.learn("", |thing| thing.path.as_ref().is_some_and(|path| audited.contains(&top.join(path))));
    }

    pub fn note_zips(&mut self, reports: &[Report]) {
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
    }

    fn accept_at(&mut self, path: &str) -> Vec<Report> {
        let options = AcceptOptions {
            reason: Some("deliberate".into()),
            is_confirmed: true,
            ..AcceptOptions::default()
        };
        let (engine, path) = (self.engine(self.scratch.ledger()), self.on_disk(path));
        self.condemned.retain(|condemned, _| !condemned.starts_with(&path));
        self.run(&format!("accept {}", path.display()), Effect::Reads, |sink| {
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
        for lost in self.things.extract_if(.., |thing| thing.path.is_none()) {
            if lost.zip.is_some() {
                self.left_with_zip.insert(lost.good);
            }
        }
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
