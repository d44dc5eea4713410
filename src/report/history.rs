//! The history of packages.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    AuditResult, Coverage, Format, Identity, Outcome, Report, Summary,
    csv::{self, cell},
    html, json, premis,
    table::{self, Grid, or_dash},
};
use crate::{
    judge::Judgement,
    ledger::{Details, EventKind, Fate, Past},
    model::{TOOL, Verdict, text},
};

/// One package's history.
#[derive(Clone, Debug, Serialize)]
pub struct History {
    /// Where it is, or last was.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// `present`, `moved`, `migrated`, `removed`, `released` or `unchecked`.
    pub state: &'static str,
    /// Its last verdict.
    pub verdict: Option<Verdict>,
    /// When that was reached.
    pub audited: Option<Timestamp>,
    /// Its size on disk then.
    pub size: u64,
    /// Oldest first, with those that it inherited.
    pub events: Vec<HistoryEvent>,
}

/// One event in a [`History`].
#[derive(Clone, Debug, Serialize)]
pub struct HistoryEvent {
    /// A UUID that every ledger gives this event.
    pub event_id: String,
    /// When it happened.
    pub time: Timestamp,
    /// What happened.
    pub event: EventKind,
    /// Where the package was.
    pub path: String,
    /// The other side of a move or a migration.
    pub other_path: Option<String>,
    /// What an audit concluded.
    pub verdict: Option<Verdict>,
    /// Who ran the command.
    pub user: String,
    /// On which machine.
    pub host: String,
    /// With which version.
    pub tool: String,
    /// The counts, the errors and the reason.
    #[serde(flatten)]
    pub details: Details,
}

/// How a collection has been audited, for the charts of the HTML page.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// A time, whether those audits found a fault, and their number.
    pub(crate) audits: Vec<(Timestamp, bool, u64)>,
    /// For each package that should be present, its last audit.
    pub(crate) last_audits: Vec<Option<Timestamp>>,
}

impl From<Past> for HistoryEvent {
    fn from(Past { event, details, id, user, host, tool, .. }: Past) -> Self {
        let (path, other_path) =
            (text::from_path(&event.path).into(), event.other_path.map(|path| text::from_path(&path).into()));
        let event_id = uuid::Builder::from_custom_bytes(id).into_uuid().to_string();
        Self {
            event_id,
            time: event.time,
            event: event.kind,
            path,
            other_path,
            verdict: event.verdict,
            user,
            host,
            tool,
            details,
        }
    }
}

