//! Bytes as text, as a table or in hex.

use encoding_rs::UTF_8;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use crate::tui::{
    look::{HEADING, MUTED, PLAIN},
    text::{fit, pad, span},
};

const WIDEST_CELL: usize = 40;
const MOST_COLUMNS: usize = 100;
const MOST_ROWS: usize = 5000;

/// The bytes as text, unless they look binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let text = UTF_8.decode(bytes).0;
    let odd = text.chars().filter(|c| c.is_control() && !c.is_whitespace()).count();
    (!text.contains('\0') && odd <= 4 + text.len() / 50).then(|| text.into_owned())
}

pub fn hex(bytes: &[u8], width: usize) -> impl Iterator<Item = Line<'static>> {
    let count = if width >= 72 { 16 } else { 8 };
    bytes.chunks(count).enumerate().map(move |(line, bytes)| {
        let digits: String = bytes.iter().map(|byte| format!("{byte:02x} ")).collect();
        let letters: String =
            bytes.iter().map(|&byte| if matches!(byte, b' '..=b'~') { byte.into() } else { '.' }).collect();
        Line::from(vec![
            span(format!("{:05x}  ", line * count), MUTED),
            span(pad(&digits, 3 * count + 1), PLAIN),
            span(letters, MUTED),
        ])
    })
}

/// The separator is whichever the first line has most of.
pub fn table(text: &str) -> Vec<Line<'static>> {
    let first = text.lines().next().unwrap_or_default();
    let separator = b"|;\t,".iter().max_by_key(|&&separator| first.matches(char::from(separator)).count());
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator.copied().unwrap_or(b','))
        .from_reader(text.as_bytes());
    let mut records = reader.records().map_while(Result::ok);
    let cells = |record: csv::StringRecord| {
        record.iter().take(MOST_COLUMNS).map(|cell| fit(cell, WIDEST_CELL)).collect()
    };
    let rows: Vec<Vec<String>> = records.by_ref().take(MOST_ROWS).map(cells).collect();
    let column = |index| rows.iter().filter_map(move |row: &Vec<String>| row.get::<usize>(index));
    let layouts: Vec<(usize, bool)> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(|index| {
            let is_numeric = column(index).skip(1).all(|cell| cell.is_empty() || cell.parse::<f64>().is_ok());
            (column(index).map(|cell| cell.width()).max().unwrap_or(0), is_numeric)
        })
        .collect();
    let line = |(index, row): (usize, &Vec<String>)| {
        let cells = row.iter().zip(&layouts).flat_map(|(cell, &(width, is_numeric))| {
            let cell = if is_numeric { " ".repeat(width - cell.width()) + cell } else { pad(cell, width) };
            [span(" │ ", MUTED), span(cell, if index == 0 { HEADING } else { PLAIN })]
        });
        cells.skip(1).collect()
    };
    let more =
        records.next().map(|_| span(format!("Only the first {MOST_ROWS} rows are shown."), MUTED).into());
    rows.iter().enumerate().map(line).chain(more).collect()
}
