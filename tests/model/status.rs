//! `status`, which may count no copy that fonds knows to be bad, and may pass over no failure.

use std::path::{Path, PathBuf};

use fonds::{Control, StatusOptions};

use crate::{
    disk::{Disk, Effect, bytes_at},
    world::World,
};

impl World {
    pub fn status(&mut self) {
        let replicas = self.replicas.iter().map(|replica| replica.top.clone());
        let paths: Vec<PathBuf> = [self.on_disk("")].into_iter().chain(replicas).collect();
        // Asking for more copies than there are PATHs gives each loose file a row.
        let min_copies = self.random.usize(1..=paths.len() + 1);
        let options = StatusOptions { min_copies, ..StatusOptions::default() };
        let before = Disk::read(&self.scratch.path(""));
        let status =
            self.engine(self.scratch.ledger()).status(&paths, &options, &Control::default()).unwrap();
        let exit_status = status.summary.exit_status();
        self.note(format!("  status --min-copies {min_copies} -> {exit_status}"));
        self.check_disk(&before, Effect::Reads);

        for thing in &self.things {
            let most = self.most_copies_of(&thing.good);
            for path in &thing.known_at {
                let row = status.packages.iter().find(|row| row.path == self.on_disk(path));
                self.check(
                    row.is_none_or(|row| row.copies <= most),
                    &format!("{path} has at most {most} copies"),
                );
                self.check(exit_status == 1 || most >= min_copies, &format!("{path} has too few copies"));
                self.check(exit_status == 1 || self.on_disk(path).exists(), &format!("{path} is gone"));
            }
        }
        if let Some(path) = self.condemned.keys().next() {
            self.check(exit_status == 1, &format!("status must fail, since {} has failed", path.display()));
            self.count("status meets a failure");
        }
        if exit_status == 0 {
            self.count("status passes");
        }
    }

    /// Counts the PATHs in which fonds can believe in a good copy of these bytes. Rot that no audit has seen
    /// does not lower that.
    fn most_copies_of(&self, good: &[u8]) -> usize {
        let seems_good = |path: &Path| bytes_at(path).is_some() && !self.condemned.contains_key(path);
        let is_in_collection = self.things.iter().any(|thing| {
            let may_stand_for_it = |path: &String| thing.good == good || self.misled_at.contains(path);
            thing.path.iter().any(|path| may_stand_for_it(path) && seems_good(&self.on_disk(path)))
        });
        let replicas = self.replicas.iter().filter(|replica| {
            replica.held.iter().any(|(path, held)| held.bytes == good && seems_good(&replica.top.join(path)))
        });
        usize::from(is_in_collection) + replicas.count()
    }
}
