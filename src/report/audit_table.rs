//! The table of an audit, or of a job that acts on packages, is written as its reports come. So its columns have
//! fixed widths, and a narrow terminal gets fewer of them. It ends with what needs attention and the summary.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{
    attention::{Attention, Cause, LAST_SCREEN_LINES, Problem},
    causes::{causes, chief_cause},
    common_root::{CommonRoot, common_folder},
    finding_lines::FindingLines,
    format::JobKind,
    grid::or_dash,
    left_out,
    next_step::{Operands, steps_for},
    package::Report,
    presentation::{Presentation, write_prepared},
    summary::Summary,
};
use crate::model::{Code, Outcome, Verdict, exit_status, text};

/// Columns are left out until the names have this much room.
const ROOM_FOR_NAMES: usize = 40;
const UNCHANGED_FOOTNOTE: &str = "* unchanged: some files have no checksum, but all match an earlier audit.";
const UNVERIFIED_FOOTNOTE: &str = "unverified: no fault was found, but some files have no checksum.";

/// A column before that of the names.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Outcome,
    Verdict,
    Verified,
    Size,
    Type,
}

impl Column {
    /// With the gap that follows it.
    fn width(self) -> usize {
        match self {
            Self::Outcome | Self::Size => 13,
            Self::Verdict => 11,
            Self::Verified => 14,
            Self::Type => 9,
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Outcome => "OUTCOME",
            Self::Verdict => "VERDICT",
            Self::Verified => "VERIFIED ",
            Self::Size => "SIZE",
            Self::Type => "TYPE",
        }
    }

    /// The text of a cell, and the exit status that colours it.
    fn cell(self, report: &Report) -> (String, Option<u8>) {
        let verdict = report.audit.verdict;
        match self {
            Self::Outcome => {
                let coloured = report.outcome().filter(|&outcome| outcome != Outcome::Skipped);
                (or_dash(report.outcome()), coloured.map(exit_status::of_outcome))
            }
            Self::Verdict => (or_dash(verdict), verdict.map(Verdict::exit_status)),
            Self::Verified => {
                let mark = if verdict == Some(Verdict::Unchanged) { '*' } else { ' ' };
                (format!("{}{mark}", or_dash(report.audit.coverage)), None)
            }
            Self::Size => (or_dash(report.identity.size.map(text::size)), None),
            Self::Type => (or_dash(report.identity.container.map(|container| container.name())), None),
        }
    }

    fn padded(self, cell: &str, status: Option<u8>, presentation: &Presentation) -> String {
        let width = self.width() - 1;
        match self {
            Self::Outcome | Self::Verdict | Self::Type => presentation.coloured(cell, width, status) + " ",
            Self::Verified => format!("{cell:>width$} "),
            Self::Size => format!("{:>width$} ", format!("{cell} ")),
        }
    }
}

fn columns_that_fit(job_kind: JobKind, width: Option<usize>) -> Vec<Column> {
    let mut columns = vec![Column::Verdict, Column::Verified, Column::Size, Column::Type];
    if job_kind.has_outcomes() {
        columns.insert(0, Column::Outcome);
    }
    let needed =
        |columns: &[Column]| columns.iter().map(|column| column.width()).sum::<usize>() + ROOM_FOR_NAMES;
    while width.is_some_and(|width| needed(&columns) > width) && columns.last() != Some(&Column::Verdict) {
        columns.pop();
    }
    columns
}

pub struct AuditTable {
    presentation: Presentation,
    job_kind: JobKind,
    columns: Vec<Column>,
    /// The PATHs of the command.
    paths: Vec<PathBuf>,
    /// This is settled with the first row.
    root: CommonRoot,
    findings: FindingLines,
    attention: Attention,
    /// What holds all outputs, and whether a row had no room for its own.
    destination: Option<PathBuf>,
    lacks_an_output: bool,
    has_unchanged_row: bool,
    /// Whether a row keeps the job from passing only because it lacks checksums.
    has_unverified_row: bool,
    /// The lines of the screen that have been written.
    height: usize,
}

impl AuditTable {
    pub fn new(job_kind: JobKind, paths: &[PathBuf], presentation: Presentation) -> Self {
        Self {
            columns: columns_that_fit(job_kind, presentation.width),
            presentation,
            job_kind,
            paths: paths.into(),
            root: CommonRoot::default(),
            findings: FindingLines::default(),
            attention: Attention::new(paths.into()),
            destination: None,
            lacks_an_output: false,
            has_unchanged_row: false,
            has_unverified_row: false,
            height: 0,
        }
    }

    pub fn write_row(&mut self, output: &mut dyn Write, report: &Report) -> io::Result<()> {
        let mut lines = if self.height == 0 { self.start(&report.path) } else { Vec::new() };
        lines.extend(self.row(report));
        lines.extend(self.findings.with_past(
            &report.path,
            &report.findings,
            &report.audit.mended,
            &self.presentation,
        ));
        if report.audit.verdict == Some(Verdict::Unchanged) {
            self.has_unchanged_row = true;
        }
        let status = Summary::exit_status_of(report, self.job_kind);
        if status == exit_status::UNVERIFIED && only_lacks_checksums(report) {
            self.has_unverified_row = true;
        } else if status != exit_status::SUCCESS {
            self.attention.add(problem_of(report, status));
        }
        self.height += self.presentation.height(&lines);
        write_prepared(output, &lines)
    }

