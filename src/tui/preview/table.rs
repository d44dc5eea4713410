//! CSV and TSV are previewed as a table whose columns line up. The first row is taken for the headings, and
//! rows may differ in length. The table is not wrapped, so the user scrolls it sideways.

use ratatui::{style::Style, text::Line};
use unicode_width::UnicodeWidthStr;

use crate::tui::{
    style::{HEADING, MUTED, PLAIN},
    text::{fit, pad, span},
};

const WIDEST_CELL: usize = 40;
const MOST_COLUMNS: usize = 100;
const MOST_ROWS: usize = 5000;

struct ColumnLayout {
    width: usize,
    /// A column of numbers is aligned at the right.
    is_numeric: bool,
}

pub fn table_lines(text: &str) -> Vec<Line<'static>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(guess_separator(text))
        .from_reader(text.as_bytes());
    let mut records = reader.records().map_while(Result::ok);
    let mut rows: Vec<Vec<String>> = Vec::new();
    for record in records.by_ref().take(MOST_ROWS) {
        rows.push(record.iter().take(MOST_COLUMNS).map(|cell| fit(cell, WIDEST_CELL)).collect());
    }

    let column_count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let layouts: Vec<ColumnLayout> = (0..column_count).map(|column| layout_of(&rows, column)).collect();
    let mut lines = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let style = if index == 0 { HEADING } else { PLAIN };
        lines.push(row_line(row, &layouts, style));
    }
    if records.next().is_some() {
        lines.push(span(format!("Only the first {MOST_ROWS} rows are shown."), MUTED).into());
    }
    lines
}

/// Picks the separator that the first line has most of. Among equals, the later in the list wins.
fn guess_separator(text: &str) -> u8 {
    const SEPARATORS: [u8; 4] = *b"|;\t,";
    let first_line = text.lines().next().unwrap_or_default();
    let commonest =
        SEPARATORS.into_iter().max_by_key(|&separator| first_line.matches(char::from(separator)).count());
    commonest.unwrap_or(b',')
}

fn layout_of(rows: &[Vec<String>], column: usize) -> ColumnLayout {
    let cells = rows.iter().filter_map(|row| row.get(column));
    let width = cells.clone().map(|cell| cell.width()).max().unwrap_or(0);
    let mut below_heading = cells.skip(1);
    let is_numeric = below_heading.all(|cell| cell.is_empty() || cell.parse::<f64>().is_ok());
    ColumnLayout { width, is_numeric }
}

fn row_line(row: &[String], layouts: &[ColumnLayout], style: Style) -> Line<'static> {
    let mut spans = Vec::new();
    for (cell, layout) in row.iter().zip(layouts) {
        if !spans.is_empty() {
            spans.push(span(" │ ", MUTED));
        }
        let aligned = if layout.is_numeric {
            " ".repeat(layout.width - cell.width()) + cell
        } else {
            pad(cell, layout.width)
        };
        spans.push(span(aligned, style));
    }
    Line::from(spans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_the_separator() {
        for text in ["name,n\nab,100\nc\n", "name;n\nab;100\nc\n", "name\tn\nab\t100\nc\n"] {
            let lines: Vec<String> = table_lines(text).iter().map(Line::to_string).collect();
            assert_eq!(lines, ["name │   n", "ab   │ 100", "c   "], "{text:?}");
        }
    }
}
