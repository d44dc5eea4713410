//! `copy` and `repack --copy-rest`, each with what the model demands of its result.

use std::{fs, path::Path};

use fonds::{Container, Control, CopyOptions, Outcome, RepackOptions, Report, Schedule};

use crate::{
    disk::{Effect, bytes_at},
    replicas::{Held, Replica, has_failed},
    running::flags,
    world::World,
};

fn is_left_out(reports: &[Report], path: &Path) -> bool {
    let is_problem = |report: &Report| matches!(report.outcome(), Some(Outcome::Refused | Outcome::Failed));
    reports.iter().any(|report| report.path == path && is_problem(report))
}

impl World {
    pub fn copy_to_replica(&mut self) {
        let is_new = self.replicas.len() < 3 && self.random.usize(..3) == 0;
        let index = if is_new { self.replicas.len() } else { self.some_replica() };
        if is_new {
            self.replicas
                .push(Replica { top: self.scratch.path(format!("replica{index}")), ..Replica::default() });
        }
        let options = CopyOptions {
            to: self.replicas[index].top.clone(),
            update: self.random.bool(),
            is_confirmed: self.random.bool(),
            ..CopyOptions::default()
        };
        let effect = if options.update { Effect::Replaces } else { Effect::Adds };
        let what = format!(
            "copy --to {}{}",
            options.to.display(),
            flags(&[("update", options.update), ("yes", options.is_confirmed)])
        );
        let (before, top, control) = (self.replicas[index].clone(), [self.on_disk("")], Control::default());
        let in_the_way: Vec<&String> = before
            .held
            .keys()
            .filter(|path| before.is_harmed_at(path) && before.top.join(path).exists())
            .collect();
        let (status, reports) = self.run_whole_or_in_shards(&what, effect, |engine, shard, sink| {
            let options = CopyOptions { shard, ..options.clone() };
            engine.copy(&engine.discover(&top, &control, &mut |_| ())?, &options, &control, sink)
        });
        if status == 2 {
            self.replicas.truncate(if is_new { index } else { usize::MAX });
            return;
        }

        self.note_copies(index, &reports);
        self.hold_copying_to_the_model(status, &reports);
        if reports.iter().any(|report| report.outcome() == Some(Outcome::Copied)) {
            self.count(if is_new { "copy makes a replica" } else { "copy adds to a replica" });
        }
        if in_the_way.iter().any(|path| !self.replicas[index].is_harmed_at(path)) {
            self.count("copy replaces a rotten file");
        }
        if status == 0 {
            let audit = self.audit_replica(index);
            self.check(!is_new || audit != 1, "a new replica must not fail");
        }
    }

    /// Whatever has no row that says otherwise must be in the replica now.
    fn note_copies(&mut self, index: usize, reports: &[Report]) {
        for thing in self.things.clone() {
            let Some(path) = thing.path.filter(|path| !is_left_out(reports, &self.on_disk(path))) else {
                continue;
            };
            let copy = bytes_at(&self.replicas[index].top.join(&path));
            self.check(copy.as_ref() == Some(&thing.bytes), &format!("{path} must have been copied"));
            self.replicas[index].held.insert(path, Held { kind: thing.kind, bytes: thing.bytes });
        }
        let replica = &mut self.replicas[index];
        let list = fs::read_to_string(replica.top.join("MD5SUMS"));
        replica.has_had_wrong_list |= list.is_ok_and(|list| list != self.list_text);
    }

    /// Copying audits its sources, so known harm must fail it, and what is known to be rotten must stay behind.
    fn hold_copying_to_the_model(&mut self, status: u8, reports: &[Report]) {
        for thing in self.things.iter().filter(|thing| !thing.is_sound()) {
            if let Some(path) = thing.path.as_ref().filter(|path| thing.known_at.contains(*path)) {
                self.check(is_left_out(reports, &self.on_disk(path)), &format!("{path} must be refused"));
            }
        }
        if let Some(harm) = self.known_harm("") {
            self.check(status == 1, &format!("the copy must fail, since {harm}"));
        }
        let (top, unread) = (self.on_disk(""), reports.iter().filter(|report| report.audit.time.is_none()));
        let unread: Vec<&Path> = unread.map(|report| report.path.as_path()).collect();
        self.learn("", |thing| thing.path.as_ref().is_some_and(|path| !unread.contains(&&*top.join(path))));
    }

    /// Migrates the whole collection to a new folder.
    pub fn repack_and_copy_rest(&mut self) {
        let only_tars = self.random.bool();
        let options = RepackOptions {
            to: self.scratch.path(format!("migrated{}", self.migrations.len())),
            copy_rest: true,
            only: if only_tars { vec![Container::Tar] } else { Vec::new() },
            ..RepackOptions::default()
        };
        let what =
            format!("repack --copy-rest --to {}{}", options.to.display(), flags(&[("only tar", only_tars)]));
        let (top, control) = ([self.on_disk("")], Control::default());
        let (status, reports) = self.run_whole_or_in_shards(&what, Effect::Adds, |engine, shard, sink| {
            let options = RepackOptions { shard, ..options.clone() };
            engine.repack(&engine.discover(&top, &control, &mut |_| ())?, &options, &control, sink)
        });
        if status == 2 {
            return;
        }
        self.migrations.push(options.to.clone());
        self.note_zips(&reports);
        self.hold_copying_to_the_model(status, &reports);
        if status != 0 {
            return;
        }
        self.count("repack migrates everything");
        for thing in &self.things {
            let Some(path) = &thing.path else { continue };
            let has_zip = thing.zip.as_ref().is_some_and(|zip| zip.starts_with(&options.to) && zip.exists());
            let has_copy = bytes_at(&options.to.join(path)).as_ref() == Some(&thing.bytes);
            self.check(has_zip != has_copy, &format!("{path} must be migrated or copied, and not both"));
        }
        let (_, reports) = self.verify_with(options.to, Schedule::default());
        self.check(!reports.iter().any(has_failed), "the migrated collection must not fail");
    }
}
