//! Verdicts, findings and history are put into words here. A verdict always comes with when it was reached
//! and with what it rests on, so that an old verdict cannot be taken for a fresh one.

use crate::{
    model::{Finding, Severity},
    report::{History, HistoryEvent},
    tui::{
        look::Look,
        passage::Passage,
        state::{Health, LedgerHistory, PackageRow},
        style::{ACCENT, BAD, DOUBTFUL, MUTED, PLAIN, STRONG},
        text::{pad, span},
    },
};

const MOST_EVENTS: usize = 500;
const FINDING_LABEL_WIDTH: usize = 8;
const EVENT_TIME_WIDTH: usize = 17;
const EVENT_NAME_WIDTH: usize = 17;

/// Returns a sentence that starts with a row's health, and goes on to say when and how that was found.
pub fn verdict_sentence(row: &PackageRow, history: &LedgerHistory, look: &Look) -> Passage {
    let badge = row.health.badge();
    let lead = span(format!("{} ", badge.content), badge.style);
    Passage::new(words_after_health(row, history, look), PLAIN).led_by(lead)
}

fn words_after_health(row: &PackageRow, history: &LedgerHistory, look: &Look) -> String {
    if row.health == Health::Gone {
        return "from its path. Press v to learn if it is missing.".into();
    }
    let audit = &row.report.audit;
    let (Some(verdict), Some(time)) = (audit.verdict, audit.time) else {
        return match row.health {
            Health::Unaudited => "so far. Press v to verify it.".into(),
            _ => "going by its listing. Press v to verify it in full.".into(),
        };
    };
    let time = look.date_and_time(time);
    if row.health == Health::Outdated {
        return format!("since it was written to. It was {verdict} on {time}; press v.");
    }
    if row.health != Health::from(verdict) {
        return format!("going by its listing. It was {verdict} on {time}.");
    }
    if row.was_touched_since_audit() {
        return format!("on {time}, and written to since. Press v.");
    }

    let mut words = format!("on {time}");
    let mut coverage = audit.coverage;
    if !row.was_audited_in_this_run() {
        words += ", says the ledger";
        coverage = history.coverage;
    }
    if let Some(coverage) = coverage {
        words += &format!(": {coverage} matched a checksum");
    }
    words
}

/// Writes a finding in full: what was found and where, the expected and the actual value, and the next step.
pub fn finding(finding: &Finding) -> Vec<Passage> {
    let mut passages = vec![finding_heading(finding), finding_detail("", &finding.message)];
    if let Some(place) = finding.place() {
        passages.push(finding_detail("record", &place));
    }
    if let Some(expected) = &finding.expected {
        passages.push(finding_detail("expected", expected));
    }
    if let Some(actual) = &finding.actual {
        passages.push(finding_detail("actual", actual));
    }
    passages.push(Passage::new(finding.code.advice(), ACCENT).labelled("next", FINDING_LABEL_WIDTH));
    passages
}

fn finding_heading(finding: &Finding) -> Passage {
    let style = match finding.severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Note => MUTED,
    };
    let severity = span(pad(&finding.severity.to_string(), FINDING_LABEL_WIDTH + 1), style);
    let subject = match &finding.member {
        Some(member) => member.text(),
        None => "The package".into(),
    };
    Passage::new(subject, STRONG).and(format!("  {}", finding.code.name()), MUTED).led_by(severity)
}

fn finding_detail(label: &str, value: &str) -> Passage {
    Passage::new(value, PLAIN).labelled(label, FINDING_LABEL_WIDTH)
}

/// Writes the events of a package's history, newest first.
pub fn history(history: &History, look: &Look) -> Vec<Passage> {
    let mut passages = Vec::new();
    for event in history.events.iter().rev().take(MOST_EVENTS) {
        passages.push(event_heading(event, look));
        let remark = event.remark();
        if !remark.is_empty() {
            passages.push(Passage::new(remark, PLAIN).labelled("", EVENT_TIME_WIDTH));
        }
    }
    if history.events.len() > MOST_EVENTS {
        passages.push(Passage::new("`fonds history` has the earlier ones.", MUTED));
    }
    passages
}

fn event_heading(event: &HistoryEvent, look: &Look) -> Passage {
    let mut heading = Passage::new(pad(&event.event.to_string(), EVENT_NAME_WIDTH), STRONG);
    let mut gap = "";
    if let Some(verdict) = event.verdict {
        heading.body.push(Health::from(verdict).badge());
        gap = "  ";
    }
    let author = format!("{gap}by {} on {}", event.user, event.host);
    heading.and(author, MUTED).labelled(&look.date_and_time(event.time), EVENT_TIME_WIDTH)
}
