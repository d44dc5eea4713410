//! What is known of a path after all its events.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, EventKind, columns::time_of};
use crate::{
    model::{Algorithms, Digest, Fingerprint, Stamp, Verdict},
    standard::Check,
};

/// Whether something is expected at a path. Any fate but the first leaves the path free for another package.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    /// It should be at its path.
    #[default]
    Present,
    Moved,
    Migrated,
    /// Its removal was accepted.
    Removed,
    /// It was never seen, and the reason to expect it has gone.
    Released,
    /// It is a list that names nothing here, and that was accepted.
    Unchecked,
}

/// What outside records have said of a baseline's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// Nothing: they were taken as they were found.
    #[default]
    AsFound,
    /// They have matched one.
    VouchedFor,
    /// They have failed one, and never matched any. They may have been wrong from the start.
    Contradicted,
}

#[derive(Clone, Debug, Default)]
pub struct PackageState {
    pub path: PathBuf,
    pub fate: Fate,
    pub baseline: Option<Fingerprint>,
    pub verdict: Option<Verdict>,
    pub audited: Option<Timestamp>,
    /// That of its last event.
    pub sequence: i64,
    /// When the run that first met it started.
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub size: u64,
    pub stamp: Option<Stamp>,
    pub algorithms: Algorithms,
    /// Where it was moved or migrated from, or whose baseline it has inherited.
    pub predecessor: Option<PathBuf>,
    /// Where it was moved to, or the zip that holds its baseline's content.
    pub successor: Option<PathBuf>,
    /// The fingerprint of the bytes that last failed a check that is still open.
    pub failed_content: Option<Fingerprint>,
    pub is_loose: bool,
    pub trust: Trust,
    /// The digests in outside lists that its own file has matched, or whose absence was accepted.
    pub checksums: Vec<Digest>,
    /// The checks that have failed, and have not passed since.
    pub failed: Vec<Check>,
    /// It was last read whole and sound with other content than its baseline's.
    pub has_changed: bool,
    /// It only has its predecessor's baseline. That is still expected at its own path.
    pub is_inherited: bool,
    /// When an accept, a move, a migration or an inheritance last set its baseline.
    pub settled: Option<Timestamp>,
    /// Where its content has turned up while it was gone.
    pub found_at: Option<PathBuf>,
    /// When it did.
    pub found: Option<Timestamp>,
    /// The content of the zip that was made of it.
    pub zip_content: Option<Fingerprint>,
}

impl PackageState {
    pub fn is_expected(&self) -> bool {
        self.fate == Fate::Present
    }

    /// Whether it has only ever been missing, as what a checksum list names can be.
    pub fn was_never_seen(&self) -> bool {
        self.last_seen == Timestamp::default()
    }

    /// Whether it was seen at its path, and should still be there.
    pub fn is_known(&self) -> bool {
        self.is_expected() && !self.was_never_seen()
    }

    /// The time of its last event.
    pub fn last_event(&self) -> Timestamp {
        time_of(self.sequence)
    }

    /// Whether another package has moved, or was migrated, into it.
    pub fn is_heir(&self) -> bool {
        self.predecessor.is_some() && !self.is_inherited
    }

    /// The state after one more event of a run that started at this time.
    pub fn after(before: Option<Self>, event: &Event, run_started: Timestamp) -> Self {
        let mut state = match before {
            Some(before) if before.is_expected() || !event.takes_path_from(before.fate) => before,
            before => Self::fresh(before, event, run_started),
        };
        if event.shows_presence() {
            if state.was_never_seen() {
                state.first_seen = run_started;
                if state.baseline.is_none() {
                    state.checksums.clear();
                }
            }
            state.last_seen = event.time;
            // Other bytes at its path do not show that the package has come back.
            if event.kind != EventKind::Audit || event.content == state.baseline {
                (state.found_at, state.found) = (None, None);
            }
        }
        match event.kind {
            EventKind::Audit => state.note_audit(event),
            EventKind::Accept => state.note_accept(event),
            EventKind::MovedFrom | EventKind::Inherited => state.note_arrival(event),
            EventKind::MigratedFrom => state.note_zip(event),
            EventKind::MigratedTo => state.note_migration(event),
            EventKind::FoundAt => {
                (state.found_at, state.found) = (event.other_path.clone(), Some(event.time))
            }
            EventKind::MovedTo => (state.fate, state.successor) = (Fate::Moved, event.other_path.clone()),
            EventKind::RetiredMigrated => state.fate = Fate::Migrated,
            EventKind::Retire => {
                (state.fate, state.is_loose) = (Fate::Removed, event.facts.is_loose);
                state.add_checksums(&event.facts.passed);
            }
            EventKind::Release => state.fate = Fate::Released,
            EventKind::Excuse => state.add_checksums(&event.facts.passed),
            EventKind::AcceptList => (state.fate, state.baseline) = (Fate::Unchecked, event.content),
        }
        if !state.is_expected() {
            state.clear_failures();
        }
        state
    }

