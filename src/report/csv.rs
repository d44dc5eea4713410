//! The CSV here is written for spreadsheets: it is UTF-8 with a byte order mark, and its lines end in CRLF.
//! No cell can be taken for a formula, holds an unprintable character, or is longer than a spreadsheet allows.

use std::io::{self, Write};

use super::{format::JobKind, package::Report};
use crate::model::{Finding, Severity, Verdict, text};

const BYTE_ORDER_MARK: char = '\u{feff}';
/// A cell is cut after this many bytes, because a spreadsheet holds 32,767 characters in a cell.
const LONGEST_CELL: usize = 32_000;
const MOST_FINDINGS_IN_CELL: usize = 1000;
/// A spreadsheet evaluates a cell that starts with one of these characters.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];
/// Each row gets its own writer, so the buffer is kept small.
const ROW_BUFFER_SIZE: usize = 512;

/// The columns of a report. Each kind of job has a prefix of them, and after that an audit has `audited`.
const REPORT_COLUMNS: [&str; 17] = [
    "path",
    "container",
    "standards",
    "id",
    "name",
    "title",
    "size",
    // The columns of a list end here.
    "verdict",
    "members",
    "bytes",
    "verified",
    "content",
    "findings",
    "next_step",
    // The columns of an audit end here.
    "outcome",
    "output",
    "output_size",
];
const LIST_COLUMN_COUNT: usize = 7;
const VERIFY_COLUMN_COUNT: usize = 14;

pub fn write_header(output: &mut dyn Write, names: &[&str]) -> io::Result<()> {
    write!(output, "{BYTE_ORDER_MARK}{}\r\n", names.join(","))
}

pub fn write_row(output: &mut dyn Write, cells: &[String]) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .buffer_capacity(ROW_BUFFER_SIZE)
        .from_writer(Vec::new());
    writer.write_record(cells.iter().map(|cell| safe_cell(cell)))?;
    let row = writer.into_inner().map_err(|error| error.into_error())?;
    output.write_all(&row)
}

fn safe_cell(cell: &str) -> String {
    let cell = text::printable(cell);
    // A leading apostrophe makes a spreadsheet take the cell as text.
    let apostrophe = if cell.trim_start().starts_with(FORMULA_STARTS) { "'" } else { "" };
    let kept = &cell[..cell.floor_char_boundary(LONGEST_CELL)];
    let note = if kept.len() < cell.len() { "... (see the JSON for the rest)" } else { "" };
    [apostrophe, kept, note].concat()
}

/// The cell for a value that may be absent.
pub fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn findings_cell(findings: &[Finding]) -> String {
    let mut lines = Vec::new();
    for finding in findings.iter().take(MOST_FINDINGS_IN_CELL) {
        lines.push(format!("{} {}: {}", finding.severity, finding.code.name(), finding.sentence()));
    }
    lines.join(" | ")
}

fn column_count(job_kind: JobKind) -> usize {
    match job_kind {
        JobKind::List => LIST_COLUMN_COUNT,
        JobKind::Verify => VERIFY_COLUMN_COUNT,
        JobKind::Change | JobKind::Repair => REPORT_COLUMNS.len(),
    }
}

pub fn write_report_header(output: &mut dyn Write, job_kind: JobKind) -> io::Result<()> {
    let mut names = REPORT_COLUMNS[..column_count(job_kind)].to_vec();
    if job_kind != JobKind::List {
        names.push("audited");
    }
    write_header(output, &names)
}

pub fn write_report(output: &mut dyn Write, report: &Report, job_kind: JobKind) -> io::Result<()> {
    let identity = &report.identity;
    let coverage = report.audit.coverage;
    let cells: [String; REPORT_COLUMNS.len()] = [
        report.path_text().into(),
        or_empty(identity.container.map(|container| container.name())),
        identity.standards.join(" "),
        or_empty(identity.id.as_ref()),
        or_empty(identity.name.as_ref()),
        or_empty(identity.title.as_ref()),
        or_empty(identity.size),
        or_empty(report.audit.verdict),
        or_empty(identity.members),
        or_empty(identity.bytes),
        or_empty(coverage.map(|coverage| coverage.verified)),
        or_empty(coverage.map(|coverage| coverage.content)),
        findings_cell(&report.findings),
        or_empty(next_step(&report.findings)),
        or_empty(report.outcome()),
        or_empty(report.output().map(|written| text::from_path(&written.path))),
        or_empty(report.output().and_then(|written| written.size)),
    ];
    let mut cells = Vec::from(cells);
    cells.truncate(column_count(job_kind));
    if job_kind != JobKind::List {
        cells.push(or_empty(report.audit.time.map(|time| format!("{time:.0}"))));
    }
    write_row(output, &cells)
}

/// The advice for the worst finding that is an error, or that keeps the package from being intact.
fn next_step(findings: &[Finding]) -> Option<&'static str> {
    let worst = findings
        .iter()
        .find(|finding| finding.severity == Severity::Error || finding.verdict() != Verdict::Intact)?;
    Some(worst.code.advice())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_safe_for_a_spreadsheet() {
        let cases = [("a=b", "a=b"), ("=1+1", "'=1+1"), ("  @sum", "'  @sum"), ("two\nlines", r"two\nlines")];
        for (cell, safe) in cases {
            assert_eq!(safe_cell(cell), safe);
        }
        let longest = "x".repeat(LONGEST_CELL);
        assert_eq!(safe_cell(&longest), longest);
        assert_eq!(safe_cell(&format!("{longest}x")), format!("{longest}... (see the JSON for the rest)"));
    }
}
