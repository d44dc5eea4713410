//! `fonds status` writes its rows as a table, JSON, JSON Lines, CSV or an HTML page, or its totals as metrics.

use std::io::{self, Write};

use jiff::tz::TimeZone;

use super::{
    activity::Activity,
    attention::{Attention, Problem},
    common_root::CommonRoot,
    csv::{self, or_empty},
    format::Format,
    grid::{Grid, GridColumn, or_dash},
    html::status_page,
    json, left_out,
    next_step::{Operands, steps_for_concern},
    presentation::{Presentation, write_prepared},
    prometheus,
    status::{CollectionStatus, PackageStatus, StatusSummary},
    table,
};
use crate::{
    judge::Concern,
    model::{Verdict, text},
};

const TABLE_COLUMNS: [GridColumn; 6] = [
    GridColumn::left("VERDICT"),
    GridColumn::left("AUDITED").optional(2),
    GridColumn::right("COPIES").optional(3),
    GridColumn::right("SIZE").optional(1),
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
    presentation: &Presentation,
    status: &CollectionStatus,
    activity: &Activity,
    summary_output: &mut dyn Write,
) -> io::Result<()> {
    let is_wanted = |row: &&PackageStatus| !presentation.only_problems || !row.attention.is_empty();
    let rows: Vec<&PackageStatus> = status.packages.iter().filter(is_wanted).collect();
    match format {
        Format::Json => json::write_document(output, &rows, &status.summary)?,
        Format::Jsonl => {
            for row in &rows {
                json::write_line(output, row)?;
            }
        }
        Format::Csv => {
            csv::write_header(output, &CSV_COLUMNS)?;
            for row in &rows {
                csv::write_row(output, &csv_row(row))?;
            }
        }
        Format::Html => status_page::write(output, status, activity, presentation.only_problems)?,
        Format::Prometheus => prometheus::write(output, &status.summary)?,
        // The command line refuses PREMIS for `status`.
        Format::Table | Format::Premis => write_table(output, &rows, &status.summary, presentation)?,
    }
    if matches!(format, Format::Jsonl | Format::Csv) {
        output.flush()?;
        table::write_aside(summary_output, &status.summary.lines());
    }
    Ok(())
}

fn write_table(
    output: &mut dyn Write,
    rows: &[&PackageStatus],
    summary: &StatusSummary,
    presentation: &Presentation,
) -> io::Result<()> {
    if presentation.is_silent_at(summary.exit_status()) {
        return Ok(());
    }
    let root = CommonRoot::above(rows.iter().map(|row| row.path.as_path()), presentation);
    if !rows.is_empty() {
        let zone = TimeZone::system();
        let cells: Vec<Vec<String>> =
            rows.iter().map(|row| table_row(row, &root, &zone, presentation)).collect();
        let grid = Grid::fitted(&TABLE_COLUMNS, &cells).within(presentation.width);
        write_prepared(output, root.heading("In ", presentation).as_slice())?;
        grid.write_headings(output)?;
        grid.write_rows(output, &cells)?;
        writeln!(output)?;
    }
    let mut attention = Attention::new(summary.paths.iter().map(|named| named.path.clone()).collect());
    for problem in rows.iter().filter_map(|row| problem_of(row)) {
        attention.add(problem);
    }
    let summary_lines = presentation.sentences(&summary.table_lines(presentation));
    write_prepared(output, &left_out::each_if_verbose(&summary.passed_over, presentation))?;
    write_prepared(output, &attention.lines(&root, &summary_lines, presentation))?;
    write_prepared(output, &summary_lines)
}

fn problem_of(row: &PackageStatus) -> Option<Problem> {
    let &concern = row.attention.first()?;
    let label = match row.verdict {
        Some(verdict) if concern == Concern::Failed && verdict.is_failure() => verdict.to_string(),
        _ => concern.to_string(),
    };
    Some(Problem {
        path: row.path.clone(),
        label,
        status: row.exit_status(),
        // Too few copies of a sound package matter less than any failure.
        verdict: row.verdict.or(Some(Verdict::Intact)),
        cause: None,
        steps: steps_for_concern(concern, row.verdict),
        operands: Operands::of(&row.path),
    })
}

fn table_row(
    row: &PackageStatus,
    root: &CommonRoot,
    zone: &TimeZone,
    presentation: &Presentation,
) -> Vec<String> {
    let day = row.audited.map(|time| zone.to_datetime(time).date().to_string());
    // On a terminal, the lesser reasons would take the room of the names.
    let attention = if row.attention.is_empty() || (presentation.width.is_some() && !presentation.is_verbose)
    {
        or_dash(row.attention.first())
    } else {
        row.attention_joined_by(",")
    };
    vec![
        or_dash(row.verdict),
        day.unwrap_or_else(|| "never".into()),
        row.copies.to_string(),
        or_dash(row.size.map(text::size)),
        attention,
        root.name_of(&row.path),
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
