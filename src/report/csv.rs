//! CSV that a spreadsheet opens as it is meant: UTF-8 with a byte order mark, CRLF, and no formulas.

use std::io::{self, Write};

use super::{Command, Report};
use crate::model::{Finding, Severity, text};

/// Spreadsheets hold 32,767 characters in a cell.
const LONGEST_CELL: usize = 32_000;

pub fn write_header(output: &mut dyn Write, names: &[&str]) -> io::Result<()> {
    write!(output, "\u{feff}{}\r\n", names.join(","))
}

pub fn write_row(output: &mut dyn Write, cells: &[String]) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .buffer_capacity(512)
        .from_writer(Vec::new());
    writer.write_record(cells.iter().map(|cell| {
        let cell = text::printable(cell);
        let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        let cut = if cell.len() > LONGEST_CELL { "... (see the JSON for the rest)" } else { "" };
        [guard, &cell[..cell.floor_char_boundary(LONGEST_CELL)], cut].concat()
    }))?;
    output.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn findings_cell(findings: &[Finding]) -> String {
    findings
        .iter()
        .take(1000)
        .map(|finding| format!("{} {}: {}", finding.severity, finding.code.name(), finding.sentence()))
        .collect::<Vec<_>>()
        .join(" | ")
}

pub fn columns(command: Command) -> &'static [&'static str] {
    const ALL: [&str; 17] = [
        "path",
        "container",
        "standards",
        "id",
        "name",
        "title",
        "size",
        "verdict",
        "members",
        "bytes",
        "verified",
        "content",
        "findings",
        "next_step",
        "outcome",
        "output",
        "output_size",
    ];
    match command {
        Command::List => &ALL[..7],
        Command::Verify => &ALL[..14],
        Command::Change => &ALL,
    }
}

pub fn write_report(output: &mut dyn Write, report: &Report, command: Command) -> io::Result<()> {
    let worst = report.findings.iter().find(|finding| {
        finding.severity == Severity::Error || finding.verdict() < crate::model::Verdict::Intact
    });
    let cells = [
        report.path_text().into(),
        cell(report.identity.container.map(|container| container.name())),
        report.identity.standards.join(" "),
        cell(report.identity.id.as_ref()),
        cell(report.identity.name.as_ref()),
        cell(report.identity.title.as_ref()),
        cell(report.identity.size),
        cell(report.audit.verdict),
        cell(report.identity.members),
        cell(report.identity.bytes),
        cell(report.audit.coverage.map(|coverage| coverage.verified)),
        cell(report.audit.coverage.map(|coverage| coverage.content)),
        findings_cell(&report.findings),
        cell(worst.map(|finding| finding.code.advice())),
        cell(report.outcome()),
        cell(report.output().map(|output| text::from_path(&output.path))),
        cell(report.output().and_then(|output| output.size)),
    ];
    write_row(output, &cells[..columns(command).len()])
}
