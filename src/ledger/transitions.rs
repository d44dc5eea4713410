//! The rules here say how each event changes the state of its path. They are pure, and an audit, a merge and
//! an upgrade all use them, so the same events always give the same state.
//!
//! An audit sets a baseline where there is none. It replaces only one that a record has shown to be wrong, or
//! that has the same content in another form.
//! A check that has failed stays open until an event clears it, or the path is vacated.

use jiff::Timestamp;

use super::{
    event::{Event, EventKind},
    state::{Fate, PackageState, Trust},
};
use crate::model::{Digest, Fingerprint, Verdict};

/// Stands for bytes that failed a check and have no fingerprint. The ledger finds the paths with open checks
/// by their `failed_content`, so each of them must have one.
const UNKNOWN_CONTENT: Fingerprint = [0; 32];

impl PackageState {
    /// The state after one more event. `run_started` is when the event's run started.
    pub fn after(before: Option<Self>, event: &Event, run_started: Timestamp) -> Self {
        let mut state = match before {
            None => Self::first_at_path(event, run_started),
            Some(before) if starts_new_package(event, &before) => {
                Self::succeeding(before, event, run_started)
            }
            Some(before) => before,
        };
        if event.shows_presence() {
            state.note_presence(event, run_started);
        }
        state.apply(event);
        if !state.is_expected() {
            state.clear_failures();
        }
        state
    }

    fn first_at_path(event: &Event, run_started: Timestamp) -> Self {
        Self { path: event.path.clone(), first_seen: run_started, ..Self::default() }
    }

    /// A vacated path is new. Only a migrated source that comes back as it was keeps its baseline and its
    /// zip.
    fn succeeding(vacated: Self, event: &Event, run_started: Timestamp) -> Self {
        let mut state = Self::first_at_path(event, run_started);
        state.sequence = vacated.sequence;
        // A list that names another file at this path may yet turn out to be corrupt.
        if event.verdict == Some(Verdict::Missing) {
            state.checksums = vacated.checksums;
        }
        let content = event.content.or(event.facts.failed_content);
        if vacated.fate == Fate::Migrated && vacated.baseline == content {
            state.baseline = vacated.baseline;
            state.trust = vacated.trust;
            state.successor = vacated.successor;
            state.zip_content = vacated.zip_content;
        }
        state
    }

    fn note_presence(&mut self, event: &Event, run_started: Timestamp) {
        if self.was_never_seen() {
            self.first_seen = run_started;
            if self.baseline.is_none() {
                self.checksums.clear();
            }
        }
        self.last_seen = event.time;
        // Other bytes at the path do not show that the package has come back.
        let found_other_bytes = event.kind == EventKind::Audit && event.content != self.baseline;
        if !found_other_bytes {
            self.found_at = None;
            self.found_time = None;
        }
    }

    fn apply(&mut self, event: &Event) {
        match event.kind {
            EventKind::Audit => self.apply_audit(event),
            EventKind::Accept => self.apply_accept(event),
            EventKind::MovedFrom | EventKind::Inherited => self.apply_arrival(event),
            EventKind::MigratedFrom => self.apply_migrated_from(event),
            EventKind::CopiedFrom => self.apply_copied_from(event),
            EventKind::MigratedTo => self.apply_migrated_to(event),
            EventKind::FoundAt => {
                self.found_at = event.other_path.clone();
                self.found_time = Some(event.time);
            }
            EventKind::MovedTo => {
                self.fate = Fate::Moved;
                self.successor = event.other_path.clone();
            }
            EventKind::RetiredMigrated => self.fate = Fate::Migrated,
            EventKind::Dispose => {
                self.fate = Fate::Disposed;
                self.successor = event.other_path.clone();
                self.zip_content = event.facts.zip_content;
                self.is_loose = event.facts.is_loose;
                self.add_checksums(&event.facts.passed);
            }
            EventKind::Retire => {
                self.fate = Fate::Removed;
                self.is_loose = event.facts.is_loose;
                self.add_checksums(&event.facts.passed);
            }
            EventKind::Repair => {}
            EventKind::Release => self.fate = Fate::Released,
            EventKind::Excuse => self.add_checksums(&event.facts.passed),
            EventKind::AcceptList => {
                self.fate = Fate::Unchecked;
                self.baseline = event.content;
            }
        }
    }

