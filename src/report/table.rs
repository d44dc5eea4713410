//! The table is the format for people. Here are its plain lines, and the table of `fonds list`.
//! Every text from a package is escaped, so that it cannot drive the terminal.

use std::io::{self, Write};

use super::{
    common_root::CommonRoot,
    finding_lines::FindingLines,
    grid::{Grid, GridColumn, joined, or_dash},
    left_out,
    package::Report,
    presentation::{INDENT, Presentation, write_prepared},
    summary::Summary,
};
use crate::model::text;

const LIST_COLUMNS: [GridColumn; 6] = [
    GridColumn::left("PACKAGE"),
    GridColumn::left("TYPE").optional(1),
    GridColumn::right("SIZE").optional(4),
    GridColumn::left("STANDARDS").optional(3),
    GridColumn::left("ID").optional(2),
    GridColumn::left("TITLE"),
];

/// Writes one line, escaped.
pub fn write_line(output: &mut dyn Write, line: &str) -> io::Result<()> {
    writeln!(output, "{}", text::printable(line))
}

pub fn write_lines(output: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    for line in lines {
        write_line(output, line)?;
    }
    Ok(())
}

/// Writes a summary beside a report whose format has no place for one.
/// A failure is ignored, because the report is whole even if nobody reads the summary.
pub fn write_aside(summary_output: &mut dyn Write, lines: &[String]) {
    let _ = write_lines(summary_output, lines);
}

/// Writes the table of `fonds list`, whose columns are fitted to all its rows.
pub fn write_list(
    output: &mut dyn Write,
    reports: &[Report],
    summary: &Summary,
    presentation: &Presentation,
) -> io::Result<()> {
    let mut findings = FindingLines::default();
    if !reports.is_empty() {
        let root = CommonRoot::above(reports.iter().map(|report| report.path.as_path()), presentation);
        write_prepared(output, root.heading("In ", presentation).as_slice())?;
        let rows: Vec<Vec<String>> = reports.iter().map(|report| list_row(report, &root)).collect();
        let grid = Grid::fitted(&LIST_COLUMNS, &rows).within(presentation.width);
        grid.write_headings(output)?;
        for (report, row) in reports.iter().zip(&rows) {
            grid.write_row(output, row)?;
            for member in report.matches().unwrap_or_default() {
                writeln!(output, "{}", presentation.line_around(INDENT, &member.text(), ""))?;
            }
            write_prepared(output, &findings.of(&report.path, &report.findings, presentation))?;
        }
        writeln!(output)?;
    }
    write_prepared(output, &findings.repeats(presentation))?;
    write_prepared(output, &left_out::each_if_verbose(&summary.passed_over, presentation))?;
    write_prepared(output, &presentation.sentences(&summary.table_lines(presentation)))?;
    writeln!(output, "Nothing was verified.")
}

fn list_row(report: &Report, root: &CommonRoot) -> Vec<String> {
    let identity = &report.identity;
    let title = identity.title.as_deref().or(identity.name.as_deref());
    vec![
        root.name_of(&report.path),
        or_dash(identity.container.map(|container| container.name())),
        or_dash(identity.size.map(text::size)),
        or_dash(joined(&identity.standards, ",")),
        or_dash(identity.id.as_ref()),
        or_dash(title.map(text::excerpt)),
    ]
}
