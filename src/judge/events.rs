//! The ledger learns of a reading only through events. The functions here write down what an audit or an
//! accept has found, and promise that bytes which fail a check are never offered as a baseline.

use super::{baseline::BaselineMatch, evidence::Evidence, reading::Reading};
use crate::{
    collection::AuditedAs,
    ledger::{Event, EventFacts, EventKind, PackageState},
    model::Verdict,
};

/// The event of an audit. A file that gets no baseline may have none.
pub fn of_audit(evidence: &Evidence, verdict: Verdict) -> Vec<Event> {
    let Evidence { reading, failures, .. } = evidence;

    // A file that gets no baseline is remembered only for as long as it fails.
    if reading.form == AuditedAs::Incidental {
        let is_remembered = evidence.known.state.as_ref().is_some_and(PackageState::is_expected);
        if is_remembered && !verdict.is_failure() && evidence.baseline == BaselineMatch::NoBaseline {
            return vec![Event::new(&reading.key, EventKind::Release)];
        }
        if !is_remembered && failures.new.is_empty() {
            return Vec::new();
        }
    }

    let mut event = event_of(reading, EventKind::Audit, verdict);
    event.facts.failed = failures.new.clone();
    event.facts.restated = evidence.restated;
    event.facts.has_cleared = failures.have_cleared;
    if !failures.are_any_left() {
        event.content = reading.sound_content();
    }
    if failures.are_any_left() || !reading.audit.failed.is_empty() {
        event.facts.failed_content = reading.fingerprint();
    }
    vec![event]
}

/// The events of an accept: one for each other name under which the file has failed, and its own last.
pub fn of_accept(evidence: &Evidence, verdict: Verdict) -> Vec<Event> {
    let mut own_event = event_of(evidence.reading, EventKind::Accept, verdict);
    own_event.content = evidence.reading.sound_content();

    let mut events = Vec::new();
    for other_name in &evidence.known.other_names {
        events.push(Event { path: other_name.path.clone(), ..own_event.clone() });
    }
    events.push(own_event);
    events
}

/// What the events of an audit and of an accept have in common.
fn event_of(reading: &Reading, kind: EventKind, verdict: Verdict) -> Event {
    let facts = EventFacts {
        is_loose: reading.form != AuditedAs::Package,
        passed: reading.audit.passed.clone(),
        is_vouched_for: reading.audit.is_vouched_for,
        file_crc32: reading.file_crc32,
        ..EventFacts::default()
    };
    Event {
        verdict: Some(verdict),
        size: reading.size,
        algorithms: reading.algorithms,
        stamp: reading.stamp,
        facts,
        ..Event::new(&reading.key, kind)
    }
}
