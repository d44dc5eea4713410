//! A [`Grid`] lines up rows of text in columns, by their width on a terminal.
//! It escapes every cell, and never cuts one: a cell that is too wide pushes the rest of its row to the right.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::model::text;

/// A column grows no wider than this, so that one long cell does not stretch every row.
const WIDEST_COLUMN: usize = 60;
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
}

impl GridColumn {
    pub const UNTITLED: Self = Self::left("");

    pub const fn left(heading: &'static str) -> Self {
        Self { heading, alignment: Alignment::Left }
    }

    pub const fn right(heading: &'static str) -> Self {
        Self { heading, alignment: Alignment::Right }
    }
}

/// Columns, and the width of each.
pub struct Grid {
    columns: &'static [GridColumn],
    widths: Vec<usize>,
}

impl Grid {
    /// Makes each column as wide as its heading and its cells in these rows.
    pub fn fitted(columns: &'static [GridColumn], rows: &[Vec<String>]) -> Self {
        let mut widths: Vec<usize> = columns.iter().map(|column| column.heading.len()).collect();
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                let needed = text::printable(cell).width().min(WIDEST_COLUMN);
                *width = needed.max(*width);
            }
        }
        Self { columns, widths }
    }

    pub fn write_headings(&self, output: &mut dyn Write) -> io::Result<()> {
        let headings: Vec<String> = self.columns.iter().map(|column| column.heading.into()).collect();
        self.write_row(output, &headings)
    }

    pub fn write_row(&self, output: &mut dyn Write, row: &[String]) -> io::Result<()> {
        let mut line = String::new();
        for ((cell, width), column) in row.iter().zip(&self.widths).zip(self.columns) {
            let cell = text::printable(cell);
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
}
