//! `repair` in both directions, with what the model demands of its result.

use std::path::{Path, PathBuf};

use fonds::{Control, Outcome, RepairOptions, Report};

use crate::{
    commands::A_DAY,
    disk::{Disk, Effect, bytes_at},
    replicas::Held,
    running::flags,
    world::{Kind, List, Thing, World},
};

fn is_repaired(report: &&Report) -> bool {
    report.outcome() == Some(Outcome::Repaired)
}

/// The packages and loose files that were put back.
fn repaired(reports: &[Report]) -> impl Iterator<Item = &Report> {
    reports.iter().filter(is_repaired).filter(|report| !report.path.ends_with("MD5SUMS"))
}

impl World {
    fn some_repair_options(&mut self, from: Vec<PathBuf>) -> RepairOptions {
        RepairOptions {
            from,
            changed: self.random.usize(..3) > 0,
            is_confirmed: self.random.bool(),
            due: (self.random.usize(..4) == 0).then_some(A_DAY),
            ..RepairOptions::default()
        }
    }

    fn repair(&mut self, top: PathBuf, options: &RepairOptions) -> (u8, Vec<Report>) {
        let from: String = options.from.iter().map(|copy| format!(" --from {}", copy.display())).collect();
        let flags = flags(&[
            ("changed", options.changed),
            ("yes", options.is_confirmed),
            ("due 1d", options.due.is_some()),
        ]);
        let what = format!("repair {}{from}{flags}", top.display());
        let read_copies = || options.from.iter().map(|copy| Disk::read(copy)).collect::<Vec<_>>();
        let (copies, top, control) = (read_copies(), [top], Control::default());
        let result = self.run_whole_or_in_shards(&what, Effect::Replaces, |engine, shard, sink| {
            let options = RepairOptions { shard, ..options.clone() };
            engine.repair(&engine.discover(&top, &control, &mut |_| ())?, &options, &control, sink)
        });
        self.check(copies == read_copies(), "a repair must not write to a copy");
        for list in result.1.iter().filter(is_repaired).filter(|report| report.path.ends_with("MD5SUMS")) {
            self.check(
                bytes_at(&list.path) == Some(self.list_text.clone().into()),
                "the list got wrong bytes",
            );
            if list.path == self.on_disk("MD5SUMS") {
                self.list = List::Sound;
            }
            self.count("repair puts the list back");
        }
        result
    }

    pub fn repair_collection(&mut self) {
        let mut from: Vec<PathBuf> = self.replicas.iter().map(|replica| replica.top.clone()).collect();
        self.random.shuffle(&mut from);
        from.truncate(self.random.usize(1..=2));
        let options = self.some_repair_options(from);
        self.repair_collection_with(&options);
    }

    fn repair_collection_with(&mut self, options: &RepairOptions) {
        let has_good_copy = |thing: &Thing, path: &str| {
            options.from.iter().any(|copy| bytes_at(&copy.join(path)).as_ref() == Some(&thing.good))
        };
        let mut mendable = Vec::new();
        for thing in self.things.iter().filter(|thing| !thing.is_sound()) {
            let path =
                thing.path.iter().filter(|path| thing.known_at.contains(*path) && has_good_copy(thing, path));
            mendable.extend(path.cloned());
        }
        let (status, reports) = self.repair(self.on_disk(""), options);
        // It has first audited the collection as it was.
        self.learn("", |_| true);
        for report in repaired(&reports) {
            self.note_repair(report.path.strip_prefix(self.on_disk("")).unwrap().to_str().unwrap());
            self.count("repair mends the collection");
        }
        self.hold_to_the_model("", status);

        // A line of an edited list may have failed, and that holds until the list is restored.
        if options.changed && self.list == List::Sound {
            for path in mendable {
                let is_mended = repaired(&reports).any(|report| report.path == self.on_disk(&path));
                self.check(is_mended, &format!("{path} has a good copy, and must be repaired"));
            }
        }
        // A schedule goes by the list's time, and so may miss an edit.
        if status != 1 && (options.due.is_none() || self.list != List::Edited) {
            let status = self.verify_all();
            self.check(status != 1, "the repaired collection must not fail");
        }
    }

