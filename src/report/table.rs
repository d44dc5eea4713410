//! Reports for people. Every text from a package is escaped here.

use std::io::{self, Write};

use console::Style;
use unicode_width::UnicodeWidthStr;

use super::{Command, Outcome, Report};
use crate::model::{Code, Finding, Severity, Verdict, text};

/// Errors are all shown. Of other findings, this many of one code.
const ALIKE_SHOWN: usize = 3;
const WIDEST_COLUMN: usize = 60;

pub fn write_lines(
    output: &mut dyn Write,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> io::Result<()> {
    lines.into_iter().try_for_each(|line| writeln!(output, "{}", text::printable(line.as_ref())))
}

/// Lines up columns. Those whose heading starts with `>` go to the right.
pub struct Grid {
    widths: Vec<usize>,
    headings: &'static [&'static str],
}

impl Grid {
    pub fn new<'a>(
        headings: &'static [&'static str],
        rows: impl IntoIterator<Item = &'a Vec<String>>,
    ) -> Self {
        let mut widths: Vec<usize> =
            headings.iter().map(|heading| heading.trim_start_matches('>').len()).collect();
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = text::printable(cell).width().min(WIDEST_COLUMN).max(*width);
            }
        }
        Self { widths, headings }
    }

    pub fn write_headings(&self, output: &mut dyn Write) -> io::Result<()> {
        self.write_row(
            output,
            &self
                .headings
                .iter()
                .map(|heading| heading.trim_start_matches('>').to_string())
                .collect::<Vec<_>>(),
        )
    }

    pub fn write_row(&self, output: &mut dyn Write, row: &[String]) -> io::Result<()> {
        let mut line = String::new();
        for ((cell, width), heading) in row.iter().zip(&self.widths).zip(self.headings) {
            let cell = text::printable(cell);
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            line.extend(if heading.starts_with('>') {
                [&padding, &*cell, "  "]
            } else {
                [&*cell, &padding, "  "]
            });
        }
        writeln!(output, "{}", line.trim_end())
    }

    pub fn write(
        output: &mut dyn Write,
        headings: &'static [&'static str],
        rows: &[Vec<String>],
    ) -> io::Result<()> {
        let grid = Self::new(headings, rows);
        grid.write_headings(output)?;
        rows.iter().try_for_each(|row| grid.write_row(output, row))
    }
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

pub fn write_findings(output: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    for alike in findings.chunk_by(|a, b| (a.severity, a.code) == (b.severity, b.code)) {
        let Finding { severity, code, .. } = alike[0];
        let shown = if severity == Severity::Error || alike.len() == ALIKE_SHOWN + 1 {
            alike.len()
        } else {
            ALIKE_SHOWN
        };
        for finding in alike.iter().take(shown) {
            write_lines(output, [format!("    {severity} {}: {}", code.name(), finding.sentence())])?;
            if let (Some(expected), Some(actual), false) =
                (&finding.expected, &finding.actual, code == Code::SizeMismatch)
            {
                write_lines(
                    output,
                    [format!("        expected {expected}"), format!("        actual   {actual}")],
                )?;
            }
        }
        if alike.len() > shown {
            writeln!(
                output,
                "    {severity} {}: and {} more, which --format json lists",
                code.name(),
                alike.len() - shown
            )?;
        }
    }
    let mut advice: Vec<&str> = Vec::new();
    for step in findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .map(|finding| finding.code.advice())
    {
        if !advice.contains(&step) {
            advice.push(step);
            writeln!(output, "    next: {step}")?;
        }
    }
    Ok(())
}

pub fn write_list(output: &mut dyn Write, reports: &[Report]) -> io::Result<()> {
    let row = |report: &Report| {
        let standards = Some(report.identity.standards.join(",")).filter(|standards| !standards.is_empty());
        let (container, title) = (
            report.identity.container.map(|container| container.name()),
            report.identity.title.as_ref().or(report.identity.name.as_ref()),
        );
        vec![
            report.path_text().into(),
            or_dash(container),
            or_dash(report.identity.size.map(text::size)),
            or_dash(standards),
            or_dash(report.identity.id.as_ref()),
            or_dash(title.map(|title| text::excerpt(title))),
        ]
    };
    let rows: Vec<Vec<String>> = reports.iter().map(row).collect();
    let grid = Grid::new(&["PACKAGE", "TYPE", ">SIZE", "STANDARDS", "ID", "TITLE"], &rows);
    grid.write_headings(output)?;
    for (report, row) in reports.iter().zip(&rows) {
        grid.write_row(output, row)?;
        write_lines(
            output,
            report.matches().into_iter().flatten().map(|member| format!("    {}", member.text())),
        )?;
        write_findings(output, &report.findings)?;
    }
    Ok(())
}

/// Audits are printed as they come, so their columns are fixed.
pub fn write_audit_headings(output: &mut dyn Write, command: Command) -> io::Result<()> {
    let outcome = if command == Command::Change { "OUTCOME      " } else { "" };
    writeln!(output, "{outcome}{:<10} {:>14} {:>11}  {:<7}  PACKAGE", "VERDICT", "VERIFIED", "SIZE", "TYPE")
}

pub fn write_audit(
    output: &mut dyn Write,
    report: &Report,
    command: Command,
    colour: bool,
) -> io::Result<()> {
    let style = |status: Option<u8>| {
        let style = Style::new().force_styling(colour);
        match status {
            Some(0) => style.green(),
            Some(1) => style.red().bold(),
            Some(_) => style.yellow(),
            None => style,
        }
    };
    if command == Command::Change {
        let status = report
            .outcome()
            .filter(|&outcome| outcome != Outcome::Skipped)
            .map(|outcome| u8::from(outcome >= Outcome::Refused));
        write!(output, "{:<11}  ", style(status).apply_to(or_dash(report.outcome())))?;
    }
    let verdict =
        style(report.audit.verdict.map(Verdict::exit_status)).apply_to(or_dash(report.audit.verdict));
    let (size, container) = (
        or_dash(report.identity.size.map(text::size)),
        or_dash(report.identity.container.map(|container| container.name())),
    );
    let target =
        report.output().map(|output| format!(" -> {}", text::from_path(&output.path))).unwrap_or_default();
    writeln!(
        output,
        "{verdict:<10} {:>14} {size:>11}  {container:<7}  {}",
        or_dash(report.audit.coverage),
        text::printable(&format!("{}{target}", report.path_text()))
    )?;
    write_findings(output, &report.findings)
}
