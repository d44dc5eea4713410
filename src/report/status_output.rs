//! `fonds status` writes its rows as a table, JSON, JSON Lines, CSV or an HTML page, or its totals as metrics.

use std::io::{self, Write};

use jiff::tz::TimeZone;

use super::{
    activity::Activity,
    csv::{self, or_empty},
    format::Format,
    grid::{Grid, GridColumn, or_dash},
    html::status_page,
    json, prometheus,
    status::{CollectionStatus, PackageStatus},
    table,
};
use crate::model::text;

const TABLE_COLUMNS: [GridColumn; 6] = [
    GridColumn::left("VERDICT"),
    GridColumn::left("AUDITED"),
    GridColumn::right("COPIES"),
    GridColumn::right("SIZE"),
    GridColumn::left("ATTENTION"),
    GridColumn::left("PACKAGE"),
];
const CSV_COLUMNS: [&str; 8] =
    ["path", "loose", "size", "verdict", "audited", "copies", "attention", "next_step"];

/// Writes a status to `output`. If a format of rows has no place for the summary, that goes to `summary_output`.
/// Only the HTML page uses `activity`.
pub fn write_status(
    output: &mut dyn Write,
    format: Format,
    status: &CollectionStatus,
    activity: &Activity,
    summary_output: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Json => json::write_document(output, &status.packages, &status.summary)?,
        Format::Jsonl => {
            for row in &status.packages {
                json::write_line(output, row)?;
            }
        }
        Format::Csv => {
            csv::write_header(output, &CSV_COLUMNS)?;
            for row in &status.packages {
                csv::write_row(output, &csv_row(row))?;
            }
        }
        Format::Html => status_page::write(output, status, activity)?,
        Format::Prometheus => prometheus::write(output, &status.summary)?,
        // The command line refuses PREMIS for `status`.
        Format::Table | Format::Premis => write_table(output, status)?,
    }
    if matches!(format, Format::Jsonl | Format::Csv) {
        output.flush()?;
        table::write_aside(summary_output, &status.summary.lines());
    }
    Ok(())
}

fn write_table(output: &mut dyn Write, status: &CollectionStatus) -> io::Result<()> {
    if !status.packages.is_empty() {
        let zone = TimeZone::system();
        let rows: Vec<Vec<String>> = status.packages.iter().map(|row| table_row(row, &zone)).collect();
        let grid = Grid::fitted(&TABLE_COLUMNS, &rows);
        grid.write_headings(output)?;
        grid.write_rows(output, &rows)?;
        writeln!(output)?;
    }
    table::write_lines(output, &status.summary.lines())
}

fn table_row(row: &PackageStatus, zone: &TimeZone) -> Vec<String> {
    let day = row.audited.map(|time| zone.to_datetime(time).date().to_string());
    vec![
        or_dash(row.verdict),
        day.unwrap_or_else(|| "never".into()),
        row.copies.to_string(),
        or_dash(row.size.map(text::size)),
        if row.attention.is_empty() { "-".into() } else { row.attention_joined_by(",") },
        text::from_path(&row.path).into(),
    ]
}

fn csv_row(row: &PackageStatus) -> [String; CSV_COLUMNS.len()] {
    [
        text::from_path(&row.path).into(),
        row.is_loose.to_string(),
        or_empty(row.size),
        or_empty(row.verdict),
        or_empty(row.audited.map(|time| format!("{time:.0}"))),
        row.copies.to_string(),
        row.attention_joined_by(" "),
        or_empty(row.attention.first().map(|concern| concern.advice())),
    ]
}
