//! PREMIS 3: an object for each package, its fixity checks and migrations, and their agents.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use serde::Serialize;

use super::{Chronicle, Happening, templates};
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

#[derive(Serialize)]
struct Document<'a> {
    objects: BTreeSet<&'a str>,
    events: Vec<Event<'a>>,
    tools: BTreeSet<&'a str>,
    people: BTreeSet<String>,
}

fn event(happening: &Happening) -> Event<'_> {
    let (here, there) = (happening.path.as_str(), happening.other_path.as_deref().unwrap_or_default());
    let (kind, objects) = match happening.event {
        EventKind::Audit => ("fixity check", vec![(here, "source")]),
        EventKind::Accept => ("message digest calculation", vec![(here, "source")]),
        EventKind::Retire | EventKind::RetiredMigrated => ("deletion", vec![(here, "source")]),
        EventKind::MovedTo => ("filename change", vec![(here, "source"), (there, "outcome")]),
        EventKind::MovedFrom => ("filename change", vec![(there, "source"), (here, "outcome")]),
        EventKind::MigratedTo => ("migration", vec![(here, "source"), (there, "outcome")]),
        EventKind::MigratedFrom => ("migration", vec![(there, "source"), (here, "outcome")]),
    };
    let details = &happening.details;
    let coverage = details.verified.zip(details.content).map(|(verified, content)| {
        format!(", {verified} of {content} content members matched a recorded checksum")
    });
    let verdict = happening.verdict.map(|verdict| format!("{verdict}{}", coverage.unwrap_or_default()));
    Event {
        id: &happening.event_id,
        kind,
        time: format!("{:.0}", happening.time),
        detail: [
            Some(happening.event.to_string()),
            details.id.as_ref().map(|id| format!("identifier {id}")),
            details.reason.clone(),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("; "),
        outcome: match happening.verdict.filter(|_| happening.event == EventKind::Audit) {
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
        tool: &happening.tool,
        person: format!("{}@{}", happening.user, happening.host),
        objects,
    }
}

pub fn write(output: &mut dyn Write, chronicles: &[Chronicle]) -> io::Result<()> {
    let happenings = || chronicles.iter().flat_map(|chronicle| &chronicle.events);
    // The ledger notes a move or a migration at both paths; PREMIS wants it once.
    let arrivals = happenings()
        .filter(|happening| matches!(happening.event, EventKind::MovedFrom | EventKind::MigratedFrom));
    let arrivals: Set<(Option<&String>, Option<&String>)> =
        arrivals.map(|arrival| (arrival.other_path.as_ref(), Some(&arrival.path))).collect();
    let is_echo = |happening: &Happening| {
        matches!(happening.event, EventKind::MovedTo | EventKind::MigratedTo)
            && arrivals.contains(&(Some(&happening.path), happening.other_path.as_ref()))
    };
    let mut seen = Set::default();
    let events: Vec<Event> = happenings()
        .filter(|happening| !is_echo(happening) && seen.insert(&happening.event_id))
        .map(event)
        .collect();
    let paths: Vec<_> = chronicles.iter().map(|chronicle| text::from_path(&chronicle.path)).collect();
    let mut objects: BTreeSet<&str> = events
        .iter()
        .flat_map(|event| &event.objects)
        .map(|(path, _)| *path)
        .chain(paths.iter().map(|path| &**path))
        .collect();
    if objects.is_empty() {
        // The schema asks for at least one object.
        objects.insert("collection");
    }
    let document = Document {
        objects,
        tools: events.iter().map(|event| event.tool).collect(),
        people: events.iter().map(|event| event.person.clone()).collect(),
        events,
    };
    templates::render(output, "premis.xml", include_str!("premis.xml"), document)
}
