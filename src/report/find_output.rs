//! `fonds find` writes its rows as they come, so that millions of them take no more memory than a few. Only the
//! table waits for a page of rows, to line up their columns. Problems come last, with the summary.

use std::io::{self, Write};

use super::{
    common_root::CommonRoot,
    csv::{self, or_empty},
    find::{FindSummary, FoundFile},
    finding_lines::FindingLines,
    format::Format,
    grid::{Grid, GridColumn, or_dash},
    json::{self, JsonDocument},
    presentation::{Presentation, write_prepared},
};
use crate::model::text;

/// A search for duplicates has all these columns. Any other lacks the first of the table, and the last of the CSV.
const TABLE_COLUMNS: [GridColumn; 4] = [
    GridColumn::right("GROUP"),
    GridColumn::right("SIZE"),
    GridColumn::left("PATH"),
    GridColumn::left("MEMBER"),
];
const CSV_COLUMNS: [&str; 5] = ["path", "member", "size", "digest", "group"];
const ROWS_PER_PAGE: usize = 10_000;

/// Writes the rows and the summary of one search.
pub enum FindPrinter<'a> {
    Table {
        output: &'a mut dyn Write,
        columns: &'static [GridColumn],
        page: Vec<FoundFile>,
        presentation: &'a Presentation,
    },
    Json(JsonDocument<'a>),
    Jsonl(&'a mut dyn Write),
    Csv(&'a mut dyn Write),
}

impl<'a> FindPrinter<'a> {
    pub fn start(
        output: &'a mut dyn Write,
        format: Format,
        presentation: &'a Presentation,
        has_groups: bool,
    ) -> io::Result<Self> {
        let lacking_columns = usize::from(!has_groups);
        Ok(match format {
            Format::Json => Self::Json(JsonDocument::start(output)?),
            Format::Jsonl => Self::Jsonl(output),
            Format::Csv => {
                csv::write_header(output, &CSV_COLUMNS[..CSV_COLUMNS.len() - lacking_columns])?;
                Self::Csv(output)
            }
            // The command line refuses the last three for `find`.
            Format::Table | Format::Html | Format::Premis | Format::Prometheus => Self::Table {
                output,
                columns: &TABLE_COLUMNS[lacking_columns..],
                page: Vec::new(),
                presentation,
            },
        })
    }

    pub fn add(&mut self, files: &[FoundFile]) -> io::Result<()> {
        match self {
            Self::Table { output, columns, page, presentation } => {
                page.extend_from_slice(files);
                if page.len() >= ROWS_PER_PAGE {
                    write_page(output, columns, &std::mem::take(page), presentation)?;
                }
                Ok(())
            }
            Self::Json(document) => files.iter().try_for_each(|file| document.add(file)),
            Self::Jsonl(output) => {
                files.iter().try_for_each(|file| json::write_line(output, file))?;
                output.flush()
            }
            Self::Csv(output) => {
                files.iter().try_for_each(|file| csv::write_row(output, &csv_row(file)))?;
                output.flush()
            }
        }
    }

    /// If the format has no place for the problems and the summary, they go to `summary_output`.
    pub fn finish(self, summary: &FindSummary, summary_output: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Table { output, columns, page, presentation } => {
                write_page(output, columns, &page, presentation)?;
                write_summary(output, summary, presentation)
            }
            Self::Json(document) => document.finish(summary),
            Self::Jsonl(output) | Self::Csv(output) => {
                output.flush()?;
                // The rows are whole, and the exit status tells of problems, even if nobody reads this.
                let _ = write_summary(summary_output, summary, &Presentation::default());
                Ok(())
            }
        }
    }
}

fn write_page(
    output: &mut dyn Write,
    columns: &'static [GridColumn],
    files: &[FoundFile],
    presentation: &Presentation,
) -> io::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let root = CommonRoot::above(files.iter().map(|file| file.path.as_path()), presentation);
    let rows: Vec<Vec<String>> = files.iter().map(|file| table_row(file, &root)).collect();
    let grid = Grid::fitted(columns, &rows).within(presentation.width);
    write_prepared(output, root.heading("In ", presentation).as_slice())?;
    grid.write_headings(output)?;
    grid.write_rows(output, &rows)?;
    writeln!(output)
}

fn table_row(file: &FoundFile, root: &CommonRoot) -> Vec<String> {
    let mut row = Vec::from_iter(file.group.map(|group| group.to_string()));
    row.push(text::size(file.size));
    row.push(root.name_of(&file.path));
    row.push(or_dash(file.member.as_ref().map(|member| member.text())));
    row
}

fn csv_row(file: &FoundFile) -> Vec<String> {
    let mut row = vec![
        text::from_path(&file.path).into(),
        or_empty(file.member.as_ref().map(|member| member.text())),
        file.size.to_string(),
        or_empty(file.digest.as_ref()),
    ];
    row.extend(file.group.map(|group| group.to_string()));
    row
}

fn write_summary(
    output: &mut dyn Write,
    summary: &FindSummary,
    presentation: &Presentation,
) -> io::Result<()> {
    let mut findings = FindingLines::default();
    for problem in &summary.problems {
        writeln!(output, "{}", presentation.line_around("", &text::from_path(&problem.path), ""))?;
        write_prepared(output, &findings.of(&problem.path, &problem.findings, presentation))?;
        writeln!(output)?;
    }
    write_prepared(output, &findings.repeats(presentation))?;
    write_prepared(output, &presentation.sentences(&summary.lines()))
}