impl HistoryEvent {
    /// The other path, the reason or the first error, in one line.
    pub fn remark(&self) -> String {
        let more = self
            .details
            .findings
            .len()
            .checked_sub(1)
            .filter(|&more| more > 0)
            .map(|more| format!("and {more} more"));
        let parts = [
            self.other_path.clone(),
            self.details.reason.clone(),
            self.details.findings.first().map(|finding| finding.sentence()),
            more,
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

impl History {
    /// What one run did, as if it were the package's whole history.
    pub(super) fn of_report(report: &Report) -> Self {
        let new_event = |event, time, other_path| HistoryEvent {
            event_id: uuid::Uuid::new_v4().to_string(),
            time,
            event,
            path: report.path_text().into(),
            other_path,
            verdict: report.audit.verdict.filter(|_| event == EventKind::Audit),
            user: whoami::username().unwrap_or_default(),
            host: whoami::hostname().unwrap_or_default(),
            tool: TOOL.into(),
            details: report.details(),
        };
        let audit = report.audit.time.map(|time| new_event(EventKind::Audit, time, None));
        let output = report
            .output()
            .map(|output| &output.path)
            .filter(|_| report.outcome() == Some(Outcome::Repacked));
        let migration = output.zip(report.audit.time).map(|(output, time)| {
            new_event(EventKind::MigratedTo, time, Some(text::from_path(output).into()))
        });
        Self {
            path: report.path.clone(),
            state: "present",
            verdict: report.audit.verdict,
            audited: report.audit.time,
            size: report.identity.size.unwrap_or(0),
            events: audit.into_iter().chain(migration).collect(),
        }
    }

    fn is_present(&self) -> bool {
        self.state == <&str>::from(Fate::Present)
    }

    /// The package as its last audit left it.
    pub fn last_report(&self) -> Report {
        // A zip that has not been audited yet has only its source's audits, which are not about it.
        let last = self.verdict.and(self.events.iter().rfind(|event| event.verdict.is_some()));
        let Details { id, members, content, verified, findings, .. } =
            last.map(|last| last.details.clone()).unwrap_or_default();
        let findings = if self.verdict.is_some_and(Verdict::is_failure) { findings } else { Vec::new() };
        let coverage = content.zip(verified).map(|(content, verified)| Coverage { content, verified });
        Report {
            path: self.path.clone(),
            identity: Identity { size: Some(self.size), id, members, ..Identity::default() },
            audit: AuditResult { time: self.audited, coverage, ..AuditResult::default() },
            ..Report::default()
        }
        .with(Judgement::remembered(self.verdict, findings))
    }
}

impl Report {
    /// What the ledger keeps of it.
    pub(crate) fn details(&self) -> Details {
        const MOST_FINDINGS: usize = 1000;
        let findings =
            self.errors().filter(|error| error.verdict().is_failure()).take(MOST_FINDINGS).cloned().collect();
        Details {
            id: self.identity.id.clone(),
            members: self.identity.members,
            content: self.audit.coverage.map(|coverage| coverage.content),
            verified: self.audit.coverage.map(|coverage| coverage.verified),
            findings,
            reason: None,
        }
    }
}

/// Hands each history to a visitor, in path order. They can be too many to hold, so it may be called again.
pub type Histories<'a> = &'a dyn Fn(&mut dyn FnMut(History) -> io::Result<()>) -> io::Result<()>;

/// Writes histories in any format.
pub fn write_history(
    output: &mut dyn Write,
    format: Format,
    histories: Histories,
    activity: &Activity,
) -> io::Result<()> {
    // Writes each, and sums up those that are present.
    let write_each = |write: &mut dyn FnMut(&History) -> io::Result<()>| {
        let mut summary = Summary::default();
        histories(&mut |history| {
            if history.is_present() {
                summary.add(&history.last_report());
            }
            write(&history)
        })
        .map(|()| summary)
    };
    match format {
        Format::Json => {
            let mut document = json::Document::start(output)?;
            let summary = write_each(&mut |history| document.add(history))?;
            document.finish(&summary)
        }
        Format::Jsonl => histories(&mut |history| json::write_line(output, &history)),
        Format::Html => {
            let mut present = Vec::new();
            let summary = write_each(&mut |history| {
                present.extend(history.is_present().then(|| history.last_report()));
                Ok(())
            })?;
            html::write(output, &present, &summary, activity)
        }
        Format::Premis => premis::write(output, histories),
        Format::Csv => {
            csv::write_header(output, &CSV_COLUMNS)?;
            histories(&mut |history| write_csv(output, &history))
        }
        Format::Table => {
            let summary = write_each(&mut |history| write_table(output, history))?;
            table::write_lines(output, summary.lines())
        }
    }
}

fn write_table(output: &mut dyn Write, history: &History) -> io::Result<()> {
    let zone = jiff::tz::TimeZone::system();
    let row = |event: &HistoryEvent| {
        let time = event.time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string();
        vec![
            String::new(),
            time,
            event.event.to_string(),
            or_dash(event.verdict),
            format!("{}@{}", event.user, event.host),
            event.remark(),
        ]
    };
    let state = if history.is_present() { String::new() } else { format!(" ({})", history.state) };
    table::write_lines(output, [format!("{}{state}", text::from_path(&history.path))])?;
    let rows: Vec<Vec<String>> = history.events.iter().map(row).collect();
    let grid = Grid::new(&[""; 6], &rows);
    rows.iter().try_for_each(|row| grid.write_row(output, row))?;
    writeln!(output)
}

const CSV_COLUMNS: [&str; 14] = [
    "package",
    "time",
    "event",
    "verdict",
    "path",
    "other_path",
    "id",
    "verified",
    "content",
    "user",
    "host",
    "tool",
    "reason",
    "findings",
];

fn write_csv(output: &mut dyn Write, history: &History) -> io::Result<()> {
    for event in &history.events {
        let details = &event.details;
        csv::write_row(
            output,
            &[
                text::from_path(&history.path).into(),
                format!("{:.0}", event.time),
                event.event.to_string(),
                cell(event.verdict),
                event.path.clone(),
                cell(event.other_path.as_ref()),
                cell(details.id.as_ref()),
                cell(details.verified),
                cell(details.content),
                event.user.clone(),
                event.host.clone(),
                event.tool.clone(),
                cell(details.reason.as_ref()),
                csv::findings_cell(&details.findings),
            ],
        )?;
    }
    Ok(())
}
