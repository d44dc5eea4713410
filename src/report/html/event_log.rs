//! An [`EventLog`] gathers what was done and found, for the page of `fonds history`. It leaves out the audits
//! that passed, and the entries that only keep the ledger's books.
//!
//! Each event counts once, however many histories tell it. Only the latest of each kind are kept as rows, so a
//! large migration cannot crowd out a repair. Memory grows with the paths, and not with the events at a path.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    ledger::EventKind,
    model::{Verdict, exit_status, text},
    report::history::HistoryEvent,
};

/// Beyond this number, the events of one kind are only counted.
const MOST_ROWS_OF_A_KIND: usize = 200;
/// A finding quotes names from a package, which can be very long.
const MOST_FINDING_CHARACTERS: usize = 400;

/// The kinds of event that the page tells, in the order in which it counts them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
enum LoggedKind {
    #[strum(serialize = "Failed audit")]
    FailedAudit,
    Repair,
    #[strum(serialize = "Unconfirmed repair")]
    UnconfirmedRepair,
    #[strum(serialize = "Accepted change")]
    AcceptedChange,
    #[strum(serialize = "Accepted removal")]
    AcceptedRemoval,
    #[strum(serialize = "Accepted list")]
    AcceptedList,
    Move,
    Copy,
    Migration,
    #[strum(serialize = "Deletion after migration")]
    DeletionAfterMigration,
    Disposal,
}

impl LoggedKind {
    fn of(event: &HistoryEvent) -> Option<Self> {
        // `accept` always has a reason. Without one, the ledger has only drawn a conclusion of its own.
        let has_reason = event.details.reason.is_some();
        match event.event {
            EventKind::Audit => event.verdict.is_some_and(Verdict::is_failure).then_some(Self::FailedAudit),
            EventKind::Repair if event.is_confirmed_repair() => Some(Self::Repair),
            EventKind::Repair => Some(Self::UnconfirmedRepair),
            EventKind::Accept => Some(Self::AcceptedChange),
            EventKind::Retire => has_reason.then_some(Self::AcceptedRemoval),
            EventKind::AcceptList => has_reason.then_some(Self::AcceptedList),
            EventKind::MovedTo | EventKind::MovedFrom => Some(Self::Move),
            EventKind::CopiedFrom => Some(Self::Copy),
            EventKind::MigratedFrom => Some(Self::Migration),
            EventKind::RetiredMigrated => Some(Self::DeletionAfterMigration),
            EventKind::Dispose => Some(Self::Disposal),
            // A migration is told by its arrival. An entry without one only ties a moved source to its zip.
            EventKind::MigratedTo => None,
            EventKind::Inherited | EventKind::FoundAt | EventKind::Release | EventKind::Excuse => None,
        }
    }

    /// The exit status whose colour the kind has, if it stands out.
    fn status(self) -> Option<u8> {
        match self {
            Self::FailedAudit => Some(exit_status::FAILURE),
            Self::UnconfirmedRepair => Some(exit_status::UNVERIFIED),
            Self::Repair => Some(exit_status::SUCCESS),
            _ => None,
        }
    }
}

/// The events of one kind at one path, with one other path.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Series {
    kind: LoggedKind,
    path: String,
    other_path: Option<String>,
}

#[derive(Default)]
struct EventsOfKind {
    count: usize,
    /// The latest rows, by their time and their event's identifier.
    latest: BTreeMap<(Timestamp, String), EventRow>,
}

#[derive(Default)]
pub struct EventLog {
    kinds: BTreeMap<LoggedKind, EventsOfKind>,
    /// A history has all the events of a series up to some time. So one time tells which of them are counted.
    counted_until: BTreeMap<Series, Timestamp>,
}

/// The variables of the log's section in `report.html`.
#[derive(Serialize)]
pub struct EventSection {
    counts: Vec<KindCount>,
    /// The latest comes first.
    rows: Vec<EventRow>,
    most_rows_of_a_kind: usize,
    left_out: usize,
}

#[derive(Serialize)]
struct KindCount {
    kind: &'static str,
    status: Option<u8>,
    count: usize,
}

#[derive(Serialize)]
struct EventRow {
    time: String,
    kind: &'static str,
    status: Option<u8>,
    path: String,
    notes: Vec<String>,
    person: String,
}