    /// Settles the root, and returns the headings.
    fn start(&mut self, first_row: &Path) -> Vec<String> {
        // A PATH may be the package itself, which then needs its name.
        let folders = self.paths.iter().map(PathBuf::as_path).chain(first_row.parent());
        self.root = CommonRoot::of(folders, &self.presentation);
        let mut lines = Vec::from_iter(self.root.heading("In ", &self.presentation));
        let headings =
            self.columns.iter().map(|column| column.padded(column.heading(), None, &self.presentation));
        lines.push(headings.collect::<String>() + "PACKAGE");
        lines
    }

    fn row(&mut self, report: &Report) -> Vec<String> {
        let presentation = &self.presentation;
        let mut cells = String::new();
        for column in &self.columns {
            let (cell, status) = column.cell(report);
            cells += &column.padded(&cell, status, presentation);
        }
        let name = self.root.name_of(&report.path);
        let mut lines = vec![presentation.line_around(&cells, &name, "")];
        let Some(written) = report.output() else { return lines };

        let earlier = self.destination.as_deref().unwrap_or(&written.path);
        self.destination = Some(common_folder([earlier, &written.path]).into());
        let arrow = format!("-> {}", text::from_path(&written.path));
        let with_output = format!("{cells}{}", text::printable(&format!("{name} {arrow}")));
        if presentation.fits(&with_output) {
            return vec![with_output];
        }
        if presentation.is_verbose {
            lines.extend(presentation.indented(&arrow));
        } else {
            self.lacks_an_output = true;
        }
        lines
    }

    pub fn finish(&self, output: &mut dyn Write, summary: &Summary) -> io::Result<()> {
        let presentation = &self.presentation;
        if presentation.is_silent_at(summary.exit_status()) {
            return Ok(());
        }
        let mut lines = if self.height > 0 { vec![String::new()] } else { Vec::new() };
        lines.extend(self.findings.repeats(presentation));
        lines.extend(left_out::each_if_verbose(&summary.passed_over, presentation));
        let summary_lines = presentation.sentences(&self.sentences(summary));
        // A table that fits on one screen has said it all.
        if self.height + presentation.height(&lines) + summary_lines.len() > LAST_SCREEN_LINES {
            lines.extend(self.attention.lines(&self.root, &summary_lines, presentation));
        }
        lines.extend(summary_lines);
        write_prepared(output, &lines)
    }

    fn sentences(&self, summary: &Summary) -> Vec<String> {
        let mut sentences = summary.table_lines(&self.presentation);
        sentences.extend(self.findings.moves());
        if let Some(destination) = &self.destination
            && self.lacks_an_output
            && summary.written.is_none()
        {
            let label = if summary.is_disposal { "Kept in" } else { "Destination" };
            sentences.push(format!("{label}: {}", text::from_path(destination)));
        }
        if self.has_unchanged_row {
            sentences.push(UNCHANGED_FOOTNOTE.into());
        }
        if self.has_unverified_row {
            let is_remembered = !self.presentation.lacks_ledger && !summary.is_dry_run;
            let outlook = if is_remembered { " The next audit compares them with this one." } else { "" };
            sentences.push(format!("{UNVERIFIED_FOOTNOTE}{outlook}"));
        }
        sentences
    }
}

/// Such a package gives its reader nothing to do.
fn only_lacks_checksums(report: &Report) -> bool {
    let mut reasons = report.findings.iter().filter(|finding| finding.verdict() != Verdict::Intact);
    report.audit.verdict == Some(Verdict::Unverified)
        && report.errors().next().is_none()
        && reasons.all(|finding| finding.code == Code::NoChecksum)
}

fn problem_of(report: &Report, status: u8) -> Problem {
    let causes = causes(&report.findings);
    let cause = chief_cause(&causes);
    let failed_outcome =
        report.outcome().filter(|&outcome| exit_status::of_outcome(outcome) != exit_status::SUCCESS);
    let label = match (failed_outcome, report.audit.verdict) {
        (Some(outcome), _) => outcome.to_string(),
        (None, Some(verdict)) if !report.is_left_over() => verdict.to_string(),
        (None, _) => "left over".into(),
    };
    // That a package is missing needs no sentence.
    let is_plain = failed_outcome.is_none() && report.audit.verdict == Some(Verdict::Missing);
    Problem {
        path: report.path.clone(),
        label,
        status,
        verdict: report.audit.verdict,
        cause: cause.filter(|_| !is_plain).map(|cause| Cause::new(cause, &causes)),
        steps: cause.map(|cause| steps_for(cause.code)).unwrap_or_default(),
        operands: Operands::of(&report.path),
    }
}
