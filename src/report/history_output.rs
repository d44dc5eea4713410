//! `fonds history` writes its histories in any format. A ledger can be larger than memory, so each history
//! is written and dropped before the next is read. The HTML page keeps only what it needs of each.
//! The summary counts only the packages that are still expected.
//!
//! A period leaves out the other events, and the packages that then have none. It never changes a package's
//! verdict, so that an old pass cannot hide a later failure.

use std::io::{self, Write};

use super::{
    activity::Activity,
    csv::{self, or_empty},
    format::Format,
    history::{History, HistoryEvent, HistorySource},
    history_table::HistoryTable,
    history_totals::HistoryTotals,
    html::history_page::HistoryPage,
    json::{self, JsonDocument},
    package::Report,
    premis::write_premis,
};
use crate::model::{Period, text};

const CSV_COLUMNS: [&str; 15] = [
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
    "event_id",
];

#[derive(Clone, Copy)]
pub struct HistoryOptions {
    pub format: Format,
    pub period: Period,
    /// This is `None` unless the output is a terminal.
    pub terminal_width: Option<usize>,
}

/// Writes the histories of a source. Only the HTML page uses `activity`.
pub fn write_history(
    output: &mut dyn Write,
    options: HistoryOptions,
    source: HistorySource,
    activity: &Activity,
) -> io::Result<()> {
    let histories = LimitedHistories { source, period: options.period };
    match options.format {
        // The command line refuses metrics for `history`.
        Format::Table | Format::Prometheus => {
            let mut table = HistoryTable::new(output, options.terminal_width);
            let totals = histories.for_each(|history, _| table.add(&history))?;
            table.finish(&totals, options.period)
        }
        Format::Json => {
            let mut document = JsonDocument::start(output)?;
            let totals = histories.for_each(|history, _| document.add(&history))?;
            document.finish(&totals.summary)
        }
        Format::Jsonl => histories.for_each(|history, _| json::write_line(output, &history)).map(drop),
        Format::Csv => write_csv(output, &histories),
        Format::Html => {
            let mut page = HistoryPage::default();
            let totals = histories.for_each(|history, last_report| {
                page.add(&history, last_report);
                Ok(())
            })?;
            page.write(output, &totals, options.period, activity)
        }
        Format::Premis => {
            write_premis(output, &|visit| histories.for_each(|history, _| visit(history)).map(drop))
        }
    }
}

/// The histories of a source, with only the events of a period.
struct LimitedHistories<'a> {
    source: HistorySource<'a>,
    period: Period,
}

impl LimitedHistories<'_> {
    /// Visits each history, with its package's last report if that is still expected.
    fn for_each(
        &self,
        mut visit: impl FnMut(History, Option<Report>) -> io::Result<()>,
    ) -> io::Result<HistoryTotals> {
        let mut totals = HistoryTotals::default();
        (self.source)(&mut |mut history| {
            if !history.events.iter().any(|event| self.period.contains(event.time)) {
                return Ok(());
            }
            let last_report = history.is_present().then(|| history.last_report());
            match &last_report {
                Some(report) => totals.summary.add(report),
                None => totals.add_departed(&history),
            }
            history.events.retain(|event| self.period.contains(event.time));
            visit(history, last_report)
        })?;
        Ok(totals)
    }
}

fn write_csv(output: &mut dyn Write, histories: &LimitedHistories) -> io::Result<()> {
    csv::write_header(output, &CSV_COLUMNS)?;
    histories.for_each(|history, _| {
        for event in &history.events {
            csv::write_row(output, &csv_row(&history, event))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn csv_row(history: &History, event: &HistoryEvent) -> [String; CSV_COLUMNS.len()] {
    let details = &event.details;
    [
        text::from_path(&history.path).into(),
        format!("{:.0}", event.time),
        event.event.to_string(),
        or_empty(event.verdict),
        event.path.clone(),
        or_empty(event.other_path.as_ref()),
        or_empty(details.id.as_ref()),
        or_empty(details.verified),
        or_empty(details.content),
        event.user.clone(),
        event.host.clone(),
        event.tool.clone(),
        or_empty(details.reason.as_ref()),
        csv::findings_cell(&details.findings),
        event.event_id.clone(),
    ]
}
