//! All panes are made of lines and frames, which the functions here draw. They draw only inside the area that
//! they are given, and accept an area of any size, even an empty one.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::{Color, Style},
    text::Line,
    widgets::{Block, BorderType, Widget},
};

use crate::tui::{
    layout::{inside, take_left},
    style::{MUTED, STRONG},
    text::{fit, fit_end, number, span},
};

/// A corner, a dash and a space stand on either side of a frame's label.
const COLUMNS_AROUND_LABEL: u16 = 6;

/// Returns the area with a column free on either side.
pub fn inset(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

/// Draws a line in the first row of the area.
pub fn draw_line<'l>(line: impl Into<Line<'l>>, area: Rect, buffer: &mut Buffer) {
    draw_lines([line.into()], area, buffer);
}

/// Draws a line in each row of the area. It takes no more lines than there are rows.
pub fn draw_lines<'l>(lines: impl IntoIterator<Item = Line<'l>>, area: Rect, buffer: &mut Buffer) {
    for (row, line) in area.rows().zip(lines) {
        line.render(row, buffer);
    }
}

/// Draws a text at each end of one row. If they do not both fit, the left text is cut off.
pub fn draw_ends(left: Line, right: Line, mut area: Rect, buffer: &mut Buffer) {
    let gap = if right.width() > 0 { 1 } else { 0 };
    let left_width = usize::from(area.width).saturating_sub(right.width() + gap) as u16;
    draw_line(left, take_left(&mut area, left_width), buffer);
    draw_line(right.right_aligned(), area, buffer);
}

/// The border around a pane. An empty title or remark is not drawn.
#[derive(Default)]
pub struct Border<'t> {
    /// This stands at the top left.
    pub title: &'t str,
    /// This stands at the bottom right.
    pub remark: &'t str,
}

impl<'t> Border<'t> {
    pub fn with_title(title: &'t str) -> Self {
        Self { title, remark: "" }
    }

    pub fn with_remark(remark: &'t str) -> Self {
        Self { title: "", remark }
    }

    /// Draws the border, and returns the room inside.
    pub fn draw(&self, area: Rect, buffer: &mut Buffer) -> Rect {
        let label_width = usize::from(area.width.saturating_sub(COLUMNS_AROUND_LABEL));
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(MUTED)
            .title_top(border_label(&fit_end(self.title, label_width), STRONG.fg(Color::Reset)))
            .title_bottom(border_label(&fit(self.remark, label_width), MUTED).right_aligned())
            .render(area, buffer);
        inside(area)
    }
}

fn border_label(text: &str, style: Style) -> Line<'static> {
    if text.is_empty() {
        return Line::default();
    }
    Line::from(vec![span("─", MUTED), span(format!(" {text} "), style), span("─", MUTED)])
}

/// Writes a position in a list, counted from one, such as `3/120`.
pub fn position_text(position: usize, length: usize) -> String {
    format!("{}/{}", number((position + 1).min(length)), number(length))
}

/// Returns the remark of a pane that scrolls, which says whether lines follow the last one that is shown.
pub fn scroll_remark(end_of_shown: usize, line_count: usize) -> &'static str {
    if end_of_shown < line_count { "more ↓" } else { "" }
}
