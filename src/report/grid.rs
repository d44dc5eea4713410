//! A [`Grid`] lines up rows of text in columns, by their width on a terminal.
//! It escapes every cell. Unless it is held [within](Grid::within) a terminal it never cuts one: a cell that is
//! too wide pushes the rest of its row to the right.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::presentation::shortened;
use crate::model::text;

/// In a pipe, a column grows no wider than this, so that one long cell does not stretch every row.
pub const WIDEST_COLUMN: usize = 60;
/// An optional column is left out rather than that another is cut to less than this.
const READABLE_WIDTH: usize = 30;
const COLUMN_GAP: &str = "  ";

#[derive(Clone, Copy)]
enum Alignment {
    Left,
    Right,
}

#[derive(Clone, Copy)]
pub struct GridColumn {
    heading: &'static str,
    alignment: Alignment,
    /// Its turn to be left out of a narrow terminal, if it may be.
    turn_to_go: Option<u8>,
}

impl GridColumn {
    pub const UNTITLED: Self = Self::left("");

    pub const fn left(heading: &'static str) -> Self {
        Self { heading, alignment: Alignment::Left, turn_to_go: None }
    }

    pub const fn right(heading: &'static str) -> Self {
        Self { heading, alignment: Alignment::Right, turn_to_go: None }
    }

    /// Lets the column be left out where room is short. The lowest turn goes first.
    pub const fn optional(self, turn: u8) -> Self {
        Self { turn_to_go: Some(turn), ..self }
    }
}

/// Columns, and the width of each.
pub struct Grid {
    columns: &'static [GridColumn],
    /// A column that is left out has no width.
    widths: Vec<Option<usize>>,
    cuts_cells: bool,
}

impl Grid {
    /// Makes each column as wide as its heading and its cells in these rows.
    pub fn fitted(columns: &'static [GridColumn], rows: &[Vec<String>]) -> Self {
        let mut widths: Vec<usize> = columns.iter().map(|column| column.heading.len()).collect();
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = text::printable(cell).width().max(*width);
            }
        }
        Self { columns, widths: widths.into_iter().map(Some).collect(), cuts_cells: false }
    }

    /// Makes the rows fit a terminal of this width, if there is one. The widest columns give way.
    pub fn within(mut self, terminal_width: Option<usize>) -> Self {
        let Some(terminal_width) = terminal_width else { return self };
        let mut optional: Vec<(u8, usize)> = self
            .columns
            .iter()
            .zip(0..)
            .filter_map(|(column, index)| Some((column.turn_to_go?, index)))
            .collect();
        optional.sort();
        for (_, index) in optional {
            if self.row_width(READABLE_WIDTH) > terminal_width {
                self.widths[index] = None;
            }
        }
        let widest = (1..=terminal_width).rev().find(|&widest| self.row_width(widest) <= terminal_width);
        for width in self.widths.iter_mut().flatten() {
            *width = widest.unwrap_or(1).min(*width);
        }
        Self { cuts_cells: true, ..self }
    }

    /// The width of a row if no column were wider than `widest`.
    fn row_width(&self, widest: usize) -> usize {
        let with_gaps: usize =
            self.widths.iter().flatten().map(|&width| width.min(widest) + COLUMN_GAP.len()).sum();
        with_gaps.saturating_sub(COLUMN_GAP.len())
    }

    pub fn write_headings(&self, output: &mut dyn Write) -> io::Result<()> {
        let headings: Vec<String> = self.columns.iter().map(|column| column.heading.into()).collect();
        self.write_row(output, &headings)
    }

    pub fn write_row(&self, output: &mut dyn Write, row: &[String]) -> io::Result<()> {
        let mut line = String::new();
        for ((cell, width), column) in row.iter().zip(&self.widths).zip(self.columns) {
            let Some(mut width) = *width else { continue };
            let mut cell = text::printable(cell);
            if self.cuts_cells {
                cell = shortened(&cell, width).into();
            } else {
                width = width.min(WIDEST_COLUMN);
            }
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            match column.alignment {
                Alignment::Left => {
                    line.push_str(&cell);
                    line.push_str(&padding);
                }
                Alignment::Right => {
                    line.push_str(&padding);
                    line.push_str(&cell);
                }
            }
            line.push_str(COLUMN_GAP);
        }
        writeln!(output, "{}", line.trim_end())
    }

    pub fn write_rows(&self, output: &mut dyn Write, rows: &[Vec<String>]) -> io::Result<()> {
        for row in rows {
            self.write_row(output, row)?;
        }
        Ok(())
    }
}

/// The cell for a value that may be absent.
pub fn or_dash(value: Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => "-".into(),
    }
}

/// Joins words into a cell, or gives `None` if that cell would be empty.
pub fn joined(words: &[String], separator: &str) -> Option<String> {
    let cell = words.join(separator);
    if cell.is_empty() { None } else { Some(cell) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_escaped_and_lined_up_by_their_width() -> io::Result<()> {
        const COLUMNS: [GridColumn; 2] = [GridColumn::left("NAME"), GridColumn::right("SIZE")];
        let rows = [vec!["地図".into(), "1".into()], vec!["Icon\r".into(), "12345".into()]];
        let grid = Grid::fitted(&COLUMNS, &rows);
        let mut output = Vec::new();
        grid.write_headings(&mut output)?;
        grid.write_rows(&mut output, &rows)?;
        assert_eq!(String::from_utf8_lossy(&output), "NAME     SIZE\n地図        1\nIcon\\r  12345\n");
        Ok(())
    }

    #[test]
    fn a_narrow_terminal_loses_optional_columns_and_the_middle_of_names() -> io::Result<()> {
        const COLUMNS: [GridColumn; 3] =
            [GridColumn::left("NAME"), GridColumn::left("TYPE").optional(1), GridColumn::right("SIZE")];
        let rows = [vec!["letters-of-1850-0001.zip".into(), "zip".into(), "1".into()]];
        for (width, expected) in
            [(36, "letters-of-1850-0001.zip  zip      1\n"), (19, "letter…01.zip     1\n")]
        {
            let mut output = Vec::new();
            Grid::fitted(&COLUMNS, &rows).within(Some(width)).write_rows(&mut output, &rows)?;
            assert_eq!(String::from_utf8_lossy(&output), expected);
        }
        Ok(())
    }
}
