//! A PREMIS 3 document lists objects, then events, then agents. Here each path is an object, each event of a
//! history is an event, and each tool and person is an agent. `premis.xml` holds the markup.
//!
//! The histories are read twice, first for the objects and then for the events, so that a long history need
//! not be held in memory. Each event is written once, even if it is part of several histories.
//!
//! What is written of an event depends on that event alone, so every document tells it alike. A move or a
//! migration is always told by its entry at the path where it ended.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    mem,
};

use serde::Serialize;

use super::{
    history::{History, HistoryEvent, HistorySource},
    templates,
};
use crate::{
    ledger::EventKind,
    model::{Set, Verdict, text},
};

/// Events are gathered until there are this many, and then written as one part.
const EVENTS_PER_PART: usize = 4096;

/// The variables of `premis.xml`. The template is rendered once for each part of the document.
#[derive(Default, Serialize)]
struct DocumentPart<'a> {
    /// The first part opens the root element.
    is_first: bool,
    objects: BTreeSet<String>,
    events: Vec<PremisEvent<'a>>,
    tools: BTreeSet<String>,
    people: BTreeSet<String>,
    /// The last part closes the root element.
    is_last: bool,
}

#[derive(Serialize)]
struct PremisEvent<'a> {
    id: &'a str,
    /// The text of `eventType`.
    kind: &'static str,
    time: String,
    detail: String,
    outcome: PremisOutcome,
    notes: Vec<String>,
    tool: &'a str,
    person: String,
    objects: Vec<ObjectLink<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum PremisOutcome {
    Success,
    Warning,
    Fail,
}

/// An object that took part in an event.
#[derive(Serialize)]
struct ObjectLink<'a> {
    path: &'a str,
    role: ObjectRole,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ObjectRole {
    /// The event was applied to the object.
    Source,
    /// The object came out of the event.
    Outcome,
}

pub fn write_premis(output: &mut dyn Write, for_each_history: HistorySource) -> io::Result<()> {
    let mut objects = BTreeSet::new();
    let mut duplicates = DuplicateEvents::default();
    for_each_history(&mut |history| {
        add_objects(&mut objects, &history);
        duplicates.prepare_for(&history);
        Ok(())
    })?;
    if objects.is_empty() {
        // The schema asks for at least one object.
        objects.insert("collection".into());
    }
    write_part(output, &DocumentPart { is_first: true, objects, ..DocumentPart::default() })?;

    let mut agents = DocumentPart { is_last: true, ..DocumentPart::default() };
    let mut gathered = Vec::new();
    for_each_history(&mut |history| {
        for mut event in history.events {
            if let Some(arrival) = event.arrival.take() {
                event = *arrival;
            }
            if duplicates.admit(&event) {
                agents.tools.insert(event.tool.clone());
                agents.people.insert(event.person());
                gathered.push(event);
            }
        }
        if gathered.len() >= EVENTS_PER_PART {
            write_events(output, &mem::take(&mut gathered))?;
        }
        Ok(())
    })?;
    if !gathered.is_empty() {
        write_events(output, &gathered)?;
    }
    write_part(output, &agents)
}

fn write_part(output: &mut dyn Write, part: &DocumentPart) -> io::Result<()> {
    templates::render(output, "premis.xml", include_str!("premis.xml"), part)
}

fn write_events(output: &mut dyn Write, events: &[HistoryEvent]) -> io::Result<()> {
    let events = events.iter().map(PremisEvent::of).collect();
    write_part(output, &DocumentPart { events, ..DocumentPart::default() })
}

/// Adds every path that a history names.
fn add_objects(objects: &mut BTreeSet<String>, history: &History) {
    let own_path = text::from_path(&history.path);
    objects.insert(own_path.to_string());
    for event in &history.events {
        if event.path != own_path {
            objects.insert(event.path.clone());
        }
        if let Some(other_path) = &event.other_path {
            objects.insert(other_path.clone());
        }
    }
}

/// Histories can tell one thing twice, and PREMIS wants it once. The ledger notes a move or a migration at both of
/// its paths, and a package inherits the events of its earlier paths.
#[derive(Default)]
struct DuplicateEvents {
    /// The paths whose events are also part of another path's history.
    shared_paths: Set<String>,
    /// The identifiers of those paths' events, as far as they have been admitted.
    admitted_ids: Set<String>,
}

