//! `dispose`, with what the model demands of its result. That it leaves a copy of everything is checked in `disk`.

use std::path::{Path, PathBuf};

use fonds::{Control, DisposeOptions, Outcome, Schedule};

use crate::{
    disk::Effect,
    replicas::has_failed,
    running::flags,
    world::{List, World},
};

impl World {
    /// Disposes of one thing, of its folder, or of the whole collection.
    pub fn dispose(&mut self) {
        let Some(index) = self.pick(|thing| thing.path.is_some()) else { return };
        let path = self.things[index].path.clone().unwrap();
        let folder = Path::new(&path).parent().unwrap().to_str().unwrap().to_owned();
        let (source, folder) = match self.random.usize(..8) {
            0 => (String::new(), String::new()),
            1..3 if !folder.is_empty() => (folder.clone(), folder),
            _ => (path, folder),
        };
        let others = self.replicas.iter().map(|replica| &replica.top).chain(&self.migrations);
        let kept_in = self.random.choice(others.collect::<Vec<_>>()).unwrap().join(folder);
        let options = DisposeOptions { kept_in, may_delete: self.random.usize(..4) > 0, shard: None };
        // A move that no audit has settled would rightly leave its old path missing.
        let passed_before = (self.has_unsettled_moves || self.random.bool()) && self.verify_all() != 1;

        let (source, control) = ([self.on_disk(&source)], Control::default());
        let what = format!(
            "dispose {} --kept-in {}{}",
            source[0].display(),
            options.kept_in.display(),
            flags(&[("yes", options.may_delete)])
        );
        let effect = if options.may_delete { Effect::Deletes } else { Effect::Reads };
        let (status, reports) = self.run_whole_or_in_shards(&what, effect, |engine, shard, sink| {
            engine.dispose(&source, &DisposeOptions { shard, ..options.clone() }, &control, sink)
        });
        self.check(status != 2 || !options.kept_in.exists(), "dispose must run");
        let mut disposed = Vec::new();
        for report in &reports {
            let is_zip =
                report.output().is_some_and(|kept| kept.path.extension().is_some_and(|end| end == "zip"));
            match report.outcome() {
                Some(Outcome::Disposed) => {
                    self.count(if is_zip { "dispose trusts a zip" } else { "dispose trusts a copy" });
                    disposed.push(report.path.clone());
                }
                Some(Outcome::Planned) => self.count("dispose plans"),
                _ => self.count("dispose refuses"),
            }
        }
        self.note_disposals(&disposed);
        if !disposed.is_empty() {
            let (status, reports) = self.verify_with(self.on_disk(""), Schedule::default());
            self.hold_to_the_model("", status);
            self.check(status != 1 || !passed_before, "a disposal must not make the collection fail");
            let is_missed =
                reports.iter().any(|report| has_failed(report) && disposed.contains(&report.path));
            self.check(
                !is_missed || !self.misled_at.is_empty() || self.list == List::Edited,
                "what was disposed of must not be missed",
            );
        }
    }

    fn note_disposals(&mut self, disposed: &[PathBuf]) {
        if disposed.contains(&self.on_disk("MD5SUMS")) {
            self.list = List::Deleted;
        }
        for mut thing in std::mem::take(&mut self.things) {
            if let Some(path) = thing.path.clone().filter(|path| disposed.contains(&self.on_disk(path))) {
                self.check(!self.on_disk(&path).exists(), &format!("{path} must be gone"));
                if thing.is_sound() {
                    continue;
                }
                // Rot that fonds took for another package is gone, and the thing itself is still to be restored.
                self.check(!thing.known_at.contains(&path), &format!("{path} is rotten, and must stay"));
                thing.path = None;
            }
            self.things.push(thing);
        }
    }
}
