//! Names and descriptions come from packages, so they can hold control characters and be of any length.
//! The functions here escape such text, and cut it to a width. Widths are counted in terminal columns.

use ratatui::{style::Style, text::Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::text::printable;

/// Escapes and styles a text. Every text reaches the screen this way, so none can drive the terminal.
pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(printable(text.as_ref()).into_owned(), style)
}

/// Returns the start of a text: whole characters, and no more than this many bytes.
pub fn start_of(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

/// Returns the length in bytes of as many of these characters as fit in `width` columns.
pub fn bytes_that_fit(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut columns = 0;
    let mut bytes = 0;
    for character in characters {
        columns += character.width().unwrap_or(0);
        if columns > width {
            break;
        }
        bytes += character.len_utf8();
    }
    bytes
}

/// Escapes a text, and cuts off its end if it is too wide.
pub fn fit(text: &str, width: usize) -> String {
    /// This leaves room for a letter with several accents, and spares escaping the whole of a vast text.
    const MOST_BYTES_PER_COLUMN: usize = 16;

    let text = printable(start_of(text, MOST_BYTES_PER_COLUMN * (width + 1)));
    if text.width() <= width {
        return text.into_owned();
    }
    let kept = bytes_that_fit(text.chars(), width.saturating_sub(1));
    format!("{}…", &text[..kept])
}

/// Escapes a text, and cuts off its start if it is too wide. This suits names, which tend to differ at the
/// end.
pub fn fit_end(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text.into_owned();
    }
    let kept = bytes_that_fit(text.chars().rev(), width.saturating_sub(1));
    format!("…{}", &text[text.len() - kept..])
}

/// Escapes a text, and cuts it or fills it up to exactly this width.
pub fn pad(text: &str, width: usize) -> String {
    let text = fit(text, width);
    let gap = width.saturating_sub(text.width());
    text + &" ".repeat(gap)
}

/// Writes a number with commas between its thousands.
pub fn number(value: impl TryInto<u64>) -> String {
    indicatif::HumanCount(value.try_into().unwrap_or(u64::MAX)).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_by_columns_rather_than_characters() {
        assert_eq!(fit("地図と台帳", 6), "地図…");
        assert_eq!(fit_end("地図と台帳", 6), "…台帳");
        assert_eq!(pad("e\u{301}te\u{301}", 4), "e\u{301}te\u{301} ");
    }
}
