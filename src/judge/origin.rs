//! Baselines follow a collection. A package at a new path may continue one that the ledger knows at another
//! path, which is its origin. The events made here hand the origin's baseline on to the new path, together
//! with the failures and the zip that still apply there.

use std::path::Path;

use crate::{
    ledger::{Event, EventFacts, EventKind, PackageState, Trust},
    model::{Code, Finding, text},
};

/// The known package that a new path continues.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The origin had this content, and is gone from under the same PATH. The move settles its loss.
    Moved(PackageState),
    /// The origin had this content, and is gone from somewhere else. It stays expected there.
    Followed(PackageState),
    /// The origin lay at the same relative path, in a folder that the new path's folder continues.
    SamePlace(PackageState),
    /// The origin is this very file, under another name.
    SameFile(PackageState),
}

impl Origin {
    pub fn state(&self) -> &PackageState {
        match self {
            Self::Moved(state) | Self::Followed(state) | Self::SamePlace(state) | Self::SameFile(state) => {
                state
            }
        }
    }

    /// The events to enter when the package is found at `new_path`.
    pub fn events(&self, new_path: &Path) -> Vec<Event> {
        match self {
            Self::Moved(origin) => move_events(origin, new_path),
            Self::Followed(origin) => {
                let mut events = vec![
                    departure(EventKind::FoundAt, origin, new_path),
                    arrival_with_same_content(EventKind::Inherited, origin, new_path),
                ];
                events.extend(link_to_zip(origin, new_path));
                events
            }
            Self::SamePlace(origin) => vec![arrival_with_failures(EventKind::Inherited, origin, new_path)],
            // The failures stay with the other name, which every reading of this file consults.
            Self::SameFile(origin) => vec![arrival(EventKind::Inherited, origin, new_path)],
        }
    }

    /// The note that tells the user where the baseline comes from.
    pub(super) fn note(&self) -> Finding {
        let old_path = text::from_path(&self.state().path);
        match self {
            Self::Moved(_) => Finding::new(Code::Moved, format!("it was moved here from {old_path}")),
            Self::Followed(_) => Finding::new(
                Code::BaselineInherited,
                format!("it has the content of {old_path}, which is gone"),
            ),
            Self::SamePlace(_) => {
                Finding::new(Code::BaselineInherited, format!("it is held to the baseline of {old_path}"))
            }
            Self::SameFile(_) => {
                Finding::new(Code::BaselineInherited, format!("it is the same file as {old_path}"))
            }
        }
    }
}

/// The events that settle a move.
pub fn move_events(origin: &PackageState, new_path: &Path) -> Vec<Event> {
    let mut events = vec![
        departure(EventKind::MovedTo, origin, new_path),
        arrival_with_same_content(EventKind::MovedFrom, origin, new_path),
    ];
    events.extend(link_to_zip(origin, new_path));
    events
}

/// The event at the origin's path that says where its content has gone.
fn departure(kind: EventKind, origin: &PackageState, new_path: &Path) -> Event {
    Event { other_path: Some(new_path.into()), content: origin.baseline, ..Event::new(&origin.path, kind) }
}

/// The event by which the new path takes over the origin's baseline.
fn arrival(kind: EventKind, origin: &PackageState, new_path: &Path) -> Event {
    let facts = EventFacts {
        is_loose: origin.is_loose,
        passed: origin.checksums.clone(),
        is_vouched_for: origin.trust == Trust::VouchedFor,
        is_contradicted: origin.trust == Trust::Contradicted,
        file_crc32: origin.file_crc32,
        ..EventFacts::default()
    };
    Event {
        other_path: Some(origin.path.clone()),
        content: origin.baseline,
        size: origin.size,
        stamp: origin.crc32_stamp,
        facts,
        ..Event::new(new_path, kind)
    }
}

/// An arrival that also takes over the origin's open checks.
fn arrival_with_failures(kind: EventKind, origin: &PackageState, new_path: &Path) -> Event {
    let mut event = arrival(kind, origin, new_path);
    event.facts.failed =
        origin.open_checks.iter().map(|check| check.carried(&origin.path, new_path)).collect();
    event.facts.failed_content = origin.failed_content;
    event
}

/// The arrival at a path that has the baseline's content. The origin's failures come along only if the
/// baseline itself is in doubt. Otherwise they were failures of other bytes, or of the record.
fn arrival_with_same_content(kind: EventKind, origin: &PackageState, new_path: &Path) -> Event {
    let is_baseline_in_doubt = origin.baseline.is_none() || origin.trust == Trust::Contradicted;
    if is_baseline_in_doubt {
        arrival_with_failures(kind, origin, new_path)
    } else {
        arrival(kind, origin, new_path)
    }
}

/// If the origin was migrated, this event lets its zip go on standing in for it at the new path.
fn link_to_zip(origin: &PackageState, new_path: &Path) -> Option<Event> {
    if !origin.is_expected() {
        return None;
    }
    let zip = origin.successor.clone()?;
    Some(Event {
        other_path: Some(zip),
        content: origin.baseline,
        facts: EventFacts { zip_content: origin.zip_content, ..EventFacts::default() },
        ..Event::new(new_path, EventKind::MigratedTo)
    })
}
