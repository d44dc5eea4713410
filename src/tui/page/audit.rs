//! Verdicts, findings and history in words.

use crate::{
    model::{Finding, Severity},
    report::{History, HistoryEvent},
    tui::{
        Look,
        look::{ACCENT, BAD, DOUBTFUL, MUTED, PLAIN, STRONG},
        state::{Basis, Health, Past, Row},
        text::{Passage, pad, span},
    },
};

const MOST_EVENTS: usize = 500;

/// A row's verdict, with when and on what it was reached.
pub fn standing(row: &Row, past: &Past, look: &Look) -> Passage {
    let report = &row.report;
    let coverage = if row.basis == Basis::Audited { report.audit.coverage } else { past.coverage };
    let matched = coverage.map(|coverage| format!(": {coverage} matched a checksum")).unwrap_or_default();
    let words = match (report.audit.verdict.zip(report.audit.time.map(|time| look.moment(time))), row.health)
    {
        (_, Health::Gone) => "from its path. Press v to learn if it is missing.".into(),
        (None, Health::Unaudited) => "so far. Press v to verify it.".into(),
        (None, _) => "going by its listing. Press v to verify it in full.".into(),
        (Some((verdict, time)), Health::Outdated) => {
            format!("since it was written to. It was {verdict} on {time}; press v.")
        }
        (Some((verdict, time)), health) if health != verdict.into() => {
            format!("going by its listing. It was {verdict} on {time}.")
        }
        (Some((_, time)), _) if row.was_touched_since_audit() => {
            format!("on {time}, and written to since. Press v.")
        }
        (Some((_, time)), _) if row.basis == Basis::Audited => format!("on {time}{matched}"),
        (Some((_, time)), _) => format!("on {time}, says the ledger{matched}"),
    };
    let badge = row.health.badge();
    Passage::new(words, PLAIN).led_by(span(format!("{} ", badge.content), badge.style))
}

/// A finding in full: what, where, the two values and the next step.
pub fn finding(finding: &Finding) -> Vec<Passage> {
    let style = match finding.severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Note => MUTED,
    };
    let subject = finding.member.as_ref().map_or("The package".into(), |member| member.text());
    let heading = Passage::new(subject, STRONG).and(format!("  {}", finding.code.name()), MUTED);
    let values = [
        ("", Some(finding.message.clone())),
        ("record", finding.place()),
        ("expected", finding.expected.clone()),
        ("actual", finding.actual.clone()),
    ];
    [heading.led_by(span(pad(&finding.severity.to_string(), 9), style))]
        .into_iter()
        .chain(
            values
                .into_iter()
                .filter_map(|(label, value)| Some(Passage::new(value?, PLAIN).labelled(label, 8))),
        )
        .chain([Passage::new(finding.code.advice(), ACCENT).labelled("next", 8)])
        .collect()
}

fn event(event: &HistoryEvent, look: &Look) -> Vec<Passage> {
    let mut heading = Passage::new(pad(&event.event.to_string(), 17), STRONG);
    heading.body.extend(event.verdict.map(|verdict| Health::from(verdict).badge()));
    let by =
        format!("{}by {} on {}", if event.verdict.is_some() { "  " } else { "" }, event.user, event.host);
    let remark = Some(event.remark()).filter(|remark| !remark.is_empty());
    let remark = remark.map(|remark| Passage::new(remark, PLAIN).labelled("", 17));
    [heading.and(by, MUTED).labelled(&look.moment(event.time), 17)].into_iter().chain(remark).collect()
}

/// Newest first.
pub fn history(history: &History, look: &Look) -> Vec<Passage> {
    let more = (history.events.len() > MOST_EVENTS)
        .then(|| Passage::new("`fonds history` has the earlier ones.", MUTED));
    history.events.iter().rev().take(MOST_EVENTS).flat_map(|past| event(past, look)).chain(more).collect()
}
