//! The table is the format for people. It has a row for each package, with that package's findings below it.
//! Every error is shown, while a long run of like warnings or notes is cut short.
//! Every text from a package is escaped here, so that it cannot drive the terminal.

use std::io::{self, Write};

use console::Style;

use super::{
    format::JobKind,
    grid::{Grid, GridColumn, joined, or_dash},
    package::Report,
};
use crate::model::{Code, Finding, Outcome, Severity, Verdict, exit_status, text};

/// Of the warnings or notes with one code, this many are shown and the rest are counted.
const MOST_ALIKE_SHOWN: usize = 3;

const LIST_COLUMNS: [GridColumn; 6] = [
    GridColumn::left("PACKAGE"),
    GridColumn::left("TYPE"),
    GridColumn::right("SIZE"),
    GridColumn::left("STANDARDS"),
    GridColumn::left("ID"),
    GridColumn::left("TITLE"),
];

/// Whether outcomes and verdicts are coloured.
#[derive(Clone, Copy, PartialEq)]
pub enum Colouring {
    Coloured,
    Plain,
}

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

/// Writes a package's findings, and then what to do about its errors.
pub fn write_findings(output: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    for alike in findings.chunk_by(|a, b| a.severity == b.severity && a.code == b.code) {
        write_alike_findings(output, alike)?;
    }
    write_next_steps(output, findings)
}

/// Writes findings that share their severity and their code.
fn write_alike_findings(output: &mut dyn Write, alike: &[Finding]) -> io::Result<()> {
    let Some(first) = alike.first() else { return Ok(()) };
    // A line that counted just one more finding would save no room.
    let shows_all = first.severity == Severity::Error || alike.len() <= MOST_ALIKE_SHOWN + 1;
    let shown = if shows_all { alike.len() } else { MOST_ALIKE_SHOWN };
    for finding in alike.iter().take(shown) {
        write_finding(output, finding)?;
    }
    let more = alike.len() - shown;
    if more > 0 {
        let code = first.code.name();
        writeln!(output, "    {} {code}: and {more} more, which --format json lists", first.severity)?;
    }
    Ok(())
}

fn write_finding(output: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    write_line(output, &format!("    {} {}: {}", finding.severity, finding.code.name(), finding.sentence()))?;
    // These two lines are for comparing long values, such as digests. Sizes are left to the message.
    if finding.code != Code::SizeMismatch
        && let (Some(expected), Some(actual)) = (&finding.expected, &finding.actual)
    {
        write_line(output, &format!("        expected {expected}"))?;
        write_line(output, &format!("        actual   {actual}"))?;
    }
    Ok(())
}

/// Writes the advice for each error, but no advice twice.
pub(super) fn write_next_steps(output: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let mut written: Vec<&str> = Vec::new();
    for finding in findings {
        let advice = finding.code.advice();
        if finding.severity == Severity::Error && !written.contains(&advice) {
            writeln!(output, "    next: {advice}")?;
            written.push(advice);
        }
    }
    Ok(())
}

/// Writes the table of `fonds list`, whose columns are fitted to all its rows.
pub fn write_list(output: &mut dyn Write, reports: &[Report]) -> io::Result<()> {
    let rows: Vec<Vec<String>> = reports.iter().map(list_row).collect();
    let grid = Grid::fitted(&LIST_COLUMNS, &rows);
    grid.write_headings(output)?;
    for (report, row) in reports.iter().zip(&rows) {
        grid.write_row(output, row)?;
        for member in report.matches().unwrap_or_default() {
            write_line(output, &format!("    {}", member.text()))?;
        }
        write_findings(output, &report.findings)?;
    }
    Ok(())
}

fn list_row(report: &Report) -> Vec<String> {
    let identity = &report.identity;
    let title = identity.title.as_deref().or(identity.name.as_deref());
    vec![
        report.path_text().into(),
        or_dash(identity.container.map(|container| container.name())),
        or_dash(identity.size.map(text::size)),
        or_dash(joined(&identity.standards, ",")),
        or_dash(identity.id.as_ref()),
        or_dash(title.map(text::excerpt)),
    ]
}

/// Audits are printed as they come, so their columns have fixed widths. [`write_audit`] uses the same widths.
pub fn write_audit_headings(output: &mut dyn Write, job_kind: JobKind) -> io::Result<()> {
    if job_kind == JobKind::Change {
        write!(output, "{:<11}  ", "OUTCOME")?;
    }
    writeln!(output, "{:<10} {:>14} {:>11}  {:<7}  PACKAGE", "VERDICT", "VERIFIED", "SIZE", "TYPE")
}

pub fn write_audit(
    output: &mut dyn Write,
    report: &Report,
    job_kind: JobKind,
    colouring: Colouring,
) -> io::Result<()> {
    if job_kind == JobKind::Change {
        let outcome = outcome_style(report.outcome(), colouring).apply_to(or_dash(report.outcome()));
        write!(output, "{outcome:<11}  ")?;
    }
    let verdict_status = report.audit.verdict.map(Verdict::exit_status);
    let verdict = status_style(verdict_status, colouring).apply_to(or_dash(report.audit.verdict));
    let coverage = or_dash(report.audit.coverage);
    let size = or_dash(report.identity.size.map(text::size));
    let container = or_dash(report.identity.container.map(|container| container.name()));
    let paths = match report.output() {
        Some(written) => format!("{} -> {}", report.path_text(), text::from_path(&written.path)),
        None => report.path_text().into(),
    };
    let paths = text::printable(&paths);
    writeln!(output, "{verdict:<10} {coverage:>14} {size:>11}  {container:<7}  {paths}")?;
    write_findings(output, &report.findings)
}

fn outcome_style(outcome: Option<Outcome>, colouring: Colouring) -> Style {
    match outcome {
        None | Some(Outcome::Skipped) => status_style(None, colouring),
        Some(outcome) => status_style(Some(exit_status::of_outcome(outcome)), colouring),
    }
}

/// A word is coloured by the exit status that it asks for.
fn status_style(status: Option<u8>, colouring: Colouring) -> Style {
    let style = Style::new().force_styling(colouring == Colouring::Coloured);
    match status {
        Some(exit_status::SUCCESS) => style.green(),
        Some(exit_status::FAILURE) => style.red().bold(),
        Some(_) => style.yellow(),
        None => style,
    }
}