impl DuplicateEvents {
    /// Every history must pass through here before the first event is admitted.
    fn prepare_for(&mut self, history: &History) {
        let own_path = text::from_path(&history.path);
        for event in &history.events {
            let told = event.arrival.as_deref().unwrap_or(event);
            if told.path != own_path {
                self.shared_paths.insert(told.path.clone());
            }
        }
    }

    /// Tells whether an event is to be written, and refuses the same event after that.
    fn admit(&mut self, event: &HistoryEvent) -> bool {
        !self.shared_paths.contains(&event.path) || self.admitted_ids.insert(event.event_id.clone())
    }
}

impl<'a> PremisEvent<'a> {
    fn of(event: &'a HistoryEvent) -> Self {
        Self {
            id: &event.event_id,
            kind: event_type(event.event),
            time: format!("{:.0}", event.time),
            detail: detail(event),
            outcome: outcome(event),
            notes: notes(event),
            tool: &event.tool,
            person: event.person(),
            objects: object_links(event),
        }
    }
}

fn event_type(kind: EventKind) -> &'static str {
    match kind {
        EventKind::Audit => "fixity check",
        EventKind::Repair => "recovery",
        EventKind::Accept => "message digest calculation",
        EventKind::Retire | EventKind::RetiredMigrated | EventKind::Dispose => "deletion",
        EventKind::MovedTo | EventKind::MovedFrom => "filename change",
        EventKind::MigratedTo | EventKind::MigratedFrom => "migration",
        EventKind::CopiedFrom => "replication",
        EventKind::Inherited
        | EventKind::FoundAt
        | EventKind::Release
        | EventKind::Excuse
        | EventKind::AcceptList => "metadata modification",
    }
}

fn object_links(event: &HistoryEvent) -> Vec<ObjectLink<'_>> {
    let here = event.path.as_str();
    let there = event.other_path.as_deref().unwrap_or_default();
    match event.event {
        EventKind::MovedTo | EventKind::MigratedTo | EventKind::Dispose | EventKind::FoundAt => vec![
            ObjectLink { path: here, role: ObjectRole::Source },
            ObjectLink { path: there, role: ObjectRole::Outcome },
        ],
        EventKind::MovedFrom | EventKind::MigratedFrom | EventKind::CopiedFrom | EventKind::Inherited => {
            vec![
                ObjectLink { path: there, role: ObjectRole::Source },
                ObjectLink { path: here, role: ObjectRole::Outcome },
            ]
        }
        EventKind::Repair if event.other_path.is_some() => vec![
            ObjectLink { path: there, role: ObjectRole::Source },
            ObjectLink { path: here, role: ObjectRole::Outcome },
        ],
        EventKind::Audit
        | EventKind::Repair
        | EventKind::Accept
        | EventKind::Retire
        | EventKind::RetiredMigrated
        | EventKind::Release
        | EventKind::Excuse
        | EventKind::AcceptList => vec![ObjectLink { path: here, role: ObjectRole::Source }],
    }
}

/// The ledger's own name for the event, then the package's identifier and the reason, if they are known.
fn detail(event: &HistoryEvent) -> String {
    let mut parts = vec![event.event.to_string()];
    if let Some(id) = &event.details.id {
        parts.push(format!("identifier {id}"));
    }
    if let Some(reason) = &event.details.reason {
        parts.push(reason.clone());
    }
    if !event.is_recorded {
        parts.push("not entered in a ledger".into());
    }
    parts.join("; ")
}

/// Only an audit can fail. A repair is a success once an audit has confirmed it.
/// Any other event is on record because it was done.
fn outcome(event: &HistoryEvent) -> PremisOutcome {
    if event.event == EventKind::Repair {
        if event.is_confirmed_repair() { PremisOutcome::Success } else { PremisOutcome::Warning }
    } else if event.event != EventKind::Audit {
        PremisOutcome::Success
    } else if event.verdict.is_some_and(Verdict::is_failure) {
        PremisOutcome::Fail
    } else if event.verdict == Some(Verdict::Unverified) {
        PremisOutcome::Warning
    } else {
        PremisOutcome::Success
    }
}

/// One note for the verdict and the coverage, and one for each finding.
fn notes(event: &HistoryEvent) -> Vec<String> {
    let details = &event.details;
    let mut notes = Vec::new();
    if let Some(verdict) = event.verdict {
        notes.push(match (details.verified, details.content) {
            (Some(verified), Some(content)) => {
                format!("{verdict}, {verified} of {content} content members matched a recorded checksum")
            }
            _ => verdict.to_string(),
        });
    }
    for finding in &details.findings {
        notes.push(format!("{}: {}", finding.code.name(), finding.sentence()));
    }
    notes
}
