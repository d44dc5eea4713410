//! A passage is a styled paragraph that has not yet been wrapped. Workers can therefore prepare text without
//! knowing the size of the screen, and a view wraps only the passages that it shows.

use ratatui::{
    style::Style,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use super::{
    style::{HEADING, MUTED},
    text::{bytes_that_fit, pad, span, start_of},
};

/// A text of more bytes than this is cut off, since a package can make a text as long as it likes.
const LONGEST_TEXT: usize = 4096;
/// A line always has room for one wide character.
const NARROWEST_LINE: usize = 2;

/// A paragraph with a hanging indent.
#[derive(Clone, Default)]
pub struct Passage {
    /// A label or a bullet at the start of the first line. Later lines are indented by its width.
    pub lead: Span<'static>,
    pub body: Vec<Span<'static>>,
}

impl Passage {
    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        Self::blank().and(text, style)
    }

    /// Makes an empty line.
    pub fn blank() -> Self {
        Self::default()
    }

    pub fn heading(text: impl AsRef<str>) -> Self {
        Self::new(text, HEADING)
    }

    pub fn is_blank(&self) -> bool {
        self.body.is_empty()
    }

    pub fn led_by(self, lead: Span<'static>) -> Self {
        Self { lead, ..self }
    }

    /// Puts a label of this width, and a space, before the passage.
    pub fn labelled(self, label: &str, width: usize) -> Self {
        self.led_by(span(pad(label, width) + " ", MUTED))
    }

    /// Appends a text in a style of its own.
    pub fn and(mut self, text: impl AsRef<str>, style: Style) -> Self {
        let whole = text.as_ref();
        let shown = start_of(whole, LONGEST_TEXT);
        self.body.push(span(shown, style));
        if shown.len() < whole.len() {
            self.body.push(span("…", MUTED));
        }
        self
    }

    /// Breaks the passage into lines between words. Only a word that is wider than a line is broken itself.
    pub fn wrap(&self, width: usize) -> Vec<Line<'static>> {
        let mut breaker = LineBreaker::new(self.lead.clone(), width);
        for part in &self.body {
            breaker.add(part);
        }
        breaker.finish()
    }
}

/// Yields the lines of these passages. A passage is wrapped only when its first line is asked for.
pub fn wrapped(passages: &[Passage], width: u16) -> impl Iterator<Item = Line<'static>> {
    passages.iter().flat_map(move |passage| passage.wrap(width.into()))
}

/// Fills the lines of one passage, word by word.
struct LineBreaker {
    indent: usize,
    /// The columns that each line has after the indent.
    room: usize,
    /// How many of those columns the current line has used.
    used: usize,
    current: Vec<Span<'static>>,
    finished: Vec<Line<'static>>,
}

impl LineBreaker {
    fn new(lead: Span<'static>, width: usize) -> Self {
        let indent = lead.width();
        let room = width.saturating_sub(indent).max(NARROWEST_LINE);
        Self { indent, room, used: 0, current: vec![lead], finished: Vec::new() }
    }

    fn add(&mut self, part: &Span) {
        let mut on_this_line = String::new();
        for word in part.content.split_inclusive(' ') {
            let mut rest = word;
            while !rest.is_empty() {
                let (taken, left_over) = rest.split_at(self.bytes_to_take(rest));
                on_this_line.push_str(taken);
                self.used += taken.width();
                rest = left_over;
                if !rest.is_empty() {
                    self.current.push(Span::styled(std::mem::take(&mut on_this_line), part.style));
                    self.start_next_line();
                }
            }
        }
        self.current.push(Span::styled(on_this_line, part.style));
    }

    /// Decides how many bytes of a word go on the current line.
    fn bytes_to_take(&self, word: &str) -> usize {
        let free = self.room.saturating_sub(self.used);
        if fits_in(word, free) {
            return word.len();
        }
        if self.used == 0 {
            // An empty line takes at least one character, or wrapping would never end.
            return bytes_that_fit(word.chars(), free).max(word.ceil_char_boundary(1));
        }
        if fits_in(word, self.room) {
            // The word goes whole on the next line.
            return 0;
        }
        bytes_that_fit(word.chars(), free)
    }

    fn start_next_line(&mut self) {
        let next = vec![Span::from(" ".repeat(self.indent))];
        let full = std::mem::replace(&mut self.current, next);
        self.finished.push(Line::from(full));
        self.used = 0;
    }

    fn finish(mut self) -> Vec<Line<'static>> {
        self.finished.push(Line::from(self.current));
        self.finished
    }
}

/// The space after a word may reach past the end of the line.
fn fits_in(word: &str, columns: usize) -> bool {
    bytes_that_fit(word.chars(), columns) >= word.trim_end().len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::style::PLAIN;

    #[test]
    fn wraps_under_its_lead_and_loses_nothing() {
        let lines = Passage::new("one two 0123456789ab", PLAIN).labelled("x", 1).wrap(9);
        assert_eq!(
            lines.iter().map(Line::to_string).collect::<Vec<_>>(),
            ["x one two ", "  0123456", "  789ab"]
        );
    }
}