impl EventLog {
    /// Takes the events of one history.
    pub fn add(&mut self, events: &[HistoryEvent]) {
        let mut events: Vec<&HistoryEvent> =
            events.iter().map(|event| event.arrival.as_deref().unwrap_or(event)).collect();
        events.sort_by_key(|event| event.time);
        for event in events {
            if let Some(kind) = LoggedKind::of(event)
                && self.admit(kind, event)
            {
                let of_kind = self.kinds.entry(kind).or_default();
                of_kind.count += 1;
                of_kind.latest.insert((event.time, event.event_id.clone()), EventRow::of(kind, event));
                if of_kind.latest.len() > MOST_ROWS_OF_A_KIND {
                    of_kind.latest.pop_first();
                }
            }
        }
    }

    /// Tells whether an event is new, and refuses the same event after that.
    fn admit(&mut self, kind: LoggedKind, event: &HistoryEvent) -> bool {
        let series = Series { kind, path: event.path.clone(), other_path: event.other_path.clone() };
        let is_new = self.counted_until.get(&series).is_none_or(|&counted| counted < event.time);
        if is_new {
            self.counted_until.insert(series, event.time);
        }
        is_new
    }

    pub fn into_section(self) -> EventSection {
        let mut counts = Vec::new();
        let mut rows = BTreeMap::new();
        let mut left_out = 0;
        for (kind, events) in self.kinds {
            counts.push(KindCount { kind: kind.into(), status: kind.status(), count: events.count });
            left_out += events.count - events.latest.len();
            rows.extend(events.latest);
        }
        let rows = rows.into_values().rev().collect();
        EventSection { counts, rows, most_rows_of_a_kind: MOST_ROWS_OF_A_KIND, left_out }
    }
}

impl EventRow {
    fn of(kind: LoggedKind, event: &HistoryEvent) -> Self {
        Self {
            time: event.time.strftime("%Y-%m-%d %H:%M").to_string(),
            kind: kind.into(),
            status: kind.status(),
            path: event.path.clone(),
            notes: notes(event),
            person: event.person(),
        }
    }
}

/// The failing verdict, the other path, the reason and the first finding, as far as the event has them.
fn notes(event: &HistoryEvent) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(verdict) = event.verdict.filter(|verdict| verdict.is_failure()) {
        notes.push(format!("Verdict: {verdict}"));
    }
    if let Some(other_path) = &event.other_path {
        let link = match event.event {
            EventKind::MovedTo => "To",
            EventKind::Dispose | EventKind::RetiredMigrated => "Kept at",
            _ => "From",
        };
        notes.push(format!("{link} {other_path}"));
    }
    if let Some(reason) = &event.details.reason {
        notes.push(format!("Reason: {reason}"));
    }
    if let Some((first, others)) = event.details.findings.split_first() {
        notes.push(text::start_of(&first.sentence(), MOST_FINDING_CHARACTERS));
        if !others.is_empty() {
            notes.push(format!("and {}", text::count(others.len(), "more finding")));
        }
    }
    if let Some(verdict) = event.verdict_afterwards {
        notes.push(format!("Next audit: {verdict}"));
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Details;

    fn event(kind: EventKind, second: i64) -> HistoryEvent {
        HistoryEvent {
            event_id: second.to_string(),
            time: Timestamp::from_second(second).unwrap(),
            event: kind,
            path: "/a.tar".into(),
            other_path: None,
            verdict: Some(Verdict::Damaged),
            user: "clerk".into(),
            host: "desk".into(),
            tool: String::new(),
            details: Details::default(),
            arrival: None,
            verdict_afterwards: None,
            is_recorded: true,
        }
    }

    #[test]
    fn a_flood_of_one_kind_is_counted_once_and_crowds_out_no_other() {
        let mut events = vec![event(EventKind::Repair, 0)];
        events.extend((1..=500).map(|minute| event(EventKind::Audit, minute * 60)));
        let mut log = EventLog::default();
        for inherited in [100, 501, 300] {
            log.add(&events[..inherited]);
        }
        assert_eq!(log.counted_until.len(), 2);

        let section = log.into_section();
        let counts: Vec<_> = section.counts.iter().map(|count| (count.kind, count.count)).collect();
        assert_eq!(counts, [("Failed audit", 500), ("Unconfirmed repair", 1)]);
        assert_eq!((section.rows.len(), section.left_out), (201, 300));
        let times = [0, 199, 200].map(|row| section.rows[row].time.as_str());
        assert_eq!(times, ["1970-01-01 08:20", "1970-01-01 05:01", "1970-01-01 00:00"]);
    }
}
