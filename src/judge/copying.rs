//! A copy has the very bytes of its source, so the source's audit speaks for both. The rules here say which
//! sources are copied, where a copy may be written, and what the ledger learns of it.

use std::path::Path;

use super::{judgement::Judgement, overwriting::objection_to_writing};
use crate::{
    ledger::{Event, EventFacts, EventKind, PackageState, Trust},
    model::{Digest, Finding, Fingerprint, Stamp, Verdict},
};

/// Says why a source with this judgement is not copied.
pub fn reason_not_to_copy(judgement: &Judgement) -> Option<&'static str> {
    match judgement.verdict? {
        Verdict::Missing | Verdict::Unreadable => Some("the source cannot be read"),
        Verdict::Changed => {
            Some("the source differs from its baseline; `fonds accept` takes a deliberate change")
        }
        verdict if verdict.is_failure() => Some("the source fails its audit"),
        _ => None,
    }
}

/// The refusal, if `content` must not be copied to the path of `expected`.
pub fn objection_to_copying(
    expected: &PackageState,
    content: Option<&Fingerprint>,
    source: Option<&PackageState>,
) -> Option<Finding> {
    // A copy may be made again of the same source, which is itself refused unless it is unchanged or accepted.
    if source.is_some_and(|source| is_copy_of(expected, source)) {
        return None;
    }
    objection_to_writing(expected, content, None)
}

fn is_copy_of(copy: &PackageState, source: &PackageState) -> bool {
    // A package that came to the source's path after the copying is another package.
    let source_came_first = copy.baseline_set.is_some_and(|copied| source.first_seen <= copied);
    source.is_known()
        && !copy.is_heir()
        && copy.predecessor.as_ref() == Some(&source.path)
        && source_came_first
}

/// The event of a proven copy, given the state of its source after the source's audit. It is a plain audit
/// if `was_there`, and the ledger knows the copy with that baseline and a history of its own.
pub fn event_of_copy(
    source: &PackageState,
    key: &Path,
    before: Option<&PackageState>,
    stamp: Option<Stamp>,
    was_there: bool,
) -> Event {
    let is_on_record = before.is_some_and(|state| {
        let has_own_history = state.predecessor.is_some() || state.first_seen <= source.first_seen;
        state.is_known() && state.baseline == source.baseline && has_own_history
    });
    let (kind, other_path) = if was_there && is_on_record {
        (EventKind::Audit, None)
    } else {
        (EventKind::CopiedFrom, Some(source.path.clone()))
    };
    let facts = EventFacts {
        is_loose: source.is_loose,
        passed: source.checksums.clone(),
        is_vouched_for: source.trust == Trust::VouchedFor,
        file_crc32: source.file_crc32,
        ..EventFacts::default()
    };
    Event {
        verdict: source.verdict,
        content: source.baseline,
        other_path,
        size: source.size,
        algorithms: source.algorithms,
        stamp,
        facts,
        ..Event::new(key, kind)
    }
}

/// A list that is copied may name a file that is rightly not copied, since it has left the source on record
/// or was migrated. These events tell the ledger that the lines with these digests mean no loss at `key`.
pub fn events_of_excuse(key: &Path, digests: Vec<Digest>) -> [Event; 2] {
    // A line without a digest is excused only by the time at which its path was vacated.
    let vacating = if digests.is_empty() { EventKind::Retire } else { EventKind::Release };
    let facts = EventFacts { passed: digests, ..EventFacts::default() };
    [Event { facts, ..Event::new(key, EventKind::Excuse) }, Event::new(key, vacating)]
}