    fn apply_audit(&mut self, event: &Event) {
        // The content is the same, so all that is known of the baseline still holds.
        if event.facts.restated.is_some() && event.facts.restated == self.baseline && event.content.is_some()
        {
            self.baseline = event.content;
        }
        if event.facts.has_cleared {
            self.clear_failures();
            // These bytes pass the checks that the baseline failed, so they are the better baseline.
            if self.trust == Trust::Contradicted && event.content.is_some() {
                self.replace_baseline(event.content);
            }
        }
        self.add_failures(event);
        let baseline_has_failed = self.baseline.is_some() && self.baseline == event.facts.failed_content;
        if baseline_has_failed && self.trust == Trust::AsFound {
            self.trust = Trust::Contradicted;
        }
        self.note_reading(event);
    }

    fn apply_accept(&mut self, event: &Event) {
        self.clear_failures();
        self.replace_baseline(event.content);
        self.baseline_set = Some(event.time);
        self.note_reading(event);
    }

    /// The path takes over the baseline and the open checks of another path.
    fn apply_arrival(&mut self, event: &Event) {
        let is_inherited = event.kind == EventKind::Inherited;
        if event.content.is_some() && (is_inherited || self.baseline.is_none()) {
            self.replace_baseline(event.content);
            self.size = event.size;
            self.file_crc32 = event.facts.file_crc32;
            self.crc32_stamp = event.stamp;
        }
        if self.baseline == event.content {
            self.is_loose = event.facts.is_loose;
        }
        self.note_passed_checks(event);
        self.add_failures(event);
        if event.facts.is_contradicted {
            self.trust = Trust::Contradicted;
        }
        self.predecessor = event.other_path.clone();
        self.is_inherited = is_inherited;
        self.baseline_set = Some(event.time);
    }

    /// The path holds the zip of a migration.
    fn apply_migrated_from(&mut self, event: &Event) {
        if event.facts.is_new {
            self.clear_failures();
            self.replace_baseline(event.content);
        }
        self.note_reading(event);
        self.predecessor = event.other_path.clone();
        self.is_inherited = false;
        self.baseline_set = Some(event.time);
    }

    /// The path holds a proven copy. Its open checks stay open until an audit of the copy passes them.
    fn apply_copied_from(&mut self, event: &Event) {
        // A package that is only put back still accounts for the path that it was moved or migrated from.
        let stays_an_heir = self.is_heir() && self.baseline == event.content;
        if !stays_an_heir {
            self.predecessor = event.other_path.clone();
            self.is_inherited = true;
        }
        self.replace_baseline(event.content);
        self.baseline_set = Some(event.time);
        self.note_reading(event);
    }

    /// The path holds the source of a migration.
    fn apply_migrated_to(&mut self, event: &Event) {
        // A zip of other content does not stand in for the baseline. A shard that lacked the baseline can
        // make one.
        if let (Some(migrated), Some(baseline)) = (event.content, self.baseline)
            && migrated != baseline
        {
            return;
        }
        self.successor = event.other_path.clone();
        self.zip_content = event.facts.zip_content;
    }

    /// Takes in what an audit, an accept or the proof of a zip has read.
    fn note_reading(&mut self, event: &Event) {
        let is_failing = !self.open_checks.is_empty();
        if self.baseline.is_none() && !is_failing {
            self.baseline = event.content;
        }
        self.note_verdict(event);
        // A loose file's baseline has no inventory, so `is_loose` must describe the baseline and not other
        // bytes.
        if self.baseline.is_none() || self.baseline == event.content {
            self.is_loose = event.facts.is_loose;
        }
        if event.shows_presence() {
            self.stamp = event.stamp;
        }
        if event.content.is_some() {
            self.has_changed = event.content != self.baseline;
        }
        let matches_baseline = event.content.is_some() && event.content == self.baseline;
        if matches_baseline || self.size == 0 {
            self.size = event.size;
            self.algorithms = event.algorithms;
        }
        if matches_baseline && !is_failing {
            self.note_passed_checks(event);
            self.note_file_crc32(event);
        }
    }

    /// Bytes that no check covers can rot, and the audit still passes. So the first CRC stands until the file is
    /// written to.
    fn note_file_crc32(&mut self, event: &Event) {
        if self.file_crc32.is_none() || self.crc32_stamp != event.stamp {
            self.file_crc32 = event.facts.file_crc32;
            self.crc32_stamp = self.file_crc32.and(event.stamp);
        }
    }

