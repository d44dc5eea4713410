//! Binary content is previewed as a hex dump. Each line has an offset, the bytes in hex, and the bytes in
//! ASCII.

use ratatui::text::Line;

use crate::tui::{
    style::{MUTED, PLAIN},
    text::{pad, span},
};

/// A line of sixteen bytes needs this many columns. A narrower pane gets lines of eight.
const WIDTH_FOR_SIXTEEN: usize = 72;
/// A byte takes two digits and a space.
const COLUMNS_PER_BYTE: usize = 3;

pub fn hex_lines(bytes: &[u8], width: usize) -> Vec<Line<'static>> {
    let bytes_per_line = if width >= WIDTH_FOR_SIXTEEN { 16 } else { 8 };
    let mut lines = Vec::new();
    for (line_index, chunk) in bytes.chunks(bytes_per_line).enumerate() {
        let offset = line_index * bytes_per_line;
        let digits: String = chunk.iter().map(|byte| format!("{byte:02x} ")).collect();
        let letters: String = chunk.iter().copied().map(letter_or_dot).collect();
        lines.push(Line::from(vec![
            span(format!("{offset:05x}  "), MUTED),
            span(pad(&digits, COLUMNS_PER_BYTE * bytes_per_line + 1), PLAIN),
            span(letters, MUTED),
        ]));
    }
    lines
}

fn letter_or_dot(byte: u8) -> char {
    match byte {
        b' '..=b'~' => char::from(byte),
        _ => '.',
    }
}
