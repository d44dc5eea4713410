//! `fonds history` writes its histories in any format. A ledger can be larger than memory, so each history
//! is written and dropped before the next is read. The HTML page keeps only the last report of each package.
//! The summary counts only the packages that are still expected.

use std::io::{self, Write};

use jiff::tz::TimeZone;

use super::{
    activity::Activity,
    csv::{self, or_empty},
    format::Format,
    grid::{Grid, GridColumn, or_dash},
    history::{History, HistoryEvent, HistorySource},
    html,
    json::{self, JsonDocument},
    premis,
    summary::Summary,
    table,
};
use crate::model::text;

const TABLE_COLUMNS: [GridColumn; 6] = [GridColumn::UNTITLED; 6];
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

/// Writes all the histories of a source. Only the HTML page uses `activity`.
pub fn write_history(
    output: &mut dyn Write,
    format: Format,
    for_each_history: HistorySource,
    activity: &Activity,
) -> io::Result<()> {
    match format {
        // The command line refuses metrics for `history`.
        Format::Table | Format::Prometheus => write_table(output, for_each_history),
        Format::Json => write_json(output, for_each_history),
        Format::Jsonl => for_each_history(&mut |history| json::write_line(output, &history)),
        Format::Csv => write_csv(output, for_each_history),
        Format::Html => write_html(output, for_each_history, activity),
        Format::Premis => premis::write(output, for_each_history),
    }
}

fn count_if_present(summary: &mut Summary, history: &History) {
    if history.is_present() {
        summary.add(&history.last_report());
    }
}

fn write_json(output: &mut dyn Write, for_each_history: HistorySource) -> io::Result<()> {
    let mut document = JsonDocument::start(output)?;
    let mut summary = Summary::default();
    for_each_history(&mut |history| {
        count_if_present(&mut summary, &history);
        document.add(&history)
    })?;
    document.finish(&summary)
}

fn write_html(
    output: &mut dyn Write,
    for_each_history: HistorySource,
    activity: &Activity,
) -> io::Result<()> {
    let mut reports = Vec::new();
    let mut summary = Summary::default();
    for_each_history(&mut |history| {
        if history.is_present() {
            let report = history.last_report();
            summary.add(&report);
            reports.push(report);
        }
        Ok(())
    })?;
    html::write(output, &reports, &summary, activity)
}

fn write_table(output: &mut dyn Write, for_each_history: HistorySource) -> io::Result<()> {
    let mut summary = Summary::default();
    for_each_history(&mut |history| {
        count_if_present(&mut summary, &history);
        write_table_section(output, &history)
    })?;
    table::write_lines(output, &summary.lines())
}

/// Writes a package's path, a row for each of its events, and an empty line.
fn write_table_section(output: &mut dyn Write, history: &History) -> io::Result<()> {
    let path = text::from_path(&history.path);
    if history.is_present() {
        table::write_line(output, &path)?;
    } else {
        table::write_line(output, &format!("{path} ({})", history.state))?;
    }
    let zone = TimeZone::system();
    let rows: Vec<Vec<String>> = history.events.iter().map(|event| table_row(event, &zone)).collect();
    Grid::fitted(&TABLE_COLUMNS, &rows).write_rows(output, &rows)?;
    writeln!(output)
}

fn table_row(event: &HistoryEvent, zone: &TimeZone) -> Vec<String> {
    let local_time = event.time.to_zoned_datetime(zone.clone());
    vec![
        // The empty first cell indents the row.
        String::new(),
        local_time.strftime("%Y-%m-%d %H:%M:%S %Z").to_string(),
        event.event.to_string(),
        or_dash(event.verdict),
        event.person(),
        event.remark(),
    ]
}

fn write_csv(output: &mut dyn Write, for_each_history: HistorySource) -> io::Result<()> {
    csv::write_header(output, &CSV_COLUMNS)?;
    for_each_history(&mut |history| {
        for event in &history.events {
            csv::write_row(output, &csv_row(&history, event))?;
        }
        Ok(())
    })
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
    ]
}
