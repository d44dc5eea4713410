//! A [`History`] is what the ledger remembers of one package: where it stands, and every event that led there.
//! A history can be turned into the report of its last audit, and one run's report into a short history,
//! so that the HTML and PREMIS writers each serve both `fonds history` and the jobs.

use std::{io, path::PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::package::{AuditResult, Coverage, Identity, Report};
use crate::{
    judge::Judgement,
    ledger::{Details, EventKind, Fate, RecordedEvent},
    model::{Outcome, TOOL, Verdict, text},
};

/// One package's history.
#[derive(Clone, Debug, Serialize)]
pub struct History {
    /// Where the package is, or last was.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// Whether the package is still expected at that path, and if not, why not.
    pub state: Fate,
    /// The package's last verdict.
    pub verdict: Option<Verdict>,
    /// When that verdict was reached.
    pub audited: Option<Timestamp>,
    /// The package's size on disk at that time.
    pub size: u64,
    /// The package's events, oldest first. They include those that it inherited.
    pub events: Vec<HistoryEvent>,
}

/// One event in a [`History`].
#[derive(Clone, Debug, Serialize)]
pub struct HistoryEvent {
    /// A UUID, which is the same in every ledger that holds the event.
    pub event_id: String,
    /// When the event happened.
    pub time: Timestamp,
    /// What happened.
    pub event: EventKind,
    /// Where the package was.
    pub path: String,
    /// The other side of a move or a migration.
    pub other_path: Option<String>,
    /// What an audit concluded.
    pub verdict: Option<Verdict>,
    /// The user who ran the command.
    pub user: String,
    /// The machine on which the command ran.
    pub host: String,
    /// The program that ran, with its version.
    pub tool: String,
    /// The counts, the errors and the reason.
    #[serde(flatten)]
    pub details: Details,
}

/// Takes one history after another.
pub type HistoryVisitor<'a> = &'a mut dyn FnMut(History) -> io::Result<()>;

/// Hands each history to a visitor, in path order. The histories can be too many to hold in memory,
/// so a writer that needs two passes calls the source twice.
pub type HistorySource<'a> = &'a dyn Fn(HistoryVisitor) -> io::Result<()>;

impl From<RecordedEvent> for HistoryEvent {
    fn from(past: RecordedEvent) -> Self {
        let event = past.event;
        Self {
            event_id: uuid::Builder::from_custom_bytes(past.id).into_uuid().to_string(),
            time: event.time,
            event: event.kind,
            path: text::from_path(&event.path).into(),
            other_path: event.other_path.map(|path| text::from_path(&path).into()),
            verdict: event.verdict,
            user: past.user,
            host: past.host,
            tool: past.tool,
            details: past.details,
        }
    }
}

impl HistoryEvent {
    /// An event of this run, with a new identifier. It has no verdict and no other path.
    fn of_this_run(kind: EventKind, time: Timestamp, report: &Report) -> Self {
        Self {
            event_id: uuid::Uuid::new_v4().to_string(),
            time,
            event: kind,
            path: report.path_text().into(),
            other_path: None,
            verdict: None,
            user: whoami::username().unwrap_or_default(),
            host: whoami::hostname().unwrap_or_default(),
            tool: TOOL.into(),
            details: report.details(),
        }
    }

    /// Who ran the command, as `user@host`.
    pub(super) fn person(&self) -> String {
        format!("{}@{}", self.user, self.host)
    }

    /// The other path, the reason and the first error, as far as the event has them, in one line.
    pub fn remark(&self) -> String {
        let mut parts = Vec::new();
        if let Some(other_path) = &self.other_path {
            parts.push(other_path.clone());
        }
        if let Some(reason) = &self.details.reason {
            parts.push(reason.clone());
        }
        if let Some((first, others)) = self.details.findings.split_first() {
            parts.push(first.sentence());
            if !others.is_empty() {
                parts.push(format!("and {} more", others.len()));
            }
        }
        parts.join("; ")
    }
}

impl History {
    /// What one run did, as if it were the package's whole history.
    pub(super) fn of_report(report: &Report) -> Self {
        let mut events = Vec::new();
        if let Some(time) = report.audit.time {
            if report.outcome() == Some(Outcome::Repaired) {
                // The row's findings say what was wrong, and where the bytes came from.
                let mut repair = HistoryEvent::of_this_run(EventKind::Repair, time, report);
                repair.details.findings = report.findings.clone();
                events.push(repair);
            }
            let audit = HistoryEvent::of_this_run(EventKind::Audit, time, report);
            events.push(HistoryEvent { verdict: report.audit.verdict, ..audit });
            if report.outcome() == Some(Outcome::Disposed) {
                let other_path = report.output().map(|kept| text::from_path(&kept.path).into());
                let disposal = HistoryEvent::of_this_run(EventKind::Dispose, time, report);
                events.push(HistoryEvent { other_path, ..disposal });
            }
            if report.outcome() == Some(Outcome::Repacked)
                && let Some(zip) = report.output()
            {
                let migration = HistoryEvent::of_this_run(EventKind::MigratedTo, time, report);
                events
                    .push(HistoryEvent { other_path: Some(text::from_path(&zip.path).into()), ..migration });
            }
        }
        Self {
            path: report.path.clone(),
            state: Fate::Present,
            verdict: report.audit.verdict,
            audited: report.audit.time,
            size: report.identity.size.unwrap_or(0),
            events,
        }
    }

    pub(super) fn is_present(&self) -> bool {
        self.state == Fate::Present
    }

    /// The event that gave the package its last verdict.
    fn last_audit(&self) -> Option<&HistoryEvent> {
        match self.verdict {
            Some(_) => self.events.iter().rfind(|event| event.verdict.is_some()),
            // A zip that has not been audited yet has only its source's audits, which are not about the zip.
            None => None,
        }
    }

    /// The package as its last audit left it.
    pub fn last_report(&self) -> Report {
        let details = self.last_audit().map(|audit| audit.details.clone()).unwrap_or_default();
        let coverage = match (details.content, details.verified) {
            (Some(content), Some(verified)) => Some(Coverage { content, verified }),
            _ => None,
        };
        let has_failed = self.verdict.is_some_and(Verdict::is_failure);
        let findings = if has_failed { details.findings } else { Vec::new() };
        let report = Report {
            path: self.path.clone(),
            identity: Identity {
                size: Some(self.size),
                id: details.id,
                members: details.members,
                ..Identity::default()
            },
            audit: AuditResult { time: self.audited, coverage, ..AuditResult::default() },
            ..Report::default()
        };
        report.with(Judgement::remembered(self.verdict, findings))
    }
}
