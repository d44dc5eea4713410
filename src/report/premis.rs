//! PREMIS 3: an object for each package, its fixity checks and migrations, and their agents.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use serde::Serialize;

use super::{Histories, History, HistoryEvent, templates};
use crate::{
    ledger::EventKind,
    model::{Set, Verdict, text},
};

#[derive(Serialize)]
struct Event<'a> {
    id: &'a str,
    kind: &'static str,
    time: String,
    detail: String,
    outcome: &'static str,
    notes: Vec<String>,
    tool: &'a str,
    person: String,
    /// Each with its role.
    objects: Vec<(&'a str, &'static str)>,
}

/// The document is written in parts, so that a long history need not be held.
#[derive(Default, Serialize)]
struct Part<'a> {
    is_first: bool,
    objects: BTreeSet<String>,
    events: Vec<Event<'a>>,
    tools: BTreeSet<String>,
    people: BTreeSet<String>,
    is_last: bool,
}

/// The events of one part.
const PAGE: usize = 4096;

fn person(event: &HistoryEvent) -> String {
    format!("{}@{}", event.user, event.host)
}

fn premis_event(event: &HistoryEvent) -> Event<'_> {
    let (here, there) = (event.path.as_str(), event.other_path.as_deref().unwrap_or_default());
    let (kind, objects) = match event.event {
        EventKind::Audit => ("fixity check", vec![(here, "source")]),
        EventKind::Accept => ("message digest calculation", vec![(here, "source")]),
        EventKind::Retire | EventKind::RetiredMigrated => ("deletion", vec![(here, "source")]),
        EventKind::MovedTo => ("filename change", vec![(here, "source"), (there, "outcome")]),
        EventKind::MovedFrom => ("filename change", vec![(there, "source"), (here, "outcome")]),
        EventKind::Inherited => ("metadata modification", vec![(there, "source"), (here, "outcome")]),
        EventKind::FoundAt => ("metadata modification", vec![(here, "source"), (there, "outcome")]),
        EventKind::Release | EventKind::Excuse | EventKind::AcceptList => {
            ("metadata modification", vec![(here, "source")])
        }
        EventKind::MigratedTo => ("migration", vec![(here, "source"), (there, "outcome")]),
        EventKind::MigratedFrom => ("migration", vec![(there, "source"), (here, "outcome")]),
    };
    let details = &event.details;
    let coverage = details.verified.zip(details.content).map(|(verified, content)| {
        format!(", {verified} of {content} content members matched a recorded checksum")
    });
    let verdict = event.verdict.map(|verdict| format!("{verdict}{}", coverage.unwrap_or_default()));
    Event {
        id: &event.event_id,
        kind,
        time: format!("{:.0}", event.time),
        detail: [
            Some(event.event.to_string()),
            details.id.as_ref().map(|id| format!("identifier {id}")),
            details.reason.clone(),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("; "),
        outcome: match event.verdict.filter(|_| event.event == EventKind::Audit) {
            Some(Verdict::Unverified) => "warning",
            Some(verdict) if verdict.is_failure() => "fail",
            _ => "success",
        },
        notes: verdict
            .into_iter()
            .chain(
                details
                    .findings
                    .iter()
                    .map(|finding| format!("{}: {}", finding.code.name(), finding.sentence())),
            )
            .collect(),
        tool: &event.tool,
        person: person(event),
        objects,
    }
}

fn render(output: &mut dyn Write, part: &Part) -> io::Result<()> {
    templates::render(output, "premis.xml", include_str!("premis.xml"), part)
}

fn render_events(output: &mut dyn Write, events: &mut Vec<HistoryEvent>) -> io::Result<()> {
    if !events.is_empty() {
        render(output, &Part { events: events.iter().map(premis_event).collect(), ..Part::default() })?;
    }
    events.clear();
    Ok(())
}

/// What must be known before the first event is written.
#[derive(Default)]
struct Outline {
    objects: BTreeSet<String>,
    /// From where to where each move and migration went. The ledger notes it at both paths; PREMIS wants it once.
    arrivals: Set<(Option<String>, Option<String>)>,
    /// The paths whose events are also part of another path's history.
    inherited: Set<String>,
}

impl Outline {
    fn add(&mut self, history: &History) {
        let own = text::from_path(&history.path);
        self.objects.insert(own.to_string());
        for event in &history.events {
            if event.path != own {
                self.inherited.insert(event.path.clone());
                self.objects.insert(event.path.clone());
            }
            self.objects.extend(event.other_path.clone());
            if matches!(event.event, EventKind::MovedFrom | EventKind::MigratedFrom) {
                self.arrivals.insert((event.other_path.clone(), Some(event.path.clone())));
            }
        }
    }

    fn is_echo(&self, event: &HistoryEvent) -> bool {
        matches!(event.event, EventKind::MovedTo | EventKind::MigratedTo)
            && self.arrivals.contains(&(Some(event.path.clone()), event.other_path.clone()))
    }
}

pub fn write(output: &mut dyn Write, histories: Histories) -> io::Result<()> {
    let mut outline = Outline::default();
    histories(&mut |history| {
        outline.add(&history);
        Ok(())
    })?;
    let mut objects = std::mem::take(&mut outline.objects);
    if objects.is_empty() {
        // The schema asks for at least one object.
        objects.insert("collection".into());
    }
    render(output, &Part { is_first: true, objects, ..Part::default() })?;
    let (mut last, mut page, mut written) =
        (Part { is_last: true, ..Part::default() }, Vec::new(), Set::default());
    histories(&mut |history| {
        for event in history.events.into_iter().filter(|event| !outline.is_echo(event)) {
            if !outline.inherited.contains(&event.path) || written.insert(event.event_id.clone()) {
                last.tools.insert(event.tool.clone());
                last.people.insert(person(&event));
                page.push(event);
            }
        }
        if page.len() < PAGE { Ok(()) } else { render_events(output, &mut page) }
    })?;
    render_events(output, &mut page)?;
    render(output, &last)
}
