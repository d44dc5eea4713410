//! Text made safe to show, and cut or wrapped to a width.

use ratatui::{
    style::Style,
    text::{Line, Span},
};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::look::{HEADING, MUTED};
use crate::model::text::printable;

/// Every text reaches the screen through here, so none can drive the terminal.
pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(printable(text.as_ref()).into_owned(), style)
}

/// At most this many bytes of a text, which a package can make as long as it likes.
pub fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The length in bytes of as many of these characters as fit in `width` columns.
fn fitting(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// The text, with its end cut off if it is too wide.
pub fn fit(text: &str, width: usize) -> String {
    let text = printable(start_of(text, 16 * width + 16));
    if text.width() <= width {
        return text.into_owned();
    }
    format!("{}…", &text[..fitting(text.chars(), width.saturating_sub(1))])
}

/// The text, with its start cut off if it is too wide. Names tend to differ at their ends.
pub fn fit_end(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text.into_owned();
    }
    format!("…{}", &text[text.len() - fitting(text.chars().rev(), width.saturating_sub(1))..])
}

/// The text, cut or filled up to exactly this width.
pub fn pad(text: &str, width: usize) -> String {
    let text = fit(text, width);
    let gap = width.saturating_sub(text.width());
    text + &" ".repeat(gap)
}

/// A number with its thousands apart.
pub fn number(value: impl TryInto<u64>) -> String {
    indicatif::HumanCount(value.try_into().unwrap_or(u64::MAX)).to_string()
}

/// A paragraph whose later lines are indented as far as its lead reaches.
#[derive(Clone, Default)]
pub struct Passage {
    pub lead: Span<'static>,
    pub body: Vec<Span<'static>>,
}

impl Passage {
    const LONGEST: usize = 4096;

    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        let (whole, shown) = (text.as_ref(), start_of(text.as_ref(), Self::LONGEST));
        let cut = (shown.len() < whole.len()).then(|| span("…", MUTED));
        Self { lead: Span::default(), body: [span(shown, style)].into_iter().chain(cut).collect() }
    }

    pub fn heading(text: impl AsRef<str>) -> Self {
        Self::new(text, HEADING)
    }

    pub fn led_by(self, lead: Span<'static>) -> Self {
        Self { lead, ..self }
    }

    pub fn labelled(self, label: &str, width: usize) -> Self {
        self.led_by(span(pad(label, width) + " ", MUTED))
    }

    pub fn and(mut self, text: impl AsRef<str>, style: Style) -> Self {
        self.body.extend(Self::new(text, style).body);
        self
    }

    /// Breaks lines between words, and inside a word only if it is wider than a line.
    pub fn wrap(&self, width: usize) -> Vec<Line<'static>> {
        let indent = self.lead.width();
        let room = width.saturating_sub(indent).max(2);
        let (mut lines, mut line, mut used) = (Vec::new(), vec![self.lead.clone()], 0);
        for part in &self.body {
            let mut run = String::new();
            for mut word in part.content.split_inclusive(' ') {
                while !word.is_empty() {
                    let free = room.saturating_sub(used);
                    let fits_in = |room| fitting(word.chars(), room) >= word.trim_end().len();
                    let taken = match (fits_in(free), used > 0 && fits_in(room)) {
                        (true, _) => word.len(),
                        (false, true) => 0,
                        (false, false) if used > 0 => fitting(word.chars(), free),
                        (false, false) => fitting(word.chars(), free).max(word.ceil_char_boundary(1)),
                    };
                    run.push_str(&word[..taken]);
                    used += word[..taken].width();
                    word = &word[taken..];
                    if !word.is_empty() {
                        line.push(Span::styled(std::mem::take(&mut run), part.style));
                        lines.push(Line::from(std::mem::replace(&mut line, vec![" ".repeat(indent).into()])));
                        used = 0;
                    }
                }
            }
            line.push(Span::styled(run, part.style));
        }
        lines.push(Line::from(line));
        lines
    }
}

/// The lines of these passages, wrapped only as far as they are asked for.
pub fn wrapped(passages: &[Passage], width: u16) -> impl Iterator<Item = Line<'static>> {
    passages.iter().flat_map(move |passage| passage.wrap(width.into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::look::PLAIN;

    #[test]
    fn cuts_by_columns_rather_than_characters() {
        assert_eq!(fit("地図と台帳", 6), "地図…");
        assert_eq!(fit_end("地図と台帳", 6), "…台帳");
        assert_eq!(pad("e\u{301}te\u{301}", 4), "e\u{301}te\u{301} ");
    }

    #[test]
    fn wraps_under_its_lead_and_loses_nothing() {
        let lines = Passage::new("one two 0123456789ab", PLAIN).labelled("x", 1).wrap(9);
        assert_eq!(
            lines.iter().map(Line::to_string).collect::<Vec<_>>(),
            ["x one two ", "  0123456", "  789ab"]
        );
    }
}