    /// The event may come from a ledger that lacked this baseline or these failures, and so gave too good a
    /// verdict. After a merge, the state has the verdict that the package deserved.
    fn note_verdict(&mut self, event: &Event) {
        let best_possible = if !self.open_checks.is_empty() {
            Verdict::Damaged
        } else if event.content.is_some() && event.content != self.baseline {
            Verdict::Changed
        } else {
            Verdict::Intact
        };
        self.verdict = event.verdict.map(|verdict| verdict.min(best_possible));
        self.audited = if event.verdict.is_some() { Some(event.time) } else { None };
    }

    fn note_passed_checks(&mut self, event: &Event) {
        if event.facts.is_vouched_for {
            self.trust = Trust::VouchedFor;
        }
        self.add_checksums(&event.facts.passed);
    }

    /// What was known of the old content does not hold for the new, and the old zip does not stand in for it.
    fn replace_baseline(&mut self, content: Option<Fingerprint>) {
        let is_other_content = self.baseline != content;
        if is_other_content && self.baseline.is_some() {
            self.successor = None;
            self.zip_content = None;
            self.checksums = Vec::new();
            self.file_crc32 = None;
            self.crc32_stamp = None;
        }
        if is_other_content || self.trust == Trust::Contradicted {
            self.trust = Trust::AsFound;
        }
        self.baseline = content;
        self.has_changed = false;
    }

    fn add_failures(&mut self, event: &Event) {
        self.open_checks.extend_from_slice(&event.facts.failed);
        self.open_checks.sort();
        self.open_checks.dedup_by(|a, b| a.demand() == b.demand());
        if !self.open_checks.is_empty() {
            let latest = event.facts.failed_content.or(self.failed_content);
            self.failed_content = Some(latest.unwrap_or(UNKNOWN_CONTENT));
        }
    }

    fn clear_failures(&mut self) {
        self.open_checks = Vec::new();
        self.failed_content = None;
    }

    fn add_checksums(&mut self, digests: &[Digest]) {
        self.checksums.extend_from_slice(digests);
        self.checksums.sort();
        self.checksums.dedup();
    }
}