    fn note_repair(&mut self, path: &str) {
        let index = self.things.iter().position(|thing| thing.has_been_at.contains(path));
        self.check(index.is_some(), &format!("nothing belongs at {path}"));
        let mut thing = self.things.remove(index.unwrap());
        let bytes = bytes_at(&self.on_disk(path)).unwrap();
        self.check(bytes == thing.good || self.misled_at.contains(path), &format!("{path} got wrong bytes"));

        // The thing may also lie at another path, where it has rotted. Then there are two from now on.
        if let Some(other_path) = thing.path.clone().filter(|other_path| other_path != path) {
            let mut other = thing.clone();
            let (newcomer, home, elder) = if thing.home == other_path {
                (&mut thing, path, &mut other)
            } else {
                (&mut other, other_path.as_str(), &mut thing)
            };
            (newcomer.home, newcomer.has_been_at) = (home.into(), [home.into()].into());
            (newcomer.is_listed, newcomer.has_failed) = (false, false);
            newcomer.known_at.retain(|known| known == home);
            elder.known_at.remove(home);
            elder.has_been_at.remove(home);
            self.things.push(other);
        }
        self.things.push(Thing { path: Some(path.into()), bytes, ..thing });
    }

    pub fn repair_replica(&mut self) {
        let index = self.some_replica();
        let options = self.some_repair_options(vec![self.on_disk("")]);
        let before = self.replicas[index].clone();
        let bytes_before: Vec<_> =
            before.held.keys().map(|path| (path, bytes_at(&before.top.join(path)))).collect();
        let (status, reports) = self.repair(before.top.clone(), &options);
        for (path, bytes) in bytes_before {
            let is_reported = repaired(&reports).any(|report| before.path_of(report) == *path);
            self.check(
                is_reported || bytes_at(&before.top.join(path)) == bytes,
                &format!("{path} was touched"),
            );
        }
        for report in repaired(&reports) {
            let (path, bytes) = (before.path_of(report), bytes_at(&report.path).unwrap());
            // The list also proves a file that was never copied, or was copied when it was rotten.
            if self.matches_list(&path, &bytes) == Some(true) {
                let is_tar = Path::new(&path).extension().is_some_and(|extension| extension == "tar");
                let kind = if is_tar { Kind::Bare } else { Kind::Loose };
                self.replicas[index].held.insert(path.clone(), Held { kind, bytes: bytes.clone() });
            }
            let is_right = self.replicas[index].held.get(&path).is_some_and(|held| held.bytes == bytes);
            self.check(is_right, &format!("{path} got wrong bytes"));
            self.count("repair mends a replica");
        }
        self.hold_to_the_replica(index, status, &reports);
        if status != 1 && (options.due.is_none() || !before.has_had_wrong_list) {
            let status = self.audit_replica(index);
            self.check(status != 1, "the repaired replica must not fail");
        }
    }

    /// Harms a known tar and its copy in different places, so that only a rebuild can bring it back.
    pub fn corrupt_both_and_repair(&mut self) {
        let replica_index = self.some_replica();
        let replica = self.replicas[replica_index].clone();
        let Some(index) = self.pick(|thing| {
            let is_known_and_held = |path: &String| {
                let is_held = replica.held.get(path).is_some_and(|held| held.bytes == thing.good);
                thing.known_at.contains(path) && is_held && !replica.is_harmed_at(path)
            };
            thing.kind.is_tar() && thing.is_sound() && thing.path.as_ref().is_some_and(is_known_and_held)
        }) else {
            return;
        };
        let Thing { path, good, .. } = self.things[index].clone();
        let path = path.unwrap();
        self.corrupt(index);
        self.corrupt_in_replica(replica_index, &path);
        let has_twin = replica.held.iter().any(|(other, held)| *other != path && held.bytes == good);
        let options = self.some_repair_options(vec![replica.top]);
        self.repair_collection_with(&options);

        let is_mended = bytes_at(&self.on_disk(&path)) == Some(good);
        self.check(
            is_mended || !options.changed || self.list != List::Sound,
            &format!("{path} must be rebuilt"),
        );
        if is_mended && !has_twin {
            self.count("repair rebuilds a tar");
        }
    }
}