    /// A vacated path is new. Only a source that comes back as it was keeps its baseline and its zip.
    fn fresh(before: Option<Self>, event: &Event, run_started: Timestamp) -> Self {
        let mut state = Self { path: event.path.clone(), first_seen: run_started, ..Self::default() };
        if let Some(before) = before {
            state.sequence = before.sequence;
            // A list that names something else here may yet turn out to be corrupt.
            if event.verdict == Some(Verdict::Missing) {
                state.checksums = before.checksums;
            }
            let content = event.content.or(event.facts.failed_content);
            if before.fate == Fate::Migrated && before.baseline == content {
                (state.baseline, state.trust) = (before.baseline, before.trust);
                (state.successor, state.zip_content) = (before.successor, before.zip_content);
            }
        }
        state
    }

    fn clear_failures(&mut self) {
        (self.failed, self.failed_content) = (Vec::new(), None);
    }

    fn add_failures(&mut self, event: &Event) {
        let failed = &mut self.failed;
        failed.extend(event.facts.failed.iter().cloned());
        failed.sort();
        failed.dedup_by(|a, b| a.demand() == b.demand());
        if !failed.is_empty() {
            self.failed_content = event.facts.failed_content.or(self.failed_content).or(Some([0; 32]));
        }
    }

    fn add_checksums(&mut self, digests: &[Digest]) {
        let checksums = &mut self.checksums;
        checksums.extend(digests.iter().cloned());
        checksums.sort();
        checksums.dedup();
    }

    /// What was known of the old content does not hold for the new, and its zip does not stand in for that.
    fn replace_baseline(&mut self, content: Option<Fingerprint>) {
        if self.baseline.is_some() && self.baseline != content {
            (self.successor, self.zip_content, self.checksums) = (None, None, Vec::new());
        }
        if self.baseline != content || self.trust == Trust::Contradicted {
            self.trust = Trust::AsFound;
        }
        (self.baseline, self.has_changed) = (content, false);
    }

    fn note_audit(&mut self, event: &Event) {
        if event.facts.has_cleared {
            self.clear_failures();
            if self.trust == Trust::Contradicted && event.content.is_some() {
                self.replace_baseline(event.content);
            }
        }
        self.add_failures(event);
        if self.trust == Trust::AsFound
            && self.baseline.is_some()
            && self.baseline == event.facts.failed_content
        {
            self.trust = Trust::Contradicted;
        }
        self.note_reading(event);
    }

    fn note_accept(&mut self, event: &Event) {
        self.clear_failures();
        self.replace_baseline(event.content);
        self.settled = Some(event.time);
        self.note_reading(event);
    }

    /// A ledger that lacked this baseline or these failures could not see them. After a merge this one does.
    fn note_reading(&mut self, event: &Event) {
        let is_failing = !self.failed.is_empty();
        if !is_failing {
            self.baseline = self.baseline.or(event.content);
        }
        let differs = event.content.is_some() && event.content != self.baseline;
        let best = match (is_failing, differs) {
            (true, _) => Verdict::Damaged,
            (false, true) => Verdict::Changed,
            (false, false) => Verdict::Intact,
        };
        self.verdict = event.verdict.map(|verdict| verdict.min(best));
        self.audited = event.verdict.map(|_| event.time);
        // A loose file's baseline has no inventory, so the two must not be mixed up.
        if self.baseline.is_none() || self.baseline == event.content {
            self.is_loose = event.facts.is_loose;
        }
        if event.shows_presence() {
            self.stamp = event.stamp;
        }
        if event.content.is_some() {
            self.has_changed = differs;
        }
        let is_baseline = event.content.is_some() && !differs;
        if is_baseline || self.size == 0 {
            (self.size, self.algorithms) = (event.size, event.algorithms);
        }
        if is_baseline && !is_failing {
            self.note_vouching(event);
        }
    }

    fn note_vouching(&mut self, event: &Event) {
        if event.facts.is_vouched_for {
            self.trust = Trust::VouchedFor;
        }
        self.add_checksums(&event.facts.passed);
    }

    /// It takes over the baseline and the open failures of another path.
    fn note_arrival(&mut self, event: &Event) {
        let is_inherited = event.kind == EventKind::Inherited;
        if event.content.is_some() && (is_inherited || self.baseline.is_none()) {
            self.replace_baseline(event.content);
            self.size = event.size;
        }
        if self.baseline == event.content {
            self.is_loose = event.facts.is_loose;
        }
        self.note_vouching(event);
        self.add_failures(event);
        if event.facts.is_contradicted {
            self.trust = Trust::Contradicted;
        }
        self.predecessor = event.other_path.clone();
        (self.is_inherited, self.settled) = (is_inherited, Some(event.time));
    }

    fn note_zip(&mut self, event: &Event) {
        if event.facts.is_new {
            self.clear_failures();
            self.replace_baseline(event.content);
        }
        self.note_reading(event);
        self.predecessor = event.other_path.clone();
        (self.is_inherited, self.settled) = (false, Some(event.time));
    }

    fn note_migration(&mut self, event: &Event) {
        // A zip of other content does not stand in for the baseline, as when a shard had none to check against.
        if event.content.zip(self.baseline).is_none_or(|(migrated, baseline)| migrated == baseline) {
            (self.successor, self.zip_content) = (event.other_path.clone(), event.facts.zip_content);
        }
    }
}
