//! What the ledger knows that bears on one reading.

use std::path::Path;

use super::Reading;
use crate::{
    ledger::{Event, EventKind, Facts, PackageState, Trust},
    model::{Code, Finding, Inventory, text},
};

#[derive(Clone, Default)]
pub struct Memory {
    /// Of its own path, whatever the fate.
    pub state: Option<PackageState>,
    pub origin: Option<Origin>,
    /// The members of the baseline that it is held to. They are needed only if it may differ from that.
    pub baseline: Option<Inventory>,
    /// The other paths of this very file at which a check has failed.
    pub other_names: Vec<PackageState>,
    /// A package that failed with these very bytes, and of which this seems to be a copy.
    pub failed_twin: Option<PackageState>,
}

/// The known package that a new path continues.
#[derive(Clone, Debug)]
pub enum Origin {
    /// It is gone from under the same PATH, and had this content. That settles its loss.
    Moved(PackageState),
    /// It is gone from somewhere else, and had this content. It stays expected there.
    Followed(PackageState),
    /// It lay at the same place in the folder that this one's folder continues.
    SamePlace(PackageState),
    /// It is this very file, under another name.
    SameFile(PackageState),
}

impl Memory {
    /// The state that the reading is held to: its path's own, with whatever it inherits.
    pub fn state_for(&self, reading: &Reading) -> Option<PackageState> {
        let arrival = self.origin.iter().flat_map(|origin| origin.events(&reading.key));
        let own = arrival.filter(|event| event.path == reading.key);
        let state = own.fold(self.state.clone(), |state, event| {
            Some(PackageState::after(state, &event, reading.started))
        });
        state.filter(PackageState::is_expected)
    }
}

/// The event by which `path` takes over the baseline of `origin`.
fn arrival(kind: EventKind, origin: &PackageState, path: &Path) -> Event {
    let facts = Facts {
        is_loose: origin.is_loose,
        passed: origin.checksums.clone(),
        is_vouched_for: origin.trust == Trust::VouchedFor,
        is_contradicted: origin.trust == Trust::Contradicted,
        ..Facts::default()
    };
    Event {
        other_path: Some(origin.path.clone()),
        content: origin.baseline,
        size: origin.size,
        facts,
        ..Event::new(path, kind)
    }
}

fn with_failures(mut arrival: Event, origin: &PackageState) -> Event {
    let carried = origin.failed.iter().map(|check| check.carried(&origin.path, &arrival.path));
    arrival.facts.failed = carried.collect();
    arrival.facts.failed_content = origin.failed_content;
    arrival
}

/// For a path that has the baseline's content. What failed were other bytes, or the record, unless the baseline
/// itself is in doubt.
fn arrival_of_baseline(kind: EventKind, origin: &PackageState, path: &Path) -> Event {
    let arrival = arrival(kind, origin, path);
    let is_in_doubt = origin.baseline.is_none() || origin.trust == Trust::Contradicted;
    if is_in_doubt { with_failures(arrival, origin) } else { arrival }
}

fn departure(kind: EventKind, origin: &PackageState, path: &Path) -> Event {
    Event { other_path: Some(path.into()), content: origin.baseline, ..Event::new(&origin.path, kind) }
}

/// The zip goes on standing in for a source that has moved since its migration.
fn zip_link(origin: &PackageState, path: &Path) -> Option<Event> {
    let zip = origin.successor.clone().filter(|_| origin.is_expected())?;
    let facts = Facts { zip_content: origin.zip_content, ..Facts::default() };
    Some(Event {
        other_path: Some(zip),
        content: origin.baseline,
        facts,
        ..Event::new(path, EventKind::MigratedTo)
    })
}

/// The events that settle a move.
pub fn move_events(from: &PackageState, to: &Path) -> Vec<Event> {
    let ends = [departure(EventKind::MovedTo, from, to), arrival_of_baseline(EventKind::MovedFrom, from, to)];
    ends.into_iter().chain(zip_link(from, to)).collect()
}

impl Origin {
    pub fn state(&self) -> &PackageState {
        match self {
            Self::Moved(state) | Self::Followed(state) | Self::SamePlace(state) | Self::SameFile(state) => {
                state
            }
        }
    }

    /// What is entered when it is found at `path`.
    pub fn events(&self, path: &Path) -> Vec<Event> {
        match self {
            Self::Moved(origin) => move_events(origin, path),
            Self::Followed(origin) => {
                let ends = [
                    departure(EventKind::FoundAt, origin, path),
                    arrival_of_baseline(EventKind::Inherited, origin, path),
                ];
                ends.into_iter().chain(zip_link(origin, path)).collect()
            }
            Self::SamePlace(origin) => {
                vec![with_failures(arrival(EventKind::Inherited, origin, path), origin)]
            }
            // Its failures stay with the other name, which every reading of this one consults.
            Self::SameFile(origin) => vec![arrival(EventKind::Inherited, origin, path)],
        }
    }

    pub(super) fn note(&self) -> Finding {
        let origin = text::from_path(&self.state().path);
        match self {
            Self::Moved(_) => Finding::new(Code::Moved, format!("it was moved here from {origin}")),
            Self::Followed(_) => Finding::new(
                Code::BaselineInherited,
                format!("it has the content of {origin}, which is gone"),
            ),
            Self::SamePlace(_) => {
                Finding::new(Code::BaselineInherited, format!("it is held to the baseline of {origin}"))
            }
            Self::SameFile(_) => {
                Finding::new(Code::BaselineInherited, format!("it is the same file as {origin}"))
            }
        }
    }
}