/// Whether the path was vacated, and the event is about another package than the one that left.
fn starts_new_package(event: &Event, before: &PackageState) -> bool {
    if before.is_expected() {
        return false;
    }
    if event.shows_presence() || event.kind == EventKind::Inherited {
        return true;
    }
    // An audit that finds the old package missing starts nothing. It comes from a ledger that had not heard
    // that the package left.
    event.kind == EventKind::Audit && (event.facts.is_new || before.fate == Fate::Released)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::{model::MemberPath, standard::Check};

    const A: Fingerprint = [1; 32];
    const B: Fingerprint = [2; 32];

    fn event(kind: EventKind) -> Event {
        Event::new(Path::new("/c/a"), kind)
    }

    fn audit(verdict: Verdict) -> Event {
        Event { verdict: Some(verdict), ..event(EventKind::Audit) }
    }

    /// An audit that finds nothing wrong with this content.
    fn sound(content: Fingerprint) -> Event {
        Event { content: Some(content), ..audit(Verdict::Intact) }
    }

    fn vouched_for(content: Fingerprint) -> Event {
        let mut event = sound(content);
        event.facts.is_vouched_for = true;
        event
    }

    /// An audit in which this content fails a check.
    fn failing(content: Fingerprint) -> Event {
        let check = Check {
            member: None,
            digest: None,
            size: Some(1),
            record: MemberPath::new("list"),
            outside: None,
        };
        let mut event = audit(Verdict::Damaged);
        event.facts.failed = vec![check];
        event.facts.failed_content = Some(content);
        event
    }

    /// An audit in which this content passes the open checks.
    fn clearing(content: Fingerprint) -> Event {
        let mut event = sound(content);
        event.facts.has_cleared = true;
        event
    }

    fn accept(content: Fingerprint) -> Event {
        Event { kind: EventKind::Accept, ..sound(content) }
    }

    fn state_after(events: &[Event]) -> PackageState {
        let mut state = None;
        for event in events {
            state = Some(PackageState::after(state, event, event.time));
        }
        state.unwrap()
    }

    #[test]
    fn these_events_give_this_baseline_trust_and_verdict() {
        let cases = [
            (vec![sound(A)], Some(A), Trust::AsFound, Verdict::Intact),
            (vec![sound(A), accept(B)], Some(B), Trust::AsFound, Verdict::Intact),
            (vec![failing(A)], None, Trust::AsFound, Verdict::Damaged),
            // The second audit comes from a ledger that had not heard of the first.
            (vec![sound(A), sound(B)], Some(A), Trust::AsFound, Verdict::Changed),
            (vec![failing(A), sound(A)], None, Trust::AsFound, Verdict::Damaged),
            // A baseline gives way only if it has failed a record, and has never matched any.
            (vec![sound(A), failing(A)], Some(A), Trust::Contradicted, Verdict::Damaged),
            (vec![sound(A), failing(A), clearing(B)], Some(B), Trust::AsFound, Verdict::Intact),
            (vec![vouched_for(A), failing(A), clearing(B)], Some(A), Trust::VouchedFor, Verdict::Changed),
        ];
        for (index, (events, baseline, trust, verdict)) in cases.into_iter().enumerate() {
            let state = state_after(&events);
            assert_eq!(
                (state.baseline, state.trust, state.verdict),
                (baseline, trust, Some(verdict)),
                "case {index}"
            );
        }
    }

    #[test]
    fn the_crc_of_the_file_stands_until_a_passing_audit_sees_another_stamp() {
        let with = |crc32, stamp, mut event: Event| {
            event.facts.file_crc32 = Some(crc32);
            event.stamp = Some(crate::model::Stamp(stamp));
            event
        };
        let inherited = Event { content: Some(A), ..event(EventKind::Inherited) };
        let cases = [
            (vec![sound(A), with(1, 1, sound(A))], Some(1)),
            (vec![with(1, 1, sound(A)), with(2, 1, sound(A))], Some(1)),
            (vec![with(1, 1, sound(A)), with(2, 2, sound(A))], Some(2)),
            (vec![with(1, 1, sound(A)), with(2, 2, sound(B))], Some(1)),
            (vec![with(1, 1, sound(A)), with(2, 2, failing(B))], Some(1)),
            (
                vec![with(1, 1, sound(A)), with(2, 2, audit(Verdict::Unreadable)), with(2, 2, sound(A))],
                Some(2),
            ),
            (vec![with(1, 1, sound(A)), with(2, 1, accept(B))], Some(2)),
            (vec![with(1, 1, inherited), with(2, 1, sound(A))], Some(1)),
            (vec![with(1, 1, failing(A))], None),
        ];
        for (index, (events, crc32)) in cases.into_iter().enumerate() {
            assert_eq!(state_after(&events).file_crc32, crc32, "case {index}");
        }
    }

    #[test]
    fn a_vacated_path_is_new_unless_an_audit_only_misses_the_old_package() {
        let cases = [
            (EventKind::Retire, sound(B), Fate::Present, Some(B)),
            (EventKind::MovedTo, sound(B), Fate::Present, Some(B)),
            (EventKind::Retire, audit(Verdict::Missing), Fate::Removed, Some(A)),
            (EventKind::MovedTo, audit(Verdict::Missing), Fate::Moved, Some(A)),
            (EventKind::Release, audit(Verdict::Missing), Fate::Present, None),
            (EventKind::Dispose, sound(B), Fate::Present, Some(B)),
            (EventKind::Dispose, audit(Verdict::Missing), Fate::Disposed, Some(A)),
        ];
        for (index, (vacated_by, next, fate, baseline)) in cases.into_iter().enumerate() {
            let state = state_after(&[sound(A), event(vacated_by), next]);
            assert_eq!((state.fate, state.baseline), (fate, baseline), "case {index}");
        }
    }

    #[test]
    fn a_zip_stands_in_only_for_the_baseline_that_it_was_made_of() {
        let migration = |content| Event {
            content: Some(content),
            other_path: Some("/o/a.zip".into()),
            ..event(EventKind::MigratedTo)
        };
        let cases = [
            (vec![sound(A), migration(A)], true),
            (vec![sound(A), migration(B)], false),
            (vec![sound(A), migration(A), accept(B)], false),
            (vec![sound(A), migration(A), event(EventKind::RetiredMigrated), sound(A)], true),
            (vec![sound(A), migration(A), event(EventKind::RetiredMigrated), sound(B)], false),
        ];
        for (index, (events, has_zip)) in cases.into_iter().enumerate() {
            assert_eq!(state_after(&events).successor.is_some(), has_zip, "case {index}");
        }
    }
}
