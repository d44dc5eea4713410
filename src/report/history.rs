//! A [`History`] is what the ledger remembers of one package: where it stands, and every event that led there.
//! A history can be turned into the report of its last audit, and one run's report into events, so that the
//! HTML and PREMIS writers each serve both `fonds history` and the jobs.

use std::{
    io,
    path::{Path, PathBuf},
};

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
    /// The ledger notes a move or a migration at both of its paths. A departure has the other entry here.
    #[serde(skip)]
    pub(super) arrival: Option<Box<HistoryEvent>>,
    /// For a repair, the verdict of the audit that followed it.
    #[serde(skip)]
    pub(super) verdict_afterwards: Option<Verdict>,
    /// Whether a ledger holds the event.
    #[serde(skip)]
    pub(super) is_recorded: bool,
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
            arrival: past.arrival.map(|arrival| Box::new(Self::from(*arrival))),
            verdict_afterwards: past.verdict_afterwards,
            is_recorded: true,
        }
    }
}

impl HistoryEvent {
    /// The events that a report tells of, where no ledger has them. The keys are those of the package and its output.
    pub(crate) fn all_of_report(report: &Report, key: &Path, output_key: Option<&Path>) -> Vec<Self> {
        let Some(time) = report.audit.time else { return Vec::new() };
        let event = |kind, path: &Path, other_path: Option<&Path>| Self {
            event_id: uuid::Uuid::new_v4().to_string(),
            time,
            event: kind,
            path: text::from_path(path).into(),
            other_path: other_path.map(|path| text::from_path(path).into()),
            verdict: None,
            user: whoami::username().unwrap_or_default(),
            host: whoami::hostname().unwrap_or_default(),
            tool: TOOL.into(),
            details: report.details(),
            arrival: None,
            verdict_afterwards: None,
            is_recorded: false,
        };
        let audit = Self { verdict: report.audit.verdict, ..event(EventKind::Audit, key, None) };
        match (report.outcome(), output_key) {
            (Some(Outcome::Repaired), _) => {
                // The row's findings say what was wrong, and where the bytes came from.
                let mut repair = event(EventKind::Repair, key, None);
                repair.details.findings = report.findings.clone();
                repair.verdict_afterwards = audit.verdict;
                vec![repair, audit]
            }
            (Some(Outcome::Disposed), Some(kept)) => vec![audit, event(EventKind::Dispose, key, Some(kept))],
            (Some(Outcome::Repacked), Some(zip)) => {
                vec![audit, event(EventKind::MigratedFrom, zip, Some(key))]
            }
            (Some(Outcome::Copied), Some(copy)) => vec![audit, event(EventKind::CopiedFrom, copy, Some(key))],
            _ => vec![audit],
        }
    }

    /// Who ran the command, as `user@host`.
    pub(super) fn person(&self) -> String {
        format!("{}@{}", self.user, self.host)
    }

    /// A repair is entered as it begins, so it has worked only if the audit that follows finds the package whole.
    pub(super) fn is_confirmed_repair(&self) -> bool {
        self.verdict_afterwards > Some(Verdict::Changed)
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
    /// Some events of a path, without a word on where it stands.
    pub(crate) fn of_events(path: PathBuf, events: Vec<HistoryEvent>) -> Self {
        Self { path, state: Fate::Present, verdict: None, audited: None, size: 0, events }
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
