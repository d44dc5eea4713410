//! The other copies of the collection: what fonds must expect in them, their harm, and their audits.

use std::{collections::BTreeMap, fs, path::PathBuf};

use fonds::{Report, Schedule, Verdict};

use crate::{
    disk::bytes_at,
    support::packing,
    world::{Kind, World},
};

/// What the ledger expects at one path of a replica.
#[derive(Clone)]
pub struct Held {
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Replica {
    pub top: PathBuf,
    pub held: BTreeMap<String, Held>,
    /// An edited list was copied to it, so what the list names may fail.
    pub has_had_wrong_list: bool,
}

impl Replica {
    pub fn is_harmed_at(&self, path: &str) -> bool {
        self.held.get(path).is_some_and(|held| bytes_at(&self.top.join(path)).as_ref() != Some(&held.bytes))
    }

    /// A lost file counts as moved if a later copy has brought its bytes to another path.
    fn settle_moves(&mut self, reports: &[Report]) {
        let before = self.held.clone();
        self.held.retain(|path, held| {
            let on_disk = self.top.join(path);
            let has_twin = before.iter().any(|(other, twin)| other != path && twin.bytes == held.bytes);
            on_disk.exists() || !has_twin || reports.iter().any(|report| report.path == on_disk)
        });
    }

    pub fn path_of(&self, report: &Report) -> String {
        report.path.strip_prefix(&self.top).unwrap().to_str().unwrap().into()
    }
}

pub fn has_failed(report: &Report) -> bool {
    report.audit.verdict.is_some_and(Verdict::is_failure)
}

impl World {
    /// Has fonds learn the replica that was made by hand, while that and the collection are sound.
    pub fn introduce_replica(&mut self) {
        let held = self.things.iter().map(|thing| {
            let held = Held { kind: thing.kind, bytes: thing.good.clone() };
            (thing.home.clone(), held)
        });
        self.replicas.push(Replica {
            top: self.scratch.path("replica"),
            held: held.collect(),
            has_had_wrong_list: false,
        });
        self.audit_replica(0);
    }

    pub fn some_replica(&mut self) -> usize {
        self.random.usize(..self.replicas.len())
    }

    /// Whether the sound list has a line for this path, and whether these bytes match it.
    pub fn matches_list(&self, path: &str, bytes: &[u8]) -> Option<bool> {
        let line = self.list_text.lines().find(|line| line.ends_with(&format!("  {path}")))?;
        Some(line.starts_with(&packing::hex("md5", bytes)))
    }

    pub fn harm_replica(&mut self) {
        let index = self.some_replica();
        let replica = &self.replicas[index];
        let present: Vec<&String> =
            replica.held.keys().filter(|path| replica.top.join(path).exists()).collect();
        let Some(path) = self.random.choice(present).cloned() else { return };
        if self.random.usize(..3) > 0 {
            self.corrupt_in_replica(index, &path);
        } else {
            let path = self.replicas[index].top.join(path);
            self.note(format!("delete {}", path.display()));
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
        }
    }

    /// Harms other bytes than the collection's rot does: a tar's first header, or the last byte of a file.
    pub fn corrupt_in_replica(&mut self, index: usize, path: &str) {
        let replica = &self.replicas[index];
        let Held { kind, mut bytes } = replica.held[path].clone();
        let path = replica.top.join(path);
        let place = if kind.is_tar() { 100 } else { bytes.len() - 1 };
        bytes[place] ^= 0x40;
        self.note(format!("corrupt {}", path.display()));
        self.write_file(&path, &bytes);
    }

    /// Audits a replica. Rot must fail, and nothing may fail without a cause.
    pub fn audit_replica(&mut self, index: usize) -> u8 {
        let (status, reports) = self.verify_with(self.replicas[index].top.clone(), Schedule::default());
        self.hold_to_the_replica(index, status, &reports);
        status
    }

    pub fn hold_to_the_replica(&mut self, index: usize, status: u8, reports: &[Report]) {
        self.replicas[index].settle_moves(reports);
        let replica = self.replicas[index].clone();
        if let Some(path) = replica.held.keys().find(|path| replica.is_harmed_at(path)) {
            self.check(status == 1, &format!("the audit must fail, since {path} is harmed in the replica"));
        }
        for report in reports.iter().filter(|report| has_failed(report)) {
            let path = replica.path_of(report);
            let bytes = bytes_at(&report.path).unwrap_or_default();
            let fails_list = self
                .matches_list(&path, &bytes)
                .is_some_and(|matches| !matches || replica.has_had_wrong_list);
            self.check(replica.is_harmed_at(&path) || fails_list, &format!("{path} is sound in the replica"));
            if replica.is_harmed_at(&path) && report.path.exists() {
                self.condemned.insert(report.path.clone(), bytes);
            }
        }
    }
}
